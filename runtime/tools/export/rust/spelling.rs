//! What a schema does not say: how one version of a Rust library spells its types and commands.

/// A table that the compiler generates from the description's annotations.
#[derive(Debug)]
pub struct Spelling {
    /// The library's name.
    pub library: &'static str,
    pub major: u32,
    /// Every named type and every command, sorted by name.
    pub items: &'static [Item],
}

/// A type or a command.
#[derive(Debug)]
pub struct Item {
    /// Its name in the schema.
    pub name: &'static str,
    /// Its path within the library, or its method's name. A tuple has neither.
    pub native: &'static str,
    pub marks: &'static [Mark],
    /// Those of its fields, variants, entries or parameters that have marks.
    pub members: &'static [(&'static str, &'static [Mark])],
}

/// One way in which an item or a member is special.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// This version of the library lacks it.
    Absent,
    /// What was recorded for it may be left out.
    Inert,
    /// It switches off the library's checks.
    Trusted,
    /// Only glue can spell it. A member names its type here.
    Glue(&'static str),
    /// It needs this cargo feature of the library.
    Feature(&'static str),

    /// A class that implements `Default`, with the defaults of its fields.
    Default,
    /// A field to which `Default` gives this, and not what the schema does.
    DefaultsTo(u64),
    NonZero,
    Cow,
    Owned,
    Borrowed,
    Iterator,
    /// A callback with this many parameters.
    Callback(usize),
    /// A variant that holds its class's fields itself.
    Flattened,
    /// An optional parameter that needs no `Some`.
    Into,
    /// It belongs in a file with this extension.
    File(&'static str),
    /// A parameter that is sliced by the two [`Mark::Part`]s.
    Slice,
    /// A parameter that starts a range, whose length is the [`Mark::Part`].
    Range,
    Part,

    Unsafe,
    /// A method that takes `&mut self`.
    Mutates,
    /// A method that takes `self`, or an object that is always passed by value.
    Moves,
    /// An object that borrows its maker, unless it is told to `forget_lifetime`.
    Scoped,
    /// An object that borrows what its methods are given.
    Borrowing,
}

impl Spelling {
    /// The type or command with this name.
    pub fn item(&self, name: &str) -> Option<&'static Item> {
        self.items.binary_search_by_key(&name, |item| item.name).ok().map(|at| &self.items[at])
    }
}

impl Item {
    /// The marks of one member.
    pub fn of(&self, member: &str) -> &'static [Mark] {
        self.members.iter().find(|(name, _)| *name == member).map_or(&[], |(_, marks)| marks)
    }
}
