//! A compiler for a typed API-description language.
pub mod generate;

pub mod model;
pub mod source;
