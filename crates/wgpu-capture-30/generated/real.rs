// Written by apic. Do not edit.

//! Rebuilds the values that hold handles, with the real ones in place of the wrappers.

use bumpalo::Bump;

use crate::glue::{Wrapped, keep};
use crate::real;

pub fn bind_group_descriptor<'a>(value: &'a wgpu::BindGroupDescriptor<'a>, arena: &'a Bump) -> wgpu::BindGroupDescriptor<'a> {
    wgpu::BindGroupDescriptor {
        label: value.label,
        layout: value.layout.real(),
        entries: keep(arena, value.entries.iter().map(|item| real::bind_group_entry(item, arena))),
    }
}

pub fn bind_group_entry<'a>(value: &'a wgpu::BindGroupEntry<'a>, arena: &'a Bump) -> wgpu::BindGroupEntry<'a> {
    wgpu::BindGroupEntry {
        binding: value.binding,
        resource: real::binding_resource(&value.resource, arena),
    }
}

pub fn binding_resource<'a>(value: &'a wgpu::BindingResource<'a>, arena: &'a Bump) -> wgpu::BindingResource<'a> {
    match value {
        wgpu::BindingResource::Buffer(value) => wgpu::BindingResource::Buffer(real::buffer_binding(value)),
        wgpu::BindingResource::BufferArray(value) => wgpu::BindingResource::BufferArray(keep(arena, value.iter().map(real::buffer_binding))),
        wgpu::BindingResource::Sampler(value) => wgpu::BindingResource::Sampler(value.real()),
        wgpu::BindingResource::SamplerArray(value) => wgpu::BindingResource::SamplerArray(keep(arena, value.iter().map(|item| item.real()))),
        wgpu::BindingResource::TextureView(value) => wgpu::BindingResource::TextureView(value.real()),
        wgpu::BindingResource::TextureViewArray(value) => wgpu::BindingResource::TextureViewArray(keep(arena, value.iter().map(|item| item.real()))),
        wgpu::BindingResource::AccelerationStructure(value) => wgpu::BindingResource::AccelerationStructure(value.real()),
        wgpu::BindingResource::AccelerationStructureArray(value) => wgpu::BindingResource::AccelerationStructureArray(keep(arena, value.iter().map(|item| item.real()))),
        wgpu::BindingResource::ExternalTexture(value) => wgpu::BindingResource::ExternalTexture(value.real()),
        _ => value.clone(),
    }
}

pub fn blas_aabb_geometry<'a>(value: &'a wgpu::BlasAabbGeometry<'a>) -> wgpu::BlasAabbGeometry<'a> {
    wgpu::BlasAabbGeometry {
        size: value.size,
        stride: value.stride,
        aabb_buffer: value.aabb_buffer.real(),
        primitive_offset: value.primitive_offset,
    }
}

pub fn blas_build_entry<'a>(value: &'a wgpu::BlasBuildEntry<'a>) -> wgpu::BlasBuildEntry<'a> {
    wgpu::BlasBuildEntry {
        blas: value.blas.real(),
        geometry: real::blas_geometries(&value.geometry),
    }
}

pub fn blas_geometries<'a>(value: &'a wgpu::BlasGeometries<'a>) -> wgpu::BlasGeometries<'a> {
    match value {
        wgpu::BlasGeometries::TriangleGeometries(value) => wgpu::BlasGeometries::TriangleGeometries(value.iter().map(real::blas_triangle_geometry).collect()),
        wgpu::BlasGeometries::AabbGeometries(value) => wgpu::BlasGeometries::AabbGeometries(value.iter().map(real::blas_aabb_geometry).collect()),
    }
}

pub fn blas_triangle_geometry<'a>(value: &'a wgpu::BlasTriangleGeometry<'a>) -> wgpu::BlasTriangleGeometry<'a> {
    wgpu::BlasTriangleGeometry {
        size: value.size,
        vertex_buffer: value.vertex_buffer.real(),
        first_vertex: value.first_vertex,
        vertex_stride: value.vertex_stride,
        index_buffer: value.index_buffer.as_ref().map(|item| item.real()),
        first_index: value.first_index,
        transform_buffer: value.transform_buffer.as_ref().map(|item| item.real()),
        transform_buffer_offset: value.transform_buffer_offset,
    }
}

pub fn buffer_binding<'a>(value: &'a wgpu::BufferBinding<'a>) -> wgpu::BufferBinding<'a> {
    wgpu::BufferBinding {
        buffer: value.buffer.real(),
        offset: value.offset,
        size: value.size,
    }
}

