//! Each thread's current contexts, within which the numbers of some handles have their meaning.

use std::cell::Cell;
use std::sync::Mutex;

use hashbrown::HashMap;

use crate::c::Scope;
use crate::lock;

/// How many types of context a thread can have at once.
const TYPES: usize = 4;

#[derive(Clone, Copy)]
struct Current {
    kind: u16,
    id: u64,
    /// The id of the first context of those that share handles.
    group: u64,
}

thread_local! {
    static CURRENT: Cell<[Option<Current>; TYPES]> = const { Cell::new([None; TYPES]) };
}

/// By id, the group of each context that joined one.
#[derive(Default)]
pub(super) struct Contexts(Mutex<HashMap<u64, u64>>);

impl Contexts {
    fn group(&self, id: u64) -> u64 {
        lock(&self.0).get(&id).copied().unwrap_or(id)
    }

    pub fn join(&self, id: u64, other: u64) {
        let group = self.group(other);
        lock(&self.0).insert(id, group);
    }

    /// Says whether that changed anything, or `None` if this thread has too many types of context.
    pub fn make_current(&self, kind: u16, id: u64) -> Option<bool> {
        let mut all = CURRENT.get();
        let slot = all.iter_mut().find(|slot| slot.is_none_or(|it| it.kind == kind))?;
        let before = slot.replace(Current { kind, id, group: self.group(id) });
        CURRENT.set(all);
        Some(before.is_none_or(|before| before.id != id))
    }
}

/// A handle's value, told apart from the same number in other contexts. It has at most 32 bits.
pub(super) fn qualified(value: u64, scope: Option<Scope>) -> u64 {
    let Some(Scope { context, is_shared }) = scope else { return value };
    let current = CURRENT.get().into_iter().flatten().find(|it| it.kind == context);
    value & 0xFFFF_FFFF | current.map_or(0, |it| if is_shared { it.group } else { it.id }) << 32
}
