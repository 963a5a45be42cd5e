//! Fields, parameters and variants.

use super::declared::Subject;
use super::formulas::Scope;
use super::{Builder, literal, wire};
use crate::interface::layout::Position;
use crate::interface::observed::{Phase, Site};
use crate::interface::shapes::{ShapeFacts, links};
use crate::interface::{MemberFacts, Result, TypeFacts, handle_name, pointee, tables};
use crate::model::{
    Builtin, ClassId, Decl, Expr, ExprKind, Field, Node, Param, Type, TypeId, UnionId,
};

/// A field, a parameter or a variant.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub decl: &'a Decl,
    pub ty: TypeId,
    pub default: Option<&'a Expr>,
    pub site: Site,
    /// It has nothing to say in this phase of the call.
    pub is_omitted: bool,
    /// It points to data that nothing says how to record.
    pub is_unfollowed: bool,
}

impl<'a> Source<'a> {
    fn new(decl: &'a Decl, ty: TypeId, default: Option<&'a Expr>, site: Site) -> Self {
        Self { decl, ty, default, site, is_omitted: false, is_unfollowed: false }
    }

    pub fn param(param: &'a Param, site: Site) -> Self {
        Self::new(&param.decl, param.ty, param.default.as_ref(), site)
    }
}

/// A struct's members, or a command's parameters.
#[derive(Default)]
pub(super) struct Members<'a> {
    pub rows: Vec<tables::Member>,
    /// Those that are recorded.
    pub fields: Vec<wire::Field>,
    pub placed: Vec<(Source<'a>, Position)>,
    pub size: u32,
}

