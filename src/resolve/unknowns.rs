//! `?`: a value that only the real call decides, and the place where it is observed.

use super::report::error_expr;
use super::{Context, Resolver};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{
    Arena, Container, Expr, ExprKind, FunctionId, LocalId, Type, TypeId, Unknown, UnknownId,
};
use crate::source::Span;

/// The `?`s of one body, in the order in which they are resolved.
#[derive(Default)]
pub struct Unknowns {
    pub found: Vec<Pending>,
    /// Their types, if an earlier pass over the body has found them.
    types: Vec<TypeId>,
}

pub struct Pending {
    pub span: Span,
    /// The target of the first store that it reaches.
    pub place: Option<Expr>,
    /// The depth of its block.
    depth: u32,
    /// Whether its first store lies in another block.
    pub is_stored_in_branch: bool,
    /// The targets of all its stores.
    pub stores: Vec<Span>,
    /// The local that it initialises.
    local: Option<LocalId>,
    /// Whether it is itself the value that is stored, so that nothing else needs its type.
    pub is_direct: bool,
}

/// What the resolver knows of a local's first value.
#[derive(Clone, Copy, Default)]
pub struct LocalFacts {
    pub unknown: Option<UnknownId>,
    /// Whether it is a `?` whose type is still open, so that it converts to what each use needs.
    is_loose: bool,
    /// Whether it comes from a parameter.
    is_from_param: bool,
}

impl Unknowns {
    /// The start of a second pass, if this one used a `?` whose type it found only later.
    pub fn for_second_pass(&self) -> Option<Self> {
        let types = self
            .found
            .iter()
            .map(|pending| Some(pending.place.as_ref()?.ty))
            .collect::<Option<_>>()?;
        self.found
            .iter()
            .any(|pending| !pending.is_direct)
            .then_some(Self { found: Vec::new(), types })
    }
}

impl Resolver<'_> {
    pub(super) fn unknown(&mut self, span: Span) -> Expr {
        if self.frame.context != Context::Body {
            return self.fail(Diagnostic::error(
                Code::UNOBSERVED,
                span,
                "`?` stands only in a body",
            ));
        }
        let unknowns = &mut self.frame.unknowns;
        let index = unknowns.found.len();
        unknowns.found.push(Pending {
            span,
            place: None,
            depth: self.frame.block_depth,
            is_stored_in_branch: false,
            stores: Vec::new(),
            local: None,
            is_direct: false,
        });
        Expr::new(
            ExprKind::Unknown(UnknownId::from_index(index)),
            unknowns.types.get(index).copied().unwrap_or(TypeId::ANY),
            span,
        )
    }

    /// The `?` that `value` is, directly or through locals and casts.
    pub(super) fn unknown_in(&self, value: &Expr) -> Option<UnknownId> {
        match &value.kind {
            ExprKind::Unknown(id) => Some(*id),
            ExprKind::Local(id) => self.frame.locals[id.index()].unknown,
            ExprKind::Cast(inner) => self.unknown_in(inner),
            _ => None,
        }
    }

    pub(super) fn is_loose(&self, value: &Expr) -> bool {
        matches!(value.kind, ExprKind::Local(id) if self.frame.locals[id.index()].is_loose)
    }

    /// The facts about the local that is declared next, with `value`.
    pub(super) fn local_facts(&mut self, value: &Expr) -> LocalFacts {
        let is_bare = matches!(value.kind, ExprKind::Unknown(_));
        if let ExprKind::Unknown(id) = value.kind {
            let local = LocalId::from_index(self.frame.locals.len());
            self.frame.unknowns.found[id.index()].local = Some(local);
        }
        LocalFacts {
            unknown: self.unknown_in(value),
            is_loose: is_bare || self.is_loose(value),
            is_from_param: self.is_observed(value),
        }
    }

    /// Whether `place` is reached through a parameter or a pointer.
    pub(super) fn is_observed(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Param(_)
            | ExprKind::Result
            | ExprKind::Index { container: Container::Pointer, .. } => true,
            ExprKind::Local(id) => self.frame.locals[id.index()].is_from_param,
            ExprKind::Deref(object)
            | ExprKind::Cast(object)
            | ExprKind::Field { object, .. }
            | ExprKind::Payload { object, .. }
            | ExprKind::Index { object, .. }
            | ExprKind::Slice { object, .. } => {
                matches!(self.api.shape(object.ty), Type::Pointer { .. })
                    || self.is_observed(object)
            }
            _ => false,
        }
    }

    /// Ties the `?` in `value`, if there is one that has no place yet, to `place`.
    pub(super) fn tie(&mut self, function: FunctionId, place: &Expr, value: &mut Expr) {
        let Some(id) = self.unknown_in(value).filter(|_| self.is_observed(place)) else { return };
        let pending = &mut self.frame.unknowns.found[id.index()];
        pending.stores.push(place.span);
        if pending.place.is_some() {
            return;
        }
        pending.place = Some(place.clone());
        pending.is_stored_in_branch = pending.depth != self.frame.block_depth;
        pending.is_direct = matches!(value.kind, ExprKind::Unknown(_));
        if value.ty == TypeId::ANY {
            value.ty = place.ty;
        }
        if let Some(local) = pending.local {
            self.api[function].locals[local].ty = place.ty;
            self.frame.locals[local.index()].is_loose = pending.is_stored_in_branch;
        }
    }

    /// Whether `value` holds a `?` that has no place yet.
    pub(super) fn is_untied(&self, value: &Expr) -> bool {
        self.unknown_in(value)
            .is_some_and(|id| self.frame.unknowns.found[id.index()].place.is_none())
    }

    pub(super) fn not_yet_typed(&mut self, value: &Expr) -> Expr {
        let mut error = Diagnostic::error(Code::NEEDS_TYPE, value.span, "this `?` has no type yet")
            .primary("its type is needed here");
        let origin = self.unknown_in(value).map(|id| self.frame.unknowns.found[id.index()].span);
        if let Some(origin) = origin.filter(|&origin| origin != value.span) {
            error = error.label(origin, "it takes its type from the place that it is stored to");
        }
        self.fail(
            error.help("store it through a parameter first, or give it a type with `as!T(?)`"),
        )
    }

    /// In a body with other errors, the store that would tie a `?` may be what failed.
    pub(super) fn finish_unknowns(
        &mut self,
        unknowns: Unknowns,
        is_body_sound: bool,
    ) -> Arena<Unknown> {
        let finish = |Pending { span, place, .. }| {
            if place.is_none() && is_body_sound {
                let error = Diagnostic::error(
                    Code::UNOBSERVED,
                    span,
                    "nothing says where this `?` is observed",
                );
                self.report(error.help(
                    "store it through a parameter, as in `out[0] = value`, or return it from \
                     the command",
                ));
            }
            Unknown { place: place.unwrap_or_else(|| error_expr(span)), span }
        };
        unknowns.found.into_iter().map(finish).collect()
    }
}
