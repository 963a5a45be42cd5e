//! Writing an image's values as PNG, OpenEXR and NumPy files.

use std::io::Write;

use anyhow::Result;

use super::{Number, Texels};
use crate::{ImageLayout, PixelFormat};

impl Texels {
    /// Writes a picture in which the ends of `range` are black and white.
    pub fn write_png(&self, file: impl Write, range: [f64; 2]) -> Result<()> {
        let (width, height) = (self.width, self.height);
        let layout = ImageLayout {
            offset: 0,
            width,
            height,
            row_pitch: 0,
            format: PixelFormat::Rgba8,
            is_bottom_up: false,
        };
        layout.encode(file, self.rgba8(range).into_iter().map(|colour| colour.map(f32::from)))
    }

    /// Writes an array of shape `(height, width, channels)`, with 32 bits to a value.
    pub fn write_npy(&self, mut file: impl Write) -> Result<()> {
        let kind = match self.number {
            Number::Float => 'f',
            Number::Uint => 'u',
            Number::Sint => 'i',
        };
        let shape = (self.height, self.width, self.channels);
        let header = format!("{{'descr': '<{kind}4', 'fortran_order': False, 'shape': {shape:?}}}");
        // Version 1, with 118 bytes of header, which puts the data at a multiple of 64.
        file.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
        writeln!(file, "{header:<117}")?;
        for word in &self.words {
            file.write_all(&word.to_le_bytes())?;
        }
        Ok(file.flush()?)
    }

    /// Writes uncompressed rows of floats, or of unsigned integers if the values are those.
    pub fn write_exr(&self, mut file: impl Write) -> Result<()> {
        let words =
            |words: &[u32]| words.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
        // The format wants channels in the order of their names, which is the reverse of ours.
        let names = if self.channels == 1 { b"Y" } else { &b"RGBA"[..self.channels.min(4)] };
        let kind = if self.number == Number::Uint { 0 } else { 2 };
        let channel = |name: &u8| [vec![*name, 0], words(&[kind, 0, 1, 1])].concat();
        let window = words(&[0, 0, self.width.saturating_sub(1), self.height.saturating_sub(1)]);
        let mut header = words(&[20_000_630, 2]);
        for (name, value) in [
            ("channels\0chlist\0", names.iter().rev().flat_map(channel).chain([0]).collect()),
            ("compression\0compression\0", vec![0]),
            ("dataWindow\0box2i\0", window.clone()),
            ("displayWindow\0box2i\0", window),
            ("lineOrder\0lineOrder\0", vec![0]),
            ("pixelAspectRatio\0float\0", words(&[1f32.to_bits()])),
            ("screenWindowCenter\0v2f\0", words(&[0, 0])),
            ("screenWindowWidth\0float\0", words(&[1f32.to_bits()])),
        ] {
            header.extend([name.into(), words(&[value.len() as u32]), value].concat());
        }
        header.push(0);
        file.write_all(&header)?;
        let row_size = self.width * 4 * names.len() as u32;
        let first_row = header.len() as u64 + 8 * u64::from(self.height);
        for y in 0..u64::from(self.height) {
            file.write_all(&(first_row + y * (8 + u64::from(row_size))).to_le_bytes())?;
        }
        let channels = names.len().max(1);
        for (y, row) in (0..).zip(self.words.chunks(self.width.max(1) as usize * channels)) {
            file.write_all(&words(&[y, row_size]))?;
            for &word in (0..channels).rev().flat_map(|at| row.iter().skip(at).step_by(channels)) {
                let is_signed = self.number == Number::Sint;
                let word = if is_signed { (word as i32 as f32).to_bits() } else { word };
                file.write_all(&word.to_le_bytes())?;
            }
        }
        Ok(file.flush()?)
    }
}
