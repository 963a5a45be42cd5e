//! A program that really draws, for the commands that look at pixels.
//!
//! In each frame a dispatch moves some squares, a pass draws them one by one with a depth test, and
//! a second pass blends that into a trail, which is read back. So a frame depends on all before it.

use fastrand::Rng;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};
use {capture_30 as capture, wgpu_30 as wgpu};

use crate::on_30::workloads::buffer;

/// With this first argument the program records, so that the one that measures stays small.
pub const RECORD: &str = "record-picture";

const SIDE: u32 = 256;
const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// Writes a file called `trace` in the current folder.
pub fn record(frames: u32, draws: u32) {
    let instance = wgpu::Instance::default();
    let (instance, recording) = capture::Builder::new("trace").wrap(&instance).unwrap();
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let picture = Picture::new(device, queue, draws);
    (0..frames).for_each(|_| picture.frame());
    recording.finish();
}

/// A pipeline, and the one group that it reads.
struct Step<Pipeline> {
    pipeline: Pipeline,
    group: wgpu::BindGroup,
}

struct Picture {
    device: wgpu::Device,
    queue: wgpu::Queue,
    draws: u32,
    drift: Step<wgpu::ComputePipeline>,
    squares: Step<wgpu::RenderPipeline>,
    blend: Step<wgpu::RenderPipeline>,
    indices: wgpu::Buffer,
    scene: wgpu::TextureView,
    depth: wgpu::TextureView,
    trail: wgpu::TextureView,
    readback: wgpu::Buffer,
}

impl Picture {
    fn frame(&self) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.drift.pipeline);
        pass.set_bind_group(0, &self.drift.group, &[]);
        pass.dispatch_workgroups(self.draws, 1, 1);
        drop(pass);

        let mut pass = begin_pass(&mut encoder, &self.squares, &self.scene, Some(&self.depth));
        pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint16);
        (0..self.draws).for_each(|square| pass.draw_indexed(0..6, 0, square..square + 1));
        drop(pass);
        begin_pass(&mut encoder, &self.blend, &self.trail, None).draw(0..3, 0..1);

        let (trail, buffer) = (self.trail.texture(), &self.readback);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
        encoder.copy_texture_to_buffer(trail.as_image_copy(), destination, trail.size());
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        std::hint::black_box(buffer.get_mapped_range(..).unwrap().first());
        buffer.unmap();
    }

    fn new(device: wgpu::Device, queue: wgpu::Queue, draws: u32) -> Self {
        let filled = |bytes: &[u8], usage| {
            let buffer = buffer(&device, bytes.len() as u64, usage | BufferUsages::COPY_DST);
            queue.write_buffer(&buffer, 0, bytes);
            buffer
        };
        let mut random = Rng::with_seed(1);
        let places = Vec::from_iter((0..4 * draws).flat_map(|_| random.f32().to_le_bytes()));
        let places = filled(&places, BufferUsages::STORAGE);
        let indices = [0, 1, 2, 2, 1, 3].map(u16::to_le_bytes);
        let scene = target(&device, "scene", COLOR, TextureUsages::TEXTURE_BINDING);

        let module = &device.create_shader_module(wgpu::include_wgsl!("picture.wgsl"));
        let drift = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let squares = render_pipeline(&device, module, "square", Some(DEPTH));
        let blend = render_pipeline(&device, module, "trail", None);
        let group = |layout: wgpu::BindGroupLayout, binding, resource| {
            let (layout, entries) = (&layout, &[wgpu::BindGroupEntry { binding, resource }]);
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
        };
        let scene_binding = wgpu::BindingResource::TextureView(&scene);
        let mappable = BufferUsages::COPY_DST | BufferUsages::MAP_READ;
        Self {
            drift: Step {
                group: group(drift.get_bind_group_layout(0), 0, places.as_entire_binding()),
                pipeline: drift,
            },
            squares: Step {
                group: group(squares.get_bind_group_layout(0), 1, places.as_entire_binding()),
                pipeline: squares,
            },
            blend: Step {
                group: group(blend.get_bind_group_layout(0), 2, scene_binding),
                pipeline: blend,
            },
            indices: filled(indices.as_flattened(), BufferUsages::INDEX),
            depth: target(&device, "depth", DEPTH, TextureUsages::empty()),
            trail: target(&device, "trail", COLOR, TextureUsages::COPY_SRC),
            readback: buffer(&device, (4 * SIDE * SIDE).into(), mappable),
            scene,
            draws,
            device,
            queue,
        }
    }
}

/// A pass with a depth target starts by clearing. One without draws over what is there.
fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    step: &Step<wgpu::RenderPipeline>,
    view: &wgpu::TextureView,
    depth: Option<&wgpu::TextureView>,
) -> wgpu::RenderPass<'a> {
    let load = depth.map_or(wgpu::LoadOp::Load, |_| wgpu::LoadOp::Clear(wgpu::Color::BLACK));
    let ops = wgpu::Operations { load, ..Default::default() };
    let color =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(color)],
        depth_stencil_attachment: depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(Default::default()),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    pass.set_pipeline(&step.pipeline);
    pass.set_bind_group(0, &step.group, &[]);
    pass
}

fn target(
    device: &wgpu::Device,
    label: &str,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

/// Its entry points are `NAME_vertex` and `NAME_fragment`.
fn render_pipeline(
    device: &wgpu::Device,
    module: &wgpu::ShaderModule,
    name: &str,
    depth: Option<TextureFormat>,
) -> wgpu::RenderPipeline {
    let blend = Some(wgpu::BlendState::ALPHA_BLENDING);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(name),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(&format!("{name}_vertex")),
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: depth.map(|format| wgpu::DepthStencilState {
            format,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(&format!("{name}_fragment")),
            compilation_options: Default::default(),
            targets: &[Some(wgpu::ColorTargetState { blend, ..COLOR.into() })],
        }),
        multiview_mask: None,
        cache: None,
    })
}
