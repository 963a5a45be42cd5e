//! An interface that runs for 400 frames and then makes a mistake, which docs/debugging.md finds.

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, TextureUsages};

use crate::gpu::{FORMAT, Gpu};
use crate::ui::Offscreen;

pub fn run(gpu: &Gpu) -> anyhow::Result<Vec<u8>> {
    let mut offscreen = Offscreen::new(gpu);
    let mut cache = Vec::new();
    let mut pixels = Vec::new();
    for frame in 0..400 {
        let mut encoder = offscreen.draw(gpu, frame);
        match frame {
            10 => cache.push(thumbnail(gpu)),
            // The cache frees the memory, and forgets to forget the entry.
            200 => cache.iter().for_each(wgpu::Buffer::destroy),
            390 => cache.iter().for_each(|thumbnail| show(gpu, &mut encoder, thumbnail)),
            _ => {}
        }
        pixels = gpu.read_canvas(encoder, &offscreen.canvas)?;
    }
    Ok(pixels)
}

fn thumbnail(gpu: &Gpu) -> wgpu::Buffer {
    gpu.device.create_buffer_init(&BufferInitDescriptor {
        label: Some("thumbnail"),
        contents: &[200; 256],
        usage: BufferUsages::COPY_SRC,
    })
}

fn show(gpu: &Gpu, encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer) {
    let preview = gpu.texture("preview", [64, 1], FORMAT, TextureUsages::COPY_DST);
    let source = wgpu::TexelCopyBufferInfo { buffer, layout: Default::default() };
    encoder.copy_buffer_to_texture(source, preview.as_image_copy(), preview.size());
}
