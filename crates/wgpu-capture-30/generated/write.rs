// Written by apic. Do not edit.

//! Writes wgpu's values in the layout that the schema gives them.

use apic_record::Encoder;

use crate::glue::{self, Wrapped};
use crate::{shared, write};

pub fn acceleration_structure_flags(out: &mut Encoder, value: &wgpu::AccelerationStructureFlags) {
    let mut bits = 0;
    if value.contains(wgpu::AccelerationStructureFlags::ALLOW_UPDATE) { bits |= 0x1; }
    if value.contains(wgpu::AccelerationStructureFlags::ALLOW_COMPACTION) { bits |= 0x2; }
    if value.contains(wgpu::AccelerationStructureFlags::PREFER_FAST_TRACE) { bits |= 0x4; }
    if value.contains(wgpu::AccelerationStructureFlags::PREFER_FAST_BUILD) { bits |= 0x8; }
    if value.contains(wgpu::AccelerationStructureFlags::LOW_MEMORY) { bits |= 0x10; }
    if value.contains(wgpu::AccelerationStructureFlags::USE_TRANSFORM) { bits |= 0x20; }
    if value.contains(wgpu::AccelerationStructureFlags::ALLOW_RAY_HIT_VERTEX_RETURN) { bits |= 0x40; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::AccelerationStructureFlags::all()).bits());
    out.u64(bits);
}

pub fn acceleration_structure_geometry_flags(out: &mut Encoder, value: &wgpu::AccelerationStructureGeometryFlags) {
    let mut bits = 0;
    if value.contains(wgpu::AccelerationStructureGeometryFlags::OPAQUE) { bits |= 0x1; }
    if value.contains(wgpu::AccelerationStructureGeometryFlags::NO_DUPLICATE_ANY_HIT_INVOCATION) { bits |= 0x2; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::AccelerationStructureGeometryFlags::all()).bits());
    out.u64(bits);
}

pub fn acceleration_structure_update_mode(out: &mut Encoder, value: &wgpu::AccelerationStructureUpdateMode) {
    match value {
        wgpu::AccelerationStructureUpdateMode::Build => out.u64(0),
        wgpu::AccelerationStructureUpdateMode::PreferUpdate => out.u64(1),
    }
}

pub fn adapter_identity(out: &mut Encoder, value: &(&str, &str, wgpu::DeviceType, wgpu::Backend)) {
    out.string(value.0);
    out.string(value.1);
    write::device_type(out, &value.2);
    write::backend(out, &value.3);
}

pub fn address_mode(out: &mut Encoder, value: &wgpu::AddressMode) {
    match value {
        wgpu::AddressMode::ClampToEdge => out.u64(0),
        wgpu::AddressMode::Repeat => out.u64(1),
        wgpu::AddressMode::MirrorRepeat => out.u64(2),
        wgpu::AddressMode::ClampToBorder => out.u64(3),
    }
}

pub fn astc_block(out: &mut Encoder, value: &wgpu::AstcBlock) {
    match value {
        wgpu::AstcBlock::B4x4 => out.u64(0),
        wgpu::AstcBlock::B5x4 => out.u64(1),
        wgpu::AstcBlock::B5x5 => out.u64(2),
        wgpu::AstcBlock::B6x5 => out.u64(3),
        wgpu::AstcBlock::B6x6 => out.u64(4),
        wgpu::AstcBlock::B8x5 => out.u64(5),
        wgpu::AstcBlock::B8x6 => out.u64(6),
        wgpu::AstcBlock::B8x8 => out.u64(7),
        wgpu::AstcBlock::B10x5 => out.u64(8),
        wgpu::AstcBlock::B10x6 => out.u64(9),
        wgpu::AstcBlock::B10x8 => out.u64(10),
        wgpu::AstcBlock::B10x10 => out.u64(11),
        wgpu::AstcBlock::B12x10 => out.u64(12),
        wgpu::AstcBlock::B12x12 => out.u64(13),
    }
}

pub fn astc_channel(out: &mut Encoder, value: &wgpu::AstcChannel) {
    match value {
        wgpu::AstcChannel::Unorm => out.u64(0),
        wgpu::AstcChannel::UnormSrgb => out.u64(1),
        wgpu::AstcChannel::Hdr => out.u64(2),
    }
}

pub fn backend(out: &mut Encoder, value: &wgpu::Backend) {
    match value {
        wgpu::Backend::Noop => out.u64(0),
        wgpu::Backend::Vulkan => out.u64(1),
        wgpu::Backend::Metal => out.u64(2),
        wgpu::Backend::Dx12 => out.u64(3),
        wgpu::Backend::Gl => out.u64(4),
        wgpu::Backend::BrowserWebGpu => out.u64(5),
    }
}

pub fn backends(out: &mut Encoder, value: &wgpu::Backends) {
    let mut bits = 0;
    if value.contains(wgpu::Backends::NOOP) { bits |= 0x1; }
    if value.contains(wgpu::Backends::VULKAN) { bits |= 0x2; }
    if value.contains(wgpu::Backends::GL) { bits |= 0x4; }
    if value.contains(wgpu::Backends::METAL) { bits |= 0x8; }
    if value.contains(wgpu::Backends::DX12) { bits |= 0x10; }
    if value.contains(wgpu::Backends::BROWSER_WEBGPU) { bits |= 0x20; }
    if value.contains(wgpu::Backends::SECONDARY) { bits |= 0x40; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::Backends::all()).bits());
    out.u64(bits);
}

pub fn bind_group_descriptor(out: &mut Encoder, value: &wgpu::BindGroupDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.handle(value.layout.id());
    out.list(value.entries.iter(), write::bind_group_entry);
}

pub fn bind_group_entry(out: &mut Encoder, value: &wgpu::BindGroupEntry<'_>) {
    out.u32(value.binding);
    write::binding_resource(out, &value.resource);
}

pub fn bind_group_layout_descriptor(out: &mut Encoder, value: &wgpu::BindGroupLayoutDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.list(value.entries.iter(), write::bind_group_layout_entry);
}

pub fn bind_group_layout_entry(out: &mut Encoder, value: &wgpu::BindGroupLayoutEntry) {
    out.u32(value.binding);
    write::shader_stages(out, &value.visibility);
    write::binding_type(out, &value.ty);
    out.option(&value.count, |out, item| out.u32(item.get()));
}

pub fn binding_resource(out: &mut Encoder, value: &wgpu::BindingResource<'_>) {
    match value {
        wgpu::BindingResource::Buffer(value) => {
            out.variant(0);
            write::buffer_binding(out, value);
        }
        wgpu::BindingResource::BufferArray(value) => {
            out.variant(1);
            out.list(value.iter(), write::buffer_binding);
        }
        wgpu::BindingResource::Sampler(value) => {
            out.variant(2);
            out.handle(value.id());
        }
        wgpu::BindingResource::SamplerArray(value) => {
            out.variant(3);
            out.list(value.iter(), |out, item| out.handle(item.id()));
        }
        wgpu::BindingResource::TextureView(value) => {
            out.variant(4);
            out.handle(value.id());
        }
        wgpu::BindingResource::TextureViewArray(value) => {
            out.variant(5);
            out.list(value.iter(), |out, item| out.handle(item.id()));
        }
        wgpu::BindingResource::AccelerationStructure(value) => {
            out.variant(6);
            out.handle(value.id());
        }
        wgpu::BindingResource::AccelerationStructureArray(value) => {
            out.variant(7);
            out.list(value.iter(), |out, item| out.handle(item.id()));
        }
        wgpu::BindingResource::ExternalTexture(value) => {
            out.variant(8);
            out.handle(value.id());
        }
        _ => {
            glue::met_unknown("BindingResource");
            out.variant(0);
            out.u64(0);
            out.u64(0);
            out.bool(false);
        }
    }
}

pub fn binding_type(out: &mut Encoder, value: &wgpu::BindingType) {
    match value {
        wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size } => {
            out.variant(0);
            write::buffer_binding_type(out, ty);
            out.bool(*has_dynamic_offset);
            out.option(min_binding_size, |out, item| out.u64(item.get()));
        }
        wgpu::BindingType::Sampler(value) => {
            out.variant(1);
            write::sampler_binding_type(out, value);
        }
        wgpu::BindingType::Texture { sample_type, view_dimension, multisampled } => {
            out.variant(2);
            write::texture_sample_type(out, sample_type);
            write::texture_view_dimension(out, view_dimension);
            out.bool(*multisampled);
        }
        wgpu::BindingType::StorageTexture { access, format, view_dimension } => {
            out.variant(3);
            write::storage_texture_access(out, access);
            write::texture_format(out, format);
            write::texture_view_dimension(out, view_dimension);
        }
        wgpu::BindingType::AccelerationStructure { vertex_return } => {
            out.variant(4);
            out.bool(*vertex_return);
        }
        wgpu::BindingType::ExternalTexture => out.variant(5),
    }
}

