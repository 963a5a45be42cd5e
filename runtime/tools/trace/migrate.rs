//! Reading calls that an older or newer description recorded, by matching names.

use std::mem::discriminant;

use apic_record::{Blob, DecodeError, Decoder, Encoder};
use foldhash::{HashMap, HashSet};

use crate::Value;
use crate::schema::{Command, Field, Literal, Schema, Type, TypeId};

type Result<T> = std::result::Result<T, DecodeError>;

/// What to do with the calls of one recorded command.
enum Plan {
    /// Its bytes mean the same to this command.
    Same(u16),
    Convert(u16),
    Refuse(&'static str),
}

pub(super) struct Migration {
    pub schema: Schema,
    pub json: String,
    plans: Vec<Plan>,
}

impl Migration {
    pub fn new(old: &Schema, json: &str) -> anyhow::Result<Self> {
        let schema = Schema::parse(json.as_bytes())?;
        let mut by_name: HashMap<_, _> = schema
            .commands
            .iter()
            .zip(0..=u16::MAX)
            .map(|(new, at)| (&new.name, (at, new)))
            .collect();
        let schemas = Schemas { old, new: &schema };
        let plan = |from: &Command| match by_name.remove(&from.name) {
            None => Plan::Refuse("it has no such command"),
            Some((number, to)) => schemas.plan(from, to, number),
        };
        let plans = old.commands.iter().map(plan).collect();
        Ok(Self { schema, json: json.to_owned(), plans })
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
        match self.plans[usize::from(command)] {
            Plan::Same(number) => Ok((number, args.rest())),
            Plan::Refuse(why) => Err(DecodeError::new(why)),
            Plan::Convert(number) => {
                let from = &old.commands[usize::from(command)];
                let to = &self.schema.commands[usize::from(number)];
                out.clear();
                Schemas { old, new: &self.schema }.record(from, to, is_outcome, &mut args, out)?;
                Ok((number, out.as_bytes()))
            }
        }
    }
}

impl Schema {
    /// Whether `value` is the field's default or, if it has none, its zero. The schema must be the
    /// tool's own.
    pub fn is_default(&self, field: &Field, value: &Value) -> bool {
        let (mut default, mut given) = (Encoder::default(), Encoder::default());
        value.encode(&mut given);
        let literal = field.default.as_ref().unwrap_or(&Literal::Zero);
        let written = Schemas { old: self, new: self }.literal(literal, field.ty, &mut default);
        written.is_ok() && default.as_bytes() == given.as_bytes()
    }
}

#[derive(Clone, Copy)]
struct Schemas<'s> {
    old: &'s Schema,
    new: &'s Schema,
}

