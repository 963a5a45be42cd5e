//! Buffers and textures that the program gave no way to read.

use super::gpu::{FORMAT, clear};
use super::*;

pub fn run(gpu: &Gpu) {
    let buffer = |label, size, usage| {
        let desc =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        let buffer = gpu.device.create_buffer(&desc);
        gpu.queue.write_buffer(&buffer, 0, &[1, 2, 3, 4]);
        buffer
    };
    let _odd = buffer("../odd one", 6, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
    let mapped = buffer("mapped", 4, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    buffer("destroyed", 4, BufferUsages::COPY_DST).destroy();

    let view = |label, format, sample_count| {
        let desc = gpu.texture_descriptor(format);
        let (label, usage) = (Some(label), TextureUsages::RENDER_ATTACHMENT);
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label,
            usage,
            sample_count,
            ..desc
        });
        texture.create_view(&wgpu::TextureViewDescriptor { label, ..Default::default() })
    };
    gpu.submit(|encoder| {
        clear(encoder, &view("samples", FORMAT, 4), 0.2);
        clear(encoder, &view("srgb", TextureFormat::Bgra8UnormSrgb, 1), 0.5);
        clear(encoder, &view("ids", TextureFormat::R32Uint, 1), 77.0);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(0.4), store: wgpu::StoreOp::Store };
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &view("depth", TextureFormat::Depth24PlusStencil8, 1),
                depth_ops: Some(ops),
                stencil_ops: None,
            }),
            ..Default::default()
        });
    });
    gpu.map(&mapped, wgpu::MapMode::Read);
}
