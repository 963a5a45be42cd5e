//! Templates, and the run-time crates that are written beside their output.

use std::fs;
use std::path::Path;

use apic::generate::{Error, Host, Output};
use tera::Context;

use crate::support::compare;

fn render(source: &str) -> Result<(String, Output), Error> {
    let (mut host, mut output) = (Host::new(&["shared"], None)?, Output::default());
    host.add("test.tera", source)?;
    Ok((host.render("test.tera", &Context::new(), &mut output)?, output))
}

#[test]
fn one_template_writes_many_files() {
    let source = r#"{% for name in ["Größe", "type"] %}{% filter file(path=name | snake) -%}
        {{ name | literal }}{% endfilter %}{% endfor %}rest"#;
    let (rest, output) = render(source).unwrap();
    assert_eq!(rest, "rest");
    let files: Vec<_> = output.files().collect();
    assert_eq!(files, [("grosse", "\"Größe\"".as_bytes()), ("type_", b"\"type\"")]);
}

#[test]
fn templates_cannot_write_outside_the_folder() {
    for path in ["../x", "/x", "a/../../x", "C:x", ".apic-files", ""] {
        let result = render(&format!("{{% filter file(path='{path}') %}}{{% endfilter %}}"));
        assert!(result.unwrap_err().to_string().contains("not a plain relative path"), "{path}");
    }
}

#[test]
fn errors_name_the_template_line() {
    let message = render("\n\n{{ missing }}").unwrap_err().to_string();
    assert!(message.contains("test.tera:3"), "{message}");
}

#[test]
fn a_folder_overrides_templates_by_name() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("shared")).unwrap();
    fs::write(folder.path().join("shared/workspace.toml.tera"), "mine").unwrap();
    let host = Host::new(&["shared"], Some(folder.path())).unwrap();
    let text = host.render("shared/workspace.toml.tera", &Context::new(), &mut Output::default());
    assert_eq!(text.unwrap(), "mine");
}

/// With `APIC_BLESS=1`, brings `runtime/dependencies` up to date instead.
#[test]
fn embedded_dependencies_equal_the_packages_own() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for package in ["apic-record", "apic-tools"] {
        let manifest = fs::read_to_string(root.join(format!("crates/{package}/Cargo.toml")));
        let (mut tables, mut wanted) = (String::new(), false);
        for line in manifest.unwrap().lines() {
            if line.starts_with('[') {
                wanted = line == "[features]"
                    || (line.contains("dependencies") && !line.contains("dev-dependencies"));
            }
            if wanted {
                tables += &format!("{line}\n");
            }
        }
        assert!(!tables.contains("workspace"), "{package} must spell out its dependencies");
        let copy = root.join(format!("runtime/dependencies/{package}.toml"));
        compare(&copy, &format!("{}\n", tables.trim_end())).unwrap();
    }
}
