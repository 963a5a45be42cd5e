//! Values that go by names alone, so that calls can be made up, or moved to another schema.

mod read;
mod write;

use std::borrow::Cow;
use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Result, bail};
use apic_record::format::attachment::Attachment;
pub(crate) use read::Reader;
pub use write::{Convert, Rules, Take};
pub(crate) use write::{Encoded, Payload, Writer};

/// A name. Two are equal if they differ only in case and underscores.
pub type Name = Cow<'static, str>;

/// A value of no particular type.
#[derive(Clone, Debug, Default)]
pub enum Data {
    /// Nothing was given. A field that is not optional takes its default, or else zero.
    #[default]
    Null,
    /// An integer or a truth value.
    Number(i128),
    F32(f32),
    F64(f64),
    /// Text or bytes.
    Bytes(Rc<[u8]>),
    /// Bytes that stay in the trace's file.
    Stored {
        number: u64,
        len: u64,
    },
    Readback {
        len: u64,
        hash: u64,
        kept: Box<Self>,
    },
    Object(u64),
    /// An enum's entry, with the number that it had.
    Entry(Name, i128),
    Flags(Vec<Name>),
    Variant(Name, Box<Self>),
    /// One element also stands for itself, since a C pointer does not say which it means.
    List(Vec<Self>),
    Record(Rc<[Member]>),
}

/// A part of a record, which remembers whether anything has asked for it.
#[derive(Clone, Debug)]
pub struct Member {
    pub name: Name,
    pub data: Data,
    is_taken: Cell<bool>,
}

/// A call that no trace holds yet.
#[derive(Clone, Debug)]
pub struct NewCall {
    /// The qualified name.
    pub command: Name,
    pub receiver: u64,
    /// A record of the parameters, and of the `result`.
    pub args: Data,
    /// The time and the stack of the recorded call that it stands for.
    pub(crate) origin: Vec<Attachment>,
}

impl NewCall {
    pub fn new(command: impl Into<Name>, receiver: u64, args: Data) -> Self {
        Self { command: command.into(), receiver, args, origin: Vec::new() }
    }
}

/// Makes a [`Data::Record`] from `name: value` pairs.
#[macro_export]
macro_rules! record {
    ($($name:ident: $value:expr),* $(,)?) => {
        $crate::data::Data::record([
            $((stringify!($name).into(), $crate::data::Data::from($value))),*
        ])
    };
}

impl Data {
    pub fn record(members: impl IntoIterator<Item = (Name, Self)>) -> Self {
        let member = |(name, data)| Member { name, data, is_taken: Cell::new(false) };
        Self::Record(members.into_iter().map(member).collect())
    }

    /// An enum's entry, or a variant that holds nothing.
    pub fn entry(name: impl Into<Name>) -> Self {
        Self::Entry(name.into(), 0)
    }

    pub fn variant(name: &'static str, payload: impl Into<Self>) -> Self {
        Self::Variant(name.into(), Box::new(payload.into()))
    }

    pub fn list<T: Into<Self>>(items: impl IntoIterator<Item = T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// The only element of a list, or else the value itself.
    pub fn single(&self) -> &Self {
        match self {
            Self::List(items) if items.len() <= 1 => items.first().unwrap_or(&Self::Null),
            _ => self,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.single(), Self::Null)
    }

    pub fn members(&self) -> &[Member] {
        if let Self::Record(members) = self.single() { members } else { &[] }
    }

    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            Self::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The member that a path such as `size.width` leads to, or null. It counts as taken.
    pub fn get(&self, path: &str) -> &Self {
        path.split('.').fold(self, |data, name| {
            let member = data.members().iter().find(|member| is_same(&member.name, name));
            member.inspect(|it| it.is_taken.set(true)).map_or(&Self::Null, |it| &it.data)
        })
    }

    /// A copy of a record in which the member has this value.
    pub fn with(&self, name: &'static str, data: impl Into<Self>) -> Self {
        let others = self.members().iter().filter(|member| !is_same(&member.name, name));
        let others = others.map(|member| (member.name.clone(), member.data.clone()));
        Self::record(others.chain([(name.into(), data.into())]))
    }

    /// A number, an entry's number or an object's id. Anything else gives 0.
    pub fn number(&self) -> u64 {
        match *self.single() {
            Self::Number(number) | Self::Entry(_, number) => number as u64,
            Self::Object(id) => id,
            _ => 0,
        }
    }

    /// The name of an entry or a variant. Anything else has an empty one.
    pub fn name(&self) -> &str {
        if let Self::Entry(name, _) | Self::Variant(name, _) = self.single() { name } else { "" }
    }

    /// The value, or null if it is this number.
    pub fn unless(&self, number: u64) -> Self {
        if self.number() == number { Self::Null } else { self.clone() }
    }

    /// Takes every member, because they mean nothing here, and gives null.
    pub fn discard(&self) -> Self {
        for member in self.items().iter().flat_map(Self::members) {
            member.is_taken.set(true);
            member.data.discard();
        }
        Self::Null
    }

    /// Fails if a member that nothing has taken says anything, unless it `may_stay`.
    pub(crate) fn check_taken(&self, may_stay: &impl Fn(&str) -> bool) -> Result<()> {
        match self {
            Self::Variant(_, inner) => inner.check_taken(may_stay),
            Self::List(items) => items.iter().try_for_each(|item| item.check_taken(may_stay)),
            Self::Record(members) => members.iter().try_for_each(|member| match member {
                _ if member.is_taken.get() => member.data.check_taken(may_stay),
                _ if member.data.is_blank() || may_stay(&member.name) => Ok(()),
                _ => bail!("`{}` has no counterpart", member.name),
            }),
            _ => Ok(()),
        }
    }

    fn is_blank(&self) -> bool {
        match self {
            Self::Null | Self::Number(0) | Self::Entry(_, 0) => true,
            Self::Flags(names) => names.is_empty(),
            Self::List(items) => items.iter().all(Self::is_blank),
            Self::Record(members) => members.iter().all(|member| member.data.is_blank()),
            _ => false,
        }
    }
}

/// Whether two names differ only in case and underscores.
pub(crate) fn is_same(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

macro_rules! conversions {
    ($($from:ty => |$value:ident| $data:expr,)*) => {$(
        impl From<$from> for Data {
            fn from($value: $from) -> Self {
                $data
            }
        }
    )*};
}

conversions! {
    bool => |value| Self::Number(value.into()),
    u32 => |value| Self::Number(value.into()),
    u64 => |value| Self::Number(value.into()),
    &str => |text| Self::Bytes(text.as_bytes().into()),
    &[u8] => |bytes| Self::Bytes(bytes.into()),
    &Data => |data| data.clone(),
}

impl<T: Into<Data>> From<Option<T>> for Data {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
