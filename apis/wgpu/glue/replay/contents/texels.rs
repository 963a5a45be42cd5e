//! A texture's values, as a shader reads them. That works for every format and sample count.

use apic_tools::anyhow::{Context as _, Result, ensure};
use apic_tools::texels::{Meaning, Number, Texels};
use wgpu::util::DeviceExt;
use wgpu::{TextureDimension, TextureFormat, TextureSampleType, TextureUsages};

use super::{Image, Reader, plain_texture};

/// Some texels of an image: `size` of them from `origin` on, `step` apart. A skipped colour that is
/// not finite takes the place of the texel that stands for it, so that it stays in sight.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub origin: [u32; 2],
    pub size: [u32; 2],
    pub step: u32,
}

impl Region {
    /// All of an image, with texels skipped until no side is longer than `fit`.
    pub fn fitted([width, height]: [u32; 2], fit: Option<u32>) -> Self {
        let step = fit.map_or(1, |fit| width.max(height).div_ceil(fit.max(1)).max(1));
        Self { origin: [0; 2], size: [width, height].map(|side| side.div_ceil(step)), step }
    }
}

/// The smallest format that holds the bits of this many channels.
fn words_format(channels: usize) -> TextureFormat {
    match channels {
        1 => TextureFormat::R32Uint,
        2 => TextureFormat::Rg32Uint,
        _ => TextureFormat::Rgba32Uint,
    }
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
        let region = region.unwrap_or(Region::fitted([width, height], None));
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
            let searches = region.step > 1 && (number, meaning) == (Number::Float, Meaning::Colour);
            let target = words_format(channels);
            let pipeline = self.covering_pipeline(shader(texture, number, searches), target);
            let read = |sample| {
                let mut words = self.draw((&pipeline, target), &view, region, [slice, sample])?;
                if channels == 3 {
                    words = words.chunks(4).flat_map(|texel| &texel[..3]).copied().collect();
                }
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
        (pipeline, target): (&wgpu::RenderPipeline, TextureFormat),
        source: &wgpu::TextureView,
        Region { origin: [x, y], size: [width, height], step }: Region,
        [slice, sample]: [u32; 2],
    ) -> Result<Vec<u32>> {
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
        self.render_words(target, [width, height], |pass| {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.draw(0..3, 0..1);
            Ok(())
        })
    }

    /// The words that `draw` leaves in a new target, whose format has channels of 32 bits.
    pub fn render_words(
        &self,
        format: TextureFormat,
        size: [u32; 2],
        draw: impl FnOnce(&mut wgpu::RenderPass<'_>) -> Result<()>,
    ) -> Result<Vec<u32>> {
        let texels = size[0] as usize * size[1] as usize;
        let mut words = Vec::with_capacity(texels * usize::from(format.components()));
        let take =
            |row: &[u8]| words.extend(row.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)));
        self.render(format, size, draw, take).map(|()| words)
    }

    /// Gives `take` each row that `draw` leaves in a new target, which starts as zeros.
    pub fn render(
        &self,
        format: TextureFormat,
        [width, height]: [u32; 2],
        draw: impl FnOnce(&mut wgpu::RenderPass<'_>) -> Result<()>,
        take: impl FnMut(&[u8]),
    ) -> Result<()> {
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let target = self.device.create_texture(&plain_texture(size, format, usage));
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
        let is_copied = self.rows(&target, Image::default(), take)?;
        is_copied.then_some(()).context("the values cannot be copied")
    }

    /// A pipeline with which three vertices run a fragment shader on every texel of a target, which
    /// may be of colour or of depth.
    pub fn covering_pipeline(&self, shader: String, target: TextureFormat) -> wgpu::RenderPipeline {
        let make = |(shader, _): &(String, _)| {
            let depth_stencil = target.has_depth_aspect().then(|| wgpu::DepthStencilState {
                format: target,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Always),
                stencil: Default::default(),
                bias: Default::default(),
            });
            let targets = &Vec::from_iter(depth_stencil.is_none().then(|| Some(target.into())));
            let source = wgpu::ShaderSource::Wgsl([shader.as_str(), COVER].concat().into());
            let desc = wgpu::ShaderModuleDescriptor { label: None, source };
            let module = &self.device.create_shader_module(desc);
            let options = wgpu::PipelineCompilationOptions::default;
            self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some("cover"),
                layout: None,
                vertex: wgpu::VertexState {
                    module,
                    entry_point: None,
                    compilation_options: options(),
                    buffers: &[],
                },
                primitive: Default::default(),
                depth_stencil,
                multisample: Default::default(),
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: None,
                    compilation_options: options(),
                    targets,
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        self.pipelines.borrow_mut().entry((shader, target)).or_insert_with_key(make).clone()
    }
}

/// One triangle that covers the whole target.
const COVER: &str = "
    @vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
        return vec4f(f32(index & 1) * 4 - 1, f32(index >> 1) * 4 - 1, 0, 1);
    }";

/// Looks for a value that is not finite among the texels that a reduced picture skips.
const SEARCH: &str = "
    let end = min(first + place.step, size);
    for (var y = first.y; y < end.y; y++) {
        for (var x = first.x; x < end.x; x++) {
            let other = load(vec2u(x, y));
            if any((other & vec4u(0x7f800000)) == vec4u(0x7f800000)) { return other; }
        }
    }";

fn shader(texture: &wgpu::Texture, number: Number, searches: bool) -> String {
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
    let search = if searches { SEARCH } else { "" };
    let size = match texture.dimension() {
        TextureDimension::D1 => "vec2u(textureDimensions(source), 1)",
        _ => "textureDimensions(source).xy",
    };
    format!(
        "struct Place {{ origin: vec2u, step: u32, slice: u32, sample: i32 }}
        @group(0) @binding(0) var source: texture_{kind}<{scalar}>;
        @group(0) @binding(1) var<uniform> place: Place;
        fn load(at: vec2u) -> vec4u {{
            return bitcast<vec4u>(textureLoad(source, {coordinates}, place.sample));
        }}
        @fragment fn read(@builtin(position) pixel: vec4f) -> @location(0) vec4u {{
            let first = place.origin + vec2u(pixel.xy) * place.step;
            let size = {size};{search}
            return load(first);
        }}"
    )
}
