//! Finding a trace's frames and errors, and choosing the calls that fit on a page.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::progress::{bar, tick};
use crate::schema::Role;
use crate::show::{message, printable};
use crate::{Ending, Exit, Panic, Trace};

/// How many calls a page lists, apart from those that make the objects which they use.
const MAX_CALLS: usize = 40_000;

/// How many problems a page tells of, and how much of each one's message.
pub(super) const MAX_PROBLEMS: usize = 200;
const MAX_MESSAGE: usize = 8000;

/// This many problems come with the calls that lead up to them and a few that follow.
const PROBLEMS_IN_CONTEXT: usize = 10;
const CALLS_BEFORE: u64 = 1900;
const CALLS_AFTER: u64 = 100;

/// An error, a mismatch or the end of a replay.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Problem {
    pub call: u64,
    pub kind: String,
    pub message: String,
    /// The encoded call behind an error that was raised only later.
    pub cause: Option<u64>,
}

/// A problem that the replay met.
#[derive(Serialize, Deserialize)]
pub(super) struct Met {
    pub problem: Problem,
    /// The records of the errors that the program met at the same place, the likeliest first.
    pub records: Vec<u64>,
}

impl Problem {
    pub fn new(call: u64, kind: &str, message: &str) -> Self {
        let message = printable(message.trim()).chars().take(MAX_MESSAGE).collect();
        Self { call, kind: kind.to_owned(), message, cause: None }
    }

    /// Libraries word the start of one message in several ways.
    fn gist(&self) -> &str {
        self.message.lines().last().unwrap_or_default().trim()
    }
}

#[derive(Serialize)]
pub(super) struct Frame {
    number: u64,
    pub calls: Range<u64>,
    /// How long it took the recorded program.
    #[serde(skip_serializing_if = "Option::is_none")]
    ms: Option<f64>,
}

/// What one reading of the trace finds.
#[derive(Default)]
pub(super) struct Outline {
    /// The first call of each frame, and then the number of calls that can be read.
    starts: Vec<u64>,
    /// When each frame ended, if the trace says.
    ends: Vec<Option<Duration>>,
    problems: Vec<Problem>,
    problem_count: u64,
    /// Why the rest of the trace cannot be read.
    pub damage: Option<String>,
}

impl Outline {
    pub fn of(trace: &Trace) -> Result<Self> {
        let is_error: Vec<_> = trace.schema().commands.iter().map(|c| c.is(Role::Error)).collect();
        let (mut outline, mut calls, mut count) = (Self::default(), trace.calls(), 0);
        let progress = bar("reading", trace.call_count());
        loop {
            let call = match calls.next_call() {
                Ok(Some(call)) if call.is_outcome => continue,
                Ok(Some(call)) => call,
                Ok(None) => break,
                Err(error) if count == 0 => return Err(error),
                Err(error) => {
                    outline.damage = Some(format!("Only {count} calls are whole: {error:#}"));
                    break;
                }
            };
            tick(&progress, call.index);
            count = call.index + 1;
            if call.frame >= outline.starts.len() as u64 {
                outline.starts.push(call.index);
                outline.ends.push(None);
            }
            if let Some((time, end)) = call.time().zip(outline.ends.last_mut()) {
                *end = Some(time).filter(|_| call.frame < trace.frame_count());
            }
            if is_error[usize::from(call.command)] {
                outline.problem_count += 1;
                if outline.problems.len() < MAX_PROBLEMS {
                    outline.problems.push(Problem::new(
                        call.index,
                        "Recorded error",
                        &message(&call)?,
                    ));
                }
            }
        }
        outline.starts.push(count);
        if let Some(damage) = &outline.damage {
            outline.problems.push(Problem::new(count - 1, "The trace is damaged", damage));
            outline.problem_count += 1;
        }
        if let Some(problem) = count.checked_sub(1).and_then(|last| outline.ending(trace, last)) {
            outline.problems.push(problem);
            outline.problem_count += 1;
        }
        Ok(outline)
    }

