//! Numbers, and the arithmetic on them that Rust's operators would panic over.

use std::hash::Hasher;

use super::{Fault, Json, JsonWriter, Layout, Result, Value, fail};

/// Division that fails on zero, and shifts that lose every bit when the count is too large.
pub trait Integer: Sized {
    /// `self / divisor`, rounded towards zero.
    fn divide(self, divisor: Self) -> Result<Self>;
    /// `self % divisor`, with the sign of `self`.
    fn remainder(self, divisor: Self) -> Result<Self>;
    /// `self << count`.
    #[must_use]
    fn shift_left(self, count: u64) -> Self;
    /// `self >> count`, which keeps the sign.
    #[must_use]
    fn shift_right(self, count: u64) -> Self;
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Value for $number {
            const LAYOUT: Option<Layout> = Layout::scalar(size_of::<Self>());

            #[inline]
            fn zero() -> Self {
                Self::default()
            }

            #[inline]
            fn from_bytes(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.first_chunk().copied().unwrap_or_default())
            }

            #[inline]
            fn to_bytes(&self, bytes: &mut [u8]) {
                if let Some(bytes) = bytes.first_chunk_mut() {
                    *bytes = self.to_le_bytes();
                }
            }

            #[inline]
            fn hash_key(&self, hasher: &mut impl Hasher) {
                // Adding zero turns -0.0 into 0.0, which it equals.
                let mut bytes = [0; 8];
                (*self + Self::zero()).to_bytes(&mut bytes);
                hasher.write_u64(u64::from_le_bytes(bytes));
            }

            fn to_json(&self, _: &mut JsonWriter) -> Json {
                match Json::from(*self) {
                    // JSON has no number for NaN or the infinities.
                    Json::Null => self.to_string().into(),
                    number => number,
                }
            }
        }
    )*};
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Integer for $integer {
            #[inline]
            fn divide(self, divisor: Self) -> Result<Self> {
                match divisor {
                    0 => fail(Fault::DivisionByZero),
                    _ => Ok(self.wrapping_div(divisor)),
                }
            }

            #[inline]
            fn remainder(self, divisor: Self) -> Result<Self> {
                match divisor {
                    0 => fail(Fault::DivisionByZero),
                    _ => Ok(self.wrapping_rem(divisor)),
                }
            }

            #[inline]
            fn shift_left(self, count: u64) -> Self {
                self.unbounded_shl(u32::try_from(count).unwrap_or(u32::MAX))
            }

            #[inline]
            fn shift_right(self, count: u64) -> Self {
                self.unbounded_shr(u32::try_from(count).unwrap_or(u32::MAX))
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
integers!(u8, u16, u32, u64, i8, i16, i32, i64);
