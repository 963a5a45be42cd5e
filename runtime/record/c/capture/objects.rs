//! The ids of handles and of addresses, which the library may reuse for other objects.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashMap;

use super::contexts::{Contexts, qualified};
use crate::Recorder;
use crate::c::{Handle, Ids, Interface, Origin};
use crate::lock;

/// Changes whenever a value stops meaning what it did, which empties every thread's cache.
static EPOCH: AtomicU64 = AtomicU64::new(1);

const CACHED: usize = 256;

thread_local! {
    /// The epoch and kind together, the value, and its id.
    static CACHE: [Cell<(u64, u64, u64)>; CACHED] =
        const { [const { Cell::new((0, 0, 0)) }; CACHED] };
}

struct Object {
    id: u64,
    references: u64,
}

/// The ids that a recording has given.
pub struct Objects {
    interface: &'static Interface,
    recorder: Recorder,
    /// By kind and value.
    handles: Mutex<HashMap<(u16, u64), Object>>,
    /// The id of each address, and whether the library lent it.
    addresses: Mutex<HashMap<u64, (u64, bool)>>,
    pub(super) contexts: Contexts,
}

impl Objects {
    pub(super) fn new(interface: &'static Interface, recorder: Recorder) -> Self {
        EPOCH.fetch_add(1, Ordering::Release);
        Self {
            interface,
            recorder,
            handles: Mutex::default(),
            addresses: Mutex::default(),
            contexts: Contexts::default(),
        }
    }

    fn key(&self, kind: u16, value: u64) -> (u16, u64) {
        (kind, qualified(value, self.interface.kinds[usize::from(kind)].scope))
    }

    pub(super) fn make_current(&self, kind: u16, id: u64) {
        match self.contexts.make_current(kind, id) {
            Some(true) => CACHE.with(|cache| cache.iter().for_each(|entry| entry.set((0, 0, 0)))),
            Some(false) => {}
            None => self.recorder.mark_incomplete("a thread has too many types of context"),
        }
    }

    /// The id of an address that has one, and whether the library lent it.
    pub(super) fn known_memory(&self, address: u64) -> Option<(u64, bool)> {
        lock(&self.addresses).get(&address).copied()
    }

    /// The id of a handle that the program passes.
    #[inline(always)]
    pub fn id(&self, kind: u16, value: u64) -> u64 {
        let key = EPOCH.load(Ordering::Acquire) << 16 | u64::from(kind);
        let position = (value.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize;
        CACHE.with(|cache| match cache[position].get() {
            (held, held_value, id) if (held, held_value) == (key, value) => id,
            _ => {
                let id = self.find_or_invent(kind, value);
                cache[position].set((key, value, id));
                id
            }
        })
    }

    #[inline(never)]
    fn find_or_invent(&self, kind: u16, value: u64) -> u64 {
        if value == 0 {
            return 0;
        }
        self.find(kind, value).unwrap_or_else(|| {
            let name = self.interface.kinds[usize::from(kind)].name;
            let reason = format!("the program uses a `{name}` that no recorded call gave it");
            self.recorder.mark_incomplete(&reason);
            self.add(kind, value, Origin::Returned)
        })
    }

    fn find(&self, kind: u16, value: u64) -> Option<u64> {
        lock(&self.handles).get(&self.key(kind, value)).map(|object| object.id)
    }

    fn add(&self, kind: u16, value: u64, origin: Origin) -> u64 {
        let definition = &self.interface.kinds[usize::from(kind)];
        let mut handles = lock(&self.handles);
        if let Some(object) = handles.get_mut(&self.key(kind, value)) {
            if definition.is_dropped || origin == Origin::Returned {
                object.references += u64::from(definition.is_counted);
                return object.id;
            }
            EPOCH.fetch_add(1, Ordering::Release);
        }
        let id = self.recorder.new_id();
        handles.insert(self.key(kind, value), Object { id, references: 1 });
        id
    }

    pub(super) fn retain(&self, kind: u16, value: u64) {
        lock(&self.handles)
            .entry(self.key(kind, value))
            .and_modify(|object| object.references += 1);
    }

    /// Gives up a reference before the library can reuse the value. Says whether it was the last.
    pub(super) fn release(&self, kind: u16, value: u64) -> bool {
        let mut handles = lock(&self.handles);
        if let Some(object) = handles.get_mut(&self.key(kind, value)).filter(|it| it.references > 1)
        {
            object.references -= 1;
            return false;
        }
        handles.remove(&self.key(kind, value));
        EPOCH.fetch_add(1, Ordering::Release);
        true
    }

    /// Like [`Self::release`], unless the value has stopped meaning that object.
    pub(super) fn release_one(&self, Handle { kind, value, id }: Handle) -> Option<bool> {
        (self.find(kind, value) == Some(id)).then(|| self.release(kind, value))
    }

    /// Gives up every reference. Says whether the object was still there.
    pub(super) fn release_all(&self, handle: Handle) -> bool {
        std::iter::from_fn(|| self.release_one(handle)).any(|was_last| was_last)
    }

    /// Takes back a reference that was given up for a call that then failed.
    pub(super) fn restore(&self, Handle { kind, value, id }: Handle) {
        let mut handles = lock(&self.handles);
        handles.entry(self.key(kind, value)).or_insert(Object { id, references: 0 }).references +=
            1;
    }
}

impl Ids for &Objects {
    fn handle(&mut self, kind: u16, value: u64, origin: Origin) -> u64 {
        match origin {
            _ if value == 0 => 0,
            Origin::Argument => self.id(kind, value),
            Origin::Writable => self.find(kind, value).unwrap_or(0),
            Origin::Created | Origin::Returned => self.add(kind, value, origin),
        }
    }

    fn lend(&mut self, address: u64) -> u64 {
        let id = self.recorder.new_id();
        lock(&self.addresses).insert(address, (id, true));
        id
    }

    fn forget(&mut self, address: u64) {
        lock(&self.addresses).remove(&address);
    }

    fn memory(&mut self, address: u64, or_any: bool) -> Option<u64> {
        let mut addresses = lock(&self.addresses);
        if or_any {
            return Some(
                addresses.entry(address).or_insert_with(|| (self.recorder.new_id(), false)).0,
            );
        }
        addresses.get(&address).filter(|(_, is_lent)| *is_lent).map(|(id, _)| *id)
    }
}
