//! `T*` and `const T*`.

use std::cmp::Ordering;
use std::fmt;
use std::hash::Hasher;
use std::marker::PhantomData;

use super::{Context, Json, JsonWriter, Layout, Result, Slice, Text, Value};

/// An address in a [`Context`]'s memory. Rust never follows it.
#[repr(transparent)]
pub struct Pointer<T>(u64, PhantomData<fn() -> T>);

impl<T> Pointer<T> {
    /// The pointer to `address`.
    pub const fn new(address: u64) -> Self {
        Self(address, PhantomData)
    }

    /// Where the pointer points.
    pub const fn address(self) -> u64 {
        self.0
    }

    /// Whether the address is zero.
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// `as!U*(self)`.
    pub const fn cast<U>(self) -> Pointer<U> {
        Pointer::new(self.0)
    }
}

impl<T: Value> Pointer<T> {
    /// `self[start:end]`.
    pub fn slice(self, start: u64, end: u64) -> Result<Slice<T>> {
        Slice::unbounded(self.0).slice(start, end)
    }

    /// `self[start:]`, which runs to the end of the address space.
    pub fn slice_from(self, start: u64) -> Result<Slice<T>> {
        Slice::unbounded(self.0).slice_from(start)
    }

    /// `self[index]`.
    pub fn get(self, index: u64, cx: &mut Context<'_>) -> Result<T> {
        Slice::unbounded(self.0).get(index, cx)
    }

    /// As [`Slice::observe`].
    pub fn observe(self, index: u64, cx: &mut Context<'_>) -> Result<T> {
        Slice::unbounded(self.0).observe(index, cx)
    }

    /// `self[index] = value`.
    pub fn set(self, index: u64, value: T, cx: &mut Context<'_>) -> Result {
        Slice::unbounded(self.0).set(index, value, cx)
    }

    /// Changes part of `self[index]`.
    pub fn update<R>(
        self,
        index: u64,
        change: impl FnOnce(&mut T) -> R,
        cx: &mut Context<'_>,
    ) -> Result<R> {
        Slice::unbounded(self.0).update(index, change, cx)
    }
}

impl Pointer<u8> {
    /// `as!string(self)`: the characters up to a NUL. A null pointer gives the empty string.
    pub fn to_text(self, cx: &mut Context<'_>) -> Result<Text> {
        let mut bytes = Vec::new();
        while !self.is_null() {
            cx.step()?;
            match self.get(bytes.len() as u64, cx)? {
                0 => break,
                byte => bytes.push(byte),
            }
        }
        Ok(bytes.as_slice().into())
    }
}

impl<T: 'static> Value for Pointer<T> {
    const LAYOUT: Option<Layout> = u64::LAYOUT;

    fn zero() -> Self {
        Self::new(0)
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        Self::new(u64::from_bytes(bytes))
    }

    fn to_bytes(&self, bytes: &mut [u8]) {
        self.0.to_bytes(bytes);
    }

    fn hash_key(&self, hasher: &mut impl Hasher) {
        self.0.hash_key(hasher);
    }

    fn to_json(&self, _: &mut JsonWriter) -> Json {
        if self.is_null() { Json::Null } else { format!("{self:?}").into() }
    }

    fn to_handle_json(&self, _: &mut JsonWriter) -> Json {
        if self.is_null() { Json::Null } else { self.0.into() }
    }
}

impl<T> Clone for Pointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Pointer<T> {}

impl<T> PartialEq for Pointer<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> PartialOrd for Pointer<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }
}

impl<T> fmt::Debug for Pointer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}
