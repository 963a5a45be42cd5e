//! What in a statement must happen before the real call, and what after it.

use super::Memory;
use crate::model::{
    Api, Container, Expr, ExprKind, FunctionId, FunctionKind, Known, Node, Stmt, StmtKind,
};
use crate::source::Span;

/// The reason that something belongs on one side of the fence.
#[derive(Clone, Copy)]
pub struct Cause {
    pub span: Span,
    /// Completes the sentence "this ...".
    pub does: &'static str,
    /// The call through which it is reached, if it lies in a subroutine.
    pub call: Option<Span>,
}

/// Why some code belongs before the fence (`pre`) or after it (`post`): the first cause of each.
#[derive(Clone, Copy, Default)]
pub struct Order {
    pub pre: Option<Cause>,
    pub post: Option<Cause>,
    /// A use of `result`, or of a `?` that is assigned to a field or a global. It needs the real
    /// call, but a read after it is only a warning.
    pub outcome: Option<Cause>,
    /// Whether it reads application memory into a field, a global or `_`, which is allowed on
    /// either side of the fence.
    pub has_quiet_read: bool,
}

impl Order {
    pub fn or(self, other: Self) -> Self {
        Self {
            pre: self.pre.or(other.pre),
            post: self.post.or(other.post),
            outcome: self.outcome.or(other.outcome),
            has_quiet_read: self.has_quiet_read || other.has_quiet_read,
        }
    }

    /// A subroutine's order, as seen from its call at `call`.
    pub fn through(self, call: Span) -> Self {
        let through = |cause: Option<Cause>| cause.map(|cause| Cause { call: Some(call), ..cause });
        Self {
            pre: through(self.pre),
            post: through(self.post),
            outcome: through(self.outcome),
            ..self
        }
    }
}

/// One top-level statement's own order, and the subroutines whose order it takes in.
#[derive(Default)]
pub struct StmtOrder {
    pub order: Order,
    pub calls: Vec<(FunctionId, Span)>,
}

impl StmtOrder {
    pub fn of(api: &Api, memory: &Memory<'_>, is_command: bool, stmt: &Stmt) -> Self {
        let mut finder = Finder { api, memory, is_command, found: Self::default() };
        finder.node(Node::Stmt(stmt));
        finder.found
    }
}

struct Finder<'a> {
    api: &'a Api,
    memory: &'a Memory<'a>,
    is_command: bool,
    found: StmtOrder,
}

const READS: &str = "reads application memory";
const IS_OUTCOME: &str = "is known only after the real call";
const WRITES: &str = "writes application memory";

impl Finder<'_> {
    fn pre(&mut self, span: Span, does: &'static str) {
        self.found.order.pre.get_or_insert(Cause { span, does, call: None });
    }

    fn post(&mut self, span: Span, does: &'static str) {
        self.found.order.post.get_or_insert(Cause { span, does, call: None });
    }

    fn outcome(&mut self, span: Span) {
        self.found.order.outcome.get_or_insert(Cause { span, does: IS_OUTCOME, call: None });
    }

    fn node(&mut self, node: Node<'_>) {
        match node {
            Node::Stmt(Stmt { kind: StmtKind::Assign { target, value, .. }, .. }) => {
                return self.assignment(target, value);
            }
            Node::Stmt(stmt) => self.stmt(stmt),
            Node::Expr(expr) => self.expr(expr),
            Node::Block(_) => {}
        }
        node.for_each_child(|child| self.node(child));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let is_external = |slice| !self.memory.is_internal(slice);
        match &stmt.kind {
            StmtKind::Read(slice) if is_external(slice) => self.pre(stmt.span, READS),
            StmtKind::ForSlice { slice, .. } if is_external(slice) => self.pre(slice.span, READS),
            StmtKind::Write(slice) if is_external(slice) => self.post(stmt.span, WRITES),
            StmtKind::Copy { target, source, .. } => {
                let (writes, reads) = (is_external(target), is_external(source));
                if reads {
                    self.pre(source.span, READS);
                }
                if writes {
                    self.post(target.span, WRITES);
                }
            }
            StmtKind::Return(_) if self.is_command => {
                self.post(stmt.span, "gives the real call's result")
            }
            StmtKind::Fence { .. } => {
                self.pre(stmt.span, "is an explicit fence");
                self.post(stmt.span, "is an explicit fence");
            }
            _ => {}
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match expr.kind {
            ExprKind::Unknown(_) => self.post(expr.span, IS_OUTCOME),
            ExprKind::Result => self.outcome(expr.span),
            _ => {}
        }
        if self.is_application_element(expr) {
            self.pre(expr.span, READS);
        }
        if let ExprKind::Call { function, .. } = expr.kind {
            let callee = &self.api[function];
            if callee.decl.annotations.has(Known::PreFence) {
                self.pre(expr.span, "calls a `@pre_fence` function");
            }
            if callee.decl.annotations.has(Known::PostFence) {
                self.post(expr.span, "calls a `@post_fence` function");
            }
            if callee.kind == FunctionKind::Subroutine {
                self.found.calls.push((function, expr.span));
            }
        }
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) {
        if !matches!(target.kind, ExprKind::Index { .. } | ExprKind::Local(_)) {
            // Google's descriptions have such assignments on both sides of the fence. A `?` in one
            // still needs the real call.
            return Node::Expr(value).walk(&mut |node| {
                self.found.order.has_quiet_read |=
                    matches!(node, Node::Expr(expr) if self.is_application_element(expr));
                if let Node::Expr(Expr {
                    kind: ExprKind::Unknown(_) | ExprKind::Result,
                    span,
                    ..
                }) = node
                {
                    self.outcome(*span);
                }
            });
        }
        if self.is_application_element(target) {
            self.post(target.span, WRITES);
        }
        Node::Expr(target).for_each_child(|child| self.node(child));
        self.node(Node::Expr(value));
    }

    fn is_application_element(&self, expr: &Expr) -> bool {
        let ExprKind::Index { container, object, .. } = &expr.kind else { return false };
        matches!(container, Container::Slice | Container::Pointer)
            && !self.memory.is_internal(object)
    }
}
