//! What every type of a description can do.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use super::{Json, JsonWriter};

/// The Rust form of a description's type.
pub trait Value: Clone + PartialEq + Debug + 'static {
    /// How C lays the type out on a 64-bit little-endian machine. Types that hold strings,
    /// references, maps, slices, optionals or unions have no layout.
    const LAYOUT: Option<Layout> = None;

    /// The value of `null`, of a missing key, and of a global without an initial value.
    fn zero() -> Self;

    /// Reads the value from exactly as many bytes as its layout has.
    fn from_bytes(_bytes: &[u8]) -> Self {
        Self::zero()
    }

    /// Writes the value to exactly as many bytes as its layout has.
    fn to_bytes(&self, _bytes: &mut [u8]) {}

    /// Hashes the value as a map's key. Equal values hash alike.
    fn hash_key(&self, hasher: &mut impl Hasher);

    /// The value as JSON.
    fn to_json(&self, writer: &mut JsonWriter) -> Json;

    /// The value as JSON when a handle holds it, which in a trace is an id and never an address.
    fn to_handle_json(&self, writer: &mut JsonWriter) -> Json {
        self.to_json(writer)
    }
}

/// [`Value::zero`], with the type inferred.
#[inline]
pub fn zero<T: Value>() -> T {
    T::zero()
}

/// A type's size and alignment in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The distance between neighbours in an array.
    pub size: usize,
    /// What the type's address is a multiple of.
    pub align: usize,
}

impl Layout {
    pub(super) const fn scalar(size: usize) -> Option<Self> {
        Some(Self { size, align: size })
    }

    /// The layout of a C struct with these fields.
    pub const fn of_struct(mut fields: &[Option<Self>]) -> Option<Self> {
        let (mut size, mut align) = (0_usize, 1);
        while let [field, rest @ ..] = fields {
            let Some(field) = field else { return None };
            size = size.next_multiple_of(field.align) + field.size;
            align = if field.align > align { field.align } else { align };
            fields = rest;
        }
        Some(Self { size: size.next_multiple_of(align), align })
    }
}

/// Steps through the fields of a C struct, or the elements of an array.
#[derive(Default)]
pub struct Fields {
    offset: usize,
}

impl Fields {
    /// Reads the next field from the struct's `bytes`.
    #[inline]
    pub fn read<T: Value>(&mut self, bytes: &[u8]) -> T {
        bytes.get(self.advance::<T>()).map_or_else(T::zero, T::from_bytes)
    }

    /// Writes the next field to the struct's `bytes`.
    #[inline]
    pub fn write<T: Value>(&mut self, value: &T, bytes: &mut [u8]) {
        if let Some(bytes) = bytes.get_mut(self.advance::<T>()) {
            value.to_bytes(bytes);
        }
    }

    fn advance<T: Value>(&mut self) -> std::ops::Range<usize> {
        let layout = T::LAYOUT.unwrap_or(Layout { size: 0, align: 1 });
        let start = self.offset.next_multiple_of(layout.align);
        self.offset = start + layout.size;
        start..self.offset
    }
}

/// `void`, whose pointers and slices count bytes.
impl Value for () {
    const LAYOUT: Option<Layout> = Layout::scalar(1);

    fn zero() {}

    fn hash_key(&self, _: &mut impl Hasher) {}

    fn to_json(&self, _: &mut JsonWriter) -> Json {
        Json::Null
    }
}

impl Value for bool {
    const LAYOUT: Option<Layout> = Layout::scalar(1);

    fn zero() -> Self {
        false
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        u8::from_bytes(bytes) != 0
    }

    fn to_bytes(&self, bytes: &mut [u8]) {
        u8::from(*self).to_bytes(bytes);
    }

    fn hash_key(&self, hasher: &mut impl Hasher) {
        self.hash(hasher);
    }

    fn to_json(&self, _: &mut JsonWriter) -> Json {
        Json::Bool(*self)
    }
}

impl<T: Value> Value for Option<T> {
    fn zero() -> Self {
        None
    }

    fn hash_key(&self, hasher: &mut impl Hasher) {
        self.iter().for_each(|value| value.hash_key(hasher));
    }

    fn to_json(&self, writer: &mut JsonWriter) -> Json {
        self.as_ref().map_or(Json::Null, |value| value.to_json(writer))
    }
}
