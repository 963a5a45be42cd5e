//! Frames in which a pixel meets every outcome, and encoders that wgpu refuses late.

use super::gpu::{FORMAT, cleared};
use super::*;

const DEPTH: TextureFormat = TextureFormat::Depth24PlusStencil8;

pub fn run(gpu: &Gpu) {
    let module = &gpu.wgsl(include_str!("questioned.wgsl"));
    let texture = |label, format, sample_count, usage| {
        let (label, desc) = (Some(label), gpu.texture_descriptor(format));
        gpu.device.create_texture(&wgpu::TextureDescriptor { label, sample_count, usage, ..desc })
    };
    let (drawn, copied) = (TextureUsages::RENDER_ATTACHMENT, TextureUsages::COPY_SRC);
    let usage = drawn | copied | TextureUsages::COPY_DST | TextureUsages::STORAGE_BINDING;
    let canvas = texture("canvas", FORMAT, 1, usage);
    let [samples, depth, resolved] =
        [&texture("samples", FORMAT, 4, drawn), &texture("depth", DEPTH, 4, drawn), &canvas]
            .map(|texture| texture.create_view(&Default::default()));
    let (layers, _last) = layers(gpu);
    let basis = [1.0f32, 2.0, 3.0, 0.0, 4.0, 5.0, 6.0, 0.0, 7.0, 8.0, 9.0, 0.0];
    let reds = [0.2f32, 0.4, 0.6].map(|red| [red, 0.0, 0.0, 1.0]);
    let paint: Vec<_> = basis.iter().chain(reds.as_flattened()).map(|it| it.to_bits()).collect();
    let paint = gpu.words(&paint, BufferUsages::UNIFORM);
    let draws = gpu.words(&[0; 8], BufferUsages::STORAGE | BufferUsages::INDIRECT);
    let (pipeline, compute) = (pipeline(gpu, module), gpu.compute(module, None));
    let group = gpu.group(&pipeline.get_bind_group_layout(0), &[paint.as_entire_binding()]);
    let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
    let stores = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &compute.get_bind_group_layout(0),
        entries: &[
            entry(1, draws.as_entire_binding()),
            entry(2, wgpu::BindingResource::TextureView(&resolved)),
        ],
    });
    let mut bundle =
        gpu.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
            color_formats: &[Some(FORMAT)],
            depth_stencil: Some(wgpu::RenderBundleDepthStencil {
                format: DEPTH,
                depth_read_only: false,
                stencil_read_only: false,
            }),
            sample_count: 4,
            ..Default::default()
        });
    bundle.set_pipeline(&pipeline);
    bundle.set_bind_group(0, &group, &[]);
    bundle.draw(0..3, 2..3);
    let bundle = bundle.finish(&Default::default());
    for _ in 0..3 {
        let size = wgpu::Extent3d { width: 2, height: 3, depth_or_array_layers: 1 };
        let rows = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(8), ..Default::default() };
        gpu.queue.write_texture(canvas.as_image_copy(), &[255; 24], rows, size);
        // It is encoded first, and runs second.
        let mut second = gpu.device.create_command_encoder(&Default::default());
        let colour = cleared(&samples, 0.0).map(|it| wgpu::RenderPassColorAttachment {
            resolve_target: Some(&resolved),
            ops: wgpu::Operations { store: wgpu::StoreOp::Discard, ..it.ops },
            ..it
        });
        let store = wgpu::StoreOp::Store;
        let mut pass = second.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("tests"),
            color_attachments: &[colour],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(1.0), store }),
                stencil_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(7), store }),
            }),
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.push_debug_group("rejected");
        pass.draw(0..3, 0..1);
        pass.set_stencil_reference(7);
        pass.draw(3..6, 0..1);
        pass.draw(0..3, 3..4);
        pass.set_scissor_rect(32, 0, 8, 64);
        pass.draw(0..3, 0..1);
        pass.pop_debug_group();
        pass.set_scissor_rect(0, 0, 48, 64);
        pass.multi_draw_indirect(&draws, 0, 2);
        pass.draw(6..9, 0..1);
        pass.execute_bundles([&bundle]);
        drop(pass);
        let origin = wgpu::Origin3d { x: 0, y: 0, z: 1 };
        let to = wgpu::TexelCopyTextureInfo { mip_level: 1, origin, ..layers.as_image_copy() };
        second.copy_texture_to_texture(canvas.as_image_copy(), to, size);
        let mut first = gpu.device.create_command_encoder(&Default::default());
        let desc = wgpu::ComputePassDescriptor { label: Some("plan"), ..Default::default() };
        let mut pass = first.begin_compute_pass(&desc);
        pass.set_pipeline(&compute);
        pass.set_bind_group(0, &stores, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        gpu.queue.submit([first.finish(), second.finish()]);
        gpu.show(&canvas);
    }
}

/// Two layers of two mip levels, with a view of the last of each.
fn layers(gpu: &Gpu) -> (wgpu::Texture, wgpu::TextureView) {
    let mut desc = gpu.texture_descriptor(FORMAT);
    (desc.label, desc.mip_level_count, desc.size.depth_or_array_layers) = (Some("layers"), 2, 2);
    desc.usage = TextureUsages::COPY_DST | TextureUsages::TEXTURE_BINDING;
    let layers = gpu.device.create_texture(&desc);
    let last = layers.create_view(&wgpu::TextureViewDescriptor {
        label: Some("last"),
        base_mip_level: 1,
        base_array_layer: 1,
        ..Default::default()
    });
    (layers, last)
}

fn pipeline(gpu: &Gpu, module: &wgpu::ShaderModule) -> wgpu::RenderPipeline {
    let face =
        wgpu::StencilFaceState { compare: wgpu::CompareFunction::Equal, ..Default::default() };
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        primitive: wgpu::PrimitiveState { cull_mode: Some(wgpu::Face::Back), ..Default::default() },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::LessEqual),
            stencil: wgpu::StencilState { front: face, back: face, read_mask: 255, write_mask: 0 },
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count: 4, ..Default::default() },
        multiview_mask: None,
        cache: None,
    })
}

/// One error comes at `finish` and one at `submit`. Each has its cause amid harmless calls.
pub fn refused(gpu: &Gpu) {
    gpu.device.on_uncaptured_error(std::sync::Arc::new(|error| println!("{error}")));
    gpu.submit(|encoder| {
        let view = gpu.texture(FORMAT).create_view(&Default::default());
        encoder.push_debug_group("outer");
        let color_attachments = &[cleared(&view, 0.0)];
        let desc = wgpu::RenderPassDescriptor { color_attachments, ..Default::default() };
        let mut pass = encoder.begin_render_pass(&desc);
        pass.push_debug_group("inner");
        for width in [1, 2, 3, 400, 5] {
            pass.set_scissor_rect(0, 0, width, 1);
        }
        pass.pop_debug_group();
        drop(pass);
        encoder.pop_debug_group();
    });
    let buffers = [(); 3].map(|()| gpu.buffer(16, BufferUsages::COPY_DST));
    let lists = [&buffers[..1], &buffers].map(|buffers| {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        (0..).zip(buffers).for_each(|(at, buffer)| encoder.clear_buffer(buffer, at * 4, None));
        encoder.finish()
    });
    buffers[1].destroy();
    gpu.queue.submit(lists);
}
