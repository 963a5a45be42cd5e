//! Replaying Vulkan on this machine's device, with no window.

mod devices;
mod families;
mod fences;
mod layer;
mod memory;
mod support;
mod swapchain;

use std::ffi::c_void;
use std::process::Command;

use apic_tools::anyhow::{Context, Result, bail};
use apic_tools::c::{Choices, Glue, Rebuilt};
use apic_tools::{Outputs, Trace, Value};
use ash::vk;
use devices::{Description, Gpu};
use foldhash::{HashMap, HashSet};

use crate::shared::LIBRARY;
use crate::shared::library::by_command;

/// Makes, or stands in for, a call whose arguments are valid for one command.
type Hook = unsafe fn(&mut Replay, &mut Rebuilt, &mut Outputs) -> Result<vk::Result>;

#[derive(Default)]
pub struct Replay {
    /// By command.
    hooks: Vec<Option<Hook>>,
    /// By call, the results with which calls that make something failed for the program.
    failures: HashMap<u64, vk::Result>,
    instances: HashMap<u64, ash::Instance>,
    /// The recorded device that the next one is to be like.
    description: Option<Description>,
    gpus: HashMap<u64, Gpu>,
    /// Those that are not signalled, and that no work will signal.
    idle_fences: HashSet<u64>,
    pools: families::Pools,
    memory: memory::Memory,
    windows: swapchain::Windows,
}

impl Glue for Replay {
    const LOADED_SUFFIXES: &[&str] = &["KHR", "EXT"];

    fn install(interposer: &str, program: &mut Command) -> Result<()> {
        layer::install(interposer, program)
    }

    fn start(trace: &Trace, _: Choices) -> Result<Self> {
        let modules = [devices::hook, families::hook, fences::hook, memory::hook, swapchain::hook];
        Ok(Self {
            hooks: by_command(|name| modules.iter().find_map(|hook| hook(name))),
            failures: failures(trace)?,
            ..Self::default()
        })
    }

    fn call(&mut self, call: &mut Rebuilt, outputs: &mut Outputs) -> Result<Vec<u8>> {
        let result = match (self.failures.get(&call.index), self.hooks[usize::from(call.command())])
        {
            // The program went on without the object, so it must not be made now.
            (Some(&failure), _) => return Ok(failure.as_raw().to_ne_bytes().into()),
            // SAFETY: It is this command's hook, and replay has checked the lengths.
            (None, Some(hook)) => unsafe { hook(self, call, outputs) }?,
            (None, None) => forward(call)?,
        };
        if result.as_raw() < 0 {
            bail!("it succeeded for the program, but this device gives {result:?}");
        }
        Ok(result.as_raw().to_ne_bytes().into())
    }
}

fn failures(trace: &Trace) -> Result<HashMap<u64, vk::Result>> {
    let makers = (0..).zip(LIBRARY.interface().commands).filter(|(_, it)| {
        let makes = ["vkCreate", "vkAllocate", "vkBind"].iter().any(|s| it.name().starts_with(s));
        makes && it.has_replay_glue
    });
    let mut failures = HashMap::default();
    trace.each_call_of(&makers.map(|(index, _)| index).collect::<Vec<_>>(), |call| {
        if call.is_outcome
            && let Some(&Value::Uint(code)) = call.values()?.first()
            && (code as i32) < 0
        {
            failures.insert(call.index, vk::Result::from_raw(code as i32));
        }
        Ok(())
    })?;
    Ok(failures)
}

impl Replay {
    fn gpu(&self, device: u64) -> Result<&Gpu> {
        self.gpus.get(&device).context(NO_DEVICE)
    }
}

const NO_DEVICE: &str = "its device was never created";

/// Makes the real call. One that returns nothing gives success.
fn forward(call: &Rebuilt) -> Result<vk::Result> {
    Ok(vk::Result::from_raw(i32::from_ne_bytes(call.forward()?.try_into().unwrap_or_default())))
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

/// The elements behind a pointer, which replay has put in memory of its own.
///
/// # Safety
/// It must be null, or have that declared length.
unsafe fn items<'c, T>(start: *const T, count: impl Into<u64>) -> &'c mut [T] {
    let count = count.into() as usize;
    if start.is_null() {
        return &mut [];
    }
    // SAFETY: Replay has checked the length against the data.
    unsafe { std::slice::from_raw_parts_mut(start as _, count) }
}

/// The links of a chain.
///
/// # Safety
/// The chain must stay valid while they are read.
unsafe fn links(first: *const c_void) -> impl Iterator<Item = *mut vk::BaseOutStructure<'static>> {
    let present = |link: *mut vk::BaseOutStructure<'static>| (!link.is_null()).then_some(link);
    // SAFETY: Every link starts alike.
    std::iter::successors(present(first as _), move |link| present(unsafe { (**link).p_next }))
}

/// The link of this type in a chain.
///
/// # Safety
/// The chain must be valid.
unsafe fn link<T: vk::TaggedStructure>(first: *const c_void) -> Option<*mut T> {
    // SAFETY: The caller vouches for it.
    unsafe { links(first).find(|link| (**link).s_type == T::STRUCTURE_TYPE).map(<*mut _>::cast) }
}
