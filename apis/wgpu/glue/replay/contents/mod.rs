//! Reading back any buffer or texture, though the program may never have meant to read it.

pub mod texels;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use apic_tools::anyhow::{Context as _, Result, bail, ensure};
use apic_tools::replay::ImageChoice;
use wgpu::{BufferUsages, TextureAspect, TextureDimension, TextureUsages};

/// One image of a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Image {
    pub mip: u32,
    /// An array's layer, or a slice of a 3D texture.
    pub layer: u32,
    /// `All` means depth in a format that has it, and otherwise the first aspect.
    pub aspect: TextureAspect,
}

/// An object that has contents.
#[derive(Clone)]
pub enum Real {
    Buffer(wgpu::Buffer),
    Texture(wgpu::Texture),
}

impl Real {
    pub fn buffer(&self) -> Option<&wgpu::Buffer> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    pub fn texture(&self) -> Option<&wgpu::Texture> {
        if let Self::Texture(texture) = self { Some(texture) } else { None }
    }
}

/// Lets a buffer that is about to be made be read. One that is only for mapping already can be.
pub fn allow_reading_buffer(desc: &mut wgpu::BufferDescriptor<'_>) {
    let only_mapped = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
    if !only_mapped.contains(desc.usage) || desc.usage == BufferUsages::COPY_DST {
        desc.usage |= BufferUsages::COPY_SRC;
    }
}

/// Lets a texture that is about to be made be read.
pub fn allow_reading_texture(desc: &mut wgpu::TextureDescriptor<'_>) {
    if !desc.usage.is_empty() {
        desc.usage |= TextureUsages::COPY_SRC;
        desc.usage -= TextureUsages::TRANSIENT_ATTACHMENT;
    }
}

/// A descriptor with one mip level and one sample.
pub fn plain_texture(
    size: wgpu::Extent3d,
    format: wgpu::TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        #[cfg(not(wgpu = "30"))]
        texture_binding_view_dimension: None,
    }
}

/// Reads what one device holds, after all that has been submitted. Its errors are its results', and
/// never the device's.
pub struct Reader {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// By their shaders and targets.
    pipelines: RefCell<HashMap<(String, wgpu::TextureFormat), wgpu::RenderPipeline>>,
}

impl Reader {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        Self { device: device.clone(), queue: queue.clone(), pipelines: RefCell::default() }
    }

    /// Runs `work`, and fails with the first error that the device raises meanwhile.
    pub fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Internal, OutOfMemory, Validation].map(|it| self.device.push_error_scope(it));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        errors.last().map_or(result, |error| bail!("{}", error.to_string().trim_end()))
    }

    /// Encodes some commands, and submits them.
    pub fn submit<T>(&self, encode: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> T {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let result = encode(&mut encoder);
        self.queue.submit([encoder.finish()]);
        result
    }

    /// Some bytes of a buffer that is not mapped. Copies move four at a time, so the last bytes of
    /// a buffer whose size is no multiple of four cannot be read.
    pub fn buffer(&self, buffer: &wgpu::Buffer, range: Range<u64>) -> Result<Vec<u8>> {
        ensure!(range.start <= range.end && range.end <= buffer.size(), "it is not that long");
        let (start, end) = (range.start / 4 * 4, range.end.next_multiple_of(4));
        let mut bytes =
            self.checked(|| match !buffer.usage().contains(BufferUsages::COPY_SRC) {
                _ if range.is_empty() => Ok(vec![0; 4]),
                true => self.map(buffer, end, |bytes| bytes[start as usize..].to_vec()),
                false => self.fetch(end - start, |encoder, readable| {
                    encoder.copy_buffer_to_buffer(buffer, start, readable, 0, end - start);
                }),
            })?;
        bytes.truncate((range.end - start) as usize);
        bytes.drain(..(range.start - start) as usize);
        Ok(bytes)
    }

    /// An image's bytes as a copy gives them, with no padding between rows of blocks. wgpu copies
    /// neither several samples nor 24-bit depth, so those give `None`; see [`Self::texels`].
    pub fn bytes(&self, texture: &wgpu::Texture, image: Image) -> Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        Ok(self.rows(texture, image, |row| bytes.extend_from_slice(row))?.then_some(bytes))
    }

    /// Gives `take` those bytes a row of blocks at a time, and says whether wgpu can copy them.
    fn rows(
        &self,
        texture: &wgpu::Texture,
        image: Image,
        mut take: impl FnMut(&[u8]),
    ) -> Result<bool> {
        let (format, aspect) = (texture.format(), image.aspect_in(texture)?);
        let block = format.block_copy_size(Some(aspect)).filter(|_| texture.sample_count() == 1);
        let Some(block) = block else { return Ok(false) };
        let size = image.size_in(texture)?.physical_size(format);
        let (block_width, block_height) = format.block_dimensions();
        let row = (size.width / block_width * block) as usize;
        let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let most_rows = (self.device.limits().max_buffer_size / pitch as u64).clamp(1, 1 << 16);
        let band = most_rows as u32 * block_height;
        for y in (0..size.height).step_by(band as usize) {
            let size = wgpu::Extent3d { height: band.min(size.height - y), ..size };
            let origin = wgpu::Origin3d { x: 0, y, z: image.layer };
            let source =
                wgpu::TexelCopyTextureInfo { texture, mip_level: image.mip, origin, aspect };
            let layout = wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(pitch as u32),
                ..Default::default()
            };
            self.visit(
                pitch as u64 * u64::from(size.height / block_height),
                |encoder, buffer| {
                    let rows = wgpu::TexelCopyBufferInfo { buffer, layout };
                    encoder.copy_texture_to_buffer(source, rows, size);
                },
                |bytes| bytes.chunks(pitch).for_each(|padded| take(&padded[..row])),
            )?;
        }
        Ok(true)
    }

    /// What `fill` has the GPU copy into a new buffer of this size.
    pub fn fetch(
        &self,
        size: u64,
        fill: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u8>> {
        self.visit(size, fill, <[u8]>::to_vec)
    }

    /// Lets `look` see those bytes where they are.
    fn visit<T>(
        &self,
        size: u64,
        fill: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
        look: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        self.checked(|| {
            let readable = self.new_buffer(size, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
            self.submit(|encoder| fill(encoder, &readable));
            self.map(&readable, size, look)
        })
    }

    pub fn new_buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let desc = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&desc)
    }

    fn map<T>(&self, buffer: &wgpu::Buffer, end: u64, look: impl FnOnce(&[u8]) -> T) -> Result<T> {
        buffer.map_async(wgpu::MapMode::Read, 0..end, |_| {});
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        let seen = look(&buffer.get_mapped_range(0..end)?);
        buffer.unmap();
        Ok(seen)
    }
}

