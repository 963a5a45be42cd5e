//! Every command of compute passes, render passes and bundles that lavapipe can run.

use wgpu::{IndexFormat, PipelineStatisticsTypes as Statistics, QueryType, ShaderStages};

use super::gpu::{FORMAT, STORAGE, buffer_type, cleared};
use super::*;

const DEPTH: TextureFormat = TextureFormat::Depth24PlusStencil8;

struct Scene {
    layout: wgpu::PipelineLayout,
    module: wgpu::ShaderModule,
    group: wgpu::BindGroup,
    sums: wgpu::Buffer,
    corners: wgpu::Buffer,
    indices: wgpu::Buffer,
    /// Arguments that suit a draw and an indexed draw, and from byte 20 a dispatch or a count.
    indirect: wgpu::Buffer,
}

pub fn run(gpu: &Gpu) {
    let types = [
        (buffer_type(wgpu::BufferBindingType::Uniform, true), 0),
        (buffer_type(STORAGE, false), 0),
    ];
    let group_layout = gpu.layout(ShaderStages::FRAGMENT | ShaderStages::COMPUTE, &types);
    let tints = gpu.words(&[&[0; 64][..], &[200, 100, 50, 255]].concat(), BufferUsages::UNIFORM);
    let tint = wgpu::BufferBinding { buffer: &tints, offset: 0, size: 16.try_into().ok() };
    let sums = gpu.words(&[0; 4], BufferUsages::STORAGE);
    let scene = Scene {
        layout: gpu.pipeline_layout(&[Some(&group_layout), None]),
        module: gpu.wgsl(include_str!("passes.wgsl")),
        group: gpu
            .group(&group_layout, &[wgpu::BindingResource::Buffer(tint), sums.as_entire_binding()]),
        sums,
        corners: gpu.words(&[9, 9, 0, 0, 1, 0, 0, 1], BufferUsages::VERTEX),
        indices: gpu.words(&[0, 1, 2, 9], BufferUsages::INDEX),
        indirect: gpu.words(&[3, 1, 0, 0, 0, 1, 1, 1], BufferUsages::INDIRECT),
    };
    compute(gpu, &scene);
    render(gpu, &scene);
}

pub fn query_set(gpu: &Gpu, ty: QueryType) -> wgpu::QuerySet {
    gpu.device.create_query_set(&wgpu::QuerySetDescriptor { label: Some("queries"), ty, count: 1 })
}

fn show_query(gpu: &Gpu, queries: &wgpu::QuerySet) {
    let result = gpu.buffer(8, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
    gpu.submit(|encoder| encoder.resolve_query_set(queries, 0..1, &result, 0));
    println!("query {:?}", gpu.read(&result));
}

fn compute(gpu: &Gpu, scene: &Scene) {
    let pipeline = gpu.compute(&scene.module, Some(&scene.layout));
    pipeline.get_bind_group_layout(0);
    gpu.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.push_debug_group("sums");
        pass.insert_debug_marker("start");
        let state = wgpu::BufferUses::STORAGE_READ_WRITE;
        pass.transition_resources(
            [wgpu::BufferTransition { buffer: &scene.sums, state }].into_iter(),
            [].into_iter(),
        );
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(1, None, &[]);
        pass.set_bind_group(0, &scene.group, &[256]);
        pass.set_immediates(0, &5u32.to_ne_bytes());
        pass.dispatch_workgroups(3, 1, 1);
        pass.dispatch_workgroups_indirect(&scene.indirect, 20);
        pass.pop_debug_group();
    });
    assert_eq!(gpu.read(&scene.sums), [410, 205, 205, 0]);
}

/// What passes and bundles have in common. Each draw goes to the next column.
macro_rules! draw_every_way {
    ($pass:ident, $pipeline:expr, $scene:expr, $column:ident) => {
        $pass.set_pipeline($pipeline);
        $pass.set_bind_group(1, None, &[]);
        $pass.set_bind_group(0, &$scene.group, &[256]);
        $pass.set_vertex_buffer(0, $scene.corners.slice(8..));
        $pass.set_vertex_buffer(1, None);
        $pass.set_index_buffer($scene.indices.slice(..12), IndexFormat::Uint32);
        $pass.set_immediates(0, &$column());
        $pass.draw(0..3, 0..1);
        $pass.set_immediates(0, &$column());
        $pass.draw_indexed(0..3, 0, 0..1);
        $pass.set_immediates(0, &$column());
        $pass.draw_indirect(&$scene.indirect, 0);
        $pass.set_immediates(0, &$column());
        $pass.draw_indexed_indirect(&$scene.indirect, 0);
    };
}

