//! The interposer's versions of the functions that load code and start threads.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null_mut;

use super::thread::{Side, keeping_errno};
use super::{Interposer, children};
use crate::c::LIBRARY_VARIABLE;
use crate::c::linker::{self, Hidden, Loaded};

/// What a hook's trampoline does next: jump to `function` or, if that is 0, return `result`.
#[repr(C)]
pub struct Next {
    function: usize,
    result: usize,
}

impl Next {
    fn result_or(result: Option<usize>, real: Hidden) -> Self {
        match result {
            Some(result) => Self { function: 0, result },
            None => Self { function: real.address(), result: 0 },
        }
    }
}

thread_local! {
    /// A copy of the name that this thread last opened with `RTLD_DEEPBIND`, until it is checked.
    static DEEP_BOUND: Cell<*mut c_char> = const { Cell::new(null_mut()) };
}

impl Interposer {
    /// Runs before `dlopen`. `caller` is where its return address lies.
    ///
    /// # Safety
    /// The arguments must be valid for `dlopen`.
    pub unsafe fn open(&'static self, name: *const c_char, flags: c_int, caller: &usize) -> Next {
        let visit = Side::RECORDER.enter();
        keeping_errno(|| {
            erase_error(*caller);
            if visit.from == Side::PROGRAM {
                self.check_deep_binding();
                if flags & libc::RTLD_DEEPBIND != 0 && !name.is_null() {
                    // SAFETY: `dlopen` takes a name that ends in a NUL.
                    DEEP_BOUND.set(CString::from(unsafe { CStr::from_ptr(name) }).into_raw());
                }
            }
        });
        Next { function: Hidden::Open.address(), result: 0 }
    }

    /// Runs before `dlmopen`. No other namespace than the program's has the interposer.
    ///
    /// # Safety
    /// The arguments must be valid for `dlmopen`.
    pub unsafe fn open_apart(
        &'static self,
        namespace: libc::Lmid_t,
        name: *const c_char,
        flags: c_int,
        caller: &usize,
    ) -> Next {
        // SAFETY: These two are what `dlopen` takes.
        unsafe { self.open(name, flags, caller) };
        let visit = Side::RECORDER.enter();
        if namespace != libc::LM_ID_BASE && visit.from == Side::PROGRAM {
            keeping_errno(|| {
                self.mark("the program opens code with dlmopen, which hides its calls")
            });
        }
        Next::result_or(None, Hidden::OpenApart)
    }

    /// Marks the trace if the plug-in that this thread last opened binds past the interposer.
    #[inline]
    pub(super) fn check_deep_binding(&'static self) {
        let name = DEEP_BOUND.replace(null_mut());
        if !name.is_null() {
            // SAFETY: `open` made it, and it is taken once.
            self.check_plugin(&unsafe { CString::from_raw(name) });
        }
    }

    #[cold]
    fn check_plugin(&'static self, name: &CStr) {
        let Some(plugin) = Loaded::named(name) else { return };
        let commands = self.library.interface().commands.iter();
        let mut functions = commands.filter_map(|command| plugin.find(command.symbol));
        if functions.next().and_then(Loaded::holding).is_some_and(|holder| holder != plugin) {
            let name = name.to_string_lossy();
            let name = name.rsplit('/').next().unwrap_or_default();
            self.mark(&format!("{name} was opened with RTLD_DEEPBIND, which hides its calls"));
        }
    }

