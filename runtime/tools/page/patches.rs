//! Stores each image of a report as the rectangle in which it differs from an earlier one.
//!
//! A report has a picture for every draw, and most draws change little of their target.

use std::ops::Range;

use apic_record::format::content_hash;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// The page applies at most this many patches to show one image.
const MAX_CHAIN: usize = 64;

/// How many earlier images of each size are tried as a base, and how many bytes all of those take.
const BASES_OF_A_SIZE: usize = 4;
const MAX_BASE_BYTES: usize = 512 << 20;

/// Where an image differs from its base.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Patch {
    /// The number of an earlier image. With none, the base is all zeros.
    base: Option<usize>,
    rows: Range<usize>,
    /// Counted in bytes.
    columns: Range<usize>,
}

/// An image that later ones may be a patch of.
struct Base {
    number: usize,
    /// How many patches make it up.
    chain: usize,
    bytes: Vec<u8>,
}

/// Numbers images from 0, in the order in which each is first seen.
#[derive(Default)]
pub(super) struct Patches {
    numbers: HashMap<(u128, usize), usize>,
    /// By the length of a row and of the whole image, the oldest first.
    bases: HashMap<[usize; 2], Vec<Base>>,
}

impl Patches {
    /// Gives the image's number and, if it is new, its patch with the bytes of that rectangle.
    pub fn add(&mut self, bytes: Vec<u8>, row: usize) -> (usize, Option<(Patch, Vec<u8>)>) {
        let (next, row) = (self.numbers.len(), row.max(1));
        let number = *self.numbers.entry((content_hash(&bytes), row)).or_insert(next);
        if number != next {
            return (number, None);
        }
        if self.bases.values().flatten().map(|it| it.bytes.len()).sum::<usize>() > MAX_BASE_BYTES {
            self.bases.clear();
        }
        let bases = self.bases.entry([row, bytes.len()]).or_default();
        let (zeros, image) = (vec![0; row], || bytes.chunks_exact(row));
        let (mut patch, mut chosen) = (Patch::between(image(), std::iter::repeat(&*zeros)), None);
        for (position, base) in bases.iter().enumerate() {
            let other = Patch::between(image(), base.bytes.chunks_exact(row));
            if other.area() < patch.area() {
                (patch, chosen) = (Patch { base: Some(base.number), ..other }, Some(position));
            }
        }
        // The base is most likely the same texture a moment before, so it is no longer needed.
        let chain = chosen.map_or(1, |position| bases.remove(position).chain + 1);
        let rows = image().take(patch.rows.end).skip(patch.rows.start);
        let changed = Vec::from_iter(rows.map(|row| &row[patch.columns.clone()])).concat();
        if chain < MAX_CHAIN {
            bases.drain(..(bases.len() + 1).saturating_sub(BASES_OF_A_SIZE));
            bases.push(Base { number, chain, bytes });
        }
        (number, Some((patch, changed)))
    }
}

impl Patch {
    fn between<'b>(
        new: impl Iterator<Item = &'b [u8]>,
        old: impl Iterator<Item = &'b [u8]>,
    ) -> Self {
        const STEP: usize = 64;
        let mut patch = Self::default();
        for (y, (new, old)) in new.zip(old).enumerate().filter(|(_, (new, old))| new != old) {
            let differs = || new.chunks(STEP).zip(old.chunks(STEP)).map(|(new, old)| new != old);
            let left = differs().position(|it| it).unwrap_or(0) * STEP;
            let right = new.len().min((differs().rposition(|it| it).unwrap_or(0) + 1) * STEP);
            if patch.rows.is_empty() {
                (patch.rows.start, patch.columns) = (y, left..right);
            }
            patch.rows.end = y + 1;
            patch.columns = patch.columns.start.min(left)..patch.columns.end.max(right);
        }
        patch
    }

    fn area(&self) -> usize {
        self.rows.len() * self.columns.len()
    }
}
