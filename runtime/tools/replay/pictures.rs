//! Saving frames and mismatches as PNG files.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::distance::channel_distance;
use super::{Listener, Picture, Source};
use crate::progress::say;

/// How many mismatches get their images saved.
const MAX_MISMATCHES: usize = 10;

/// Which of two replays that are to be compared this is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Old,
    New,
}

pub(crate) struct Pictures {
    pub side: Option<Side>,
    /// Where every frame goes, if the user asked for that.
    frames: Option<PathBuf>,
    /// Where images of mismatches go otherwise.
    spare_folder: Option<PathBuf>,
    mismatches: usize,
    pub saved: u64,
}

impl Pictures {
    pub fn new(frames: Option<PathBuf>) -> Result<Self> {
        if let Some(folder) = &frames {
            let unwritable = || format!("cannot create {}", folder.display());
            std::fs::create_dir_all(folder).with_context(unwritable)?;
        }
        Ok(Self { side: None, frames, spare_folder: None, mismatches: 0, saved: 0 })
    }

    /// Saves both images and their difference, and says where.
    fn save_mismatch(&mut self, replayed: &Picture, recorded: &[u8]) -> Result<String> {
        let folder = match self.frames.as_ref().or(self.spare_folder.as_ref()) {
            Some(folder) => folder.clone(),
            None => {
                let folder = tempfile::TempDir::with_prefix("replay-mismatch-");
                self.spare_folder.insert(folder.context("cannot save the images")?.keep()).clone()
            }
        };
        let path = |what: &str| folder.join(format!("call-{}-{what}.png", replayed.index));
        let image = replayed.layout;
        image.save(&path("recorded"), image.colours(recorded))?;
        image.save(&path("replayed"), replayed.colours())?;
        let difference = image.colours(recorded).zip(replayed.colours()).map(shade);
        image.save(&path("difference"), difference)?;
        Ok(format!("see {}", path("{recorded,replayed,difference}").display()))
    }
}

/// Equal pixels are black, and even the smallest difference is bright enough to see.
fn shade((a, b): ([f32; 4], [f32; 4])) -> [f32; 4] {
    match channel_distance(a, b) {
        0.0 => [0.0, 0.0, 0.0, 255.0],
        distance => [128.0 + distance, distance, distance, 255.0],
    }
}

/// The colours in a PNG that was saved here.
fn load(path: &Path) -> Result<Vec<[f32; 4]>> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(path)?)).read_info()?;
    let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
    reader.next_frame(&mut bytes)?;
    Ok(bytes.as_chunks::<4>().0.iter().map(|colour| colour.map(f32::from)).collect())
}

impl Listener for Pictures {
    fn wants_pictures(&self, _: u64) -> bool {
        self.frames.is_some()
    }

    fn picture(&mut self, picture: &Picture) -> Result<()> {
        let Some(folder) = &self.frames else { return Ok(()) };
        let name = match picture.source {
            Source::Window | Source::Frame => format!("frame-{:05}", picture.frame),
            Source::Readback => format!("readback-{}", picture.index),
        };
        self.saved += 1;
        let path = |suffix: &str| folder.join(format!("{name}{suffix}.png"));
        let suffix = self.side.map_or("", |side| if side == Side::Old { "-old" } else { "-new" });
        picture.layout.save(&path(suffix), picture.colours())?;
        if self.side == Some(Side::New) {
            let pairs = load(&path("-old"))?.into_iter().zip(load(&path(suffix))?);
            picture.layout.save(&path("-difference"), pairs.map(shade))?;
        }
        Ok(())
    }

    fn image_differs(&mut self, replayed: &Picture, recorded: &[u8]) -> Result<()> {
        self.mismatches += 1;
        if self.mismatches <= MAX_MISMATCHES {
            let saved = self.save_mismatch(replayed, recorded);
            say(format_args!("  {}", saved.unwrap_or_else(|error| format!("{error:#}"))));
        }
        Ok(())
    }
}
