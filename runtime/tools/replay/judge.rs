//! Comparing what the calls gave with what the trace holds.

use anyhow::{Context, Result};
use apic_record::ADAPTER;
use apic_record::format::content_hash;

use super::distance::Distance;
use super::outputs::{Difference, Output};
use super::shortfall::Shortfalls;
use super::{
    Crash, Finding, Kind, Listener, Loss, Outputs, Picture, Raised, Replayer, Report, Source,
};
use crate::schema::Role;
use crate::show::quoted;
use crate::{Call, NewModel, Trace, Varying};

pub(super) struct Judge<'r> {
    pub listeners: Vec<&'r mut dyn Listener>,
    pub report: Report,
    trace: &'r Trace,
    model: NewModel,
    tolerance: u8,
    /// By command, whether it reports an error and whether it presents.
    roles: Vec<(bool, bool)>,
    /// The record that was made last.
    current: Option<Position>,
    is_frame_read: bool,
    varying: Varying<'r>,
    raised: Raised,
    /// The first loss of a device in the recorded run, and in the replay. A failure comes first.
    losses: [Option<(Loss, Position)>; 2],
    adapters: Vec<String>,
    pub shortfalls: Shortfalls,
}

#[derive(Clone, Copy, Default)]
struct Position {
    index: u64,
    frame: u64,
    thread: u32,
    command: u16,
    is_outcome: bool,
}

impl<'r> Judge<'r> {
    pub fn new(
        trace: &'r Trace,
        model: NewModel,
        tolerance: u8,
        listeners: Vec<&'r mut dyn Listener>,
    ) -> Self {
        let commands = trace.schema().commands.iter();
        Self {
            listeners,
            report: Report::default(),
            trace,
            model,
            tolerance,
            roles: commands.map(|it| (it.is(Role::Error), it.is(Role::Present))).collect(),
            current: None,
            is_frame_read: false,
            varying: Varying::new(trace, model),
            raised: Raised::default(),
            losses: [None, None],
            adapters: Vec::new(),
            shortfalls: Shortfalls::default(),
        }
    }

    /// Moves on to a call that is about to be made.
    #[inline]
    pub fn begin(&mut self, call: &Call, outputs: &mut Outputs) {
        let Call { index, frame, thread, command, is_outcome, .. } = *call;
        let before = self.current.replace(Position { index, frame, thread, command, is_outcome });
        if before.is_none_or(|before| before.frame != frame) {
            outputs.wants_pictures = self.wants_pictures(frame);
        }
        if !is_outcome {
            let (is_error, presents) = self.roles[usize::from(command)];
            self.report.calls += 1;
            self.report.recorded_errors += u64::from(is_error);
            if presents && !std::mem::take(&mut self.is_frame_read) {
                self.report.frames_not_compared += 1;
            }
        }
    }

    /// Judges what that call gave.
    pub fn take(&mut self, outputs: &mut Outputs) -> Result<()> {
        let at = self.current.unwrap_or_default();
        for output in outputs.given.drain(..) {
            self.report.results += u64::from(matches!(output, Output::Result(_)));
            match output {
                Output::Readback(None) | Output::Result(Ok(())) => self.report.matched += 1,
                Output::Readback(Some(difference)) => self.compare(at, &difference)?,
                Output::Result(Err(difference)) => {
                    self.mismatch(at, [0, content_hash(difference.as_bytes()) as u64], difference)?;
                }
                Output::UnfollowedResult => self.report.unfollowed_results += 1,
                Output::FrameRead => self.is_frame_read = true,
                Output::Image { bytes, layout, is_presented } => {
                    let source = match is_presented {
                        true => Source::Window,
                        false if self.trace.has_presents() => Source::Readback,
                        false => Source::Frame,
                    };
                    let Position { index, frame, .. } = at;
                    let picture = Picture { index, frame, source, layout, bytes: &bytes };
                    let wanting = self.listeners.iter_mut().filter(|it| it.wants_pictures(frame));
                    wanting.into_iter().try_for_each(|listener| listener.picture(&picture))?;
                    outputs.wants_pictures = self.wants_pictures(frame);
                }
                Output::Error(message) => {
                    self.report.errors += 1;
                    let finding = self.finding(Kind::Error, at, message);
                    self.raised.add(&finding);
                    self.tell(&finding)?;
                    let explained = self.shortfalls.explain(self.trace, &finding.message);
                    explained.with_context(|| self.place())?;
                }
                Output::LeftOut(shortfall) => self.shortfalls.add(*shortfall),
                Output::Loss { loss, is_recorded } => self.lose(at, loss, is_recorded)?,
                Output::Adapter(name) if self.adapters.contains(&quoted(&name)) => {}
                Output::Adapter(name) => self.adapters.push(quoted(&name)),
            }
        }
        Ok(())
    }

