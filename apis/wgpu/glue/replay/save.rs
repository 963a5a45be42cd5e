//! `replay --save`: reading a buffer or a texture that the program may never have meant to read.

use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result, bail, ensure};
use apic_tools::{Call, ImageLayout, PixelFormat, Saved};
use wgpu::{BufferUsages, TextureDimension, TextureFormat, TextureSampleType, TextureUsages};

use super::{Gpu, Replayer, context, flat_texture};
use crate::{read, shared};

/// The object to save, and once it is made, its device.
pub struct Wanted {
    pub id: u64,
    pub gpu: Option<Rc<Gpu>>,
    /// A buffer's recorded size. Copies need a multiple of four.
    pub size: u64,
}

impl Replayer {
    /// If the call makes the wanted object, makes it with the usage that reading it takes.
    pub(super) fn make_readable(&mut self, call: &Call<'_>) -> Result<bool> {
        let Some(wanted) = self.session.wanted.as_mut().filter(|wanted| wanted.gpu.is_none())
        else {
            return Ok(false);
        };
        let input = &mut call.decoder();
        let gpu = || self.objects.device.get(call.receiver).map(|device| device.0.clone());
        match call.definition().name.as_str() {
            "Device.create_buffer" => {
                let mut desc = read::buffer_descriptor(input, context!(self))?;
                if input.handle()? == wanted.id {
                    (wanted.gpu, wanted.size) = (Some(gpu()?), desc.size);
                    desc.size = desc.size.checked_next_multiple_of(4).unwrap_or(desc.size);
                    if !desc.usage.contains(BufferUsages::MAP_READ) {
                        desc.usage |= BufferUsages::COPY_SRC;
                    }
                    let buffer = gpu()?.device.create_buffer(&desc);
                    return self.objects.buffer.insert(wanted.id, buffer).map(|()| true);
                }
            }
            "Device.create_texture" => {
                let mut desc = read::texture_descriptor(input, context!(self))?;
                if input.handle()? == wanted.id {
                    wanted.gpu = Some(gpu()?);
                    desc.usage |= TextureUsages::TEXTURE_BINDING;
                    desc.usage -= TextureUsages::TRANSIENT_ATTACHMENT;
                    let texture = gpu()?.device.create_texture(&desc);
                    return self.objects.texture.insert(wanted.id, texture).map(|()| true);
                }
            }
            "Surface.get_current_texture" if input.handle()? == wanted.id => {
                let surface = self.objects.surface.get(call.receiver)?;
                let (device, texture) = surface.next_texture(TextureUsages::TEXTURE_BINDING)?;
                let mut gpus = self.objects.queue.iter().map(|(_, queue)| &queue.0);
                wanted.gpu = gpus.find(|gpu| gpu.device == device).cloned();
                return self.objects.texture.insert(wanted.id, texture).map(|()| true);
            }
            _ => {}
        }
        Ok(false)
    }

    pub(super) fn read_wanted(&self) -> Result<Saved> {
        let Some(Wanted { id, gpu: Some(gpu), size }) = &self.session.wanted else {
            bail!("the replay did not make it");
        };
        let scope = gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let saved = match self.objects.buffer.get(*id) {
            Ok(buffer) => read_buffer(gpu, buffer, *size),
            Err(_) => read_texture(gpu, self.objects.texture.get(*id)?),
        };
        pollster::block_on(scope.pop()).map_or(saved, |error| bail!("{error}"))
    }
}

fn read_buffer(Gpu { device, queue, .. }: &Gpu, buffer: &wgpu::Buffer, size: u64) -> Result<Saved> {
    // Whether it is mapped cannot be asked, so the error for one that is not is thrown away.
    let ignored = device.push_error_scope(wgpu::ErrorFilter::Validation);
    buffer.unmap();
    drop(ignored);
    if size == 0 {
        return Ok(Saved::default());
    }
    let (mut encoder, mut readable) =
        (device.create_command_encoder(&Default::default()), buffer.clone());
    if !buffer.usage().contains(BufferUsages::MAP_READ) {
        readable = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("saved"),
            size: buffer.size(),
            usage: BufferUsages::COPY_DST | BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        encoder.copy_buffer_to_buffer(buffer, 0, &readable, 0, None);
    }
    queue.submit([encoder.finish()]);
    readable.map_async(wgpu::MapMode::Read, .., |_| {});
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(Saved { bytes: readable.get_mapped_range(..)?[..size as usize].to_vec(), image: None })
}

