//! Scopes, and what a name in a value's position stands for.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::report::error_expr;
use super::{Context, Resolver};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Expr, ExprKind, FunctionId, FunctionKind, Target, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast;

/// How many of an ambiguous name's meanings a message points at.
const MAX_MEANINGS_SHOWN: usize = 4;

/// The top-level names of one module.
#[derive(Default)]
pub struct Scope<'a> {
    pub types: FxHashMap<&'a str, Target>,
    values: FxHashMap<&'a str, Meanings>,
    /// Subroutines with type parameters. The `!` of a call tells them from a value of that name.
    generics: FxHashMap<&'a str, Meanings>,
    /// Names that were declared again, in a way that no expected type tells apart.
    repeats: Vec<(&'a str, Target, Target)>,
}

struct Meanings {
    first: Target,
    others: Vec<Target>,
    are_all_entries: bool,
}

/// What stands before a `.` or a `(` without being a value.
#[derive(Clone, Copy)]
pub enum Qualifier {
    /// `None` if the import failed.
    Module(Option<usize>),
    Type(TypeId),
    Alias(TypeId),
}

impl<'a> Resolver<'a> {
    pub(super) fn enter_type(&mut self, name: &ast::Name<'a>, target: Target) {
        match self.scopes[self.frame.module].types.entry(name.text) {
            Entry::Occupied(first) => {
                let first = first.get().definition(&self.api).unwrap_or(name.span);
                self.duplicate(name, "a type", first);
            }
            Entry::Vacant(free) => {
                free.insert(target);
                if let Target::Type(_) = target {
                    self.enter_value(name.text, target);
                }
            }
        }
    }

    pub(super) fn enter_value(&mut self, name: &'a str, target: Target) {
        let is_entry = matches!(target, Target::Entry(..));
        let scope = &mut self.scopes[self.frame.module];
        let names = match target {
            Target::Generic(id) if self.generics[id.index()].takes_types() => &mut scope.generics,
            _ => &mut scope.values,
        };
        let meanings = match names.entry(name) {
            Entry::Occupied(meanings) => meanings.into_mut(),
            Entry::Vacant(free) => {
                free.insert(Meanings {
                    first: target,
                    others: Vec::new(),
                    are_all_entries: is_entry,
                });
                return;
            }
        };
        meanings.are_all_entries &= is_entry;
        // An entry that is named after a type is ordinary, and `Enum.ENTRY` tells them apart.
        let is_named_after_type = matches!(
            (meanings.first, target),
            (Target::Entry(..), Target::Type(_)) | (Target::Type(_), Target::Entry(..))
        );
        if !meanings.are_all_entries && !is_named_after_type {
            scope.repeats.push((name, meanings.first, target));
        }
        let is_same_define = match (meanings.first, target) {
            (Target::Define(first), Target::Define(second)) => {
                let text =
                    |id: crate::model::DefineId| self.api.sources.text(self.api[id].value.span);
                text(first) == text(second)
            }
            _ => false,
        };
        if !is_same_define {
            meanings.others.push(target);
        }
    }

    /// Real descriptions repeat names that they never use, so only a use is an error.
    pub(super) fn warn_of_repeated_names(&mut self) {
        for (name, first, second) in std::mem::take(&mut self.scopes[self.frame.module].repeats) {
            let is_command = |target| match target {
                Target::Function(id) => self.api[id].kind == FunctionKind::Command,
                _ => false,
            };
            let places = first.definition(&self.api).zip(second.definition(&self.api));
            if let Some((one, other)) =
                places.filter(|_| !(is_command(first) && is_command(second)))
            {
                let warning = Diagnostic::warning(
                    Code::REPEATED_NAME,
                    one.max(other),
                    format!("`{name}` is declared more than once"),
                );
                self.report(warning.primary("repeated here").label(one.min(other), "first here"));
            }
        }
    }

    /// The define that a name stands for, if it has no other meaning.
    pub(super) fn sole_define(&self, module: usize, name: &str) -> Option<crate::model::DefineId> {
        match self.scopes[module].values.get(name)? {
            Meanings { first: Target::Define(id), others, .. } if others.is_empty() => Some(*id),
            _ => None,
        }
    }

    /// The subroutine that a name stands for here, if it has no other meaning.
    pub(super) fn sole_subroutine(&self, name: &str) -> Option<FunctionId> {
        let meanings = self.scopes[self.frame.module].values.get(name)?;
        let Target::Function(id) = meanings.first else { return None };
        let is_sole = meanings.others.is_empty() && !self.frame.bindings.contains_key(name);
        (is_sole && self.api[id].kind == FunctionKind::Subroutine).then_some(id)
    }

    /// Whether a name is an entry of several enums.
    pub(super) fn is_shared_entry(&self, module: usize, name: &str) -> bool {
        self.scopes[module]
            .values
            .get(name)
            .is_some_and(|meanings| meanings.are_all_entries && !meanings.others.is_empty())
    }