pub fn blas_aabb_geometry(out: &mut Encoder, value: &wgpu::BlasAabbGeometry<'_>) {
    write::blas_aabb_geometry_size_descriptor(out, value.size);
    out.u64(value.stride);
    out.handle(value.aabb_buffer.id());
    out.u32(value.primitive_offset);
}

pub fn blas_aabb_geometry_size_descriptor(out: &mut Encoder, value: &wgpu::BlasAABBGeometrySizeDescriptor) {
    out.u32(value.primitive_count);
    write::acceleration_structure_geometry_flags(out, &value.flags);
}

pub fn blas_build_entry(out: &mut Encoder, value: &wgpu::BlasBuildEntry<'_>) {
    out.handle(value.blas.id());
    write::blas_geometries(out, &value.geometry);
}

pub fn blas_geometries(out: &mut Encoder, value: &wgpu::BlasGeometries<'_>) {
    match value {
        wgpu::BlasGeometries::TriangleGeometries(value) => {
            out.variant(0);
            out.list(value.iter(), write::blas_triangle_geometry);
        }
        wgpu::BlasGeometries::AabbGeometries(value) => {
            out.variant(1);
            out.list(value.iter(), write::blas_aabb_geometry);
        }
    }
}

pub fn blas_geometry_size_descriptors(out: &mut Encoder, value: &wgpu::BlasGeometrySizeDescriptors) {
    match value {
        wgpu::BlasGeometrySizeDescriptors::Triangles { descriptors } => {
            out.variant(0);
            out.list(descriptors.iter(), write::blas_triangle_geometry_size_descriptor);
        }
        wgpu::BlasGeometrySizeDescriptors::AABBs { descriptors } => {
            out.variant(1);
            out.list(descriptors.iter(), write::blas_aabb_geometry_size_descriptor);
        }
    }
}

pub fn blas_triangle_geometry(out: &mut Encoder, value: &wgpu::BlasTriangleGeometry<'_>) {
    write::blas_triangle_geometry_size_descriptor(out, value.size);
    out.handle(value.vertex_buffer.id());
    out.u32(value.first_vertex);
    out.u64(value.vertex_stride);
    out.option(&value.index_buffer, |out, item| out.handle(item.id()));
    out.option(&value.first_index, |out, item| out.u32(*item));
    out.option(&value.transform_buffer, |out, item| out.handle(item.id()));
    out.option(&value.transform_buffer_offset, |out, item| out.u64(*item));
}

pub fn blas_triangle_geometry_size_descriptor(out: &mut Encoder, value: &wgpu::BlasTriangleGeometrySizeDescriptor) {
    write::vertex_format(out, &value.vertex_format);
    out.u32(value.vertex_count);
    out.option(&value.index_format, write::index_format);
    out.option(&value.index_count, |out, item| out.u32(*item));
    write::acceleration_structure_geometry_flags(out, &value.flags);
}

pub fn blend_component(out: &mut Encoder, value: &wgpu::BlendComponent) {
    write::blend_factor(out, &value.src_factor);
    write::blend_factor(out, &value.dst_factor);
    write::blend_operation(out, &value.operation);
}

pub fn blend_factor(out: &mut Encoder, value: &wgpu::BlendFactor) {
    match value {
        wgpu::BlendFactor::Zero => out.u64(0),
        wgpu::BlendFactor::One => out.u64(1),
        wgpu::BlendFactor::Src => out.u64(2),
        wgpu::BlendFactor::OneMinusSrc => out.u64(3),
        wgpu::BlendFactor::SrcAlpha => out.u64(4),
        wgpu::BlendFactor::OneMinusSrcAlpha => out.u64(5),
        wgpu::BlendFactor::Dst => out.u64(6),
        wgpu::BlendFactor::OneMinusDst => out.u64(7),
        wgpu::BlendFactor::DstAlpha => out.u64(8),
        wgpu::BlendFactor::OneMinusDstAlpha => out.u64(9),
        wgpu::BlendFactor::SrcAlphaSaturated => out.u64(10),
        wgpu::BlendFactor::Constant => out.u64(11),
        wgpu::BlendFactor::OneMinusConstant => out.u64(12),
        wgpu::BlendFactor::Src1 => out.u64(13),
        wgpu::BlendFactor::OneMinusSrc1 => out.u64(14),
        wgpu::BlendFactor::Src1Alpha => out.u64(15),
        wgpu::BlendFactor::OneMinusSrc1Alpha => out.u64(16),
    }
}

pub fn blend_operation(out: &mut Encoder, value: &wgpu::BlendOperation) {
    match value {
        wgpu::BlendOperation::Add => out.u64(0),
        wgpu::BlendOperation::Subtract => out.u64(1),
        wgpu::BlendOperation::ReverseSubtract => out.u64(2),
        wgpu::BlendOperation::Min => out.u64(3),
        wgpu::BlendOperation::Max => out.u64(4),
    }
}

pub fn blend_state(out: &mut Encoder, value: &wgpu::BlendState) {
    write::blend_component(out, &value.color);
    write::blend_component(out, &value.alpha);
}

pub fn buffer_binding(out: &mut Encoder, value: &wgpu::BufferBinding<'_>) {
    out.handle(value.buffer.id());
    out.u64(value.offset);
    out.option(&value.size, |out, item| out.u64(item.get()));
}

pub fn buffer_binding_type(out: &mut Encoder, value: &wgpu::BufferBindingType) {
    match value {
        wgpu::BufferBindingType::Uniform => out.variant(0),
        wgpu::BufferBindingType::Storage { read_only } => {
            out.variant(1);
            out.bool(*read_only);
        }
    }
}

pub fn buffer_descriptor(out: &mut Encoder, value: &wgpu::BufferDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.u64(value.size);
    write::buffer_usages(out, &value.usage);
    out.bool(value.mapped_at_creation);
}

pub fn buffer_transition(out: &mut Encoder, value: &wgpu::BufferTransition<&wgpu::custom::DispatchBuffer>) {
    out.handle(value.buffer.id());
    write::buffer_uses(out, &value.state);
}

pub fn buffer_usages(out: &mut Encoder, value: &wgpu::BufferUsages) {
    let mut bits = 0;
    if value.contains(wgpu::BufferUsages::MAP_READ) { bits |= 0x1; }
    if value.contains(wgpu::BufferUsages::MAP_WRITE) { bits |= 0x2; }
    if value.contains(wgpu::BufferUsages::COPY_SRC) { bits |= 0x4; }
    if value.contains(wgpu::BufferUsages::COPY_DST) { bits |= 0x8; }
    if value.contains(wgpu::BufferUsages::INDEX) { bits |= 0x10; }
    if value.contains(wgpu::BufferUsages::VERTEX) { bits |= 0x20; }
    if value.contains(wgpu::BufferUsages::UNIFORM) { bits |= 0x40; }
    if value.contains(wgpu::BufferUsages::STORAGE) { bits |= 0x80; }
    if value.contains(wgpu::BufferUsages::INDIRECT) { bits |= 0x100; }
    if value.contains(wgpu::BufferUsages::QUERY_RESOLVE) { bits |= 0x200; }
    if value.contains(wgpu::BufferUsages::BLAS_INPUT) { bits |= 0x400; }
    if value.contains(wgpu::BufferUsages::TLAS_INPUT) { bits |= 0x800; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::BufferUsages::all()).bits());
    out.u64(bits);
}

pub fn buffer_uses(out: &mut Encoder, value: &wgpu::BufferUses) {
    let mut bits = 0;
    if value.contains(wgpu::BufferUses::MAP_READ) { bits |= 0x1; }
    if value.contains(wgpu::BufferUses::MAP_WRITE) { bits |= 0x2; }
    if value.contains(wgpu::BufferUses::COPY_SRC) { bits |= 0x4; }
    if value.contains(wgpu::BufferUses::COPY_DST) { bits |= 0x8; }
    if value.contains(wgpu::BufferUses::INDEX) { bits |= 0x10; }
    if value.contains(wgpu::BufferUses::VERTEX) { bits |= 0x20; }
    if value.contains(wgpu::BufferUses::UNIFORM) { bits |= 0x40; }
    if value.contains(wgpu::BufferUses::STORAGE_READ_ONLY) { bits |= 0x80; }
    if value.contains(wgpu::BufferUses::STORAGE_READ_WRITE) { bits |= 0x100; }
    if value.contains(wgpu::BufferUses::INDIRECT) { bits |= 0x200; }
    if value.contains(wgpu::BufferUses::QUERY_RESOLVE) { bits |= 0x400; }
    if value.contains(wgpu::BufferUses::ACCELERATION_STRUCTURE_SCRATCH) { bits |= 0x800; }
    if value.contains(wgpu::BufferUses::BOTTOM_LEVEL_ACCELERATION_STRUCTURE_INPUT) { bits |= 0x1000; }
    if value.contains(wgpu::BufferUses::TOP_LEVEL_ACCELERATION_STRUCTURE_INPUT) { bits |= 0x2000; }
    if value.contains(wgpu::BufferUses::ACCELERATION_STRUCTURE_QUERY) { bits |= 0x4000; }
    if value.contains(wgpu::BufferUses::RAY_TRACING_PIPELINE_SHADER_DATA) { bits |= 0x8000; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::BufferUses::all()).bits());
    out.u64(bits);
}

