//! Reading calls that an older or newer description recorded, by the rules of `schema::matching`.

use std::cell::RefCell;
use std::rc::Rc;

use apic_record::{Blob, DecodeError, Decoder, Encoder};
use foldhash::{HashMap, HashSet};

use crate::Value;
use crate::schema::matching::{self, Conversion, Source, Versions};
use crate::schema::{Command, Field, Literal, Schema, Type, TypeId};

type Result<T> = std::result::Result<T, DecodeError>;

/// What to do with the calls of one recorded command.
enum Plan {
    /// Its bytes mean the same to this command.
    Same(u16),
    /// With the sources of its record's fields, and of its outcome's.
    Convert(u16, [Vec<Source>; 2]),
    Refuse(&'static str),
}

/// The conversion for each pair of an old and a new type that has come up.
type Conversions = RefCell<HashMap<(TypeId, TypeId), Rc<Conversion>>>;

pub(super) struct Migration {
    pub schema: Schema,
    pub json: String,
    plans: Vec<Plan>,
    conversions: Conversions,
}

impl Migration {
    pub fn new(old: &Schema, json: &str) -> anyhow::Result<Self> {
        let (schema, conversions) = (Schema::parse(json.as_bytes())?, Conversions::default());
        let versions = Versions { old, new: &schema };
        let converter = Converter { versions, conversions: &conversions };
        let plan = |(from, heir): (&Command, std::result::Result<usize, _>)| {
            heir.map_or_else(Plan::Refuse, |number| converter.plan(from, number))
        };
        let plans = old.commands.iter().zip(versions.commands()).map(plan).collect();
        Ok(Self { schema, json: json.to_owned(), plans, conversions })
    }

