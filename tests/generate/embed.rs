//! The macro that puts an interposer in its tool. The tests of the C target use it as it is meant.

use std::process::Command;

#[test]
fn a_library_that_cannot_be_found_fails_the_build() {
    let folder = tempfile::tempdir().unwrap();
    let rustc = |args: &str| {
        let mut rustc = Command::new("rustc");
        rustc.args(["--edition", "2024", "--out-dir"]).arg(folder.path());
        rustc.arg("-L").arg(folder.path()).args(args.split(' '));
        rustc
    };
    let as_macro = "--crate-type proc-macro --crate-name embed --extern proc_macro";
    assert!(rustc(as_macro).arg("runtime/embed/lib.rs").status().unwrap().success());
    let user = folder.path().join("user.rs");
    std::fs::write(&user, "pub const BYTES: &[u8] = embed::cdylib!(absent);").unwrap();
    let output = rustc("--crate-type lib --extern embed").arg(user).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot embed `absent`"));
}
