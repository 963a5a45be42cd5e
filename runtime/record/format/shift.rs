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

fn swap_windows(mut bytes: &mut [u8], moving: u64) {
    let size = ((moving + WINDOW).ilog2() as usize / 7 + 1).max(ID_BYTES);
    while let Some(start) = long_varint(bytes) {
        let Some(last) = bytes[start..].iter().position(|byte| *byte < 0x80) else { return };
        let (varint, rest) = bytes[start..].split_at_mut(last + 1);
        bytes = rest;
        let value = (varint.len() == size).then(|| take_varint(&mut &*varint)).flatten();
        let swapped = match value {
            Some(value) if value.wrapping_sub(moving) < WINDOW => value - moving + FIXED,
            Some(value) if value.wrapping_sub(FIXED) < WINDOW => value - FIXED + moving,
            _ => continue,
        };
        for (position, byte) in varint.iter_mut().enumerate() {
            *byte = *byte & 0x80 | (swapped >> (7 * position)) as u8 & 0x7f;
        }
    }
}

/// Where the first varint of three bytes or more starts.
#[inline]
fn long_varint(bytes: &[u8]) -> Option<usize> {
    let mut start = 0;
    while let Some(word) = bytes[start..].first_chunk() {
        let continued = u64::from_le_bytes(*word) & 0x8080_8080_8080_8080;
        match continued & continued >> 8 {
            0 => start += 7,
            pairs => return Some(start + pairs.trailing_zeros() as usize / 8),
        }
    }
    Some(start + bytes[start..].windows(2).position(|pair| pair[0] & pair[1] >= 0x80)?)
}
