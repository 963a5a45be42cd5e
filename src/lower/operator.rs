//! Unary and binary operators. Integers wrap, and nothing panics.

use super::body::{Body, Site};
use super::code::{Code, Rank};
use crate::model::{BinaryOp, Builtin, Constant, Expr, ExprKind, Type, TypeId, UnaryOp};

fn rank(op: BinaryOp) -> Rank {
    match op {
        BinaryOp::Or => Rank::Or,
        BinaryOp::And => Rank::And,
        BinaryOp::BitOr => Rank::BitOr,
        BinaryOp::BitXor => Rank::BitXor,
        BinaryOp::BitAnd => Rank::BitAnd,
        BinaryOp::Shl | BinaryOp::Shr => Rank::Shift,
        BinaryOp::Add | BinaryOp::Sub => Rank::Sum,
        BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem => Rank::Product,
        _ => Rank::Comparison,
    }
}

impl<'a> Body<'a> {
    pub fn unary(&mut self, op: UnaryOp, operand: &'a Expr) -> Code {
        let code = self.expr(operand);
        if op == UnaryOp::Complement && self.is_bitfield(operand.ty) {
            return code.dereferenced().prefixed("!");
        }
        let code = self.peel_scalar(code, operand.ty);
        let is_float = self.api.scalar(operand.ty).is_some_and(Builtin::is_float);
        let result = match op {
            UnaryOp::Negate if is_float => code.dereferenced().prefixed("-"),
            UnaryOp::Negate => code.method("wrapping_neg", &[]),
            UnaryOp::Not | UnaryOp::Complement => code.dereferenced().prefixed("!"),
        };
        self.wrap_scalar(result, operand.ty)
    }

    pub fn binary(
        &mut self,
        op: BinaryOp,
        left: &'a Expr,
        right: &'a Expr,
        whole: &'a Expr,
    ) -> Code {
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            let (first, second) = (self.value(left), self.enclosed(|this| this.value(right)));
            return first.infix(op.symbol(), rank(op), second);
        }
        if op.is_comparison() {
            return self.comparison(op, left, right);
        }
        // Folded, a constant cannot fail, so it can stand in a class's zero.
        let may_fail = matches!(op, BinaryOp::Div | BinaryOp::Rem) || whole.ty == TypeId::STRING;
        if may_fail && let Some(code) = self.folded(whole) {
            return code;
        }
        let (first, second) = self.pair(left, right);
        if matches!(op, BinaryOp::BitOr | BinaryOp::BitXor | BinaryOp::BitAnd)
            && self.is_bitfield(whole.ty)
        {
            return first.infix(op.symbol(), rank(op), second);
        }
        self.arithmetic(op, (first, left.ty), (second, right), whole.into())
    }

    /// Whether Rust's type for `ty` has operators on its bits.
    pub fn is_bitfield(&self, ty: TypeId) -> bool {
        matches!(self.api.shape(ty), Type::Enum(id) if self.api[id].is_bitfield)
            && self.program.types.newtypes(self.api, ty).next().is_none()
    }

    /// `left op right`, where `op` is neither a comparison nor logical.
    pub fn arithmetic(
        &mut self,
        op: BinaryOp,
        left: (Code, TypeId),
        right: (Code, &Expr),
        site: Site,
    ) -> Code {
        let ((left, ty), (right, right_expr)) = (left, right);
        let (left, right) = (self.peel_scalar(left, ty), self.peel_scalar(right, right_expr.ty));
        let builtin = self.api.scalar(ty).unwrap_or(Builtin::U64);
        let known = match self.api.constant(right_expr) {
            Some(Constant::Int(value)) => Some(value),
            _ => None,
        };
        let bits = builtin.integer_bits().unwrap_or(8).into();
        let is_settled = left.is_settled && right.is_settled;
        let method = match op {
            _ if builtin == Builtin::String => {
                let joined = left.method("concat", &[right.borrowed(), self.cx()]);
                let joined = self.attempt(joined, site);
                return self.wrap(joined, ty);
            }
            _ if builtin.is_float() => None,
            BinaryOp::Add => Some("wrapping_add"),
            BinaryOp::Sub => Some("wrapping_sub"),
            BinaryOp::Mul => Some("wrapping_mul"),
            BinaryOp::Div | BinaryOp::Rem if known.is_some_and(|divisor| divisor > 0) => None,
            BinaryOp::Div => Some("divide"),
            BinaryOp::Rem => Some("remainder"),
            BinaryOp::Shl | BinaryOp::Shr if known.is_some_and(|n| (0..bits).contains(&n)) => None,
            BinaryOp::Shl => Some("shift_left"),
            BinaryOp::Shr => Some("shift_right"),
            _ => None,
        };
        let result = match method {
            None => left.infix(op.symbol(), rank(op), right),
            Some(method) if op.is_shift() => left.method(method, &[right.cast("u64").text]),
            Some(method) => {
                let result = left.method(method, &[right.dereferenced().typed()]);
                let divides = matches!(op, BinaryOp::Div | BinaryOp::Rem);
                if divides { self.attempt(result, site) } else { result.settled(is_settled) }
            }
        };
        self.wrap_scalar(result, ty)
    }

    fn comparison(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr) -> Code {
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        let null_test = match self.api.shape(left.ty) {
            Type::Reference(_) | Type::Pointer { .. } | Type::Callback(_) => Some("is_null"),
            Type::Optional(_) => Some("is_none"),
            _ => None,
        };
        for (null, other) in [(right, left), (left, right)] {
            if let (ExprKind::Null, Some(test), true) = (&null.kind, null_test, is_equality) {
                let other = self.bare(other);
                return match (op, test) {
                    (BinaryOp::Eq, _) => other.method(test, &[]),
                    (_, "is_none") => other.method("is_some", &[]),
                    _ => other.method(test, &[]).prefixed("!"),
                };
            }
        }
        let (mut first, mut second) = self.pair(left, right);
        if !is_equality {
            (first, second) = (self.peel(first, left.ty), self.peel(second, right.ty));
            if self.is_extreme(left) || self.is_extreme(right) {
                self.allowed.insert("unused_comparisons");
            }
        }
        self.equate(first, op.symbol(), second)
    }

    /// Compares two values of one type.
    pub fn equate(&self, left: Code, operator: &str, mut right: Code) -> Code {
        // `==` is generic in its right side, so a generic function there needs its type.
        right.inferred = right.inferred.filter(|text| !text.starts_with("rt::"));
        // Comparing maps looks inside them, which a closure that changes one must not do.
        left.infix(operator, Rank::Comparison, right).settled(false)
    }

    /// Whether `expr` is the least or greatest of its type, with which some comparisons are moot.
    fn is_extreme(&self, expr: &Expr) -> bool {
        let range = self.api.scalar(expr.ty).and_then(Builtin::range).unwrap_or(0..=255);
        let ends = [*range.start(), *range.end()];
        matches!(self.api.constant(expr), Some(Constant::Int(n)) if ends.contains(&n))
    }
}
