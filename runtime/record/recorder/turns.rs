//! A thread's turn in the library: from the record of a call to the end of the real call.
//!
//! The trace shows which threads were in a turn when the program died. Threads also take turns at
//! a queue one by one, so that the trace has its work in the queue's own order. A turn ends early
//! if the library calls the program back, which may then wait for other threads.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::ring::Ring;
use super::session::lock;

/// How long one call may keep the others waiting. It may never return, or wait for one of them.
const PATIENCE: Duration = Duration::from_secs(20);

thread_local! {
    /// The gate that this thread holds, and the number of its turn.
    static HELD: Cell<Option<(&'static Gate, u64)>> = const { Cell::new(None) };
    /// The lane in which this thread has said that it is in the library.
    static INSIDE: Cell<Option<&'static Ring>> = const { Cell::new(None) };
}

/// Lets one thread through at a time.
#[derive(Default)]
pub(super) struct Gate {
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    turn: u64,
    is_taken: bool,
    waiting: u32,
}

impl Gate {
    /// Waits for this thread's turn. Says whether it got one in order, and not by losing patience.
    pub fn enter(&'static self) -> bool {
        let mut state = lock(&self.state);
        let mut watched: Option<(u64, Instant)> = None;
        while state.is_taken {
            match watched {
                Some((turn, since)) if turn == state.turn && since.elapsed() >= PATIENCE => break,
                Some((turn, _)) if turn == state.turn => {}
                _ => watched = Some((state.turn, Instant::now())),
            }
            state.waiting += 1;
            state =
                self.freed.wait_timeout(state, PATIENCE).unwrap_or_else(PoisonError::into_inner).0;
            state.waiting -= 1;
        }
        state.turn += 1;
        HELD.set(Some((self, state.turn)));
        !std::mem::replace(&mut state.is_taken, true)
    }

    fn leave(&self, turn: u64) {
        let mut state = lock(&self.state);
        if state.turn == turn {
            state.is_taken = false;
            if state.waiting > 0 {
                self.freed.notify_one();
            }
        }
    }
}

/// A thread's turn in the library, which ends when this is dropped.
#[must_use]
#[derive(Debug)]
pub struct Turn(PhantomData<*const ()>);

impl Turn {
    #[inline]
    pub(super) fn begin(lane: Option<&'static Ring>) -> Self {
        lane.inspect(|lane| lane.set_inside(true));
        INSIDE.set(lane);
        Self(PhantomData)
    }
}

impl Drop for Turn {
    #[inline]
    fn drop(&mut self) {
        give_up_turn();
    }
}

/// Ends this thread's turn, if it has one. Call it before running any of the program's callbacks.
#[inline]
pub fn give_up_turn() {
    INSIDE.take().inspect(|lane| lane.set_inside(false));
    HELD.take().inspect(|(gate, turn)| gate.leave(*turn));
}
