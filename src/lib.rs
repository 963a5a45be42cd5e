//! A compiler for a typed API-description language.

pub mod analyze;
pub mod generate;
pub mod lower;
pub mod model;
pub mod source;
