//! What `record --portable` lets a program see of its adapter.

use apic_record::c::capture::Live;
use apic_record::c::{Signature, load, store};

use crate::shared::calls::Call;
use crate::shared::library::Limits;
use crate::shared::observer::rt::{Pointer, Value};
use crate::shared::observer::*;

/// The standard features that desktop GPUs and lavapipe all have.
const FEATURES: [WgpuFeatureName; 11] = [
    WgpuFeatureName::WGPU_FEATURE_NAME_BGRA8_UNORM_STORAGE,
    WgpuFeatureName::WGPU_FEATURE_NAME_CLIP_DISTANCES,
    WgpuFeatureName::WGPU_FEATURE_NAME_CORE_FEATURES_AND_LIMITS,
    WgpuFeatureName::WGPU_FEATURE_NAME_DEPTH32_FLOAT_STENCIL8,
    WgpuFeatureName::WGPU_FEATURE_NAME_DEPTH_CLIP_CONTROL,
    WgpuFeatureName::WGPU_FEATURE_NAME_DUAL_SOURCE_BLENDING,
    WgpuFeatureName::WGPU_FEATURE_NAME_FLOAT32_FILTERABLE,
    WgpuFeatureName::WGPU_FEATURE_NAME_INDIRECT_FIRST_INSTANCE,
    WgpuFeatureName::WGPU_FEATURE_NAME_RG11B10_UFLOAT_RENDERABLE,
    WgpuFeatureName::WGPU_FEATURE_NAME_TEXTURE_COMPRESSION_BC,
    WgpuFeatureName::WGPU_FEATURE_NAME_TIMESTAMP_QUERY,
];

/// Takes all else out of what the library has just said of an adapter.
pub fn hide(call: &Live, result: &mut [u8]) {
    match call.typed() {
        Some(Call::WgpuAdapterHasFeature(it)) if !FEATURES.contains(&it.feature) => result.fill(0),
        // SAFETY: The library has just filled the struct and its list.
        Some(Call::WgpuAdapterGetFeatures(it)) => unsafe { hide_features(it.features) },
        Some(Call::WgpuAdapterGetLimits(it))
            if it.result(result) == WgpuStatus::WGPU_STATUS_SUCCESS =>
        {
            // SAFETY: The library has just walked the chain, and filled each struct that it knows.
            unsafe {
                let mut link = lower(it.limits).next_in_chain;
                while !link.is_null() {
                    if load(link).s_type == WgpusType::WGPUS_TYPE_NATIVE_LIMITS {
                        lower::<WgpuNativeLimits>(link.cast());
                    }
                    link = load(link).next;
                }
            }
        }
        _ => {}
    }
}

/// # Safety
/// The struct and its list must be writable.
unsafe fn hide_features(pointer: Pointer<WgpuSupportedFeatures>) {
    // SAFETY: The list only gets shorter. The library frees it by its address alone.
    unsafe {
        let mut list = load(pointer);
        let at = |index: u64| Pointer::<WgpuFeatureName>::new(list.features.address() + 4 * index);
        let all = (0..list.feature_count).map(|index| load(at(index)));
        let shown: Vec<_> = all.filter(|feature| FEATURES.contains(feature)).collect();
        (0..).zip(&shown).for_each(|(index, feature)| store(at(index), feature));
        list.feature_count = shown.len() as u64;
        store(pointer, &list);
    }
}

/// # Safety
/// The struct must be writable.
unsafe fn lower<T: Limits + Value>(pointer: Pointer<T>) -> T {
    // SAFETY: The caller vouches for it.
    unsafe {
        let mut limits = load(pointer);
        limits.lower_to(&T::portable(), |_, _, _| {});
        store(pointer, &limits);
        limits
    }
}