pub fn color(out: &mut Encoder, value: &wgpu::Color) {
    out.f64(value.r);
    out.f64(value.g);
    out.f64(value.b);
    out.f64(value.a);
}

pub fn color_load_op(out: &mut Encoder, value: &wgpu::LoadOp<wgpu::Color>) {
    match value {
        wgpu::LoadOp::Clear(value) => {
            out.variant(0);
            write::color(out, value);
        }
        wgpu::LoadOp::Load => out.variant(1),
        wgpu::LoadOp::DontCare(value) => {
            out.variant(2);
            glue::write::load_op_dont_care(out, value);
        }
    }
}

pub fn color_operations(out: &mut Encoder, value: &wgpu::Operations<wgpu::Color>) {
    write::color_load_op(out, &value.load);
    write::store_op(out, &value.store);
}

pub fn color_target_state(out: &mut Encoder, value: &wgpu::ColorTargetState) {
    write::texture_format(out, &value.format);
    out.option(&value.blend, write::blend_state);
    write::color_writes(out, &value.write_mask);
}

pub fn color_writes(out: &mut Encoder, value: &wgpu::ColorWrites) {
    let mut bits = 0;
    if value.contains(wgpu::ColorWrites::RED) { bits |= 0x1; }
    if value.contains(wgpu::ColorWrites::GREEN) { bits |= 0x2; }
    if value.contains(wgpu::ColorWrites::BLUE) { bits |= 0x4; }
    if value.contains(wgpu::ColorWrites::ALPHA) { bits |= 0x8; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::ColorWrites::all()).bits());
    out.u64(bits);
}

pub fn command_encoder_descriptor(out: &mut Encoder, value: &wgpu::CommandEncoderDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
}

pub fn compare_function(out: &mut Encoder, value: &wgpu::CompareFunction) {
    match value {
        wgpu::CompareFunction::Never => out.u64(0),
        wgpu::CompareFunction::Less => out.u64(1),
        wgpu::CompareFunction::Equal => out.u64(2),
        wgpu::CompareFunction::LessEqual => out.u64(3),
        wgpu::CompareFunction::Greater => out.u64(4),
        wgpu::CompareFunction::NotEqual => out.u64(5),
        wgpu::CompareFunction::GreaterEqual => out.u64(6),
        wgpu::CompareFunction::Always => out.u64(7),
    }
}

pub fn composite_alpha_mode(out: &mut Encoder, value: &wgpu::CompositeAlphaMode) {
    match value {
        wgpu::CompositeAlphaMode::Auto => out.u64(0),
        wgpu::CompositeAlphaMode::Opaque => out.u64(1),
        wgpu::CompositeAlphaMode::PreMultiplied => out.u64(2),
        wgpu::CompositeAlphaMode::PostMultiplied => out.u64(3),
        wgpu::CompositeAlphaMode::Inherit => out.u64(4),
    }
}

pub fn compute_pass_descriptor(out: &mut Encoder, value: &wgpu::ComputePassDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.option(&value.timestamp_writes, write::compute_pass_timestamp_writes);
}

pub fn compute_pass_timestamp_writes(out: &mut Encoder, value: &wgpu::ComputePassTimestampWrites<'_>) {
    out.handle(value.query_set.id());
    out.option(&value.beginning_of_pass_write_index, |out, item| out.u32(*item));
    out.option(&value.end_of_pass_write_index, |out, item| out.u32(*item));
}

pub fn compute_pipeline_descriptor(out: &mut Encoder, value: &wgpu::ComputePipelineDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.option(&value.layout, |out, item| out.handle(item.id()));
    out.handle(value.module.id());
    out.option(&value.entry_point, |out, item| out.string(item));
    write::pipeline_compilation_options(out, &value.compilation_options);
    out.option(&value.cache, |out, item| out.handle(item.id()));
}

pub fn create_blas_descriptor(out: &mut Encoder, value: &wgpu::CreateBlasDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    write::acceleration_structure_flags(out, &value.flags);
    write::acceleration_structure_update_mode(out, &value.update_mode);
}

pub fn create_tlas_descriptor(out: &mut Encoder, value: &wgpu::CreateTlasDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.u32(value.max_instances);
    write::acceleration_structure_flags(out, &value.flags);
    write::acceleration_structure_update_mode(out, &value.update_mode);
}

pub fn depth_bias_state(out: &mut Encoder, value: &wgpu::DepthBiasState) {
    out.i32(value.constant);
    out.f32(value.slope_scale);
    out.f32(value.clamp);
}

pub fn depth_load_op(out: &mut Encoder, value: &wgpu::LoadOp<f32>) {
    match value {
        wgpu::LoadOp::Clear(value) => {
            out.variant(0);
            out.f32(*value);
        }
        wgpu::LoadOp::Load => out.variant(1),
        wgpu::LoadOp::DontCare(value) => {
            out.variant(2);
            glue::write::load_op_dont_care(out, value);
        }
    }
}

pub fn depth_operations(out: &mut Encoder, value: &wgpu::Operations<f32>) {
    write::depth_load_op(out, &value.load);
    write::store_op(out, &value.store);
}

pub fn depth_stencil_state(out: &mut Encoder, value: &wgpu::DepthStencilState) {
    write::texture_format(out, &value.format);
    out.option(&value.depth_write_enabled, |out, item| out.bool(*item));
    out.option(&value.depth_compare, write::compare_function);
    write::stencil_state(out, &value.stencil);
    write::depth_bias_state(out, &value.bias);
}

pub fn device_descriptor(out: &mut Encoder, value: &wgpu::DeviceDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    glue::write::features(out, &value.required_features);
    write::limits(out, &value.required_limits);
    glue::write::experimental_features(out, &value.experimental_features);
    write::memory_hints(out, &value.memory_hints);
    out.bool(false);
}

pub fn device_lost_reason(out: &mut Encoder, value: &wgpu::DeviceLostReason) {
    match value {
        wgpu::DeviceLostReason::Unknown => out.u64(0),
        wgpu::DeviceLostReason::Destroyed => out.u64(1),
    }
}

pub fn device_type(out: &mut Encoder, value: &wgpu::DeviceType) {
    match value {
        wgpu::DeviceType::Other => out.u64(0),
        wgpu::DeviceType::IntegratedGpu => out.u64(1),
        wgpu::DeviceType::DiscreteGpu => out.u64(2),
        wgpu::DeviceType::VirtualGpu => out.u64(3),
        wgpu::DeviceType::Cpu => out.u64(4),
    }
}

pub fn error_filter(out: &mut Encoder, value: &wgpu::ErrorFilter) {
    match value {
        wgpu::ErrorFilter::OutOfMemory => out.u64(0),
        wgpu::ErrorFilter::Validation => out.u64(1),
        wgpu::ErrorFilter::Internal => out.u64(2),
    }
}

pub fn extent3d(out: &mut Encoder, value: &wgpu::Extent3d) {
    out.u32(value.width);
    out.u32(value.height);
    out.u32(value.depth_or_array_layers);
}

pub fn external_texture_descriptor(out: &mut Encoder, value: &wgpu::ExternalTextureDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.u32(value.width);
    out.u32(value.height);
    write::external_texture_format(out, &value.format);
    value.yuv_conversion_matrix.iter().for_each(|item| out.f32(*item));
    value.gamut_conversion_matrix.iter().for_each(|item| out.f32(*item));
    write::external_texture_transfer_function(out, &value.src_transfer_function);
    write::external_texture_transfer_function(out, &value.dst_transfer_function);
    value.sample_transform.iter().for_each(|item| out.f32(*item));
    value.load_transform.iter().for_each(|item| out.f32(*item));
}

pub fn external_texture_format(out: &mut Encoder, value: &wgpu::ExternalTextureFormat) {
    match value {
        wgpu::ExternalTextureFormat::Rgba => out.u64(0),
        wgpu::ExternalTextureFormat::Nv12 => out.u64(1),
        wgpu::ExternalTextureFormat::Yu12 => out.u64(2),
    }
}

pub fn external_texture_transfer_function(out: &mut Encoder, value: &wgpu::ExternalTextureTransferFunction) {
    out.f32(value.a);
    out.f32(value.b);
    out.f32(value.g);
    out.f32(value.k);
}

pub fn face(out: &mut Encoder, value: &wgpu::Face) {
    match value {
        wgpu::Face::Front => out.u64(0),
        wgpu::Face::Back => out.u64(1),
    }
}

