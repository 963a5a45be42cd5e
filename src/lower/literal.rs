//! Constants.

use super::body::Body;
use super::code::{Code, Rank};
use super::types::scalar_name;
use crate::model::{Builtin, Constant, Expr, ExprKind, Type, TypeId};
use crate::rust::text::string_literal;

/// Whether `expr` is a number as written, which loses nothing by being folded.
fn is_plain(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::String(_) => true,
        ExprKind::Cast(value) | ExprKind::Unary { operand: value, .. } => is_plain(value),
        ExprKind::Define { value, .. } => {
            !matches!(value.kind, ExprKind::Entry { .. } | ExprKind::Label(_))
        }
        _ => false,
    }
}

impl Body<'_> {
    /// The code for `expr`, if it is a literal or a named constant.
    pub fn literal(&self, expr: &Expr) -> Option<Code> {
        let symbols = &self.program.symbols;
        match &expr.kind {
            ExprKind::Null => Some(self.zero(expr.ty)),
            ExprKind::Label(id) => Some(Code::constant(symbols.label(*id).to_owned())),
            ExprKind::Entry { owner, index } => {
                let ty = self.api[*owner].ty;
                let path = format!("{}::{}", symbols.declared(ty), symbols.member(ty, *index));
                Some(self.wrap(Code::constant(path), expr.ty))
            }
            _ if is_plain(expr) => self.folded(expr),
            _ => None,
        }
    }

    /// The value of `expr` as one literal, if it has one.
    pub fn folded(&self, expr: &Expr) -> Option<Code> {
        let written = self.api.sources.text(expr.through_defines().span);
        let is_hex = written.starts_with("0x") || written.starts_with("0X");
        let mut code = self.constant(self.api.constant(expr)?, expr.ty, is_hex);
        // A define has a type for each use, so it cannot be one constant.
        if let (ExprKind::Define { define, .. }, Some(number)) = (&expr.kind, &mut code.inferred) {
            number.extend([" /* ", &self.api[*define].decl.name, " */"]);
        }
        Some(code)
    }

    pub fn constant(&self, value: Constant<'_>, ty: TypeId, is_hex: bool) -> Code {
        let builtin = self.api.scalar(ty).unwrap_or(Builtin::U64);
        let suffix = scalar_name(builtin);
        let number = |digits: String| {
            let rank = if digits.starts_with('-') { Rank::Prefix } else { Rank::Atom };
            Code::new(format!("{digits}_{suffix}"), rank).or_inferred(digits).settled(true)
        };
        let code = match value {
            Constant::Bool(value) => Code::constant(value.to_string()),
            Constant::String(text) => {
                Code::constant(format!("rt::Text::literal({})", string_literal(text)))
            }
            Constant::Int(value) if is_hex && value >= 0 => number(format!("{value:#X}")),
            Constant::Int(value) => number(value.to_string()),
            // Spelt as a division, since rustc warns of comparisons with the constant.
            Constant::Float(value) if value.is_nan() => {
                Code::new(format!("0.0_{suffix} / 0.0"), Rank::Product)
            }
            Constant::Float(f64::INFINITY) => Code::constant(format!("{suffix}::INFINITY")),
            Constant::Float(f64::NEG_INFINITY) => Code::constant(format!("{suffix}::NEG_INFINITY")),
            Constant::Float(value) if builtin == Builtin::F32 => {
                number(format!("{:?}", value as f32))
            }
            Constant::Float(value) => number(format!("{value:?}")),
        };
        self.wrap_scalar(code, ty)
    }

    /// The value of `null`.
    pub fn zero(&self, ty: TypeId) -> Code {
        let value = match self.api.scalar(ty) {
            Some(Builtin::Bool) => Constant::Bool(false),
            Some(builtin) if builtin.is_float() => Constant::Float(0.0),
            Some(builtin) if builtin.is_integer() || builtin == Builtin::Char => Constant::Int(0),
            _ => {
                let name = &self.program.types[ty].name;
                let short =
                    if matches!(self.api[ty], Type::Optional(_)) { "None" } else { "rt::zero()" };
                return Code::constant(format!("rt::zero::<{name}>()")).or_inferred(short.into());
            }
        };
        self.constant(value, ty, false)
    }
}
