//! The trace reader and the `<api>-trace` command line, for any described API.
//!
//! Generated code implements [`Api`] and calls [`main`].

mod cli;
mod commands;
pub mod export;
mod names;
mod progress;
pub mod replay;
pub mod schema;
mod show;
mod trace;
mod value;

pub use apic_record::{Blob, DecodeError, Decoder, Readback};
pub use cli::{Api, NoOptions, main};
pub use names::{Names, Object};
pub use replay::{ImageLayout, Layout, Objects, Outputs, PixelFormat, Replayer};
pub use trace::{Call, Calls, Ending, Trace, TraceWriter};
pub use value::Value;
pub use {anyhow, clap};
