//! C's declarations as items.

use std::collections::VecDeque;

use clang::{Entity, EntityKind, Linkage, Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::{is_function, is_incomplete, scalar, tag_of, void_typedef};
use super::{IsChosen, constants};
use crate::import::declarations::{
    Entry, Enum, Item, Kind, Mark, Measured, Member, Record, Ty, Value,
};
use crate::import::names::{Scope, is_name, is_type_name};
use crate::model::{Builtin, Known};

/// What C programs add to an enum so that it has 32 bits.
const WIDENER: i128 = 0x7FFF_FFFF;

#[derive(Default)]
pub struct Translator<'tu> {
    pub names: Scope,
    /// The name of each typedef, struct, union and enum, by its first declaration.
    pub(super) type_names: FxHashMap<Entity<'tu>, String>,
    /// By the name of a typedef, the `static const` variables of that type.
    typed_constants: FxHashMap<String, Vec<Entry>>,
    requested: FxHashSet<String>,
    pending: VecDeque<(String, Entity<'tu>)>,
    pub(super) items: Vec<Item>,
}

impl<'tu> Translator<'tu> {
    /// Names the types. Tags have a namespace of their own in C, so they give way to all else.
    pub fn new(entities: &[Entity<'tu>]) -> Self {
        let mut this = Self::default();
        let of_kind = |kind| entities.iter().copied().filter(move |it| it.get_kind() == kind);
        let entries = of_kind(EntityKind::EnumDecl).flat_map(|it| it.get_children());
        let values = of_kind(EntityKind::FunctionDecl).chain(of_kind(EntityKind::VarDecl));
        for name in values.chain(entries).filter_map(|it| it.get_name()) {
            this.names.reserve(&name);
        }
        let mut pointed = Vec::new();
        for typedef in
            of_kind(EntityKind::TypedefDecl).filter(|it| it.get_canonical_entity() == *it)
        {
            let Some(target) = typedef.get_typedef_underlying_type() else { continue };
            let name = this.names.claim(&typedef.get_name().unwrap_or_default(), is_type_name);
            if let Some(tag) = tag_of(target) {
                this.type_names.entry(tag).or_insert_with(|| name.clone());
            }
            let opaque = target.get_pointee_type().filter(|it| is_incomplete(*it));
            pointed.extend(opaque.and_then(tag_of).map(|tag| (tag, name.clone())));
            this.type_names.insert(typedef, name);
        }
        for (tag, name) in pointed {
            this.type_names.entry(tag).or_insert(name);
        }
        for (typedef, entry) in of_kind(EntityKind::VarDecl).filter_map(typed_constant) {
            this.typed_constants.entry(typedef).or_default().push(entry);
        }
        this
    }

    pub fn items(mut self, entities: &[Entity<'tu>], is_chosen: IsChosen<'_>) -> Vec<Item> {
        let (mut chosen, mut seen) = (FxHashSet::default(), FxHashSet::default());
        for &entity in entities.iter().filter(|it| it.is_declaration()) {
            let name = entity.get_name().filter(|it| !it.contains(' '));
            let is_wanted = name.as_ref().is_some_and(|name| is_chosen(entity, name));
            match (entity.get_kind(), name) {
                (EntityKind::EnumDecl, name) => {
                    chosen.extend(self.choose_enum(entity, name, is_chosen))
                }
                (EntityKind::FunctionDecl | EntityKind::VarDecl, Some(name)) => {
                    let name = symbol(entity).unwrap_or(name);
                    if is_chosen(entity, &name) && seen.insert(name.clone()) {
                        chosen.insert(self.value(entity, name));
                    }
                }
                (EntityKind::TypedefDecl | EntityKind::StructDecl | EntityKind::UnionDecl, _)
                    if is_wanted =>
                {
                    if let Some(Ty::Named(name)) = entity.get_type().map(|it| self.declared(it, ""))
                    {
                        chosen.insert(name);
                    }
                }
                _ => {}
            }
            while let Some((name, entity)) = self.pending.pop_front() {
                let item = self.type_item(name, entity);
                self.items.push(item);
            }
        }
        self.items.iter_mut().for_each(|item| item.is_chosen |= chosen.contains(&item.name));
        self.items
    }

    /// Has the type of this name written, unless it already is.
    pub(super) fn request(&mut self, name: String, entity: Entity<'tu>) -> Ty {
        if self.requested.insert(name.clone()) {
            self.pending.push_back((name.clone(), entity));
        }
        Ty::Named(name)
    }

    /// An enum that has no name only declares constants.
    fn choose_enum(
        &mut self,
        entity: Entity<'tu>,
        name: Option<String>,
        is_chosen: IsChosen<'_>,
    ) -> Option<String> {
        let mut entries = entries(entity);
        entries.retain(|entry| is_chosen(entity, &entry.name));
        if name.is_none() && !self.type_names.contains_key(&entity.get_canonical_entity()) {
            self.items.extend(entries.into_iter().map(|Entry { name, value }| {
                let kind = Kind::Constant(Value::Int { value, is_hex: false });
                Item { is_chosen: true, ..Item::new(name, kind) }
            }));
            return None;
        }
        // Where names are not all chosen by default, choosing an entry chooses its enum.
        let own_name = self.type_names.get(&entity.get_canonical_entity()).cloned().or(name)?;
        let is_wanted =
            is_chosen(entity, &own_name) || (!entries.is_empty() && !is_chosen(entity, ""));
        is_wanted.then(|| Some(self.declared(entity.get_type()?, "").to_string()))?
    }

    /// Adds a function or a variable. Returns the name of the item that holds it.
    fn value(&mut self, entity: Entity<'tu>, name: String) -> String {
        let left_out = |reason: &str| Kind::LeftOut(reason.to_owned());
        let kind = match entity.get_type() {
            _ if !is_name(&name) => left_out("a description cannot spell its name"),
            Some(ty) if entity.get_kind() == EntityKind::VarDecl => {
                if let Some((typedef, _)) = typed_constant(entity)
                    && self.flags(&typedef, ty).is_some()
                {
                    return self.declared(ty, "").to_string();
                }
                let is_constant = ty.get_canonical_type().is_const_qualified();
                let value = is_constant.then(|| constants::number(entity, false)).flatten();
                value.unwrap_or_else(|| left_out("it is a variable"))
            }
            Some(ty) if entity.get_linkage() == Some(Linkage::External) => {
                match self.signature(ty, Some(entity), &name) {
                    Ok(signature) => Kind::Function(signature),
                    Err(reason) => Kind::Undescribed(reason.to_owned()),
                }
            }
            _ => left_out("it is compiled into the program, and the library does not have it"),
        };
        self.items.push(Item::new(&name, kind));
        name
    }

    fn type_item(&mut self, name: String, entity: Entity<'tu>) -> Item {
        if let Some(target) = entity.get_typedef_underlying_type() {
            return self.typedef(name, entity, target);
        }
        let Some((definition, ty)) = entity.get_definition().zip(entity.get_type()) else {
            return Item::opaque(name, Known::Handle);
        };
        match definition.get_enum_underlying_type().and_then(scalar) {
            Some(base) => {
                let entries = entries(definition);
                let is_flags = are_flags(&name, &entries);
                Item::new(name, Kind::Enum(Enum { base, is_flags, entries }))
            }
            None => self.record(name, definition, ty),
        }
    }

    /// Whatever an overlay might want to call a handle gets a type of its own.
    fn typedef(&mut self, name: String, entity: Entity<'tu>, target: Type<'tu>) -> Item {
        let (canonical, pointee) = (target.get_canonical_type(), target.get_pointee_type());
        if let Some(function) =
            [Some(target), pointee].into_iter().flatten().find(|it| is_function(*it))
            && !function
                .get_declaration()
                .is_some_and(|it| it.get_kind() == EntityKind::TypedefDecl)
        {
            return self.callback(name, function, Some(entity));
        }
        if let Some(flags) = entity.get_type().and_then(|ty| self.flags(&entity.get_name()?, ty)) {
            return Item::new(name, Kind::Enum(flags));
        }
        if let Some(opaque) = self.opaque_void(pointee.unwrap_or(target)) {
            return Item::new(name, Kind::Alias(opaque));
        }
        if entity.get_type().and_then(void_typedef).is_some() {
            return Item::opaque(name, Known::Unsure);
        }
        let ty = self.declared(target, &format!("{name}_target"));
        let behind = canonical.get_pointee_type().filter(|it| !is_incomplete(*it));
        match behind.map(|it| (it.get_kind(), it.is_const_qualified())) {
            Some((TypeKind::Void, false)) => Item::opaque(name, Known::Unsure),
            Some((TypeKind::Record, _)) => Item::new(name, Kind::Pseudonym(ty)),
            _ if canonical.is_integer() && canonical.get_sizeof().is_ok_and(|it| it > 1) => {
                Item::new(name, Kind::Pseudonym(ty))
            }
            _ => Item::new(name, Kind::Alias(ty)),
        }
    }

    /// The flags that `static const` variables give an integer's typedef.
    fn flags(&self, typedef: &str, ty: Type<'tu>) -> Option<Enum> {
        let entries = self.typed_constants.get(typedef)?;
        let target = ty.get_declaration()?.get_typedef_underlying_type()?.get_display_name();
        let base = scalar(ty).filter(|it| it.is_sized_integer())?;
        are_flags(&format!("{typedef} {target}"), entries).then(|| Enum {
            base,
            is_flags: true,
            entries: entries.clone(),
        })
    }

    fn record(&mut self, name: String, definition: Entity<'tu>, ty: Type<'tu>) -> Item {
        let (mut fields, mut starts, mut names) = (Vec::new(), Vec::new(), Scope::default());
        let mut marks = Vec::new();
        marks.extend((definition.get_kind() == EntityKind::UnionDecl).then(|| Known::Union.into()));
        for (position, field) in ty.get_fields().unwrap_or_default().into_iter().enumerate() {
            let (width, own_name) =
                (field.get_bit_field_width(), field.get_name().filter(|it| !it.contains(' ')));
            let Some(ty) = field.get_type().filter(|_| width != Some(0)) else { continue };
            let is_padding = width.is_some() && own_name.is_none();
            let own_name = own_name.unwrap_or_else(|| format!("unnamed{}", position + 1));
            let ty = self.member_type(ty, Some(field), &format!("{name}_{own_name}"));
            if matches!(ty, Ty::Array { len: 0, .. }) {
                marks.push(Known::Partial.into());
            }
            let mut member = Member::new(names.claim(&own_name, is_name), ty);
            member.marks.extend(width.map(|width| Mark::new(Known::Bits, [width])));
            member.marks.extend(is_padding.then(|| Known::Inert.into()));
            fields.push(member);
            starts.push(field.get_offset_of_field().map_or(u64::MAX, |bit| bit as u64));
        }
        let size = ty.get_sizeof().map_or(u64::MAX, |size| size as u64);
        let record = Record { fields, measured: Some(Measured { size, starts }) };
        Item { marks, ..Item::new(name, Kind::Record(record)) }
    }
}

/// The name that an `asm` label gives a function for the linker.
fn symbol(function: Entity<'_>) -> Option<String> {
    let mut children = function.get_children().into_iter();
    children.find(|it| it.get_kind() == EntityKind::AsmLabelAttr)?.get_name()
}

fn entries(definition: Entity<'_>) -> Vec<Entry> {
    let base = definition.get_enum_underlying_type().and_then(scalar);
    let entry = |it: &Entity<'_>| {
        let ((signed, unsigned), name) = (it.get_enum_constant_value()?, it.get_name()?);
        let value =
            if base.is_some_and(Builtin::is_unsigned) { unsigned.into() } else { signed.into() };
        let name = if is_name(&name) { name } else { Scope::default().claim(&name, is_name) };
        Some(Entry { name, value })
    };
    definition.get_children().iter().filter_map(entry).collect()
}

/// A `static const` integer as an entry, after the name of its typedef.
fn typed_constant(variable: Entity<'_>) -> Option<(String, Entry)> {
    let ty = variable.get_type().filter(|it| it.is_const_qualified())?;
    let name = variable.get_name().filter(|it| is_name(it))?;
    Some((ty.get_typedef_name()?, Entry { name, value: constants::integer(variable)? }))
}

/// Guesses whether an enum is a set of flags. That only decides how its values are shown.
fn are_flags(name: &str, entries: &[Entry]) -> bool {
    let values = || entries.iter().map(|entry| entry.value).filter(|value| *value != WIDENER);
    let bits = values().filter(|value| value.count_ones() == 1).fold(0, |all, bit| all | bit);
    let combined = values().filter(|value| value.count_ones() > 1).count() as u32;
    let is_sparse = bits.count_ones() >= 3 && 3 * combined < bits.count_ones();
    values().all(|value| value & !bits == 0) && (is_sparse || name.to_lowercase().contains("flag"))
}
