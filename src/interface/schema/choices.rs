//! Values that are one of several things, by what lies beside them. C's unions are such.

use super::declared::Subject;
use super::members::Source;
use super::{Builder, Entry, wire};
use crate::interface::observed::{Phase, Site};
use crate::interface::shapes::ShapeFacts;
use crate::interface::tables::{Arm, Bits, Shape, Step, When};
use crate::interface::{MemberFacts, Result, TypeFacts, pointee};
use crate::model::{BinaryOp, ClassId, Expr, Type, TypeId};

/// Nothing is mapped this close to address zero.
const PAGE: i128 = 4096;

impl<'a> Builder<'a> {
    /// The first of these named arms that applies. The last one always must.
    pub(super) fn choice(
        &mut self,
        source: Source<'a>,
        arms: Vec<(String, When, Entry)>,
    ) -> Result<Entry> {
        let variants = arms.iter().map(|(name, _, entry)| wire::Field::new(name, entry.wire));
        let name = self.api.types.spelling(source.ty);
        let wire = wire::Type::Union { name, variants: variants.collect() };
        let arms = arms.into_iter().map(|(_, when, it)| Arm { when, ty: it.row, field: None });
        self.arms(source, arms.collect(), wire)
    }

    /// Lets a callback that has no userdata be a small number, as in `(destructor)-1`.
    pub(super) fn or_sentinel(
        &mut self,
        subject: Subject<'_, 'a>,
        callback: Entry,
    ) -> Result<Entry> {
        let Subject { source, scope, .. } = subject;
        let own = scope.members.iter().find(|it| std::ptr::eq(it.0.decl, source.decl));
        let has_userdata = scope.members.iter().any(|it| MemberFacts::of(it.0.decl).is_userdata);
        let Some(&(_, position)) = own.filter(|_| !has_userdata) else { return Ok(callback) };
        let mut is_function = vec![Step::number(0)];
        for (operator, bound) in [(BinaryOp::Eq, 0), (BinaryOp::Ge, PAGE), (BinaryOp::Le, -PAGE)] {
            is_function.extend([Step::Member(Bits::new(position, 8, true)), Step::number(bound)]);
            is_function.extend([operator, BinaryOp::Or].map(Step::apply));
        }
        let number = self.entry(TypeId::S64, Site::default(), source.decl)?;
        let usual = (String::new(), When::holds(is_function), callback);
        self.choice(source, vec![usual, ("number".to_owned(), When::Always, number)])
    }

    /// `entry` where the condition holds, and otherwise nothing.
    pub(super) fn optional(
        &mut self,
        Subject { source, scope, .. }: Subject<'_, 'a>,
        condition: &Expr,
        entry: Entry,
    ) -> Result<Entry> {
        let mut fails = self.formula(condition, scope)?;
        fails.extend([Step::number(0), Step::apply(BinaryOp::Eq)]);
        let nothing = self.entry(TypeId::VOID, Site::default(), source.decl)?;
        // An optional value is encoded as a union of nothing and that value is.
        let arms = [(When::holds(fails), nothing), (When::Always, entry)];
        let arms = arms.map(|(when, it)| Arm { when, ty: it.row, field: None });
        self.arms(source, arms.into(), wire::Type::Optional(entry.wire))
    }

    fn arms(&mut self, source: Source<'a>, arms: Vec<Arm>, wire: wire::Type) -> Result<Entry> {
        let of = self.entry(source.ty, Site::default(), source.decl)?.row;
        Ok(self.unnamed(
            self.layout(source.ty, source.decl)?.size,
            Shape::Choice { of, arms, is_by_size: false },
            wire,
        ))
    }

    /// The entry of `ty`, which the member is or points to, as its `@selector` says if it has one.
    pub(super) fn selected(
        &mut self,
        subject: Subject<'_, 'a>,
        ty: TypeId,
        site: Site,
    ) -> Result<Entry> {
        let (api, Subject { source, facts, scope }) = (self.api, subject);
        let Some(selector) = facts.selector else { return self.entry(ty, site, source.decl) };
        let id = match api.shape(ty) {
            Type::Class(id) if TypeFacts::of(api, api[id].ty).is_union => id,
            _ => {
                let message = "`@selector` belongs on a `@union`, or on a declared pointer to one";
                return self.refuse(source.decl, message);
            }
        };
        let selector = self.formula(selector, scope)?;
        let (mut arms, mut variants) = (Vec::new(), Vec::new());
        if !self.selecting.insert(id) {
            return self
                .refuse(source.decl, "put a struct between a union and a pointer to itself");
        }
        let members = self.fields(id, Site { phase: site.phase, ..Site::default() })?;
        self.selecting.pop();
        let mut fields = members.fields.into_iter();
        let recorded = api[id].fields.iter().zip(members.rows).filter(|it| !it.1.is_inert);
        for (field, row) in recorded {
            let cases = ShapeFacts::of(api, &field.decl, field.ty).cases;
            let variant = fields.next().filter(|_| !cases.is_empty());
            let Some(variant) = variant else { continue };
            if row.bits.is_some() || row.userdata.is_some() {
                return self.refuse(&field.decl, "a `@case` cannot be a bit-field or a callback");
            }
            let mut steps = vec![Step::number(0)];
            for case in cases {
                steps.extend(&selector);
                steps.push(Step::number(case));
                steps.extend([BinaryOp::Eq, BinaryOp::Or].map(Step::apply));
            }
            arms.push(Arm { when: When::holds(steps), ty: row.ty, field: Some(row) });
            variants.push(variant);
        }
        let whole = self.entry(ty, site, source.decl)?;
        arms.push(Arm { when: When::Always, ty: whole.row, field: None });
        variants.push(wire::Field { varies: true, ..wire::Field::new("", whole.wire) });
        let wire = wire::Type::Union { name: api[id].decl.name.clone(), variants };
        self.arms(Source { ty, ..source }, arms, wire)
    }

    /// A union of which nothing tells the field in use.
    pub(super) fn plain_union(&mut self, id: ClassId) -> Result<(Shape, wire::Type)> {
        let class = &self.api[id];
        let is_left_out = |it: &&crate::model::Field| !MemberFacts::of(&it.decl).is_recorded();
        let mut recorded = class.fields.iter().filter(|it| !is_left_out(it));
        let is_data = recorded.all(|it| self.layout(it.ty, &it.decl).is_ok_and(|it| it.is_data));
        let members = self.fields(id, Site::default())?.rows;
        Ok((Shape::Union { name: class.decl.name.clone(), members, is_data }, wire::Type::Bytes))
    }

    /// Whether the library fills a union here and may leave some of its bytes as they were.
    pub(super) fn has_unset_bytes(&self, ty: TypeId, site: Site) -> bool {
        let held = pointee(self.api, ty).map_or(ty, |(to, _)| to);
        let class = crate::interface::reach::class_in(self.api, held).map(|id| self.api[id].ty);
        let layout = |ty| self.memory.and_then(|memory| memory.layouts.of(ty));
        matches!(site.phase, Phase::Output | Phase::Changes)
            && class.is_some_and(|ty| {
                TypeFacts::of(self.api, ty).is_union && layout(ty).is_some_and(|it| it.has_slack)
            })
    }
}
