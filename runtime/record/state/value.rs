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

    /// The layout of a C struct or union, from those of its fields and the widths of bit-fields.
    pub const fn of_fields(
        mut fields: &[(Option<Self>, Option<usize>)],
        overlap: bool,
    ) -> Option<Self> {
        let (mut steps, mut end, mut align) = (Fields::new(overlap), 0, 1);
        while let [(field, width), rest @ ..] = fields {
            let Some(field) = *field else { return None };
            steps.advance(field, *width);
            end = if steps.end > end { steps.end } else { end };
            align = if field.align > align { field.align } else { align };
            fields = rest;
        }
        Some(Self { size: end.div_ceil(8).next_multiple_of(align), align })
    }
}

/// Steps through the fields of a C struct, or the elements of an array.
#[derive(Default)]
pub struct Fields {
    /// The bit after the last field.
    end: usize,
    overlap: bool,
}

impl Fields {
    /// If they `overlap`, they are those of a union.
    pub const fn new(overlap: bool) -> Self {
        Self { end: 0, overlap }
    }

    /// Reads the next field from the struct's `bytes`.
    #[inline]
    pub fn read<T: Value>(&mut self, bytes: &[u8]) -> T {
        bytes.get(self.next::<T>(None).0).map_or_else(T::zero, T::from_bytes)
    }

    /// Writes the next field to the struct's `bytes`.
    #[inline]
    pub fn write<T: Value>(&mut self, value: &T, bytes: &mut [u8]) {
        if let Some(bytes) = bytes.get_mut(self.next::<T>(None).0) {
            value.to_bytes(bytes);
        }
    }

    /// Reads the next field, which is a bit-field.
    pub fn read_bits<T: Value>(&mut self, bytes: &[u8], width: usize, is_signed: bool) -> T {
        let (range, shift) = self.next::<T>(Some(width));
        let top = word(bytes.get(range.clone()).unwrap_or_default()) >> shift << (128 - width);
        let value =
            if is_signed { (top as i128 >> (128 - width)) as u128 } else { top >> (128 - width) };
        value.to_le_bytes().get(..range.len()).map_or_else(T::zero, T::from_bytes)
    }

    /// Writes the next field, which is a bit-field.
    pub fn write_bits<T: Value>(&mut self, value: &T, bytes: &mut [u8], width: usize, _: bool) {
        let (range, shift) = self.next::<T>(Some(width));
        let Some(bytes) = bytes.get_mut(range) else { return };
        let (old, mask) = (word(bytes), ((1 << width) - 1) << shift);
        value.to_bytes(bytes);
        let new = (old & !mask) | (word(bytes) << shift & mask);
        bytes.iter_mut().zip(new.to_le_bytes()).for_each(|(to, byte)| *to = byte);
    }

    /// The bytes that hold the next field, and the bit at which it starts in them.
    #[inline]
    fn next<T: Value>(&mut self, width: Option<usize>) -> (std::ops::Range<usize>, usize) {
        let layout = T::LAYOUT.unwrap_or(Layout { size: 0, align: 1 });
        let start = self.advance(layout, width);
        let shift = start % (8 * layout.align);
        let offset = (start - shift) / 8;
        (offset..offset + layout.size, shift)
    }

    /// Gives the first bit of the next field.
    #[inline]
    const fn advance(&mut self, layout: Layout, width: Option<usize>) -> usize {
        let unit = 8 * layout.align;
        let start = match width {
            _ if self.overlap => 0,
            // A bit-field follows at once, unless it would then lie in two integers.
            Some(width) if self.end % unit + width <= unit => self.end,
            _ => self.end.next_multiple_of(unit),
        };
        self.end = start + if let Some(width) = width { width } else { 8 * layout.size };
        start
    }
}

fn word(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte))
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
