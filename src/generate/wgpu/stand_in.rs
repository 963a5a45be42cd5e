//! Code for values that have no type in the library at hand, worked out from the trace's schema.

use super::library::Primitive;
use crate::interface::wire::{Field, Literal, Schema, Type, TypeId};
use crate::rust::text::string_literal;

/// The encoder calls that write `literal`, or `None` for a value too elaborate to stand in.
pub fn encode(schema: &Schema, ty: TypeId, literal: &Literal) -> Option<Vec<Primitive>> {
    let one = |method, argument: String| Some(vec![Primitive(method, argument)]);
    let bits = if let Literal::Bits(bits) | Literal::Float(bits) = literal { *bits } else { 0 };
    match (type_of(schema, ty)?, literal) {
        (Type::Void | Type::Callback(_), _) => Some(Vec::new()),
        (Type::Bool, _) => one("bool", (bits != 0).to_string()),
        (Type::Uint(_) | Type::Handle(_) | Type::Enum { .. } | Type::Flags { .. }, _) => {
            one("u64", bits.to_string())
        }
        (Type::Int(_), _) => one("i64", (bits as i64).to_string()),
        (Type::F32, _) => {
            one("f32", format!("f32::from_bits({:#x})", (f64::from_bits(bits) as f32).to_bits()))
        }
        (Type::F64, _) => one("f64", format!("f64::from_bits({bits:#x})")),
        (Type::String, Literal::String(text)) => one("string", string_literal(text)),
        (Type::String | Type::Bytes, Literal::Zero) => one("string", string_literal("")),
        (Type::List(_), Literal::Zero) => one("count", "0".into()),
        (Type::Optional(_), Literal::Zero) => one("bool", "false".into()),
        (Type::Optional(inner), _) => {
            concat([one("bool", "true".into()), encode(schema, *inner, literal)])
        }
        (Type::Class { fields, .. }, Literal::List(values)) => {
            concat(fields.iter().zip(values).map(|(field, value)| encode(schema, field.ty, value)))
        }
        (Type::Class { fields, .. }, _) => {
            concat(fields.iter().map(|field| encode_default(schema, field)))
        }
        (Type::Union { variants, .. }, _) => {
            let (position, payload) = match literal {
                Literal::Variant(position, payload) => (*position, &**payload),
                _ => (0, &Literal::Zero),
            };
            let variant = variants.get(position as usize)?;
            concat([one("variant", position.to_string()), encode(schema, variant.ty, payload)])
        }
        _ => None,
    }
}

/// The encoder calls that write the field's default, or its zero.
pub fn encode_default(schema: &Schema, field: &Field) -> Option<Vec<Primitive>> {
    encode(schema, field.ty, field.default.as_ref().unwrap_or(&Literal::Zero))
}

/// Statements that step over a value of type `ty` in `input`.
pub fn skip(schema: &Schema, ty: TypeId) -> Option<String> {
    let read = |method| Some(format!("input.{method}()?;"));
    match type_of(schema, ty)? {
        Type::Bool => read("bool"),
        Type::Uint(_) | Type::Int(_) | Type::Enum { .. } | Type::Flags { .. } => read("u64"),
        Type::Handle(_) => read("handle"),
        Type::F32 => read("f32"),
        Type::F64 => read("f64"),
        Type::String | Type::Bytes => read("blob"),
        Type::Optional(inner) => Some(format!("if input.bool()? {{ {} }}", skip(schema, *inner)?)),
        Type::List(element) => {
            Some(format!("for _ in 0..input.count()? {{ {} }}", skip(schema, *element)?))
        }
        Type::Class { fields, .. } => {
            let fields = fields.iter().map(|field| skip(schema, field.ty));
            Some(fields.collect::<Option<Vec<_>>>()?.join(" "))
        }
        _ => None,
    }
}

/// The schema's record of the class or union called `wanted`, with its members.
pub fn find<'a>(schema: &'a Schema, wanted: &str) -> Option<(TypeId, &'a [Field])> {
    (0..).zip(&schema.types).find_map(|(index, ty)| match ty {
        Type::Class { name, fields } | Type::Union { name, variants: fields } if name == wanted => {
            Some((TypeId(index), fields.as_slice()))
        }
        _ => None,
    })
}

fn type_of(schema: &Schema, ty: TypeId) -> Option<&Type> {
    schema.types.get(ty.0 as usize)
}

fn concat(parts: impl IntoIterator<Item = Option<Vec<Primitive>>>) -> Option<Vec<Primitive>> {
    Some(parts.into_iter().collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}
