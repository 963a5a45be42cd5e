//! The model as JSON. `docs/dump.md` describes the shape.

mod shape;

use std::io;

use crate::model::{self, Api, Constant, Expr, StmtKind, Type, TypeId};
use crate::source::Span;
use shape::*;

/// Writes `api` as one indented JSON object.
pub fn write_json(api: &Api, mut out: impl io::Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut out, &Dumper { api, type_names: &[] }.root())?;
    writeln!(out)
}

/// The dump, with each type called by the name at its position.
pub(crate) fn with_type_names<'a>(api: &'a Api, type_names: &'a [String]) -> impl serde::Serialize {
    Dumper { api, type_names }.root()
}

#[derive(Clone, Copy)]
struct Dumper<'a> {
    api: &'a Api,
    /// Empty for the display names.
    type_names: &'a [String],
}

impl<'a> Dumper<'a> {
    fn root(self) -> Root<'a> {
        let api = self.api;
        let callback = |it: &'a model::Callback| self.signature(&it.decl, &it.params, it.result);
        let label = |it: &'a model::Label| self.numbered(&it.decl, it.ty, it.value);
        let define = |it: &'a model::Define| self.typed(&it.decl, it.value.ty, Some(&it.value));
        let global = |it: &'a model::Global| self.typed(&it.decl, it.ty, it.initial.as_ref());
        Root {
            name: &api.name,
            index: api.index,
            files: api.sources.paths().map(|path| path.to_string_lossy()).collect(),
            enums: api.enums.values().map(|item| self.enumeration(item)).collect(),
            classes: api.classes.values().map(|class| self.class(class)).collect(),
            unions: api.unions.values().map(|union| self.union(union)).collect(),
            callbacks: api.callbacks.values().map(callback).collect(),
            pseudonyms: api.pseudonyms.values().map(|it| self.pseudonym(it)).collect(),
            aliases: api.aliases.values().map(|it| self.typed(&it.decl, it.target, None)).collect(),
            labels: api.labels.values().map(label).collect(),
            defines: api.defines.values().map(define).collect(),
            globals: api.globals.values().map(global).collect(),
            commands: api.commands().map(|(_, function)| self.function(function)).collect(),
            subroutines: api.subroutines().map(|(_, function)| self.function(function)).collect(),
            externs: api.externs().map(|(_, function)| self.function(function)).collect(),
            maps: self.built(|ty| matches!(ty, Type::Map { .. })),
            slices: self.built(|ty| matches!(ty, Type::Slice(_))),
            pointers: self.built(|ty| matches!(ty, Type::Pointer { .. })),
            references: self.built(|ty| matches!(ty, Type::Reference(_))),
            static_arrays: self.built(|ty| matches!(ty, Type::Array { .. })),
            optionals: self.built(|ty| matches!(ty, Type::Optional(_))),
        }
    }

    fn typed(self, decl: &'a model::Decl, ty: TypeId, value: Option<&'a Expr>) -> Typed<'a> {
        Typed { decl: self.decl(decl), ty: self.ty(ty), value: value.map(|it| self.value(it)) }
    }

    fn numbered(self, decl: &'a model::Decl, ty: TypeId, value: i128) -> Numbered<'a> {
        Numbered { decl: self.decl(decl), ty: self.ty(ty), value }
    }

    fn class(self, class: &'a model::Class) -> Class<'a> {
        let field = |field: &'a model::Field| Member {
            member: self.typed(&field.decl, field.ty, field.default.as_ref()),
            inherited_from: field.inherited_from.map(|origin| self.ty(self.api[origin].ty)),
        };
        Class {
            decl: self.decl(&class.decl),
            bases: class.bases.iter().map(|&base| self.ty(self.api[base].ty)).collect(),
            fields: class.fields.iter().map(field).collect(),
        }
    }

    fn union(self, union: &'a model::Union) -> Union<'a> {
        let variants = union.variants.iter().map(|it| self.typed(&it.decl, it.ty, None));
        Union { decl: self.decl(&union.decl), variants: variants.collect() }
    }

    fn pseudonym(self, pseudonym: &'a model::Pseudonym) -> Pseudonym<'a> {
        Pseudonym {
            decl: self.decl(&pseudonym.decl),
            target: self.ty(pseudonym.target),
            underlying: self.ty(pseudonym.underlying),
        }
    }

    fn enumeration(self, item: &'a model::Enum) -> Enum<'a> {
        let entry = |entry: &'a model::Entry| Member {
            member: self.numbered(&entry.decl, item.ty, entry.value),
            inherited_from: entry.inherited_from.map(|origin| self.ty(self.api[origin].ty)),
        };
        Enum {
            decl: self.decl(&item.decl),
            bitfield: item.is_bitfield,
            base: item.base.name(),
            parents: item.parents.iter().map(|&parent| self.ty(self.api[parent].ty)).collect(),
            entries: item.entries.iter().map(entry).collect(),
        }
    }

    fn signature(
        self,
        decl: &'a model::Decl,
        params: &'a [model::Param],
        result: TypeId,
    ) -> Signature<'a> {
        let parameters = params.iter().map(|it| self.typed(&it.decl, it.ty, it.default.as_ref()));
        Signature {
            decl: self.decl(decl),
            parameters: parameters.collect(),
            result: self.ty(result),
        }
    }

    fn function(self, function: &'a model::Function) -> Function<'a> {
        let mut signature = self.signature(&function.decl, &function.params, function.result);
        signature.decl.name = self.api.qualified_name(function).into();
        let mut stmts = function.body.stmts.iter().filter(|_| function.has_fence);
        let fence = stmts.find_map(|stmt| {
            let kind = match stmt.kind {
                StmtKind::Fence { is_explicit: true } => "explicit",
                StmtKind::Fence { .. } => "implied",
                StmtKind::Copy { is_fenced: true, .. } => "copy",
                _ if self.api.calls_fenced(stmt) => "call",
                _ => return None,
            };
            Some(Fence { kind, span: self.span(stmt.span) })
        });
        Function {
            signature,
            receiver: function.receiver.map(|ty| self.ty(ty)),
            type_arguments: function
                .instance
                .iter()
                .flat_map(|instance| &instance.type_args)
                .map(|&ty| self.ty(ty))
                .collect(),
            inline: function.is_inline(),
            locals: function
                .locals
                .values()
                .map(|local| Local { name: &local.name, ty: self.ty(local.ty) })
                .collect(),
            fence,
        }
    }

    fn built(self, is_wanted: impl Fn(Type) -> bool) -> Vec<Built<'a>> {
        let types = &self.api.types;
        let name = |ty: Option<TypeId>| ty.map_or("", |ty| self.ty(ty));
        let built = types.iter().filter(|&(_, ty)| is_wanted(ty)).filter_map(|(id, ty)| {
            let parts = match ty {
                Type::Map { key, value, is_dense } => {
                    Parts::Map { key: self.ty(key), value: self.ty(value), dense: is_dense }
                }
                Type::Slice(element) => {
                    Parts::Slice { element: self.ty(element), pointer: name(types.pointer_of(id)) }
                }
                Type::Pointer { to, is_const } => Parts::Pointer {
                    to: self.ty(to),
                    r#const: is_const,
                    slice: name(types.slice_of(id)),
                },
                Type::Array { element, len } => {
                    Parts::Array { element: self.ty(element), length: len }
                }
                Type::Reference(to) | Type::Optional(to) => Parts::Holder { to: self.ty(to) },
                _ => return None,
            };
            Some(Built { name: self.ty(id), spelling: types.spelling(id), parts })
        });
        let mut built: Vec<_> = built.collect();
        built.sort_by_key(|ty| ty.name);
        built
    }

    fn decl(self, decl: &'a model::Decl) -> Decl<'a> {
        let annotations = decl.annotations.iter().map(|annotation| Annotation {
            name: &annotation.name,
            arguments: annotation.args.iter().map(|arg| self.value(arg)).collect(),
        });
        Decl {
            name: decl.name.as_str().into(),
            docs: &decl.docs,
            annotations: annotations.collect(),
            span: self.span(decl.span),
            overlays: decl.overlays.iter().map(|it| self.span(it.span)).collect(),
        }
    }

    fn value(self, expr: &'a Expr) -> Value<'a> {
        let constant = self.api.constant(expr).map(|constant| match constant {
            Constant::Bool(value) => Scalar::Bool(value),
            Constant::Int(value) => Scalar::Int(value),
            Constant::Float(value) => Scalar::Float(value),
            Constant::String(text) => Scalar::String(text),
        });
        let text = self.api.sources.text(expr.span).replace("\r\n", "\n").replace('\r', "\n");
        Value { text, ty: self.ty(expr.ty), constant }
    }

    fn ty(self, ty: TypeId) -> &'a str {
        self.type_names.get(ty.index()).map_or(self.api.types.name(ty), String::as_str)
    }

    fn span(self, span: Span) -> Extent<'a> {
        let start = self.api.sources.location(span);
        let end = self.api.sources[span.file].position(span.end);
        Extent {
            file: start.path.to_string_lossy(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
        }
    }
}
