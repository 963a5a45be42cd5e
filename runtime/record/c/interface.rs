//! The generated tables: where each value lies in memory, and how it is recorded.

use std::any::TypeId;
use std::ffi::CStr;

use super::{Arm, Bodies, Chain, Contents, Declared, Formula, Library};
use crate::{Description, state};

/// One described C library.
pub struct Interface {
    pub description: Description,
    /// The file names under which the library is usually installed.
    pub libraries: &'static [&'static str],
    /// The description declares that replaying a stranger's calls cannot harm the machine.
    pub is_harmless: bool,
    /// The library keeps state for each thread.
    pub is_thread_bound: bool,
    /// Types refer to each other by position here.
    pub types: &'static [Type],
    /// In the order of the schema.
    pub commands: &'static [Command],
    pub callbacks: &'static [Callback],
    /// The types of handle.
    pub kinds: &'static [Kind],
    /// Makes the state on which the parts of bodies that observe memory run.
    pub observer: fn() -> state::Result<Box<dyn Bodies>>,
    /// Says why a library is not the one described, if it is not.
    pub check: fn(&Library) -> Result<(), String>,
}

impl Interface {
    /// The type at this position.
    #[inline]
    pub fn ty(&self, position: u32) -> &'static Type {
        &self.types[position as usize]
    }

    /// The type of the one value that a pointer of this type is known to lead to.
    pub fn pointee(&self, position: u32) -> Option<u32> {
        match self.ty(position).1 {
            Shape::Pointer { to, .. } => Some(to),
            Shape::Declared(Declared { to, contents: Contents::One, .. }) => Some(to),
            _ => None,
        }
    }

    /// The command with this index.
    #[inline]
    pub fn command(&self, index: u16) -> &'static Command {
        &self.commands[usize::from(index)]
    }

    /// [`Self::libraries`] in groups, each of which names versions of one library.
    pub fn library_groups(&self) -> Vec<Vec<&'static str>> {
        let mut groups: Vec<Vec<&str>> = Vec::new();
        for &name in self.libraries {
            match groups.iter_mut().find(|group| stem(group[0]) == stem(name)) {
                Some(group) => group.push(name),
                None => groups.push(vec![name]),
            }
        }
        groups
    }

    /// The bits of a call's first arguments, each a number or a pointer. Any beyond its last are 0.
    #[inline]
    pub fn words<const N: usize>(&self, index: u16, args: &[u8]) -> [u64; N] {
        let params = self.command(index).params;
        let word = |it: &Member| super::load_bits(&args[it.offset as usize..], self.ty(it.ty).0);
        std::array::from_fn(|position| params.get(position).map_or(0, word))
    }

    /// The arguments of a command that takes these numbers and pointers.
    pub fn frame(&self, index: u16, words: &[u64]) -> Vec<u8> {
        let command = self.command(index);
        let mut args = vec![0; command.size as usize];
        for (param, word) in command.params.iter().zip(words) {
            super::store_bits(&mut args[param.offset as usize..], self.ty(param.ty).0, *word);
        }
        args
    }

    /// The index of the command with this name.
    pub fn find(&self, name: &[u8]) -> Option<u16> {
        self.first(|command| command.symbol.to_bytes() == name)
    }

    /// The index of the first such command.
    pub fn first(&self, is_wanted: impl Fn(&Command) -> bool) -> Option<u16> {
        self.commands.iter().position(is_wanted).map(|position| position as u16)
    }
}

/// A library's file name without its folder and version: `libz` for `/lib/libz.so.1`.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split_once(".so").map_or(name, |(stem, _)| stem)
}

/// A type's size in bytes, and what it is.
pub struct Type(pub u32, pub Shape);

pub enum Shape {
    Void,
    Bool,
    Char,
    Unsigned,
    Signed,
    Float,
    /// An enum or flags, with its position in the schema.
    Enum {
        is_signed: bool,
        wire: u32,
    },
    /// A position in [`Interface::kinds`].
    Handle(u16),
    /// A position in [`Interface::callbacks`].
    Callback(u16),
    Array {
        element: u32,
        len: u32,
    },
    Struct {
        name: &'static str,
        members: &'static [Member],
    },
    /// A record says which of the forms it holds, unless there is only one. The first can be null.
    Pointer {
        to: u32,
        is_const: bool,
        forms: &'static [Form],
    },
    Declared(Declared),
    Chain(Chain),
    /// A union of which nothing tells the field in use. It is recorded as its bytes.
    Union {
        name: &'static str,
        members: &'static [Member],
        /// Whether those bytes mean the same in a replay.
        is_data: bool,
    },
    /// A value of the type `of`, recorded as the position of the first arm that applies, and then
    /// as that arm.
    Choice {
        of: u32,
        arms: &'static [Arm],
    },
}

