//! The changes between two schemas that can stop a trace of the first from being read.

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::wire::matching::{self, Conversion, Source, Versions};
use super::wire::{Field, Schema, Type, TypeId};

/// One such change.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Break {
    /// A command, as in `Queue.submit`, its parameter, as in `Queue.submit(count)`, or a type's
    /// member, as in `Size.width`.
    pub place: String,
    pub change: String,
}

/// Each is listed once, in the order of the old commands that lead to it.
pub fn breaks(old: &Schema, new: &Schema) -> Vec<Break> {
    let versions = Versions { old, new };
    let mut search = Search {
        versions,
        waiting: VecDeque::new(),
        seen: FxHashSet::default(),
        found: IndexSet::new(),
    };
    let mut compared = FxHashSet::default();
    for (from, heir) in old.commands.iter().zip(versions.commands()) {
        match heir.map(|position| &new.commands[position]) {
            Err(matching::NO_COMMAND) => search.report(&from.name, GONE),
            Err(why) => search.report(&from.name, why),
            Ok(to) => {
                for of_outcome in [false, true] {
                    let recorded = Vec::from_iter(from.fields(of_outcome));
                    let fields = to.fields(of_outcome).zip(versions.record(from, to, of_outcome));
                    search.fields(&recorded, fields, |name| format!("{}({name})", to.name));
                }
            }
        }
        while let Some((place, old, new)) = search.waiting.pop_front() {
            // A pseudonym can hold itself through a reference.
            if compared.insert((place.clone(), old, new)) {
                search.compare(place, old, new);
            }
        }
    }
    search.found.into_iter().collect()
}

const GONE: &str = "it no longer exists; if it has a new name, declare that with `@renamed_from`";

struct Search<'s> {
    versions: Versions<'s>,
    /// The places whose old and new types are still to be compared.
    waiting: VecDeque<(String, TypeId, TypeId)>,
    /// The pairs of named types whose members have been compared.
    seen: FxHashSet<(TypeId, TypeId)>,
    found: IndexSet<Break>,
}

impl Search<'_> {
    fn report(&mut self, place: &str, change: impl Into<String>) {
        self.found.insert(Break { place: place.to_owned(), change: change.into() });
    }

    fn fields<'f>(
        &mut self,
        recorded: &[&Field],
        fields: impl Iterator<Item = (&'f Field, Source)>,
        place: impl Fn(&str) -> String,
    ) {
        for (field, source) in fields {
            let place = place(&field.name);
            match source {
                Source::Recorded(at) => self.waiting.push_back((place, recorded[at].ty, field.ty)),
                Source::Default(_) => {}
                Source::Missing => self.report(
                    &place,
                    "old traces lack it; give it a constant default, or declare its old name \
                     with `@renamed_from`",
                ),
            }
        }
    }

    fn compare(&mut self, place: String, old: TypeId, new: TypeId) {
        let Versions { old: before, new: after } = self.versions;
        let (from, to) = (&before[old], &after[new]);
        let is_pointer = matching::usual_form(to).is_some();
        let member = |name: &str| format!("{}.{name}", to.name().unwrap_or_default());
        let changed = || {
            format!("its type was {}, and is now {}", spelt(before, old, 0), spelt(after, new, 0))
        };
        match self.versions.conversion(old, new) {
            Conversion::Unchanged | Conversion::F32ToF64 => {}
            Conversion::Impossible => self.report(&place, changed()),
            Conversion::Integer => {
                let ranges = matching::integer_range(from).zip(matching::integer_range(to));
                if !ranges.is_some_and(|(a, b)| b.contains(a.start()) && b.contains(a.end())) {
                    self.report(&place, changed() + ", which some values do not fit");
                }
            }
            Conversion::FromUsualForm(old) => {
                from.fields()[1..].iter().for_each(|form| self.lost_form(&place, form));
                self.waiting.push_back((place, old, new));
            }
            Conversion::FromOptional(old) => {
                self.report(&place, "it can no longer be null");
                self.waiting.push_back((place, old, new));
            }
            Conversion::ToUsualForm(new) | Conversion::ToOptional(new) => {
                self.waiting.push_back((place, old, new));
            }
            Conversion::ToRoom => {}
            Conversion::ToList(old, new) | Conversion::ToSingle(old, new) => {
                self.waiting.push_back((place, old, new));
            }
            Conversion::Parts => {
                let parts = from.parts().zip(to.parts());
                self.waiting.extend(parts.map(|(old, new)| (place.clone(), old, new)));
            }
            _ if !is_pointer && !self.seen.insert((old, new)) => {}
            Conversion::Entries(values) => {
                // No set of flags is ever said to hold one whose value is 0.
                let is_flags = matches!(from, Type::Flags { .. });
                let lost = from.entries().iter().zip(values).filter(|(_, value)| value.is_none());
                for (entry, _) in lost.filter(|(entry, _)| !is_flags || entry.1 != 0) {
                    self.report(&member(&entry.0), GONE);
                }
            }
            Conversion::Variants(heirs) => {
                for (variant, heir) in from.fields().iter().zip(heirs) {
                    match heir.map(|at| &to.fields()[at]) {
                        None if is_pointer => self.lost_form(&place, variant),
                        None => self.report(&member(&variant.name), GONE),
                        Some(heir) => {
                            let place = if is_pointer { place.clone() } else { member(&heir.name) };
                            self.waiting.push_back((place, variant.ty, heir.ty));
                        }
                    }
                }
            }
            Conversion::Fields(sources) => {
                self.fields(
                    &Vec::from_iter(from.fields()),
                    to.fields().iter().zip(sources),
                    member,
                );
            }
        }
    }

    fn lost_form(&mut self, place: &str, form: &Field) {
        self.report(place, format!("this pointer is no longer recorded as `{}`", form.name));
    }
}

/// A recorded type, for a message.
fn spelt(schema: &Schema, ty: TypeId, depth: usize) -> String {
    const DEEPEST: usize = 4;
    let of = |part| if depth < DEEPEST { spelt(schema, part, depth + 1) } else { "…".into() };
    match schema[ty] {
        Type::Void => "`void`".into(),
        Type::Bool => "`bool`".into(),
        Type::Uint(bits) => format!("`u{bits}`"),
        Type::Int(bits) => format!("`s{bits}`"),
        Type::F32 => "`f32`".into(),
        Type::F64 => "`f64`".into(),
        Type::String => "text".into(),
        Type::Bytes => "bytes".into(),
        Type::Readback => "a digest of bytes".into(),
        Type::Optional(held) => format!("{} or null", of(held)),
        Type::List(element) => format!("a list of {}", of(element)),
        Type::Array(element, len) => format!("an array of {len} {}", of(element)),
        Type::Map(key, value) => format!("a map from {} to {}", of(key), of(value)),
        Type::Pointer(to) => format!("a pointer to {}", of(to)),
        ref named => format!("`{}`", named.name().unwrap_or_default()),
    }
}
