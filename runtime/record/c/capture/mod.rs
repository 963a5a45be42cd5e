//! The interposer: it records each call and forwards it to the real library.
//!
//! It is loaded with `LD_PRELOAD`. Linked programs then bind to its exports, and programs that open
//! the library themselves get those exports from its `dlsym`.

mod behaviour;
mod changes;
pub mod children;
mod contexts;
mod device;
mod endings;
mod exit;
mod imports;
mod late;
mod loader;
mod objects;
mod sanitizers;
mod session;
mod stack;
mod tasks;
pub(super) mod thread;
mod undescribed;
pub mod variables;

use std::sync::{Mutex, Once, OnceLock};

pub use device::Work;
pub use exit::exit;
use imports::LeftOut;
pub use loader::Next;
pub use objects::Objects;
use session::{Pending, Session};
use stack::Caller;
use thread::{Side, Visit, keeping_errno};
pub use thread::{Start, create_thread};

use super::abi::{Arguments, bytes_of, load_bits};
pub use super::linker::{Hidden, take_error};
use super::{Glued, LIBRARY_VARIABLE, Library, Signature};
use crate::recorder::warn;
use crate::state::DeviceEvent;
use crate::{Encoder, Recorder, Turn};

/// Hand-written capture for the commands marked `@glue`.
pub trait Glue: Send + Sync {
    /// Runs before the call is recorded.
    fn before(&self, _call: &Live) {}

    /// Runs as a call that gives the program something returns, and may change that.
    fn amend(&self, _call: &Live, _result: &mut [u8]) {}

    /// Runs after the call's outcome is recorded.
    fn after(&self, _call: &Live, _result: &[u8]) {}
}

impl Glue for () {}

/// A call that the program is making.
pub struct Live<'a> {
    session: &'static Session,
    command: u16,
    args: &'a [u8],
}

impl Live<'_> {
    /// The call as the generated `calls::Call`.
    pub fn typed<T: Glued>(&self) -> Option<T> {
        T::read(self.command, self.args)
    }

    /// The position of its command in the interface.
    #[inline]
    pub fn command(&self) -> u16 {
        self.command
    }

    pub fn name(&self) -> &'static str {
        self.library().interface().command(self.command).name()
    }

    /// Its first arguments as bits, for glue that has its own types for the library.
    pub fn words<const N: usize>(&self) -> [u64; N] {
        self.library().interface().words(self.command, self.args)
    }

    /// Like [`Self::record`], for such glue. A command that has a result is recorded with 0.
    ///
    /// # Safety
    /// The words must be valid arguments of the command.
    pub unsafe fn record_words<S: Signature>(&self, words: &[u64]) {
        // SAFETY: The caller vouches for them.
        unsafe { self.session.record_words(S::COMMAND, words) }
    }

    /// Does what the extern of `apis/device.api` would, where a body cannot or is too slow.
    ///
    /// # Safety
    /// Any address in it must be as that extern says.
    #[inline]
    pub unsafe fn tell(&self, event: DeviceEvent) {
        self.session.tell_one(event);
    }

    /// Whether the program does not know yet of some work that has raised a timeline to `value`.
    pub fn is_news(&self, semaphore: u64, value: u64) -> bool {
        self.session.device.is_news(semaphore, value)
    }

    pub fn work(&self, queue: u64) -> Work {
        self.session.device.work(queue)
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
    /// The memory that its body observes must be readable.
    pub unsafe fn record<S: Signature<Result = ()>>(&self, call: &S) {
        let index = S::COMMAND;
        let mut args = call.frame().into_bytes(self.library().interface().command(index).size);
        let pending = self.session.before(index, &mut args);
        self.session.after(pending, &args, &mut []);
    }
}

/// The state of a generated interposer.
pub struct Interposer {
    library: &'static Library,
    glue: fn() -> Box<dyn Glue>,
    chosen: Once,
    session: OnceLock<Option<Session>>,
    left_out: Mutex<LeftOut>,
}

impl Interposer {
    pub const fn new(library: &'static Library, glue: fn() -> Box<dyn Glue>) -> Self {
        Self {
            library,
            glue,
            chosen: Once::new(),
            session: OnceLock::new(),
            left_out: Mutex::new(LeftOut::NONE),
        }
    }

    /// Records a call, unless the library is making it, and makes it.
    ///
    /// # Safety
    /// `A` and `R` must be the command's signature, and `args` valid for the library.
    #[inline(always)]
    pub unsafe fn forward<A: Arguments, R>(&'static self, command: u16, mut args: A) -> R {
        let mut visit = Side::RECORDER.enter();
        let mut pending = None;
        // SAFETY: A signature is made of numbers, and the program meant to call that function.
        unsafe {
            let function = self.before(command, bytes_of(&mut args), &mut visit, &mut pending);
            let mut result = args.call(function);
            // The turn lasts through the outcome, on which the next ordered call may depend.
            if let Some((session, pending, _turn)) = pending {
                Self::after((session, pending), bytes_of(&mut args), bytes_of(&mut result));
            }
            result
        }
    }

