//! The registry's constants, and the entries that versions and extensions add to its enums.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{Element, Parsed, children, name_of, required};
use crate::import::declarations::{Entry, Item, Kind, Value};

/// An extension's entries count on from here, in a block of its own.
const EXTENSION_BASE: i128 = 1_000_000_000;
const EXTENSION_BLOCK: i128 = 1000;

/// More aliases than ever lead to one value. It ends a cycle.
const MOST_ALIASES: usize = 16;

#[derive(Default)]
pub struct Values<'a> {
    definitions: IndexMap<&'a str, Definition<'a>>,
    /// The names of each enum's entries.
    entries: FxHashMap<&'a str, Vec<&'a str>>,
    widths: FxHashMap<&'a str, &'a str>,
}

struct Definition<'a> {
    element: Element<'a>,
    /// The number of the extension that holds it.
    extension: &'a str,
    is_entry: bool,
}

impl<'a> Values<'a> {
    pub fn new(root: Element<'a>) -> Parsed<'a, Self> {
        let mut this = Self::default();
        for group in children(root, "enums") {
            let is_enum = matches!(group.attribute("type"), Some("enum" | "bitmask"));
            let name = required(group, "name")?;
            this.widths.extend(group.attribute("bitwidth").map(|width| (name, width)));
            for element in children(group, "enum") {
                this.add(element, is_enum.then_some(name), "")?;
            }
        }
        Ok(this)
    }

    /// Passes over an element that only refers to a value, or that repeats one.
    pub fn add(
        &mut self,
        element: Element<'a>,
        owner: Option<&'a str>,
        extension: &'a str,
    ) -> Parsed<'a, ()> {
        let name = name_of(element)?;
        let defines =
            ["value", "bitpos", "offset", "alias"].iter().any(|it| element.has_attribute(*it));
        if defines && !self.definitions.contains_key(name) {
            self.definitions
                .insert(name, Definition { element, extension, is_entry: owner.is_some() });
            owner.into_iter().for_each(|owner| self.entries.entry(owner).or_default().push(name));
        }
        Ok(())
    }

    pub fn has(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    pub fn is_wide(&self, owner: &str) -> bool {
        self.widths.get(owner) == Some(&"64")
    }

    pub fn constants(&self) -> Parsed<'a, Vec<Item>> {
        let constants = self.definitions.iter().filter(|(_, it)| !it.is_entry);
        let item = |(name, it): (&&str, &Definition<'a>)| {
            Ok(Item::new(*name, Kind::Constant(self.value(name).ok_or(it.element)?)))
        };
        constants.map(item).collect()
    }

    /// Aliases come last, so that a value is shown by its own name.
    pub fn entries(&self, owner: &str) -> Parsed<'a, Vec<Entry>> {
        let mut names = self.entries.get(owner).cloned().unwrap_or_default();
        names.sort_by_key(|name| self.definitions[name].element.has_attribute("alias"));
        let entry = |name: &str| {
            let value = self.integer(name).ok_or(self.definitions[name].element)?;
            Ok(Entry { name: name.to_owned(), value })
        };
        names.into_iter().map(entry).collect()
    }

    /// The value of a literal or of a name.
    pub fn integer(&self, text: &str) -> Option<i128> {
        match literal(text).or_else(|| self.value(text))? {
            Value::Int { value, .. } => Some(value),
            _ => None,
        }
    }

    fn value(&self, name: &str) -> Option<Value> {
        let original = |it: &&Definition<'a>| self.definitions.get(it.element.attribute("alias")?);
        let aliases = std::iter::successors(self.definitions.get(name), original);
        let Definition { element, extension, .. } = aliases.take(MOST_ALIASES).last()?;
        let number = |text: &str| text.parse::<u32>().ok();
        if let Some(position) = element.attribute("bitpos") {
            return Some(Value::Int {
                value: 1_u64.checked_shl(number(position)?)?.into(),
                is_hex: true,
            });
        }
        let Some(offset) = element.attribute("offset") else {
            return literal(element.attribute("value")?);
        };
        let block = i128::from(number(element.attribute("extnumber").unwrap_or(extension))?) - 1;
        let value = EXTENSION_BASE + block * EXTENSION_BLOCK + i128::from(number(offset)?);
        let sign = if element.attribute("dir") == Some("-") { -1 } else { 1 };
        Some(Value::Int { value: sign * value, is_hex: false })
    }
}

/// A number or a string of C's, or the complement of an unsigned number, as in `(~0U)`.
fn literal(text: &str) -> Option<Value> {
    if let Some(text) = text.strip_prefix('"') {
        let text = text.strip_suffix('"').filter(|it| !it.contains(['"', '\\']))?;
        return Some(Value::Text(text.to_owned()));
    }
    if text.contains('.') {
        return text.trim_end_matches(['f', 'F']).parse().ok().map(Value::Float);
    }
    let text = text.trim_matches(['(', ')']);
    let digits = text.trim_end_matches(['U', 'L']);
    let value = match (digits.strip_prefix('~'), digits.strip_prefix("0x")) {
        (Some(digits), _) if text.ends_with("LL") => (!digits.parse::<u64>().ok()?).into(),
        (Some(digits), _) => (!digits.parse::<u32>().ok()?).into(),
        (_, Some(digits)) => u64::from_str_radix(digits, 16).ok()?.into(),
        _ => digits.parse::<i64>().ok()?.into(),
    };
    Some(Value::Int { value, is_hex: digits.starts_with("0x") })
}
