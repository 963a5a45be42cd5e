//! Programs that a careless recorder would harm, or record wrongly.

use std::sync::{Arc, Barrier, mpsc};

use wgpu::{Extent3d, MapMode, TexelCopyBufferLayout};

use super::frames::read_in_place;
use super::gpu::FORMAT;
use super::*;
use crate::harmless::SECRET;

/// Runs the program called `name`.
pub fn run(name: &str) {
    let real = || Gpu::new(Backends::VULKAN);
    match name {
        "atlas" => atlas(&real()),
        "empty_slice" => empty_slice(&real()),
        "frames" => frames(&real()),
        "instances" => instances(),
        "lost" => lost(&real()),
        "race" => race(&real()),
        "remap" => remap(&real()),
        "unfilled" => unfilled(&real()),
        "unknown_flags" => drop(real().buffer(16, gpu::usages(1 << 30 | 32))),
        "view_and_destroy" => view_and_destroy(&real()),
        "waiting_callbacks" => waiting_callbacks(&real()),
        _ => panic!("no program is called {name}"),
    }
}

/// Uploads small boxes out of a large image, and one with a layout that wgpu refuses.
fn atlas(gpu: &Gpu) {
    gpu.device.on_uncaptured_error(Arc::new(|error| println!("{error}")));
    let size = Extent3d { width: 16, height: 16, depth_or_array_layers: 2 };
    let layered = wgpu::TextureDescriptor { size, ..gpu.texture_descriptor(FORMAT) };
    let (layered, flat) = (gpu.device.create_texture(&layered), gpu.texture(FORMAT));
    let (pitch, offset, mut random) = (8192, 600_000, fastrand::Rng::with_seed(1));
    let mut image = SECRET.repeat(1 << 17);
    for row in (0..16).chain(20..36) {
        random.fill(&mut image[offset + row * pitch..][..64]);
    }
    let layout = |bytes_per_row: usize| TexelCopyBufferLayout {
        offset: offset as u64,
        bytes_per_row: Some(bytes_per_row as u32),
        rows_per_image: Some(20),
    };
    gpu.queue.write_texture(layered.as_image_copy(), &image, layout(4), size);
    gpu.queue.write_texture(layered.as_image_copy(), &image[..offset + 9000], layout(pitch), size);
    for round in 0..20 {
        image[offset] = round;
        gpu.queue.write_texture(layered.as_image_copy(), &image, layout(pitch), size);
    }
    for z in 0..2 {
        let origin = wgpu::Origin3d { x: 0, y: 0, z };
        let layer = wgpu::TexelCopyTextureInfo { origin, ..layered.as_image_copy() };
        let size = Extent3d { depth_or_array_layers: 1, ..size };
        gpu.submit(|encoder| encoder.copy_texture_to_texture(layer, flat.as_image_copy(), size));
        gpu.show(&flat);
    }
}

/// Panics inside wgpu's front end, where no backend sees it.
fn empty_slice(gpu: &Gpu) {
    let empty = gpu.buffer(4, BufferUsages::VERTEX);
    let _ = empty.slice(4..8);
}

/// Three frames with no window, of which the second is slow.
fn frames(gpu: &Gpu) {
    let buffer = gpu.words(&[0], BufferUsages::COPY_DST);
    for pause in [0, 30, 0] {
        gpu.submit(|encoder| encoder.clear_buffer(&buffer, 0, None));
        gpu.read(&buffer);
        gpu.read(&buffer);
        std::thread::sleep(std::time::Duration::from_millis(pause));
        capture::end_frame(&gpu.queue);
    }
}

fn instances() {
    let open = || std::fs::read_dir("/proc/self/fd").unwrap().count();
    let instance = || {
        let mut desc = wgpu::InstanceDescriptor::new_without_display_handle();
        desc.backends = Backends::NOOP;
        drop(capture::wrap(wgpu::Instance::new(desc)));
    };
    instance();
    let before = open();
    (1..1100).for_each(|_| instance());
    println!("{} more files are open", open() - before);
}

/// Sets no callback for the loss.
fn lost(gpu: &Gpu) {
    gpu.device.destroy();
    println!("{:?}", gpu.device.poll(wgpu::PollType::Poll));
}

