//! Asking an adapter for as much as it has of what the program asked for.

use apic_tools::replay::{LesserLimit, Shortfall, Wording};
use wgpu::Features;

use super::Options;

/// A feature of wgpu 31 that every device of wgpu 30 has without asking.
const IMPLIED: &str = "CORE_FEATURES_AND_LIMITS";

/// How wgpu, naga and WGSL speak of features.
const WORDING: Wording = Wording {
    prefixes: &["wgpu", "experimental", "shader"],
    synonyms: &[("f16", "float16"), ("f64", "float64"), ("int64", "i64"), ("int64", "u64")],
    signs: &[
        ("float32filterable", &["32Float", "filterable: false"]),
        ("float32blendable", &["32Float", "is not blendable"]),
    ],
};

/// Whether this version of wgpu has a feature of this name.
pub fn has_feature(name: &str) -> bool {
    Features::from_name(name).is_some()
}

/// Whether a feature is one that this version of wgpu cannot give.
pub fn is_unknown(name: &str) -> bool {
    name != IMPLIED && !has_feature(name)
}

/// The request to make, and what it leaves out. A call that needs any of that raises an error.
pub fn grant<'a>(
    adapter: &wgpu::Adapter,
    recorded: &wgpu::DeviceDescriptor<'a>,
    options: &Options,
) -> (wgpu::DeviceDescriptor<'a>, Shortfall) {
    let (wanted, limits) = (recorded.required_features, adapter.limits());
    let is_safe = options.trust || adapter.get_info().backend == wgpu::Backend::Noop;
    let unsafe_ones = if is_safe { Features::empty() } else { Features::all_experimental_mask() };
    let names = |features: Features| features.iter_names().map(|it| it.0.to_owned()).collect();
    let mut shortfall = Shortfall {
        lacking: names(wanted - adapter.features()),
        untrusted: names(wanted & adapter.features() & unsafe_ones),
        limits: Vec::new(),
        is_best_effort: options.best_effort,
        wording: WORDING,
    };
    recorded.required_limits.check_limits_with_fail_fn(&limits, false, |name, wanted, given| {
        shortfall.limits.push(LesserLimit { name: name.to_owned(), wanted, given });
    });
    let desc = wgpu::DeviceDescriptor {
        required_features: (wanted & adapter.features()) - unsafe_ones,
        required_limits: recorded.required_limits.clone().or_worse_values_from(&limits),
        ..recorded.clone()
    };
    (desc, shortfall)
}
