//! Encoding [`Data`] as the arguments of a command. Equal names find each other.

use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use apic_record::Encoder;
use apic_record::format::attachment::Attachment;
use foldhash::HashMap;

use super::{Data, NewCall, is_same};
use crate::schema::{Field, Literal, Schema, Type, TypeId};

/// Makes a value from another. Null means that there is none.
pub type Convert = fn(&Data) -> Result<Data>;

/// Where a field gets its value, if not from the member of the same name.
#[derive(Clone, Copy)]
pub enum Take {
    /// The member at this path.
    From(&'static str),
    /// The same, with the number that stands for nothing.
    Unless(&'static str, u64),
    /// The record itself, whose members are the field's own.
    Flat,
    /// What this makes of the record.
    By(Convert),
}

/// What equal names do not settle.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    /// The classes or unqualified commands, with spaces between; their field; and its source.
    pub fields: &'static [(&'static str, &'static str, Take)],
    /// A type, and what is done first to each value that becomes one.
    pub types: &'static [(&'static str, Convert)],
    /// The name of an entry, and another one to try if the type lacks that.
    pub entries: &'static [(&'static str, &'static str)],
}

/// A call as a record holds it.
#[derive(Default)]
pub(crate) struct Encoded {
    pub command: u16,
    pub args: Encoder,
    pub payloads: Vec<Payload>,
    /// Higher than any id in it.
    pub id_limit: u64,
}

pub(crate) enum Payload {
    Stored(Attachment),
    New(Rc<[u8]>),
}

pub(crate) struct Writer<'s> {
    schema: &'s Schema,
    commands: HashMap<&'s str, u16>,
    fields: HashMap<(&'s str, &'s str), Take>,
    rules: Rules,
    /// New bytes of this size or more become a payload.
    pub payloads_from: usize,
    /// Objects that go by another's id.
    pub aliases: HashMap<u64, u64>,
}

impl<'s> Writer<'s> {
    pub fn new(schema: &'s Schema, rules: Rules) -> Self {
        let fields = rules.fields.iter().flat_map(|&(owners, field, take)| {
            owners.split_whitespace().map(move |owner| ((owner, field), take))
        });
        Self {
            schema,
            commands: schema.commands.iter().map(|it| &*it.name).zip(0..=u16::MAX).collect(),
            fields: fields.collect(),
            rules,
            payloads_from: usize::MAX,
            aliases: HashMap::default(),
        }
    }

    pub fn id(&self, id: u64) -> u64 {
        self.aliases.get(&id).copied().unwrap_or(id)
    }

    pub fn encode(&self, call: &NewCall) -> Result<Encoded> {
        let command = self.commands.get(&*call.command);
        let command = *command.with_context(|| format!("there is no {}", call.command))?;
        let definition = &self.schema.commands[usize::from(command)];
        ensure!(definition.outcome.is_none(), "{} has an outcome", call.command);
        let mut out = Encoded { command, ..Encoded::default() };
        let method = definition.name.rsplit('.').next().unwrap_or_default();
        self.fields(method, definition.fields(false), &call.args, &mut out)?;
        out.payloads.extend(call.origin.iter().copied().map(Payload::Stored));
        Ok(out)
    }

    fn fields(
        &self,
        owner: &'s str,
        fields: impl IntoIterator<Item = &'s Field>,
        record: &Data,
        out: &mut Encoded,
    ) -> Result<()> {
        for field in fields {
            let mut write = |data: &Data| self.value(data, field.ty, field.default.as_ref(), out);
            let written = match self.fields.get(&(owner, &*field.name)) {
                None => write(record.get(&field.name)),
                Some(Take::From(path)) => write(record.get(path)),
                Some(Take::Unless(path, nothing)) => write(&record.get(path).unless(*nothing)),
                Some(Take::Flat) => write(record),
                Some(Take::By(convert)) => convert(record).and_then(|data| write(&data)),
            };
            written.map_err(|error| anyhow!("`{}`: {error}", field.name))?;
        }
        Ok(())
    }

    fn value(
        &self,
        data: &Data,
        ty: TypeId,
        default: Option<&Literal>,
        out: &mut Encoded,
    ) -> Result<()> {
        let (ty, is_optional) = match &self.schema[ty] {
            Type::Optional(inner) => (&self.schema[*inner], true),
            ty => (ty, false),
        };
        let convert = self.rules.types.iter().find(|(name, _)| Some(*name) == ty.name());
        let converted = convert.map(|(_, convert)| convert(data)).transpose()?;
        let data = converted.as_ref().unwrap_or(data);
        let data = if matches!(ty, Type::List(_) | Type::Array(..)) { data } else { data.single() };
        let is_null = matches!(data, Data::Null);
        if is_optional {
            out.args.bool(!is_null);
        }
        match default.filter(|_| is_null) {
            _ if is_null && is_optional => Ok(()),
            Some(Literal::Float(bits)) => self.present(&Data::F64(f64::from_bits(*bits)), ty, out),
            Some(Literal::Bits(bits)) if !matches!(ty, Type::Int(_)) => {
                out.args.u64(*bits);
                Ok(())
            }
            Some(Literal::Bits(bits)) => {
                self.present(&Data::Number((*bits as i64).into()), ty, out)
            }
            _ => self.present(data, ty, out),
        }
    }

