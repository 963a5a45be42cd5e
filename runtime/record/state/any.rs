//! `any` and `message`.

use std::fmt;
use std::hash::Hasher;

use super::shared::Shared;
use super::{Fault, Json, JsonWriter, Result, Value};

/// A value of any type, or null. A `message` is one that holds a reference to a class.
#[derive(Clone)]
pub struct Any(Option<(&'static str, Shared<Box<dyn Erased>>)>);

trait Erased: std::any::Any {
    fn equals(&self, other: &dyn std::any::Any) -> bool;
    fn json(&self, writer: &mut JsonWriter) -> Json;
}

impl<T: Value> Erased for T {
    fn equals(&self, other: &dyn std::any::Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn json(&self, writer: &mut JsonWriter) -> Json {
        self.to_json(writer)
    }
}

impl Any {
    /// Holds `value`, whose type the description calls `type_name`.
    pub fn new<T: Value>(type_name: &'static str, value: T) -> Self {
        Self(Some((type_name, Shared::new(Box::new(value)))))
    }

    /// The description's name for the type held; for a message, that of its class.
    pub fn type_name(&self) -> Option<&'static str> {
        self.0.as_ref().map(|(name, _)| *name)
    }

    /// The value held, if it is a `T`, which the description calls `type_name`.
    pub fn get<T: Value>(&self, type_name: &'static str) -> Result<T> {
        let Some((_, cell)) = &self.0 else { return Ok(T::zero()) };
        let value = cell.with(|held| (&**held as &dyn std::any::Any).downcast_ref().cloned());
        value.ok_or_else(|| Fault::WrongVariant(type_name).into())
    }
}

impl Value for Any {
    fn zero() -> Self {
        Self(None)
    }

    fn hash_key(&self, _: &mut impl Hasher) {}

    fn to_json(&self, writer: &mut JsonWriter) -> Json {
        let Some((_, cell)) = self.0.clone() else { return Json::Null };
        writer.shared((cell.identity(), 0, 0), move |writer| cell.with(|held| held.json(writer)))
    }
}

impl PartialEq for Any {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Some((_, a)), Some((_, b))) => a.with(|a| b.with(|b| a.equals(&**b))),
            (a, b) => a.is_none() && b.is_none(),
        }
    }
}

impl fmt::Debug for Any {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", JsonWriter::value(self))
    }
}
