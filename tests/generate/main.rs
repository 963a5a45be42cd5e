//! The generator: its output folder, its templates, and the code that it writes, compiled and run.

#![allow(clippy::unwrap_used, clippy::panic)]

mod commands;
mod embed;
mod golden;
mod host;
mod limits;
mod random;
mod running;
#[path = "../support/mod.rs"]
mod support;
mod uses;
mod writer;

fn load(path: impl AsRef<std::path::Path>) -> apic::model::Api {
    apic::load(path, &apic::Options::default()).unwrap().api
}
