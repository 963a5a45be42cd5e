//! Asking the dynamic linker, in ways that the recorded program cannot notice.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use super::dynamic::Dynamic;

/// A function of the C library that an interposer hides with its own.
#[derive(Clone, Copy)]
pub enum Hidden {
    Open,
    OpenApart,
    Error,
    CreateThread,
    Execute,
    ExecuteInPath,
    ExecuteOpen,
    System,
    Pipe,
    Spawn,
    SpawnInPath,
    Lookup,
    LookupVersion,
}

type Lookup = Option<unsafe extern "C" fn(*mut c_void, *const c_char) -> usize>;
type LookupVersion =
    Option<unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char) -> usize>;

impl Hidden {
    /// All are found at once. Later, a search would erase an error or wait for a `dlopen` to end.
    pub(super) fn address(self) -> usize {
        static FOUND: [AtomicUsize; 13] = [const { AtomicUsize::new(0) }; 13];
        let last = &FOUND[Self::LookupVersion as usize];
        if last.load(Acquire) == 0 {
            let found = Self::find_all().into_iter().flatten();
            FOUND.iter().zip(found).for_each(|(slot, function)| slot.store(function, Release));
        }
        FOUND[self as usize].load(Relaxed)
    }

    /// In the order of the variants.
    fn find_all() -> Option<[usize; 13]> {
        // The versions of the C library that gave `dlsym` and `posix_spawn` their present forms.
        let [first, spawning] = match cfg!(target_arch = "x86_64") {
            true => [c"GLIBC_2.2.5", c"GLIBC_2.15"],
            false => [c"GLIBC_2.17"; 2],
        };
        // SAFETY: The C library stays loaded, the names end in a NUL, and those are the signatures.
        unsafe {
            // Both ways to ask the linker are hidden, so the first function is found without it.
            let last = Dynamic::holding(libc::dladdr1 as *const () as usize)?.export(c"dlvsym")?;
            let dlvsym = std::mem::transmute::<usize, LookupVersion>(last)?;
            let in_version =
                |name: &CStr, it: &CStr| dlvsym(libc::RTLD_NEXT, name.as_ptr(), it.as_ptr());
            let lookup = in_version(c"dlsym", first);
            let dlsym = std::mem::transmute::<usize, Lookup>(lookup)?;
            let next = |name: &CStr| dlsym(libc::RTLD_NEXT, name.as_ptr());
            Some([
                next(c"dlopen"),
                next(c"dlmopen"),
                next(c"dlerror"),
                next(c"pthread_create"),
                next(c"execve"),
                next(c"execvpe"),
                next(c"fexecve"),
                next(c"system"),
                next(c"popen"),
                in_version(c"posix_spawn", spawning),
                in_version(c"posix_spawnp", spawning),
                lookup,
                last,
            ])
        }
    }
}

thread_local! {
    /// A copy of the last error, and whether the program has yet to read it. It has no destructor,
    /// since registering one waits for any `dlopen` on another thread.
    static ERROR: Cell<(*mut c_char, bool)> = const { Cell::new((null_mut(), false)) };
}

fn take_real_error() -> Option<&'static CStr> {
    type Error = Option<unsafe extern "C" fn() -> *const c_char>;
    // SAFETY: That is the signature of `dlerror`. Callers copy its text at once.
    unsafe {
        let text = std::mem::transmute::<usize, Error>(Hidden::Error.address())?();
        (!text.is_null()).then(|| CStr::from_ptr(text))
    }
}

/// Sets what `dlerror` gives next.
pub(super) fn set_error(text: &CStr) {
    // SAFETY: Each copy is made here, and freed once, when the next replaces it.
    unsafe { libc::free(ERROR.replace((libc::strdup(text.as_ptr()), true)).0.cast()) }
}

/// Puts the program's unread error out of the way of the recorder's searches.
pub(super) fn keep_error() {
    take_real_error().map(set_error).unwrap_or_default()
}

/// Erases the last error, as a call of the linker does.
pub(super) fn forget_error() {
    take_real_error();
    ERROR.set((ERROR.get().0, false));
}

/// `dlerror`, as if the recorder had never used the linker.
pub fn take_error() -> *mut c_char {
    keep_error();
    let (text, is_unread) = ERROR.get();
    ERROR.set((text, false));
    if is_unread { text } else { null_mut() }
}

fn unnoticed<T>(work: impl FnOnce() -> T) -> T {
    keep_error();
    let result = work();
    take_real_error();
    result
}

pub(super) fn lookup(handle: *mut c_void, symbol: &CStr) -> Option<usize> {
    // SAFETY: That is the signature of `dlsym`, and callers pass handles that it accepts.
    let found = unsafe {
        let dlsym = std::mem::transmute::<usize, Lookup>(Hidden::Lookup.address())?;
        unnoticed(|| dlsym(handle, symbol.as_ptr()))
    };
    (found != 0).then_some(found)
}

pub(super) fn lookup_version(handle: *mut c_void, symbol: &CStr, version: &CStr) -> Option<usize> {
    // SAFETY: That is the signature of `dlvsym`, and callers pass handles that it accepts.
    let found = unsafe {
        let dlvsym = std::mem::transmute::<usize, LookupVersion>(Hidden::LookupVersion.address())?;
        unnoticed(|| dlvsym(handle, symbol.as_ptr(), version.as_ptr()))
    };
    (found != 0).then_some(found)
}