    /// What `name` means here or, with `import`, in that module. Reports it if that is not one
    /// thing.
    pub(super) fn lookup(
        &mut self,
        import: Option<usize>,
        name: &ast::Name<'a>,
        has_type_args: bool,
    ) -> Option<Target> {
        let scope = &self.scopes[import.unwrap_or(self.frame.module)];
        let mut binding = self.frame.bindings.get(name.text).filter(|_| import.is_none());
        let mut meanings = scope.values.get(name.text);
        if (has_type_args || (binding.is_none() && meanings.is_none()))
            && let Some(generic) = scope.generics.get(name.text)
        {
            (binding, meanings) = (None, Some(generic));
        }
        let found = match (binding, meanings) {
            (Some(binding), None) if binding.clash.is_none() => Some(binding.target),
            (None, Some(meanings)) if meanings.others.is_empty() => Some(meanings.first),
            (None, Some(meanings)) if meanings.are_all_entries => {
                self.frame.expected_enum.and_then(|owner| {
                    let index = self.members.get(&(self.api[owner].ty, name.text))?;
                    Some(Target::Entry(owner, *index as u32))
                })
            }
            (None, None) => {
                self.unknown_name(import, name);
                return None;
            }
            _ => None,
        };
        match found {
            Some(target) => self.mention(name.span, target),
            None => {
                let local = binding
                    .into_iter()
                    .flat_map(|binding| [binding.clash, Some(binding.target)])
                    .flatten();
                let global = meanings
                    .into_iter()
                    .flat_map(|meanings| [&meanings.first].into_iter().chain(&meanings.others));
                self.ambiguous(
                    name,
                    local.chain(global.copied()).take(MAX_MEANINGS_SHOWN).collect(),
                );
            }
        }
        found
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.frame.bindings.contains_key(name)
            || self.scopes[self.frame.module].values.contains_key(name)
    }

    /// Whether `syntax` is the `_` that discards.
    pub(super) fn is_discard(&self, syntax: &ast::Expr<'a>) -> bool {
        matches!(syntax.kind, ast::ExprKind::Name("_"))
    }

    pub(super) fn name_value(
        &mut self,
        import: Option<usize>,
        name: &ast::Name<'a>,
        expected: Option<TypeId>,
    ) -> Expr {
        let span = name.span;
        if let Some(sibling) = import.is_none().then(|| self.sibling(name)).flatten() {
            return sibling;
        }
        if import.is_none()
            && matches!(name.text, "$Thread" | "result")
            && !self.is_declared(name.text)
        {
            let command = self
                .frame
                .function
                .map(|id| &self.api[id])
                .filter(|function| function.kind == FunctionKind::Command);
            match (name.text, command) {
                ("$Thread", _) => return Expr::new(ExprKind::Thread, TypeId::U64, span),
                (_, Some(command)) if command.result != TypeId::VOID => {
                    return Expr::new(ExprKind::Result, command.result, span);
                }
                _ => {}
            }
        }
        if expected == Some(TypeId::ERROR)
            && self.is_shared_entry(import.unwrap_or(self.frame.module), name.text)
        {
            return error_expr(span);
        }
        match self.lookup(import, name, false) {
            Some(target) => self.target_value(target, name, expected),
            None => error_expr(span),
        }
    }

    pub(super) fn target_value(
        &mut self,
        target: Target,
        name: &ast::Name<'a>,
        expected: Option<TypeId>,
    ) -> Expr {
        let span = name.span;
        let (kind, ty) = match target {
            Target::Define(id) => return self.define_use(id, span, expected),
            Target::Entry(owner, index) if self.frame.context == Context::Constant => {
                return self.entry_constant(owner, index as usize, span);
            }
            Target::Entry(owner, index) => {
                (ExprKind::Entry { owner, index: index as usize }, self.api[owner].ty)
            }
            Target::Label(id) if self.frame.context == Context::Constant => {
                self.settle_label(id, span);
                // Like an entry, it counts as a plain number.
                (ExprKind::Int(self.api[id].value), self.api.underlying(self.api[id].ty))
            }
            Target::Label(id) => (ExprKind::Label(id), self.api[id].ty),
            Target::Global(_) if self.frame.context == Context::Constant => {
                return self.not_constant(span);
            }
            Target::Global(id) => (ExprKind::Global(id), self.api[id].ty),
            Target::Local(function, id) => (ExprKind::Local(id), self.api[function].locals[id].ty),
            Target::Param(function, index) => {
                (ExprKind::Param(index as usize), self.api[function].params[index as usize].ty)
            }
            _ => {
                let message = format!("`{}` is {}, not a value", name.text, self.describe(target));
                return self.fail(Diagnostic::error(Code::NOT_A_VALUE, span, message));
            }
        };
        Expr::new(kind, ty, span)
    }

