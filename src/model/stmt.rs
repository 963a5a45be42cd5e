//! Checked statements.

use super::{CallSiteId, Expr, ExprKind, LocalId, Switch};
use crate::source::Span;

/// A body or an arm, with or without braces.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub stmts: Vec<Stmt>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
    /// The innermost expanded call that brought this node here.
    pub inlined_at: Option<CallSiteId>,
}

impl Stmt {
    pub fn new(kind: StmtKind, span: Span) -> Self {
        Self { kind, span, inlined_at: None }
    }

    /// Whether the real call happens at or inside this statement, once calls have been expanded.
    pub fn is_fence(&self) -> bool {
        match &self.kind {
            StmtKind::Fence { .. } | StmtKind::Copy { is_fenced: true, .. } => true,
            StmtKind::Call(Expr { kind: ExprKind::Inlined { body, .. }, .. }) => {
                body.stmts.iter().any(Self::is_fence)
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    /// `local := value`
    Let {
        local: LocalId,
        value: Expr,
    },
    /// The target is a local, a global, `_`, a field, a payload or an element.
    Assign {
        target: Expr,
        op: AssignOp,
        value: Expr,
    },
    /// A void call.
    Call(Expr),
    /// `else if` is an `otherwise` that holds one `If`.
    If {
        condition: Expr,
        then: Block,
        otherwise: Option<Block>,
    },
    Switch(Box<Switch<Block>>),
    /// `for local in start .. end`, in the type of the bounds.
    ForRange {
        local: LocalId,
        start: Expr,
        end: Expr,
        body: Block,
    },
    /// `for element in slice`
    ForSlice {
        element: LocalId,
        slice: Expr,
        body: Block,
    },
    /// `for index, key, value in map`, where `index` is an `s32`.
    ForMap {
        index: LocalId,
        key: LocalId,
        value: LocalId,
        map: Expr,
        body: Block,
    },
    While {
        condition: Expr,
        body: Block,
    },
    Break,
    Continue,
    /// In a command, only ever the last top-level statement.
    Return(Option<Expr>),
    Abort,
    /// The real call. One that the analysis placed has the span of the statement that follows it,
    /// or of the end of the body.
    Fence {
        is_explicit: bool,
    },
    Read(Expr),
    Write(Expr),
    /// A fenced copy is split: `source` is read before the real call and `target` written after.
    Copy {
        target: Expr,
        source: Expr,
        is_fenced: bool,
    },
    Delete {
        map: Expr,
        key: Expr,
    },
    Clear(Expr),
    Assert(Expr),
    Print(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssignOp {
    /// `=`
    Set,
    /// `+=`, on numbers, enums and strings.
    Add,
    /// `-=`
    Sub,
}
