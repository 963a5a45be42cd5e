//! Timestamps that are read back only after shaders or textures have passed them on.

use super::gpu::{FORMAT, STORAGE, buffer_type, rows};
use super::*;

const COPY: &str = "
@group(0) @binding(0) var<storage> input: vec4u;
@group(0) @binding(1) var<storage, read_write> output: vec4u;
@compute @workgroup_size(1) fn main() { output = input; }
";

const PAINT: &str = "
@group(0) @binding(0) var<uniform> time: vec4u;
@vertex fn place(@builtin(vertex_index) at: u32) -> @builtin(position) vec4f {
    return vec4f(f32(at & 1) * 4 - 1, f32(at & 2) * 2 - 1, 0, 1);
}
@fragment fn shade() -> @location(0) vec4f { return unpack4x8unorm(time.x); }
";

/// Reads back four results that depend on a timestamp, and four beside them that do not.
pub fn run(gpu: &Gpu) {
    let queries = passes::query_set(gpu, wgpu::QueryType::Timestamp);
    // The timestamp is at its start. The rest stays zero.
    let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::STORAGE | BufferUsages::UNIFORM;
    let times = gpu.buffer(u64::from(gpu::SIDE.pow(2) * 4), usage | BufferUsages::COPY_SRC);
    gpu.submit(|encoder| encoder.write_timestamp(&queries, 0));
    gpu.wait();
    gpu.submit(|encoder| encoder.resolve_query_set(&queries, 0..1, &times, 0));
    dispatches(gpu, &times);

    let [painted, plain] = [(); 2].map(|()| gpu.texture(FORMAT));
    gpu.submit(|encoder| {
        paint(gpu, encoder, range(&times, 0), &painted);
        paint(gpu, encoder, range(&times, 256), &plain);
    });
    gpu.show(&painted);
    gpu.show(&plain);

    gpu.submit(|it| it.copy_buffer_to_texture(rows(&times), plain.as_image_copy(), plain.size()));
    gpu.show(&plain);
    gpu.submit(|encoder| gpu::clear(encoder, &plain.create_view(&Default::default()), 0.5));
    gpu.show(&plain);
}

fn range(buffer: &wgpu::Buffer, offset: u64) -> wgpu::BindingResource<'_> {
    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: 16.try_into().ok() })
}

/// One pass copies the timestamp twice over, and then zeros from the same buffer.
fn dispatches(gpu: &Gpu, times: &wgpu::Buffer) {
    let types = [wgpu::BufferBindingType::Storage { read_only: true }, STORAGE];
    let layout =
        gpu.layout(wgpu::ShaderStages::COMPUTE, &types.map(|it| (buffer_type(it, false), 0)));
    let pipeline = gpu.compute(&gpu.wgsl(COPY), Some(&gpu.pipeline_layout(&[Some(&layout)])));
    let outputs =
        [(); 3].map(|()| gpu.words(&[7; 4], BufferUsages::STORAGE | BufferUsages::COPY_DST));
    let inputs = [range(times, 0), range(&outputs[0], 0), range(times, 256)];
    gpu.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_immediates(0, &[0; 4]);
        for (input, output) in inputs.into_iter().zip(&outputs) {
            pass.set_bind_group(0, &gpu.group(&layout, &[input, range(output, 0)]), &[]);
            pass.dispatch_workgroups(1, 1, 1);
        }
    });
    outputs.iter().for_each(|output| _ = gpu.read(output));
    gpu.queue.write_buffer(&outputs[0], 0, &[1; 16]);
    gpu.read(&outputs[0]);
}

fn paint(
    gpu: &Gpu,
    encoder: &mut wgpu::CommandEncoder,
    time: wgpu::BindingResource<'_>,
    target: &wgpu::Texture,
) {
    let pipeline = gpu.render(&gpu.wgsl(PAINT), &[], FORMAT);
    let view = target.create_view(&Default::default());
    let color_attachments = &[gpu::cleared(&view, 0.0)];
    let desc = wgpu::RenderPassDescriptor { color_attachments, ..Default::default() };
    let mut pass = encoder.begin_render_pass(&desc);
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &gpu.group(&pipeline.get_bind_group_layout(0), &[time]), &[]);
    pass.draw(0..3, 0..1);
}
