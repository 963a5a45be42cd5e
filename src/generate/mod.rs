//! Turns a checked API into the files of a cargo project.

mod c;
mod custom;
mod description;
mod error;
mod host;
mod ledger;
pub mod model;
mod output;
mod parameters;
mod project;
pub mod runtime;
mod tags;
mod wgpu;
mod writer;

pub use custom::render_template;
pub use error::Error;
pub use host::Host;
pub use output::Output;
pub use parameters::Parameters;
pub use project::{Job, Options, Target, generate, run, schema};
pub use writer::Written;
