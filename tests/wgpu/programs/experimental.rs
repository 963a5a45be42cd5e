//! What lavapipe lacks, on the noop backend, which validates every call and draws nothing.

use wgpu::{AccelerationStructureFlags as Flags, BindingResource, BindingType, ShaderStages};

use super::gpu::{FORMAT, STORAGE, buffer_type, cleared};
use super::*;

pub fn run(gpu: &Gpu) {
    bindings(gpu, &acceleration_structures(gpu));
    mesh_shading(gpu);
    compute_statistics(gpu);
    assert_eq!(gpu.read(&gpu.words(&[3], BufferUsages::empty())), [3]);
}

fn acceleration_structures(gpu: &Gpu) -> wgpu::Tlas {
    let (label, update_mode) = (Some("scene"), wgpu::AccelerationStructureUpdateMode::Build);
    let flags = wgpu::AccelerationStructureGeometryFlags::OPAQUE;
    let triangles = wgpu::BlasTriangleGeometrySizeDescriptor {
        vertex_format: wgpu::VertexFormat::Float32x3,
        vertex_count: 3,
        index_format: Some(wgpu::IndexFormat::Uint32),
        index_count: Some(3),
        flags,
    };
    let boxes = wgpu::BlasAABBGeometrySizeDescriptor { primitive_count: 1, flags };
    let desc = wgpu::CreateBlasDescriptor { label, flags: Flags::ALLOW_COMPACTION, update_mode };
    let [mesh, volume] = [
        wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors: vec![triangles.clone()] },
        wgpu::BlasGeometrySizeDescriptors::AABBs { descriptors: vec![boxes.clone()] },
    ]
    .map(|sizes| gpu.device.create_blas(&desc, sizes));
    let desc =
        wgpu::CreateTlasDescriptor { label, max_instances: 3, flags: Flags::empty(), update_mode };
    let mut tlas = gpu.device.create_tlas(&desc);
    let transform = std::array::from_fn(|at| at as f32);
    tlas[1] = Some(by_major!(
        wgpu::TlasInstance::new(&mesh, transform, 7, 0xff),
        wgpu::TlasInstance::from_blas_transformed(&mesh, transform)
    ));
    let input = &gpu.words(&[0; 12], BufferUsages::BLAS_INPUT);
    let triangles = wgpu::BlasGeometries::TriangleGeometries(vec![wgpu::BlasTriangleGeometry {
        size: &triangles,
        vertex_buffer: input,
        first_vertex: 0,
        vertex_stride: 12,
        index_buffer: Some(input),
        first_index: Some(0),
        transform_buffer: None,
        transform_buffer_offset: None,
    }]);
    let boxes = wgpu::BlasAabbGeometry {
        size: &boxes,
        stride: 24,
        aabb_buffer: input,
        primitive_offset: 0,
    };
    let builds = [
        wgpu::BlasBuildEntry { blas: &mesh, geometry: triangles },
        wgpu::BlasBuildEntry {
            blas: &volume,
            geometry: wgpu::BlasGeometries::AabbGeometries(vec![boxes]),
        },
    ];
    gpu.submit(|encoder| encoder.build_acceleration_structures(&builds, [&tlas]));
    // SAFETY: all were built above. The noop backend does not note that itself.
    gpu.submit(|encoder| unsafe {
        encoder.mark_acceleration_structures_built([&mesh, &volume], [&tlas])
    });
    mesh.prepare_compaction_async(|outcome| println!("compactable: {outcome:?}"));
    gpu.wait();
    println!("{} {:?}", mesh.ready_for_compaction(), gpu.queue.compact_blas(&mesh).handle());
    tlas
}

fn video(gpu: &Gpu, plane: &wgpu::TextureView) -> wgpu::ExternalTexture {
    let desc = wgpu::ExternalTextureDescriptor {
        label: None,
        width: 64,
        height: 64,
        format: wgpu::ExternalTextureFormat::Rgba,
        yuv_conversion_matrix: [1.0; 16],
        gamut_conversion_matrix: [2.0; 9],
        src_transfer_function: Default::default(),
        dst_transfer_function: Default::default(),
        sample_transform: [3.0; 6],
        load_transform: [4.0; 6],
    };
    gpu.device.create_external_texture(&desc, &[plane])
}

/// Three dispatches use a structure and an external texture. The first has a frame to itself, and
/// the structure is built again between the other two. The external texture is then destroyed.
pub fn rebuilt(gpu: &Gpu) {
    let tlas = acceleration_structures(gpu);
    let video = video(gpu, &gpu.texture(FORMAT).create_view(&Default::default()));
    let structure = BindingType::AccelerationStructure { vertex_return: false };
    let layout =
        gpu.layout(ShaderStages::COMPUTE, &[(structure, 0), (BindingType::ExternalTexture, 0)]);
    let group = gpu.group(&layout, &[tlas.as_binding(), BindingResource::ExternalTexture(&video)]);
    let module = gpu.wgsl(
        "@group(0) @binding(1) var video: texture_external;
        @compute @workgroup_size(1) fn main() { _ = textureLoad(video, vec2u()); }",
    );
    let pipeline = gpu.compute(&module, Some(&gpu.pipeline_layout(&[Some(&layout)])));
    let dispatch = |encoder: &mut wgpu::CommandEncoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.set_immediates(0, &[0; 4]);
        pass.dispatch_workgroups(1, 1, 1);
    };
    gpu.submit(dispatch);
    capture::end_frame(&gpu.queue);
    gpu.submit(dispatch);
    gpu.submit(|encoder| encoder.build_acceleration_structures([], [&tlas]));
    gpu.submit(dispatch);
    video.destroy();
}

