//! Values of any type, for the tools that work from the schema alone.

use apic_record::{Blob, DecodeError, Decoder, Encoder};

use crate::schema::{Field, Schema, Type, TypeId};

/// The most values that one record may hold.
const MAX_VALUES: usize = 4 << 20;

/// A recorded value. Its [`Type`] gives the names.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// `void` or a callback.
    Void,
    Bool(bool),
    /// An unsigned integer, an enum or flags.
    Uint(u64),
    Int(i64),
    F32(f32),
    F64(f64),
    /// Text or bytes.
    Blob(Blob<'a>),
    Readback {
        len: u64,
        hash: u64,
        kept: Option<Blob<'a>>,
    },
    Handle(u64),
    /// A class's fields, an array's elements, or a map's key and value.
    Group(Vec<Self>),
    /// A list's elements, or a map's entries as groups.
    List(Vec<Self>),
    Variant(u32, Box<Self>),
    Optional(Option<Box<Self>>),
    Pointer(Option<Vec<Self>>),
}

impl<'a> Value<'a> {
    /// Reads one value for each of `fields`.
    pub fn decode_fields<'f>(
        schema: &Schema,
        fields: impl IntoIterator<Item = &'f Field>,
        decoder: &mut Decoder<'a>,
    ) -> Result<Vec<Self>, DecodeError> {
        // Empty types take no bytes, so a crafted schema could otherwise demand endless work.
        let budget = (512 + 16 * decoder.rest().len()).min(MAX_VALUES);
        Reader { schema, budget }.all(fields.into_iter().map(|field| field.ty), decoder)
    }

    /// The arguments of a record that holds these values.
    pub fn encode_all(values: &[Self]) -> Encoder {
        let mut args = Encoder::default();
        values.iter().for_each(|value| value.encode(&mut args));
        args
    }

    /// Writes the value. Its payloads keep their positions in the call.
    pub fn encode(&self, out: &mut Encoder) {
        let encode = |out: &mut Encoder, value: &Self| value.encode(out);
        let blob = |out: &mut Encoder, blob: &Blob| match *blob {
            Blob::Inline(bytes) => out.bytes(bytes),
            Blob::Payload { position, len } => out.payload(position, len),
        };
        match self {
            Self::Void => {}
            Self::Bool(value) => out.bool(*value),
            Self::Uint(value) => out.u64(*value),
            Self::Handle(id) => out.handle(*id),
            Self::Int(value) => out.i64(*value),
            Self::F32(value) => out.f32(*value),
            Self::F64(value) => out.f64(*value),
            Self::Blob(value) => blob(out, value),
            Self::Readback { len, hash, kept } => {
                out.readback_digest(*len, *hash);
                out.option(kept, blob);
            }
            Self::Group(members) => members.iter().for_each(|member| member.encode(out)),
            Self::List(items) => out.list(items, encode),
            Self::Variant(position, payload) => {
                out.variant(*position);
                payload.encode(out);
            }
            Self::Optional(value) => out.option(value.as_deref(), encode),
            Self::Pointer(items) => {
                out.pointer(items.as_ref().map(Vec::len));
                items.iter().flatten().for_each(|item| item.encode(out));
            }
        }
    }

    /// The values directly inside this one.
    pub fn children(&self) -> &[Self] {
        match self {
            Self::Group(items) | Self::List(items) | Self::Pointer(Some(items)) => items,
            Self::Variant(_, inner) | Self::Optional(Some(inner)) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    /// The values directly inside this one, which has type `ty`, with their types and, in a class
    /// or union, their fields. A map gives keys and values in turn.
    pub fn members<'s>(
        &self,
        ty: &'s Type,
    ) -> impl Iterator<Item = (Option<&'s Field>, TypeId, &Self)> {
        let is_map = matches!(ty, Type::Map(..));
        let children = self.children().iter().flat_map(move |child| {
            if is_map { child.children() } else { std::slice::from_ref(child) }
        });
        children.enumerate().map_while(move |(position, child)| {
            let field = match (ty, self) {
                (Type::Class { fields, .. }, _) => fields.get(position)?,
                (Type::Union { variants, .. }, Self::Variant(at, _)) => {
                    variants.get(*at as usize)?
                }
                (Type::Map(_, ty), _) if position % 2 == 1 => return Some((None, *ty, child)),
                _ => return Some((None, ty.parts().next()?, child)),
            };
            Some((Some(field), field.ty, child))
        })
    }

    /// Calls `visit` with this value and with every value inside it.
    pub fn walk(&self, schema: &Schema, ty: TypeId, visit: &mut impl FnMut(&Type, &Self)) {
        visit(&schema[ty], self);
        self.members(&schema[ty]).for_each(|(_, ty, member)| member.walk(schema, ty, visit));
    }
}

struct Reader<'s> {
    schema: &'s Schema,
    budget: usize,
}

impl Reader<'_> {
    fn all<'a>(
        &mut self,
        types: impl IntoIterator<Item = TypeId>,
        from: &mut Decoder<'a>,
    ) -> Result<Vec<Value<'a>>, DecodeError> {
        let types = types.into_iter();
        let mut values = Vec::with_capacity(types.size_hint().0.min(1024));
        from.nested(|from| {
            for ty in types {
                values.push(self.one(ty, from)?);
            }
            Ok(values)
        })
    }

    fn boxed<'a>(
        &mut self,
        ty: TypeId,
        from: &mut Decoder<'a>,
    ) -> Result<Box<Value<'a>>, DecodeError> {
        from.nested(|from| self.one(ty, from).map(Box::new))
    }

    fn one<'a>(&mut self, ty: TypeId, from: &mut Decoder<'a>) -> Result<Value<'a>, DecodeError> {
        let too_many = || DecodeError::new("the call holds too many values");
        self.budget = self.budget.checked_sub(1).ok_or_else(too_many)?;
        let repeat = std::iter::repeat_n;
        Ok(match &self.schema[ty] {
            Type::Void | Type::Callback(_) => Value::Void,
            Type::Bool => Value::Bool(from.bool()?),
            Type::Uint(_) | Type::Enum { .. } | Type::Flags { .. } => Value::Uint(from.u64()?),
            Type::Int(_) => Value::Int(from.i64()?),
            Type::F32 => Value::F32(from.f32()?),
            Type::F64 => Value::F64(from.f64()?),
            Type::String | Type::Bytes => Value::Blob(from.blob()?),
            Type::Readback => {
                let (len, hash) = from.readback_digest()?;
                Value::Readback { len, hash, kept: from.option(Decoder::blob)? }
            }
            Type::Handle(_) => Value::Handle(from.handle()?),
            Type::Class { fields, .. } => {
                Value::Group(self.all(fields.iter().map(|field| field.ty), from)?)
            }
            Type::Union { name, variants } => {
                let position = from.variant()?;
                let variant = variants.get(position as usize);
                let variant = variant.ok_or_else(|| DecodeError::unknown(name, position))?;
                Value::Variant(position, self.boxed(variant.ty, from)?)
            }
            Type::Optional(inner) => Value::Optional(from.option(|from| self.boxed(*inner, from))?),
            Type::List(item) => Value::List(self.all(repeat(*item, from.count()?), from)?),
            Type::Array(item, len) => Value::Group(self.all(repeat(*item, *len as usize), from)?),
            Type::Map(key, value) => {
                Value::List(from.list(|from| self.all([*key, *value], from).map(Value::Group))?)
            }
            Type::Pointer(item) => {
                let items = from.pointer()?.map(|count| self.all(repeat(*item, count), from));
                Value::Pointer(items.transpose()?)
            }
        })
    }
}
