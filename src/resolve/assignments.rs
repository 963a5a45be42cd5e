//! `=`, `+=` and `-=`, and what can stand on their left.

use super::Resolver;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{
    AssignOp, BinaryOp, Container, Expr, ExprKind, FunctionId, StmtKind, Type, TypeId,
};
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Resolver<'a> {
    pub(super) fn assign(
        &mut self,
        function: FunctionId,
        target: &'a ast::Expr<'a>,
        op: AssignOp,
        value: &'a ast::Expr<'a>,
    ) -> Option<StmtKind> {
        if op == AssignOp::Set && matches!(target.kind, ast::ExprKind::Name("_")) {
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
}
