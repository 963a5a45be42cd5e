//! Exporting to Rust, for an API that is a Rust library.
//!
//! The compiler generates a [`Spelling`] from the description. A [`Writer`] follows it to turn each
//! call into an [`Expr`], and a [`Program`] arranges those into functions.

mod arrange;
mod calls;
mod expr;
mod layout;
mod program;
mod spelling;
mod typed;
mod values;

pub use calls::{Idiom, Writer};
pub use expr::{Access, Expr};
pub use layout::RUSTFMT_SETTINGS;
pub use program::{Program, Variable};
pub use spelling::{Item, Mark, Spelling};
pub use typed::{Arguments, Typed};
