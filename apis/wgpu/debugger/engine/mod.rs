//! The frame debugger: a replay that stops at a frame and answers questions about it.
//!
//! The recorded calls are made as they were, while [`follow`] notes what they encode. A [`frame`]
//! holds that, and what the frame found in each buffer and texture. [`answers`] run its steps again
//! on copies, so looking changes nothing that the replay will use. A *step* is a pass, a copy or an
//! upload, and the [`Bench`] holds the copies that steps are run again on.

mod answers;
mod follow;
mod frame;
// The compiler puts it here, so rustfmt cannot find it.
#[rustfmt::skip]
mod query;

use std::collections::HashSet;
use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result, ensure};
use apic_tools::replay::{Observer, Steps};
use apic_tools::texels::Texels;
use apic_tools::{NewModel, Trace};
use follow::Follower;
use frame::{Bench, Frame, Pipelines, Unkept};
use query::{At, Query};
use serde_json::{Value as Json, json};

use crate::glue::Options;

/// Answers queries about one trace.
pub struct Session<'t> {
    trace: &'t Trace,
    model: NewModel,
    options: Options,
    observer: Observer<'t>,
    /// How many frames before the latest one asked about stay at hand.
    nearby: u64,
    /// The textures of which a query needed more than the frames keep by themselves.
    watched: HashSet<u64>,
    bench: Option<Bench>,
    pipelines: Rc<Pipelines>,
    replay: Option<(Steps<'t>, Follower)>,
}

impl<'t> Session<'t> {
    /// Makes no call until the first query.
    pub fn new(
        trace: &'t Trace,
        model: NewModel,
        options: Options,
        observer: Observer<'t>,
        nearby: u64,
    ) -> Self {
        let (watched, bench, pipelines, replay) = Default::default();
        Self { trace, model, options, observer, nearby, watched, bench, pipelines, replay }
    }

    /// Answers a [`Query`].
    pub fn ask(&mut self, query: Json) -> Result<(Json, Option<Texels>)> {
        let query: Query = serde_json::from_value(query).context("the query is malformed")?;
        let answer = self.answer(query.clone());
        if let Some(Unkept(texture)) = answer.as_ref().err().and_then(|error| error.downcast_ref())
            && self.watched.insert(texture.id)
        {
            self.stop();
            return self.answer(query);
        }
        answer
    }

    fn answer(&mut self, query: Query) -> Result<(Json, Option<Texels>)> {
        let schema = self.trace.schema();
        let json = match query {
            Query::Locate { call } => json!(self.locate(call)?),
            Query::Outline { frame } => answers::outline(&*self.frame(frame)?, schema),
            Query::Uses { frame, objects } => answers::uses(&*self.frame(frame)?, schema, &objects),
            Query::Inspect { at, limit } => {
                self.look(at.frame, |bench| answers::inspect(bench, schema, at, limit))?
            }
            Query::Vertices { at, limit } => {
                self.look(at.frame, |bench| answers::vertices(bench, at, limit))?
            }
            Query::Picture { at, object, image, fit } => {
                let (json, texels) =
                    self.look(at.frame, |bench| answers::picture(bench, at, object, &image, fit))?;
                return Ok((json, Some(texels)));
            }
            Query::Coverage { at, fit } => {
                let texels = self.look(at.frame, |bench| answers::coverage(bench, at, fit))?;
                return Ok((Json::Null, Some(texels)));
            }
            Query::Pixel { at, object, image, pixel } => {
                self.look(at.frame, |it| answers::pixel(it, schema, at, object, &image, pixel))?
            }
            Query::Times { frame } => self.look(frame, answers::times)?,
            Query::Shader { modules, source, frame } => {
                self.edit(&modules, source, frame)?.into_iter().collect()
            }
            Query::Verdict { to_end } => self.verdict(to_end)?,
        };
        Ok((json, None))
    }

    fn look<T>(&mut self, frame: u64, look: impl FnOnce(&mut Bench) -> Result<T>) -> Result<T> {
        let (frame, pipelines) = (self.frame(frame)?, self.pipelines.clone());
        let bench = self.bench.take().filter(|bench| Rc::ptr_eq(&bench.frame, &frame));
        let bench = self.bench.insert(bench.unwrap_or_else(|| Bench::new(frame, pipelines)));
        bench.checked(look)
    }