pub fn buffer_transition<'a>(value: &'a wgpu::BufferTransition<&'a wgpu::custom::DispatchBuffer>) -> wgpu::BufferTransition<&'a wgpu::Buffer> {
    wgpu::BufferTransition {
        buffer: value.buffer.real(),
        state: value.state,
    }
}

pub fn compute_pass_descriptor<'a>(value: &'a wgpu::ComputePassDescriptor<'a>) -> wgpu::ComputePassDescriptor<'a> {
    wgpu::ComputePassDescriptor {
        label: value.label,
        timestamp_writes: value.timestamp_writes.as_ref().map(real::compute_pass_timestamp_writes),
    }
}

pub fn compute_pass_timestamp_writes<'a>(value: &'a wgpu::ComputePassTimestampWrites<'a>) -> wgpu::ComputePassTimestampWrites<'a> {
    wgpu::ComputePassTimestampWrites {
        query_set: value.query_set.real(),
        beginning_of_pass_write_index: value.beginning_of_pass_write_index,
        end_of_pass_write_index: value.end_of_pass_write_index,
    }
}

pub fn compute_pipeline_descriptor<'a>(value: &'a wgpu::ComputePipelineDescriptor<'a>) -> wgpu::ComputePipelineDescriptor<'a> {
    wgpu::ComputePipelineDescriptor {
        label: value.label,
        layout: value.layout.as_ref().map(|item| item.real()),
        module: value.module.real(),
        entry_point: value.entry_point,
        compilation_options: Clone::clone(&value.compilation_options),
        cache: value.cache.as_ref().map(|item| item.real()),
    }
}

pub fn fragment_state<'a>(value: &'a wgpu::FragmentState<'a>) -> wgpu::FragmentState<'a> {
    wgpu::FragmentState {
        module: value.module.real(),
        entry_point: value.entry_point,
        compilation_options: Clone::clone(&value.compilation_options),
        targets: value.targets,
    }
}

pub fn mesh_pipeline_descriptor<'a>(value: &'a wgpu::MeshPipelineDescriptor<'a>) -> wgpu::MeshPipelineDescriptor<'a> {
    wgpu::MeshPipelineDescriptor {
        label: value.label,
        layout: value.layout.as_ref().map(|item| item.real()),
        task: value.task.as_ref().map(real::task_state),
        mesh: real::mesh_state(&value.mesh),
        primitive: Clone::clone(&value.primitive),
        depth_stencil: Clone::clone(&value.depth_stencil),
        multisample: Clone::clone(&value.multisample),
        fragment: value.fragment.as_ref().map(real::fragment_state),
        multiview: value.multiview,
        cache: value.cache.as_ref().map(|item| item.real()),
    }
}

pub fn mesh_state<'a>(value: &'a wgpu::MeshState<'a>) -> wgpu::MeshState<'a> {
    wgpu::MeshState {
        module: value.module.real(),
        entry_point: value.entry_point,
        compilation_options: Clone::clone(&value.compilation_options),
    }
}

pub fn pipeline_layout_descriptor<'a>(value: &'a wgpu::PipelineLayoutDescriptor<'a>, arena: &'a Bump) -> wgpu::PipelineLayoutDescriptor<'a> {
    wgpu::PipelineLayoutDescriptor {
        label: value.label,
        bind_group_layouts: keep(arena, value.bind_group_layouts.iter().map(|item| item.as_ref().map(|item| item.real()))),
        immediate_size: value.immediate_size,
    }
}

pub fn render_pass_color_attachment<'a>(value: &'a wgpu::RenderPassColorAttachment<'a>) -> wgpu::RenderPassColorAttachment<'a> {
    wgpu::RenderPassColorAttachment {
        view: value.view.real(),
        depth_slice: value.depth_slice,
        resolve_target: value.resolve_target.as_ref().map(|item| item.real()),
        ops: Clone::clone(&value.ops),
    }
}

pub fn render_pass_depth_stencil_attachment<'a>(value: &'a wgpu::RenderPassDepthStencilAttachment<'a>) -> wgpu::RenderPassDepthStencilAttachment<'a> {
    wgpu::RenderPassDepthStencilAttachment {
        view: value.view.real(),
        depth_ops: Clone::clone(&value.depth_ops),
        stencil_ops: Clone::clone(&value.stencil_ops),
    }
}

