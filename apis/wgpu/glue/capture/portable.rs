//! What `record --portable` lets a program see of its adapter.

use wgpu::{Adapter, Features, Limits, TextureFormat, TextureFormatFeatures};

/// The standard features that desktop GPUs and lavapipe all have.
const FEATURES: Features = Features::BGRA8UNORM_STORAGE
    .union(Features::CLIP_DISTANCES)
    .union(Features::DEPTH32FLOAT_STENCIL8)
    .union(Features::DEPTH_CLIP_CONTROL)
    .union(Features::DUAL_SOURCE_BLENDING)
    .union(Features::FLOAT32_FILTERABLE)
    .union(Features::INDIRECT_FIRST_INSTANCE)
    .union(Features::RG11B10UFLOAT_RENDERABLE)
    .union(Features::TEXTURE_COMPRESSION_BC)
    .union(Features::TIMESTAMP_QUERY);

pub fn features(adapter: &Adapter) -> Features {
    #[cfg(wgpu = "30")]
    return adapter.features() & FEATURES;
    #[cfg(not(wgpu = "30"))]
    return adapter.features() & (FEATURES | Features::CORE_FEATURES_AND_LIMITS);
}

pub fn limits(adapter: &Adapter) -> Limits {
    Limits::default().or_worse_values_from(&adapter.limits())
}

pub fn format_features(adapter: &Adapter, format: TextureFormat) -> TextureFormatFeatures {
    let (real, promised) = (
        adapter.get_texture_format_features(format),
        format.guaranteed_format_features(features(adapter)),
    );
    TextureFormatFeatures {
        allowed_usages: real.allowed_usages & promised.allowed_usages,
        flags: real.flags & promised.flags,
    }
}
