//! `T[]`.

use std::any::TypeId;
use std::fmt;
use std::hash::Hasher;

use serde_json::json;

use super::context::note_allocation;
use super::error::{check_bounds, check_index};
use super::pool::Bytes;
use super::shared::Shared;
use super::{Context, Fault, Json, JsonWriter, Pointer, Region, Result, Text, Value, fail};

/// A view of elements in application memory or in the model's own. Clones share the elements.
pub struct Slice<T: 'static> {
    pool: Pool<T>,
    /// An address, an offset in bytes, or an index, as the pool counts.
    start: u64,
    length: u64,
}

enum Pool<T: 'static> {
    /// Nothing, or what a null pointer points to.
    Null,
    /// The application's memory, reached from a pointer to this address.
    Application(u64),
    /// Internal elements that have a layout.
    Bytes(Bytes),
    /// Internal elements that have none.
    Values(Shared<Vec<T>>),
    /// Elements of which only the number is known.
    Unobserved,
}

/// Raw memory that has been found, and the offset into it.
enum Raw {
    Application(Region),
    Internal(Bytes, u64),
}

/// Longer slices of raw memory appear in JSON as their length alone.
const LONGEST_SHOWN: u64 = 4096;

impl<T: Value> Slice<T> {
    /// How far `start` moves for each element.
    const STRIDE: u64 = match T::LAYOUT {
        Some(layout) => layout.size as u64,
        None => 1,
    };

    /// `make!T(length)`.
    pub fn make(length: u64, cx: &mut Context<'_>) -> Result<Self> {
        if Self::is_zero_blank() {
            cx.charge(length.saturating_mul(Self::STRIDE.max(1)))?;
            return Ok(Self::blank(length));
        }
        let mut values = cx.allocate(length)?;
        (0..length).try_for_each(|_| cx.step().map(|()| values.push(T::zero())))?;
        Ok(values.into())
    }

    /// `make!T(length)` for a length known to be small.
    pub fn zeroed(length: u64) -> Self {
        note_allocation(size_of::<T>().saturating_mul(length as usize));
        if !Self::is_zero_blank() {
            return (0..length).map(|_| T::zero()).collect::<Vec<_>>().into();
        }
        Self::blank(length)
    }

    fn blank(length: u64) -> Self {
        let pool = Pool::Bytes(Bytes::new(Vec::new(), length * Self::STRIDE));
        Self { pool, start: 0, length }
    }

    /// A slice whose length is known, and whose elements are an error to use.
    pub fn unobserved(length: u64) -> Self {
        Self { pool: Pool::Unobserved, start: 0, length }
    }

    /// An internal slice of the whole elements in `bytes`.
    pub fn from_raw(bytes: Vec<u8>) -> Self {
        let size = bytes.len() as u64;
        let length = size.checked_div(Self::STRIDE).unwrap_or(0);
        Self { pool: Pool::Bytes(Bytes::new(bytes, size)), start: 0, length }
    }

    /// All that could follow `address`.
    pub(super) fn unbounded(address: u64) -> Self {
        let pool = if address == 0 { Pool::Null } else { Pool::Application(address) };
        Self { pool, start: address, length: (u64::MAX - address) / Self::STRIDE.max(1) }
    }

