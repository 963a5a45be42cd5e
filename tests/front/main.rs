//! The front end: from source text to the checked model, its dump and its diagnostics.

#![allow(clippy::unwrap_used, clippy::panic)]

mod cases;
#[path = "../support/mod.rs"]
mod support;
