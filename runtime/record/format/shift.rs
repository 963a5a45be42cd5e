//! Making frames that differ only in their ids into equal bytes, for the compressor.
//!
//! Each frame makes new objects, so its ids are new, but their distances from the newest id are
//! those of the frame before. A block does not say where its ids are. So any varint in the window
//! around the newest id trades places with one in a fixed window, which loses nothing: doing it
//! again brings the block back.

use super::block::BlockCursor;
use super::take_varint;

/// How far an id may be from the newest one to count as recent.
pub const RECENT: u64 = 4096;

/// An id from 128 up takes at least this many bytes, which few other values in a window do.
pub const ID_BYTES: usize = 3;

/// Where the fixed window starts. No common constant lies in it.
const FIXED: u64 = 0x15_5000;

const WINDOW: u64 = 2 * RECENT;

/// Swaps the two windows in the arguments of each record.
pub fn shift_ids(records: &mut [u8]) {
    let (mut cursor, mut newest) = (BlockCursor::default(), 0_u64);
    while let Some(record) = cursor.read(records) {
        newest = newest.max(record.receiver);
        let args = cursor.position() - record.args.len()..cursor.position();
        let moving = newest.saturating_sub(RECENT);
        if moving.abs_diff(FIXED) >= WINDOW && moving < 1 << 48 {
            swap_windows(&mut records[args], moving);
        }
    }
}

fn swap_windows(bytes: &mut [u8], moving: u64) {
    let size = ((moving + WINDOW).ilog2() as usize / 7 + 1).max(ID_BYTES);
    // A varint in either window ends in one of these bytes, which are quick to look for.
    let [a, b, c] = [moving, moving + WINDOW - 1, FIXED].map(|it| (it >> (7 * size - 7)) as u8);
    let mut end = size - 1;
    while let Some(skipped) = bytes.get(end..).and_then(|rest| memchr::memchr3(a, b, c, rest)) {
        end += skipped + 1;
        let (before, varint) = bytes[..end].split_at_mut(end - size);
        let continues = |byte: &u8| *byte >= 0x80;
        if before.last().is_some_and(continues) || !varint[..size - 1].iter().all(continues) {
            continue;
        }
        let swapped = match take_varint(&mut &*varint) {
            Some(value) if value.wrapping_sub(moving) < WINDOW => value - moving + FIXED,
            Some(value) if value.wrapping_sub(FIXED) < WINDOW => value - FIXED + moving,
            _ => continue,
        };
        for (position, byte) in varint.iter_mut().enumerate() {
            *byte = *byte & 0x80 | (swapped >> (7 * position)) as u8 & 0x7f;
        }
    }
}
