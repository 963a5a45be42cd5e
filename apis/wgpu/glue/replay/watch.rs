//! What replay does beside making a call to a command that is marked `@watched`.
//!
//! Most of these follow images into buffers, so that a readback can be saved as a picture.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use apic_tools::ImageLayout;
use apic_tools::anyhow::{Result, ensure};

use super::{Scene, image_layout, refuse_copy};

/// The most instances that Vulkan and Direct3D promise a TLAS.
const MOST_INSTANCES: u32 = 1 << 24;

#[derive(Default)]
pub struct Images {
    buffers: HashMap<wgpu::Buffer, Held>,
    /// What each encoder or command buffer will do, by its id.
    pending: HashMap<u64, Vec<Change>>,
}

/// Shared, since a buffer may be dropped before the copy from it is submitted.
type Held = Rc<Cell<Option<ImageLayout>>>;

struct Change {
    buffer: Held,
    range: Range<u64>,
    with: Source,
}

enum Source {
    Image(Option<ImageLayout>),
    /// Another buffer, from this offset.
    Buffer(Held, u64),
}

impl Images {
    pub fn submit(&mut self, commands: u64) {
        for Change { buffer, range, with } in self.pending.remove(&commands).unwrap_or_default() {
            let new = match with {
                Source::Image(image) => image,
                Source::Buffer(source, from) => {
                    moved(&source, from..from.saturating_add(range.end - range.start), range.start)
                }
            };
            replace(&buffer, range, new);
        }
    }

    /// The program's own bytes go here, ahead of the next submission.
    #[inline]
    pub fn upload(&self, buffer: &wgpu::Buffer, offset: u64, len: u64) {
        if let Some(held) = self.buffers.get(buffer) {
            replace(held, offset..offset.saturating_add(len), None);
        }
    }

    /// The image in this range of the buffer, with its offset from the range's start.
    pub fn within(&self, buffer: &wgpu::Buffer, range: Range<u64>) -> Option<ImageLayout> {
        moved(self.buffers.get(buffer)?, range, 0)
    }

    fn held(&mut self, buffer: &wgpu::Buffer) -> Held {
        self.buffers.entry(buffer.clone()).or_default().clone()
    }

    fn plan(&mut self, encoder: u64, buffer: &wgpu::Buffer, offset: u64, len: u64, with: Source) {
        let change =
            Change { buffer: self.held(buffer), range: offset..offset.saturating_add(len), with };
        self.pending.entry(encoder).or_default().push(change);
    }
}

fn replace(held: &Held, range: Range<u64>, new: Option<ImageLayout>) {
    held.set(new.or(held.get().filter(|image| !range.contains(&image.offset))));
}

/// The image in `range` of a buffer, were that to start at `to`.
fn moved(held: &Held, range: Range<u64>, to: u64) -> Option<ImageLayout> {
    let image = held.get().filter(|image| range.contains(&image.offset))?;
    Some(ImageLayout { offset: (image.offset - range.start).saturating_add(to), ..image })
}

pub fn command_encoder_resolve_query_set(
    scene: &mut Scene<'_>,
    encoder: u64,
    _: &wgpu::QuerySet,
    _first: u32,
    count: u32,
    destination: &wgpu::Buffer,
    offset: u64,
) -> Result<()> {
    let len = u64::from(count) * u64::from(wgpu::QUERY_SIZE);
    scene.session.images.plan(encoder, destination, offset, len, Source::Image(None));
    Ok(())
}

pub fn command_encoder_copy_buffer_to_buffer(
    scene: &mut Scene<'_>,
    encoder: u64,
    source: &wgpu::Buffer,
    from: u64,
    destination: &wgpu::Buffer,
    to: u64,
    size: Option<u64>,
) -> Result<()> {
    let images = &mut scene.session.images;
    let len = size.unwrap_or(source.size().saturating_sub(from));
    let with = Source::Buffer(images.held(source), from);
    images.plan(encoder, destination, to, len, with);
    Ok(())
}

pub fn command_encoder_copy_texture_to_buffer(
    scene: &mut Scene<'_>,
    encoder: u64,
    source: &wgpu::TexelCopyTextureInfo<'_>,
    destination: &wgpu::TexelCopyBufferInfo<'_>,
    size: &wgpu::Extent3d,
) -> Result<()> {
    refuse_copy(scene, encoder, source, |encoder, source| {
        encoder.copy_texture_to_buffer(source, *destination, *size);
    })?;
    let image = image_layout(source.texture.format(), *size, &destination.layout);
    let (buffer, offset) = (destination.buffer, destination.layout.offset);
    scene.session.images.plan(encoder, buffer, offset, 1, Source::Image(image));
    Ok(())
}

pub fn command_encoder_copy_texture_to_texture(
    scene: &mut Scene<'_>,
    encoder: u64,
    source: &wgpu::TexelCopyTextureInfo<'_>,
    destination: &wgpu::TexelCopyTextureInfo<'_>,
    size: &wgpu::Extent3d,
) -> Result<()> {
    refuse_copy(scene, encoder, source, |encoder, source| {
        encoder.copy_texture_to_texture(source, *destination, *size);
    })
}

pub fn command_encoder_clear_buffer(
    scene: &mut Scene<'_>,
    encoder: u64,
    buffer: &wgpu::Buffer,
    offset: u64,
    size: Option<u64>,
) -> Result<()> {
    scene.session.images.plan(
        encoder,
        buffer,
        offset,
        size.unwrap_or(u64::MAX),
        Source::Image(None),
    );
    Ok(())
}

#[inline]
pub fn queue_write_buffer(
    scene: &mut Scene<'_>,
    _: u64,
    buffer: &wgpu::Buffer,
    offset: u64,
    data: &[u8],
) -> Result<()> {
    scene.session.images.upload(buffer, offset, data.len() as u64);
    Ok(())
}

pub fn command_encoder_finish(scene: &mut Scene<'_>, encoder: u64, commands: u64) -> Result<()> {
    let pending = &mut scene.session.images.pending;
    if let Some(changes) = pending.remove(&encoder) {
        pending.insert(commands, changes);
    }
    Ok(())
}

pub fn command_encoder_drop(scene: &mut Scene<'_>, encoder: u64) -> Result<()> {
    scene.session.images.pending.remove(&encoder);
    Ok(())
}

pub use command_encoder_drop as command_buffer_drop;

pub fn buffer_drop(scene: &mut Scene<'_>, buffer: u64) -> Result<()> {
    let images = &mut scene.session.images;
    if !images.buffers.is_empty() {
        images.buffers.remove(scene.objects.buffer.get(buffer)?);
    }
    Ok(())
}

pub fn texture_drop(scene: &mut Scene<'_>, texture: u64) -> Result<()> {
    if scene.session.frames.has_any() {
        scene.session.frames.forget(scene.objects.texture.get(texture)?);
    }
    Ok(())
}

/// The program waited until the BLAS was ready, in a way that the trace does not show.
pub fn queue_compact_blas(scene: &mut Scene<'_>, _: u64, _: &wgpu::Blas, _: u64) -> Result<()> {
    scene.session.adapters.poll(true);
    Ok(())
}

/// wgpu allocates a slot for each instance before it checks their number.
pub fn device_create_tlas(
    _: &mut Scene<'_>,
    _: u64,
    desc: &wgpu::CreateTlasDescriptor<'_>,
    _: u64,
) -> Result<()> {
    ensure!(
        desc.max_instances <= MOST_INSTANCES,
        "a TLAS holds at most {MOST_INSTANCES} instances"
    );
    Ok(())
}
