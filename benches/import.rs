//! `apic import`, `check --header` and `breaking` as whole processes: `cargo bench --bench import`.

#![allow(clippy::unwrap_used)]

mod support;

use std::fs;
use std::path::Path;

use support::{Cost, SMALL_BYTES, SOUND, apic, generate, growth, measure};

/// Its directives start with `%:`, C's other spelling of `#`, which [`generate`] would replace.
const HEADER: &str = include_str!("support/header.h.in");
const REGISTRY: &str = include_str!("support/registry.xml.in");

/// What every registry must declare once.
const REGISTRY_START: &str = r#"<registry><types>
<type category="struct" name="VkBaseOutStructure">
  <member><type>uint32_t</type> <name>sType</name></member>
  <member>struct <type>VkBaseOutStructure</type>* <name>pNext</name></member>
</type></types>
"#;

fn main() {
    println!("| Work | Input | Time | Peak | Ten times the input | Peak | Ratio |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let header = |folder: &Path, bytes| generate(&folder.join("lib.h"), HEADER, bytes);
    row("`import`, a header", SMALL_BYTES / 10, "import lib.h -o lib.api", 0, header);
    row(
        "`check --header`",
        SMALL_BYTES / 10,
        "check lib.api --header lib.h",
        0,
        |folder, bytes| {
            header(folder, bytes);
            run(folder, "import lib.h -o lib.api", 1, 0);
        },
    );
    row("`import`, a registry", SMALL_BYTES, "import vk.xml -o lib.api", 0, |folder, bytes| {
        let path = folder.join("vk.xml");
        generate(&path, REGISTRY, bytes);
        let pieces = fs::read_to_string(&path).unwrap();
        fs::write(&path, format!("{REGISTRY_START}{pieces}</registry>")).unwrap();
    });
    // The new name is as long as the old, so both files have as many pieces.
    let renamed = SOUND.replace("createImage", "createSheet");
    for (name, new, status) in
        [("`breaking`, no change", SOUND, 0), ("`breaking`, every command renamed", &renamed, 1)]
    {
        row(name, SMALL_BYTES / 10, "breaking old.api new.api", status, |folder, bytes| {
            generate(&folder.join("old.api"), SOUND, bytes);
            generate(&folder.join("new.api"), new, bytes);
        });
    }
}

/// Times `apic LINE` in a folder where `prepare` has put an input of `bytes`, and of ten times that.
fn row(name: &str, bytes: usize, line: &str, status: i32, prepare: impl Fn(&Path, usize)) {
    let costs = [(1, 5), (10, 3)].map(|(scale, runs)| {
        let folder = tempfile::tempdir().unwrap();
        prepare(folder.path(), scale * bytes);
        run(folder.path(), line, runs, status)
    });
    println!("| {name} | {} kB | {} |", bytes / 1000, growth(costs));
}

fn run(folder: &Path, line: &str, runs: usize, status: i32) -> Cost {
    measure(apic().args(line.split(' ')).current_dir(folder), runs, status)
}
