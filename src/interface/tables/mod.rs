//! Where each recorded value of a C library lies in memory.
//!
//! These are the rows of `apic_record::c::Interface`, which documents their fields. Rows refer to
//! each other by position.

mod declared;

use serde::Serialize;

pub use declared::*;

use crate::model::{CallbackId, FunctionId, TypeId};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tables {
    pub libraries: Vec<String>,
    pub is_harmless: bool,
    pub is_layer: bool,
    pub is_thread_bound: bool,
    pub types: Vec<Type>,
    pub kinds: Vec<Kind>,
    pub callbacks: Vec<Callback>,
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Type {
    pub size: u32,
    #[serde(flatten)]
    pub shape: Shape,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(tag = "shape")]
pub enum Shape {
    /// Also what C has no layout for.
    #[default]
    Void,
    Bool,
    Char,
    Unsigned,
    Signed,
    Float,
    Enum {
        is_signed: bool,
        wire: u32,
    },
    Handle {
        kind: usize,
    },
    Callback {
        callback: usize,
    },
    Array {
        element: usize,
        len: u32,
    },
    Struct {
        name: String,
        members: Vec<Member>,
    },
    Pointer {
        to: usize,
        is_const: bool,
        forms: Vec<Form>,
    },
    Declared(Declared),
    Chain(Chain),
    Union {
        name: String,
        members: Vec<Member>,
        is_data: bool,
    },
    Choice {
        of: usize,
        arms: Vec<Arm>,
        /// Whether it only chooses between a short list of numbers and the bytes of a long one.
        is_by_size: bool,
    },
}

/// One way to record a pointer whose contents bodies observe.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "form")]
pub enum Form {
    /// `observed` is the index of the model's type for the elements.
    Elements {
        element: usize,
        observed: usize,
    },
    Partial {
        element: usize,
        observed: usize,
    },
    Text,
    Bytes,
    Digest,
    Lent,
    Address,
    Number,
    Kept {
        contents: usize,
    },
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Member {
    pub name: String,
    pub offset: u32,
    pub ty: usize,
    pub is_inert: bool,
    pub varies: bool,
    pub is_retained: bool,
    pub is_ignorable: bool,
    pub is_unfollowed: bool,
    pub drops: bool,
    pub drops_children: bool,
    pub bits: Option<(u32, u32)>,
    pub userdata: Option<u32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Kind {
    #[serde(skip)]
    pub ty: TypeId,
    pub name: String,
    pub is_pointer: bool,
    pub is_dropped: bool,
    pub is_counted: bool,
    pub null: u64,
    pub is_parent: bool,
    pub parent: Option<usize>,
    pub ended: Option<usize>,
    pub scope: Option<Scope>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Scope {
    pub context: usize,
    pub is_shared: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Callback {
    #[serde(skip)]
    pub id: CallbackId,
    pub name: String,
    pub params: Vec<Member>,
    pub result: Option<usize>,
    pub event: Option<Event>,
    pub answer: Option<usize>,
    pub has_receiver: bool,
    pub repeats: bool,
}

/// How a callback's calls are recorded.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Event {
    pub command: usize,
    /// The offset of the callback's `@userdata` parameter.
    pub userdata: u32,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Command {
    /// `None` for a command that the library does not have.
    #[serde(skip)]
    pub function: Option<FunctionId>,
    pub symbol: String,
    pub params: Vec<Member>,
    pub size: u32,
    pub result: Option<usize>,
    pub outputs: Vec<Member>,
    pub success: Option<Formula>,
    pub done: Option<Formula>,
    pub shared_drop: Option<usize>,
    pub awaits: Option<usize>,
    pub loader: Option<usize>,
    pub undescribed: Option<String>,
    pub current: Option<usize>,
    pub shares: Option<usize>,
    pub flags: Flags,
}

/// The template sets each of these that is true, in the field of the same name.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Flags {
    pub has_receiver: bool,
    pub has_outcome: bool,
    pub has_nested: bool,
    pub keeps_bytes: bool,
    pub is_observed: bool,
    pub is_stateless: bool,
    pub writes: bool,
    pub is_getter: bool,
    pub has_unfollowed_result: bool,
    pub returns_address: bool,
    pub is_event: bool,
    pub is_error: bool,
    pub is_poll: bool,
    pub reads_late: bool,
    pub writes_late: bool,
    pub records_read: bool,
    pub records_written: bool,
    pub is_inert: bool,
    pub is_ordered: bool,
    pub blocks: bool,
    pub needs_trust: bool,
    pub has_capture_glue: bool,
    pub has_replay_glue: bool,
    pub retains: bool,
    pub drops: bool,
}

impl Command {
    /// Whether recording it takes nothing but writing its arguments, and running its glue.
    pub fn is_plain(&self) -> bool {
        let Flags { is_observed, has_outcome, is_ordered, .. } = self.flags;
        let counts = self.flags.retains
            || self.flags.drops
            || self.current.is_some()
            || self.params.iter().any(|param| param.drops || param.drops_children);
        !(is_observed || has_outcome || is_ordered || counts)
    }
}
