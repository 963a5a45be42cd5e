//! Arrays of a fixed length.

use std::hash::Hasher;
use std::ops::{Deref, DerefMut};

use super::context::note_allocation;
use super::error::check_index;
use super::{Fields, Json, JsonWriter, Layout, Result, Value};

/// Checks `index` against an array's `length`.
#[inline]
pub fn index(index: u64, length: usize) -> Result<usize> {
    check_index(index, length as u64).map(|()| index as usize)
}

/// An array too large for the stack. Like any array it is a value, so a clone is a copy.
#[derive(Debug, PartialEq)]
pub struct LargeArray<T, const N: usize>(Box<[T]>);

impl<T, const N: usize> LargeArray<T, N> {
    fn from_fn(element: impl FnMut(usize) -> T) -> Self {
        note_allocation(size_of::<T>().saturating_mul(N));
        Self((0..N).map(element).collect())
    }
}

impl<T: Clone, const N: usize> Clone for LargeArray<T, N> {
    fn clone(&self) -> Self {
        note_allocation(size_of_val(&*self.0));
        Self(self.0.clone())
    }
}

impl<T, const N: usize> From<[T; N]> for LargeArray<T, N> {
    fn from(elements: [T; N]) -> Self {
        note_allocation(size_of_val(&elements));
        Self(elements.into())
    }
}

impl<T, const N: usize> Deref for LargeArray<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T, const N: usize> DerefMut for LargeArray<T, N> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T, const N: usize> AsMut<[T]> for LargeArray<T, N> {
    fn as_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

macro_rules! array {
    ($array:ty, $from_fn:path) => {
        impl<T: Value, const N: usize> Value for $array {
            const LAYOUT: Option<Layout> = match T::LAYOUT {
                Some(element) => Some(Layout { size: element.size * N, align: element.align }),
                None => None,
            };

            fn zero() -> Self {
                $from_fn(|_| T::zero())
            }

            fn from_bytes(bytes: &[u8]) -> Self {
                let mut elements = Fields::default();
                $from_fn(|_| elements.read(bytes))
            }

            fn to_bytes(&self, bytes: &mut [u8]) {
                let mut elements = Fields::default();
                self.iter().for_each(|element| elements.write(element, bytes));
            }

            fn hash_key(&self, hasher: &mut impl Hasher) {
                self.iter().for_each(|element| element.hash_key(hasher));
            }

            fn to_json(&self, writer: &mut JsonWriter) -> Json {
                writer.array(&self[..])
            }
        }
    };
}

array!([T; N], std::array::from_fn);
array!(LargeArray<T, N>, LargeArray::from_fn);
