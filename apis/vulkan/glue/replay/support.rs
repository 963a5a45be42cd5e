//! Holding the extensions and features that a trace asks for against those that this machine has.

use std::ffi::{CStr, c_char};

use apic_record::c::{Interface, Member, Shape};
use apic_tools::anyhow::Result;
use ash::vk;

use super::devices::finder;
use super::{items, links};
use crate::shared::LIBRARY;

/// A replay makes no call of an extension whose name has one of these.
const UNUSED: [&str; 8] = [
    "surface",
    "display",
    "debug_",
    "colorspace",
    "present",
    "hdr_",
    "portability_enum",
    "direct_",
];

/// Takes off what this machine lacks, and gives its names.
///
/// # Safety
/// Replay must have built `info`.
pub unsafe fn fit_instance(
    entry: &ash::Entry,
    info: &mut vk::InstanceCreateInfo,
) -> Result<Vec<String>> {
    // SAFETY: The caller vouches for the names.
    unsafe {
        let had = entry.enumerate_instance_extension_properties(None)?;
        Ok(drop_missing(info.pp_enabled_extension_names, &mut info.enabled_extension_count, &had))
    }
}

/// The same for a device.
///
/// # Safety
/// Replay must have built `info`, and the physical device must be the instance's.
pub unsafe fn fit_device(
    (instance, physical): (&ash::Instance, vk::PhysicalDevice),
    info: &mut vk::DeviceCreateInfo,
) -> Result<Vec<String>> {
    let interface = LIBRARY.interface();
    // SAFETY: The caller vouches for all of it, and a link's tag says which members it has.
    unsafe {
        let had = instance.enumerate_device_extension_properties(physical)?;
        let mut missing =
            drop_missing(info.pp_enabled_extension_names, &mut info.enabled_extension_count, &had);
        let second = links(info.p_next)
            .find(|it| (**it).s_type == vk::StructureType::PHYSICAL_DEVICE_FEATURES_2);
        let core = second.map_or(info.p_enabled_features, |it| {
            &raw const (*it.cast::<vk::PhysicalDeviceFeatures2>()).features
        });
        if !core.is_null() {
            let (had, members) = (
                instance.get_physical_device_features(physical),
                members_of(interface, "VkPhysicalDeviceFeatures"),
            );
            missing.extend(switch_off(members, core as *mut u8, (&raw const had).cast()));
        }
        let query = [c"vkGetPhysicalDeviceFeatures2KHR", c"vkGetPhysicalDeviceFeatures2"];
        let find = finder()?;
        let query = query.iter().find_map(|name| find(instance.handle(), name.as_ptr()));
        let query: Option<vk::PFN_vkGetPhysicalDeviceFeatures2> = std::mem::transmute(query);
        for link in links(info.p_next).filter(|link| Some(*link) != second) {
            let (Some(query), Some((size, members))) = (query, features(interface, (*link).s_type))
            else {
                continue;
            };
            let mut had = vec![0_u64; size.div_ceil(8)];
            had[0] = (*link).s_type.as_raw() as u64;
            query(
                physical,
                &mut vk::PhysicalDeviceFeatures2 {
                    p_next: had.as_mut_ptr().cast(),
                    ..Default::default()
                },
            );
            missing.extend(switch_off(&members[2..], link.cast(), had.as_ptr().cast()));
        }
        Ok(missing)
    }
}

/// Takes the extensions that are not among `had` off a list. Gives those that a replay may need.
unsafe fn drop_missing(
    names: *const *const c_char,
    count: &mut u32,
    had: &[vk::ExtensionProperties],
) -> Vec<String> {
    // SAFETY: Replay has placed that many, each as text.
    let names = unsafe { items(names, *count) };
    // SAFETY: As above.
    let wanted = names.iter().filter(|it| !it.is_null()).map(|it| unsafe { CStr::from_ptr(*it) });
    let (kept, missing): (Vec<_>, Vec<_>) =
        wanted.partition(|name| had.iter().any(|it| it.extension_name_as_c_str() == Ok(*name)));
    names.iter_mut().zip(&kept).for_each(|(slot, name)| *slot = name.as_ptr());
    *count = kept.len() as u32;
    let missing = missing.iter().map(|name| name.to_bytes().escape_ascii().to_string());
    missing.filter(|name| !UNUSED.iter().any(|part| name.contains(part))).collect()
}

/// Clears each `VkBool32` that is set in `wanted` but not in `had`, and gives their names.
unsafe fn switch_off(members: &[Member], wanted: *mut u8, had: *const u8) -> Vec<String> {
    let lacks = |member: &&Member| {
        let offset = member.offset as usize;
        // SAFETY: Both structs have this member.
        let (wanted, had) =
            unsafe { (&mut *wanted.add(offset).cast::<u32>(), *had.add(offset).cast::<u32>()) };
        had == 0 && std::mem::take(wanted) != 0
    };
    members.iter().filter(lacks).map(|member| member.name.to_owned()).collect()
}

fn members_of(interface: &Interface, wanted: &str) -> &'static [Member] {
    let found = interface.types.iter().find_map(|ty| match ty.1 {
        Shape::Struct { name, members } if name == wanted => Some(members),
        _ => None,
    });
    found.unwrap_or_default()
}

/// The size and the members of the link with this tag, if it is a list of features.
fn features(interface: &Interface, tag: vk::StructureType) -> Option<(usize, &'static [Member])> {
    let chain = members_of(interface, "VkDeviceCreateInfo").get(1)?;
    let Shape::Chain(chain) = &interface.ty(chain.ty).1 else { return None };
    let (_, ty) = chain.links.iter().find(|link| link.0 == tag.as_raw() as u64)?;
    match *interface.ty(*ty) {
        apic_record::c::Type(size, Shape::Struct { name, members })
            if name.contains("Features") =>
        {
            Some((size as usize, members))
        }
        _ => None,
    }
}
