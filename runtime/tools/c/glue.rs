//! What hand-written code can do during a replay.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use apic_record::c::{Library, Pack};

use crate::{Layout, Outputs, Saved};

/// Replays the commands that are marked `@glue`.
pub trait Glue: Default + 'static {
    /// The types of handle that [`Self::save`] can read.
    const SAVED_TYPES: &'static [&'static str] = &[];

    /// [`Self::library_places`] for an exported program, as a list of files in a makefile.
    const MAKE_PLACES: &'static str = "";

    /// Where to look for the library, before the system's folders.
    fn library_places() -> impl Iterator<Item = PathBuf> {
        std::iter::empty()
    }

    /// Makes the call, or stands in for it. Gives the bytes of its result.
    fn call(&mut self, call: &mut Rebuilt, _outputs: &mut Outputs) -> Result<Vec<u8>> {
        call.forward()
    }

    /// Passes on the errors that the library has raised. It runs after every call.
    fn report(&mut self, _outputs: &mut Outputs) {}

    /// Lets the library run callbacks that are due.
    fn poll(&mut self, _library: &Library) -> Result<()> {
        Ok(())
    }

    /// Says, before the first call, that some object will be saved.
    fn will_save(&mut self) {}

    /// Reads the object that is the library's `handle` of this type.
    fn save(&mut self, _library: &Library, _kind: &str, _handle: u64) -> Result<Saved> {
        bail!("this API has no way to read it")
    }
}

impl Glue for () {}

/// A recorded call, with its arguments in memory and their lengths checked.
pub struct Rebuilt {
    pub library: &'static Library,
    pub is_trusted: bool,
    /// What is known of the bytes that the call writes.
    pub layout: Layout,
    pub(super) command: u16,
    pub(super) args: Vec<u8>,
}

impl Rebuilt {
    pub fn name(&self) -> &'static str {
        self.library.interface().command(self.command).name()
    }

    /// Its leading arguments.
    pub fn args<T: Pack>(&self) -> T {
        T::unpack(&self.args)
    }

    /// Replaces its leading arguments.
    pub fn set_args(&mut self, args: impl Pack) {
        self.args.iter_mut().zip(args.pack()).for_each(|(old, new)| *old = new);
    }

    /// Makes the real call, and gives the bytes of its result.
    pub fn forward(&self) -> Result<Vec<u8>> {
        // SAFETY: The arguments have the described layout and lengths. Whether the library can bear
        // their values is unknown, which is why a replay runs in a process of its own.
        unsafe { self.library.forward(self.command, &self.args) }
            .context("the library has no such function")
    }
}
