//! Blocks and statements. A statement with an error may be left out of its block.

use super::Resolver;
use super::values::Qualifier;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::*;
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Resolver<'a> {
    pub(super) fn block(&mut self, function: FunctionId, syntax: &'a ast::Block<'a>) -> Block {
        self.frame.block_depth += 1;
        let mut stmts = Vec::with_capacity(syntax.stmts.len());
        self.scoped(|resolver| {
            let mut rest = syntax.stmts;
            while let [stmt, after @ ..] = rest {
                rest = after;
                if let [next, after @ ..] = rest
                    && resolver.typed_local(function, stmt, next)
                {
                    rest = after;
                } else if let Some(kind) = resolver.stmt(function, stmt) {
                    stmts.push(Stmt::new(kind, stmt.span));
                }
            }
        });
        self.frame.block_depth -= 1;
        Block { stmts, span: syntax.span }
    }

    fn stmt(&mut self, function: FunctionId, syntax: &'a ast::Stmt<'a>) -> Option<StmtKind> {
        let span = syntax.span;
        Some(match syntax.kind {
            ast::StmtKind::Let { name, value } => {
                let value = self.value(value, None);
                let facts = self.local_facts(&value);
                StmtKind::Let { local: self.declare_local(function, name, value.ty, facts), value }
            }
            ast::StmtKind::Assign { target, op, value } => {
                self.assign(function, target, op, value)?
            }
            ast::StmtKind::Expr(expr) => self.call_stmt(expr)?,
            ast::StmtKind::If { condition, then, otherwise } => StmtKind::If {
                condition: self.condition(condition),
                then: self.block(function, then),
                otherwise: otherwise.map(|block| self.block(function, block)),
            },
            ast::StmtKind::Switch(switch) => StmtKind::Switch(Box::new(
                self.switch(switch, |resolver, arm| resolver.block(function, arm)),
            )),
            ast::StmtKind::For { names, over, body } => {
                self.for_loop(function, names, over, body)?
            }
            ast::StmtKind::While { condition, body } => StmtKind::While {
                condition: self.condition(condition),
                body: self.loop_body(function, &[], &[], body).1,
            },
            ast::StmtKind::Return(value) => self.return_stmt(function, value, span)?,
            ast::StmtKind::Delete(args) => self.builtin_stmt("delete", args, span)??,
            ast::StmtKind::Clear(args) => self.builtin_stmt("clear", args, span)??,
            ast::StmtKind::Abort => StmtKind::Abort,
            ast::StmtKind::Fence => self.fence(span)?,
            ast::StmtKind::Break => self.jump(StmtKind::Break, span)?,
            ast::StmtKind::Continue => self.jump(StmtKind::Continue, span)?,
            ast::StmtKind::Damaged => {
                self.errors += 1;
                return None;
            }
        })
    }

    fn condition(&mut self, syntax: &'a ast::Expr<'a>) -> Expr {
        let condition = self.value(syntax, None);
        self.coerce(condition, TypeId::BOOL)
    }

    /// Reports `u32 n = 1` and `let n = 1`, which parse as two statements, and declares the local.
    fn typed_local(
        &mut self,
        function: FunctionId,
        first: &'a ast::Stmt<'a>,
        second: &'a ast::Stmt<'a>,
    ) -> bool {
        let ast::StmtKind::Expr(head @ ast::Expr { kind: ast::ExprKind::Name(word), .. }) =
            first.kind
        else {
            return false;
        };
        let (name, value) = match second.kind {
            ast::StmtKind::Let { name, value } => (ast::Name { ..*name }, Some(value)),
            ast::StmtKind::Assign {
                target: &ast::Expr { kind: ast::ExprKind::Name(text), span, .. },
                value,
                ..
            } => (ast::Name { text, span }, Some(value)),
            ast::StmtKind::Expr(&ast::Expr { kind: ast::ExprKind::Name(text), span, .. }) => {
                (ast::Name { text, span }, None)
            }
            _ => return false,
        };
        let ty = match self.qualifier(head, false) {
            Some(Qualifier::Type(ty) | Qualifier::Alias(ty)) => ty,
            _ if matches!(*word, "let" | "var" | "auto") => TypeId::ERROR,
            _ => return false,
        };
        let form = if ty == TypeId::ERROR { "...".to_owned() } else { format!("as!{word}(...)") };
        let error = Diagnostic::error(
            Code::NOT_A_STATEMENT,
            head.span,
            "a local is declared with `:=` alone",
        );
        self.report(
            error
                .primary("nothing comes before its name")
                .help(format!("write `{} := {form}`", name.text)),
        );
        if let Some(value) = value {
            self.value(value, Some(ty));
        }
        self.declare_local(function, &name, ty, Default::default());
        true
    }

    fn call_stmt(&mut self, syntax: &'a ast::Expr<'a>) -> Option<StmtKind> {
        if let ast::ExprKind::Call {
            callee: &ast::Expr { kind: ast::ExprKind::Name(name), .. },
            args,
        } = syntax.kind
            && let Some(builtin) = self.builtin_stmt(name, args, syntax.span)
        {
            return builtin;
        }
        let expr = self.expr(syntax, None);
        let (message, help) = match (&expr.kind, expr.ty) {
            (ExprKind::Call { .. }, ty) if ty == TypeId::VOID => return Some(StmtKind::Call(expr)),
            (_, ty) if ty == TypeId::ERROR => return None,
            (ExprKind::Call { .. }, ty) => (
                format!("this call's result, {}, is unused", self.show(ty)),
                "to discard it, write `_ = ...`",
            ),
            _ => (
                "a value is not a statement".to_owned(),
                "give it a name with `:=`, or discard it with `_ =`",
            ),
        };
        self.report(Diagnostic::error(Code::NOT_A_STATEMENT, expr.span, message).help(help));
        None
    }

    fn return_stmt(
        &mut self,
        function: FunctionId,
        value: Option<&'a ast::Expr<'a>>,
        span: Span,
    ) -> Option<StmtKind> {
        let Function { kind, result, .. } = self.api[function];
        let is_command = kind == FunctionKind::Command;
        let error = |message: String| Diagnostic::error(Code::BAD_RETURN, span, message);
        let error = match value {
            _ if is_command && self.frame.block_depth > 1 => {
                self.early_return_in_command(span);
                return None;
            }
            None if result == TypeId::VOID || result == TypeId::ERROR => {
                return Some(StmtKind::Return(None));
            }
            None => error(format!("this `return` needs a value of type {}", self.show(result))),
            Some(_) if result == TypeId::VOID => {
                error("a `void` function returns no value".to_owned())
                    .note("a `return` without a value stands only directly before `}`")
            }
            Some(value) => {
                let mut value = self.value(value, Some(result));
                if is_command {
                    self.tie(function, &Expr::new(ExprKind::Result, result, span), &mut value);
                }
                if !self.is_untied(&value) {
                    return Some(StmtKind::Return(Some(self.coerce(value, result))));
                }
                Diagnostic::error(Code::UNOBSERVED, value.span, "a subroutine cannot return `?`")
                    .note("only a command's result is observed")
            }
        };
        self.report(error);
        None
    }

    fn fence(&mut self, span: Span) -> Option<StmtKind> {
        let error = |message| Diagnostic::error(Code::MISPLACED_FENCE, span, message);
        let error = match self.frame.fence.replace(span) {
            Some(first) => error("this function already has a fence")
                .primary("the second fence")
                .label(first, "the first"),
            None if self.frame.block_depth > 1 => {
                error("a fence cannot stand inside a branch or a loop")
            }
            None => return Some(StmtKind::Fence { is_explicit: true }),
        };
        self.report(error.note("the fence is the real call, which happens exactly once"));
        None
    }
}
