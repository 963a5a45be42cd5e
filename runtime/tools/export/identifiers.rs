//! Names for variables and files, made from labels.

use std::collections::BTreeSet;

use foldhash::HashMap;
use heck::ToSnakeCase;

/// Longer names would crowd out the code around them.
const MAX_LEN: usize = 32;

/// Hands out distinct names of ASCII letters, digits and underscores.
#[derive(Default)]
pub struct Identifiers {
    /// The names in use, each with its stem and number.
    taken: HashMap<String, (String, u64)>,
    stems: HashMap<String, Numbers>,
}

#[derive(Default)]
struct Numbers {
    highest: u64,
    released: BTreeSet<u64>,
}

impl Identifiers {
    /// Never hands out these words.
    pub fn reserving<'w>(words: impl IntoIterator<Item = &'w str>) -> Self {
        let taken = words.into_iter().map(|word| (word.to_owned(), Default::default()));
        Self { taken: taken.collect(), ..Self::default() }
    }

    /// A name made from `label`. `fallback`, such as a type's name, serves where that gives none.
    pub fn claim(&mut self, label: Option<&str>, fallback: &str) -> String {
        self.claim_with("", label, fallback)
    }

    /// Like [`Self::claim`], for a name that starts with `prefix`.
    pub fn claim_with(&mut self, prefix: &str, label: Option<&str>, fallback: &str) -> String {
        let mut stem = label.map(snake_case).unwrap_or_default();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem = snake_case(&format!("{fallback} {stem}"));
        }
        stem.insert_str(0, prefix);
        let numbers = self.stems.entry(stem.clone()).or_default();
        loop {
            let number = numbers.released.pop_first().unwrap_or_else(|| {
                numbers.highest += 1;
                numbers.highest
            });
            let name = if number == 1 { stem.clone() } else { format!("{stem}_{number}") };
            if !self.taken.contains_key(&name) {
                self.taken.insert(name.clone(), (stem, number));
                return name;
            }
        }
    }

    /// Lets a claimed name be handed out again.
    pub fn release(&mut self, name: &str) {
        if let Some((stem, number)) = self.taken.remove(name) {
            self.stems.entry(stem).or_default().released.insert(number);
        }
    }
}

fn snake_case(text: &str) -> String {
    let mut name = text.replace(|c: char| !c.is_ascii(), " ").to_snake_case();
    if name.len() > MAX_LEN {
        name.truncate(name[..=MAX_LEN].rfind('_').unwrap_or(MAX_LEN));
    }
    name
}
