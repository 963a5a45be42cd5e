//! Mapped and staged memory.

use std::ops::Range;

use apic_record::Readback;
use apic_tools::anyhow::{Context as _, Result, ensure};

use super::Scene;

/// A staged write, which is missing if wgpu refused it.
pub type QueueWriteBuffer = Option<wgpu::QueueWriteBufferView>;

pub fn buffer_read_mapped(
    scene: &mut Scene<'_>,
    buffer: u64,
    offset: u64,
    recorded: Readback<'_>,
) -> Result<()> {
    let buffer = scene.objects.buffer.get(buffer)?;
    let range = within(buffer, offset, recorded.len)?;
    let view = once_mapped(scene, || buffer.get_mapped_range(range.clone()))?;
    scene.outputs.readback(recorded, &view, scene.session.images.within(buffer, range));
    Ok(())
}

pub fn buffer_write_mapped(
    scene: &mut Scene<'_>,
    buffer: u64,
    offset: u64,
    data: &[u8],
) -> Result<()> {
    let buffer = scene.objects.buffer.get(buffer)?;
    let range = within(buffer, offset, data.len() as u64)?;
    once_mapped(scene, || buffer.get_mapped_range_mut(range.clone()))?.copy_from_slice(data);
    scene.session.images.upload(buffer, offset, data.len() as u64);
    Ok(())
}

pub fn queue_write_buffer_with(
    scene: &mut Scene<'_>,
    queue: u64,
    buffer: &wgpu::Buffer,
    offset: u64,
    size: wgpu::BufferSize,
) -> Result<QueueWriteBuffer> {
    scene.session.images.upload(buffer, offset, size.get());
    Ok(scene.objects.queue.get(queue)?.write_buffer_with(buffer, offset, size))
}

pub fn queue_write_buffer_write(scene: &mut Scene<'_>, view: u64, data: &[u8]) -> Result<()> {
    if let Some(mut view) = scene.encoders.queue_write_buffer.get_mut(view)?.take() {
        ensure!(view.len() == data.len(), "the bytes do not fill the staged write");
        view.copy_from_slice(data);
    }
    Ok(())
}

/// Opens a view. The program saw the mapping finish, but here the GPU may still be at work.
fn once_mapped<V>(
    scene: &Scene<'_>,
    open: impl Fn() -> Result<V, wgpu::MapRangeError>,
) -> Result<V> {
    let after_waiting = |_| {
        scene.session.adapters.poll(true);
        open()
    };
    open().or_else(after_waiting).context("the program had this buffer mapped, but replay does not")
}

fn within(buffer: &wgpu::Buffer, offset: u64, len: u64) -> Result<Range<u64>> {
    let end = offset.checked_add(len).filter(|&end| end <= buffer.size());
    Ok(offset..end.context("the view reaches past the end of the buffer")?)
}
