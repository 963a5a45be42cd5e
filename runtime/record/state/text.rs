//! `string`.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::context::note_allocation;
use super::{Context, Json, JsonWriter, Result, Slice, Value};

/// An immutable string that is cheap to clone. It holds bytes, since C's need not be UTF-8.
#[derive(Clone)]
pub struct Text(Storage);

#[derive(Clone)]
enum Storage {
    Literal(&'static str),
    Counted(Rc<[u8]>),
}

impl Text {
    /// A string literal of the description.
    pub const fn literal(text: &'static str) -> Self {
        Self(Storage::Literal(text))
    }

    /// The string's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        match &self.0 {
            Storage::Literal(text) => text.as_bytes(),
            Storage::Counted(bytes) => bytes,
        }
    }

    /// The string, with U+FFFD for whatever is not UTF-8.
    pub fn to_str(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.as_bytes())
    }

    /// The number of bytes.
    pub fn len(&self) -> u64 {
        self.as_bytes().len() as u64
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `self + other`.
    pub fn concat(&self, other: &Self, cx: &mut Context<'_>) -> Result<Self> {
        let mut bytes = cx.allocate(self.len() + other.len())?;
        bytes.extend_from_slice(self.as_bytes());
        bytes.extend_from_slice(other.as_bytes());
        Ok(bytes.as_slice().into())
    }

    /// `as!char[](self)`: a copy of the bytes.
    pub fn to_chars(&self) -> Slice<u8> {
        note_allocation(self.as_bytes().len());
        Slice::from_raw(self.as_bytes().to_vec())
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        if bytes.is_empty() { Self::zero() } else { Self(Storage::Counted(bytes.into())) }
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl Value for Text {
    fn zero() -> Self {
        Self::literal("")
    }

    fn hash_key(&self, hasher: &mut impl Hasher) {
        self.as_bytes().hash(hasher);
    }

    fn to_json(&self, _: &mut JsonWriter) -> Json {
        self.to_str().into()
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.as_bytes().partial_cmp(other.as_bytes())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_str().fmt(f)
    }
}