fn bindings(gpu: &Gpu, tlas: &wgpu::Tlas) {
    let view = &gpu.texture(FORMAT).create_view(&Default::default());
    let sampler = &gpu.device.create_sampler(&Default::default());
    let buffer = gpu.words(&[0], BufferUsages::STORAGE);
    let video = video(gpu, view);
    let texture = BindingType::Texture {
        sample_type: Default::default(),
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let structure = BindingType::AccelerationStructure { vertex_return: false };
    let arrays = [
        texture,
        BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        buffer_type(STORAGE, false),
        structure,
    ];
    gpu.group(
        &gpu.layout(ShaderStages::COMPUTE, &arrays.map(|ty| (ty, 2))),
        &[
            BindingResource::TextureViewArray(&[view, view]),
            BindingResource::SamplerArray(&[sampler, sampler]),
            BindingResource::BufferArray(&[
                buffer.as_entire_buffer_binding(),
                buffer.as_entire_buffer_binding(),
            ]),
            BindingResource::AccelerationStructureArray(&[tlas, tlas]),
        ],
    );
    let layout =
        gpu.layout(ShaderStages::COMPUTE, &[(structure, 0), (BindingType::ExternalTexture, 0)]);
    gpu.group(&layout, &[tlas.as_binding(), BindingResource::ExternalTexture(&video)]);
    video.destroy();
}

fn mesh_shading(gpu: &Gpu) {
    let module = &gpu.wgsl(include_str!("mesh.wgsl"));
    let pipeline = gpu.device.create_mesh_pipeline(&wgpu::MeshPipelineDescriptor {
        label: None,
        layout: None,
        task: None,
        mesh: wgpu::MeshState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
        },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        multiview: None,
        cache: None,
    });
    let view = gpu.texture(FORMAT).create_view(&Default::default());
    let indirect = &gpu.words(&[1; 3], BufferUsages::INDIRECT);
    gpu.submit(|encoder| {
        let color_attachments = &[cleared(&view, 0.0)];
        let desc = wgpu::RenderPassDescriptor { color_attachments, ..Default::default() };
        let mut pass = encoder.begin_render_pass(&desc);
        pass.set_pipeline(&pipeline);
        pass.draw_mesh_tasks(1, 2, 3);
        pass.draw_mesh_tasks_indirect(indirect, 0);
        pass.multi_draw_mesh_tasks_indirect(indirect, 0, 1);
        pass.multi_draw_mesh_tasks_indirect_count(indirect, 0, indirect, 0, 1);
    });
}

/// With wgpu 30, this crashes lavapipe 22.
fn compute_statistics(gpu: &Gpu) {
    let kinds = wgpu::PipelineStatisticsTypes::COMPUTE_SHADER_INVOCATIONS;
    let queries = passes::query_set(gpu, wgpu::QueryType::PipelineStatistics(kinds));
    gpu.submit(|encoder| {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.begin_pipeline_statistics_query(&queries, 0);
        pass.end_pipeline_statistics_query();
    });
}

/// What wgpu 31 added.
pub fn newest(gpu: &Gpu) {
    since_31! {
        let module = &gpu.wgsl(include_str!("rays.wgsl"));
        let stage = || wgpu::RayTracingStage {
            module,
            entry_point: None,
            compilation_options: Default::default(),
        };
        let pipeline = gpu.device.create_ray_tracing_pipeline(&wgpu::RayTracingPipelineDescriptor {
            label: None,
            layout: None,
            ray_generation: stage(),
            miss: stage(),
            intersections: &[wgpu::RayTracingIntersectionDescriptor::Triangle {
                closest_hit: stage(),
                any_hit: None,
            }],
            max_recursion_depth: 1,
            cache: None,
        });
        let uniform = gpu.words(&[0], BufferUsages::UNIFORM | BufferUsages::STORAGE);
        let group = gpu.group(&pipeline.get_bind_group_layout(0), &[uniform.as_entire_binding()]);
        gpu.submit(|encoder| {
            let mut pass = encoder.begin_ray_tracing_pass(&Default::default());
            pass.push_debug_group("rays");
            pass.insert_debug_marker("start");
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.set_immediates(0, &[0; 4]);
            pass.trace_rays(1, 1, 1);
            pass.trace_rays_indirect(&gpu.words(&[1; 3], BufferUsages::INDIRECT), 0);
            pass.pop_debug_group();
        });
        let reader = "@group(0) @binding(0) var<uniform> seed: u32;
            @compute @workgroup_size(1) fn main() { _ = seed; }";
        let reader = gpu.compute(&gpu.wgsl(reader), None);
        let group = gpu.group(&reader.get_bind_group_layout(0), &[uniform.as_entire_binding()]);
        gpu.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&reader);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
        });
        let desc = wgpu::RenderBundleEncoderDescriptor {
            color_formats: &[Some(FORMAT)],
            sample_count: 1,
            ..Default::default()
        };
        let mut bundle = gpu.device.create_render_bundle_encoder(&desc);
        bundle.push_debug_group("bundled");
        bundle.insert_debug_marker("start");
        bundle.pop_debug_group();
        bundle.finish(&Default::default());
        // SAFETY: nothing reads the texture.
        unsafe { gpu.texture(FORMAT).mark_externally_initialized() };
    }
    assert_eq!(gpu.read(&gpu.words(&[3], BufferUsages::empty())), [3]);
}