    /// Judges what only the whole replay shows. Calls from `altered` on were not all as recorded.
    pub fn finish(&mut self, replayer: &dyn Replayer, altered: u64) -> Result<()> {
        let mut crash =
            if altered == u64::MAX { super::ending::crash(self.trace, replayer)? } else { None };
        if replayer.aborts_at_errors() && self.trace.exit().is_some_and(|exit| exit.is_abort()) {
            let fatal = crash.take_if(|(_, finding)| self.raised.take(finding));
            self.report.has_fatal_error = fatal.is_some();
        }
        if self.report.errors + self.report.recorded_errors > 0 {
            let required = if replayer.reports_errors() { altered } else { 0 };
            let mut errors = self.raised.compare(self.trace, self.model, required)?;
            (self.report.new_errors, self.report.missing_errors) = (errors.new, errors.missing);
            self.report.unchecked_errors = errors.unchecked;
            for finding in &mut errors.first {
                if finding.kind == Kind::Missing
                    && let Some(reason) = replayer.why_missing(&finding.message)
                {
                    finding.message = format!("{}\n  {reason}", finding.message.trim_end());
                }
                self.tell(finding)?;
            }
        }
        self.compare_losses()?;
        if let Some((crash, finding)) = crash {
            let is_at_error = self.raised.has(&finding) && self.report.new_errors > 0;
            self.report.missing_crash = Some(if is_at_error { Crash::AtError } else { crash });
            if !is_at_error {
                self.tell(&finding)?;
            }
        }
        Ok(())
    }

    /// Which call is being made, for a message.
    pub fn place(&self) -> String {
        let name = |at: Position| format!("call {} ({})", at.index, self.command_name(at));
        self.current.map_or("before the first call".to_owned(), name)
    }

    fn wants_pictures(&self, frame: u64) -> bool {
        self.listeners.iter().any(|listener| listener.wants_pictures(frame))
    }

    fn compare(&mut self, at: Position, difference: &Difference) -> Result<()> {
        let Difference { len, hash, kept, replayed, image } = difference;
        let hashes = [*hash, content_hash(replayed) as u64];
        if *len != replayed.len() as u64 {
            let message = format!("{len} bytes were recorded and {} replayed", replayed.len());
            return self.mismatch(at, hashes, message);
        }
        let varies = self.varying.in_readback(at.index, at.is_outcome, *len)?;
        let varying: usize = varies.iter().map(|range| range.len()).sum();
        if varying > 0 && (kept.is_none() || varying == replayed.len()) {
            self.report.not_compared += 1;
            self.report.needs_kept_bytes |= varying < replayed.len();
            return Ok(());
        }
        let Some(kept) = kept else {
            let message = format!(
                "the hash of its {len} bytes is not the recorded one; \
                 record with --keep-results to see how far apart they are, or to use --tolerance"
            );
            return self.mismatch(at, hashes, message);
        };
        // With the recorded bytes where they vary, the same fault has the same hash in every run.
        let mut steady = replayed.clone();
        varies.into_iter().for_each(|range| steady[range.clone()].copy_from_slice(&kept[range]));
        match Distance::between(kept, &steady, *image) {
            None => {
                self.report.matched += 1;
                self.report.partly_compared += u64::from(varying > 0);
            }
            Some(distance) if distance.is_within(self.tolerance) => {
                self.report.matched += 1;
                self.report.tolerated += 1;
            }
            Some(distance) => {
                let hashes = [*hash, content_hash(&steady) as u64];
                self.mismatch(at, hashes, format!("it differs in {distance}"))?;
                if let Some(layout) = *image {
                    let (Position { index, frame, .. }, source) = (at, Source::Readback);
                    let picture = Picture { index, frame, source, layout, bytes: replayed };
                    self.listeners
                        .iter_mut()
                        .try_for_each(|it| it.image_differs(&picture, kept))?;
                }
            }
        }
        Ok(())
    }

