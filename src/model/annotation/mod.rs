//! Annotations: as a description writes them, and what apic knows of each.

mod definition;
mod table;

pub use definition::{Argument, Count, Definition, Kind, Place, Reader, Topic};
pub use table::{Known, MOVED, OF_POINTERS, TOPICS};

use super::{Expr, ExprKind, TypeId};
use crate::source::Span;

/// The annotations of one declaration or case, in source order.
#[derive(Clone, Debug, Default)]
pub struct Annotations(pub Vec<Annotation>);

impl Annotations {
    pub fn has(&self, known: Known) -> bool {
        self.get(known).is_some()
    }

    pub fn get(&self, known: Known) -> Option<&Annotation> {
        self.all(known).next()
    }

    /// Whether they say all about the memory behind a pointer, so that no body need.
    pub fn measure_pointer(&self) -> bool {
        match self.get(Known::Length) {
            Some(length) => !length.is_left_to_body(),
            None => {
                [Known::In, Known::Out, Known::Inout, Known::Chain].iter().any(|&it| self.has(it))
            }
        }
    }

    /// Each use of an annotation that may be repeated.
    pub fn all(&self, known: Known) -> impl Iterator<Item = &Annotation> {
        self.iter().filter(move |annotation| annotation.known == Some(known))
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Annotation> {
        self.0.iter()
    }
}

/// `@name(args)`. For an argument that needs folding, see [`Api::constant`](super::Api::constant).
#[derive(Clone, Debug)]
pub struct Annotation {
    pub name: String,
    /// `None` for a name that only a user's own templates give a meaning.
    pub known: Option<Known>,
    pub args: Vec<Expr>,
    pub span: Span,
}

impl Annotation {
    /// An argument that is an integer, directly or through a define.
    pub fn int(&self, position: usize) -> Option<i128> {
        match self.args.get(position)?.through_defines().kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// An argument that is a string, directly or through a define.
    pub fn string(&self, position: usize) -> Option<&str> {
        match &self.args.get(position)?.through_defines().kind {
            ExprKind::String(text) => Some(text),
            _ => None,
        }
    }

    /// Whether its argument is `?`.
    pub fn is_left_to_body(&self) -> bool {
        matches!(self.args.first(), Some(Expr { kind: ExprKind::Ignore, .. }))
    }

    /// An argument that names a type.
    pub fn ty(&self, position: usize) -> Option<TypeId> {
        match self.args.get(position)?.kind {
            ExprKind::Type(ty) => Some(ty),
            _ => None,
        }
    }
}
