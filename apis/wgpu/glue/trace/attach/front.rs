//! wgpu, with every instance recorded. `wgpu-trace attach` wrote this.

#![no_std]

pub use real::*;

#[unsafe(no_mangle)]
fn apic_wgpu_MAJOR_wrap(instance: Instance, flags: InstanceFlags) -> Instance {
    #[cfg(not(target_family = "wasm"))]
    let instance = capture::attached::wrap(instance, flags);
    instance
}

#[cfg(not(target_family = "wasm"))]
#[unsafe(no_mangle)]
fn apic_wgpu_MAJOR_is_recorded(instance: &Instance) -> bool {
    capture::attached::is_recorded(instance)
}

#[cfg(not(target_family = "wasm"))]
#[unsafe(no_mangle)]
fn apic_wgpu_MAJOR_end_frame(queue: &Queue) {
    capture::attached::end_frame(queue);
}
