//! The example template that writes a C header.

use std::path::Path;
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
