//! Type expressions.

use super::Resolver;
use super::report::counted;
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::TYPE_NAME_BYTES;
use crate::model::{Builtin, Target, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, TypeKind};

/// The types that take arguments, and how each is written.
const CONSTRUCTORS: [(&str, &str); 4] = [
    ("ref", "ref!T"),
    ("optional", "optional!T"),
    ("map", "map!(K, V)"),
    ("dense_map", "dense_map!(K, V)"),
];

impl<'a> Resolver<'a> {
    pub(super) fn ty(&mut self, syntax: &'a ast::Type<'a>) -> TypeId {
        self.depth += 1;
        let ty = self.type_kind(syntax);
        self.depth -= 1;
        ty
    }

    fn type_kind(&mut self, syntax: &'a ast::Type<'a>) -> TypeId {
        let ty = match syntax.kind {
            TypeKind::Named { import, name, args: [] } => return self.type_name(import, name),
            TypeKind::Named { name, args, .. } => self.applied(name, args, syntax.span),
            TypeKind::Pointer { to, is_const } => Type::Pointer { to: self.ty(to), is_const },
            TypeKind::Slice(element) => Type::Slice(self.ty(element)),
            TypeKind::Array { element, len } => {
                let element = self.value_type(element, "an array's element");
                match self.dimension(len) {
                    Some(len) => Type::Array { element, len },
                    None => Type::Error,
                }
            }
            TypeKind::Damaged => Type::Error,
        };
        self.intern(ty, syntax.span)
    }

    /// The type of something that holds a value. `holder` is what a message calls it.
    pub(super) fn value_type(&mut self, syntax: &'a ast::Type<'a>, holder: &str) -> TypeId {
        let ty = self.ty(syntax);
        if self.api.underlying(ty) != TypeId::VOID {
            return ty;
        }
        let error = Diagnostic::error(
            Code::MISPLACED_TYPE,
            syntax.span,
            format!("{holder} cannot be `void`"),
        );
        self.report(error.primary("this type has no values"));
        TypeId::ERROR
    }

    /// Interns a type built from others, none of which may have an error.
    pub(super) fn intern(&mut self, ty: Type, span: Span) -> TypeId {
        let parts = match ty {
            Type::Pointer { to: part, .. }
            | Type::Slice(part)
            | Type::Array { element: part, .. }
            | Type::Reference(part)
            | Type::Optional(part) => &[part][..],
            Type::Map { key, value, .. } => &[key, value],
            _ => &[],
        };
        if parts.contains(&TypeId::ERROR) {
            return TypeId::ERROR;
        }
        if parts.iter().map(|&part| self.api.types.name(part).len()).sum::<usize>()
            > TYPE_NAME_BYTES
        {
            self.limit(span, format!("this type's name is longer than {TYPE_NAME_BYTES} bytes"));
            return TypeId::ERROR;
        }
        self.api.types.intern(ty)
    }

    /// A type parameter, else a declared type, else a builtin.
    pub(super) fn find_type(&self, import: Option<usize>, name: &str) -> Option<Target> {
        if let Some(module) = import {
            return self.scopes[module].types.get(name).copied();
        }
        let param = self
            .frame
            .type_params
            .iter()
            .find(|(param, _)| *param == name)
            .map(|&(_, ty)| Target::Type(ty));
        param.or_else(|| self.scopes[self.frame.module].types.get(name).copied()).or_else(|| {
            Some(Target::Type(
                match Builtin::ALL.iter().find(|builtin| builtin.name() == name)? {
                    Builtin::Int if self.api.has_c_integers => TypeId::S32,
                    Builtin::Uint if self.api.has_c_integers => TypeId::U32,
                    builtin => builtin.id(),
                },
            ))
        })
    }

    pub(super) fn type_of_target(&mut self, target: Target, span: Span) -> TypeId {
        // A type parameter does not name its argument's declaration.
        let text = || self.api.sources.text(span);
        if !self.frame.type_params.iter().any(|(param, _)| *param == text()) {
            self.mention(span, target);
        }
        match target {
            Target::Type(ty) => ty,
            Target::Alias(id) => self.alias_target(id, span),
            _ => TypeId::ERROR,
        }
    }

