//! A replayer that also notes what each object is and what each submission holds.

mod catalog;
mod commands;
mod decode;
mod discards;
mod encoders;
mod objects;
mod pipelines;
mod shaders;
mod touches;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use apic_record::Decoder;
use apic_tools::anyhow::Result;
use apic_tools::{Call, Outputs, Panic, Replayer, Trace};
pub use catalog::Catalog;
pub use commands::*;
use decode::texel_place;
pub use discards::{Finished, Memory, Submission};
use encoders::{Commands, Encoders, origin};
pub use objects::*;
pub use pipelines::*;
pub use shaders::*;
pub use touches::*;

use super::frame::Frames;
use crate::glue::{self, Options, context};
use crate::read;

pub struct Follower {
    pub frames: Frames,
    /// The first of the [doubts](Submission::doubts) so far.
    pub first_doubt: Option<Rc<str>>,
    encoders: Encoders,
    catalog: Catalog,
    /// The buffer of each staged write.
    staged: HashMap<u64, Rc<Resource>>,
    replayer: glue::Replayer,
}

impl Follower {
    /// Keeps all of each `watched` texture, as each frame finds it.
    pub fn new(options: Options, trace: &Trace, watched: HashSet<u64>) -> Result<Self> {
        let mut replayer = glue::Replayer::new(options, trace)?;
        replayer.session.is_all_readable = true;
        replayer.session.extra_features = wgpu::Features::TIMESTAMP_QUERY;
        let (frames, (encoders, catalog, staged)) = (Frames::new(watched), Default::default());
        Ok(Self { frames, first_doubt: None, encoders, catalog, staged, replayer })
    }

    /// Closes a frame whose last call has been made.
    pub fn end_frame(&mut self, number: u64) {
        self.frames.enter(number + 1, &self.catalog);
    }

    /// The pipelines that are alive at this point of the replay.
    pub fn pipelines(&self) -> impl Iterator<Item = &Rc<Pipeline>> {
        self.catalog.pipelines.all()
    }

    /// Warns the frames of what a call is about to change. Gives the commands that it will run.
    fn before(&mut self, call: &Call<'_>, name: (&str, &str)) -> Result<Vec<Finished>> {
        let (input, this, known) = (&mut call.decoder(), call.receiver, &self.catalog);
        let changed = match name {
            ("Queue", "submit") => {
                let lists = input.list(Decoder::handle)?;
                return Ok(lists
                    .iter()
                    .filter_map(|id| self.encoders.finished.remove(id))
                    .collect());
            }
            ("Queue", "write_texture") => {
                let cx = context!(self.replayer);
                let (to, data) = (texel_place(input, known, cx)?, input.bytes()?);
                let data = if self.frames.is_keeping() { data.to_vec() } else { Vec::new() };
                let from = (data, read::texel_copy_buffer_layout(input, cx)?);
                let upload = Transfer::Upload(from, to, read::extent3d(input, cx)?);
                return Ok(vec![Finished::now(vec![(origin(call), Command::Transfer(upload))])]);
            }
            ("Queue", "write_buffer_with") => {
                let (buffer, ..) =
                    (known.buffers.get(input.handle()?)?, input.u64()?, input.u64()?);
                self.staged.insert(input.handle()?, buffer);
                None
            }
            ("QueueWriteBuffer", _) => self.staged.remove(&this),
            ("Queue", "write_buffer") => known.buffers.get(input.handle()?).ok(),
            ("Queue", "present") => known.textures.get(input.handle()?).ok(),
            ("Buffer", "destroy" | "write_mapped") => known.buffers.get(this).ok(),
            ("Texture", "destroy" | "discard") => known.textures.get(this).ok(),
            _ => None,
        };
        changed.iter().for_each(|resource| self.frames.will_change(resource));
        Ok(Vec::new())
    }

    fn note_run(&mut self, submission: Submission) {
        self.first_doubt = self.first_doubt.take().or(submission.doubts.values().next().cloned());
        submission.apply();
    }

    /// Gives a failed encoder's commands a place in the frame, as it may never be submitted.
    fn list_failed(&mut self, finish: &Call<'_>) {
        let commands = self.encoders.lists.remove(&finish.receiver).unwrap_or_default();
        if let Ok(gpu) = self.catalog.gpu(finish.receiver) {
            self.frames.add_refused(finish.index, &gpu, commands);
        }
    }

    /// Adds to the replay's encoder what the debugger needs after a copy or a resolve.
    fn follow_transfer(&mut self, call: &Call<'_>) {
        let last = self.encoders.lists.get(&call.receiver).and_then(|commands| commands.last());
        let Some((_, Command::Transfer(transfer))) = last.filter(|it| it.0.index == call.index)
        else {
            return;
        };
        let Ok(encoder) = self.replayer.encoders.command_encoder.get_mut(call.receiver) else {
            return;
        };
        if let Transfer::Queries(kept, (to, offset)) = transfer
            && let Some(resolved) = to.real.buffer()
        {
            // A query set cannot be copied, and its queries may be written again at any time.
            encoder.copy_buffer_to_buffer(resolved, *offset, kept, 0, kept.size());
        } else if transfer.ends().0.is_some_and(|source| !source.resource.is_source) {
            // The debugger lets every object be copied from, so wgpu would miss the program's
            // mistake. Popping a group that was never pushed makes the encoder invalid instead.
            encoder.pop_debug_group();
        }
    }
}

impl Replayer for Follower {
    fn call(&mut self, call: &Call<'_>, outputs: &mut Outputs) -> Result<()> {
        let name @ (ty, method) = call.definition().name.split_once('.').unwrap_or_default();
        self.frames.enter(call.frame, &self.catalog);
        if name == ("Device", "destroy") && self.frames.is_keeping() {
            // The kept frames still need it. Nothing that it is given from here on counts as run.
            let destroyed = self.catalog.gpu(call.receiver).ok();
            self.catalog.gpus.retain(|_, gpu| !destroyed.iter().any(|it| Rc::ptr_eq(it, gpu)));
            return Ok(());
        }
        // What cannot be followed names an invalid object, and wgpu will refuse it.
        let lists = self.before(call, name).unwrap_or_default();
        let gpu = (!lists.is_empty()).then(|| self.catalog.gpu(call.receiver).ok()).flatten();
        let plan = gpu.map(|gpu| {
            let (submission, commands) = Submission::of(call.index, lists);
            (self.frames.plan(&submission, gpu, commands), submission)
        });
        self.replayer.call(call, outputs)?;
        let is_refused = outputs.has_error();
        let counts = !is_refused || self.replayer.options.is_dry();
        if let Some((steps, submission)) = plan {
            self.frames.add(steps, !is_refused);
            if counts {
                self.note_run(submission);
            }
        } else if !counts && name == ("CommandEncoder", "finish") {
            self.list_failed(call);
        }
        let cx = context!(self.replayer);
        if method == "drop" {
            self.catalog.forget(ty, call.receiver);
        } else if counts {
            let _ = self.catalog.follow(call, ty, method, cx);
        }
        let is_followed = self.encoders.follow(call, name, &self.catalog, cx).is_ok();
        if is_followed && ty == "CommandEncoder" {
            self.follow_transfer(call);
        }
        self.replayer.arena.reset();
        Ok(())
    }

    fn finish(&mut self, outputs: &mut Outputs) -> Result<()> {
        self.replayer.finish(outputs)
    }

    fn is_librarys(&self, panic: &Panic) -> bool {
        self.replayer.is_librarys(panic)
    }
}
