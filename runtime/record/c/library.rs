//! Finding the real library's functions.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

use super::{Interface, Pack};
use crate::state::{Fields, Value};

/// The environment variable that names the library to forward to, in place of the program's own.
pub const LIBRARY_VARIABLE: &str = "APIC_LIBRARY";

/// The key of the note that says which file the library was.
pub const LIBRARY_NOTE: &str = "library";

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
        // SAFETY: The path ends in a NUL, and `dlerror` has a message after a failure.
        unsafe {
            let handle = libc::dlopen(path.as_ptr(), libc::RTLD_LAZY);
            if handle.is_null() {
                return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned());
            }
            self.home.store(handle, Relaxed);
        }
        self.functions.iter().for_each(|function| function.store(0, Relaxed));
        Ok(())
    }

    /// Takes the object that holds `function` for the library, unless there is one already.
    pub(super) fn adopt(&self, function: usize) {
        let _ = self.home.compare_exchange(null_mut(), object_of(function), Relaxed, Relaxed);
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
        let function = lookup(home.unwrap_or(libc::RTLD_NEXT), symbol)
            .or_else(|| lookup(libc::RTLD_NEXT, symbol))
            // A plug-in's dependencies are not in the global scope.
            .or_else(|| loaded_objects().iter().find_map(|name| lookup_in_other(name, symbol)))?;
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
        let name = name_of(real.find_map(|(index, _)| self.function(index))?)?;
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

/// The C library's `dlsym`, which an interposer hides with its own.
pub extern "C" fn real_dlsym() -> usize {
    // The version of the C library in which each architecture got the function.
    let version = if cfg!(target_arch = "x86_64") { c"GLIBC_2.2.5" } else { c"GLIBC_2.17" };
    static DLSYM: AtomicUsize = AtomicUsize::new(0);
    if DLSYM.load(Relaxed) == 0 {
        // SAFETY: Both names end in a NUL.
        let found = unsafe { libc::dlvsym(libc::RTLD_NEXT, c"dlsym".as_ptr(), version.as_ptr()) };
        DLSYM.store(found as usize, Relaxed);
    }
    DLSYM.load(Relaxed)
}

pub(super) fn lookup(handle: *mut c_void, symbol: &CStr) -> Option<usize> {
    type Dlsym = Option<unsafe extern "C" fn(*mut c_void, *const c_char) -> usize>;
    // SAFETY: That is the signature of `dlsym`, and callers pass handles that it accepts.
    let found =
        unsafe { std::mem::transmute::<usize, Dlsym>(real_dlsym())?(handle, symbol.as_ptr()) };
    (found != 0).then_some(found)
}

/// This interposer's own export of a symbol.
pub(super) fn own_export(symbol: &CStr) -> Option<usize> {
    lookup(object_of(own_export as *const () as usize), symbol)
}

fn lookup_in_other(object: &CStr, symbol: &CStr) -> Option<usize> {
    // SAFETY: The name ends in a NUL, and nothing new is loaded.
    let handle = unsafe { libc::dlopen(object.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    if handle.is_null() {
        return None;
    }
    let found = lookup(handle, symbol).filter(|found| Some(*found) != own_export(symbol));
    if found.is_none() {
        // SAFETY: It undoes the `dlopen` above. An object that has the function stays loaded.
        unsafe { libc::dlclose(handle) };
    }
    found
}

/// The file name of the loaded object that holds `address`.
fn name_of(address: usize) -> Option<&'static CStr> {
    // SAFETY: `dladdr` fills the struct, whose name lives as long as the object is loaded.
    unsafe {
        let mut info = std::mem::zeroed();
        (libc::dladdr(address as *const _, &mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))
    }
}

/// A handle on the object that holds `address`, which keeps that object loaded.
fn object_of(address: usize) -> *mut c_void {
    // SAFETY: The name ends in a NUL, and nothing new is loaded.
    let open =
        |name: &CStr| unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    name_of(address).map_or(null_mut(), open)
}

fn loaded_objects() -> Vec<CString> {
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        names: *mut c_void,
    ) -> c_int {
        // SAFETY: The loader passes a valid entry, and the vector below.
        unsafe { (*names.cast::<Vec<CString>>()).push(CStr::from_ptr((*info).dlpi_name).into()) };
        0
    }
    let mut names: Vec<CString> = Vec::new();
    // SAFETY: `visit` has the signature that the loader expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut names).cast()) };
    names.retain(|name| !name.is_empty());
    names
}
