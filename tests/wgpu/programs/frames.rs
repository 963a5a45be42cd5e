//! Programs of many frames, in which a late frame depends on some of the early work.

use super::gpu::{FORMAT, SIDE, clear, cleared, rows};
use super::*;

/// Each instance adds a little red to a column of its own, and copies the source's green.
const SHADER: &str = "
    @group(0) @binding(0) var source: texture_2d<f32>;
    @vertex fn corner(@builtin(vertex_index) i: u32, @builtin(instance_index) column: u32)
        -> @builtin(position) vec4f {
        return vec4f(f32(column + (i & 1)) / 8.0 - 1.0, f32(i >> 1) * 2.0 - 1.0, 0.5, 1.0);
    }
    @fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
        return vec4f(0.02, textureLoad(source, vec2u(at.xy), 0).g, 0.0, 0.0);
    }";

/// Reads a texture back through one buffer, frame after frame.
pub struct Reader(wgpu::Buffer);

impl Reader {
    pub fn new(gpu: &Gpu) -> Self {
        Self(gpu.buffer((SIDE * SIDE * 4).into(), BufferUsages::COPY_DST | BufferUsages::MAP_READ))
    }

    pub fn end_frame(&self, gpu: &Gpu, texture: &wgpu::Texture) {
        let (source, size) = (texture.as_image_copy(), texture.size());
        gpu.submit(|encoder| encoder.copy_texture_to_buffer(source, rows(&self.0), size));
        read_in_place(gpu, &self.0);
    }
}

pub fn read_in_place(gpu: &Gpu, buffer: &wgpu::Buffer) {
    gpu.map(buffer, wgpu::MapMode::Read);
    std::hint::black_box(buffer.get_mapped_range(..).unwrap().first());
    buffer.unmap();
}

/// The pipeline outlives its shader module.
pub fn columns(gpu: &Gpu) -> wgpu::RenderPipeline {
    let (module, options) = (&gpu.wgsl(SHADER), wgpu::PipelineCompilationOptions::default);
    let add = wgpu::BlendComponent { dst_factor: wgpu::BlendFactor::One, ..Default::default() };
    let blend = Some(wgpu::BlendState { color: add, alpha: add });
    let topology = wgpu::PrimitiveTopology::TriangleStrip;
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("columns"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: options(),
            buffers: &[],
        },
        primitive: wgpu::PrimitiveState { topology, ..Default::default() },
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options(),
            targets: &[Some(wgpu::ColorTargetState { blend, ..FORMAT.into() })],
        }),
        multiview_mask: None,
        cache: None,
    })
}

pub fn sampling(
    gpu: &Gpu,
    pipeline: &wgpu::RenderPipeline,
    texture: &wgpu::Texture,
) -> wgpu::BindGroup {
    let view = texture.create_view(&Default::default());
    gpu.group(&pipeline.get_bind_group_layout(0), &[wgpu::BindingResource::TextureView(&view)])
}

/// Begins a pass on `texture`, which is cleared to this much red or else kept.
pub fn draw_to(
    encoder: &mut wgpu::CommandEncoder,
    texture: &wgpu::Texture,
    red: Option<f64>,
) -> wgpu::RenderPass<'static> {
    let view = texture.create_view(&Default::default());
    let mut attachment = cleared(&view, red.unwrap_or_default());
    if let (Some(attachment), None) = (&mut attachment, red) {
        attachment.ops.load = wgpu::LoadOp::Load;
    }
    let desc =
        wgpu::RenderPassDescriptor { color_attachments: &[attachment], ..Default::default() };
    encoder.begin_render_pass(&desc).forget_lifetime()
}

/// Fills the first `height` rows with one byte.
pub fn fill(gpu: &Gpu, texture: &wgpu::Texture, height: u32, byte: u8) {
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIDE * 4), ..Default::default() };
    let size = wgpu::Extent3d { height, ..texture.size() };
    gpu.queue.write_texture(
        texture.as_image_copy(),
        &vec![byte; (SIDE * height * 4) as usize],
        layout,
        size,
    );
}

fn unused(gpu: &Gpu) -> wgpu::Buffer {
    let (contents, usage) = (&[7; 64], BufferUsages::VERTEX);
    gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some("unused"),
        contents,
        usage,
    })
}

