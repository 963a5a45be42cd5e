//! Recording Vulkan, as a layer that the loader puts between the program and the driver.

mod device;
mod layer;
mod templates;

use apic_record::ADAPTER;
use apic_record::c::capture::{Glue, Live};
use ash::vk::{self, Handle};

#[derive(Default)]
pub struct Capture {
    templates: templates::Templates,
}

impl Glue for Capture {
    fn before(&self, call: &Live) {
        match call.name() {
            "vkCreateDevice" => {
                let physical = vk::PhysicalDevice::from_raw(call.words::<1>()[0]);
                // SAFETY: The program is passing this physical device to the driver.
                unsafe { device::name(physical) }.inspect(|it| call.recorder().note(ADAPTER, it));
            }
            name if name.starts_with("vkGetBufferDeviceAddress") => {
                call.recorder().mark_incomplete("the program takes the device address of a buffer");
            }
            // SAFETY: These are the program's arguments.
            _ => unsafe { self.templates.before(call) },
        }
    }

    fn after(&self, call: &Live, result: &[u8]) {
        if call.name().starts_with("vkCreateDescriptorUpdateTemplate") && result == [0; 4] {
            // SAFETY: The call has just succeeded with these arguments.
            unsafe { self.templates.add(call) }
        }
    }
}
