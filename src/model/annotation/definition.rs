//! What is declared of an annotation, and how the editor and the manual show that.

use super::{Known, TOPICS};

/// One annotation that has a meaning.
#[derive(Debug)]
pub struct Definition {
    /// Without its `@`.
    pub name: &'static str,
    pub arguments: &'static [Argument],
    pub places: &'static [Place],
    /// Whether one declaration may have it several times.
    pub repeats: bool,
    pub readers: &'static [Reader],
    /// The lines of its documentation, in Markdown.
    pub(super) lines: &'static [&'static str],
}

/// A section of the reference page.
#[derive(Debug)]
pub struct Topic {
    pub title: &'static str,
    pub annotations: &'static [Known],
}

/// What an annotation stands before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Command,
    Subroutine,
    Extern,
    Callback,
    Parameter,
    Class,
    Field,
    Union,
    Variant,
    Enum,
    Entry,
    Pseudonym,
    Global,
    /// An alias, a define, a label or a case.
    Other,
    /// In a definition, stands for every place.
    Anything,
}

/// A part of apic that acts on annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reader {
    Checker,
    Lints,
    Model,
    C,
    Wgpu,
    Templates,
}

/// One position in an annotation's list of arguments.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// What the documentation calls it.
    pub name: &'static str,
    pub kind: Kind,
    pub count: Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    /// One or more.
    Many,
}

/// The type of an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A whole number from 0 to this.
    UpTo(u64),
    /// A major version's number, or a dotted version in quotes.
    Version,
    /// A number of bits.
    Width,
    Text,
    /// A text that goes into code unquoted, and so may only spell a name or a path.
    Path,
    OneOf(&'static [&'static str]),
    Callback,
    Handle,
    /// A command that reports a callback.
    Event,
    Type,
    Class,
    /// An integer or an entry that is known without running anything.
    Constant,
    /// An integer that may depend on the parameters or fields beside the annotated one.
    Number,
    /// Such a number, or `?`.
    Length,
    /// Like a number, but a `bool`.
    Condition,
    /// The name of a parameter or field beside the annotated one.
    Sibling,
}

impl Place {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Command => "a command",
            Self::Subroutine => "a subroutine",
            Self::Extern => "an extern",
            Self::Callback => "a callback",
            Self::Parameter => "a parameter",
            Self::Class => "a class",
            Self::Field => "a field",
            Self::Union => "a union",
            Self::Variant => "a variant",
            Self::Enum => "an enum",
            Self::Entry => "an entry",
            Self::Pseudonym => "a `type`",
            Self::Global => "a global",
            Self::Other => "this",
            Self::Anything => "anything",
        }
    }
}

impl Reader {
    fn noun(self) -> &'static str {
        match self {
            Self::Checker => "checking",
            Self::Lints => "the lints",
            Self::Model => "every target",
            Self::C => "the C target",
            Self::Templates => "your own templates",
            Self::Wgpu => "the wgpu target",
        }
    }
}

impl Kind {
    /// Completes the sentence "it takes ...".
    pub fn noun(self) -> String {
        match self {
            Self::UpTo(most) => format!("a number from 0 to {most}"),
            Self::Version => r#"a number such as 31, or a dotted version such as "1.1""#.into(),
            Self::Width => "a number from 1 to 64".into(),
            Self::Text => "a text in quotes".into(),
            Self::Path => "a name or a path in quotes".into(),
            Self::OneOf(words) => listed(words.iter().map(|word| format!("{word:?}")), "or"),
            Self::Callback => "the name of a callback".into(),
            Self::Handle => "the name of a `@handle` type".into(),
            Self::Event => "the name of a command that `@reports` a callback".into(),
            Self::Type => "the name of a type".into(),
            Self::Class => "the name of a class".into(),
            Self::Constant => "a constant integer or an entry".into(),
            Self::Number => "a formula that gives an integer".into(),
            Self::Length => "a formula that gives an integer, or `?`".into(),
            Self::Condition => "a formula that gives a `bool`".into(),
            Self::Sibling => "the name of a parameter or field beside it".into(),
        }
    }

    /// Whether it may name the parameters or fields beside the annotated one.
    pub fn sees_siblings(self) -> bool {
        matches!(self, Self::Number | Self::Length | Self::Condition | Self::Sibling)
    }
}

impl Definition {
    pub fn may_stand_on(&self, place: Place) -> bool {
        self.places.iter().any(|&it| it == place || it == Place::Anything)
    }

    /// The argument that is expected at this position.
    pub fn argument(&self, position: usize) -> Option<&Argument> {
        self.arguments.get(position).or(self.arguments.last().filter(|it| it.count == Count::Many))
    }

    /// How it is written, as in `@native(path, argument?)`.
    pub fn signature(&self) -> String {
        let spell = |argument: &Argument| match argument.count {
            Count::One => argument.name.to_owned(),
            Count::Optional => format!("{}?", argument.name),
            Count::Many => format!("{}, ...", argument.name),
        };
        let arguments: Vec<_> = self.arguments.iter().map(spell).collect();
        match arguments.is_empty() {
            true => format!("@{}", self.name),
            false => format!("@{}({})", self.name, arguments.join(", ")),
        }
    }

    /// Completes the sentence "it stands on ...".
    pub fn placement(&self) -> String {
        listed(self.places.iter().map(|place| place.noun().to_owned()), "or")
    }

    /// All that a user needs to know of it, as Markdown.
    pub fn documentation(&self) -> String {
        let lines = self.lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line));
        let mut text: String = lines.map(|line| format!("{line}\n")).collect();
        let readers = listed(self.readers.iter().map(|it| it.noun().to_owned()), "and");
        let repeats = if self.repeats { ", any number of times" } else { "" };
        text += &format!("\n- It stands on {}{repeats}, for {readers}.\n", self.placement());
        for argument in self.arguments {
            text += &format!("- `{}` is {}.\n", argument.name, argument.kind.noun());
        }
        text
    }
}

impl Known {
    /// The text of `docs/annotations.md`.
    pub fn reference_page() -> String {
        // That file has the introduction, and the start of each topic's section.
        let mut sections = include_str!("page.md").split("\n## ");
        let mut page = sections.next().unwrap_or_default().to_owned();
        for topic in TOPICS {
            let own = sections.clone().find(|it| it.lines().next() == Some(topic.title));
            page += &format!("\n## {}", own.unwrap_or(topic.title));
            for definition in topic.annotations.iter().map(|known| known.definition()) {
                page += &format!("\n### `{}`\n\n", definition.signature());
                page += &definition.documentation();
            }
        }
        page
    }
}

/// "a, b or c"
fn listed(items: impl Iterator<Item = String>, conjunction: &str) -> String {
    match &items.collect::<Vec<_>>()[..] {
        [others @ .., last] if !others.is_empty() => {
            format!("{} {conjunction} {last}", others.join(", "))
        }
        items => items.concat(),
    }
}
