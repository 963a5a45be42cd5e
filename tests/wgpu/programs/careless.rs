//! Random calls, of which many are invalid. It prints all that it can see of what they do.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use fastrand::Rng;
use wgpu::MapMode;

use super::gpu::{FORMAT, clear};
use super::*;

struct World<'a> {
    gpu: &'a Gpu,
    random: Rng,
    buffers: Vec<wgpu::Buffer>,
    textures: Vec<wgpu::Texture>,
    encoder: wgpu::CommandEncoder,
    scopes: Vec<wgpu::ErrorScopeGuard>,
}

/// Odd seeds end at their first panic, and even ones go on.
pub fn run(gpu: &Gpu, seed: u64) {
    gpu.device.on_uncaptured_error(Arc::new(|error| println!("uncaptured: {error}")));
    panic::set_hook(Box::new(|panic| println!("panic: {:?}", panic.payload_as_str())));
    let mut world = World {
        gpu,
        random: Rng::with_seed(seed),
        buffers: (0..4).map(|word| gpu.words(&[word; 64], BufferUsages::COPY_DST)).collect(),
        textures: (0..2).map(|_| gpu.texture(FORMAT)).collect(),
        encoder: gpu.device.create_command_encoder(&Default::default()),
        scopes: Vec::new(),
    };
    for step in 0..300 {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| world.step()));
        if outcome.is_err() && seed % 2 == 1 && step > 100 {
            std::process::exit(101);
        }
    }
    while world.scopes.pop().is_some() {}
}

impl World<'_> {
    fn number(&mut self) -> u64 {
        self.random.choice([0, 0, 0, 4, 8, 16, 16, 64, 256, 3, 1 << 33]).unwrap()
    }

    fn step(&mut self) {
        let (gpu, [offset, size]) = (self.gpu, [self.number(), self.number()]);
        self.random.shuffle(&mut self.buffers);
        self.random.shuffle(&mut self.textures);
        let ([a, b], texture) =
            ([0, 1].map(|at| self.buffers[at].clone()), self.textures[0].clone());
        let data: Vec<_> = (0..size.min(300)).map(|_| self.random.u8(..)).collect();
        let layout = wgpu::TexelCopyBufferLayout {
            offset,
            bytes_per_row: self.random.choice([None, Some(4), Some(16), Some(256)]).unwrap(),
            rows_per_image: self.random.choice([None, Some(1), Some(u32::MAX)]).unwrap(),
        };
        let extent = wgpu::Extent3d {
            width: self.random.u32(..5),
            height: self.random.u32(..4),
            depth_or_array_layers: self.random.choice([1, 1, 1, 0, 2]).unwrap(),
        };
        match self.random.u32(..20) {
            0 | 1 => {
                let usage =
                    self.random.choice([4 | 8, 4 | 8, 1 | 8, 2 | 4, 0, 1 << 20 | 8]).unwrap();
                self.buffers[0] = gpu.device.create_buffer(&wgpu::BufferDescriptor {
                    label: None,
                    size: 256,
                    usage: gpu::usages(usage),
                    mapped_at_creation: self.random.u8(..4) == 0,
                });
            }
            2 => self.textures[0] = gpu.texture(FORMAT),
            3 => gpu.queue.write_buffer(&a, offset, &data),
            4 => gpu.queue.write_texture(texture.as_image_copy(), &data, layout, extent),
            5 => {
                let size = (data.len() as u64).try_into().ok();
                let view = size.and_then(|size| gpu.queue.write_buffer_with(&a, offset, size));
                println!("staged: {:?}", view.map(|mut view| view.copy_from_slice(&data)));
            }
            6 => self.encoder.copy_buffer_to_buffer(&a, offset, &b, 0, size),
            7 => self.encoder.clear_buffer(&a, offset, Some(size)),
            8 => clear(&mut self.encoder, &texture.create_view(&Default::default()), 0.5),
            9 | 10 => {
                let next = gpu.device.create_command_encoder(&Default::default());
                gpu.queue.submit([std::mem::replace(&mut self.encoder, next).finish()]);
            }
            11 => {
                let mode = self.random.choice([MapMode::Read, MapMode::Write]).unwrap();
                a.map_async(mode, offset.., |outcome| println!("mapped: {outcome:?}"));
            }
            12 => {
                let view = a.get_mapped_range(..).map(|view| view.to_vec());
                println!("view: {:?}", view.map_err(|error| error.to_string()));
            }
            13 => {
                let view = a.get_mapped_range_mut(..).map(|mut view| view.slice(..4).fill(9));
                println!("writable view: {:?}", view.map_err(|error| error.to_string()));
            }
            14 => a.unmap(),
            15 if self.random.bool() => a.destroy(),
            15 => texture.destroy(),
            16 => self.scopes.push(gpu.device.push_error_scope(wgpu::ErrorFilter::Validation)),
            17 => {
                let error = self.scopes.pop().and_then(|scope| pollster::block_on(scope.pop()));
                println!("scope: {:?}", error.map(|error| error.to_string()));
            }
            18 => println!("{:?}", gpu.read(&a)),
            _ => drop(gpu.show(&texture)),
        }
        // Callbacks then run at the same step on every run.
        println!("{:?}", gpu.device.poll(wgpu::PollType::wait_indefinitely()).is_ok());
    }
}
