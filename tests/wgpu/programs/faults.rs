//! Programs whose replay is easy to judge wrongly.

use std::sync::Arc;

use super::gpu::{FORMAT, clear};
use super::*;

pub fn run(name: &str) {
    if name == "strict" {
        return strict();
    }
    let gpu = &Gpu::new(Backends::VULKAN);
    match name {
        "destroyed_submits" => destroyed_submits(gpu),
        "failing_map" => failing_map(gpu),
        "failing_submits" => failing_submits(gpu),
        "lost" => lost(gpu),
        "new_error" => new_error(gpu),
        "open_scope" => open_scope(gpu),
        "panic_in_wgpu" => panic_in_wgpu(gpu),
        "panic_in_program" => panic!("the program gives up"),
        "racy" => racy(gpu),
        "scoped" => scoped(gpu),
        _ => panic!("no fault is called {name}"),
    }
}

fn failing_submits(gpu: &Gpu) {
    gpu.device.on_uncaptured_error(Arc::new(|_| {}));
    let buffer = gpu.buffer(16, BufferUsages::COPY_DST);
    (0..40).for_each(|_| gpu.submit(|encoder| encoder.clear_buffer(&buffer, 1, None)));
}

/// The callback makes calls of its own before the request raises its error.
fn failing_map(gpu: &Gpu) {
    gpu.device.on_uncaptured_error(Arc::new(|_| {}));
    let queue = gpu.queue.clone();
    let unmappable = gpu.buffer(16, BufferUsages::COPY_DST);
    unmappable.map_async(wgpu::MapMode::Read, .., move |_| _ = queue.submit([]));
}

fn destroyed_submits(gpu: &Gpu) {
    gpu.device.destroy();
    (0..40).for_each(|_| _ = gpu.queue.submit([]));
}

fn lost(gpu: &Gpu) {
    gpu.device.set_device_lost_callback(|reason, _| println!("lost: {reason:?}"));
    gpu.device.destroy();
    gpu.wait();
}

/// A probe that fails everywhere, and then work that OpenGL cannot do.
fn new_error(gpu: &Gpu) {
    let plain = pollster::block_on(gpu.adapter.request_device(&Default::default())).unwrap().0;
    let scope = plain.push_error_scope(wgpu::ErrorFilter::Validation);
    let (size, usage) = (16, BufferUsages::empty());
    let _ = plain.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    });
    drop(scope);
    let view_formats = &[TextureFormat::Rgba8UnormSrgb];
    let _ = plain.create_texture(&wgpu::TextureDescriptor {
        view_formats,
        ..gpu.texture_descriptor(FORMAT)
    });
}

fn open_scope(gpu: &Gpu) {
    let _scope = gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
    gpu.buffer(16, BufferUsages::empty());
    std::process::exit(0)
}

/// Each frame reads a buffer that a write has failed on, after a scope or inside one.
fn scoped(gpu: &Gpu) {
    let scope = || gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
    let [first, second, third] = [1, 2, 3].map(|word| gpu.words(&[word], BufferUsages::COPY_DST));
    let both = scope();
    gpu.queue.write_buffer(&first, 0, &[9; 8]);
    gpu.queue.write_buffer(&second, 0, &[9; 4]);
    drop(both);
    gpu.read(&first);
    gpu.read(&second);
    let long = scope();
    gpu.queue.write_buffer(&third, 0, &[9; 8]);
    gpu.read(&third);
    drop(scope());
    gpu.read(&second);
    drop(long);
    gpu.read(&first);
}

fn strict() {
    let mut desc = wgpu::InstanceDescriptor::new_without_display_handle();
    desc.backends = Backends::VULKAN;
    desc.flags |= wgpu::InstanceFlags::STRICT_WEBGPU_COMPLIANCE;
    let instance = capture::wrap(wgpu::Instance::new(desc));
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let gpu = Gpu { instance, adapter, device, queue };
    let view = gpu.texture(FORMAT).create_view(&Default::default());
    let mut attachment = gpu::cleared(&view, 0.0).unwrap();
    // SAFETY: Nothing reads the texture.
    attachment.ops.load = wgpu::LoadOp::DontCare(unsafe { wgpu::LoadOpDontCare::enabled() });
    let color_attachments = &[Some(attachment)];
    let desc = wgpu::RenderPassDescriptor { color_attachments, ..Default::default() };
    gpu.submit(|encoder| drop(encoder.begin_render_pass(&desc)));
}

/// Reads a sum that depends on the order of four million racing threads, and then errs.
fn racy(gpu: &Gpu) {
    let race = gpu.words(&[0, 0], BufferUsages::STORAGE);
    let module = gpu.wgsl(
        "struct Race { tickets: atomic<u32>, sum: atomic<u32> }
        @group(0) @binding(0) var<storage, read_write> race: Race;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            atomicAdd(&race.sum, atomicAdd(&race.tickets, 1) * id.x);
        }",
    );
    let pipeline = gpu.compute(&module, None);
    let group = gpu.group(&pipeline.get_bind_group_layout(0), &[race.as_entire_binding()]);
    for count in [65_535, 70_000] {
        gpu.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(count, 1, 1);
        });
        gpu.read(&race);
    }
}

fn panic_in_wgpu(gpu: &Gpu) {
    let lines = gpu.buffer(0, BufferUsages::VERTEX);
    let mut bundle =
        gpu.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
            color_formats: &[Some(FORMAT)],
            sample_count: 1,
            ..Default::default()
        });
    bundle.set_vertex_buffer(0, lines.slice(..));
}

/// Each of these ends in an error, but for `discard`.
pub fn misuse_window(name: &str) {
    let (gpu, surface, config) = window::open();
    let frame = window::acquire(&surface);
    let view = frame.texture.create_view(&Default::default());
    match name {
        "copy" => {
            let to = gpu.texture(config.format);
            let (from, size) = (frame.texture.as_image_copy(), wgpu::Extent3d::default());
            gpu.submit(|encoder| encoder.copy_texture_to_texture(from, to.as_image_copy(), size));
        }
        "discard" => {
            drop(frame);
            surface.configure(&gpu.device, &config);
            gpu.queue.present(window::acquire(&surface));
        }
        "present" => {
            gpu.queue.present(frame);
            gpu.submit(|encoder| clear(encoder, &view, 1.0));
        }
        "reconfigure" => surface.configure(&gpu.device, &config),
        _ => panic!("no misuse is called {name}"),
    }
}
