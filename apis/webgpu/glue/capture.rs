//! Recording what a program does through pointers to mapped memory, which no call shows.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use apic_record::ADAPTER;
use apic_record::c::Pack;
use apic_record::c::capture::{Glue, Live};

use crate::shared::library::adapter_name;

const MAP_MODE_READ: u64 = 1;
const WHOLE_MAP_SIZE: u64 = u64::MAX;

#[derive(Default)]
pub struct Capture {
    /// By buffer. One that is mapped at creation has none until a range is asked for.
    mappings: Mutex<HashMap<u64, Mapping>>,
}

#[derive(Default)]
struct Mapping {
    /// Programs also read through the pointer that is not `const`, so the mode decides.
    is_for_reading: bool,
    /// The offset, address and size of each range that may be written.
    ranges: Vec<(u64, u64, u64)>,
}

impl Capture {
    fn mappings(&self) -> MutexGuard<'_, HashMap<u64, Mapping>> {
        self.mappings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Glue for Capture {
    fn before(&self, call: &Live) {
        let (buffer, mode): (u64, u64) = call.args();
        match call.name() {
            "wgpuAdapterRequestDevice" => {
                let (adapter,) = call.args();
                // SAFETY: The program is passing this adapter to the library.
                let name = unsafe { adapter_name(call.library(), adapter) };
                name.into_iter().for_each(|name| call.recorder().note(ADAPTER, &name));
            }
            "wgpuBufferMapAsync" => {
                // A request fails while the buffer is mapped, and leaves that mapping as it is.
                let mut mappings = self.mappings();
                let mapping = mappings.entry(buffer).or_default();
                mapping.is_for_reading = mapping.ranges.is_empty() && mode & MAP_MODE_READ != 0;
            }
            "wgpuBufferUnmap" => {
                let mapping = self.mappings().remove(&buffer).unwrap_or_default();
                for (offset, address, size) in mapping.ranges {
                    // SAFETY: The range stays mapped until this call is forwarded.
                    unsafe { call.record("writeMapped", (buffer, offset, address, size)) };
                }
            }
            "wgpuBufferDestroy" | "wgpuBufferRelease" => _ = self.mappings().remove(&buffer),
            _ => {}
        }
    }

    fn after(&self, call: &Live, result: &[u8]) {
        let ((buffer, offset, mut size), (address,)): ((u64, u64, u64), (u64,)) =
            (call.args(), Pack::unpack(result));
        if !call.name().ends_with("MappedRange") || address == 0 {
            return;
        }
        if size == WHOLE_MAP_SIZE {
            // SAFETY: The library has just accepted this buffer.
            let whole = unsafe { call.library().call::<u64>("wgpuBufferGetSize", (buffer,)) };
            size = whole.unwrap_or(0).saturating_sub(offset);
        }
        let mut mappings = self.mappings();
        let mapping = mappings.entry(buffer).or_default();
        if mapping.is_for_reading {
            drop(mappings);
            // SAFETY: The library has just mapped this range.
            unsafe { call.record("readMapped", (buffer, offset, address, size)) };
        } else if mapping.ranges.last() != Some(&(offset, address, size)) {
            mapping.ranges.push((offset, address, size));
        }
    }
}
