//! What can be worked out from a resolved model.

mod annotations;
mod built_in;
mod effects;
mod fence;
mod followed;
mod memory;
pub mod slice;
pub mod uses;

pub use annotations::{check_annotations, misused};
pub use fence::place_fences;
pub use followed::Followed;
pub use memory::Memory;

pub use built_in::{is_effect, is_live_effect};
