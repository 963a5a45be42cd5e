//! Each recorded type twice over: as the schema states it, and as the run-time tables lay it out.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::layout::{Layout, Layouts};
use super::pointers::{Address, Pointers, Site, pointee};
use crate::generate::Error;
use crate::generate::model::Part;
use crate::generate::schema::{self, handle_name, wire};
use crate::generate::text::string_literal;
use crate::model::{Api, Builtin, CallbackId, Decl, Type, TypeId};

/// The name that dumps give an address.
const MEMORY: &str = "Memory";

/// One way to record a pointer: its row, and its variant's name and type.
type Form = (String, (String, wire::Type));

/// A type's positions in the table and in the schema.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub row: usize,
    pub wire: wire::TypeId,
}

/// A struct's members, or a command's parameters.
#[derive(Default)]
pub(super) struct Members {
    pub rows: Vec<String>,
    /// Those that are recorded.
    pub fields: Vec<wire::Field>,
    pub offsets: Vec<u32>,
    pub size: u32,
}

pub(super) struct Types<'a> {
    api: &'a Api,
    /// The cut-down model, which tells the types of what it observes by their Rust types.
    observer: Part<'a>,
    pub layouts: &'a Layouts,
    pub pointers: Pointers<'a>,
    known: FxHashMap<(TypeId, Site), Entry>,
    /// Types that have their entries and wait to be described, which keeps long chains off the stack.
    pending: Vec<(TypeId, Site, Entry, &'a Decl)>,
    pub rows: Vec<String>,
    pub wire: Vec<wire::Type>,
    /// The schema's types that many pointers share.
    common: Vec<wire::TypeId>,
    /// By name, each kind of handle and whether it is a pointer.
    pub kinds: IndexMap<&'a str, bool>,
    pub callbacks: IndexSet<CallbackId>,
    /// The Rust types by which the observer knows the elements behind pointers.
    pub observed: IndexSet<&'a str>,
}

impl<'a> Types<'a> {
    pub fn new(
        api: &'a Api,
        observer: Part<'a>,
        layouts: &'a Layouts,
        pointers: Pointers<'a>,
    ) -> Self {
        let (known, pending, rows, wire, common, kinds, callbacks, observed) = Default::default();
        Self {
            api,
            observer,
            layouts,
            pointers,
            known,
            pending,
            rows,
            wire,
            common,
            kinds,
            callbacks,
            observed,
        }
    }

    /// `user` is the declaration to blame for a type that C lacks.
    pub fn entry(&mut self, ty: TypeId, mut site: Site, user: &'a Decl) -> Result<Entry, Error> {
        let api = self.api;
        let is_named = handle_name(api, ty).is_some() || api.labels.values().any(|it| it.ty == ty);
        let ty = if is_named { ty } else { api.underlying(ty) };
        if pointee(api, ty).is_none() {
            let is_output = site.is_output && !self.layout(ty, user)?.is_data && !is_named;
            site = Site { is_output, ..Site::default() };
        }
        if let Some(&entry) = self.known.get(&(ty, site)) {
            return Ok(entry);
        }
        let entry = Entry { row: self.rows.len(), wire: self.add(wire::Type::Void) };
        self.rows.push(String::new());
        self.known.insert((ty, site), entry);
        self.pending.push((ty, site, entry, user));
        Ok(entry)
    }

    /// Describes the types that have been given entries, and all that those are built from.
    pub fn finish(&mut self) -> Result<(), Error> {
        while let Some((ty, site, entry, user)) = self.pending.pop() {
            let (shape, wire) = self.describe(ty, site, entry, user)?;
            self.rows[entry.row] = format!("Type({}, {shape})", self.layout(ty, user)?.size);
            self.wire[entry.wire.0 as usize] = wire;
        }
        Ok(())
    }

    fn layout(&self, ty: TypeId, user: &Decl) -> Result<Layout, Error> {
        let api = self.api;
        let (mut ty, mut user) = (ty, user);
        self.layouts.of(ty).ok_or_else(|| {
            while let Type::Class(id) = api.shape(ty)
                && let Some(field) =
                    api[id].fields.iter().find(|it| self.layouts.of(it.ty).is_none())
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
            let message =
                format!("C has nothing like a `{}` here; {advice}", api.types.spelling(ty));
            Error::unsupported(api, user.name_span, message)
        })
    }

    pub fn add(&mut self, ty: wire::Type) -> wire::TypeId {
        self.wire.push(ty);
        wire::TypeId(self.wire.len() as u32 - 1)
    }

    pub fn shared(&mut self, ty: wire::Type) -> wire::TypeId {
        let found = self.common.iter().copied().find(|id| self.wire[id.0 as usize] == ty);
        found.unwrap_or_else(|| {
            let id = self.add(ty);
            self.common.push(id);
            id
        })
    }