pub fn filter_mode(out: &mut Encoder, value: &wgpu::FilterMode) {
    match value {
        wgpu::FilterMode::Nearest => out.u64(0),
        wgpu::FilterMode::Linear => out.u64(1),
    }
}

pub fn fragment_state(out: &mut Encoder, value: &wgpu::FragmentState<'_>) {
    out.handle(value.module.id());
    out.option(&value.entry_point, |out, item| out.string(item));
    write::pipeline_compilation_options(out, &value.compilation_options);
    out.list(value.targets.iter(), |out, item| out.option(item, write::color_target_state));
}

pub fn front_face(out: &mut Encoder, value: &wgpu::FrontFace) {
    match value {
        wgpu::FrontFace::Ccw => out.u64(0),
        wgpu::FrontFace::Cw => out.u64(1),
    }
}

pub fn image_subresource_range(out: &mut Encoder, value: &wgpu::ImageSubresourceRange) {
    write::texture_aspect(out, &value.aspect);
    out.u32(value.base_mip_level);
    out.option(&value.mip_level_count, |out, item| out.u32(*item));
    out.u32(value.base_array_layer);
    out.option(&value.array_layer_count, |out, item| out.u32(*item));
}

pub fn index_format(out: &mut Encoder, value: &wgpu::IndexFormat) {
    match value {
        wgpu::IndexFormat::Uint16 => out.u64(0),
        wgpu::IndexFormat::Uint32 => out.u64(1),
    }
}

pub fn instance_flags(out: &mut Encoder, value: &wgpu::InstanceFlags) {
    let mut bits = 0;
    if value.contains(wgpu::InstanceFlags::DEBUG) { bits |= 0x1; }
    if value.contains(wgpu::InstanceFlags::VALIDATION) { bits |= 0x2; }
    if value.contains(wgpu::InstanceFlags::DISCARD_HAL_LABELS) { bits |= 0x4; }
    if value.contains(wgpu::InstanceFlags::ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER) { bits |= 0x8; }
    if value.contains(wgpu::InstanceFlags::GPU_BASED_VALIDATION) { bits |= 0x10; }
    if value.contains(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL) { bits |= 0x20; }
    if value.contains(wgpu::InstanceFlags::AUTOMATIC_TIMESTAMP_NORMALIZATION) { bits |= 0x40; }
    if value.contains(wgpu::InstanceFlags::STRICT_WEBGPU_COMPLIANCE) { bits |= 0x80; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::InstanceFlags::all()).bits());
    out.u64(bits);
}

pub fn limits(out: &mut Encoder, value: &wgpu::Limits) {
    out.u32(value.max_texture_dimension_1d);
    out.u32(value.max_texture_dimension_2d);
    out.u32(value.max_texture_dimension_3d);
    out.u32(value.max_texture_array_layers);
    out.u32(value.max_bind_groups);
    out.u32(value.max_bind_groups_plus_vertex_buffers);
    out.u32(value.max_bindings_per_bind_group);
    out.u32(value.max_dynamic_uniform_buffers_per_pipeline_layout);
    out.u32(value.max_dynamic_storage_buffers_per_pipeline_layout);
    out.u32(value.max_sampled_textures_per_shader_stage);
    out.u32(value.max_samplers_per_shader_stage);
    out.u32(value.max_storage_buffers_per_shader_stage);
    out.u32(value.max_storage_textures_per_shader_stage);
    out.u32(value.max_uniform_buffers_per_shader_stage);
    out.u32(value.max_binding_array_elements_per_shader_stage);
    out.u32(value.max_binding_array_acceleration_structure_elements_per_shader_stage);
    out.u32(value.max_binding_array_sampler_elements_per_shader_stage);
    out.u64(value.max_uniform_buffer_binding_size);
    out.u64(value.max_storage_buffer_binding_size);
    out.u32(value.max_vertex_buffers);
    out.u64(value.max_buffer_size);
    out.u32(value.max_vertex_attributes);
    out.u32(value.max_vertex_buffer_array_stride);
    out.u32(value.max_inter_stage_shader_variables);
    out.u32(value.min_uniform_buffer_offset_alignment);
    out.u32(value.min_storage_buffer_offset_alignment);
    out.u32(value.max_color_attachments);
    out.u32(value.max_color_attachment_bytes_per_sample);
    out.u32(value.max_compute_workgroup_storage_size);
    out.u32(value.max_compute_invocations_per_workgroup);
    out.u32(value.max_compute_workgroup_size_x);
    out.u32(value.max_compute_workgroup_size_y);
    out.u32(value.max_compute_workgroup_size_z);
    out.u32(value.max_compute_workgroups_per_dimension);
    out.u32(value.max_immediate_size);
    out.u32(value.max_non_sampler_bindings);
    out.u32(value.max_task_workgroup_total_count);
    out.u32(value.max_task_workgroups_per_dimension);
    out.u32(value.max_mesh_workgroup_total_count);
    out.u32(value.max_mesh_workgroups_per_dimension);
    out.u32(value.max_task_invocations_per_workgroup);
    out.u32(value.max_task_invocations_per_dimension);
    out.u32(value.max_mesh_invocations_per_workgroup);
    out.u32(value.max_mesh_invocations_per_dimension);
    out.u32(value.max_task_payload_size);
    out.u32(value.max_mesh_output_vertices);
    out.u32(value.max_mesh_output_primitives);
    out.u32(value.max_mesh_output_layers);
    out.u32(value.max_mesh_multiview_view_count);
    out.u32(value.max_blas_primitive_count);
    out.u32(value.max_blas_geometry_count);
    out.u32(value.max_tlas_instance_count);
    out.u32(value.max_acceleration_structures_per_shader_stage);
    out.u32(value.max_buffers_and_acceleration_structures_per_shader_stage);
    out.u32(value.max_multiview_view_count);
    out.u32(value.max_ray_dispatch_count);
    out.u32(value.max_ray_recursion_depth);
    out.u64(0);
    out.u64(0);
    out.u64(0);
    out.u64(0);
}

pub fn map_mode(out: &mut Encoder, value: &wgpu::MapMode) {
    match value {
        wgpu::MapMode::Read => out.u64(0),
        wgpu::MapMode::Write => out.u64(1),
    }
}

pub fn memory_hints(out: &mut Encoder, value: &wgpu::MemoryHints) {
    match value {
        wgpu::MemoryHints::Performance => out.variant(0),
        wgpu::MemoryHints::MemoryUsage => out.variant(1),
        wgpu::MemoryHints::Manual { suballocated_device_memory_block_size } => {
            out.variant(2);
            write::range64(out, suballocated_device_memory_block_size);
        }
    }
}

pub fn mesh_pipeline_descriptor(out: &mut Encoder, value: &wgpu::MeshPipelineDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.option(&value.layout, |out, item| out.handle(item.id()));
    out.option(&value.task, write::task_state);
    write::mesh_state(out, &value.mesh);
    write::primitive_state(out, &value.primitive);
    out.option(&value.depth_stencil, write::depth_stencil_state);
    write::multisample_state(out, &value.multisample);
    out.option(&value.fragment, write::fragment_state);
    out.option(&value.multiview, |out, item| out.u32(item.get()));
    out.option(&value.cache, |out, item| out.handle(item.id()));
}

pub fn mesh_state(out: &mut Encoder, value: &wgpu::MeshState<'_>) {
    out.handle(value.module.id());
    out.option(&value.entry_point, |out, item| out.string(item));
    write::pipeline_compilation_options(out, &value.compilation_options);
}

pub fn mipmap_filter_mode(out: &mut Encoder, value: &wgpu::MipmapFilterMode) {
    match value {
        wgpu::MipmapFilterMode::Nearest => out.u64(0),
        wgpu::MipmapFilterMode::Linear => out.u64(1),
    }
}

pub fn multisample_state(out: &mut Encoder, value: &wgpu::MultisampleState) {
    out.u32(value.count);
    out.u64(value.mask);
    out.bool(value.alpha_to_coverage_enabled);
}

pub fn origin3d(out: &mut Encoder, value: &wgpu::Origin3d) {
    out.u32(value.x);
    out.u32(value.y);
    out.u32(value.z);
}

pub fn passthrough_shader_entry_point(out: &mut Encoder, value: &wgpu::PassthroughShaderEntryPoint<'_>) {
    out.string(&value.name);
    write::workgroup_size(out, &value.workgroup_size);
}

pub fn pipeline_cache_descriptor(out: &mut Encoder, value: &wgpu::PipelineCacheDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.option(&value.data, |out, item| out.bytes(item));
    out.bool(value.fallback);
}

pub fn pipeline_compilation_options(out: &mut Encoder, value: &wgpu::PipelineCompilationOptions<'_>) {
    out.list(value.constants.iter(), write::pipeline_constant);
    out.bool(value.zero_initialize_workgroup_memory);
}

