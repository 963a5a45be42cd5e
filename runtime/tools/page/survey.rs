//! Replaying the whole trace once, for thumbnails and problems.

use std::ops::RangeInclusive;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::outline::{MAX_PROBLEMS, Met, Problem};
use super::worker::Failure;
use crate::replay::{Blame, Finding, Kind, Listener, Picture, Places, Replay, Source};
use crate::supervise::Place;
use crate::{Api, ImageLayout, NewModel, Replaying, Trace};

/// A thumbnail's longer side is at most this many pixels.
const MAX_SIDE: u32 = 384;

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub frames: RangeInclusive<u64>,
    /// About how many of them get a thumbnail.
    pub thumbnails: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Thumbnail {
    frame: u64,
    /// The call that presented it or read it back.
    call: u64,
    /// The size of the whole image.
    size: [u32; 2],
    png: String,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    Thumbnail(Thumbnail),
    SkippedFrames,
    Problem(Met),
    /// The call that raised an error, and the encoded one behind it.
    Cause(u64, u64),
}

/// What the replay has shown so far.
#[derive(Default)]
pub(super) struct Survey {
    pub thumbnails: Vec<Thumbnail>,
    pub skipped_frames: bool,
    pub problems: Vec<Met>,
    pub summary: Option<String>,
    pub failure: Option<String>,
}

impl Survey {
    pub fn add(&mut self, event: Event) {
        match event {
            Event::Thumbnail(thumbnail) => self.thumbnails.push(thumbnail),
            Event::SkippedFrames => self.skipped_frames = true,
            Event::Problem(problem) => self.problems.push(problem),
            Event::Cause(call, cause) => {
                let raised = self.problems.iter_mut().find(|it| it.problem.call == call);
                raised.into_iter().for_each(|it| it.problem.cause = Some(cause));
            }
        }
    }

    pub fn end(&mut self, ending: Result<String, Failure>) {
        match ending {
            Ok(summary) => self.summary = Some(summary),
            Err(Failure { message, call }) => {
                let problem = call.map(|it| Problem::new(it, "The replay ended", &message));
                self.problems.extend(problem.map(|problem| Met { problem, records: Vec::new() }));
                self.failure = Some(message);
            }
        }
    }

    /// Says why the replay failed, if it did. Later frames then have no thumbnails.
    pub fn notice(&self) -> Option<String> {
        self.failure.as_ref().map(|failure| format!("The replay ended early: {failure}"))
    }
}

/// Replays up to the plan's last frame, and gives a summary.
pub(super) fn run<A: Api>(
    trace: &Trace,
    api: &Replaying<A::ReplayOptions>,
    Plan { frames, thumbnails }: Plan,
    mut place: &Place,
    send: fn(Event) -> Result<()>,
) -> Result<String> {
    let last = trace.frame_count().saturating_sub(1).min(*frames.end()).max(*frames.start());
    let stride = (last - frames.start()) / thumbnails.max(1) + 1;
    let shown = *frames.start()..=last;
    let (model, (last_shown, problems, places)) = (A::model, Default::default());
    let mut surveyor =
        Surveyor { trace, model, places, send, frames: shown, stride, last_shown, problems };
    let mut blame = Blame::new(trace, A::LATE_ERRORS);
    let mut replay = Replay::new(trace, A::model);
    if *frames.end() < trace.frame_count() {
        replay.route.last = trace.first_call_of(last + 1)?.saturating_sub(1);
    }
    replay.listen(&mut place);
    replay.listen(&mut surveyor);
    replay.tell(&mut blame);
    let summary = replay.run(|| A::replayer(api, trace))?.0.to_string();
    if blame.again()? {
        let mut replay = Replay::new(trace, A::model);
        replay.is_repeat = true;
        replay.listen(&mut place);
        replay.listen(&mut blame);
        // The errors stand, whether or not their causes are found.
        let _ = replay.run(|| A::replayer(api, trace));
    }
    blame.causes.iter().try_for_each(|&(call, cause)| send(Event::Cause(call, cause)))?;
    Ok(summary)
}

/// Passes on what a replay produces.
struct Surveyor<'t> {
    trace: &'t Trace,
    model: NewModel,
    /// Found at the first error.
    places: Option<Places>,
    send: fn(Event) -> Result<()>,
    frames: RangeInclusive<u64>,
    /// Every frame this far from the first has a thumbnail, and so does the last.
    stride: u64,
    last_shown: Option<u64>,
    problems: usize,
}

impl Listener for Surveyor<'_> {
    fn wants_pictures(&self, frame: u64) -> bool {
        let is_due =
            |last: u64| frame >= last + self.stride || frame > last && frame == *self.frames.end();
        self.frames.contains(&frame) && self.last_shown.is_none_or(is_due)
    }

    fn picture(&mut self, picture: &Picture) -> Result<()> {
        let Picture { index: call, frame, layout, .. } = *picture;
        if picture.source == Source::Readback {
            return Ok(());
        }
        if self.last_shown.replace(frame).is_some() && self.stride > 1 {
            (self.send)(Event::SkippedFrames)?;
        }
        let ((small, pixels), mut png) = (shrink(layout, picture.colours()), Vec::new());
        small.encode(&mut png, pixels.into_iter())?;
        let (size, png) = ([layout.width, layout.height], BASE64_STANDARD.encode(png));
        (self.send)(Event::Thumbnail(Thumbnail { frame, call, size, png }))
    }

    fn found(&mut self, finding: &Finding) -> Result<()> {
        let kind = match finding.kind {
            Kind::Error | Kind::Loss => "Error on replay",
            Kind::Mismatch(_) => "Readback mismatch",
            // The page has each of these already, as raised or as recorded.
            Kind::New | Kind::Missing => return Ok(()),
        };
        self.problems += 1;
        if self.problems > MAX_PROBLEMS {
            return Ok(());
        }
        let mut records = Vec::new();
        if finding.kind == Kind::Error {
            let places =
                self.places.take().map_or_else(|| Places::of(self.trace, self.model), Ok)?;
            records.extend(self.places.insert(places).records_of(finding).take(MAX_PROBLEMS));
        }
        let problem = Problem::new(finding.index, kind, &finding.message);
        (self.send)(Event::Problem(Met { problem, records }))
    }
}

/// Averages squares of pixels.
fn shrink(
    image: ImageLayout,
    colours: impl Iterator<Item = [f32; 4]>,
) -> (ImageLayout, Vec<[f32; 4]>) {
    let side = image.width.max(image.height).div_ceil(MAX_SIDE);
    let (width, height) = (image.width.div_ceil(side), image.height.div_ceil(side));
    let mut sums = vec![([0.0; 4], 0.0); (width * height) as usize];
    let places = (0..image.height).flat_map(|y| (0..image.width).map(move |x| (x, y)));
    for ((x, y), colour) in places.zip(colours) {
        let (sum, count) = &mut sums[(y / side * width + x / side) as usize];
        sum.iter_mut().zip(colour).for_each(|(sum, channel)| *sum += channel.clamp(0.0, 255.0));
        *count += 1.0;
    }
    let pixels = sums.into_iter().map(|(sum, count)| sum.map(|channel| channel / count));
    (ImageLayout { width, height, ..image }, pixels.collect())
}
