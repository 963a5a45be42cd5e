//! The answers to queries, one kind a file.

mod edit;
mod inspect;
mod outline;
mod picture;
mod pixel;
mod times;
mod values;
mod vertices;

use std::fmt::Debug;

pub use edit::{objection, try_modules};
pub use inspect::inspect;
pub use outline::{outline, uses};
pub use picture::{coverage, picture};
pub use pixel::pixel;
use serde_json::Value as Json;
pub use times::times;
pub use vertices::vertices;

/// A setting, as Rust spells it.
fn spelled(value: impl Debug) -> Json {
    format!("{value:?}").into()
}

/// The fields of two objects in one.
fn joined(mut first: Json, second: Json) -> Json {
    if let (Json::Object(first), Json::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}
