//! A texture's values, as a shader reads them. That works for every format and sample count.

use apic_tools::anyhow::{Context as _, Result, ensure};
use apic_tools::texels::{Meaning, Number, Texels};
use wgpu::util::DeviceExt;
use wgpu::{TextureAspect, TextureDimension, TextureFormat, TextureSampleType, TextureUsages};

use super::{Image, Reader, plain_texture};

/// Holds any texel's bits.
const WORDS: TextureFormat = TextureFormat::Rgba32Uint;

/// Some texels of an image: `size` of them from `origin` on, `step` apart.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub origin: [u32; 2],
    pub size: [u32; 2],
    pub step: u32,
}

impl Reader {
    /// The values of each sample of an image, or of a region of it.
    pub fn texels(
        &self,
        texture: &wgpu::Texture,
        image: Image,
        region: Option<Region>,
    ) -> Result<Vec<Texels>> {
        let wgpu::Extent3d { width, height, .. } = image.size_in(texture)?;
        let region = region.unwrap_or(Region { origin: [0; 2], size: [width, height], step: 1 });
        let [x, y] = region.origin;
        ensure!(x < width && y < height, "it has no pixel {x},{y}: it is {width} by {height}");
        let (format, aspect) = (texture.format(), image.aspect_in(texture)?);
        let number = match format.sample_type(Some(aspect), None) {
            Some(TextureSampleType::Uint) => Number::Uint,
            Some(TextureSampleType::Sint) => Number::Sint,
            _ => Number::Float,
        };
        let meaning = match format {
            _ if format.is_depth_stencil_format() => Meaning::Level,
            _ if format != format.remove_srgb_suffix() => Meaning::Srgb,
            _ => Meaning::Colour,
        };
        let channels = format.components_with_aspect(aspect).into();
        let ([width, height], words) = (region.size, Vec::new());
        let blank = Texels { width, height, channels, number, meaning, words };
        self.checked(|| {
            let (view, slice) = self.sampled_view(texture, Image { aspect, ..image });
            let pipeline = self.pipeline(shader(texture, number));
            let read = |sample| {
                let words = self.draw(&pipeline, &view, region, [slice, sample])?;
                Ok(Texels { words, ..blank.clone() })
            };
            (0..texture.sample_count()).map(read).collect()
        })
    }

    /// A view of the image, or of a copy if no shader may read it, and the image's slice there.
    fn sampled_view(&self, texture: &wgpu::Texture, image: Image) -> (wgpu::TextureView, u32) {
        let (dimension, format) = (texture.dimension(), texture.format());
        let is_solid = dimension == TextureDimension::D3;
        let (mut texture, mut mip_level) = (texture.clone(), image.mip);
        let (mut layer, mut slice) = if is_solid { (0, image.layer) } else { (image.layer, 0) };
        if !texture.usage().contains(TextureUsages::TEXTURE_BINDING) {
            let size = texture.size().mip_level_size(image.mip, dimension).physical_size(format);
            let size = wgpu::Extent3d { depth_or_array_layers: 1, ..size };
            let mut usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
            usage.set(TextureUsages::RENDER_ATTACHMENT, texture.sample_count() > 1);
            let copy = self.device.create_texture(&wgpu::TextureDescriptor {
                sample_count: texture.sample_count(),
                dimension,
                ..plain_texture(size, format, usage)
            });
            let origin = wgpu::Origin3d { x: 0, y: 0, z: image.layer };
            let from = wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() };
            self.submit(|it| it.copy_texture_to_texture(from, copy.as_image_copy(), size));
            (texture, mip_level, layer, slice) = (copy, 0, 0, 0);
        }
        let is_flat = dimension == TextureDimension::D2;
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            format: format.aspect_specific_format(image.aspect),
            dimension: is_flat.then_some(wgpu::TextureViewDimension::D2),
            usage: Some(TextureUsages::TEXTURE_BINDING),
            aspect: image.aspect,
            base_mip_level: mip_level,
            mip_level_count: Some(1),
            base_array_layer: layer,
            array_layer_count: Some(1),
            ..Default::default()
        });
        (view, slice)
    }

    fn draw(
        &self,
        pipeline: &wgpu::RenderPipeline,
        source: &wgpu::TextureView,
        Region { origin: [x, y], size: [width, height], step }: Region,
        [slice, sample]: [u32; 2],
    ) -> Result<Vec<[u32; 4]>> {
        let place = self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: [x, y, step, slice, sample, 0, 0, 0].map(u32::to_le_bytes).as_flattened(),
            usage: wgpu::BufferUsages::UNIFORM,
        });
        let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                entry(0, wgpu::BindingResource::TextureView(source)),
                entry(1, place.as_entire_binding()),
            ],
        });
        self.render_words([width, height], |pass| {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.draw(0..3, 0..1);
            Ok(())
        })
    }

    /// What `draw` leaves in an `Rgba32Uint` target of this size, which starts as zeros.
    pub fn render_words(
        &self,
        [width, height]: [u32; 2],
        draw: impl FnOnce(&mut wgpu::RenderPass<'_>) -> Result<()>,
    ) -> Result<Vec<[u32; 4]>> {
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let target = self.device.create_texture(&plain_texture(size, WORDS, usage));
        let attachment = wgpu::RenderPassColorAttachment {
            view: &target.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        self.submit(|encoder| {
            draw(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(attachment)],
                ..Default::default()
            }))
        })?;
        let image = Image { mip: 0, layer: 0, aspect: TextureAspect::All };
        let bytes = self.bytes(&target, image)?.context("the values cannot be copied")?;
        let texels = bytes.as_chunks::<4>().0.as_chunks::<4>().0;
        Ok(texels.iter().map(|texel| texel.map(u32::from_le_bytes)).collect())
    }

    fn pipeline(&self, shader: String) -> wgpu::RenderPipeline {
        let make = |shader: &String| {
            let source = wgpu::ShaderSource::Wgsl(shader.into());
            let desc = wgpu::ShaderModuleDescriptor { label: None, source };
            let module = &self.device.create_shader_module(desc);
            let options = wgpu::PipelineCompilationOptions::default;
            self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("read texels"),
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
                    targets: &[Some(WORDS.into())],
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        self.pipelines.borrow_mut().entry(shader).or_insert_with_key(make).clone()
    }
}

fn shader(texture: &wgpu::Texture, number: Number) -> String {
    let scalar = match number {
        Number::Float => "f32",
        Number::Uint => "u32",
        Number::Sint => "i32",
    };
    let (kind, coordinates) = match texture.dimension() {
        TextureDimension::D1 => ("1d", "at.x"),
        TextureDimension::D2 if texture.sample_count() > 1 => ("multisampled_2d", "at"),
        TextureDimension::D2 => ("2d", "at"),
        TextureDimension::D3 => ("3d", "vec3u(at, place.slice)"),
    };
    format!(
        "struct Place {{ origin: vec2u, step: u32, slice: u32, sample: i32 }}
        @group(0) @binding(0) var source: texture_{kind}<{scalar}>;
        @group(0) @binding(1) var<uniform> place: Place;
        @vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {{
            return vec4f(f32(index & 1) * 4 - 1, f32(index >> 1) * 4 - 1, 0, 1);
        }}
        @fragment fn read(@builtin(position) pixel: vec4f) -> @location(0) vec4u {{
            let at = place.origin + vec2u(pixel.xy) * place.step;
            return bitcast<vec4u>(textureLoad(source, {coordinates}, place.sample));
        }}"
    )
}
