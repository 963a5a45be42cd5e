//! A random program over a few buffers and textures, whose frames each read one of them back.

use fastrand::Rng;

use super::frames::{Reader, columns, draw_to, fill, read_in_place, sampling};
use super::gpu::{FORMAT, SIDE};
use super::*;

const FRAMES: u32 = 16;
const BYTES: u64 = 64;
const MIX: &str = "
    @group(0) @binding(0) var<storage> source: array<u32, 16>;
    @group(0) @binding(1) var<storage, read_write> sums: array<u32, 16>;
    @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
        sums[i] = sums[i] * 3 + source[15 - i] + 1;
    }";

struct World<'a> {
    gpu: &'a Gpu,
    random: Rng,
    buffers: Vec<wgpu::Buffer>,
    textures: Vec<wgpu::Texture>,
    mix: wgpu::ComputePipeline,
    columns: wgpu::RenderPipeline,
    staging: wgpu::Buffer,
    /// Commands that a later step submits, perhaps in a later frame.
    waiting: Vec<wgpu::CommandBuffer>,
}

pub fn run(gpu: &Gpu, seed: u64) {
    let mut world = World {
        gpu,
        random: Rng::with_seed(seed),
        buffers: (0..6).map(|number| buffer(gpu, number)).collect(),
        textures: (0..4).map(|_| gpu.texture(FORMAT)).collect(),
        mix: gpu.compute(&gpu.wgsl(MIX), None),
        columns: columns(gpu),
        staging: gpu.buffer(BYTES, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC),
        waiting: Vec::new(),
    };
    let readable = gpu.buffer(BYTES, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    let reader = Reader::new(gpu);
    for _ in 0..FRAMES {
        (0..world.random.u32(2..9)).for_each(|_| world.step());
        let ((offset, size), [source, _], [texture, _]) =
            (world.range(), world.buffers(), world.textures());
        match world.random.u32(..5) {
            0 | 1 => reader.end_frame(gpu, &texture),
            2 => drop(gpu.read(&source)),
            3 => {
                gpu.submit(|it| it.copy_buffer_to_buffer(&source, offset, &readable, offset, size));
                read_in_place(gpu, &readable);
            }
            _ => {
                gpu.queue.write_buffer(&readable, offset, &world.bytes(size));
                gpu.queue.submit([]);
                read_in_place(gpu, &readable);
            }
        }
    }
}

fn buffer(gpu: &Gpu, word: u32) -> wgpu::Buffer {
    gpu.words(&[word; 16], BufferUsages::COPY_DST | BufferUsages::STORAGE)
}

impl World<'_> {
    /// An offset and a size, which often cover a whole buffer.
    fn range(&mut self) -> (u64, u64) {
        let offset = self.random.u64(..BYTES / 8) * 8;
        let part = (offset, self.random.u64(1..=(BYTES - offset) / 8) * 8);
        if self.random.u32(..3) == 0 { (0, BYTES) } else { part }
    }

    fn bytes(&mut self, size: u64) -> Vec<u8> {
        (0..size).map(|_| self.random.u8(..)).collect()
    }

    fn buffers(&mut self) -> [wgpu::Buffer; 2] {
        self.random.shuffle(&mut self.buffers);
        [0, 1].map(|at| self.buffers[at].clone())
    }

    fn textures(&mut self) -> [wgpu::Texture; 2] {
        self.random.shuffle(&mut self.textures);
        [0, 1].map(|at| self.textures[at].clone())
    }

    fn step(&mut self) {
        let (gpu, (offset, size), [a, _], [texture, _]) =
            (self.gpu, self.range(), self.buffers(), self.textures());
        let data = self.bytes(size);
        match self.random.u32(..12) {
            0 | 1 => gpu.queue.write_buffer(&a, offset, &data),
            2 => {
                let view = gpu.queue.write_buffer_with(&a, offset, size.try_into().unwrap());
                view.unwrap().copy_from_slice(&data);
            }
            3 => fill(gpu, &texture, [8, 24, SIDE][self.random.usize(..3)], data[0]),
            4 => self.buffers[0] = buffer(gpu, self.random.u32(..)),
            5 => self.textures[0] = gpu.texture(FORMAT),
            6 => {
                gpu.map(&self.staging, wgpu::MapMode::Write);
                self.staging
                    .get_mapped_range_mut(offset..offset + size)
                    .unwrap()
                    .copy_from_slice(&data);
                self.staging.unmap();
                gpu.submit(|encoder| encoder.copy_buffer_to_buffer(&self.staging, 0, &a, 0, None));
            }
            _ => {
                let mut encoder = gpu.device.create_command_encoder(&Default::default());
                (0..self.random.u32(1..4)).for_each(|_| self.encode(&mut encoder));
                self.waiting.push(encoder.finish());
                if self.random.u32(..4) > 0 {
                    self.random.shuffle(&mut self.waiting);
                    gpu.queue.submit(self.waiting.drain(..));
                }
            }
        }
    }

    fn encode(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let ((offset, size), [a, b], [from, to]) = (self.range(), self.buffers(), self.textures());
        let (y, one_row) =
            (self.random.u32(..2), wgpu::Extent3d { width: 16, ..Default::default() });
        let row = wgpu::TexelCopyTextureInfo {
            origin: wgpu::Origin3d { x: 0, y, z: 0 },
            ..to.as_image_copy()
        };
        let bytes = wgpu::TexelCopyBufferInfo { buffer: &a, layout: Default::default() };
        match self.random.u32(..9) {
            0 | 1 => encoder.copy_buffer_to_buffer(&a, offset, &b, BYTES - size, size),
            2 => encoder.clear_buffer(&a, offset, Some(size)),
            3 => encoder.copy_buffer_to_texture(bytes, row, one_row),
            4 => encoder.copy_texture_to_buffer(row, bytes, one_row),
            5 => {
                encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), to.size())
            }
            6 => {
                let resources = [a.as_entire_binding(), b.as_entire_binding()];
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(&self.mix);
                pass.set_bind_group(
                    0,
                    &self.gpu.group(&self.mix.get_bind_group_layout(0), &resources),
                    &[],
                );
                pass.dispatch_workgroups(1, 1, 1);
            }
            _ => {
                let mut pass = draw_to(encoder, &to, self.random.bool().then(|| self.random.f64()));
                pass.set_pipeline(&self.columns);
                pass.set_bind_group(0, &sampling(self.gpu, &self.columns, &from), &[]);
                pass.draw(0..4, 0..self.random.u32(1..16));
            }
        }
    }
}
