//! A diagnostic that can be shown by itself.

use std::{fmt, slice};

use super::{Diagnostic, Renderer};
use crate::source::SourceMap;

/// A diagnostic, with the text that it points into.
pub struct Problem {
    pub diagnostic: Diagnostic,
    pub sources: SourceMap,
}

impl Problem {
    pub fn new(diagnostic: Diagnostic, sources: &SourceMap) -> Box<Self> {
        Box::new(Self { diagnostic, sources: sources.clone() })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Renderer::new(&self.sources, false).render(slice::from_ref(&self.diagnostic)))
    }
}

impl fmt::Debug for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}
