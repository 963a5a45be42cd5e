//! How far a replayed result is from the one that the trace kept.

use std::fmt;

use super::ImageLayout;
use crate::show::counted;

/// How many items differ, and by how much at most, out of 255.
#[derive(Clone, Copy, Debug, Default)]
struct Spread {
    count: u64,
    largest: f32,
}

impl Spread {
    fn of(differences: impl Iterator<Item = f32>) -> Self {
        differences.fold(Self::default(), |spread, difference| Self {
            count: spread.count + 1,
            largest: spread.largest.max(difference),
        })
    }
}

/// The differences between two results of equal length.
pub(super) struct Distance {
    image: Option<ImageLayout>,
    pixels: Spread,
    /// Those outside the image.
    bytes: Spread,
    first_byte: usize,
}

impl Distance {
    /// Gives `None` if nothing differs. The image must fit.
    pub fn between(recorded: &[u8], replayed: &[u8], image: Option<ImageLayout>) -> Option<Self> {
        let mut replayed = replayed.to_vec();
        let first_byte = recorded.iter().zip(&replayed).position(|(a, b)| a != b)?;
        let mut pixels = Spread::default();
        if let Some(image) = image {
            let pairs = image.pixels(recorded).zip(image.pixels(&replayed)).filter(|(a, b)| a != b);
            let decode = |pixel| image.format.decode(pixel);
            pixels = Spread::of(pairs.map(|(a, b)| channel_distance(decode(a), decode(b))));
            image.rows().for_each(|row| replayed[row.clone()].copy_from_slice(&recorded[row]));
        }
        let differences = recorded.iter().zip(&replayed).map(|(a, b)| a.abs_diff(*b));
        let bytes = Spread::of(differences.filter(|difference| *difference > 0).map(f32::from));
        Some(Self { image, pixels, bytes, first_byte })
    }

    /// A tolerance of 0 accepts nothing, not even another zero or NaN.
    pub fn is_within(&self, tolerance: u8) -> bool {
        tolerance > 0 && self.pixels.largest.max(self.bytes.largest) <= tolerance.into()
    }
}

/// The largest difference in any channel. NaN is infinitely far from every number.
pub(super) fn channel_distance(a: [f32; 4], b: [f32; 4]) -> f32 {
    let distance = |(a, b): (f32, f32)| match (a - b).abs() {
        _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
        distance if distance.is_nan() => f32::INFINITY,
        distance => distance,
    };
    a.into_iter().zip(b).map(distance).fold(0.0, f32::max)
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(image) = self.image.filter(|_| self.pixels.count > 0) {
            let all = counted(u64::from(image.width) * u64::from(image.height), "pixel");
            // Rounded up, so that it can be given as a tolerance.
            let (count, largest) = (self.pixels.count, self.pixels.largest.ceil());
            let and = if self.bytes.count > 0 { "and outside the image in " } else { "" };
            write!(f, "{count} of {all}, by up to {largest} of 255, {and}")?;
        }
        if self.bytes.count > 0 {
            let bytes = counted(self.bytes.count, "byte");
            write!(f, "{bytes}, by up to {} of 255, ", self.bytes.largest)?;
        }
        write!(f, "from byte {}", self.first_byte)
    }
}
