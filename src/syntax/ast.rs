//! The syntax tree. Nodes live in an arena and borrow their text from the file.

use super::Comments;
use crate::model::{AssignOp, BinaryOp, UnaryOp};
use crate::source::Span;

#[derive(Debug)]
pub struct File<'a> {
    pub text: &'a str,
    pub items: Vec<&'a Item<'a>>,
    pub comments: Comments,
    /// The text that syntax errors kept out of the tree.
    pub damaged: Vec<Span>,
}

#[derive(Debug)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// What every named declaration has. Its span starts at its first annotation.
#[derive(Clone, Copy, Debug)]
pub struct Decl<'a> {
    pub annotations: &'a [&'a Annotation<'a>],
    pub name: &'a Name<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub struct Annotation<'a> {
    pub name: &'a Name<'a>,
    pub args: &'a [&'a Expr<'a>],
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    ApiIndex {
        value: &'a Expr<'a>,
        span: Span,
    },
    Import(Import<'a>),
    Define {
        decl: Decl<'a>,
        value: &'a Expr<'a>,
    },
    Pseudonym {
        decl: Decl<'a>,
        target: &'a Type<'a>,
    },
    Alias {
        decl: Decl<'a>,
        target: &'a Type<'a>,
    },
    /// The name in `decl` is the labels' type.
    Labels {
        decl: Decl<'a>,
        entries: &'a [&'a Entry<'a>],
    },
    Enum {
        decl: Decl<'a>,
        is_bitfield: bool,
        bases: &'a [&'a Type<'a>],
        entries: &'a [&'a Entry<'a>],
    },
    Class {
        decl: Decl<'a>,
        bases: &'a [&'a Type<'a>],
        fields: &'a [&'a Field<'a>],
    },
    Union {
        decl: Decl<'a>,
        variants: &'a [&'a Field<'a>],
    },
    Function(Function<'a>),
    Global(&'a Field<'a>),
    Overlay(Overlay<'a>),
    Damaged,
}

/// `extend`: what is added to declarations that stand elsewhere.
#[derive(Clone, Copy, Debug)]
pub struct Overlay<'a> {
    /// Its name is the first target's.
    pub decl: Decl<'a>,
    pub targets: &'a [Path<'a>],
    pub added: Added<'a>,
}

/// `name`, or `Receiver.name` for a method.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    pub receiver: Option<&'a Name<'a>>,
    pub name: &'a Name<'a>,
}

/// What follows an overlay's targets.
#[derive(Clone, Copy, Debug)]
pub enum Added<'a> {
    Nothing,
    /// `: Enum`
    Base(&'a Type<'a>),
    /// `{ members }`
    Members(&'a [&'a Addition<'a>]),
    /// `(parameters) { body }`
    Params(&'a [&'a Addition<'a>], Option<&'a Block<'a>>),
}

/// The annotations and the default that an overlay gives to one member or parameter.
#[derive(Debug)]
pub struct Addition<'a> {
    pub decl: Decl<'a>,
    pub value: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    pub annotations: &'a [&'a Annotation<'a>],
    pub name: Option<&'a Name<'a>>,
    /// The text is without its quotes, and the span with them.
    pub path: &'a Name<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Entry<'a> {
    pub decl: Decl<'a>,
    pub value: &'a Expr<'a>,
}

/// A class's field, a union's variant or a global.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub decl: Decl<'a>,
    pub ty: &'a Type<'a>,
    pub value: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub decl: Decl<'a>,
    pub keyword: FunctionKeyword,
    pub signature: &'a Signature<'a>,
    pub body: Option<&'a Block<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKeyword {
    Cmd,
    Sub,
    Macro,
    Extern,
    Callback,
}

#[derive(Clone, Copy, Debug)]
pub struct Signature<'a> {
    pub result: &'a Type<'a>,
    pub name: &'a Name<'a>,
    pub type_params: &'a [&'a Type<'a>],
    pub params: &'a [&'a Param<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Param<'a> {
    /// Holds the annotations from both sides of the type.
    pub decl: Decl<'a>,
    pub is_this: bool,
    pub ty: &'a Type<'a>,
    pub value: Option<&'a Expr<'a>>,
}

#[derive(Debug)]
pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    pub span: Span,
    pub(super) height: u16,
}