/// Frame 100 runs a bundle from frame 0, whose pipeline, bind group and texture were long dropped.
pub fn bundle(gpu: &Gpu) {
    let bundle = {
        let (pipeline, source) = (columns(gpu), gpu.texture(FORMAT));
        fill(gpu, &source, SIDE, 90);
        let group = sampling(gpu, &pipeline, &source);
        let mut encoder =
            gpu.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
                color_formats: &[Some(FORMAT)],
                sample_count: 1,
                ..Default::default()
            });
        encoder.set_pipeline(&pipeline);
        encoder.set_bind_group(0, &group, &[]);
        encoder.draw(0..4, 2..5);
        encoder.finish(&Default::default())
    };
    let (canvas, reader, _unused) = (gpu.texture(FORMAT), Reader::new(gpu), unused(gpu));
    for frame in 0..=101 {
        gpu.submit(|encoder| {
            let mut pass = draw_to(encoder, &canvas, Some(f64::from(frame) / 255.0));
            pass.execute_bundles((frame == 100).then_some(&bundle));
        });
        reader.end_frame(gpu, &canvas);
    }
}

/// Each frame adds three draws to a canvas that frames 0 and 4 clear.
pub fn accumulate(gpu: &Gpu) {
    let (pipeline, canvas, reader) = (columns(gpu), gpu.texture(FORMAT), Reader::new(gpu));
    let (group, _unused) = (sampling(gpu, &pipeline, &gpu.texture(FORMAT)), unused(gpu));
    let scratch = gpu.texture(TextureFormat::R8Unorm).create_view(&Default::default());
    for frame in 0..12 {
        let [mut first, mut last] =
            [(); 2].map(|()| gpu.device.create_command_encoder(&Default::default()));
        let mut pass = draw_to(&mut first, &canvas, (frame == 0 || frame == 4).then_some(0.0));
        pass.push_debug_group("columns");
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..4, frame..frame + 1);
        pass.draw(0..4, 15..16);
        pass.pop_debug_group();
        drop(pass);
        let mut pass = draw_to(&mut last, &canvas, None);
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..4, 14..15);
        drop(pass);
        gpu.queue.submit([first.finish(), last.finish()]);
        gpu.submit(|encoder| clear(encoder, &scratch, 0.5));
        reader.end_frame(gpu, &canvas);
    }
}

/// Frame 0 encodes a copy and drops its source. Frame 2 submits it.
pub fn late_copy(gpu: &Gpu) {
    let (target, other) = (gpu.words(&[0; 2], BufferUsages::COPY_DST), unused(gpu));
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let source = gpu.words(&[1, 2], BufferUsages::COPY_DST);
    encoder.copy_buffer_to_buffer(&source, 0, &target, 0, None);
    gpu.queue.write_buffer(&source, 4, &[3, 0, 0, 0]);
    drop((source, other));
    assert_eq!([gpu.read(&target), gpu.read(&target)], [[0, 0]; 2]);
    gpu.queue.submit([encoder.finish()]);
    assert_eq!(gpu.read(&target), [1, 3]);
}

/// Each frame times itself, as a profiler does, through the same queries and buffers.
pub fn profiled(gpu: &Gpu) {
    let ty = wgpu::QueryType::Timestamp;
    let queries =
        gpu.device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count: 8 });
    let resolved = gpu.buffer(64, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
    let readable = gpu.buffer(64, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    for _ in 0..20 {
        gpu.submit(|encoder| {
            encoder.write_timestamp(&queries, 0);
            encoder.write_timestamp(&queries, 1);
            encoder.resolve_query_set(&queries, 0..2, &resolved, 0);
            encoder.copy_buffer_to_buffer(&resolved, 0, &readable, 0, 16);
        });
        read_in_place(gpu, &readable);
    }
}

/// Frame 0 fills two readable buffers and submits. Frames 1 and 2 read them, and submit nothing.
pub fn uploads(gpu: &Gpu) {
    let (contents, usage) = (&[5; 8], BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let created = gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents,
        usage,
    });
    let written = gpu.buffer(8, usage);
    gpu.queue.write_buffer(&written, 0, contents);
    gpu.read(&gpu.words(&[0], BufferUsages::empty()));
    read_in_place(gpu, &created);
    read_in_place(gpu, &written);
}
