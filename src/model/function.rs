//! Commands, subroutines and externs.

use super::{Arena, Block, CallSiteId, Decl, Expr, FunctionId, GenericId, Id, Known, TypeId};
use crate::source::Span;

pub type LocalId = Id<Local>;
pub type UnknownId = Id<Unknown>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Command,
    /// A `sub` or a `macro`.
    Subroutine,
    Extern,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// An instance is named with its types, as in `conv!u64:u8`. Methods may share a name.
    pub decl: Decl,
    pub kind: FunctionKind,
    /// For a method, the class or pseudonym that its first parameter is or points to.
    pub receiver: Option<TypeId>,
    pub params: Vec<Param>,
    pub result: TypeId,
    /// Empty for an extern.
    pub body: Block,
    /// Names repeat, since sibling blocks may each declare one.
    pub locals: Arena<Local>,
    pub unknowns: Arena<Unknown>,
    pub instance: Option<Instance>,
    pub is_macro: bool,
    /// Whether it comes from a named import.
    pub is_imported: bool,
    /// Whether the body holds a fence, as every command's does. The real call happens at the
    /// first one that is reached, and any later one does nothing. A fence is a top-level
    /// [`Fence`](super::StmtKind::Fence), a top-level fenced [`Copy`](super::StmtKind::Copy), or a
    /// top-level call statement to a subroutine that holds one.
    pub has_fence: bool,
}

impl Function {
    /// Whether calls to it are to be expanded in place.
    pub fn is_inline(&self) -> bool {
        self.kind == FunctionKind::Subroutine
            && (self.is_macro || self.decl.annotations.has(Known::Inline))
    }
}

#[derive(Clone, Debug)]
pub struct Param {
    pub decl: Decl,
    pub ty: TypeId,
    /// The value that it has in a call that leaves it out, and in a trace that lacks it.
    pub default: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Local {
    /// `_` for a discarded loop variable.
    pub name: String,
    pub ty: TypeId,
    /// The name where it is declared.
    pub span: Span,
}

/// One `?`, and the place from which its value is observed after the real call.
#[derive(Clone, Debug)]
pub struct Unknown {
    /// [`ExprKind::Result`](super::ExprKind::Result), or a copy of the target of the first store
    /// that the value reaches. That target may mention locals declared after the `?`. If stores
    /// stand in branches, it is a switch over `true`, whose labels are their conditions and whose
    /// arms are their targets.
    pub place: Expr,
    pub span: Span,
}

/// A generic `sub`, or a `macro` with `any` parameters. Only its instances have bodies.
#[derive(Clone, Debug)]
pub struct Generic {
    pub decl: Decl,
    /// Empty for a macro.
    pub type_params: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub generic: GenericId,
    /// The type arguments, or for a macro the types given to its `any` parameters.
    pub type_args: Vec<TypeId>,
    /// The first call that asked for this instance.
    pub call: Span,
}

/// A call that the inlining pass has replaced with its callee's body.
#[derive(Clone, Debug)]
pub struct CallSite {
    pub callee: FunctionId,
    pub span: Span,
    /// The expansion in which this call itself stood.
    pub parent: Option<CallSiteId>,
}
