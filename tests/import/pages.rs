//! The manual's examples of `apic` that need no build, run as they are written.

use std::fs;
use std::path::Path;

use crate::manual::{blocks, script, steps};
use crate::shell;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_registry_is_imported() {
    let shell = shell();
    shell.run(&script(include_str!("../../docs/importing.md")).join("\n"));
    shell.run("grep -q vkCreateDevice vulkan.api");
}

#[test]
fn a_dump_can_be_searched() {
    let shell = shell();
    shell.run("mkdir -p apis/wgpu; printf '/// On.\\ncmd void on() {}\\ncmd void off() {}' >apis/wgpu/wgpu.api");
    let [(line, _)] = steps(include_str!("../../docs/dump.md"))[..] else { panic!("more steps") };
    assert_eq!(shell.run(line), "off\n");
    shell.run(&format!("set -o pipefail; cd '{ROOT}'; {line}"));
}

#[test]
fn generated_code_is_located() {
    let shell = shell();
    shell.run(&format!("cp '{ROOT}/tests/generate/golden/library.api' ."));
    shell.run("apic compile library.api --target model -o out");
    shell.follow(Path::new("docs/model.md"));
}

#[test]
fn a_breaking_change_is_named_and_mended() {
    let (shell, page) = (shell(), include_str!("../../docs/authoring.md"));
    let [(line, shown)] = steps(page)[..] else { panic!("more steps") };
    shell.run("mkdir released; echo 'cmd void dim(u32 level) {}' >released/lamp.api");
    shell.run("sed s/level/percent/ released/lamp.api >lamp.api");
    let ran = shell.try_run(line);
    assert_eq!((ran.status, &*ran.stdout), (Some(1), shown));
    let mended = blocks(page, "api").find(|block| block.contains("@renamed_from")).unwrap();
    fs::write(shell.path("lamp.api"), mended).unwrap();
    shell.run(line);
}
