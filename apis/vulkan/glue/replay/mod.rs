//! Replaying Vulkan: devices, calls whose results depend on timing, and windows.

mod layer;
mod swapchain;
mod waits;

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::process::Command;

use apic_record::c::Library;
use apic_tools::anyhow::{Context, Result, bail};
use apic_tools::c::{Choices, Glue, Rebuilt};
use apic_tools::{Outputs, Trace};
use ash::vk::{self, Handle};
use swapchain::Swapchain;
use waits::Recorded;

use crate::shared::library::{clear, mappable_types};

#[derive(Default)]
pub struct Replay {
    recorded: Recorded,
    /// The latest. The loader's functions serve every instance.
    instance: Option<ash::Instance>,
    gpus: HashMap<u64, Gpu>,
    swapchains: HashMap<u64, Swapchain>,
    /// How many surfaces and swapchains have been made up.
    made_up: u64,
}

struct Gpu {
    device: ash::Device,
    memory: vk::PhysicalDeviceMemoryProperties,
    /// Each with its family.
    queues: Vec<(vk::Queue, u32)>,
}

/// The value behind one of a call's pointers.
///
/// # Safety
/// The description must give the pointer that type.
unsafe fn behind<'c, T>(call: &Rebuilt, address: u64) -> Result<&'c mut T> {
    call.check_within(address, size_of::<T>() as u64)?;
    // SAFETY: The memory is the call's, and lasts until it has returned.
    Ok(unsafe { &mut *(address as *mut T) })
}

/// The elements behind a pointer whose length replay has checked.
unsafe fn list<'c, T>(start: *const T, count: u32) -> &'c [T] {
    // SAFETY: The caller vouches for them.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count as usize) } }
}

fn bytes(result: vk::Result) -> Vec<u8> {
    result.as_raw().to_ne_bytes().to_vec()
}

fn status(bytes: &[u8]) -> vk::Result {
    vk::Result::from_raw(i32::from_ne_bytes(bytes.try_into().unwrap_or_default()))
}

impl Glue for Replay {
    fn install(interposer: &str, program: &mut Command) -> Result<()> {
        layer::install(interposer, program)
    }

    fn start(trace: &Trace, _: Choices) -> Result<Self> {
        Ok(Self { recorded: Recorded::new(trace)?, ..Self::default() })
    }

    fn call(&mut self, call: &mut Rebuilt, outputs: &mut Outputs) -> Result<Vec<u8>> {
        let name = call.name();
        // What failed for the program must not make an object, or signal one, now.
        let recorded = self.recorded.result(call.index);
        if recorded.as_raw() < 0 && name != "vkQueuePresentKHR" {
            return Ok(bytes(recorded));
        }
        // SAFETY: Each arm takes the arguments of the command that it names.
        unsafe {
            match name {
                "vkCreateInstance" => self.create_instance(call),
                "vkCreateDevice" => self.create_device(call, outputs),
                "vkDestroyDevice" => {
                    self.gpus.remove(&call.words::<1>()[0]);
                    call.forward()
                }
                "vkGetDeviceQueue" | "vkGetDeviceQueue2" => self.get_queue(call),
                "vkAllocateMemory" => self.allocate(call),
                _ if name.contains("Swapchain") || name.contains("Surface") => self.window(call),
                "vkAcquireNextImageKHR" | "vkAcquireNextImage2KHR" => self.acquire(call, recorded),
                "vkQueuePresentKHR" => self.present(call, outputs),
                _ => self.wait(call, recorded),
            }
        }
    }
}

impl Replay {
    fn gpu(&self, device: u64) -> Result<&Gpu> {
        self.gpus.get(&device).context("its device was never created")
    }

