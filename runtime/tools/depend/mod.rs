//! Which calls depend on which, from the objects that they name and the effects that they state.

mod assume;
mod build;
mod families;
mod link;
mod needs;

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use link::{Link, Links};
use needs::Needs;
use rangemap::RangeSet;

use crate::mentions::{Mention, retain_listed};
use crate::{Trace, TraceWriter};

/// After this many rounds in which one scope brings in another, all are kept.
const MAX_ROUNDS: u32 = 8;

/// What a call is to the calls around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Work,
    /// A drop, or the end of a span. It stays if the objects and calls that it follows do.
    Follower,
    /// Like a follower, but only among the calls that were asked for.
    Poll,
    /// The report of an error in the call before, or of something else that it did.
    Error,
    /// The second record of an earlier call, to which its first link leads.
    Outcome,
}

/// The links of each call in the first part of a trace.
pub(crate) struct Graph {
    links: Links,
    calls: usize,
    /// Calls that may have raised an error, and so may not have done what they state.
    failed: RangeSet<usize>,
    /// The scopes that caught an error, as far as its report, and those that never end.
    scopes: Vec<Range<usize>>,
}

/// Some of a trace's calls.
#[derive(Clone)]
pub(crate) struct Selection {
    pub kept: Vec<bool>,
    /// Objects that are no longer made, and the calls whose lists must lose them.
    gone: HashSet<u64>,
    shortened: HashSet<usize>,
}

impl Graph {
    /// All the calls.
    pub fn all(&self) -> Selection {
        let (gone, shortened) = Default::default();
        Selection { kept: vec![true; self.calls], gone, shortened }
    }

    /// The calls that remain when those that `removes` picks go, with all that cannot do without.
    ///
    /// The report of an error stays or goes with its call.
    pub fn without(&self, removes: impl Fn(usize) -> bool) -> Selection {
        let mut kept = vec![false; self.calls];
        let (mut made, mut gone, mut shortened): (HashSet<_>, HashSet<_>, HashSet<_>) =
            Default::default();
        self.links.forward(|index, part, links| {
            let is_possible = links.iter().all(|link| match *link {
                Link::Names(id, Mention::Uses) => !gone.contains(&id),
                Link::Follows(earlier) => kept[earlier],
                _ => true,
            });
            kept[index] = is_possible && (part == Part::Error || !removes(index));
            for link in links {
                match *link {
                    Link::Names(id, Mention::Receives) if kept[index] => {
                        made.insert(id);
                        gone.remove(&id);
                    }
                    Link::Names(id, Mention::Receives) if !made.contains(&id) => {
                        gone.insert(id);
                    }
                    Link::Names(id, Mention::Lists) if gone.contains(&id) => {
                        shortened.insert(index);
                    }
                    _ => {}
                }
            }
        });
        Selection { kept, gone, shortened }
    }

    /// For each call, whether [`Self::without`] it would take call `index` away too.
    pub fn required_by(&self, index: usize) -> Vec<bool> {
        let mut required: Vec<_> = (0..self.calls).map(|at| at == index).collect();
        let mut objects = HashSet::default();
        self.links.backward(|index, _, links| {
            let makes = |link: &Link| {
                matches!(link, Link::Names(id, Mention::Receives) if objects.contains(id))
            };
            if required[index] || links.iter().any(makes) {
                required[index] = true;
                for link in links {
                    match *link {
                        Link::Names(id, Mention::Uses) => _ = objects.insert(id),
                        Link::Follows(earlier) => required[earlier] = true,
                        _ => {}
                    }
                }
            }
        });
        required
    }

