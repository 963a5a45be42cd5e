//! The image that a body says its call's readback is, through `apis/images.api`.

use crate::{ImageLayout, PixelFormat};

/// Added to a format whose rows go from the bottom up.
const BOTTOM_UP: u64 = 256;

pub(super) fn layout([width, height, stride, code]: [u64; 4]) -> Option<ImageLayout> {
    use PixelFormat::*;
    let formats = [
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
    ];
    Some(ImageLayout {
        offset: 0,
        width: width.try_into().ok()?,
        height: height.try_into().ok()?,
        row_pitch: stride.try_into().ok()?,
        format: *formats.get((code & !BOTTOM_UP) as usize)?,
        is_bottom_up: code & BOTTOM_UP != 0,
    })
}
