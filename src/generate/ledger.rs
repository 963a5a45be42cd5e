//! The list of the files that apic wrote to a folder, by which it tells them from a user's.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_128;

use super::Error;
use super::output::is_inside;

/// The name of the ledger's own file.
pub const LEDGER: &str = ".apic-files";

const HEADER: &str = "# The files that apic wrote here. It replaces and removes no others.";

/// While a run is under way, a file has two entries: the old and the new.
#[derive(Default, PartialEq, Eq)]
pub struct Ledger(BTreeSet<Entry>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    /// The [`fingerprint`] of what apic wrote there.
    pub hash: u128,
    /// See [`Output::made_by`](super::Output::made_by).
    pub maker: u32,
}

impl Ledger {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(LEDGER);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(Error::io(&path))?,
        };
        let mut lines = text.lines();
        if lines.next() != Some(HEADER) {
            return Err(Error::Foreign(vec![path]));
        }
        Ok(Self(lines.filter_map(Entry::parse).collect()))
    }

    pub fn text(&self) -> String {
        format!("{HEADER}\n{}", self.entries().map(Entry::line).collect::<String>())
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter()
    }

    pub fn add(&mut self, entry: Entry) {
        self.0.insert(entry);
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }

    /// Whether apic wrote a file of this name.
    pub fn lists(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    /// Whether apic wrote these very contents to it.
    pub fn owns(&self, name: &str, hash: u128) -> bool {
        self.named(name).any(|entry| entry.hash == hash)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Entry> {
        let first = Entry { name: name.to_owned(), hash: 0, maker: 0 };
        self.0.range(first..).take_while(move |entry| entry.name == name)
    }
}

impl Entry {
    fn parse(line: &str) -> Option<Self> {
        let (hashes, name) = line.split_once(' ').filter(|(_, name)| is_inside(name))?;
        let (hash, maker) = hashes.split_once('/').unwrap_or((hashes, "0"));
        Some(Self {
            name: name.to_owned(),
            hash: u128::from_str_radix(hash, 16).ok()?,
            maker: u32::from_str_radix(maker, 16).ok()?,
        })
    }

    fn line(&self) -> String {
        let Self { name, hash, maker } = self;
        match maker {
            0 => format!("{hash:032x} {name}\n"),
            _ => format!("{hash:032x}/{maker:08x} {name}\n"),
        }
    }
}

/// A hash that ignores the style of line ends in text, which version control may convert.
pub fn fingerprint(contents: &[u8]) -> u128 {
    match str::from_utf8(contents) {
        Ok(text) if text.contains('\r') => xxh3_128(text.replace("\r\n", "\n").as_bytes()),
        _ => xxh3_128(contents),
    }
}
