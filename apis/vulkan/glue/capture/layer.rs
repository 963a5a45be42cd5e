//! The loader's interface to a layer, as `vk_layer.h` declares it.
//!
//! The loader gets the generated stand-ins. Each forwards to the next layer's function for the
//! instance or device that it is called on, or to one of the few functions here.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, PoisonError, RwLock};

use apic_record::c::{Command, Shape};
use ash::vk::{self, Handle};

use super::{device, memory, stores};
use crate::shared::LIBRARY;
use crate::shared::library::Heaps;

/// `vkGetInstanceProcAddr` or `vkGetDeviceProcAddr`.
type Find = unsafe extern "system" fn(u64, *const c_char) -> usize;

/// What lies below this layer, for one instance or one device.
pub struct Next {
    handle: u64,
    find: Find,
    /// By command, its function or 0.
    functions: Vec<usize>,
    pub instance: ash::Instance,
    device: Option<(ash::Device, Heaps)>,
}

/// By the loader's table, to which an instance's or a device's objects all start with a pointer.
static NEXT: RwLock<BTreeMap<usize, Arc<Next>>> = RwLock::new(BTreeMap::new());

/// # Safety
/// `handle` must be null, or a live instance, physical device, device, queue or command buffer.
pub unsafe fn next(handle: u64) -> Option<Arc<Next>> {
    // SAFETY: The caller vouches for it.
    let table = unsafe { (handle as *const usize).as_ref() }?;
    NEXT.read().unwrap_or_else(PoisonError::into_inner).get(table).cloned()
}

/// Gives `work` the next layer's functions for a device, and that device's heaps.
///
/// # Safety
/// As for [`next`].
pub unsafe fn below<T>(device: u64, work: impl FnOnce(&ash::Device, Heaps) -> T) -> Option<T> {
    // SAFETY: The caller vouches for it.
    unsafe { next(device) }?.device.as_ref().map(|(functions, heaps)| work(functions, *heaps))
}

impl Next {
    /// The next layer's function for a command.
    ///
    /// # Safety
    /// `F` must be an optional pointer to a function of its signature.
    pub unsafe fn function<F>(&self, name: &CStr) -> F {
        let index = LIBRARY.interface().find(name.to_bytes());
        // SAFETY: The caller vouches for the type.
        unsafe { std::mem::transmute_copy(&index.map_or(0, |at| self.functions[usize::from(at)])) }
    }
}

/// The functions that the stand-ins call in place of the next layer's.
fn irregular(name: &CStr) -> Option<usize> {
    Some(match name.to_bytes() {
        b"vkCreateInstance" => create_instance as *const (),
        b"vkDestroyInstance" => destroy::<true> as *const (),
        b"vkCreateDevice" => create_device as *const (),
        b"vkDestroyDevice" => destroy::<false> as *const (),
        b"vkAllocateMemory" => memory::allocate as *const (),
        b"vkFreeMemory" => memory::free as *const (),
        b"vkMapMemory" => memory::map as *const (),
        b"vkUnmapMemory" => memory::unmap as *const (),
        b"vkEnumerateDeviceExtensionProperties" => device::list_extensions as *const (),
        b"vkGetPhysicalDeviceProperties" => device::properties as *const (),
        b"vkGetPhysicalDeviceProperties2" | b"vkGetPhysicalDeviceProperties2KHR" => {
            device::properties2 as *const ()
        }
        _ => return None,
    } as usize)
}

#[repr(C)]
struct Negotiation {
    header: [usize; 2],
    version: u32,
    finders: [Option<Find>; 3],
}

#[unsafe(export_name = "vkNegotiateLoaderLayerInterfaceVersion")]
unsafe extern "system" fn negotiate(offer: &mut Negotiation) -> vk::Result {
    if offer.version < 2 {
        return vk::Result::ERROR_INITIALIZATION_FAILED;
    }
    offer.version = 2;
    offer.finders = [Some(find::<true> as Find), Some(find::<false> as Find), None];
    LIBRARY.dispatch_with(|command, first| {
        // SAFETY: Every command that reaches a layer takes such an object first.
        let next = unsafe { next(first) }?;
        Some(next.functions[usize::from(command)]).filter(|function| *function != 0)
    });
    for (index, command) in (0..).zip(LIBRARY.interface().commands) {
        irregular(command.symbol).inspect(|function| LIBRARY.offer(index, *function));
    }
    vk::Result::SUCCESS
}

unsafe extern "system" fn find<const IS_INSTANCE: bool>(handle: u64, name: *const c_char) -> usize {
    // SAFETY: The loader passes a name, and a live object unless it asks for a way to make one.
    unsafe {
        let below = || next(handle).map_or(0, |next| (next.find)(handle, name));
        let name = CStr::from_ptr(name);
        match name.to_bytes() {
            b"vkGetInstanceProcAddr" if IS_INSTANCE => find::<true> as *const () as usize,
            b"vkGetDeviceProcAddr" => find::<false> as *const () as usize,
            b"vkCreateInstance" | b"vkCreateDevice" if IS_INSTANCE => {
                LIBRARY.stand_in(name).unwrap_or(0)
            }
            _ => match below() {
                0 => 0,
                function => LIBRARY.stand_in(name).unwrap_or(function),
            },
        }
    }
}

