//! Why generating or writing a project failed.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::analyze::uses::UnknownCommand;
use crate::diagnostic::{Code, Diagnostic, Problem};
use crate::model::Api;
use crate::source::Span;

/// Why generating or writing a project failed.
#[derive(thiserror::Error)]
pub enum Error {
    /// A template did not load or render.
    #[error("{}", with_causes(.0))]
    Template(#[from] tera::Error),
    /// A template failed part of the way through.
    #[error("{}{}", with_causes(.error), rendering(.items))]
    Render {
        /// Says where in the template.
        error: tera::Error,
        /// The item of each loop around that place, outermost first.
        items: Vec<String>,
    },
    /// A file among the overriding templates would have no effect.
    #[error("{path:?} replaces no built-in template, and no other includes it{}",
            .meant.as_ref().map(|name| format!("; did you mean {name:?}?")).unwrap_or_default())]
    UnusedTemplate {
        /// The file.
        path: PathBuf,
        /// A built-in template with a similar name.
        meant: Option<String>,
    },
    /// A `--set` parameter is unknown or out of range.
    #[error("{0}")]
    Parameter(String),
    /// The description asks for something that the target cannot do.
    #[error("{0}")]
    Description(Box<Problem>),
    /// `--only` names something that is no command.
    #[error(transparent)]
    UnknownCommand(#[from] UnknownCommand),
    /// An output path would leave the output folder, or is not portable.
    #[error(
        "{0:?} is not a plain relative path inside the output folder: no part of it may be \
             empty, `.` or `..`, or hold `\\`, `:` or a control character"
    )]
    BadPath(String),
    /// Two outputs have one path.
    #[error("{0:?} is generated twice")]
    Repeated(String),
    /// One output's path lies below another's.
    #[error("{0:?} is generated both as a file and as a folder")]
    FileAndFolder(String),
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

impl From<Box<Problem>> for Error {
    fn from(problem: Box<Problem>) -> Self {
        Self::Description(problem)
    }
}

/// The same as `Display`, so that `?` in a build script's `main` prints a readable error.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl Error {
    /// Something at `span` that the target cannot do.
    pub fn unsupported(api: &Api, span: Span, message: impl Into<String>) -> Self {
        Self::located(api, Diagnostic::error(Code::BAD_DECLARATION, span, message))
    }

    /// Any problem in the description.
    pub fn located(api: &Api, diagnostic: Diagnostic) -> Self {
        Self::Description(Problem::new(diagnostic, &api.sources))
    }

    /// For `map_err`: names the path that an operation failed on.
    pub fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

fn with_causes(error: &tera::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn std::error::Error), |e| e.source());
    let text = chain.map(ToString::to_string).collect::<Vec<_>>().join("\n");
    text.trim_start_matches("error: ").trim_end().to_owned()
}

fn rendering(items: &[String]) -> String {
    if items.is_empty() {
        String::new()
    } else {
        format!("\n  = while rendering {}", items.join(", "))
    }
}

fn listed(paths: &[PathBuf]) -> String {
    const MAX_LISTED: usize = 20;
    let others =
        (paths.len() > MAX_LISTED).then(|| format!("\n  and {} more", paths.len() - MAX_LISTED));
    paths.iter().take(MAX_LISTED).map(|path| format!("\n  {path:?}")).chain(others).collect()
}
