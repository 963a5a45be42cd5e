//! The hand-written half of the replayer: the state that it keeps, and the commands that it cannot
//! make just as they were recorded.

mod adapters;
mod arguments;
mod buffers;
pub mod contents;
mod devices;
mod grant;
mod preflight;
pub mod read;
mod save;
mod snapshot;
mod surfaces;
pub mod watch;

use std::ops::Range;

use apic_tools::anyhow::Result;
use apic_tools::replay::Wanted;
use apic_tools::snapshot::Snapshot;
use apic_tools::{Call, Outputs, Panic, Saved, Trace};
use bumpalo::Bump;

pub use adapters::*;
pub use arguments::{Context, absent, array, zero};
pub use buffers::*;
pub use devices::*;
pub use grant::has_feature;
pub use surfaces::*;

use crate::objects::{Encoders, Shared};
pub use crate::shared::RenderBundleEncoder;

/// What the user chose on the command line.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The backend's name, as in `WGPU_BACKEND`.
    pub backend: Option<String>,
    /// Replay the calls that switch off wgpu's checks.
    pub trust: bool,
    /// Go on after a call that needs a feature or limit which the adapter lacks.
    pub best_effort: bool,
}

impl Options {
    /// Whether the replay is only for learning what the calls name. With no GPU behind it, wgpu
    /// refuses some of what the recorded adapter allowed.
    pub fn is_dry(&self) -> bool {
        self.best_effort && self.backend.as_deref() == Some("noop")
    }
}

/// Checks that the trace can be replayed here, and gives a replayer for it.
pub fn start(options: Options, trace: &Trace) -> Result<Box<dyn apic_tools::Replayer>> {
    Ok(Box::new(Replayer::new(options, trace)?))
}

impl Replayer {
    pub fn new(options: Options, trace: &Trace) -> Result<Self> {
        let preflight::Requests { doubtful, unknown_features } = preflight::check(&options, trace)?;
        Ok(Self {
            encoders: Encoders::default(),
            objects: Shared::default(),
            arena: Bump::new(),
            session: Session {
                adapters: Adapters::new(options.backend.as_deref())?,
                errors: Errors::default(),
                images: watch::Images::default(),
                frames: Frames::of(trace)?,
                doubtful,
                unknown_features,
                subjects: snapshot::Subjects::default(),
                saving: None,
                is_all_readable: false,
                extra_features: wgpu::Features::empty(),
            },
            options,
        })
    }
}

pub struct Replayer {
    // Dropped first, so that what a crashed program left open ends while its resources live.
    pub encoders: Encoders,
    pub objects: Shared,
    /// Holds the lists in one call's arguments.
    pub arena: Bump,
    pub session: Session,
    pub options: Options,
}

/// What replay keeps beside the objects.
pub struct Session {
    adapters: Adapters,
    errors: Errors,
    images: watch::Images,
    frames: Frames,
    /// See [`preflight::Requests`].
    doubtful: Vec<u64>,
    unknown_features: Vec<String>,
    subjects: snapshot::Subjects,
    saving: Option<save::Saving>,
    /// Buffers and textures are made so that [`contents`] can read them.
    pub is_all_readable: bool,
    /// Each device gets those of these that its adapter has.
    pub extra_features: wgpu::Features,
}

/// What glue may reach while a call's arguments borrow the shared objects.
pub struct Scene<'a> {
    pub objects: &'a Shared,
    pub encoders: &'a mut Encoders,
    pub session: &'a mut Session,
    pub options: &'a Options,
    pub outputs: &'a mut Outputs,
}

// Macros, since methods would borrow the whole replayer.
macro_rules! scene {
    ($replayer:expr, $outputs:expr) => {
        $crate::glue::Scene {
            objects: &$replayer.objects,
            encoders: &mut $replayer.encoders,
            session: &mut $replayer.session,
            options: &$replayer.options,
            outputs: $outputs,
        }
    };
}

macro_rules! context {
    ($replayer:expr) => {
        $crate::glue::Context {
            objects: &$replayer.objects,
            arena: &$replayer.arena,
            options: &$replayer.options,
        }
    };
}

pub(crate) use {context, scene};

impl apic_tools::Replayer for Replayer {
    fn call(&mut self, call: &Call<'_>, outputs: &mut Outputs) -> Result<()> {
        let may_be_read = self.session.is_all_readable || self.session.saving.is_some();
        let is_made = may_be_read && self.make_readable(call)?
            || !self.session.subjects.is_empty() && self.make_subject(call)?;
        let result = if is_made { Ok(()) } else { self.dispatch(call, outputs) };
        self.arena.reset();
        self.session.errors.report(outputs);
        // A request for a device may fail if the program's own seems to have.
        if result.is_err() && self.session.doubtful.contains(&call.index) { Ok(()) } else { result }
    }

    fn finish(&mut self, outputs: &mut Outputs) -> Result<()> {
        self.session.adapters.poll(true);
        self.session.errors.report(outputs);
        Ok(())
    }

    fn why_missing(&self, message: &str) -> Option<String> {
        let reason = if message.contains("STRICT_WEBGPU_COMPLIANCE") {
            "pass --trust to keep what is unsafe; unless the program was recorded through \
             `attach`, also set WGPU_STRICT_WEBGPU_COMPLIANCE=1"
        } else if message.contains("In Surface::") {
            "replay has no window, so it cannot know what the recorded one supported"
        } else {
            "the adapter or wgpu's version may differ; so may the instance's flags, which only \
             `attach` records, and which variables such as WGPU_STRICT_WEBGPU_COMPLIANCE=1 set"
        };
        Some(reason.to_owned())
    }

    fn is_librarys(&self, panic: &Panic) -> bool {
        let folder = panic.location.split('/').next().unwrap_or_default();
        let package = folder.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
        ["naga", "wgpu", "wgpu-core", "wgpu-hal", "wgpu-types"].contains(&package)
            && !panic.message.starts_with("wgpu error:")
    }

    fn will_snapshot(&mut self, trace: &Trace, ids: &[u64]) -> Result<()> {
        self.session.subjects = snapshot::Subjects::of(trace, ids)?;
        Ok(())
    }

    fn snapshot(&mut self, id: u64, ranges: &[Range<u64>]) -> Result<Box<dyn Snapshot>> {
        self.take_snapshot(id, ranges)
    }

    fn will_save(&mut self, wanted: &Wanted) {
        self.session.saving = Some(save::Saving::of(wanted));
    }

    fn save(&mut self, wanted: &Wanted) -> Result<Saved> {
        self.read_wanted(wanted)
    }
}
