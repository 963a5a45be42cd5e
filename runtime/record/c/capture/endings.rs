//! Handles that end as an argument, only on success, or with their parents.
//!
//! Each is let go before the call, since the library may give its value to another thread at once.
//! If the call fails, it is taken back.

use std::sync::Mutex;

use hashbrown::HashMap;

use super::objects::Objects;
use crate::c::{Handle, Interface, Part};
use crate::lock;

/// Which handles were made from which.
#[derive(Default)]
pub(super) struct Families(Mutex<Members>);

#[derive(Default)]
struct Members {
    /// By the ids of the parent and of the child.
    children: HashMap<u64, HashMap<u64, Handle>>,
    /// By the child's id.
    parents: HashMap<u64, u64>,
}

/// What a call has let go of.
pub(super) struct Released {
    handle: Handle,
    parent: Option<u64>,
    /// Whether that was its last reference.
    has_ended: bool,
}

impl Families {
    /// Ties each handle that a call made to the one of its parent's kind that the call was given.
    pub fn adopt(&self, interface: &Interface, made: &[Handle], given: &[(Handle, Part)]) {
        for &child in made {
            let kind = interface.kinds[usize::from(child.kind)].parent;
            if let Some((parent, _)) = given.iter().find(|(it, _)| Some(it.kind) == kind) {
                lock(&self.0).add(parent.id, child);
            }
        }
    }

    /// Lets go of what a call that is about to be made will end, children first.
    pub fn release(&self, objects: &Objects, given: &[(Handle, Part)]) -> Vec<Released> {
        let mut released = Vec::new();
        for &(handle, part) in given.iter().filter(|it| it.1 != Part::Parent) {
            let mut members = lock(&self.0);
            let first = released.len();
            if part == Part::Dropped {
                let Some(has_ended) = objects.release_one(handle) else { continue };
                let parent = has_ended.then(|| members.remove(handle.id)).flatten();
                released.push(Released { handle, parent, has_ended });
                if !has_ended {
                    continue;
                }
            }
            let mut pending = vec![handle.id];
            while let Some(parent) = pending.pop() {
                let mut children =
                    Vec::from_iter(members.children.remove(&parent).unwrap_or_default());
                children.sort_unstable_by_key(|(id, _)| std::cmp::Reverse(*id));
                for (id, handle) in children {
                    members.parents.remove(&id);
                    pending.push(id);
                    if objects.release_all(handle) {
                        released.push(Released { handle, parent: Some(parent), has_ended: true });
                    }
                }
            }
            released[first..].reverse();
        }
        released
    }

    /// Forgets a handle that has ended as the receiver of a drop.
    pub fn forget(&self, id: u64) {
        lock(&self.0).remove(id);
    }

    /// Undoes [`Self::release`], after a call that failed.
    pub fn restore(&self, objects: &Objects, released: &[Released]) {
        for &Released { handle, parent, .. } in released {
            objects.restore(handle);
            parent.into_iter().for_each(|parent| lock(&self.0).add(parent, handle));
        }
    }
}

impl Released {
    /// The command that records its end, and its id, if it has ended.
    pub fn ending(&self, interface: &Interface) -> Option<(u16, u64)> {
        let command = interface.kinds[usize::from(self.handle.kind)].ended?;
        self.has_ended.then_some((command, self.handle.id))
    }
}

impl Members {
    fn add(&mut self, parent: u64, child: Handle) {
        // A call that gives an existing handle again does not move it.
        if self.parents.try_insert(child.id, parent).is_ok() {
            self.children.entry(parent).or_default().insert(child.id, child);
        }
    }

    /// Gives the parent that a handle had.
    fn remove(&mut self, id: u64) -> Option<u64> {
        let parent = self.parents.remove(&id)?;
        self.children.get_mut(&parent)?.remove(&id);
        Some(parent)
    }
}
