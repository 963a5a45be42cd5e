//! The real values of an image, and ways to look at them.

mod files;

use std::fmt;

use serde_json::Value as Json;

use crate::ImageLayout;

/// What a PNG shows for a value that is not finite.
const MAGENTA: [u8; 4] = [255, 0, 255, 255];

/// An image as a shader would read it.
#[derive(Clone, Debug, PartialEq)]
pub struct Texels {
    pub width: u32,
    pub height: u32,
    /// From 1 to 4.
    pub channels: usize,
    pub number: Number,
    pub meaning: Meaning,
    /// The bits of each texel's channels, row by row from the top.
    pub words: Vec<u32>,
}

/// How to read a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Number {
    Float,
    Uint,
    Sint,
}

/// How values become a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Colour,
    /// The values are linear, and are stored and shown as sRGB.
    Srgb,
    /// Depth or stencil, which is stretched from its least value to its greatest.
    Level,
}

/// The least and greatest of some values, and how many others are not finite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extremes {
    pub range: Option<[f64; 2]>,
    pub not_finite: u64,
    /// The first texel that has one.
    pub first_not_finite: Option<[u32; 2]>,
}

impl Number {
    pub fn value(self, word: u32) -> f64 {
        match self {
            // Through text, so that 0.1 does not become 0.10000000149.
            Self::Float => f32::from_bits(word).to_string().parse().unwrap_or(f64::NAN),
            _ => self.exact(word),
        }
    }

    pub fn json(self, word: u32) -> Json {
        match self {
            Self::Float => float_json(self.value(word)),
            Self::Uint => word.into(),
            Self::Sint => (word as i32).into(),
        }
    }

    fn exact(self, word: u32) -> f64 {
        match self {
            Self::Float => f32::from_bits(word).into(),
            Self::Uint => word.into(),
            Self::Sint => (word as i32).into(),
        }
    }
}

/// The float with these 16 bits.
pub fn widen(bits: u16) -> f32 {
    half::f16::from_bits(bits).to_f32()
}

/// A number, or `"NaN"`, `"inf"` or `"-inf"`.
pub fn float_json(value: f64) -> Json {
    if value.is_finite() { value.into() } else { value.to_string().into() }
}

impl Texels {
    /// The red, green, blue and alpha of an image that fits its bytes.
    pub(crate) fn of(image: ImageLayout, bytes: &[u8]) -> Self {
        let words = image.colours(bytes).flatten().map(|it| (it / 255.0).to_bits()).collect();
        let (width, height) = (image.width, image.height);
        Self { width, height, channels: 4, number: Number::Float, meaning: Meaning::Colour, words }
    }

    /// One texel's channels.
    pub fn json(&self, position: usize) -> Json {
        let texel = self.each().nth(position).unwrap_or_default();
        texel.iter().map(|word| self.number.json(*word)).collect()
    }

    /// Each texel's words.
    pub fn each(&self) -> std::slice::ChunksExact<'_, u32> {
        self.words.chunks_exact(self.channels.max(1))
    }

    /// Each texel's words, with zeros for the channels that it lacks.
    pub fn padded(&self) -> impl Iterator<Item = [u32; 4]> {
        self.each().map(|texel| std::array::from_fn(|at| texel.get(at).copied().unwrap_or(0)))
    }

    /// Over all channels.
    pub fn extremes(&self) -> Extremes {
        let (mut extremes, mut ends) = (Extremes::default(), [(f64::MAX, 0), (f64::MIN, 0)]);
        for (position, &word) in self.words.iter().enumerate() {
            let value = self.number.exact(word);
            if !value.is_finite() {
                let (texel, width) = ((position / self.channels.max(1)) as u32, self.width.max(1));
                extremes.not_finite += 1;
                extremes.first_not_finite.get_or_insert([texel % width, texel / width]);
                continue;
            }
            if value < ends[0].0 {
                ends[0] = (value, word);
            }
            if value > ends[1].0 {
                ends[1] = (value, word);
            }
        }
        let range = (ends[0].0 <= ends[1].0).then(|| ends.map(|end| self.number.value(end.1)));
        Extremes { range, ..extremes }
    }

    /// The mean of an image's samples. Integers have none, so they give the first sample.
    pub fn mean(mut samples: Vec<Self>) -> Option<Self> {
        let others = samples.split_off(samples.len().min(1));
        let mut mean = samples.pop()?;
        if mean.number == Number::Float && !others.is_empty() {
            let count = others.len() as f64 + 1.0;
            for (position, word) in mean.words.iter_mut().enumerate() {
                let rest = others.iter().filter_map(|it| it.words.get(position));
                let sum: f64 = rest.chain([&*word]).map(|it| Number::Float.exact(*it)).sum();
                *word = ((sum / count) as f32).to_bits();
            }
        }
        Some(mean)
    }

    /// The values that a picture shows as black and as white, unless the user chooses others.
    pub fn usual_range(&self) -> [f64; 2] {
        let whole = [0.0, if self.number == Number::Float { 1.0 } else { 255.0 }];
        let stretched = (self.meaning == Meaning::Level).then(|| self.extremes().range).flatten();
        stretched.filter(|[least, greatest]| least < greatest).unwrap_or(whole)
    }

    /// A picture, in which a single channel is grey. The range leaves alpha alone.
    pub fn rgba8(&self, [black, white]: [f64; 2]) -> Vec<[u8; 4]> {
        let byte = |value: f64| (value * 255.0 + 0.5) as u8;
        let shade = |value: f64| match (value - black) / (white - black) {
            value if self.meaning != Meaning::Srgb => byte(value),
            value if value <= 0.003_130_8 => byte(value * 12.92),
            value => byte(1.055 * value.powf(1.0 / 2.4) - 0.055),
        };
        let opaque = if self.number == Number::Float { 1.0 } else { 255.0 };
        let colour = |texel: [u32; 4]| {
            let values = texel.map(|word| self.number.exact(word));
            match values[..self.channels.min(4)] {
                ref values if values.iter().any(|value| !value.is_finite()) => MAGENTA,
                [r, g, b, a] => [shade(r), shade(g), shade(b), byte(a / opaque)],
                [r, g, b] => [shade(r), shade(g), shade(b), 255],
                [r, g] => [shade(r), shade(g), 0, 255],
                _ => [shade(values[0]), shade(values[0]), shade(values[0]), 255],
            }
        };
        self.padded().map(colour).collect()
    }
}

impl fmt::Display for Extremes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some([least, greatest]) = self.range {
            write!(f, "least {least}, greatest {greatest}, ")?;
        }
        write!(f, "{} not finite", self.not_finite)?;
        self.first_not_finite.map_or(Ok(()), |[x, y]| write!(f, " (the first at {x},{y})"))
    }
}
