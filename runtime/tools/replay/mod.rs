//! Driving an API's replayer over a trace, and judging what comes out.
//!
//! A [`Replayer`] makes the calls and hands their results to [`Outputs`]. A [`Replay`] compares
//! those with the trace, tells its [`Listener`]s, and gives a [`Report`].

mod blame;
mod distance;
mod drive;
mod ending;
mod errors;
mod image;
mod judge;
mod listener;
mod objects;
mod outputs;
mod pictures;
mod report;
mod route;
mod shortfall;
mod steps;
mod swap;
mod unstable;

use std::ops::Range;

use anyhow::{Result, anyhow};
pub(crate) use blame::Blame;
pub use drive::Replay;
pub(crate) use drive::catch_panic;
pub use ending::Crash;
pub(crate) use errors::{Places, Raised};
pub use image::{ImageLayout, PixelFormat};
pub use listener::{Finding, Kind, Listener, Picture, Source, Stage, Step};
pub use objects::Objects;
pub use outputs::{Loss, Outputs};
pub(crate) use pictures::{Pictures, Side};
pub use report::Report;
pub(crate) use route::Route;
pub use shortfall::{LesserLimit, Shortfall, Wording};
pub use steps::{Observer, Steps};
pub(crate) use swap::{Swap, Swaps};
pub(crate) use unstable::Mismatches;

use crate::snapshot::Snapshot;
use crate::texels::Texels;
use crate::{Call, Panic, Trace};

/// Makes recorded calls on the real library. Generated code implements it.
pub trait Replayer {
    /// Makes one call, or takes in the outcome of an earlier one. An error ends the replay.
    fn call(&mut self, call: &Call, outputs: &mut Outputs) -> Result<()>;

    /// Runs after the last call, to wait for work that is under way.
    fn finish(&mut self, _outputs: &mut Outputs) -> Result<()> {
        Ok(())
    }

    /// Whether it passes the library's errors to [`Outputs::error`]. If not, none can be missed.
    fn reports_errors(&self) -> bool {
        true
    }

    /// Whether the library would have aborted the recorded program for an error, unrecorded.
    fn aborts_at_errors(&self) -> bool {
        false
    }

    /// The likely reason why the recorded error with this message was not raised again.
    fn why_missing(&self, _message: &str) -> Option<String> {
        None
    }

    /// Whether a panic that ended the recorded program began in the library, for no recorded error.
    fn is_librarys(&self, _panic: &Panic) -> bool {
        false
    }

    /// Says, before the first call, of which objects snapshots will be taken.
    fn will_snapshot(&mut self, _trace: &Trace, _ids: &[u64]) -> Result<()> {
        Ok(())
    }

    /// Reads these ranges of one of them, in the units of the description's effects. The replay can
    /// go on afterwards, also after an error.
    fn snapshot(&mut self, _id: u64, _ranges: &[Range<u64>]) -> Result<Box<dyn Snapshot>> {
        Err(anyhow!("this API has no way to read it"))
    }

    /// Says, before the first call, that this object must be made so that it can be saved.
    fn will_save(&mut self, _wanted: &Wanted) {}

    /// Reads that object's contents, after [`Self::finish`]. Its drop has been left out.
    fn save(&mut self, _wanted: &Wanted) -> Result<Saved> {
        Err(anyhow!("this API has no way to read it"))
    }
}

/// An object to save.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub id: u64,
    /// The receiver of the call that made it.
    pub maker: u64,
    /// The receiver of the call after which it is saved, such as a draw's pass, or else 0.
    pub within: u64,
    pub image: ImageChoice,
    /// Whether an image's bytes are wanted, and not only its values.
    pub needs_bytes: bool,
}

/// One of an object's images. What is not given is the first.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ImageChoice {
    pub layer: Option<u32>,
    pub mip: Option<u32>,
    pub aspect: Option<String>,
}

/// The contents of an object.
#[derive(Clone, Debug, Default)]
pub struct Saved {
    pub bytes: Vec<u8>,
    /// Present if the bytes are an image.
    pub image: Option<ImageLayout>,
    /// An image's values, from a replayer that can read them itself.
    pub texels: Option<Texels>,
}
