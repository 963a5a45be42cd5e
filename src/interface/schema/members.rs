//! Fields, parameters and variants.

use super::{Builder, literal, wire};
use crate::interface::observed::Site;
use crate::interface::{MemberFacts, Result, TypeFacts, tables};
use crate::model::{ClassId, Decl, Expr, Param, Type, TypeId, UnionId};

/// A field, a parameter or a variant.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub decl: &'a Decl,
    pub ty: TypeId,
    pub default: Option<&'a Expr>,
    pub site: Site,
}

impl<'a> Source<'a> {
    pub fn param(param: &'a Param, site: Site) -> Self {
        Self { decl: &param.decl, ty: param.ty, default: param.default.as_ref(), site }
    }
}

/// A struct's members, or a command's parameters.
#[derive(Default)]
pub(super) struct Members {
    pub rows: Vec<tables::Member>,
    /// Those that are recorded.
    pub fields: Vec<wire::Field>,
    pub size: u32,
}

impl<'a> Builder<'a> {
    pub(super) fn fields(&mut self, id: ClassId, site: Site) -> Result<Members> {
        let class = &self.api[id];
        let sources = class.fields.iter().map(|field| Source {
            decl: &field.decl,
            ty: field.ty,
            default: field.default.as_ref(),
            site: self.inner(field.ty, site),
        });
        self.members(&sources.collect::<Vec<_>>(), &class.decl)
    }

    pub(super) fn variants(&mut self, id: UnionId) -> Result<Vec<wire::Field>> {
        let (union, site) = (&self.api[id], Site::default());
        let variants = union.variants.iter();
        let sources = variants.map(|it| Source { decl: &it.decl, ty: it.ty, default: None, site });
        Ok(self.members(&sources.collect::<Vec<_>>(), &union.decl)?.fields)
    }

    pub(super) fn members(&mut self, sources: &[Source<'a>], owner: &Decl) -> Result<Members> {
        let mut all = Members::default();
        let mut offsets = vec![0; sources.len()];
        if let Some(memory) = self.memory {
            sources.iter().try_for_each(|it| self.layout(it.ty, it.decl).map(drop))?;
            let Some(arranged) = memory.layouts.arrange(sources.iter().map(|it| it.ty)) else {
                return self.refuse(owner, "this takes over 4 GiB");
            };
            (offsets, all.size) = (arranged.0, arranged.1.size);
        }
        let userdata = sources.iter().position(|it| MemberFacts::of(it.decl).is_userdata);
        for (&source, &offset) in sources.iter().zip(&offsets) {
            let (mut row, field) = self.member(source, offset)?;
            if let Type::Callback(_) = self.api.shape(source.ty) {
                row.userdata = userdata.map(|position| offsets[position]);
            }
            all.rows.push(row);
            all.fields.extend(field);
        }
        Ok(all)
    }

    /// A row of the table and, unless the member is left out of records, a field of the schema.
    pub(super) fn member(
        &mut self,
        Source { decl, ty, default, site }: Source<'a>,
        offset: u32,
    ) -> Result<(tables::Member, Option<wire::Field>)> {
        let facts = MemberFacts::of(decl);
        let site = Site { is_digest: facts.is_digest && self.memory.is_none(), ..site };
        let entry = self.entry(ty, site, decl)?;
        let name = decl.name.clone();
        let row = tables::Member { name, offset, ty: entry.row, ..Default::default() };
        if self.memory.is_some() && !facts.is_recorded() {
            return Ok((tables::Member { is_inert: true, ..row }, None));
        }
        let field = wire::Field {
            default: default.and_then(|value| literal::of(self.api, value)),
            varies: facts.varies || self.varies(ty),
            slot: facts.is_slot,
            ..wire::Field::new(&decl.name, entry.wire)
        };
        let row = tables::Member { varies: field.varies, is_retained: facts.is_retained, ..row };
        Ok((row, Some(field)))
    }

    /// Whether a type, or what it points to, differs from run to run.
    pub(super) fn varies(&self, ty: TypeId) -> bool {
        let varies = |ty| TypeFacts::of(self.api, ty).varies;
        varies(ty) || matches!(self.api.shape(ty), Type::Pointer { to, .. } if varies(to))
    }
}
