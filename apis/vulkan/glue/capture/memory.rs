//! Keeping memory as the recorder needs it: zeros at first, mapped until it is freed, and current.

use std::collections::BTreeMap;
use std::sync::Mutex;

use ash::vk::{self, Handle, MemoryPropertyFlags as Flags};

use super::layer::below;
use super::{Hook, lock};
use crate::shared::library::{Heaps, clear, memory_flags};

/// By memory, the address at which all of it is mapped.
static MAPPED: Mutex<BTreeMap<vk::DeviceMemory, usize>> = Mutex::new(BTreeMap::new());

/// The device of each allocation that can be mapped but is not coherent.
static INCOHERENT: Mutex<BTreeMap<vk::DeviceMemory, u64>> = Mutex::new(BTreeMap::new());

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// After these, the recorder reads what the device has written.
pub fn returning(name: &str) -> Option<Hook> {
    let parts = ["Wait", "FenceStatus", "EventStatus", "PoolResults", "CounterValue", "MapMemory"];
    parts.iter().any(|part| name.contains(part)).then_some(|_, _| {
        let incoherent = lock(&INCOHERENT);
        for (memory, device) in incoherent.iter().filter(|it| lock(&MAPPED).contains_key(it.0)) {
            let whole = [vk::MappedMemoryRange::default().memory(*memory).size(vk::WHOLE_SIZE)];
            // SAFETY: It is mapped, and cannot be freed while the lock is held.
            unsafe {
                // The program's own writes would be lost otherwise.
                below(*device, |device, _| device.flush_mapped_memory_ranges(&whole));
                below(*device, |device, _| device.invalidate_mapped_memory_ranges(&whole));
            }
        }
    })
}

pub unsafe extern "system" fn allocate(
    device: vk::Device,
    info: &vk::MemoryAllocateInfo,
    allocator: Allocator,
    memory: *mut vk::DeviceMemory,
) -> vk::Result {
    // SAFETY: These are the program's arguments.
    let allocate = |next: &ash::Device, heaps: Heaps| unsafe {
        let result = (next.fp_v1_0().allocate_memory)(device, info, allocator, memory);
        let flags = memory_flags(&heaps.properties, info.memory_type_index);
        if result == vk::Result::SUCCESS && flags.contains(Flags::HOST_VISIBLE) {
            clear(next, &heaps, *memory, info.allocation_size);
            let is_incoherent = !flags.contains(Flags::HOST_COHERENT);
            lock(&INCOHERENT).extend(is_incoherent.then_some((*memory, device.as_raw())));
        }
        result
    };
    // SAFETY: As above.
    unsafe { below(device.as_raw(), allocate) }.unwrap_or(vk::Result::ERROR_UNKNOWN)
}

pub unsafe extern "system" fn free(device: u64, memory: vk::DeviceMemory, allocator: Allocator) {
    lock(&INCOHERENT).remove(&memory);
    lock(&MAPPED).remove(&memory);
    // SAFETY: These are the program's arguments.
    unsafe { below(device, |next, _| next.free_memory(memory, allocator.as_ref())) };
}

pub unsafe extern "system" fn map(
    device: u64,
    memory: vk::DeviceMemory,
    offset: usize,
    _size: u64,
    flags: vk::MemoryMapFlags,
    address: &mut usize,
) -> vk::Result {
    let known = lock(&MAPPED).get(&memory).copied();
    // SAFETY: These are the program's arguments, and no other thread maps this memory now.
    let map = || unsafe {
        below(device, |next, _| Ok(next.map_memory(memory, 0, vk::WHOLE_SIZE, flags)? as usize))
    };
    match known.map(Ok).or_else(map) {
        Some(Ok(base)) => {
            lock(&MAPPED).insert(memory, base);
            *address = base.wrapping_add(offset);
            vk::Result::SUCCESS
        }
        failed => failed.and_then(Result::err).unwrap_or(vk::Result::ERROR_UNKNOWN),
    }
}

pub extern "system" fn unmap(_: vk::Device, _: vk::DeviceMemory) {}
