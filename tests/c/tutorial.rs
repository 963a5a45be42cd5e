//! The tutorial, done as it is written.

use std::fs;
use std::path::Path;

use crate::manual::blocks;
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
