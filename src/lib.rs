//! A compiler for a typed API-description language.
pub mod generate;
