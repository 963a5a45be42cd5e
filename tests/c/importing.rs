//! The page on importing, done as it is written.

use std::fs;
use std::path::Path;

use apic::interface::wire::{Role, Type};

use crate::manual::blocks;
use crate::project::builder;
use crate::shell::assert_has;

const PAGE: &str = "docs/importing.md";

#[test]
fn pythons_sqlite_records_and_replays_with_a_short_overlay() {
    let (shell, _turn) = builder();
    let page = fs::read_to_string(PAGE).unwrap();
    let [overlay, program] = ["api", "python"].map(|it| blocks(&page, it).next().unwrap());
    assert!(overlay.lines().count() <= 40);
    fs::write(shell.path("notes.py"), program).unwrap();
    // The workspace has fetched these versions already.
    shell.run("mkdir sqlite; cp \"$ROOT/Cargo.lock\" sqlite");
    let (importing, recording) = page.split_once("## Write the overlay").unwrap();
    let follow = |part| {
        fs::write(shell.path("part.md"), part).unwrap();
        shell.follow(Path::new(&shell.path("part.md")));
    };
    follow(importing);
    fs::write(shell.path("sqlite.api"), overlay).unwrap();
    follow(recording);

    let tool = "sqlite/target/debug/sqlite-trace";
    let dump = |name| shell.run(&format!("{tool} dump notes.trace --command sqlite3_{name}"));
    assert_has(&dump("bind_text"), "héllo");
    assert_has(&dump("bind_blob"), "3 bytes");
    assert_has(&dump("column_text"), "7 bytes, hash");
    for (call, culprit) in [
        ("sqlite3_mprintf(b'%d', 1)", "sqlite3_mprintf"),
        ("sqlite3_complete(b'select 1;')", "sqlite3_complete"),
    ] {
        let program = format!("import ctypes; assert ctypes.CDLL('libsqlite3.so.0').{call}");
        shell.run(&format!("{tool} record -o open.trace -- /usr/bin/python3 -c \"{program}\""));
        assert_has(&shell.fail(&format!("{tool} replay --trust open.trace")), culprit);
        fs::remove_file(shell.path("open.trace")).unwrap();
    }
}

#[test]
fn an_overlay_can_say_which_numbers_are_handles() {
    let declared = "type u32 Name
        cmd void make(int count, Name* names) {}
        cmd void bind(Name name) {}
        cmd void erase(int count, const Name* names) {}";
    let overlay = "@handle type u32 Buffer
        extend make(@out @length(count) @holds(Buffer) names)
        extend bind(@holds(Buffer) name)
        extend erase(@drop @length(count) @holds(Buffer) names)";
    let output = crate::generating::compile(&format!("{declared}\n{overlay}")).unwrap();
    let (_, schema) = output.files().find(|(path, _)| path.ends_with("schema.json")).unwrap();
    let schema: apic::interface::wire::Schema = serde_json::from_slice(schema).unwrap();
    let command = |name| schema.commands.iter().find(|it| it.name == name).unwrap();
    assert_eq!(schema[command("bind").params[0].ty], Type::Handle("Buffer".to_owned()));
    assert!(command("Buffer.ended").is(Role::Drop));
}

#[test]
fn imported_headers_make_a_project_that_builds() {
    let (shell, _turn) = builder();
    shell.run(
        "apic import zlib.h EGL/egl.h GLES3/gl3.h CL/cl.h awkward.h -o many.api \
           -- -I\"$ROOT/tests/import/headers\" -DCL_TARGET_OPENCL_VERSION=300
         apic compile many.api --target c -o many
         cp \"$ROOT/Cargo.lock\" many
         cargo build --quiet --manifest-path many/Cargo.toml",
    );
}