pub fn pipeline_constant(out: &mut Encoder, value: &(&str, f64)) {
    out.string(value.0);
    out.f64(value.1);
}

pub fn pipeline_layout_descriptor(out: &mut Encoder, value: &wgpu::PipelineLayoutDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.list(value.bind_group_layouts.iter(), |out, item| out.option(item, |out, item| out.handle(item.id())));
    out.u32(value.immediate_size);
}

pub fn pipeline_statistics_types(out: &mut Encoder, value: &wgpu::PipelineStatisticsTypes) {
    let mut bits = 0;
    if value.contains(wgpu::PipelineStatisticsTypes::VERTEX_SHADER_INVOCATIONS) { bits |= 0x1; }
    if value.contains(wgpu::PipelineStatisticsTypes::CLIPPER_INVOCATIONS) { bits |= 0x2; }
    if value.contains(wgpu::PipelineStatisticsTypes::CLIPPER_PRIMITIVES_OUT) { bits |= 0x4; }
    if value.contains(wgpu::PipelineStatisticsTypes::FRAGMENT_SHADER_INVOCATIONS) { bits |= 0x8; }
    if value.contains(wgpu::PipelineStatisticsTypes::COMPUTE_SHADER_INVOCATIONS) { bits |= 0x10; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::PipelineStatisticsTypes::all()).bits());
    out.u64(bits);
}

pub fn polygon_mode(out: &mut Encoder, value: &wgpu::PolygonMode) {
    match value {
        wgpu::PolygonMode::Fill => out.u64(0),
        wgpu::PolygonMode::Line => out.u64(1),
        wgpu::PolygonMode::Point => out.u64(2),
    }
}

pub fn power_preference(out: &mut Encoder, value: &wgpu::PowerPreference) {
    match value {
        wgpu::PowerPreference::None => out.u64(0),
        wgpu::PowerPreference::LowPower => out.u64(1),
        wgpu::PowerPreference::HighPerformance => out.u64(2),
    }
}

pub fn present_mode(out: &mut Encoder, value: &wgpu::PresentMode) {
    match value {
        wgpu::PresentMode::AutoVsync => out.u64(0),
        wgpu::PresentMode::AutoNoVsync => out.u64(1),
        wgpu::PresentMode::Fifo => out.u64(2),
        wgpu::PresentMode::FifoRelaxed => out.u64(3),
        wgpu::PresentMode::Immediate => out.u64(4),
        wgpu::PresentMode::Mailbox => out.u64(5),
    }
}

pub fn primitive_state(out: &mut Encoder, value: &wgpu::PrimitiveState) {
    write::primitive_topology(out, &value.topology);
    out.option(&value.strip_index_format, write::index_format);
    write::front_face(out, &value.front_face);
    out.option(&value.cull_mode, write::face);
    out.bool(value.unclipped_depth);
    write::polygon_mode(out, &value.polygon_mode);
    out.bool(value.conservative);
}

pub fn primitive_topology(out: &mut Encoder, value: &wgpu::PrimitiveTopology) {
    match value {
        wgpu::PrimitiveTopology::PointList => out.u64(0),
        wgpu::PrimitiveTopology::LineList => out.u64(1),
        wgpu::PrimitiveTopology::LineStrip => out.u64(2),
        wgpu::PrimitiveTopology::TriangleList => out.u64(3),
        wgpu::PrimitiveTopology::TriangleStrip => out.u64(4),
    }
}

pub fn query_set_descriptor(out: &mut Encoder, value: &wgpu::QuerySetDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    write::query_type(out, &value.ty);
    out.u32(value.count);
}

pub fn query_type(out: &mut Encoder, value: &wgpu::QueryType) {
    match value {
        wgpu::QueryType::Occlusion => out.variant(0),
        wgpu::QueryType::Timestamp => out.variant(1),
        wgpu::QueryType::PipelineStatistics(value) => {
            out.variant(2);
            write::pipeline_statistics_types(out, value);
        }
    }
}

pub fn range32(out: &mut Encoder, value: &std::ops::Range<u32>) {
    out.u32(value.start);
    out.u32(value.end);
}

pub fn range64(out: &mut Encoder, value: &std::ops::Range<u64>) {
    out.u64(value.start);
    out.u64(value.end);
}

pub fn render_bundle_depth_stencil(out: &mut Encoder, value: &wgpu::RenderBundleDepthStencil) {
    write::texture_format(out, &value.format);
    out.bool(value.depth_read_only);
    out.bool(value.stencil_read_only);
}

pub fn render_bundle_descriptor(out: &mut Encoder, value: &wgpu::RenderBundleDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
}

pub fn render_bundle_encoder_descriptor(out: &mut Encoder, value: &wgpu::RenderBundleEncoderDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.list(value.color_formats.iter(), |out, item| out.option(item, write::texture_format));
    out.option(&value.depth_stencil, write::render_bundle_depth_stencil);
    out.u32(value.sample_count);
    out.option(&value.multiview, |out, item| out.u32(item.get()));
}

pub fn render_pass_color_attachment(out: &mut Encoder, value: &wgpu::RenderPassColorAttachment<'_>) {
    out.handle(value.view.id());
    out.option(&value.depth_slice, |out, item| out.u32(*item));
    out.option(&value.resolve_target, |out, item| out.handle(item.id()));
    write::color_operations(out, &value.ops);
}

pub fn render_pass_depth_stencil_attachment(out: &mut Encoder, value: &wgpu::RenderPassDepthStencilAttachment<'_>) {
    out.handle(value.view.id());
    out.option(&value.depth_ops, write::depth_operations);
    out.option(&value.stencil_ops, write::stencil_operations);
}

pub fn render_pass_descriptor(out: &mut Encoder, value: &wgpu::RenderPassDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.list(value.color_attachments.iter(), |out, item| out.option(item, write::render_pass_color_attachment));
    out.option(&value.depth_stencil_attachment, write::render_pass_depth_stencil_attachment);
    out.option(&value.timestamp_writes, write::render_pass_timestamp_writes);
    out.option(&value.occlusion_query_set, |out, item| out.handle(item.id()));
    out.option(&value.multiview_mask, |out, item| out.u32(item.get()));
}

pub fn render_pass_timestamp_writes(out: &mut Encoder, value: &wgpu::RenderPassTimestampWrites<'_>) {
    out.handle(value.query_set.id());
    out.option(&value.beginning_of_pass_write_index, |out, item| out.u32(*item));
    out.option(&value.end_of_pass_write_index, |out, item| out.u32(*item));
}

pub fn render_pipeline_descriptor(out: &mut Encoder, value: &wgpu::RenderPipelineDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.option(&value.layout, |out, item| out.handle(item.id()));
    write::vertex_state(out, &value.vertex);
    write::primitive_state(out, &value.primitive);
    out.option(&value.depth_stencil, write::depth_stencil_state);
    write::multisample_state(out, &value.multisample);
    out.option(&value.fragment, write::fragment_state);
    out.option(&value.multiview_mask, |out, item| out.u32(item.get()));
    out.option(&value.cache, |out, item| out.handle(item.id()));
}

pub fn request_adapter_options(out: &mut Encoder, value: &wgpu::RequestAdapterOptions<'_, '_>) {
    write::power_preference(out, &value.power_preference);
    out.bool(value.force_fallback_adapter);
    out.option(&value.compatible_surface, |out, item| out.handle(item.id()));
    out.bool(value.apply_limit_buckets);
}

pub fn sampler_binding_type(out: &mut Encoder, value: &wgpu::SamplerBindingType) {
    match value {
        wgpu::SamplerBindingType::Filtering => out.u64(0),
        wgpu::SamplerBindingType::NonFiltering => out.u64(1),
        wgpu::SamplerBindingType::Comparison => out.u64(2),
    }
}

pub fn sampler_border_color(out: &mut Encoder, value: &wgpu::SamplerBorderColor) {
    match value {
        wgpu::SamplerBorderColor::TransparentBlack => out.u64(0),
        wgpu::SamplerBorderColor::OpaqueBlack => out.u64(1),
        wgpu::SamplerBorderColor::OpaqueWhite => out.u64(2),
        wgpu::SamplerBorderColor::Zero => out.u64(3),
    }
}

pub fn sampler_descriptor(out: &mut Encoder, value: &wgpu::SamplerDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    write::address_mode(out, &value.address_mode_u);
    write::address_mode(out, &value.address_mode_v);
    write::address_mode(out, &value.address_mode_w);
    write::filter_mode(out, &value.mag_filter);
    write::filter_mode(out, &value.min_filter);
    write::mipmap_filter_mode(out, &value.mipmap_filter);
    out.f32(value.lod_min_clamp);
    out.f32(value.lod_max_clamp);
    out.option(&value.compare, write::compare_function);
    out.u16(value.anisotropy_clamp);
    out.option(&value.border_color, write::sampler_border_color);
}

