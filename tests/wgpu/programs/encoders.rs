//! What a command encoder does outside a pass.

use super::gpu::{FORMAT, SIDE, rows};
use super::*;

pub fn copies(gpu: &Gpu) {
    let texels: Vec<u32> = (0..SIDE * SIDE).map(|at| at.wrapping_mul(0x9e37_79b9)).collect();
    let source = gpu.words(&texels, BufferUsages::COPY_DST);
    let (first, second) = (gpu.texture(FORMAT), gpu.texture(FORMAT));
    let corner = wgpu::Extent3d { width: 8, height: 4, depth_or_array_layers: 1 };
    gpu.submit(|encoder| {
        encoder.push_debug_group("copies");
        encoder.insert_debug_marker("first");
        encoder.clear_buffer(&source, 16, Some(8));
        encoder.transition_resources(
            [wgpu::BufferTransition { buffer: &source, state: wgpu::BufferUses::COPY_SRC }]
                .into_iter(),
            [wgpu::TextureTransition {
                texture: &first,
                selector: None,
                state: wgpu::TextureUses::COPY_DST,
            }]
            .into_iter(),
        );
        encoder.copy_buffer_to_texture(rows(&source), first.as_image_copy(), first.size());
        let origin = wgpu::Origin3d { x: 3, y: 5, z: 0 };
        let inside = wgpu::TexelCopyTextureInfo { origin, ..second.as_image_copy() };
        encoder.copy_texture_to_texture(first.as_image_copy(), inside, corner);
        encoder.clear_texture(&first, &Default::default());
        encoder.pop_debug_group();
    });
    assert_eq!(gpu.show(&second)[5 * SIDE as usize + 3..][..6], [&texels[..4], &[0, 0]].concat());
    gpu.queue.write_texture(first.as_image_copy(), &[7; 1024], rows(&source).layout, corner);
    assert_eq!(gpu.show(&first)[7..9], [0x0707_0707, 0]);
    first.destroy();
    // SAFETY: no debugger is attached, so these do nothing.
    unsafe {
        gpu.device.start_graphics_debugger_capture();
        gpu.device.stop_graphics_debugger_capture();
    }
}

pub fn timestamps(gpu: &Gpu) {
    let desc = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 5 };
    let query_set = &gpu.device.create_query_set(&desc);
    let times = gpu.buffer(40, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
    let view = gpu.texture(FORMAT).create_view(&Default::default());
    gpu.submit(|encoder| {
        encoder.write_timestamp(query_set, 0);
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(1),
            end_of_pass_write_index: None,
        });
        let desc = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
        encoder.begin_compute_pass(&desc).write_timestamp(query_set, 2);
        let desc = wgpu::RenderPassDescriptor {
            color_attachments: &[gpu::cleared(&view, 0.0)],
            timestamp_writes: Some(wgpu::RenderPassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: Some(4),
            }),
            ..Default::default()
        };
        encoder.begin_render_pass(&desc).write_timestamp(query_set, 3);
        encoder.resolve_query_set(query_set, 0..5, &times, 0);
    });
    assert_ne!(gpu.read(&times), [0; 10]);
    println!("period {}", gpu.queue.get_timestamp_period());
    query_set.destroy();
    gpu.show(view.texture());
}

/// Overwrites timestamps in each way, with results that must then be compared.
pub fn reused(gpu: &Gpu) {
    let desc = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 1 };
    let query_set = &gpu.device.create_query_set(&desc);
    let usage = BufferUsages::COPY_SRC | BufferUsages::COPY_DST | BufferUsages::QUERY_RESOLVE;
    let size = u64::from(gpu::SIDE * gpu::SIDE * 4);
    let (buffer, texture) = (&gpu.buffer(size, usage), gpu.texture(FORMAT));
    let last_row = size - 256;
    let staged = || gpu.queue.write_buffer_with(buffer, last_row, 8.try_into().unwrap());
    let (image, rows) = (texture.as_image_copy(), gpu::rows(buffer));
    let overwrites: [&dyn Fn(); _] = [
        &|| gpu.queue.write_buffer(buffer, last_row, &[1; 8]),
        &|| staged().unwrap().copy_from_slice(&[2; 8]),
        &|| gpu.submit(|encoder| encoder.clear_buffer(buffer, 256, None)),
        &|| gpu.submit(|encoder| encoder.copy_texture_to_buffer(image, rows, texture.size())),
    ];
    for overwrite in overwrites {
        gpu.submit(|encoder| {
            encoder.write_timestamp(query_set, 0);
            encoder.resolve_query_set(query_set, 0..1, buffer, last_row);
        });
        overwrite();
        gpu.read(buffer);
    }
}
