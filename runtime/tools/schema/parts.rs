//! What commands and types are made of.

use super::{Command, Entry, Field, Schema, Type, TypeId};

impl std::ops::Index<TypeId> for Schema {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        &self.types[ty.0 as usize]
    }
}

impl Command {
    /// The fields of the call's record, or of its outcome's, in order.
    pub fn fields(&self, of_outcome: bool) -> impl Iterator<Item = &Field> + Clone {
        let params = if of_outcome { &[] } else { &*self.params };
        let result = self.result.as_ref().filter(|_| self.outcome.is_some() == of_outcome);
        let written = self.outcome.as_deref().filter(|_| of_outcome).unwrap_or_default();
        params.iter().chain(result).chain(written)
    }
}

impl Type {
    /// The name that the description gave the type.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Handle(name)
            | Self::Callback(name)
            | Self::Enum { name, .. }
            | Self::Flags { name, .. }
            | Self::Class { name, .. }
            | Self::Union { name, .. } => Some(name),
            _ => None,
        }
    }

    /// A class's fields or a union's variants.
    pub fn fields(&self) -> &[Field] {
        match self {
            Self::Class { fields, .. } | Self::Union { variants: fields, .. } => fields,
            _ => &[],
        }
    }

    /// The entries of an enum or of flags.
    pub fn entries(&self) -> &[Entry] {
        match self {
            Self::Enum { entries, .. } | Self::Flags { entries, .. } => entries,
            _ => &[],
        }
    }

    /// The name of the enum entry with this value.
    pub fn entry_name(&self, value: u64) -> Option<&str> {
        self.entries().iter().find(|entry| entry.1 == value).map(|entry| &*entry.0)
    }

    /// An unsigned value as a number. Enums hold their negative values in two's complement.
    pub fn number(&self, value: u64) -> i128 {
        if matches!(self, Self::Enum { .. }) { (value as i64).into() } else { value.into() }
    }

    /// The names of the flags that are set in `bits`, single ones first, and the bits left over.
    pub fn flag_names(&self, mut bits: u64) -> (Vec<&str>, u64) {
        let mut names = Vec::new();
        for single in [true, false] {
            for entry in self.entries().iter().filter(|e| e.1.is_power_of_two() == single) {
                if entry.1 != 0 && bits & entry.1 == entry.1 {
                    names.push(&*entry.0);
                    bits &= !entry.1;
                }
            }
        }
        (names, bits)
    }

    /// The types that this one is made of.
    pub fn parts(&self) -> impl Iterator<Item = TypeId> {
        let direct = match *self {
            Self::Optional(ty) | Self::List(ty) | Self::Array(ty, _) | Self::Pointer(ty) => {
                [Some(ty), None]
            }
            Self::Map(key, value) => [Some(key), Some(value)],
            _ => [None, None],
        };
        direct.into_iter().flatten().chain(self.fields().iter().map(|field| field.ty))
    }
}
