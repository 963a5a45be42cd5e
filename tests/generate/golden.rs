//! Each `golden/NAME.api` generates what `golden/NAME.txt` holds.

use apic::generate::{Options, generate};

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
