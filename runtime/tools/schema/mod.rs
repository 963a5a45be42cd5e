//! What a trace says about the API that it recorded.
//!
//! The compiler includes this folder and writes a [`Schema`] as JSON; the tools read it back.
//! It therefore depends on serde alone. `docs/trace-format.md` gives each type's encoding.

pub mod matching;
mod parts;

use serde::{Deserialize, Serialize};

/// The commands of one API and the types that they use.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// The API's name, as in `<api>-trace`.
    pub api: String,
    /// Types refer to each other by position here, in any order, and may be recursive.
    pub types: Vec<Type>,
    /// A call names its command by position here.
    pub commands: Vec<Command>,
    /// The names that older traces may use.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub renames: Vec<Rename>,
}

/// One name that something had before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rename {
    pub among: Names,
    pub from: String,
    pub to: String,
}

/// A set of names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Names {
    Commands,
    Types,
    /// Those of the command with this name.
    Params(String),
    /// The fields, variants or entries of the type with this name.
    Members(String),
}

/// The class that stands for memory which a call will fill. It holds the number of elements.
pub const ROOM: &str = "(room)";

/// A position in [`Schema::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeId(pub u32);

/// The type of a recorded value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// Nothing, as in a union's variant without a payload.
    Void,
    Bool,
    /// An unsigned integer of this many bits.
    Uint(u8),
    /// A signed integer of this many bits.
    Int(u8),
    F32,
    F64,
    String,
    Bytes,
    /// Bytes that the library produced, kept as their length and hash.
    Readback,
    /// An object of the named kind. Its id comes from a counter, and 0 is null.
    Handle(String),
    /// A function of the named type. A value of it carries nothing.
    Callback(String),
    Enum {
        name: String,
        entries: Vec<Entry>,
    },
    Flags {
        name: String,
        entries: Vec<Entry>,
    },
    Class {
        name: String,
        fields: Vec<Field>,
    },
    Union {
        name: String,
        variants: Vec<Field>,
    },
    Optional(TypeId),
    List(TypeId),
    /// This many elements.
    Array(TypeId, u32),
    /// Keys and values, in insertion order.
    Map(TypeId, TypeId),
    /// Null, or the elements that were observed behind a pointer.
    Pointer(TypeId),
}

/// The name and value of an entry of an enum or of a set of flags.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry(pub String, pub u64);

/// A field of a class, a variant of a union or a parameter of a command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: TypeId,
    /// What a trace that lacks this field is taken to hold. An optional value needs none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Literal>,
    /// The value differs from run to run, so nothing compares it.
    #[serde(default, skip_serializing_if = "is_false")]
    pub varies: bool,
    /// The parameter picks which piece of state a [`Role::Set`] command sets.
    #[serde(default, skip_serializing_if = "is_false")]
    pub slot: bool,
    /// This text is the label of the handle in the parameter or field of that name beside it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<String>,
    /// It is an array of C's `char`, which usually holds text that a zero ends.
    #[serde(default, skip_serializing_if = "is_false")]
    pub is_text: bool,
}

impl Field {
    /// A field with no default and no marks.
    pub fn new(name: impl Into<String>, ty: TypeId) -> Self {
        let (default, varies, slot, labels, is_text) = Default::default();
        Self { name: name.into(), ty, default, varies, slot, labels, is_text }
    }
}

/// A constant, read by the type of its field. A literal for `T` also serves an optional `T`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Literal {
    /// Zero, false, null or empty; for a class, each field's own default or zero.
    Zero,
    /// A bool, an integer in two's complement, or the value of an enum or of flags.
    Bits(u64),
    /// The bits of an `f64`, for either kind of float.
    Float(u64),
    String(String),
    /// A class's fields in order, or the elements of a list or array.
    List(Vec<Literal>),
    /// The position of a union's variant, and its payload.
    Variant(u32, Box<Literal>),
}

/// One function or method of the API.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Command {
    /// The qualified name, such as `Device.create_buffer`.
    pub name: String,
    /// The `this` parameter, a handle. A record holds its id apart from the other arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receiver: Option<Field>,
    /// The other parameters, then any memory that is observed before the call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub params: Vec<Field>,
    /// Follows the parameters in the call's record, unless the command has an outcome.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Field>,
    /// When present, a second record follows the real call: the result, then these fields,
    /// which are the memory that the call wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Vec<Field>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<Role>,
}

impl Command {
    /// Whether the command plays this role.
    pub fn is(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }
}

/// What a command means to the trace tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Ends its receiver.
    Drop,
    /// Ends a frame.
    Present,
    /// Ends a frame in a trace that has no present.
    Readback,
    /// Waits or queries, a number of times that depends on timing.
    Poll,
    /// Like `Poll`, but later calls may need what it waited for.
    Blocks,
    PushGroup,
    PopGroup,
    /// Something that the library did, such as completing a callback.
    Event,
    /// An event that reports an error in its `message` parameter.
    Error,
    /// The result is a pass, which nests calls until it is dropped.
    Scope,
    /// Sets state on its receiver, so repeating it with the same arguments is redundant.
    Set,
    /// Forgets all that [`Role::Set`] commands set on its receiver.
    Reset,
    /// The description does not say what it reads and changes.
    Opaque,
    /// It may use objects that it does not name, such as those bound to its thread.
    Ambient,
    /// It belongs to the next call on its thread.
    Prelude,
    /// It belongs to the record before it on its thread.
    Sequel,
    /// A role that a later version added.
    #[serde(other)]
    Other,
}

fn is_false(value: &bool) -> bool {
    !value
}
