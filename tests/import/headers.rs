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
fn names_tell_the_direction_of_a_buffer_without_const() {
    let shell = shell();
    let header = "int port_write(void *data, int size);  int port_read(void *data, int size);
        int port_swap(char *data, int size);  void port_set_name(char *name);
        int port_pack(char *dst, int dst_size, char *src, int src_size);";
    fs::write(shell.path("port.h"), header).unwrap();
    import(&shell, &["port.h"], "", 0);
    let overlay = shell.run("cat lib-overlay.api");
    for guess in [
        "port_write(@in @length(size) data)",
        "port_read(@out @length(size) data)",
        "port_swap(@inout @length(size) data)",
        "port_set_name(@in name)",
        "port_pack(@out @length(dst_size) dst, @in @length(src_size) src)",
    ] {
        assert_has(&overlay, guess);
    }
}

#[test]
fn a_name_for_void_can_be_a_handle() {
    let shell = shell();
    let header = "typedef void PORT;  typedef PORT LINE;  typedef PORT *PORT_REF;
        typedef void VOID;  PORT *port_open(LINE **other);
        PORT port_join(const PORT *a, PORT_REF b, const VOID *data);";
    fs::write(shell.path("port.h"), header).unwrap();
    let description = import(&shell, &["port.h"], "", 0);
    assert_has(&description, "cmd PORT port_open(LINE* other)");
    assert_has(&description, "cmd void port_join(PORT a, PORT_REF b, const VOID* data)");
    let guessed = shell.run("apic compile guessed.api --target c -o guessed; cat guessed.api");
    assert_eq!(guessed.matches("@handle").count(), 1, "{guessed}");
    assert_has(&guessed, "\n@handle extend PORT\n");
}

#[test]
fn what_cannot_be_described_is_listed_with_the_reason() {
    let notes = shell().run("apic import $HEADERS/awkward.h -o lib.api 2>&1");
    assert_has(&notes, "a call of `engine_print` will make the trace incomplete: it takes a");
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
