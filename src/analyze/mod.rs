//! Passes that learn about a checked API without changing it.

pub mod uses;
