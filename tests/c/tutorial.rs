//! The tutorial, done as it is written.

use std::fs;
use std::path::Path;

use crate::manual::{blocks, script};
use crate::project::builder;
use crate::support::checked;

const PAGE: &str = "docs/describing-an-api.md";

#[test]
fn the_tutorial_works() {
    let (shell, _turn) = builder();
    let page = fs::read_to_string(PAGE).unwrap();
    fs::write(shell.path("zlib.api"), blocks(&page, "api").next().unwrap()).unwrap();
    // The workspace has fetched these versions already.
    shell.run("mkdir zlib; cp \"$ROOT/Cargo.lock\" zlib");
    shell.follow(Path::new(PAGE));
    blocks(&page, "api").for_each(|description| _ = checked(description));
}

#[test]
fn the_example_of_glue_works() {
    let (shell, _turn) = builder();
    let page = fs::read_to_string("docs/glue.md").unwrap();
    shell.run("mkdir glue windows; cp \"$ROOT/Cargo.lock\" windows");
    fs::write(shell.path("windows.api"), blocks(&page, "text").next().unwrap()).unwrap();
    fs::write(shell.path("glue/replay.rs"), blocks(&page, "rust").next().unwrap()).unwrap();
    let printed = shell.run(
        r#"echo 'int puts(const char *); void show_window(int w, int h) { puts("shown"); }' > lib.c
        echo 'void show_window(int, int); int main() { show_window(4, 3); }' > main.c
        cc -shared -fPIC -o libwindows.so lib.c; cc main.c -L. -lwindows -Wl,-rpath,"$PWD"
        apic compile windows.api --target c -o windows
        cargo build --quiet --manifest-path windows/Cargo.toml
        windows/target/debug/windows-trace record -o t.trace -- ./a.out
        windows/target/debug/windows-trace replay t.trace --library ./libwindows.so"#,
    );
    assert_eq!(printed.matches("shown").count(), 1, "{printed}");
    assert!(printed.contains("replayed 1 call"), "{printed}");
}

#[test]
fn the_example_of_opengl_works() {
    let (shell, _turn) = builder();
    let page = fs::read_to_string("docs/describing-behaviour.md").unwrap();
    shell.run("ln -s \"$ROOT/examples\" .; mkdir gles; cp \"$ROOT/Cargo.lock\" gles");
    let printed = shell.with("LIBGL_ALWAYS_SOFTWARE", "1").run(&script(&page).join("\n"));
    assert!(printed.contains(" matched"), "{printed}");
}
