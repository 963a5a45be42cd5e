//! What each list of commands can write, noted as the program encodes it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard};

use super::shaders::Bound;
use crate::lock;

/// Bytes of a resource that a command can write.
#[derive(Clone)]
pub struct Target {
    pub name: u64,
    pub range: Range<u64>,
    pub source: Source,
}

/// Where written bytes come from, which decides whether they differ from run to run.
#[derive(Clone, Copy)]
pub enum Source {
    Steady,
    /// Some bytes may stay as they were.
    Partly,
    Varying,
    /// This resource, from this offset on.
    Copy(u64, u64),
}

impl Target {
    #[inline]
    pub fn new(name: u64, start: u64, size: u64, source: Source) -> Self {
        Self { name, range: start..start.saturating_add(size), source }
    }
}

#[derive(Clone, Default)]
pub struct List {
    pub targets: Vec<Target>,
    pub bound: Bound,
    /// Each mark, with how much had been noted before it.
    marks: Vec<((u64, u64), usize)>,
}

impl List {
    /// The list of this name. Threads encode side by side, so each list has a lock of its own.
    ///
    /// None is ever freed. A library gives the names of lists that have ended to new ones.
    #[inline]
    pub fn named(name: u64) -> MutexGuard<'static, Self> {
        static ALL: Mutex<BTreeMap<u64, &Mutex<List>>> = Mutex::new(BTreeMap::new());
        thread_local! {
            static LAST: Cell<Option<(u64, &'static Mutex<List>)>> = const { Cell::new(None) };
        }
        lock(LAST.with(|last| match last.get() {
            Some((held, list)) if held == name => list,
            _ => {
                let list = *lock(&ALL).entry(name).or_insert_with(|| Box::leak(Box::default()));
                last.set(Some((name, list)));
                list
            }
        }))
    }

    fn progress(&self) -> usize {
        let Bound { programs, sets, descriptors } = &self.bound;
        self.targets.len() + programs.len() + sets.len() + descriptors.len()
    }

    pub fn mark(&mut self, object: u64, position: u64) {
        self.marks.push(((object, position), self.progress()));
    }

    /// The marks after which nothing was noted.
    pub fn last_marks(&self) -> Vec<(u64, u64)> {
        let last = self.marks.iter().filter(|(_, progress)| *progress == self.progress());
        last.map(|(mark, _)| *mark).collect()
    }

    pub fn clear(&mut self) {
        self.marks.clear();
        self.targets.clear();
        self.bound.programs.clear();
        self.bound.sets.clear();
        self.bound.descriptors.clear();
    }

    pub fn append(&mut self, other: Self) {
        let before = self.progress();
        self.marks.extend(other.marks.into_iter().map(|(mark, within)| (mark, before + within)));
        self.targets.extend(other.targets);
        self.bound.programs.extend(other.bound.programs);
        self.bound.sets.extend(other.bound.sets);
        self.bound.descriptors.extend(other.bound.descriptors);
    }
}
