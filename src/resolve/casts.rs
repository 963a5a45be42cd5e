//! `as!T(value)`

use super::Resolver;
use super::report::error_expr;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Builtin, Expr, ExprKind, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Resolver<'a> {
    pub(super) fn cast(&mut self, to: TypeId, syntax: &'a ast::Expr<'a>, span: Span) -> Expr {
        self.settle(to);
        let expected = match (self.api.shape(to), &syntax.ungrouped().kind) {
            (Type::Optional(inner), kind) if !matches!(kind, ast::ExprKind::Null) => inner,
            _ => to,
        };
        // A lone number has no use but to be converted, so it may be of any width.
        let outer = self.frame.widens_literals;
        self.frame.widens_literals |= matches!(syntax.kind, ast::ExprKind::Number(_));
        let value = self.value(syntax, Some(expected));
        self.frame.widens_literals = outer;

        if value.ty == TypeId::ERROR || self.is_error(to) {
            return error_expr(span);
        }
        if self.can_cast(value.ty, to) {
            return Expr::new(ExprKind::Cast(Box::new(value)), to, span);
        }
        let (found, wanted) = (self.show(value.ty), self.show(to));
        let help = match (self.api.shape(value.ty), self.api.shape(to)) {
            (Type::Builtin(from), Type::Pointer { .. }) if from.is_integer() => {
                Some("a number never becomes a pointer; the zero pointer is `null`")
            }
            (Type::Pointer { .. }, Type::Slice(_)) => {
                Some("a pointer has no length: slice it, as in `p[0:n]`")
            }
            (Type::Builtin(Builtin::Char), Type::Builtin(number))
            | (Type::Builtin(number), Type::Builtin(Builtin::Char))
                if number.is_number() =>
            {
                Some(
                    "a `char` is no number: its zero is `null`, and `as!u8[](s)` gives a \
                     slice's bytes",
                )
            }
            _ => None,
        };
        let error =
            Diagnostic::error(Code::BAD_CAST, span, format!("{found} cannot be cast to {wanted}"));
        self.fail(error.primary(format!("this casts {found}")).maybe_help(help))
    }

    pub(super) fn can_cast(&self, from: TypeId, to: TypeId) -> bool {
        let api = &self.api;
        let (from, to) = (api.underlying(from), api.underlying(to));
        if from == to || from == TypeId::ANY || to == TypeId::ANY {
            return from != TypeId::VOID && to != TypeId::VOID;
        }
        let is_char = |ty| api.underlying(ty) == TypeId::CHAR;
        match (api[from], api[to]) {
            (_, Type::Optional(inner)) if api.underlying(inner) == from => true,
            (Type::Optional(inner), _) => api.underlying(inner) == to,
            (Type::Pointer { .. }, Type::Pointer { .. }) | (Type::Slice(_), Type::Slice(_)) => true,
            (Type::Slice(element), Type::Pointer { to, .. }) => element == to,
            (
                Type::Pointer { to: element, .. } | Type::Slice(element),
                Type::Builtin(Builtin::String),
            ) => is_char(element),
            (Type::Builtin(Builtin::String), Type::Slice(element)) => is_char(element),
            (Type::Pointer { .. } | Type::Builtin(Builtin::Bool), Type::Builtin(number))
            | (Type::Builtin(number), Type::Builtin(Builtin::Bool)) => number.is_number(),
            _ => [from, to].into_iter().all(|ty| api.scalar(ty).is_some_and(Builtin::is_number)),
        }
    }
}