impl Schemas<'_> {
    fn plan(self, from: &Command, to: &Command, number: u16) -> Plan {
        let receivers = (from.receiver.as_ref(), to.receiver.as_ref());
        if receivers.0.map(|this| &self.old[this.ty]) != receivers.1.map(|this| &self.new[this.ty])
        {
            return Plan::Refuse("the command's receiver has changed");
        }
        if from.outcome.is_some() != to.outcome.is_some() {
            return Plan::Refuse("the command has gained or lost its outcome");
        }
        let mut pairs = Vec::new();
        for of_outcome in [false, true] {
            if !names(from.fields(of_outcome)).eq(names(to.fields(of_outcome))) {
                return Plan::Convert(number);
            }
            pairs.extend(
                from.fields(of_outcome).zip(to.fields(of_outcome)).map(|(a, b)| (a.ty, b.ty)),
            );
        }
        if self.mean_the_same(pairs) { Plan::Same(number) } else { Plan::Convert(number) }
    }

    /// Whether bytes of each old type can be read as its new type, as they are.
    fn mean_the_same(self, mut pairs: Vec<(TypeId, TypeId)>) -> bool {
        // Only a crafted schema has this many pairs, and converting is always right.
        let limit = 16 * self.new.types.len();
        let mut seen = HashSet::default();
        while let Some(pair) = pairs.pop() {
            if !seen.insert(pair) {
                continue;
            }
            let (from, to) = (&self.old[pair.0], &self.new[pair.1]);
            let is_same = match (from, to) {
                _ if seen.len() > limit || discriminant(from) != discriminant(to) => false,
                (Type::Uint(from), Type::Uint(to)) | (Type::Int(from), Type::Int(to)) => from <= to,
                (Type::Handle(from), Type::Handle(to)) => from == to,
                (Type::Array(_, from), Type::Array(_, to)) => from == to,
                (Type::Class { .. } | Type::Union { .. }, _) => {
                    names(from.fields()).eq(names(to.fields()))
                }
                _ => {
                    from.entries().len() <= to.entries().len()
                        && from.entries().iter().all(|entry| to.entries().contains(entry))
                }
            };
            if !is_same {
                return false;
            }
            pairs.extend(from.parts().zip(to.parts()));
        }
        true
    }

    fn record(
        self,
        from: &Command,
        to: &Command,
        is_outcome: bool,
        args: &mut Decoder,
        out: &mut Encoder,
    ) -> Result<()> {
        let values = Value::decode_fields(self.old, from.fields(is_outcome), args)?;
        args.finish()?;
        self.fields(from.fields(is_outcome).zip(&values), to.fields(is_outcome), out)
    }

    fn fields<'v>(
        self,
        from: impl Iterator<Item = (&'v Field, &'v Value<'v>)> + Clone,
        to: impl IntoIterator<Item = &'v Field>,
        out: &mut Encoder,
    ) -> Result<()> {
        to.into_iter().try_for_each(|field| {
            let written = match from.clone().find(|(old, _)| old.name == field.name) {
                Some((old, value)) => self.value(value, old.ty, field.ty, out),
                None => match (&field.default, &self.new[field.ty]) {
                    (Some(default), _) => self.literal(default, field.ty, out),
                    (None, Type::Optional(_) | Type::Pointer(_) | Type::Callback(_)) => {
                        self.literal(&Literal::Zero, field.ty, out)
                    }
                    (None, _) => Err(DecodeError::new("the trace lacks it, and it has no default")),
                },
            };
            written.map_err(|error| DecodeError::new(format_args!("`{}`: {error}", field.name)))
        })
    }

    fn value(self, value: &Value, old: TypeId, new: TypeId, out: &mut Encoder) -> Result<()> {
        let (from, to) = (&self.old[old], &self.new[new]);
        let changed = || Err(DecodeError::new("its type has changed"));
        let gone = |name: &str| DecodeError::new(format_args!("`{name}` no longer exists"));
        let entry = |name: &str| {
            to.entries().iter().find(|entry| entry.0 == name).map(|e| e.1).ok_or_else(|| gone(name))
        };
        // A C pointer has one form, or several of which the usual one comes first and has no name.
        let usual = |ty: &Type| match ty {
            Type::Union { variants, .. } => {
                variants.first().filter(|it| it.name.is_empty()).map(|it| it.ty)
            }
            _ => None,
        };
        match (usual(from), value, usual(to)) {
            (Some(old), Value::Variant(0, value), None) => return self.value(value, old, new, out),
            (None, _, Some(new)) => {
                out.variant(0);
                return self.value(value, old, new, out);
            }
            _ => {}
        }
        match (from, value, to) {
            (Type::Optional(old), Value::Optional(Some(value)), _) => {
                let Type::Optional(new) = to else { return self.value(value, *old, new, out) };
                out.bool(true);
                return self.value(value, *old, *new, out);
            }
            (_, Value::Optional(None), Type::Optional(_)) => out.bool(false),
            (_, _, Type::Optional(new)) => {
                out.bool(true);
                return self.value(value, old, *new, out);
            }
            (Type::Uint(_), Value::Uint(number), _) => integer((*number).into(), to, out)?,
            (_, Value::Int(number), _) => integer((*number).into(), to, out)?,
            (_, Value::F32(number), Type::F64) => out.f64((*number).into()),
            _ if discriminant(from) != discriminant(to) => return changed(),
            (Type::Handle(_), ..) if from != to => return changed(),
            (Type::Enum { .. }, Value::Uint(number), _) => {
                // Aliases share a value, so any of its names will do.
                let aliases = from.entries().iter().filter(|entry| entry.1 == *number);
                out.u64(
                    aliases.map(|old| entry(&old.0)).reduce(Result::or).unwrap_or(Ok(*number))?,
                );
            }
            (Type::Flags { .. }, Value::Uint(bits), _) => {
                let (names, unnamed) = from.flag_names(*bits);
                out.u64(names.into_iter().try_fold(unnamed, |bits, name| Ok(bits | entry(name)?))?);
            }
            (Type::Class { fields, .. }, Value::Group(values), _) => {
                return self.fields(fields.iter().zip(values), to.fields(), out);
            }
            (Type::Union { variants, .. }, Value::Variant(position, payload), _) => {
                let old = &variants[*position as usize];
                let found = to.fields().iter().zip(0..).find(|(new, _)| new.name == old.name);
                let (new, position) = found.ok_or_else(|| gone(&old.name))?;
                out.variant(position);
                return self.value(payload, old.ty, new.ty, out);
            }
            (Type::Array(_, old), _, Type::Array(_, new)) if old != new => return changed(),
            (_, Value::Group(_) | Value::List(_) | Value::Pointer(Some(_)), _) => {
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
            _ => value.encode(out),
        }
        Ok(())
    }

    /// Writes a default of the new schema, which is the tool's own.
    fn literal(self, literal: &Literal, ty: TypeId, out: &mut Encoder) -> Result<()> {
        let zero = &Literal::Zero;
        let (bits, items) = match literal {
            Literal::Bits(bits) | Literal::Float(bits) => (*bits, &[][..]),
            Literal::List(items) => (0, &items[..]),
            _ => (0, &[][..]),
        };
        match (&self.new[ty], literal) {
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
                self.literal(literal, *inner, out)?;
            }
            (Type::Class { fields, .. }, _) => {
                for (at, field) in fields.iter().enumerate() {
                    let literal = items.get(at).or(field.default.as_ref());
                    self.literal(literal.unwrap_or(zero), field.ty, out)?;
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
                self.literal(payload, variant.ty, out)?;
            }
            (Type::Array(item, len), _) => (0..*len as usize)
                .try_for_each(|at| self.literal(items.get(at).unwrap_or(zero), *item, out))?,
            (Type::List(item), _) => {
                out.count(items.len());
                items.iter().try_for_each(|literal| self.literal(literal, *item, out))?;
            }
            // Numbers, and everything whose zero is a single zero byte.
            _ => out.u64(bits),
        }
        Ok(())
    }
}

fn names<'f>(fields: impl IntoIterator<Item = &'f Field>) -> impl Iterator<Item = &'f str> {
    fields.into_iter().map(|field| &*field.name)
}

fn integer(number: i128, to: &Type, out: &mut Encoder) -> Result<()> {
    match *to {
        Type::Uint(bits @ 1..=64) if number >> bits == 0 => out.u64(number as u64),
        Type::Int(bits @ 1..=64) if matches!(number >> (bits - 1), 0 | -1) => {
            out.i64(number as i64)
        }
        _ => return Err(DecodeError::new(format_args!("{number} does not fit its new type"))),
    }
    Ok(())
}
