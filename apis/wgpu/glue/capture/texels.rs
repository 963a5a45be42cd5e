//! Which bytes of the data given to `write_texture` are uploaded.

use std::ops::Range;

use wgpu::{Extent3d, TexelCopyBufferLayout, TexelCopyTextureInfo};

/// The rows that lie within `len` bytes, in order. A layout that wgpu refuses has none.
pub fn uploaded_rows(
    texture: &TexelCopyTextureInfo<'_>,
    layout: &TexelCopyBufferLayout,
    size: &Extent3d,
    len: usize,
) -> impl Iterator<Item = Range<usize>> + use<> {
    let format = texture.texture.format();
    let format = format.aspect_specific_format(texture.aspect).unwrap_or(format);
    // wgpu's own arithmetic panics for a format that cannot be copied.
    let copy = (format.block_copy_size(Some(texture.aspect)))
        .and_then(|_| layout.get_buffer_texture_copy_info(format, texture.aspect, size).ok())
        .filter(|copy| copy.image_bytes_dense > 0);
    let rows = copy.into_iter().flat_map(|copy| {
        let (rows, row_len) = match copy.row_stride_bytes == copy.row_bytes_dense {
            true => (1, copy.image_bytes_dense),
            false => (copy.image_rows_dense, copy.row_bytes_dense),
        };
        (0..copy.depth_or_array_layers).flat_map(move |image| {
            let first = copy.offset.saturating_add(image * copy.image_stride_bytes);
            let starts =
                (0..rows).map(move |row| first.saturating_add(row * copy.row_stride_bytes));
            starts.map(move |start| start..start.saturating_add(row_len))
        })
    });
    let len = len as u64;
    rows.take_while(move |row| row.start < len)
        .map(move |row| row.start as usize..row.end.min(len) as usize)
}
