//! A `?` whose place moves before it is stored, as in `v := ?  i += 1  out[i] = v`.
//!
//! Its value is loaded where the `?` stands, which here would be from the wrong element.

use rustc_hash::FxHashMap;

use super::Resolver;
use super::unknowns::{Pending, Unknowns};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Expr, ExprKind, FunctionId, Node, StmtKind};
use crate::source::Span;

/// What has been assigned since the `?`, as it is written, and where. No name hides another, so
/// the same text means the same variable.
type Changed<'a> = FxHashMap<&'a str, Span>;

impl Resolver<'_> {
    pub(super) fn check_places_stay(&mut self, function: FunctionId, unknowns: &Unknowns) {
        for pending in unknowns.found.iter().filter(|it| !it.is_direct) {
            // Each looks through the whole body.
            if !self.may_repeat(self.api[function].body.span.range().len() / 16, pending.span) {
                return;
            }
            if let Some(change) = self.change_of_place(function, pending) {
                let message = "the place of this `?` changes before it is stored there";
                let error = Diagnostic::error(Code::UNOBSERVED, pending.span, message)
                    .label(change, "the place depends on this assignment");
                self.report(error.help("move the `?` after the assignment"));
            }
        }
    }

    /// An assignment between the `?` and its first store on which that store's target depends.
    fn change_of_place(&self, function: FunctionId, pending: &Pending) -> Option<Span> {
        let place = pending.place.as_ref()?;
        let between = Span { start: pending.span.end, end: place.span.start, ..place.span };
        let (function, mut changed) = (&self.api[function], Changed::default());
        let text = |span| self.api.sources.text(span);
        Node::Block(&function.body).walk(&mut |node| match node {
            Node::Stmt(stmt) if between.contains(stmt.span) => match &stmt.kind {
                // The application's memory is loaded as the call left it, whatever a body stores.
                StmtKind::Assign { target, .. }
                    if matches!(target.kind, ExprKind::Local(_)) || !self.is_observed(target) =>
                {
                    changed.insert(text(target.span), stmt.span);
                }
                StmtKind::Let { local, value }
                    if let Some(change) = self.change_in(value, &changed) =>
                {
                    changed.insert(text(function.locals[*local].span), change);
                }
                _ => {}
            },
            _ => {}
        });
        self.change_in(place, &changed)
    }

    fn change_in(&self, value: &Expr, changed: &Changed<'_>) -> Option<Span> {
        let mut found = None;
        Node::Expr(value).walk(&mut |node| {
            if let Node::Expr(part) = node
                && found.is_none()
                && !changed.is_empty()
            {
                found = changed.get(self.api.sources.text(part.span)).copied();
            }
        });
        found
    }
}
