//! The loop that makes the calls.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow};

use super::judge::Judge;
use super::shortfall::Shortfalls;
use super::{Listener, Outputs, Replayer, Report, Route, Saved, Stage, Step, Wanted};
use crate::schema::Role;
use crate::{NewModel, Trace};

/// A replay that has not started.
pub struct Replay<'r> {
    trace: &'r Trace,
    model: NewModel,
    listeners: Vec<&'r mut dyn Listener>,
    /// How many of them, from the first, follow each call.
    followers: usize,
    /// Whether an earlier replay has given the notes that this one would.
    pub(crate) is_repeat: bool,
    pub(crate) route: Route,
    /// How far, out of 255, a channel or a byte may be from the one that the trace kept.
    pub tolerance: u8,
    /// The object whose contents [`Self::run`] gives.
    pub saved_object: Option<Wanted>,
}

impl<'r> Replay<'r> {
    /// The model runs only to explain a difference or to place errors.
    pub fn new(trace: &'r Trace, model: NewModel) -> Self {
        let route = Route::plainly_to(u64::MAX);
        Self {
            trace,
            model,
            listeners: Vec::new(),
            followers: 0,
            is_repeat: false,
            route,
            tolerance: 0,
            saved_object: None,
        }
    }

    /// Adds a listener, which hears of everything after those that were added before it.
    pub fn listen(&mut self, listener: &'r mut dyn Listener) {
        self.listeners.insert(self.followers, listener);
        self.followers += 1;
    }

    /// Adds a listener that hears only of pictures and findings, and so costs a call nothing.
    pub fn tell(&mut self, listener: &'r mut dyn Listener) {
        self.listeners.push(listener);
    }

    /// Makes the calls on the replayer that `start` gives.
    ///
    /// A panic in the library becomes an error that names the call. The process's panic hook is
    /// replaced meanwhile.
    pub fn run(
        self,
        start: impl FnOnce() -> Result<Box<dyn Replayer>>,
    ) -> Result<(Report, Option<Saved>)> {
        let Self { trace, model, listeners, followers, is_repeat, route, tolerance, saved_object } =
            self;
        let (mut judge, mut replayer) = (Judge::new(trace, model, tolerance, listeners), None);
        if is_repeat {
            judge.shortfalls = Shortfalls::silent();
        }
        let replayed = catch_panic(|| {
            let replayer = replayer.insert(start()?).as_mut();
            let wanted = saved_object.as_ref();
            wanted.inspect(|wanted| replayer.will_save(wanted));
            drive(trace, &route, wanted.map(|wanted| wanted.id), replayer, &mut judge, followers)?;
            wanted.map(|it| replayer.save(it).context("cannot save the object")).transpose()
        });
        let replayed = replayed.unwrap_or_else(|message| {
            Err(anyhow!("the library panicked: {message}").context(judge.place()))
        });
        if replayed.is_err() {
            // The library may be in no state to release anything.
            std::mem::forget(replayer.take());
        }
        let saved = replayed?;
        catch_panic(|| drop(replayer))
            .map_err(|message| anyhow!("the library panicked after the last call: {message}"))?;
        Ok((judge.report, saved))
    }
}

fn drive(
    trace: &Trace,
    route: &Route,
    saved_object: Option<u64>,
    replayer: &mut dyn Replayer,
    judge: &mut Judge,
    followers: usize,
) -> Result<()> {
    let is_error: Vec<_> = trace.schema().commands.iter().map(|c| c.is(Role::Error)).collect();
    let (mut calls, mut awaits_outcome) = (trace.calls(), false);
    let outputs = &mut Outputs::default();
    // The first call that is not made as it was recorded.
    let mut altered = if route.last_args.is_some() { route.last } else { u64::MAX };
    while let Some(mut call) = calls.next_call()? {
        let mut step = Step::Make;
        if call.index == route.last {
            awaits_outcome = !call.is_outcome && call.definition().outcome.is_some();
            let args = route.last_args.as_deref().filter(|_| !call.is_outcome);
            call = call.with_args(args.unwrap_or(call.args));
        } else if call.index > route.last && !awaits_outcome && !is_error[usize::from(call.command)]
        {
            step = Step::Stop;
        } else if !route.skipped.is_empty() && route.skipped.contains(&call.index) {
            step = Step::Skip;
        }
        if saved_object == Some(call.receiver) && call.definition().is(Role::Drop) {
            continue;
        }
        if step == Step::Make {
            for listener in &mut judge.listeners[..followers] {
                step = step.max(listener.before(&call, &mut Stage { replayer })?);
            }
        }
        if step != Step::Make {
            altered = altered.min(call.index);
            if step == Step::Stop { break } else { continue }
        }
        judge.begin(&call, outputs);
        let made = replayer.call(&call, outputs);
        if !outputs.given.is_empty() {
            judge.take(outputs)?;
        }
        made.with_context(|| call.to_string())?;
        for listener in &mut judge.listeners[..followers] {
            listener.after(&call, &mut Stage { replayer })?;
        }
    }
    replayer.finish(outputs).context("after the last call")?;
    judge.take(outputs)?;
    judge.finish(replayer, altered)
}

/// Runs `work`, giving the message of its first panic in place of the usual report.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    let message = Arc::new(OnceLock::new());
    let (slot, thread) = (message.clone(), std::thread::current().id());
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        // A second panic aborts the process, so both must be told now.
        let is_ours = std::thread::current().id() == thread;
        if !is_ours || slot.set(info.payload_as_str().unwrap_or("no message").to_owned()).is_err() {
            slot.get().into_iter().for_each(crate::progress::say);
            crate::progress::say(info);
        }
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(usual);
    result.map_err(|_| message.get().cloned().unwrap_or_default())
}
