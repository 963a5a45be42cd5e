//! Reads traces whose checksums are right, so that the fuzzer gets past them.
//!
//! The input is a schema and segments, parted by `\xfe\xfe`. An empty schema stands for the tests'
//! one.

#![no_main]

#[path = "../../tests/trace/forge.rs"]
mod forge;

const SCHEMA: &str = include_str!("../../tests/trace/toy.json");

thread_local! {
    static FILE: tempfile::TempPath = tempfile::NamedTempFile::new().unwrap().into_temp_path();
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = bstr::ByteSlice::split_str(input, b"\xfe\xfe");
    let schema = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let segment = |part: &[u8]| Some((*part.first()?, part[1..].to_vec()));
    let segments: Vec<_> = parts.filter_map(segment).collect();
    FILE.with(|path| {
        forge::forge(path, if schema.is_empty() { SCHEMA } else { &schema }, &segments).unwrap();
        let _ = forge::read_all(path, SCHEMA);
    });
});
