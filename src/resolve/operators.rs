//! Unary and binary operators, and which operand gives the other its type.

use super::Resolver;
use super::report::error_expr;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{BinaryOp, Builtin, Constant, Expr, ExprKind, Type, TypeId, UnaryOp};
use crate::source::Span;
use crate::syntax::ast::{self, InfixOp};
use crate::syntax::number::{self, Number};

/// How many defines deep an operand is searched for literals.
const MAX_DEFINES_FOLLOWED: u32 = 64;

/// How readily an operand takes the other's type. The less flexible one is resolved first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flexibility {
    Fixed,
    /// A shifted literal, which otherwise has the type of its count, or an entry of several enums.
    Defaulted,
    Float,
    /// Made only of integer literals, or `null`.
    Literal,
}

impl<'a> Resolver<'a> {
    pub(super) fn unary(
        &mut self,
        op: UnaryOp,
        operand: &'a ast::Expr<'a>,
        expected: Option<TypeId>,
        span: Span,
    ) -> Expr {
        let is_unsigned = |ty: TypeId| self.api.scalar(ty).is_some_and(Builtin::is_unsigned);
        let operand = match (op, &operand.kind) {
            (UnaryOp::Negate, ast::ExprKind::Number(text)) => {
                return self.number(text, true, expected, span);
            }
            (UnaryOp::Negate, _) => self.value(operand, expected.filter(|&ty| !is_unsigned(ty))),
            _ => self.value(operand, expected),
        };
        let (is_valid, needs) = match op {
            UnaryOp::Not => (operand.ty == TypeId::BOOL, "`!` takes a `bool`"),
            UnaryOp::Complement => (self.has_bits(operand.ty), "`~` takes an integer or an enum"),
            UnaryOp::Negate => (
                self.builtin(operand.ty).is_some_and(|ty| ty.is_number() && !ty.is_unsigned()),
                "`-` takes a signed number",
            ),
        };
        if !is_valid {
            return self.bad_operand(&operand, needs);
        }
        let ty = operand.ty;
        Expr::new(ExprKind::Unary { op, operand: Box::new(operand) }, ty, span)
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: &'a ast::Expr<'a>,
        right: &'a ast::Expr<'a>,
        expected: Option<TypeId>,
        span: Span,
    ) -> Expr {
        let operands = match op {
            BinaryOp::And | BinaryOp::Or => {
                Some((self.check(left, TypeId::BOOL), self.check(right, TypeId::BOOL)))
            }
            BinaryOp::Shl | BinaryOp::Shr => self.shift_operands(left, right, expected),
            _ => self
                .operands(op.symbol(), left, right, expected)
                .filter(|(left, _)| self.check_operand(op, left)),
        };
        let is_test = op.is_comparison() || matches!(op, BinaryOp::And | BinaryOp::Or);
        let Some((left, right)) =
            operands.filter(|(left, right)| left.ty != TypeId::ERROR && right.ty != TypeId::ERROR)
        else {
            return error_expr(span);
        };
        let ty = if is_test { TypeId::BOOL } else { left.ty };
        Expr::new(ExprKind::Binary { op, left: Box::new(left), right: Box::new(right) }, ty, span)
    }

    /// Resolves two operands that must have one type.
    pub(super) fn operands(
        &mut self,
        symbol: &str,
        left: &'a ast::Expr<'a>,
        right: &'a ast::Expr<'a>,
        expected: Option<TypeId>,
    ) -> Option<(Expr, Expr)> {
        let module = self.frame.module;
        let own = self.flexibility(left, module, 0);
        let is_swapped = own > Flexibility::Fixed && own > self.flexibility(right, module, 0);
        let (leader, follower) = if is_swapped { (right, left) } else { (left, right) };
        let mut first = self.value(leader, expected);
        let mut second = self.value(follower, Some(first.ty));
        if first.ty != second.ty
            && let ast::ExprKind::Number(text) = leader.kind
            && first.ty != TypeId::ERROR
        {
            first = self.number(text, false, Some(second.ty), leader.span);
        }
        if first.ty == TypeId::ERROR || second.ty == TypeId::ERROR {
            return None;
        }
        let is_comparison = matches!(symbol, "==" | "!=" | "<" | "<=" | ">" | ">=");
        if let Some(untyped) = [&first, &second]
            .into_iter()
            .find(|operand| operand.ty == TypeId::ANY && !is_comparison)
        {
            self.bad_operand(untyped, &format!("`{symbol}` needs operands of a known type"));
            return None;
        }
        if first.ty != second.ty {
            if second.ty == TypeId::ANY || (first.ty != TypeId::ANY && self.is_loose(&second)) {
                second = self.coerce(second, first.ty);
            } else if first.ty == TypeId::ANY || self.is_loose(&first) {
                first = self.coerce(first, second.ty);
            } else {
                self.report(self.operands_differ(symbol, &first, &second));
                return None;
            }
        }
        Some(if is_swapped { (second, first) } else { (first, second) })
    }

    fn operands_differ(&self, symbol: &str, first: &Expr, second: &Expr) -> Diagnostic {
        let mismatch = self.mismatch(second, first.ty);
        if mismatch.code != Code::MISMATCH {
            return mismatch;
        }
        let (one, other) = (self.show(first.ty), self.show(second.ty));
        let (left, right) = if first.span < second.span { (&one, &other) } else { (&other, &one) };
        let message =
            format!("`{symbol}` needs operands of one type, but these are {left} and {right}");
        Diagnostic { message, ..mismatch }.label(first.span, format!("this is {one}"))
    }

