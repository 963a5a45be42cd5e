//! Reaching into a call's arguments by name.

use anyhow::{Context, Result, bail};

use crate::schema::{Field, Type, TypeId};
use crate::{Call, Readback, Value};

/// The decoded values of one call.
pub struct Arguments<'a> {
    pub call: Call<'a>,
    values: Vec<Value<'a>>,
}

impl<'a> Arguments<'a> {
    pub fn of(call: &Call<'a>) -> Result<Self> {
        Ok(Self { call: *call, values: call.values()? })
    }

    /// Each parameter, and then the result.
    pub fn all(&self) -> impl Iterator<Item = (&Field, Typed<'_>)> {
        let fields = self.call.definition().fields(false).zip(&self.values);
        fields.map(|(field, value)| (field, Typed { call: &self.call, ty: field.ty, value }))
    }

    /// A parameter, or the `result`.
    pub fn get(&self, name: &str) -> Result<Typed<'_>> {
        named(self.all(), name)
    }
}

/// A value with its type.
#[derive(Clone, Copy)]
pub struct Typed<'a> {
    pub call: &'a Call<'a>,
    pub ty: TypeId,
    pub value: &'a Value<'a>,
}

impl<'a> Typed<'a> {
    pub fn definition(self) -> &'a Type {
        &self.call.schema()[self.ty]
    }

    /// A list's elements, or what an optional value holds.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.value.members(self.definition()).map(move |(_, ty, value)| Self { ty, value, ..self })
    }

    /// A class's fields, or a union's one variant.
    pub fn fields(self) -> impl Iterator<Item = (&'a Field, Self)> {
        let members = self.value.members(self.definition());
        members.filter_map(move |(field, ty, value)| Some((field?, Self { ty, value, ..self })))
    }

    /// The field, or the variant, with this name.
    pub fn get(self, name: &str) -> Result<Self> {
        named(self.fields(), name)
    }

    /// Whether each of these fields has its default.
    pub fn has_defaults(self, names: &[&str]) -> bool {
        let mut fields = self.fields().filter(|(field, _)| names.contains(&&*field.name));
        fields.all(|(field, typed)| self.call.schema().is_default(field, typed.value))
    }

    /// An unsigned number, a bool, the bits of flags or an object's id.
    pub fn number(self) -> Result<u64> {
        match *self.value {
            Value::Uint(number) | Value::Handle(number) => Ok(number),
            Value::Bool(flag) => Ok(flag.into()),
            _ => bail!("the description has no number where glue expects one"),
        }
    }

    /// The name of an enum's entry.
    pub fn entry(self) -> Result<&'a str> {
        let (ty, number) = (self.definition(), self.number()?);
        let name = ty.name().unwrap_or_default();
        ty.entry_name(number).with_context(|| format!("`{name}` has no entry {number}"))
    }

    pub fn bytes(self) -> Result<&'a [u8]> {
        let Value::Blob(blob) = *self.value else {
            bail!("the description has no text or bytes where glue expects them");
        };
        self.call.load(blob)
    }

    pub fn readback(self) -> Result<Readback<'a>> {
        let Value::Readback { len, hash, kept } = *self.value else {
            bail!("the description has no readback where glue expects one");
        };
        Ok(Readback { len, hash, bytes: kept.map(|kept| self.call.load(kept)).transpose()? })
    }

    pub fn text(self) -> Result<&'a str> {
        std::str::from_utf8(self.bytes()?).context("its text is not UTF-8")
    }
}

fn named<'a>(
    mut all: impl Iterator<Item = (&'a Field, Typed<'a>)>,
    name: &str,
) -> Result<Typed<'a>> {
    let found = all.find(|(field, _)| field.name == name).map(|(_, typed)| typed);
    found.with_context(|| format!("the description has no `{name}` where glue expects it"))
}
