//! Asking an adapter for as much as it has of what the program asked for.

use apic_record::c::with_pointer;
use apic_tools::anyhow::{Result, ensure};
use apic_tools::c::Rebuilt;
use apic_tools::replay::{LesserLimit, Shortfall, Wording};

use crate::shared::calls;
use crate::shared::library::Limits;
use crate::shared::observer::rt::Pointer;
use crate::shared::observer::*;

/// The library cannot keep these safe.
const EXPERIMENTAL: [WgpuFeatureName; 2] = [
    WgpuFeatureName::WGPU_NATIVE_FEATURE_COOPERATIVE_MATRIX,
    WgpuFeatureName::WGPU_NATIVE_FEATURE_RAY_QUERY,
];

/// How the errors of wgpu-native speak of the features of `webgpu.h`.
const WORDING: Wording = Wording {
    prefixes: &["wgpu", "experimental", "shader"],
    synonyms: &[("f16", "float16"), ("f64", "float64"), ("int64", "i64"), ("int64", "u64")],
    signs: &[
        ("float32filterable", &["32Float", "filterable: false"]),
        ("float32blendable", &["32Float", "is not blendable"]),
    ],
};

/// Takes what the adapter lacks out of a rebuilt descriptor, and says what that was.
///
/// # Safety
/// The adapter must be alive.
pub unsafe fn grant(
    rebuilt: &Rebuilt,
    adapter: WgpuAdapter,
    descriptor: &mut WgpuDeviceDescriptor,
) -> Result<Shortfall> {
    let (mut shortfall, mut granted) =
        (Shortfall { wording: WORDING, ..Shortfall::default() }, Vec::new());
    let at = |index: u64| Pointer::new(descriptor.required_features.address() + 4 * index);
    for index in 0..descriptor.required_feature_count {
        let feature: WgpuFeatureName = rebuilt.load(at(index))?;
        // SAFETY: The caller vouches for the adapter.
        let has = unsafe { calls::wgpu_adapter_has_feature(rebuilt.library, adapter, feature) }?;
        let name = format!("{feature:?}");
        let name = name.trim_matches('"').rsplit('_').next().unwrap_or_default().to_owned();
        match () {
            () if has == 0 => shortfall.lacking.push(name),
            () if EXPERIMENTAL.contains(&feature) && !rebuilt.is_trusted => {
                shortfall.untrusted.push(name)
            }
            () => granted.push(feature),
        }
    }
    // SAFETY: Each is a number, in a list that only gets shorter.
    (0..).zip(&granted).try_for_each(|(index, it)| unsafe { rebuilt.store(at(index), it) })?;
    descriptor.required_feature_count = granted.len() as u64;
    if !descriptor.required_limits.is_null() {
        // SAFETY: The caller vouches for the adapter.
        shortfall.limits = unsafe { lower_limits(rebuilt, adapter, descriptor.required_limits) }?;
    }
    Ok(shortfall)
}

/// # Safety
/// The adapter must be alive.
unsafe fn lower_limits(
    rebuilt: &Rebuilt,
    adapter: WgpuAdapter,
    wanted: Pointer<WgpuLimits>,
) -> Result<Vec<LesserLimit>> {
    let mut native = WgpuNativeLimits::default();
    native.chain.s_type = WgpusType::WGPUS_TYPE_NATIVE_LIMITS;
    // SAFETY: Both structs outlast the call that fills them.
    let (has, has_native) = with_pointer(&native, |native| unsafe {
        let limits = WgpuLimits { next_in_chain: native.cast(), ..Default::default() };
        with_pointer(&limits, |limits| {
            let status = calls::wgpu_adapter_get_limits(rebuilt.library, adapter, limits)?;
            ensure!(status == WgpuStatus::WGPU_STATUS_SUCCESS, "the adapter has no limits to tell");
            Ok((apic_record::c::load(limits), apic_record::c::load(native)))
        })
    })?;
    let mut lesser = Vec::new();
    let mut tell = |name: &str, wanted, given| {
        lesser.push(LesserLimit { name: as_in_header(name), wanted, given });
    };
    let mut limits = rebuilt.load(wanted)?;
    limits.lower_to(&has, &mut tell);
    // SAFETY: Only numbers change.
    unsafe { rebuilt.store(wanted, &limits) }?;
    let mut link = limits.next_in_chain;
    while !link.is_null() {
        if rebuilt.load(link)?.s_type == WgpusType::WGPUS_TYPE_NATIVE_LIMITS {
            let mut limits: WgpuNativeLimits = rebuilt.load(link.cast())?;
            limits.lower_to(&has_native, &mut tell);
            // SAFETY: Only numbers change.
            unsafe { rebuilt.store(link.cast(), &limits) }?;
        }
        link = rebuilt.load(link)?.next;
    }
    Ok(lesser)
}

/// `maxBindGroups` for `max_bind_groups`.
fn as_in_header(field: &str) -> String {
    let mut words = field.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}
