//! Instances and devices, and what the library reports about them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use apic_record::c::with_pointer;
use apic_tools::anyhow::{Result, anyhow};
use apic_tools::c::Rebuilt;
use apic_tools::{Loss, Outputs};

use crate::model::rt::Pointer;
use crate::model::*;
use crate::shared::library::{adapter_name, text_of};
use crate::shared::observer;

/// What the library has reported and replay has not yet passed on.
pub struct Reports {
    pub errors: Vec<String>,
    losses: Vec<String>,
}

pub fn reports() -> MutexGuard<'static, Reports> {
    static REPORTS: Mutex<Reports> = Mutex::new(Reports { errors: Vec::new(), losses: Vec::new() });
    REPORTS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Reports {
    pub fn pass_on(&mut self, outputs: &mut Outputs) {
        self.errors.drain(..).for_each(|error| outputs.error(error.trim_end()));
        // The library gives the same reason for every loss, and always tells of it in a call.
        self.losses.drain(..).for_each(|message| outputs.lost(Loss::Failed(message)));
    }
}

/// A `WGPUStringView`, as C passes it.
#[repr(C)]
pub struct Message(u64, u64);

impl Message {
    /// # Safety
    /// The callback that was given it must still be running.
    unsafe fn text(self) -> String {
        // SAFETY: The library's message is valid during the callback.
        unsafe { text_of(observer::WgpuStringView { data: Pointer::new(self.0), length: self.1 }) }
    }
}

unsafe extern "C" fn on_error(_device: usize, _kind: u32, message: Message, _: usize, _: usize) {
    // SAFETY: The library is calling.
    reports().errors.push(unsafe { message.text() });
}

unsafe extern "C" fn on_lost(_device: usize, _reason: u32, message: Message, _: usize, _: usize) {
    // SAFETY: The library is calling.
    reports().losses.push(unsafe { message.text() });
}

/// Has the library check indirect draws and dispatches, whatever flags the trace gives an instance.
pub fn keep_validation(rebuilt: &Rebuilt) -> Result<()> {
    let (descriptor,): (Pointer<WgpuInstanceDescriptor>,) = rebuilt.args();
    let mut link = rebuilt.load(descriptor).unwrap_or_default().next_in_chain;
    while !link.is_null() {
        let header = rebuilt.load(link)?;
        if header.s_type == WgpusType::WGPUS_TYPE_INSTANCE_EXTRAS {
            let mut extras: WgpuInstanceExtras = rebuilt.load(link.cast())?;
            extras.flags.0 |= WgpuInstanceFlag::WGPU_INSTANCE_FLAG_VALIDATION_INDIRECT_CALL.0;
            // SAFETY: Only a flag changes.
            unsafe { rebuilt.store(link.cast(), &extras) }?;
        }
        link = header.next;
    }
    Ok(())
}

/// Requests the device with replay's own handlers, without which the library aborts.
pub fn request_device(rebuilt: &mut Rebuilt, outputs: &mut Outputs) -> Result<Vec<u8>> {
    let (adapter, pointer): (_, Pointer<WgpuDeviceDescriptor>) = rebuilt.args();
    // SAFETY: The library gave this adapter, and the trace has not released it.
    outputs.adapter(unsafe { adapter_name(rebuilt.library, adapter) }.map_err(|it| anyhow!(it))?);
    let mut descriptor = rebuilt.load(pointer).unwrap_or_default();
    descriptor.uncaptured_error_callback_info.callback = Pointer::new(on_error as *const () as u64);
    descriptor.device_lost_callback_info.callback = Pointer::new(on_lost as *const () as u64);
    with_pointer(&descriptor, |pointer| {
        // SAFETY: The descriptor outlasts the call, and its callbacks have the right signatures.
        unsafe { rebuilt.set_args((adapter, pointer)) };
        rebuilt.forward()
    })
}
