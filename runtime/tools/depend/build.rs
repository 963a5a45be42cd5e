//! Finding the links of each call, by running the model over the trace.

use std::ops::Range;

use anyhow::{Result, ensure};
use apic_record::state::Effect;
use foldhash::HashMap;
use indicatif::ProgressBar;
use rangemap::RangeSet;

use super::families::Families;
use super::link::{Link, Links};
use super::{Graph, Part};
use crate::mentions::{Mention, Mentions};
use crate::model::{NewModel, Run};
use crate::progress::tick;
use crate::schema::Role;
use crate::scopes::Scopes;
use crate::{Call, Trace};

/// Stands for whatever a library keeps outside its objects. No object has this id.
const LIBRARY: u64 = 0;

/// Enough for over 100 million calls. A small crafted file can hold more.
const MAX_SIZE: usize = 1 << 31;

impl Graph {
    /// The graph of the calls up to `last`, and of the errors reported right after it.
    ///
    /// If the model states no effect, each call is taken to read and write all that it names,
    /// and their [families](Families).
    pub fn new(trace: &Trace, model: NewModel, last: u64, progress: &ProgressBar) -> Result<Self> {
        let stated = Builder::default().build(trace, Some(Run::new(model)?), last, progress)?;
        if stated.has_effects {
            return Ok(stated.finish());
        }
        Ok(Builder::default().build(trace, None, last, progress)?.finish())
    }
}

#[derive(Default)]
struct Builder {
    all: Links,
    calls: usize,
    failed: RangeSet<usize>,
    scopes: Scopes,
    caught: Vec<Range<usize>>,
    has_effects: bool,
    families: Families,
    /// Those of the current record.
    links: Vec<Link>,
    /// By object, the call that opened its span, and those that pushed its debug groups.
    spans: HashMap<u64, usize>,
    groups: HashMap<u64, Vec<usize>>,
    /// The thread of the call before, and the last call of each thread before that.
    thread: u32,
    last_calls: HashMap<u32, usize>,
}

impl Builder {
    fn build(
        mut self,
        trace: &Trace,
        mut model: Option<Run>,
        last: u64,
        progress: &ProgressBar,
    ) -> Result<Self> {
        let mentions = Mentions::new(trace.schema());
        let (mut calls, mut outcomes_due) = (trace.calls(), 0_u64);
        let mut is_past = false;
        while let Some(call) = calls.next_call()? {
            let command = call.definition();
            if call.index <= last && command.outcome.is_some() {
                outcomes_due = if call.is_outcome { outcomes_due - 1 } else { outcomes_due + 1 };
            } else if call.index > last && outcomes_due == 0 && !command.is(Role::Error) {
                is_past = true;
            }
            if is_past && !self.scopes.may_blame(last) {
                break;
            }
            let is_stated = model.as_mut().is_some_and(|model| model.step(&call).is_ok());
            let effects = model.as_ref().map(Run::effects).unwrap_or_default();
            if let Some(scope) = self.scopes.observe(&call, effects) {
                self.caught.push(scope.start..scope.end + 1);
                self.failed.insert(scope);
            }
            if is_past {
                continue;
            }
            tick(progress, call.index);
            self.links.clear();
            self.links.extend(call.is_outcome.then_some(Link::Follows(call.index as usize)));
            mentions.each(&call, |id, mention| self.links.push(Link::Names(id, mention)))?;
            let part = part_of(&call, effects);
            if !is_stated && part != Part::Error && !command.is(Role::Drop) {
                self.assume_the_worst(&call, model.is_none());
            }
            self.add_effects(call.index as usize, effects);
            if effects.iter().any(|(_, effect)| *effect == Effect::StopsCatching) {
                self.links.extend(self.scopes.ended_by(call.thread).map(Link::Follows));
            }
            self.add_order(&call);
            self.all.push(part, &self.links);
            ensure!(self.all.size() < MAX_SIZE, "the dependencies up to {call} fill over 2 GiB");
        }
        Ok(self)
    }

    /// For a call whose effects are unknown.
    fn assume_the_worst(&mut self, call: &Call, has_families: bool) {
        let used = |link: &Link| match *link {
            Link::Names(id, Mention::Uses | Mention::Lists) => Some(id),
            _ => None,
        };
        let mut objects: Vec<_> = self.links.iter().filter_map(used).collect();
        let command = call.definition();
        let makes_object = command.result_handle(call.schema()).is_some();
        if objects.is_empty() && !call.is_outcome && !makes_object {
            objects.push(LIBRARY);
        }
        if has_families {
            objects.extend(self.families.observe(call, &self.links));
            let heads: Vec<_> = objects.iter().map(|&id| self.families.head(id)).collect();
            objects.extend(heads);
            objects.sort_unstable();
            objects.dedup();
        }
        let both = |id| [Link::Does(id, Effect::Reads), Link::Does(id, Effect::Writes)];
        self.links.extend(objects.into_iter().flat_map(both));
        self.links.push(Link::Does(LIBRARY, Effect::Reads));
    }

    fn add_effects(&mut self, index: usize, effects: &[(u64, Effect)]) {
        for &(id, effect) in effects {
            self.has_effects = true;
            self.links.push(Link::Does(id, effect));
            let opener = match effect {
                Effect::Opens => self.spans.insert(id, index),
                Effect::Closes => self.spans.remove(&id),
                _ if self.spans.is_empty() => None,
                _ => self.spans.get(&id).copied(),
            };
            self.links.extend(opener.filter(|opener| *opener < index).map(Link::Follows));
        }
    }

    /// Ties an error to its call, and the end of a debug group to its start.
    fn add_order(&mut self, call: &Call) {
        if call.is_outcome {
            return;
        }
        let (index, mut previous) = (self.calls, self.calls.checked_sub(1));
        self.calls += 1;
        if call.thread != self.thread {
            self.last_calls.extend(previous.map(|previous| (self.thread, previous)));
            self.thread = call.thread;
            previous = self.last_calls.get(&call.thread).copied();
        }
        for role in &call.definition().roles {
            match role {
                Role::Error => {
                    self.links.extend(previous.map(Link::Follows));
                    self.failed.extend(previous.map(|previous| previous..previous + 1));
                }
                Role::PushGroup => self.groups.entry(call.receiver).or_default().push(index),
                Role::PopGroup => {
                    let push = self.groups.get_mut(&call.receiver).and_then(Vec::pop);
                    self.links.extend(push.map(Link::Follows));
                }
                Role::Drop => _ = self.groups.remove(&call.receiver),
                _ => {}
            }
        }
    }

    fn finish(self) -> Graph {
        // An open scope hides errors just as well.
        let open = self.scopes.into_open().into_iter().map(|(_, first)| first..usize::MAX);
        let scopes = self.caught.into_iter().chain(open).collect();
        Graph { links: self.all, calls: self.calls, failed: self.failed, scopes }
    }
}

fn part_of(call: &Call, effects: &[(u64, Effect)]) -> Part {
    let command = call.definition();
    let has = |wanted| effects.iter().any(|(_, effect)| *effect == wanted);
    match () {
        () if call.is_outcome => Part::Outcome,
        () if command.is(Role::Error) => Part::Error,
        () if command.is(Role::Poll) && has(Effect::Within) => Part::Follower,
        () if command.is(Role::Poll) => Part::Poll,
        () if command.is(Role::Drop) || has(Effect::Closes) => Part::Follower,
        () => Part::Work,
    }
}
