//! Matching the errors that a replay raised with those that the trace holds, by their place.
//!
//! An error is recorded right after the call that raised it or, if a scope caught it, after the
//! call that ends the scope. A scope keeps only its first error, so it stands for any number.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use foldhash::HashMap;
use indexmap::IndexSet;

use super::{Finding, Kind};
use crate::schema::Role;
use crate::scopes::Scopes;
use crate::{NewModel, Run, Trace};

/// How many new errors, and how many missing ones, are described.
const MAX_DESCRIBED: usize = 10;

/// How many different messages are kept.
const MAX_MESSAGES: usize = 4096;

/// The errors of a replay.
#[derive(Default)]
pub(crate) struct Raised {
    /// By thread and index.
    calls: BTreeMap<(u32, u64), Failure>,
    /// Commands and messages.
    texts: IndexSet<(String, String)>,
}

struct Failure {
    count: u64,
    text: Option<usize>,
}

/// How the errors of a replay differ from the recorded ones.
#[derive(Default)]
pub(crate) struct Comparison {
    pub new: u64,
    pub missing: u64,
    pub unchecked: u64,
    pub first: Vec<Finding>,
}

/// Calls of one thread, of which some raised an error in the recorded run.
struct Stretch {
    thread: u32,
    calls: Range<u64>,
    /// The last of them that the program made, and its command.
    last: (u64, u16),
    /// The call in which the thread's latest callback ran. The calls since may be that callback's.
    host: Option<u64>,
    /// The index of the record of the error.
    report: u64,
}

#[derive(Default)]
struct Recorded {
    uncaught: Vec<Stretch>,
    /// In the order in which the scopes end.
    caught: Vec<Stretch>,
    /// The thread and first call of each scope that never ends.
    open: Vec<(u32, usize)>,
}

impl Raised {
    pub fn add(&mut self, error: &Finding) {
        let text = (error.command.clone(), error.message.clone());
        let has_room = self.texts.len() < MAX_MESSAGES;
        let text = self
            .texts
            .get_index_of(&text)
            .or_else(|| has_room.then(|| self.texts.insert_full(text).0));
        self.calls
            .entry((error.thread, error.index))
            .or_insert(Failure { count: 0, text })
            .count += 1;
    }

    /// Whether the call of this finding raised any.
    pub fn has(&self, finding: &Finding) -> bool {
        self.calls.contains_key(&(finding.thread, finding.index))
    }

    /// Takes out the errors of that call, and says whether it had any.
    pub fn take(&mut self, finding: &Finding) -> bool {
        self.calls.remove(&(finding.thread, finding.index)).is_some()
    }

    /// A recorded error can be missing only if all of its place lies before call `required`.
    pub fn compare(&self, trace: &Trace, model: NewModel, required: u64) -> Result<Comparison> {
        let recorded = Recorded::of(trace, model)?;
        let mut left: BTreeSet<_> = self.calls.keys().copied().collect();
        let mut missing = Vec::new();
        for place in &recorded.uncaught {
            left.extract_if(place.keys(), |_| true).for_each(drop);
            missing.extend(self.calls.range(place.keys()).next().is_none().then_some(place));
        }
        // A call that fails may run its callback first, and raise its error after that one's calls.
        missing.retain(|place| !place.host.is_some_and(|host| left.remove(&(place.thread, host))));
        let mut is_met: Vec<_> = (recorded.caught.iter())
            .map(|place| left.extract_if(place.keys(), |_| true).count() > 0)
            .collect();
        // Some libraries' scopes also catch the errors of other threads.
        let mut left: BTreeMap<_, _> = left.into_iter().map(|(thread, at)| (at, thread)).collect();
        for (place, is_met) in recorded.caught.iter().zip(&mut is_met).filter(|it| !*it.1) {
            *is_met = left.extract_if(place.calls.clone(), |_, _| true).count() > 0;
            missing.extend((!*is_met).then_some(place));
        }
        missing.retain(|place| place.last.0 < required);
        missing.sort_by_key(|place| place.report);

        let mut comparison = Comparison { missing: missing.len() as u64, ..Comparison::default() };
        let first_open = recorded.open.first().map_or(u64::MAX, |(_, first)| *first as u64);
        for (index, thread) in left {
            let Failure { count, text } = self.calls[&(thread, index)];
            if index > first_open {
                comparison.unchecked += count;
                continue;
            }
            comparison.new += count;
            if let Some(text) = text.filter(|_| comparison.first.len() < MAX_DESCRIBED) {
                let (command, message) = self.texts[text].clone();
                comparison.first.push(Finding { kind: Kind::New, index, thread, command, message });
            }
        }
        for place in missing.into_iter().take(MAX_DESCRIBED) {
            comparison.first.push(place.describe(trace)?);
        }
        Ok(comparison)
    }
}

