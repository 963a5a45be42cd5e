//! Frames that a debugger could easily show wrongly, or not at all.

use super::gpu::{FORMAT, cleared};
use super::*;

const SHADER: &str = "
@group(0) @binding(0) var<uniform> colour: vec4f;
@vertex fn place(@location(0) corner: vec4f) -> @builtin(position) vec4f { return corner; }
@fragment fn shade() -> @location(0) vec4f { return colour; }
";

/// A pipeline with all that it draws with: three vertices over the whole target, and a colour.
struct Scene {
    pipeline: wgpu::RenderPipeline,
    group: wgpu::BindGroup,
    corners: wgpu::Buffer,
}

impl Scene {
    fn new(gpu: &Gpu, format: TextureFormat, colour: [f32; 4]) -> Self {
        let module = &gpu.wgsl(SHADER);
        let corners = wgpu::VertexBufferLayout {
            array_stride: 16,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &wgpu::vertex_attr_array![0 => Float32x4],
        };
        let pipeline = gpu.render(module, &[Some(corners)], format);
        let colour = gpu.words(&colour.map(f32::to_bits), BufferUsages::UNIFORM);
        let group = gpu.group(&pipeline.get_bind_group_layout(0), &[colour.as_entire_binding()]);
        let corners = [-1.0, -1.0, 0.5, 1.0, 3.0, -1.0, 0.5, 1.0, -1.0, 3.0, 0.5, 1.0];
        Self {
            pipeline,
            group,
            corners: gpu.words(&corners.map(f32::to_bits), BufferUsages::VERTEX),
        }
    }

