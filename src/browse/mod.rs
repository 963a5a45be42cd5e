//! A description as a reader sees it, for the language server and the reference pages.

mod highlight;
mod kind;
mod signature;

pub use highlight::{Style, highlight};
pub use kind::Kind;
pub use signature::{header, signature, type_of, value_of};

use crate::model::{Api, Mention, Target};
use crate::source::Span;

/// The built-in functions, type constructors and values, which are names and not keywords.
pub const BUILT_IN: &[&str] = &[
    "as",
    "assert",
    "clone",
    "copy",
    "dense_map",
    "len",
    "make",
    "map",
    "new",
    "optional",
    "print",
    "read",
    "ref",
    "result",
    "write",
    "$Thread",
];

/// Every name in the source that stands for something, declarations included.
pub struct Names(Vec<Mention>);

impl Names {
    pub fn new(api: &Api, mentions: &[Mention]) -> Self {
        let declared = api.top_level().flat_map(|owner| {
            let members = api.members(owner).into_iter().filter(|&it| !is_inherited(api, it));
            [owner].into_iter().chain(members).chain(locals(api, owner))
        });
        let declared = declared.flat_map(|target| {
            let overlays = target.decl(api).into_iter().flat_map(|decl| &decl.overlays);
            let spans = target.definition(api).into_iter().chain(overlays.map(|it| it.name_span));
            spans.map(move |span| Mention { span, target })
        });
        let mut names: Vec<_> = declared.chain(mentions.iter().copied()).collect();
        // The sort is stable, so a declaration stays ahead of whatever else its name stands for.
        names.sort_by_key(|name| name.span);
        Self(names)
    }

    /// In source order. A name in a generic is there once for each instance.
    pub fn all(&self) -> &[Mention] {
        &self.0
    }

    pub fn within(&self, span: Span) -> &[Mention] {
        let from = |offset| {
            self.0.partition_point(|it| (it.span.file, it.span.start) < (span.file, offset))
        };
        &self.0[from(span.start)..from(span.end)]
    }

    /// The first name that touches `span`.
    pub fn at(&self, span: Span) -> Option<Mention> {
        let first =
            self.0.partition_point(|it| (it.span.file, it.span.end) < (span.file, span.end));
        self.0.get(first).copied().filter(|name| name.span.contains(span))
    }
}

pub fn locals(api: &Api, owner: Target) -> impl Iterator<Item = Target> {
    let function = if let Target::Function(id) = owner { Some(id) } else { None };
    function
        .into_iter()
        .flat_map(|id| api[id].locals.ids().map(move |local| Target::Local(id, local)))
}

/// The top-level declarations as they are written, so without instances, in source order.
pub fn declarations(api: &Api) -> Vec<Target> {
    let is_instance =
        |&it: &Target| matches!(it, Target::Function(id) if api[id].instance.is_some());
    let mut targets: Vec<_> = api.top_level().filter(|it| !is_instance(it)).collect();
    targets.sort_by_key(|target| target.definition(api));
    targets
}

pub fn is_inherited(api: &Api, member: Target) -> bool {
    match member {
        Target::Entry(id, index) => api[id].entries[index as usize].inherited_from.is_some(),
        Target::Field(id, index) => api[id].fields[index as usize].inherited_from.is_some(),
        _ => false,
    }
}

/// The name as it is declared, without an import's name or an instance's types.
pub fn name(api: &Api, target: Target) -> &str {
    target.definition(api).map_or("", |span| api.sources.text(span))
}

/// The name, with its receiver's for a method.
pub fn title(api: &Api, target: Target) -> String {
    match target {
        Target::Function(id) => api.qualified_name(&api[id]),
        _ => target.decl(api).map_or(name(api, target), |decl| &decl.name).to_owned(),
    }
}
