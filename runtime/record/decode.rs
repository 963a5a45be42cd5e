//! Reading values that [`crate::Encoder`] wrote, from bytes that nobody vouches for.

use std::fmt;

use crate::format::{content_hash, take_varint};

/// How far a list's length may exceed the bytes left, which only empty elements can do.
const EMPTY_ELEMENTS: u64 = 256;

/// How deeply [`Decoder::nested`] values may nest.
pub const MAX_DEPTH: u32 = 128;

/// Why the arguments of a call cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::box_collection, reason = "one word keeps decoding results in registers")]
pub struct DecodeError(Box<String>);

impl DecodeError {
    /// An error with this message.
    #[cold]
    pub fn new(message: impl fmt::Display) -> Self {
        Self(Box::new(message.to_string()))
    }

    /// A number that names no entry or variant of the type.
    #[cold]
    pub fn unknown(type_name: &str, value: impl Into<u64>) -> Self {
        Self::new(format_args!("{} is not a value of `{type_name}`", value.into()))
    }

    #[cold]
    fn short() -> Self {
        Self::new("the arguments end too early")
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for DecodeError {}

type Result<T, E = DecodeError> = std::result::Result<T, E>;

/// The large payloads of one call, which are loaded only when asked for.
pub trait Payloads {
    /// The payload at this position in the call's list.
    fn get(&self, position: usize) -> Result<&[u8]>;
}

impl Payloads for () {
    fn get(&self, _: usize) -> Result<&[u8]> {
        Err(DecodeError::new("the call has no payloads"))
    }
}

/// Bytes or text that have not been loaded yet.
#[derive(Clone, Copy, Debug)]
pub enum Blob<'a> {
    /// Held in the call's record.
    Inline(&'a [u8]),
    /// Held in one of the call's payloads.
    Payload { position: usize, len: u64 },
}

impl<'a> Blob<'a> {
    /// The number of bytes.
    pub fn size(self) -> u64 {
        match self {
            Self::Inline(bytes) => bytes.len() as u64,
            Self::Payload { len, .. } => len,
        }
    }

    /// The bytes.
    #[inline]
    pub fn load(self, payloads: &'a dyn Payloads) -> Result<&'a [u8]> {
        match self {
            Self::Inline(bytes) => Ok(bytes),
            Self::Payload { position, len } => Some(payloads.get(position)?)
                .filter(|bytes| bytes.len() as u64 == len)
                .ok_or_else(|| DecodeError::new("a payload has the wrong length")),
        }
    }
}

/// What the recorded program read back from the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Readback<'a> {
    pub len: u64,
    pub hash: u64,
    /// Present if the trace was recorded with its results kept.
    pub bytes: Option<&'a [u8]>,
}

impl Readback<'_> {
    /// Whether these are the bytes that were read.
    pub fn matches(&self, bytes: &[u8]) -> bool {
        self.len == bytes.len() as u64 && self.hash == content_hash(bytes) as u64
    }
}

/// Reads the arguments of one call, in the order that the schema gives them.
#[derive(Clone)]
pub struct Decoder<'a> {
    rest: &'a [u8],
    payloads: &'a dyn Payloads,
    depth: u32,
}

macro_rules! narrow_integers {
    ($($name:ident from $wide:ident),*) => {$(
        /// Reads an integer, which must fit.
        #[inline]
        pub fn $name(&mut self) -> Result<$name> {
            $name::try_from(self.$wide()?).map_err(DecodeError::new)
        }
    )*};
}

impl<'a> Decoder<'a> {
    /// Reads `args`. Pass `&()` for arguments that have no payloads.
    #[inline]
    pub fn new(args: &'a [u8], payloads: &'a dyn Payloads) -> Self {
        Self { rest: args, payloads, depth: 0 }
    }

