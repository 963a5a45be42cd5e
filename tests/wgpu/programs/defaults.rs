//! Passes wgpu's own default of every class that the description marks `@default`. Many of the
//! calls are invalid, which does not matter to the trace.

use std::sync::Arc;

use super::gpu::FORMAT;
use super::*;

fn default<T: Default>() -> T {
    T::default()
}

pub fn run() {
    let Gpu { instance, adapter, .. } = Gpu::new(Backends::NOOP);
    let (device, queue) = pollster::block_on(adapter.request_device(&default())).unwrap();
    let gpu = Gpu { instance, adapter, device, queue };
    let device = &gpu.device;
    device.on_uncaptured_error(Arc::new(drop));
    let (texture, buffer) = (gpu.texture(FORMAT), gpu.buffer(4, BufferUsages::COPY_DST));
    let view = &texture.create_view(&default());
    drop(device.create_sampler(&default()));
    let module = &gpu.wgsl("");
    // SAFETY: the descriptor holds no shader.
    drop(unsafe { device.create_shader_module_passthrough(default()) });
    let blend = Some(wgpu::BlendState { color: default(), alpha: default() });
    drop(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&default())),
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: default(),
            buffers: &[],
        },
        primitive: default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: FORMAT,
            depth_write_enabled: None,
            depth_compare: None,
            stencil: default(),
            bias: default(),
        }),
        multisample: default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: default(),
            targets: &[Some(wgpu::ColorTargetState { blend, ..FORMAT.into() })],
        }),
        multiview_mask: None,
        cache: None,
    }));
    let (color_formats, sample_count) = (&[Some(FORMAT)], 1);
    let desc = wgpu::RenderBundleEncoderDescriptor { color_formats, sample_count, ..default() };
    device.create_render_bundle_encoder(&desc).finish(&default());

    let mut encoder = device.create_command_encoder(&default());
    let source = wgpu::TexelCopyTextureInfo { origin: default(), ..texture.as_image_copy() };
    let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: default() };
    encoder.copy_texture_to_buffer(source, destination, default());
    encoder.clear_texture(&texture, &default());
    encoder.begin_compute_pass(&default());
    since_31! { encoder.begin_ray_tracing_pass(&default()); }
    encoder.begin_render_pass(&default());
    let (depth_ops, stencil_ops) = (Some(default()), Some(default()));
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: default(),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops,
            stencil_ops,
        }),
        ..default()
    });
}
