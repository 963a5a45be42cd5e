//! How a description's types and commands stand in one version of the Rust library.

use std::rc::Rc;

pub use crate::interface::{Join, Sharing, Sides as Glue, Storage};

/// The crate that the description binds to. Generated packages know it under this name.
pub const LIBRARY: &str = "wgpu";

/// Every object type and command, for one major version of the library.
pub struct Library {
    pub objects: Vec<Rc<Object>>,
    pub commands: Vec<Command>,
}

/// The two generated crates that meet the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Capture,
    Replay,
}

impl Glue {
    pub fn on(self, side: Side) -> bool {
        match side {
            Side::Capture => self.capture,
            Side::Replay => self.replay,
        }
    }
}

/// A handle type.
pub struct Object {
    pub name: String,
    /// The name of its table, and the prefix of its commands' functions.
    pub snake: String,
    pub docs: String,
    /// The library's public type, without its lifetime.
    pub native: String,
    pub has_lifetime: bool,
    pub sharing: Sharing,
    /// Where a glue type holds the library's object.
    pub glue: Glue,
    /// Whether glue turns the wrapper into what the backend method returns.
    pub glue_returns: bool,
    pub is_present: bool,
}

/// The type of a value.
#[derive(Clone)]
pub enum Shape {
    Void,
    /// A bool or a number, by the name of its Rust type.
    Scalar(&'static str),
    Text,
    Bytes,
    Readback,
    Handle(Rc<Object>),
    Named(Rc<Named>),
    /// A type of the library that is passed on and never recorded.
    Opaque(String),
    Callback {
        native: String,
        arity: usize,
    },
    Optional(Box<Shape>),
    List(Box<Shape>),
    Array(Box<Shape>, u32),
}

/// How the library holds a value, where its shape leaves a choice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks {
    pub nonzero: bool,
    pub storage: Storage,
    /// The backend takes a class by reference.
    pub borrowed: bool,
    /// The public API takes a copy of what the backend borrows.
    pub copied: bool,
    /// The backend takes the public handle, not its own.
    pub public: bool,
    pub iterator: bool,
}

impl Marks {
    /// The marks that reach through a list to its elements.
    pub fn of_elements(self) -> Self {
        Self { borrowed: self.borrowed, public: self.public, ..Self::default() }
    }
}

/// An enum, a bitfield, a class, a union, or a type that glue converts.
pub struct Named {
    pub name: String,
    /// The name of the functions that write, unwrap and read it.
    pub snake: String,
    /// The library's path to it, without arguments. A tuple has none.
    pub native: Option<String>,
    pub argument: Option<Shape>,
    /// The cargo feature without which the library lacks it.
    pub feature: Option<String>,
    /// Whether the library's `Default` gives each field the description's default.
    pub has_default: bool,
    pub kind: Kind,
    pub facts: Facts,
}

pub enum Kind {
    Enum(Vec<Entry>),
    Flags(Vec<Entry>),
    Class(Vec<Member>),
    /// `unknown` is what is recorded for a variant that an open union does not list.
    Union {
        variants: Vec<Member>,
        unknown: Option<Vec<Primitive>>,
    },
    Glue,
}

/// What a type holds, at any depth.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// How many lifetime parameters the library's type takes.
    pub lifetimes: usize,
    pub has_handles: bool,
    /// Swapping its handles for real ones needs somewhere to put a list.
    pub needs_arena: bool,
    /// It holds a union that may have variants which the description does not list.
    pub has_open_union: bool,
    /// It is or holds a type that exists only with a cargo feature.
    pub needs_feature: bool,
}

impl Facts {
    pub fn or(self, other: Self) -> Self {
        Self {
            lifetimes: self.lifetimes.max(other.lifetimes).min(1),
            has_handles: self.has_handles || other.has_handles,
            needs_arena: self.needs_arena || other.needs_arena,
            has_open_union: self.has_open_union || other.has_open_union,
            needs_feature: self.needs_feature || other.needs_feature,
        }
    }
}

