//! Watching a replay, and stepping into it.

use std::fmt;
use std::ops::Range;

use anyhow::Result;

use super::{ImageLayout, Outputs, Replayer};
use crate::Call;
use crate::snapshot::Snapshot;

/// Follows a replay. An error from any method ends it.
///
/// For each record the order is [`before`](Self::before), the call itself, what it gave, and
/// [`after`](Self::after). The outcome of a call is a record of its own.
pub trait Listener {
    fn before(&mut self, _call: &Call, _stage: &mut Stage) -> Result<Step> {
        Ok(Step::Make)
    }

    fn after(&mut self, _call: &Call, _stage: &mut Stage) -> Result<()> {
        Ok(())
    }

    /// Whether it wants this frame's pictures. It is asked at each frame and after each picture.
    fn wants_pictures(&self, _frame: u64) -> bool {
        false
    }

    fn picture(&mut self, _picture: &Picture) -> Result<()> {
        Ok(())
    }

    fn found(&mut self, _finding: &Finding) -> Result<()> {
        Ok(())
    }

    /// Follows the finding of a mismatch in an image whose recorded bytes the trace kept.
    fn image_differs(&mut self, _replayed: &Picture, _recorded: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// What becomes of a call. Of several listeners' answers, the one listed last here holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Make,
    Skip,
    /// The replay ends before it.
    Stop,
}

/// The library, between two calls.
pub struct Stage<'s> {
    pub(super) replayer: &'s mut dyn Replayer,
}

impl Stage<'_> {
    /// Makes a call that the trace does not hold, such as a recorded one [with other
    /// arguments](Call::with_args). Gives the errors that it raised, which no verdict counts.
    pub fn add(&mut self, call: &Call) -> Result<Vec<String>> {
        let mut outputs = Outputs::default();
        self.replayer.call(call, &mut outputs)?;
        Ok(outputs.into_errors())
    }

    /// See [`Replayer::snapshot`].
    pub fn snapshot(&mut self, id: u64, ranges: &[Range<u64>]) -> Result<Box<dyn Snapshot>> {
        self.replayer.snapshot(id, ranges)
    }
}

/// Something that went wrong at one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: Kind,
    pub index: u64,
    pub thread: u32,
    pub command: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The library raised an error. Only the end of the replay tells whether it was recorded too.
    Error,
    /// A readback or a result differs. These are hashes of the recorded and the replayed one.
    Mismatch([u64; 2]),
    /// The library lost a device that the program had not destroyed.
    Loss,
    /// An earlier error or loss turns out to be one that the recorded program did not meet.
    New,
    /// The recorded program met an error, a loss or a crash that the replay did not.
    Missing,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "call {} ({}): {}", self.index, self.command, self.message)
    }
}

/// An image that a call presented or read back.
#[derive(Clone, Copy)]
pub struct Picture<'p> {
    pub index: u64,
    pub frame: u64,
    pub source: Source,
    /// It fits the bytes.
    pub layout: ImageLayout,
    pub bytes: &'p [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Window,
    /// A readback that ends a frame, in a trace that presents none.
    Frame,
    Readback,
}

impl Picture<'_> {
    /// Each pixel, on a scale where white is 255. A window shows no alpha.
    pub fn colours(&self) -> impl Iterator<Item = [f32; 4]> {
        let is_opaque = self.source == Source::Window;
        let shown = move |[r, g, b, a]: [f32; 4]| [r, g, b, if is_opaque { 255.0 } else { a }];
        self.layout.colours(self.bytes).map(shown)
    }
}
