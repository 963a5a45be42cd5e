//! `webgpu-trace` on Python and C programs, with wgpu-native from the pinned wheel.

#![allow(clippy::unwrap_used, clippy::panic)]

mod abi;
mod as_wgpu;
mod c_programs;
mod elsewhere;
mod hazards;
#[path = "../support/manual.rs"]
mod manual;
mod python;
#[path = "../c/shell.rs"]
mod shell;
mod verdicts;
mod wheel;