    pub(super) fn type_name(
        &mut self,
        import: Option<&ast::Name<'a>>,
        name: &ast::Name<'a>,
    ) -> TypeId {
        let module = match import.map(|import| (import, self.named_import(import))) {
            None => None,
            Some((_, Some(Some(module)))) => Some(module),
            Some((_, Some(None))) => return TypeId::ERROR,
            Some((import, None)) => {
                let error = Diagnostic::error(
                    Code::UNKNOWN_NAME,
                    import.span,
                    format!("no import is named `{}`", import.text),
                );
                self.not_found(import.text, error, |resolver| {
                    resolver.modules[resolver.frame.module].imports.keys().copied().collect()
                });
                return TypeId::ERROR;
            }
        };
        if let Some(target) = self.find_type(module, name.text) {
            return self.type_of_target(target, name.span);
        }
        if let Some((_, form)) = CONSTRUCTORS
            .iter()
            .find(|(constructor, _)| import.is_none() && *constructor == name.text)
        {
            let error = Diagnostic::error(
                Code::TYPE_ARGUMENTS,
                name.span,
                format!("`{}` needs type arguments", name.text),
            );
            self.report(error.help(format!("write `{form}`")));
        } else if !module.is_some_and(|module| self.modules[module].is_incomplete) {
            let place = import.map(|import| format!(" in `{}`", import.text)).unwrap_or_default();
            let error = Diagnostic::error(
                Code::UNKNOWN_TYPE,
                name.span,
                format!("cannot find the type `{}`{place}", name.text),
            );
            let help = own_spelling(name.text).map(|own| format!("this language calls it `{own}`"));
            self.not_found(name.text, error.primary("not declared").maybe_help(help), |resolver| {
                let declared =
                    resolver.scopes[module.unwrap_or(resolver.frame.module)].types.keys().copied();
                declared.chain(Builtin::ALL.iter().map(|builtin| builtin.name())).collect()
            });
        }
        TypeId::ERROR
    }

    fn applied(&mut self, name: &ast::Name<'a>, args: &'a [&'a ast::Type<'a>], span: Span) -> Type {
        match (name.text, args) {
            ("ref", [to]) => return Type::Reference(self.value_type(to, "what a reference holds")),
            ("optional", [to]) => return Type::Optional(self.value_type(to, "an optional value")),
            ("map" | "dense_map", [key, value]) => {
                let (key, value) =
                    (self.value_type(key, "a map's key"), self.value_type(value, "a map's value"));
                return Type::Map { key, value, is_dense: name.text == "dense_map" };
            }
            _ => {}
        }
        let error = |message| Diagnostic::error(Code::TYPE_ARGUMENTS, span, message);
        if let Some((_, form)) =
            CONSTRUCTORS.iter().find(|(constructor, _)| *constructor == name.text)
        {
            let wanted = counted(form.split(',').count(), "type argument");
            self.report(
                error(format!("`{}` takes {wanted}, not {}", name.text, args.len()))
                    .help(format!("write `{form}`")),
            );
        } else {
            let error = error(format!("`{}` takes no type arguments", name.text));
            let error = error.note("only `ref`, `optional`, `map` and `dense_map` do");
            self.not_found(name.text, error, |_| {
                CONSTRUCTORS.iter().map(|(constructor, _)| *constructor).collect()
            });
        }
        Type::Error
    }
}

/// The builtin that C's or Rust's name for a type stands for.
fn own_spelling(name: &str) -> Option<&'static str> {
    Some(match name {
        "i8" | "int8_t" => "s8",
        "i16" | "int16_t" | "short" => "s16",
        "i32" | "int32_t" => "s32",
        "i64" | "int64_t" => "s64",
        "uint8_t" | "byte" => "u8",
        "uint16_t" => "u16",
        "uint32_t" => "u32",
        "uint64_t" => "u64",
        "usize" | "size_t" => "size",
        "float" => "f32",
        "double" => "f64",
        _ => return None,
    })
}
