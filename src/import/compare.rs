//! Compares a description with the declarations of its header.
//!
//! A hand-written description may name types and fields as it likes. So those are paired by name
//! where they can be, and otherwise by where they stand.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Imported;
use crate::diagnostic::{Code, Diagnostic};
use crate::interface::layout::{Layouts, Position};
use crate::interface::{CommandFacts, TypeFacts};
use crate::model::{
    Api, Builtin, CallbackId, ClassId, Constant, Decl, Field, Known, Param, Type, TypeId,
};

/// The description, or the header.
struct Side<'a> {
    api: &'a Api,
    layouts: Layouts,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Pair {
    Classes(ClassId, ClassId),
    Callbacks(CallbackId, CallbackId),
}

/// That of a command or a callback.
struct Signature<'a> {
    params: &'a [Param],
    result: TypeId,
}

struct Comparison<'a> {
    ours: Side<'a>,
    theirs: Side<'a>,
    seen: FxHashSet<Pair>,
    pending: Vec<Pair>,
    found: Vec<Diagnostic>,
}

/// The names under which the header may have something to compare.
pub fn declared_names(api: &Api) -> FxHashSet<&str> {
    let commands = api.commands().map(|(_, it)| &it.decl);
    let decls = commands
        .chain(named_types(api).map(|(decl, _)| decl))
        .chain(values(api).map(|(decl, _)| decl));
    decls.map(|decl| decl.name.as_str()).collect()
}

pub fn first_bit(position: &Position) -> u64 {
    8 * u64::from(position.offset) + position.bits.map_or(0, |bits| u64::from(bits.0))
}

pub fn differences(api: &Api, header: &Api, imported: &Imported) -> Vec<Diagnostic> {
    let [ours, theirs] = [api, header].map(|api| Side { api, layouts: Layouts::new(api) });
    let mut this = Comparison {
        ours,
        theirs,
        seen: Default::default(),
        pending: Default::default(),
        found: Default::default(),
    };
    let omitted: FxHashMap<_, _> = imported.omissions().map(|it| (it.name, it.reason)).collect();

    let functions: FxHashMap<_, _> = header.commands().map(|(_, it)| (&it.decl.name, it)).collect();
    for (_, command) in api.commands() {
        let (decl, name) = (&command.decl, &command.decl.name);
        match (omitted.get(name.as_str()), functions.get(name)) {
            _ if CommandFacts::of(api, decl).is_synthetic => {}
            (Some(_), _) if decl.annotations.has(Known::Undescribed) => {}
            (Some(reason), _) => {
                this.report(decl, format!("`{name}` cannot be described: {reason}"))
            }
            (_, None) => this.report(decl, format!("the header has no function `{name}`")),
            _ if decl.annotations.has(Known::Undescribed) => {}
            (_, Some(it)) => {
                let [ours, theirs] =
                    [command, *it].map(|it| Signature { params: &it.params, result: it.result });
                this.signature(decl, ours, theirs);
            }
        }
    }
    let types: FxHashMap<_, _> = named_types(header).map(|(decl, ty)| (&decl.name, ty)).collect();
    for (decl, ty) in named_types(api) {
        let name = &decl.name;
        match (omitted.get(name.as_str()), types.get(name)) {
            (Some(reason), _) if matches!(api[ty], Type::Class(_)) => {
                this.report(decl, format!("`{name}` cannot be described: {reason}"));
            }
            // An opaque struct's name stands for its pointer only in what was imported.
            (_, Some(&theirs))
                if header.handle_type(theirs).is_some() && !this.ours.is_word(ty) => {}
            (_, Some(&theirs)) => this.typed(decl, &format!("`{name}`"), ty, theirs),
            _ => {}
        }
    }
    let constants: FxHashMap<_, _> = values(header).map(|(decl, it)| (&decl.name, it)).collect();
    for (decl, ours) in values(api) {
        if let Some(&theirs) = constants.get(&decl.name).filter(|it| !is_same_value(ours, **it)) {
            let (name, ours, theirs) = (&decl.name, shown(ours), shown(theirs));
            this.report(decl, format!("`{name}` is {ours}, but {theirs} in the header"));
        }
    }
    while let Some(pair) = this.pending.pop() {
        match pair {
            Pair::Classes(ours, theirs) => this.classes(ours, theirs),
            Pair::Callbacks(ours, theirs) => {
                let decl = &api[ours].decl;
                let [ours, theirs] = [&api[ours], &header[theirs]]
                    .map(|it| Signature { params: &it.params, result: it.result });
                this.signature(decl, ours, theirs);
            }
        }
    }
    this.found
}