    /// The number of elements.
    pub fn len(&self) -> u64 {
        self.length
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// `self[start:end]`.
    pub fn slice(&self, start: u64, end: u64) -> Result<Self> {
        check_bounds(start, end, self.length)?;
        Ok(Self { start: self.offset(start), length: end - start, ..self.clone() })
    }

    /// `self[start:]`.
    pub fn slice_from(&self, start: u64) -> Result<Self> {
        self.slice(start, self.length)
    }

    /// `self[index]`.
    #[inline]
    pub fn get(&self, index: u64, cx: &mut Context<'_>) -> Result<T> {
        self.fetch(index, false, cx)
    }

    /// What the real call left in `self[index]`, for a `?`. Where there is no such element it is
    /// zero, since the store that ties the `?` to it will then fail or be skipped.
    pub fn observe(&self, index: u64, cx: &mut Context<'_>) -> Result<T> {
        if matches!(self.pool, Pool::Null) || index >= self.length {
            return Ok(T::zero());
        }
        self.fetch(index, true, cx)
    }

    /// `self[index] = value`.
    pub fn set(&self, index: u64, value: T, cx: &mut Context<'_>) -> Result {
        check_index(index, self.length)?;
        if let Pool::Values(values) = &self.pool {
            values.update(|values| values[self.offset(index) as usize] = value);
            return Ok(());
        }
        let raw = self.raw(index, 1, cx)?;
        with_scratch(Self::STRIDE, |bytes| {
            value.to_bytes(bytes);
            raw.store(bytes, cx)
        })
    }

    /// Changes part of `self[index]`.
    pub fn update<R>(
        &self,
        index: u64,
        change: impl FnOnce(&mut T) -> R,
        cx: &mut Context<'_>,
    ) -> Result<R> {
        let mut value = self.fetch(index, true, cx)?;
        let outcome = change(&mut value);
        self.set(index, value, cx).map(|()| outcome)
    }

    /// `value in self`.
    pub fn contains(&self, value: &T, cx: &mut Context<'_>) -> Result<bool> {
        for index in 0..self.length {
            cx.step()?;
            if self.get(index, cx)? == *value {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `clone(self)`: an internal copy.
    pub fn duplicate(&self, cx: &mut Context<'_>) -> Result<Self> {
        if self.is_empty() {
            return Ok(Self::zero());
        }
        if let Pool::Values(values) = &self.pool {
            let mut copy = cx.allocate(self.length)?;
            values.with(|values| copy.extend_from_slice(&values[self.range()]));
            return Ok(copy.into());
        }
        Ok(Self { length: self.length, ..Self::from_raw(self.load_all(cx)?) })
    }

    /// The half of `copy(target, self)` that comes before the fence: what will be copied.
    pub fn copy_for(&self, target: &Self, cx: &mut Context<'_>) -> Result<Self> {
        self.slice(0, self.length.min(target.length))?.duplicate(cx)
    }

    /// `copy(self, source)`, of as many elements as both have.
    pub fn copy_from(&self, source: &Self, cx: &mut Context<'_>) -> Result {
        let source = source.slice(0, self.length.min(source.length))?;
        if T::LAYOUT.is_none() {
            let source = source.duplicate(cx)?;
            return (0..source.length).try_for_each(|at| self.set(at, source.get(at, cx)?, cx));
        }
        if source.is_empty() {
            return Ok(());
        }
        let bytes = source.load_all(cx)?;
        self.raw(0, source.length, cx)?.store(&bytes, cx)
    }

    /// `read(self)`.
    pub fn read(&self, cx: &mut Context<'_>) -> Result {
        if let (Pool::Application(root), 0) = (&self.pool, self.length) {
            cx.memory.touch(*root);
        }
        self.region(cx)?.map_or(Ok(()), |region| cx.memory.read(region))
    }

    /// `write(self)`.
    pub fn write(&self, cx: &mut Context<'_>) -> Result {
        self.region(cx)?.map_or(Ok(()), |region| cx.memory.write(region))
    }

    /// `as!U[](self)`: the same bytes, as whole elements of another type.
    pub fn cast<U: Value>(&self) -> Result<Slice<U>> {
        let pool = match &self.pool {
            _ if T::LAYOUT.is_none() || U::LAYOUT.is_none() => return fail(Fault::NoLayout),
            Pool::Values(_) => return fail(Fault::NoLayout),
            Pool::Null => Pool::Null,
            Pool::Application(root) => Pool::Application(*root),
            Pool::Bytes(bytes) => Pool::Bytes(bytes.clone()),
            Pool::Unobserved => Pool::Unobserved,
        };
        let size = self.length.saturating_mul(Self::STRIDE);
        let length = size.checked_div(Slice::<U>::STRIDE).unwrap_or(0);
        Ok(Slice { pool, start: self.start, length })
    }

    /// `as!T*(self)`.
    pub fn pointer(&self, cx: &mut Context<'_>) -> Result<Pointer<T>> {
        match &self.pool {
            Pool::Null | Pool::Application(_) => Ok(Pointer::new(self.start)),
            Pool::Bytes(bytes) => Ok(Pointer::new(cx.pin(bytes).saturating_add(self.start))),
            Pool::Values(_) => fail(Fault::NoLayout),
            Pool::Unobserved => fail(Fault::Unobserved),
        }
    }

    /// Whether the zero of an element is all zero bytes, which a field's default can prevent.
    fn is_zero_blank() -> bool {
        T::LAYOUT.is_some() && with_scratch(Self::STRIDE, |blank| T::from_bytes(blank) == T::zero())
    }

    fn offset(&self, index: u64) -> u64 {
        self.start.saturating_add(index.saturating_mul(Self::STRIDE))
    }

    /// The elements' indices in a pool of values.
    fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }

    #[inline]
    fn fetch(&self, index: u64, is_output: bool, cx: &mut Context<'_>) -> Result<T> {
        check_index(index, self.length)?;
        if let Pool::Values(values) = &self.pool {
            return Ok(values.with(|values| values[self.offset(index) as usize].clone()));
        }
        let raw = self.raw(index, 1, cx)?;
        with_scratch(Self::STRIDE, |bytes| {
            raw.load(bytes, is_output, cx).map(|()| T::from_bytes(bytes))
        })
    }

    /// Loads in pieces, so that a wrong length fails before its memory is touched.
    fn load_all(&self, cx: &mut Context<'_>) -> Result<Vec<u8>> {
        let mut bytes = cx.allocate(self.length.saturating_mul(Self::STRIDE))?;
        let piece = if Self::STRIDE == 0 { u64::MAX } else { (1_u64 << 24).div_ceil(Self::STRIDE) };
        let mut done = 0;
        while done < self.length {
            let (count, filled) = (piece.min(self.length - done), bytes.len());
            bytes.resize(filled + (count * Self::STRIDE) as usize, 0);
            self.raw(done, count, cx)?.load(&mut bytes[filled..], false, cx)?;
            done += count;
        }
        Ok(bytes)
    }

    #[inline]
    fn raw(&self, index: u64, count: u64, cx: &Context<'_>) -> Result<Raw> {
        let address = self.offset(index);
        match &self.pool {
            Pool::Bytes(bytes) => Ok(Raw::Internal(bytes.clone(), address)),
            &Pool::Application(root) if T::LAYOUT.is_some() => Ok(match cx.find_pin(address) {
                Some((bytes, offset)) => Raw::Internal(bytes, offset),
                None => {
                    let (size, element) = (count * Self::STRIDE, TypeId::of::<T>());
                    Raw::Application(Region { root, address, size, element })
                }
            }),
            Pool::Application(_) | Pool::Values(_) => fail(Fault::NoLayout),
            Pool::Null => fail(Fault::Null),
            Pool::Unobserved => fail(Fault::Unobserved),
        }
    }

    /// The application memory that the slice covers, if any.
    fn region(&self, cx: &Context<'_>) -> Result<Option<Region>> {
        if self.is_empty() || !matches!(self.pool, Pool::Null | Pool::Application(_)) {
            return Ok(None);
        }
        Ok(match self.raw(0, self.length, cx)? {
            Raw::Application(region) => Some(region),
            Raw::Internal(..) => None,
        })
    }
}

impl Slice<u8> {
    /// `as!string(self)`: the characters before the first NUL.
    pub fn to_text(&self, cx: &mut Context<'_>) -> Result<Text> {
        let bytes = self.load_all(cx)?;
        Ok(bytes.split(|&byte| byte == 0).next().unwrap_or_default().into())
    }
}

impl Raw {
    #[inline]
    fn load(&self, bytes: &mut [u8], is_output: bool, cx: &mut Context<'_>) -> Result {
        match self {
            Self::Internal(pool, offset) => pool.load(*offset, bytes),
            Self::Application(region) if is_output => cx.memory.observe(*region, bytes),
            Self::Application(region) => cx.memory.load(*region, bytes),
        }
    }

    fn store(&self, bytes: &[u8], cx: &mut Context<'_>) -> Result {
        match self {
            Self::Internal(pool, offset) => pool.store(*offset, bytes),
            Self::Application(region) => cx.memory.store(*region, bytes),
        }
    }
}

/// Lends `size` zeroed bytes, from the stack if they are few.
#[inline]
fn with_scratch<R>(size: u64, work: impl FnOnce(&mut [u8]) -> R) -> R {
    match [0; 128].get_mut(..size as usize) {
        Some(bytes) => work(bytes),
        None => work(&mut vec![0; size as usize]),
    }
}

impl<T: Value> From<Vec<T>> for Slice<T> {
    fn from(values: Vec<T>) -> Self {
        let length = values.len() as u64;
        if values.is_empty() {
            return Self::zero();
        }
        if T::LAYOUT.is_none() {
            return Self { pool: Pool::Values(Shared::new(values)), start: 0, length };
        }
        let mut bytes = vec![0; values.len() * Self::STRIDE as usize];
        let mut elements = super::Fields::default();
        values.iter().for_each(|value| elements.write(value, &mut bytes));
        Self { length, ..Self::from_raw(bytes) }
    }
}

impl<T: Value> Value for Slice<T> {
    fn zero() -> Self {
        Self { pool: Pool::Null, start: 0, length: 0 }
    }

    fn hash_key(&self, hasher: &mut impl Hasher) {
        hasher.write_u64(self.length);
    }

    fn to_json(&self, writer: &mut JsonWriter) -> Json {
        match &self.pool {
            _ if self.is_empty() => json!([]),
            Pool::Values(values) => {
                let (values, range) = (values.clone(), self.range());
                let identity = (values.identity(), self.start, self.length);
                writer.shared(identity, move |writer| values.with(|all| writer.array(&all[range])))
            }
            Pool::Bytes(_) if self.length <= LONGEST_SHOWN => {
                let mut cx = Context::default();
                let values = (0..self.length).filter_map(|index| self.get(index, &mut cx).ok());
                writer.array(&values.collect::<Vec<_>>())
            }
            Pool::Bytes(_) | Pool::Unobserved => json!({ "length": self.length }),
            Pool::Null | Pool::Application(_) => {
                json!({ "address": format!("{:#x}", self.start), "length": self.length })
            }
        }
    }
}

impl<T> Clone for Slice<T> {
    fn clone(&self) -> Self {
        let pool = match &self.pool {
            Pool::Null => Pool::Null,
            Pool::Application(root) => Pool::Application(*root),
            Pool::Bytes(bytes) => Pool::Bytes(bytes.clone()),
            Pool::Values(values) => Pool::Values(values.clone()),
            Pool::Unobserved => Pool::Unobserved,
        };
        Self { pool, start: self.start, length: self.length }
    }
}

/// Slices are equal when they view the same elements, so every empty one equals `null`.
impl<T> PartialEq for Slice<T> {
    fn eq(&self, other: &Self) -> bool {
        let same_pool = match (&self.pool, &other.pool) {
            (Pool::Null, Pool::Null) | (Pool::Application(_), Pool::Application(_)) => true,
            (Pool::Bytes(a), Pool::Bytes(b)) => a == b,
            (Pool::Values(a), Pool::Values(b)) => a == b,
            _ => false,
        };
        self.length == other.length && (self.length == 0 || same_pool && self.start == other.start)
    }
}

impl<T: Value> fmt::Debug for Slice<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", JsonWriter::value(self))
    }
}
