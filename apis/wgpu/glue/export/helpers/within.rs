//! For every request for a device.

/// The request, without what goes beyond these features and limits.
pub fn within<'a>(
    features: Features,
    limits: Limits,
    desc: &DeviceDescriptor<'a>,
) -> DeviceDescriptor<'a> {
    let mut left_out: Vec<_> =
        (desc.required_features - features).iter_names().map(|it| it.0).collect();
    desc.required_limits
        .check_limits_with_fail_fn(&limits, false, |name, _, _| left_out.push(name));
    if !left_out.is_empty() {
        eprintln!("left out of the request for a device: {}", left_out.join(", "));
    }
    let required_limits = limits.or_worse_values_from(&desc.required_limits);
    DeviceDescriptor {
        required_features: desc.required_features & features,
        required_limits,
        ..desc.clone()
    }
}
