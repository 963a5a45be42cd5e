// `wgpu-trace attach` added the rest of this file, and renamed `new` above to `unrecorded`.

unsafe extern "Rust" {
    safe fn apic_wgpu_MAJOR_wrap(instance: Instance, flags: InstanceFlags) -> Instance;
    safe fn apic_wgpu_MAJOR_is_recorded(instance: &Instance) -> bool;
    safe fn apic_wgpu_MAJOR_end_frame(queue: &Queue);
}

impl Instance {
    /// Makes an instance, which is recorded if the program runs under `wgpu-trace record`.
    pub fn new(desc: InstanceDescriptor) -> Self {
        let flags = desc.flags;
        apic_wgpu_MAJOR_wrap(Self::unrecorded(desc), flags)
    }

    #[cfg(not(target_family = "wasm"))]
    #[doc(hidden)]
    pub fn apic_is_attached(&self) -> bool {
        apic_wgpu_MAJOR_is_recorded(self)
    }
}

#[cfg(not(target_family = "wasm"))]
impl Queue {
    #[doc(hidden)]
    pub fn apic_end_attached_frame(&self) {
        apic_wgpu_MAJOR_end_frame(self);
    }
}
