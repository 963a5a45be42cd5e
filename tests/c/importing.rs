//! The page on importing, done as it is written.

use std::fs;
use std::path::Path;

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
    let dump = shell.run(&format!("{tool} dump notes.trace --command sqlite3_column_text"));
    assert_has(&dump, "héllo");
    for (call, culprit) in [
        ("sqlite3_mprintf(b'%d', 1)", "sqlite3_mprintf"),
        ("sqlite3_complete(b'select 1;')", "sqlite3_complete"),
    ] {
        let program = format!("import ctypes; assert ctypes.CDLL('libsqlite3.so.0').{call}");
        shell.run(&format!("{tool} record -o open.trace -- /usr/bin/python3 -c \"{program}\""));
        assert_has(&shell.fail(&format!("{tool} replay --trust open.trace")), culprit);
    }
}
