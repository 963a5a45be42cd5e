//! Replaying in a child process for thumbnails and problems, so that no failure costs the page.
//!
//! The child writes one [`Event`] a line to a file that the parent names.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::choose::{MAX_PROBLEMS, Problem};
use crate::replay::{Replay, Settings};
use crate::schema::Schema;
use crate::supervise::Place;
use crate::{Api, ImageLayout, Trace};

/// Names the file of events.
const EVENTS_VARIABLE: &str = "APIC_EVENTS";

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
    let folder = tempfile::tempdir().context("cannot start the replay; try --no-replay")?;
    let (path, mut observed) = (folder.path().join("events"), Observed::default());
    let (mut command, place) = Place::for_child(folder.path())?;
    File::create(&path)?;
    let schema = Schema::parse(A::SCHEMA.as_bytes())?;
    let ending = place.watch(command.env(EVENTS_VARIABLE, &path), timeout, &schema)?;
    // A crash may cut the last line short.
    for event in BufReader::new(File::open(&path)?).lines().map_while(Result::ok) {
        match serde_json::from_str(&event) {
            Ok(Event::Thumbnail(thumbnail)) => observed.thumbnails.push(thumbnail),
            Ok(Event::SkippedFrames) => observed.skipped_frames = true,
            Ok(Event::Problem(problem)) => observed.problems.push(problem),
            Ok(Event::Ended(Ok(summary))) => observed.summary = Some(summary),
            Ok(Event::Ended(Err(failure))) => observed.failure = Some(failure),
            Err(_) => break,
        }
    }
    observed.failure = observed.failure.or(ending.err());
    if let Some((failure, (call, _))) = observed.failure.as_ref().zip(place.call(&schema)) {
        observed.problems.push(Problem::new(call, "The replay ended", failure));
    }
    Ok(observed)
}

/// Replays up to the last of `frames`.
pub(super) fn in_child<A: Api>(file: &Path, api: &A::ReplayOptions, frames: RangeInclusive<u64>) {
    let replay = || {
        let trace = Trace::open(file, A::SCHEMA)?;
        let mut replay = Replay::new(&trace, Settings::default())?;
        let last = trace.frame_count().saturating_sub(1).min(*frames.end()).max(*frames.start());
        if *frames.end() < trace.frame_count() {
            replay.route.last = trace.first_call_of(last + 1)?.saturating_sub(1);
        }
        replay.observe(Observer::new(*frames.start()..=last));
        anyhow::Ok(replay.run(|| A::replayer(api, &trace))?.0.to_string())
    };
    send(&Event::Ended(replay().map_err(|error| format!("{error:#}"))));
}

fn send(event: &Event) {
    let path = std::env::var_os(EVENTS_VARIABLE).unwrap_or_default();
    // An event that cannot be written is one that the page goes without.
    if let (Ok(mut file), Ok(line)) =
        (File::options().append(true).open(path), serde_json::to_string(event))
    {
        let _ = writeln!(file, "{line}");
    }
}

/// Takes what a replay produces, in the child.
pub(crate) struct Observer {
    frames: RangeInclusive<u64>,
    /// Every frame this far from the first has a thumbnail, and so does the last.
    stride: u64,
    last_shown: Option<u64>,
    problems: usize,
}

impl Observer {
    fn new(frames: RangeInclusive<u64>) -> Self {
        let stride = (frames.end() - frames.start()) / MAX_THUMBNAILS + 1;
        Self { frames, stride, last_shown: None, problems: 0 }
    }

    /// Whether this frame is still to get a thumbnail.
    pub fn wants(&self, frame: u64) -> bool {
        let is_due =
            |last: u64| frame >= last + self.stride || frame > last && frame == *self.frames.end();
        self.frames.contains(&frame) && self.last_shown.is_none_or(is_due)
    }

    pub fn image(
        &mut self,
        (call, frame): (u64, u64),
        image: ImageLayout,
        colours: impl Iterator<Item = [f32; 4]>,
    ) {
        if !self.wants(frame) {
            return;
        }
        if self.last_shown.replace(frame).is_some() && self.stride > 1 {
            send(&Event::SkippedFrames);
        }
        let (small, pixels) = shrink(image, colours);
        let mut png = Vec::new();
        if small.encode(&mut png, pixels.into_iter()).is_ok() {
            let (size, png) = ([image.width, image.height], BASE64_STANDARD.encode(png));
            send(&Event::Thumbnail(Thumbnail { frame, call, size, png }));
        }
    }

    pub fn problem(&mut self, call: u64, kind: &str, message: &str) {
        self.problems += 1;
        if self.problems <= MAX_PROBLEMS {
            send(&Event::Problem(Problem::new(call, kind, message)));
        }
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
