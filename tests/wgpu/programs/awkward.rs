//! A random program whose labels and numbers are hard to write down as code.

use fastrand::Rng;

use super::*;

/// Keywords, what an exported program itself declares, and text that needs escapes.
const WORDS: &str = "fn|self|Self|crate|gen|try|_|main|kept|hash|check_hash|words|within|part_1|\
    block_on|wgpu|std|device|queue|instance|Some|None|u32|r#x|9|a__b|\"|\\|{}|{0}|*/|//|'a|\
    \n|\r|\0|\u{202e}|é|顶点|🙂|../up|CON||a long label that goes on well past any sensible length";

const NUMBERS: [u64; 10] = [
    0xfff8_0000_0000_0000,
    0x7ff8_0000_0000_0000,
    0x7ffc_1234_0000_0000,
    0x7ff0_0000_0000_0000,
    0xfff0_0000_0000_0000,
    0x8000_0000_0000_0000,
    0x0000_0000_0000_0001,
    0x36a0_0000_0000_0000,
    0x47ef_ffff_e000_0000,
    0x3fb9_9999_9999_999a,
];

fn label(random: &mut Rng) -> String {
    let words: Vec<_> = WORDS.split('|').collect();
    (0..random.usize(1..3)).map(|_| *random.choice(&words).unwrap()).collect()
}

pub fn run(gpu: &Gpu, seed: u64) {
    let random = &mut Rng::with_seed(seed);
    let mut alive = Vec::new();
    for _ in 0..24 {
        let [a, b, c, d] = [(); 4].map(|()| label(random));
        let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
            label: Some(&a),
            size: wgpu::Extent3d::default(),
            ..gpu.texture_descriptor(TextureFormat::Rgba32Float)
        });
        let usage = BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(&b),
            size: 64,
            usage,
            mapped_at_creation: false,
        });
        let data: Vec<_> = (0..random.usize(0..12) * 4).map(|_| random.u8(..)).collect();
        gpu.queue.write_buffer(&buffer, 16, &data);
        let [red, green, blue, alpha] = [(); 4].map(|()| {
            let any = random.u64(..);
            f64::from_bits(NUMBERS.get(random.usize(..12)).copied().unwrap_or(any))
        });
        let view = texture.create_view(&Default::default());
        let mut attachment = gpu::cleared(&view, 0.0).unwrap();
        attachment.ops.load =
            wgpu::LoadOp::Clear(wgpu::Color { r: red, g: green, b: blue, a: alpha });
        gpu.submit(|encoder| {
            encoder.insert_debug_marker(&c.replace('\0', ""));
            encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some(&d),
                color_attachments: &[Some(attachment)],
                ..Default::default()
            });
            let to = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: Default::default() };
            encoder.copy_texture_to_buffer(texture.as_image_copy(), to, texture.size());
        });
        println!("{:x?}", gpu.read(&buffer));
        alive.extend(random.bool().then_some((texture, buffer)));
    }
}
