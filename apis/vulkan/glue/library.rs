//! What capture and replay both do to a device.

use apic_record::c::Library;
use ash::vk;

/// Vulkan has one ABI.
pub fn check(_: &Library) -> Result<(), String> {
    Ok(())
}

/// One bit for each type of memory that can be mapped.
pub fn mappable_types(properties: &vk::PhysicalDeviceMemoryProperties) -> u32 {
    let types = properties.memory_types_as_slice().iter().enumerate();
    let mappable =
        types.filter(|(_, it)| it.property_flags.contains(vk::MemoryPropertyFlags::HOST_VISIBLE));
    mappable.map(|(index, _)| 1 << index).sum()
}

/// Fills new memory with zeros, if it can be mapped. Vulkan leaves its contents undefined, so a
/// trace would otherwise hold, and compare, whatever was there before.
///
/// # Safety
/// `memory` must just have been allocated on `device`, with `info`.
pub unsafe fn clear(
    (device, mappable): (&ash::Device, u32),
    info: &vk::MemoryAllocateInfo,
    memory: vk::DeviceMemory,
) {
    if mappable.checked_shr(info.memory_type_index).unwrap_or(0) & 1 == 0 {
        return;
    }
    // SAFETY: Nothing else uses the memory yet, and the mapping covers all of it.
    unsafe {
        let Ok(start) = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) else {
            return;
        };
        let bytes =
            std::slice::from_raw_parts_mut(start.cast::<u8>(), info.allocation_size as usize);
        // A page that was never touched is zero, and takes no memory until it is written.
        const ZEROS: [u8; 4096] = [0; 4096];
        for page in bytes.chunks_mut(ZEROS.len()).filter(|page| **page != ZEROS[..page.len()]) {
            page.fill(0);
        }
        let whole = vk::MappedMemoryRange::default().memory(memory).size(vk::WHOLE_SIZE);
        let _ = device.flush_mapped_memory_ranges(&[whole]);
        device.unmap_memory(memory);
    }
}
