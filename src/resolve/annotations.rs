//! Annotations, whose arguments are expressions or the names of types and functions.

use super::declare::Declared;
use super::names::Qualifier;
use super::report::error_expr;
use super::{Context, Resolver};
use crate::analyze::misused;
use crate::limits::ANNOTATIONS;
use crate::model::annotation::Place;
use crate::model::{Annotation, Annotations, Decl, Expr, ExprKind, Known, Target, Type, TypeId};
use crate::syntax::ast;

impl<'a> Resolver<'a> {
    /// Resolves the annotations of a module's declarations and of their members.
    pub(super) fn annotate(&mut self, declared: &Declared<'a>) {
        for &(target, syntax) in &declared.annotated {
            let mut annotations = self.annotations(syntax);
            if let Some(decl) = target.and_then(|target| self.top_level_decl(target)) {
                annotations.0.splice(0..0, decl.annotations.0.drain(..));
                decl.annotations = annotations;
            }
        }
        for &id in &declared.enums {
            for index in 0..self.api[id].entries.len() {
                let source = self.enums[id.index()].entries[index];
                if source.origin.0 == id {
                    self.api[id].entries[index].decl.annotations =
                        self.annotations(source.syntax.decl.annotations);
                }
            }
        }
        for &id in &declared.classes {
            for index in 0..self.api[id].fields.len() {
                let source = self.classes[id.index()].fields[index];
                if source.origin.0 == id {
                    self.api[id].fields[index].decl.annotations =
                        self.annotations(source.syntax.decl.annotations);
                }
            }
        }
        for &(id, variants) in &declared.unions {
            for syntax in variants {
                let index = self.members[&(self.api[id].ty, syntax.decl.name.text)];
                self.api[id].variants[index].decl.annotations =
                    self.annotations(syntax.decl.annotations);
            }
        }
        for &(id, callback) in &declared.callbacks {
            for (index, param) in callback.signature.params.iter().enumerate() {
                self.api[id].params[index].decl.annotations =
                    self.annotations(param.decl.annotations);
            }
        }
        for &(id, function) in &declared.functions {
            self.annotate_params(id, function);
        }
    }

    pub(super) fn annotate_params(
        &mut self,
        id: crate::model::FunctionId,
        function: &'a ast::Function<'a>,
    ) {
        for (index, param) in function.signature.params.iter().enumerate() {
            self.api[id].params[index].decl.annotations = self.annotations(param.decl.annotations);
        }
    }

    pub(super) fn case_annotations(
        &mut self,
        syntax: &'a [&'a ast::Annotation<'a>],
    ) -> Annotations {
        let annotations = self.annotations(syntax);
        let errors = misused(&self.api, &annotations, Place::Other);
        errors.into_iter().for_each(|error| self.report(error));
        annotations
    }

    fn annotations(&mut self, syntax: &'a [&'a ast::Annotation<'a>]) -> Annotations {
        if let Some(extra) = syntax.get(ANNOTATIONS) {
            self.limit(extra.span, format!("more than {ANNOTATIONS} annotations stand together"));
            return Annotations::default();
        }
        let outer = std::mem::replace(&mut self.frame.context, Context::Annotation);
        let annotations = syntax.iter().map(|annotation| Annotation {
            name: annotation.name.text.to_owned(),
            known: Known::named(annotation.name.text),
            args: annotation.args.iter().map(|arg| self.annotation_arg(arg)).collect(),
            span: annotation.span,
        });
        let annotations = Annotations(annotations.collect());
        self.frame.context = outer;
        annotations
    }

    fn annotation_arg(&mut self, syntax: &'a ast::Expr<'a>) -> Expr {
        let span = syntax.span;
        if let Some(Qualifier::Type(ty) | Qualifier::Alias(ty)) = self.qualifier(syntax, false) {
            return Expr::new(ExprKind::Type(ty), ty, span);
        }
        let outer = std::mem::replace(&mut self.frame.widens_literals, true);
        let value = match syntax.kind {
            ast::ExprKind::Name(text) if self.is_declared(text) => {
                let name = ast::Name { text, span };
                match self.lookup(None, &name, false) {
                    Some(Target::Function(id)) => {
                        Expr::new(ExprKind::Function(id), TypeId::VOID, span)
                    }
                    Some(target) => self.target_value(target, &name, None),
                    None => error_expr(span),
                }
            }
            _ => self.expr(syntax, None),
        };
        self.frame.widens_literals = outer;
        value
    }

    fn top_level_decl(&mut self, target: Target) -> Option<&mut Decl> {
        let api = &mut self.api;
        Some(match target {
            Target::Type(ty) => match api[ty] {
                Type::Enum(id) => &mut api[id].decl,
                Type::Class(id) => &mut api[id].decl,
                Type::Union(id) => &mut api[id].decl,
                Type::Callback(id) => &mut api[id].decl,
                Type::Pseudonym(id) => &mut api[id].decl,
                _ => return None,
            },
            Target::Alias(id) => &mut api[id].decl,
            Target::Label(id) => &mut api[id].decl,
            Target::Define(id) => &mut api[id].decl,
            Target::Global(id) => &mut api[id].decl,
            Target::Function(id) => &mut api[id].decl,
            Target::Generic(id) => &mut api[id].decl,
            _ => return None,
        })
    }
}
