//! What the threads of one recording share.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::Thread;
use std::time::Instant;

use super::builder::{Builder, Settings};
use super::drain::Merger;
use super::payloads::Known;
use super::ring::{Producer, Ring};
use super::turns::Gate;
use super::{close, process};
use crate::format::INCOMPLETE;
use crate::format::block::FrameMarks;
use crate::format::log::Log;
use crate::format::segment::{Kind, Packed, Segment};

#[derive(Clone, Copy)]
pub(super) enum State {
    Recording,
    /// The same, but calls leave the fast path to have their stacks kept.
    RecordingStacks,
    /// The program finished the trace, or the trace says why it stops.
    Ended,
    /// The trace was finished because the process is ending.
    Exited,
    /// In the child of a fork, before and after it has been told that it is not recorded.
    Inherited,
    InheritedAndTold,
}

/// The room set aside for saying why recording stopped, when the file can no longer grow.
const LAST_WORDS: usize = 160;

const MAX_NOTES: usize = 1024;
const MAX_NOTE_LEN: usize = 4096;

/// A value on cache lines of its own, so that writing it does not slow readers of its neighbours.
#[repr(align(128))]
pub(super) struct Apart<T>(pub T);

impl<T> std::ops::Deref for Apart<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

/// Locks are taken in the order of the fields.
pub(super) struct Session {
    state: AtomicU8,
    pub path: PathBuf,
    pub settings: Settings,
    /// What started it.
    builder: Builder,
    pub started: Instant,
    pub process: u32,
    /// Orders the calls of different threads.
    pub clock: Apart<AtomicU64>,
    pub next_id: Apart<AtomicU64>,
    pub next_payload: AtomicU64,
    pub favours_size: AtomicBool,
    /// Queues share these by their keys.
    pub gates: [Apart<Gate>; 7],
    pub merger: Apart<Mutex<Merger>>,
    /// `None` once nothing more may be written.
    pub log: Mutex<Option<Log>>,
    pub known_payloads: Apart<Mutex<Known>>,
    /// The lanes that no thread holds.
    pub idle: Mutex<Vec<Producer>>,
    notes: Mutex<HashSet<(String, String)>>,
    last_words_offset: u64,
    /// The background thread, which runs while lanes keep filling.
    pub drainer: Mutex<Option<Thread>>,
    pub drain_wanted: AtomicBool,
    /// The clock at the last [`Self::rest`].
    rested_at: AtomicU64,
    pub first_lane: OnceLock<&'static Ring>,
    pub next: OnceLock<&'static Session>,
}

impl Session {
    pub fn start(builder: Builder, path: PathBuf, file: File) -> io::Result<Self> {
        let (description, settings) = (builder.description, builder.settings.clone());
        let mut log = Log::start_guarded(file, path.clone(), description.schema)?;
        let last_words = log.append(&Packed::plain(Kind::PADDING, vec![0; LAST_WORDS]))?;
        let marks = FrameMarks::new(description.presents, description.readbacks);
        Ok(Self {
            state: AtomicU8::new(settings.first_state() as u8),
            path,
            settings,
            builder,
            started: Instant::now(),
            process: std::process::id(),
            clock: Apart(AtomicU64::new(0)),
            next_id: Apart(AtomicU64::new(1)),
            next_payload: AtomicU64::new(0),
            favours_size: AtomicBool::new(false),
            gates: std::array::from_fn(|_| Apart(Gate::default())),
            merger: Apart(Mutex::new(Merger::new(marks))),
            log: Mutex::new(Some(log)),
            known_payloads: Apart(Mutex::default()),
            idle: Mutex::default(),
            notes: Mutex::default(),
            last_words_offset: last_words.offset,
            drainer: Mutex::default(),
            drain_wanted: AtomicBool::new(false),
            rested_at: AtomicU64::new(0),
            first_lane: OnceLock::new(),
            next: OnceLock::new(),
        })
    }

