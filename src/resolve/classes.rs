//! Classes and unions.

use super::report::weight;
use super::{Context, Frame, Origin, Resolver, State};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Class, ClassId, Field, Type, UnionId, Variant};
use crate::source::Span;
use crate::syntax::ast;

pub struct Source<'a> {
    bases: &'a [&'a ast::Type<'a>],
    own: &'a [&'a ast::Field<'a>],
    state: State,
    /// What a copy of all its fields counts for.
    weight: usize,
    /// Parallel to the class's fields.
    pub fields: Vec<FieldSource<'a>>,
}

#[derive(Clone, Copy)]
pub struct FieldSource<'a> {
    pub syntax: &'a ast::Field<'a>,
    pub(super) origin: Origin<ClassId>,
}

impl<'a> Source<'a> {
    pub fn new(bases: &'a [&'a ast::Type<'a>], own: &'a [&'a ast::Field<'a>]) -> Self {
        Self { bases, own, state: State::Fresh, weight: 0, fields: Vec::new() }
    }
}

impl<'a> Resolver<'a> {
    /// Settles the names and types of a class's fields, inherited ones included.
    pub(super) fn class_shape(&mut self, id: ClassId) {
        let Source { bases, own, state: State::Fresh, .. } = self.classes[id.index()] else {
            return;
        };
        self.classes[id.index()].state = State::Busy;
        for base in bases {
            let ty = self.ty(base);
            match self.api[ty] {
                Type::Error => {}
                Type::Class(parent) => self.inherit_fields(id, parent, base.span),
                _ => {
                    let message = format!("a class extends only classes, not {}", self.show(ty));
                    self.report(Diagnostic::error(Code::BAD_BASE, base.span, message));
                }
            }
        }
        let Class { ty, bases: inherited, .. } = &self.api[id];
        if inherited.len() < bases.len()
            || inherited.iter().any(|&base| self.lacking_bases.contains(&self.api[base].ty))
        {
            self.lacking_bases.insert(*ty);
        }
        self.api[id].fields.reserve_exact(own.len());
        for &syntax in own {
            let ty = self.value_type(syntax.ty, "a field");
            let field =
                Field { decl: self.decl(&syntax.decl), ty, default: None, inherited_from: None };
            let origin = Origin { owner: id, position: self.api[id].fields.len() };
            self.add_field(id, field, FieldSource { syntax, origin }, syntax.decl.name.span);
        }
        self.classes[id.index()].state = State::Done;
    }

    fn inherit_fields(&mut self, id: ClassId, parent: ClassId, span: Span) {
        if self.classes[parent.index()].state == State::Busy {
            return self.cycle(&self.api[parent].decl.name.clone(), span, "extends");
        }
        let frame = Frame::new(self.frame.module, Context::Initial);
        let is_ready =
            self.on_demand(span, frame, |resolver| resolver.class_shape(parent)).is_some();
        if !is_ready || !self.may_repeat(self.classes[parent.index()].weight, span) {
            return;
        }
        self.api[id].bases.push(parent);
        for (index, source) in self.classes[parent.index()].fields.clone().into_iter().enumerate() {
            let field = Field {
                inherited_from: Some(source.origin.owner),
                ..self.api[parent].fields[index].clone()
            };
            self.add_field(id, field, source, span);
        }
    }

    /// `cause` is the field's own name, or the base that brings it.
    fn add_field(&mut self, id: ClassId, field: Field, source: FieldSource<'a>, cause: Span) {
        let name = source.syntax.decl.name.text;
        let index = self.api[id].fields.len();
        let first = *self.members.entry((self.api[id].ty, name)).or_insert(index);
        if first == index {
            self.classes[id.index()].weight += weight(&field.decl);
            self.api[id].fields.push(field);
            self.classes[id.index()].fields.push(source);
        } else if self.classes[id.index()].fields[first].origin != source.origin {
            let what = format!("a field of `{}`", self.api[id].decl.name);
            self.duplicate(
                &ast::Name { text: name, span: cause },
                &what,
                self.api[id].fields[first].decl.name_span,
            );
        }
    }

    pub(super) fn class_defaults(&mut self, id: ClassId) {
        for index in 0..self.api[id].fields.len() {
            let FieldSource { syntax, origin } = self.classes[id.index()].fields[index];
            if let Some(value) = syntax.value.filter(|_| origin.owner == id) {
                self.api[id].fields[index].default =
                    Some(self.check(value, self.api[id].fields[index].ty));
            }
        }
    }

    /// Gives inherited fields the annotations and defaults that their originals have by now.
    pub(super) fn copy_inherited_fields(&mut self, id: ClassId) {
        for (index, field) in self.classes[id.index()].fields.iter().enumerate() {
            let Origin { owner, position } = field.origin;
            if owner != id {
                self.api[id].fields[index] = Field {
                    inherited_from: Some(owner),
                    ..self.api[owner].fields[position].clone()
                };
            }
        }
    }

    pub(super) fn union(&mut self, id: UnionId, variants: &'a [&'a ast::Field<'a>]) {
        if variants.is_empty() && !self.has_damage(self.api[id].decl.span) {
            let error = Diagnostic::error(
                Code::BAD_DECLARATION,
                self.api[id].decl.name_span,
                "a union needs at least one variant",
            );
            self.report(error.note("a union starts as its first variant"));
        }
        for syntax in variants {
            if let Some(value) = syntax.value {
                self.report(Diagnostic::error(
                    Code::BAD_DECLARATION,
                    value.span,
                    "a variant takes no initial value",
                ));
            }
            let variant = Variant { ty: self.ty(syntax.ty), decl: self.decl(&syntax.decl) };
            let index = self.api[id].variants.len();
            let first =
                *self.members.entry((self.api[id].ty, syntax.decl.name.text)).or_insert(index);
            if first == index {
                self.api[id].variants.push(variant);
            } else {
                let what = format!("a variant of `{}`", self.api[id].decl.name);
                self.duplicate(
                    syntax.decl.name,
                    &what,
                    self.api[id].variants[first].decl.name_span,
                );
            }
        }
    }
}
