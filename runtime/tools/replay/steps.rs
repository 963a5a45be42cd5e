//! A replay that goes only as far as it is told to, and can then go on.

use anyhow::{Context, Result};

use super::judge::Judge;
use super::shortfall::Shortfalls;
use super::{Outputs, Replayer, Report};
use crate::schema::Role;
use crate::{Call, Calls, NewModel, Trace};

/// Sees each call before it is made, and says whether to make more after it.
pub type Observer<'o> = &'o dyn Fn(&Call) -> bool;

pub struct Steps<'t> {
    calls: Calls<'t>,
    judge: Judge<'t>,
    observer: Observer<'t>,
    outputs: Outputs,
    /// What ends a frame in this trace.
    frame_end: Role,
    /// The frame of the next call.
    frame: u64,
}

impl<'t> Steps<'t> {
    pub fn new(trace: &'t Trace, model: NewModel, observer: Observer<'t>) -> Self {
        let frame_end = trace.frame_end();
        let judge = Judge::new(trace, model, 0, Vec::new());
        Self {
            calls: trace.calls(),
            judge,
            observer,
            outputs: Outputs::default(),
            frame_end,
            frame: 0,
        }
    }

    /// Keeps it from noting the features and limits that its device lacks.
    pub fn hush(&mut self) {
        self.judge.shortfalls = Shortfalls::silent();
    }

    /// Makes the calls before the frame `end`. Gives false if the observer stopped it sooner.
    pub fn run_to(&mut self, end: u64, replayer: &mut dyn Replayer) -> Result<bool> {
        while self.frame < end
            && let Some(call) = self.calls.next_call()?
        {
            let goes_on = (self.observer)(&call);
            self.judge.begin(&call, &mut self.outputs);
            let made = replayer.call(&call, &mut self.outputs);
            self.judge.take(&mut self.outputs)?;
            made.with_context(|| call.to_string())?;
            let ends = !call.is_outcome && call.definition().is(self.frame_end);
            self.frame = self.frame.max(call.frame + u64::from(ends));
            if !goes_on {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// How the calls so far have gone. Errors are compared with the recorded ones only at the end.
    pub fn report(&self) -> &Report {
        &self.judge.report
    }

    /// Ends a replay that has made every call.
    pub fn finish(&mut self, replayer: &mut dyn Replayer) -> Result<&Report> {
        replayer.finish(&mut self.outputs).context("after the last call")?;
        self.judge.take(&mut self.outputs)?;
        self.judge.finish(replayer, u64::MAX)?;
        Ok(&self.judge.report)
    }
}
