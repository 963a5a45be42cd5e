//! Taking out of bodies what is not needed.
//!
//! Facts know nodes by their addresses, so each node is asked about before it is moved.

use std::mem;

use super::facts::{Facts, Name};
use super::loaded;
use super::needs::root;
use crate::model::{
    Api, AssignOp, Block, Expr, ExprKind, Function, FunctionKind, Node, NodeMut, Stmt, StmtKind,
    Type, TypeId,
};

pub fn function(api: &Api, facts: &Facts, function: &mut Function) {
    Pruner { api, facts }.block(&mut function.body);
    let (mut unknowns, mut uses_result) = (Vec::new(), false);
    Node::Block(&function.body).walk(&mut |node| match node {
        Node::Expr(Expr { kind: ExprKind::Unknown(id), .. }) => unknowns.push(*id),
        Node::Expr(Expr { kind: ExprKind::Result, .. }) => uses_result = true,
        _ => {}
    });
    for id in function.unknowns.ids() {
        let place = &mut function.unknowns[id].place;
        if !unknowns.contains(&id) {
            place.kind = ExprKind::Null;
        }
        uses_result |= matches!(place.kind, ExprKind::Result);
    }
    if function.kind != FunctionKind::Command {
        return;
    }
    if uses_result {
        let zero = Expr::new(ExprKind::Null, function.result, function.body.span);
        function.body.stmts.push(Stmt::new(StmtKind::Return(Some(zero)), function.body.span));
    } else {
        function.result = TypeId::VOID;
    }
}

/// Makes all of a command's body run before the real call.
pub fn move_fence_to_end(body: &mut Block) {
    body.stmts.retain(|stmt| !matches!(stmt.kind, StmtKind::Fence { .. }));
    for stmt in &mut body.stmts {
        match &mut stmt.kind {
            StmtKind::Copy { is_fenced, .. } => *is_fenced = false,
            StmtKind::Call(Expr { kind: ExprKind::Inlined { body, .. }, .. }) => {
                move_fence_to_end(body)
            }
            _ => {}
        }
    }
}

struct Pruner<'a> {
    api: &'a Api,
    facts: &'a Facts,
}

impl Pruner<'_> {
    fn block(&self, block: &mut Block) {
        let mut kept = Vec::new();
        for stmt in &mut block.stmts {
            let mut kinds = Vec::new();
            self.stmt(stmt, &mut kinds);
            kept.extend(kinds.into_iter().map(|kind| Stmt { kind, ..*stmt }));
        }
        block.stmts = kept;
    }

    fn stmt(&self, stmt: &mut Stmt, out: &mut Vec<StmtKind>) {
        if !self.facts.holds(Name::whole(stmt)) {
            if let StmtKind::Assign { target, op, value } = &mut stmt.kind
                && loaded(self.api, root(self.api, target).0).is_some()
            {
                self.hoist(NodeMut::Expr(value), out);
                return self.store(target, *op != AssignOp::Set, out);
            }
            return NodeMut::Stmt(stmt).for_each_child(|child| self.hoist(child, out));
        }
        match &mut stmt.kind {
            StmtKind::Return(Some(value)) => self.slot(value),
            _ => NodeMut::Stmt(stmt).for_each_child(|child| self.node(child)),
        }
        out.push(match mem::replace(&mut stmt.kind, StmtKind::Abort) {
            StmtKind::ForSlice { slice, body, .. } if body.stmts.is_empty() => {
                StmtKind::Read(slice)
            }
            kind => kind,
        });
    }

    /// Prunes inside a node that stays.
    fn node(&self, node: NodeMut<'_>) {
        match node {
            NodeMut::Block(block) => self.block(block),
            NodeMut::Expr(Expr { kind: ExprKind::Call { args, .. }, .. }) => {
                args.iter_mut().for_each(|arg| self.slot(arg));
            }
            NodeMut::Expr(Expr { kind: ExprKind::Class { fields, .. }, .. }) => {
                fields.iter_mut().for_each(|(_, value)| self.slot(value));
            }
            _ => node.for_each_child(|child| self.node(child)),
        }
    }

    fn slot(&self, value: &mut Expr) {
        match self.facts.holds(Name::filled(value)) {
            true => self.node(NodeMut::Expr(value)),
            false => value.kind = ExprKind::Null,
        }
    }

    /// Makes a statement of each part of an unused value that must still be evaluated.
    fn hoist(&self, node: NodeMut<'_>, out: &mut Vec<StmtKind>) {
        let NodeMut::Expr(expr) = node else { return };
        if !self.facts.holds(Name::evaluated(expr)) {
            return NodeMut::Expr(expr).for_each_child(|child| self.hoist(child, out));
        }
        self.node(NodeMut::Expr(expr));
        let value = Expr { kind: mem::replace(&mut expr.kind, ExprKind::Null), ..*expr };
        out.push(match value.kind {
            ExprKind::Clone(slice) | ExprKind::Cast(slice) if self.is_slice(&slice) => {
                StmtKind::Read(*slice)
            }
            ExprKind::Call { .. } | ExprKind::Inlined { .. } if value.ty == TypeId::VOID => {
                StmtKind::Call(value)
            }
            _ => {
                let target = Expr { kind: ExprKind::Ignore, ty: TypeId::ANY, ..value };
                StmtKind::Assign { target, op: AssignOp::Set, value }
            }
        });
    }

    fn is_slice(&self, expr: &Expr) -> bool {
        matches!(self.api.shape(expr.ty), Type::Slice(_))
    }

    /// Turns a store into a `write` of its element, after a `read` if part of that survives.
    fn store(&self, target: &mut Expr, is_partial: bool, out: &mut Vec<StmtKind>) {
        if loaded(self.api, target).is_none() {
            let mut is_first = true;
            return NodeMut::Expr(target).for_each_child(|child| match child {
                NodeMut::Expr(inner) if mem::take(&mut is_first) => self.store(inner, true, out),
                _ => self.hoist(child, out),
            });
        }
        if !self.facts.holds(Name::evaluated(target)) {
            return NodeMut::Expr(target).for_each_child(|child| self.hoist(child, out));
        }
        self.node(NodeMut::Expr(target));
        let kind = mem::replace(&mut target.kind, ExprKind::Null);
        let at = |kind, ty| Expr { kind, ty, ..*target };
        let number = |value| Box::new(at(ExprKind::Int(value), TypeId::U64));
        let (object, index) = match kind {
            ExprKind::Index { object, index, .. } => (object, index),
            ExprKind::Deref(object) => (object, number(0)),
            _ => return,
        };
        let ty = self.api.types.slice_of(self.api.underlying(object.ty)).unwrap_or(object.ty);
        let slice = |object, start, end| at(ExprKind::Slice { object, start, end }, ty);
        let element = match index.kind {
            ExprKind::Int(0) => slice(object, None, Some(number(1))),
            _ => slice(Box::new(slice(object, Some(index), None)), None, Some(number(1))),
        };
        out.extend(is_partial.then(|| StmtKind::Read(element.clone())));
        out.push(StmtKind::Write(element));
    }
}
