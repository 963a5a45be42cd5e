//! Lowering one set of limits to another.

use super::super::observer::{WgpuLimits, WgpuNativeLimits};

pub trait Limits: Sized {
    /// WebGPU's defaults, which every adapter is meant to have.
    #[allow(dead_code, reason = "replay shares this file, and only capture asks")]
    fn portable() -> Self;

    /// Takes the worse of each pair, telling of its name, its old value and its new one.
    fn lower_to(&mut self, bound: &Self, tell: impl FnMut(&str, u64, u64));
}

macro_rules! limits {
    ($ty:ident { $($field:ident: $default:expr,)* }) => {
        impl Limits for $ty {
            fn portable() -> Self {
                Self { $($field: $default,)* ..Default::default() }
            }

            fn lower_to(&mut self, bound: &Self, mut tell: impl FnMut(&str, u64, u64)) {$(
                let (name, own, other) = (stringify!($field), self.$field, bound.$field);
                // All ones leave a limit to the library, and a greater alignment is worse.
                if !own != 0 && if name.starts_with("min_") { own < other } else { own > other } {
                    self.$field = other;
                    tell(name, own.into(), other.into());
                }
            )*}
        }
    };
}

limits!(WgpuLimits {
    max_texture_dimension1_d: 8192,
    max_texture_dimension2_d: 8192,
    max_texture_dimension3_d: 2048,
    max_texture_array_layers: 256,
    max_bind_groups: 4,
    max_bind_groups_plus_vertex_buffers: 24,
    max_bindings_per_bind_group: 1000,
    max_dynamic_uniform_buffers_per_pipeline_layout: 8,
    max_dynamic_storage_buffers_per_pipeline_layout: 4,
    max_sampled_textures_per_shader_stage: 16,
    max_samplers_per_shader_stage: 16,
    max_storage_buffers_per_shader_stage: 8,
    max_storage_textures_per_shader_stage: 4,
    max_uniform_buffers_per_shader_stage: 12,
    max_uniform_buffer_binding_size: 64 << 10,
    max_storage_buffer_binding_size: 128 << 20,
    min_uniform_buffer_offset_alignment: 256,
    min_storage_buffer_offset_alignment: 256,
    max_vertex_buffers: 8,
    max_buffer_size: 256 << 20,
    max_vertex_attributes: 16,
    max_vertex_buffer_array_stride: 2048,
    max_inter_stage_shader_variables: 16,
    max_color_attachments: 8,
    max_color_attachment_bytes_per_sample: 32,
    max_compute_workgroup_storage_size: 16384,
    max_compute_invocations_per_workgroup: 256,
    max_compute_workgroup_size_x: 256,
    max_compute_workgroup_size_y: 256,
    max_compute_workgroup_size_z: 64,
    max_compute_workgroups_per_dimension: 65535,
    max_immediate_size: 0,
});

limits!(WgpuNativeLimits {
    max_non_sampler_bindings: 1_000_000,
    max_binding_array_elements_per_shader_stage: 0,
    max_binding_array_sampler_elements_per_shader_stage: 0,
    max_multiview_view_count: 0,
});