    /// Runs before `dlsym`. `caller` is where its return address lies.
    ///
    /// # Safety
    /// The arguments must be valid for `dlsym`.
    pub unsafe fn look_up(
        &'static self,
        handle: usize,
        name: *const c_char,
        caller: &usize,
    ) -> Next {
        if children::is_too_early() {
            return Next::result_or(None, Hidden::Lookup);
        }
        let mut visit = Side::RECORDER.enter();
        let result = keeping_errno(|| {
            erase_error(*caller);
            if visit.from == Side::PROGRAM {
                self.check_deep_binding();
            }
            // SAFETY: `dlsym` takes a name that ends in a NUL.
            let symbol = unsafe { CStr::from_ptr(name) };
            // Who is asking decides what these two find, which is the export if anything.
            let is_relative = [libc::RTLD_DEFAULT, libc::RTLD_NEXT].contains(&(handle as _));
            let index = self.library.interface().find(symbol.to_bytes());
            if index.is_none() && visit.from == Side::PROGRAM {
                let scope = if is_relative { libc::RTLD_NEXT } else { handle as _ };
                self.note_looked_up(symbol, linker::lookup(scope, symbol)?);
            }
            let (index, export) = (index?, linker::own_export(symbol)?);
            let found = if is_relative { export } else { linker::lookup(handle as _, symbol)? };
            if found == export {
                return hide_if_absent(handle as _, symbol, *caller);
            }
            let anchor = std::ptr::from_ref(caller) as usize;
            let is_program = self.is_program(&mut visit, Some(anchor), index);
            is_program.then(|| self.substitute(index, found, export))
        });
        Next::result_or(result.flatten(), Hidden::Lookup)
    }

    /// Runs before `dlvsym`, which passes over the interposer's exports: they have no version.
    ///
    /// # Safety
    /// The arguments must be valid for `dlvsym`.
    pub unsafe fn look_up_version(
        &'static self,
        handle: usize,
        name: *const c_char,
        version: *const c_char,
        caller: &usize,
    ) -> Next {
        if children::is_too_early() {
            return Next::result_or(None, Hidden::LookupVersion);
        }
        let mut visit = Side::RECORDER.enter();
        let result = keeping_errno(|| {
            erase_error(*caller);
            // SAFETY: `dlvsym` takes texts that end in a NUL.
            let [symbol, version] = [name, version].map(|it| unsafe { CStr::from_ptr(it) });
            let index = self.library.interface().find(symbol.to_bytes())?;
            let export = linker::own_export(symbol)?;
            let find = |handle| linker::lookup_version(handle, symbol, version);
            let found = match [libc::RTLD_DEFAULT, libc::RTLD_NEXT].contains(&(handle as _)) {
                true => find(libc::RTLD_NEXT).or_else(|| find(Loaded::holding(*caller)?.handle())),
                false => find(handle as _),
            }?;
            let anchor = std::ptr::from_ref(caller) as usize;
            // A wrapper asks for the function after its own.
            let is_wrapper = linker::extent_of(*caller).contains(&found);
            if is_wrapper || !self.is_program(&mut visit, Some(anchor), index) {
                return None;
            }
            if Loaded::holding(found)?.find(symbol) == Some(found) {
                return Some(self.substitute(index, found, export));
            }
            self.mark(&format!("the program takes an older version of {symbol:?}, {version:?}"));
            None
        });
        Next::result_or(result.flatten(), Hidden::LookupVersion)
    }

    /// What a program gets that has found the `real` function of a command.
    fn substitute(&'static self, index: u16, real: usize, export: usize) -> usize {
        self.library.adopt(real);
        self.choose_library();
        let is_forced = children::variable(LIBRARY_VARIABLE).is_some();
        let is_forwarded = match is_forced {
            true => self.library.function(index).is_some(),
            false => self.library.claim(index, real),
        };
        if is_forwarded {
            return export;
        }
        self.mark("the program takes functions from a second library that has the same names");
        real
    }
}

/// A call of the linker erases the last error, unless the recorder makes it.
fn erase_error(caller: usize) {
    match linker::is_own(caller) {
        true => linker::keep_error(),
        false => linker::forget_error(),
    }
}

/// Fails a search of the global scope that would find nothing but the interposer's export.
fn hide_if_absent(handle: *mut c_void, symbol: &CStr, caller: usize) -> Option<usize> {
    let is_relative = [libc::RTLD_DEFAULT, libc::RTLD_NEXT].contains(&handle);
    let in_dependencies = || Loaded::holding(caller).filter(|_| is_relative)?.find(symbol);
    if linker::lookup(libc::RTLD_NEXT, symbol).or_else(in_dependencies).is_some() {
        return None;
    }
    // SAFETY: It only reads what the kernel told this process.
    let program = unsafe { libc::getauxval(libc::AT_ENTRY) } as usize;
    let object = linker::name_of(if is_relative { caller } else { program }).unwrap_or_default();
    let message = [object.to_bytes(), b": undefined symbol: ", symbol.to_bytes()].concat();
    linker::set_error(&CString::new(message).unwrap_or_default());
    Some(0)
}