    /// A command buffer with one pass, in which `draw` finds everything set.
    fn encode(
        &self,
        gpu: &Gpu,
        (label, attachment): (&str, Option<wgpu::RenderPassColorAttachment<'_>>),
        draw: impl FnOnce(&mut wgpu::RenderPass<'_>),
    ) -> wgpu::CommandBuffer {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some(label),
            color_attachments: &[attachment],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass.set_vertex_buffer(0, self.corners.slice(..));
        draw(&mut pass);
        drop(pass);
        encoder.finish()
    }
}

/// Each frame discards its target and then draws on it. If `is_early`, the drawing is encoded
/// before the discard is submitted, which wgpu fails to notice from the second frame on.
pub fn discarding(gpu: Gpu, is_early: bool) {
    // WebGPU does not guarantee this target, so a replay on no GPU cannot make it.
    let required_features = wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
    let desc = wgpu::DeviceDescriptor { required_features, ..Default::default() };
    let (device, queue) = pollster::block_on(gpu.adapter.request_device(&desc)).unwrap();
    let gpu = &Gpu { device, queue, ..gpu };
    let mut desc = gpu.texture_descriptor(TextureFormat::Rg16Float);
    desc.usage |= TextureUsages::STORAGE_BINDING;
    let scene = Scene::new(gpu, desc.format, [0.0, 1.0, 0.0, 1.0]);
    let target = gpu.device.create_texture(&desc);
    let view = target.create_view(&Default::default());
    let with = |load, store| {
        let ops = wgpu::Operations { load, store };
        cleared(&view, 0.0).map(|it| wgpu::RenderPassColorAttachment { ops, ..it })
    };
    let drawing = || {
        let attachment = with(wgpu::LoadOp::Load, wgpu::StoreOp::Store);
        scene.encode(gpu, ("drawing", attachment), |pass| pass.draw(0..3, 0..1))
    };
    let mut next = is_early.then(drawing);
    for _ in 0..3 {
        let attachment = with(wgpu::LoadOp::Clear(wgpu::Color::RED), wgpu::StoreOp::Discard);
        let early = std::mem::replace(&mut next, is_early.then(drawing));
        gpu.queue.submit([scene.encode(gpu, ("discarding", attachment), |_| {})]);
        gpu.queue.submit([early.unwrap_or_else(drawing)]);
        gpu.show(&target);
    }
}

/// A draw with an index past its vertices, and then two encoders that fail and are not submitted.
pub fn broken(gpu: &Gpu) {
    gpu.device.on_uncaptured_error(std::sync::Arc::new(|error| println!("{error}")));
    let (scene, target) = (Scene::new(gpu, FORMAT, [0.0, 1.0, 0.0, 1.0]), gpu.texture(FORMAT));
    let view = target.create_view(&Default::default());
    let indices = gpu.words(&[0, 1, 2, 2, 100, 0], BufferUsages::INDEX);
    gpu.queue.submit([scene.encode(gpu, ("indexed", cleared(&view, 0.0)), |pass| {
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        pass.draw_indexed(0..6, 0, 0..1);
    })]);
    scene.encode(gpu, ("unbound", cleared(&view, 0.0)), |pass| {
        pass.set_bind_group(0, None, &[]);
        pass.draw(0..3, 0..1);
    });
    let desc = wgpu::TextureViewDescriptor { base_mip_level: 9, ..Default::default() };
    let invalid = target.create_view(&desc);
    scene.encode(gpu, ("aimless", cleared(&invalid, 0.0)), |pass| pass.draw(0..3, 0..1));
}

/// A target that is wider than a window, in which one draw leaves a single texel not finite.
pub fn wide(gpu: &Gpu) {
    let mut desc = gpu.texture_descriptor(TextureFormat::R32Float);
    (desc.size.width, desc.size.height) = (2000, 500);
    let view = gpu.device.create_texture(&desc).create_view(&Default::default());
    let scene = Scene::new(gpu, desc.format, [f32::INFINITY; 4]);
    gpu.queue.submit([scene.encode(gpu, ("wide", cleared(&view, 0.25)), |pass| {
        pass.set_scissor_rect(1001, 301, 1, 1);
        pass.draw(0..3, 0..1);
    })]);
}

/// Draws before the near plane, beyond the far one, behind the eye, off to one side, and in view.
pub fn clipping(gpu: &Gpu) {
    let scene = Scene::new(gpu, FORMAT, [0.0, 1.0, 0.0, 1.0]);
    let view = gpu.texture(FORMAT).create_view(&Default::default());
    let places =
        [(0.0, -0.5, 1.0), (0.0, 1.5, 1.0), (0.0, -0.5, -1.0), (9.0, 1.5, 1.0), (0.0, 0.5, 1.0)];
    let corners = places.map(|(right, z, w): (f32, f32, f32)| {
        [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(|[x, y]| [x + right, y, z, w])
    });
    let corners = gpu.words(bytemuck::cast_slice(&corners), BufferUsages::VERTEX);
    gpu.queue.submit([scene.encode(gpu, ("clipping", cleared(&view, 0.0)), |pass| {
        pass.set_vertex_buffer(0, corners.slice(..));
        (0..5).for_each(|draw| pass.draw(draw * 3..draw * 3 + 3, 0..1));
    })]);
}

/// A draw reads the result of an occlusion query, which the frame then uses again for no samples.
pub fn requeried(gpu: &Gpu) {
    let scene = Scene::new(gpu, FORMAT, [0.0; 4]);
    let view = gpu.texture(FORMAT).create_view(&Default::default());
    let queries = passes::query_set(gpu, wgpu::QueryType::Occlusion);
    let count = gpu.buffer(16, BufferUsages::QUERY_RESOLVE | BufferUsages::UNIFORM);
    let group = gpu.group(&scene.pipeline.get_bind_group_layout(0), &[count.as_entire_binding()]);
    for vertices in [3, 0] {
        gpu.submit(|encoder| {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[cleared(&view, 0.0)],
                occlusion_query_set: Some(&queries),
                ..Default::default()
            });
            pass.set_pipeline(&scene.pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.set_vertex_buffer(0, scene.corners.slice(..));
            pass.begin_occlusion_query(0);
            pass.draw(0..vertices, 0..1);
            pass.end_occlusion_query();
        });
        gpu.wait();
        gpu.submit(|encoder| encoder.resolve_query_set(&queries, 0..1, &count, 0));
    }
}

/// Each frame clears the two layers of a texture, to a red that grows by 51 with each pass.
pub fn layered(gpu: &Gpu) {
    let mut desc = gpu.texture_descriptor(FORMAT);
    desc.size.depth_or_array_layers = 2;
    let texture = gpu.device.create_texture(&desc);
    for pass in 0..4 {
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            base_array_layer: pass % 2,
            array_layer_count: Some(1),
            dimension: Some(wgpu::TextureViewDimension::D2),
            ..Default::default()
        });
        gpu.submit(|encoder| gpu::clear(encoder, &view, f64::from(pass + 1) * 0.2));
        if pass % 2 == 1 {
            capture::end_frame(&gpu.queue);
        }
    }
}

/// Each of 70 draws turns one texel green: the first, and then every 41st.
pub fn dotted(gpu: &Gpu) {
    let scene = Scene::new(gpu, FORMAT, [0.0, 1.0, 0.0, 1.0]);
    let view = gpu.texture(FORMAT).create_view(&Default::default());
    gpu.queue.submit([scene.encode(gpu, ("dotted", cleared(&view, 0.0)), |pass| {
        for texel in (0..70).map(|dot| dot * 41) {
            pass.set_scissor_rect(texel % gpu::SIDE, texel / gpu::SIDE, 1, 1);
            pass.draw(0..3, 0..1);
        }
    })]);
}