impl<'a> Builder<'a> {
    pub(super) fn fields(&mut self, id: ClassId, site: Site) -> Result<Members<'a>> {
        let (api, class) = (self.api, &self.api[id]);
        let source = |field: &'a Field| Source {
            is_unfollowed: self.memory.is_some_and(|it| it.followed.misses_field(field)),
            ..Source::new(&field.decl, field.ty, field.default.as_ref(), self.inner(field.ty, site))
        };
        let sources: Vec<_> = class.fields.iter().map(source).collect();
        let is_union = TypeFacts::of(api, class.ty).is_union;
        let (mut placed, size) = self.place(&sources, &class.decl, is_union)?;
        self.omit(id, site, &mut placed)?;
        let mut all = Members { size, ..Members::default() };
        for (field, &member) in class.fields.iter().zip(&placed) {
            // An inherited field's formulas count the fields of the class that declares it.
            let inherited: Option<Vec<_>> = field.inherited_from.map(|origin| {
                let here = |it: &Field| placed.iter().find(|own| own.0.decl.name == it.decl.name);
                api[origin].fields.iter().filter_map(here).copied().collect()
            });
            self.add_member(&mut all, member, inherited.as_deref().unwrap_or(&placed))?;
            if all.rows.last().is_some_and(|row| row.drops) {
                self.note_ending(field.ty, &ShapeFacts::of(api, &field.decl, field.ty));
            }
        }
        Ok(all)
    }

    pub(super) fn variants(&mut self, id: UnionId) -> Result<Vec<wire::Field>> {
        let (union, site) = (&self.api[id], Site::default());
        let sources = union.variants.iter().map(|it| Source::new(&it.decl, it.ty, None, site));
        Ok(self.members(&sources.collect::<Vec<_>>(), &union.decl)?.fields)
    }

    pub(super) fn members(&mut self, sources: &[Source<'a>], owner: &Decl) -> Result<Members<'a>> {
        let (placed, size) = self.place(sources, owner, false)?;
        let mut all = Members { size, ..Members::default() };
        placed.iter().try_for_each(|&member| self.add_member(&mut all, member, &placed))?;
        Ok(Members { placed, ..all })
    }

    /// Gives each member its position, and the size of all together.
    fn place(
        &self,
        sources: &[Source<'a>],
        owner: &Decl,
        is_union: bool,
    ) -> Result<(Vec<(Source<'a>, Position)>, u32)> {
        let Some(memory) = self.memory else {
            return Ok((sources.iter().map(|&it| (it, Position::default())).collect(), 0));
        };
        sources.iter().try_for_each(|it| self.layout(it.ty, it.decl).map(drop))?;
        let members = sources.iter().map(|it| (it.decl, it.ty));
        let Some((positions, layout)) = memory.layouts.arrange(members, is_union) else {
            return self.refuse(owner, "this takes over 4 GiB");
        };
        Ok((sources.iter().copied().zip(positions).collect(), layout.size))
    }

    /// Leaves out the fields that have nothing to say at `site`.
    fn omit(&self, id: ClassId, site: Site, fields: &mut [(Source<'a>, Position)]) -> Result<()> {
        let (api, Some(memory)) = (self.api, self.memory) else { return Ok(()) };
        let facts: Vec<_> =
            fields.iter().map(|it| ShapeFacts::of(api, it.0.decl, it.0.ty)).collect();
        let chain = |facts: &ShapeFacts| facts.pointer.and_then(|it| it.chain);
        let (mut tags, mut named) = (Vec::new(), Vec::new());
        if site.phase == Phase::Room {
            let linked = links(api, &api[id].decl).map(|link| link.0);
            for header in linked.chain(facts.iter().filter_map(chain)) {
                tags.push(self.header(header)?.tag_offset);
            }
            for formula in
                facts.iter().filter(|it| it.is_written()).flat_map(|it| it.formulas_before())
            {
                Node::Expr(formula).walk(&mut |node| {
                    if let Node::Expr(&Expr { kind: ExprKind::Param(position), .. }) = node {
                        named.push(position);
                    }
                });
            }
        }
        for (at, ((source, position), facts)) in fields.iter_mut().zip(&facts).enumerate() {
            let is_class = matches!(api.shape(source.ty), Type::Class(_));
            let is_tag = facts.is_tag || (tags.contains(&position.offset) && !is_class);
            source.is_omitted = match site.phase {
                Phase::Room if named.contains(&at) => {
                    source.site.phase = Phase::Input;
                    false
                }
                Phase::Room if is_tag || facts.is_written() || chain(facts).is_some() => false,
                Phase::Room => !memory.reach.is_prepared(api, source.ty),
                Phase::Changes => !memory.reach.leads_to_output(api, source.ty, facts),
                Phase::Input | Phase::Output => false,
            };
            // The list of links stands for each link's pointer to the next.
            let size = self.layout(source.ty, source.decl)?.size;
            match site
                .next
                .and_then(|next| next.checked_sub(position.offset))
                .filter(|it| *it < size)
            {
                Some(next) if is_class => source.site.next = Some(next),
                Some(_) => source.is_omitted = true,
                None => {}
            }
        }
        Ok(())
    }

    /// Adds a row of the table and, if the member is recorded, a field of the schema.
    pub(super) fn add_member(
        &mut self,
        all: &mut Members<'a>,
        (source, position): (Source<'a>, Position),
        siblings: &[(Source<'a>, Position)],
    ) -> Result<()> {
        let (api, Source { decl, ty, default, site, .. }) = (self.api, source);
        let (facts, shape) = (MemberFacts::of(decl), ShapeFacts::of(api, decl, ty));
        let is_left_out = self.memory.is_some() && (source.is_omitted || !facts.is_recorded());
        let entry = match self.memory {
            None => self.entry(ty, Site { is_digest: facts.is_digest, ..site }, decl)?,
            Some(_) if source.is_omitted => self.entry(ty, Site::default(), decl)?,
            Some(_) if is_left_out => self.entry(ty, site, decl)?,
            Some(_) => {
                let is_after = matches!(site.phase, Phase::Output | Phase::Changes);
                let subject =
                    Subject { source, facts: &shape, scope: Scope { members: siblings, is_after } };
                self.check_member(subject, position)?;
                self.shaped(subject)?
            }
        };
        let is_userdata = |it: &&(Source, Position)| MemberFacts::of(it.0.decl).is_userdata;
        let is_callback = matches!(api.shape(ty), Type::Callback(_));
        let userdata = is_callback.then(|| siblings.iter().find(is_userdata)).flatten();
        let mut row = tables::Member {
            name: decl.name.clone(),
            offset: position.offset,
            bits: position.bits,
            ty: entry.row,
            is_inert: is_left_out,
            userdata: userdata.map(|it| it.1.offset),
            ..Default::default()
        };
        if !is_left_out {
            let is_unset = shape.selector.is_none() && self.has_unset_bytes(ty, site);
            row.varies = facts.varies || self.varies(ty) || is_unset;
            row.is_ignorable = facts.is_ignorable;
            (row.is_retained, row.is_unfollowed) = (facts.is_retained, source.is_unfollowed);
            (row.drops, row.drops_children) = (shape.drops, shape.drops_children);
            let labelled = shape.labels.and_then(|position| siblings.get(position));
            all.fields.push(wire::Field {
                default: default.and_then(|value| literal::of(api, value)),
                varies: row.varies,
                slot: facts.is_slot,
                labels: labelled.map(|it| it.0.decl.name.clone()),
                is_text: matches!(api.shape(ty), Type::Array { element, .. }
                    if matches!(api.shape(element), Type::Builtin(Builtin::Char))),
                ..wire::Field::new(&decl.name, entry.wire)
            });
        }
        all.rows.push(row);
        Ok(())
    }

    fn check_member(&self, subject: Subject<'_, 'a>, position: Position) -> Result<()> {
        let (api, Subject { source: Source { decl, ty, .. }, facts, scope }) = (self.api, subject);
        let is_whole = |it: Builtin| it.is_integer() || matches!(it, Builtin::Bool | Builtin::Char);
        let is_number = api.scalar(ty).is_some_and(is_whole) && handle_name(api, ty).is_none();
        let widths = 1..=8 * self.layout(ty, decl)?.size;
        let holds_handle = |&(it, _): &(Source<'a>, Position)| {
            handle_name(api, it.ty).is_some()
                || !ShapeFacts::of(api, it.decl, it.ty).holds.is_empty()
        };
        let is_address = facts.pointer.is_none()
            && pointee(api, ty).is_some_and(|(to, _)| handle_name(api, to).is_none());
        let needs_handle = facts.drops_children || (facts.drops && !is_address);
        let message = if position.bits.is_some_and(|it| !is_number || !widths.contains(&it.1)) {
            "a bit-field is an integer, with at least one bit and no more than its type has"
        } else if position.bits.is_some() && (facts.when.is_some() || !facts.holds.is_empty()) {
            "a bit-field cannot have `@when` or `@holds`"
        } else if needs_handle && self.handle_in(ty, facts).is_none() {
            "only a handle, a declared pointer to handles or an address can be dropped"
        } else if facts.labels.is_some_and(|at| !scope.members.get(at).is_some_and(holds_handle)) {
            "`@label` must name a handle"
        } else {
            return Ok(());
        };
        self.refuse(decl, message)
    }

    /// Whether a type, or what it points to, differs from run to run.
    pub(super) fn varies(&self, ty: TypeId) -> bool {
        let varies = |ty| TypeFacts::of(self.api, ty).varies;
        varies(ty) || matches!(self.api.shape(ty), Type::Pointer { to, .. } if varies(to))
    }
}
