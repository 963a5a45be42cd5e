//! Field defaults as a schema states them.

use super::wire::Literal;
use crate::model::{Api, Constant, Expr, ExprKind, Type};

/// The value of `expr`, if it is known without running anything.
pub(super) fn of(api: &Api, expr: &Expr) -> Option<Literal> {
    nested(api, expr, 0)
}

/// Ends a default that builds its own class, as in `ref!Node next = new!Node()`.
const DEEPEST: u32 = 32;

fn nested(api: &Api, expr: &Expr, depth: u32) -> Option<Literal> {
    if let Some(constant) = api.constant(expr) {
        return Some(match constant {
            Constant::Bool(value) => Literal::Bits(value.into()),
            Constant::Int(value) => Literal::Bits(value as u64),
            Constant::Float(value) => Literal::Float(value.to_bits()),
            Constant::String(text) => Literal::String(text.to_owned()),
        });
    }
    let part = |expr| if depth < DEEPEST { nested(api, expr, depth + 1) } else { None };
    // `Zero` under an optional would mean null, not a zero that is present.
    let present = |expr| part(expr).filter(|literal| *literal != Literal::Zero);
    match &expr.through_defines().kind {
        ExprKind::Null => Some(Literal::Zero),
        ExprKind::New(value) => present(value),
        ExprKind::Cast(value) if api.underlying(value.ty) == api.underlying(expr.ty) => part(value),
        ExprKind::Cast(value) if matches!(api.shape(expr.ty), Type::Optional(_)) => present(value),
        ExprKind::Array(elements) => {
            elements.iter().map(part).collect::<Option<_>>().map(Literal::List)
        }
        ExprKind::Union { index, payload, .. } => {
            let payload = payload.as_deref().map_or(Some(Literal::Zero), part)?;
            Some(Literal::Variant(*index as u32, Box::new(payload)))
        }
        ExprKind::Class { class, fields } => {
            let values = api[*class].fields.iter().enumerate().map(|(index, field)| {
                let given = fields.iter().find(|(at, _)| *at == index).map(|(_, value)| value);
                given.or(field.default.as_ref()).map_or(Some(Literal::Zero), part)
            });
            values.collect::<Option<_>>().map(Literal::List)
        }
        _ => None,
    }
}
