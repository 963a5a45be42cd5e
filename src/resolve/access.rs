//! Members, elements and slices.

use super::Resolver;
use super::report::error_expr;
use super::values::Qualifier;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Builtin, Constant, Container, Expr, ExprKind, Target, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast;

/// `type ref!A A` could be followed for ever.
const MAX_DEREFS: usize = 16;

impl<'a> Resolver<'a> {
    /// `object.name`
    pub(super) fn member(
        &mut self,
        object: &'a ast::Expr<'a>,
        name: &ast::Name<'a>,
        expected: Option<TypeId>,
        span: Span,
    ) -> Expr {
        let member = match self.qualifier(object, false) {
            Some(Qualifier::Module(None)) => error_expr(span),
            Some(Qualifier::Module(module)) => self.name_value(module, name, expected),
            Some(Qualifier::Type(ty) | Qualifier::Alias(ty)) => {
                self.qualified_entry(ty, object.span, name)
            }
            None => {
                let object = self.value(object, None);
                self.field(object, name)
            }
        };
        Expr { span, ..member }
    }

    fn qualified_entry(&mut self, ty: TypeId, type_span: Span, name: &ast::Name<'a>) -> Expr {
        match self.api[ty] {
            Type::Error => error_expr(name.span),
            Type::Enum(owner) => match self.find_member(ty, name) {
                Some(index) => self.target_value(Target::Entry(owner, index as u32), name, None),
                None => error_expr(name.span),
            },
            shape => {
                let help = matches!(shape, Type::Union(_)).then(|| {
                    format!(
                        "to build a value, write `{}({}: ...)`",
                        self.api.types.name(ty),
                        name.text
                    )
                });
                let error = Diagnostic::error(
                    Code::NOT_A_VALUE,
                    type_span,
                    format!("{} is a type, not a value", self.show(ty)),
                );
                self.fail(error.maybe_help(help))
            }
        }
    }

    fn field(&mut self, object: Expr, name: &ast::Name<'a>) -> Expr {
        let object = self.dereferenced(object, true);
        let owner = self.api.underlying(object.ty);
        if !matches!(self.api[owner], Type::Class(_) | Type::Union(_)) {
            return self
                .bad_operand(&object, &format!("`.{}` needs a class or a union", name.text));
        }
        let Some(index) = self.find_member(owner, name) else { return error_expr(name.span) };
        let object = Box::new(object);
        match self.api[owner] {
            Type::Class(class) => Expr::new(
                ExprKind::Field { object, class, index },
                self.api[class].fields[index].ty,
                name.span,
            ),
            Type::Union(union) => Expr::new(
                ExprKind::Payload { object, union, index },
                self.api[union].variants[index].ty,
                name.span,
            ),
            _ => error_expr(name.span),
        }
    }

    /// The position of a field, an entry or a variant in `owner`. Reports it if there is none.
    pub(super) fn find_member(&mut self, owner: TypeId, name: &ast::Name<'a>) -> Option<usize> {
        let found = self.members.get(&(owner, name.text)).copied();
        let position = found.unwrap_or(0) as u32;
        let (target, noun) = match self.api[owner] {
            Type::Class(id) => (Target::Field(id, position), "field"),
            Type::Enum(id) => (Target::Entry(id, position), "entry"),
            Type::Union(id) => (Target::Variant(id, position), "variant"),
            _ => return None,
        };
        if found.is_some() {
            self.mention(name.span, target);
            return found;
        }
        if self.lacking_bases.contains(&owner) {
            self.errors += 1;
            return None;
        }
        let message = format!("{} has no {noun} `{}`", self.show(owner), name.text);
        let error = Diagnostic::error(Code::UNKNOWN_MEMBER, name.span, message)
            .primary(format!("unknown {noun}"));
        let declared = self.api.type_decl(owner).map_or(name.span, |decl| decl.name_span);
        self.not_found(name.text, error.label(declared, "declared here"), |resolver| {
            resolver.members.keys().filter(|(ty, _)| *ty == owner).map(|&(_, name)| name).collect()
        });
        None
    }

