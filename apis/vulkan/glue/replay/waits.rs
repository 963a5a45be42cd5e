//! Calls whose results depend on timing. Each is made to end as it did when it was recorded.

use std::collections::HashMap;
use std::time::Duration;

use apic_tools::anyhow::Result;
use apic_tools::c::Rebuilt;
use apic_tools::{Trace, Value};
use ash::vk::{self, Handle};

use super::{Replay, behind, bytes};

/// What the calls that glue makes gave the program.
#[derive(Default)]
pub struct Recorded {
    /// By call, each result but success.
    results: HashMap<u64, vk::Result>,
    /// By call, a semaphore's value, or how many images a swapchain has.
    numbers: HashMap<u64, u64>,
}

impl Recorded {
    pub fn new(trace: &Trace) -> Result<Self> {
        let commands = (0..).zip(crate::shared::LIBRARY.interface().commands);
        let commands = commands.filter(|(_, it)| it.has_replay_glue && it.result.is_some());
        let mut recorded = Self::default();
        trace.each_call_of(&commands.map(|(index, _)| index).collect::<Vec<_>>(), |call| {
            let values = if call.is_outcome { call.values()? } else { Vec::new() };
            if let Some(code @ 1..) = values.first().and_then(number) {
                recorded.results.insert(call.index, vk::Result::from_raw(code as i32));
            }
            let name = &call.definition().name;
            if name.contains("CounterValue") || name.contains("SwapchainImages") {
                recorded.numbers.extend(values.get(1).and_then(number).map(|it| (call.index, it)));
            }
            Ok(())
        })?;
        Ok(recorded)
    }

    pub fn result(&self, index: u64) -> vk::Result {
        self.results.get(&index).copied().unwrap_or(vk::Result::SUCCESS)
    }

    pub fn number(&self, index: u64) -> Option<u64> {
        self.numbers.get(&index).copied()
    }
}

fn number(value: &Value) -> Option<u64> {
    match *value {
        Value::Uint(number) => Some(number),
        Value::Int(number) => Some(number as u64),
        _ => number(value.children().first()?),
    }
}

impl Replay {
    /// # Safety
    /// The call must be one of the waits and queries that `memory.api` gives to glue.
    pub(super) unsafe fn wait(&self, call: &mut Rebuilt, recorded: vk::Result) -> Result<Vec<u8>> {
        let [handle, object] = call.words::<2>();
        let (device, name) = (&self.gpu(handle)?.device, call.name());
        // SAFETY: Each arm takes the arguments of the command that it names.
        unsafe {
            match name {
                "vkGetEventStatus" if recorded == vk::Result::EVENT_SET => {
                    while !device.get_event_status(vk::Event::from_raw(object))? {
                        std::thread::sleep(Duration::from_micros(50));
                    }
                }
                _ if recorded != vk::Result::SUCCESS => {}
                "vkGetFenceStatus" => {
                    device.wait_for_fences(&[vk::Fence::from_raw(object)], true, u64::MAX)?;
                }
                "vkWaitForFences" => {
                    let [_, count, fences, for_all] = call.words::<4>();
                    call.set_words(&[handle, count, fences, for_all, u64::MAX]);
                    return call.forward();
                }
                _ if name.starts_with("vkWaitSemaphores") => {
                    call.set_words(&[handle, object, u64::MAX]);
                    return call.forward();
                }
                _ => {
                    let [_, _, out] = call.words::<3>();
                    let Some(reached) = self.recorded.number(call.index) else {
                        return call.forward();
                    };
                    let value = std::ptr::from_mut(behind::<u64>(call, out)?);
                    while super::status(&call.forward()?).result().map(|()| *value)? < reached {
                        std::thread::sleep(Duration::from_micros(50));
                    }
                    *value = reached;
                }
            }
        }
        Ok(bytes(recorded))
    }
}
