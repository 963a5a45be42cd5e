//! What headers become.

use std::fs;
use std::path::Path;

use crate::shell::{Shell, assert_has};
use crate::{gcc, shell, support};

/// Imports headers, and returns the description. The C compiler must confirm `at_least` facts.
fn import(shell: &Shell, headers: &[&str], flags: &str, at_least: usize) -> String {
    let checked: String = headers.iter().map(|it| format!(" --header {it}")).collect();
    shell.run(&format!(
        "apic import {0} -o lib.api -- {flags}
         apic import {0} -o again.api -- {flags}
         cmp lib.api again.api
         apic fmt --check lib.api lib-overlay.api
         apic check lib.api {checked} -- {flags}
         apic compile lib-overlay.api --target c -o lib
         sed -E 's,^// (@handle extend|extend),\\1,' lib-overlay.api > guessed.api
         apic check guessed.api",
        headers.join(" "),
    ));
    let compared = gcc::agrees(shell, "lib.api", headers, flags);
    assert!(compared >= at_least, "only {compared} facts were compared");
    fs::read_to_string(shell.path("lib.api")).unwrap()
}

#[test]
fn every_kind_of_declaration() {
    let shell = shell();
    import(&shell, &["awkward.h"], "-I$HEADERS", 70);
    for (file, golden) in [("lib.api", "awkward.api"), ("lib-overlay.api", "awkward-overlay.txt")] {
        let written = fs::read_to_string(shell.path(file)).unwrap();
        support::compare(&Path::new("tests/import/headers").join(golden), &written).unwrap();
    }
}

#[test]
fn zlib() {
    let description = import(&shell(), &["/usr/include/zlib.h"], "", 90);
    assert_has(&description, "cmd s32 deflate(z_streamp strm, s32 flush) { return ? }");
    assert!(!description.contains("lseek"), "zconf.h includes <unistd.h>, which is not zlib's");
}

#[test]
fn sqlite() {
    let description = import(&shell(), &["sqlite3.h"], "", 700);
    assert_has(&description, "cmd s32 sqlite3_open(const char* filename, sqlite3* ppDb)");
}

#[test]
fn egl_with_opengl_es() {
    let description = import(&shell(), &["EGL/egl.h", "GLES3/gl3.h"], "", 750);
    assert_has(&description, "cmd void glClear(GLbitfield mask) {}");
    assert_has(&description, "cmd EGLBoolean eglTerminate(EGLDisplay dpy)");
}

#[test]
fn opencl() {
    let description = import(&shell(), &["CL/cl.h"], "-DCL_TARGET_OPENCL_VERSION=300", 450);
    assert_has(&description, "cmd cl_int clReleaseMemObject(cl_mem memobj)");
}

#[test]
fn other_libraries() {
    for header in ["png.h", "lzma.h", "curl/curl.h", "X11/Xlib.h", "linux/videodev2.h"] {
        import(&shell(), &[header], "", 200);
    }
}

#[test]
fn what_cannot_be_described_is_listed_with_the_reason() {
    let notes = shell().run("apic import $HEADERS/awkward.h -o lib.api 2>&1");
    assert_has(&notes, "a call of `engine_print` will mark the trace: it takes a variable number");
    assert_has(&notes, "left out `wire`: it is packed");
}

#[test]
fn names_choose_declarations_with_all_that_those_need() {
    let shell = shell();
    let choice = "--only 'engine_s*' --only abs --only RUN --skip '*_se*'";
    shell.run(&format!("apic import $HEADERS/awkward.h -o lib.api {choice}"));
    let api = apic::load(shell.path("lib.api"), &Default::default()).unwrap().api;
    let commands: Vec<_> = api.commands().map(|(_, it)| it.decl.name.as_str()).collect();
    assert_eq!(commands, ["abs", "engine_start"]);
    assert_eq!((api.callbacks.len(), api.enums.len(), api.classes.len()), (1, 1, 0));
    let error = shell.fail("apic import $HEADERS/awkward.h -o lib.api --only 'motor_*'");
    assert_has(&error, "nothing has a name like `motor_*`");
}

#[test]
fn the_lints_ask_for_open_pointers_and_not_for_unused_declarations() {
    let script = "apic import $HEADERS/awkward.h -o lib.api; apic lint lib.api --format json";
    let findings = shell().json(script);
    assert!(findings.iter().all(|it| it["code"] == "unobserved-pointer"), "{findings:?}");
    // Its type is a name for `void*`, which might as well be a handle's.
    assert!(findings.iter().any(|it| it["message"].as_str().unwrap().contains("`buffer`")));
}
