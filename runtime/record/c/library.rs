//! Finding the real library's functions.

use std::ffi::{CStr, CString, OsStr, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

use super::linker::{self, Loaded, lookup};
use super::{Frame, Interface, Missing};
use crate::state::{Fields, Value};

/// The environment variable that names the library to forward to, in place of the program's own.
pub const LIBRARY_VARIABLE: &str = "APIC_LIBRARY";

/// What a function that a loader gave is to the [`Library`].
pub enum Loading {
    /// It does what this command's real function does.
    Command(u16),
    Undescribed,
    /// The library exports no such function, and a loader gave another under the same name before.
    Ambiguous,
}

/// Gives a command's function for the object that a call takes first.
pub type Dispatch = fn(command: u16, first: u64) -> Option<usize>;

/// Starts the names of a layer's exports, so that no program binds to them.
const LAYER_PREFIX: &[u8] = b"apic_";

/// Stands for a function that differs from object to object.
const DIVERSE: usize = 1;

/// The real functions, each looked up when it is first needed.
pub struct Library {
    interface: &'static Interface,
    /// By command, the function's address or 0.
    functions: &'static [AtomicUsize],
    /// The loaded object that is searched first.
    home: AtomicPtr<c_void>,
    /// For a layer, which is handed its functions.
    dispatch: OnceLock<Dispatch>,
}

impl Library {
    /// `functions` has a zero for each command. Nothing is allocated, as the library may be libc.
    pub const fn new(interface: &'static Interface, functions: &'static [AtomicUsize]) -> Self {
        Self { interface, functions, home: AtomicPtr::new(null_mut()), dispatch: OnceLock::new() }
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

    /// Loads one more library of the API, which is searched after the first.
    ///
    /// # Safety
    /// As for [`Self::open`].
    pub unsafe fn open_also(&self, path: &OsStr) -> Result<(), String> {
        let path = CString::new(path.as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: The caller vouches for it.
        unsafe { linker::open(&path, libc::RTLD_LAZY) }.map(drop)
    }

    /// Takes in the `function` that the command `loader` has given for `name`.
    ///
    /// An export of that name comes first, since it serves every context or device.
    pub fn take_loaded(&self, loader: u16, name: &CStr, function: usize) -> Loading {
        let index = self.interface.find(name.to_bytes());
        let Some(index) = index.filter(|at| self.interface.command(*at).call.is_some()) else {
            return Loading::Undescribed;
        };
        let slot = &self.functions[usize::from(index)];
        if slot.load(Relaxed) != function && !linker::is_own(function) {
            let beside_loader = || Loaded::holding(self.function(loader)?)?.find(name);
            match self.in_scope(name).or_else(beside_loader) {
                Some(export) => slot.store(export, Relaxed),
                None if self.claim(index, function) => {}
                None => return Loading::Ambiguous,
            }
        }
        Loading::Command(index)
    }

    /// Takes `function` for a command that has none yet, and says whether the command now has it.
    pub(super) fn claim(&self, command: u16, function: usize) -> bool {
        let slot = &self.functions[usize::from(command)];
        let claimed = slot.compare_exchange(0, function, Relaxed, Relaxed);
        claimed.inspect(|_| _ = Loaded::holding(function).map(Loaded::leak)).is_ok()
            || claimed == Err(function)
    }

    /// Where the files lie that have the functions, and the functions that none exports.
    pub(super) fn survey(&self) -> (Vec<Range<usize>>, Vec<&'static str>) {
        let objects: Vec<_> =
            linker::loaded_names().iter().filter_map(|it| Loaded::named(it)).collect();
        let (mut extents, mut absent) = (Vec::<Range<usize>>::new(), Vec::new());
        for command in self.interface.commands.iter().filter(|command| command.call.is_some()) {
            let anywhere = || objects.iter().find_map(|object| object.find(command.symbol));
            match self.in_scope(command.symbol).or_else(anywhere) {
                Some(found) if extents.iter().any(|extent| extent.contains(&found)) => {}
                Some(found) => extents.push(linker::extent_of(found)),
                None => absent.push(command.name()),
            }
        }
        (extents, absent)
    }

    fn in_scope(&self, symbol: &CStr) -> Option<usize> {
        let home = Some(self.home.load(Relaxed)).filter(|home| !home.is_null());
        let at_home = home.and_then(|home| lookup(home, symbol));
        at_home.or_else(|| lookup(libc::RTLD_NEXT, symbol))
    }

    /// Makes this a layer, which the library's own loader loads and keeps loaded from then on. It
    /// searches for no function, but is [offered](Self::offer) each.
    pub fn dispatch_with(&self, dispatch: Dispatch) {
        crate::os::stay_loaded();
        self.dispatch.get_or_init(|| dispatch);
    }

    pub(super) fn is_layer(&self) -> bool {
        self.dispatch.get().is_some()
    }

    /// Takes one object's function. While all objects agree, a call needs no dispatch.
    pub fn offer(&self, command: u16, function: usize) {
        let merge = |known| Some(if [0, function].contains(&known) { function } else { DIVERSE });
        let _ = self.functions[usize::from(command)].try_update(Relaxed, Relaxed, merge);
    }

    /// The function for a call that takes `first`, if it depends on that.
    pub(super) fn dispatched(&self, command: u16, first: u64) -> Option<usize> {
        self.dispatch.get()?(command, first)
    }

    /// A layer's function that records calls of this name and forwards them.
    pub fn stand_in(&self, name: &CStr) -> Option<usize> {
        self.interface.find(name.to_bytes())?;
        linker::own_export(&CString::new([LAYER_PREFIX, name.to_bytes()].concat()).ok()?)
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
            0 | DIVERSE if self.is_layer() => None,
            0 => self.find(command),
            function => Some(function),
        }
    }

    #[cold]
    fn find(&self, command: u16) -> Option<usize> {
        let symbol = self.interface.command(command).symbol;
        let in_object = |name: &CString| {
            let object = Loaded::named(name)?;
            object.find(symbol).inspect(|_| _ = object.leak())
        };
        let function = self
            .in_scope(symbol)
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

    /// Calls a real function, for the generated module `calls`.
    ///
    /// # Safety
    /// `frame` and `R` must be its parameters and result, and the library must accept the values.
    pub unsafe fn call<R: Value>(&self, index: u16, frame: Frame) -> Result<R, Missing> {
        let command = self.interface.command(index);
        // SAFETY: The caller vouches for the arguments.
        let result = unsafe { self.forward(index, &frame.into_bytes(command.size)) };
        Ok(Fields::default().read(&result.ok_or(Missing(command.name()))?))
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