/// What is read back depends on which thread's upload came last.
fn race(gpu: &Gpu) {
    const ROUNDS: usize = 60;
    let shared = &gpu.buffer(1 << 20, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    let barrier = &Barrier::new(3);
    std::thread::scope(|scope| {
        for thread in 1..3 {
            scope.spawn(move || {
                for _ in 0..ROUNDS {
                    barrier.wait();
                    gpu.queue.write_buffer(shared, 0, &vec![thread; 1 << 20]);
                    barrier.wait();
                }
            });
        }
        for _ in 0..ROUNDS {
            barrier.wait();
            barrier.wait();
            gpu.queue.submit([]);
            read_in_place(gpu, shared);
        }
    });
}

/// Maps 16 MiB of noise 100 times, and changes 8 bytes each time.
fn remap(gpu: &Gpu) {
    let ring = gpu.buffer(16 << 20, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
    let mut noise = vec![0; 16 << 20];
    fastrand::Rng::with_seed(2).fill(&mut noise);
    for round in 0..100_usize {
        gpu.map(&ring, MapMode::Write);
        let mut view = ring.get_mapped_range_mut(..).unwrap();
        match round {
            0 => view.copy_from_slice(&noise),
            _ => view.slice(round * 160_000..round * 160_000 + 8).fill(round as u8),
        }
        drop(view);
        ring.unmap();
    }
    gpu.read(&ring);
}

/// Stages a write in memory that last held an upload which no trace has.
fn unfilled(gpu: &Gpu) {
    let target = gpu.words(&[0; 256], BufferUsages::COPY_DST);
    let scrap = gpu.texture(FORMAT);
    // wgpu stages the bytes between these rows too.
    let layout = TexelCopyBufferLayout { bytes_per_row: Some(256), ..Default::default() };
    let size = Extent3d { width: 48, height: 4, depth_or_array_layers: 1 };
    let row = [vec![0; 192], SECRET.repeat(4)].concat();
    gpu.queue.write_texture(scrap.as_image_copy(), &row.repeat(4), layout, size);
    gpu.queue.submit([]);
    gpu.wait();
    let mut view = gpu.queue.write_buffer_with(&target, 0, 1024.try_into().unwrap()).unwrap();
    view.slice(..4).copy_from_slice(&[1, 0, 0, 0]);
    drop(view);
    assert_eq!(gpu.read(&target)[0], 1);
}

/// One thread destroys a buffer while another, which has a view of it, goes on using the queue.
fn view_and_destroy(gpu: &Gpu) {
    let other = gpu.words(&[0], BufferUsages::COPY_DST);
    for delay in [0, 1, 20] {
        let buffer = gpu.buffer(64 << 20, BufferUsages::MAP_WRITE);
        gpu.map(&buffer, MapMode::Write);
        let mut view = buffer.get_mapped_range_mut(..).unwrap();
        view.slice(..4).fill(1);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                buffer.destroy();
                gpu.wait();
            });
            std::thread::sleep(std::time::Duration::from_millis(delay));
            gpu.queue.write_buffer(&other, 0, &[7, 0, 0, 0]);
            drop(view);
        });
    }
    assert_eq!(gpu.read(&other), [7]);
}

/// Each kind of callback waits for another thread that uses the queue, and then uses it itself.
fn waiting_callbacks(gpu: &Gpu) {
    let target = gpu.words(&[0], BufferUsages::COPY_DST);
    let (ran, count) = mpsc::channel();
    let callback = || {
        let (queue, target, ran) = (gpu.queue.clone(), target.clone(), ran.clone());
        move || {
            let write = || queue.write_buffer(&target, 0, &[5, 0, 0, 0]);
            std::thread::scope(|scope| scope.spawn(write).join().unwrap());
            write();
            ran.send(()).unwrap();
        }
    };
    let on_error = callback();
    gpu.device.on_uncaptured_error(Arc::new(move |_| on_error()));
    gpu.queue.write_buffer(&target, 0, &[0; 8]);
    let (readable, on_cancel) = (gpu.buffer(4, BufferUsages::MAP_READ), callback());
    readable.map_async(MapMode::Read, .., move |_| on_cancel());
    readable.unmap();
    gpu.queue.on_submitted_work_done(callback());
    let mut finished = 0;
    while finished < 3 {
        // `submit` runs the callbacks that are due.
        gpu.queue.submit([]);
        finished += count.try_iter().count();
    }
    assert_eq!(gpu.read(&target), [5]);
}