/// Exports what an [`Interposer`] hides of the C library, to see how the program finds functions.
#[macro_export]
macro_rules! export_loader_hooks {
    ($interposer:ident) => {
        const _: () = {
            use ::std::ffi::{c_char, c_int, c_long, c_void};

            use $crate::c::capture::{Next, Start, create_thread, take_error};

            type Text = *const c_char;

            $crate::export_loader_hooks!(dlopen(a: Text, b: c_int) => $interposer.open);
            $crate::export_loader_hooks!(dlsym(a: usize, b: Text) => $interposer.look_up);
            $crate::export_loader_hooks!(
                dlvsym(a: usize, b: Text, c: Text) => $interposer.look_up_version
            );
            $crate::export_loader_hooks!(
                dlmopen(a: c_long, b: Text, c: c_int) => $interposer.open_apart
            );

            #[used]
            #[unsafe(link_section = ".init_array")]
            static CLEAR: extern "C" fn() = {
                extern "C" fn clear() {
                    $interposer.clear_weak_references();
                }
                clear
            };

            #[unsafe(no_mangle)]
            extern "C" fn dlerror() -> *mut c_char {
                take_error()
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn pthread_create(
                thread: usize,
                options: usize,
                start: Start,
                arg: *mut c_void,
            ) -> c_int {
                // SAFETY: These are the arguments of a call to `pthread_create`.
                unsafe { create_thread(thread, options, start, arg) }
            }
        };
    };
    // The real function looks at its return address, so it has to be reached by a jump.
    ($name:ident($($param:ident: $ty:ty),*) => $interposer:ident.$method:ident) => {
        unsafe extern "C" fn $method(caller: &usize, $($param: $ty),*) -> Next {
            // SAFETY: These are the arguments of a call to the real function.
            unsafe { $interposer.$method($($param,)* caller) }
        }

        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name($($param: $ty),*) -> usize {
            #[cfg(target_arch = "aarch64")]
            ::std::arch::naked_asm!(
                ".cfi_startproc",
                "stp x2, x30, [sp, #-32]!", ".cfi_def_cfa_offset 32", ".cfi_offset x30, -24",
                "stp x0, x1, [sp, #16]",
                "mov x3, x2", "mov x2, x1", "mov x1, x0",
                "add x0, sp, #8",
                "bl {hook}",
                "mov x16, x0", "mov x17, x1",
                "ldp x0, x1, [sp, #16]",
                "ldp x2, x30, [sp], #32", ".cfi_def_cfa_offset 0", ".cfi_restore x30",
                "cbz x16, 2f",
                "br x16",
                "2:",
                "mov x0, x17",
                "ret",
                ".cfi_endproc",
                hook = sym $method,
            );
            #[cfg(target_arch = "x86_64")]
            ::std::arch::naked_asm!(
                ".cfi_startproc",
                "sub rsp, 24", ".cfi_def_cfa_offset 32",
                "mov [rsp], rdi", "mov [rsp + 8], rsi", "mov [rsp + 16], rdx",
                "mov rcx, rdx", "mov rdx, rsi", "mov rsi, rdi",
                "lea rdi, [rsp + 24]",
                "call {hook}",
                "mov r11, rdx",
                "mov rdi, [rsp]", "mov rsi, [rsp + 8]", "mov rdx, [rsp + 16]",
                "add rsp, 24", ".cfi_def_cfa_offset 8",
                "test rax, rax",
                "jz 2f",
                "jmp rax",
                "2:",
                "mov rax, r11",
                "ret",
                ".cfi_endproc",
                hook = sym $method,
            );
        }
    };
}
