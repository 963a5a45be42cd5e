//! Handles: how long they live, when they are equal, and where they are used from.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::gpu::{FORMAT, STORAGE, buffer_type, clear};
use super::*;

pub fn outliving(gpu: &Gpu) {
    let view = gpu.texture(FORMAT).create_view(&Default::default());
    gpu.submit(|encoder| clear(encoder, &view, 1.0));
    assert_eq!(gpu.show(view.texture())[0], 0xffff_00ff);

    let target = gpu.words(&[0, 0], BufferUsages::COPY_DST);
    gpu.submit(|encoder| {
        let dropped_before_submit = gpu.words(&[4, 2], BufferUsages::empty());
        encoder.copy_buffer_to_buffer(&dropped_before_submit, 0, &target, 0, None);
    });
    assert_eq!(gpu.read(&target), [4, 2]);

    // Never submitted, and never finished.
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    encoder.clear_buffer(&target, 0, None);
    drop(encoder.finish());
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    let pass = encoder.begin_compute_pass(&Default::default()).forget_lifetime();
    drop((encoder, pass));

    // The iterator makes calls of its own while `submit` runs.
    gpu.queue.submit((0..2).map(|word| {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let source = gpu.words(&[word + 8], BufferUsages::empty());
        encoder.copy_buffer_to_buffer(&source, 0, &target, u64::from(word) * 4, 4);
        encoder.finish()
    }));
    assert_eq!(gpu.read(&target), [8, 9]);
}

pub fn equality(gpu: &Gpu) {
    let buffer = gpu.words(&[1], BufferUsages::STORAGE);
    let other = gpu.words(&[1], BufferUsages::STORAGE);
    #[expect(clippy::mutable_key_type, reason = "handles hash by identity")]
    let distinct = HashSet::from([buffer.clone(), other, buffer.clone()]);
    println!("buffers {}", distinct.len());
    let layout = || gpu.layout(wgpu::ShaderStages::COMPUTE, &[(buffer_type(STORAGE, false), 0)]);
    println!("layouts {}", layout() == layout());
    let module = gpu.wgsl(
        "@group(0) @binding(0) var<uniform> n: u32; @compute @workgroup_size(1) fn main() { _ = \
         n; }",
    );
    let pipeline = gpu.compute(&module, None);
    println!("derived {}", pipeline.get_bind_group_layout(0) == pipeline.get_bind_group_layout(0));
    let texture = gpu.texture(FORMAT);
    println!("texture {}", *texture.create_view(&Default::default()).texture() == texture);
    since_31! { println!("queue {}", gpu.device.queue() == gpu.queue); }
    let adapters = pollster::block_on(gpu.instance.enumerate_adapters(Backends::all()));
    println!("adapters {} {}", adapters.len(), adapters.contains(&gpu.adapter));
    println!("{:?} {:?} {:?}", gpu.adapter.get_info(), gpu.device.features(), gpu.device.limits());
    println!("{:?} {:?} {:?}", buffer.usage(), texture.usage(), texture.size());
    gpu.read(&buffer);
}

pub fn threads(gpu: &Gpu) {
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                let mine = gpu.words(&[0; 50], BufferUsages::COPY_DST);
                for round in 0..50 {
                    drop(gpu.device.create_sampler(&Default::default()));
                    gpu.texture(FORMAT).create_view(&Default::default());
                    let word = gpu.words(&[thread * 100 + round], BufferUsages::empty());
                    let offset = u64::from(round) * 4;
                    gpu.submit(|encoder| encoder.copy_buffer_to_buffer(&word, 0, &mine, offset, 4));
                }
                let copy = gpu.buffer(200, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
                gpu.submit(|encoder| encoder.copy_buffer_to_buffer(&mine, 0, &copy, 0, None));
                // Another thread's poll may be the one that runs the callback.
                let (done, mapped) = std::sync::mpsc::channel();
                copy.map_async(wgpu::MapMode::Read, .., move |outcome| done.send(outcome).unwrap());
                gpu.wait();
                mapped.recv().unwrap().unwrap();
                let expected: Vec<u32> = (thread * 100..).take(50).collect();
                assert_eq!(
                    *copy.get_mapped_range(..).unwrap(),
                    *bytemuck::cast_slice::<_, u8>(&expected)
                );
            });
        }
    });
}

pub fn callbacks(gpu: &Gpu) {
    let source = gpu.buffer(4, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    let target = gpu.words(&[0, 0], BufferUsages::COPY_DST);
    gpu.queue.write_buffer(&source, 0, &17u32.to_ne_bytes());
    let first = gpu.queue.submit([]);
    let (queue, from, to) = (gpu.queue.clone(), source.clone(), target.clone());
    source.map_async(wgpu::MapMode::Read, .., move |_| {
        queue.write_buffer(&to, 0, &from.get_mapped_range(..).unwrap());
        from.unmap();
        println!("mapped");
    });
    let (queue, to) = (gpu.queue.clone(), target.clone());
    gpu.queue.on_submitted_work_done(move || {
        queue.write_buffer(&to, 4, &18u32.to_ne_bytes());
        println!("done");
    });
    let submission_index = by_major!(Some(first), first);
    gpu.device.poll(wgpu::PollType::Wait { submission_index, timeout: None }).unwrap();
    gpu.instance.poll_all(true);
    println!("{:?}", gpu.device.poll(wgpu::PollType::Poll));
    assert_eq!(gpu.read(&target), [17, 18]);
}

/// Uploads from the destructor of a thread-local, which runs after those that were made later.
pub fn thread_end(gpu: &Gpu) {
    struct Uploader(wgpu::Queue, wgpu::Buffer);
    impl Uploader {
        fn upload(&self, offset: u64) {
            let view = self.0.write_buffer_with(&self.1, offset, 4.try_into().unwrap());
            view.unwrap().copy_from_slice(&7u32.to_ne_bytes());
        }
    }
    impl Drop for Uploader {
        fn drop(&mut self) {
            self.upload(4);
        }
    }
    thread_local!(static KEPT: OnceCell<Uploader> = const { OnceCell::new() });
    let target = gpu.words(&[0, 0], BufferUsages::COPY_DST);
    let uploader = Uploader(gpu.queue.clone(), target.clone());
    let thread = std::thread::spawn(|| {
        // A debug build of wgpu has a thread-local of its own, which must come first.
        uploader.0.write_buffer(&uploader.1, 0, &[0; 4]);
        KEPT.with(|kept| kept.get_or_init(|| uploader).upload(0));
    });
    thread.join().unwrap();
    assert_eq!(gpu.read(&target), [7, 7]);
}
