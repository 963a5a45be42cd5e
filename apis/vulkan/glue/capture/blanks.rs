//! Clearing the parts of outputs that a driver leaves alone. They hold whatever the program had
//! there before, which a trace must not keep.

use apic_record::c::capture::Live;
use ash::vk;

use super::Hook;

pub fn before(name: &str) -> Option<Hook> {
    // SAFETY: Each hook takes the arguments of the command that it is for, and writes to outputs.
    (name.starts_with("vkEnumerate") || name.starts_with("vkGet")).then_some(unsafe {
        match name {
            "vkGetPhysicalDeviceMemoryProperties" => |_, call| {
                (call.words::<2>()[1] as *mut vk::PhysicalDeviceMemoryProperties).write_bytes(0, 1);
            },
            "vkGetPhysicalDeviceMemoryProperties2" => |_, call| {
                let out = call.words::<2>()[1] as *mut vk::PhysicalDeviceMemoryProperties2;
                (*out).memory_properties = Default::default();
            },
            "vkEnumeratePhysicalDeviceGroups" => |_, call| {
                clear_count(call);
                let [_, count, groups] = call.words();
                let groups = groups as *mut vk::PhysicalDeviceGroupProperties;
                for at in 0..*(count as *const u32) as usize {
                    (*groups.add(at)).physical_devices = Default::default();
                }
            },
            _ => |_, call| clear_count(call),
        }
    })
}

/// A call that ends in a count and a null array only asks for the count.
unsafe fn clear_count(call: &Live) {
    let (interface, words) = (call.library().interface(), call.words::<9>());
    let params = interface.command(call.command()).params;
    if let [.., count, _] = params
        && (count.name.ends_with("Count") || count.name == "pDataSize")
        && let Some(number) = interface.pointee(count.ty)
        && let Some(&[address @ (1..), 0]) = words.get(params.len() - 2..params.len())
    {
        // SAFETY: The driver is about to write the number there.
        unsafe { (address as *mut u8).write_bytes(0, interface.ty(number).0 as usize) }
    }
}
