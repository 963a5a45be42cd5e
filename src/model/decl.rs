//! Declarations other than functions.

use super::{Annotations, Builtin, ClassId, EnumId, Expr, Known, Param, TypeId};
use crate::source::Span;

/// What every declaration has.
#[derive(Clone, Debug, Default)]
pub struct Decl {
    pub name: String,
    /// The documentation comment without its markers, lines joined by `\n`. Empty if there is none.
    pub docs: String,
    pub annotations: Annotations,
    /// The whole declaration.
    pub span: Span,
    pub name_span: Span,
    /// The overlays that add to it. Its annotations, default and body may stand in any of them.
    pub overlays: Vec<Overlay>,
}

impl Decl {
    /// The text of the declaration, and then that of each overlay.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        [self.span].into_iter().chain(self.overlays.iter().map(|overlay| overlay.span))
    }

    pub fn contains(&self, inner: Span) -> bool {
        self.spans().any(|span| span.contains(inner))
    }
}

/// Where an `extend` adds to a declaration. For a member, only its own part of that.
#[derive(Clone, Copy, Debug)]
pub struct Overlay {
    pub span: Span,
    pub name_span: Span,
}

/// An `enum` or a `bitfield`.
#[derive(Clone, Debug)]
pub struct Enum {
    pub decl: Decl,
    pub ty: TypeId,
    pub is_bitfield: bool,
    /// A sized integer.
    pub base: Builtin,
    pub parents: Vec<EnumId>,
    /// Its own entries, then the inherited ones. Names are unique, but values may repeat.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub decl: Decl,
    pub value: i128,
    /// The ancestor that declares this entry, if it is inherited.
    pub inherited_from: Option<EnumId>,
}

#[derive(Clone, Debug)]
pub struct Class {
    pub decl: Decl,
    pub ty: TypeId,
    pub bases: Vec<ClassId>,
    /// The inherited fields, then its own. No class contains itself by value.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub decl: Decl,
    pub ty: TypeId,
    /// Without one, the field starts as its type's zero.
    pub default: Option<Expr>,
    /// The ancestor that declares this field, if it is inherited.
    pub inherited_from: Option<ClassId>,
}

/// A tagged union. It has at least one variant, and its zero is the first variant's.
#[derive(Clone, Debug)]
pub struct Union {
    pub decl: Decl,
    pub ty: TypeId,
    pub variants: Vec<Variant>,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub decl: Decl,
    /// `void` for a variant without a payload.
    pub ty: TypeId,
}

/// A named function type. Its values are passed and stored, never called.
#[derive(Clone, Debug)]
pub struct Callback {
    pub decl: Decl,
    pub ty: TypeId,
    pub params: Vec<Param>,
    pub result: TypeId,
}

/// `type U T`: a new type `T` with the values of `U`.
#[derive(Clone, Debug)]
pub struct Pseudonym {
    pub decl: Decl,
    pub ty: TypeId,
    /// `U`, which may be another pseudonym.
    pub target: TypeId,
    /// The end of the chain of targets.
    pub underlying: TypeId,
}

impl Pseudonym {
    /// Whether values are objects that the library hands out and replay must remap.
    pub fn is_handle(&self) -> bool {
        self.decl.annotations.has(Known::Handle) || self.decl.annotations.has(Known::ReplayRemap)
    }
}

/// `alias U T`: a second spelling of `U`. No type refers to it.
#[derive(Clone, Debug)]
pub struct Alias {
    pub decl: Decl,
    pub target: TypeId,
}

/// `label T N = 1`: a constant of an integer pseudonym.
#[derive(Clone, Debug)]
pub struct Label {
    pub decl: Decl,
    pub ty: TypeId,
    pub value: i128,
}

/// `define N e`. Each use carries its own typed value.
#[derive(Clone, Debug)]
pub struct Define {
    pub decl: Decl,
    /// The value where no type is expected.
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub decl: Decl,
    pub ty: TypeId,
    /// Calls no function. It may read other globals, declared earlier or later, but not in a cycle.
    pub initial: Option<Expr>,
}
