//! Devices, and what the library reports about them.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};

use apic_record::c::with_pointer;
use apic_tools::anyhow::{Result, bail};
use apic_tools::c::Rebuilt;
use apic_tools::replay::Shortfall;
use apic_tools::{Loss, Outputs, Trace};

use super::adapters::{Adapters, recorded_answers};
use super::grant::grant;
use crate::shared::calls::WgpuAdapterRequestDevice;
use crate::shared::library::{adapter_name, text_of};
use crate::shared::observer::rt::Pointer;
use crate::shared::observer::*;

const SUCCESS: u32 = WgpuRequestDeviceStatus::WGPU_REQUEST_DEVICE_STATUS_SUCCESS.0;

/// What the library has reported and replay has not yet passed on.
pub struct Reports {
    pub errors: Vec<String>,
    losses: Vec<String>,
}

pub fn reports() -> MutexGuard<'static, Reports> {
    static REPORTS: Mutex<Reports> = Mutex::new(Reports { errors: Vec::new(), losses: Vec::new() });
    apic_record::lock(&REPORTS)
}

impl Reports {
    pub fn pass_on(&mut self, outputs: &mut Outputs) {
        self.errors.drain(..).for_each(|error| outputs.error(error.trim_end()));
        // The library gives the same reason for every loss, and always tells of it in a call.
        self.losses.drain(..).for_each(|message| outputs.lost(Loss::Failed(message)));
    }
}

/// A `WGPUStringView`, as C passes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Message(u64, u64);

impl Message {
    /// # Safety
    /// The callback that was given it must still be running.
    unsafe fn text(self) -> String {
        // SAFETY: The library's message is valid during the callback.
        unsafe { text_of(WgpuStringView { data: Pointer::new(self.0), length: self.1 }) }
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

/// The program's requests for a device.
#[derive(Default)]
pub struct Requests {
    /// Whether each was granted.
    answers: VecDeque<bool>,
    is_best_effort: bool,
    /// Whether any came with no handler for errors.
    pub lacks_handler: bool,
}

/// Passes the answer to a request on to the callback that replay gave it, and keeps a refusal.
struct Relay {
    info: WgpuRequestDeviceCallbackInfo,
    refusal: Option<String>,
}

type OnDevice = unsafe extern "C" fn(u32, usize, Message, usize, usize);

unsafe extern "C" fn relay(status: u32, device: usize, message: Message, relay: usize, _: usize) {
    // SAFETY: The library answers before the request returns, with the `Relay` that it was given,
    // whose callback is null or has this signature.
    unsafe {
        let Relay { info, refusal } = &mut *(relay as *mut Relay);
        *refusal = (status != SUCCESS).then(|| message.text());
        let userdata = [info.userdata1, info.userdata2].map(|it| it.address() as usize);
        if let Some(callback) =
            std::mem::transmute::<u64, Option<OnDevice>>(info.callback.address())
        {
            callback(status, device, message, userdata[0], userdata[1]);
        }
    }
}

/// Whether each of the program's requests for a device was granted.
pub fn grants(trace: &Trace) -> Result<impl Iterator<Item = bool> + use<>> {
    Ok(recorded_answers(trace, "deviceRequested")?.into_iter().map(|it| it == u64::from(SUCCESS)))
}

impl Requests {
    pub fn new(trace: &Trace, is_best_effort: bool) -> Result<Self> {
        Ok(Self { answers: grants(trace)?.collect(), is_best_effort, lacks_handler: false })
    }

    /// Asks the nearest adapter for what it has, with replay's own handlers, without which the
    /// library aborts.
    pub fn make(
        &mut self,
        rebuilt: &mut Rebuilt,
        call: WgpuAdapterRequestDevice,
        adapters: &Adapters,
        outputs: &mut Outputs,
    ) -> Result<Vec<u8>> {
        // SAFETY: The library gave this adapter, and the trace has not released it.
        let given = unsafe { adapter_name(rebuilt.library, call.adapter) }?;
        let (adapter, name) = adapters.nearest(&given)?;
        outputs.adapter(name);
        let mut descriptor = rebuilt.load(call.descriptor).unwrap_or_default();
        self.lacks_handler |= descriptor.uncaptured_error_callback_info.callback.is_null();
        descriptor.uncaptured_error_callback_info.callback =
            Pointer::new(on_error as *const () as u64);
        descriptor.device_lost_callback_info.callback = Pointer::new(on_lost as *const () as u64);
        // SAFETY: Replay never releases the adapters that it found.
        let shortfall = unsafe { grant(rebuilt, *adapter, &mut descriptor) }?;
        let was_granted = self.answers.pop_front().unwrap_or(true);
        let impossible = WgpuLimits { max_bind_groups: u32::MAX - 1, ..Default::default() };
        let mut state = Relay { info: call.callback_info, refusal: None };
        let callback_info = WgpuRequestDeviceCallbackInfo {
            callback: Pointer::new(relay as *const () as u64),
            userdata1: Pointer::new(&raw mut state as u64),
            ..Default::default()
        };
        let result = with_pointer(&impossible, |impossible| {
            if !was_granted {
                descriptor.required_limits = impossible;
            }
            with_pointer(&descriptor, |descriptor| {
                let call =
                    WgpuAdapterRequestDevice { adapter: *adapter, descriptor, callback_info };
                // SAFETY: The structs outlast the call, and the callbacks have their signatures.
                unsafe { rebuilt.forward_as(&call) }
            })
        });
        match state.refusal {
            _ if !was_granted => {}
            Some(refusal) => bail!("{name} gave no device: {}", refusal.trim_end()),
            None => {
                outputs.left_out(Shortfall { is_best_effort: self.is_best_effort, ..shortfall })
            }
        }
        result
    }
}
