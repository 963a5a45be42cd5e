//! The rows of members whose shape a description declares, so that no body need observe them.

use super::{Formula, Member};

/// A pointer with a direction and a length. Its record says first whether it is null.
#[derive(Clone, Copy)]
pub struct Declared {
    pub to: u32,
    pub is_const: bool,
    /// The call writes through it, or through a pointer that it leads to.
    pub is_written: bool,
    /// What it leads to only starts a larger struct.
    pub is_partial: bool,
    pub contents: Contents,
    pub extent: Extent,
}

/// What is recorded of the memory behind a declared pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    One,
    List,
    /// Characters, without a NUL after them.
    Text,
    Bytes,
    /// Bytes that the library produced, as a readback.
    Digest,
    /// Only how many elements the call may write.
    Room,
    /// Only an id for the address, which is 0 for null.
    Address,
}

/// How many elements a declared pointer leads to.
#[derive(Clone, Copy)]
pub enum Extent {
    /// One, or a text up to its NUL.
    Natural,
    Formula(Formula),
    /// As many as the body touches.
    Observed,
}

/// A pointer to structs that lead to one another. It is recorded as the list of them.
pub struct Chain {
    pub to: u32,
    pub is_const: bool,
    /// The type and the offset of the number that tells links apart.
    pub tag: u32,
    pub tag_offset: u32,
    /// The offset of the pointer to the next link.
    pub next: u32,
    /// Tags and types, in order of tag. A record names a link by its position here.
    pub links: &'static [(u64, u32)],
    /// The tags of the links that are left out on purpose.
    pub ignored: &'static [u64],
}

/// One of the things that a value can be.
pub struct Arm {
    pub when: When,
    pub ty: u32,
    /// The field of a union that it is.
    pub field: Option<Member>,
}

pub enum When {
    Always,
    Holds(Formula),
    /// The body reads and writes nothing through the pointer.
    Untouched,
    /// The body touches fewer than this many bytes through the pointer.
    Under(u64),
}