fn render(gpu: &Gpu, scene: &Scene) {
    let pipeline = render_pipeline(gpu, scene);
    pipeline.get_bind_group_layout(0);
    let mut columns = 0u32..;
    let mut column = || columns.next().unwrap().to_ne_bytes();
    let mut bundle =
        gpu.device.create_render_bundle_encoder(&wgpu::RenderBundleEncoderDescriptor {
            label: Some("four draws"),
            color_formats: &[Some(FORMAT), None],
            depth_stencil: Some(wgpu::RenderBundleDepthStencil {
                format: DEPTH,
                depth_read_only: false,
                stencil_read_only: false,
            }),
            sample_count: 1,
            multiview: None,
        });
    draw_every_way!(bundle, &pipeline, scene, column);
    let bundle = bundle.finish(&Default::default());

    let [color, depth] =
        [FORMAT, DEPTH].map(|format| gpu.texture(format).create_view(&Default::default()));
    let visible = query_set(gpu, QueryType::Occlusion);
    let counted =
        query_set(gpu, QueryType::PipelineStatistics(Statistics::VERTEX_SHADER_INVOCATIONS));
    gpu.submit(|encoder| {
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[cleared(&color, 0.0), None],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(1.0),
                    ..Default::default()
                }),
                stencil_ops: Some(wgpu::Operations {
                    load: wgpu::LoadOp::Clear(3),
                    ..Default::default()
                }),
            }),
            occlusion_query_set: Some(&visible),
            ..Default::default()
        });
        pass.push_debug_group("columns");
        pass.insert_debug_marker("start");
        pass.set_viewport(0.0, 2.0, 64.0, 60.0, 0.0, 1.0);
        pass.set_scissor_rect(0, 4, 64, 60);
        pass.set_blend_constant(wgpu::Color { r: 1.0, g: 0.5, b: 0.25, a: 1.0 });
        pass.set_stencil_reference(3);
        pass.execute_bundles([&bundle]);
        pass.begin_occlusion_query(0);
        pass.begin_pipeline_statistics_query(&counted, 0);
        draw_every_way!(pass, &pipeline, scene, column);
        pass.end_pipeline_statistics_query();
        pass.end_occlusion_query();
        let indirect = &scene.indirect;
        pass.set_immediates(0, &column());
        pass.multi_draw_indirect(indirect, 0, 1);
        pass.set_immediates(0, &column());
        pass.multi_draw_indexed_indirect(indirect, 0, 1);
        pass.set_immediates(0, &column());
        pass.multi_draw_indirect_count(indirect, 0, indirect, 20, 1);
        pass.set_immediates(0, &column());
        pass.multi_draw_indexed_indirect_count(indirect, 0, indirect, 20, 1);
        pass.pop_debug_group();
    });
    let pixels = gpu.show(color.texture());
    let drawn = pixels[60 * 64..][..64].iter().step_by(4).filter(|&&pixel| pixel != pixels[0]);
    assert_eq!(drawn.count(), 12);
    show_query(gpu, &visible);
    show_query(gpu, &counted);
}

fn render_pipeline(gpu: &Gpu, scene: &Scene) -> wgpu::RenderPipeline {
    let desc = wgpu::PipelineCacheDescriptor { label: None, data: None, fallback: true };
    // SAFETY: the cache starts empty.
    let cache = unsafe { gpu.device.create_pipeline_cache(&desc) };
    let face =
        wgpu::StencilFaceState { compare: wgpu::CompareFunction::LessEqual, ..Default::default() };
    let scaled =
        wgpu::BlendComponent { src_factor: wgpu::BlendFactor::Constant, ..Default::default() };
    let blend = Some(wgpu::BlendState { color: scaled, alpha: scaled });
    gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("columns"),
        layout: Some(&scene.layout),
        vertex: wgpu::VertexState {
            module: &scene.module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[
                Some(wgpu::VertexBufferLayout {
                    array_stride: 8,
                    step_mode: wgpu::VertexStepMode::Vertex,
                    attributes: &wgpu::vertex_attr_array![0 => Uint32x2],
                }),
                None,
            ],
        },
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Less),
            stencil: wgpu::StencilState { front: face, back: face, read_mask: 0xff, write_mask: 0 },
            bias: Default::default(),
        }),
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &scene.module,
            entry_point: Some("shade"),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[("gain", 0.5)],
                ..Default::default()
            },
            targets: &[Some(wgpu::ColorTargetState { blend, ..FORMAT.into() }), None],
        }),
        multiview_mask: None,
        cache: Some(&cache),
    })
}
