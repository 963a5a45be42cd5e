//! The first pass over a module: gives every declaration its id and enters its name.

use super::names::Scope;
use super::{Resolver, classes, defines, enums, generics, pseudonyms};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::*;
use crate::source::Span;
use crate::syntax::ast::{self, FunctionKeyword, Item};

/// The declarations of one module, with the syntax that the resolver does not otherwise keep.
#[derive(Default)]
pub struct Declared<'a> {
    pub enums: Vec<EnumId>,
    pub classes: Vec<ClassId>,
    pub unions: Vec<(UnionId, &'a [&'a ast::Field<'a>])>,
    pub callbacks: Vec<(CallbackId, &'a ast::Function<'a>)>,
    pub pseudonyms: Vec<PseudonymId>,
    pub aliases: Vec<AliasId>,
    pub labels: Vec<LabelId>,
    pub defines: Vec<DefineId>,
    pub globals: Vec<(GlobalId, &'a ast::Field<'a>)>,
    pub functions: Vec<(FunctionId, &'a ast::Function<'a>)>,
    pub generics: Vec<GenericId>,
    /// Top-level annotations, with what they are on. An import keeps none.
    pub annotated: Vec<(Option<Target>, &'a [&'a ast::Annotation<'a>])>,
}

impl<'a> Resolver<'a> {
    pub(super) fn declare_module(&mut self, items: &[&'a Item<'a>]) -> Declared<'a> {
        self.scopes.push(Scope::default());
        let (mut declared, mut api_index) = (Declared::default(), None::<Span>);
        for item in items {
            if let Item::ApiIndex { value, span } = item {
                let earlier = api_index.replace(*span).filter(|it| it.file == span.file);
                self.api_index(value, *span, earlier);
            } else {
                self.declare_item(item, &mut declared);
            }
        }
        declared
    }

    fn declare_item(&mut self, item: &'a Item<'a>, declared: &mut Declared<'a>) {
        let module = self.frame.module;
        let (syntax, target) = match item {
            Item::ApiIndex { .. } | Item::Overlay(_) | Item::Damaged => return,
            Item::Import(import) => return declared.annotated.push((None, import.annotations)),
            Item::Labels { decl, entries } => return self.declare_labels(decl, entries, declared),
            Item::Define { decl, value } => {
                let own = self.top_decl(decl);
                let id = self
                    .api
                    .defines
                    .push(Define { decl: own, value: super::report::error_expr(value.span) });
                self.defines.push(defines::Source::new(module, value));
                declared.defines.push(id);
                (decl, Target::Define(id))
            }
            Item::Global(global) => {
                let own = self.top_decl(&global.decl);
                let id =
                    self.api.globals.push(Global { decl: own, ty: TypeId::ERROR, initial: None });
                declared.globals.push((id, global));
                (&global.decl, Target::Global(id))
            }
            Item::Alias { decl, target } => {
                let own = self.top_decl(decl);
                let id = self.api.aliases.push(Alias { decl: own, target: TypeId::ERROR });
                self.aliases.push(pseudonyms::Source::new(target));
                declared.aliases.push(id);
                (decl, Target::Alias(id))
            }
            Item::Pseudonym { decl: syntax, target } => {
                let id = Id::from_index(self.api.pseudonyms.len());
                let (decl, ty) = self.named_type(syntax, Type::Pseudonym(id));
                self.api.pseudonyms.push(Pseudonym {
                    decl,
                    ty,
                    target: TypeId::ERROR,
                    underlying: TypeId::ERROR,
                });
                self.pseudonyms.push(pseudonyms::Source::new(target));
                declared.pseudonyms.push(id);
                (syntax, Target::Type(ty))
            }
            &Item::Enum { decl: ref syntax, is_bitfield, bases, entries } => {
                let id = Id::from_index(self.api.enums.len());
                let (decl, ty) = self.named_type(syntax, Type::Enum(id));
                self.api.enums.push(Enum {
                    decl,
                    ty,
                    is_bitfield,
                    base: Builtin::U32,
                    parents: Vec::new(),
                    entries: Vec::new(),
                });
                self.enums.push(enums::Source::new(bases, entries));
                declared.enums.push(id);
                (syntax, Target::Type(ty))
            }
            Item::Class { decl: syntax, bases, fields } => {
                let id = Id::from_index(self.api.classes.len());
                let (decl, ty) = self.named_type(syntax, Type::Class(id));
                self.api.classes.push(Class { decl, ty, bases: Vec::new(), fields: Vec::new() });
                self.classes.push(classes::Source::new(bases, fields));
                declared.classes.push(id);
                (syntax, Target::Type(ty))
            }
            Item::Union { decl: syntax, variants } => {
                let id = Id::from_index(self.api.unions.len());
                let (decl, ty) = self.named_type(syntax, Type::Union(id));
                self.api.unions.push(Union { decl, ty, variants: Vec::new() });
                declared.unions.push((id, variants));
                (syntax, Target::Type(ty))
            }
            Item::Function(function) => (&function.decl, self.declare_function(function, declared)),
        };
        if !syntax.annotations.is_empty() {
            declared.annotated.push((Some(target), syntax.annotations));
        }
        match (item, target) {
            (_, Target::Type(_) | Target::Alias(_)) => self.enter_type(syntax.name, target),
            // A method is named by its receiver, and cannot be mentioned.
            (Item::Function(function), _)
                if function.signature.params.first().is_some_and(|first| first.is_this) => {}
            _ => self.enter_value(syntax.name.text, target),
        }
    }

    /// Each label has its group's annotations, and a lone one its documentation too.
    fn declare_labels(
        &mut self,
        group: &'a ast::Decl<'a>,
        entries: &'a [&'a ast::Entry<'a>],
        declared: &mut Declared<'a>,
    ) {
        let shared_bytes = (group.name.span.start - group.span.start) as usize;
        let shares = self.may_repeat(shared_bytes * entries.len(), group.name.span);
        for entry in entries {
            let mut decl = self.top_decl(&entry.decl);
            if entries.len() == 1 && decl.docs.is_empty() {
                decl.docs = self.decl(group).docs;
            }
            let id = self.api.labels.push(Label { decl, ty: TypeId::ERROR, value: 0 });
            self.labels.push(pseudonyms::LabelSource::new(group.name, entry.value));
            declared.labels.push(id);
            self.enter_value(entry.decl.name.text, Target::Label(id));
            let lists = [if shares { group.annotations } else { &[] }, entry.decl.annotations];
            declared.annotated.extend(lists.map(|list| (Some(Target::Label(id)), list)));
        }
    }

    fn declare_function(
        &mut self,
        function: &'a ast::Function<'a>,
        declared: &mut Declared<'a>,
    ) -> Target {
        if function.keyword == FunctionKeyword::Callback {
            let id = Id::from_index(self.api.callbacks.len());
            let (decl, ty) = self.named_type(&function.decl, Type::Callback(id));
            self.api.callbacks.push(Callback {
                decl,
                ty,
                params: Vec::new(),
                result: TypeId::ERROR,
            });
            declared.callbacks.push((id, function));
            return Target::Type(ty);
        }
        let decl = self.top_decl(&function.decl);
        if generics::is_generic(function) {
            let id = self.api.generics.push(Generic { decl, type_params: Vec::new() });
            self.generics.push(generics::Source::new(self.frame.module, function));
            declared.generics.push(id);
            return Target::Generic(id);
        }
        let id = self.new_function(decl, function.keyword, self.frame.module);
        declared.functions.push((id, function));
        Target::Function(id)
    }

    fn named_type(&mut self, syntax: &ast::Decl<'a>, ty: Type) -> (Decl, TypeId) {
        let decl = self.top_decl(syntax);
        let ty = self.api.types.declare(ty, decl.name.clone());
        (decl, ty)
    }

    /// A declaration without its annotations, which need every name to be known.
    pub(super) fn decl(&mut self, syntax: &ast::Decl<'a>) -> Decl {
        self.check_declared_name(syntax.name);
        let docs = |decl: &ast::Decl<'a>| {
            let file = &self.files[decl.span.file.index()];
            file.comments.docs(file.text, decl)
        };
        let mut decl = Decl {
            name: syntax.name.text.to_owned(),
            docs: docs(syntax),
            span: syntax.span,
            name_span: syntax.name.span,
            ..Decl::default()
        };
        for &(overlay, name_span) in self.overlaid.get(&syntax.name.span).into_iter().flatten() {
            decl.overlays.push(Overlay { span: overlay.span, name_span });
            let added = docs(overlay);
            if !added.is_empty() && !decl.docs.is_empty() {
                decl.docs += "\n\n";
            }
            decl.docs += &added;
        }
        decl
    }

    fn top_decl(&mut self, syntax: &ast::Decl<'a>) -> Decl {
        let mut decl = self.decl(syntax);
        decl.name.insert_str(0, &self.modules[self.frame.module].prefix);
        decl
    }

    pub(super) fn check_declared_name(&mut self, name: &ast::Name<'a>) {
        if name.text.starts_with('$') {
            let message = format!(
                "`{}` cannot be declared: names that start with `$` are built in",
                name.text
            );
            self.report(Diagnostic::error(Code::BAD_DECLARATION, name.span, message));
        }
    }

    fn api_index(&mut self, value: &ast::Expr<'a>, span: Span, earlier: Option<Span>) {
        if let Some(first) = earlier {
            return self.duplicate(
                &ast::Name { text: "api_index", span },
                "given in this file",
                first,
            );
        }
        let text = self.api.sources.text(value.span);
        let Some(index) = text.parse::<u8>().ok().filter(|index| *index < 16) else {
            let message = "`api_index` must be a decimal number from 0 to 15";
            return self.report(Diagnostic::error(Code::OUT_OF_RANGE, value.span, message));
        };
        let module = &self.modules[self.frame.module];
        if module.prefix.is_empty() && (self.api.index.is_none() || span.file == module.root) {
            self.api.index = Some(index);
        }
    }
}
