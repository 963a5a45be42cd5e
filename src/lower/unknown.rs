//! `?`: a value that is read from where the real call left it.

use super::body::Body;
use super::code::Code;
use crate::model::{Expr, ExprKind, LocalId, Node, Stmt, StmtKind, UnknownId};

impl<'a> Body<'a> {
    pub fn unknown(&mut self, id: UnknownId, unknown: &'a Expr) -> Code {
        let place = self.function.map(|(_, function)| &function.unknowns[id].place);
        // The place is evaluated again by its store, so a call in it would run twice.
        let place = place.filter(|place| !self.observing.contains(&id) && !self.has_effects(place));
        let Some(place) = place else { return self.fail("Unobserved", unknown.ty, unknown) };
        self.observing.push(id);
        let value = self.read(place, true);
        self.observing.pop();
        self.convert(value, place.ty, unknown.ty, unknown.into())
    }

    /// A local that the place of a `?` mentions before it is declared, as `out` is in
    /// `id := ?  out := p[0:1]  out[0] = id`.
    pub fn foreseen_local(&mut self, local: LocalId, mention: &'a Expr) -> Code {
        let (mut value, mut is_fixed) = (None, true);
        if let Some((_, function)) = self.function {
            Node::Block(&function.body).walk(&mut |node| match node {
                Node::Stmt(Stmt { kind: StmtKind::Let { local: id, value: initial }, .. })
                    if *id == local =>
                {
                    value = Some(initial);
                }
                Node::Stmt(Stmt { kind: StmtKind::Assign { target, .. }, .. }) => {
                    is_fixed &= !matches!(target.kind, ExprKind::Local(id) if id == local);
                }
                _ => {}
            });
        }
        match value.filter(|value| is_fixed && !self.has_effects(value)) {
            Some(value) => self.expr(value),
            None => self.fail("Unobserved", mention.ty, mention),
        }
    }
}
