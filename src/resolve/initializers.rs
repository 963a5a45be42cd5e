//! Values of classes, unions and arrays, written as calls of their types.

use rustc_hash::FxHashMap;

use super::report::counted;
use super::{Context, Resolver};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{ClassId, Expr, ExprKind, Type, TypeId, UnionId};
use crate::source::Span;
use crate::syntax::ast;

impl<'a> Resolver<'a> {
    pub(super) fn has_initializer(&self, ty: TypeId) -> bool {
        matches!(self.api.shape(ty), Type::Class(_) | Type::Union(_) | Type::Array { .. })
    }

    pub(super) fn initializer(&mut self, ty: TypeId, args: &'a [ast::Arg<'a>], span: Span) -> Expr {
        if self.frame.context == Context::Constant {
            return self.not_constant(span);
        }
        let value = match self.api.shape(ty) {
            Type::Class(class) => self.class_value(class, args, span),
            Type::Union(union) => self.union_value(union, args, span),
            Type::Array { element, len }
                if self.check_arity(&self.api.types.spelling(ty), len as usize, args, span) =>
            {
                let elements = args.iter().map(|arg| self.check(arg.value, element)).collect();
                return Expr::new(ExprKind::Array(elements), ty, span);
            }
            Type::Array { .. } | Type::Error => self.abandon_call(args, span),
            _ => {
                let error = Diagnostic::error(
                    Code::NOT_CALLABLE,
                    span,
                    format!("{} is not a class, a union or an array", self.show(ty)),
                );
                self.report(error.help(format!(
                    "to convert a value, write `as!{}(...)`",
                    self.api.types.spelling(ty)
                )));
                self.abandon_call(args, span)
            }
        };
        // For a pseudonym, the value is built as the underlying type.
        if value.ty == ty || value.ty == TypeId::ERROR {
            value
        } else {
            Expr::new(ExprKind::Cast(Box::new(value)), ty, span)
        }
    }

    fn class_value(&mut self, class: ClassId, args: &'a [ast::Arg<'a>], span: Span) -> Expr {
        let (ty, field_count) = (self.api[class].ty, self.api[class].fields.len());
        let is_named = args.first().is_some_and(|first| first.name.is_some());
        if let Some(odd) = args.iter().find(|arg| arg.name.is_some() != is_named) {
            let error = Diagnostic::error(
                Code::ARGUMENTS,
                odd.value.span,
                "fields are given all by name or all by position",
            );
            let style = |is_named| if is_named { "by name" } else { "by position" };
            self.report(error.primary(style(!is_named)).label(args[0].value.span, style(is_named)));
            return self.abandon_call(args, span);
        }
        // With a field missing, positions say nothing.
        let is_whole =
            !self.lacking_bases.contains(&ty) && !self.has_damage(self.api[class].decl.span);
        if !is_named && !is_whole {
            return self.abandon_call(args, span);
        }
        let mut fields = Vec::with_capacity(args.len());
        let mut given = FxHashMap::default();
        for (position, arg) in args.iter().enumerate() {
            let index = match arg.name {
                Some(name) => {
                    if let Some(first) = given.insert(name.text, name.span) {
                        self.duplicate(name, "given", first);
                    }
                    self.find_member(ty, name)
                }
                None => Some(position).filter(|&position| position < field_count),
            };
            let field = index
                .map(|index| &self.api[class].fields[index])
                .map(|field| (field.ty, field.decl.span));
            let value = self.value(arg.value, Some(field.map_or(TypeId::ERROR, |(ty, _)| ty)));
            if args.len() == 1 && !is_named && self.api.underlying(value.ty) == ty {
                return if value.ty == ty {
                    value
                } else {
                    Expr::new(ExprKind::Cast(Box::new(value)), ty, span)
                };
            }
            if let Some((index, (field_ty, declared))) = index.zip(field) {
                fields.push((index, self.coerce_for(value, field_ty, declared)));
            }
        }
        let declared = &self.api[class].decl;
        if !is_named && args.len() > field_count {
            let message = format!(
                "`{}` has {}, not {}",
                declared.name,
                counted(field_count, "field"),
                args.len()
            );
            let error = Diagnostic::error(Code::ARGUMENTS, args[field_count].value.span, message);
            return self.fail(
                error
                    .primary("no field is left for this")
                    .label(declared.name_span, "declared here"),
            );
        }
        Expr::new(ExprKind::Class { class, fields }, ty, span)
    }

    fn union_value(&mut self, union: UnionId, args: &'a [ast::Arg<'a>], span: Span) -> Expr {
        let ty = self.api[union].ty;
        let [ast::Arg { name: Some(name), value }] = args else {
            let error = Diagnostic::error(
                Code::ARGUMENTS,
                span,
                "a union is built from exactly one named variant",
            );
            self.report(
                error.help(format!("write `{}(Variant: value)`", self.api[union].decl.name)),
            );
            return self.abandon_call(args, span);
        };
        let Some(index) = self.find_member(ty, name) else { return self.abandon_call(args, span) };
        let payload = self.api[union].variants[index].ty;
        let payload = match (payload == TypeId::VOID, &value.kind) {
            (true, ast::ExprKind::Null) => None,
            (true, _) => {
                let error = Diagnostic::error(
                    Code::MISMATCH,
                    value.span,
                    format!("the variant `{}` holds nothing", name.text),
                );
                return self.fail(error.help(format!("write `{}: null`", name.text)));
            }
            (false, _) => Some(Box::new(self.check(value, payload))),
        };
        Expr::new(ExprKind::Union { union, index, payload }, ty, span)
    }
}
