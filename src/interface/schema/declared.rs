//! Members whose shape annotations declare. No body has a say in how these are recorded.

use super::formulas::Scope;
use super::members::Source;
use super::pointers::MEMORY;
use super::{Builder, Entry, wire};
use crate::interface::observed::{Phase, Site};
use crate::interface::shapes::{Direction, Length, Offset, PointerFacts, ShapeFacts};
use crate::interface::tables::{Contents, Declared, Extent, Shape, Step, When};
use crate::interface::{BULK, Result, TypeFacts, handle_name, is_byte, plain};
use crate::model::{BinaryOp, Builtin, Decl, Type, TypeId};

/// A member, with what is declared of it and what its formulas can name.
#[derive(Clone, Copy)]
pub(super) struct Subject<'s, 'a> {
    pub source: Source<'a>,
    pub facts: &'s ShapeFacts<'a>,
    pub scope: Scope<'s, 'a>,
}

impl<'a> Builder<'a> {
    /// The entry of a member of a C struct or function.
    pub(super) fn shaped(&mut self, subject: Subject<'_, 'a>) -> Result<Entry> {
        let Subject { source, facts, scope } = subject;
        self.check_shape(source, facts)?;
        let mut entry = self.by_holding(subject)?;
        if let (Type::Callback(_), Phase::Input) = (self.api.shape(source.ty), source.site.phase) {
            entry = self.or_sentinel(subject, entry)?;
        }
        if let Some(offset) = facts.offset {
            let number = self.entry(TypeId::U64, Site::default(), source.decl)?;
            let when = match offset {
                Offset::If(condition) => When::holds(self.formula(condition, scope)?),
                Offset::Untouched => When::Untouched,
            };
            let arms =
                vec![("offset".to_owned(), when, number), (String::new(), When::Always, entry)];
            entry = self.choice(source, arms)?;
        }
        facts.when.map_or(Ok(entry), |condition| self.optional(subject, condition, entry))
    }

    fn check_shape(&self, Source { decl, ty, .. }: Source<'a>, facts: &ShapeFacts) -> Result<()> {
        let is_pointer = matches!(self.api.shape(ty), Type::Pointer { .. });
        let message = match facts.pointer {
            _ if facts.is_address && (!is_pointer || facts.pointer.is_some()) => {
                "`@address` belongs on a pointer that has no direction or length"
            }
            _ if facts.when.is_some() && matches!(self.api.shape(ty), Type::Callback(_)) => {
                "a callback cannot have `@when`"
            }
            None => return Ok(()),
            Some(PointerFacts { direction: None, .. }) => {
                "this pointer needs exactly one of `@in`, `@out` and `@inout`"
            }
            Some(it) if it.capacity.is_some() && it.direction != Some(Direction::Out) => {
                "only an `@out` pointer has a `@capacity`"
            }
            Some(PointerFacts {
                chain: Some(_), length: Length::Natural, capacity: None, ..
            }) if facts.holds.is_empty() && facts.offset.is_none() => {
                return Ok(());
            }
            Some(PointerFacts { chain: Some(_), .. }) => {
                "a chain has no length, and is only a chain"
            }
            Some(PointerFacts { length: Length::Natural | Length::Formula(_), .. })
                if matches!(facts.offset, Some(Offset::Untouched)) =>
            {
                "give `@offset` a condition, or leave the length to the body with `@length(?)`"
            }
            Some(_) => return Ok(()),
        };
        self.refuse(decl, message)
    }

    /// The member as each of the things that it `@holds`, or else as what its type says.
    fn by_holding(&mut self, subject: Subject<'_, 'a>) -> Result<Entry> {
        let Subject { source, facts, scope } = subject;
        let (mut arms, mut usual) = (Vec::new(), None);
        for &(held, condition) in &facts.holds {
            let entry = match facts.pointer {
                Some(pointer) => self.declared(subject, pointer, held)?,
                None => self.reinterpreted(source, held)?,
            };
            if let Some(condition) = condition {
                let when = When::holds(self.formula(condition, scope)?);
                arms.push((self.api.types.spelling(held), when, entry));
            } else if usual.replace(entry).is_some() {
                return self.refuse(source.decl, "only one `@holds` can go without a condition");
            }
        }
        let usual = match (usual, facts.pointer, self.api.shape(source.ty)) {
            (Some(entry), ..) => entry,
            (_, Some(pointer), Type::Pointer { to, .. }) => self.declared(subject, pointer, to)?,
            (.., Type::Pointer { to, .. }) if facts.is_declared() => self.address(source, to)?,
            _ => self.selected(subject, source.ty, source.site)?,
        };
        if arms.is_empty() {
            return Ok(usual);
        }
        arms.push((String::new(), When::Always, usual));
        self.choice(source, arms)
    }