    unsafe fn create_instance(&mut self, call: &Rebuilt) -> Result<Vec<u8>> {
        let ([info, _, out], result) = (call.words::<3>(), call.forward()?);
        // SAFETY: These are its parameters, and that is the loader's function.
        unsafe {
            let find = finder(call.library)?;
            if status(&result) != vk::Result::SUCCESS {
                let info = behind::<vk::InstanceCreateInfo>(call, info)?;
                let entry =
                    ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: find });
                let wanted = list(info.pp_enabled_extension_names, info.enabled_extension_count);
                bail!(refusal(
                    &result,
                    wanted,
                    &entry.enumerate_instance_extension_properties(None)?
                ));
            }
            let instance = *behind::<vk::Instance>(call, out)?;
            let function = |name: &CStr| find(instance, name.as_ptr()).map_or(0, |it| it as usize);
            let loader =
                call.library.interface().find(b"vkGetInstanceProcAddr").unwrap_or_default();
            for name in call.library.interface().commands.iter().map(|command| command.symbol) {
                if let function @ 1.. = function(name) {
                    call.library.take_loaded(loader, name, function);
                }
            }
            self.instance = Some(ash::Instance::load_with(|name| function(name) as _, instance));
        }
        Ok(result)
    }

    unsafe fn create_device(&mut self, call: &Rebuilt, outputs: &mut Outputs) -> Result<Vec<u8>> {
        let [physical, info, _, out] = call.words::<4>();
        let instance = self.instance.as_ref().context("no instance was created")?;
        let physical = vk::PhysicalDevice::from_raw(physical);
        // SAFETY: These are its parameters.
        unsafe {
            let properties = instance.get_physical_device_properties(physical);
            outputs.adapter(properties.device_name_as_c_str()?.to_string_lossy());
            let (info, result) = (behind::<vk::DeviceCreateInfo>(call, info)?, call.forward()?);
            if status(&result) != vk::Result::SUCCESS {
                let wanted = list(info.pp_enabled_extension_names, info.enabled_extension_count);
                bail!(refusal(
                    &result,
                    wanted,
                    &instance.enumerate_device_extension_properties(physical)?
                ));
            }
            let handle = *behind::<vk::Device>(call, out)?;
            let device = ash::Device::load(instance.fp_v1_0(), handle);
            let memory = instance.get_physical_device_memory_properties(physical);
            self.gpus.insert(handle.as_raw(), Gpu { device, memory, queues: Vec::new() });
            Ok(result)
        }
    }

    unsafe fn get_queue(&mut self, call: &Rebuilt) -> Result<Vec<u8>> {
        let result = call.forward()?;
        // SAFETY: These are the parameters of each.
        let (device, family, queue) = unsafe {
            if call.name() == "vkGetDeviceQueue" {
                let [device, family, _, out] = call.words::<4>();
                (device, family as u32, *behind::<vk::Queue>(call, out)?)
            } else {
                let [device, info, out] = call.words::<3>();
                let info = behind::<vk::DeviceQueueInfo2>(call, info)?;
                (device, info.queue_family_index, *behind::<vk::Queue>(call, out)?)
            }
        };
        let queues =
            &mut self.gpus.get_mut(&device).context("its device was never created")?.queues;
        queues.extend(Some((queue, family)).filter(|it| !queues.contains(it)));
        Ok(result)
    }

    unsafe fn allocate(&self, call: &Rebuilt) -> Result<Vec<u8>> {
        let [device, info, _, out] = call.words::<4>();
        let Gpu { device, memory, .. } = self.gpu(device)?;
        // SAFETY: These are its parameters.
        unsafe {
            let info = behind::<vk::MemoryAllocateInfo>(call, info)?;
            let (wanted, count) = (info.memory_type_index, memory.memory_type_count);
            if wanted >= count {
                bail!("it asks for memory of type {wanted}, and this device has {count} types");
            }
            let result = call.forward()?;
            if status(&result) != vk::Result::SUCCESS {
                bail!("this device refuses {} bytes: {:?}", info.allocation_size, status(&result));
            }
            clear((device, mappable_types(memory)), info, *behind::<vk::DeviceMemory>(call, out)?);
            Ok(result)
        }
    }
}

fn finder(library: &Library) -> Result<vk::PFN_vkGetInstanceProcAddr> {
    let function = library.named("vkGetInstanceProcAddr").context("the loader is missing")?;
    // SAFETY: That is its signature.
    Ok(unsafe { std::mem::transmute::<usize, vk::PFN_vkGetInstanceProcAddr>(function) })
}

/// Says why this machine cannot make an instance or a device.
unsafe fn refusal(
    result: &[u8],
    wanted: &[*const c_char],
    had: &[vk::ExtensionProperties],
) -> String {
    // SAFETY: Replay placed each as text.
    let names =
        wanted.iter().filter(|it| !it.is_null()).map(|name| unsafe { CStr::from_ptr(*name) });
    let missing =
        names.filter(|name| !had.iter().any(|it| it.extension_name_as_c_str() == Ok(*name)));
    match missing.map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ") {
        missing if missing.is_empty() => format!("this machine refuses it: {:?}", status(result)),
        missing => format!("this machine lacks {missing}"),
    }
}