#[derive(Debug)]
pub enum TypeKind<'a> {
    /// `Name`, `import.Name` or `name!(args)`
    Named {
        import: Option<&'a Name<'a>>,
        name: &'a Name<'a>,
        args: &'a [&'a Type<'a>],
    },
    Pointer {
        to: &'a Type<'a>,
        is_const: bool,
    },
    Slice(&'a Type<'a>),
    Array {
        element: &'a Type<'a>,
        len: &'a Expr<'a>,
    },
    Damaged,
}

impl<'a> Type<'a> {
    /// The name, if the type is written as nothing more.
    pub fn as_name(&self) -> Option<&'a Name<'a>> {
        match self.kind {
            TypeKind::Named { import: None, name, args: [] } => Some(name),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub struct Block<'a> {
    pub stmts: &'a [&'a Stmt<'a>],
    /// Without braces, a block is exactly one statement.
    pub has_braces: bool,
    pub span: Span,
    pub(super) height: u16,
}

#[derive(Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
    pub(super) height: u16,
}

#[derive(Debug)]
pub enum StmtKind<'a> {
    Let { name: &'a Name<'a>, value: &'a Expr<'a> },
    Assign { target: &'a Expr<'a>, op: AssignOp, value: &'a Expr<'a> },
    Expr(&'a Expr<'a>),
    If { condition: &'a Expr<'a>, then: &'a Block<'a>, otherwise: Option<&'a Block<'a>> },
    Switch(&'a Switch<'a, &'a Block<'a>>),
    For { names: &'a [&'a Name<'a>], over: &'a Expr<'a>, body: &'a Block<'a> },
    While { condition: &'a Expr<'a>, body: &'a Block<'a> },
    Return(Option<&'a Expr<'a>>),
    Delete(&'a [Arg<'a>]),
    Clear(&'a [Arg<'a>]),
    Abort,
    Fence,
    Break,
    Continue,
    Damaged,
}

#[derive(Debug)]
pub struct Switch<'a, Arm> {
    pub value: &'a Expr<'a>,
    pub cases: &'a [&'a Case<'a, Arm>],
}

#[derive(Debug)]
pub struct Case<'a, Arm> {
    pub annotations: &'a [&'a Annotation<'a>],
    /// Empty for `default`.
    pub labels: &'a [&'a Expr<'a>],
    pub arm: Arm,
    pub span: Span,
}

#[derive(Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
    pub(super) height: u16,
}

#[derive(Debug)]
pub enum ExprKind<'a> {
    Name(&'a str),
    /// The digits, without any `+`. See [`number::parse`](super::number::parse).
    Number(&'a str),
    /// The text between the quotes.
    String(&'a str),
    Bool(bool),
    Null,
    /// `?`
    Unknown,
    /// `(inner)`
    Group(&'a Expr<'a>),
    Unary {
        op: UnaryOp,
        operand: &'a Expr<'a>,
    },
    Infix {
        op: InfixOp,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
    },
    Member {
        object: &'a Expr<'a>,
        name: &'a Name<'a>,
    },
    Index {
        object: &'a Expr<'a>,
        index: &'a Expr<'a>,
    },
    Slice {
        object: &'a Expr<'a>,
        start: Option<&'a Expr<'a>>,
        end: Option<&'a Expr<'a>>,
    },
    Call {
        callee: &'a Expr<'a>,
        args: &'a [Arg<'a>],
    },
    GenericCall(&'a GenericCall<'a>),
    Switch(&'a Switch<'a, &'a Expr<'a>>),
    Damaged,
}

impl Expr<'_> {
    /// The expression inside any parentheses.
    pub fn ungrouped(&self) -> &Self {
        match self.kind {
            ExprKind::Group(inner) => inner.ungrouped(),
            _ => self,
        }
    }
}

/// `name!types(args)`
#[derive(Debug)]
pub struct GenericCall<'a> {
    pub name: &'a Name<'a>,
    pub types: &'a [&'a Type<'a>],
    pub args: &'a [Arg<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Arg<'a> {
    pub name: Option<&'a Name<'a>>,
    pub value: &'a Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InfixOp {
    Binary(BinaryOp),
    In,
    /// `..`
    Range,
}
