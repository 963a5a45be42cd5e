//! What a replayer hands back: readbacks, frames, errors and the adapter's name.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result};
use apic_record::format::content_hash;
use apic_record::{ADAPTER, Readback};
use indicatif::ProgressBar;

use super::distance::{Distance, channel_distance};
use super::{Finding, ImageLayout, Report, Settings};
use crate::progress::{bar, say, tick};
use crate::reduce::Probe;
use crate::report::Observer;
use crate::show::quoted;
use crate::supervise::Place;
use crate::{Call, Trace};

/// How many mismatches, and how many errors, are told in full.
const MAX_FINDINGS: usize = 10;

/// What the replayer knows of a readback's bytes.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub image: Option<ImageLayout>,
    /// Bytes that differ from run to run, such as timestamps.
    pub varies: Vec<Range<u64>>,
}

/// Takes what the calls of a replay produce.
pub struct Outputs {
    settings: Settings,
    command_names: Vec<String>,
    has_presents: bool,
    recorded_adapters: Vec<String>,
    adapters: Vec<String>,
    /// The index, frame and command of the call that is being made.
    current: Option<(u64, u64, u16)>,
    last_saved_frame: Option<u64>,
    /// Where images of mismatches go when there is no `--png` folder.
    spare_folder: Option<PathBuf>,
    report: Report,
    /// The first image that could not be saved.
    failure: Option<anyhow::Error>,
    progress: ProgressBar,
    /// Present in a child process.
    parent: Option<Place>,
    /// Present in a child process of `reduce`.
    pub(super) probe: Option<Probe>,
    /// Present in the child process of `report`.
    pub(super) observer: Option<Observer>,
}

impl Outputs {
    pub(super) fn new(trace: &Trace, settings: Settings) -> Result<Self> {
        if let Some(folder) = &settings.png {
            let unwritable = || format!("cannot create {}", folder.display());
            std::fs::create_dir_all(folder).with_context(unwritable)?;
        }
        let adapters = trace.notes().filter(|note| note.0 == ADAPTER);
        Ok(Self {
            settings,
            command_names: trace.schema().commands.iter().map(|c| c.name.clone()).collect(),
            has_presents: trace.has_presents(),
            recorded_adapters: adapters.map(|note| quoted(note.1)).collect(),
            adapters: Vec::new(),
            current: None,
            last_saved_frame: None,
            spare_folder: None,
            report: Report::default(),
            failure: None,
            progress: bar("replaying", trace.call_count()),
            parent: Place::own()?,
            probe: None,
            observer: None,
        })
    }

    /// Compares what the replay read back with what the program did.
    pub fn readback(&mut self, recorded: Readback, replayed: &[u8], mut layout: Layout) {
        layout.image = layout.image.filter(|image| image.fits(replayed.len()));
        layout.varies.retain(|range| range.start < range.end.min(replayed.len() as u64));
        if let Some(image) = layout.image {
            let (index, frame, _) = self.current.unwrap_or_default();
            if !self.has_presents {
                if let Some(observer) = &mut self.observer {
                    observer.image((index, frame), image, image.colours(replayed));
                }
                self.save_frame(&format!("frame-{frame:05}"), image, image.colours(replayed));
            } else if self.last_saved_frame != Some(index) {
                self.save_frame(&format!("readback-{index}"), image, image.colours(replayed));
            }
        }
        let mismatched = self.report.mismatched;
        self.compare(recorded, replayed, &layout);
        if let Some(probe) = self.probe.as_mut().filter(|_| self.report.mismatched > mismatched) {
            let hashes = [recorded.hash, content_hash(replayed) as u64];
            probe.found("readback mismatch".to_owned(), Some(hashes));
        }
    }

    /// Compares a frame that a later call presents, and that is saved then.
    pub fn frame_readback(&mut self, recorded: Readback, replayed: &[u8], layout: Layout) {
        self.last_saved_frame = self.current.map(|(index, ..)| index);
        self.readback(recorded, replayed, layout);
    }