    /// The command's new number, and its arguments in the new layout.
    #[inline]
    pub fn apply<'a>(
        &self,
        old: &Schema,
        command: u16,
        is_outcome: bool,
        mut args: Decoder<'a>,
        out: &'a mut Encoder,
    ) -> Result<(u16, &'a [u8])> {
        match &self.plans[usize::from(command)] {
            Plan::Same(number) => Ok((*number, args.rest())),
            Plan::Refuse(why) => Err(DecodeError::new(why)),
            Plan::Convert(number, sources) => {
                let from = Vec::from_iter(old.commands[usize::from(command)].fields(is_outcome));
                let to = self.schema.commands[usize::from(*number)].fields(is_outcome);
                let values = Value::decode_fields(old, from.iter().copied(), &mut args)?;
                args.finish()?;
                out.clear();
                let versions = Versions { old, new: &self.schema };
                let converter = Converter { versions, conversions: &self.conversions };
                let recorded = |at: usize| (&values[at], from[at].ty);
                converter.fields(recorded, to.zip(&sources[usize::from(is_outcome)]), out)?;
                Ok((*number, out.as_bytes()))
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Converter<'s> {
    versions: Versions<'s>,
    conversions: &'s Conversions,
}

impl Converter<'_> {
    fn conversion(self, old: TypeId, new: TypeId) -> Rc<Conversion> {
        let find = || Rc::new(self.versions.conversion(old, new));
        self.conversions.borrow_mut().entry((old, new)).or_insert_with(find).clone()
    }

    fn plan(self, from: &Command, number: usize) -> Plan {
        let to = &self.versions.new.commands[number];
        let sources = [false, true].map(|of_outcome| self.versions.record(from, to, of_outcome));
        let keeps_bytes = [false, true].into_iter().zip(&sources).all(|(of_outcome, sources)| {
            let pairs = from.fields(of_outcome).zip(to.fields(of_outcome));
            keeps_order(sources, from.fields(of_outcome).count())
                && self.keep_bytes(pairs.map(|(old, new)| (old.ty, new.ty)).collect())
        });
        if keeps_bytes { Plan::Same(number as u16) } else { Plan::Convert(number as u16, sources) }
    }

    /// Whether bytes of each old type can be read as its new type, as they are.
    fn keep_bytes(self, mut pairs: Vec<(TypeId, TypeId)>) -> bool {
        let Versions { old, new } = self.versions;
        // Only a crafted schema has this many pairs, and converting is always right.
        let limit = 16 * new.types.len();
        let mut seen = HashSet::default();
        while let Some(pair) = pairs.pop() {
            if !seen.insert(pair) {
                continue;
            }
            let (from, to) = (&old[pair.0], &new[pair.1]);
            let is_same = match (&*self.conversion(pair.0, pair.1), from, to) {
                (Conversion::Unchanged | Conversion::Parts, ..) => true,
                (_, Type::Uint(from), Type::Uint(to)) | (_, Type::Int(from), Type::Int(to)) => {
                    from <= to
                }
                (Conversion::Entries(values), ..) => {
                    values.iter().copied().eq(from.entries().iter().map(|entry| Some(entry.1)))
                }
                (Conversion::Variants(heirs), ..) => {
                    heirs.iter().copied().eq((0..to.fields().len()).map(Some))
                }
                (Conversion::Fields(sources), ..) => keeps_order(sources, from.fields().len()),
                _ => false,
            };
            if !is_same || seen.len() > limit {
                return false;
            }
            pairs.extend(from.parts().zip(to.parts()));
        }
        true
    }

    /// `recorded` gives the value and the type of the old field at a position.
    fn fields<'v, 'f>(
        self,
        recorded: impl Fn(usize) -> (&'v Value<'v>, TypeId),
        mut to: impl Iterator<Item = (&'f Field, &'f Source)>,
        out: &mut Encoder,
    ) -> Result<()> {
        to.try_for_each(|(field, source)| {
            let written = match source {
                Source::Recorded(position) => {
                    let (value, old) = recorded(*position);
                    self.value(value, old, field.ty, out)
                }
                Source::Default(literal) => self.versions.new.write_literal(literal, field.ty, out),
                Source::Missing => Err(DecodeError::new(matching::NO_DEFAULT)),
            };
            written.map_err(|error| DecodeError::new(format_args!("`{}`: {error}", field.name)))
        })
    }

    fn value(self, value: &Value, old: TypeId, new: TypeId, out: &mut Encoder) -> Result<()> {
        let (from, to) = (&self.versions.old[old], &self.versions.new[new]);
        match (&*self.conversion(old, new), value) {
            (Conversion::Unchanged, _) => value.encode(out),
            (Conversion::Integer, Value::Uint(number)) => integer((*number).into(), to, out)?,
            (Conversion::Integer, Value::Int(number)) => integer((*number).into(), to, out)?,
            (Conversion::F32ToF64, Value::F32(number)) => out.f64((*number).into()),
            (&Conversion::FromUsualForm(old), Value::Variant(0, payload))
            | (&Conversion::FromOptional(old), Value::Optional(Some(payload))) => {
                self.value(payload, old, new, out)?;
            }
            (&Conversion::ToUsualForm(new), _) => {
                out.variant(0);
                self.value(value, old, new, out)?;
            }
            (&Conversion::ToOptional(new), _) => {
                out.bool(true);
                self.value(value, old, new, out)?;
            }
            (Conversion::ToList(..) | Conversion::ToSingle(..), Value::Pointer(None))
            | (Conversion::ToRoom, Value::Pointer(None) | Value::Optional(None)) => out.bool(false),
            (&Conversion::ToList(old, new), Value::Pointer(Some(items))) => {
                out.bool(true);
                out.count(items.len());
                items.iter().try_for_each(|item| self.value(item, old, new, out))?;
            }
            (&Conversion::ToSingle(old, new), Value::Pointer(Some(items))) if items.len() < 2 => {
                out.bool(true);
                match items.first() {
                    Some(item) => self.value(item, old, new, out)?,
                    None => self.versions.new.write_literal(&Literal::Zero, new, out)?,
                }
            }
            (Conversion::ToRoom, _) => {
                out.bool(true);
                out.u64(u64::MAX);
            }
            (Conversion::Parts, Value::Optional(payload)) => {
                out.bool(payload.is_some());
                let mut held = payload.iter().zip(from.parts().zip(to.parts()));
                held.try_for_each(|(payload, (old, new))| self.value(payload, old, new, out))?;
            }
            (Conversion::Parts, _) => {
                match value {
                    Value::List(items) => out.count(items.len()),
                    Value::Pointer(items) => out.pointer(items.as_ref().map(Vec::len)),
                    _ => {}
                }
                let parts: Vec<_> = to.parts().collect();
                let mut members = value.members(from).zip(parts.iter().cycle());
                members
                    .try_for_each(|((_, old, member), new)| self.value(member, old, *new, out))?;
            }
            (Conversion::Entries(values), Value::Uint(number)) => {
                out.u64(renumbered(*number, from, values)?);
            }
            (Conversion::Fields(sources), Value::Group(values)) => {
                let recorded = |at: usize| (&values[at], from.fields()[at].ty);
                self.fields(recorded, to.fields().iter().zip(sources), out)?;
            }
            (Conversion::Variants(heirs), Value::Variant(position, payload)) => {
                let old = &from.fields()[*position as usize];
                let heir = heirs[*position as usize].ok_or_else(|| gone(&old.name))?;
                out.variant(heir as u32);
                self.value(payload, old.ty, to.fields()[heir].ty, out)?;
            }
            _ => return Err(DecodeError::new(matching::CHANGED_TYPE)),
        }
        Ok(())
    }
}

impl Schema {
    /// Whether `value` is the field's default or, if it has none, its zero. The schema must be the
    /// tool's own.
    pub fn is_default(&self, field: &Field, value: &Value) -> bool {
        let (mut default, mut given) = (Encoder::default(), Encoder::default());
        value.encode(&mut given);
        let literal = field.default.as_ref().unwrap_or(&Literal::Zero);
        let written = self.write_literal(literal, field.ty, &mut default);
        written.is_ok() && default.as_bytes() == given.as_bytes()
    }

    /// Writes a default. The schema must be the tool's own.
    fn write_literal(&self, literal: &Literal, ty: TypeId, out: &mut Encoder) -> Result<()> {
        let zero = &Literal::Zero;
        let (bits, items) = match literal {
            Literal::Bits(bits) | Literal::Float(bits) => (*bits, &[][..]),
            Literal::List(items) => (0, &items[..]),
            _ => (0, &[][..]),
        };
        match (&self[ty], literal) {
            (Type::Void | Type::Callback(_), _) => {}
            (Type::Bool, _) => out.bool(bits != 0),
            (Type::Int(_), _) => out.i64(bits as i64),
            (Type::F32, _) => out.f32(f64::from_bits(bits) as f32),
            (Type::F64, _) => out.f64(f64::from_bits(bits)),
            (Type::String | Type::Bytes, Literal::String(text)) => {
                Value::Blob(Blob::Inline(text.as_bytes())).encode(out);
            }
            (Type::Readback, _) => out.readback(&[]),
            (Type::Optional(inner), literal) if literal != zero => {
                out.bool(true);
                self.write_literal(literal, *inner, out)?;
            }
            (Type::Class { fields, .. }, _) => {
                for (at, field) in fields.iter().enumerate() {
                    let literal = items.get(at).or(field.default.as_ref());
                    self.write_literal(literal.unwrap_or(zero), field.ty, out)?;
                }
            }
            (Type::Union { name, variants }, _) => {
                let (position, payload) = match literal {
                    Literal::Variant(position, payload) => (*position, &**payload),
                    _ => (0, zero),
                };
                let variant = variants.get(position as usize);
                let variant = variant.ok_or_else(|| DecodeError::unknown(name, position))?;
                out.variant(position);
                self.write_literal(payload, variant.ty, out)?;
            }
            (Type::Array(item, len), _) => (0..*len as usize)
                .try_for_each(|at| self.write_literal(items.get(at).unwrap_or(zero), *item, out))?,
            (Type::List(item), _) => {
                out.count(items.len());
                items.iter().try_for_each(|literal| self.write_literal(literal, *item, out))?;
            }
            // Numbers, and everything whose zero is a single zero byte.
            _ => out.u64(bits),
        }
        Ok(())
    }
}

/// Whether the new fields are the `recorded` old ones, in the same order.
fn keeps_order(sources: &[Source], recorded: usize) -> bool {
    let is_in_place =
        |(at, it): (usize, &Source)| matches!(it, Source::Recorded(old) if *old == at);
    sources.len() == recorded && sources.iter().enumerate().all(is_in_place)
}

/// An old enum's or set of flags' `number`, given the new `values` of its entries. What has no name
/// stays as it is.
fn renumbered(number: u64, from: &Type, values: &[Option<u64>]) -> Result<u64> {
    let (names, unnamed) = match (from, from.entry_name(number)) {
        (Type::Flags { .. }, _) => from.flag_names(number),
        (_, Some(name)) => (vec![name], 0),
        (_, None) => return Ok(number),
    };
    names.into_iter().try_fold(unnamed, |bits, name| {
        let position = from.entries().iter().position(|entry| entry.0 == name);
        Ok(bits | position.and_then(|at| values[at]).ok_or_else(|| gone(name))?)
    })
}

fn gone(name: &str) -> DecodeError {
    DecodeError::new(format_args!("`{name}` no longer exists"))
}

fn integer(number: i128, to: &Type, out: &mut Encoder) -> Result<()> {
    match to {
        _ if !matching::integer_range(to).is_some_and(|range| range.contains(&number)) => {
            return Err(DecodeError::new(format_args!("{number} does not fit its new type")));
        }
        Type::Uint(_) => out.u64(number as u64),
        _ => out.i64(number as i64),
    }
    Ok(())
}