    /// The bytes that have not been read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Checks that everything has been read.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(DecodeError::new("arguments are left over")) }
    }

    /// Reads an unsigned integer.
    #[inline]
    pub fn u64(&mut self) -> Result<u64> {
        take_varint(&mut self.rest).ok_or_else(DecodeError::short)
    }

    /// Reads a signed integer.
    #[inline]
    pub fn i64(&mut self) -> Result<i64> {
        self.u64().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    narrow_integers!(u8 from u64, u16 from u64, u32 from u64, usize from u64);
    narrow_integers!(i8 from i64, i16 from i64, i32 from i64);

    /// Reads a bool.
    #[inline]
    pub fn bool(&mut self) -> Result<bool> {
        match self.fixed()? {
            [0] => Ok(false),
            [1] => Ok(true),
            [other] => Err(DecodeError::unknown("bool", other)),
        }
    }

    /// Reads a float.
    #[inline]
    pub fn f32(&mut self) -> Result<f32> {
        self.fixed().map(f32::from_le_bytes)
    }

    /// Reads a float.
    #[inline]
    pub fn f64(&mut self) -> Result<f64> {
        self.fixed().map(f64::from_le_bytes)
    }

    /// Reads an object's id, or 0 for null.
    #[inline]
    pub fn handle(&mut self) -> Result<u64> {
        self.u64()
    }

    /// Reads which variant a union holds, by position.
    #[inline]
    pub fn variant(&mut self) -> Result<u32> {
        self.u32()
    }

    /// Reads the length of a list or map, which is never far above the bytes left.
    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.u64()?;
        self.plausible(count)
    }

    /// Reads null, or how many elements were observed behind a pointer.
    #[inline]
    pub fn pointer(&mut self) -> Result<Option<usize>> {
        self.u64()?.checked_sub(1).map(|count| self.plausible(count)).transpose()
    }

    /// Reads an optional value.
    #[inline]
    pub fn option<T, E: From<DecodeError>>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<Option<T>, E> {
        if self.bool()? { read(self).map(Some) } else { Ok(None) }
    }

    /// Reads a list, or a map as a list of pairs.
    #[inline]
    pub fn list<T, E: From<DecodeError>>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T, E>,
    ) -> Result<Vec<T>, E> {
        let count = self.count()?;
        let mut items = Vec::with_capacity(count.min(1024));
        for _ in 0..count {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// Reads a value of a recursive type, refusing one that could overflow the stack.
    #[inline]
    pub fn nested<T, E: From<DecodeError>>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        if self.depth == MAX_DEPTH {
            return Err(DecodeError::new(format_args!("values nest over {MAX_DEPTH} deep")).into());
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// Reads text.
    #[inline]
    pub fn string(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(DecodeError::new)
    }

    /// Reads bytes.
    #[inline]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        self.blob()?.load(self.payloads)
    }

    /// Steps over bytes or text without loading them.
    #[inline]
    pub fn blob(&mut self) -> Result<Blob<'a>> {
        let head = self.u64()?;
        let len = head >> 1;
        if head & 1 == 1 {
            return Ok(Blob::Payload { position: self.usize()?, len });
        }
        let bytes = usize::try_from(len).ok().and_then(|len| self.rest.split_off(..len));
        bytes.map(Blob::Inline).ok_or_else(DecodeError::short)
    }

    /// Reads a readback.
    pub fn readback(&mut self) -> Result<Readback<'a>> {
        let (len, hash) = self.readback_digest()?;
        let bytes = self.option(Self::bytes)?;
        if bytes.is_some_and(|bytes| bytes.len() as u64 != len) {
            return Err(DecodeError::new("a kept result has the wrong length"));
        }
        Ok(Readback { len, hash, bytes })
    }

    /// Reads the length and hash that start a readback. Its optional bytes come next.
    pub fn readback_digest(&mut self) -> Result<(u64, u64)> {
        Ok((self.u64()?, u64::from_le_bytes(self.fixed()?)))
    }

    #[inline]
    fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(DecodeError::short)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline]
    fn plausible(&self, count: u64) -> Result<usize> {
        if count > self.rest.len() as u64 + EMPTY_ELEMENTS {
            return Err(DecodeError::short());
        }
        Ok(count as usize)
    }
}
