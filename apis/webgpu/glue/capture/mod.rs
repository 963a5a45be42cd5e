//! Recording what a program does through pointers to mapped memory, which no call shows.

mod portable;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use apic_record::ADAPTER;
use apic_record::c::capture::{Glue, Live};
use apic_record::c::{Pack, load};

use crate::shared::library::adapter_name;
use crate::shared::observer::rt::Pointer;

const MAP_MODE_READ: u64 = 1;
const WHOLE_MAP_SIZE: u64 = u64::MAX;

#[derive(Default)]
pub struct Capture {
    /// The buffers whose memory still exists. Mapped memory is read only under this lock, and a
    /// buffer leaves before the call that can free its memory is forwarded.
    buffers: Mutex<HashMap<u64, Buffer>>,
}

#[derive(Default)]
struct Buffer {
    device: u64,
    /// Programs also read through the pointer that is not `const`, so the mode decides.
    is_for_reading: bool,
    /// The offset, address and size of each range that may be written.
    ranges: Vec<(u64, u64, u64)>,
}

impl Capture {
    fn buffers(&self) -> MutexGuard<'_, HashMap<u64, Buffer>> {
        self.buffers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lose(&self, device: u64) {
        self.buffers().retain(|_, buffer| buffer.device != device);
    }

    fn lend(&self, call: &Live, address: u64) {
        let (handle, offset, mut size): (u64, u64, u64) = call.args();
        let mut buffers = self.buffers();
        let Some(buffer) = buffers.get_mut(&handle) else { return };
        if size == WHOLE_MAP_SIZE {
            // SAFETY: The library has just accepted this buffer.
            let whole = unsafe { call.library().call::<u64>("wgpuBufferGetSize", (handle,)) };
            size = whole.unwrap_or(0).saturating_sub(offset);
        }
        if buffer.is_for_reading {
            // SAFETY: The library has just mapped this range.
            unsafe { call.record("readMapped", (handle, offset, address, size)) };
        } else if buffer.ranges.last() != Some(&(offset, address, size)) {
            buffer.ranges.push((offset, address, size));
        }
    }

    fn unmap(&self, call: &Live, handle: u64) {
        let mut buffers = self.buffers();
        let Some(buffer) = buffers.get_mut(&handle) else { return };
        buffer.is_for_reading = false;
        let mut ranges = std::mem::take(&mut buffer.ranges);
        ranges.sort_unstable();
        // Bytes that the program asked for twice are read once.
        ranges.dedup_by(|(offset, _, size), (start, _, length)| {
            let overlaps = *offset < *start + *length;
            if overlaps {
                *length = (*length).max(*offset + *size - *start);
            }
            overlaps
        });
        for (offset, address, size) in ranges {
            // SAFETY: The range stays mapped until this call is forwarded.
            unsafe { call.record("writeMapped", (handle, offset, address, size)) };
        }
    }
}

impl Glue for Capture {
    fn before(&self, call: &Live) {
        let (this,): (u64,) = call.args();
        match call.name() {
            "wgpuAdapterRequestDevice" => {
                let (adapter,) = call.args();
                // SAFETY: The program is passing this adapter to the library.
                let name = unsafe { adapter_name(call.library(), adapter) };
                name.into_iter().for_each(|name| call.recorder().note(ADAPTER, &name));
            }
            "wgpuBufferMapAsync" => {
                let (_, mode): (u64, u64) = call.args();
                // A request fails while the buffer is mapped, and leaves that mapping as it is.
                self.buffers().entry(this).and_modify(|buffer| {
                    buffer.is_for_reading = buffer.ranges.is_empty() && mode & MAP_MODE_READ != 0;
                });
            }
            "wgpuBufferUnmap" => self.unmap(call, this),
            "wgpuBufferDestroy" | "wgpuBufferRelease" => _ = self.buffers().remove(&this),
            "wgpuDeviceDestroy" => self.lose(this),
            // SAFETY: The library passes a pointer to the device.
            "deviceLost" if this != 0 => self.lose(unsafe { load(Pointer::<u64>::new(this)) }),
            _ => {}
        }
    }

    fn amend(&self, call: &Live, result: &mut [u8]) {
        if call.recorder().is_portable() {
            portable::hide(call, result);
        }
    }

    fn after(&self, call: &Live, result: &[u8]) {
        match (call.name(), <(u64,)>::unpack(result).0) {
            (_, 0) => {}
            ("wgpuDeviceCreateBuffer", buffer) => {
                let (device,) = call.args();
                self.buffers().insert(buffer, Buffer { device, ..Buffer::default() });
            }
            (name, address) if name.ends_with("MappedRange") => self.lend(call, address),
            _ => {}
        }
    }
}
