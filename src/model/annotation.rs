use super::{Expr, ExprKind};
use crate::source::Span;

/// Every annotation that has a meaning. Any other name is accepted too, for users' own templates.
#[rustfmt::skip]
pub const KNOWN_ANNOTATIONS: &[&str] = &[
    // The language and its lints.
    "allow", "handle", "ignore_unreachables", "inline", "internal", "post_fence", "pre_fence",
    "replay_remap", "synthetic", "unused", "varies",
    // The trace tools.
    "drop", "effect", "error", "event", "ordered", "poll", "pop_group", "present", "push_group",
    "query", "readback", "reset", "scope", "set", "slot",
    // The wgpu target.
    "borrowed", "calls", "consumes", "cow", "default", "exclusive", "feature", "file", "flatten",
    "glue", "hint", "inert", "iterator", "lifetime", "locked", "native", "nonzero", "opaque",
    "open", "owned", "part", "public", "range", "shares", "since", "slice", "trusted", "tuple",
    "unsafe", "until", "watched",
    // The C target.
    "awaits", "harmless", "library", "partial", "repeats", "reports", "retain", "retained",
    "transient", "userdata",
    // Google's generators.
    "analyze_usage", "pfn", "replay_custom_value", "serialize",
];

/// The annotations of one declaration or case, in source order.
#[derive(Clone, Debug, Default)]
pub struct Annotations(pub Vec<Annotation>);

impl Annotations {
    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The first annotation called `name`, which is given without its `@`.
    pub fn get(&self, name: &str) -> Option<&Annotation> {
        self.iter().find(|annotation| annotation.name == name)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Annotation> {
        self.0.iter()
    }
}

/// `@name(args)`. For an argument that needs folding, see [`Api::constant`](super::Api::constant).
#[derive(Clone, Debug)]
pub struct Annotation {
    pub name: String,
    pub args: Vec<Expr>,
    pub span: Span,
}

impl Annotation {
    /// An argument that is an integer, directly or through a define.
    pub fn int(&self, position: usize) -> Option<i128> {
        match self.args.get(position)?.through_defines().kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// An argument that is a string, directly or through a define.
    pub fn string(&self, position: usize) -> Option<&str> {
        match &self.args.get(position)?.through_defines().kind {
            ExprKind::String(text) => Some(text),
            _ => None,
        }
    }
}
