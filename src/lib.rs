//! A compiler for a typed API-description language.
//!
//! [`Build`] compiles a description from a `build.rs`. For that, turn off the default features:
//! `cli` is the command line with the formatter, the lints and the reference pages, and `lsp` the
//! language server.
//!
//! [`load()`] reads and checks a description, and gives the [`model::Api`] that generators take.
//!
//! ```
//! use apic::source::MemoryFiles;
//!
//! let files = MemoryFiles::default().with("lamp.api", "cmd void dim(u32 by) {}");
//! let analysis = apic::analyze_files(&files, "lamp.api".as_ref(), &Default::default());
//! let checked = analysis.into_checked()?;
//! assert_eq!(checked.api.commands().count(), 1);
//! # Ok::<(), Box<apic::Analysis>>(())
//! ```

pub mod analyze;
#[cfg(feature = "cli")]
pub mod browse;
mod build;
#[cfg(feature = "cli")]
pub mod cli;
pub mod diagnostic;
#[cfg(feature = "cli")]
pub mod doc;
pub mod dump;
#[cfg(feature = "cli")]
pub mod format;
pub mod generate;
mod graph;
#[cfg(feature = "import")]
pub mod import;
pub mod interface;
pub mod limits;
#[cfg(feature = "cli")]
pub mod lint;
mod load;
pub mod lower;
#[cfg(feature = "lsp")]
pub mod lsp;
pub mod model;
mod resolve;
pub mod rust;
pub mod source;
mod stack;
pub mod syntax;

pub use build::Build;
pub use load::{Analysis, Checked, Options, analyze_files, load};
pub use stack::with_stack;
