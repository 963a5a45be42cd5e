//! Enums and bitfields.

use super::report::{error_expr, weight};
use super::{Context, Frame, Origin, Resolver, State};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Builtin, Entry, EnumId, Expr, ExprKind, Target, Type};
use crate::source::Span;
use crate::syntax::ast;

pub struct Source<'a> {
    bases: &'a [&'a ast::Type<'a>],
    own: &'a [&'a ast::Entry<'a>],
    state: State,
    /// What a copy of all its entries counts for.
    weight: usize,
    /// Inherited entries whose name it already has, with the base that brings each.
    namesakes: Vec<(EntrySource<'a>, Span)>,
    /// Parallel to the enum's entries.
    pub entries: Vec<EntrySource<'a>>,
}

#[derive(Clone, Copy)]
pub struct EntrySource<'a> {
    pub syntax: &'a ast::Entry<'a>,
    pub(super) origin: Origin<EnumId>,
    state: State,
}

impl<'a> Source<'a> {
    pub fn new(bases: &'a [&'a ast::Type<'a>], own: &'a [&'a ast::Entry<'a>]) -> Self {
        Self {
            bases,
            own,
            state: State::Fresh,
            weight: 0,
            namesakes: Vec::new(),
            entries: Vec::new(),
        }
    }
}

impl<'a> Resolver<'a> {
    /// Settles an enum's base and the names of its entries, inherited ones included.
    pub(super) fn enum_shape(&mut self, id: EnumId) {
        let Source { bases, own, state: State::Fresh, .. } = self.enums[id.index()] else { return };
        self.enums[id.index()].state = State::Busy;
        self.members.reserve(own.len());
        self.api[id].entries.reserve(own.len());
        for &syntax in own {
            let origin = Origin { owner: id, position: self.api[id].entries.len() };
            self.add_entry(
                id,
                EntrySource { syntax, origin, state: State::Fresh },
                syntax.decl.name.span,
            );
        }
        for base in bases {
            let ty = self.ty(base);
            match self.api[ty] {
                Type::Error => {}
                Type::Builtin(integer) if integer.is_sized_integer() && bases.len() == 1 => {
                    self.api[id].base = integer
                }
                Type::Enum(parent) => self.inherit_entries(id, parent, base.span),
                _ => {
                    let error = Diagnostic::error(
                        Code::BAD_BASE,
                        base.span,
                        format!("an enum cannot be based on {}", self.show(ty)),
                    );
                    self.report(error.note(
                        "after `:` comes one integer type from `s8` to `u64`, or the enums to \
                         inherit from",
                    ));
                }
            }
        }
        self.enums[id.index()].state = State::Done;
    }

    fn inherit_entries(&mut self, id: EnumId, parent: EnumId, span: Span) {
        if self.enums[parent.index()].state == State::Busy {
            return self.cycle(&self.api[parent].decl.name.clone(), span, "extends");
        }
        let frame = Frame::new(self.frame.module, Context::Initial);
        let is_ready =
            self.on_demand(span, frame, |resolver| resolver.enum_shape(parent)).is_some();
        if !is_ready || !self.may_repeat(self.enums[parent.index()].weight, span) {
            return;
        }
        // Values are `u32`, unless a parent's need another type.
        let base = self.api[parent].base;
        if !matches!(base, Builtin::U8 | Builtin::U16 | Builtin::U32) {
            self.api[id].base = base;
        }
        self.api[id].parents.push(parent);
        for entry in self.enums[parent.index()].entries.clone() {
            self.add_entry(id, entry, span);
        }
    }

    /// `cause` is the entry's own name, or the base that brings it.
    fn add_entry(&mut self, id: EnumId, source: EntrySource<'a>, cause: Span) {
        let name = source.syntax.decl.name.text;
        let index = self.api[id].entries.len();
        let first = *self.members.entry((self.api[id].ty, name)).or_insert(index);
        if first != index {
            if source.origin.owner == id {
                self.repeated_entry(id, first, name, cause);
            } else {
                self.enums[id.index()].namesakes.push((source, cause));
            }
            return;
        }
        let inherited_from = Some(source.origin.owner).filter(|&origin| origin != id);
        let decl = self.decl(&source.syntax.decl);
        self.enums[id.index()].weight += weight(&decl);
        self.api[id].entries.push(Entry { decl, value: 0, inherited_from });
        self.enums[id.index()].entries.push(source);
        self.enter_value(name, Target::Entry(id, index as u32));
    }

    fn repeated_entry(&mut self, id: EnumId, first: usize, name: &str, cause: Span) {
        let what = format!("an entry of `{}`", self.api[id].decl.name);
        let first = self.api[id].entries[first].decl.name_span;
        self.duplicate(&ast::Name { text: name, span: cause }, &what, first);
    }

    pub(super) fn enum_values(&mut self, id: EnumId) {
        // Entries with one name and one value, as from the two sides of a diamond, are one entry.
        for (other, cause) in std::mem::take(&mut self.enums[id.index()].namesakes) {
            let name = other.syntax.decl.name.text;
            let Origin { owner, position } = other.origin;
            let first = self.members[&(self.api[id].ty, name)];
            let kept = self.entry_value(id, first, cause);
            if kept.zip(self.entry_value(owner, position, cause)).is_some_and(|(a, b)| a != b) {
                self.repeated_entry(id, first, name, cause);
            }
        }
        for index in 0..self.api[id].entries.len() {
            let span = self.api[id].entries[index].decl.name_span;
            let value = self.entry_value(id, index, span).unwrap_or(0);
            self.api[id].entries[index].value = value;
            let base = self.api[id].base;
            if base.range().is_some_and(|range| !range.contains(&value)) {
                let error =
                    self.out_of_range(&value.to_string(), base.id(), self.api[id].decl.name_span);
                self.report(error.label(span, "the value of this inherited entry"));
            }
        }
    }

    /// An entry in a constant, where it counts as a number so that `B = A + 1` has a type.
    pub(super) fn entry_constant(&mut self, id: EnumId, index: usize, span: Span) -> Expr {
        match self.entry_value(id, index, span) {
            Some(value) => Expr::new(ExprKind::Int(value), self.api[id].base.id(), span),
            None => error_expr(span),
        }
    }

    fn entry_value(&mut self, id: EnumId, index: usize, mention: Span) -> Option<i128> {
        let Origin { owner: id, position: index } = self.enums[id.index()].entries[index].origin;
        let EntrySource { syntax, state, .. } = self.enums[id.index()].entries[index];
        match state {
            State::Done => {}
            State::Busy => {
                self.cycle(syntax.decl.name.text, mention, "is defined through");
                return None;
            }
            State::Fresh => {
                self.enums[id.index()].entries[index].state = State::Busy;
                let value = self.integer_constant(syntax.value, self.api[id].base, Some(id));
                self.enums[id.index()].entries[index].state = State::Done;
                self.api[id].entries[index].value = value?;
            }
        }
        Some(self.api[id].entries[index].value)
    }

    /// Gives inherited entries the annotations that their originals have by now.
    pub(super) fn copy_inherited_entries(&mut self, id: EnumId) {
        for (index, entry) in self.enums[id.index()].entries.iter().enumerate() {
            let Origin { owner, position } = entry.origin;
            if owner != id {
                self.api[id].entries[index].decl.annotations =
                    self.api[owner].entries[position].decl.annotations.clone();
            }
        }
    }
}
