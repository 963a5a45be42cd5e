//! Turning a recorded call's values into [`Data`].

use anyhow::{Context, Result, ensure};

use super::{Data, Name};
use crate::schema::{Field, Type, TypeId};
use crate::{Blob, Call, Value};

/// How the names and the conventions of an API are read.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    /// Takes the prefix off the name of a type, a command or an entry.
    pub plain_name: fn(&str) -> &str,
    /// Sees each value of a named type, with that name, after its parts.
    pub simplify: fn(&str, Data) -> Data,
}

impl Reader {
    pub const VERBATIM: Self = Self { plain_name: |name| name, simplify: |_, data| data };

    /// The members of a call's record, or of its outcome's.
    pub fn members(self, call: &Call) -> Result<Vec<(Name, Data)>> {
        let values = call.values()?;
        self.fields(call, call.definition().fields(call.is_outcome), &values)
    }

    fn fields<'c, 'f>(
        self,
        call: &Call<'c>,
        fields: impl IntoIterator<Item = &'f Field>,
        values: &[Value<'c>],
    ) -> Result<Vec<(Name, Data)>> {
        let member = |(field, value): (&Field, _)| {
            Ok((field.name.clone().into(), self.value(call, field.ty, value)?))
        };
        fields.into_iter().zip(values).map(member).collect()
    }

    fn value<'c>(self, call: &Call<'c>, ty: TypeId, value: &Value<'c>) -> Result<Data> {
        let ty = &call.schema()[ty];
        let plain = |name: &str| Name::from((self.plain_name)(name).to_owned());
        let mut parts = value.members(ty).map(|(_, ty, part)| self.value(call, ty, part));
        let data = match (value, ty) {
            (Value::Void | Value::Handle(0) | Value::Pointer(None), _) => Data::Null,
            (Value::Bool(value), _) => (*value).into(),
            (Value::Uint(bits), Type::Flags { .. }) => {
                let (names, rest) = ty.flag_names(*bits);
                let rest = (rest != 0).then(|| format!("{rest:#x}").into());
                Data::Flags(names.into_iter().map(plain).chain(rest).collect())
            }
            (Value::Uint(number), _) => match ty.entry_name(*number) {
                Some(name) => Data::Entry(plain(name), (*number).into()),
                None => (*number).into(),
            },
            (Value::Int(number), _) => Data::Number((*number).into()),
            (Value::F32(number), _) => Data::F32(*number),
            (Value::F64(number), _) => Data::F64(*number),
            (Value::Blob(blob), Type::String) => call.load(*blob)?.into(),
            (Value::Blob(blob), _) => unloaded(call, *blob)?,
            (Value::Readback { len, hash, kept }, _) => {
                let kept = kept.map(|blob| unloaded(call, blob)).transpose()?;
                Data::Readback { len: *len, hash: *hash, kept: Box::new(kept.into()) }
            }
            (Value::Handle(id), _) => Data::Object(*id),
            (Value::Group(values), Type::Class { fields, .. }) => {
                Data::record(self.fields(call, fields, values)?)
            }
            (Value::Optional(_), _) => parts.next().transpose()?.into(),
            (Value::Variant(position, payload), _) => {
                let data = parts.next().transpose()?.into();
                match ty.fields().get(*position as usize).map_or("", |it| &it.name) {
                    // These are forms of a C pointer: the usual one, and numbers in bulk.
                    "" => data,
                    "bytes" => match payload.children() {
                        [Value::Blob(blob)] => call.load(*blob)?.into(),
                        _ => data,
                    },
                    name => Data::Variant(plain(name), Box::new(data)),
                }
            }
            (Value::Group(_) | Value::List(_) | Value::Pointer(_), _) => {
                ensure!(!matches!(ty, Type::Map(..)), "a map cannot be read by names");
                Data::List(parts.collect::<Result<_>>()?)
            }
        };
        Ok(match ty.name() {
            Some(name) => (self.simplify)((self.plain_name)(name), data),
            None => data,
        })
    }
}

fn unloaded(call: &Call, blob: Blob) -> Result<Data> {
    match blob {
        Blob::Inline(bytes) => Ok(bytes.into()),
        Blob::Payload { position, len } => {
            let number = call.payload_number(position);
            Ok(Data::Stored { number: number.context("it lacks one of its payloads")?, len })
        }
    }
}

impl Data {
    /// A record of a call's parameters and result.
    pub fn of(call: &Call) -> Result<Self> {
        Reader::VERBATIM.members(call).map(Self::record)
    }
}