impl Image {
    /// Where a view starts in its texture.
    pub fn first_of(view: &wgpu::TextureViewDescriptor<'_>) -> Self {
        Self { mip: view.base_mip_level, layer: view.base_array_layer, aspect: view.aspect }
    }

    /// The image that a user chose, counted from this one.
    pub fn moved_by(self, choice: &ImageChoice) -> Result<Self> {
        Ok(Self {
            mip: self.mip.saturating_add(choice.mip.unwrap_or(0)),
            layer: self.layer.saturating_add(choice.layer.unwrap_or(0)),
            aspect: match choice.aspect.as_deref() {
                None => self.aspect,
                Some("depth") => TextureAspect::DepthOnly,
                Some("stencil") => TextureAspect::StencilOnly,
                Some("plane0") => TextureAspect::Plane0,
                Some("plane1") => TextureAspect::Plane1,
                Some(name) => {
                    bail!("no aspect is called `{name}`; choose depth, stencil, plane0 or plane1")
                }
            },
        })
    }

    /// The one aspect that is meant, which is `All` in a colour format.
    pub fn aspect_in(self, texture: &wgpu::Texture) -> Result<TextureAspect> {
        let format = texture.format();
        let aspect = match self.aspect {
            TextureAspect::All if format.has_depth_aspect() => TextureAspect::DepthOnly,
            TextureAspect::All if format.has_stencil_aspect() => TextureAspect::StencilOnly,
            TextureAspect::All if format.is_multi_planar_format() => TextureAspect::Plane0,
            aspect => aspect,
        };
        let lacks = || format!("its format, {format:?}, does not have that aspect");
        format.aspect_specific_format(aspect).map(|_| aspect).with_context(lacks)
    }

    /// Its size in texels. Fails if the texture has no such image.
    pub fn size_in(self, texture: &wgpu::Texture) -> Result<wgpu::Extent3d> {
        let mips = texture.mip_level_count();
        ensure!(self.mip < mips.min(32), "it has no mip level {}: it has {mips}", self.mip);
        let size = texture.size().mip_level_size(self.mip, texture.dimension());
        let layers = size.depth_or_array_layers;
        ensure!(self.layer < layers, "it has no layer {}: it has {layers}", self.layer);
        let plane = self.aspect_in(texture)?.to_plane();
        let (across, down) = texture.format().subsampling_factors(plane);
        let (width, height) = (size.width / across, size.height / down);
        Ok(wgpu::Extent3d { width, height, depth_or_array_layers: 1 })
    }
}
