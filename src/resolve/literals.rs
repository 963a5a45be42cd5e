//! Numbers, strings and `null`.

use super::Resolver;
use super::report::error_expr;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Builtin, Expr, ExprKind, Type, TypeId};
use crate::source::Span;
use crate::syntax::number::{self, Number};

/// A string's line ends are `\n`, however the file was saved.
pub fn string(text: &str, span: Span) -> Expr {
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    };
    Expr::new(ExprKind::String(text), TypeId::STRING, span)
}

impl Resolver<'_> {
    /// A number has the expected type if it fits that, else `s32`, else `f64`.
    pub(super) fn number(
        &mut self,
        text: &str,
        is_negative: bool,
        expected: Option<TypeId>,
        span: Span,
    ) -> Expr {
        let Ok(number) = number::parse(text) else { return error_expr(span) };
        let wider: &[_] =
            if self.frame.widens_literals { &[TypeId::S64, TypeId::U64] } else { &[] };
        for &ty in expected.iter().chain(&[TypeId::S32]).chain(wider).chain(&[TypeId::F64]) {
            match self.api.shape(ty) {
                Type::Error => return error_expr(span),
                Type::Builtin(builtin) => {
                    if let Some(kind) = literal(number, text, is_negative, builtin) {
                        return Expr::new(kind, ty, span);
                    }
                }
                _ => {}
            }
        }
        let is_number =
            |ty: &TypeId| matches!(self.api.shape(*ty), Type::Builtin(it) if it.is_number());
        let text = self.api.sources.text(span);
        let error = match (expected.filter(is_number), number) {
            (Some(ty), _) => self.out_of_range(text, ty, span),
            (None, Number::Float(_)) => self.out_of_range(text, TypeId::F64, span),
            (None, Number::Int { .. }) => self
                .out_of_range(text, TypeId::S32, span)
                .help("give it a type, as in `as!u64(...)`"),
        };
        self.fail(error)
    }

    pub(super) fn out_of_range(&self, text: &str, ty: TypeId, span: Span) -> Diagnostic {
        let shown = self.show(ty);
        let error =
            Diagnostic::error(Code::OUT_OF_RANGE, span, format!("`{text}` does not fit {shown}"));
        match self.api.scalar(ty).and_then(Builtin::range) {
            Some(range) => error.primary(format!(
                "{shown} holds the integers from {} to {}",
                range.start(),
                range.end()
            )),
            None if text.contains(['x', 'X']) => {
                error.primary("a hexadecimal number is never a float")
            }
            None => error.primary("too large"),
        }
    }

    pub(super) fn null(&mut self, expected: Option<TypeId>, span: Span) -> Expr {
        match expected {
            Some(ty) => Expr::new(ExprKind::Null, ty, span),
            None if self.frame.widens_literals => Expr::new(ExprKind::Null, TypeId::ANY, span),
            None => {
                let error = Diagnostic::error(
                    Code::NEEDS_TYPE,
                    span,
                    "nothing here says what type `null` has",
                );
                self.fail(error.help("give it one, as in `as!T(null)`"))
            }
        }
    }
}

fn literal(number: Number, text: &str, is_negative: bool, ty: Builtin) -> Option<ExprKind> {
    let magnitude = match number {
        Number::Int { value, .. } if ty.is_integer() => {
            let value = if is_negative { -value } else { value };
            return ty.range()?.contains(&value).then_some(ExprKind::Int(value));
        }
        Number::Int { radix: 16, .. } => return None,
        Number::Int { radix: 8, value } => (value < i128::MAX).then_some(value as f64)?,
        _ if ty == Builtin::F32 => text.parse::<f32>().ok()?.into(),
        _ => text.parse().ok()?,
    };
    (ty.is_float() && magnitude.is_finite()).then_some(ExprKind::Float(if is_negative {
        -magnitude
    } else {
        magnitude
    }))
}
