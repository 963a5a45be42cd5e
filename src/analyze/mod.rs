//! What can be worked out from a resolved model.

mod annotations;
mod effect_externs;
mod fence;
mod followed;
pub mod graphs;
mod memory;
mod order;
pub mod slice;
pub mod uses;

pub use annotations::{check_annotations, misused};
pub use effect_externs::{is_effect, is_live_effect};
pub use fence::place_fences;
pub use followed::Followed;
pub use memory::Memory;