    /// Gives what speaks against the edit, and in that case changes nothing.
    fn edit(
        &mut self,
        modules: &[u64],
        source: Option<String>,
        frame: Option<u64>,
    ) -> Result<Option<Json>> {
        if let Some(objection) = source.as_deref().and_then(answers::objection) {
            return Ok(Some(objection));
        }
        let frame = frame.filter(|_| source.is_some()).map(|it| self.frame(it)).transpose()?;
        self.bench = None;
        let undo = self.pipelines.swap(modules.iter().map(|it| (*it, source.clone())).collect());
        let Some(frame) = frame else { return Ok(None) };
        let live = Vec::from_iter(self.replay.iter().flat_map(|it| it.1.pipelines().cloned()));
        let tried = self.look(frame.number, |bench| answers::try_modules(bench, modules, &live));
        let Err(error) = tried else { return Ok(None) };
        self.bench = None;
        self.pipelines.swap(undo);
        Ok(Some(json!({ "message": format!("{error:#}"), "line": null, "column": null })))
    }

    /// Replays to the end of a frame, unless that is at hand.
    fn frame(&mut self, number: u64) -> Result<Rc<Frame>> {
        let count = self.trace.frame_count();
        ensure!(number <= count, "there is no frame {number}: the trace has {count}");
        if let Some((_, follower)) = &self.replay {
            if let Some(frame) = follower.frames.get(number) {
                return Ok(frame);
            } else if follower.frames.has_missed(number) {
                self.stop();
            }
        }
        let follower = self.advance(number.saturating_sub(self.nearby), number + 1)?;
        follower.end_frame(number);
        follower.frames.get(number).context("the frame was not kept")
    }

    /// Makes the calls before the frame `end`, and keeps the frames from `first` on.
    fn advance(&mut self, first: u64, end: u64) -> Result<&mut Follower> {
        // The bench uses some of the replay's own objects, which are about to change.
        self.bench = None;
        let (mut steps, mut follower) = match self.replay.take() {
            Some(replay) => replay,
            None => {
                self.pipelines.forget();
                let follower =
                    Follower::new(self.options.clone(), self.trace, self.watched.clone())?;
                let mut steps = Steps::new(self.trace, self.model, self.observer);
                if self.options.is_dry() {
                    steps.hush();
                }
                (steps, follower)
            }
        };
        follower.frames.keep_from(first);
        let has_arrived = steps.run_to(end, &mut follower)?;
        let (_, follower) = self.replay.insert((steps, follower));
        ensure!(has_arrived, "the replay was interrupted");
        Ok(follower)
    }

    fn stop(&mut self) {
        (self.bench, self.replay) = (None, None);
    }

    fn locate(&mut self, index: u64) -> Result<At> {
        let found = self.trace.with_call(index, |it| (it.frame, it.receiver, it.command))?;
        let absent =
            || format!("there is no call {index}: the trace has {}", self.trace.call_count());
        let (first, receiver, command) = found.with_context(absent)?;
        let command = &self.trace.schema().commands[usize::from(command)].name;
        let encoders = ["CommandEncoder.", "RenderPass.", "ComputePass.", "RenderBundleEncoder."];
        if !encoders.iter().any(|encoder| command.starts_with(encoder)) {
            let nothing = || format!("nothing has run in frame {first} by call {index}");
            return self.frame(first)?.last_run_by(index).with_context(nothing);
        }
        for number in first..=self.trace.frame_count() {
            if let Some(at) = self.frame(number)?.last_encoded_by(receiver, index) {
                return Ok(at);
            }
        }
        Err(apic_tools::anyhow::anyhow!("call {index} ({command}) is never submitted"))
    }

    fn verdict(&mut self, to_end: bool) -> Result<Json> {
        if to_end {
            self.advance(u64::MAX, u64::MAX)?;
        }
        let report = match &mut self.replay {
            Some((steps, follower)) if to_end => steps.finish(follower)?.clone(),
            Some((steps, _)) => steps.report().clone(),
            None => Default::default(),
        };
        let doubt = self.replay.as_ref().and_then(|(_, follower)| follower.first_doubt.clone());
        if to_end {
            self.stop();
        }
        Ok(json!({
            "is_faithful": report.is_faithful(self.options.best_effort),
            "matched": report.matched,
            "mismatched": report.mismatched,
            "doubt": doubt.as_deref(),
            "text": report.to_string(),
        }))
    }
}