/// One way to record a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// Values of this type, which bodies know by this Rust type if any observes it.
    Elements(u32, Option<TypeId>),
    /// Like `Elements`, of a type that is only the start of a larger one.
    Partial(u32, Option<TypeId>),
    /// Characters, without their final NUL.
    Text,
    Bytes,
    /// Bytes that the library produced, as a readback.
    Digest,
    /// Only an id for the address, if the library lent it.
    Lent,
    /// Only an id for the address, whoever owns it.
    Address,
    /// The value itself, if it is too small to be an address.
    Number,
    /// An id for the address, and then the same pointer as this type.
    Kept(u32),
}

/// A field, a parameter or a result.
#[derive(Clone, Copy)]
pub struct Member {
    pub name: &'static str,
    /// From the start of the struct. A command's parameters are laid out as one.
    pub offset: u32,
    pub ty: u32,
    /// It is not recorded, and replay passes zero.
    pub is_inert: bool,
    /// It differs from run to run.
    pub varies: bool,
    /// The library goes on using the memory after the call.
    pub is_retained: bool,
    /// It may hold anything when the library has no use for it.
    pub is_ignorable: bool,
    /// It points to data, and the description never says how to record that.
    pub is_unfollowed: bool,
    /// What the call does to the handles in it.
    pub drops: bool,
    pub drops_children: bool,
    /// For a bit-field, its lowest bit in the integer at the offset, and its width.
    pub bits: Option<(u8, u8)>,
    /// For a callback, the offset of the sibling that the library passes back to it.
    pub userdata: Option<u32>,
}

impl Member {
    pub const fn new(name: &'static str, offset: u32, ty: u32) -> Self {
        Self {
            name,
            offset,
            ty,
            is_inert: false,
            varies: false,
            is_retained: false,
            is_ignorable: false,
            is_unfollowed: false,
            drops: false,
            drops_children: false,
            bits: None,
            userdata: None,
        }
    }

    pub const fn inert(self) -> Self {
        Self { is_inert: true, ..self }
    }

    pub const fn varying(self) -> Self {
        Self { varies: true, ..self }
    }

    pub const fn retained(self) -> Self {
        Self { is_retained: true, ..self }
    }

    pub const fn ignorable(self) -> Self {
        Self { is_ignorable: true, ..self }
    }

    pub const fn unfollowed(self) -> Self {
        Self { is_unfollowed: true, ..self }
    }

    pub const fn dropped(self) -> Self {
        Self { drops: true, ..self }
    }

    pub const fn emptied(self) -> Self {
        Self { drops_children: true, ..self }
    }

    pub const fn with_bits(self, shift: u8, width: u8) -> Self {
        Self { bits: Some((shift, width)), ..self }
    }

    pub const fn with_userdata(self, offset: u32) -> Self {
        Self { userdata: Some(offset), ..self }
    }
}

/// Calls a function with the arguments at one address, and stores its result at another.
pub type Caller = unsafe fn(function: usize, args: *const u8, result: *mut u8);

pub struct Command {
    pub symbol: &'static CStr,
    /// `None` for a command that the library does not have.
    pub call: Option<Caller>,
    pub params: &'static [Member],
    /// The size of the parameters together.
    pub size: u32,
    /// The first parameter is a handle, which a record holds apart.
    pub has_receiver: bool,
    pub result: Option<u32>,
    /// The parameters through which the call writes, with the types that they have afterwards.
    pub outputs: &'static [Member],
    pub has_outcome: bool,
    /// The outcome ends with the data written through pointers inside the arguments.
    pub has_nested: bool,
    /// The model uses the bytes that the call writes, so their hash is not enough.
    pub keeps_bytes: bool,
    /// Part of the body observes memory, or keeps state for a body that does.
    pub is_observed: bool,
    /// That part needs nothing but the arguments, so threads need not take turns.
    pub is_stateless: bool,
    /// The body says that the call writes memory.
    pub writes: bool,
    /// A handle that it returns may be one that the program holds already.
    pub is_getter: bool,
    /// Its result points to data, and no body looks there.
    pub has_unfollowed_result: bool,
    /// Its result is a loaded function, or is declared to matter only as an address.
    pub returns_address: bool,
    /// The library makes this call, so its handles are new.
    pub is_event: bool,
    pub is_error: bool,
    pub is_poll: bool,
    /// It records what the program could read from, or wrote to, memory that outlasts a call.
    pub reads_late: bool,
    pub writes_late: bool,
    /// The same for memory that is shared with a device.
    pub records_read: bool,
    pub records_written: bool,
    pub is_inert: bool,
    /// It puts work on a queue, so threads must be recorded in the order in which they do that.
    pub is_ordered: bool,
    /// It may wait for other threads, so replay makes it where it returned.
    pub blocks: bool,
    pub needs_trust: bool,
    pub has_capture_glue: bool,
    pub has_replay_glue: bool,
    pub retains: bool,
    pub drops: bool,
    /// What holds after a call that has made, ended and written what it is declared to.
    pub success: Option<Formula>,
    /// For one that blocks, what holds of its result unless it has run out of time.
    pub done: Option<Formula>,
    /// What is recorded in place of a drop that leaves other references.
    pub shared_drop: Option<u16>,
    /// The event that must have happened to the receiver first.
    pub awaits: Option<u16>,
    /// Why its signature is not described, if it is not.
    pub undescribed: Option<&'static str>,
    /// The position of the parameter that names the function to return.
    pub loader: Option<usize>,
    /// That of the handle which becomes the thread's current one.
    pub current: Option<usize>,
    /// That of the context with which the returned one shares its handles.
    pub shares: Option<usize>,
}

