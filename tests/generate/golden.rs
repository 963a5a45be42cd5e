//! Each `golden/NAME.api` generates what `golden/NAME.txt` holds.

use apic::generate::{Options, Target, generate};

use crate::load;
use crate::support::golden;

#[test]
fn generated_code_is_unchanged() {
    golden("tests/generate/golden", "txt", |path| {
        let output = generate(load(path), &Options::default()).unwrap();
        let own = output.files().filter(|(name, _)| !name.starts_with("apic-record/"));
        own.map(|(name, text)| format!("==> {name}\n{}", str::from_utf8(text).unwrap())).collect()
    });
}

#[test]
fn generated_wgpu_code_is_unchanged() {
    golden("tests/generate/golden/wgpu", "txt", |path| {
        let options = Options { target: Target::Wgpu, ..Options::default() };
        let output = generate(load(path), &options).unwrap();
        let sides =
            output.files().filter(|(name, _)| name.contains("-30/") && !name.ends_with(".json"));
        sides.map(|(name, text)| format!("==> {name}\n{}", str::from_utf8(text).unwrap())).collect()
    });
}