/// Draws the first layer of the first mip level to a plain texture and reads that, since depth,
/// compressed and multisampled textures cannot be copied as pixels.
fn read_texture(Gpu { device, queue, .. }: &Gpu, texture: &wgpu::Texture) -> Result<Saved> {
    let format = texture.format();
    let aspect = match format.has_depth_aspect() {
        true => wgpu::TextureAspect::DepthOnly,
        false => wgpu::TextureAspect::All,
    };
    let is_flat = texture.dimension() == TextureDimension::D2;
    let source = texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: is_flat.then_some(wgpu::TextureViewDimension::D2),
        aspect,
        mip_level_count: Some(1),
        array_layer_count: Some(1),
        ..Default::default()
    });
    let plain = if format != format.remove_srgb_suffix() {
        TextureFormat::Rgba8UnormSrgb
    } else {
        TextureFormat::Rgba8Unorm
    };
    let pipeline = pipeline(device, &shader(texture, aspect)?, plain);
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[wgpu::BindGroupEntry {
            binding: 0,
            resource: wgpu::BindingResource::TextureView(&source),
        }],
    });
    let (width, height) = (texture.width(), texture.height());
    let target = flat_texture(
        device,
        "saved",
        [width, height],
        plain,
        TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
        &[],
    );
    let view = &target.create_view(&Default::default());
    let attachment = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(attachment)],
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.draw(0..3, 0..1);
    drop(pass);
    queue.submit([encoder.finish()]);
    let bytes = shared::read_texture(device, queue, &target).context("it is too large")?;
    let image =
        ImageLayout { offset: 0, width, height, row_pitch: width * 4, format: PixelFormat::Rgba8 };
    Ok(Saved { bytes, image: Some(image) })
}

/// Samples are averaged, integers count out of 255, and a single channel is grey.
fn shader(texture: &wgpu::Texture, aspect: wgpu::TextureAspect) -> Result<String> {
    let (format, samples) = (texture.format(), texture.sample_count());
    ensure!(!format.is_multi_planar_format(), "{format:?} has several planes");
    let (scalar, white) = match format.sample_type(Some(aspect), None) {
        Some(TextureSampleType::Uint) => ("u32", 255),
        Some(TextureSampleType::Sint) => ("i32", 255),
        _ => ("f32", 1),
    };
    let (kind, place) = match texture.dimension() {
        TextureDimension::D1 => ("1d", "u32(at.x)"),
        TextureDimension::D2 if samples > 1 => ("multisampled_2d", "vec2u(at.xy)"),
        TextureDimension::D2 => ("2d", "vec2u(at.xy)"),
        TextureDimension::D3 => ("3d", "vec3u(vec2u(at.xy), 0)"),
    };
    let colour = match format.components_with_aspect(aspect) {
        1 => "vec4f(mean.rrr, 1)",
        4 => "mean",
        _ => "vec4f(mean.rgb, 1)",
    };
    Ok(format!(
        "@group(0) @binding(0) var source: texture_{kind}<{scalar}>;
        @vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {{
            return vec4f(f32(index & 1) * 4 - 1, f32(index >> 1) * 4 - 1, 0, 1);
        }}
        @fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {{
            var mean = vec4f();
            for (var index = 0; index < {samples}; index++) {{
                mean += vec4f(textureLoad(source, {place}, index)) / ({samples} * {white});
            }}
            return {colour};
        }}"
    ))
}

fn pipeline(device: &wgpu::Device, shader: &str, format: TextureFormat) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(shader.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let options = wgpu::PipelineCompilationOptions::default;
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("save"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: options(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options(),
            targets: &[Some(format.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
