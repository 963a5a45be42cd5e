//! The trace file's layout, as `docs/trace-format.md` specifies it.
//!
//! The recorder and the trace tools share this module. Generated code needs none of it.

pub mod attachment;
pub mod block;
mod descriptor;
pub mod lane;
pub mod log;
mod notes;
pub mod payload;
pub(crate) mod planes;
pub mod segment;
pub mod shift;
pub mod tidy;
mod varint;

pub use notes::*;
pub(crate) use varint::{put_varint, take_varint};

/// The first bytes of every trace. The version follows as four bytes.
pub const MAGIC: &[u8; 12] = b"\x89apictrace\r\n";

/// The format version that this code writes. It reads each one from 1 up to this.
pub const VERSION: u32 = 2;

/// Where the first segment starts.
pub const FIRST_SEGMENT: u64 = 16;

/// The hash that identifies payloads. Its low half is the checksum of segments and readbacks.
pub fn content_hash(bytes: &[u8]) -> u128 {
    xxhash_rust::xxh3::xxh3_128(bytes)
}

/// Copies like `copy_nonoverlapping`, but without a call for the few bytes that most records have.
///
/// # Safety
/// `to` must be valid for writing as many bytes as `from` has, and lie apart from it.
#[inline(always)]
pub(crate) unsafe fn copy_short(from: &[u8], to: *mut u8) {
    // Two copies that overlap cover any length from one word to two. Untyped copies would be
    // merged into one call of `memcpy`.
    #[inline(always)]
    unsafe fn by_ends<Word>(from: &[u8], to: *mut u8) {
        for start in [0, from.len() - size_of::<Word>()] {
            // SAFETY: `from` holds at least one word, so both lie within the caller's range.
            unsafe {
                let word = from.as_ptr().add(start).cast::<Word>().read_unaligned();
                to.add(start).cast::<Word>().write_unaligned(word);
            }
        }
    }
    // SAFETY: Each arm copies `from.len()` bytes, which the caller vouches for.
    unsafe {
        match from.len() {
            4..=8 => by_ends::<u32>(from, to),
            9..=16 => by_ends::<u64>(from, to),
            2..=3 => by_ends::<u16>(from, to),
            len => to.copy_from_nonoverlapping(from.as_ptr(), len),
        }
    }
}

/// The little-endian 64-bit words of `bytes`.
pub fn words(bytes: &[u8]) -> impl ExactSizeIterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word))
}

/// The first `N` words of `bytes`.
#[inline]
fn first_words<const N: usize>(bytes: &[u8]) -> Option<[u64; N]> {
    Some(bytes.as_chunks().0.first_chunk::<N>()?.map(u64::from_le_bytes))
}

/// An error for bytes that break the format.
pub fn damaged(offset: u64, what: &str) -> std::io::Error {
    let message = format!("the trace is damaged at byte {offset}: {what}");
    std::io::Error::new(std::io::ErrorKind::InvalidData, message)
}
