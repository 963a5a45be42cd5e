//! The real objects that a trace's ids stand for.

use std::collections::hash_map::Entry;

use anyhow::{Result, anyhow, bail};
use foldhash::HashMap;

/// Objects by id. Memory grows with those alive, however high the ids get.
#[derive(Debug)]
pub struct Objects<T>(HashMap<u64, T>);

impl<T> Default for Objects<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> Objects<T> {
    /// Adds an object under an id that is not in use.
    #[inline]
    pub fn insert(&mut self, id: u64, object: T) -> Result<()> {
        match self.0.entry(id) {
            Entry::Vacant(entry) if id != 0 => _ = entry.insert(object),
            _ => bail!("the trace creates object {id} twice, or with the null id"),
        }
        Ok(())
    }

    /// The object with this id.
    #[inline]
    pub fn get(&self, id: u64) -> Result<&T> {
        self.0.get(&id).ok_or_else(|| missing(id))
    }

    /// The object with this id.
    #[inline]
    pub fn get_mut(&mut self, id: u64) -> Result<&mut T> {
        self.0.get_mut(&id).ok_or_else(|| missing(id))
    }

    /// Takes out the object with this id.
    #[inline]
    pub fn remove(&mut self, id: u64) -> Result<T> {
        self.0.remove(&id).ok_or_else(|| missing(id))
    }

    /// Drops the object with this id, if there is one.
    #[inline]
    pub fn forget(&mut self, id: u64) {
        self.0.remove(&id);
    }

    /// Whether an object has this id.
    #[inline]
    pub fn contains(&self, id: u64) -> bool {
        self.0.contains_key(&id)
    }

    /// The ids and objects, in no order.
    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.0.iter().map(|(id, object)| (*id, object))
    }
}

#[cold]
fn missing(id: u64) -> anyhow::Error {
    anyhow!("object {id} was never created as this type, or has been dropped")
}
