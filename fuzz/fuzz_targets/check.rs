//! Lexes, parses, resolves and renders any bytes. From the repository's root:
//!
//! ```text
//! cargo fuzz run --sanitizer none check "$(mktemp -d)" tests/cases tests/front/rules \
//!     -- -timeout=10
//! ```

#![no_main]

#[path = "../../tests/front/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    invariants::check(&apic::source::Text::decode(bytes).text);
});
