//! The files around the statements: the manifest, imports and helper functions.

use apic_tools::Trace;
use apic_tools::anyhow::Result;
use apic_tools::export::comment_lines;
use apic_tools::export::rust::{RUSTFMT_SETTINGS, Writer};

/// By a function that the program calls, what it must import, in rustfmt's order.
const IMPORTS: [(&str, &str); 3] = [
    ("block_on", "pollster::block_on"),
    ("NonZero::new", "std::num::NonZero"),
    ("Arc::new", "std::sync::Arc"),
];

/// By a function that the program calls, the crate that it needs.
const CRATES: [(&str, &str); 3] = [
    ("block_on", r#"pollster = "0.4""#),
    ("serde_json::from_str", r#"serde_json = { version = "1", features = ["float_roundtrip"] }"#),
    ("hash", r#"xxhash-rust = { version = "0.8", features = ["xxh3"] }"#),
];

/// The functions that a program gets if it calls them. Each file starts with a `//!` comment.
const HELPERS: [(&str, &str); 5] = [
    ("check_hash", include_str!("helpers/check_hash.rs")),
    ("hash", include_str!("helpers/hash.rs")),
    ("read_texture", include_str!("../shared/frames.rs")),
    ("within", include_str!("helpers/within.rs")),
    ("words", include_str!("helpers/words.rs")),
];

pub fn write(writer: Writer, trace: &Trace) -> Result<()> {
    let Writer { mut program, project, spelling, features, .. } = writer;
    let callees = program.callees();
    let needed = |table: &[(&str, &'static str)]| -> Vec<_> {
        table.iter().filter(|(function, _)| callees.contains(*function)).map(|row| row.1).collect()
    };
    let (imports, crates, helpers) = (needed(&IMPORTS), needed(&CRATES), needed(&HELPERS));

    let major = spelling.major;
    let mut dependencies: Vec<_> = crates.into_iter().map(str::to_owned).collect();
    if features.contains("naga-ir") {
        dependencies
            .push(format!(r#"naga = {{ version = "{major}", features = ["deserialize"] }}"#));
    }
    dependencies.push(match Vec::from_iter(features) {
        features if features.is_empty() => format!(r#"wgpu = "{major}""#),
        features => format!(r#"wgpu = {{ version = "{major}", features = {features:?} }}"#),
    });
    dependencies.sort();
    let package = "[package]\nname = \"repro\"\nversion = \"0.1.0\"\nedition = \"2024\"";
    // The empty workspace lets it build inside another project's folder.
    let manifest =
        format!("{package}\n\n[dependencies]\n{}\n\n[workspace]\n", dependencies.join("\n"));

    let mut main = String::new();
    if let Some(adapter) = trace.note("adapter") {
        for line in comment_lines(&format!("Recorded on {adapter}."), 100) {
            main += &format!("// {line}\n");
        }
        main += "\n";
    }
    let library = callees.contains("Instance::new").then_some("wgpu::*");
    main.extend(imports.into_iter().chain(library).map(|path| format!("use {path};\n")));
    main += if library.is_some() { "\n" } else { "" };
    main += &program.into_text(&Vec::from_iter(callees.iter().map(String::as_str)));
    for helper in helpers {
        // The one that replay shares is formatted for narrower lines.
        let helper = helper.replace("\npub fn ", "\n#[rustfmt::skip]\nfn ");
        main.extend(helper.lines().skip(1).map(|line| format!("{line}\n")));
    }

    project.write("Cargo.toml", manifest)?;
    project.write("rustfmt.toml", RUSTFMT_SETTINGS)?;
    project.write("src/main.rs", main)?;
    project.runs_with("cargo run");
    Ok(())
}
