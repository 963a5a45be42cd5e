//! `--target c`: generated tools, on a sample library and on the tutorial's.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

mod behaviour;
mod changing;
mod declaring;
mod earlier;
mod engine;
mod gaps;
mod generating;
mod gles;
mod harmless;
mod importing;
#[path = "../support/manual.rs"]
mod manual;
mod project;
mod sample;
mod shapes;
mod shell;
mod tutorial;
