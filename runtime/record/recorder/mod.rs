//! Recording calls so that they survive a crash.
//!
//! Each thread writes to its own lane, a ring in a shared mapping of the trace file, so a call
//! belongs to the kernel before the real call starts. A background thread merges the lanes into
//! compressed blocks. `docs/trace-format.md` explains the order and the recovery.

mod builder;
mod close;
mod drain;
mod lease;
mod panics;
mod payloads;
mod process;
mod ring;
mod session;
mod stacks;
mod turns;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub use builder::{
    Builder, INTERPOSED_VARIABLE, KEEP_RESULTS_VARIABLE, PORTABLE_VARIABLE, RUN_VARIABLE,
    STACKS_VARIABLE, TRACE_VARIABLE, trace_paths,
};
use lease::Order;
pub use process::end_process;
pub use session::lock;
use session::{Session, State};
pub use stacks::StackFrame;
pub use turns::{Turn, give_up_turn};

use crate::format::INCOMPLETE;
use crate::format::attachment::Attachment;
use crate::format::block::Record;
use crate::{Encoder, os};

/// What the recorder must know of an API.
#[derive(Debug)]
pub struct Description {
    /// The schema as JSON, which starts each trace.
    pub schema: &'static str,
    /// The commands with the role `present`.
    pub presents: &'static [u16],
    /// The commands with the role `readback`.
    pub readbacks: &'static [u16],
}

/// Which thread last used an object. See [`Recorder::call_on`].
#[derive(Debug, Default)]
pub struct Affinity(AtomicU32);