impl Command {
    /// A command with no parameter, result or property.
    pub const EMPTY: Self = Self {
        symbol: c"",
        call: None,
        params: &[],
        size: 0,
        has_receiver: false,
        result: None,
        outputs: &[],
        has_outcome: false,
        has_nested: false,
        keeps_bytes: false,
        is_observed: false,
        is_stateless: false,
        writes: false,
        is_getter: false,
        has_unfollowed_result: false,
        returns_address: false,
        is_event: false,
        is_error: false,
        is_poll: false,
        reads_late: false,
        writes_late: false,
        records_read: false,
        records_written: false,
        is_inert: false,
        is_ordered: false,
        blocks: false,
        needs_trust: false,
        has_capture_glue: false,
        has_replay_glue: false,
        retains: false,
        drops: false,
        success: None,
        done: None,
        shared_drop: None,
        awaits: None,
        undescribed: None,
        loader: None,
        current: None,
        shares: None,
    };

    pub fn name(&self) -> &'static str {
        self.symbol.to_str().unwrap_or_default()
    }

    /// Whether replay makes the call, or waits for the event.
    pub fn is_replayed(&self) -> bool {
        !(self.is_inert || (self.is_event && self.is_poll))
    }

    /// Whether a call with these arguments and this result has succeeded.
    ///
    /// # Safety
    /// The pointers in the arguments must still be valid.
    pub unsafe fn has_succeeded(&self, args: &[u8], result: &[u8]) -> bool {
        // SAFETY: The caller vouches for the pointers.
        self.success.is_none_or(|condition| unsafe { condition.live_value((args, result)) } != 0)
    }

    /// The parameters after the receiver.
    #[inline]
    pub fn arguments(&self) -> &'static [Member] {
        self.params.get(usize::from(self.has_receiver)..).unwrap_or_default()
    }
}

/// A type of function that the program gives to the library.
pub struct Callback {
    pub name: &'static str,
    pub params: &'static [Member],
    pub result: Option<u32>,
    /// The command that records its calls, and the function that the library is given for that.
    pub event: Option<(u16, fn() -> usize)>,
    /// The command that records a result other than zero.
    pub answer: Option<u16>,
    /// A function of this type that does nothing.
    pub ignore: fn() -> usize,
    /// The event's first parameter is the receiver of the call that passed the callback.
    pub has_receiver: bool,
    /// The library may call it any number of times, not just once.
    pub repeats: bool,
}

/// A type of handle.
pub struct Kind {
    pub name: &'static str,
    pub is_pointer: bool,
    /// Some command ends such objects, so until then an equal value is the same object.
    pub is_dropped: bool,
    /// Some command adds a reference to such objects.
    pub is_counted: bool,
    pub scope: Option<Scope>,
    /// The value that stands for no object.
    pub null: u64,
    /// The kind with which such objects end, and whether some kind ends with this one.
    pub parent: Option<u16>,
    pub is_parent: bool,
    /// The command that records the end of one that was not the receiver of a drop.
    pub ended: Option<u16>,
}

impl Kind {
    /// Turns a handle's bits into the value that recorder and replayer hold, and back. Of those
    /// values, 0 is always the one for no object.
    #[inline]
    pub fn key(&self, bits: u64) -> u64 {
        bits ^ self.null
    }
}

/// Where the values of a type of handle have their meaning.
#[derive(Clone, Copy)]
pub struct Scope {
    /// The kind of handle whose current one decides.
    pub context: u16,
    /// Contexts that share their handles count as one.
    pub is_shared: bool,
}
