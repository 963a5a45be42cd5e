//! Instances and devices: finding the device here that is most like the recorded one.
//!
//! In a replay, a physical device's handle holds its instance's. No call but `vkCreateDevice`
//! passes one on, and that chooses the real one.

use std::ffi::CStr;

use apic_tools::Outputs;
use apic_tools::anyhow::{Context, Result};
use apic_tools::c::Rebuilt;
use apic_tools::replay::Shortfall;
use ash::vk::{self, Handle};

use super::families::Families;
use super::{Hook, Replay, behind, forward, items, link, support};
use crate::shared::LIBRARY;
use crate::shared::library::Heaps;

#[derive(Clone)]
pub struct Description {
    pub properties: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub families: Vec<vk::QueueFamilyProperties>,
}

pub struct Gpu {
    pub device: ash::Device,
    pub heaps: Heaps,
    pub recorded_memory: vk::PhysicalDeviceMemoryProperties,
    /// Whether it is the recorded device with the recorded driver, and so has the same needs.
    pub is_same: bool,
    pub families: Families,
    /// Each with its family.
    pub queues: Vec<(vk::Queue, u32)>,
}

pub fn hook(name: &str) -> Option<Hook> {
    // SAFETY: Each hook takes the arguments of the command that it is for.
    Some(unsafe {
        match name {
            "vkCreateInstance" => create_instance,
            "vkEnumeratePhysicalDevices" => |_, call, _| {
                list_devices(call, |slot: &mut vk::PhysicalDevice, handle| *slot = handle)
            },
            "vkEnumeratePhysicalDeviceGroups" => |_, call, _| {
                list_devices(call, |group: &mut vk::PhysicalDeviceGroupProperties, handle| {
                    group.physical_device_count = 1;
                    group.physical_devices.fill(handle);
                })
            },
            "describeDevice" => |replay, call, _| {
                let [_, properties, memory, count, families] = call.words();
                replay.description = Some(Description {
                    properties: *behind(call, properties)?,
                    memory: *behind(call, memory)?,
                    families: items(families as *const _, count).to_vec(),
                });
                Ok(vk::Result::SUCCESS)
            },
            "vkCreateDevice" => create_device,
            "vkDestroyDevice" => |replay, call, _| {
                replay.gpus.remove(&call.words::<1>()[0]);
                forward(call)
            },
            _ => return None,
        }
    })
}

/// Gives as many physical devices as the program had room for.
unsafe fn list_devices<T>(
    call: &Rebuilt,
    fill: impl Fn(&mut T, vk::PhysicalDevice),
) -> Result<vk::Result> {
    let [instance, count, out] = call.words();
    // SAFETY: Both commands take these, and replay has made that much room.
    for slot in unsafe { items(out as *const T, *behind::<u32>(call, count)?) } {
        fill(slot, Handle::from_raw(instance));
    }
    Ok(vk::Result::SUCCESS)
}

unsafe fn create_instance(
    replay: &mut Replay,
    call: &mut Rebuilt,
    outputs: &mut Outputs,
) -> Result<vk::Result> {
    let ([info, _, out], find) = (call.words(), finder()?);
    // SAFETY: These are its parameters.
    unsafe {
        let entry = ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: find });
        leave_out(support::fit_instance(&entry, behind(call, info)?)?, outputs);
        forward(call)?.result().context("this machine has no driver that takes it")?;
        let instance = *behind::<vk::Instance>(call, out)?;
        let function = |name: &CStr| find(instance, name.as_ptr()).map_or(0, |it| it as usize);
        let functions = ash::Instance::load_with(|name| function(name) as _, instance);
        replay.instances.insert(instance.as_raw(), functions);
    }
    Ok(vk::Result::SUCCESS)
}

