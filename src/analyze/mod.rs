//! What can be worked out from a resolved model.

mod effects;
mod fence;
mod memory;
pub mod slice;
pub mod uses;

pub use fence::place_fences;
pub use memory::Memory;
