//! Finding the real library's functions.

use std::ffi::{CString, OsStr, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

use super::linker::{self, Loaded, lookup};
use super::{Interface, Pack};
use crate::state::{Fields, Value};

/// The environment variable that names the library to forward to, in place of the program's own.
pub const LIBRARY_VARIABLE: &str = "APIC_LIBRARY";

/// The real functions, each looked up when it is first needed.
pub struct Library {
    interface: &'static Interface,
    /// By command, the function's address or 0.
    functions: &'static [AtomicUsize],
    /// The loaded object that is searched first.
    home: AtomicPtr<c_void>,
}

impl Library {
    /// `functions` has a zero for each command. Nothing is allocated, since the library may be libc.
    pub const fn new(interface: &'static Interface, functions: &'static [AtomicUsize]) -> Self {
        Self { interface, functions, home: AtomicPtr::new(null_mut()) }
    }

    pub fn interface(&self) -> &'static Interface {
        self.interface
    }

    /// Loads the library from a path, or by its file name from the system's folders.
    ///
    /// # Safety
    /// Its initialisers run, so the user must have chosen it.
    pub unsafe fn open(&self, path: &OsStr) -> Result<(), String> {
        let path = CString::new(path.as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: The caller vouches for it.
        self.home.store(unsafe { linker::open(&path, libc::RTLD_LAZY) }?, Relaxed);
        self.functions.iter().for_each(|function| function.store(0, Relaxed));
        Ok(())
    }

    /// Takes the object that holds `function` for the library, unless there is one already.
    pub(super) fn adopt(&self, function: usize) {
        if self.home.load(Relaxed).is_null() {
            let object = Loaded::holding(function).map_or(null_mut(), Loaded::leak);
            let _ = self.home.compare_exchange(null_mut(), object, Relaxed, Relaxed);
        }
    }

    /// Whether any function that has been looked up lies within `addresses`.
    pub(super) fn reaches_into(&self, addresses: &Range<usize>) -> bool {
        self.functions.iter().any(|function| addresses.contains(&function.load(Relaxed)))
    }

    /// The address of a command's real function.
    #[inline]
    pub fn function(&self, command: u16) -> Option<usize> {
        match self.functions[usize::from(command)].load(Relaxed) {
            0 => self.find(command),
            function => Some(function),
        }
    }

    #[cold]
    fn find(&self, command: u16) -> Option<usize> {
        let symbol = self.interface.command(command).symbol;
        let home = Some(self.home.load(Relaxed)).filter(|home| !home.is_null());
        let in_object = |name: &CString| {
            let object = Loaded::named(name)?;
            object.find(symbol).inspect(|_| _ = object.leak())
        };
        let function = lookup(home.unwrap_or(libc::RTLD_NEXT), symbol)
            .or_else(|| lookup(libc::RTLD_NEXT, symbol))
            // A plug-in's dependencies are not in the global scope.
            .or_else(|| linker::loaded_names().iter().find_map(in_object))?;
        self.functions[usize::from(command)].store(function, Relaxed);
        Some(function)
    }

    /// The address of the real function with this name.
    pub fn named(&self, name: &str) -> Option<usize> {
        self.function(self.interface.find(name.as_bytes())?)
    }

    /// The file that holds the first of the functions that can be found.
    pub fn path(&self) -> Option<PathBuf> {
        let commands = (0..=u16::MAX).zip(self.interface.commands);
        let mut real = commands.filter(|(_, command)| command.call.is_some());
        let name = linker::name_of(real.find_map(|(index, _)| self.function(index))?)?;
        Some(OsStr::from_bytes(name.to_bytes()).into())
    }

    /// Calls a real function by name, for glue.
    ///
    /// # Safety
    /// `args` and `R` must be its parameters and result, and the library must accept the values.
    pub unsafe fn call<R: Value>(&self, name: &str, args: impl Pack) -> Result<R, String> {
        let missing = || format!("the library has no function `{name}`");
        let command = self.interface.find(name.as_bytes()).ok_or_else(missing)?;
        let (mut args, command_size) = (args.pack(), self.interface.command(command).size);
        args.resize(command_size as usize, 0);
        // SAFETY: The caller vouches for the arguments.
        let result = unsafe { self.forward(command, &args) }.ok_or_else(missing)?;
        Ok(Fields::default().read(&result))
    }

    /// Calls a real function, if the library has it, and gives the bytes of its result.
    ///
    /// # Safety
    /// `args` must hold the command's parameters, with values that the library accepts.
    pub unsafe fn forward(&self, index: u16, args: &[u8]) -> Option<Vec<u8>> {
        let command = self.interface.command(index);
        let mut result = vec![0; command.result.map_or(0, |ty| self.interface.ty(ty).0 as usize)];
        let (call, function) = (command.call?, self.function(index)?);
        // SAFETY: `call` was generated for this signature, and `result` has the result's size.
        unsafe { call(function, args.as_ptr(), result.as_mut_ptr()) };
        Some(result)
    }
}
