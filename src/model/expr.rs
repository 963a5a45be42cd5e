//! Checked expressions.

use std::sync::Arc;

use super::{
    Annotations, Block, CallSiteId, ClassId, DefineId, EnumId, FunctionId, GlobalId, LabelId,
    LocalId, TypeId, UnionId, UnknownId,
};
use crate::source::Span;

/// A typed expression. Conversions are explicit: a value has exactly the type of the place that it
/// goes to, unless that place is `any` (an extern's parameter, `_`, or an argument of `print`).
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
    /// The innermost expanded call that brought this node here.
    pub inlined_at: Option<CallSiteId>,
}

impl Expr {
    pub fn new(kind: ExprKind, ty: TypeId, span: Span) -> Self {
        Self { kind, ty, span, inlined_at: None }
    }

    /// The expression that a define stands for, or this one.
    pub fn through_defines(&self) -> &Self {
        match &self.kind {
            ExprKind::Define { value, .. } => value.through_defines(),
            _ => self,
        }
    }
}

/// Where a variant speaks of an operand's type, it means the underlying type.
#[derive(Clone, Debug)]
pub enum ExprKind {
    Bool(bool),
    /// In range for its type, which is an integer or, after folding, an enum.
    Int(i128),
    Float(f64),
    String(String),
    /// The zero of its type.
    Null,
    /// `?`, which has the type of its place in [`Function::unknowns`](super::Function::unknowns).
    Unknown(UnknownId),
    Local(LocalId),
    /// A position in the enclosing function's parameters or, in an annotation's formula, among the
    /// parameters or fields that the annotated one stands with.
    Param(usize),
    Global(GlobalId),
    /// `$Thread`
    Thread,
    /// `result`: what the real call returned.
    Result,
    /// `_`, only as the target of an assignment. As an annotation's argument, it stands for `?`.
    Ignore,
    /// A position in an enum's entries.
    Entry {
        owner: EnumId,
        index: usize,
    },
    Label(LabelId),
    /// A use of a define. The value mentions no local or parameter and calls nothing.
    Define {
        define: DefineId,
        value: Arc<Expr>,
    },
    /// A type's name, only as an annotation's argument.
    Type(TypeId),
    /// A function's name, only as an annotation's argument.
    Function(FunctionId),
    Unary {
        op: UnaryOp,
        operand: Box<Expr>,
    },
    /// The operands have one type, except in a shift.
    Binary {
        op: BinaryOp,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `item in container`: a map's key, a slice's element, or an enum's bits.
    Contains {
        item: Box<Expr>,
        container: Box<Expr>,
    },
    /// What a reference, a pointer or an optional holds. The resolver adds these for `x.f` and
    /// `o[i]`.
    Deref(Box<Expr>),
    /// A position in the fields of `object`, a class value.
    Field {
        object: Box<Expr>,
        class: ClassId,
        index: usize,
    },
    /// `u.Variant`: the payload of `object`, a union value.
    Payload {
        object: Box<Expr>,
        union: UnionId,
        index: usize,
    },
    /// A variant's name, only as a label in a switch over a union.
    Tag {
        union: UnionId,
        index: usize,
    },
    /// `object[index]`. Except in a map, `index` is a `u64`.
    Index {
        container: Container,
        object: Box<Expr>,
        index: Box<Expr>,
    },
    /// `object[start:end]` on a pointer or a slice, with `u64` bounds.
    Slice {
        object: Box<Expr>,
        start: Option<Box<Expr>>,
        end: Option<Box<Expr>>,
    },
    /// `as!T(value)`, which also wraps and unwraps an optional.
    Cast(Box<Expr>),
    /// A call of a subroutine or an extern.
    Call {
        function: FunctionId,
        args: Vec<Expr>,
    },
    /// A class value: field positions and values, in source order. The rest take their defaults.
    Class {
        class: ClassId,
        fields: Vec<(usize, Expr)>,
    },
    /// A union value. A variant without a payload has `None`.
    Union {
        union: UnionId,
        index: usize,
        payload: Option<Box<Expr>>,
    },
    /// An array value, with every element given.
    Array(Vec<Expr>),
    /// `new!T(...)`: a reference to a copy of this `T`.
    New(Box<Expr>),
    /// A `message` made from this class value.
    Message(Box<Expr>),
    /// `make!T(count)`, with a `u64` count.
    Make(Box<Expr>),
    /// `clone(slice)`
    Clone(Box<Expr>),
    /// `len(x)` of a slice, an array, a map or a string.
    Len(Box<Expr>),
    Switch(Box<Switch<Expr>>),
    /// An expanded call, made only by the inlining pass. A `return` inside ends just this block.
    Inlined {
        callee: FunctionId,
        body: Block,
    },
    /// Stands for an expression that has an error. A checked API has none.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Array,
    Slice,
    Pointer,
    Map,
}

/// A switch whose arms are expressions or blocks.
#[derive(Clone, Debug)]
pub struct Switch<Arm> {
    pub value: Expr,
    pub cases: Vec<Case<Arm>>,
    pub default: Option<Arm>,
}

impl<Arm> Switch<Arm> {
    /// The arm of each case, and then the default.
    pub fn arms(&self) -> impl Iterator<Item = &Arm> {
        self.cases.iter().map(|case| &case.arm).chain(&self.default)
    }

    /// The labels of all cases.
    pub fn labels(&self) -> impl Iterator<Item = &Expr> {
        self.cases.iter().flat_map(|case| &case.labels)
    }
}

#[derive(Clone, Debug)]
pub struct Case<Arm> {
    pub annotations: Annotations,
    /// Any expressions of the value's type, tried in order.
    pub labels: Vec<Expr>,
    pub arm: Arm,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `!`
    Not,
    /// `-`
    Negate,
    /// `~`
    Complement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    BitOr,
    BitXor,
    BitAnd,
    /// A count of the left type's width or more shifts every bit out.
    Shl,
    Shr,
    /// Also joins strings.
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::BitAnd => "&",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }
}
