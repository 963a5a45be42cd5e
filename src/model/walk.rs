//! Traversal of bodies, so that a pass spells out only the nodes that it cares about.

use super::{Block, Expr, ExprKind, FunctionId, Stmt, StmtKind};

/// A node of a body.
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Block(&'a Block),
    Stmt(&'a Stmt),
    Expr(&'a Expr),
}

/// A node of a body that may be rewritten.
#[derive(Debug)]
pub enum NodeMut<'a> {
    Block(&'a mut Block),
    Stmt(&'a mut Stmt),
    Expr(&'a mut Expr),
}

/// The one list of each node's children, for shared and for mutable references.
macro_rules! children {
    ($node:expr, $visit:ident, $Node:ident, $($borrow:tt)+) => {{
        macro_rules! switch {
            ($switch:ident, $Arm:ident) => {{
                let switch = $($borrow)+ **$switch;
                $visit($Node::Expr($($borrow)+ switch.value));
                for case in $($borrow)+ switch.cases {
                    for label in $($borrow)+ case.labels {
                        $visit($Node::Expr(label));
                    }
                    $visit($Node::$Arm($($borrow)+ case.arm));
                }
                if let Some(default) = $($borrow)+ switch.default {
                    $visit($Node::$Arm(default));
                }
            }};
        }
        match $node {
            $Node::Block(block) => {
                for stmt in $($borrow)+ block.stmts {
                    $visit($Node::Stmt(stmt));
                }
            }
            $Node::Stmt(stmt) => match $($borrow)+ stmt.kind {
                StmtKind::Let { value, .. }
                | StmtKind::Call(value)
                | StmtKind::Return(Some(value))
                | StmtKind::Read(value)
                | StmtKind::Write(value)
                | StmtKind::Clear(value)
                | StmtKind::Assert(value) => $visit($Node::Expr(value)),
                StmtKind::Assign { target: first, value: second, .. }
                | StmtKind::Copy { target: first, source: second, .. }
                | StmtKind::Delete { map: first, key: second } => {
                    $visit($Node::Expr(first));
                    $visit($Node::Expr(second));
                }
                StmtKind::If { condition, then, otherwise } => {
                    $visit($Node::Expr(condition));
                    $visit($Node::Block(then));
                    if let Some(otherwise) = otherwise {
                        $visit($Node::Block(otherwise));
                    }
                }
                StmtKind::Switch(switch) => switch!(switch, Block),
                StmtKind::ForRange { start, end, body, .. } => {
                    $visit($Node::Expr(start));
                    $visit($Node::Expr(end));
                    $visit($Node::Block(body));
                }
                StmtKind::ForSlice { slice: head, body, .. }
                | StmtKind::ForMap { map: head, body, .. }
                | StmtKind::While { condition: head, body } => {
                    $visit($Node::Expr(head));
                    $visit($Node::Block(body));
                }
                StmtKind::Print(args) => {
                    for arg in args {
                        $visit($Node::Expr(arg));
                    }
                }
                StmtKind::Break
                | StmtKind::Continue
                | StmtKind::Return(None)
                | StmtKind::Abort
                | StmtKind::Fence { .. } => {}
            },
            $Node::Expr(expr) => match $($borrow)+ expr.kind {
                ExprKind::Unary { operand: inner, .. }
                | ExprKind::Deref(inner)
                | ExprKind::Field { object: inner, .. }
                | ExprKind::Payload { object: inner, .. }
                | ExprKind::Cast(inner)
                | ExprKind::Union { payload: Some(inner), .. }
                | ExprKind::New(inner)
                | ExprKind::Message(inner)
                | ExprKind::Make(inner)
                | ExprKind::Clone(inner)
                | ExprKind::Len(inner) => $visit($Node::Expr(inner)),
                ExprKind::Binary { left: first, right: second, .. }
                | ExprKind::Contains { item: first, container: second }
                | ExprKind::Index { object: first, index: second, .. } => {
                    $visit($Node::Expr(first));
                    $visit($Node::Expr(second));
                }
                ExprKind::Slice { object, start, end } => {
                    $visit($Node::Expr(object));
                    for bound in [start, end].into_iter().flatten() {
                        $visit($Node::Expr(bound));
                    }
                }
                ExprKind::Call { args, .. } | ExprKind::Array(args) => {
                    for arg in args {
                        $visit($Node::Expr(arg));
                    }
                }
                ExprKind::Class { fields, .. } => {
                    for (_, value) in fields {
                        $visit($Node::Expr(value));
                    }
                }
                ExprKind::Switch(switch) => switch!(switch, Expr),
                ExprKind::Inlined { body: block, .. } => $visit($Node::Block(block)),
                ExprKind::Bool(_)
                | ExprKind::Int(_)
                | ExprKind::Float(_)
                | ExprKind::String(_)
                | ExprKind::Null
                | ExprKind::Unknown(_)
                | ExprKind::Local(_)
                | ExprKind::Param(_)
                | ExprKind::Global(_)
                | ExprKind::Thread
                | ExprKind::Result
                | ExprKind::Ignore
                | ExprKind::Entry { .. }
                | ExprKind::Label(_)
                | ExprKind::Define { .. }
                | ExprKind::Type(_)
                | ExprKind::Function(_)
                | ExprKind::Tag { .. }
                | ExprKind::Union { payload: None, .. }
                | ExprKind::Error => {}
            },
        }
    }};
}

impl<'a> Node<'a> {
    /// Visits the direct children in source order: a define's value, but no annotation.
    pub fn for_each_child(self, mut visit: impl FnMut(Node<'a>)) {
        if let Node::Expr(Expr { kind: ExprKind::Define { value, .. }, .. }) = self {
            return visit(Node::Expr(value));
        }
        children!(self, visit, Node, &)
    }

    /// Visits this node and then everything below it.
    pub fn walk(self, visit: &mut impl FnMut(Node<'a>)) {
        visit(self);
        self.for_each_child(|child| child.walk(visit));
    }

    /// Whether `test` holds for this node, or for any below it.
    pub fn any(self, test: &impl Fn(Node<'a>) -> bool) -> bool {
        let mut found = test(self);
        self.for_each_child(|child| found = found || child.any(test));
        found
    }

    /// Like [`Node::any`], but tests only expressions.
    pub fn any_expr(self, test: impl Fn(&'a Expr) -> bool) -> bool {
        self.any(&|node| matches!(node, Node::Expr(expr) if test(expr)))
    }

    /// The function that this node calls, if it is a call.
    pub fn callee(self) -> Option<FunctionId> {
        match self {
            Node::Expr(Expr { kind: ExprKind::Call { function, .. }, .. }) => Some(*function),
            _ => None,
        }
    }

    /// Whether this node is a call, or has one below it.
    pub fn has_call(self) -> bool {
        self.any(&|node| node.callee().is_some())
    }
}

impl<'a> NodeMut<'a> {
    /// Visits the direct children in source order. A define's value is shared, so it is left out.
    pub fn for_each_child(self, mut visit: impl FnMut(NodeMut<'a>)) {
        children!(self, visit, NodeMut, &mut)
    }
}