    fn present(&self, data: &Data, ty: &'s Type, out: &mut Encoded) -> Result<()> {
        let args = &mut out.args;
        match (ty, data) {
            (Type::Void | Type::Callback(_), _) => {}
            (Type::Bool, _) => args.bool(data.number() != 0),
            (Type::Uint(bits), _) => {
                let number = data.number();
                let fits = number.checked_shr((*bits).into()).unwrap_or(0) == 0;
                ensure!(fits, "{number} is too large");
                args.u64(number);
            }
            (Type::Int(_), _) => args.i64(data.number() as i64),
            (Type::F32, Data::F32(number)) => args.f32(*number),
            (Type::F32, Data::F64(number)) => args.f32(*number as f32),
            (Type::F32, Data::Null) => args.f32(0.0),
            (Type::F64, Data::F64(number)) => args.f64(*number),
            (Type::F64, Data::Null) => args.f64(0.0),
            (Type::String, Data::Bytes(text)) => args.string(&String::from_utf8_lossy(text)),
            (Type::String | Type::Bytes, Data::Null) => args.bytes(&[]),
            (Type::Bytes, Data::Bytes(bytes)) if bytes.len() < self.payloads_from => {
                args.bytes(bytes);
            }
            (Type::Bytes, Data::Bytes(bytes)) => {
                args.payload(out.payloads.len(), bytes.len() as u64);
                out.payloads.push(Payload::New(bytes.clone()));
            }
            (Type::Bytes, Data::Stored { number, len }) => {
                args.payload(out.payloads.len(), *len);
                out.payloads.push(Payload::Stored(Attachment::Data(*number)));
            }
            (Type::Readback, Data::Readback { len, hash, kept }) => {
                args.readback_digest(*len, *hash);
                args.bool(!kept.is_null());
                if !kept.is_null() {
                    self.present(kept, &Type::Bytes, out)?;
                }
            }
            (Type::Handle(_), _) => {
                let id = self.id(data.number());
                out.id_limit = out.id_limit.max(id.saturating_add(1));
                args.handle(id);
            }
            (Type::Enum { .. } | Type::Flags { .. }, Data::Null) => args.u64(0),
            (Type::Enum { .. }, Data::Entry(name, _)) => args.u64(self.entry(ty, name)?),
            (Type::Enum { .. } | Type::Flags { .. }, Data::Flags(names)) => {
                let add = |bits, name: &super::Name| self.entry(ty, name).map(|bit| bits | bit);
                args.u64(names.iter().try_fold(0, add)?);
            }
            (Type::Class { name, fields }, Data::Record(_) | Data::Null) => {
                self.fields(name, fields, data, out)?;
            }
            (Type::Union { variants, .. }, Data::Entry(name, _) | Data::Variant(name, _)) => {
                let position = self.position(variants.iter().map(|it| &*it.name), name)?;
                args.variant(position as u32);
                let payload = if let Data::Variant(_, it) = data { it } else { &Data::Null };
                self.value(payload, variants[position].ty, None, out)?;
            }
            (Type::List(item), Data::Bytes(bytes)) if self.schema[*item] == Type::Uint(32) => {
                args.list(bytes.as_chunks().0, |args, word| args.u32(u32::from_le_bytes(*word)));
            }
            (Type::List(item), _) => {
                args.count(data.items().len());
                data.items().iter().try_for_each(|it| self.value(it, *item, None, out))?;
            }
            (_, Data::Null) => bail!("it has no value"),
            (_, Data::Number(number)) => bail!("{number} has no counterpart"),
            _ => bail!("it is another kind of value"),
        }
        Ok(())
    }

    fn entry(&self, ty: &Type, name: &str) -> Result<u64> {
        Ok(ty.entries()[self.position(ty.entries().iter().map(|it| &*it.0), name)?].1)
    }

    fn position<'n>(
        &self,
        names: impl Iterator<Item = &'n str> + Clone,
        wanted: &str,
    ) -> Result<usize> {
        let others = self.rules.entries.iter().filter(|it| it.0 == wanted).map(|it| it.1);
        let find = |wanted| names.clone().position(|name| is_same(name, wanted));
        let found = [wanted].into_iter().chain(others).find_map(find);
        found.with_context(|| format!("`{wanted}` has no counterpart"))
    }
}
