//! Annotations, whose arguments are expressions or the names of types and functions.

use super::declare::Declared;
use super::report::error_expr;
use super::values::Qualifier;
use super::{Context, Resolver};
use crate::analyze::misused;
use crate::limits::ANNOTATIONS;
use crate::model::annotation::Place;
use crate::model::{
    Annotation, Annotations, Decl, Expr, ExprKind, FunctionId, Known, Target, Type, TypeId,
};
use crate::syntax::ast;

/// The parameters or fields that stand with those whose annotations are being resolved.
#[derive(Default)]
pub struct Siblings {
    /// All their names in one string, which is cheap to build: most annotations look up none.
    names: String,
    /// Where each name ends, and what it names.
    members: Vec<(usize, Sibling)>,
    result: Option<TypeId>,
    are_visible: bool,
}

#[derive(Clone, Copy)]
pub struct Sibling {
    ty: TypeId,
    /// Its declaration, if an editor can go there.
    target: Option<Target>,
}

impl Siblings {
    fn new<'d>(members: impl Iterator<Item = (&'d Decl, Sibling)>, result: Option<TypeId>) -> Self {
        let mut names = String::new();
        let members = members.map(|(decl, sibling)| {
            names += &decl.name;
            (names.len(), sibling)
        });
        Self { members: members.collect(), names, result, are_visible: false }
    }

    pub fn find(&self, name: &str) -> Option<(ExprKind, Sibling)> {
        if !self.are_visible {
            return None;
        }
        let mut start = 0;
        for (position, &(end, sibling)) in self.members.iter().enumerate() {
            if self.names[std::mem::replace(&mut start, end)..end] == *name {
                return Some((ExprKind::Param(position), sibling));
            }
        }
        self.result
            .filter(|_| name == "result")
            .map(|ty| (ExprKind::Result, Sibling { ty, target: None }))
    }
}

impl<'a> Resolver<'a> {
    /// Resolves the annotations of a module's declarations and of their members.
    pub(super) fn annotate(&mut self, declared: &Declared<'a>) {
        for &(target, syntax) in &declared.annotated {
            if let Some(Target::Function(id)) = target {
                self.see_params(id);
            }
            let mut annotations = self.annotations(syntax);
            self.frame.siblings = Siblings::default();
            if let Some(decl) = target.and_then(|target| self.top_level_decl(target)) {
                annotations.0.splice(0..0, decl.annotations.0.drain(..));
                decl.annotations = annotations;
            }
        }
        for &id in &declared.enums {
            for index in 0..self.api[id].entries.len() {
                let source = self.enums[id.index()].entries[index];
                if source.origin.owner == id {
                    self.api[id].entries[index].decl.annotations =
                        self.annotations(source.syntax.decl.annotations);
                }
            }
        }
        for &id in &declared.classes {
            let fields = self.api[id].fields.iter().zip(0..);
            let fields = fields.map(|(it, at)| {
                (&it.decl, Sibling { ty: it.ty, target: Some(Target::Field(id, at)) })
            });
            self.frame.siblings = Siblings::new(fields, None);
            for index in 0..self.api[id].fields.len() {
                let source = self.classes[id.index()].fields[index];
                if source.origin.owner == id {
                    self.api[id].fields[index].decl.annotations =
                        self.annotations(source.syntax.decl.annotations);
                }
            }
        }
        self.frame.siblings = Siblings::default();
        for &(id, variants) in &declared.unions {
            for syntax in variants {
                let index = self.members[&(self.api[id].ty, syntax.decl.name.text)];
                self.api[id].variants[index].decl.annotations =
                    self.annotations(syntax.decl.annotations);
            }
        }
        for &(id, callback) in &declared.callbacks {
            let params = self.api[id]
                .params
                .iter()
                .map(|it| (&it.decl, Sibling { ty: it.ty, target: None }));
            self.frame.siblings = Siblings::new(params, None);
            for (index, param) in callback.signature.params.iter().enumerate() {
                self.api[id].params[index].decl.annotations =
                    self.annotations(param.decl.annotations);
            }
        }
        for &(id, function) in &declared.functions {
            self.annotate_params(id, function);
        }
        self.frame.siblings = Siblings::default();
    }

    pub(super) fn annotate_params(&mut self, id: FunctionId, function: &'a ast::Function<'a>) {
        if function.signature.params.iter().all(|param| param.decl.annotations.is_empty()) {
            return;
        }
        self.see_params(id);
        for (index, param) in function.signature.params.iter().enumerate() {
            self.api[id].params[index].decl.annotations = self.annotations(param.decl.annotations);
        }
    }

    fn see_params(&mut self, id: FunctionId) {
        let params = self.api[id].params.iter().zip(0..);
        let params = params
            .map(|(it, at)| (&it.decl, Sibling { ty: it.ty, target: Some(Target::Param(id, at)) }));
        let result = Some(self.api[id].result).filter(|ty| *ty != TypeId::VOID);
        self.frame.siblings = Siblings::new(params, result);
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
        let annotations = syntax.iter().map(|annotation| {
            let known = Known::named(annotation.name.text);
            let args = annotation.args.iter().enumerate().map(|(position, arg)| {
                match known.and_then(|known| known.definition().argument(position)) {
                    Some(expected) if expected.kind.sees_siblings() => self.formula(arg),
                    _ => self.annotation_arg(arg),
                }
            });
            let (name, span) = (annotation.name.text.to_owned(), annotation.span);
            Annotation { name, known, args: args.collect(), span }
        });
        let annotations = Annotations(annotations.collect());
        self.frame.context = outer;
        annotations
    }

    fn formula(&mut self, syntax: &'a ast::Expr<'a>) -> Expr {
        if let ast::ExprKind::Unknown = syntax.kind {
            return Expr::new(ExprKind::Ignore, TypeId::ANY, syntax.span);
        }
        self.frame.siblings.are_visible = true;
        let value = self.value(syntax, None);
        self.frame.siblings.are_visible = false;
        value
    }

    /// What a name stands for in a formula, where siblings hide everything else.
    pub(super) fn sibling(&mut self, name: &ast::Name<'a>) -> Option<Expr> {
        let (kind, Sibling { ty, target }) = self.frame.siblings.find(name.text)?;
        target.into_iter().for_each(|target| self.mention(name.span, target));
        Some(Expr::new(kind, ty, name.span))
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
