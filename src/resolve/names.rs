//! The top-level names of each module, and how a name is looked up.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::Resolver;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{DefineId, FunctionId, FunctionKind, Target};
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
    repeats: Vec<Repeat<'a>>,
}

struct Repeat<'a> {
    name: &'a str,
    first: Target,
    second: Target,
}

impl<'a> Scope<'a> {
    /// The names of all that is not only a type.
    pub fn value_names(&self) -> impl Iterator<Item = &'a str> {
        self.values.keys().chain(self.generics.keys()).copied()
    }

    /// Whether a name has a meaning that is not a type.
    pub fn has_value(&self, name: &str) -> bool {
        let meanings = self.values.get(name);
        meanings.is_some_and(|it| !matches!(it.first, Target::Type(_)) || !it.others.is_empty())
    }
}

struct Meanings {
    first: Target,
    others: Vec<Target>,
    are_all_entries: bool,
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
            scope.repeats.push(Repeat { name, first: meanings.first, second: target });
        }
        let is_same_define = match (meanings.first, target) {
            (Target::Define(first), Target::Define(second)) => {
                let text = |id: DefineId| self.api.sources.text(self.api[id].value.span);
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
        let repeats = std::mem::take(&mut self.scopes[self.frame.module].repeats);
        for Repeat { name, first, second } in repeats {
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
    pub(super) fn sole_define(&self, module: usize, name: &str) -> Option<DefineId> {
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
}
