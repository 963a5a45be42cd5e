//! What a header or a registry declares, in terms that neither of them owns.

use rustc_hash::FxHashMap;

use crate::model::{Builtin, Known};

pub struct Item {
    pub name: String,
    pub marks: Vec<Mark>,
    pub kind: Kind,
    /// Whether it is written even if nothing needs it.
    pub is_chosen: bool,
}

pub enum Kind {
    Constant(Value),
    Alias(Ty),
    Pseudonym(Ty),
    Enum(Enum),
    Record(Record),
    Callback(Signature),
    Function(Signature),
    /// A function whose signature the language cannot state, for this reason.
    Undescribed(String),
    /// Anything else that it cannot state.
    LeftOut(String),
}

pub enum Value {
    Int { value: i128, is_hex: bool },
    Float(f64),
    Text(String),
}

pub struct Enum {
    pub base: Builtin,
    pub is_flags: bool,
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub value: i128,
}

/// A struct or a union.
pub struct Record {
    pub fields: Vec<Member>,
    /// How a C compiler lays it out, if one was asked.
    pub measured: Option<Measured>,
}

#[derive(PartialEq, Eq)]
pub struct Measured {
    pub size: u64,
    /// The first bit of each field.
    pub starts: Vec<u64>,
}

pub struct Signature {
    pub params: Vec<Member>,
    pub result: Ty,
}

/// A field or a parameter.
pub struct Member {
    pub name: String,
    pub ty: Ty,
    pub marks: Vec<Mark>,
    /// What the source suggests about a pointer without making it certain.
    pub hints: Vec<Mark>,
}

#[derive(Clone, PartialEq)]
pub enum Ty {
    Builtin(Builtin),
    Named(String),
    Pointer {
        to: Box<Ty>,
        is_const: bool,
    },
    Array {
        element: Box<Ty>,
        len: u64,
    },
    /// One that the language lacks, as C spells it.
    Foreign(String),
}

/// An annotation, with its arguments as they are written.
#[derive(Clone)]
pub struct Mark {
    pub known: Known,
    pub args: Vec<String>,
}

impl Item {
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), marks: Vec::new(), kind, is_chosen: false }
    }

    /// A pointer to something whose contents are not declared.
    pub fn opaque(name: impl Into<String>, known: Known) -> Self {
        let kind = Kind::Pseudonym(Ty::VOID.pointer(false));
        Self { marks: vec![known.into()], ..Self::new(name, kind) }
    }

    pub fn has(&self, known: Known) -> bool {
        self.marks.iter().any(|mark| mark.known == known)
    }

    pub fn members(&self) -> &[Member] {
        match &self.kind {
            Kind::Record(record) => &record.fields,
            Kind::Callback(signature) | Kind::Function(signature) => &signature.params,
            _ => &[],
        }
    }

    /// The types of its members, and then its result or its target.
    pub fn types(&self) -> impl Iterator<Item = &Ty> {
        let own = match &self.kind {
            Kind::Alias(ty) | Kind::Pseudonym(ty) => Some(ty),
            Kind::Callback(signature) | Kind::Function(signature) => Some(&signature.result),
            _ => None,
        };
        self.members().iter().map(|member| &member.ty).chain(own)
    }
}

impl Member {
    pub fn new(name: impl Into<String>, ty: Ty) -> Self {
        Self { name: name.into(), ty, marks: Vec::new(), hints: Vec::new() }
    }
}

impl Ty {
    pub const VOID: Self = Self::Builtin(Builtin::Void);

    pub fn pointer(self, is_const: bool) -> Self {
        Self::Pointer { to: Box::new(self), is_const }
    }

    pub fn array(self, len: u64) -> Self {
        Self::Array { element: Box::new(self), len }
    }

    /// What is left without pointers and arrays.
    pub fn core(&self) -> &Self {
        match self {
            Self::Pointer { to: inner, .. } | Self::Array { element: inner, .. } => inner.core(),
            _ => self,
        }
    }

    /// The type that C's standard headers give this name.
    pub fn standard(name: &str) -> Option<Self> {
        Some(Self::Builtin(match name {
            "int8_t" => Builtin::S8,
            "int16_t" => Builtin::S16,
            "int32_t" => Builtin::S32,
            "int64_t" => Builtin::S64,
            "uint8_t" => Builtin::U8,
            "uint16_t" => Builtin::U16,
            "uint32_t" => Builtin::U32,
            "uint64_t" => Builtin::U64,
            "size_t" => Builtin::Size,
            _ => return None,
        }))
    }
}

impl Mark {
    pub fn new(known: Known, args: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { known, args: args.into_iter().map(|arg| arg.to_string()).collect() }
    }

    /// One whose argument is a text.
    pub fn text(known: Known, text: &str) -> Self {
        Self::new(known, [format!("\"{}\"", super::names::plain_text(text))])
    }
}

impl From<Known> for Mark {
    fn from(known: Known) -> Self {
        Self { known, args: Vec::new() }
    }
}

/// Finds items by name.
pub struct Index<'a>(FxHashMap<&'a str, &'a Item>);

impl<'a> Index<'a> {
    pub fn new(items: &'a [Item]) -> Self {
        Self(items.iter().map(|item| (item.name.as_str(), item)).collect())
    }

    pub fn item(&self, ty: &Ty) -> Option<&'a Item> {
        if let Ty::Named(name) = ty { self.0.get(name.as_str()).copied() } else { None }
    }

    /// `ty` without the names that only stand for other types. An opaque pointer keeps its name.
    pub fn resolve(&self, mut ty: &'a Ty) -> &'a Ty {
        // The bound ends a cycle, which a damaged registry can hold.
        for _ in 0..self.0.len() {
            match self.item(ty).filter(|it| !it.has(Known::Handle) && !it.has(Known::Unsure)) {
                Some(Item { kind: Kind::Alias(target) | Kind::Pseudonym(target), .. }) => {
                    ty = target;
                }
                _ => break,
            }
        }
        ty
    }
}
