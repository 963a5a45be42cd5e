//! A random program over textures of every format and shape, whose frames each change some images
//! and read back a hash of others. Each of [`SHARES`] seeds in a row takes its share of the formats.

use std::collections::HashMap;

use fastrand::Rng;
use wgpu::{TextureAspect, TextureDimension, TextureSampleType};

use super::*;

pub const SHARES: u64 = 4;
pub const FRAMES: u32 = 8;

const NOISE: &str = "
    fn mix(seed: u32) -> u32 {
        let mixed = (seed ^ (seed >> 15)) * 0x2C1B3C6Du + 1;
        return mixed ^ (mixed >> 13);
    }";

struct World<'a> {
    gpu: &'a Gpu,
    random: Rng,
    /// Each frame adds to it, so it has a history too.
    sums: wgpu::Buffer,
    painters: HashMap<(TextureFormat, u32), wgpu::RenderPipeline>,
    hashers: HashMap<String, wgpu::ComputePipeline>,
}

pub fn run(seed: u64) {
    use wgpu::Features as F;
    let Gpu { instance, adapter, .. } = Gpu::new(Backends::VULKAN);
    let of_formats = formats().iter().fold(F::empty(), |all, it| all | it.required_features());
    let wanted = of_formats | F::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
    let required_features = wanted & adapter.features();
    let desc = wgpu::DeviceDescriptor { required_features, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&desc)).unwrap();
    let gpu = &Gpu { instance, adapter, device, queue };
    let sums = gpu.buffer(256, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let (painters, hashers) = Default::default();
    let mut world = World { gpu, random: Rng::with_seed(seed), sums, painters, hashers };

    let mut textures = Vec::new();
    for format in formats().into_iter().skip((seed % SHARES) as usize).step_by(SHARES as usize) {
        let features = gpu.adapter.get_texture_format_features(format);
        let is_there = required_features.contains(format.required_features())
            && features.allowed_usages.contains(TextureUsages::TEXTURE_BINDING);
        println!("{} {format:?}", if is_there { "has" } else { "lacks" });
        let counts = features.flags.supported_sample_counts().into_iter().filter(|_| is_there);
        textures.extend(counts.filter_map(|count| world.texture(format, count, features)));
    }
    for frame in 0..FRAMES {
        for texture in &textures {
            let changes = if frame == 0 { 6 } else { world.random.u32(..2) };
            (0..changes).for_each(|_| world.change(texture));
        }
        gpu.submit(|encoder| textures.iter().for_each(|texture| world.hash(encoder, texture)));
        gpu.read(&world.sums);
    }
}

