//! What capture and replay both need.

use apic_record::c::Library;
use ash::vk;

/// Vulkan has one ABI.
pub fn check(_: &Library) -> Result<(), String> {
    Ok(())
}

/// By command, what `choose` gives for its name. A promoted command counts without its suffix.
pub fn by_command<T>(choose: impl Fn(&str) -> T) -> Vec<T> {
    let commands = super::LIBRARY.interface().commands.iter();
    commands.map(|command| choose(command.name().trim_end_matches("KHR"))).collect()
}

/// The elements behind a pointer, or none if it is null.
///
/// # Safety
/// It must be null, or lead to that many.
pub unsafe fn list<'c, T>(start: *const T, count: impl Into<u64>) -> &'c [T] {
    let count = count.into() as usize;
    // SAFETY: The caller vouches for them.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

/// The properties of one type of memory.
pub fn memory_flags(
    all: &vk::PhysicalDeviceMemoryProperties,
    index: u32,
) -> vk::MemoryPropertyFlags {
    all.memory_types.get(index as usize).map(|it| it.property_flags).unwrap_or_default()
}

/// Fills new memory with zeros. Vulkan leaves its contents undefined, so a trace would otherwise
/// hold, and compare, whatever was there before.
///
/// # Safety
/// `memory` must just have been allocated on `device`, with this size and a mappable type.
pub unsafe fn clear(device: &ash::Device, memory: vk::DeviceMemory, size: u64) {
    // SAFETY: Nothing else uses the memory yet, and the mapping covers all of it.
    unsafe {
        let Ok(start) = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) else {
            return;
        };
        let bytes = std::slice::from_raw_parts_mut(start.cast::<u8>(), size as usize);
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
