//! Mapped and staged memory.

use wgpu::MapMode;

use super::*;

pub fn mapping(gpu: &Gpu) {
    let without_copy_dst = gpu.words(&[1, 2, 3, 4], BufferUsages::VERTEX);
    assert_eq!(gpu.read(&without_copy_dst), [1, 2, 3, 4]);

    // The view covers the whole buffer, and the bytes that are not written keep their values.
    let remapped = gpu.words(&[5, 6, 7, 8], BufferUsages::MAP_WRITE);
    gpu.map(&remapped, MapMode::Write);
    remapped.get_mapped_range_mut(..).unwrap().slice(4..8).copy_from_slice(&60u32.to_ne_bytes());
    remapped.unmap();
    assert_eq!(gpu.read(&remapped), [5, 60, 7, 8]);

    gpu.map(&remapped, MapMode::Write);
    let (mut left, mut right) =
        (remapped.get_mapped_range_mut(..8).unwrap(), remapped.get_mapped_range_mut(8..).unwrap());
    right.copy_from_slice(bytemuck::cast_slice(&[11u32, 12]));
    left.copy_from_slice(bytemuck::cast_slice(&[9u32, 10]));
    drop((left, right));
    remapped.unmap();

    let readable = gpu.buffer(16, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    println!("{:?}", readable.get_mapped_range(..).map(drop).map_err(|error| error.to_string()));
    gpu.submit(|encoder| {
        encoder.copy_buffer_to_buffer(&remapped, 0, &readable, 0, 16);
        encoder.map_buffer_on_submit(&readable, MapMode::Read, .., Result::unwrap);
    });
    gpu.wait();
    let (all, overlapping) = (readable.get_mapped_range(..), readable.get_mapped_range(8..));
    println!("{:?} {:?}", &*all.unwrap(), &*overlapping.unwrap());
    readable.unmap();

    readable.map_async(MapMode::Read, .., |outcome| println!("cancelled: {outcome:?}"));
    readable.unmap();
    gpu.wait();
}

pub fn staging(gpu: &Gpu) {
    let target = gpu.words(&[0; 1024], BufferUsages::COPY_DST);
    let large: Vec<u32> = (1000..2000).collect();
    for offset in [0, 64] {
        gpu.queue.write_buffer(&target, offset, bytemuck::cast_slice(&large));
    }
    let size = 4.try_into().unwrap();
    gpu.queue.write_buffer_with(&target, 4, size).unwrap().copy_from_slice(&1u32.to_ne_bytes());
    let mut belt = wgpu::util::StagingBelt::new(gpu.device.clone(), 64);
    for round in 2u32..5 {
        gpu.submit(|encoder| {
            let mut view = belt.write_buffer(encoder, &target, (round * 4).into(), size);
            view.copy_from_slice(&round.to_ne_bytes());
            drop(view);
            belt.finish();
        });
        belt.recall();
        gpu.wait();
    }
    let words = gpu.read(&target);
    assert_eq!((&words[..6], words[17]), (&[1000, 1, 2, 3, 4, 1005][..], 1001));
}

/// Goes through 1.6 GB of buffers, holding little at a time.
pub fn churn(gpu: &Gpu) {
    let last = gpu.words(&[0], BufferUsages::COPY_DST);
    for round in 0u32..100 {
        let large = gpu.buffer(16 << 20, BufferUsages::COPY_SRC | BufferUsages::COPY_DST);
        gpu.submit(|encoder| encoder.clear_buffer(&large, 0, None));
        gpu.queue.write_buffer(&large, 0, &round.to_ne_bytes());
        gpu.submit(|encoder| encoder.copy_buffer_to_buffer(&large, 0, &last, 0, 4));
        if round % 2 == 0 {
            large.destroy();
        }
        gpu.wait();
    }
    assert_eq!(gpu.read(&last), [99]);
}

/// Views that were written to, and that are still open when their buffer goes.
pub fn abandoned(gpu: &Gpu) {
    let ends: [fn(wgpu::Buffer); _] = by_major!([drop, |buffer| buffer.destroy()], [drop]);
    for end in ends {
        // Large enough for its memory to go back to the system, so that a late read would crash.
        let buffer = gpu.buffer(160 << 20, BufferUsages::MAP_WRITE);
        gpu.map(&buffer, MapMode::Write);
        let mut view = buffer.get_mapped_range_mut(..8).unwrap();
        view.copy_from_slice(&[1; 8]);
        end(buffer);
        gpu.submit(|_| {});
        gpu.wait();
    }
    assert_eq!(gpu.read(&gpu.words(&[3], BufferUsages::empty())), [3]);
}

/// Frames that repeat one another, as the trace's parts, patches and shifted ids are made for.
pub fn repeating(gpu: &Gpu) {
    let mut words: Vec<u32> = (0..600_000).map(|index| index % 251).collect();
    let large = gpu.words(&words, BufferUsages::COPY_DST);
    for frame in 0..4 {
        for _ in 0..3000 {
            let small = gpu.buffer(16, BufferUsages::COPY_DST);
            gpu.submit(|encoder| encoder.clear_buffer(&small, 0, None));
        }
        words[frame * 150_000] = u32::MAX;
        gpu.queue.write_buffer(&large, 0, bytemuck::cast_slice(&words));
        assert!(gpu.read(&large) == words);
    }
}
