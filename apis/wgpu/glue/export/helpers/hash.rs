//! For an exported program that checks a readback.

fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_128(bytes) as u64
}
