//! The state as JSON, in which each shared value appears once.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt::{Display, Write};

pub use serde_json::Value as Json;
use serde_json::json;

use super::Value;

/// Common JSON readers refuse to nest much more than this.
const DEEPEST: usize = 64;

/// The member of the root that holds the values which would lie deeper.
const OVERFLOW: &str = "$deep";

type Postponed = Box<dyn FnOnce(&mut JsonWriter) -> Json>;

/// Converts values breadth first. A shared value is written where it is nearest to the root, and
/// elsewhere as `{"$ref": "#/path/to/it"}`.
#[derive(Default)]
pub struct JsonWriter {
    /// The JSON Pointer of the value being converted.
    path: String,
    homes: HashMap<(usize, u64, u64), String>,
    queue: VecDeque<(String, Postponed)>,
    overflowed: usize,
    /// The only keys to write of the maps that are members of the root.
    keys: Option<HashSet<u64>>,
}

impl JsonWriter {
    /// The whole of `value`. One so deep that parts must move to `$deep` is wrapped in an object
    /// first, unless it is one.
    pub fn value<T: Value>(value: &T) -> Json {
        Self::part(value, None)
    }

    /// Like [`Self::value`], but of the maps among its members, only the entries with these keys.
    pub fn part<T: Value>(value: &T, keys: Option<&[u64]>) -> Json {
        let keys = keys.map(|keys| keys.iter().copied().collect());
        let mut writer = Self { keys, ..Self::default() };
        let mut root = value.to_json(&mut writer);
        let mut deep = json!({ OVERFLOW: {} });
        while let Some((path, convert)) = writer.queue.pop_front() {
            writer.path.clone_from(&path);
            let converted = convert(&mut writer);
            let is_deep = path.split('/').nth(1) == Some(OVERFLOW);
            if let Some(slot) = (if is_deep { &mut deep } else { &mut root }).pointer_mut(&path) {
                *slot = converted;
            } else if let Some(name) = path.rsplit('/').next() {
                deep[OVERFLOW][name] = converted;
            }
        }
        if writer.overflowed > 0 {
            root = if root.is_object() { root } else { json!({ "value": root }) };
            root[OVERFLOW] = deep[OVERFLOW].take();
        }
        root
    }

    /// One member of an object.
    pub fn member<T: Value>(&mut self, name: &str, value: &T) -> (String, Json) {
        let step = name.replace('~', "~0").replace('/', "~1");
        (name.to_owned(), self.child(step, value))
    }

    /// An object of `members`.
    pub fn object(members: impl IntoIterator<Item = (String, Json)>) -> Json {
        Json::Object(members.into_iter().collect())
    }

    /// An enum's value by name, a bitfield's as names joined by `|`, and anything else as a number.
    pub fn entry(value: i128, entries: &[(&str, i128)], is_bitfield: bool) -> Json {
        if let Some((name, _)) = entries.iter().find(|entry| entry.1 == value) {
            return (*name).into();
        }
        let (mut names, mut rest) = (Vec::new(), value);
        for &(name, bits) in entries.iter().filter(|_| is_bitfield) {
            if bits & value == bits && bits & rest != 0 {
                names.push(name.to_owned());
                rest &= !bits;
            }
        }
        if names.is_empty() {
            return serde_json::Number::from_i128(value).into();
        }
        names.extend((rest != 0).then(|| format!("{rest:#x}")));
        names.join(" | ").into()
    }

    pub(super) fn array<T: Value>(&mut self, values: &[T]) -> Json {
        values.iter().enumerate().map(|(index, value)| self.child(index, value)).collect()
    }

    /// Whether the map that is being converted is to show its entry with this key.
    pub(super) fn shows<K: Value>(&self, key: &K) -> bool {
        let keys = self.keys.as_ref().filter(|_| self.path.rfind('/') == Some(0));
        keys.is_none_or(|keys| {
            let key = key.to_json(&mut Self::default());
            key.as_u64().or_else(|| key.as_str()?.parse().ok()).is_some_and(|id| keys.contains(&id))
        })
    }

    /// An object by key or, where keys are not distinct scalars, an array of `[key, value]`.
    pub(super) fn map<K: Value, V: Value>(&mut self, entries: &[(K, V)]) -> Json {
        let name = |(key, _): &(K, V)| match key.to_json(&mut Self::default()) {
            Json::String(text) => Some(text),
            scalar @ (Json::Number(_) | Json::Bool(_)) => Some(scalar.to_string()),
            _ => None,
        };
        let names: Vec<_> = entries.iter().map_while(name).collect();
        if names.iter().collect::<HashSet<_>>().len() == entries.len() {
            let members =
                names.iter().zip(entries).map(|(name, entry)| self.member(name, &entry.1));
            return Self::object(members);
        }
        let pair = |(index, (key, value)): (usize, &(K, V))| {
            json!([self.child(format!("{index}/0"), key), self.child(format!("{index}/1"), value)])
        };
        entries.iter().enumerate().map(pair).collect()
    }

    /// Stands in for the value with this `identity`, and has it converted later if it is new.
    pub(super) fn shared(
        &mut self,
        identity: (usize, u64, u64),
        convert: impl FnOnce(&mut Self) -> Json + 'static,
    ) -> Json {
        let home = match self.homes.entry(identity) {
            Entry::Occupied(home) => home.into_mut(),
            Entry::Vacant(home) => {
                let mut path = self.path.clone();
                if path.matches('/').count() >= DEEPEST {
                    self.overflowed += 1;
                    path = format!("/{OVERFLOW}/{}", self.overflowed);
                }
                self.queue.push_back((path.clone(), Box::new(convert)));
                home.insert(path)
            }
        };
        json!({ "$ref": format!("#{home}") })
    }

    fn child<T: Value>(&mut self, step: impl Display, value: &T) -> Json {
        let length = self.path.len();
        // Writing to a string cannot fail.
        let _ = write!(self.path, "/{step}");
        let converted = value.to_json(self);
        self.path.truncate(length);
        converted
    }
}
