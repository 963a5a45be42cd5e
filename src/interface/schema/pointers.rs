//! Pointers whose contents bodies observe. Each has a form for every way in which that can happen.

use super::types::Described;
use super::{Builder, Entry, Memory, wire};
use crate::interface::observed::{Address, Site};
use crate::interface::tables::{Form, Shape};
use crate::interface::{Result, TypeFacts, handle_name, is_byte, plain};
use crate::model::{Builtin, Decl, Type, TypeId};

/// The name that dumps give an address.
pub(super) const MEMORY: &str = "Memory";

/// One way to record a pointer, with the name and the type of its variant in the schema.
struct Way {
    form: Form,
    name: String,
    ty: wire::Type,
}

impl Way {
    fn new(form: Form, name: &str, ty: wire::Type) -> Self {
        Self { form, name: name.to_owned(), ty }
    }
}

impl<'a> Builder<'a> {
    pub(super) fn observed_pointer(
        &mut self,
        memory: &Memory<'_>,
        (ty, to, is_const): (TypeId, TypeId, bool),
        site: Site,
        user: &'a Decl,
    ) -> Result<Described> {
        let target = self.part(to, site, user)?;
        let mut ways = self.contents(memory, (to, target), site, user)?;
        ways.extend(self.addresses(ty, site, user)?);
        let forms = ways.iter().map(|way| way.form).collect();
        let shape = Shape::Pointer { to: target.row, is_const, forms };
        if ways.len() == 1 {
            return Ok((shape, ways.remove(0).ty));
        }
        let variants = ways.into_iter().map(|way| wire::Field::new(way.name, self.add(way.ty)));
        let variants = variants.collect();
        Ok((shape, wire::Type::Union { name: self.api.types.spelling(ty), variants }))
    }

    fn contents(
        &mut self,
        memory: &Memory<'_>,
        (to, target): (TypeId, Entry),
        site: Site,
        user: &'a Decl,
    ) -> Result<Vec<Way>> {
        let api = self.api;
        let is_number = |ty| api.scalar(ty).is_some() && handle_name(api, ty).is_none();
        let mut ways = Vec::new();
        if is_byte(api, to) {
            ways.push(self.raw(to, site, ""));
        } else {
            ways.push(self.elements(to, target, ""));
            ways.extend(is_number(to).then(|| self.raw(to, site, "bytes")));
        }
        for view in memory.observed.views(plain(api, to)) {
            if !is_number(view) && memory.layouts.of(view).is_some() {
                let entry = self.part(view, site, user)?;
                ways.push(self.elements(view, entry, &api.types.spelling(view)));
            }
        }
        Ok(ways)
    }

    fn raw(&mut self, to: TypeId, site: Site, name: &str) -> Way {
        let (form, held) = match self.api.shape(to) {
            Type::Builtin(Builtin::Char) => (Form::Text, wire::Type::String),
            _ if site.is_output() => (Form::Digest, wire::Type::Readback),
            _ => (Form::Bytes, wire::Type::Bytes),
        };
        Way::new(form, name, wire::Type::Optional(self.shared(held)))
    }

    fn elements(&self, ty: TypeId, entry: Entry, name: &str) -> Way {
        let (element, observed) = (entry.row, ty.index());
        let form = match TypeFacts::of(self.api, ty).is_partial {
            true => Form::Partial { element, observed },
            false => Form::Elements { element, observed },
        };
        Way::new(form, name, wire::Type::Pointer(entry.wire))
    }

    /// The ways that record where the pointer `ty` leads.
    fn addresses(&mut self, ty: TypeId, site: Site, user: &'a Decl) -> Result<Vec<Way>> {
        let (memory, mut ways) = (wire::Type::Handle(MEMORY.to_owned()), Vec::new());
        if site.is_kept {
            let plain = Site { phase: site.phase, ..Site::default() };
            let contents = self.entry(ty, plain, user)?;
            let fields = [("address", self.shared(memory.clone())), ("contents", contents.wire)];
            let fields = fields.map(|(name, ty)| wire::Field::new(name, ty)).into();
            let kept = wire::Type::Class { name: "Kept".to_owned(), fields };
            ways.push(Way::new(Form::Kept { contents: contents.row }, "kept", kept));
        }
        match site.address {
            Address::Never => {}
            Address::IfLent => ways.push(Way::new(Form::Lent, "address", memory)),
            Address::Always => ways.extend([
                Way::new(Form::Address, "address", memory),
                Way::new(Form::Number, "number", wire::Type::Int(64)),
            ]),
        }
        Ok(ways)
    }
}
