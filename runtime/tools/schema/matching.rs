//! How what one schema recorded is carried over to another.
//!
//! A tool follows these rules to read an old trace. `apic breaking` follows them to find where they
//! can fail.

use std::collections::HashMap;
use std::mem::discriminant;

use super::{Command, Field, Literal, Names, ROOM, Schema, Type, TypeId};

pub const NO_COMMAND: &str = "it has no such command";
pub const NO_DEFAULT: &str = "the trace lacks it, and it has no default";
pub const CHANGED_TYPE: &str = "its type has changed";

/// The schema of a trace, and the one that it is read in.
#[derive(Clone, Copy)]
pub struct Versions<'s> {
    pub old: &'s Schema,
    pub new: &'s Schema,
}

/// How values of an old type become values of a new one.
#[derive(Debug)]
pub enum Conversion {
    Impossible,
    Unchanged,
    /// If it fits.
    Integer,
    F32ToF64,
    /// A C pointer has one form, or several of which the usual one comes first and has no name.
    /// This takes the old payload of that form, and fails on any other.
    FromUsualForm(TypeId),
    /// To the new payload of that form.
    ToUsualForm(TypeId),
    /// From the old payload, if there is one.
    FromOptional(TypeId),
    /// To the new payload.
    ToOptional(TypeId),
    /// From the elements that a body observed, to the list that a declared pointer holds. These are
    /// the old and the new element.
    ToList(TypeId, TypeId),
    /// Likewise, to a pointer to one element. It fails on several.
    ToSingle(TypeId, TypeId),
    /// From what a body observed in memory that the call fills, to room of any size.
    ToRoom,
    /// The payload or the elements are converted, to the new type's parts.
    Parts,
    /// The new value of each old entry that still exists.
    Entries(Vec<Option<u64>>),
    /// The new position of each old variant that still exists.
    Variants(Vec<Option<usize>>),
    /// Where each new field gets its value.
    Fields(Vec<Source>),
}

#[derive(Debug)]
pub enum Source {
    /// The old field at this position.
    Recorded(usize),
    Default(Literal),
    Missing,
}

