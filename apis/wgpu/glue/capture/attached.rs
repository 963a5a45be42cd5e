//! What the wgpu that `wgpu-trace attach` puts into a project calls.

use std::sync::LazyLock;

pub use super::{end_frame, is_wrapped as is_recorded};

/// All instances share one trace, since a library may make some only to look for adapters.
pub fn wrap(instance: wgpu::Instance, flags: wgpu::InstanceFlags) -> wgpu::Instance {
    static RECORDER: LazyLock<Option<apic_record::Recorder>> = LazyLock::new(super::start_from_env);
    match *RECORDER {
        Some(recorder) => super::record(instance, Some(flags), recorder),
        None => instance,
    }
}

/// A project may be attached and also call this crate. It then has two copies of the crate, and
/// only the attached one records. That wgpu has methods of these names, which Rust prefers.
#[allow(dead_code, reason = "an attached wgpu has these methods itself")]
pub(crate) trait Unattached {
    fn apic_is_attached(&self) -> bool {
        false
    }

    fn apic_end_attached_frame(&self) {}
}

impl Unattached for wgpu::Instance {}
impl Unattached for wgpu::Queue {}
