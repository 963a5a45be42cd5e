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

/// What a physical device says of its memory.
#[derive(Clone, Copy)]
pub struct Heaps {
    pub properties: vk::PhysicalDeviceMemoryProperties,
    /// A software device takes its memory from the kernel, whose new pages are zeros.
    is_software: bool,
}

impl Heaps {
    /// # Safety
    /// The physical device must be the instance's.
    pub unsafe fn of(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Self {
        // Unlike ash's shorter way, this leaves zeros in what the driver does not fill.
        let mut properties = Default::default();
        // SAFETY: The caller vouches for it.
        let device_type = unsafe {
            (instance.fp_v1_0().get_physical_device_memory_properties)(physical, &mut properties);
            instance.get_physical_device_properties(physical).device_type
        };
        Self { properties, is_software: device_type == vk::PhysicalDeviceType::CPU }
    }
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
pub unsafe fn clear(device: &ash::Device, heaps: &Heaps, memory: vk::DeviceMemory, size: u64) {
    const PAGES: usize = 4096;
    // SAFETY: Nothing else uses the memory yet, and the mapping covers all of it.
    unsafe {
        let Ok(start) = device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()) else {
            return;
        };
        let (start, page) = (start as usize, libc::sysconf(libc::_SC_PAGESIZE) as usize);
        let (first, end) = (start / page * page, start.saturating_add(size as usize));
        // Even to read a page can make it take memory, so those that were never used are skipped.
        for part in (first..end).step_by(page * PAGES) {
            let mut is_used = [u8::from(!heaps.is_software); PAGES];
            let length = (end - part).min(page * PAGES);
            if heaps.is_software && libc::mincore(part as _, length, is_used.as_mut_ptr()) != 0 {
                break;
            }
            for (at, _) in
                (part..part + length).step_by(page).zip(is_used).filter(|it| it.1 & 1 == 1)
            {
                (at.max(start) as *mut u8).write_bytes(0, end.min(at + page) - at.max(start));
            }
        }
        let whole = vk::MappedMemoryRange::default().memory(memory).size(vk::WHOLE_SIZE);
        let _ = device.flush_mapped_memory_ranges(&[whole]);
        device.unmap_memory(memory);
    }
}
