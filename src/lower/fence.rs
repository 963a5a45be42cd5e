//! Splitting a command at its fence.
//!
//! The first half returns the second as a closure, which carries the locals across the real call.

use std::mem;

use serde::Serialize;

use super::body::{Body, Exit};
use super::code::{Code, braced};
use super::function::Signature;
use crate::model::{Block, Expr, ExprKind, FunctionId, Stmt, StmtKind, TypeId};

/// When a command's body runs, relative to the real call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    /// Wholly before it.
    Before,
    /// Wholly after it.
    After,
    /// In two halves.
    Around,
}

impl Timing {
    pub(super) fn of(body: &Block) -> Self {
        let Some(position) = body.stmts.iter().position(Stmt::is_fence) else {
            return Self::Before;
        };
        match body.stmts[position].kind {
            StmtKind::Fence { .. } if position + 1 == body.stmts.len() => Self::Before,
            StmtKind::Fence { .. } if position == 0 => Self::After,
            _ => Self::Around,
        }
    }
}

/// What the fenced statement leaves for the second half to do.
enum Unfinished {
    Nothing,
    Copy {
        target: Code,
        copied: Code,
    },
    /// The second half of an expanded call, which is optional if the first can return.
    Call {
        rest: String,
        is_optional: bool,
    },
}

impl<'a> Body<'a> {
    /// Emits `stmts` up to their fence, and returns the closure that runs the others.
    pub fn first_half(
        &mut self,
        stmts: &'a [Stmt],
        signature: Signature,
        result: TypeId,
    ) -> String {
        let (before, after) =
            stmts.split_at(stmts.iter().position(Stmt::is_fence).unwrap_or(stmts.len()));
        let diverges = self.statements(before);
        self.expect_reachable(!diverges);
        let (unfinished, after) = match after.split_first() {
            Some((fence, after)) => (self.start_fence(fence, signature), after),
            None => (Unfinished::Nothing, after),
        };

        let inside = self.surroundings("state", signature.result.is_some());
        let outer =
            (mem::replace(&mut self.around, inside), mem::replace(&mut self.exit, Exit::Function));
        let (lines, ()) = self.scope(|this| {
            this.finish_fence(unfinished, signature);
            this.statements_to_end(after, result);
        });
        (self.around, self.exit) = outer;
        let params = self.surrounding_params(inside, signature, true);
        let params: Vec<_> = params.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
        // Only a command's own second half gets the type of its result from a signature.
        let returns = if matches!(self.exit, Exit::Function) { "" } else { "-> rt::Result " };
        format!("move |{}| {returns}{}", params.join(", "), braced(&lines))
    }

    fn start_fence(&mut self, fence: &'a Stmt, signature: Signature) -> Unfinished {
        self.enter_statement(fence);
        match &fence.kind {
            StmtKind::Copy { target, source, .. } => {
                let to = self.bare(target);
                let ty = self.api.underlying(target.ty);
                let target = self.temporary(to, ty, "target");
                let copied =
                    self.bare(source).method("copy_for", &[target.clone().borrowed(), self.cx()]);
                let copied = self.attempt(copied, self.site);
                Unfinished::Copy { target, copied: self.temporary(copied, ty, "copied") }
            }
            StmtKind::Call(Expr { kind: ExprKind::Inlined { callee, body }, .. }) => {
                self.start_call(*callee, body, signature)
            }
            _ => Unfinished::Nothing,
        }
    }

    fn start_call(
        &mut self,
        callee: FunctionId,
        body: &'a Block,
        signature: Signature,
    ) -> Unfinished {
        let rest = self.fresh_name(&format!("finish_{}", self.api[callee].decl.name));
        let outer = mem::replace(&mut self.exit, Exit::FirstHalf(rest.clone()));
        let (lines, is_optional) = self.scope(|this| {
            let closure = this.first_half(&body.stmts, signature, TypeId::VOID);
            let is_optional = this.left.remove(&rest);
            this.emit(if is_optional { format!("Some({closure})") } else { closure });
            is_optional
        });
        self.exit = outer;
        let label = if is_optional { format!("'{rest}: ") } else { String::new() };
        self.emit(format!("let {rest} = {label}{};", braced(&lines)));
        Unfinished::Call { rest, is_optional }
    }

    fn finish_fence(&mut self, unfinished: Unfinished, signature: Signature) {
        let text = match unfinished {
            Unfinished::Nothing => return,
            Unfinished::Copy { target, copied } => {
                let copy = target.method("copy_from", &[copied.borrowed(), self.cx()]);
                self.attempt(copy, self.site).text + ";"
            }
            // Errors inside already name the call.
            Unfinished::Call { rest, is_optional } => {
                let call = Code::call(&rest, &self.surrounding_args(signature, true)).text + "?;";
                if is_optional {
                    format!("if let Some({rest}) = {rest} {}", braced(&[call]))
                } else {
                    call
                }
            }
        };
        self.emit(text);
    }
}