impl Comparison<'_> {
    fn report(&mut self, decl: &Decl, message: String) {
        self.found.push(Diagnostic::error(Code::HEADER_DIFFERS, decl.name_span, message));
    }

    fn signature(&mut self, decl: &Decl, ours: Signature<'_>, theirs: Signature<'_>) {
        let (name, count, other_count) = (&decl.name, ours.params.len(), theirs.params.len());
        if count != other_count {
            let message =
                format!("`{name}` has {count} parameters, but {other_count} in the header");
            return self.report(decl, message);
        }
        self.typed(decl, &format!("the result of `{name}`"), ours.result, theirs.result);
        for (param, other) in ours.params.iter().zip(theirs.params) {
            let what = format!("`{}`", param.decl.name);
            match (self.ours.api.shape(param.ty), self.theirs.api.shape(other.ty)) {
                (Type::Array { element, .. }, Type::Pointer { to, .. })
                    if self.points_alike(element, to) => {}
                _ => self.typed(&param.decl, &what, param.ty, other.ty),
            }
        }
    }

    fn typed(&mut self, decl: &Decl, what: &str, ours: TypeId, theirs: TypeId) {
        if !self.agree(ours, theirs) {
            let (ours, theirs) = (self.ours.spelling(ours), self.theirs.spelling(theirs));
            self.report(decl, format!("{what} is {ours}, but {theirs} in the header"));
        }
    }

    /// Two classes or two callbacks are compared later, so that a difference is shown inside them.
    fn agree(&mut self, ours: TypeId, theirs: TypeId) -> bool {
        let (api, header) = (self.ours.api, self.theirs.api);
        let is_same_size = self.ours.size(ours) == self.theirs.size(theirs);
        let is_handle = api.handle_type(ours).is_some() || header.handle_type(theirs).is_some();
        let pair = match (api.shape(ours), header.shape(theirs)) {
            _ if is_handle && self.ours.is_word(ours) && self.theirs.is_word(theirs) => {
                return true;
            }
            // A union may be described as its largest member.
            (_, Type::Class(_)) if self.theirs.is_union(theirs) && !self.ours.is_union(ours) => {
                return is_same_size;
            }
            (Type::Class(a), Type::Class(b)) => Pair::Classes(a, b),
            (Type::Callback(a), Type::Callback(b)) => Pair::Callbacks(a, b),
            (Type::Array { element: a, len }, Type::Array { element: b, len: other }) => {
                return len == other && self.agree(a, b);
            }
            (Type::Pointer { to: a, .. }, Type::Pointer { to: b, .. }) => {
                return self.points_alike(a, b);
            }
            (Type::Builtin(Builtin::String), Type::Pointer { to, .. }) => {
                return self.points_alike(TypeId::CHAR, to);
            }
            (Type::Pointer { to, .. }, Type::Callback(_)) => {
                return api.underlying(to) == TypeId::VOID;
            }
            (Type::Callback(_), Type::Pointer { to, .. }) => return to == TypeId::VOID,
            (a, b) => {
                let Some((ours, theirs)) = api.scalar(ours).zip(header.scalar(theirs)) else {
                    return false;
                };
                // C leaves the sign of these to the compiler.
                let has_sign = ours.is_integer()
                    && theirs.is_integer()
                    && ![a, b].iter().any(|it| matches!(it, Type::Enum(_)));
                return is_same_size
                    && ours.is_float() == theirs.is_float()
                    && (!has_sign || ours.is_unsigned() == theirs.is_unsigned());
            }
        };
        if self.seen.insert(pair) {
            self.pending.push(pair);
        }
        true
    }

    /// `void` on either side leaves open what a pointer leads to, as a class without fields does.
    fn points_alike(&mut self, ours: TypeId, theirs: TypeId) -> bool {
        self.ours.is_blank(ours) || self.theirs.is_blank(theirs) || self.agree(ours, theirs)
    }

    fn classes(&mut self, ours: ClassId, theirs: ClassId) {
        let decl = &self.ours.api[ours].decl;
        let Some((other_fields, other_size)) = self.theirs.placed(theirs) else { return };
        let Some((fields, size)) = self.ours.placed(ours) else {
            return self.report(decl, format!("`{}` has a field that C cannot have", decl.name));
        };
        if size != other_size {
            let message =
                format!("`{}` takes {size} bytes, but {other_size} in the header", decl.name);
            self.report(decl, message);
        }
        let starts_field = |bit| other_fields.iter().any(|it| it.bits.start == bit);
        let ends_field = |bit| other_fields.iter().any(|it| it.bits.end == bit);
        for Placed { field, bits } in fields {
            let what = format!("`{}`", field.decl.name);
            let namesake = other_fields.iter().find(|it| it.field.decl.name == field.decl.name);
            let message = match namesake.or_else(|| other_fields.iter().find(|it| it.bits == bits))
            {
                Some(other) if other.bits.start != bits.start => {
                    let [ours, theirs] = [bits.start, other.bits.start].map(offset);
                    format!("{what} is at {ours}, but at {theirs} in the header")
                }
                Some(other) if other.bits != bits && field.decl.annotations.has(Known::Bits) => {
                    let [ours, theirs] = [&bits, &other.bits].map(|it| it.end - it.start);
                    format!("{what} has {ours} bits, but {theirs} in the header")
                }
                Some(other)
                    if other.bits != bits && other.field.decl.annotations.has(Known::Bits) =>
                {
                    format!("{what} is a bit-field in the header")
                }
                Some(other) => {
                    self.typed(&field.decl, &what, field.ty, other.field.ty);
                    continue;
                }
                // An array or a class may stand for several fields.
                None if self.ours.api.scalar(field.ty).is_none()
                    && starts_field(bits.start)
                    && ends_field(bits.end) =>
                {
                    continue;
                }
                None => format!("the header has no field like {what} at {}", offset(bits.start)),
            };
            self.report(&field.decl, message);
        }
    }
}