/// The start of `VkLayerInstanceCreateInfo` and of `VkLayerDeviceCreateInfo`.
#[repr(C)]
struct LoaderLink {
    tag: vk::StructureType,
    next: *mut LoaderLink,
    /// 0 for the one that lists the layers.
    purpose: u32,
    layer: *const Layer,
}

#[repr(C)]
struct Layer {
    next: *const Layer,
    for_instance: Find,
    /// Only a device's list has this.
    for_device: Option<Find>,
}

/// Takes the next layer off the list in a chain.
unsafe fn descend<'l>(chain: *const c_void, tag: vk::StructureType) -> Option<&'l Layer> {
    let mut link = chain as *mut LoaderLink;
    // SAFETY: Every link starts alike, and the loader means its own to be changed.
    unsafe {
        while !link.is_null() && ((*link).tag != tag || (*link).purpose != 0) {
            link = (*link).next;
        }
        let layer = link.as_ref()?.layer.as_ref()?;
        (*link).layer = layer.next;
        Some(layer)
    }
}

fn is_on_instance(command: &Command) -> bool {
    let interface = LIBRARY.interface();
    command.params.first().is_none_or(|first| match interface.ty(first.ty).1 {
        Shape::Handle(kind) => {
            matches!(interface.kinds[usize::from(kind)].name, "VkInstance" | "VkPhysicalDevice")
        }
        _ => true,
    })
}

/// Takes in a new instance or device, given a way to find each of its functions.
unsafe fn add(mut next: Next, function: impl Fn(&CStr) -> usize) {
    for (index, command) in (0..).zip(LIBRARY.interface().commands) {
        let is_own = command.call.is_some() && is_on_instance(command) == next.device.is_none();
        let function = if is_own { function(command.symbol) } else { 0 };
        if function != 0 && irregular(command.symbol).is_none() {
            LIBRARY.offer(index, function);
        }
        next.functions.push(function);
    }
    // SAFETY: The handle is new.
    let table = unsafe { *(next.handle as *const usize) };
    NEXT.write().unwrap_or_else(PoisonError::into_inner).insert(table, Arc::new(next));
}

unsafe extern "system" fn create_instance(
    info: &vk::InstanceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    instance: *mut vk::Instance,
) -> vk::Result {
    // SAFETY: These are the loader's arguments, and that is the next function's signature.
    unsafe {
        let tag = vk::StructureType::LOADER_INSTANCE_CREATE_INFO;
        let Some(&Layer { for_instance: find, .. }) = descend(info.p_next, tag) else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let create: Option<vk::PFN_vkCreateInstance> =
            std::mem::transmute(find(0, c"vkCreateInstance".as_ptr()));
        let Some(create) = create else { return vk::Result::ERROR_INITIALIZATION_FAILED };
        let result = create(info, allocator, instance);
        if result == vk::Result::SUCCESS {
            let handle = (*instance).as_raw();
            let function = |name: &CStr| find(handle, name.as_ptr());
            let instance = ash::Instance::load_with(|name| function(name) as _, *instance);
            add(Next { handle, find, functions: Vec::new(), instance, device: None }, function);
        }
        result
    }
}

unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    allocator: *const vk::AllocationCallbacks,
    device: *mut vk::Device,
) -> vk::Result {
    // SAFETY: These are the loader's arguments, and that is the next function's signature.
    unsafe {
        let layer = descend(info.p_next, vk::StructureType::LOADER_DEVICE_CREATE_INFO);
        let (Some(owner), Some(&Layer { for_instance, for_device: Some(find), .. })) =
            (next(physical.as_raw()), layer)
        else {
            return vk::Result::ERROR_INITIALIZATION_FAILED;
        };
        let create: Option<vk::PFN_vkCreateDevice> =
            std::mem::transmute(for_instance(owner.handle, c"vkCreateDevice".as_ptr()));
        let Some(create) = create else { return vk::Result::ERROR_INITIALIZATION_FAILED };
        let result = create(physical, info, allocator, device);
        if result == vk::Result::SUCCESS {
            let handle = (*device).as_raw();
            // An instance's extension can add functions to its devices.
            let function = |name: &CStr| match find(handle, name.as_ptr()) {
                0 if name.to_bytes().windows(10).any(|part| part == b"DebugUtils") => {
                    for_instance(owner.handle, name.as_ptr())
                }
                function => function,
            };
            let heaps = Heaps::of(&owner.instance, physical);
            let device = Some((ash::Device::load_with(|name| function(name) as _, *device), heaps));
            let instance = owner.instance.clone();
            add(Next { handle, find, functions: Vec::new(), instance, device }, function);
        }
        result
    }
}

unsafe extern "system" fn destroy<const IS_INSTANCE: bool>(handle: u64, allocator: usize) {
    // SAFETY: The handle is alive until the call, whose signature this is.
    unsafe {
        let Some(next) = next(handle) else { return };
        NEXT.write().unwrap_or_else(PoisonError::into_inner).remove(&*(handle as *const usize));
        next.device.iter().for_each(|(device, _)| stores::forget(device));
        let name = if IS_INSTANCE { c"vkDestroyInstance" } else { c"vkDestroyDevice" };
        if let Some(destroy) = next.function::<Option<unsafe extern "system" fn(u64, usize)>>(name)
        {
            destroy(handle, allocator);
        }
    }
}
