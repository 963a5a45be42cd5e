//! The block that an expanded call becomes.

use std::mem;

use super::body::{Body, Exit, Var};
use super::code::braced;
use crate::model::{Block, Expr, ExprKind, FunctionId, LocalId, Node, Stmt, StmtKind, TypeId};

/// Whether `body` assigns `local`, or a part of it.
fn assigns(body: &Block, local: LocalId) -> bool {
    Node::Block(body).any(&|node| {
        let Node::Stmt(Stmt { kind: StmtKind::Assign { target, .. }, .. }) = node else {
            return false;
        };
        let mut place = target;
        while let ExprKind::Field { object, .. }
        | ExprKind::Payload { object, .. }
        | ExprKind::Index { object, .. }
        | ExprKind::Deref(object) = &place.kind
        {
            place = object;
        }
        matches!(place.kind, ExprKind::Local(id) if id == local)
    })
}

impl<'a> Body<'a> {
    /// A block of type `ty`. Its first statements bind the callee's parameters.
    pub fn inlined(&mut self, callee: FunctionId, body: &'a Block, ty: TypeId) -> String {
        let callee = &self.api[callee];
        let (bindings, stmts) = body.stmts.split_at(callee.params.len().min(body.stmts.len()));
        self.moves.expansions += 1;
        let (lines, label) = self.scope(|this| {
            this.emit(format!("// `{}`, inlined.", callee.decl.name));
            let label = this.fresh_name(&callee.decl.name);
            for binding in bindings {
                match this.alias(binding, body) {
                    Some((local, var)) => _ = this.locals.insert(local, var),
                    None => _ = this.statements(std::slice::from_ref(binding)),
                }
            }
            let outer = mem::replace(&mut this.exit, Exit::Block(label.clone()));
            this.statements_to_end(stmts, ty);
            this.exit = outer;
            label
        });
        self.moves.expansions -= 1;
        let block = braced(&lines);
        if self.left.remove(&label) { format!("'{label}: {block}") } else { block }
    }

    /// The parameter that `binding` declares and the caller's variable, if that can stand for it.
    fn alias(&self, binding: &Stmt, body: &Block) -> Option<(LocalId, Var)> {
        let StmtKind::Let { local, value: Expr { kind, ty, .. } } = &binding.kind else {
            return None;
        };
        let var = match kind {
            ExprKind::Local(local) => *self.locals.get(local)?,
            ExprKind::Param(index) => self.params[*index],
            _ => return None,
        };
        let is_same = self.function?.1.locals[*local].ty == *ty;
        (is_same && !assigns(body, *local)).then_some((*local, var))
    }
}
