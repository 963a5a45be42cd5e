//! Which calls depend on which, from the objects that they name and the effects that they state.
//!
//! A [`Graph`] holds each call's *links*: the objects that it names, what it does to them, and the
//! earlier calls that it must follow. A *slice* walks those from the last call to the first, and
//! keeps each call that gives what a kept one needs. A [`Cut`] names the objects whose contents a
//! snapshot will put back, at which the walk can stop.

mod assume;
mod build;
mod cut;
mod families;
mod link;
mod needs;
mod slice;

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
pub(crate) use cut::{Cut, Needed};
use foldhash::HashSet;
use link::{Link, Links};
use rangemap::RangeSet;
pub(crate) use slice::Goal;

use crate::mentions::{Mention, retain_listed};
use crate::{Call, Trace, TraceWriter};

/// What a call is to the calls around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    Work,
    /// A drop, or the end of a span. It stays if the objects and calls that it follows do.
    Follower,
    /// A poll or a wait. It stays as a follower does, but only within the range that was asked for.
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
}

impl Selection {
    /// The indices of the calls.
    pub fn indices(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.kept.iter().enumerate().filter(|(_, kept)| **kept).map(|(index, _)| index)
    }

    /// Writes the calls to a new trace.
    pub fn write(&self, source: &Trace, path: &Path) -> Result<()> {
        self.write_by(source, path, |writer, call| writer.copy(call))
    }

    /// Like [`Self::write`], but `write` adds each call. Outcomes are copied as they are.
    pub fn write_by(
        &self,
        source: &Trace,
        path: &Path,
        mut write: impl FnMut(&mut TraceWriter, &Call) -> Result<()>,
    ) -> Result<()> {
        let mut writer = TraceWriter::create(source, path)?;
        let mut indices = self.indices().peekable();
        while let Some(&first) = indices.peek() {
            // Reading goes on while an outcome is due or the next call is near, and else seeks.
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
                        write(&mut writer, &call.with_args(&args))?;
                    } else {
                        write(&mut writer, &call)?;
                    }
                }
            }
        }
        writer.finish()
    }
}
