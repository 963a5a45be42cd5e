//! Three frames of two textured cubes, which need a depth test where they meet.

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingResource, BufferUsages, TextureFormat, TextureUsages};

use crate::gpu::{FORMAT, Gpu, begin_frame};

const SIZE: [u32; 2] = [512, 384];
const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub fn run(gpu: &Gpu) -> anyhow::Result<Vec<u8>> {
    let buffer = |label, contents, usage| {
        gpu.device.create_buffer_init(&BufferInitDescriptor { label: Some(label), contents, usage })
    };
    let corners = [0.0f32, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0];
    let corners = buffer("corners", bytemuck::cast_slice(&corners), BufferUsages::VERTEX);
    let indices =
        buffer("indices", bytemuck::cast_slice(&[0u16, 1, 2, 2, 1, 3]), BufferUsages::INDEX);
    let turn = buffer("turn", &[0; 16], BufferUsages::UNIFORM | BufferUsages::COPY_DST);
    let pipeline = pipeline(&gpu.device);
    let checks = checks(gpu).create_view(&Default::default());
    let sampler = gpu.device.create_sampler(&Default::default());
    let group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("scene"),
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[
            wgpu::BindGroupEntry { binding: 0, resource: turn.as_entire_binding() },
            wgpu::BindGroupEntry { binding: 1, resource: BindingResource::TextureView(&checks) },
            wgpu::BindGroupEntry { binding: 2, resource: BindingResource::Sampler(&sampler) },
        ],
    });
    let canvas = gpu.canvas(SIZE);
    let color = canvas.create_view(&Default::default());
    let depth = gpu.texture("depth", SIZE, DEPTH, TextureUsages::RENDER_ATTACHMENT);
    let depth = depth.create_view(&Default::default());

    let mut frames = Vec::new();
    for angle in [0.4f32, 0.9, 1.4] {
        gpu.queue.write_buffer(&turn, 0, &angle.to_ne_bytes());
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = begin_frame(&mut encoder, &color, Some(&depth));
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.set_vertex_buffer(0, corners.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint16);
        pass.draw_indexed(0..6, 0, 0..12);
        drop(pass);
        frames.extend(gpu.read_canvas(encoder, &canvas)?);
    }
    Ok(frames)
}

fn checks(gpu: &Gpu) -> wgpu::Texture {
    let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    let texture = gpu.texture("checks", [8, 8], TextureFormat::R8Unorm, usage);
    let texels: Vec<u8> =
        (0..64).map(|at| if (at + at / 8) % 2 == 0 { 255 } else { 150 }).collect();
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(8), ..Default::default() };
    gpu.queue.write_texture(texture.as_image_copy(), &texels, layout, texture.size());
    texture
}

fn pipeline(device: &wgpu::Device) -> wgpu::RenderPipeline {
    let module = &device.create_shader_module(wgpu::include_wgsl!("cubes.wgsl"));
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("cubes"),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(wgpu::VertexBufferLayout {
                array_stride: 8,
                step_mode: wgpu::VertexStepMode::Vertex,
                attributes: &wgpu::vertex_attr_array![0 => Float32x2],
            })],
        },
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
