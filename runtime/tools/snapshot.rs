//! Snapshots: contents that a replay reads, and that a trimmed trace holds in place of history.

use std::path::Path;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use indicatif::ProgressBar;

use crate::data::{Data, NewCall};
use crate::depend::{Needed, Selection};
use crate::mentions::{Mention, Mentions};
use crate::progress::{bar, tick};
use crate::replay::{Listener, Replay, Report, Stage, Step};
use crate::schema::Role;
use crate::supervise::Place;
use crate::{Api, Call, Replaying, Trace, TraceWriter, Varying};

/// What one object held at some call.
pub trait Snapshot {
    /// The other objects that [`Self::restore`] names.
    fn helpers(&self) -> Vec<u64>;

    /// Other arguments for the call that makes the object, if restoring needs them.
    fn creation(&self) -> Option<Data>;

    /// Adds ordinary calls that put the contents back. If `is_new`, nothing has written to it.
    fn restore(&self, is_new: bool, out: &mut Restoring) -> Result<()>;
}

/// Takes the calls that restore a snapshot.
pub struct Restoring<'r, 't> {
    writer: &'r mut TraceWriter<'t>,
    thread: u32,
    added: &'r mut Added,
}

/// What restoring has added to a trace.
#[derive(Default)]
pub(crate) struct Added {
    pub calls: u64,
    pub objects: u64,
    last_id: u64,
}

impl Restoring<'_, '_> {
    pub fn call(&mut self, command: &'static str, receiver: u64, args: Data) -> Result<()> {
        self.added.calls += 1;
        self.writer.add(&NewCall::new(command, receiver, args), self.thread)
    }

    /// Adds a call that makes an object, and gives its id.
    pub fn make(&mut self, command: &'static str, receiver: u64, args: Data) -> Result<u64> {
        let id = self.added.last_id.saturating_add(1);
        self.added.last_id = id;
        self.call(command, receiver, args.with("result", id)).map(|()| id)
    }
}

/// The objects that may be stored in place of their history before call `at`.
///
/// Bytes that differ from run to run would no longer be known as such.
pub(crate) fn candidates<A: Api>(trace: &Trace, at: u64) -> Result<HashSet<u64>> {
    let (schema, mut ids) = (trace.schema(), HashSet::default());
    let makers = (0..=u16::MAX).zip(&schema.commands).filter(|(_, command)| {
        let made = command.result_handle(schema).and_then(|ty| schema[ty].name());
        made.is_some_and(|name| A::STORED_TYPES.contains(&name))
    });
    let mentions = Mentions::new(schema);
    trace.each_call_of(&Vec::from_iter(makers.map(|(number, _)| number)), |call| {
        mentions.each(call, |id, mention| ids.extend((mention == Mention::Receives).then_some(id)))
    })?;
    let varying = Varying::new(trace, A::model).objects_after(at.saturating_sub(1))?;
    varying.for_each(|id| _ = ids.remove(&id));
    Ok(ids)
}

/// The snapshots that a replay took, in the order of the trace.
#[derive(Default)]
pub(crate) struct Snapshots {
    pub taken: Vec<(Needed, Box<dyn Snapshot>)>,
    /// The objects that could not be read, and why.
    pub refused: Vec<(u64, anyhow::Error)>,
}

impl Snapshots {
    /// Replays up to call `at`, and reads the contents as it passes each one's place.
    pub fn take<A: Api>(
        trace: &Trace,
        api: &Replaying<A::ReplayOptions>,
        (at, needed): (u64, &[Needed]),
        mut place: &Place,
    ) -> Result<(Self, Report)> {
        let progress = bar("replaying", at);
        let mut taker = Taker { at, needed, snapshots: Self::default(), progress };
        let mut replay = Replay::new(trace, A::model);
        replay.listen(&mut place);
        replay.listen(&mut taker);
        let (report, _) = replay.run(|| {
            let mut replayer = A::replayer(api, trace)?;
            replayer.will_snapshot(trace, &Vec::from_iter(needed.iter().map(|it| it.id)))?;
            Ok(replayer)
        })?;
        Ok((taker.snapshots, report))
    }

    /// Writes the selection with the calls that restore these, where `written` says which objects
    /// its earlier calls write to.
    pub fn write(
        &self,
        source: &Trace,
        selection: &Selection,
        written: &HashSet<u64>,
        path: &Path,
    ) -> Result<Added> {
        let creations =
            self.taken.iter().filter_map(|(it, taken)| Some((it.id, taken.creation()?)));
        let mut creations: HashMap<_, _> = creations.collect();
        let mut added = Added { last_id: source.id_limit(), ..Added::default() };
        let (mentions, mut due) = (Mentions::new(source.schema()), self.taken.iter().peekable());
        selection.write_by(source, path, |writer, call| {
            // An error must stay right after its call.
            let is_due = |it: &&(Needed, _)| {
                it.0.before as u64 <= call.index && !call.definition().is(Role::Error)
            };
            while let Some((needed, snapshot)) = due.next_if(is_due) {
                let (before, thread) = (added.calls, call.thread);
                let out = &mut Restoring { writer, thread, added: &mut added };
                snapshot.restore(!written.contains(&needed.id), out)?;
                added.objects += u64::from(added.calls > before);
            }
            let mut args = None;
            if !creations.is_empty() {
                mentions.each(call, |id, mention| {
                    args = args.take().or_else(|| {
                        (mention == Mention::Receives).then(|| creations.remove(&id))?
                    });
                })?;
            }
            let Some(args) = args else { return writer.copy(call) };
            let creation = NewCall::new(call.definition().name.clone(), call.receiver, args);
            writer.add(&NewCall { origin: call.origin(), ..creation }, call.thread)
        })?;
        Ok(added)
    }
}

struct Taker<'n> {
    at: u64,
    needed: &'n [Needed],
    snapshots: Snapshots,
    progress: ProgressBar,
}

impl Listener for Taker<'_> {
    fn before(&mut self, call: &Call, stage: &mut Stage) -> Result<Step> {
        tick(&self.progress, call.index);
        let due = self.needed.partition_point(|it| it.before as u64 <= call.index);
        for needed in self.needed.split_off(..due).unwrap_or_default() {
            match stage.snapshot(needed.id, &needed.ranges) {
                Ok(snapshot) => self.snapshots.taken.push((needed.clone(), snapshot)),
                Err(error) => self.snapshots.refused.push((needed.id, error)),
            }
        }
        Ok(if call.index < self.at { Step::Make } else { Step::Stop })
    }
}
