//! Each recorded type twice over: as the schema states it, and as the tables lay it out.

use super::{Builder, Entry, wire};
use crate::interface::layout::Layout;
use crate::interface::observed::{Phase, Site};
use crate::interface::tables::{self, Shape};
use crate::interface::{Result, TypeFacts, handle_name, is_byte, is_signed, pointee, refusal};
use crate::model::{Api, Builtin, Decl, Type, TypeId};

/// One type, in the tables and in the schema.
pub(super) type Described = (Shape, wire::Type);

impl<'a> Builder<'a> {
    /// `user` is the declaration to blame for a type that cannot be recorded.
    pub(super) fn entry(&mut self, ty: TypeId, mut site: Site, user: &'a Decl) -> Result<Entry> {
        let api = self.api;
        let has_labels = || self.memory.is_some() && api.labels.values().any(|it| it.ty == ty);
        let is_named = handle_name(api, ty).is_some() || has_labels();
        let ty = if is_named { ty } else { api.underlying(ty) };
        if self.memory.is_some() && pointee(api, ty).is_none() {
            let layout = self.layout(ty, user)?;
            let is_aggregate = matches!(api[ty], Type::Class(_) | Type::Array { .. });
            let is_uniform = layout.is_data && !layout.has_slack;
            site = match site.phase {
                _ if !is_aggregate => Site::default(),
                Phase::Output if is_uniform => Site::default(),
                phase => Site { phase, next: site.next, ..Site::default() },
            };
        }
        if let Some(&entry) = self.known.get(&(ty, site)) {
            return Ok(entry);
        }
        let entry = Entry { row: self.tables.types.len(), wire: self.add(wire::Type::Void) };
        self.tables.types.push(tables::Type::default());
        self.known.insert((ty, site), entry);
        self.pending.push((ty, site, entry, user));
        Ok(entry)
    }

    /// Describes the types that have been given entries, and all that those are built from.
    pub(super) fn describe_pending(&mut self) -> Result<()> {
        while let Some((ty, site, entry, user)) = self.pending.pop() {
            let size = self.layout(ty, user)?.size;
            let (shape, wire) = self.describe(ty, site, entry, user)?;
            self.tables.types[entry.row] = tables::Type { size, shape };
            self.wire.types[entry.wire.0 as usize] = wire;
        }
        Ok(())
    }

    /// How C lays a type out. A value that is not in memory takes no room.
    pub(super) fn layout(&self, ty: TypeId, user: &Decl) -> Result<Layout> {
        let Some(memory) = self.memory else { return Ok(Layout::EMPTY) };
        let (api, layouts, mut ty, mut user) = (self.api, &memory.layouts, ty, user);
        layouts.of(ty).ok_or_else(|| {
            while let Type::Class(id) = api.shape(ty)
                && let Some(field) = api[id].fields.iter().find(|it| layouts.of(it.ty).is_none())
            {
                (ty, user) = (field.ty, &field.decl);
            }
            let advice = match api.shape(ty) {
                Type::Builtin(Builtin::String) => {
                    "use a `const char*`, and read it with `as!string(...)`"
                }
                Type::Slice(_) => "use a pointer and a count, and `read(pointer[0:count])`",
                _ => "use numbers, enums, pointers, callbacks, and arrays and classes of those",
            };
            let spelling = api.types.spelling(ty);
            let message = format!("C has nothing like a `{spelling}` here; {advice}");
            refusal(api, user.name_span, message)
        })
    }

    /// The site of a field or an element of something at `outer`.
    pub(super) fn inner(&self, ty: TypeId, outer: Site) -> Site {
        self.memory.map_or(Site::default(), |memory| memory.observed.inner(ty, outer.phase))
    }

    /// The entry of what something at `outer` holds.
    pub(super) fn part(&mut self, ty: TypeId, outer: Site, user: &'a Decl) -> Result<Entry> {
        self.entry(ty, self.inner(ty, outer), user)
    }

    /// An entry that only one member has.
    pub(super) fn unnamed(&mut self, size: u32, shape: Shape, wire: wire::Type) -> Entry {
        self.tables.types.push(tables::Type { size, shape });
        Entry { row: self.tables.types.len() - 1, wire: self.add(wire) }
    }

    /// The position of the handle that `ty` is.
    pub(super) fn kind(&mut self, ty: TypeId) -> usize {
        let (api, ty) = (self.api, self.api.handle_type(ty).unwrap_or(ty));
        let size = self.memory.and_then(|it| it.layouts.of(ty)).map_or(8, |it| it.size.clamp(1, 8));
        let entry = self.kinds.entry(ty);
        let position = entry.index();
        entry.or_insert_with(|| tables::Kind {
            ty,
            name: api.types.name(ty).to_owned(),
            is_pointer: matches!(api.shape(ty), Type::Pointer { .. }),
            null: TypeFacts::of(api, ty).null.unwrap_or(0) as u64 & (u64::MAX >> (64 - 8 * size)),
            is_dropped: false,
            is_counted: false,
            scope: None,
            is_parent: false,
            parent: None,
            ended: None,
        });
        position
    }

