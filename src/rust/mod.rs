//! A description's names and text as Rust, for lowering and for the generators.

pub mod names;
pub mod text;
