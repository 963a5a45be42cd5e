//! Which ranges of resources the programs of a list can write.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use super::lists::{Source, Target};
use super::spirv::{Slot, written_slots};

#[derive(Default)]
pub struct Shaders {
    /// Only those that write something.
    programs: HashMap<u64, Vec<Slot>>,
    /// By set and element.
    sets: HashMap<u64, BTreeMap<u64, Descriptor>>,
}

#[derive(Clone, Copy)]
pub struct Descriptor {
    pub resource: u64,
    pub start: u64,
    pub size: u64,
    pub is_dynamic: bool,
}

/// All that a list has bound at any time.
#[derive(Clone, Default)]
pub struct Bound {
    /// Each after its bind point.
    pub programs: Vec<(u64, u64)>,
    pub sets: Vec<BoundSet>,
    /// Each after its slot and its element.
    pub descriptors: Vec<(u64, u64, Descriptor)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BoundSet {
    pub slot: u64,
    pub set: u64,
    pub offset: u64,
}

impl Shaders {
    pub fn add_code(&mut self, program: u64, code: &[u32]) {
        self.extend(program, written_slots(code));
    }

    pub fn link(&mut self, program: u64, other: u64) {
        self.extend(program, self.programs.get(&other).cloned().unwrap_or_default());
    }

    fn extend(&mut self, program: u64, slots: Vec<Slot>) {
        if !slots.is_empty() {
            self.programs.entry(program).or_default().extend(slots);
        }
    }

    pub fn end(&mut self, program: u64) {
        self.programs.remove(&program);
    }

    pub fn clear(&mut self, set: u64) {
        self.sets.remove(&set);
    }

    pub fn set(&mut self, set: u64, element: u64, descriptor: Descriptor) {
        self.sets.entry(set).or_default().insert(element, descriptor);
    }

    /// Copies from one set and element to another. The copy goes on into later bindings.
    pub fn copy(&mut self, [set, element]: [u64; 2], [source, from]: [u64; 2], count: u64) {
        let Some(source) = self.sets.get(&source).filter(|it| it.contains_key(&from)) else {
            return;
        };
        let descriptors = source.range(from..).take(count as usize).map(|(_, it)| *it);
        let copied: Vec<_> = (element..=u64::MAX).zip(descriptors).collect();
        self.sets.entry(set).or_default().extend(copied);
    }

    /// Adds the ranges that are bound where one of the bound programs writes.
    pub fn gather(&self, bound: &Bound, targets: &mut Vec<Target>) {
        // Each is the slot of a set, and a binding.
        let mut written = BTreeSet::new();
        for (point, program) in &bound.programs {
            let place = |&(index, binding): &Slot| (point << 32 | u64::from(index), binding);
            written.extend(self.programs.get(program).into_iter().flatten().map(place));
        }
        if written.is_empty() {
            return;
        }
        let writes =
            |slot, first, last| written.range((slot, first)..=(slot, last)).next().is_some();
        let mut add = |slot, element: u64, it: &Descriptor, offset| {
            // Descriptors that do not fit in their binding lie in the next ones.
            let (binding, position) = ((element >> 32) as u32, element as u32);
            if writes(slot, binding, binding.saturating_add(position)) {
                let start = it.start.saturating_add(if it.is_dynamic { offset } else { 0 });
                targets.push(Target::new(it.resource, start, it.size, Source::Partly));
            }
        };
        let sets =
            BTreeSet::from_iter(bound.sets.iter().filter(|set| writes(set.slot, 0, u32::MAX)));
        for &BoundSet { slot, set, offset } in sets {
            for (element, descriptor) in self.sets.get(&set).into_iter().flatten() {
                add(slot, *element, descriptor, offset);
            }
        }
        bound.descriptors.iter().for_each(|(slot, element, it)| add(*slot, *element, it, 0));
    }
}