impl World<'_> {
    /// It can be sampled, and written in just one way, so a snapshot must add what else it needs.
    fn texture(
        &mut self,
        format: TextureFormat,
        sample_count: u32,
        features: wgpu::TextureFormatFeatures,
    ) -> Option<wgpu::Texture> {
        let can_draw = features.allowed_usages.contains(TextureUsages::RENDER_ATTACHMENT)
            && !format.is_multi_planar_format();
        let must_draw = sample_count > 1 || format.is_depth_stencil_format();
        let draws = must_draw || can_draw && self.random.bool();
        let is_plain = !draws && !format.is_compressed() && !format.is_multi_planar_format();
        let dimension = match self.random.u8(..4) {
            0 if is_plain => TextureDimension::D1,
            1 if is_plain => TextureDimension::D3,
            _ => TextureDimension::D2,
        };
        let (across, down) = format.size_multiple_requirement();
        let mut size = wgpu::Extent3d {
            width: across * self.random.u32(3..8),
            height: down * self.random.u32(2..6),
            depth_or_array_layers: self.random.u32(1..4),
        };
        let mut mip_level_count = self.random.u32(1..=size.max_mips(dimension));
        if sample_count > 1 || dimension == TextureDimension::D1 || format.is_multi_planar_format()
        {
            (size.depth_or_array_layers, mip_level_count) = (1, 1);
        }
        size.height = if dimension == TextureDimension::D1 { 1 } else { size.height };
        let usage = if draws { TextureUsages::RENDER_ATTACHMENT } else { TextureUsages::COPY_DST };
        (can_draw || !must_draw).then(|| {
            self.gpu.device.create_texture(&wgpu::TextureDescriptor {
                size,
                mip_level_count,
                sample_count,
                dimension,
                usage: usage | TextureUsages::TEXTURE_BINDING,
                ..self.gpu.texture_descriptor(format)
            })
        })
    }

    fn change(&mut self, texture: &wgpu::Texture) {
        let mip_level = self.random.u32(..texture.mip_level_count());
        let size = texture.size().mip_level_size(mip_level, texture.dimension());
        let layer = self.random.u32(..size.depth_or_array_layers);
        if texture.usage().contains(TextureUsages::RENDER_ATTACHMENT) {
            return self.paint(texture, mip_level, layer);
        }
        let format = texture.format();
        let aspect = self.random.choice(aspects(format)).unwrap();
        let (across, down) = format.subsampling_factors(aspect.to_plane());
        let wgpu::Extent3d { width, height, .. } = size.physical_size(format);
        let (block_width, block_height) = format.block_dimensions();
        let rows = self.random.u32(1..=height / down / block_height);
        let row = width / across / block_width * format.block_copy_size(Some(aspect)).unwrap();
        let origin = wgpu::Origin3d { x: 0, y: 0, z: layer };
        let (width, height) = (width / across, rows * block_height);
        self.gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo { texture, mip_level, origin, aspect },
            &Vec::from_iter((0..row * rows).map(|_| self.random.u8(..))),
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }

    /// Draws noise to some samples of some pixels.
    fn paint(&mut self, texture: &wgpu::Texture, base_mip_level: u32, base_array_layer: u32) {
        let (gpu, format, samples) = (self.gpu, texture.format(), texture.sample_count());
        let pipeline = self.painters.entry((format, samples));
        let pipeline = pipeline.or_insert_with(|| painter(gpu, format, samples));
        let view = &texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            base_mip_level,
            mip_level_count: Some(1),
            base_array_layer,
            ..Default::default()
        });
        fn operations<V: Default>(random: &mut Rng) -> wgpu::Operations<V> {
            let load = if random.u8(..4) == 0 { Default::default() } else { wgpu::LoadOp::Load };
            wgpu::Operations { load, store: wgpu::StoreOp::Store }
        }
        let (random, is_colour) = (&mut self.random, format.has_color_aspect());
        let (depth_slice, resolve_target, ops) = (None, None, operations(random));
        let colour =
            [Some(wgpu::RenderPassColorAttachment { view, depth_slice, resolve_target, ops })];
        let depth = wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: format.has_depth_aspect().then(|| operations(random)),
            stencil_ops: format.has_stencil_aspect().then(|| operations(random)),
        };
        gpu.submit(|encoder| {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &colour[..is_colour.into()],
                depth_stencil_attachment: (!is_colour).then_some(depth),
                ..Default::default()
            });
            pass.set_pipeline(pipeline);
            for seed in [random.u32(..1 << 20), random.u32(..1 << 20)] {
                pass.set_stencil_reference(seed % 256);
                pass.draw(0..3, seed..seed + 1);
            }
        });
    }

    /// Mixes every bit of some of the images into the sums.
    fn hash(&mut self, encoder: &mut wgpu::CommandEncoder, texture: &wgpu::Texture) {
        let (gpu, format) = (self.gpu, texture.format());
        let is_flat = texture.dimension() == TextureDimension::D2;
        let layers = if is_flat { texture.depth_or_array_layers() } else { 1 };
        let mips = 0..texture.mip_level_count();
        let images = mips.flat_map(|mip| (0..layers).map(move |layer| (mip, layer)));
        for (base_mip_level, base_array_layer) in images.filter(|_| self.random.u8(..4) > 0) {
            for aspect in aspects(format) {
                let view = texture.create_view(&wgpu::TextureViewDescriptor {
                    format: format.aspect_specific_format(aspect),
                    dimension: is_flat.then_some(wgpu::TextureViewDimension::D2),
                    aspect,
                    base_mip_level,
                    mip_level_count: Some(1),
                    base_array_layer,
                    array_layer_count: Some(1),
                    ..Default::default()
                });
                let pipeline = self.hashers.entry(hasher(texture, aspect));
                let pipeline = pipeline.or_insert_with_key(|it| gpu.compute(&gpu.wgsl(it), None));
                let resources =
                    [wgpu::BindingResource::TextureView(&view), self.sums.as_entire_binding()];
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(pipeline);
                pass.set_bind_group(
                    0,
                    &gpu.group(&pipeline.get_bind_group_layout(0), &resources),
                    &[],
                );
                pass.dispatch_workgroups(1, 1, 1);
            }
        }
    }
}

