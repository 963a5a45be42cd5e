//! Replaying in a child process for thumbnails and problems, so that no failure costs the page.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::choose::{MAX_PROBLEMS, Problem};
use crate::replay::{Finding, Kind, Listener, Picture, Replay, Source};
use crate::schema::Schema;
use crate::supervise::{Child, Place};
use crate::{Api, ImageLayout, Replaying};

const MAX_THUMBNAILS: u64 = 60;

/// A thumbnail's longer side is at most this many pixels.
const MAX_SIDE: u32 = 384;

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
enum Event {
    Thumbnail(Thumbnail),
    SkippedFrames,
    Problem(Problem),
    Ended(Result<String, String>),
}

/// What a replay showed.
#[derive(Default)]
pub(super) struct Observed {
    pub thumbnails: Vec<Thumbnail>,
    pub skipped_frames: bool,
    pub problems: Vec<Problem>,
    pub summary: Option<String>,
    pub failure: Option<String>,
}

/// Runs this command again as a child, which calls [`in_child`].
pub(super) fn child<A: Api>(timeout: Duration) -> Result<Observed> {
    let child = Child::new().and_then(Child::quiet);
    let mut child = child.context("cannot start the replay; try --no-replay")?;
    let (schema, mut observed) = (Schema::parse(A::SCHEMA.as_bytes())?, Observed::default());
    let ending = child.watch(timeout, &schema)?;
    for event in child.place.messages()? {
        match event {
            Event::Thumbnail(thumbnail) => observed.thumbnails.push(thumbnail),
            Event::SkippedFrames => observed.skipped_frames = true,
            Event::Problem(problem) => observed.problems.push(problem),
            Event::Ended(Ok(summary)) => observed.summary = Some(summary),
            Event::Ended(Err(failure)) => observed.failure = Some(failure),
        }
    }
    observed.failure = observed.failure.or(ending.err());
    if let Some((failure, (call, _))) = observed.failure.as_ref().zip(child.place.call(&schema)) {
        observed.problems.push(Problem::new(call, "The replay ended", failure));
    }
    Ok(observed)
}

/// Replays up to the last of `frames`.
pub(super) fn in_child<A: Api>(
    place: &Place,
    file: &Path,
    api: &Replaying<A::ReplayOptions>,
    frames: RangeInclusive<u64>,
) -> Result<()> {
    let replay = || {
        let trace = A::open(file)?;
        let last = trace.frame_count().saturating_sub(1).min(*frames.end()).max(*frames.start());
        let (mut observer, mut place) = (Observer::new(place, *frames.start()..=last), place);
        let mut replay = Replay::new(&trace, A::model);
        if *frames.end() < trace.frame_count() {
            replay.route.last = trace.first_call_of(last + 1)?.saturating_sub(1);
        }
        replay.listen(&mut place);
        replay.listen(&mut observer);
        anyhow::Ok(replay.run(|| A::replayer(api, &trace))?.0.to_string())
    };
    place.send(&Event::Ended(replay().map_err(|error| format!("{error:#}"))))
}

/// Passes on what a replay produces, in the child.
struct Observer<'p> {
    place: &'p Place,
    frames: RangeInclusive<u64>,
    /// Every frame this far from the first has a thumbnail, and so does the last.
    stride: u64,
    last_shown: Option<u64>,
    problems: usize,
}

impl<'p> Observer<'p> {
    fn new(place: &'p Place, frames: RangeInclusive<u64>) -> Self {
        let stride = (frames.end() - frames.start()) / MAX_THUMBNAILS + 1;
        Self { place, frames, stride, last_shown: None, problems: 0 }
    }
}

impl Listener for Observer<'_> {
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
            self.place.send(&Event::SkippedFrames)?;
        }
        let ((small, pixels), mut png) = (shrink(layout, picture.colours()), Vec::new());
        small.encode(&mut png, pixels.into_iter())?;
        let (size, png) = ([layout.width, layout.height], BASE64_STANDARD.encode(png));
        self.place.send(&Event::Thumbnail(Thumbnail { frame, call, size, png }))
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
        self.place.send(&Event::Problem(Problem::new(finding.index, kind, &finding.message)))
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
