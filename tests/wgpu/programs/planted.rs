//! Three frames with four bugs: a mesh with a zero scale, a NaN in an HDR target, a slow pass, and
//! an upload past a buffer's end.

use super::gpu::{buffer_type, cleared};
use super::*;

/// Colour, light, scale and place. The second has no scale, and the third no light to normalise.
const OBJECTS: [[f32; 10]; 3] = [
    [4.0, 2.0, 0.5, 1.0, 0.0, 0.0, 1.0, 0.75, 0.0, 0.0],
    [0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, -0.5, 0.5],
    [1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.25, 0.5, -0.5],
];

pub fn run(gpu: &Gpu) {
    gpu.device.on_uncaptured_error(std::sync::Arc::new(|error| println!("{error}")));
    let source = wgpu::ShaderSource::Wgsl(include_str!("planted.wgsl").into());
    let desc = wgpu::ShaderModuleDescriptor { label: Some("lighting"), source };
    let module = &gpu.device.create_shader_module(desc);
    let desc = gpu.texture_descriptor(TextureFormat::Rgba16Float);
    let usage = TextureUsages::RENDER_ATTACHMENT;
    let hdr =
        gpu.device.create_texture(&wgpu::TextureDescriptor { label: Some("hdr"), usage, ..desc });
    let objects = gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("objects"),
        size: 3 * 256,
        usage: BufferUsages::UNIFORM | BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    let uniform = buffer_type(wgpu::BufferBindingType::Uniform, true);
    let layout = gpu.layout(wgpu::ShaderStages::VERTEX_FRAGMENT, &[(uniform, 0)]);
    let one = wgpu::BufferBinding { buffer: &objects, offset: 0, size: wgpu::BufferSize::new(48) };
    let group = gpu.group(&layout, &[wgpu::BindingResource::Buffer(one)]);
    let pipeline = pipeline(gpu, module, &layout);
    let corners = [-1.0f32, -1.0, 1.0, -1.0, 1.0, 1.0, -1.0, 1.0].map(f32::to_bits);
    let corners = gpu.words(&corners, BufferUsages::VERTEX);
    let indices = gpu.words(&[0, 1, 2, 0, 2, 3], BufferUsages::INDEX);
    let compute = gpu.compute(module, None);
    let passes = [("particles", 1), ("blur", 20_000), ("exposure", 1)].map(|(label, rounds)| {
        let rounds = gpu.words(&[rounds; 65], BufferUsages::STORAGE);
        let entries = &[wgpu::BindGroupEntry { binding: 1, resource: rounds.as_entire_binding() }];
        let layout = &compute.get_bind_group_layout(0);
        (
            label,
            gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries,
            }),
        )
    });
    for frame in 0..3 {
        for (offset, object) in (0..).step_by(256).zip(&OBJECTS) {
            gpu.queue.write_buffer(&objects, offset, bytemuck::cast_slice(object));
        }
        if frame == 2 {
            gpu.queue.write_buffer(&objects, 3 * 256, bytemuck::cast_slice(&OBJECTS[0]));
        }
        gpu.submit(|encoder| {
            let view = hdr.create_view(&Default::default());
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("scene"),
                color_attachments: &[cleared(&view, f64::from(frame))],
                ..Default::default()
            });
            pass.set_pipeline(&pipeline);
            pass.set_vertex_buffer(0, corners.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            for offset in [0, 256, 512] {
                pass.set_bind_group(0, &group, &[offset]);
                pass.draw_indexed(0..6, 0, 0..1);
            }
            drop(pass);
            for (label, group) in &passes {
                let desc = wgpu::ComputePassDescriptor { label: Some(label), ..Default::default() };
                let mut pass = encoder.begin_compute_pass(&desc);
                pass.set_pipeline(&compute);
                pass.set_bind_group(0, group, &[]);
                pass.dispatch_workgroups(32, 1, 1);
            }
        });
        capture::end_frame(&gpu.queue);
    }
}

fn pipeline(
    gpu: &Gpu,
    module: &wgpu::ShaderModule,
    layout: &wgpu::BindGroupLayout,
) -> wgpu::RenderPipeline {
    let corners = wgpu::VertexBufferLayout {
        array_stride: 8,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2],
    };
    let bind_group_layouts = &[Some(layout)];
    let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("lit"),
        layout: Some(&gpu.device.create_pipeline_layout(&layout)),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(corners)],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(TextureFormat::Rgba16Float.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}