/// Where each recorded error was raised.
pub(crate) struct Places(Recorded);

impl Places {
    pub fn of(trace: &Trace, model: NewModel) -> Result<Self> {
        Recorded::of(trace, model).map(Self)
    }

    /// The records that may be of this raised error, the likeliest first.
    pub fn records_of(&self, error: &Finding) -> impl Iterator<Item = u64> {
        let (Recorded { uncaught, caught, .. }, key) = (&self.0, (error.thread, error.index));
        let own = uncaught.iter().chain(caught).filter(move |it| it.keys().contains(&key));
        let hosted = uncaught.iter().filter(move |it| it.host == Some(key.1));
        let shared = caught.iter().filter(move |it| it.calls.contains(&key.1));
        own.chain(hosted).chain(shared).map(|place| place.report)
    }
}

impl Stretch {
    fn keys(&self) -> Range<(u32, u64)> {
        (self.thread, self.calls.start)..(self.thread, self.calls.end)
    }

    fn describe(&self, trace: &Trace) -> Result<Finding> {
        let message = trace.with_call(self.report, crate::show::message)?;
        let message = message.transpose()?.unwrap_or_default();
        let (index, command) = self.last;
        let command = trace.schema().commands[usize::from(command)].name.clone();
        Ok(Finding { kind: Kind::Missing, index, thread: self.thread, command, message })
    }
}

impl Recorded {
    fn of(trace: &Trace, model: NewModel) -> Result<Self> {
        let (mut recorded, mut scopes) = (Self::default(), Scopes::default());
        let (mut model, mut calls) = (Run::new(model)?, trace.calls());
        // By thread, its last call at each depth of callbacks.
        let mut latest = HashMap::<u32, Vec<(u64, u16)>>::default();
        let mut hosts = HashMap::default();
        // A replay that stops early may never meet damage that lies further on.
        while let Ok(Some(call)) = calls.next_call() {
            // A body that fails states fewer effects, and the error then counts as uncaught.
            let _ = model.step(&call);
            let scope = scopes.observe(&call, model.effects());
            let (command, depth) = (call.definition(), usize::from(call.depth));
            if call.is_outcome {
                continue;
            }
            let (latest, this) =
                (latest.entry(call.thread).or_default(), (call.index, call.command));
            if command.is(Role::Event) && !command.is(Role::Error) {
                hosts.extend(latest.last().map(|(index, _)| (call.thread, *index)));
                continue;
            }
            if !command.is(Role::Error) {
                latest.resize(depth, this);
                latest.push(this);
                continue;
            }
            // Inside a call that has yet to return, it may be that call's error or a callback's.
            let last = latest.last().copied().unwrap_or(this);
            let around = depth.checked_sub(1).and_then(|at| latest.get(at)).unwrap_or(&last);
            let first = scope.as_ref().map_or(around.0, |scope| scope.start as u64);
            let (thread, report) = (call.thread, call.index);
            let place = Stretch {
                thread,
                calls: first..report + 1,
                last,
                host: hosts.get(&thread).copied(),
                report,
            };
            if scope.is_some() { &mut recorded.caught } else { &mut recorded.uncaught }.push(place);
        }
        recorded.open = scopes.into_open();
        Ok(recorded)
    }
}
