//! Trying smaller and smaller traces.

use std::hash::BuildHasher;
use std::path::Path;

use anyhow::{Context, Result};
use foldhash::{HashSet, quality::FixedState};
use indicatif::ProgressBar;

use super::judge::{Fault, Judge};
use crate::depend::{Goal, Graph, Selection};
use crate::model::NewModel;
use crate::output::unwritable;
use crate::{Trace, progress};

pub(super) struct Search<'a> {
    /// The smallest trace that shows the fault, which is in `output` once `has_output`.
    best: Trace,
    graph: Graph,
    fault: Fault,
    /// For each of its calls, the index in the first trace.
    origins: Vec<usize>,
    has_output: bool,
    /// Whether the fault shows with nothing but what its call depends on.
    follows_effects: bool,
    /// The hashes of the sets of calls that did not show it.
    failed: HashSet<u64>,
    runs: u64,
    model: NewModel,
    judge: Judge<'a>,
    output: &'a Path,
    progress: ProgressBar,
}

impl<'a> Search<'a> {
    pub fn new(
        best: Trace,
        model: NewModel,
        fault: Fault,
        judge: Judge<'a>,
        output: &'a Path,
    ) -> Result<Self> {
        let graph = graph(&best, model, &fault)?;
        Ok(Self {
            origins: graph.all().indices().collect(),
            best,
            graph,
            fault,
            has_output: false,
            follows_effects: false,
            failed: HashSet::default(),
            runs: 1,
            model,
            judge,
            output,
            progress: progress::spinner(),
        })
    }

    /// Goes on until no single call can be removed.
    pub fn run(&mut self) -> Result<()> {
        self.follows_effects = true;
        if !self.attempt(self.without(&[]))? {
            self.follows_effects = false;
            if !self.attempt(self.without(&[]))? {
                return Ok(());
            }
        }
        let mut size = self.removable().len();
        while size > 1 {
            size = size.div_ceil(2).min(self.removable().len().div_ceil(2));
            self.sweep(size.max(1))?;
        }
        // A call that nothing seems to need may yet be the cause, and then blocks every slice.
        self.follows_effects = false;
        while self.sweep(1)? {}
        Ok(())
    }

    /// How many runs there were and, if the output was written, its calls and its fault.
    pub fn into_best(self) -> (u64, Option<(u64, Fault)>) {
        (self.runs, self.has_output.then(|| (self.best.call_count(), self.fault)))
    }

    /// Tries removing each run of `size` calls, the last first. Says whether any went.
    fn sweep(&mut self, size: usize) -> Result<bool> {
        let (mut removable, mut has_shrunk) = (self.removable(), false);
        while !removable.is_empty() {
            let run = removable.split_off(removable.len().saturating_sub(size));
            let reached = self.origins[run[0]];
            if self.attempt(self.without(&run))? {
                has_shrunk = true;
                removable = self.removable();
                removable.retain(|index| self.origins[*index] < reached);
            }
        }
        Ok(has_shrunk)
    }

    fn anchor(&self) -> Option<usize> {
        let index = self.fault.call.as_ref()?.0 as usize;
        (index < self.origins.len()).then_some(index)
    }

    /// The calls without which the call that shows the fault could still be made.
    fn removable(&self) -> Vec<usize> {
        let all = self.graph.all();
        let Some(anchor) = self.anchor() else { return all.indices().collect() };
        let required = self.graph.required_by(anchor);
        all.indices().filter(|index| *index < anchor && !required[*index]).collect()
    }

    fn without(&self, removed: &[usize]) -> Selection {
        let last = self.anchor().unwrap_or(usize::MAX);
        let rest =
            self.graph.without(|index| index > last || removed.binary_search(&index).is_ok());
        match self.anchor() {
            Some(anchor) if self.follows_effects => {
                self.graph.slice(&Goal::of(anchor..=anchor), rest).0
            }
            _ => rest,
        }
    }

    /// Takes these calls as the best so far, if they show the fault.
    fn attempt(&mut self, selection: Selection) -> Result<bool> {
        let origins: Vec<_> = selection.indices().map(|index| self.origins[index]).collect();
        if (self.has_output && origins.len() == self.origins.len())
            || self.anchor().is_some_and(|anchor| !selection.kept[anchor])
            || !self.failed.insert(FixedState::default().hash_one(&origins))
        {
            return Ok(false);
        }
        self.runs += 1;
        let calls = self.origins.len();
        self.progress.set_message(format!("{calls} calls left, run {}", self.runs));
        let path = self.judge.folder.join("candidate.trace");
        selection.write(&self.best, &path)?;
        let candidate = Trace::open_as_recorded(&path)?;
        let fault = self.judge.fault_of(&candidate)?;
        let Some(fault) = fault.filter(|fault| fault.repeats(&self.fault)) else {
            return Ok(false);
        };
        // This closes the output, which Windows may refuse to replace while it is open.
        self.best = candidate;
        std::fs::rename(&path, self.output).with_context(|| unwritable(self.output))?;
        let candidate = Trace::open_as_recorded(self.output)?;
        self.graph = graph(&candidate, self.model, &fault)?;
        (self.best, self.fault, self.origins, self.has_output) = (candidate, fault, origins, true);
        Ok(true)
    }
}

fn graph(trace: &Trace, model: NewModel, fault: &Fault) -> Result<Graph> {
    let last = fault.call.as_ref().map_or(u64::MAX, |(index, _)| *index);
    Graph::new(trace, model, last, &ProgressBar::hidden())
}
