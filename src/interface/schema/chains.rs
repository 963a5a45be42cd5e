//! Chains of structs that a tag tells apart. One is recorded as a flat list, however long it is.

use std::collections::BTreeMap;

use super::members::Source;
use super::{Builder, Entry, wire};
use crate::interface::observed::{Phase, Site};
use crate::interface::shapes::{ShapeFacts, links};
use crate::interface::tables::{Chain, Link, Shape};
use crate::interface::{Result, TypeFacts};
use crate::model::{Builtin, Class, ClassId, Field, Type, TypeId};

/// How every link of a chain starts.
pub(super) struct Header<'a> {
    pub tag: &'a Field,
    pub tag_offset: u32,
    /// The offset of the pointer to the next link.
    next: u32,
}

impl<'a> Builder<'a> {
    pub(super) fn header(&self, id: ClassId) -> Result<Header<'a>> {
        let (api, class) = (self.api, &self.api[id]);
        self.layout(class.ty, &class.decl)?;
        let arranged = self.memory.and_then(|memory| memory.layouts.of_class(api, id));
        let fields = class.fields.iter().zip(arranged.unwrap_or_default().0);
        let find = |is_wanted: &dyn Fn(ShapeFacts) -> bool| {
            fields.clone().find(|(it, _)| is_wanted(ShapeFacts::of(api, &it.decl, it.ty)))
        };
        let next = find(&|facts| facts.pointer.is_some_and(|it| it.chain == Some(id)));
        let tag = find(&|facts| facts.is_tag).filter(|(field, position)| {
            position.bits.is_none() && api.scalar(field.ty).is_some_and(Builtin::is_integer)
        });
        let (Some((tag, position)), Some((_, next))) = (tag, next) else {
            let name = &class.decl.name;
            let message = format!("a header needs an integer `@tag` and a `@chain({name})` field");
            return self.refuse(&class.decl, message);
        };
        Ok(Header { tag, tag_offset: position.offset, next: next.offset })
    }

    /// A pointer to `to` that starts a chain of this header.
    pub(super) fn chain(
        &mut self,
        source: Source<'a>,
        (id, to): (ClassId, TypeId),
        phase: Phase,
    ) -> Result<Entry> {
        let key = (id, source.ty, phase);
        if let Some(&entry) = self.chains.get(&key) {
            return Ok(entry);
        }
        let (api, header) = (self.api, self.header(id)?);
        let tag = self.entry(header.tag.ty, Site::default(), &header.tag.decl)?.row;
        let (mut rows, mut ignored, mut variants) = (Vec::new(), Vec::new(), Vec::new());
        for (value, class) in self.links(id, &header)? {
            if TypeFacts::of(api, class.ty).is_inert {
                ignored.push(value);
                continue;
            }
            let site = Site { phase, next: Some(header.next), ..Site::default() };
            let entry = self.entry(class.ty, site, &class.decl)?;
            rows.push(Link { tag: value, ty: entry.row });
            variants.push(wire::Field::new(&class.decl.name, entry.wire));
        }
        let chain = Chain {
            to: self.entry(to, Site::default(), source.decl)?.row,
            is_const: matches!(api.shape(source.ty), Type::Pointer { is_const: true, .. }),
            tag,
            tag_offset: header.tag_offset,
            next: header.next,
            links: rows,
            ignored,
        };
        let link = self.add(wire::Type::Union { name: api[id].decl.name.clone(), variants });
        let entry = self.unnamed(8, Shape::Chain(chain), wire::Type::List(link));
        self.chains.insert(key, entry);
        Ok(entry)
    }

    /// The links of a header, by the bits of their tags.
    fn links(&self, id: ClassId, header: &Header) -> Result<BTreeMap<u64, &'a Class>> {
        let (api, mut found) = (self.api, BTreeMap::new());
        let least = self.layout(api[id].ty, &api[id].decl)?.size;
        let mask = u64::MAX >> (64 - 8 * self.layout(header.tag.ty, &header.tag.decl)?.size);
        for class in api.classes.values() {
            for (_, tag) in links(api, &class.decl).filter(|link| link.0 == id) {
                if self.layout(class.ty, &class.decl)?.size < least {
                    let message = format!("a link must start as `{}` does", api[id].decl.name);
                    return self.refuse(&class.decl, message);
                }
                if let Some(other) = found.insert(tag as u64 & mask, class) {
                    let message = format!("`{}` has the tag {tag} already", other.decl.name);
                    return self.refuse(&class.decl, message);
                }
            }
        }
        Ok(found)
    }
}
