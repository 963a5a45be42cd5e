//! The trace file's layout, as `docs/trace-format.md` specifies it.
//!
//! The recorder and the trace tools share this module. Generated code needs none of it.

pub mod attachment;
pub mod block;
mod descriptor;
pub mod lane;
pub mod log;
pub mod payload;
pub(crate) mod planes;
pub mod segment;
pub mod shift;
pub mod tidy;

/// The first bytes of every trace. The version follows as four bytes.
pub const MAGIC: &[u8; 12] = b"\x89apictrace\r\n";

/// The format version that this code writes. It reads each one from 1 up to this.
pub const VERSION: u32 = 2;

/// Where the first segment starts.
pub const FIRST_SEGMENT: u64 = 16;

/// The key of the notes that say why a trace lacks something.
pub const INCOMPLETE: &str = "incomplete";

/// The key of the notes that name the adapters that the program used.
pub const ADAPTER: &str = "adapter";

/// The key of the notes that each give the file name of a C library, without its folder.
pub const LIBRARY: &str = "library";

/// The key of the note that lists, with spaces between, the described functions that it lacks.
pub const ABSENT: &str = "absent";

/// The key of the notes that list, likewise, the extensions that the program was not shown.
pub const HIDDEN: &str = "hidden";

/// The key of the note that says how the program ended: `status N`, `signal N` or `unknown`.
pub const EXIT: &str = "exit";
/// The key of a note that the program exited on a system that does not tell it its own status.
pub const EXITED: &str = "exited";

/// The key of the notes that each hold a panic: its place, and on the next lines its message.
pub const PANIC: &str = "panic";

/// The key of the notes that each name a thread that was inside a call when the program died.
pub const INSIDE: &str = "inside";

/// The key of a note that says that the program was shown only what most devices have.
pub const PORTABLE: &str = "portable";

/// The key of the note by which a `record` command knows its own traces.
pub const RUN: &str = "run";

/// The key of the note that holds the id of the process that a `record` command started it in.
pub const PROCESS: &str = "process";

/// The hash that identifies payloads. Its low half is the checksum of segments and readbacks.
pub fn content_hash(bytes: &[u8]) -> u128 {
    xxhash_rust::xxh3::xxh3_128(bytes)
}

/// Appends an unsigned LEB128 number.
#[inline(always)]
pub(crate) fn put_varint(out: &mut Vec<u8>, value: u64) {
    if value < 1 << 7 {
        out.push(value as u8);
    } else if value < 1 << 14 {
        out.extend_from_slice(&[value as u8 | 0x80, (value >> 7) as u8]);
    } else if value < 1 << 21 {
        out.extend_from_slice(&[
            value as u8 | 0x80,
            (value >> 7) as u8 | 0x80,
            (value >> 14) as u8,
        ]);
    } else {
        put_long_varint(out, value);
    }
}

fn put_long_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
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

/// Takes an unsigned LEB128 number from the front of `bytes`.
#[inline]
pub(crate) fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    let mut shift = 0;
    loop {
        let byte = *bytes.split_off_first()?;
        if shift == 63 && byte > 1 {
            return None;
        }
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
        shift += 7;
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
