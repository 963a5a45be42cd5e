//! Raises an error that only one of its instance's flags brings about.

use std::sync::Arc;

use wgpu::*;

fn main() {
    // One that is only looked at must not take the trace's name.
    drop(Instance::default());

    let mut desc = InstanceDescriptor::new_without_display_handle();
    desc.backends = Backends::VULKAN;
    desc.flags |= InstanceFlags::STRICT_WEBGPU_COMPLIANCE;
    let instance = Instance::new(desc);
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    device.on_uncaptured_error(Arc::new(|error| println!("{error}")));
    let texture = device.create_texture(&TextureDescriptor {
        label: None,
        size: Extent3d::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: TextureFormat::Rgba8Unorm,
        usage: TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    // SAFETY: Nothing reads the texture.
    let load = LoadOp::DontCare(unsafe { LoadOpDontCare::enabled() });
    let attachment = RenderPassColorAttachment {
        view: &texture.create_view(&Default::default()),
        depth_slice: None,
        resolve_target: None,
        ops: Operations { load, store: StoreOp::Store },
    };
    let mut encoder = device.create_command_encoder(&Default::default());
    let color_attachments = &[Some(attachment)];
    encoder.begin_render_pass(&RenderPassDescriptor { color_attachments, ..Default::default() });
    queue.submit([encoder.finish()]);
}
