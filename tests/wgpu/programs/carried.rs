//! Programs whose late frames start from contents that are awkward to put back.

use super::gpu::{FORMAT, SIDE, cleared};
use super::*;

const COPY: &str = "
    @group(0) @binding(0) var<uniform> constant: vec4u;
    @group(0) @binding(1) var depth: texture_depth_2d;
    @group(0) @binding(2) var<storage, read_write> sums: vec4u;
    @compute @workgroup_size(1) fn main() {
        sums = sums * 3 + constant + u32(textureLoad(depth, vec2u(), 0) * 1000);
    }";

/// From frame 2 on it reads five objects that earlier frames filled.
pub fn awkward(gpu: &Gpu) {
    let pipeline = gpu.compute(&gpu.wgsl(COPY), None);
    let sums = gpu.buffer(16, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    // Only the bind group holds these two, and nothing can be copied to them.
    let group = {
        let constant = gpu.words(&[1, 2, 3, 4], BufferUsages::UNIFORM);
        let depth = gpu.device.create_texture(&wgpu::TextureDescriptor {
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
            ..gpu.texture_descriptor(TextureFormat::Depth24Plus)
        });
        let view = &depth.create_view(&Default::default());
        let depth_ops =
            Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.3), ..Default::default() });
        let attachment =
            wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None };
        let desc = wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(attachment),
            ..Default::default()
        };
        gpu.submit(|encoder| drop(encoder.begin_render_pass(&desc)));
        let view = wgpu::BindingResource::TextureView(view);
        let resources = [constant.as_entire_binding(), view, sums.as_entire_binding()];
        gpu.group(&pipeline.get_bind_group_layout(0), &resources)
    };
    let staging = gpu.buffer(16, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
    gpu.map(&staging, wgpu::MapMode::Write);
    staging.get_mapped_range_mut(..).unwrap().copy_from_slice(&[7; 16]);
    staging.unmap();

    // Each frame reads what the one before asked for, so one buffer is always being mapped.
    let readable =
        [(); 2].map(|()| gpu.buffer(32, BufferUsages::COPY_DST | BufferUsages::MAP_READ));
    for frame in 0..7 {
        let (next, last) = (&readable[frame % 2], &readable[1 - frame % 2]);
        gpu.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
            drop(pass);
            encoder.copy_buffer_to_buffer(&sums, 0, next, 0, 16);
            encoder.copy_buffer_to_buffer(&staging, 0, next, 16, 16);
        });
        next.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        gpu.wait();
        if frame > 0 {
            std::hint::black_box(last.get_mapped_range(..).unwrap().first());
            last.unmap();
        }
    }
}

/// Each frame clears one layer of a texture and reads it with another, which only frame 0 fills.
pub fn layers(gpu: &Gpu) {
    let size = wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 3 };
    let texture = gpu
        .device
        .create_texture(&wgpu::TextureDescriptor { size, ..gpu.texture_descriptor(FORMAT) });
    let layer = |base_array_layer| {
        let dimension = Some(wgpu::TextureViewDimension::D2);
        texture.create_view(&wgpu::TextureViewDescriptor {
            dimension,
            base_array_layer,
            ..Default::default()
        })
    };
    let clear = |label, index, red| {
        let (view, mut encoder) =
            (layer(index), gpu.device.create_command_encoder(&Default::default()));
        let color_attachments = &[cleared(&view, red)];
        let label = Some(label);
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label,
            color_attachments,
            ..Default::default()
        });
        encoder.finish()
    };
    let pipeline = gpu.compute(&gpu.wgsl(LAYERS), None);
    let sums =
        gpu.buffer(16, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
    let first_two =
        wgpu::TextureViewDescriptor { array_layer_count: Some(2), ..Default::default() };
    let view = texture.create_view(&first_two);
    let resources = [wgpu::BindingResource::TextureView(&view), sums.as_entire_binding()];
    let group = gpu.group(&pipeline.get_bind_group_layout(0), &resources);
    gpu.queue.submit([clear("unread", 2, 0.1), clear("lasting", 1, 0.2), clear("early", 0, 0.3)]);
    for frame in 0..3 {
        gpu.queue.submit([clear("cleared", 0, f64::from(frame) / 4.0)]);
        gpu.submit(|encoder| {
            encoder.clear_buffer(&sums, 0, None);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
        });
        gpu.read(&sums);
    }
}

const LAYERS: &str = "
    @group(0) @binding(0) var layers: texture_2d_array<f32>;
    @group(0) @binding(1) var<storage, read_write> sums: vec4f;
    @compute @workgroup_size(1) fn main() {
        sums = textureLoad(layers, vec2u(), 0, 0) + 2 * textureLoad(layers, vec2u(), 1, 0);
    }";

/// Frame 1 uploads to a buffer that does not allow it, and reads what that held before.
pub fn misused(gpu: &Gpu) {
    gpu.device.on_uncaptured_error(std::sync::Arc::new(|_| println!("refused")));
    let words = gpu.words(&[1, 2], BufferUsages::UNIFORM);
    gpu.read(&words);
    gpu.queue.write_buffer(&words, 0, &[9; 4]);
    gpu.read(&words);
}