    fn mismatch(&mut self, at: Position, hashes: [u64; 2], mut message: String) -> Result<()> {
        self.report.mismatched += 1;
        if self.report.mismatched == 1 {
            let recorded = self.trace.notes().filter(|note| note.0 == ADAPTER);
            let recorded: Vec<_> = recorded.map(|note| quoted(note.1)).collect();
            // A trace that is read as another API's may leave out the driver, which comes last.
            let is_recorded = |name: &String| {
                let start = |it: &String| it.trim_end_matches([')', '"']).to_lowercase();
                recorded.iter().any(|it| name.to_lowercase().starts_with(&start(it)))
            };
            if !recorded.is_empty() && !self.adapters.iter().all(is_recorded) {
                let (recorded, replayed) = (recorded.join(" and "), self.adapters.join(" and "));
                message += &format!(
                    "\n  recorded on {recorded} but replayed on {replayed}; \
                     results vary between adapters"
                );
            }
        }
        let finding = self.finding(Kind::Mismatch(hashes), at, message);
        self.tell(&finding)?;
        self.report.first_mismatch.get_or_insert(finding);
        Ok(())
    }

    fn lose(&mut self, at: Position, loss: Loss, is_recorded: bool) -> Result<()> {
        let first = &mut self.losses[usize::from(!is_recorded)];
        if matches!(first, Some((Loss::Failed(_), _))) {
            return Ok(());
        }
        *first = Some((loss.clone(), at));
        match loss {
            Loss::Failed(_) if !is_recorded => {
                self.tell(&self.finding(Kind::Loss, at, lost(&loss)))
            }
            _ => Ok(()),
        }
    }

    /// When a library tells of a loss depends on timing, so its place is not compared.
    fn compare_losses(&mut self) -> Result<()> {
        self.report.lost = self.losses.each_ref().map(Option::is_some);
        let (kind, (loss, at)) = match self.losses.clone() {
            [Some((Loss::Failed(_), _)), Some((Loss::Failed(_), _))] => return Ok(()),
            [_, Some(new @ (Loss::Failed(_), _))] => (Kind::New, new),
            [Some(old @ (Loss::Failed(_), _)), _] | [Some(old), None] => (Kind::Missing, old),
            _ => return Ok(()),
        };
        self.report.loss_differs = true;
        self.tell(&self.finding(kind, at, lost(&loss)))
    }

    fn command_name(&self, at: Position) -> &str {
        self.trace.schema().commands.get(usize::from(at.command)).map_or("", |it| &it.name)
    }

    fn finding(&self, kind: Kind, at: Position, message: String) -> Finding {
        let command = self.command_name(at).to_owned();
        Finding { kind, index: at.index, thread: at.thread, command, message }
    }

    fn tell(&mut self, finding: &Finding) -> Result<()> {
        self.listeners.iter_mut().try_for_each(|listener| listener.found(finding))
    }
}

fn lost(loss: &Loss) -> String {
    match loss {
        Loss::Destroyed => "the device was lost, because the program destroyed it".to_owned(),
        Loss::Failed(message) => format!("the device was lost: {message}"),
    }
}
