//! Pseudonyms, aliases and labels.

use super::{Context, Frame, Resolver, State};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{AliasId, LabelId, PseudonymId, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast;

pub struct Source<'a> {
    target: &'a ast::Type<'a>,
    state: State,
}

impl<'a> Source<'a> {
    pub fn new(target: &'a ast::Type<'a>) -> Self {
        Self { target, state: State::Fresh }
    }
}

pub struct LabelSource<'a> {
    type_name: &'a ast::Name<'a>,
    value: &'a ast::Expr<'a>,
    state: State,
}

impl<'a> LabelSource<'a> {
    pub fn new(type_name: &'a ast::Name<'a>, value: &'a ast::Expr<'a>) -> Self {
        Self { type_name, value, state: State::Fresh }
    }
}

impl<'a> Resolver<'a> {
    /// Finds a pseudonym's underlying type. A chain of any length is followed without recursion.
    pub(super) fn settle_pseudonym(&mut self, first: PseudonymId) {
        let mut chain: Vec<PseudonymId> = Vec::new();
        let mut next = Some(first);
        while let Some(id) = next {
            let Source { target, state } = self.pseudonyms[id.index()];
            if state == State::Done {
                break;
            }
            if state == State::Busy {
                let last = chain.last().copied().unwrap_or(id);
                self.api[last].target = TypeId::ERROR;
                let (name, span) =
                    (self.api[id].decl.name.clone(), self.pseudonyms[last.index()].target.span);
                self.cycle(&name, span, "is defined through");
                break;
            }
            self.pseudonyms[id.index()].state = State::Busy;
            chain.push(id);
            let frame = Frame::new(self.frame.module, Context::Initial);
            let ty = self.on_demand(target.span, frame, |resolver| resolver.ty(target));
            self.api[id].target = ty.unwrap_or(TypeId::ERROR);
            next = self.pseudonym_inside(self.api[id].target);
        }
        for id in chain.into_iter().rev() {
            self.api[id].underlying = self.api.underlying(self.api[id].target);
            self.pseudonyms[id.index()].state = State::Done;
        }
    }

    /// The pseudonym that `ty` is made of, other than through a reference or a map.
    fn pseudonym_inside(&self, mut ty: TypeId) -> Option<PseudonymId> {
        loop {
            ty = match self.api[ty] {
                Type::Pseudonym(id) => return Some(id),
                Type::Pointer { to, .. } | Type::Slice(to) | Type::Optional(to) => to,
                Type::Array { element, .. } => element,
                _ => return None,
            };
        }
    }

    pub(super) fn alias_target(&mut self, id: AliasId, mention: Span) -> TypeId {
        let Source { target, state } = self.aliases[id.index()];
        match state {
            State::Done => {}
            State::Busy => {
                self.cycle(&self.api[id].decl.name.clone(), mention, "is defined through")
            }
            State::Fresh => {
                self.aliases[id.index()].state = State::Busy;
                let frame = Frame::new(self.frame.module, Context::Initial);
                self.api[id].target = self
                    .on_demand(mention, frame, |resolver| resolver.ty(target))
                    .unwrap_or(TypeId::ERROR);
                self.aliases[id.index()].state = State::Done;
            }
        }
        self.api[id].target
    }

    pub(super) fn settle_label(&mut self, id: LabelId, mention: Span) {
        let LabelSource { type_name, value, state } = self.labels[id.index()];
        match state {
            State::Done => return,
            State::Busy => {
                return self.cycle(&self.api[id].decl.name.clone(), mention, "is defined through");
            }
            State::Fresh => self.labels[id.index()].state = State::Busy,
        }
        let ty = self.type_name(None, type_name);
        self.settle(ty);
        match (self.api[ty], self.api.shape(ty)) {
            (_, Type::Error) => {}
            (Type::Pseudonym(_), Type::Builtin(base)) if base.is_integer() => {
                if let Some(value) = self.integer_constant(value, base, None) {
                    (self.api[id].ty, self.api[id].value) = (ty, value);
                }
            }
            _ => {
                let message =
                    format!("labels belong to a pseudonym of an integer, not to {}", self.show(ty));
                self.report(Diagnostic::error(Code::MISPLACED_TYPE, type_name.span, message));
            }
        }
        self.labels[id.index()].state = State::Done;
    }

    /// Makes a type's underlying type known, for constants, which are resolved before all types
    /// are.
    pub(super) fn settle(&mut self, ty: TypeId) {
        if let Type::Pseudonym(id) = self.api[ty] {
            self.settle_pseudonym(id);
        }
    }
}
