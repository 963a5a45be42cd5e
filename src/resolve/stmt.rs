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

    fn assign(
        &mut self,
        function: FunctionId,
        target: &'a ast::Expr<'a>,
        op: AssignOp,
        value: &'a ast::Expr<'a>,
    ) -> Option<StmtKind> {
        if op == AssignOp::Set && self.is_discard(target) {
            let target = Expr::new(ExprKind::Ignore, TypeId::ANY, target.span);
            return Some(StmtKind::Assign { target, op, value: self.value(value, None) });
        }
        let target = self.value(target, None);
        let mut value = self.value(value, Some(target.ty));
        if !self.check_assignable(function, &target) {
            return None;
        }
        match op {
            AssignOp::Set => self.tie(function, &target, &mut value),
            AssignOp::Add => self.check_operand(BinaryOp::Add, &target).then_some(())?,
            AssignOp::Sub => self.check_operand(BinaryOp::Sub, &target).then_some(())?,
        }
        let value = match self.declaration_of(function, &target) {
            Some(declared) => self.coerce_for(value, target.ty, declared),
            None => self.coerce(value, target.ty),
        };
        Some(StmtKind::Assign { target, op, value })
    }

    fn declaration_of(&self, function: FunctionId, target: &Expr) -> Option<Span> {
        match target.kind {
            ExprKind::Global(id) => Some(self.api[id].decl.span),
            ExprKind::Local(id) => Some(self.api[function].locals[id].span),
            ExprKind::Field { class, index, .. } => Some(self.api[class].fields[index].decl.span),
            _ => None,
        }
    }

    fn check_assignable(&mut self, function: FunctionId, target: &Expr) -> bool {
        let error = |message: &str| Diagnostic::error(Code::NOT_ASSIGNABLE, target.span, message);
        let error = match &target.kind {
            _ if target.ty == TypeId::ERROR => return false,
            ExprKind::Local(_) if self.unknown_in(target).is_some() => {
                error("a local that holds `?` cannot be assigned again")
            }
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Field { .. }
            | ExprKind::Payload { .. }
            | ExprKind::Index { .. } => {
                if let Some(pointer) = self.const_pointer_in(target) {
                    let warning = Diagnostic::warning(
                        Code::CONST_STORE,
                        target.span,
                        "this stores through a `const` pointer",
                    );
                    self.report(warning.primary(format!("the pointer is {}", self.show(pointer))));
                }
                return true;
            }
            ExprKind::Param(index) => error("a parameter cannot be assigned")
                .primary("assigned here")
                .label(self.api[function].params[*index].decl.span, "declared here")
                .help("copy it into a local with `:=`, and assign that"),
            _ => error("this cannot be assigned")
                .note("only locals, globals, fields, elements and `_` can"),
        };
        self.report(error);
        false
    }

    /// The type of the `const` pointer whose memory `place` lies in.
    fn const_pointer_in(&self, place: &Expr) -> Option<TypeId> {
        match &place.kind {
            ExprKind::Deref(pointer)
            | ExprKind::Index { container: Container::Pointer, object: pointer, .. } => {
                matches!(self.api.shape(pointer.ty), Type::Pointer { is_const: true, .. })
                    .then_some(pointer.ty)
            }
            ExprKind::Field { object, .. }
            | ExprKind::Index { container: Container::Array, object, .. } => {
                self.const_pointer_in(object)
            }
            _ => None,
        }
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
