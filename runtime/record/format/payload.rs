//! Payloads: the data that records refer to by number.
//!
//! Large data is cut into parts. Each part is stored once, whole or as a patch to an earlier one.

use super::segment::{Kind, Packed, Segment};
use super::words;

/// The most that a part of a joined payload has, and that a patch gives.
pub const PART: usize = 1 << 20;

/// What a patch replaces at a time.
pub const CHUNK: usize = 1 << 10;

/// How many patches may lie on top of one another.
pub const MAX_PATCHES: usize = 256;

/// How far one call's payloads may exceed the size of the file once they are loaded.
pub const MAX_EXPANSION: u64 = 4 << 30;

/// Some of the chunks of a part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Chunks([u64; PART / CHUNK / 64]);

impl Chunks {
    /// Their positions, in order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        (0..PART / CHUNK).filter(|position| self.0[position / 64] >> (position % 64) & 1 == 1)
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }
}

impl FromIterator<usize> for Chunks {
    fn from_iter<I: IntoIterator<Item = usize>>(positions: I) -> Self {
        let mut chunks = Self::default();
        positions.into_iter().for_each(|position| chunks.0[position / 64] |= 1 << (position % 64));
        chunks
    }
}

/// How a segment's body gives a payload's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// The body is the bytes.
    Whole,
    /// The body lists the numbers of its parts.
    Joined { len: u64 },
    /// The body is the chunks that differ from those of the payload `base`.
    Patch { len: u64, base: u64, changed: Chunks },
}

/// What a payload's header says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PayloadInfo {
    pub number: u64,
    pub recipe: Recipe,
}

impl PayloadInfo {
    /// Reads a segment's own fields, if it is a payload.
    pub fn parse(segment: &Segment) -> Option<Self> {
        let fields: Vec<_> = words(&segment.header.fields).collect();
        let (number, recipe) = match fields[..] {
            _ if segment.header.kind != Kind::PAYLOAD => return None,
            // Format 1 numbers a payload by its position.
            [] => (segment.offset, Recipe::Whole),
            [number] => (number, Recipe::Whole),
            [number, len] => (number, Recipe::Joined { len }),
            [number, len, base, ref bits @ ..] if len <= PART as u64 => {
                let mut changed = Chunks::default();
                changed.0.get_mut(..bits.len())?.copy_from_slice(bits);
                (number, Recipe::Patch { len, base, changed })
            }
            _ => return None,
        };
        Some(Self { number, recipe })
    }

    /// Gives a payload's segment this header.
    pub fn label<'a>(&self, mut packed: Packed<'a>) -> Packed<'a> {
        let fields = match self.recipe {
            Recipe::Whole => vec![self.number],
            Recipe::Joined { len } => vec![self.number, len],
            Recipe::Patch { len, base, changed } => {
                let used = changed.0.iter().rposition(|word| *word != 0).map_or(0, |last| last + 1);
                [&[self.number, len, base][..], &changed.0[..used]].concat()
            }
        };
        packed.header.fields = fields.iter().flat_map(|word| word.to_le_bytes()).collect();
        packed
    }
}

/// Turns the bytes of a patch's base into its own. Gives `None` if the body does not fit.
pub fn apply_patch(
    bytes: &mut Vec<u8>,
    len: usize,
    changed: Chunks,
    mut body: &[u8],
) -> Option<()> {
    bytes.resize(len, 0);
    for position in changed.iter() {
        let chunk = bytes.chunks_mut(CHUNK).nth(position)?;
        chunk.copy_from_slice(body.split_off(..chunk.len())?);
    }
    body.is_empty().then_some(())
}
