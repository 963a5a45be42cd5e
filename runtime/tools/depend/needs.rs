//! What the calls that are kept still need, for a walk from the last call to the first.

use std::ops::Range;

use apic_record::state::Effect;
use foldhash::{HashMap, HashSet};
use rangemap::RangeSet;

use super::link::Link;
use crate::mentions::Mention;

#[derive(Default)]
pub(super) struct Needs {
    objects: HashSet<u64>,
    contents: HashMap<u64, Contents>,
}

/// The parts of one object that are read before they are written again.
#[derive(Default)]
struct Contents {
    ranges: RangeSet<u64>,
    /// These are written again first, wherever they lie.
    but_parts: HashSet<u64>,
}

impl Needs {
    /// Whether a call that is kept names or touches the object.
    pub fn has_object(&self, id: u64) -> bool {
        self.objects.contains(&id)
    }

    /// Meets the need for these ranges of an object, and gives the parts that were needed.
    pub fn meet(&mut self, id: u64, ranges: &[Range<u64>]) -> Vec<Range<u64>> {
        let mut met = Vec::new();
        for &Range { start, end } in ranges {
            let range = start..end;
            let parts =
                self.contents.get(&id).into_iter().flat_map(|it| it.ranges.overlapping(&range));
            met.extend(parts.map(|part| part.start.max(start)..part.end.min(end)));
            self.overwrite(id, Effect::OverwritesRange { start, end });
        }
        met
    }

    /// Whether a call with this link gives something that is needed.
    #[inline]
    pub fn is_met_by(&self, link: &Link) -> bool {
        let contents = |id| self.contents.get(&id);
        match *link {
            Link::Names(id, Mention::Receives) | Link::Does(id, Effect::Invalidates) => {
                self.has_object(id)
            }
            Link::Does(id, Effect::Writes | Effect::Overwrites) => contents(id).is_some(),
            Link::Does(id, Effect::OverwritesRange { start, end }) => {
                start < end && contents(id).is_some_and(|it| it.ranges.overlaps(&(start..end)))
            }
            Link::Does(id, Effect::OverwritesPart(part)) => {
                contents(id).is_some_and(|it| !it.but_parts.contains(&part))
            }
            _ => false,
        }
    }

    /// Notes a link of a call that is kept. A call's links must come last first.
    pub fn take_in(&mut self, link: &Link, is_wanted: bool, succeeded: bool) {
        match *link {
            Link::Names(id, _) => _ = self.objects.insert(id),
            Link::Does(id, effect) => {
                self.objects.insert(id);
                match effect {
                    Effect::Reads => self.read(id, 0, u64::MAX),
                    Effect::ReadsRange { start, end } => self.read(id, start, end),
                    // A draw is itself only after the calls that set up its pass.
                    Effect::Writes if is_wanted => self.read(id, 0, u64::MAX),
                    _ if succeeded => self.overwrite(id, effect),
                    _ => {}
                }
            }
            Link::Follows(_) => {}
        }
    }

    fn read(&mut self, id: u64, start: u64, end: u64) {
        if start < end {
            let contents = self.contents.entry(id).or_default();
            contents.ranges.insert(start..end);
            contents.but_parts.clear();
        }
    }

    fn overwrite(&mut self, id: u64, effect: Effect) {
        let Some(contents) = self.contents.get_mut(&id) else { return };
        match effect {
            Effect::Overwrites => contents.ranges.clear(),
            Effect::OverwritesRange { start, end } if start < end => {
                contents.ranges.remove(start..end);
            }
            Effect::OverwritesPart(part) => _ = contents.but_parts.insert(part),
            _ => {}
        }
        if contents.ranges.is_empty() {
            self.contents.remove(&id);
        }
    }
}
