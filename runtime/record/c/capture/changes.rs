//! Finding what a program has changed in memory, by comparing it with a copy.

use std::ops::Range;

/// Changes that lie closer together than this count as one.
const GAP: usize = 64;

/// This much is compared at once, which is quick if it is equal.
const PIECE: usize = 4096;

static BLANK: [u8; PIECE] = [0; PIECE];

/// Makes `known` equal to `memory`, and gives the ranges in which it was not.
///
/// Another thread may be writing to `memory`, so the ranges are to be read from `known`. If
/// that `is_blank` it is not read, since a first read of a page costs as much as a first write.
pub fn copy_changes(memory: &[u8], known: &mut [u8], is_blank: bool) -> Vec<Range<usize>> {
    let (mut changes, mut piece) = (Vec::<Range<usize>>::new(), [0; PIECE]);
    for (number, (memory, known)) in memory.chunks(PIECE).zip(known.chunks_mut(PIECE)).enumerate() {
        let before = if is_blank { &BLANK[..known.len()] } else { &*known };
        if memory == before {
            continue;
        }
        let piece = &mut piece[..memory.len()];
        piece.copy_from_slice(memory);
        for (line, (new, old)) in piece.chunks(GAP).zip(before.chunks(GAP)).enumerate() {
            let differences = || new.iter().zip(old).map(|(new, old)| new != old);
            let Some(first) = (new != old).then(|| differences().position(|it| it)).flatten()
            else {
                continue;
            };
            let base = number * PIECE + line * GAP;
            let end = base + differences().rposition(|it| it).unwrap_or(first) + 1;
            match changes.last_mut() {
                Some(last) if base + first - last.end < GAP => last.end = end,
                _ => changes.push(base + first..end),
            }
        }
        known.copy_from_slice(piece);
    }
    changes
}
