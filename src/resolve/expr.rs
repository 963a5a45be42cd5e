//! Expressions: the choice by kind, and the fit of a value to the type that its place needs.

use super::Resolver;
use super::report::error_expr;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Expr, ExprKind, Type, TypeId};
use crate::syntax::ast::{self, InfixOp};

impl<'a> Resolver<'a> {
    /// Resolves an expression, which may be void. `expected` guides it, but is not enforced.
    pub(super) fn expr(&mut self, syntax: &'a ast::Expr<'a>, expected: Option<TypeId>) -> Expr {
        let outer_enum = self.frame.expected_enum;
        let expected = expected.map(|ty| match self.api[ty] {
            Type::Enum(id) => {
                self.frame.expected_enum = Some(id);
                ty
            }
            Type::Pseudonym(_) if self.is_error(ty) => TypeId::ERROR,
            _ => ty,
        });
        self.depth += 1;
        self.frame.nodes += 1;
        let mut expr = self.expr_kind(syntax, expected);
        self.depth -= 1;
        self.frame.expected_enum = outer_enum;
        if self.is_error(expr.ty) {
            expr.ty = TypeId::ERROR;
        }
        expr
    }

    fn expr_kind(&mut self, syntax: &'a ast::Expr<'a>, expected: Option<TypeId>) -> Expr {
        let span = syntax.span;
        match syntax.kind {
            ast::ExprKind::Name(text) => self.name_value(None, &ast::Name { text, span }, expected),
            ast::ExprKind::Number(text) => self.number(text, false, expected, span),
            ast::ExprKind::String(text) => super::literals::string(text, span),
            ast::ExprKind::Bool(value) => Expr::new(ExprKind::Bool(value), TypeId::BOOL, span),
            ast::ExprKind::Null => self.null(expected, span),
            ast::ExprKind::Unknown => self.unknown(span),
            ast::ExprKind::Group(inner) => self.expr(inner, expected),
            ast::ExprKind::Unary { op, operand } => self.unary(op, operand, expected, span),
            ast::ExprKind::Infix { op: InfixOp::Binary(op), left, right } => {
                self.binary(op, left, right, expected, span)
            }
            ast::ExprKind::Infix { op: InfixOp::In, left, right } => {
                self.contains(left, right, span)
            }
            ast::ExprKind::Infix { op: InfixOp::Range, .. } => {
                let error = Diagnostic::error(Code::NOT_A_VALUE, span, "a range is not a value");
                self.fail(
                    error.note("`a .. b` stands only after `for ... in`; to slice, write `s[a:b]`"),
                )
            }
            ast::ExprKind::Member { object, name } => self.member(object, name, expected, span),
            ast::ExprKind::Index { object, index } => self.index(object, index, span),
            ast::ExprKind::Slice { object, start, end } => self.slice(object, start, end, span),
            ast::ExprKind::Call { callee, args } => self.call(callee, args, expected, span),
            ast::ExprKind::GenericCall(call) => self.generic_call(call, span),
            ast::ExprKind::Switch(switch) => self.switch_expr(switch, expected, span),
            ast::ExprKind::Damaged => {
                self.errors += 1;
                error_expr(span)
            }
        }
    }

    /// Resolves an expression that must not be void.
    pub(super) fn value(&mut self, syntax: &'a ast::Expr<'a>, expected: Option<TypeId>) -> Expr {
        let expr = self.expr(syntax, expected);
        if self.api.underlying(expr.ty) != TypeId::VOID {
            return expr;
        }
        self.fail(
            Diagnostic::error(Code::NOT_A_VALUE, expr.span, "this gives no value")
                .primary("its type is `void`"),
        )
    }

    /// Resolves a value for a place of type `ty`.
    pub(super) fn check(&mut self, syntax: &'a ast::Expr<'a>, ty: TypeId) -> Expr {
        let value = self.value(syntax, Some(ty));
        self.coerce(value, ty)
    }

    /// Only a value of type `any`, and a `?` that has been treated as one, converts by itself.
    pub(super) fn coerce(&mut self, value: Expr, ty: TypeId) -> Expr {
        if value.ty == ty || ty == TypeId::ANY || value.ty == TypeId::ERROR || self.is_error(ty) {
            return value;
        }
        let span = value.span;
        if value.ty == TypeId::ANY || (self.is_loose(&value) && self.can_cast(value.ty, ty)) {
            return Expr::new(ExprKind::Cast(Box::new(value)), ty, span);
        }
        let error = self.mismatch(&value, ty);
        self.fail(error)
    }

    pub(super) fn mismatch(&self, value: &Expr, ty: TypeId) -> Diagnostic {
        let is_number = matches!(self.api.shape(ty), Type::Builtin(builtin) if builtin.is_number());
        let literal = value.through_defines();
        let text = self.api.sources.text(literal.span);
        let is_literal = matches!(literal.kind, ExprKind::Int(_) | ExprKind::Float(_))
            && text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first));
        if is_number && is_literal {
            return self.out_of_range(text, ty, value.span);
        }
        let (wanted, found) = (self.show(ty), self.show(value.ty));
        let help = match (self.api.shape(ty), self.api[value.ty]) {
            (Type::Enum(_), _) if is_literal => Some(format!(
                "name an entry, or write `as!{}({text})`",
                self.api.types.spelling(ty)
            )),
            (Type::Builtin(crate::model::Builtin::Bool), _)
                if self.api.scalar(value.ty).is_some_and(|scalar| scalar.is_number()) =>
            {
                Some("compare it with a value, such as `!= 0`".to_owned())
            }
            (Type::Builtin(crate::model::Builtin::Message), _) => {
                Some("a message is built in place, with `new!SomeClass(...)`".to_owned())
            }
            (Type::Reference(to), _) if to == value.ty => Some(format!(
                "to refer to a copy, write `new!{}(...)`",
                self.api.types.spelling(to)
            )),
            (Type::Slice(element), Type::Pointer { to, .. }) if element == to => {
                Some("a pointer has no length: slice it, as in `p[0:n]`".to_owned())
            }
            _ if self.can_cast(value.ty, ty) => Some(format!(
                "nothing converts by itself; write `as!{}(...)`",
                self.api.types.spelling(ty)
            )),
            _ => None,
        };
        Diagnostic::error(Code::MISMATCH, value.span, format!("expected {wanted}, found {found}"))
            .primary(format!("this is {found}"))
            .maybe_help(help)
    }

    /// Like [`Self::coerce`], but an error also points at the declaration that asks for the type.
    pub(super) fn coerce_for(
        &mut self,
        value: Expr,
        ty: TypeId,
        declared: crate::source::Span,
    ) -> Expr {
        let before = self.diagnostics.len();
        let value = self.coerce(value, ty);
        if let Some(error) = self.diagnostics.get_mut(before) {
            let message = format!("declared as `{}` here", self.api.types.spelling(ty));
            error.labels.insert(0, crate::diagnostic::Label { span: declared, message });
        }
        value
    }
}