    /// Like [`Self::forward`], for a command that gives nothing back and has no body to run. Most
    /// calls are such, so generated code writes their arguments.
    ///
    /// # Safety
    /// `A` must be the command's parameters, and `args` valid for the library.
    #[inline(always)]
    pub unsafe fn forward_plain<const HAS_GLUE: bool, A: Arguments>(
        &'static self,
        command: u16,
        args: A,
        receiver: impl FnOnce(&Objects) -> u64,
        write: impl FnOnce(&mut Encoder, &Objects),
    ) {
        let (mut visit, mut copy, mut live) = (Side::RECORDER.enter(), args, None);
        // SAFETY: A signature is made of numbers.
        let bytes = if HAS_GLUE { unsafe { &*bytes_of(&mut copy) } } else { &[] };
        let function = self.prepare((command, || args.first()), &mut visit, |session| {
            if HAS_GLUE {
                session.glue.before(live.insert(Live { session, command, args: bytes }));
            }
            let objects = &session.objects;
            session.plain(command, receiver(objects), |out| write(out, objects));
        });
        // SAFETY: It is the function that the program meant to call with these arguments.
        unsafe { args.call::<()>(function) }
        if let Some(live) = live {
            visit.go_to_recorder();
            if keeping_errno(|| live.session.glue.after(&live, &[])).is_none() {
                live.session.recorder.mark_incomplete(PANICKED);
            }
        }
    }

    /// Gives the real function. A call that is recorded goes to `pending`.
    #[inline(never)]
    fn before(
        &'static self,
        index: u16,
        args: &mut [u8],
        visit: &mut Visit,
        pending: &mut Option<(&'static Session, Pending, Turn)>,
    ) -> usize {
        let first = load_bits(args, 8);
        self.prepare((index, || first), visit, |session| {
            self.check_deep_binding();
            let turn = match self.library.interface().command(index).is_ordered {
                true => session.recorder.take_turn(0),
                false => session.recorder.enter(),
            };
            *pending = Some((session, session.before(index, args), turn));
        })
    }

    /// Gives the real function, after letting `record` see a call that the program makes.
    #[inline(always)]
    fn prepare(
        &'static self,
        (index, first): (u16, impl FnOnce() -> u64),
        visit: &mut Visit,
        record: impl FnOnce(&'static Session),
    ) -> usize {
        let found = keeping_errno(|| {
            if self.is_program(visit, None, index)
                && let Some(session) = self.session()
            {
                record(session);
            }
            self.library.function(index)
        });
        let function =
            found.flatten().unwrap_or_else(|| self.recover(index, first(), found.is_none()));
        visit.go_to_library();
        function
    }

    /// Whether the program called the function that has `anchor`, or else `visit`, in its frame.
    #[inline(always)]
    fn is_program(&'static self, visit: &mut Visit, anchor: Option<usize>, index: u16) -> bool {
        visit.from == Side::PROGRAM || self.is_program_after_all(visit, anchor, index)
    }

    #[cold]
    fn is_program_after_all(
        &'static self,
        visit: &mut Visit,
        anchor: Option<usize>,
        index: u16,
    ) -> bool {
        if visit.from == Side::RECORDER {
            return false;
        }
        let anchor = anchor.unwrap_or(std::ptr::from_mut(visit) as usize);
        let caller = stack::caller(self.library, visit.from, anchor);
        match caller {
            Caller::Program => {
                visit.from = Side::PROGRAM;
                crate::give_up_turn();
            }
            Caller::Unknown => self.mark(&format!(
                "a pool that the library started calls `{}`, perhaps for the program",
                self.library.interface().command(index).name()
            )),
            Caller::Library | Caller::Guest => {}
        }
        matches!(caller, Caller::Program | Caller::Guest)
    }

    /// Adds a note to the trace, for glue that runs within a real call.
    pub fn note(&'static self, key: &str, value: &str) {
        self.session().inspect(|session| session.recorder.note(key, value));
    }

    fn mark(&'static self, reason: &str) {
        self.session().inspect(|session| session.recorder.mark_incomplete(reason));
    }

    fn after((session, pending): (&'static Session, Pending), args: &[u8], result: &mut [u8]) {
        let _inside = Side::RECORDER.enter();
        if keeping_errno(|| session.after(pending, args, result)).is_none() {
            session.recorder.mark_incomplete(PANICKED);
        }
    }

    #[cold]
    fn recover(&'static self, index: u16, first: u64, has_panicked: bool) -> usize {
        if has_panicked {
            keeping_errno(|| self.mark(PANICKED));
        }
        let dispatched = || self.library.dispatched(index, first);
        self.library.function(index).or_else(dispatched).unwrap_or_else(|| {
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
                session.recorder.miss_call();
                return None;
            }
            session = session.successor.get_or_init(|| start().map(Box::new)).as_deref()?;
        }
        Some(session)
    }

    /// Loads the library that the user named, if any, and ends the program if it does not fit.
    fn choose_library(&self) {
        self.chosen.call_once(|| {
            let path = children::variable(LIBRARY_VARIABLE);
            // SAFETY: The user chose it.
            let opened = path.map_or(Ok(()), |path| unsafe { self.library.open(&path) });
            if let Err(reason) =
                opened.and_then(|()| (self.library.interface().check)(self.library))
            {
                refuse(format_args!("{reason}"));
            }
        });
    }
}

const PANICKED: &str = "the recorder failed during a call";

/// Ends a program whose calls cannot be forwarded.
fn refuse(reason: std::fmt::Arguments) -> ! {
    warn(format_args!("error: {reason}"));
    // Exit handlers could call the library again.
    exit::leave(1)
}
