// Written by apic. Do not edit.

//! A wrapper for each kind of object, with the methods that need no glue.

use bumpalo::Bump;

use crate::glue::{self, Dispatch, Tag, Wrapped, keep};
use crate::{command, real, shared, write};

/// Records the calls to a [`wgpu::BindGroupLayout`].
#[derive(Debug)]
pub struct BindGroupLayout {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::BindGroupLayout,
}

impl BindGroupLayout {
    pub const DROP: u16 = command::BIND_GROUP_LAYOUT_DROP;

    pub fn new(tag: Tag, real: wgpu::BindGroupLayout) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::BindGroupLayout) -> wgpu::custom::DispatchBindGroupLayout {
        wgpu::custom::DispatchBindGroupLayout::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(BindGroupLayout, wgpu::custom::DispatchBindGroupLayout, wgpu::BindGroupLayout, wgpu::BindGroupLayout);

impl wgpu::custom::BindGroupLayoutInterface for BindGroupLayout {}

/// Records the calls to a [`wgpu::BindGroup`].
#[derive(Debug)]
pub struct BindGroup {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::BindGroup,
}

impl BindGroup {
    pub const DROP: u16 = command::BIND_GROUP_DROP;

    pub fn new(tag: Tag, real: wgpu::BindGroup) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::BindGroup) -> wgpu::custom::DispatchBindGroup {
        wgpu::custom::DispatchBindGroup::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(BindGroup, wgpu::custom::DispatchBindGroup, wgpu::BindGroup, wgpu::BindGroup);

impl wgpu::custom::BindGroupInterface for BindGroup {}

/// Records the calls to a [`wgpu::PipelineLayout`].
#[derive(Debug)]
pub struct PipelineLayout {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::PipelineLayout,
}

impl PipelineLayout {
    pub const DROP: u16 = command::PIPELINE_LAYOUT_DROP;

    pub fn new(tag: Tag, real: wgpu::PipelineLayout) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::PipelineLayout) -> wgpu::custom::DispatchPipelineLayout {
        wgpu::custom::DispatchPipelineLayout::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(PipelineLayout, wgpu::custom::DispatchPipelineLayout, wgpu::PipelineLayout, wgpu::PipelineLayout);

impl wgpu::custom::PipelineLayoutInterface for PipelineLayout {}

/// Records the calls to a [`wgpu::Buffer`].
#[derive(Debug)]
pub struct Buffer {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: glue::Buffer,
}

impl Buffer {
    pub const DROP: u16 = command::BUFFER_DROP;

    pub fn new(tag: Tag, real: glue::Buffer) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: glue::Buffer) -> wgpu::custom::DispatchBuffer {
        wgpu::custom::DispatchBuffer::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(Buffer, wgpu::custom::DispatchBuffer, wgpu::Buffer, wgpu::Buffer);

/// The generated part of `BufferInterface`, for the `impl` that glue writes.
macro_rules! buffer_methods {
    () => {
        fn unmap(&self) {
            let _turn = self.tag.take_turn();
            self.tag.record(command::BUFFER_UNMAP, |_| {});
            self.real.unmap();
        }

        fn destroy(&self) {
            let _turn = self.tag.take_turn();
            self.tag.record(command::BUFFER_DESTROY, |_| {});
            self.real.destroy();
        }
    };
}

/// Records the calls to a [`wgpu::RenderBundleEncoder`].
#[derive(Debug)]
pub struct RenderBundleEncoder {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: glue::RenderBundleEncoder,
}

impl RenderBundleEncoder {
    pub const DROP: u16 = command::RENDER_BUNDLE_ENCODER_DROP;

    pub fn new(tag: Tag, real: glue::RenderBundleEncoder) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: glue::RenderBundleEncoder) -> wgpu::custom::DispatchRenderBundleEncoder {
        wgpu::custom::DispatchRenderBundleEncoder::custom(Self::new(tag, real))
    }
}

/// The generated part of `RenderBundleEncoderInterface`, for the `impl` that glue writes.
macro_rules! render_bundle_encoder_methods {
    () => {
        fn set_pipeline(&mut self, pipeline: &wgpu::custom::DispatchRenderPipeline) {
            let pipeline = pipeline.wrapper();
            self.tag.record_local(command::RENDER_BUNDLE_ENCODER_SET_PIPELINE, |out| {
                out.handle(pipeline.id());
            });
            self.real.get().set_pipeline(pipeline.real());
        }

        fn set_bind_group(
            &mut self,
            index: u32,
            bind_group: Option<&wgpu::custom::DispatchBindGroup>,
            offsets: &[u32],
        ) {
            let bind_group = bind_group.map(Dispatch::wrapper);
            self.tag.record_local(command::RENDER_BUNDLE_ENCODER_SET_BIND_GROUP, |out| {
                out.u32(index);
                out.option(&bind_group, |out, item| out.handle(item.id()));
                out.list(offsets.iter(), |out, item| out.u32(*item));
            });
            self.real.get().set_bind_group(index, bind_group.as_ref().map(|item| item.real()), offsets);
        }

        fn set_immediates(&mut self, offset: u32, data: &[u8]) {
            self.tag.record_local(command::RENDER_BUNDLE_ENCODER_SET_IMMEDIATES, |out| {
                out.u32(offset);
                out.bytes(data);
            });
            self.real.get().set_immediates(offset, data);
        }

        fn set_index_buffer(
            &mut self,
            buffer: &wgpu::custom::DispatchBuffer,
            index_format: wgpu::IndexFormat,
            offset: u64,
            size: Option<std::num::NonZero<u64>>,
        ) {
            let buffer = buffer.wrapper();
            self.tag.record_local(command::RENDER_BUNDLE_ENCODER_SET_INDEX_BUFFER, |out| {
                out.handle(buffer.id());
                write::index_format(out, &index_format);
                out.u64(offset);
                out.option(&size, |out, item| out.u64(item.get()));
            });
            self.real.get().set_index_buffer(shared::slice(buffer.real(), offset, size), index_format);
        }

        fn set_vertex_buffer(
            &mut self,
            slot: u32,
            buffer: Option<&wgpu::custom::DispatchBuffer>,
            offset: u64,
            size: Option<std::num::NonZero<u64>>,
        ) {
            let buffer = buffer.map(Dispatch::wrapper);
            self.tag.record_local(command::RENDER_BUNDLE_ENCODER_SET_VERTEX_BUFFER, |out| {
                out.u32(slot);
                out.option(&buffer, |out, item| out.handle(item.id()));
                out.u64(offset);
                out.option(&size, |out, item| out.u64(item.get()));
            });
            self.real.get().set_vertex_buffer(slot, buffer.as_ref().map(|item| item.real()).map(|item| shared::slice(item, offset, size)));
        }

        fn draw(&mut self, vertices: std::ops::Range<u32>, instances: std::ops::Range<u32>) {
            self.tag.record_local(command::RENDER_BUNDLE_ENCODER_DRAW, |out| {
                write::range32(out, &vertices);
                write::range32(out, &instances);
            });
            self.real.get().draw(vertices, instances);
        }

        fn draw_indexed(
            &mut self,
            indices: std::ops::Range<u32>,
            base_vertex: i32,
            instances: std::ops::Range<u32>,
        ) {
            self.tag.record_local(command::RENDER_BUNDLE_ENCODER_DRAW_INDEXED, |out| {
                write::range32(out, &indices);
                out.i32(base_vertex);
                write::range32(out, &instances);
            });
            self.real.get().draw_indexed(indices, base_vertex, instances);
        }

        fn draw_indirect(&mut self, indirect_buffer: &wgpu::custom::DispatchBuffer, indirect_offset: u64) {
            let indirect_buffer = indirect_buffer.wrapper();
            self.tag.record_local(command::RENDER_BUNDLE_ENCODER_DRAW_INDIRECT, |out| {
                out.handle(indirect_buffer.id());
                out.u64(indirect_offset);
            });
            self.real.get().draw_indirect(indirect_buffer.real(), indirect_offset);
        }

        fn draw_indexed_indirect(&mut self, indirect_buffer: &wgpu::custom::DispatchBuffer, indirect_offset: u64) {
            let indirect_buffer = indirect_buffer.wrapper();
            self.tag.record_local(command::RENDER_BUNDLE_ENCODER_DRAW_INDEXED_INDIRECT, |out| {
                out.handle(indirect_buffer.id());
                out.u64(indirect_offset);
            });
            self.real.get().draw_indexed_indirect(indirect_buffer.real(), indirect_offset);
        }
    };
}

/// Records the calls to a [`wgpu::RenderBundle`].
#[derive(Debug)]
pub struct RenderBundle {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::RenderBundle,
}

impl RenderBundle {
    pub const DROP: u16 = command::RENDER_BUNDLE_DROP;

    pub fn new(tag: Tag, real: wgpu::RenderBundle) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::RenderBundle) -> wgpu::custom::DispatchRenderBundle {
        wgpu::custom::DispatchRenderBundle::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(RenderBundle, wgpu::custom::DispatchRenderBundle, wgpu::RenderBundle, wgpu::RenderBundle);

impl wgpu::custom::RenderBundleInterface for RenderBundle {}

/// Records the calls to a [`wgpu::ComputePipeline`].
#[derive(Debug)]
pub struct ComputePipeline {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::ComputePipeline,
}

impl ComputePipeline {
    pub const DROP: u16 = command::COMPUTE_PIPELINE_DROP;

    pub fn new(tag: Tag, real: wgpu::ComputePipeline) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::ComputePipeline) -> wgpu::custom::DispatchComputePipeline {
        wgpu::custom::DispatchComputePipeline::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(ComputePipeline, wgpu::custom::DispatchComputePipeline, wgpu::ComputePipeline, wgpu::ComputePipeline);

impl wgpu::custom::ComputePipelineInterface for ComputePipeline {
    fn get_bind_group_layout(&self, index: u32) -> glue::NewBindGroupLayout {
        let _turn = self.tag.enter();
        let tag = self.tag.child(BindGroupLayout::DROP);
        self.tag.record(command::COMPUTE_PIPELINE_GET_BIND_GROUP_LAYOUT, |out| {
            out.u32(index);
            out.handle(tag.id());
        });
        let real = self.real.get_bind_group_layout(index);
        glue::new_bind_group_layout(tag, real)
    }
}

/// Records the calls to a [`wgpu::ComputePass`].
#[derive(Debug)]
pub struct ComputePass {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::ComputePass<'static>,
}

impl ComputePass {
    pub const DROP: u16 = command::COMPUTE_PASS_DROP;

    pub fn new(tag: Tag, real: wgpu::ComputePass<'static>) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::ComputePass<'static>) -> wgpu::custom::DispatchComputePass {
        wgpu::custom::DispatchComputePass::custom(Self::new(tag, real))
    }
}

// The trait asks for this. Dropping the fields ends the pass.
impl Drop for ComputePass {
    fn drop(&mut self) {}
}

impl wgpu::custom::ComputePassInterface for ComputePass {
    fn set_pipeline(&mut self, pipeline: &wgpu::custom::DispatchComputePipeline) {
        let pipeline = pipeline.wrapper();
        self.tag.record_local(command::COMPUTE_PASS_SET_PIPELINE, |out| {
            out.handle(pipeline.id());
        });
        self.real.set_pipeline(pipeline.real());
    }

    fn set_bind_group(
        &mut self,
        index: u32,
        bind_group: Option<&wgpu::custom::DispatchBindGroup>,
        offsets: &[u32],
    ) {
        let bind_group = bind_group.map(Dispatch::wrapper);
        self.tag.record_local(command::COMPUTE_PASS_SET_BIND_GROUP, |out| {
            out.u32(index);
            out.option(&bind_group, |out, item| out.handle(item.id()));
            out.list(offsets.iter(), |out, item| out.u32(*item));
        });
        self.real.set_bind_group(index, bind_group.as_ref().map(|item| item.real()), offsets);
    }

    fn set_immediates(&mut self, offset: u32, data: &[u8]) {
        self.tag.record_local(command::COMPUTE_PASS_SET_IMMEDIATES, |out| {
            out.u32(offset);
            out.bytes(data);
        });
        self.real.set_immediates(offset, data);
    }

    fn insert_debug_marker(&mut self, label: &str) {
        self.tag.record_local(command::COMPUTE_PASS_INSERT_DEBUG_MARKER, |out| {
            out.string(label);
        });
        self.real.insert_debug_marker(label);
    }

    fn push_debug_group(&mut self, label: &str) {
        self.tag.record_local(command::COMPUTE_PASS_PUSH_DEBUG_GROUP, |out| {
            out.string(label);
        });
        self.real.push_debug_group(label);
    }

    fn pop_debug_group(&mut self) {
        self.tag.record_local(command::COMPUTE_PASS_POP_DEBUG_GROUP, |_| {});
        self.real.pop_debug_group();
    }

    fn write_timestamp(&mut self, query_set: &wgpu::custom::DispatchQuerySet, query_index: u32) {
        let query_set = query_set.wrapper();
        self.tag.record_local(command::COMPUTE_PASS_WRITE_TIMESTAMP, |out| {
            out.handle(query_set.id());
            out.u32(query_index);
        });
        self.real.write_timestamp(query_set.real(), query_index);
    }

    fn begin_pipeline_statistics_query(&mut self, query_set: &wgpu::custom::DispatchQuerySet, query_index: u32) {
        let query_set = query_set.wrapper();
        self.tag.record_local(command::COMPUTE_PASS_BEGIN_PIPELINE_STATISTICS_QUERY, |out| {
            out.handle(query_set.id());
            out.u32(query_index);
        });
        self.real.begin_pipeline_statistics_query(query_set.real(), query_index);
    }

    fn end_pipeline_statistics_query(&mut self) {
        self.tag.record_local(command::COMPUTE_PASS_END_PIPELINE_STATISTICS_QUERY, |_| {});
        self.real.end_pipeline_statistics_query();
    }

    fn dispatch_workgroups(
        &mut self,
        x: u32,
        y: u32,
        z: u32,
    ) {
        self.tag.record_local(command::COMPUTE_PASS_DISPATCH_WORKGROUPS, |out| {
            out.u32(x);
            out.u32(y);
            out.u32(z);
        });
        self.real.dispatch_workgroups(x, y, z);
    }

    fn dispatch_workgroups_indirect(&mut self, indirect_buffer: &wgpu::custom::DispatchBuffer, indirect_offset: u64) {
        let indirect_buffer = indirect_buffer.wrapper();
        self.tag.record_local(command::COMPUTE_PASS_DISPATCH_WORKGROUPS_INDIRECT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
        });
        self.real.dispatch_workgroups_indirect(indirect_buffer.real(), indirect_offset);
    }

    fn transition_resources<'a>(&mut self, buffer_transitions: &mut dyn Iterator<Item = wgpu::BufferTransition<&'a wgpu::custom::DispatchBuffer>>, texture_transitions: &mut dyn Iterator<Item = wgpu::TextureTransition<&'a wgpu::custom::DispatchTextureView>>) {
        let buffer_transitions: Vec<_> = buffer_transitions.collect();
        let texture_transitions: Vec<_> = texture_transitions.collect();
        self.tag.record_local(command::COMPUTE_PASS_TRANSITION_RESOURCES, |out| {
            out.list(buffer_transitions.iter(), write::buffer_transition);
            out.list(texture_transitions.iter(), write::texture_view_transition);
        });
        self.real.transition_resources(buffer_transitions.iter().map(real::buffer_transition), texture_transitions.iter().map(real::texture_view_transition));
    }
}

/// Records the calls to a [`wgpu::Device`].
#[derive(Debug)]
pub struct Device {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: glue::Device,
}

impl Device {
    pub const DROP: u16 = command::DEVICE_DROP;

    pub fn new(tag: Tag, real: glue::Device) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: glue::Device) -> wgpu::custom::DispatchDevice {
        wgpu::custom::DispatchDevice::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(Device, wgpu::custom::DispatchDevice, wgpu::Device, wgpu::Device);

/// The generated part of `DeviceInterface`, for the `impl` that glue writes.
macro_rules! device_methods {
    () => {
        fn create_bind_group_layout(&self, desc: &wgpu::BindGroupLayoutDescriptor<'_>) -> glue::NewBindGroupLayout {
            let _turn = self.tag.enter();
            let tag = self.tag.child(BindGroupLayout::DROP);
            self.tag.record(command::DEVICE_CREATE_BIND_GROUP_LAYOUT, |out| {
                write::bind_group_layout_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_bind_group_layout(desc);
            glue::new_bind_group_layout(tag, real)
        }

        fn create_bind_group(&self, desc: &wgpu::BindGroupDescriptor<'_>) -> wgpu::custom::DispatchBindGroup {
            let _turn = self.tag.enter();
            let tag = self.tag.child(BindGroup::DROP);
            self.tag.record(command::DEVICE_CREATE_BIND_GROUP, |out| {
                write::bind_group_descriptor(out, desc);
                out.handle(tag.id());
            });
            self.tag.report_unknown();
            let arena = &Bump::new();
            let real = self.real.create_bind_group(&real::bind_group_descriptor(desc, arena));
            BindGroup::wrap(tag, real)
        }

        fn create_pipeline_layout(&self, desc: &wgpu::PipelineLayoutDescriptor<'_>) -> wgpu::custom::DispatchPipelineLayout {
            let _turn = self.tag.enter();
            let tag = self.tag.child(PipelineLayout::DROP);
            self.tag.record(command::DEVICE_CREATE_PIPELINE_LAYOUT, |out| {
                write::pipeline_layout_descriptor(out, desc);
                out.handle(tag.id());
            });
            let arena = &Bump::new();
            let real = self.real.create_pipeline_layout(&real::pipeline_layout_descriptor(desc, arena));
            PipelineLayout::wrap(tag, real)
        }

        fn create_render_bundle_encoder(&self, desc: &wgpu::RenderBundleEncoderDescriptor<'_>) -> wgpu::custom::DispatchRenderBundleEncoder {
            let _turn = self.tag.enter();
            let tag = self.tag.child(RenderBundleEncoder::DROP);
            self.tag.record(command::DEVICE_CREATE_RENDER_BUNDLE_ENCODER, |out| {
                write::render_bundle_encoder_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_render_bundle_encoder(desc).into();
            RenderBundleEncoder::wrap(tag, real)
        }

        fn create_compute_pipeline(&self, desc: &wgpu::ComputePipelineDescriptor<'_>) -> wgpu::custom::DispatchComputePipeline {
            let _turn = self.tag.enter();
            let tag = self.tag.child(ComputePipeline::DROP);
            self.tag.record(command::DEVICE_CREATE_COMPUTE_PIPELINE, |out| {
                write::compute_pipeline_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_compute_pipeline(&real::compute_pipeline_descriptor(desc));
            ComputePipeline::wrap(tag, real)
        }

        unsafe fn start_graphics_debugger_capture(&self) {
            let _turn = self.tag.enter();
            self.tag.record(command::DEVICE_START_GRAPHICS_DEBUGGER_CAPTURE, |_| {});
            // SAFETY: the program made this very call, and vouched for it.
            unsafe { self.real.start_graphics_debugger_capture() };
        }

        unsafe fn stop_graphics_debugger_capture(&self) {
            let _turn = self.tag.enter();
            self.tag.record(command::DEVICE_STOP_GRAPHICS_DEBUGGER_CAPTURE, |_| {});
            // SAFETY: the program made this very call, and vouched for it.
            unsafe { self.real.stop_graphics_debugger_capture() };
        }

        fn features(&self) -> wgpu::Features {
            self.real.features()
        }

        fn limits(&self) -> wgpu::Limits {
            self.real.limits()
        }

        fn adapter_info(&self) -> wgpu::AdapterInfo {
            self.real.adapter_info()
        }

        fn get_internal_counters(&self) -> wgpu::InternalCounters {
            self.real.get_internal_counters()
        }

        fn generate_allocator_report(&self) -> Option<wgpu::AllocatorReport> {
            self.real.generate_allocator_report()
        }

        fn create_command_encoder(&self, desc: &wgpu::CommandEncoderDescriptor<'_>) -> wgpu::custom::DispatchCommandEncoder {
            let _turn = self.tag.enter();
            let tag = self.tag.child(CommandEncoder::DROP);
            self.tag.record(command::DEVICE_CREATE_COMMAND_ENCODER, |out| {
                write::command_encoder_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_command_encoder(desc);
            CommandEncoder::wrap(tag, real)
        }

        fn create_render_pipeline(&self, desc: &wgpu::RenderPipelineDescriptor<'_>) -> wgpu::custom::DispatchRenderPipeline {
            let _turn = self.tag.enter();
            let tag = self.tag.child(RenderPipeline::DROP);
            self.tag.record(command::DEVICE_CREATE_RENDER_PIPELINE, |out| {
                write::render_pipeline_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_render_pipeline(&real::render_pipeline_descriptor(desc));
            RenderPipeline::wrap(tag, real)
        }

        fn create_mesh_pipeline(&self, desc: &wgpu::MeshPipelineDescriptor<'_>) -> wgpu::custom::DispatchRenderPipeline {
            let _turn = self.tag.enter();
            let tag = self.tag.child(RenderPipeline::DROP);
            self.tag.record(command::DEVICE_CREATE_MESH_PIPELINE, |out| {
                write::mesh_pipeline_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_mesh_pipeline(&real::mesh_pipeline_descriptor(desc));
            RenderPipeline::wrap(tag, real)
        }

        unsafe fn create_pipeline_cache(&self, desc: &wgpu::PipelineCacheDescriptor<'_>) -> wgpu::custom::DispatchPipelineCache {
            let _turn = self.tag.enter();
            let tag = self.tag.child(PipelineCache::DROP);
            self.tag.record(command::DEVICE_CREATE_PIPELINE_CACHE, |out| {
                write::pipeline_cache_descriptor(out, desc);
                out.handle(tag.id());
            });
            // SAFETY: the program made this very call, and vouched for it.
            let real = unsafe { self.real.create_pipeline_cache(desc) };
            PipelineCache::wrap(tag, real)
        }

        fn create_query_set(&self, desc: &wgpu::QuerySetDescriptor<'_>) -> wgpu::custom::DispatchQuerySet {
            let _turn = self.tag.enter();
            let tag = self.tag.child(QuerySet::DROP);
            self.tag.record(command::DEVICE_CREATE_QUERY_SET, |out| {
                write::query_set_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_query_set(desc);
            QuerySet::wrap(tag, real)
        }

        fn create_blas(&self, desc: &wgpu::CreateBlasDescriptor<'_>, sizes: wgpu::BlasGeometrySizeDescriptors) -> glue::NewBlas {
            let _turn = self.tag.enter();
            let tag = self.tag.child(Blas::DROP);
            self.tag.record(command::DEVICE_CREATE_BLAS, |out| {
                write::create_blas_descriptor(out, desc);
                write::blas_geometry_size_descriptors(out, &sizes);
                out.handle(tag.id());
            });
            let real = self.real.create_blas(desc, sizes);
            glue::new_blas(tag, real)
        }

        fn create_tlas(&self, desc: &wgpu::CreateTlasDescriptor<'_>) -> wgpu::custom::DispatchTlas {
            let _turn = self.tag.enter();
            let tag = self.tag.child(Tlas::DROP);
            self.tag.record(command::DEVICE_CREATE_TLAS, |out| {
                write::create_tlas_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_tlas(desc);
            Tlas::wrap(tag, real)
        }

        fn create_sampler(&self, desc: &wgpu::SamplerDescriptor<'_>) -> wgpu::custom::DispatchSampler {
            let _turn = self.tag.enter();
            let tag = self.tag.child(Sampler::DROP);
            self.tag.record(command::DEVICE_CREATE_SAMPLER, |out| {
                write::sampler_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_sampler(desc);
            Sampler::wrap(tag, real)
        }

        fn create_shader_module(&self, desc: wgpu::ShaderModuleDescriptor<'_>, runtime_checks: wgpu::ShaderRuntimeChecks) -> wgpu::custom::DispatchShaderModule {
            let _turn = self.tag.enter();
            let tag = self.tag.child(ShaderModule::DROP);
            self.tag.record(command::DEVICE_CREATE_SHADER_MODULE, |out| {
                write::shader_module_descriptor(out, &desc);
                write::shader_runtime_checks(out, &runtime_checks);
                out.handle(tag.id());
            });
            self.tag.report_unknown();
            // SAFETY: the program made this very call, and vouched for it.
            let real = unsafe { self.real.create_shader_module_trusted(desc, runtime_checks) };
            ShaderModule::wrap(tag, real)
        }

        unsafe fn create_shader_module_passthrough(&self, desc: &wgpu::ShaderModuleDescriptorPassthrough<'_>) -> wgpu::custom::DispatchShaderModule {
            let _turn = self.tag.enter();
            let tag = self.tag.child(ShaderModule::DROP);
            self.tag.record(command::DEVICE_CREATE_SHADER_MODULE_PASSTHROUGH, |out| {
                write::shader_module_descriptor_passthrough(out, desc);
                out.handle(tag.id());
            });
            // SAFETY: the program made this very call, and vouched for it.
            let real = unsafe { self.real.create_shader_module_passthrough(desc.clone()) };
            ShaderModule::wrap(tag, real)
        }

        fn create_texture(&self, desc: &wgpu::TextureDescriptor<'_>) -> wgpu::custom::DispatchTexture {
            let _turn = self.tag.enter();
            let tag = self.tag.child(Texture::DROP);
            self.tag.record(command::DEVICE_CREATE_TEXTURE, |out| {
                write::texture_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_texture(desc).into();
            Texture::wrap(tag, real)
        }

        fn create_external_texture(&self, desc: &wgpu::ExternalTextureDescriptor<'_>, planes: &[&wgpu::TextureView]) -> wgpu::custom::DispatchExternalTexture {
            let _turn = self.tag.enter();
            let tag = self.tag.child(ExternalTexture::DROP);
            self.tag.record(command::DEVICE_CREATE_EXTERNAL_TEXTURE, |out| {
                write::external_texture_descriptor(out, desc);
                out.list(planes.iter(), |out, item| out.handle(item.id()));
                out.handle(tag.id());
            });
            let arena = &Bump::new();
            let real = self.real.create_external_texture(desc, keep(arena, planes.iter().map(|item| item.real())));
            ExternalTexture::wrap(tag, real)
        }
    };
}

/// Records the calls to a [`wgpu::CommandEncoder`].
#[derive(Debug)]
pub struct CommandEncoder {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: glue::Locked<wgpu::CommandEncoder>,
}

impl CommandEncoder {
    pub const DROP: u16 = command::COMMAND_ENCODER_DROP;

    pub fn new(tag: Tag, real: wgpu::CommandEncoder) -> Self {
        Self { tag, real: glue::Locked::new(real) }
    }

    pub fn wrap(tag: Tag, real: wgpu::CommandEncoder) -> wgpu::custom::DispatchCommandEncoder {
        wgpu::custom::DispatchCommandEncoder::custom(Self::new(tag, real))
    }
}

/// The generated part of `CommandEncoderInterface`, for the `impl` that glue writes.
macro_rules! command_encoder_methods {
    () => {
        fn begin_compute_pass(&self, desc: &wgpu::ComputePassDescriptor<'_>) -> wgpu::custom::DispatchComputePass {
            let _turn = self.tag.enter();
            let tag = self.tag.child(ComputePass::DROP);
            self.tag.record(command::COMMAND_ENCODER_BEGIN_COMPUTE_PASS, |out| {
                write::compute_pass_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.lock().begin_compute_pass(&real::compute_pass_descriptor(desc)).forget_lifetime();
            ComputePass::wrap(tag, real)
        }

        fn copy_buffer_to_buffer(
            &self,
            source: &wgpu::custom::DispatchBuffer,
            source_offset: u64,
            destination: &wgpu::custom::DispatchBuffer,
            destination_offset: u64,
            copy_size: Option<u64>,
        ) {
            let source = source.wrapper();
            let destination = destination.wrapper();
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_COPY_BUFFER_TO_BUFFER, |out| {
                out.handle(source.id());
                out.u64(source_offset);
                out.handle(destination.id());
                out.u64(destination_offset);
                out.option(&copy_size, |out, item| out.u64(*item));
            });
            self.real.lock().copy_buffer_to_buffer(source.real(), source_offset, destination.real(), destination_offset, copy_size);
        }

        fn copy_buffer_to_texture(
            &self,
            source: wgpu::TexelCopyBufferInfo<'_>,
            destination: wgpu::TexelCopyTextureInfo<'_>,
            copy_size: wgpu::Extent3d,
        ) {
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_COPY_BUFFER_TO_TEXTURE, |out| {
                write::texel_copy_buffer_info(out, &source);
                write::texel_copy_texture_info(out, &destination);
                write::extent3d(out, &copy_size);
            });
            self.real.lock().copy_buffer_to_texture(real::texel_copy_buffer_info(&source), real::texel_copy_texture_info(&destination), copy_size);
        }

        fn clear_texture(&self, texture: &wgpu::custom::DispatchTexture, subresource_range: &wgpu::ImageSubresourceRange) {
            let texture = texture.wrapper();
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_CLEAR_TEXTURE, |out| {
                out.handle(texture.id());
                write::image_subresource_range(out, subresource_range);
            });
            self.real.lock().clear_texture(texture.real(), subresource_range);
        }

        fn clear_buffer(
            &self,
            buffer: &wgpu::custom::DispatchBuffer,
            offset: u64,
            size: Option<u64>,
        ) {
            let buffer = buffer.wrapper();
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_CLEAR_BUFFER, |out| {
                out.handle(buffer.id());
                out.u64(offset);
                out.option(&size, |out, item| out.u64(*item));
            });
            self.real.lock().clear_buffer(buffer.real(), offset, size);
        }

        fn insert_debug_marker(&self, label: &str) {
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_INSERT_DEBUG_MARKER, |out| {
                out.string(label);
            });
            self.real.lock().insert_debug_marker(label);
        }

        fn push_debug_group(&self, label: &str) {
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_PUSH_DEBUG_GROUP, |out| {
                out.string(label);
            });
            self.real.lock().push_debug_group(label);
        }

        fn pop_debug_group(&self) {
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_POP_DEBUG_GROUP, |_| {});
            self.real.lock().pop_debug_group();
        }

        fn finish(&mut self) -> wgpu::custom::DispatchCommandBuffer {
            let _turn = self.tag.enter();
            let tag = self.tag.child(CommandBuffer::DROP);
            self.tag.record(command::COMMAND_ENCODER_FINISH, |out| {
                out.handle(tag.id());
            });
            let real = self.real.take().finish();
            CommandBuffer::wrap(tag, real)
        }

        fn write_timestamp(&self, query_set: &wgpu::custom::DispatchQuerySet, query_index: u32) {
            let query_set = query_set.wrapper();
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_WRITE_TIMESTAMP, |out| {
                out.handle(query_set.id());
                out.u32(query_index);
            });
            self.real.lock().write_timestamp(query_set.real(), query_index);
        }

        fn resolve_query_set(
            &self,
            query_set: &wgpu::custom::DispatchQuerySet,
            first_query: u32,
            query_count: u32,
            destination: &wgpu::custom::DispatchBuffer,
            destination_offset: u64,
        ) {
            let query_set = query_set.wrapper();
            let destination = destination.wrapper();
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_RESOLVE_QUERY_SET, |out| {
                out.handle(query_set.id());
                out.u32(first_query);
                out.u32(query_count);
                out.handle(destination.id());
                out.u64(destination_offset);
            });
            self.real.lock().resolve_query_set(query_set.real(), shared::range(first_query, query_count), destination.real(), destination_offset);
        }

        fn mark_acceleration_structures_built<'a>(&self, blas: &mut dyn Iterator<Item = &'a wgpu::Blas>, tlas: &mut dyn Iterator<Item = &'a wgpu::Tlas>) {
            let blas: Vec<_> = blas.collect();
            let tlas: Vec<_> = tlas.collect();
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_MARK_ACCELERATION_STRUCTURES_BUILT, |out| {
                out.list(blas.iter(), |out, item| out.handle(item.id()));
                out.list(tlas.iter(), |out, item| out.handle(item.id()));
            });
            // SAFETY: the program made this very call, and vouched for it.
            unsafe { self.real.lock().mark_acceleration_structures_built(blas.iter().map(|item| item.real()), tlas.iter().map(|item| item.real())) };
        }

        fn begin_render_pass(&self, desc: &wgpu::RenderPassDescriptor<'_>) -> wgpu::custom::DispatchRenderPass {
            let _turn = self.tag.enter();
            let tag = self.tag.child(RenderPass::DROP);
            self.tag.record(command::COMMAND_ENCODER_BEGIN_RENDER_PASS, |out| {
                write::render_pass_descriptor(out, desc);
                out.handle(tag.id());
            });
            let arena = &Bump::new();
            let real = self.real.lock().begin_render_pass(&real::render_pass_descriptor(desc, arena)).forget_lifetime();
            RenderPass::wrap(tag, real)
        }

        fn transition_resources<'a>(&mut self, buffer_transitions: &mut dyn Iterator<Item = wgpu::BufferTransition<&'a wgpu::custom::DispatchBuffer>>, texture_transitions: &mut dyn Iterator<Item = wgpu::TextureTransition<&'a wgpu::custom::DispatchTexture>>) {
            let buffer_transitions: Vec<_> = buffer_transitions.collect();
            let texture_transitions: Vec<_> = texture_transitions.collect();
            let _turn = self.tag.enter();
            self.tag.record(command::COMMAND_ENCODER_TRANSITION_RESOURCES, |out| {
                out.list(buffer_transitions.iter(), write::buffer_transition);
                out.list(texture_transitions.iter(), write::texture_transition);
            });
            self.real.lock().transition_resources(buffer_transitions.iter().map(real::buffer_transition), texture_transitions.iter().map(real::texture_transition));
        }
    };
}

/// Records the calls to a [`wgpu::CommandBuffer`].
#[derive(Debug)]
pub struct CommandBuffer {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: glue::Locked<wgpu::CommandBuffer>,
}

impl CommandBuffer {
    pub const DROP: u16 = command::COMMAND_BUFFER_DROP;

    pub fn new(tag: Tag, real: wgpu::CommandBuffer) -> Self {
        Self { tag, real: glue::Locked::new(real) }
    }

    pub fn wrap(tag: Tag, real: wgpu::CommandBuffer) -> wgpu::custom::DispatchCommandBuffer {
        wgpu::custom::DispatchCommandBuffer::custom(Self::new(tag, real))
    }
}

impl wgpu::custom::CommandBufferInterface for CommandBuffer {}

/// Records the calls to a [`wgpu::Instance`].
#[derive(Debug)]
pub struct Instance {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::Instance,
}

impl Instance {
    pub const DROP: u16 = command::INSTANCE_DROP;

    pub fn new(tag: Tag, real: wgpu::Instance) -> Self {
        Self { tag, real }
    }
}

glue::shared_handle!(Instance, wgpu::custom::DispatchInstance, wgpu::Instance, wgpu::Instance);

/// The generated part of `InstanceInterface`, for the `impl` that glue writes.
macro_rules! instance_methods {
    () => {
        fn wgsl_language_features(&self) -> wgpu::WgslLanguageFeatures {
            self.real.wgsl_language_features()
        }
    };
}

/// Records the calls to a [`wgpu::Adapter`].
#[derive(Debug)]
pub struct Adapter {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::Adapter,
}

impl Adapter {
    pub const DROP: u16 = command::ADAPTER_DROP;

    pub fn new(tag: Tag, real: wgpu::Adapter) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::Adapter) -> wgpu::custom::DispatchAdapter {
        wgpu::custom::DispatchAdapter::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(Adapter, wgpu::custom::DispatchAdapter, wgpu::Adapter, wgpu::Adapter);

/// The generated part of `AdapterInterface`, for the `impl` that glue writes.
macro_rules! adapter_methods {
    () => {
        fn is_surface_supported(&self, surface: &wgpu::custom::DispatchSurface) -> bool {
            let surface = surface.wrapper();
            self.real.is_surface_supported(surface.real())
        }

        fn get_info(&self) -> wgpu::AdapterInfo {
            self.real.get_info()
        }

        fn get_presentation_timestamp(&self) -> wgpu::PresentationTimestamp {
            self.real.get_presentation_timestamp()
        }

        fn cooperative_matrix_properties(&self) -> Vec<wgpu::CooperativeMatrixProperties> {
            self.real.cooperative_matrix_properties()
        }

        fn downlevel_capabilities(&self) -> wgpu::DownlevelCapabilities {
            self.real.get_downlevel_capabilities()
        }
    };
}

/// Records the calls to a [`wgpu::RenderPipeline`].
#[derive(Debug)]
pub struct RenderPipeline {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::RenderPipeline,
}

impl RenderPipeline {
    pub const DROP: u16 = command::RENDER_PIPELINE_DROP;

    pub fn new(tag: Tag, real: wgpu::RenderPipeline) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::RenderPipeline) -> wgpu::custom::DispatchRenderPipeline {
        wgpu::custom::DispatchRenderPipeline::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(RenderPipeline, wgpu::custom::DispatchRenderPipeline, wgpu::RenderPipeline, wgpu::RenderPipeline);

impl wgpu::custom::RenderPipelineInterface for RenderPipeline {
    fn get_bind_group_layout(&self, index: u32) -> glue::NewBindGroupLayout {
        let _turn = self.tag.enter();
        let tag = self.tag.child(BindGroupLayout::DROP);
        self.tag.record(command::RENDER_PIPELINE_GET_BIND_GROUP_LAYOUT, |out| {
            out.u32(index);
            out.handle(tag.id());
        });
        let real = self.real.get_bind_group_layout(index);
        glue::new_bind_group_layout(tag, real)
    }
}

/// Records the calls to a [`wgpu::PipelineCache`].
#[derive(Debug)]
pub struct PipelineCache {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::PipelineCache,
}

impl PipelineCache {
    pub const DROP: u16 = command::PIPELINE_CACHE_DROP;

    pub fn new(tag: Tag, real: wgpu::PipelineCache) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::PipelineCache) -> wgpu::custom::DispatchPipelineCache {
        wgpu::custom::DispatchPipelineCache::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(PipelineCache, wgpu::custom::DispatchPipelineCache, wgpu::PipelineCache, wgpu::PipelineCache);

impl wgpu::custom::PipelineCacheInterface for PipelineCache {
    fn get_data(&self) -> Option<Vec<u8>> {
        self.real.get_data()
    }
}

/// Records the calls to a [`wgpu::QuerySet`].
#[derive(Debug)]
pub struct QuerySet {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::QuerySet,
}

impl QuerySet {
    pub const DROP: u16 = command::QUERY_SET_DROP;

    pub fn new(tag: Tag, real: wgpu::QuerySet) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::QuerySet) -> wgpu::custom::DispatchQuerySet {
        wgpu::custom::DispatchQuerySet::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(QuerySet, wgpu::custom::DispatchQuerySet, wgpu::QuerySet, wgpu::QuerySet);

impl wgpu::custom::QuerySetInterface for QuerySet {
    fn destroy(&self) {
        let _turn = self.tag.take_turn();
        self.tag.record(command::QUERY_SET_DESTROY, |_| {});
        self.real.destroy();
    }
}

/// Records the calls to a [`wgpu::Queue`].
#[derive(Debug)]
pub struct Queue {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: glue::Queue,
}

impl Queue {
    pub const DROP: u16 = command::QUEUE_DROP;

    pub fn new(tag: Tag, real: glue::Queue) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: glue::Queue) -> wgpu::custom::DispatchQueue {
        wgpu::custom::DispatchQueue::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(Queue, wgpu::custom::DispatchQueue, wgpu::Queue, wgpu::Queue);

/// The generated part of `QueueInterface`, for the `impl` that glue writes.
macro_rules! queue_methods {
    () => {
        fn write_buffer(
            &self,
            buffer: &wgpu::custom::DispatchBuffer,
            offset: u64,
            data: &[u8],
        ) {
            let buffer = buffer.wrapper();
            let _turn = self.tag.take_turn();
            self.tag.record(command::QUEUE_WRITE_BUFFER, |out| {
                out.handle(buffer.id());
                out.u64(offset);
                out.bytes(data);
            });
            self.real.write_buffer(buffer.real(), offset, data);
        }

        fn on_submitted_work_done(&self, callback: wgpu::custom::BoxSubmittedWorkDoneCallback) {
            let _turn = self.tag.enter();
            self.tag.record(command::QUEUE_ON_SUBMITTED_WORK_DONE, |_| {});
            self.real.on_submitted_work_done(move || { apic_record::give_up_turn(); callback() });
        }

        fn get_timestamp_period(&self) -> f32 {
            self.real.get_timestamp_period()
        }

        fn compact_blas(&self, blas: &wgpu::custom::DispatchBlas) -> glue::NewBlas {
            let blas = blas.wrapper();
            let _turn = self.tag.enter();
            let tag = self.tag.child(Blas::DROP);
            self.tag.record(command::QUEUE_COMPACT_BLAS, |out| {
                out.handle(blas.id());
                out.handle(tag.id());
            });
            let real = self.real.compact_blas(blas.real());
            glue::new_blas(tag, real)
        }
    };
}

/// The staging memory that `write_buffer_with` lends to the program.
#[derive(Debug)]
pub struct QueueWriteBuffer {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: glue::QueueWriteBuffer,
}

impl QueueWriteBuffer {
    pub const DROP: u16 = command::QUEUE_WRITE_BUFFER_DROP;

    pub fn new(tag: Tag, real: glue::QueueWriteBuffer) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: glue::QueueWriteBuffer) -> wgpu::custom::DispatchQueueWriteBuffer {
        wgpu::custom::DispatchQueueWriteBuffer::custom(Self::new(tag, real))
    }
}

/// Records the calls to a [`wgpu::Blas`].
#[derive(Debug)]
pub struct Blas {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::Blas,
}

impl Blas {
    pub const DROP: u16 = command::BLAS_DROP;

    pub fn new(tag: Tag, real: wgpu::Blas) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::Blas) -> wgpu::custom::DispatchBlas {
        wgpu::custom::DispatchBlas::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(Blas, wgpu::custom::DispatchBlas, wgpu::Blas, wgpu::Blas);

impl wgpu::custom::BlasInterface for Blas {
    fn prepare_compact_async(&self, callback: wgpu::custom::BlasCompactCallback) {
        let _turn = self.tag.enter();
        self.tag.record(command::BLAS_PREPARE_COMPACT_ASYNC, |_| {});
        self.real.prepare_compaction_async(move |arg0| { apic_record::give_up_turn(); callback(arg0) });
    }

    fn ready_for_compaction(&self) -> bool {
        self.real.ready_for_compaction()
    }
}

/// Records the calls to a [`wgpu::Tlas`].
#[derive(Debug)]
pub struct Tlas {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::Tlas,
}

impl Tlas {
    pub const DROP: u16 = command::TLAS_DROP;

    pub fn new(tag: Tag, real: wgpu::Tlas) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::Tlas) -> wgpu::custom::DispatchTlas {
        wgpu::custom::DispatchTlas::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(Tlas, wgpu::custom::DispatchTlas, wgpu::Tlas, wgpu::Tlas);

impl wgpu::custom::TlasInterface for Tlas {}

/// Records the calls to a [`wgpu::RenderPass`].
#[derive(Debug)]
pub struct RenderPass {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::RenderPass<'static>,
}

impl RenderPass {
    pub const DROP: u16 = command::RENDER_PASS_DROP;

    pub fn new(tag: Tag, real: wgpu::RenderPass<'static>) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::RenderPass<'static>) -> wgpu::custom::DispatchRenderPass {
        wgpu::custom::DispatchRenderPass::custom(Self::new(tag, real))
    }
}

// The trait asks for this. Dropping the fields ends the pass.
impl Drop for RenderPass {
    fn drop(&mut self) {}
}

impl wgpu::custom::RenderPassInterface for RenderPass {
    fn set_pipeline(&mut self, pipeline: &wgpu::custom::DispatchRenderPipeline) {
        let pipeline = pipeline.wrapper();
        self.tag.record_local(command::RENDER_PASS_SET_PIPELINE, |out| {
            out.handle(pipeline.id());
        });
        self.real.set_pipeline(pipeline.real());
    }

    fn set_bind_group(
        &mut self,
        index: u32,
        bind_group: Option<&wgpu::custom::DispatchBindGroup>,
        offsets: &[u32],
    ) {
        let bind_group = bind_group.map(Dispatch::wrapper);
        self.tag.record_local(command::RENDER_PASS_SET_BIND_GROUP, |out| {
            out.u32(index);
            out.option(&bind_group, |out, item| out.handle(item.id()));
            out.list(offsets.iter(), |out, item| out.u32(*item));
        });
        self.real.set_bind_group(index, bind_group.as_ref().map(|item| item.real()), offsets);
    }

    fn set_immediates(&mut self, offset: u32, data: &[u8]) {
        self.tag.record_local(command::RENDER_PASS_SET_IMMEDIATES, |out| {
            out.u32(offset);
            out.bytes(data);
        });
        self.real.set_immediates(offset, data);
    }

    fn insert_debug_marker(&mut self, label: &str) {
        self.tag.record_local(command::RENDER_PASS_INSERT_DEBUG_MARKER, |out| {
            out.string(label);
        });
        self.real.insert_debug_marker(label);
    }

    fn push_debug_group(&mut self, label: &str) {
        self.tag.record_local(command::RENDER_PASS_PUSH_DEBUG_GROUP, |out| {
            out.string(label);
        });
        self.real.push_debug_group(label);
    }

    fn pop_debug_group(&mut self) {
        self.tag.record_local(command::RENDER_PASS_POP_DEBUG_GROUP, |_| {});
        self.real.pop_debug_group();
    }

    fn set_blend_constant(&mut self, color: wgpu::Color) {
        self.tag.record_local(command::RENDER_PASS_SET_BLEND_CONSTANT, |out| {
            write::color(out, &color);
        });
        self.real.set_blend_constant(color);
    }

    fn set_scissor_rect(
        &mut self,
        x: u32,
        y: u32,
        width: u32,
        height: u32,
    ) {
        self.tag.record_local(command::RENDER_PASS_SET_SCISSOR_RECT, |out| {
            out.u32(x);
            out.u32(y);
            out.u32(width);
            out.u32(height);
        });
        self.real.set_scissor_rect(x, y, width, height);
    }

    fn set_viewport(
        &mut self,
        x: f32,
        y: f32,
        width: f32,
        height: f32,
        min_depth: f32,
        max_depth: f32,
    ) {
        self.tag.record_local(command::RENDER_PASS_SET_VIEWPORT, |out| {
            out.f32(x);
            out.f32(y);
            out.f32(width);
            out.f32(height);
            out.f32(min_depth);
            out.f32(max_depth);
        });
        self.real.set_viewport(x, y, width, height, min_depth, max_depth);
    }

    fn set_stencil_reference(&mut self, reference: u32) {
        self.tag.record_local(command::RENDER_PASS_SET_STENCIL_REFERENCE, |out| {
            out.u32(reference);
        });
        self.real.set_stencil_reference(reference);
    }

    fn set_index_buffer(
        &mut self,
        buffer: &wgpu::custom::DispatchBuffer,
        index_format: wgpu::IndexFormat,
        offset: u64,
        size: Option<std::num::NonZero<u64>>,
    ) {
        let buffer = buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_SET_INDEX_BUFFER, |out| {
            out.handle(buffer.id());
            write::index_format(out, &index_format);
            out.u64(offset);
            out.option(&size, |out, item| out.u64(item.get()));
        });
        self.real.set_index_buffer(shared::slice(buffer.real(), offset, size), index_format);
    }

    fn set_vertex_buffer(
        &mut self,
        slot: u32,
        buffer: Option<&wgpu::custom::DispatchBuffer>,
        offset: u64,
        size: Option<std::num::NonZero<u64>>,
    ) {
        let buffer = buffer.map(Dispatch::wrapper);
        self.tag.record_local(command::RENDER_PASS_SET_VERTEX_BUFFER, |out| {
            out.u32(slot);
            out.option(&buffer, |out, item| out.handle(item.id()));
            out.u64(offset);
            out.option(&size, |out, item| out.u64(item.get()));
        });
        self.real.set_vertex_buffer(slot, buffer.as_ref().map(|item| item.real()).map(|item| shared::slice(item, offset, size)));
    }

    fn draw(&mut self, vertices: std::ops::Range<u32>, instances: std::ops::Range<u32>) {
        self.tag.record_local(command::RENDER_PASS_DRAW, |out| {
            write::range32(out, &vertices);
            write::range32(out, &instances);
        });
        self.real.draw(vertices, instances);
    }

    fn draw_indexed(
        &mut self,
        indices: std::ops::Range<u32>,
        base_vertex: i32,
        instances: std::ops::Range<u32>,
    ) {
        self.tag.record_local(command::RENDER_PASS_DRAW_INDEXED, |out| {
            write::range32(out, &indices);
            out.i32(base_vertex);
            write::range32(out, &instances);
        });
        self.real.draw_indexed(indices, base_vertex, instances);
    }

    fn draw_indirect(&mut self, indirect_buffer: &wgpu::custom::DispatchBuffer, indirect_offset: u64) {
        let indirect_buffer = indirect_buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_DRAW_INDIRECT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
        });
        self.real.draw_indirect(indirect_buffer.real(), indirect_offset);
    }

    fn draw_indexed_indirect(&mut self, indirect_buffer: &wgpu::custom::DispatchBuffer, indirect_offset: u64) {
        let indirect_buffer = indirect_buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_DRAW_INDEXED_INDIRECT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
        });
        self.real.draw_indexed_indirect(indirect_buffer.real(), indirect_offset);
    }

    fn draw_mesh_tasks(
        &mut self,
        group_count_x: u32,
        group_count_y: u32,
        group_count_z: u32,
    ) {
        self.tag.record_local(command::RENDER_PASS_DRAW_MESH_TASKS, |out| {
            out.u32(group_count_x);
            out.u32(group_count_y);
            out.u32(group_count_z);
        });
        self.real.draw_mesh_tasks(group_count_x, group_count_y, group_count_z);
    }

    fn draw_mesh_tasks_indirect(&mut self, indirect_buffer: &wgpu::custom::DispatchBuffer, indirect_offset: u64) {
        let indirect_buffer = indirect_buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_DRAW_MESH_TASKS_INDIRECT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
        });
        self.real.draw_mesh_tasks_indirect(indirect_buffer.real(), indirect_offset);
    }

    fn multi_draw_indirect(
        &mut self,
        indirect_buffer: &wgpu::custom::DispatchBuffer,
        indirect_offset: u64,
        count: u32,
    ) {
        let indirect_buffer = indirect_buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_MULTI_DRAW_INDIRECT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
            out.u32(count);
        });
        self.real.multi_draw_indirect(indirect_buffer.real(), indirect_offset, count);
    }

    fn multi_draw_indirect_count(
        &mut self,
        indirect_buffer: &wgpu::custom::DispatchBuffer,
        indirect_offset: u64,
        count_buffer: &wgpu::custom::DispatchBuffer,
        count_buffer_offset: u64,
        max_count: u32,
    ) {
        let indirect_buffer = indirect_buffer.wrapper();
        let count_buffer = count_buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_MULTI_DRAW_INDIRECT_COUNT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
            out.handle(count_buffer.id());
            out.u64(count_buffer_offset);
            out.u32(max_count);
        });
        self.real.multi_draw_indirect_count(indirect_buffer.real(), indirect_offset, count_buffer.real(), count_buffer_offset, max_count);
    }

    fn multi_draw_indexed_indirect(
        &mut self,
        indirect_buffer: &wgpu::custom::DispatchBuffer,
        indirect_offset: u64,
        count: u32,
    ) {
        let indirect_buffer = indirect_buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_MULTI_DRAW_INDEXED_INDIRECT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
            out.u32(count);
        });
        self.real.multi_draw_indexed_indirect(indirect_buffer.real(), indirect_offset, count);
    }

    fn multi_draw_indexed_indirect_count(
        &mut self,
        indirect_buffer: &wgpu::custom::DispatchBuffer,
        indirect_offset: u64,
        count_buffer: &wgpu::custom::DispatchBuffer,
        count_buffer_offset: u64,
        max_count: u32,
    ) {
        let indirect_buffer = indirect_buffer.wrapper();
        let count_buffer = count_buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_MULTI_DRAW_INDEXED_INDIRECT_COUNT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
            out.handle(count_buffer.id());
            out.u64(count_buffer_offset);
            out.u32(max_count);
        });
        self.real.multi_draw_indexed_indirect_count(indirect_buffer.real(), indirect_offset, count_buffer.real(), count_buffer_offset, max_count);
    }

    fn multi_draw_mesh_tasks_indirect(
        &mut self,
        indirect_buffer: &wgpu::custom::DispatchBuffer,
        indirect_offset: u64,
        count: u32,
    ) {
        let indirect_buffer = indirect_buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_MULTI_DRAW_MESH_TASKS_INDIRECT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
            out.u32(count);
        });
        self.real.multi_draw_mesh_tasks_indirect(indirect_buffer.real(), indirect_offset, count);
    }

    fn multi_draw_mesh_tasks_indirect_count(
        &mut self,
        indirect_buffer: &wgpu::custom::DispatchBuffer,
        indirect_offset: u64,
        count_buffer: &wgpu::custom::DispatchBuffer,
        count_buffer_offset: u64,
        max_count: u32,
    ) {
        let indirect_buffer = indirect_buffer.wrapper();
        let count_buffer = count_buffer.wrapper();
        self.tag.record_local(command::RENDER_PASS_MULTI_DRAW_MESH_TASKS_INDIRECT_COUNT, |out| {
            out.handle(indirect_buffer.id());
            out.u64(indirect_offset);
            out.handle(count_buffer.id());
            out.u64(count_buffer_offset);
            out.u32(max_count);
        });
        self.real.multi_draw_mesh_tasks_indirect_count(indirect_buffer.real(), indirect_offset, count_buffer.real(), count_buffer_offset, max_count);
    }

    fn execute_bundles(&mut self, render_bundles: &mut dyn Iterator<Item = &wgpu::custom::DispatchRenderBundle>) {
        let render_bundles: Vec<_> = render_bundles.collect();
        self.tag.record_local(command::RENDER_PASS_EXECUTE_BUNDLES, |out| {
            out.list(render_bundles.iter(), |out, item| out.handle(item.id()));
        });
        self.real.execute_bundles(render_bundles.iter().map(|item| item.real()));
    }

    fn begin_occlusion_query(&mut self, query_index: u32) {
        self.tag.record_local(command::RENDER_PASS_BEGIN_OCCLUSION_QUERY, |out| {
            out.u32(query_index);
        });
        self.real.begin_occlusion_query(query_index);
    }

    fn end_occlusion_query(&mut self) {
        self.tag.record_local(command::RENDER_PASS_END_OCCLUSION_QUERY, |_| {});
        self.real.end_occlusion_query();
    }

    fn write_timestamp(&mut self, query_set: &wgpu::custom::DispatchQuerySet, query_index: u32) {
        let query_set = query_set.wrapper();
        self.tag.record_local(command::RENDER_PASS_WRITE_TIMESTAMP, |out| {
            out.handle(query_set.id());
            out.u32(query_index);
        });
        self.real.write_timestamp(query_set.real(), query_index);
    }

    fn begin_pipeline_statistics_query(&mut self, query_set: &wgpu::custom::DispatchQuerySet, query_index: u32) {
        let query_set = query_set.wrapper();
        self.tag.record_local(command::RENDER_PASS_BEGIN_PIPELINE_STATISTICS_QUERY, |out| {
            out.handle(query_set.id());
            out.u32(query_index);
        });
        self.real.begin_pipeline_statistics_query(query_set.real(), query_index);
    }

    fn end_pipeline_statistics_query(&mut self) {
        self.tag.record_local(command::RENDER_PASS_END_PIPELINE_STATISTICS_QUERY, |_| {});
        self.real.end_pipeline_statistics_query();
    }
}

/// Records the calls to a [`wgpu::Sampler`].
#[derive(Debug)]
pub struct Sampler {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::Sampler,
}

impl Sampler {
    pub const DROP: u16 = command::SAMPLER_DROP;

    pub fn new(tag: Tag, real: wgpu::Sampler) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::Sampler) -> wgpu::custom::DispatchSampler {
        wgpu::custom::DispatchSampler::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(Sampler, wgpu::custom::DispatchSampler, wgpu::Sampler, wgpu::Sampler);

impl wgpu::custom::SamplerInterface for Sampler {}

/// Records the calls to a [`wgpu::ShaderModule`].
#[derive(Debug)]
pub struct ShaderModule {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::ShaderModule,
}

impl ShaderModule {
    pub const DROP: u16 = command::SHADER_MODULE_DROP;

    pub fn new(tag: Tag, real: wgpu::ShaderModule) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::ShaderModule) -> wgpu::custom::DispatchShaderModule {
        wgpu::custom::DispatchShaderModule::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(ShaderModule, wgpu::custom::DispatchShaderModule, wgpu::ShaderModule, wgpu::ShaderModule);

/// Records the calls to a [`wgpu::Surface`].
#[derive(Debug)]
pub struct Surface {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: glue::Surface,
}

impl Surface {
    pub const DROP: u16 = command::SURFACE_DROP;

    pub fn new(tag: Tag, real: glue::Surface) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: glue::Surface) -> wgpu::custom::DispatchSurface {
        wgpu::custom::DispatchSurface::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(Surface, wgpu::custom::DispatchSurface, wgpu::Surface<'_>, wgpu::Surface<'static>);

/// The generated part of `SurfaceInterface`, for the `impl` that glue writes.
macro_rules! surface_methods {
    () => {
        fn get_capabilities(&self, adapter: &wgpu::custom::DispatchAdapter) -> wgpu::SurfaceCapabilities {
            let adapter = adapter.wrapper();
            self.real.get_capabilities(adapter.real())
        }

        fn display_hdr_info(&self, adapter: &wgpu::custom::DispatchAdapter) -> wgpu::DisplayHdrInfo {
            let adapter = adapter.wrapper();
            self.real.display_hdr_info(adapter.real())
        }
    };
}

/// Records the calls to a [`wgpu::Texture`].
#[derive(Debug)]
pub struct Texture {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: glue::Texture,
}

impl Texture {
    pub const DROP: u16 = command::TEXTURE_DROP;

    pub fn new(tag: Tag, real: glue::Texture) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: glue::Texture) -> wgpu::custom::DispatchTexture {
        wgpu::custom::DispatchTexture::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(Texture, wgpu::custom::DispatchTexture, wgpu::Texture, wgpu::Texture);

/// The generated part of `TextureInterface`, for the `impl` that glue writes.
macro_rules! texture_methods {
    () => {
        fn create_view(&self, desc: &wgpu::TextureViewDescriptor<'_>) -> wgpu::custom::DispatchTextureView {
            let _turn = self.tag.enter();
            let tag = self.tag.child(TextureView::DROP);
            self.tag.record(command::TEXTURE_CREATE_VIEW, |out| {
                write::texture_view_descriptor(out, desc);
                out.handle(tag.id());
            });
            let real = self.real.create_view(desc);
            TextureView::wrap(tag, real)
        }

        fn destroy(&self) {
            let _turn = self.tag.take_turn();
            self.tag.record(command::TEXTURE_DESTROY, |_| {});
            self.real.destroy();
        }
    };
}

/// Records the calls to a [`wgpu::TextureView`].
#[derive(Debug)]
pub struct TextureView {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::TextureView,
}

impl TextureView {
    pub const DROP: u16 = command::TEXTURE_VIEW_DROP;

    pub fn new(tag: Tag, real: wgpu::TextureView) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::TextureView) -> wgpu::custom::DispatchTextureView {
        wgpu::custom::DispatchTextureView::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(TextureView, wgpu::custom::DispatchTextureView, wgpu::TextureView, wgpu::TextureView);

impl wgpu::custom::TextureViewInterface for TextureView {}

/// Records the calls to a [`wgpu::ExternalTexture`].
#[derive(Debug)]
pub struct ExternalTexture {
    // First, so that the drop is recorded before it happens.
    pub tag: Tag,
    pub real: wgpu::ExternalTexture,
}

impl ExternalTexture {
    pub const DROP: u16 = command::EXTERNAL_TEXTURE_DROP;

    pub fn new(tag: Tag, real: wgpu::ExternalTexture) -> Self {
        Self { tag, real }
    }

    pub fn wrap(tag: Tag, real: wgpu::ExternalTexture) -> wgpu::custom::DispatchExternalTexture {
        wgpu::custom::DispatchExternalTexture::custom(Self::new(tag, real))
    }
}

glue::shared_handle!(ExternalTexture, wgpu::custom::DispatchExternalTexture, wgpu::ExternalTexture, wgpu::ExternalTexture);

impl wgpu::custom::ExternalTextureInterface for ExternalTexture {
    fn destroy(&self) {
        let _turn = self.tag.take_turn();
        self.tag.record(command::EXTERNAL_TEXTURE_DESTROY, |_| {});
        self.real.destroy();
    }
}

#[path = "../../../apis/wgpu/glue/capture/methods/mod.rs"]
mod methods;