    /// What `object` holds, behind any references and optionals.
    fn dereferenced(&self, mut object: Expr, through_pointers: bool) -> Expr {
        for _ in 0..MAX_DEREFS {
            let to = match self.api.shape(object.ty) {
                Type::Reference(to) | Type::Optional(to) => to,
                Type::Pointer { to, .. } if through_pointers => to,
                _ => break,
            };
            let (span, to) = (object.span, if self.is_error(to) { TypeId::ERROR } else { to });
            object = Expr::new(ExprKind::Deref(Box::new(object)), to, span);
        }
        object
    }

    /// `object[index]`
    pub(super) fn index(
        &mut self,
        object: &'a ast::Expr<'a>,
        index: &'a ast::Expr<'a>,
        span: Span,
    ) -> Expr {
        let object = self.value(object, None);
        let object = self.dereferenced(object, false);
        let (container, index, ty) = match self.api.shape(object.ty) {
            Type::Map { key, value, .. } => (Container::Map, self.check(index, key), value),
            Type::Slice(element) => (Container::Slice, self.count(index, "an index"), element),
            Type::Pointer { to, .. } => (Container::Pointer, self.count(index, "an index"), to),
            Type::Array { element, len } => {
                (Container::Array, self.array_index(index, len), element)
            }
            _ => {
                self.value(index, Some(TypeId::ERROR));
                return self.bad_operand(
                    &object,
                    "only an array, a slice, a pointer or a map has elements",
                );
            }
        };
        Expr::new(
            ExprKind::Index { container, object: Box::new(object), index: Box::new(index) },
            ty,
            span,
        )
    }

    fn array_index(&mut self, syntax: &'a ast::Expr<'a>, len: u32) -> Expr {
        let index = self.value(syntax, Some(TypeId::U64));
        if !self.api.scalar(index.ty).is_some_and(Builtin::is_integer) {
            return self.bad_operand(&index, "an array's index must be an integer");
        }
        if let Some(Constant::Int(at)) = self.api.constant(&index)
            && !(0..len.into()).contains(&at)
        {
            let error = Diagnostic::error(
                Code::OUT_OF_RANGE,
                index.span,
                format!("the index {at} is outside an array of {len}"),
            );
            return self.fail(error.primary(
                len.checked_sub(1).map_or("the array is empty".to_owned(), |last| {
                    format!("the last index is {last}")
                }),
            ));
        }
        widened(index)
    }

    /// `object[start:end]`
    pub(super) fn slice(
        &mut self,
        object: &'a ast::Expr<'a>,
        start: Option<&'a ast::Expr<'a>>,
        end: Option<&'a ast::Expr<'a>>,
        span: Span,
    ) -> Expr {
        let object = self.value(object, None);
        let object = self.dereferenced(object, false);
        let [start, end] =
            [start, end].map(|bound| bound.map(|bound| Box::new(self.count(bound, "a bound"))));
        let ty = match self.api.shape(object.ty) {
            Type::Pointer { to: element, .. } | Type::Slice(element) => {
                self.intern(Type::Slice(element), span)
            }
            _ => return self.bad_operand(&object, "only a pointer or a slice can be sliced"),
        };
        Expr::new(ExprKind::Slice { object: Box::new(object), start, end }, ty, span)
    }

    /// An index, a bound or a length, as a `u64`.
    pub(super) fn count(&mut self, syntax: &'a ast::Expr<'a>, what: &str) -> Expr {
        let count = self.value(syntax, Some(TypeId::U64));
        if matches!(count.kind, ExprKind::Int(..0)) {
            return self.coerce(count, TypeId::U64);
        }
        if !self.can_cast(count.ty, TypeId::U64) {
            return self.bad_operand(&count, &format!("{what} must be a number"));
        }
        widened(count)
    }
}

fn widened(count: Expr) -> Expr {
    let span = count.span;
    if count.ty == TypeId::U64 {
        count
    } else {
        Expr::new(ExprKind::Cast(Box::new(count)), TypeId::U64, span)
    }
}
