//! Constant folding, with the arithmetic that bodies have when they run.

use super::{Api, BinaryOp, Builtin, Expr, ExprKind, UnaryOp};

/// The value of an expression that is known without running anything.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Constant<'a> {
    Bool(bool),
    /// An integer or an enum's value.
    Int(i128),
    Float(f64),
    String(&'a str),
}

impl Api {
    /// Folds literals, entries, labels and defines, and operators and casts on those. Integers
    /// wrap, and a division by zero has no value.
    pub fn constant<'a>(&self, expr: &'a Expr) -> Option<Constant<'a>> {
        self.fold(expr, false)
    }

    /// Like [`Api::constant`], but an operation that would wrap has no value.
    pub fn exact_constant<'a>(&self, expr: &'a Expr) -> Option<Constant<'a>> {
        self.fold(expr, true)
    }

    fn fold<'a>(&self, expr: &'a Expr, is_exact: bool) -> Option<Constant<'a>> {
        let scalar = self.scalar(expr.ty)?;
        let value = match &expr.kind {
            ExprKind::Bool(value) => Constant::Bool(*value),
            ExprKind::Int(value) => Constant::Int(*value),
            ExprKind::Float(value) => Constant::Float(*value),
            ExprKind::String(text) => Constant::String(text),
            ExprKind::Null if scalar == Builtin::String => Constant::String(""),
            ExprKind::Null => Constant::Int(0),
            ExprKind::Entry { owner, index } => {
                Constant::Int(self[*owner].entries.get(*index)?.value)
            }
            ExprKind::Label(id) => Constant::Int(self[*id].value),
            ExprKind::Define { value, .. } => self.fold(value, is_exact)?,
            ExprKind::Cast(value) => self.fold(value, is_exact)?,
            ExprKind::Unary { op, operand } => unary(*op, self.fold(operand, is_exact)?)?,
            ExprKind::Binary { op, left, right } => {
                binary(*op, self.fold(left, is_exact)?, self.fold(right, is_exact)?)?
            }
            _ => return None,
        };
        let converted = convert(value, scalar)?;
        let is_arithmetic = matches!(expr.kind, ExprKind::Binary { .. }) && scalar.is_integer();
        (!(is_exact && is_arithmetic) || converted == value).then_some(converted)
    }
}

fn unary(op: UnaryOp, operand: Constant<'_>) -> Option<Constant<'_>> {
    match (op, operand) {
        (UnaryOp::Not, Constant::Bool(value)) => Some(Constant::Bool(!value)),
        (UnaryOp::Negate, Constant::Int(value)) => Some(Constant::Int(-value)),
        (UnaryOp::Negate, Constant::Float(value)) => Some(Constant::Float(-value)),
        (UnaryOp::Complement, Constant::Int(value)) => Some(Constant::Int(!value)),
        _ => None,
    }
}

fn binary<'a>(op: BinaryOp, left: Constant<'a>, right: Constant<'a>) -> Option<Constant<'a>> {
    use Constant::{Bool, Float, Int};
    Some(match (op, left, right) {
        (BinaryOp::Eq, ..) => Bool(left == right),
        (BinaryOp::Ne, ..) => Bool(left != right),
        (BinaryOp::Lt, ..) => Bool(left < right),
        (BinaryOp::Le, ..) => Bool(left <= right),
        (BinaryOp::Gt, ..) => Bool(left > right),
        (BinaryOp::Ge, ..) => Bool(left >= right),
        (BinaryOp::And, Bool(a), Bool(b)) => Bool(a && b),
        (BinaryOp::Or, Bool(a), Bool(b)) => Bool(a || b),
        (BinaryOp::BitOr, Int(a), Int(b)) => Int(a | b),
        (BinaryOp::BitXor, Int(a), Int(b)) => Int(a ^ b),
        (BinaryOp::BitAnd, Int(a), Int(b)) => Int(a & b),
        (BinaryOp::Shl, Int(a), Int(b)) => Int(a << b.clamp(0, 64)),
        (BinaryOp::Shr, Int(a), Int(b)) => Int(a >> b.clamp(0, 64)),
        (BinaryOp::Add, Int(a), Int(b)) => Int(a + b),
        (BinaryOp::Sub, Int(a), Int(b)) => Int(a - b),
        (BinaryOp::Mul, Int(a), Int(b)) => Int(a.wrapping_mul(b)),
        (BinaryOp::Div, Int(a), Int(b)) => Int(a.checked_div(b)?),
        (BinaryOp::Rem, Int(a), Int(b)) => Int(a.checked_rem(b)?),
        (BinaryOp::Add, Float(a), Float(b)) => Float(a + b),
        (BinaryOp::Sub, Float(a), Float(b)) => Float(a - b),
        (BinaryOp::Mul, Float(a), Float(b)) => Float(a * b),
        (BinaryOp::Div, Float(a), Float(b)) => Float(a / b),
        (BinaryOp::Rem, Float(a), Float(b)) => Float(a % b),
        _ => return None,
    })
}

fn convert(value: Constant<'_>, to: Builtin) -> Option<Constant<'_>> {
    use Constant::{Bool, Float, Int};
    Some(match (value, to) {
        (Constant::String(_), Builtin::String) | (Bool(_), Builtin::Bool) => value,
        (Constant::String(_), _) => return None,
        (Bool(value), _) => return convert(Int(value.into()), to),
        (Int(value), Builtin::Bool) => Bool(value != 0),
        (Float(value), Builtin::Bool) => Bool(value != 0.0),
        (Int(value), Builtin::F32) => Float((value as f32).into()),
        (Int(value), Builtin::F64) => Float(value as f64),
        (Float(value), Builtin::F32) => Float((value as f32).into()),
        (Float(_), Builtin::F64) => value,
        (Int(value), _) => {
            let (least, greatest) = to.range()?.into_inner();
            Int(value.wrapping_sub(least).rem_euclid(greatest - least + 1) + least)
        }
        (Float(value), _) => {
            let (least, greatest) = to.range()?.into_inner();
            Int((value as i128).clamp(least, greatest))
        }
    })
}