    /// Whether `op` applies to the type of `operand`. Reports it if not.
    pub(super) fn check_operand(&mut self, op: BinaryOp, operand: &Expr) -> bool {
        let ty = operand.ty;
        let scalar = self.api.scalar(ty);
        let is_numeric = scalar.is_some_and(Builtin::is_number);
        let (is_valid, takes) = match op {
            BinaryOp::Eq | BinaryOp::Ne => return true,
            _ if op.is_comparison() => {
                let is_ordered =
                    matches!(scalar, Some(Builtin::Char | Builtin::String | Builtin::Any));
                (
                    is_numeric || is_ordered || matches!(self.api.shape(ty), Type::Pointer { .. }),
                    "numbers, enums, strings or pointers",
                )
            }
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor => {
                (self.has_bits(ty), "integers or enums")
            }
            BinaryOp::Add => {
                (is_numeric || scalar == Some(Builtin::String), "numbers, enums or strings")
            }
            _ => (is_numeric, "numbers or enums"),
        };
        if !is_valid {
            self.bad_operand(operand, &format!("`{}` takes {takes}", op.symbol()));
        }
        is_valid
    }

    fn shift_operands(
        &mut self,
        left: &'a ast::Expr<'a>,
        right: &'a ast::Expr<'a>,
        expected: Option<TypeId>,
    ) -> Option<(Expr, Expr)> {
        let count = self.value(right, Some(TypeId::U32));
        let is_integer =
            |resolver: &Self, ty| resolver.builtin(ty).is_some_and(Builtin::is_integer);
        let expected = match self.flexibility(left, self.frame.module, 0) {
            Flexibility::Fixed => expected,
            // With no type expected, a define must be able to hold whatever a use may ask of it.
            _ if self.frame.widens_literals && expected.is_none() => Some(TypeId::U64),
            _ => expected.filter(|&ty| is_integer(self, ty)).or(Some(count.ty)),
        };
        let value = self.value(left, expected);
        let Some(bits) = self.builtin(value.ty).and_then(Builtin::integer_bits) else {
            self.bad_operand(&value, "only an integer can be shifted");
            return None;
        };
        if !self.builtin(count.ty).is_some_and(Builtin::is_unsigned) {
            self.bad_operand(&count, "a shift's count must be an unsigned integer");
            return None;
        }
        if let Some(Constant::Int(by)) = self.api.constant(&count)
            && by >= bits.into()
            && !self.frame.widens_literals
        {
            let message =
                format!("shifting {} by {by} leaves none of its {bits} bits", self.show(value.ty));
            self.report(
                Diagnostic::warning(Code::SHIFT_OVERFLOW, count.span, message)
                    .help("widen the value first, with `as!`"),
            );
        }
        Some((value, count))
    }

    /// `item in container`
    pub(super) fn contains(
        &mut self,
        item: &'a ast::Expr<'a>,
        container: &'a ast::Expr<'a>,
        span: Span,
    ) -> Expr {
        let container = self.value(container, None);
        let ty = match self.api[container.ty] {
            Type::Map { key: ty, .. } | Type::Slice(ty) => ty,
            Type::Enum(_) => container.ty,
            _ => self.bad_operand(&container, "`in` looks in a map, a slice or a bitfield").ty,
        };
        let item = Box::new(self.check(item, ty));
        Expr::new(ExprKind::Contains { item, container: Box::new(container) }, TypeId::BOOL, span)
    }

    /// The underlying type, if that is a builtin.
    pub(super) fn builtin(&self, ty: TypeId) -> Option<Builtin> {
        match self.api.shape(ty) {
            Type::Builtin(builtin) => Some(builtin),
            _ => None,
        }
    }

    /// An integer or an enum itself, and not a pseudonym of one.
    fn has_bits(&self, ty: TypeId) -> bool {
        !matches!(self.api[ty], Type::Pseudonym(_))
            && self.api.scalar(ty).is_some_and(Builtin::is_integer)
    }

    fn flexibility(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        module: usize,
        defines_followed: u32,
    ) -> Flexibility {
        match syntax.kind {
            ast::ExprKind::Null => Flexibility::Literal,
            ast::ExprKind::Number(text) => match number::parse(text) {
                Ok(Number::Float(_)) => Flexibility::Float,
                _ => Flexibility::Literal,
            },
            ast::ExprKind::Group(inner) => self.flexibility(inner, module, defines_followed),
            ast::ExprKind::Unary { op, operand: inner } if op != UnaryOp::Not => {
                self.flexibility(inner, module, defines_followed)
            }
            ast::ExprKind::Infix { op: InfixOp::Binary(op), left, .. } if op.is_shift() => {
                self.flexibility(left, module, defines_followed).min(Flexibility::Defaulted)
            }
            ast::ExprKind::Infix { op: InfixOp::Binary(op), left, right }
                if !op.is_comparison() =>
            {
                // Chains lean to the left, so the right side is the quicker way to find a fixed
                // type.
                match self.flexibility(right, module, defines_followed) {
                    Flexibility::Fixed => Flexibility::Fixed,
                    right => right.min(self.flexibility(left, module, defines_followed)),
                }
            }
            ast::ExprKind::Name(name) if self.is_shared_entry(module, name) => {
                Flexibility::Defaulted
            }
            ast::ExprKind::Name(name) if defines_followed < MAX_DEFINES_FOLLOWED => {
                let Some(id) = self.sole_define(module, name) else { return Flexibility::Fixed };
                let source = &mut self.defines[id.index()];
                // The placeholder ends a cycle, which is reported elsewhere.
                let (known, value, module) =
                    (source.flexibility.replace(Flexibility::Fixed), source.value, source.module);
                let flexibility =
                    known.unwrap_or_else(|| self.flexibility(value, module, defines_followed + 1));
                *self.defines[id.index()].flexibility.insert(flexibility)
            }
            _ => Flexibility::Fixed,
        }
    }
}
