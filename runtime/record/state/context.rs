//! What a running command has besides the state: memory, and limits on its work.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::Write;

use super::pool::Bytes;
use super::{Effects, Fault, Json, Memory, Result, SparseMemory, fail};

/// How much one command may do before it is ended with an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Rounds of all its loops, and recursive calls, together.
    pub steps: u64,
    /// Recursive calls inside one another.
    pub depth: u32,
    /// Bytes of stack that those calls use.
    pub stack: usize,
    /// Bytes that it makes, clones, copies, joins and inserts.
    pub bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        // A main thread on Windows has only 1 MiB.
        let stack = if cfg!(windows) { 1 << 19 } else { 1 << 20 };
        Self { steps: 1 << 26, depth: 1000, stack, bytes: 1 << 32 }
    }
}

/// The surroundings of the commands run on one state.
pub struct Context<'a> {
    /// Applies from the next command on.
    pub limits: Limits,
    /// What pointers point into.
    pub memory: Box<dyn Memory + 'a>,
    /// Takes each line of `print`. By default, it writes to standard error.
    pub printer: Box<dyn FnMut(&str) + 'a>,
    /// The value of `$Thread`.
    pub thread: u64,
    /// What the last command stated through `@effect` externs.
    pub effects: Effects,
    left: Limits,
    stack_base: usize,
    /// What [`ALLOCATED`] was when the command began.
    allocated_before: u64,
    /// Internal slices that were cast to pointers, by the address that each was given.
    pinned: BTreeMap<u64, Bytes>,
    next_pin: u64,
}

thread_local! {
    /// The bytes of all the references, entries and arrays that this thread has made. Making one
    /// cannot fail, but only a loop can make absurdly many, so each step checks the total.
    static ALLOCATED: Cell<u64> = const { Cell::new(0) };
}

/// Counts `bytes` against the limit of the command that is running.
#[inline]
pub(super) fn note_allocation(bytes: usize) {
    ALLOCATED.set(ALLOCATED.get().wrapping_add(bytes as u64));
}

/// Addresses from here up are no application's, on any 64-bit system.
const FIRST_PIN: u64 = 0xA000_0000_0000_0000;

impl Default for Context<'_> {
    fn default() -> Self {
        Self::new(SparseMemory::default())
    }
}

impl<'a> Context<'a> {
    /// A context over `memory`, with the default limits.
    pub fn new(memory: impl Memory + 'a) -> Self {
        Self {
            limits: Limits::default(),
            memory: Box::new(memory),
            printer: Box::new(|line| _ = writeln!(std::io::stderr(), "{line}")),
            thread: 0,
            effects: Effects::default(),
            left: Limits::default(),
            stack_base: 0,
            allocated_before: ALLOCATED.get(),
            pinned: BTreeMap::new(),
            next_pin: FIRST_PIN,
        }
    }

    /// Starts a command, with the whole of the limits before it.
    #[inline]
    pub fn begin(&mut self) {
        self.effects.clear();
        self.renew_limits();
        if !self.pinned.is_empty() {
            self.pinned.retain(|_, bytes| !bytes.is_unique());
        }
    }

    /// Starts counting anew, on the calling thread.
    #[inline]
    pub(crate) fn renew_limits(&mut self) {
        self.left = self.limits;
        self.stack_base = 0;
        self.allocated_before = ALLOCATED.get();
    }

    /// Counts one round of a loop.
    #[inline]
    pub fn step(&mut self) -> Result {
        let Some(left) = self.left.steps.checked_sub(1) else {
            return fail(Fault::Steps(self.limits.steps));
        };
        self.left.steps = left;
        if ALLOCATED.get().wrapping_sub(self.allocated_before) > self.left.bytes {
            return fail(Fault::Allocation);
        }
        Ok(())
    }

    /// Makes a `call` that may lead back to its caller.
    pub fn recurse<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.step()?;
        let marker = 0_u8;
        let here = std::ptr::from_ref(std::hint::black_box(&marker)).addr();
        let outer = self.stack_base;
        if outer == 0 {
            self.stack_base = here;
        }
        if self.left.depth == 0 || self.stack_base.abs_diff(here) > self.left.stack {
            return fail(Fault::Recursion);
        }
        self.left.depth -= 1;
        let result = call(self);
        // An extern may have begun another command, and so restored the count already.
        self.left.depth = self.left.depth.saturating_add(1);
        self.stack_base = outer;
        result
    }

    /// The `print` statement.
    pub fn print(&mut self, values: &[Json]) {
        let words: Vec<_> = values.iter().map(Json::to_string).collect();
        (self.printer)(&words.join(" "));
    }

    /// Counts `bytes` against the limit.
    pub(super) fn charge(&mut self, bytes: u64) -> Result {
        self.left.bytes = self.left.bytes.checked_sub(bytes).ok_or(Fault::Allocation)?;
        Ok(())
    }

    /// An empty vector with room for `count` elements, counted against the limit.
    pub(super) fn allocate<T>(&mut self, count: u64) -> Result<Vec<T>> {
        self.charge(count.saturating_mul(size_of::<T>().max(1) as u64))?;
        let mut vector = Vec::new();
        let count = usize::try_from(count).map_err(|_| Fault::Allocation)?;
        vector.try_reserve_exact(count).map_err(|_| Fault::Allocation)?;
        Ok(vector)
    }

    /// An address for `bytes`, valid in this command and for as long as a slice holds them.
    pub(super) fn pin(&mut self, bytes: &Bytes) -> u64 {
        if let Some(address) = bytes.address().filter(|at| self.pinned.get(at) == Some(bytes)) {
            return address;
        }
        let address = self.next_pin;
        self.next_pin = address.saturating_add(bytes.size().saturating_add(4096) & !15);
        bytes.set_address(address);
        self.pinned.insert(address, bytes.clone());
        address
    }

    /// The internal bytes that `address` points into, and how far.
    pub(super) fn find_pin(&self, address: u64) -> Option<(Bytes, u64)> {
        let (start, bytes) = self.pinned.range(..=address).next_back()?;
        (address - start <= bytes.size()).then(|| (bytes.clone(), address - start))
    }
}
