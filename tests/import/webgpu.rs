//! `apis/webgpu` against the pinned wheel's headers.

use std::fs;
use std::path::Path;

use crate::{gcc, shell, support};

#[test]
fn its_declarations_are_what_importing_gives_and_its_overlay_agrees() {
    let shell = shell();
    let headers = shell.run(
        "APIC=apic \"$ROOT/scripts/import-webgpu\" declarations.api
         . \"$(\"$ROOT/scripts/venv\")/bin/activate\"
         python -c 'import wgpu.resources as r; print(*r.__path__)'",
    );
    let imported = fs::read_to_string(shell.path("declarations.api")).unwrap();
    support::compare(Path::new("apis/webgpu/declarations.api"), &imported).unwrap();

    let flags = format!("-I'{}'", headers.trim());
    shell.run(&format!("apic check \"$ROOT/apis/webgpu/webgpu.api\" --header wgpu.h -- {flags}"));
    assert!(gcc::agrees(&shell, "declarations.api", &["wgpu.h"], &flags) > 1500);
}