pub fn shader_define(out: &mut Encoder, value: &(&str, &str)) {
    out.string(value.0);
    out.string(value.1);
}

pub fn shader_module_descriptor(out: &mut Encoder, value: &wgpu::ShaderModuleDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    write::shader_source(out, &value.source);
}

pub fn shader_module_descriptor_passthrough(out: &mut Encoder, value: &wgpu::ShaderModuleDescriptorPassthrough<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.list(value.entry_points.iter(), write::passthrough_shader_entry_point);
    out.option(&value.spirv, |out, item| out.list(item.iter(), |out, item| out.u32(*item)));
    out.option(&value.dxil, |out, item| out.bytes(item));
    out.option(&value.hlsl, |out, item| out.string(item));
    out.option(&value.metallib, |out, item| out.bytes(item));
    out.option(&value.msl, |out, item| out.string(item));
    out.option(&value.glsl, |out, item| out.string(item));
    out.option(&value.wgsl, |out, item| out.string(item));
}

pub fn shader_runtime_checks(out: &mut Encoder, value: &wgpu::ShaderRuntimeChecks) {
    out.bool(value.bounds_checks);
    out.bool(value.force_loop_bounding);
    out.bool(value.ray_query_initialization_tracking);
    out.bool(value.task_shader_dispatch_tracking);
    out.bool(value.mesh_shader_primitive_indices_clamp);
    out.bool(value.int_div_checks);
}

pub fn shader_source(out: &mut Encoder, value: &wgpu::ShaderSource<'_>) {
    match value {
        wgpu::ShaderSource::Wgsl(value) => {
            out.variant(0);
            out.string(value);
        }
        #[cfg(feature = "naga-ir")]
        wgpu::ShaderSource::Naga(value) => {
            out.variant(3);
            glue::write::naga_module(out, value);
        }
        _ => {
            #[allow(dead_code, unused_imports, reason = "wgpu's features decide which are used")]
            {
                enum LookAlike {
                    Glsl { shader: std::borrow::Cow<'static, str>, stage: wgpu::naga::ShaderStage, defines: &'static [(&'static str, &'static str)] },
                    SpirV(std::borrow::Cow<'static, [u32]>),
                }
                impl glue::write::SeenAs<LookAlike> for wgpu::ShaderSource<'_> {}
                use LookAlike::*;
                {
                    // Each variant that wgpu has hides its look-alike.
                    use wgpu::ShaderSource::*;
                    if let Some(SpirV(value)) = glue::write::SeenAs::seen_as(value) {
                        out.variant(1);
                        out.list(value.iter(), |out, item| out.u32(*item));
                        return;
                    }
                    if let Some(Glsl { shader, stage, defines }) = glue::write::SeenAs::seen_as(value) {
                        out.variant(2);
                        out.string(shader);
                        write::shader_stage(out, stage);
                        out.list(defines.iter(), write::shader_define);
                        return;
                    }
                }
            }
            glue::met_unknown("ShaderSource");
            out.variant(0);
            out.string("");
        }
    }
}

pub fn shader_stage(out: &mut Encoder, value: &wgpu::naga::ShaderStage) {
    match value {
        wgpu::naga::ShaderStage::Vertex => out.u64(0),
        wgpu::naga::ShaderStage::Task => out.u64(1),
        wgpu::naga::ShaderStage::Mesh => out.u64(2),
        wgpu::naga::ShaderStage::Fragment => out.u64(3),
        wgpu::naga::ShaderStage::Compute => out.u64(4),
        wgpu::naga::ShaderStage::RayGeneration => out.u64(5),
        wgpu::naga::ShaderStage::Miss => out.u64(6),
        wgpu::naga::ShaderStage::AnyHit => out.u64(7),
        wgpu::naga::ShaderStage::ClosestHit => out.u64(8),
    }
}

pub fn shader_stages(out: &mut Encoder, value: &wgpu::ShaderStages) {
    let mut bits = 0;
    if value.contains(wgpu::ShaderStages::VERTEX) { bits |= 0x1; }
    if value.contains(wgpu::ShaderStages::FRAGMENT) { bits |= 0x2; }
    if value.contains(wgpu::ShaderStages::COMPUTE) { bits |= 0x4; }
    if value.contains(wgpu::ShaderStages::TASK) { bits |= 0x8; }
    if value.contains(wgpu::ShaderStages::MESH) { bits |= 0x10; }
    if value.contains(wgpu::ShaderStages::RAY_GENERATION) { bits |= 0x20; }
    if value.contains(wgpu::ShaderStages::ANY_HIT) { bits |= 0x40; }
    if value.contains(wgpu::ShaderStages::CLOSEST_HIT) { bits |= 0x80; }
    if value.contains(wgpu::ShaderStages::MISS) { bits |= 0x100; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::ShaderStages::all()).bits());
    out.u64(bits);
}

pub fn stencil_face_state(out: &mut Encoder, value: &wgpu::StencilFaceState) {
    write::compare_function(out, &value.compare);
    write::stencil_operation(out, &value.fail_op);
    write::stencil_operation(out, &value.depth_fail_op);
    write::stencil_operation(out, &value.pass_op);
}

pub fn stencil_load_op(out: &mut Encoder, value: &wgpu::LoadOp<u32>) {
    match value {
        wgpu::LoadOp::Clear(value) => {
            out.variant(0);
            out.u32(*value);
        }
        wgpu::LoadOp::Load => out.variant(1),
        wgpu::LoadOp::DontCare(value) => {
            out.variant(2);
            glue::write::load_op_dont_care(out, value);
        }
    }
}

pub fn stencil_operation(out: &mut Encoder, value: &wgpu::StencilOperation) {
    match value {
        wgpu::StencilOperation::Keep => out.u64(0),
        wgpu::StencilOperation::Zero => out.u64(1),
        wgpu::StencilOperation::Replace => out.u64(2),
        wgpu::StencilOperation::Invert => out.u64(3),
        wgpu::StencilOperation::IncrementClamp => out.u64(4),
        wgpu::StencilOperation::DecrementClamp => out.u64(5),
        wgpu::StencilOperation::IncrementWrap => out.u64(6),
        wgpu::StencilOperation::DecrementWrap => out.u64(7),
    }
}

pub fn stencil_operations(out: &mut Encoder, value: &wgpu::Operations<u32>) {
    write::stencil_load_op(out, &value.load);
    write::store_op(out, &value.store);
}

pub fn stencil_state(out: &mut Encoder, value: &wgpu::StencilState) {
    write::stencil_face_state(out, &value.front);
    write::stencil_face_state(out, &value.back);
    out.u32(value.read_mask);
    out.u32(value.write_mask);
}

pub fn storage_texture_access(out: &mut Encoder, value: &wgpu::StorageTextureAccess) {
    match value {
        wgpu::StorageTextureAccess::WriteOnly => out.u64(0),
        wgpu::StorageTextureAccess::ReadOnly => out.u64(1),
        wgpu::StorageTextureAccess::ReadWrite => out.u64(2),
        wgpu::StorageTextureAccess::Atomic => out.u64(3),
    }
}

pub fn store_op(out: &mut Encoder, value: &wgpu::StoreOp) {
    match value {
        wgpu::StoreOp::Store => out.u64(0),
        wgpu::StoreOp::Discard => out.u64(1),
    }
}

pub fn surface_color_space(out: &mut Encoder, value: &wgpu::SurfaceColorSpace) {
    match value {
        wgpu::SurfaceColorSpace::Auto => out.u64(0),
        wgpu::SurfaceColorSpace::Srgb => out.u64(1),
        wgpu::SurfaceColorSpace::ExtendedSrgbLinear => out.u64(2),
        wgpu::SurfaceColorSpace::DisplayP3 => out.u64(3),
        wgpu::SurfaceColorSpace::Bt2100Pq => out.u64(4),
        wgpu::SurfaceColorSpace::Bt2100Hlg => out.u64(5),
        wgpu::SurfaceColorSpace::ExtendedSrgb => out.u64(6),
        wgpu::SurfaceColorSpace::ExtendedDisplayP3 => out.u64(7),
    }
}

pub fn surface_configuration(out: &mut Encoder, value: &wgpu::SurfaceConfiguration) {
    write::texture_usages(out, &value.usage);
    write::texture_format(out, &value.format);
    write::surface_color_space(out, &value.color_space);
    out.u32(value.width);
    out.u32(value.height);
    write::present_mode(out, &value.present_mode);
    out.u32(value.desired_maximum_frame_latency);
    write::composite_alpha_mode(out, &value.alpha_mode);
    out.list(value.view_formats.iter(), write::texture_format);
}

pub fn task_state(out: &mut Encoder, value: &wgpu::TaskState<'_>) {
    out.handle(value.module.id());
    out.option(&value.entry_point, |out, item| out.string(item));
    write::pipeline_compilation_options(out, &value.compilation_options);
}