impl Shape {
    pub fn facts(&self, marks: Marks) -> Facts {
        let borrows = |yes: bool| Facts { lifetimes: yes.into(), ..Facts::default() };
        let is_owned = marks.storage == Storage::Owned;
        match self {
            Self::Text | Self::Bytes | Self::Readback => borrows(!is_owned),
            Self::Handle(_) => Facts { has_handles: true, ..borrows(true) },
            Self::Named(named) => named.facts.or(borrows(marks.borrowed)),
            Self::Optional(inner) | Self::Array(inner, _) => inner.facts(marks),
            Self::List(element) => {
                let facts = element.facts(marks.of_elements());
                let needs_arena = facts.has_handles && !is_owned && !marks.iterator;
                facts.or(Facts { needs_arena, ..borrows(!is_owned) })
            }
            Self::Void | Self::Scalar(_) | Self::Opaque(_) | Self::Callback { .. } => {
                borrows(false)
            }
        }
    }
}

pub struct Entry {
    pub name: String,
    pub value: u64,
    pub is_present: bool,
}

/// A field, a variant or a parameter.
#[derive(Clone)]
pub struct Member {
    /// The library's name for it.
    pub name: String,
    /// A name for a variable that holds it.
    pub local: String,
    pub shape: Shape,
    pub marks: Marks,
    pub is_present: bool,
    pub feature: Option<String>,
    /// A variant whose payload's fields stand in the variant itself.
    pub is_flattened: bool,
    pub replayed: Replayed,
    pub joins: Option<Join>,
    /// The extension of the file that an exported program keeps it in.
    pub file: Option<String>,
    /// What the library's `Default` gives it, where a trace that lacks it is taken to hold another.
    pub library_default: Option<u64>,
    /// How it is recorded and stepped over when the library lacks it or replay ignores it.
    pub stand_in: Option<StandIn>,
}

impl Member {
    pub fn facts(&self) -> Facts {
        if self.is_present { self.shape.facts(self.marks) } else { Facts::default() }
    }
}

/// Whether replay passes on what was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replayed {
    Always,
    /// Only with `--trust`.
    IfTrusted,
    Never,
}

impl Replayed {
    pub fn new(is_left_out: bool, needs_trust: bool) -> Self {
        match (is_left_out, needs_trust) {
            (true, _) => Self::Never,
            (false, true) => Self::IfTrusted,
            (false, false) => Self::Always,
        }
    }
}

#[derive(Clone)]
pub struct StandIn {
    /// The encoding of the field's default.
    pub default: Vec<Primitive>,
    /// An expression that steps over any value, where replay may ignore the field.
    pub skip: Option<String>,
}

/// One call to the encoder: its method and its argument.
#[derive(Clone)]
pub struct Primitive(pub &'static str, pub String);

pub struct Command {
    /// The name in traces.
    pub qualified: String,
    /// The backend's name for the method.
    pub name: String,
    /// The public API's name for it.
    pub public_name: String,
    /// The name of its generated functions, and of those that glue supplies.
    pub snake: String,
    pub index: u16,
    pub receiver: Option<Rc<Object>>,
    pub params: Vec<Member>,
    pub result: Shape,
    pub role: Role,
    pub glue: Glue,
    pub replayed: Replayed,
    pub is_present: bool,
    /// Replay shows the call to glue before making it.
    pub is_watched: bool,
    /// It puts work on a queue.
    pub is_ordered: bool,
    pub takes_mut: bool,
    pub consumes: bool,
    /// The public method takes `&self`, though its object's others need `&mut self`.
    pub call_shares: bool,
    pub backend_is_unsafe: bool,
    pub call_is_unsafe: bool,
}

/// What a command is to the backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A method that is recorded and forwarded.
    Method,
    /// A method that changes nothing, and is only forwarded.
    Query,
    /// The wrapper's destructor.
    Drop,
    /// Something that glue records, with no method of its own.
    Synthetic,
}

impl Command {
    pub fn result_object(&self) -> Option<&Object> {
        match &self.result {
            Shape::Handle(object) => Some(object),
            _ => None,
        }
    }

    pub fn belongs_to(&self, object: &Object) -> bool {
        self.receiver.as_ref().is_some_and(|receiver| receiver.name == object.name)
    }
}
