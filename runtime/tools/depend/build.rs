//! Finding the links of each call, by running the model over the trace.

use std::ops::Range;

use anyhow::{Result, ensure};
use apic_record::state::Effect;
use foldhash::{HashMap, HashSet};
use indicatif::ProgressBar;
use rangemap::RangeSet;

use super::assume::Assumptions;
use super::link::{Link, Links};
use super::{Graph, Part};
use crate::mentions::Mentions;
use crate::model::{NewModel, Run};
use crate::progress::tick;
use crate::schema::Role;
use crate::scopes::Scopes;
use crate::{Call, Trace};

/// Enough for over 100 million calls. A small crafted file can hold more.
const MAX_SIZE: usize = 1 << 31;

impl Graph {
    /// The graph of the calls up to `last`, and of the errors reported right after it.
    ///
    /// Of a call that states no effect, the [worst](Assumptions) is assumed.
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
    assumptions: Assumptions,
    /// By thread, the records that wait for its next call.
    preludes: HashMap<u32, Vec<usize>>,
    /// The threads that have made a call, within which their events may come.
    callers: HashSet<u32>,
    /// The links of the current record.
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
        self.assumptions = Assumptions::new(trace.schema(), model.is_some());
        let mentions = Mentions::new(trace.schema());
        let (mut calls, mut outcomes_due) = (trace.calls(), 0_u64);
        let mut is_past = false;
        while let Some(call) = calls.next_call()? {
            let (command, is_sequel) = (call.definition(), self.is_sequel(&call));
            if call.index <= last && command.outcome.is_some() {
                outcomes_due = if call.is_outcome { outcomes_due - 1 } else { outcomes_due + 1 };
            } else if call.index > last
                && outcomes_due == 0
                && !command.is(Role::Error)
                && !is_sequel
            {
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
            match () {
                () if part == Part::Error || command.is(Role::Drop) => {}
                () if is_stated && !command.is(Role::Opaque) => {
                    self.assumptions.beside(&call, effects, &mut self.links);
                }
                () => self.assumptions.the_worst(&call, &mut self.links),
            }
            let part = if is_sequel { Part::Error } else { part };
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

    /// Whether a record stays or goes with the one before it, as a callback does with its call.
    fn is_sequel(&self, call: &Call) -> bool {
        let is = |role| call.definition().is(role);
        let is_callback = is(Role::Event) && is(Role::Opaque) && !is(Role::Poll);
        !call.is_outcome && (is(Role::Sequel) || is_callback && self.callers.contains(&call.thread))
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
        if self.is_sequel(call) {
            self.links.extend(previous.map(Link::Follows));
        } else if call.definition().is(Role::Prelude) {
            self.preludes.entry(call.thread).or_default().push(index);
        } else if !call.definition().is(Role::Event) {
            self.callers.insert(call.thread);
            let preludes = self.preludes.remove(&call.thread).unwrap_or_default();
            self.links.extend(preludes.into_iter().map(Link::Follows));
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
