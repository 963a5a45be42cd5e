//! The `@watched` commands. Most tell what a buffer will hold when it is read back: an image to
//! save as a frame, or timestamps that no replay can match.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use apic_tools::anyhow::{Result, ensure};
use apic_tools::{ImageLayout, Layout};

use super::{Scene, image_layout};

/// The most instances that Vulkan and Direct3D promise a TLAS.
const MOST_INSTANCES: u32 = 1 << 24;

#[derive(Default)]
pub struct Contents {
    buffers: HashMap<wgpu::Buffer, Held>,
    /// What each encoder or command buffer will do, by its id.
    pending: HashMap<u64, Vec<Change>>,
}

/// Shared, since a buffer may be dropped before the copy from it is submitted.
type Held = Rc<RefCell<Layout>>;

struct Change {
    buffer: Held,
    range: Range<u64>,
    with: Source,
}

enum Source {
    Timestamps,
    Image(Option<ImageLayout>),
    /// Another buffer, from this offset.
    Buffer(Held, u64),
}

impl Contents {
    pub fn submit(&mut self, commands: u64) {
        for Change { buffer, range, with } in self.pending.remove(&commands).unwrap_or_default() {
            let new = match with {
                Source::Timestamps => Layout { varies: vec![range.clone(); 1], image: None },
                Source::Image(image) => Layout { varies: Vec::new(), image },
                Source::Buffer(source, from) => {
                    let len = range.end - range.start;
                    moved(&source.borrow(), from..from.saturating_add(len), range.start)
                }
            };
            replace(&mut buffer.borrow_mut(), range, new);
        }
    }

    /// The program's own bytes go here, ahead of the next submission.
    #[inline]
    pub fn upload(&self, buffer: &wgpu::Buffer, offset: u64, len: u64) {
        if let Some(held) = self.buffers.get(buffer) {
            replace(&mut held.borrow_mut(), offset..offset.saturating_add(len), Layout::default());
        }
    }

    /// What this range of the buffer holds, with offsets from the range's start.
    pub fn layout(&self, buffer: &wgpu::Buffer, range: Range<u64>) -> Layout {
        self.buffers.get(buffer).map(|held| moved(&held.borrow(), range, 0)).unwrap_or_default()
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

fn replace(held: &mut Layout, range: Range<u64>, new: Layout) {
    let outside = (held.varies.iter())
        .flat_map(|old| [old.start..old.end.min(range.start), old.start.max(range.end)..old.end]);
    held.varies = outside.filter(|part| !part.is_empty()).chain(new.varies).collect();
    held.image = new.image.or(held.image.filter(|image| !range.contains(&image.offset)));
}

/// What `range` of a buffer holds, were it to start at `to`.
fn moved(layout: &Layout, range: Range<u64>, to: u64) -> Layout {
    let place =
        |offset: u64| (offset.clamp(range.start, range.end) - range.start).saturating_add(to);
    let varies = layout.varies.iter().map(|part| place(part.start)..place(part.end));
    let image = layout.image.filter(|image| range.contains(&image.offset));
    Layout {
        varies: varies.filter(|part| !part.is_empty()).collect(),
        image: image.map(|image| ImageLayout { offset: place(image.offset), ..image }),
    }
}

pub fn command_encoder_resolve_query_set(
    scene: &mut Scene<'_>,
    encoder: u64,
    queries: &wgpu::QuerySet,
    _first: u32,
    count: u32,
    destination: &wgpu::Buffer,
    offset: u64,
) -> Result<()> {
    let (with, values) = match queries.ty() {
        wgpu::QueryType::Timestamp => (Source::Timestamps, 1),
        wgpu::QueryType::Occlusion => (Source::Image(None), 1),
        wgpu::QueryType::PipelineStatistics(kinds) => (Source::Image(None), kinds.iter().count()),
    };
    let len = u64::from(count) * u64::from(wgpu::QUERY_SIZE) * values as u64;
    scene.session.contents.plan(encoder, destination, offset, len, with);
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
    let contents = &mut scene.session.contents;
    let len = size.unwrap_or(source.size().saturating_sub(from));
    let with = Source::Buffer(contents.held(source), from);
    contents.plan(encoder, destination, to, len, with);
    Ok(())
}

pub fn command_encoder_copy_texture_to_buffer(
    scene: &mut Scene<'_>,
    encoder: u64,
    source: &wgpu::TexelCopyTextureInfo<'_>,
    destination: &wgpu::TexelCopyBufferInfo<'_>,
    size: &wgpu::Extent3d,
) -> Result<()> {
    let image = image_layout(source.texture.format(), *size, &destination.layout);
    let len = unbroken_len(source, &destination.layout, size).unwrap_or_default();
    let (buffer, offset) = (destination.buffer, destination.layout.offset);
    scene.session.contents.plan(encoder, buffer, offset, len, Source::Image(image));
    Ok(())
}

/// How many bytes a copy from a texture writes before its first padding, which keeps what it held.
fn unbroken_len(
    source: &wgpu::TexelCopyTextureInfo<'_>,
    layout: &wgpu::TexelCopyBufferLayout,
    size: &wgpu::Extent3d,
) -> Option<u64> {
    let format = source.texture.format();
    let (block_width, block_height) = format.block_dimensions();
    let row =
        (size.width / block_width).checked_mul(format.block_copy_size(Some(source.aspect))?)?;
    let rows = size.height / block_height;
    let mut len = u64::from(row);
    for (step, tight, count) in [
        (layout.bytes_per_row, row, rows),
        (layout.rows_per_image, rows, size.depth_or_array_layers),
    ] {
        if step.is_some_and(|step| step != tight) {
            break;
        }
        len = len.checked_mul(count.into())?;
    }
    Some(len)
}

pub fn command_encoder_clear_buffer(
    scene: &mut Scene<'_>,
    encoder: u64,
    buffer: &wgpu::Buffer,
    offset: u64,
    size: Option<u64>,
) -> Result<()> {
    scene.session.contents.plan(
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
    scene.session.contents.upload(buffer, offset, data.len() as u64);
    Ok(())
}

pub fn command_encoder_finish(scene: &mut Scene<'_>, encoder: u64, commands: u64) -> Result<()> {
    let pending = &mut scene.session.contents.pending;
    if let Some(changes) = pending.remove(&encoder) {
        pending.insert(commands, changes);
    }
    Ok(())
}

pub fn command_encoder_drop(scene: &mut Scene<'_>, encoder: u64) -> Result<()> {
    scene.session.contents.pending.remove(&encoder);
    Ok(())
}

pub use command_encoder_drop as command_buffer_drop;

pub fn buffer_drop(scene: &mut Scene<'_>, buffer: u64) -> Result<()> {
    let contents = &mut scene.session.contents;
    if !contents.buffers.is_empty() {
        contents.buffers.remove(scene.objects.buffer.get(buffer)?);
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
