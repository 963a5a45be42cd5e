//! The callbacks of a replay: which are still due, and what those that have run were given.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use apic_record::c::{Hooks, Interface, Listener, Observed, Observer, Writer, store_bits};
use apic_record::{Encoder, lock};
use foldhash::HashMap;

use super::answers::{Answers, answers};
use super::compare::Raw;
use crate::Trace;

/// How long a callback may take to come.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) const UNASKED: &str =
    "no earlier call asked for this callback; one that runs more than once must be `@repeats`";

/// An event's command, and the id of its receiver or 0.
type Key = (u16, u64);

thread_local! {
    /// The call that this thread is making, unless timing decides what happens in it.
    static CAUSE: Cell<Option<u64>> = const { Cell::new(None) };
}

/// Runs the call with this index, so that the callbacks within it are known to be its own.
pub(super) fn during<T>(index: Option<u64>, call: impl FnOnce() -> T) -> T {
    CAUSE.set(index);
    let result = call();
    CAUSE.set(None);
    result
}

struct Arrival {
    arguments: Encoder,
    /// The call during which it came, if the trace must then have it too.
    cause: Option<u64>,
}

#[derive(Default)]
struct Shared {
    due: HashMap<Key, u64>,
    /// Oldest first.
    arrived: HashMap<Key, VecDeque<Arrival>>,
    /// How many have come in all, of the events that can have answers.
    counts: HashMap<Key, u64>,
}

/// It lasts as long as the process, since the library may call back at any time.
#[derive(Clone, Copy)]
pub(super) struct Events(&'static Inbox);

pub(super) struct Inbox {
    interface: &'static Interface,
    observer: Mutex<Observer>,
    shared: Mutex<Shared>,
    hooks: Hooks,
    answers: Answers,
}

impl std::ops::Deref for Events {
    type Target = Inbox;

    fn deref(&self) -> &Inbox {
        self.0
    }
}

impl Events {
    pub fn new(interface: &'static Interface, trace: &Trace) -> Result<Self> {
        let (observer, hooks) = (Mutex::new(Observer::new(interface)?), Hooks::new(interface));
        Ok(Self(Box::leak(Box::new(Inbox {
            interface,
            observer,
            shared: Mutex::default(),
            hooks,
            answers: answers(interface, trace)?,
        }))))
    }

    /// The function and userdata to pass for a callback, in a call on the object `id`.
    pub fn hook(&self, index: u16, can_hook: bool, (id, handle): (u64, u64)) -> (u64, u64) {
        let callback = &self.interface.callbacks[usize::from(index)];
        let event = callback.event.map(|(event, _)| (event, self.interface.command(event)));
        let Some((event, _)) = event.filter(|event| can_hook && !event.1.is_inert) else {
            return ((callback.ignore)() as u64, 0);
        };
        let key = (event, if callback.has_receiver { id } else { 0 });
        *lock(&self.shared).due.entry(key).or_default() += 1;
        self.0.hooks.install(self.0, index, (id, handle), (0, 0))
    }
}

impl Listener for Inbox {
    fn called(&'static self, event: u16, receiver: u64, args: &mut [u8], result: &mut [u8]) {
        let key = (event, receiver);
        let command = self.interface.command(key.0);
        let mut out = Encoder::keeping_results();
        if !command.is_poll {
            let mut observer = self.observer();
            // SAFETY: The library passed these arguments, and the body is finished here.
            let mut observed: Observed = unsafe { observer.begin(key.0, args, None) };
            observer.finish(&mut observed, &[]);
            Writer::new(self.interface, &mut out, Raw, &observed).call(command, args);
        }
        let mut shared = lock(&self.shared);
        let repeats = self.interface.callbacks.iter().any(|callback| {
            callback.repeats && callback.event.is_some_and(|(event, _)| event == key.0)
        });
        if !result.is_empty() && !self.answers.is_empty() {
            let count = shared.counts.entry(key).or_default();
            let bits = self.answers.get(&(event, receiver, *count));
            store_bits(result, result.len() as u32, bits.copied().unwrap_or(0));
            *count += 1;
        }
        // One that was asked for once may have come after the program's end.
        let cause = CAUSE.get().filter(|_| repeats || !shared.due.contains_key(&key));
        match shared.due.get_mut(&key) {
            _ if repeats => {}
            Some(count @ 2..) => *count -= 1,
            _ => _ = shared.due.remove(&key),
        }
        if !command.is_poll {
            shared.arrived.entry(key).or_default().push_back(Arrival { arguments: out, cause });
        }
    }
}

impl Inbox {
    /// Callbacks share it, on any thread.
    pub fn observer(&self) -> MutexGuard<'_, Observer> {
        lock(&self.observer)
    }

    /// Waits for the next such event, and gives its encoded arguments.
    pub fn next(&self, key: Key, poll: impl FnMut() -> Result<()>) -> Result<Encoder> {
        self.wait(
            |shared| shared.arrived.contains_key(&key) || !shared.due.contains_key(&key),
            poll,
        )?;
        let mut shared = lock(&self.shared);
        let mut queue = shared.arrived.remove(&key).unwrap_or_default();
        let first = queue.pop_front();
        shared.arrived.extend((!queue.is_empty()).then_some((key, queue)));
        first.map(|it| it.arguments).ok_or_else(|| anyhow::anyhow!(UNASKED))
    }

    /// Describes the first callback that came during a call, and that the trace has not taken.
    pub fn extra(&self) -> Option<String> {
        let shared = lock(&self.shared);
        let left =
            shared.arrived.iter().flat_map(|(key, all)| all.iter().map(|it| (it.cause, key.0)));
        let (cause, event) = left.filter(|it| it.0.is_some()).min()?;
        let name = self.interface.command(event).name();
        Some(format!("`{name}` came more often than it was recorded, once during call {}", cause?))
    }

    /// Waits until no such event is due.
    pub fn settle(&self, key: Key, poll: impl FnMut() -> Result<()>) -> Result<()> {
        self.wait(|shared| !shared.due.contains_key(&key), poll)
    }

    fn wait(
        &self,
        is_over: impl Fn(&Shared) -> bool,
        mut poll: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        let start = Instant::now();
        while !is_over(&lock(&self.shared)) {
            ensure!(start.elapsed() < PATIENCE, "a callback did not come in {PATIENCE:?}");
            // Short waits end promptly, and long ones leave the processor to the library.
            std::thread::sleep((start.elapsed() / 16).min(Duration::from_millis(5)));
            poll()?;
        }
        Ok(())
    }
}
