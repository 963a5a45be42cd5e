//! Recording what a program does through pointers to mapped memory, which no call shows.

mod portable;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use apic_record::ADAPTER;
use apic_record::c::capture::{Glue, Live};
use apic_record::c::{Signature, load};

use crate::shared::calls::{self, Call};
use crate::shared::library::adapter_name;
use crate::shared::observer::rt::Pointer;
use crate::shared::observer::{WgpuBuffer, WgpuDevice, WgpuMapMode};

const WHOLE_MAP_SIZE: u64 = u64::MAX;

#[derive(Default)]
pub struct Capture {
    /// The buffers whose memory still exists. Mapped memory is read only under this lock, and a
    /// buffer leaves before the call that can free its memory is forwarded.
    buffers: Mutex<HashMap<u64, Buffer>>,
}

#[derive(Default)]
struct Buffer {
    device: Option<WgpuDevice>,
    /// Programs also read through the pointer that is not `const`, so the mode decides.
    is_for_reading: bool,
    /// Those that may be written.
    ranges: Vec<Range>,
}

/// The offset, address and size of some mapped bytes.
type Range = (u64, Pointer<()>, u64);

impl Capture {
    fn buffers(&self) -> MutexGuard<'_, HashMap<u64, Buffer>> {
        apic_record::lock(&self.buffers)
    }

    fn lose(&self, device: WgpuDevice) {
        self.buffers().retain(|_, buffer| buffer.device != Some(device));
    }

    fn lend(&self, call: &Live, handle: WgpuBuffer, (offset, data, mut size): Range) {
        let mut buffers = self.buffers();
        let buffer = buffers.get_mut(&handle.0.address());
        let Some(buffer) = buffer.filter(|_| !data.is_null()) else { return };
        if size == WHOLE_MAP_SIZE {
            // SAFETY: The library has just accepted this buffer.
            let whole = unsafe { calls::wgpu_buffer_get_size(call.library(), handle) };
            size = whole.unwrap_or(0).saturating_sub(offset);
        }
        if buffer.is_for_reading {
            // SAFETY: The library has just mapped this range.
            unsafe { call.record(&calls::ReadMapped { buffer: handle, offset, data, size }) };
        } else if buffer.ranges.last() != Some(&(offset, data, size)) {
            buffer.ranges.push((offset, data, size));
        }
    }

    fn unmap(&self, call: &Live, handle: WgpuBuffer) {
        let mut buffers = self.buffers();
        let Some(buffer) = buffers.get_mut(&handle.0.address()) else { return };
        buffer.is_for_reading = false;
        let mut ranges = std::mem::take(&mut buffer.ranges);
        ranges.sort_unstable_by_key(|&(offset, _, size)| (offset, size));
        // Bytes that the program asked for twice are read once.
        ranges.dedup_by(|(offset, _, size), (start, _, length)| {
            let overlaps = *offset < *start + *length;
            if overlaps {
                *length = (*length).max(*offset + *size - *start);
            }
            overlaps
        });
        for (offset, data, size) in ranges {
            // SAFETY: The range stays mapped until this call is forwarded.
            unsafe { call.record(&calls::WriteMapped { buffer: handle, offset, data, size }) };
        }
    }
}

impl Glue for Capture {
    fn before(&self, call: &Live) {
        match call.typed() {
            Some(Call::WgpuAdapterRequestDevice(it)) => {
                // SAFETY: The program is passing this adapter to the library.
                let name = unsafe { adapter_name(call.library(), it.adapter) };
                name.into_iter().for_each(|name| call.recorder().note(ADAPTER, &name));
            }
            Some(Call::WgpuBufferMapAsync(it)) => {
                let reads = it.mode.0 & WgpuMapMode::WGPU_MAP_MODE_READ.0 != 0;
                // A request fails while the buffer is mapped, and leaves that mapping as it is.
                self.buffers().entry(it.buffer.0.address()).and_modify(|buffer| {
                    buffer.is_for_reading = buffer.ranges.is_empty() && reads;
                });
            }
            Some(Call::WgpuBufferUnmap(it)) => self.unmap(call, it.buffer),
            Some(
                Call::WgpuBufferDestroy(calls::WgpuBufferDestroy { buffer })
                | Call::WgpuBufferRelease(calls::WgpuBufferRelease { buffer }),
            ) => _ = self.buffers().remove(&buffer.0.address()),
            Some(Call::WgpuDeviceDestroy(it)) => self.lose(it.device),
            Some(Call::DeviceLost(it)) if !it.device.is_null() => {
                // SAFETY: The library passes a pointer to the device.
                self.lose(unsafe { load(it.device) });
            }
            _ => {}
        }
    }

    fn amend(&self, call: &Live, result: &mut [u8]) {
        if call.recorder().is_portable() {
            portable::hide(call, result);
        }
    }

    fn after(&self, call: &Live, result: &[u8]) {
        match call.typed() {
            Some(Call::WgpuDeviceCreateBuffer(it)) => {
                let buffer = Buffer { device: Some(it.device), ..Buffer::default() };
                self.buffers().insert(it.result(result).0.address(), buffer);
            }
            Some(Call::WgpuBufferGetMappedRange(it)) => {
                self.lend(call, it.buffer, (it.offset, it.result(result), it.size));
            }
            Some(Call::WgpuBufferGetConstMappedRange(it)) => {
                self.lend(call, it.buffer, (it.offset, it.result(result), it.size));
            }
            _ => {}
        }
    }
}
