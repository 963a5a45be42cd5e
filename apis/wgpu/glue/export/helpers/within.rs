//! For a program that was exported with `--best-effort`.

/// The request, without the features and limits that the adapter lacks.
fn within<'a>(adapter: &Adapter, desc: &DeviceDescriptor<'a>) -> DeviceDescriptor<'a> {
    DeviceDescriptor {
        required_features: desc.required_features & adapter.features(),
        required_limits: adapter.limits().or_worse_values_from(&desc.required_limits),
        ..desc.clone()
    }
}
