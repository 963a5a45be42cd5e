//! Recording Vulkan, as a layer that the loader puts between the program and the driver.

mod blanks;
mod device;
mod layer;
mod memory;
mod stores;
mod templates;
mod work;

use apic_record::c::capture::{Glue, Live};
use apic_record::lock;

use crate::shared::library::by_command;

/// Sees a call whose arguments are valid for one command.
type Hook = unsafe fn(&Capture, &Live);

pub struct Capture {
    /// By command. Those that run as a call returns do so only if it gives `VK_SUCCESS`.
    before: Vec<Option<Hook>>,
    returning: Vec<Option<Hook>>,
    after: Vec<Option<Hook>>,
    templates: templates::Templates,
}

impl Default for Capture {
    fn default() -> Self {
        let before = [device::before, templates::before, work::before, blanks::before];
        Self {
            before: by_command(|name| before.iter().find_map(|hook| hook(name))),
            returning: by_command(memory::returning),
            after: by_command(|name| {
                templates::after(name).or(work::after(name)).or(stores::after(name))
            }),
            templates: Default::default(),
        }
    }
}

impl Capture {
    #[inline]
    fn run(&self, hooks: &[Option<Hook>], call: &Live, result: &[u8]) {
        if let Some(hook) = hooks[usize::from(call.command())]
            && result.iter().all(|byte| *byte == 0)
        {
            // SAFETY: It is this command's hook, and these are the program's arguments.
            unsafe { hook(self, call) }
        }
    }
}

impl Glue for Capture {
    fn before(&self, call: &Live) {
        self.run(&self.before, call, &[]);
    }

    fn amend(&self, call: &Live, result: &mut [u8]) {
        self.run(&self.returning, call, result);
    }

    fn after(&self, call: &Live, result: &[u8]) {
        self.run(&self.after, call, result);
    }
}

/// The value behind one of a call's pointers.
///
/// # Safety
/// It must have that type.
unsafe fn behind<'c, T>(address: u64) -> &'c T {
    // SAFETY: The caller vouches for it.
    unsafe { &*(address as *const T) }
}
