//! Syntax trees to the model: names, types and bodies.
//!
//! Checking goes on after an error. What failed gets the type `ERROR`, which fits everywhere and is
//! never complained about, so one mistake gives one message.

mod access;
mod annotations;
mod assignments;
mod branches;
mod builtins;
mod calls;
mod casts;
mod classes;
mod constants;
mod cycles;
mod declare;
mod defines;
mod enums;
mod expr;
mod frame;
mod functions;
mod generics;
mod initializers;
mod literals;
mod loops;
mod moved_places;
mod name_errors;
mod names;
mod operators;
mod overlays;
mod pseudonyms;
mod report;
mod stmt;
mod switch;
mod types;
mod unknowns;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagnostic::Diagnostic;
use crate::model::{Api, Mention, TypeId};
use crate::source::FileId;
use crate::syntax::{Bump, ast};
use frame::{Context, Frame};

/// Files that share one namespace: the root's, or those behind a named import.
#[derive(Debug, Default)]
pub struct Module<'a> {
    /// What the names of its declarations start with, such as `shapes.`. Empty for the root.
    pub prefix: String,
    pub root: FileId,
    /// In the order in which they are merged.
    pub files: Vec<FileId>,
    /// Each named import's position among the modules, unless it failed to load.
    pub imports: FxHashMap<&'a str, Option<usize>>,
    /// Whether a file failed to load, so that any name may have been declared in it.
    pub is_incomplete: bool,
}

/// Fills `api` from `modules`, each of which comes after those that it imports. `files` is in the
/// order of the source map, and `arena` takes what overlays make of them.
/// Mentions are recorded only if there is a list to take them.
pub fn resolve<'a>(
    api: Api,
    arena: &'a Bump,
    files: &'a [ast::File<'a>],
    modules: &'a [Module<'a>],
    diagnostics: &mut Vec<Diagnostic>,
    mentions: Option<&mut Vec<Mention>>,
) -> Api {
    let mut resolver = Resolver {
        api,
        files,
        modules,
        errors: diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count(),
        lost_names: report::lost_names(files),
        diagnostics: std::mem::take(diagnostics),
        mentions: mentions.is_some().then(Vec::new),
        ..Resolver::default()
    };
    for module in 0..modules.len() {
        resolver.module(module, arena);
    }
    resolver.check_cycles();
    *diagnostics = resolver.diagnostics;
    if let Some((all, mut found)) = mentions.zip(resolver.mentions) {
        all.append(&mut found);
    }
    resolver.api
}

/// How far something that is resolved on demand has got. Meeting a busy one again is a cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Fresh,
    Busy,
    Done,
}

/// Where a field or an entry is declared, as opposed to where it is inherited.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Origin<OwnerId> {
    owner: OwnerId,
    position: usize,
}

#[derive(Default)]
struct Resolver<'a> {
    api: Api,
    files: &'a [ast::File<'a>],
    modules: &'a [Module<'a>],
    /// One for each module that has been declared.
    scopes: Vec<names::Scope<'a>>,
    /// The position of each field, entry and variant in its type.
    members: FxHashMap<(TypeId, &'a str), usize>,
    /// The overlays of the module that is being resolved.
    overlaid: overlays::Overlaid<'a>,
    frame: Frame<'a>,

    // The syntax and progress of declarations, each parallel to its arena in `api`.
    enums: Vec<enums::Source<'a>>,
    classes: Vec<classes::Source<'a>>,
    pseudonyms: Vec<pseudonyms::Source<'a>>,
    aliases: Vec<pseudonyms::Source<'a>>,
    labels: Vec<pseudonyms::LabelSource<'a>>,
    defines: Vec<defines::Source<'a>>,
    generics: Vec<generics::Source<'a>>,

    define_uses: FxHashMap<defines::Use, defines::Value>,
    instances: generics::Instances,
    repeated_bytes: usize,
    /// How many expressions and on-demand declarations are being resolved, one inside another.
    depth: u32,

    diagnostics: Vec<Diagnostic>,
    /// How many errors were found, those of earlier passes included.
    errors: usize,
    limits_reported: FxHashSet<String>,
    names_compared: usize,
    lost_names: FxHashSet<report::LostName<'a>>,
    /// Classes that may lack fields, because a base has an error.
    lacking_bases: FxHashSet<TypeId>,
    mentions: Option<Vec<Mention>>,
}

impl<'a> Resolver<'a> {
    /// Each step needs only what the steps before it settled, so declaration order is free.
    fn module(&mut self, module: usize, arena: &'a Bump) {
        self.frame = Frame::new(module, Context::Initial);
        let items = self.overlaid_items(arena);
        let declared = self.declare_module(&items);
        self.mention_receivers(&items);

        declared.enums.iter().for_each(|&id| self.enum_shape(id));
        declared.enums.iter().for_each(|&id| self.enum_values(id));
        declared.pseudonyms.iter().for_each(|&id| self.settle_pseudonym(id));
        declared
            .aliases
            .iter()
            .for_each(|&id| _ = self.alias_target(id, self.api[id].decl.name_span));
        declared.labels.iter().for_each(|&id| self.settle_label(id, self.api[id].decl.name_span));

        declared.classes.iter().for_each(|&id| self.class_shape(id));
        declared.unions.iter().for_each(|&(id, variants)| self.union(id, variants));
        declared
            .globals
            .iter()
            .for_each(|&(id, global)| self.api[id].ty = self.value_type(global.ty, "a global"));
        declared.callbacks.iter().for_each(|&(id, callback)| self.callback(id, callback));
        declared.functions.iter().for_each(|&(id, function)| self.signature(id, function));
        self.check_commands_differ(&declared.functions);
        declared.generics.iter().for_each(|&id| self.generic_header(id));

        declared.defines.iter().for_each(|&id| self.define(id));
        declared.functions.iter().for_each(|&(id, syntax)| self.param_defaults(id, syntax));
        self.annotate(&declared);
        declared.classes.iter().for_each(|&id| self.class_defaults(id));
        declared.callbacks.iter().for_each(|&(id, syntax)| self.callback_defaults(id, syntax));
        for &(id, global) in &declared.globals {
            self.api[id].initial = global.value.map(|value| self.check(value, self.api[id].ty));
        }
        declared.enums.iter().for_each(|&id| self.copy_inherited_entries(id));
        declared.classes.iter().for_each(|&id| self.copy_inherited_fields(id));

        declared
            .functions
            .iter()
            .for_each(|&(id, function)| self.body(id, function, Frame::new(module, Context::Body)));
        self.instance_bodies();
        self.warn_of_repeated_names();
    }
}
