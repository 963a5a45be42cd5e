//! Casts, and the structs around enums and handles.

use super::body::{Body, Site};
use super::code::{Code, Form, Rank};
use super::types::{is_dynamic, scalar_name};
use crate::model::{Builtin, Expr, Type, TypeId};

fn peel_one(mut code: Code) -> Code {
    code.inner.take().map_or_else(|| code.member("0"), |inner| *inner)
}

impl<'a> Body<'a> {
    /// `code` as its underlying type.
    pub fn peel(&self, code: Code, ty: TypeId) -> Code {
        self.program.types.newtypes(self.api, ty).fold(code, |code, _| peel_one(code))
    }

    /// `code` as its underlying type or, for an enum, as its integer.
    pub fn peel_scalar(&self, code: Code, ty: TypeId) -> Code {
        let code = self.peel(code, ty);
        if matches!(self.api.shape(ty), Type::Enum(_)) { peel_one(code) } else { code }
    }

    /// Lowers `expr` as its underlying type.
    pub fn bare(&mut self, expr: &'a Expr) -> Code {
        let code = self.expr(expr);
        self.peel(code, expr.ty)
    }

    /// The reverse of [`Body::peel`].
    pub fn wrap(&self, code: Code, ty: TypeId) -> Code {
        let newtypes: Vec<_> = self.program.types.newtypes(self.api, ty).collect();
        newtypes.into_iter().rfold(code, |code, newtype| self.wrap_one(code, newtype))
    }

    /// The reverse of [`Body::peel_scalar`].
    pub fn wrap_scalar(&self, code: Code, ty: TypeId) -> Code {
        let shape = self.api.underlying(ty);
        let is_enum = matches!(self.api[shape], Type::Enum(_));
        self.wrap(if is_enum { self.wrap_one(code, shape) } else { code }, ty)
    }

    fn wrap_one(&self, code: Code, ty: TypeId) -> Code {
        let wrapped = self.owned(code.clone(), ty).wrapped_in(&self.program.types[ty].name);
        Code { inner: Some(Box::new(code)), ..wrapped }
    }

    /// `as!to(code)`.
    pub fn convert(&mut self, code: Code, from: TypeId, to: TypeId, site: Site) -> Code {
        let (api, types) = (self.api, &self.program.types);
        if types.is_same(api, from, to) {
            return code;
        }
        let is_dynamic = |ty| is_dynamic(api, ty);
        let converted = match (api.shape(from), api.shape(to)) {
            (a, b) if a == b => self.peel(code, from),
            _ if is_dynamic(to) => return self.coerce(code, from, to),
            _ if is_dynamic(from) => {
                let method = format!("get::<{}>", types[to].name);
                let held = self.peel(code, from).method(&method, &[self.type_literal(to)]);
                return self.attempt(held, site);
            }
            (source, Type::Optional(held))
                if !matches!(source, Type::Optional(_)) || api.shape(held) == source =>
            {
                let value = self.convert(code, from, held, site);
                Code { inferred: None, ..self.owned(value, held) }.wrapped_in("Some")
            }
            (Type::Optional(held), _) => {
                let value = self.peel(code, from).method("some", &[]);
                let value = self.attempt(value, site).with_form(Form::Borrowed);
                return self.convert(value, held, to, site);
            }
            (Type::Pointer { .. } | Type::Slice(_), Type::Builtin(Builtin::String)) => {
                let text = self.peel(code, from).method("to_text", &[self.cx()]);
                self.attempt(text, site)
            }
            (Type::Builtin(Builtin::String), _) => self.peel(code, from).method("to_chars", &[]),
            (Type::Slice(a), Type::Slice(b)) if types.is_same(api, a, b) => self.peel(code, from),
            (Type::Slice(_), Type::Slice(element)) => {
                let method = format!("cast::<{}>", types[element].name);
                self.attempt(self.peel(code, from).method(&method, &[]), site)
            }
            (Type::Slice(element), Type::Pointer { to: target, .. }) => {
                let pointer = self.peel(code, from).method("pointer", &[self.cx()]);
                let pointer = self.attempt(pointer, site);
                self.repoint(pointer, element, target)
            }
            (source, target) => match (pointee(source), pointee(target)) {
                (Some(a), Some(b)) => self.repoint(self.peel(code, from), a, b),
                (Some(_), None) => {
                    let address = self.peel(code, from).method("address", &[]);
                    return self.convert(address, TypeId::U64, to, site);
                }
                (None, Some(target)) => {
                    let address =
                        self.convert(code, from, TypeId::U64, site).dereferenced().typed();
                    Code::call(&format!("rt::Pointer::<{}>::new", types[target].name), &[address])
                }
                (None, None) => return self.convert_scalar(code, from, to),
            },
        };
        self.wrap(converted, to)
    }

    fn repoint(&self, pointer: Code, from: TypeId, to: TypeId) -> Code {
        let types = &self.program.types;
        if types.is_same(self.api, from, to) {
            return pointer;
        }
        let is_settled = pointer.is_settled;
        pointer.method(&format!("cast::<{}>", types[to].name), &[]).settled(is_settled)
    }

    fn convert_scalar(&self, code: Code, from: TypeId, to: TypeId) -> Code {
        let (Some(source), Some(target)) = (self.api.scalar(from), self.api.scalar(to)) else {
            return code;
        };
        let (code, name) = (self.peel_scalar(code, from), scalar_name(target));
        let converted = match (source, target) {
            _ if scalar_name(source) == name => code,
            (_, Builtin::Bool) => code.infix("!=", Rank::Comparison, self.zero(source.id())),
            (Builtin::Bool, Builtin::F32 | Builtin::F64) => code.cast("u8").cast(name),
            _ => code.cast(name),
        };
        self.wrap_scalar(converted, to)
    }
}

/// What a pointer points to. A callback is held as a `void*`.
fn pointee(ty: Type) -> Option<TypeId> {
    match ty {
        Type::Pointer { to, .. } => Some(to),
        Type::Callback(_) => Some(TypeId::VOID),
        _ => None,
    }
}
