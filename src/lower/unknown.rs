//! `?`: a value that is read from where the real call left it.

use super::body::Body;
use super::code::Code;
use crate::model::{Expr, ExprKind, LocalId, Node, Stmt, StmtKind, UnknownId};

impl<'a> Body<'a> {
    pub fn unknown(&mut self, id: UnknownId, unknown: &'a Expr) -> Code {
        let place = self.function.map(|(_, function)| &function.unknowns[id].place);
        let Some(place) = place.filter(|_| !self.observing.contains(&id)) else {
            return self.fail("Unobserved", unknown.ty, unknown);
        };
        self.observing.push(id);
        let value = match &place.kind {
            ExprKind::Switch(choice) => {
                let mut foreseen = Vec::new();
                choice.labels().for_each(|condition| self.foresee(condition, &mut foreseen));
                let value = self.choose(choice, |this, place| match place {
                    Some(Expr { kind: ExprKind::Null, .. }) | None => this.zero(unknown.ty),
                    Some(place) => {
                        let value = this.observe(place, unknown);
                        this.owned(value, unknown.ty)
                    }
                });
                foreseen.iter().for_each(|local| _ = self.locals.remove(local));
                value
            }
            _ => self.observe(place, unknown),
        };
        self.observing.pop();
        value
    }

    fn observe(&mut self, place: &'a Expr, unknown: &'a Expr) -> Code {
        // The place is evaluated again by its store, so a call in it would run twice.
        if self.has_effects(place) {
            return self.fail("Unobserved", unknown.ty, unknown);
        }
        let mut foreseen = Vec::new();
        self.foresee(place, &mut foreseen);
        let value = self.read(place, true);
        foreseen.iter().for_each(|local| _ = self.locals.remove(local));
        self.convert(value, place.ty, unknown.ty, unknown.into())
    }

    /// Declares early copies of the locals that `expr` mentions before their declarations, as the
    /// place of the `?` mentions `out` in `id := ?  out := p[0:1]  out[0] = id`.
    fn foresee(&mut self, expr: &'a Expr, foreseen: &mut Vec<LocalId>) {
        Node::Expr(expr).walk(&mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Local(local), .. }) = node
                && !self.locals.contains_key(local)
                && let Some(value) = self.fixed_value(*local)
            {
                self.foresee(value, foreseen);
                let declaration = self.declaration(*local, value);
                self.emit(declaration);
                foreseen.push(*local);
            }
        });
    }

    /// The one value that `local` ever has, if finding it has no effect.
    fn fixed_value(&self, local: LocalId) -> Option<&'a Expr> {
        let (mut value, mut is_fixed) = (None, true);
        Node::Block(&self.function?.1.body).walk(&mut |node| match node {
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
        value.filter(|value| is_fixed && !self.has_effects(value))
    }
}
