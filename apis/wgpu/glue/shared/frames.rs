//! Reads a frame's pixels back from the GPU.

/// The first image of a color texture that allows copies, with no padding between its rows.
pub fn read_texture(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    texture: &wgpu::Texture,
) -> Option<Vec<u8>> {
    let row = texture.width().checked_mul(texture.format().block_copy_size(None)?)?;
    let pitch = row.checked_next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)?;
    let size = u64::from(pitch) * u64::from(texture.height());
    if size == 0 || size > device.limits().max_buffer_size {
        return None;
    }
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("frame readback"),
        size,
        usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
        mapped_at_creation: false,
    });
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch), ..Default::default() };
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
        wgpu::Extent3d { depth_or_array_layers: 1, ..texture.size() },
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(wgpu::MapMode::Read, .., |_| {});
    device.poll(wgpu::PollType::wait_indefinitely()).ok()?;
    let padded = buffer.get_mapped_range(..).ok()?;
    let rows = padded.chunks(pitch as usize).map(|padded| &padded[..row as usize]);
    Some(rows.collect::<Vec<_>>().concat())
}