    fn describe(
        &mut self,
        ty: TypeId,
        site: Site,
        entry: Entry,
        user: &'a Decl,
    ) -> Result<Described> {
        let api = self.api;
        let name = || api.types.name(ty).to_owned();
        if let Some(name) = handle_name(api, ty).filter(|_| !site.is_digest) {
            return self.handle(name, ty, user);
        }
        Ok(match (api[ty], self.memory) {
            _ if site.is_digest => (Shape::Void, self.digest(ty, site, user)?),
            (Type::Callback(id), Some(_)) => {
                let function = self.add(wire::Type::Callback(name()));
                let callback = self.callbacks.insert_full(id).0;
                (Shape::Callback { callback }, wire::Type::Optional(function))
            }
            (Type::Pointer { to, is_const }, Some(memory)) => {
                self.observed_pointer(memory, (ty, to, is_const), site, user)?
            }
            (Type::Array { element, len }, _) => {
                let element = self.part(element, site, user)?;
                (Shape::Array { element: element.row, len }, wire::Type::Array(element.wire, len))
            }
            (Type::Class(id), Some(_)) if TypeFacts::of(api, ty).is_union => {
                self.plain_union(id)?
            }
            (Type::Class(id), _) => {
                let members = self.fields(id, site)?;
                let shape = Shape::Struct { name: name(), members: members.rows };
                (shape, wire::Type::Class { name: name(), fields: members.fields })
            }
            _ if let Some(scalar) = scalar(api, ty) => (scalar_shape(api, ty, entry), scalar),
            _ => (Shape::Void, self.container(ty, user)?),
        })
    }

    fn handle(&mut self, name: &'a str, ty: TypeId, user: &Decl) -> Result<Described> {
        let is_pointer = matches!(self.api.shape(ty), Type::Pointer { .. });
        let is_integer = self.api.scalar(ty).is_some_and(Builtin::is_integer);
        if self.memory.is_some() && !is_pointer && !is_integer {
            return self
                .refuse(user, format!("the handle `{name}` must be a pointer or an integer"));
        }
        let kind = self.kind(ty);
        if is_pointer && self.kinds[kind].null != 0 {
            return self.refuse(user, format!("`{name}` is a pointer, so it cannot have `@null`"));
        }
        Ok((Shape::Handle { kind }, wire::Type::Handle(name.to_owned())))
    }

    fn digest(&mut self, ty: TypeId, site: Site, user: &'a Decl) -> Result<wire::Type> {
        match self.api[ty] {
            Type::Optional(to) | Type::Reference(to) => {
                Ok(wire::Type::Optional(self.entry(to, site, user)?.wire))
            }
            Type::Slice(element) if is_byte(self.api, element) => Ok(wire::Type::Readback),
            _ => self.refuse(user, "`@digest` belongs on a `u8[]`"),
        }
    }

    /// What only a library that passes values has.
    fn container(&mut self, ty: TypeId, user: &'a Decl) -> Result<wire::Type> {
        let (api, site) = (self.api, Site::default());
        let name = api.types.name(ty).to_owned();
        let mut part = |ty| self.entry(ty, site, user).map(|entry| entry.wire);
        Ok(match api[ty] {
            Type::Optional(to) | Type::Reference(to) => wire::Type::Optional(part(to)?),
            Type::Slice(element) if is_byte(api, element) => wire::Type::Bytes,
            Type::Slice(element) => wire::Type::List(part(element)?),
            Type::Pointer { to, .. } => wire::Type::Pointer(part(to)?),
            Type::Map { key, value, .. } => wire::Type::Map(part(key)?, part(value)?),
            Type::Callback(_) => wire::Type::Callback(name),
            Type::Union(id) => wire::Type::Union { name, variants: self.variants(id)? },
            _ => return self.refuse(user, format!("a value of type `{name}` cannot be recorded")),
        })
    }
}

/// How an enum, a pseudonym with labels or a builtin is recorded.
fn scalar(api: &Api, ty: TypeId) -> Option<wire::Type> {
    let name = || api.types.name(ty).to_owned();
    let entry = |decl: &Decl, value: i128| wire::Entry(decl.name.clone(), value as u64);
    Some(match api[ty] {
        Type::Enum(id) => {
            let entries = api[id].entries.iter().map(|it| entry(&it.decl, it.value)).collect();
            match api[id].is_bitfield {
                true => wire::Type::Flags { name: name(), entries },
                false => wire::Type::Enum { name: name(), entries },
            }
        }
        Type::Pseudonym(_) => {
            let labels = api.labels.values().filter(|label| label.ty == ty);
            let entries = labels.map(|it| entry(&it.decl, it.value)).collect();
            wire::Type::Enum { name: name(), entries }
        }
        Type::Builtin(Builtin::Void) => wire::Type::Void,
        Type::Builtin(Builtin::Bool) => wire::Type::Bool,
        Type::Builtin(Builtin::Char) => wire::Type::Uint(8),
        Type::Builtin(Builtin::String) => wire::Type::String,
        Type::Builtin(Builtin::F32) => wire::Type::F32,
        Type::Builtin(Builtin::F64) => wire::Type::F64,
        Type::Builtin(builtin) if let Some(bits) = builtin.integer_bits() => {
            match builtin.is_unsigned() {
                true => wire::Type::Uint(bits as u8),
                false => wire::Type::Int(bits as u8),
            }
        }
        _ => return None,
    })
}

fn scalar_shape(api: &Api, ty: TypeId, entry: Entry) -> Shape {
    let is_signed = is_signed(api, ty);
    match api[ty] {
        Type::Builtin(Builtin::Void | Builtin::String) => Shape::Void,
        Type::Builtin(Builtin::Bool) => Shape::Bool,
        Type::Builtin(Builtin::Char) => Shape::Char,
        Type::Builtin(Builtin::F32 | Builtin::F64) => Shape::Float,
        Type::Builtin(_) if is_signed => Shape::Signed,
        Type::Builtin(_) => Shape::Unsigned,
        _ => Shape::Enum { is_signed, wire: entry.wire.0 },
    }
}
