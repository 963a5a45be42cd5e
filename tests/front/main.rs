//! The front end: from source text to the checked model, its dump and its diagnostics.

#![allow(clippy::unwrap_used, clippy::panic)]

mod cases;
mod cli;
mod files;
mod golden;
mod invariants;
mod limits;
mod manual;
mod meaning;
mod random;
mod rules;
#[path = "../support/mod.rs"]
mod support;