struct Placed<'a> {
    field: &'a Field,
    bits: std::ops::Range<u64>,
}

impl<'a> Side<'a> {
    fn size(&self, ty: TypeId) -> Option<u32> {
        self.layouts.of(ty).map(|layout| layout.size)
    }

    fn is_blank(&self, ty: TypeId) -> bool {
        self.api.underlying(ty) == TypeId::VOID || self.size(ty) == Some(0)
    }

    fn is_union(&self, ty: TypeId) -> bool {
        TypeFacts::of(self.api, self.api.underlying(ty)).is_union
    }

    /// Whether it is a pointer, or an integer of that size.
    fn is_word(&self, ty: TypeId) -> bool {
        let is_integer = self.api.scalar(ty).is_some_and(Builtin::is_integer);
        self.size(ty) == Some(8)
            && (is_integer || matches!(self.api.shape(ty), Type::Pointer { .. }))
    }

    /// The fields of a class, and its size.
    fn placed(&self, id: ClassId) -> Option<(Vec<Placed<'a>>, u32)> {
        let (positions, layout) = self.layouts.of_class(self.api, id)?;
        let fields = self.api[id].fields.iter().zip(positions).map(|(field, position)| {
            let whole = 8 * u64::from(self.size(field.ty).unwrap_or(0));
            let (start, width) =
                (first_bit(&position), position.bits.map_or(whole, |it| it.1.into()));
            Placed { field, bits: start..start + width }
        });
        Some((fields.collect(), layout.size))
    }

    /// A type's name, with what that stands for.
    fn spelling(&self, ty: TypeId) -> String {
        let underlying = self.api.scalar(ty).map_or(self.api.underlying(ty), Builtin::id);
        let [name, meaning] = [ty, underlying].map(|ty| self.api.types.spelling(ty));
        if name == meaning { format!("`{name}`") } else { format!("`{name}` (`{meaning}`)") }
    }
}

fn offset(bit: u64) -> String {
    if bit.is_multiple_of(8) { format!("byte {}", bit / 8) } else { format!("bit {bit}") }
}

fn named_types(api: &Api) -> impl Iterator<Item = (&Decl, TypeId)> {
    let declared = api.types.iter().filter_map(|(ty, _)| Some((api.type_decl(ty)?, ty)));
    declared.chain(api.aliases.values().map(|it| (&it.decl, it.target)))
}

fn values(api: &Api) -> impl Iterator<Item = (&Decl, Constant<'_>)> {
    let entries = api.enums.values().flat_map(|it| &it.entries).map(|it| (&it.decl, it.value));
    let labels = api.labels.values().map(|it| (&it.decl, it.value));
    let defines = api.defines.values().filter_map(|it| Some((&it.decl, api.constant(&it.value)?)));
    entries.chain(labels).map(|(decl, value)| (decl, Constant::Int(value))).chain(defines)
}

fn is_same_value(ours: Constant<'_>, theirs: Constant<'_>) -> bool {
    match (ours, theirs) {
        (Constant::Int(int), Constant::Float(float))
        | (Constant::Float(float), Constant::Int(int)) => int as f64 == float,
        (Constant::Bool(ours), Constant::Int(theirs)) => i128::from(ours) == theirs,
        // The header's may be a `float`.
        (Constant::Float(ours), Constant::Float(theirs)) => {
            ours == theirs || f64::from(ours as f32) == theirs
        }
        _ => ours == theirs,
    }
}

fn shown(value: Constant<'_>) -> String {
    match value {
        Constant::Bool(value) => value.to_string(),
        Constant::Int(value) => value.to_string(),
        Constant::Float(value) => value.to_string(),
        Constant::String(text) => format!("{text:?}"),
    }
}