pub fn texel_copy_buffer_info(out: &mut Encoder, value: &wgpu::TexelCopyBufferInfo<'_>) {
    out.handle(value.buffer.id());
    write::texel_copy_buffer_layout(out, &value.layout);
}

pub fn texel_copy_buffer_layout(out: &mut Encoder, value: &wgpu::TexelCopyBufferLayout) {
    out.u64(value.offset);
    out.option(&value.bytes_per_row, |out, item| out.u32(*item));
    out.option(&value.rows_per_image, |out, item| out.u32(*item));
}

pub fn texel_copy_texture_info(out: &mut Encoder, value: &wgpu::TexelCopyTextureInfo<'_>) {
    out.handle(value.texture.id());
    out.u32(value.mip_level);
    write::origin3d(out, &value.origin);
    write::texture_aspect(out, &value.aspect);
}

pub fn texture_aspect(out: &mut Encoder, value: &wgpu::TextureAspect) {
    match value {
        wgpu::TextureAspect::All => out.u64(0),
        wgpu::TextureAspect::StencilOnly => out.u64(1),
        wgpu::TextureAspect::DepthOnly => out.u64(2),
        wgpu::TextureAspect::Plane0 => out.u64(3),
        wgpu::TextureAspect::Plane1 => out.u64(4),
        wgpu::TextureAspect::Plane2 => out.u64(5),
    }
}

pub fn texture_descriptor(out: &mut Encoder, value: &wgpu::TextureDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    write::extent3d(out, &value.size);
    out.u32(value.mip_level_count);
    out.u32(value.sample_count);
    write::texture_dimension(out, &value.dimension);
    write::texture_format(out, &value.format);
    write::texture_usages(out, &value.usage);
    out.list(value.view_formats.iter(), write::texture_format);
    out.bool(false);
}

pub fn texture_dimension(out: &mut Encoder, value: &wgpu::TextureDimension) {
    match value {
        wgpu::TextureDimension::D1 => out.u64(0),
        wgpu::TextureDimension::D2 => out.u64(1),
        wgpu::TextureDimension::D3 => out.u64(2),
    }
}

pub fn texture_format(out: &mut Encoder, value: &wgpu::TextureFormat) {
    match value {
        wgpu::TextureFormat::R8Unorm => out.variant(0),
        wgpu::TextureFormat::R8Snorm => out.variant(1),
        wgpu::TextureFormat::R8Uint => out.variant(2),
        wgpu::TextureFormat::R8Sint => out.variant(3),
        wgpu::TextureFormat::R16Uint => out.variant(4),
        wgpu::TextureFormat::R16Sint => out.variant(5),
        wgpu::TextureFormat::R16Unorm => out.variant(6),
        wgpu::TextureFormat::R16Snorm => out.variant(7),
        wgpu::TextureFormat::R16Float => out.variant(8),
        wgpu::TextureFormat::Rg8Unorm => out.variant(9),
        wgpu::TextureFormat::Rg8Snorm => out.variant(10),
        wgpu::TextureFormat::Rg8Uint => out.variant(11),
        wgpu::TextureFormat::Rg8Sint => out.variant(12),
        wgpu::TextureFormat::R32Uint => out.variant(13),
        wgpu::TextureFormat::R32Sint => out.variant(14),
        wgpu::TextureFormat::R32Float => out.variant(15),
        wgpu::TextureFormat::Rg16Uint => out.variant(16),
        wgpu::TextureFormat::Rg16Sint => out.variant(17),
        wgpu::TextureFormat::Rg16Unorm => out.variant(18),
        wgpu::TextureFormat::Rg16Snorm => out.variant(19),
        wgpu::TextureFormat::Rg16Float => out.variant(20),
        wgpu::TextureFormat::Rgba8Unorm => out.variant(21),
        wgpu::TextureFormat::Rgba8UnormSrgb => out.variant(22),
        wgpu::TextureFormat::Rgba8Snorm => out.variant(23),
        wgpu::TextureFormat::Rgba8Uint => out.variant(24),
        wgpu::TextureFormat::Rgba8Sint => out.variant(25),
        wgpu::TextureFormat::Bgra8Unorm => out.variant(26),
        wgpu::TextureFormat::Bgra8UnormSrgb => out.variant(27),
        wgpu::TextureFormat::Rgb9e5Ufloat => out.variant(28),
        wgpu::TextureFormat::Rgb10a2Uint => out.variant(29),
        wgpu::TextureFormat::Rgb10a2Unorm => out.variant(30),
        wgpu::TextureFormat::Rg11b10Ufloat => out.variant(31),
        wgpu::TextureFormat::R64Uint => out.variant(32),
        wgpu::TextureFormat::Rg32Uint => out.variant(33),
        wgpu::TextureFormat::Rg32Sint => out.variant(34),
        wgpu::TextureFormat::Rg32Float => out.variant(35),
        wgpu::TextureFormat::Rgba16Uint => out.variant(36),
        wgpu::TextureFormat::Rgba16Sint => out.variant(37),
        wgpu::TextureFormat::Rgba16Unorm => out.variant(38),
        wgpu::TextureFormat::Rgba16Snorm => out.variant(39),
        wgpu::TextureFormat::Rgba16Float => out.variant(40),
        wgpu::TextureFormat::Rgba32Uint => out.variant(41),
        wgpu::TextureFormat::Rgba32Sint => out.variant(42),
        wgpu::TextureFormat::Rgba32Float => out.variant(43),
        wgpu::TextureFormat::Stencil8 => out.variant(44),
        wgpu::TextureFormat::Depth16Unorm => out.variant(45),
        wgpu::TextureFormat::Depth24Plus => out.variant(46),
        wgpu::TextureFormat::Depth24PlusStencil8 => out.variant(47),
        wgpu::TextureFormat::Depth32Float => out.variant(48),
        wgpu::TextureFormat::Depth32FloatStencil8 => out.variant(49),
        wgpu::TextureFormat::NV12 => out.variant(50),
        wgpu::TextureFormat::P010 => out.variant(51),
        wgpu::TextureFormat::Bc1RgbaUnorm => out.variant(52),
        wgpu::TextureFormat::Bc1RgbaUnormSrgb => out.variant(53),
        wgpu::TextureFormat::Bc2RgbaUnorm => out.variant(54),
        wgpu::TextureFormat::Bc2RgbaUnormSrgb => out.variant(55),
        wgpu::TextureFormat::Bc3RgbaUnorm => out.variant(56),
        wgpu::TextureFormat::Bc3RgbaUnormSrgb => out.variant(57),
        wgpu::TextureFormat::Bc4RUnorm => out.variant(58),
        wgpu::TextureFormat::Bc4RSnorm => out.variant(59),
        wgpu::TextureFormat::Bc5RgUnorm => out.variant(60),
        wgpu::TextureFormat::Bc5RgSnorm => out.variant(61),
        wgpu::TextureFormat::Bc6hRgbUfloat => out.variant(62),
        wgpu::TextureFormat::Bc6hRgbFloat => out.variant(63),
        wgpu::TextureFormat::Bc7RgbaUnorm => out.variant(64),
        wgpu::TextureFormat::Bc7RgbaUnormSrgb => out.variant(65),
        wgpu::TextureFormat::Etc2Rgb8Unorm => out.variant(66),
        wgpu::TextureFormat::Etc2Rgb8UnormSrgb => out.variant(67),
        wgpu::TextureFormat::Etc2Rgb8A1Unorm => out.variant(68),
        wgpu::TextureFormat::Etc2Rgb8A1UnormSrgb => out.variant(69),
        wgpu::TextureFormat::Etc2Rgba8Unorm => out.variant(70),
        wgpu::TextureFormat::Etc2Rgba8UnormSrgb => out.variant(71),
        wgpu::TextureFormat::EacR11Unorm => out.variant(72),
        wgpu::TextureFormat::EacR11Snorm => out.variant(73),
        wgpu::TextureFormat::EacRg11Unorm => out.variant(74),
        wgpu::TextureFormat::EacRg11Snorm => out.variant(75),
        wgpu::TextureFormat::Astc { block, channel } => {
            out.variant(76);
            write::astc_block(out, block);
            write::astc_channel(out, channel);
        }
    }
}

pub fn texture_sample_type(out: &mut Encoder, value: &wgpu::TextureSampleType) {
    match value {
        wgpu::TextureSampleType::Float { filterable } => {
            out.variant(0);
            out.bool(*filterable);
        }
        wgpu::TextureSampleType::Depth => out.variant(1),
        wgpu::TextureSampleType::Sint => out.variant(2),
        wgpu::TextureSampleType::Uint => out.variant(3),
    }
}

pub fn texture_selector(out: &mut Encoder, value: &wgpu::wgt::TextureSelector) {
    write::range32(out, &value.mips);
    write::range32(out, &value.layers);
}

