//! What hand-written code can do during a replay.

use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use apic_record::c::{Glued, Library, Signature, load, store};
use apic_record::state::{Pointer, Value};

use super::events::during;
use super::threads::Worker;
use crate::{Call, ImageLayout, Outputs, Saved, Trace};

/// Replays the commands that are marked `@glue`.
pub trait Glue: Default + 'static {
    /// The types of handle that [`Self::save`] can read.
    const SAVED_TYPES: &'static [&'static str] = &[];

    /// [`Self::library_places`] for an exported program, as a list of files in a makefile.
    const MAKE_PLACES: &'static str = "";

    /// How the names of the functions end that the library may not export. An exported program
    /// calls those through the macro `LOADED`, unless its glue has a macro of their own name.
    const LOADED_SUFFIXES: &'static [&'static str] = &[];

    /// Whether [`Self::report`] passes on each error that an `@inert` `@error` event would record.
    const REPORTS_ERRORS: bool = false;

    /// Whether the API has adapters to choose among, which gives the tool `record --portable`.
    /// Glue then has to act on that.
    const HAS_ADAPTERS: bool = false;

    /// What `--backend` accepts, and the variable that chooses without it.
    const BACKENDS: &'static [&'static str] = &[];
    const BACKEND_VARIABLE: Option<&'static str> = None;

    /// Makes the glue for one replay.
    fn start(_trace: &Trace, _choices: Choices) -> Result<Self> {
        Ok(Self::default())
    }

    /// For a `@layer`, has the program's library load the interposer from that path.
    fn install(_interposer: &str, _program: &mut Command) -> Result<()> {
        Ok(())
    }

    /// C macros that tell an exported program's glue about the trace.
    fn export_macros(_trace: &Trace) -> Result<String> {
        Ok(String::new())
    }

    /// Where to look for the library, before the system's folders.
    fn library_places() -> impl Iterator<Item = PathBuf> {
        std::iter::empty()
    }

    /// Makes the call, or stands in for it. Gives the bytes of its result.
    fn call(&mut self, call: &mut Rebuilt, _outputs: &mut Outputs) -> Result<Vec<u8>> {
        call.forward()
    }

    /// Sees an `@inert` event, which replay does not wait for.
    fn recorded_event(&mut self, _event: &Call, _outputs: &mut Outputs) -> Result<()> {
        Ok(())
    }

    /// Passes on the errors that the library has raised. It runs after every call.
    fn report(&mut self, _outputs: &mut Outputs) {}

    /// Whether the library would have aborted the recorded program for an error, as that had set
    /// no handler.
    fn aborts_at_errors(&self) -> bool {
        false
    }

    /// Lets the library run callbacks that are due.
    fn poll(&mut self, _library: &Library) -> Result<()> {
        Ok(())
    }

    /// Says, before the first call, that some object will be saved.
    fn will_save(&mut self) {}

    /// Reads the object that is the library's `handle` of this type.
    ///
    /// # Safety
    /// The handle must be alive, and of that type.
    unsafe fn save(&mut self, _library: &Library, _kind: &str, _handle: u64) -> Result<Saved> {
        bail!("this API has no way to read it")
    }
}

impl Glue for () {}

/// What the user chose for a replay.
#[derive(Clone, Copy, Debug)]
pub struct Choices<'c> {
    pub backend: Option<&'c str>,
    pub best_effort: bool,
}

/// A recorded call, with its arguments in memory and their lengths checked.
pub struct Rebuilt {
    pub library: &'static Library,
    pub is_trusted: bool,
    /// The image in the bytes that the call writes.
    pub image: Option<ImageLayout>,
    pub(super) command: u16,
    pub(super) args: Vec<u8>,
    /// The address and size of each piece of memory that the arguments lead to.
    pub(super) memory: Vec<(u64, u64)>,
    /// Its place in the trace.
    pub index: u64,
    /// The thread that is to make it, if not this one.
    pub(super) worker: Option<Rc<Worker>>,
}

impl Rebuilt {
    /// The call as the generated `calls::Call`.
    pub fn typed<T: Glued>(&self) -> Option<T> {
        T::read(self.command, &self.args)
    }

    /// The position of its command in the interface.
    pub fn command(&self) -> u16 {
        self.command
    }

    pub fn name(&self) -> &'static str {
        self.library.interface().command(self.command).name()
    }

    /// Its first arguments as bits, for glue that has its own types for the library.
    pub fn words<const N: usize>(&self) -> [u64; N] {
        self.library.interface().words(self.command, &self.args)
    }

    /// Replaces all its arguments, for such glue.
    ///
    /// # Safety
    /// Their pointers, lengths and handles must be valid for the call.
    pub unsafe fn set_words(&mut self, words: &[u64]) {
        self.args = self.library.interface().frame(self.command, words);
    }

    /// Whether it ends its receiver, of which the program then holds no other reference.
    pub fn drops(&self) -> bool {
        self.library.interface().command(self.command).drops
    }

    /// Fails unless this many bytes at `address` belong to the call's arguments.
    pub fn check_within(&self, address: u64, size: u64) -> Result<()> {
        let holds = |&(start, len): &(u64, u64)| {
            address.checked_sub(start).and_then(|skipped| len.checked_sub(skipped)) >= Some(size)
        };
        ensure!(
            self.memory.iter().any(holds),
            "one of its pointers is null, or leads to too little"
        );
        Ok(())
    }

    /// The value behind a pointer in its arguments.
    pub fn load<T: Value>(&self, pointer: Pointer<T>) -> Result<T> {
        self.check_within(pointer.address(), T::LAYOUT.map_or(0, |it| it.size as u64))?;
        // SAFETY: The memory is the call's, and any bytes make a value of the model.
        Ok(unsafe { load(pointer) })
    }

    /// Replaces the value behind a pointer in its arguments.
    ///
    /// # Safety
    /// The pointers, lengths and handles in the value must be valid for the call.
    pub unsafe fn store<T: Value>(&self, pointer: Pointer<T>, value: &T) -> Result<()> {
        self.check_within(pointer.address(), T::LAYOUT.map_or(0, |it| it.size as u64))?;
        // SAFETY: The memory is the call's, all of which can be written.
        unsafe { store(pointer, value) };
        Ok(())
    }

    /// Like [`Self::forward`], with other arguments.
    ///
    /// # Safety
    /// Their pointers, lengths and handles must be valid for the call.
    pub unsafe fn forward_as<S: Signature>(&mut self, call: &S) -> Result<Vec<u8>> {
        ensure!(S::COMMAND == self.command, "glue gave it the arguments of another command");
        self.args = call.frame().into_bytes(self.args.len() as u32);
        self.forward()
    }

    /// Makes the real call, and gives the bytes of its result.
    pub fn forward(&self) -> Result<Vec<u8>> {
        let Self { library, command, index, .. } = *self;
        // SAFETY: The arguments have the described layout and lengths. Whether the library can bear
        // their values is unknown, which is why a replay runs in a process of its own.
        let make = move |args: &[u8]| unsafe { library.forward(command, args) };
        let cause = (!library.interface().command(command).is_poll).then_some(index);
        let result = match &self.worker {
            Some(worker) => {
                let args = self.args.clone();
                worker.run(Box::new(move || during(cause, || make(&args))))?
            }
            None => during(cause, || make(&self.args)),
        };
        result.context("the library has no such function")
    }
}