    pub fn members(
        &mut self,
        members: &[(&'a Decl, TypeId, Site)],
        owner: &Decl,
    ) -> Result<Members, Error> {
        members.iter().try_for_each(|&(decl, ty, _)| self.layout(ty, decl).map(drop))?;
        let too_large = || Error::unsupported(self.api, owner.name_span, "this takes over 4 GiB");
        let (offsets, layout) =
            self.layouts.arrange(members.iter().map(|it| it.1)).ok_or_else(too_large)?;
        let userdata = members.iter().position(|(decl, ..)| decl.annotations.has("userdata"));
        let mut all = Members { size: layout.size, ..Members::default() };
        for (&(decl, ty, site), &offset) in members.iter().zip(&offsets) {
            let (mut row, field) = self.member(decl, ty, site, offset)?;
            if let (Type::Callback(_), Some(position)) = (self.api.shape(ty), userdata) {
                row += &format!(".with_userdata({})", offsets[position]);
            }
            all.rows.push(row);
            all.fields.extend(field);
        }
        Ok(Members { offsets, ..all })
    }

    /// A row of the table and, unless the member is left out of records, a field of the schema.
    pub fn member(
        &mut self,
        decl: &'a Decl,
        ty: TypeId,
        site: Site,
        offset: u32,
    ) -> Result<(String, Option<wire::Field>), Error> {
        let (entry, has) = (self.entry(ty, site, decl)?, |name| decl.annotations.has(name));
        let row = format!("Member::new({}, {offset}, {})", string_literal(&decl.name), entry.row);
        if has("inert") || has("userdata") {
            return Ok((row + ".inert()", None));
        }
        let varies = has("varies") || self.varies(ty);
        let field =
            wire::Field { varies, slot: has("slot"), ..wire::Field::new(&decl.name, entry.wire) };
        let marks = [(varies, ".varying()"), (has("retained"), ".retained()")];
        Ok((marks.iter().filter(|mark| mark.0).fold(row, |row, mark| row + mark.1), Some(field)))
    }

    /// The position of the handle `ty`, which has this name.
    pub fn kind(&mut self, name: &'a str, ty: TypeId) -> usize {
        self.kinds.insert_full(name, matches!(self.api.shape(ty), Type::Pointer { .. })).0
    }

    /// Whether a type, or what it points to, is marked `@varies`.
    pub fn varies(&self, ty: TypeId) -> bool {
        self.pointers.is_marked(ty, "varies")
            || matches!(self.api.shape(ty), Type::Pointer { to, .. } if self.pointers.is_marked(to, "varies"))
    }

    fn describe(
        &mut self,
        ty: TypeId,
        site: Site,
        entry: Entry,
        user: &'a Decl,
    ) -> Result<(String, wire::Type), Error> {
        let api = self.api;
        let name = || api.types.name(ty).to_owned();
        let is_signed = api.scalar(ty).is_some_and(|it| it.is_integer() && !it.is_unsigned());
        let enumeration = format!("Enum {{ is_signed: {is_signed}, wire: {} }}", entry.wire.0);
        if let Some(name) = handle_name(api, ty) {
            let is_pointer = matches!(api.shape(ty), Type::Pointer { .. });
            if !is_pointer && !api.scalar(ty).is_some_and(Builtin::is_integer) {
                let message = format!("the handle `{name}` must be a pointer or an integer");
                return Err(Error::unsupported(api, user.name_span, message));
            }
            let kind = self.kind(name, ty);
            return Ok((format!("Handle({kind})"), wire::Type::Handle(name.to_owned())));
        }
        Ok(match api[ty] {
            Type::Pseudonym(_) => {
                let labels = api.labels.values().filter(|label| label.ty == ty);
                let entries = labels.map(|it| wire::Entry(it.decl.name.clone(), it.value as u64));
                (enumeration, wire::Type::Enum { name: name(), entries: entries.collect() })
            }
            Type::Callback(id) => {
                let function = self.add(wire::Type::Callback(name()));
                (
                    format!("Callback({})", self.callbacks.insert_full(id).0),
                    wire::Type::Optional(function),
                )
            }
            Type::Array { element, len } => {
                let element =
                    self.entry(element, self.pointers.inner(element, site.is_output), user)?;
                (
                    format!("Array {{ element: {}, len: {len} }}", element.row),
                    wire::Type::Array(element.wire, len),
                )
            }
            Type::Class(id) => {
                let fields = api[id].fields.iter();
                let fields =
                    fields.map(|it| (&it.decl, it.ty, self.pointers.inner(it.ty, site.is_output)));
                let Members { rows, fields, .. } =
                    self.members(&fields.collect::<Vec<_>>(), &api[id].decl)?;
                let shape = format!(
                    "Struct {{ name: {}, members: &{} }}",
                    string_literal(&name()),
                    list(&rows, 1)
                );
                (shape, wire::Type::Class { name: name(), fields })
            }
            Type::Pointer { to, is_const } => {
                let target = self.entry(to, self.pointers.inner(to, site.is_output), user)?;
                let (forms, mut variants): (Vec<_>, Vec<_>) =
                    self.forms(ty, (to, target), site, user)?.into_iter().unzip();
                let shape = format!(
                    "Pointer {{ to: {}, is_const: {is_const}, forms: &{} }}",
                    target.row,
                    list(&forms, 1)
                );
                if variants.len() == 1 {
                    return Ok((shape, variants.remove(0).1));
                }
                let variants =
                    variants.into_iter().map(|(name, ty)| wire::Field::new(name, self.add(ty)));
                (
                    shape,
                    wire::Type::Union {
                        name: api.types.spelling(ty),
                        variants: variants.collect(),
                    },
                )
            }
            other => {
                let shape = match other {
                    Type::Builtin(Builtin::Void) => "Void",
                    Type::Builtin(Builtin::Bool) => "Bool",
                    Type::Builtin(Builtin::Char) => "Char",
                    Type::Builtin(Builtin::F32 | Builtin::F64) => "Float",
                    Type::Builtin(_) if is_signed => "Signed",
                    Type::Builtin(_) => "Unsigned",
                    _ => &enumeration,
                };
                (shape.to_owned(), schema::scalar(api, ty).unwrap_or(wire::Type::Void))
            }
        })
    }

    fn forms(
        &mut self,
        ty: TypeId,
        (to, target): (TypeId, Entry),
        site: Site,
        user: &'a Decl,
    ) -> Result<Vec<Form>, Error> {
        let api = self.api;
        let is_number = |ty| api.scalar(ty).is_some() && handle_name(api, ty).is_none();
        let raw = |this: &mut Self, name: &str| {
            let (form, held) = match api.shape(to) {
                Type::Builtin(Builtin::Char) => ("Form::Text", wire::Type::String),
                _ if site.is_output => ("Form::Digest", wire::Type::Readback),
                _ => ("Form::Bytes", wire::Type::Bytes),
            };
            (form.to_owned(), (name.to_owned(), wire::Type::Optional(this.shared(held))))
        };
        let mut forms = Vec::new();
        if schema::is_byte(api, to) {
            forms.push(raw(self, ""));
        } else {
            forms.push(self.elements(to, target, ""));
            forms.extend(is_number(to).then(|| raw(self, "bytes")));
        }
        for view in self.pointers.views(pointee(api, ty).map_or(to, |(to, _)| to)) {
            if !is_number(view) && self.layouts.of(view).is_some() {
                let entry = self.entry(view, self.pointers.inner(view, site.is_output), user)?;
                forms.push(self.elements(view, entry, &api.types.spelling(view)));
            }
        }
        let memory = wire::Type::Handle(MEMORY.to_owned());
        if site.is_kept {
            let contents =
                self.entry(ty, Site { is_output: site.is_output, ..Site::default() }, user)?;
            let fields = [("address", self.shared(memory.clone())), ("contents", contents.wire)];
            let fields = fields.map(|(name, ty)| wire::Field::new(name, ty)).into();
            let kept = wire::Type::Class { name: "Kept".to_owned(), fields };
            forms.push((format!("Form::Kept({})", contents.row), ("kept".to_owned(), kept)));
        }
        let form = match site.address {
            Address::Never => return Ok(forms),
            Address::IfLent => "Form::Lent",
            Address::Always => "Form::Address",
        };
        forms.push((form.to_owned(), ("address".to_owned(), memory)));
        if site.address == Address::Always {
            forms.push(("Form::Number".to_owned(), ("number".to_owned(), wire::Type::Int(64))));
        }
        Ok(forms)
    }

    fn elements(&mut self, ty: TypeId, entry: Entry, name: &str) -> Form {
        let (program, selection) = self.observer;
        let form = if self.pointers.is_marked(ty, "partial") { "Partial" } else { "Elements" };
        let element = match selection.types.contains(&ty) {
            true => {
                let (position, _) = self.observed.insert_full(&program.types[ty].name);
                format!("observed::T{position}")
            }
            false => "None".to_owned(),
        };
        let row = format!("Form::{form}({}, {element})", entry.row);
        (row, (name.to_owned(), wire::Type::Pointer(entry.wire)))
    }
}

/// An array's literal, on one line if it is short, at `depth` levels of indentation.
pub(super) fn list(items: &[String], depth: usize) -> String {
    if items.iter().map(|item| item.len() + 2).sum::<usize>() <= 50 {
        return format!("[{}]", items.join(", "));
    }
    let indent = "    ".repeat(depth);
    format!("[\n{indent}    {},\n{indent}]", items.join(&format!(",\n{indent}    ")))
}