pub fn texture_transition(out: &mut Encoder, value: &wgpu::TextureTransition<&wgpu::custom::DispatchTexture>) {
    out.handle(value.texture.id());
    out.option(&value.selector, write::texture_selector);
    write::texture_uses(out, &value.state);
}

pub fn texture_usages(out: &mut Encoder, value: &wgpu::TextureUsages) {
    let mut bits = 0;
    if value.contains(wgpu::TextureUsages::COPY_SRC) { bits |= 0x1; }
    if value.contains(wgpu::TextureUsages::COPY_DST) { bits |= 0x2; }
    if value.contains(wgpu::TextureUsages::TEXTURE_BINDING) { bits |= 0x4; }
    if value.contains(wgpu::TextureUsages::STORAGE_BINDING) { bits |= 0x8; }
    if value.contains(wgpu::TextureUsages::RENDER_ATTACHMENT) { bits |= 0x10; }
    if value.contains(wgpu::TextureUsages::TRANSIENT_ATTACHMENT) { bits |= 0x20; }
    if value.contains(wgpu::TextureUsages::STORAGE_ATOMIC) { bits |= 0x40; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::TextureUsages::all()).bits());
    out.u64(bits);
}

pub fn texture_uses(out: &mut Encoder, value: &wgpu::TextureUses) {
    let mut bits = 0;
    if value.contains(wgpu::TextureUses::UNINITIALIZED) { bits |= 0x1; }
    if value.contains(wgpu::TextureUses::PRESENT) { bits |= 0x2; }
    if value.contains(wgpu::TextureUses::COPY_SRC) { bits |= 0x4; }
    if value.contains(wgpu::TextureUses::COPY_DST) { bits |= 0x8; }
    if value.contains(wgpu::TextureUses::RESOURCE) { bits |= 0x10; }
    if value.contains(wgpu::TextureUses::COLOR_TARGET) { bits |= 0x20; }
    if value.contains(wgpu::TextureUses::DEPTH_STENCIL_READ) { bits |= 0x40; }
    if value.contains(wgpu::TextureUses::DEPTH_STENCIL_WRITE) { bits |= 0x80; }
    if value.contains(wgpu::TextureUses::STORAGE_READ_ONLY) { bits |= 0x100; }
    if value.contains(wgpu::TextureUses::STORAGE_WRITE_ONLY) { bits |= 0x200; }
    if value.contains(wgpu::TextureUses::STORAGE_READ_WRITE) { bits |= 0x400; }
    if value.contains(wgpu::TextureUses::STORAGE_ATOMIC) { bits |= 0x800; }
    if value.contains(wgpu::TextureUses::TRANSIENT) { bits |= 0x1000; }
    bits |= shared::FlagBits::widen(value.difference(wgpu::TextureUses::all()).bits());
    out.u64(bits);
}

pub fn texture_view_descriptor(out: &mut Encoder, value: &wgpu::TextureViewDescriptor<'_>) {
    out.option(&value.label, |out, item| out.string(item));
    out.option(&value.format, write::texture_format);
    out.option(&value.dimension, write::texture_view_dimension);
    out.option(&value.usage, write::texture_usages);
    write::texture_aspect(out, &value.aspect);
    out.u32(value.base_mip_level);
    out.option(&value.mip_level_count, |out, item| out.u32(*item));
    out.u32(value.base_array_layer);
    out.option(&value.array_layer_count, |out, item| out.u32(*item));
    out.u64(2);
    out.u64(3);
    out.u64(4);
    out.u64(5);
}

pub fn texture_view_dimension(out: &mut Encoder, value: &wgpu::TextureViewDimension) {
    match value {
        wgpu::TextureViewDimension::D1 => out.u64(0),
        wgpu::TextureViewDimension::D2 => out.u64(1),
        wgpu::TextureViewDimension::D2Array => out.u64(2),
        wgpu::TextureViewDimension::Cube => out.u64(3),
        wgpu::TextureViewDimension::CubeArray => out.u64(4),
        wgpu::TextureViewDimension::D3 => out.u64(5),
    }
}

pub fn texture_view_transition(out: &mut Encoder, value: &wgpu::TextureTransition<&wgpu::custom::DispatchTextureView>) {
    out.handle(value.texture.id());
    out.option(&value.selector, write::texture_selector);
    write::texture_uses(out, &value.state);
}

pub fn vertex_attribute(out: &mut Encoder, value: &wgpu::VertexAttribute) {
    write::vertex_format(out, &value.format);
    out.u64(value.offset);
    out.u32(value.shader_location);
}

pub fn vertex_buffer_layout(out: &mut Encoder, value: &wgpu::VertexBufferLayout<'_>) {
    out.u64(value.array_stride);
    write::vertex_step_mode(out, &value.step_mode);
    out.list(value.attributes.iter(), write::vertex_attribute);
}

pub fn vertex_format(out: &mut Encoder, value: &wgpu::VertexFormat) {
    match value {
        wgpu::VertexFormat::Uint8 => out.u64(0),
        wgpu::VertexFormat::Uint8x2 => out.u64(1),
        wgpu::VertexFormat::Uint8x4 => out.u64(2),
        wgpu::VertexFormat::Sint8 => out.u64(3),
        wgpu::VertexFormat::Sint8x2 => out.u64(4),
        wgpu::VertexFormat::Sint8x4 => out.u64(5),
        wgpu::VertexFormat::Unorm8 => out.u64(6),
        wgpu::VertexFormat::Unorm8x2 => out.u64(7),
        wgpu::VertexFormat::Unorm8x4 => out.u64(8),
        wgpu::VertexFormat::Snorm8 => out.u64(9),
        wgpu::VertexFormat::Snorm8x2 => out.u64(10),
        wgpu::VertexFormat::Snorm8x4 => out.u64(11),
        wgpu::VertexFormat::Uint16 => out.u64(12),
        wgpu::VertexFormat::Uint16x2 => out.u64(13),
        wgpu::VertexFormat::Uint16x4 => out.u64(14),
        wgpu::VertexFormat::Sint16 => out.u64(15),
        wgpu::VertexFormat::Sint16x2 => out.u64(16),
        wgpu::VertexFormat::Sint16x4 => out.u64(17),
        wgpu::VertexFormat::Unorm16 => out.u64(18),
        wgpu::VertexFormat::Unorm16x2 => out.u64(19),
        wgpu::VertexFormat::Unorm16x4 => out.u64(20),
        wgpu::VertexFormat::Snorm16 => out.u64(21),
        wgpu::VertexFormat::Snorm16x2 => out.u64(22),
        wgpu::VertexFormat::Snorm16x4 => out.u64(23),
        wgpu::VertexFormat::Float16 => out.u64(24),
        wgpu::VertexFormat::Float16x2 => out.u64(25),
        wgpu::VertexFormat::Float16x4 => out.u64(26),
        wgpu::VertexFormat::Float32 => out.u64(27),
        wgpu::VertexFormat::Float32x2 => out.u64(28),
        wgpu::VertexFormat::Float32x3 => out.u64(29),
        wgpu::VertexFormat::Float32x4 => out.u64(30),
        wgpu::VertexFormat::Uint32 => out.u64(31),
        wgpu::VertexFormat::Uint32x2 => out.u64(32),
        wgpu::VertexFormat::Uint32x3 => out.u64(33),
        wgpu::VertexFormat::Uint32x4 => out.u64(34),
        wgpu::VertexFormat::Sint32 => out.u64(35),
        wgpu::VertexFormat::Sint32x2 => out.u64(36),
        wgpu::VertexFormat::Sint32x3 => out.u64(37),
        wgpu::VertexFormat::Sint32x4 => out.u64(38),
        wgpu::VertexFormat::Float64 => out.u64(39),
        wgpu::VertexFormat::Float64x2 => out.u64(40),
        wgpu::VertexFormat::Float64x3 => out.u64(41),
        wgpu::VertexFormat::Float64x4 => out.u64(42),
        wgpu::VertexFormat::Unorm10_10_10_2 => out.u64(43),
        wgpu::VertexFormat::Unorm8x4Bgra => out.u64(44),
    }
}

pub fn vertex_state(out: &mut Encoder, value: &wgpu::VertexState<'_>) {
    out.handle(value.module.id());
    out.option(&value.entry_point, |out, item| out.string(item));
    write::pipeline_compilation_options(out, &value.compilation_options);
    out.list(value.buffers.iter(), |out, item| out.option(item, write::vertex_buffer_layout));
}

pub fn vertex_step_mode(out: &mut Encoder, value: &wgpu::VertexStepMode) {
    match value {
        wgpu::VertexStepMode::Vertex => out.u64(0),
        wgpu::VertexStepMode::Instance => out.u64(1),
    }
}

pub fn workgroup_size(out: &mut Encoder, value: &(u32, u32, u32)) {
    out.u32(value.0);
    out.u32(value.1);
    out.u32(value.2);
}