fn aspects(format: TextureFormat) -> Vec<TextureAspect> {
    match format.planes() {
        Some(count) => (0..count).filter_map(TextureAspect::from_plane).collect(),
        None if format.is_combined_depth_stencil_format() => {
            vec![TextureAspect::DepthOnly, TextureAspect::StencilOnly]
        }
        None => vec![TextureAspect::All],
    }
}

fn scalar(format: TextureFormat, aspect: TextureAspect) -> &'static str {
    match format.sample_type(Some(aspect), None) {
        Some(TextureSampleType::Uint) => "u32",
        Some(TextureSampleType::Sint) => "i32",
        _ => "f32",
    }
}

fn hasher(texture: &wgpu::Texture, aspect: TextureAspect) -> String {
    let (kind, size, place) = match texture.dimension() {
        TextureDimension::D1 => ("1d", "vec3u(size, 1, 1)", "at.x, 0"),
        TextureDimension::D3 => ("3d", "size", "at, 0"),
        _ if texture.sample_count() == 1 => ("2d", "vec3u(size, 1)", "at.xy, 0"),
        _ => ("multisampled_2d", "vec3u(size, textureNumSamples(image))", "at.xy, i32(at.z)"),
    };
    let scalar = scalar(texture.format(), aspect);
    format!(
        "{NOISE}
        @group(0) @binding(0) var image: texture_{kind}<{scalar}>;
        @group(0) @binding(1) var<storage, read_write> sums: array<u32, 64>;
        @compute @workgroup_size(1) fn main() {{
            let size = textureDimensions(image);
            let all = {size};
            for (var i = 0u; i < all.x * all.y * all.z; i++) {{
                let at = vec3u(i % all.x, i / all.x % all.y, i / all.x / all.y);
                let bits = bitcast<vec4u>(textureLoad(image, {place}));
                sums[i % 64] = mix(mix(mix(mix(sums[i % 64] + bits.x) + bits.y) + bits.z) + bits.w);
            }}
        }}"
    )
}