    fn reinterpreted(&mut self, source: Source<'a>, held: TypeId) -> Result<Entry> {
        let (api, decl) = (self.api, source.decl);
        let is_integer = |ty| api.scalar(ty).is_some_and(Builtin::is_integer);
        let is_number = |ty| is_integer(ty) || handle_name(api, ty).is_some();
        let fits = self.layout(held, decl)?.size <= self.layout(source.ty, decl)?.size;
        let is_word = is_integer(source.ty) || matches!(api.shape(source.ty), Type::Pointer { .. });
        if !(is_word && is_number(held) && fits) {
            let message = "only a handle or an integer that fits into this can be held by it";
            return self.refuse(decl, message);
        }
        self.entry(held, source.site, decl)
    }

    fn address(&mut self, source: Source<'a>, to: TypeId) -> Result<Entry> {
        let declared = self.plain_pointer(source, to, Contents::Address)?;
        Ok(self.unnamed(8, Shape::Declared(declared), wire::Type::Handle(MEMORY.to_owned())))
    }

    fn plain_pointer(
        &mut self,
        source: Source<'a>,
        to: TypeId,
        contents: Contents,
    ) -> Result<Declared> {
        Ok(Declared {
            to: self.part(to, Site::default(), source.decl)?.row,
            is_const: matches!(self.api.shape(source.ty), Type::Pointer { is_const: true, .. }),
            is_written: false,
            is_partial: TypeFacts::of(self.api, to).is_partial,
            contents,
            extent: Extent::Natural,
        })
    }

    /// A declared pointer to values of the type `to`.
    fn declared(
        &mut self,
        subject: Subject<'_, 'a>,
        pointer: PointerFacts<'a>,
        to: TypeId,
    ) -> Result<Entry> {
        let Subject { source, facts, scope } = subject;
        // This is the phase of what it points to.
        let phase = match (source.site.phase, pointer.direction) {
            (Phase::Input | Phase::Room, Some(Direction::Out)) => Phase::Room,
            (Phase::Room, Some(Direction::InOut)) => Phase::Input,
            (Phase::Changes, Some(Direction::Out | Direction::InOut)) => Phase::Output,
            (phase, _) => phase,
        };
        if let Some(header) = pointer.chain {
            return self.chain(source, (header, to), phase);
        }
        let unit = self.layout(to, source.decl)?.size;
        let mut extent = match (pointer.length, pointer.capacity) {
            (Length::Observed, _) => Extent::Observed,
            (_, Some(capacity)) if phase == Phase::Room => {
                Extent::of(self.formula(capacity, scope)?)
            }
            (Length::Formula(length), _) => Extent::of(self.formula(length, scope)?),
            (Length::Natural, Some(capacity)) if !self.is_text(to) => {
                Extent::of(self.formula(capacity, scope)?)
            }
            (Length::Natural, _) => Extent::Natural,
        };
        // Lengths count the declared type's elements, whatever those hold.
        if let (Extent::Formula { steps }, Type::Pointer { to: own, .. }) =
            (&mut extent, self.api.shape(source.ty))
            && let own @ 1.. = self.layout(own, source.decl)?.size
            && own != unit
        {
            steps.extend([Step::number(own.into()), Step::apply(BinaryOp::Mul)]);
            steps.extend([Step::number(unit.into()), Step::apply(BinaryOp::Div)]);
        }
        let contents = self.contents_of(source.decl, to, &extent, phase)?;
        let is_written =
            self.memory.is_some_and(|it| it.reach.leads_to_output(self.api, source.ty, facts));
        let mut declared =
            Declared { is_written, extent, ..self.plain_pointer(source, to, contents)? };
        let held = match contents {
            Contents::One | Contents::List => {
                let element = self.element(subject, to, phase)?;
                declared.to = element.row;
                if contents == Contents::One {
                    element.wire
                } else {
                    self.add(wire::Type::List(element.wire))
                }
            }
            _ => self.raw_contents(contents),
        };
        let entry = self.unnamed(8, Shape::Declared(declared.clone()), wire::Type::Optional(held));
        let is_number = self.api.scalar(to).is_some() && handle_name(self.api, to).is_none();
        if contents != Contents::List || !is_number {
            return Ok(entry);
        }
        self.with_bulk(source, (entry, declared), unit, phase)
    }