impl<'s> Versions<'s> {
    /// For each old command, the position of the new one, or why there is none.
    pub fn commands(self) -> Vec<Result<usize, &'static str>> {
        let names = |schema: &'s Schema| schema.commands.iter().map(|it| &*it.name);
        let heirs = self.heirs(&Names::Commands, names(self.old), names(self.new));
        let check = |(from, heir): (&Command, Option<usize>)| {
            let position = heir.ok_or(NO_COMMAND)?;
            let to = &self.new.commands[position];
            let is_same_receiver = match (&from.receiver, &to.receiver) {
                (Some(old), Some(new)) => self.is_same_handle(&self.old[old.ty], &self.new[new.ty]),
                (old, new) => old.is_none() && new.is_none(),
            };
            if !is_same_receiver {
                return Err("the command's receiver has changed");
            }
            if from.outcome.is_some() != to.outcome.is_some() {
                return Err("the command has gained or lost its outcome");
            }
            Ok(position)
        };
        self.old.commands.iter().zip(heirs).map(check).collect()
    }

    /// Where each field of a new command's record, or of its outcome's, gets its value.
    pub fn record(self, from: &Command, to: &Command, of_outcome: bool) -> Vec<Source> {
        let among = Names::Params(to.name.clone());
        self.sources(among, from.fields(of_outcome), to.fields(of_outcome))
    }

    pub fn conversion(self, old: TypeId, new: TypeId) -> Conversion {
        let (from, to) = (&self.old[old], &self.new[new]);
        match (usual_form(from), usual_form(to)) {
            (Some(payload), None) => return Conversion::FromUsualForm(payload),
            (None, Some(payload)) => return Conversion::ToUsualForm(payload),
            _ => {}
        }
        let members = || Names::Members(to.name().unwrap_or_default().to_owned());
        match (from, to) {
            (Type::Pointer(_), Type::Optional(held)) if is_room(&self.new[*held]) => {
                Conversion::ToRoom
            }
            (Type::Optional(old), Type::Optional(new))
                if is_room(&self.new[*new]) && !is_room(&self.old[*old]) =>
            {
                Conversion::ToRoom
            }
            (&Type::Pointer(old), &Type::Optional(held)) => match self.new[held] {
                Type::List(new) => Conversion::ToList(old, new),
                Type::Pointer(_) => Conversion::ToOptional(held),
                _ => Conversion::ToSingle(old, held),
            },
            (Type::Optional(_), Type::Optional(_)) => Conversion::Parts,
            (Type::Optional(payload), _) => Conversion::FromOptional(*payload),
            (_, Type::Optional(payload)) => Conversion::ToOptional(*payload),
            (Type::Uint(_) | Type::Int(_), Type::Uint(_) | Type::Int(_)) => Conversion::Integer,
            (Type::F32, Type::F64) => Conversion::F32ToF64,
            _ if discriminant(from) != discriminant(to) => Conversion::Impossible,
            (Type::Handle(_), _) if !self.is_same_handle(from, to) => Conversion::Impossible,
            (Type::Array(_, old), Type::Array(_, new)) if old != new => Conversion::Impossible,
            (Type::Array(..) | Type::List(_) | Type::Map(..) | Type::Pointer(_), _) => {
                Conversion::Parts
            }
            (Type::Enum { .. } | Type::Flags { .. }, _) => {
                let names = |ty: &'s Type| ty.entries().iter().map(|entry| &*entry.0);
                let heirs = self.heirs(&members(), names(from), names(to));
                let values = heirs.iter().map(|heir| heir.map(|at| to.entries()[at].1));
                // Aliases share a value, so any of its names will do.
                let own: Vec<_> = from.entries().iter().map(|it| it.1).zip(values).collect();
                let kept = own.iter().rev().filter_map(|&(old, new)| Some((old, new?)));
                let kept: HashMap<_, _> = kept.collect();
                let value = |&(old, new): &(u64, Option<u64>)| new.or(kept.get(&old).copied());
                Conversion::Entries(own.iter().map(value).collect())
            }
            (Type::Union { .. }, _) => {
                // The forms of a C pointer are named after types.
                let among = if usual_form(to).is_some() { Names::Types } else { members() };
                Conversion::Variants(self.heirs(&among, names(from.fields()), names(to.fields())))
            }
            (Type::Class { .. }, _) => {
                Conversion::Fields(self.sources(members(), from.fields(), to.fields()))
            }
            _ => Conversion::Unchanged,
        }
    }

    fn is_same_handle(self, from: &Type, to: &Type) -> bool {
        let (Type::Handle(old), Type::Handle(new)) = (from, to) else { return from == to };
        let mut renames = self.new.renames.iter();
        old == new || renames.any(|it| it.among == Names::Types && (&it.from, &it.to) == (old, new))
    }

    fn sources<'f>(
        self,
        among: Names,
        from: impl IntoIterator<Item = &'f Field>,
        to: impl IntoIterator<Item = &'f Field> + Clone,
    ) -> Vec<Source> {
        let unrecorded = |field: &Field| match (&field.default, &self.new[field.ty]) {
            (Some(default), _) => Source::Default(default.clone()),
            (None, ty) if is_nullable(ty) || usual_form(ty).is_some() => {
                Source::Default(Literal::Zero)
            }
            (None, _) => Source::Missing,
        };
        let mut sources: Vec<_> = to.clone().into_iter().map(unrecorded).collect();
        for (position, heir) in self.heirs(&among, names(from), names(to)).into_iter().enumerate() {
            heir.into_iter().for_each(|heir| sources[heir] = Source::Recorded(position));
        }
        sources
    }

    /// For each old name, the position of the new one that stands for it. None has two.
    fn heirs<'n>(
        self,
        among: &Names,
        old: impl Iterator<Item = &'n str>,
        new: impl Iterator<Item = &'n str>,
    ) -> Vec<Option<usize>> {
        let (old, mut free) = (Vec::from_iter(old), HashMap::<_, Vec<_>>::new());
        // Parameters that are called `_` repeat, and are matched in order.
        for (position, name) in Vec::from_iter(new).into_iter().enumerate().rev() {
            free.entry(name).or_default().push(position);
        }
        let mut heirs = vec![None; old.len()];
        // A trace that has the new name was recorded since, so there the old one is another's.
        let renames = self.new.renames.iter().filter(|it| it.among == *among);
        for rename in renames.filter(|it| !old.contains(&&*it.to)) {
            if let Some(at) = old.iter().position(|name| *name == rename.from)
                && heirs[at].is_none()
            {
                heirs[at] = free.get_mut(&*rename.to).and_then(Vec::pop);
            }
        }
        for (heir, name) in heirs.iter_mut().zip(old).filter(|(heir, _)| heir.is_none()) {
            *heir = free.get_mut(name).and_then(Vec::pop);
        }
        heirs
    }
}

fn names<'f>(fields: impl IntoIterator<Item = &'f Field>) -> impl Iterator<Item = &'f str> {
    fields.into_iter().map(|field| &*field.name)
}

fn is_room(ty: &Type) -> bool {
    matches!(ty, Type::Class { name, .. } if name == ROOM)
}

fn is_nullable(ty: &Type) -> bool {
    matches!(ty, Type::Optional(_) | Type::Pointer(_) | Type::Callback(_))
}

/// The payload of a C pointer's usual form, if the pointer has several.
pub fn usual_form(ty: &Type) -> Option<TypeId> {
    let Type::Union { variants, .. } = ty else { return None };
    variants.first().filter(|it| it.name.is_empty()).map(|it| it.ty)
}

/// The values of an integer type.
pub fn integer_range(ty: &Type) -> Option<std::ops::RangeInclusive<i128>> {
    match *ty {
        Type::Uint(bits @ 1..=64) => Some(0..=(1 << bits) - 1),
        Type::Int(bits @ 1..=64) => Some(-(1 << (bits - 1))..=(1 << (bits - 1)) - 1),
        _ => None,
    }
}
