//! The interposer: it records each call and forwards it to the real library.
//!
//! It is loaded with `LD_PRELOAD`. Linked programs then bind to its exports, and programs that open
//! the library themselves get those exports from its `dlsym`.

mod objects;
mod session;
pub(super) mod thread;

use std::ffi::{CStr, c_char, c_void};
use std::sync::{Once, OnceLock};

pub use objects::Objects;
use session::{Pending, Session};
use thread::{Side, keeping_errno};
pub use thread::{Start, create_thread};

use super::abi::{Arguments, bytes_of};
pub use super::library::real_dlsym;
use super::library::{lookup, own_export};
use super::{Command, LIBRARY_VARIABLE, Library, Pack};
use crate::recorder::warn;
use crate::{Encoder, Recorder};

/// Hand-written capture for the commands marked `@glue`.
pub trait Glue: Send + Sync {
    /// Runs before the call is recorded.
    fn before(&self, _call: &Live) {}

    /// Runs after the call's outcome is recorded.
    fn after(&self, _call: &Live, _result: &[u8]) {}
}

impl Glue for () {}

/// A call that the program is making.
pub struct Live<'a> {
    session: &'static Session,
    command: &'static Command,
    args: &'a [u8],
}

impl Live<'_> {
    pub fn name(&self) -> &'static str {
        self.command.name()
    }

    /// Its leading arguments.
    pub fn args<T: Pack>(&self) -> T {
        T::unpack(self.args)
    }

    pub fn library(&self) -> &'static Library {
        self.session.library
    }

    pub fn recorder(&self) -> Recorder {
        self.session.recorder
    }

    /// Records a call of a `@synthetic` command that has no result.
    ///
    /// # Safety
    /// `args` must be its parameters, and the memory that its body observes must be readable.
    pub unsafe fn record(&self, name: &str, args: impl Pack) {
        let Some(index) = self.library().interface().find(name.as_bytes()) else { return };
        let mut args = args.pack();
        let pending = self.session.before(index, &mut args);
        self.session.after(pending, &args, &[]);
    }
}

/// The state of a generated interposer.
pub struct Interposer {
    library: &'static Library,
    glue: fn() -> Box<dyn Glue>,
    chosen: Once,
    session: OnceLock<Option<Session>>,
}

impl Interposer {
    pub const fn new(library: &'static Library, glue: fn() -> Box<dyn Glue>) -> Self {
        Self { library, glue, chosen: Once::new(), session: OnceLock::new() }
    }

    /// Records a call, unless the library is making it, and makes it.
    ///
    /// # Safety
    /// `A` and `R` must be the command's signature, and `args` valid for the library.
    #[inline(always)]
    pub unsafe fn forward<A: Arguments, R>(&'static self, command: u16, mut args: A) -> R {
        let visit = Side::Library.enter();
        let mut pending = None;
        let function = self.before(command, bytes_of(&mut args), visit.from, &mut pending);
        // SAFETY: It is the function that the program meant to call with these arguments.
        let mut result = unsafe { args.call(function) };
        if let Some(pending) = pending {
            Self::after(pending, bytes_of(&mut args), bytes_of(&mut result));
        }
        result
    }

    /// Like [`Self::forward`], for a command that takes only numbers and handles, gives nothing back
    /// and has no work to do. Most calls are such, so generated code writes their arguments.
    ///
    /// # Safety
    /// `A` must be the command's parameters, and `args` valid for the library.
    #[inline(always)]
    pub unsafe fn forward_plain<A: Arguments>(
        &'static self,
        command: u16,
        args: A,
        receiver: impl FnOnce(&Objects) -> u64,
        write: impl FnOnce(&mut Encoder, &Objects),
    ) {
        let visit = Side::Library.enter();
        let function = self.prepare(command, visit.from, |session| {
            let objects = &session.objects;
            session.plain(command, receiver(objects), |out| write(out, objects));
        });
        // SAFETY: It is the function that the program meant to call with these arguments.
        unsafe { args.call(function) }
    }