    fn compare(&mut self, recorded: Readback, replayed: &[u8], layout: &Layout) {
        if recorded.matches(replayed) {
            self.report.matched += 1;
        } else if recorded.len != replayed.len() as u64 {
            self.mismatch(format!(
                "{} bytes were recorded and {} replayed",
                recorded.len,
                replayed.len()
            ));
        } else if let Some(kept) = recorded.bytes.filter(|kept| kept.len() == replayed.len()) {
            self.compare_bytes(kept, replayed, layout);
        } else if layout.varies.is_empty() {
            self.mismatch(format!(
                "the hash of its {} bytes is not the recorded one; \
                 record with --keep-results to see how far apart they are, or to use --tolerance",
                recorded.len
            ));
        } else {
            self.report.not_compared += 1;
        }
    }

    /// Takes the verdict on values that a call gave back: how they differ, if they do.
    pub fn compared(&mut self, verdict: Result<(), String>) {
        self.report.results += 1;
        let Err(difference) = verdict else { return self.report.matched += 1 };
        let hashes = [content_hash(difference.as_bytes()) as u64, 0];
        self.mismatch(difference);
        if let Some(probe) = &mut self.probe {
            probe.found("readback mismatch".to_owned(), Some(hashes));
        }
    }

    /// Whether presented frames are wanted. If not, the replayer need not read them.
    pub fn wants_frames(&self) -> bool {
        let frame = self.current.unwrap_or_default().1;
        self.settings.png.is_some() || self.observer.as_ref().is_some_and(|it| it.wants(frame))
    }

    /// Takes the frame that the current call presents.
    pub fn present(&mut self, bytes: &[u8], image: ImageLayout) {
        let (index, frame, _) = self.current.unwrap_or_default();
        if image.fits(bytes.len()) {
            // A window shows no alpha.
            let opaque = || image.colours(bytes).map(|[r, g, b, _]| [r, g, b, 255.0]);
            if let Some(observer) = &mut self.observer {
                observer.image((index, frame), image, opaque());
            }
            self.save_frame(&format!("frame-{frame:05}"), image, opaque());
            self.last_saved_frame = Some(index);
        }
    }

    /// Takes the name of an adapter that the replay uses, in the form that the recorder notes.
    pub fn adapter(&mut self, name: impl AsRef<str>) {
        let name = quoted(name.as_ref().trim_end_matches(' '));
        if !self.adapters.contains(&name) {
            self.adapters.push(name);
        }
    }

    /// Takes an error that the library raised during the current call.
    pub fn error(&mut self, message: impl std::fmt::Display) {
        self.report.errors += 1;
        self.observe("Error on replay", &message);
        if let Some(probe) = &mut self.probe {
            probe.found(message.to_string(), None);
        }
        if self.report.first_errors.len() < MAX_FINDINGS {
            let finding = self.tell("error raised at", message.to_string());
            self.report.first_errors.push(finding);
        }
    }

    #[inline]
    pub(super) fn begin(&mut self, call: &Call, is_error: bool) {
        self.current = Some((call.index, call.frame, call.command));
        if let Some(parent) = &self.parent {
            parent.set_call(call.index, call.command);
        }
        if !call.is_outcome {
            self.report.calls += 1;
            self.report.recorded_errors += u64::from(is_error);
            tick(&self.progress, call.index);
        }
    }

    /// Which call is being made, for a message.
    pub(super) fn place(&self) -> String {
        self.current.map_or("before the first call".to_owned(), |(index, _, command)| {
            format!("call {index} ({})", self.command_names[usize::from(command)])
        })
    }

    pub(super) fn into_report(self) -> Result<Report> {
        drop(self.progress);
        if self.settings.png.is_some() && self.report.frames_saved == 0 && self.failure.is_none() {
            say(
                "warning: the trace presents no frame and reads back no image, so no PNG was saved",
            );
        }
        self.failure.map_or(Ok(self.report), Err)
    }

