//! What a recorded program sees of a device: only as much as can be recorded.

use std::ffi::c_char;

use apic_record::ADAPTER;
use apic_record::c::capture::Live;
use ash::vk::{self, Handle};

use super::layer::next;
use super::{Capture, Hook};
use crate::shared::calls::DescribeDevice;
use crate::shared::library::Heaps;

/// The device extensions that are described, and that need nothing that a trace cannot hold.
const EXTENSIONS: &str = include_str!("../extensions.txt");

/// The last version that is described.
const VERSION: u32 = vk::make_api_version(0, 1, 3, 239);

pub fn before(name: &str) -> Option<Hook> {
    if name.starts_with("vkGetBufferDeviceAddress") {
        return Some(|_, call| {
            call.recorder().mark_incomplete("the program takes the device address of a buffer");
        });
    }
    (name == "vkCreateDevice").then_some(describe)
}

unsafe fn describe(_: &Capture, call: &Live) {
    let [handle] = call.words();
    // SAFETY: The program is passing this physical device to the driver.
    unsafe {
        let (Some(next), physical) = (next(handle), Handle::from_raw(handle)) else { return };
        // Unlike ash's shorter way, this leaves zeros in what the driver does not fill.
        let mut properties = vk::PhysicalDeviceProperties::default();
        (next.instance.fp_v1_0().get_physical_device_properties)(physical, &mut properties);
        let memory = Heaps::of(&next.instance, physical).properties;
        let families = next.instance.get_physical_device_queue_family_properties(physical);
        let name = properties.device_name_as_c_str().unwrap_or_default();
        call.recorder().note(ADAPTER, &name.to_string_lossy());
        let [properties, memory] = [&raw const properties as u64, &raw const memory as u64];
        let words = [handle, properties, memory, families.len() as u64, families.as_ptr() as u64];
        call.record_words::<DescribeDevice>(&words);
    }
}

pub unsafe extern "system" fn properties(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties,
) {
    // SAFETY: These are the program's arguments.
    unsafe {
        let Some(next) = next(physical.as_raw()) else { return };
        (next.instance.fp_v1_0().get_physical_device_properties)(physical, out);
        (*out).api_version = described((*out).api_version);
    }
}

pub unsafe extern "system" fn properties2(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2,
) {
    type Function = Option<vk::PFN_vkGetPhysicalDeviceProperties2>;
    // SAFETY: These are the program's arguments, and both names have that signature.
    unsafe {
        let Some(next) = next(physical.as_raw()) else { return };
        let names = [c"vkGetPhysicalDeviceProperties2KHR", c"vkGetPhysicalDeviceProperties2"];
        let Some(get) = names.iter().find_map(|name| next.function::<Function>(name)) else {
            return;
        };
        get(physical, out);
        (*out).properties.api_version = described((*out).properties.api_version);
    }
}

/// A later patch adds no function.
fn described(version: u32) -> u32 {
    let minor = |it| (vk::api_version_major(it), vk::api_version_minor(it));
    if minor(version) > minor(VERSION) { VERSION } else { version }
}

pub unsafe extern "system" fn list_extensions(
    physical: vk::PhysicalDevice,
    layer: *const c_char,
    count: &mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    // SAFETY: These are the program's arguments, so `out` is null or has room for `count`.
    unsafe {
        let Some(next) = next(physical.as_raw()) else { return vk::Result::ERROR_UNKNOWN };
        if !layer.is_null() && *layer != 0 {
            let list = next.instance.fp_v1_0().enumerate_device_extension_properties;
            return list(physical, layer, count, out);
        }
        let all = match next.instance.enumerate_device_extension_properties(physical) {
            Ok(all) => all,
            Err(error) => return error,
        };
        let name = |it: &vk::ExtensionProperties| {
            it.extension_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
        };
        let (shown, hidden): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|it| EXTENSIONS.lines().any(|line| line == name(it)));
        note_hidden(hidden.iter().map(name).collect());
        let room = if out.is_null() { shown.len() } else { shown.len().min(*count as usize) };
        *count = room as u32;
        if !out.is_null() {
            out.copy_from(shown.as_ptr(), room);
        }
        if room < shown.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    }
}

fn note_hidden(names: Vec<String>) {
    if !names.is_empty() {
        crate::INTERPOSER.note(apic_record::format::HIDDEN, &names.join(" "));
    }
}