fn painter(gpu: &Gpu, format: TextureFormat, count: u32) -> wgpu::RenderPipeline {
    let (output, value) = match scalar(format, TextureAspect::All) {
        _ if format.has_depth_aspect() => ("@builtin(frag_depth) depth: f32", "unit.x"),
        _ if format.has_stencil_aspect() => ("", ""),
        "u32" => ("@location(0) colour: vec4u", "bits >> vec4u(seed % 32)"),
        "i32" => ("@location(0) colour: vec4i", "bitcast<vec4i>(bits) >> vec4u(seed % 32)"),
        _ => ("@location(0) colour: vec4f", "unit"),
    };
    let module = &gpu.wgsl(&format!(
        "{NOISE}
        struct Point {{ @builtin(position) at: vec4f, @location(0) @interpolate(flat) seed: u32 }}
        struct Fragment {{ @builtin(sample_mask) mask: u32, {output} }}
        @vertex fn corner(@builtin(vertex_index) i: u32, @builtin(instance_index) seed: u32) -> Point {{
            return Point(vec4f(f32(i & 1) * 4 - 1, f32(i >> 1) * 4 - 1, 0, 1), seed);
        }}
        @fragment fn shade(point: Point) -> Fragment {{
            let seed = mix(point.seed + mix(u32(point.at.x) + 64 * u32(point.at.y)));
            let bits = vec4u(mix(seed + 1), mix(seed + 2), mix(seed + 3), mix(seed + 4));
            let unit = vec4f(bits) / 4294967296.0;
            return Fragment(seed >> 8, {value});
        }}"
    ));
    let (is_colour, has_depth) = (format.has_color_aspect(), format.has_depth_aspect());
    let pass_op = wgpu::StencilOperation::Replace;
    let face = wgpu::StencilFaceState { pass_op, ..Default::default() };
    let stencil = wgpu::StencilState { front: face, back: face, read_mask: 0, write_mask: 255 };
    let options = wgpu::PipelineCompilationOptions::default;
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: options(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: (!is_colour).then(|| wgpu::DepthStencilState {
            format,
            depth_write_enabled: has_depth.then_some(true),
            depth_compare: has_depth.then_some(wgpu::CompareFunction::Always),
            stencil: if format.has_stencil_aspect() { stencil } else { Default::default() },
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count, ..Default::default() },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options(),
            targets: &[Some(format.into())][..is_colour.into()],
        }),
        multiview_mask: None,
        cache: None,
    })
}

#[rustfmt::skip]
fn formats() -> Vec<TextureFormat> {
    use TextureFormat::*;
    let astc = |block, channel| Astc { block, channel };
    vec![
        R8Unorm, R8Snorm, R8Uint, R8Sint, R16Uint, R16Sint, R16Unorm, R16Snorm, R16Float, Rg8Unorm,
        Rg8Snorm, Rg8Uint, Rg8Sint, R32Uint, R32Sint, R32Float, Rg16Uint, Rg16Sint, Rg16Unorm,
        Rg16Snorm, Rg16Float, Rgba8Unorm, Rgba8UnormSrgb, Rgba8Snorm, Rgba8Uint, Rgba8Sint,
        Bgra8Unorm, Bgra8UnormSrgb, Rgb9e5Ufloat, Rgb10a2Uint, Rgb10a2Unorm, Rg11b10Ufloat, R64Uint,
        Rg32Uint, Rg32Sint, Rg32Float, Rgba16Uint, Rgba16Sint, Rgba16Unorm, Rgba16Snorm,
        Rgba16Float, Rgba32Uint, Rgba32Sint, Rgba32Float, Stencil8, Depth16Unorm, Depth24Plus,
        Depth24PlusStencil8, Depth32Float, Depth32FloatStencil8, NV12, P010, Bc1RgbaUnorm,
        Bc1RgbaUnormSrgb, Bc2RgbaUnorm, Bc2RgbaUnormSrgb, Bc3RgbaUnorm, Bc3RgbaUnormSrgb, Bc4RUnorm,
        Bc4RSnorm, Bc5RgUnorm, Bc5RgSnorm, Bc6hRgbUfloat, Bc6hRgbFloat, Bc7RgbaUnorm,
        Bc7RgbaUnormSrgb, Etc2Rgb8Unorm, Etc2Rgb8UnormSrgb, Etc2Rgb8A1Unorm, Etc2Rgb8A1UnormSrgb,
        Etc2Rgba8Unorm, Etc2Rgba8UnormSrgb, EacR11Unorm, EacR11Snorm, EacRg11Unorm, EacRg11Snorm,
        astc(wgpu::AstcBlock::B4x4, wgpu::AstcChannel::Unorm),
        astc(wgpu::AstcBlock::B10x6, wgpu::AstcChannel::UnormSrgb),
        astc(wgpu::AstcBlock::B5x4, wgpu::AstcChannel::Hdr),
    ]
}
