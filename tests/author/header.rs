//! The example template that writes a C header.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{Project, Ran, repository};

fn render(project: &Project, api: &Path, template: &str, prefix: &str) {
    let (template, prefix) = (repository(template), format!("prefix={prefix}"));
    project
        .apic(&[
            "template",
            api.to_str().unwrap(),
            template.to_str().unwrap(),
            "-o",
            ".",
            "--set",
            &prefix,
        ])
        .exits(0);
}

/// What `source` prints when it is compiled with `header`.
fn run_with(project: &Project, header: &Path, source: &str) -> String {
    let mut gcc = Command::new("gcc");
    gcc.args(["-Wall", "-Werror", "-o", "probe", source, "-include"])
        .arg(header)
        .current_dir(project.path(""));
    Ran::from(gcc.output().unwrap()).exits(0);
    Ran::from(Command::new(project.path("probe")).output().unwrap()).exits(0).stdout
}

#[test]
fn the_header_of_webgpu_agrees_with_the_real_one() {
    let (project, api) = (Project::new(&[]), repository("apis/webgpu/webgpu.api"));
    render(&project, &api, "examples/c-header/header.tera", "WGPU");
    render(&project, &api, "tests/author/probe.c.tera", "");
    let generated = run_with(&project, &project.path("webgpu.h"), "probe.c");
    let real = run_with(&project, &real_header(), "probe.c");
    assert!(real.lines().count() > 1500);
    assert!(
        generated == real,
        "{}",
        similar::TextDiff::from_lines(&real, &generated).unified_diff()
    );
}

/// The pinned wheel's `wgpu.h`, which includes its `webgpu.h`.
fn real_header() -> PathBuf {
    let line = |command: &mut Command| {
        PathBuf::from(Ran::from(command.output().unwrap()).exits(0).stdout.trim())
    };
    let python = line(&mut Command::new(repository("scripts/venv"))).join("bin/python");
    line(Command::new(python).args(["-c", "import wgpu.resources as r; print(*r.__path__)"]))
        .join("wgpu.h")
}

#[test]
fn awkward_declarations_come_out_right() {
    let api = "
/// Ends */ early??/ /* twice
class Outer { Inner inner  Visit visit  f32[4][2] rows  u8[3]* triple  const char* const* names }
class Inner { Outer* parent  Count count }
class Internal { map!(u32, u32) counts }
type u16 Count
callback Inner* Visit(Outer whole)
enum Base : s8 { LOW = -1 }
enum Derived : Base { HIGH = 1 }
cmd const char* describe(string name, Outer* outer) { return ? }
";
    let program = r#"
#include <stdio.h>
#define IS(value, type) _Static_assert(_Generic(value, type: 1), #type)
int main(void) {
  Outer o;
  IS(&o.rows, float (*)[2][4]);
  IS(o.triple, uint8_t (*)[3]);
  IS(o.names, const char *const *);
  IS(o.visit, Inner *(*)(Outer));
  IS(&describe, const char *(*)(const char *, Outer *));
  printf("%d %d %zu", LOW, HIGH, sizeof o.inner.count);
}"#;
    let project = Project::new(&[("odd.api", api), ("main.c", program)]);
    render(&project, "odd.api".as_ref(), "examples/c-header/header.tera", "");
    assert_eq!(run_with(&project, "odd.h".as_ref(), "main.c"), "-1 1 2");
}
