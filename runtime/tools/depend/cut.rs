//! Where snapshots stand in for the history of objects.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use apic_record::state::Effect;
use foldhash::{HashMap, HashSet};

use super::link::Link;
use super::needs::Needs;
use super::{Graph, Selection};
use crate::mentions::Mention;

/// How many different writes to one object are told apart.
const MAX_WRITES: usize = 16;

/// The objects whose contents can be put back, and before which call.
#[derive(Clone, Default)]
pub(crate) struct Cut {
    objects: HashMap<u64, Stored>,
}

#[derive(Clone)]
struct Stored {
    contents: Needed,
    /// The other objects that putting it back takes.
    helpers: Vec<u64>,
    /// Each way in which it has been written, if those are few. Later calls may need none of them.
    writes: Option<Vec<Link>>,
}

/// Contents that the kept calls read, and that no kept call gives.
#[derive(Clone, Debug)]
pub(crate) struct Needed {
    pub id: u64,
    /// They are as they were before this call.
    pub before: usize,
    pub ranges: Vec<Range<u64>>,
}

impl Graph {
    /// A cut before call `at`, of those `candidates` that have been written by then.
    ///
    /// An object that is in a span there, such as a mapping, is cut where that opened.
    pub fn cut(&self, at: usize, candidates: &HashSet<u64>) -> Cut {
        let (mut writes, mut spans) = (HashMap::<_, (_, Vec<_>)>::default(), HashMap::default());
        self.links.forward(|index, _, links| {
            for link in links.iter().filter(|_| index < at) {
                match *link {
                    Link::Does(id, _) if !candidates.contains(&id) => {}
                    Link::Does(id, Effect::Opens) => _ = spans.entry(id).or_insert(index),
                    Link::Does(id, Effect::Closes) => _ = spans.remove(&id),
                    Link::Does(id, effect) if is_write(effect) => {
                        let (_, ways) = writes.entry(id).or_insert((index, Vec::new()));
                        if ways.len() <= MAX_WRITES && !ways.contains(link) {
                            ways.push(*link);
                        }
                    }
                    _ => {}
                }
            }
        });
        let place = |(id, (first_write, ways)): (u64, (usize, Vec<Link>))| {
            let before = spans.get(&id).copied().unwrap_or(at);
            let contents = Needed { id, before, ranges: std::iter::once(0..u64::MAX).collect() };
            let writes = (ways.len() <= MAX_WRITES).then_some(ways);
            (first_write < before).then_some((id, Stored { contents, helpers: Vec::new(), writes }))
        };
        Cut { objects: writes.into_iter().filter_map(place).collect() }
    }

    /// Those of these calls that read an object of the cut, in a span that opened before the cut.
    pub fn reading_stored(&self, cut: &Cut, calls: &RangeInclusive<usize>) -> Vec<usize> {
        let mut found = Vec::new();
        let is_among = |index, _| calls.contains(&index);
        self.links.forward_over(is_among, |index, _, links| {
            let reads_stored = |link: &Link| match *link {
                Link::Does(id, Effect::Reads) => cut.objects.get(&id).is_some_and(|stored| {
                    links.contains(&Link::Does(id, Effect::Within))
                        && links.contains(&Link::Follows(stored.contents.before))
                        && stored.contents.before < *calls.start()
                }),
                _ => false,
            };
            found.extend(links.iter().any(reads_stored).then_some(index));
        });
        found
    }

    /// The objects of the cut that a kept call may write to before they are put back.
    pub fn written_before(&self, cut: &Cut, selection: &Selection) -> HashSet<u64> {
        let mut written = HashSet::default();
        let is_kept = |index: usize, _| selection.kept[index];
        self.links.forward_over(is_kept, |index, _, links| {
            let mut is_listed = true;
            for link in links {
                match *link {
                    Link::Does(id, Effect::OnBehalfOf) => is_listed = !selection.gone.contains(&id),
                    Link::Does(id, effect) if is_listed && is_write(effect) => {
                        written.extend(cut.is_ahead(id, index).then_some(id));
                    }
                    _ => {}
                }
            }
        });
        written
    }
}

fn is_write(effect: Effect) -> bool {
    use Effect::{Overwrites, OverwritesPart, OverwritesRange, Writes};
    matches!(effect, Writes | Overwrites | OverwritesRange { .. } | OverwritesPart(_))
}

impl Cut {
    /// The cut of just these contents, each of which is put back with the help of other objects.
    pub fn of<'n>(stored: impl IntoIterator<Item = (&'n Needed, Vec<u64>)>) -> Self {
        let objects = stored
            .into_iter()
            .map(|(it, helpers)| (it.id, Stored { contents: it.clone(), helpers, writes: None }));
        Self { objects: objects.collect() }
    }

    /// Whether the object is put back after this call.
    fn is_ahead(&self, id: u64, index: usize) -> bool {
        self.objects.get(&id).is_some_and(|stored| index < stored.contents.before)
    }

    /// Whether a call with these links would drop an object before it is put back.
    pub(super) fn is_early_drop(&self, index: usize, links: &[Link]) -> bool {
        links.iter().any(|link| matches!(link, Link::Names(id, _) if self.is_ahead(*id, index)))
            && !links.iter().any(|link| matches!(link, Link::Does(_, Effect::Closes)))
    }

    pub(super) fn walk(&self) -> Crossing<'_> {
        let mut ahead = BTreeMap::<_, Vec<_>>::new();
        self.objects
            .iter()
            .for_each(|(id, it)| ahead.entry(it.contents.before).or_default().push(*id));
        Crossing { cut: self, ahead, needed: Vec::new() }
    }
}

/// A walk from the last call to the first, on its way across a cut.
pub(super) struct Crossing<'c> {
    cut: &'c Cut,
    ahead: BTreeMap<usize, Vec<u64>>,
    pub needed: Vec<Needed>,
}

impl Crossing<'_> {
    /// Meets the needs for contents that are put back after this call.
    #[inline]
    pub fn reach(&mut self, index: usize, needs: &mut Needs) {
        while let Some(entry) = self.ahead.last_entry().filter(|entry| *entry.key() > index) {
            let (before, mut ids) = entry.remove_entry();
            ids.sort_unstable_by(|a, b| b.cmp(a));
            for id in ids {
                let Stored { contents, helpers, writes } = &self.cut.objects[&id];
                if writes.as_ref().is_some_and(|ways| !ways.iter().any(|it| needs.is_met_by(it))) {
                    continue;
                }
                let ranges = needs.meet(id, &contents.ranges);
                self.needed.extend((!ranges.is_empty()).then_some(Needed { id, before, ranges }));
                for helper in helpers {
                    needs.take_in(&Link::Names(*helper, Mention::Uses), false, true);
                }
            }
        }
    }
}
