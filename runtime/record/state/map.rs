//! `map!(K, V)` and `dense_map!(K, V)`.

use std::fmt;
use std::hash::{BuildHasher, Hasher};

use hashbrown::{DefaultHashBuilder, HashTable};

use super::context::note_allocation;
use super::shared::Shared;
use super::{Json, JsonWriter, Value};

/// A map that remembers the order of insertion. Clones share their entries.
pub struct Map<K: 'static, V: 'static>(Shared<Table<K, V>>);

/// The capacity below which a table is not worth shrinking.
const SMALL: usize = 64;

struct Table<K, V> {
    entries: HashTable<Entry<K, V>>,
    hasher: DefaultHashBuilder,
    insertions: u64,
}

/// Order is a number on each entry, not a position, so that removing one takes constant time.
#[derive(Clone)]
struct Entry<K, V> {
    key: K,
    value: V,
    order: u64,
}

#[inline]
fn hash<K: Value>(builder: &DefaultHashBuilder, key: &K) -> u64 {
    let mut hasher = builder.build_hasher();
    key.hash_key(&mut hasher);
    hasher.finish()
}

impl<K: Value, V> Table<K, V> {
    #[inline]
    fn find(&self, key: &K) -> Option<&V> {
        let entry = self.entries.find(hash(&self.hasher, key), |entry| entry.key == *key);
        entry.map(|entry| &entry.value)
    }

    #[inline]
    fn find_mut(&mut self, key: &K) -> Option<&mut V> {
        let entry = self.entries.find_mut(hash(&self.hasher, key), |entry| entry.key == *key);
        entry.map(|entry| &mut entry.value)
    }

    fn append(&mut self, key: K, value: V) -> &mut V {
        // A table keeps up to as much room again as it fills.
        note_allocation(2 * size_of::<Entry<K, V>>());
        self.insertions += 1;
        let (code, entry) =
            (hash(&self.hasher, &key), Entry { key, value, order: self.insertions });
        let slot = self.entries.insert_unique(code, entry, |entry| hash(&self.hasher, &entry.key));
        &mut slot.into_mut().value
    }
}

impl<K: Value, V: Value> Map<K, V> {
    /// The number of entries.
    pub fn len(&self) -> u64 {
        self.0.with(|table| table.entries.len() as u64)
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.try_with(|table| table.entries.is_empty()) == Some(true)
    }

    /// Whether `key` has an entry.
    #[inline]
    pub fn contains(&self, key: &K) -> bool {
        self.0.with(|table| table.find(key).is_some())
    }

    /// A copy of the value for `key`, or zero.
    #[inline]
    pub fn get(&self, key: &K) -> V {
        self.0.with(|table| table.find(key).map_or_else(V::zero, V::clone))
    }

    /// Looks at the value for `key`, or at zero. `look` must not change this map.
    #[inline]
    pub fn with<R>(&self, key: &K, look: impl FnOnce(&V) -> R) -> R {
        self.0.with(|table| match table.find(key) {
            Some(value) => look(value),
            None => look(&V::zero()),
        })
    }

    /// Sets the value for `key`. An existing key keeps its place in the order.
    #[inline]
    pub fn insert(&self, key: K, value: V) {
        self.0.update(|table| match table.find_mut(&key) {
            Some(slot) => *slot = value,
            None => _ = table.append(key, value),
        });
    }

    /// Changes the value for `key`, inserting zero first. `change` must not use this map.
    #[inline]
    pub fn update<R>(&self, key: &K, change: impl FnOnce(&mut V) -> R) -> R {
        self.0.update(|table| match table.find_mut(key) {
            Some(value) => change(value),
            None => change(table.append(key.clone(), V::zero())),
        })
    }

    /// Removes the entry for `key`, if there is one.
    pub fn remove(&self, key: &K) {
        self.0.update(|Table { entries, hasher, .. }| {
            if let Ok(entry) = entries.find_entry(hash(hasher, key), |entry| entry.key == *key) {
                entry.remove();
            }
            // Walking and clearing cost the capacity, so a map that was once large must shrink.
            if entries.capacity() > SMALL && entries.len() < entries.capacity() / 8 {
                entries.shrink_to(entries.len() * 2, |entry| hash(hasher, &entry.key));
            }
        });
    }

    /// Removes every entry.
    pub fn clear(&self) {
        self.0.update(|Table { entries, .. }| match entries.capacity() {
            ..=SMALL => entries.clear(),
            _ => *entries = HashTable::new(),
        });
    }

    /// A copy of the entries, in the order of insertion.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (K, V)> + use<K, V> {
        let mut entries: Vec<_> = self.0.with(|table| table.entries.iter().cloned().collect());
        entries.sort_unstable_by_key(|entry| entry.order);
        entries.into_iter().map(|entry| (entry.key, entry.value))
    }
}

impl<K: Value, V: Value> Value for Map<K, V> {
    fn zero() -> Self {
        let hasher = DefaultHashBuilder::default();
        Self(Shared::new(Table { entries: HashTable::new(), hasher, insertions: 0 }))
    }

    /// Hashes nothing, because what a map equals changes with its entries.
    fn hash_key(&self, _: &mut impl Hasher) {}

    fn to_json(&self, writer: &mut JsonWriter) -> Json {
        if self.is_empty() {
            return writer.map::<K, V>(&[]);
        }
        let map = self.clone();
        writer.shared((self.0.identity(), 0, 0), move |writer| {
            let entries = Vec::from_iter(map.entries().filter(|(key, _)| writer.shows(key)));
            writer.map(&entries)
        })
    }
}

impl<K: Value, V: Value> From<Vec<(K, V)>> for Map<K, V> {
    fn from(entries: Vec<(K, V)>) -> Self {
        let map = Self::zero();
        entries.into_iter().for_each(|(key, value)| map.insert(key, value));
        map
    }
}

impl<K, V> Clone for Map<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A map equals its clones, and an empty one equals `null`.
impl<K: Value, V: Value> PartialEq for Map<K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || (self.is_empty() && other.is_empty())
    }
}

impl<K: Value, V: Value> fmt::Debug for Map<K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", JsonWriter::value(self))
    }
}
