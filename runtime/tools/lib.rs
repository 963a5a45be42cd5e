//! The trace reader and the `<api>-trace` command line, for any described API.
//!
//! Generated code implements [`Api`] and calls [`main`].

mod api;
#[cfg(feature = "c")]
pub mod c;
mod cli;
mod commands;
pub mod console;
pub mod data;
mod depend;
pub mod export;
mod found;
mod labels;
mod launch;
mod mentions;
mod model;
mod names;
mod output;
pub mod page;
mod progress;
mod reduce;
pub mod replay;
pub mod schema;
mod scopes;
mod show;
pub mod snapshot;
mod supervise;
pub mod texels;
mod trace;
pub mod translate;
mod value;
mod varying;

pub use api::{Api, NoCommands, NoOptions, OwnCommands, Replaying};
pub use apic_record::{Blob, DecodeError, Decoder, Readback};
pub use cli::main;
pub use commands::history::EncodedUse;
pub use found::Found;
pub use model::{Model, NewModel, Run};
pub use names::{Names, Object};
pub use output::Staged;
pub use replay::{ImageLayout, Loss, Objects, Outputs, PixelFormat, Replayer, Saved};
pub use show::message;
pub use trace::{Call, Calls, Ending, Exit, Panic, Trace, TraceWriter, conclude};
pub use value::Value;
pub use varying::Varying;
pub use {anyhow, clap};

/// Names a trace that `reduce` has made from one of the user's [own](Api::is_own).
const OWN_VARIABLE: &str = "APIC_OWN_TRACE";