    /// Gives the real function. A call that is recorded goes to `pending`.
    #[inline(never)]
    fn before(
        &'static self,
        index: u16,
        args: &mut [u8],
        caller: Side,
        pending: &mut Option<(&'static Session, Pending)>,
    ) -> usize {
        self.prepare(index, caller, |session| {
            *pending = Some((session, session.before(index, args)))
        })
    }

    /// Gives the real function, after letting `record` see a call that the program makes.
    #[inline(always)]
    fn prepare(
        &'static self,
        index: u16,
        caller: Side,
        record: impl FnOnce(&'static Session),
    ) -> usize {
        let found = keeping_errno(|| {
            if caller == Side::Program
                && let Some(session) = self.session()
            {
                record(session);
            }
            self.library.function(index)
        });
        found.flatten().unwrap_or_else(|| self.recover(index, found.is_none()))
    }

    fn after((session, pending): (&'static Session, Pending), args: &[u8], result: &[u8]) {
        if keeping_errno(|| session.after(pending, args, result)).is_none() {
            session.recorder.mark_incomplete(PANICKED);
        }
    }

    #[cold]
    fn recover(&'static self, index: u16, has_panicked: bool) -> usize {
        if has_panicked {
            keeping_errno(|| self.session().map(|it| it.recorder.mark_incomplete(PANICKED)));
        }
        self.library.function(index).unwrap_or_else(|| {
            let name = self.library.interface().command(index).name();
            refuse(format_args!("no loaded library has the function `{name}`"))
        })
    }

    /// This process's recording, which starts at its first call.
    #[inline(always)]
    fn session(&'static self) -> Option<&'static Session> {
        match self.session.get() {
            Some(Some(session)) if session.recorder.is_recording() => Some(session),
            _ => self.find_session(),
        }
    }

    #[inline(never)]
    fn find_session(&'static self) -> Option<&'static Session> {
        let start = || {
            self.choose_library();
            Session::start(self)
        };
        let mut session = self.session.get_or_init(start).as_ref()?;
        while !session.recorder.is_recording() {
            if !session.recorder.is_inherited() {
                return None;
            }
            session = session.successor.get_or_init(|| start().map(Box::new)).as_deref()?;
        }
        Some(session)
    }

    /// Loads the library that the user named, if any, and ends the program if it does not fit.
    fn choose_library(&self) {
        self.chosen.call_once(|| {
            let path = std::env::var_os(LIBRARY_VARIABLE);
            // SAFETY: The user chose it.
            let opened = path.map_or(Ok(()), |path| unsafe { self.library.open(&path) });
            if let Err(reason) =
                opened.and_then(|()| (self.library.interface().check)(self.library))
            {
                refuse(format_args!("{reason}"));
            }
        });
    }

    /// The export that stands in for what `dlsym` would find, or 0 to let it find that.
    ///
    /// # Safety
    /// The arguments must be valid for `dlsym`.
    pub unsafe fn substitute(&'static self, handle: *mut c_void, symbol: *const c_char) -> usize {
        let visit = Side::Library.enter();
        // These two find the preloaded exports anyway, or depend on who is asking.
        if visit.from == Side::Library || [libc::RTLD_DEFAULT, libc::RTLD_NEXT].contains(&handle) {
            return 0;
        }
        // SAFETY: `dlsym` takes a name that ends in a NUL.
        let symbol = unsafe { CStr::from_ptr(symbol) };
        let export = keeping_errno(|| {
            let index = self.library.interface().find(symbol.to_bytes())?;
            let (export, real) = (own_export(symbol)?, lookup(handle, symbol)?);
            if real != export {
                self.library.adopt(real);
                self.choose_library();
            }
            let is_forced = std::env::var_os(LIBRARY_VARIABLE).is_some();
            let is_same = self.library.function(index).is_some_and(|it| is_forced || it == real);
            // SAFETY: A search above may have failed, which the program must not hear of.
            unsafe { libc::dlerror() };
            is_same.then_some(export)
        });
        export.flatten().unwrap_or(0)
    }
}

const PANICKED: &str = "the recorder failed during a call";

/// Ends a program whose calls cannot be forwarded.
fn refuse(reason: std::fmt::Arguments) -> ! {
    warn(format_args!("error: {reason}"));
    // SAFETY: It only ends the process. Exit handlers could call the library again.
    unsafe { libc::_exit(1) }
}

/// Exports `dlsym` and `pthread_create` for an [`Interposer`].
///
/// `dlsym` looks at its return address, so it has to be reached by a jump.
#[macro_export]
macro_rules! export_loader_hooks {
    ($interposer:ident) => {
        const _: () = {
            use ::std::ffi::{c_char, c_void};

            use $crate::c::capture::{Start, create_thread, real_dlsym};

            unsafe extern "C" fn substitute(handle: *mut c_void, symbol: *const c_char) -> usize {
                // SAFETY: These are the arguments of a call to `dlsym`.
                unsafe { $interposer.substitute(handle, symbol) }
            }

            #[unsafe(no_mangle)]
            #[unsafe(naked)]
            unsafe extern "C" fn dlsym(handle: *mut c_void, symbol: *const c_char) -> usize {
                #[cfg(target_arch = "aarch64")]
                ::std::arch::naked_asm!(
                    "stp x29, x30, [sp, #-32]!",
                    "stp x0, x1, [sp, #16]",
                    "bl {substitute}",
                    "cbz x0, 2f",
                    "ldp x29, x30, [sp], #32",
                    "ret",
                    "2:",
                    "bl {next}",
                    "mov x16, x0",
                    "ldp x0, x1, [sp, #16]",
                    "ldp x29, x30, [sp], #32",
                    "br x16",
                    substitute = sym substitute,
                    next = sym real_dlsym,
                );
                #[cfg(target_arch = "x86_64")]
                ::std::arch::naked_asm!(
                    "push rdi", "push rsi", "push rsi",
                    "call {substitute}",
                    "test rax, rax",
                    "jz 2f",
                    "add rsp, 24",
                    "ret",
                    "2:",
                    "call {next}",
                    "pop rsi", "pop rsi", "pop rdi",
                    "jmp rax",
                    substitute = sym substitute,
                    next = sym real_dlsym,
                );
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn pthread_create(
                thread: usize,
                options: usize,
                start: Start,
                arg: *mut c_void,
            ) -> i32 {
                // SAFETY: These are the arguments of a call to `pthread_create`.
                unsafe { create_thread(thread, options, start, arg) }
            }
        };
    };
}