/// Writes one trace. No method panics or fails: trouble stops the recording, with one message.
///
/// The trace is finished when the process exits, unless [`Self::finish`] did so earlier.
#[derive(Clone, Copy)]
pub struct Recorder(&'static Session);

impl Recorder {
    /// Sets up a recording to `path`, or to a numbered file beside it if that exists.
    pub fn builder(description: &'static Description, path: impl Into<PathBuf>) -> Builder {
        Builder::new(description, path.into())
    }

    /// Starts recording if `APIC_TRACE` names a file. Says so on stderr if that fails.
    pub fn from_env(description: &'static Description) -> Option<Self> {
        Builder::from_env(description)?.start_or_warn()
    }

    /// An id for a new object, which is never 0 and never given again.
    #[inline]
    pub fn new_id(&self) -> u64 {
        self.0.next_id.fetch_add(1, Relaxed)
    }

    /// Records a call that is about to be made. `receiver` is 0 for a command without one.
    ///
    /// On return the call would survive the process being killed, and no lock is held.
    #[inline]
    pub fn call(&self, command: u16, receiver: u64, write: impl FnOnce(&mut Encoder)) {
        self.record(Record { command, receiver, ..Record::default() }, Order::Global, write);
    }

    /// Like [`Self::call`] but cheaper, for a command that changes nothing but its receiver.
    ///
    /// Such calls have no set order among themselves unless they share a thread or `affinity`.
    #[inline]
    pub fn call_on(
        &self,
        affinity: &Affinity,
        command: u16,
        receiver: u64,
        write: impl FnOnce(&mut Encoder),
    ) {
        let record = Record { command, receiver, ..Record::default() };
        self.record(record, Order::Receiver(affinity), write);
    }

    /// Like [`Self::call_on`], for a `write` that follows the program's pointers and so may crash.
    #[cfg(feature = "c")]
    #[inline]
    pub(crate) fn call_from_memory(
        &self,
        affinity: &Affinity,
        command: u16,
        receiver: u64,
        write: impl FnOnce(&mut Encoder),
    ) {
        if let Some(mut lease) = self.lease(command, false) {
            lease.set_reading(Some(command));
            write(lease.encoder());
            lease.set_reading(None);
            let record = Record { command, receiver, ..Record::default() };
            lease::commit(lease, record, Order::Receiver(affinity));
        }
    }

    /// Runs other work that follows a call's pointers, and records nothing.
    #[cfg(feature = "c")]
    pub(crate) fn reading<T>(&self, command: u16, work: impl FnOnce() -> T) -> T {
        let lane = self.lane().inspect(|lane| lane.set_reading(Some(command)));
        let result = work();
        lane.inspect(|lane| lane.set_reading(None));
        result
    }

    /// Records how this thread's innermost unfinished call of `command` ended.
    #[inline]
    pub fn outcome(&self, command: u16, receiver: u64, write: impl FnOnce(&mut Encoder)) {
        let record = Record { command, receiver, is_outcome: true, ..Record::default() };
        self.record(record, Order::Global, write);
    }

    #[inline]
    fn record(&self, record: Record, order: Order, write: impl FnOnce(&mut Encoder)) {
        if let Some(mut lease) = self.lease(record.command, record.is_outcome) {
            write(lease.encoder());
            lease::commit(lease, record, order);
        }
    }

    #[inline(always)]
    fn lease(&self, command: u16, is_outcome: bool) -> Option<Box<lease::Lease>> {
        if !self.0.is(State::Recording) && !self.prepare_slowly(command, is_outcome) {
            return None;
        }
        lease::take(self.0)
    }

    /// Says whether the record is to be written.
    #[cold]
    fn prepare_slowly(&self, command: u16, is_outcome: bool) -> bool {
        if !self.is_recording() {
            self.miss_call();
            return false;
        }
        if !is_outcome && self.0.settings.stacked.binary_search(&command).is_ok() {
            self.attach_stack();
        }
        true
    }

    /// Keeps the program's call stack with this thread's next call.
    pub fn attach_stack(&self) {
        if let Some(number) = self.is_recording().then(|| self.0.store_stack()).flatten() {
            lease::attach(self.0, Attachment::Stack(number));
        }
    }

    /// Keeps the time with this thread's next call, which should be one that can end a frame.
    pub fn attach_time(&self) {
        if self.is_recording() {
            lease::attach(self.0, Attachment::Time(self.0.started.elapsed().as_micros() as u64));
        }
    }

    /// Says, until the turn ends, that a crash now would be one inside a call.
    #[inline]
    pub fn enter(&self) -> Turn {
        // A `longjmp` may have skipped the end of the last one.
        give_up_turn();
        Turn::begin(self.lane())
    }

    #[inline]
    fn lane(&self) -> Option<&'static ring::Ring> {
        self.is_recording().then(|| lease::ring(self.0))?
    }

    /// Like [`Self::enter`], once no other thread works on the queue with this key. Record such
    /// work and make the real call within the turn, so that both happen in one order.
    pub fn take_turn(&self, key: u64) -> Turn {
        give_up_turn();
        let gates = &self.0.gates;
        if self.is_recording() && !gates[(key % gates.len() as u64) as usize].enter() {
            self.mark_incomplete(
                "a call on a queue did not return, so later ones may be out of order",
            );
        }
        Turn::begin(self.lane())
    }

    /// Reports a call that is about to be made while [`Self::is_recording`] is false.
    #[cold]
    pub fn miss_call(&self) {
        self.0.miss_call();
    }

    /// For a recorder that is linked into a Rust program or plug-in: notes its panics, and keeps
    /// the plug-in loaded, since the trace is finished at exit.
    pub fn settle_in(&self) {
        panics::watch();
        os::stay_loaded();
    }

    /// Notes panics again, in case the program has taken the recorder's hook and never calls it.
    pub fn watch_panics(&self) {
        panics::watch();
    }

    /// Adds a fact about the recording, such as a library's version. Repeats are ignored.
    ///
    /// `key` must not hold `=`.
    pub fn note(&self, key: &str, value: &str) {
        self.0.note(key, value);
    }

    /// Flags the trace as lacking something, and warns once for each reason.
    pub fn mark_incomplete(&self, reason: &str) {
        if self.0.note(INCOMPLETE, reason) {
            mention(format_args!("the trace will be incomplete: {reason}"));
        }
    }

    /// Has data take about half the space from now on, for half as much time again.
    pub fn favour_size(&self) {
        self.0.favours_size.store(true, Relaxed);
    }

    /// Whether readbacks keep their bytes, in which case presented frames should be read too.
    #[inline]
    pub fn keeps_results(&self) -> bool {
        self.0.settings.keep_results
    }

    /// Whether the program is to be shown only what most devices have.
    pub fn is_portable(&self) -> bool {
        self.0.settings.is_portable
    }

    /// False once the trace is finished or cannot be written, and in the child of a fork.
    #[inline]
    pub fn is_recording(&self) -> bool {
        self.0.is_recording()
    }

    /// Whether this process is a fork of the one that records, and needs a recorder of its own.
    pub fn is_inherited(&self) -> bool {
        self.0.is_inherited()
    }

    /// The file that is being written.
    pub fn path(&self) -> &'static Path {
        &self.0.path
    }

    /// Ends the trace. Later calls are ignored.
    pub fn finish(&self) {
        close::finish(self.0);
    }
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Recorder").field(&self.path()).finish()
    }
}

/// Like [`warn`], for what `record` also says at its end. That then says it alone if stderr is a
/// file, which may be one that the program opened after closing stderr.
fn mention(message: std::fmt::Arguments) {
    if !(os::is_stderr_a_file() && std::env::var_os(RUN_VARIABLE).is_some()) {
        warn(message);
    }
}

/// Writes a line to stderr, which `eprintln!` would panic over if it is closed.
pub(crate) fn warn(message: std::fmt::Arguments) {
    if !os::is_stderr_broken() {
        let line = format!("apic: {message}\n");
        let _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_ref());
    }
}