/// `dlopen`, or why it failed.
///
/// # Safety
/// Unless `flags` has `RTLD_NOLOAD`, the object's initialisers run.
pub(super) unsafe fn open(name: &CStr, flags: c_int) -> Result<*mut c_void, String> {
    type Open = Option<unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void>;
    // SAFETY: That is the signature of `dlopen`, and the name ends in a NUL.
    unnoticed(|| unsafe {
        let dlopen = std::mem::transmute::<usize, Open>(Hidden::Open.address());
        let handle = dlopen.map_or(null_mut(), |dlopen| dlopen(name.as_ptr(), flags));
        let reason = || take_real_error().unwrap_or_default().to_string_lossy().into_owned();
        if handle.is_null() { Err(reason()) } else { Ok(handle) }
    })
}

/// A handle on an object that is loaded already, which keeps it so.
#[derive(PartialEq, Eq)]
pub(super) struct Loaded(*mut c_void);

impl Loaded {
    pub fn named(name: &CStr) -> Option<Self> {
        // SAFETY: Nothing new is loaded.
        unsafe { open(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.ok().map(Self)
    }

    pub fn holding(address: usize) -> Option<Self> {
        Self::named(&name_of(address)?)
    }

    /// Searches the object and its dependencies, for anything but this interposer's own export.
    pub fn find(&self, symbol: &CStr) -> Option<usize> {
        lookup(self.0, symbol).filter(|found| !is_own(*found))
    }

    pub fn handle(&self) -> *mut c_void {
        self.0
    }

    /// Keeps the object loaded for good.
    pub fn leak(self) -> *mut c_void {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: It undoes the `dlopen` that gave the handle.
        unnoticed(|| unsafe { libc::dlclose(self.0) });
    }
}

/// This interposer's own export of a symbol.
pub(super) fn own_export(symbol: &CStr) -> Option<usize> {
    // A layer is asked for thousands of functions. A lock here could wait for the linker's own.
    static OWN: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    if OWN.load(Relaxed).is_null() {
        OWN.store(Loaded::holding(own_export as *const () as usize)?.leak(), Relaxed);
    }
    lookup(OWN.load(Relaxed), symbol).filter(|it| is_own(*it))
}

/// Whether an address lies in this interposer.
pub(super) fn is_own(address: usize) -> bool {
    static EXTENT: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
    let [start, end] = &EXTENT;
    if end.load(Acquire) == 0 {
        let extent = extent_of(is_own as *const () as usize);
        start.store(extent.start, Relaxed);
        end.store(extent.end, Release);
    }
    (start.load(Relaxed)..end.load(Relaxed)).contains(&address)
}

/// The file name of the loaded object that holds `address`.
pub(super) fn name_of(address: usize) -> Option<CString> {
    // SAFETY: `dladdr` fills the struct, whose name lives as long as the object is loaded.
    unsafe {
        let mut info = std::mem::zeroed();
        let is_found = libc::dladdr(address as *const _, &mut info) != 0;
        is_found.then(|| CStr::from_ptr(info.dli_fname).into())
    }
}

/// Whether some object exports the function that starts at `address`.
pub(super) fn is_exported(address: usize) -> bool {
    // SAFETY: `dladdr` fills the struct.
    unsafe {
        let mut info = std::mem::zeroed();
        libc::dladdr(address as *const _, &mut info) != 0 && info.dli_saddr as usize == address
    }
}

/// The addresses of the loaded object that holds `address`, or none.
pub(super) fn extent_of(address: usize) -> Range<usize> {
    let mut found = 0..0;
    each_object(&mut |_, extent, _| {
        found = if extent.contains(&address) { extent } else { 0..0 };
        !found.is_empty()
    });
    found
}

/// The names of the shared libraries that are loaded.
pub(super) fn loaded_names() -> Vec<CString> {
    let mut names = Vec::new();
    each_object(&mut |name, _, _| {
        names.extend((!name.is_empty()).then(|| name.to_owned()));
        false
    });
    names
}

/// Shows each object's addresses and dynamic section to `visit`, which must not use the linker.
pub(super) fn each_dynamic(mut visit: impl FnMut(Range<usize>, Dynamic)) {
    each_object(&mut |_, extent, dynamic| {
        dynamic.into_iter().for_each(|dynamic| visit(extent.clone(), dynamic));
        false
    });
}

type Visitor<'a> = &'a mut dyn FnMut(&CStr, Range<usize>, Option<Dynamic>) -> bool;

/// Shows each object to `is_done`, which must not use the linker.
fn each_object(mut is_done: Visitor) {
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, to: *mut c_void) -> c_int {
        // SAFETY: The linker passes a valid entry, and the visitor below.
        unsafe {
            let info = &*info;
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let mut parts = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
            let (first, last) = (parts.clone().next(), parts.next_back());
            let address = |offset: u64| info.dlpi_addr.wrapping_add(offset) as usize;
            let extent = first.zip(last).map_or(0..0, |(first, last)| {
                address(first.p_vaddr)..address(last.p_vaddr + last.p_memsz)
            });
            let dynamic = headers.iter().find(|header| header.p_type == libc::PT_DYNAMIC);
            let dynamic = dynamic.map(|it| Dynamic::new(address(0), address(it.p_vaddr)));
            (*to.cast::<Visitor>())(CStr::from_ptr(info.dlpi_name), extent, dynamic).into()
        }
    }
    // SAFETY: `visit` has the signature that the linker expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut is_done).cast()) };
}
