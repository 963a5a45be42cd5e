//! Which resources lie in which allocations.

use std::collections::BTreeSet;
use std::ops::Range;

use hashbrown::HashMap;

use super::allocation::Allocation;
use super::lists::{Source, Target};
use super::queues::Batch;

/// Is shown an allocation, an offset in it, and the bytes to record from there on.
pub type Record<'r> = &'r dyn Fn(u64, u64, &[u8]);

#[derive(Default)]
pub struct Memory {
    allocations: HashMap<u64, Allocation>,
    resources: HashMap<u64, Resource>,
    /// The allocations that the program may have changed.
    exposed: BTreeSet<u64>,
    /// The mapped ones that work can write.
    written: BTreeSet<u64>,
    /// The resources that any work may write.
    volatile: BTreeSet<u64>,
}

struct Resource {
    size: u64,
    /// Only the driver knows what its bytes mean.
    is_opaque: bool,
    /// Its allocation and its offset there.
    place: Option<(u64, u64)>,
}

impl Memory {
    pub fn allocate(&mut self, memory: u64, size: u64) {
        self.allocations.insert(memory, Allocation::new(size));
    }

    pub fn free(&mut self, memory: u64) {
        self.allocations.remove(&memory);
    }

    pub fn map(&mut self, memory: u64, address: u64, start: u64, size: u64) {
        let Some(allocation) = self.allocations.get_mut(&memory) else { return };
        allocation.map(address as usize, start..start.saturating_add(size).min(allocation.size));
        self.exposed.insert(memory);
        self.written.insert(memory);
    }

    pub fn unmap(&mut self, memory: u64) {
        self.allocations.entry(memory).and_modify(Allocation::unmap);
    }

    pub fn lose_track(&mut self, memory: u64) {
        self.allocations.entry(memory).and_modify(|allocation| allocation.is_untracked = true);
        self.exposed.insert(memory);
    }

    /// Whether the program may have changed an allocation whose uses are not known.
    pub fn exposes_untracked(&self) -> bool {
        let mut exposed = self.exposed.iter().filter_map(|memory| self.allocations.get(memory));
        exposed.any(|allocation| allocation.is_untracked && allocation.was_mapped())
    }

    pub fn add(&mut self, name: u64, size: u64, layout: u64) {
        self.volatile.extend((layout == 1).then_some(name));
        self.resources.insert(name, Resource { size, is_opaque: layout > 1, place: None });
    }

    pub fn place(&mut self, name: u64, memory: u64, offset: u64) {
        let resource = self.resources.get_mut(&name);
        let Some((resource, allocation)) = resource.zip(self.allocations.get_mut(&memory)) else {
            return;
        };
        let range = offset..offset.saturating_add(resource.size).min(allocation.size);
        if range.is_empty() {
            return;
        }
        resource.place = Some((memory, offset));
        if resource.is_opaque {
            allocation.opaque.insert((offset, name), range.end);
            return allocation.unknown.insert(range);
        }
        allocation.resources.insert((offset, name), range.end);
        self.exposed.extend(allocation.was_mapped().then_some(memory));
    }

    pub fn end(&mut self, name: u64) {
        self.volatile.remove(&name);
        if let Some((memory, offset)) = self.resources.remove(&name).and_then(|it| it.place)
            && let Some(allocation) = self.allocations.get_mut(&memory)
        {
            allocation.resources.remove(&(offset, name));
            allocation.opaque.remove(&(offset, name));
        }
    }

    /// The memory that holds a part of a resource, and the bytes of that part in it.
    fn locate(&mut self, name: u64, part: Range<u64>) -> Option<(&mut Allocation, Range<u64>)> {
        let Resource { size, place, .. } = *self.resources.get(&name).filter(|it| !it.is_opaque)?;
        let (allocation, offset) = (self.allocations.get_mut(&place?.0)?, place?.1);
        let [start, end] = [part.start, part.end].map(|at| at.min(size).saturating_add(offset));
        let range = start..end.min(allocation.size);
        (!range.is_empty()).then_some((allocation, range))
    }

    /// Gives a batch the bytes that its commands can write, in the order in which those run.
    pub fn add_writer(&mut self, mut targets: Vec<Target>, batch: Batch) {
        targets.extend(
            self.volatile.iter().map(|name| Target::new(*name, 0, u64::MAX, Source::Partly)),
        );
        for Target { name, range, source } in targets {
            let varies = match source {
                Source::Steady => Some(false),
                Source::Varying => Some(true),
                Source::Partly => None,
                Source::Copy(source, start) => {
                    let part = start..start.saturating_add(range.end - range.start);
                    let from = self.locate(source, part);
                    Some(from.is_some_and(|(memory, range)| memory.varying.overlaps(&range)))
                }
            };
            let Some((allocation, range)) = self.locate(name, range) else { continue };
            match varies {
                Some(true) => allocation.varying.insert(range.clone()),
                Some(false) => allocation.varying.remove(range.clone()),
                None => {}
            }
            allocation.add_writer(range, batch, matches!(source, Source::Partly));
            if allocation.was_mapped() {
                self.written.extend(self.resources[&name].place.map(|(memory, _)| memory));
            }
        }
    }

    /// Whether one of the chosen batches writes only parts of a range that the program can write.
    pub fn is_contested(&self, chosen: impl Fn(Batch) -> bool) -> bool {
        let mut written = self.written.iter().filter_map(|memory| self.allocations.get(memory));
        written
            .any(|allocation| allocation.is_mapped() && allocation.partial_writers().any(&chosen))
    }

    /// Records what the program has changed in any mapping.
    pub fn record_changes(&mut self, record: Record, is_running: impl Fn(Batch) -> bool) {
        self.exposed.retain(|&memory| {
            let Some(allocation) = self.allocations.get_mut(&memory) else { return false };
            allocation.record_changes(&|offset, bytes| record(memory, offset, bytes), &is_running);
            allocation.is_mapped()
        });
    }

    /// Records what the work that has ended could write to any mapping.
    pub fn record_results(&mut self, record: Record, has_ended: impl Fn(Batch) -> bool) {
        self.written.retain(|&memory| {
            let Some(allocation) = self.allocations.get_mut(&memory) else { return false };
            allocation.record_results(&|offset, bytes| record(memory, offset, bytes), &has_ended);
            allocation.has_writers()
        });
    }
}
