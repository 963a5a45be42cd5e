//! A compiler for a typed API-description language.
//!
//! [`load`] reads and checks a description, and gives the [`model::Api`] that generators take.
//!
//! ```
//! use apic::source::MemoryFiles;
//!
//! let files = MemoryFiles::default().with("lamp.api", "cmd void dim(u32 by) {}");
//! let checked = apic::analyze_files(&files, "lamp.api".as_ref(), &Default::default()).into_checked()?;
//! assert_eq!(checked.api.commands().count(), 1);
//! # Ok::<(), Box<apic::Analysis>>(())
//! ```

pub mod analyze;
mod build;
#[cfg(feature = "cli")]
pub mod cli;
pub mod diagnostic;
pub mod dump;
pub mod generate;
mod graph;
pub mod limits;
mod load;
pub mod lower;
pub mod model;
mod resolve;
pub mod source;
mod stack;
pub mod syntax;

pub use build::Build;
pub use load::{Analysis, Checked, Options, analyze_files, load};
pub use stack::with_stack;