    #[inline]
    pub fn is_recording(&self) -> bool {
        self.state.load(Relaxed) <= State::RecordingStacks as u8
    }

    pub fn is_inherited(&self) -> bool {
        self.is(State::Inherited) || self.is(State::InheritedAndTold)
    }

    #[inline]
    pub fn is(&self, state: State) -> bool {
        self.state.load(Relaxed) == state as u8
    }

    /// Ends the recording, and says whether this call was the one that did.
    pub fn end(&self, how: State) -> bool {
        self.change_state(self.settings.first_state(), how)
    }

    /// Keeps the child of a fork away from its parent's file and locks.
    pub fn disown(&self) {
        self.end(State::Inherited);
    }

    /// Closes the file until it is next written. If no call has come since the last time, it also
    /// frees the memory that finds repeated data.
    pub fn rest(&self) {
        if !self.is_recording() {
            return;
        }
        if let Ok(mut log) = self.log.try_lock() {
            log.iter_mut().for_each(Log::release);
        }
        let now = self.clock.load(Relaxed);
        if self.rested_at.swap(now, Relaxed) == now {
            *lock(&self.known_payloads) = Known::default();
        }
    }

    /// Deals with a call that comes when nothing more can be recorded.
    #[cold]
    pub fn miss_call(&self) {
        if self.is(State::Exited) && self.process == std::process::id() {
            process::wait_for_the_end();
            if self.change_state(State::Exited, State::Ended) {
                // A trace that cannot be opened here was not finished either, and shows that.
                let _ = close::note_late_call(self);
            }
        } else if self.is(State::Inherited)
            && self.change_state(State::Inherited, State::InheritedAndTold)
        {
            // The parent's trace is whole, so this process needs one of its own to say so.
            if let Some(recorder) = self.builder.clone().start_or_warn() {
                recorder
                    .mark_incomplete("calls on objects inherited through a fork are not recorded");
                recorder.finish();
            }
        }
    }

    fn change_state(&self, from: State, to: State) -> bool {
        self.state.compare_exchange(from as u8, to as u8, AcqRel, Acquire).is_ok()
    }

    /// Runs `write` on the file, unless that has been closed.
    pub fn with_log<T>(&self, write: impl FnOnce(&mut Log) -> io::Result<T>) -> io::Result<T> {
        write(lock(&self.log).as_mut().ok_or_else(|| io::Error::other("the trace is closed"))?)
    }

    pub fn append(&self, packed: &Packed) -> io::Result<Segment> {
        self.with_log(|log| log.append(packed))
    }

    /// Gives up recording after an error, on every thread, since a trace must have no holes.
    pub fn or_stop<T>(&self, result: io::Result<T>) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        if self.end(State::Ended) {
            let path = self.path.display();
            super::mention(format_args!("recording stopped, so {path} is incomplete: {error}"));
            let room = LAST_WORDS - INCOMPLETE.len() - 1;
            let mut reason = format!("recording stopped: {error}");
            reason.truncate(reason.floor_char_boundary(room));
            reason.push_str(&" ".repeat(room - reason.len()));
            if let Some(mut log) = lock(&self.log).take() {
                // If even this fails, the trace still shows that it was never finished.
                let _ = log.replace(self.last_words_offset, &Packed::note(INCOMPLETE, &reason));
            }
        }
        None
    }

    /// Adds a note, and says whether it was new.
    pub fn note(&self, key: &str, value: &str) -> bool {
        if !self.is_recording() {
            return false;
        }
        let value = &value[..value.floor_char_boundary(MAX_NOTE_LEN)];
        let is_new = {
            let mut notes = lock(&self.notes);
            let has_room = notes.len() < MAX_NOTES || notes.iter().all(|(known, _)| known != key);
            has_room && notes.insert((key.to_owned(), value.to_owned()))
        };
        is_new && self.or_stop(self.append(&Packed::note(key, value))).is_some()
    }
}

/// Locks even after another thread has panicked, since a recorded program must not fail for that.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
