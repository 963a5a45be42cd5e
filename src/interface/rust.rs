//! What annotations say of how a Rust library spells a declaration.

use crate::model::{Decl, Known};

/// A version of a library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version<'a> {
    Major(i128),
    Dotted(&'a str),
}

/// How an object's methods reach the real object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Both APIs take `&self`.
    Shared,
    /// Both take `&mut self`.
    Exclusive,
    /// The backend gets `&self`, where the public API needs more.
    Locked,
}

/// What holds a list or a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Borrowed,
    Cow,
    Owned,
}

/// A parameter's place in one that the public API takes for several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    Slice,
    Range,
    Part,
}

/// The facts of any declaration. `docs/annotations.md` explains each.
#[derive(Clone, Copy, Debug)]
pub struct RustFacts<'a> {
    pub since: Option<Version<'a>>,
    pub until: Option<Version<'a>>,
    pub feature: Option<&'a str>,

    // Of a type.
    pub native: Option<&'a str>,
    pub type_argument: Option<&'a str>,
    pub lifetimes: Option<usize>,
    pub sharing: Sharing,
    pub has_default: bool,
    pub has_glue_new: bool,
    pub is_opaque: bool,
    pub is_open: bool,
    pub is_tuple: bool,

    // Of a method.
    pub public_name: Option<&'a str>,
    pub is_query: bool,
    pub is_watched: bool,
    pub consumes: bool,
    pub call_shares: bool,
    pub call_is_unsafe: bool,
    pub backend_is_unsafe: bool,

    // Of a parameter, a field or a variant.
    pub storage: Storage,
    pub joins: Option<Join>,
    /// The last major version in which the number is a `NonZero`.
    pub nonzero_until: Option<i128>,
    pub file: Option<&'a str>,
    pub native_default: Option<u64>,
    pub is_borrowed: bool,
    /// Only the backend takes it by reference.
    pub is_copied: bool,
    pub is_public: bool,
    pub is_iterator: bool,
    pub is_flattened: bool,
    pub is_hint: bool,
}

impl<'a> RustFacts<'a> {
    pub fn of(decl: &'a Decl) -> Self {
        let get = |known| decl.annotations.get(known);
        let has = |known| get(known).is_some();
        let word = |known, position| get(known)?.string(position);
        let version = |known| {
            (get(known)?.int(0).map(Version::Major)).or(word(known, 0).map(Version::Dotted))
        };
        Self {
            since: version(Known::Since),
            until: version(Known::Until),
            feature: word(Known::Feature, 0),

            native: word(Known::Native, 0),
            type_argument: word(Known::Native, 1),
            lifetimes: get(Known::Lifetime).map(|it| it.int(0).unwrap_or(1) as usize),
            sharing: first_of(
                decl,
                &[(Known::Exclusive, Sharing::Exclusive), (Known::Locked, Sharing::Locked)],
            )
            .unwrap_or(Sharing::Shared),
            has_default: has(Known::Default),
            has_glue_new: has(Known::GlueNew),
            is_opaque: has(Known::Opaque),
            is_open: has(Known::Open),
            is_tuple: has(Known::Tuple),

            public_name: word(Known::Calls, 0),
            is_query: has(Known::Query),
            is_watched: has(Known::Watched),
            consumes: has(Known::Consumes),
            call_shares: has(Known::Shares),
            call_is_unsafe: has(Known::Unsafe),
            backend_is_unsafe: get(Known::Unsafe).is_some_and(|it| it.args.is_empty()),

            storage: first_of(decl, &[(Known::Cow, Storage::Cow), (Known::Owned, Storage::Owned)])
                .unwrap_or_default(),
            joins: first_of(
                decl,
                &[
                    (Known::Slice, Join::Slice),
                    (Known::Range, Join::Range),
                    (Known::Part, Join::Part),
                ],
            ),
            nonzero_until: get(Known::Nonzero).map(|it| it.int(0).unwrap_or(i128::MAX)),
            file: word(Known::File, 0),
            native_default: get(Known::NativeDefault).and_then(|it| it.int(0)?.try_into().ok()),
            is_borrowed: has(Known::Borrowed),
            is_copied: word(Known::Borrowed, 0).is_some(),
            is_public: has(Known::Public),
            is_iterator: has(Known::Iterator),
            is_flattened: has(Known::Flatten),
            is_hint: has(Known::Hint),
        }
    }
}

fn first_of<T: Copy>(decl: &Decl, choices: &[(Known, T)]) -> Option<T> {
    choices.iter().find(|(known, _)| decl.annotations.has(*known)).map(|&(_, choice)| choice)
}