    /// How the program ended, if that was badly and not by an error that is listed already.
    fn ending(&self, trace: &Trace, last: u64) -> Option<Problem> {
        let is_listed = |panic: &Panic| {
            let message = printable(&panic.message);
            self.problems.iter().any(|it| !it.message.is_empty() && message.contains(&it.message))
        };
        let (kind, message) = match trace.exit() {
            Some(Exit::Panic(panics)) if panics.iter().all(is_listed) => return None,
            Some(exit @ Exit::Panic(_)) => ("The program panicked", format!("It ended by {exit}")),
            _ if *trace.ending() != Ending::Unfinished || trace.is_live() => return None,
            exit => {
                let how =
                    exit.map_or("crashed or was killed".into(), |it| format!("ended by {it}"));
                (
                    "The trace ends",
                    format!("This is the last call that the program began before it {how}."),
                )
            }
        };
        Some(Problem::new(last, kind, &message))
    }

    /// The recorded problems with those that a replay met, and how many there are in all. A replay
    /// knows the call that raised an error, which the trace only follows.
    pub fn problems_with(&self, met: &[Met]) -> (Vec<Problem>, u64) {
        let (mut recorded, mut count) = (self.problems.clone(), self.problem_count);
        let mut problems = Vec::new();
        for Met { problem, records } in met {
            let mut problem = problem.clone();
            let placed =
                records.iter().filter_map(|it| recorded.iter().position(|known| known.call == *it));
            // Of several at one place, the one with the same message is likelier.
            match placed.min_by_key(|at| recorded[*at].gist() != problem.gist()) {
                Some(at) => {
                    let known = recorded.remove(at);
                    problem.kind = format!("{}, raised again on replay", known.kind);
                    problem.message = match known.gist() == problem.gist() {
                        true => known.message,
                        false => format!("{}\n\nOn replay: {}", known.message, problem.message),
                    };
                }
                None => count += 1,
            }
            problems.push(problem);
        }
        problems.append(&mut recorded);
        problems.sort_by_key(|problem| problem.call);
        (problems, count)
    }

    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        self.starts.windows(2).zip(&self.ends).enumerate().map(|(number, (calls, end))| {
            let start = number.checked_sub(1).map_or(Some(Duration::ZERO), |it| self.ends[it]);
            let time = end.zip(start).and_then(|(end, start)| end.checked_sub(start));
            let ms = time.map(|time| time.as_micros() as f64 / 1e3);
            Frame { number: number as u64, calls: calls[0]..calls[1], ms }
        })
    }

    /// The first call of this call's frame.
    pub fn frame_start(&self, call: u64) -> u64 {
        let earlier = &self.starts[..self.starts.partition_point(|start| *start <= call)];
        earlier.last().copied().unwrap_or_default()
    }

    /// The calls to list. Of frames with too many, these are the first, the last, and
    /// those around the first problems.
    pub fn choose(&self, frames: &RangeInclusive<u64>, problems: &[Problem]) -> BTreeSet<u64> {
        let count = self.call_count();
        let start_of = |frame: u64| self.starts.get(frame as usize).copied().unwrap_or(count);
        let (start, end) = (start_of(*frames.start()), start_of(frames.end().saturating_add(1)));
        let causes = problems.iter().filter_map(|problem| problem.cause);
        let problems = problems.iter().map(|problem| problem.call).filter(|&call| call < count);
        let mut chosen = BTreeSet::from_iter(problems.clone().chain(causes));
        for call in problems.filter(|call| (start..end).contains(call)).take(PROBLEMS_IN_CONTEXT) {
            chosen
                .extend(call.saturating_sub(CALLS_BEFORE).max(start)..end.min(call + CALLS_AFTER));
        }
        let outside = chosen.iter().filter(|call| !(start..end).contains(call)).count();
        let from_both_ends = (start..end).zip((start..end).rev()).flat_map(|(a, b)| [a, b]);
        for call in from_both_ends.take((end - start) as usize) {
            if chosen.len() - outside == MAX_CALLS {
                break;
            }
            chosen.insert(call);
        }
        chosen
    }

    /// How many calls can be read.
    pub fn call_count(&self) -> u64 {
        self.starts.last().copied().unwrap_or_default()
    }
}