    fn compare_bytes(&mut self, recorded: &[u8], replayed: &[u8], layout: &Layout) {
        match Distance::between(recorded, replayed, layout) {
            None => self.report.matched += 1,
            Some(distance) if distance.is_within(self.settings.tolerance) => {
                self.report.matched += 1;
                self.report.tolerated += 1;
            }
            Some(distance) => {
                let is_told = self.report.first_mismatches.len() < MAX_FINDINGS;
                let is_own_replay = self.probe.is_none() && self.observer.is_none();
                let image = layout.image.filter(|_| is_told && is_own_replay);
                let saved = image.map(|image| self.save_mismatch(image, recorded, replayed));
                let saved = saved.map(|saved| saved.unwrap_or_else(|error| format!("{error:#}")));
                let saved = saved.map(|saved| format!("\n  {saved}")).unwrap_or_default();
                self.mismatch(format!("it differs in {distance}{saved}"));
            }
        }
    }

    fn mismatch(&mut self, mut message: String) {
        self.report.mismatched += 1;
        let (recorded, replayed) = (&self.recorded_adapters, &self.adapters);
        if self.report.mismatched == 1
            && !recorded.is_empty()
            && replayed.iter().any(|adapter| !recorded.contains(adapter))
        {
            let (recorded, replayed) = (recorded.join(" and "), replayed.join(" and "));
            message += &format!(
                "\n  recorded on {recorded} but replayed on {replayed}; results vary between adapters"
            );
        }
        self.observe("Readback mismatch", &message);
        if self.report.first_mismatches.len() < MAX_FINDINGS {
            let finding = self.tell("readback mismatch at", message);
            self.report.first_mismatches.push(finding);
        }
    }

    fn observe(&mut self, kind: &str, message: &dyn std::fmt::Display) {
        if let Some(observer) = &mut self.observer {
            observer.problem(self.current.unwrap_or_default().0, kind, &message.to_string());
        }
    }

    fn tell(&self, what: &str, message: String) -> Finding {
        let (index, _, command) = self.current.unwrap_or_default();
        let command = self.command_names.get(usize::from(command)).cloned().unwrap_or_default();
        let finding = Finding { index, command, message };
        if self.observer.is_none() {
            self.progress.suspend(|| say(format_args!("{what} {finding}")));
        }
        finding
    }

    fn save_frame(
        &mut self,
        name: &str,
        image: ImageLayout,
        colours: impl Iterator<Item = [f32; 4]>,
    ) {
        if let (Some(folder), None) = (&self.settings.png, &self.failure) {
            self.failure = image.save(&folder.join(format!("{name}.png")), colours).err();
            self.report.frames_saved += 1;
        }
    }

    /// Saves both images and their difference, and says where.
    fn save_mismatch(
        &mut self,
        image: ImageLayout,
        recorded: &[u8],
        replayed: &[u8],
    ) -> Result<String> {
        let folder = match self.settings.png.as_ref().or(self.spare_folder.as_ref()) {
            Some(folder) => folder.clone(),
            None => {
                let folder = tempfile::TempDir::with_prefix("replay-mismatch-");
                self.spare_folder.insert(folder.context("cannot save the images")?.keep()).clone()
            }
        };
        let index = self.current.unwrap_or_default().0;
        let path = |what: &str| folder.join(format!("call-{index}-{what}.png"));
        image.save(&path("recorded"), image.colours(recorded))?;
        image.save(&path("replayed"), image.colours(replayed))?;
        // Equal pixels are black, and even the smallest difference is bright enough to see.
        let shade = |(a, b)| match channel_distance(a, b) {
            0.0 => [0.0, 0.0, 0.0, 255.0],
            distance => [128.0 + distance, distance, distance, 255.0],
        };
        let difference = image.colours(recorded).zip(image.colours(replayed)).map(shade);
        image.save(&path("difference"), difference)?;
        Ok(format!("see {}", path("{recorded,replayed,difference}").display()))
    }
}