    /// The import or type that `syntax` names. Before a `(`, a type comes ahead of any value.
    pub(super) fn qualifier(
        &mut self,
        syntax: &'a ast::Expr<'a>,
        is_callee: bool,
    ) -> Option<Qualifier> {
        let (import, name) = match syntax.kind {
            ast::ExprKind::Name(text) => {
                let values = &self.scopes[self.frame.module].values;
                let is_value = || {
                    self.frame.bindings.contains_key(text)
                        || self.frame.siblings.find(text).is_some()
                        || values.get(text).is_some_and(|meanings| {
                            !matches!(meanings.first, Target::Type(_))
                                || !meanings.others.is_empty()
                        })
                };
                if !is_callee && is_value() {
                    return None;
                }
                let name = ast::Name { text, span: syntax.span };
                if !is_callee && let Some(module) = self.named_import(&name) {
                    return Some(Qualifier::Module(module));
                }
                (None, name)
            }
            ast::ExprKind::Member {
                object: object @ ast::Expr { kind: ast::ExprKind::Name(_), .. },
                name,
            } if !self.modules[self.frame.module].imports.is_empty() => {
                let Qualifier::Module(Some(module)) = self.qualifier(object, false)? else {
                    return None;
                };
                (Some(module), ast::Name { ..*name })
            }
            _ => return None,
        };
        let target = self.find_type(import, name.text)?;
        let ty = self.type_of_target(target, name.span);
        Some(if let Target::Alias(_) = target { Qualifier::Alias(ty) } else { Qualifier::Type(ty) })
    }

    /// The module behind an import's name: `Some(None)` if that import failed.
    pub(super) fn named_import(&mut self, name: &ast::Name<'a>) -> Option<Option<usize>> {
        let module = *self.modules[self.frame.module].imports.get(name.text)?;
        if let Some(module) = module {
            self.mention(name.span, Target::File(self.modules[module].root));
        }
        Some(module)
    }

    pub(super) fn describe(&self, target: Target) -> String {
        match target {
            Target::Entry(owner, _) => {
                return format!("an entry of `{}`", self.api[owner].decl.name);
            }
            Target::Type(ty) if matches!(self.api[ty], Type::Class(_)) => "a class",
            Target::Type(_) | Target::Alias(_) => "a type",
            Target::Field(..) => "a field",
            Target::Variant(..) => "a variant",
            Target::Label(_) => "a label",
            Target::Define(_) => "a define",
            Target::Global(_) => "a global",
            Target::Function(id) if self.api[id].kind == FunctionKind::Command => "a command",
            Target::Function(id) if self.api[id].kind == FunctionKind::Extern => "an extern",
            Target::Function(_) | Target::Generic(_) => "a subroutine",
            Target::Param(..) => "a parameter",
            Target::Local(..) => "a local",
            Target::File(_) => "an import",
        }
        .to_owned()
    }

    fn ambiguous(&mut self, name: &ast::Name<'a>, meanings: Vec<Target>) {
        let mut error =
            Diagnostic::error(Code::AMBIGUOUS, name.span, format!("`{}` is ambiguous", name.text));
        let mut shown: Vec<Span> = Vec::new();
        for &meaning in &meanings {
            let text = format!("it is {}", self.describe(meaning));
            match meaning.definition(&self.api).filter(|span| !shown.contains(span)) {
                Some(span) => {
                    shown.push(span);
                    error = error.label(span, text);
                }
                None => error = error.note(text + " too"),
            }
        }
        self.report(match meanings[..] {
            [Target::Entry(owner, _), .., Target::Entry(..)] => {
                error.primary("no expected type selects one of its enums").help(format!(
                    "name the enum, as in `{}.{}`",
                    self.api[owner].decl.name, name.text
                ))
            }
            _ => error
                .primary("nothing shadows, so this has several meanings")
                .help("rename one of them"),
        });
    }

    fn unknown_name(&mut self, import: Option<usize>, name: &ast::Name<'a>) {
        let text = name.text;
        let module = import.unwrap_or(self.frame.module);
        let mut error =
            Diagnostic::error(Code::UNKNOWN_NAME, name.span, format!("cannot find `{text}`"))
                .primary("not declared");
        if text.starts_with('$') {
            error = error.help("the only built-in global is `$Thread`");
        } else if matches!(text, "NULL" | "nullptr" | "nil") {
            error = error.help("this language calls it `null`");
        } else if text == "_" {
            error = error.help("`_` can only be assigned to");
        } else if self.find_type(import, text).is_some() {
            error = Diagnostic::error(
                Code::NOT_A_VALUE,
                name.span,
                format!("`{text}` is a type, not a value"),
            );
        } else if let Some(function) = self.frame.function {
            // Only recent locals are searched, so that many errors in a long body stay quick.
            let mut recent = self.api[function].locals.values().rev().take(64);
            if let Some(local) = recent.find(|local| local.name == text) {
                error = error
                    .primary("not in scope")
                    .label(local.span, "this local ends with its block");
            }
        }
        if self.modules[module].is_incomplete {
            self.errors += 1;
            return;
        }
        self.not_found(text, error, |resolver| {
            resolver
                .frame
                .bindings
                .keys()
                .chain(resolver.scopes[module].values.keys())
                .chain(resolver.scopes[module].generics.keys())
                .copied()
                .chain(super::builtins::NAMES)
                .collect()
        });
    }
}
