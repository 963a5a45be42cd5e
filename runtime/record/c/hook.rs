//! Standing between the library and a callback.
//!
//! The library gets a trampoline and, as userdata, a slot's number beside the low half of the
//! program's userdata. A slot is reused only for the same function and high half. So memory stays
//! flat, and a call that a description did not expect still reaches the program unchanged.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use hashbrown::HashMap;

use super::abi::{Arguments, bytes_of, load_bits, store_bits};
use super::capture::thread::{Side, keeping_errno};
use super::{Callback, Interface};
use crate::lock;

/// Hears of the calls that the library makes to hooked callbacks.
pub trait Listener: Sync {
    /// False in the child of a fork, where no lock of the parent's may be taken.
    fn is_listening(&self) -> bool {
        true
    }

    /// Gets an event's command, the id of its receiver or 0, and its arguments. `result` is
    /// what the library gets if there is no function of the program's.
    fn called(&'static self, event: u16, receiver: u64, args: &mut [u8], result: &mut [u8]);

    /// Gets a result of the program's function that is not zero.
    fn returned(&self, _callback: &Callback, _result: &[u8]) {}
}

/// The callbacks that one listener has hooked.
pub struct Hooks {
    interface: &'static Interface,
    book: Mutex<Book>,
}

/// What never changes about a slot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Target {
    callback: u16,
    /// The program's own function, or 0.
    function: u64,
    high_userdata: u32,
}

#[derive(Default)]
struct Book {
    /// By target and receiver's id, a slot's number and how many calls it expects.
    in_use: HashMap<(Target, u64), (u32, u64)>,
    free: HashMap<Target, Vec<u32>>,
}

struct Slot {
    hooks: &'static Hooks,
    listener: &'static dyn Listener,
    target: Target,
    /// Its id and its value.
    receiver: [AtomicU64; 2],
}

/// The place of a slot, in chunks that double in size and never move.
fn place(number: u32) -> &'static OnceLock<Slot> {
    static CHUNKS: [OnceLock<Box<[OnceLock<Slot>]>>; 32] = [const { OnceLock::new() }; 32];
    let (number, chunk) = (number.max(1), number.max(1).ilog2());
    let start = || (0..1_u32 << chunk).map(|_| OnceLock::new()).collect();
    &CHUNKS[chunk as usize].get_or_init(start)[(number - (1 << chunk)) as usize]
}

impl Hooks {
    pub fn new(interface: &'static Interface) -> Self {
        Self { interface, book: Mutex::default() }
    }

    /// Gives the function and the userdata to pass in place of the program's.
    ///
    /// `receiver` is the id and value of the handle that the callback is being set up on.
    pub fn install(
        &'static self,
        listener: &'static dyn Listener,
        callback: u16,
        receiver: (u64, u64),
        (function, userdata): (u64, u64),
    ) -> (u64, u64) {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        let definition = &self.interface.callbacks[usize::from(callback)];
        let Some((_, trampoline)) = definition.event else { return (function, userdata) };
        let (id, value) = if definition.has_receiver { receiver } else { (0, 0) };
        let target = Target { callback, function, high_userdata: (userdata >> 32) as u32 };
        let Book { in_use, free } = &mut *lock(&self.book);
        let (number, expected) = in_use.entry((target, id)).or_insert_with(|| {
            let number = free.get_mut(&target).and_then(Vec::pop);
            let number = number.unwrap_or_else(|| NEXT.fetch_add(1, Relaxed));
            let start = || Slot { hooks: self, listener, target, receiver: Default::default() };
            let [held_id, held_value] = &place(number).get_or_init(start).receiver;
            held_id.store(id, Relaxed);
            held_value.store(value, Relaxed);
            (number, 0)
        });
        *expected += 1;
        (trampoline() as u64, u64::from(*number) << 32 | u64::from(userdata as u32))
    }

    fn count_call(&self, target: Target, id: u64) {
        let Book { in_use, free } = &mut *lock(&self.book);
        match in_use.get_mut(&(target, id)) {
            Some((_, expected @ 2..)) => *expected -= 1,
            _ => {
                free.entry(target).or_default().extend(in_use.remove(&(target, id)).map(|it| it.0))
            }
        }
    }
}

impl Slot {
    fn callback(&self) -> &'static Callback {
        &self.hooks.interface.callbacks[usize::from(self.target.callback)]
    }

    fn report_result(&self, result: &[u8]) {
        if result.iter().any(|byte| *byte != 0) && self.listener.is_listening() {
            self.listener.returned(self.callback(), result);
        }
    }

    fn report(&self, args: &[u8], result: &mut [u8]) {
        let (interface, callback) = (self.hooks.interface, self.callback());
        let Some((event, _)) = callback.event.filter(|_| self.listener.is_listening()) else {
            return;
        };
        let [id, value] = self.receiver.each_ref().map(|it| it.load(Relaxed));
        if !callback.repeats {
            self.hooks.count_call(self.target, id);
        }
        let mut frame =
            if callback.has_receiver { value.to_le_bytes().to_vec() } else { Vec::new() };
        frame.extend_from_slice(args);
        frame.resize(interface.command(event).size as usize, 0);
        self.listener.called(event, id, &mut frame, result);
    }
}

/// Reports a call from the library, and passes it on to the program.
///
/// # Safety
/// `args` and `R` must consist of numbers. At `userdata`, `args` must hold what
/// [`Hooks::install`] gave for a function of this signature.
pub(super) unsafe fn run<A: Arguments, R>(mut args: A, userdata: usize) -> R {
    // SAFETY: The caller vouches for both types.
    let (bytes, mut result): (_, R) = unsafe { (bytes_of(&mut args), std::mem::zeroed()) };
    let token = load_bits(&bytes[userdata..], 8);
    let Some(slot) = place((token >> 32) as u32).get() else { return result };
    let Target { function, high_userdata, .. } = slot.target;
    store_bits(&mut bytes[userdata..], 8, u64::from(high_userdata) << 32 | token & 0xFFFF_FFFF);
    let _inside = Side::RECORDER.enter();
    // SAFETY: As above, and these are the arguments that the library meant for that function.
    unsafe {
        keeping_errno(|| {
            slot.report(bytes, bytes_of(&mut result));
            crate::give_up_turn();
        });
        if function != 0 {
            let outside = Side::PROGRAM.enter();
            result = args.call(function as usize);
            drop(outside);
            keeping_errno(|| slot.report_result(bytes_of(&mut result)));
        }
    }
    result
}