pub fn render_pass_descriptor<'a>(value: &'a wgpu::RenderPassDescriptor<'a>, arena: &'a Bump) -> wgpu::RenderPassDescriptor<'a> {
    wgpu::RenderPassDescriptor {
        label: value.label,
        color_attachments: keep(arena, value.color_attachments.iter().map(|item| item.as_ref().map(real::render_pass_color_attachment))),
        depth_stencil_attachment: value.depth_stencil_attachment.as_ref().map(real::render_pass_depth_stencil_attachment),
        timestamp_writes: value.timestamp_writes.as_ref().map(real::render_pass_timestamp_writes),
        occlusion_query_set: value.occlusion_query_set.as_ref().map(|item| item.real()),
        multiview_mask: value.multiview_mask,
    }
}

pub fn render_pass_timestamp_writes<'a>(value: &'a wgpu::RenderPassTimestampWrites<'a>) -> wgpu::RenderPassTimestampWrites<'a> {
    wgpu::RenderPassTimestampWrites {
        query_set: value.query_set.real(),
        beginning_of_pass_write_index: value.beginning_of_pass_write_index,
        end_of_pass_write_index: value.end_of_pass_write_index,
    }
}

pub fn render_pipeline_descriptor<'a>(value: &'a wgpu::RenderPipelineDescriptor<'a>) -> wgpu::RenderPipelineDescriptor<'a> {
    wgpu::RenderPipelineDescriptor {
        label: value.label,
        layout: value.layout.as_ref().map(|item| item.real()),
        vertex: real::vertex_state(&value.vertex),
        primitive: Clone::clone(&value.primitive),
        depth_stencil: Clone::clone(&value.depth_stencil),
        multisample: Clone::clone(&value.multisample),
        fragment: value.fragment.as_ref().map(real::fragment_state),
        multiview_mask: value.multiview_mask,
        cache: value.cache.as_ref().map(|item| item.real()),
    }
}

pub fn request_adapter_options<'a>(value: &'a wgpu::RequestAdapterOptions<'a, 'a>) -> wgpu::RequestAdapterOptions<'a, 'a> {
    wgpu::RequestAdapterOptions {
        power_preference: value.power_preference,
        force_fallback_adapter: value.force_fallback_adapter,
        compatible_surface: value.compatible_surface.as_ref().map(|item| item.real()),
        apply_limit_buckets: value.apply_limit_buckets,
    }
}

pub fn task_state<'a>(value: &'a wgpu::TaskState<'a>) -> wgpu::TaskState<'a> {
    wgpu::TaskState {
        module: value.module.real(),
        entry_point: value.entry_point,
        compilation_options: Clone::clone(&value.compilation_options),
    }
}

pub fn texel_copy_buffer_info<'a>(value: &'a wgpu::TexelCopyBufferInfo<'a>) -> wgpu::TexelCopyBufferInfo<'a> {
    wgpu::TexelCopyBufferInfo {
        buffer: value.buffer.real(),
        layout: Clone::clone(&value.layout),
    }
}

pub fn texel_copy_texture_info<'a>(value: &'a wgpu::TexelCopyTextureInfo<'a>) -> wgpu::TexelCopyTextureInfo<'a> {
    wgpu::TexelCopyTextureInfo {
        texture: value.texture.real(),
        mip_level: value.mip_level,
        origin: Clone::clone(&value.origin),
        aspect: value.aspect,
    }
}

pub fn texture_transition<'a>(value: &'a wgpu::TextureTransition<&'a wgpu::custom::DispatchTexture>) -> wgpu::TextureTransition<&'a wgpu::Texture> {
    wgpu::TextureTransition {
        texture: value.texture.real(),
        selector: Clone::clone(&value.selector),
        state: value.state,
    }
}

pub fn texture_view_transition<'a>(value: &'a wgpu::TextureTransition<&'a wgpu::custom::DispatchTextureView>) -> wgpu::TextureTransition<&'a wgpu::TextureView> {
    wgpu::TextureTransition {
        texture: value.texture.real(),
        selector: Clone::clone(&value.selector),
        state: value.state,
    }
}

pub fn vertex_state<'a>(value: &'a wgpu::VertexState<'a>) -> wgpu::VertexState<'a> {
    wgpu::VertexState {
        module: value.module.real(),
        entry_point: value.entry_point,
        compilation_options: Clone::clone(&value.compilation_options),
        buffers: value.buffers,
    }
}
