//! `apic import` and `apic check --header`, on Debian's headers and on awkward ones.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

mod checking;
mod files;
mod gcc;
mod headers;
#[path = "../support/manual.rs"]
mod manual;
mod pages;
mod registry;
#[allow(dead_code)]
#[path = "../c/shell.rs"]
mod shell;
mod webgpu;

use std::path::Path;

use shell::Shell;

/// An empty folder, in which `apic` is found and `$HEADERS` holds these tests' headers.
fn shell() -> Shell {
    let headers = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/import/headers");
    Shell::new(&[Path::new(env!("CARGO_BIN_EXE_apic")).parent().unwrap()])
        .with("HEADERS", headers)
        .with("ROOT", env!("CARGO_MANIFEST_DIR"))
}
