//! Pixels in readbacks, and saving them.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};

/// How a pixel is stored. Integer channels are normalised, and all are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelFormat {
    R8,
    Rg8,
    Rgba8,
    Bgra8,
    R16,
    Rg16,
    Rgba16,
    R16Float,
    Rg16Float,
    Rgba16Float,
    R32Float,
    Rg32Float,
    Rgba32Float,
    Rgb10a2,
}

impl PixelFormat {
    /// The bytes of one pixel.
    pub fn size(self) -> usize {
        use PixelFormat::*;
        match self {
            R8 => 1,
            Rg8 | R16 | R16Float => 2,
            Rgba8 | Bgra8 | Rg16 | Rg16Float | R32Float | Rgb10a2 => 4,
            Rgba16 | Rgba16Float | Rg32Float => 8,
            Rgba32Float => 16,
        }
    }

    /// Red, green, blue and alpha, on a scale where white is 255. A single channel is grey.
    pub(super) fn decode(self, pixel: &[u8]) -> [f32; 4] {
        use PixelFormat::*;
        fn channels<const N: usize>(pixel: &[u8], read: impl Fn([u8; N]) -> f32) -> [f32; 4] {
            match *pixel.as_chunks().0 {
                [r, g, b, a] => [r, g, b, a].map(read),
                [r, g] => [read(r), read(g), 0.0, 255.0],
                [grey] => [read(grey), read(grey), read(grey), 255.0],
                _ => [0.0; 4],
            }
        }
        match self {
            R8 | Rg8 | Rgba8 => channels(pixel, |[byte]| byte.into()),
            Bgra8 => {
                let [b, g, r, a] = Rgba8.decode(pixel);
                [r, g, b, a]
            }
            R16 | Rg16 | Rgba16 => channels(pixel, |c| f32::from(u16::from_le_bytes(c)) / 257.0),
            R16Float | Rg16Float | Rgba16Float => {
                channels(pixel, |c| half::f16::from_le_bytes(c).to_f32() * 255.0)
            }
            R32Float | Rg32Float | Rgba32Float => {
                channels(pixel, |c| f32::from_le_bytes(c) * 255.0)
            }
            Rgb10a2 => {
                let bits = u32::from_le_bytes(pixel.try_into().unwrap_or_default());
                let channel = |shift: u32| (bits >> shift & 1023) as f32 * 255.0 / 1023.0;
                [channel(0), channel(10), channel(20), (bits >> 30) as f32 * 85.0]
            }
        }
    }
}

/// Where an image lies in some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    pub offset: u64,
    pub width: u32,
    pub height: u32,
    /// The bytes from the start of one row to the start of the next.
    pub row_pitch: u32,
    pub format: PixelFormat,
    /// The first row in memory is the lowest.
    pub is_bottom_up: bool,
}

impl ImageLayout {
    /// Whether the image has pixels, and `len` bytes hold them all.
    pub(crate) fn fits(&self, len: usize) -> bool {
        let row = u128::from(self.width) * self.format.size() as u128;
        let last_row = u128::from(self.height.saturating_sub(1)) * u128::from(self.row_pitch);
        self.width > 0
            && (self.height == 1 || (self.height > 1 && row <= self.row_pitch.into()))
            && u128::from(self.offset) + last_row + row <= len as u128
    }

    /// The bytes of each row of an image that fits, from the top.
    pub(super) fn rows(self) -> impl Iterator<Item = Range<usize>> {
        let row = move |y| if self.is_bottom_up { self.height - 1 - y } else { y };
        let starts = (0..self.height).map(move |y| row(y) as usize * self.row_pitch as usize);
        starts.map(move |start| {
            let start = start + self.offset as usize;
            start..start + self.width as usize * self.format.size()
        })
    }

    /// The bytes of each pixel of an image that fits.
    pub(super) fn pixels(self, bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.rows().flat_map(move |row| bytes[row].chunks_exact(self.format.size()))
    }

    /// The colour of each pixel of an image that fits.
    pub(crate) fn colours(self, bytes: &[u8]) -> impl Iterator<Item = [f32; 4]> {
        self.pixels(bytes).map(move |pixel| self.format.decode(pixel))
    }

    /// Saves a PNG of this size.
    pub(super) fn save(self, path: &Path, colours: impl Iterator<Item = [f32; 4]>) -> Result<()> {
        let write = || self.encode(File::create(path)?, colours);
        write().with_context(|| crate::output::unwritable(path))
    }

    /// Writes a PNG of this size.
    pub(crate) fn encode(
        self,
        file: impl Write,
        colours: impl Iterator<Item = [f32; 4]>,
    ) -> Result<()> {
        let rgba: Vec<_> = colours.map(|colour| colour.map(|value| (value + 0.5) as u8)).collect();
        let mut file = BufWriter::new(file);
        let mut encoder = png::Encoder::new(&mut file, self.width, self.height);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(rgba.as_flattened())?;
        writer.finish()?;
        Ok(file.flush()?)
    }
}