unsafe fn create_device(
    replay: &mut Replay,
    call: &mut Rebuilt,
    outputs: &mut Outputs,
) -> Result<vk::Result> {
    let [instance, info_address, _, out] = call.words();
    let instance = replay.instances.get(&instance).context("its instance was never created")?;
    let recorded = replay.description.take();
    // SAFETY: These are its parameters, and the physical devices are the instance's.
    unsafe {
        let all = instance.enumerate_physical_devices()?.into_iter();
        let likeness = |here: &Description| recorded.as_ref().map(|it| it.likeness(here));
        let (physical, here) = (all.rev().map(|it| (it, Description::of(instance, it))))
            .max_by_key(|(_, here)| likeness(here))
            .context("this machine has no Vulkan device")?;
        outputs.adapter(here.properties.device_name_as_c_str()?.to_string_lossy());
        let recorded = recorded.unwrap_or_else(|| here.clone());
        let info = behind::<vk::DeviceCreateInfo>(call, info_address)?;
        leave_out(support::fit_device((instance, physical), info)?, outputs);
        let families = Families::fit(info, &recorded.families, &here.families)?;
        if let Some(group) = link::<vk::DeviceGroupDeviceCreateInfo>(info.p_next) {
            ((*group).physical_device_count, (*group).p_physical_devices) = (1, &physical);
        }
        call.set_words(&[physical.as_raw(), info_address, 0, out]);
        forward(call)?.result().context("this device refuses it")?;
        let handle = *behind::<vk::Device>(call, out)?;
        load_functions(instance, handle)?;
        let gpu = Gpu {
            device: ash::Device::load(instance.fp_v1_0(), handle),
            heaps: Heaps::of(instance, physical),
            recorded_memory: recorded.memory,
            is_same: !recorded.likeness(&here).contains(&false),
            families,
            queues: Vec::new(),
        };
        replay.gpus.insert(handle.as_raw(), gpu);
    }
    Ok(vk::Result::SUCCESS)
}

/// Vulkan programs often ask for all that their device has, and use little of it.
fn leave_out(lacking: Vec<String>, outputs: &mut Outputs) {
    outputs.left_out(Shortfall { lacking, ..Shortfall::default() });
}

pub fn finder() -> Result<vk::PFN_vkGetInstanceProcAddr> {
    let find = LIBRARY.named("vkGetInstanceProcAddr").context("the loader is missing")?;
    // SAFETY: That is its signature.
    Ok(unsafe { std::mem::transmute::<usize, vk::PFN_vkGetInstanceProcAddr>(find) })
}

/// Takes in the functions that a device has. Those of the instance serve every device.
unsafe fn load_functions(instance: &ash::Instance, device: vk::Device) -> Result<()> {
    let (interface, find) = (LIBRARY.interface(), finder()?);
    let loader = interface.find(b"vkGetInstanceProcAddr").unwrap_or_default();
    for name in interface.commands.iter().map(|command| command.symbol) {
        // SAFETY: The caller vouches for both.
        let function = unsafe {
            let own = instance.get_device_proc_addr(device, name.as_ptr());
            own.and_then(|_| find(instance.handle(), name.as_ptr()))
        };
        function.map(|function| LIBRARY.take_loaded(loader, name, function as usize));
    }
    Ok(())
}

impl Description {
    unsafe fn of(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Self {
        // SAFETY: The caller vouches for the physical device.
        unsafe {
            Self {
                properties: instance.get_physical_device_properties(physical),
                memory: instance.get_physical_device_memory_properties(physical),
                families: instance.get_physical_device_queue_family_properties(physical),
            }
        }
    }

    /// What two devices have in common, from the most telling on.
    fn likeness(&self, other: &Self) -> [bool; 4] {
        let (a, b) = (&self.properties, &other.properties);
        [
            a.device_name_as_c_str() == b.device_name_as_c_str(),
            a.vendor_id == b.vendor_id,
            a.device_type == b.device_type,
            (a.driver_version, a.pipeline_cache_uuid) == (b.driver_version, b.pipeline_cache_uuid),
        ]
    }
}