    fn is_text(&self, to: TypeId) -> bool {
        plain(self.api, to) == TypeId::CHAR
    }

    fn contents_of(
        &self,
        decl: &Decl,
        to: TypeId,
        extent: &Extent,
        phase: Phase,
    ) -> Result<Contents> {
        let (is_natural, is_text) = (matches!(extent, Extent::Natural), self.is_text(to));
        if is_natural && (plain(self.api, to) == TypeId::VOID || (is_text && phase == Phase::Room))
        {
            return self.refuse(decl, "this pointer needs a `@length` or a `@capacity`");
        }
        let is_prepared = !matches!(extent, Extent::Observed)
            && self.memory.is_some_and(|it| it.reach.is_prepared(self.api, to));
        Ok(match phase {
            Phase::Room if !is_prepared => Contents::Room,
            _ if is_text => Contents::Text,
            _ if is_natural => Contents::One,
            _ if !is_byte(self.api, to) => Contents::List,
            Phase::Output => Contents::Digest,
            _ => Contents::Bytes,
        })
    }

    fn raw_contents(&mut self, contents: Contents) -> wire::TypeId {
        let ty = match contents {
            Contents::Text => wire::Type::String,
            Contents::Digest => wire::Type::Readback,
            Contents::Room => {
                let count = wire::Field::new("room", self.shared(wire::Type::Uint(64)));
                wire::Type::Class { name: wire::ROOM.to_owned(), fields: vec![count] }
            }
            _ => wire::Type::Bytes,
        };
        self.shared(ty)
    }

    fn element(&mut self, subject: Subject<'_, 'a>, to: TypeId, phase: Phase) -> Result<Entry> {
        match self.api.shape(to) {
            Type::Pointer { to: text, is_const: true }
                if self.is_text(text) && handle_name(self.api, to).is_none() =>
            {
                let source = Source { ty: to, ..subject.source };
                let declared = self.plain_pointer(source, text, Contents::Text)?;
                let held = self.raw_contents(Contents::Text);
                Ok(self.unnamed(8, Shape::Declared(declared), wire::Type::Optional(held)))
            }
            _ => self.selected(subject, to, self.inner(to, Site { phase, ..Site::default() })),
        }
    }

    /// Lets a long list of numbers be recorded as bytes, which is quicker and can be shared.
    fn with_bulk(
        &mut self,
        source: Source<'a>,
        (list, declared): (Entry, Declared),
        unit: u32,
        phase: Phase,
    ) -> Result<Entry> {
        let when = match &declared.extent {
            Extent::Formula { steps } => {
                let limit = [Step::number((BULK / unit).into()), Step::apply(BinaryOp::Lt)];
                When::holds([&steps[..], &limit].concat())
            }
            _ => When::Under { size: BULK },
        };
        let contents = if phase == Phase::Output { Contents::Digest } else { Contents::Bytes };
        let held = wire::Type::Optional(self.raw_contents(contents));
        let bytes = self.unnamed(8, Shape::Declared(Declared { contents, ..declared }), held);
        let entry = self.choice(
            source,
            vec![(String::new(), when, list), ("bytes".to_owned(), When::Always, bytes)],
        )?;
        if let Shape::Choice { is_by_size, .. } = &mut self.tables.types[entry.row].shape {
            *is_by_size = true;
        }
        Ok(entry)
    }
}
