//! `ref!T`.

use std::fmt;
use std::hash::Hasher;

use super::shared::Shared;
use super::{Fault, Json, JsonWriter, Result, Value};

/// A counted reference, or null. Clones share one value, and only they are equal.
pub struct Ref<T: 'static>(Option<Shared<T>>);

impl<T> Ref<T> {
    /// A reference to a new `value`.
    pub fn new(value: T) -> Self {
        Self(Some(Shared::new(value)))
    }

    /// Whether the reference points to nothing.
    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    /// Looks at the value. `look` must not change it through another reference.
    #[inline]
    pub fn with<R>(&self, look: impl FnOnce(&T) -> R) -> Result<R> {
        Ok(self.cell()?.with(look))
    }

    /// Changes the value. `change` must not use it through another reference.
    #[inline]
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        Ok(self.cell()?.update(change))
    }

    fn cell(&self) -> Result<&Shared<T>> {
        self.0.as_ref().ok_or_else(|| Fault::Null.into())
    }
}

impl<T: Value> Value for Ref<T> {
    fn zero() -> Self {
        Self(None)
    }

    fn hash_key(&self, hasher: &mut impl Hasher) {
        hasher.write_usize(self.0.as_ref().map_or(0, Shared::identity));
    }

    fn to_json(&self, writer: &mut JsonWriter) -> Json {
        let Some(cell) = self.0.clone() else { return Json::Null };
        writer.shared((cell.identity(), 0, 0), move |writer| cell.with(|it| it.to_json(writer)))
    }
}

impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: Value> fmt::Debug for Ref<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", JsonWriter::value(self))
    }
}