    /// The calls in `wanted` and what they depend on, as far as they are `among` these.
    ///
    /// No trace says which call of a scope raised the error that it caught. So that the error stays
    /// in its place, such a scope is kept whole if any of it is or, if it ends later, stays open.
    pub fn slice(&self, wanted: RangeInclusive<usize>, among: Selection) -> Selection {
        let mut forced = RangeSet::new();
        for round in 0.. {
            let selection = self.slice_with(&wanted, &forced, among.clone());
            let mut counts = vec![0; if self.scopes.is_empty() { 0 } else { self.calls + 1 }];
            for at in 1..counts.len() {
                counts[at] = counts[at - 1] + u32::from(selection.kept[at - 1]);
            }
            let before = forced.clone();
            for scope in self.scopes.iter().filter(|scope| scope.start < self.calls) {
                if counts[scope.start] < counts[scope.end.min(self.calls)] || round >= MAX_ROUNDS {
                    let has_ended = scope.end <= wanted.end().saturating_add(2).min(self.calls);
                    forced.insert(scope.start..if has_ended { scope.end } else { scope.start + 1 });
                }
            }
            if forced == before {
                return selection;
            }
        }
        among
    }

    /// A range of several calls does not bring in an object only to drop it or wait for it.
    fn slice_with(
        &self,
        wanted: &RangeInclusive<usize>,
        forced: &RangeSet<usize>,
        among: Selection,
    ) -> Selection {
        let mut kept = vec![false; self.calls];
        let mut needs = Needs::default();
        let mut unneeded_outcomes = HashMap::<usize, Vec<Link>>::default();
        let is_single = wanted.start() == wanted.end();
        self.links.backward(|index, part, links| {
            let outcome =
                (!unneeded_outcomes.is_empty()).then(|| unneeded_outcomes.remove(&index)).flatten();
            let is_work = matches!(part, Part::Work | Part::Error);
            let is_wanted = wanted.contains(&index) && (is_single || is_work)
                || is_work && forced.contains(&index);
            if !among.kept[index] {
                return;
            }
            if kept[index] || is_wanted || links.iter().any(|link| needs.is_met_by(link)) {
                kept[index] = true;
                let succeeded = !self.failed.contains(&index);
                for link in links.iter().chain(outcome.iter().flatten()).rev() {
                    match *link {
                        Link::Follows(earlier) => kept[earlier] = true,
                        _ => needs.take_in(link, is_wanted, succeeded),
                    }
                }
            } else if part == Part::Outcome {
                unneeded_outcomes.insert(index, links.to_vec());
            }
        });
        self.links.forward(|index, part, links| {
            let follows = match part {
                Part::Follower => index <= *wanted.end(),
                Part::Poll => wanted.contains(&index),
                Part::Error => true,
                Part::Work | Part::Outcome => false,
            };
            kept[index] |= follows
                && among.kept[index]
                && links.iter().all(|link| match *link {
                    Link::Names(id, _) => needs.has_object(id),
                    Link::Follows(earlier) => kept[earlier],
                    Link::Does(..) => true,
                });
        });
        Selection { kept, ..among }
    }
}

impl Selection {
    /// The indices of the calls.
    pub fn indices(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.kept.iter().enumerate().filter(|(_, kept)| **kept).map(|(index, _)| index)
    }

    /// Writes the calls to a new trace.
    pub fn write(&self, source: &Trace, path: &Path) -> Result<()> {
        let mut writer = TraceWriter::create(source, path)?;
        let mut indices = self.indices().peekable();
        while let Some(&first) = indices.peek() {
            // Reading goes on while an outcome is due or the next call is near, and otherwise seeks.
            let start = source.block_of_call(first as u64);
            let (mut calls, mut outcomes_due) = (source.calls_in(start..usize::MAX), 0);
            let mut next_block = start;
            while outcomes_due > 0 || (indices.peek().is_some() && next_block <= calls.block() + 1)
            {
                let Some(call) = calls.next_call()? else { return writer.finish() };
                let index = call.index as usize;
                if call.is_outcome && index >= first && self.kept.get(index) == Some(&true) {
                    outcomes_due -= 1;
                    writer.copy(&call)?;
                } else if !call.is_outcome && indices.next_if_eq(&index).is_some() {
                    outcomes_due += usize::from(call.definition().outcome.is_some());
                    next_block = indices.peek().map_or(0, |at| source.block_of_call(*at as u64));
                    if self.shortened.contains(&index) {
                        let args = retain_listed(&call, |id| !self.gone.contains(&id))?;
                        writer.copy(&call.with_args(&args))?;
                    } else {
                        writer.copy(&call)?;
                    }
                }
            }
        }
        writer.finish()
    }
}
