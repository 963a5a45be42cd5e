//! The generator: its output folder, its templates, and the code that it writes, compiled and run.

#![allow(clippy::unwrap_used, clippy::panic)]

mod host;
mod writer;
