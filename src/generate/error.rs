//! Why generating or writing a project failed.

use std::io;
use std::path::{Path, PathBuf};

use crate::analyze::uses::UnknownCommand;
use crate::model::Api;
use crate::source::Span;

/// Why generating or writing a project failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A template did not load or render.
    #[error("{}", with_causes(.0))]
    Template(#[from] tera::Error),
    /// A `--set` parameter is malformed, unknown or out of range.
    #[error("{0}")]
    Parameter(String),
    /// The description asks for something that the target cannot do.
    #[error("{0}")]
    Unsupported(String),
    /// `--only` names something that is no command.
    #[error(transparent)]
    UnknownCommand(#[from] UnknownCommand),
    /// An output path would leave the output folder, or is not portable.
    #[error("{0:?} is not a plain relative path inside the output folder")]
    BadPath(String),
    /// Two outputs have one path.
    #[error("{0:?} is generated twice")]
    Repeated(String),
    /// Writing would destroy files that are not apic's.
    #[error("nothing was written, because apic did not write these files or they have been edited \
             since; move them away or choose another folder:{}", listed(.0))]
    Foreign(Vec<PathBuf>),
    /// The file system refused.
    #[error("{path:?}: {source}")]
    Io {
        /// What was being read or written.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
}

impl Error {
    /// A problem at `span` of the description.
    pub fn unsupported(api: &Api, span: Span, message: impl Into<String>) -> Self {
        Self::Unsupported(format!("{}: {}", api.sources.location(span), message.into()))
    }

    /// A problem at `span`, reached through the expanded `calls`.
    pub fn inlining(
        api: &Api,
        span: Span,
        message: String,
        calls: impl Iterator<Item = Span>,
    ) -> Self {
        let calls = calls.map(|call| format!("\n  inlined at {}", api.sources.location(call)));
        Self::unsupported(api, span, message + &calls.collect::<String>())
    }

    /// For `map_err`: names the path that an operation failed on.
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

fn with_causes(error: &tera::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |e| e.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| format!("\n  {path:?}")).collect()
}
