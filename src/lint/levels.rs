//! The lints by name, and which of them to report.

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;

/// Each lint's section starts with `## name: title`.
const MANUAL: &str = include_str!("../../docs/lints.md");

macro_rules! lints {
    ($($variant:ident $name:literal $level:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Lint {
            $($variant,)*
        }

        impl Lint {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The name, which is also the code of its findings.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            fn default_level(self) -> Level {
                match self {
                    $(Self::$variant => Level::$level,)*
                }
            }
        }
    };
}

lints! {
    UnusedType "unused-type" Warn,
    UnusedField "unused-field" Warn,
    UnusedLocal "unused-local" Warn,
    UnusedDefine "unused-define" Warn,
    UnusedSubroutine "unused-subroutine" Warn,
    UnusedExtern "unused-extern" Warn,
    UnreachableCode "unreachable-code" Warn,
    MissingCase "missing-case" Warn,
    UnobservedPointer "unobserved-pointer" Warn,
    MisspeltAnnotation "misspelt-annotation" Warn,
    UnreadField "unread-field" Allow,
    LegacyGrouping "legacy-grouping" Allow,
}

impl Lint {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|lint| lint.name() == name)
    }

    /// The lint that found `diagnostic`, unless the compiler did.
    pub fn of(diagnostic: &Diagnostic) -> Option<Self> {
        Self::named(diagnostic.code.0)
    }

    /// Whether what it finds could be removed with no effect on what runs.
    pub fn finds_dead_code(self) -> bool {
        self.depends_on_importers() || matches!(self, Self::UnusedLocal | Self::UnreachableCode)
    }

    /// Whether a file's findings depend on which files import it.
    pub(super) fn depends_on_importers(self) -> bool {
        use Lint::*;
        matches!(
            self,
            UnusedType | UnusedField | UnusedDefine | UnusedSubroutine | UnusedExtern | UnreadField
        )
    }

    /// Its section of the manual, as Markdown that starts with `name: title`.
    pub fn explanation(self) -> Option<&'static str> {
        Self::explanations().find(|section| section.split(':').next() == Some(self.name()))
    }

    pub fn explanations() -> impl Iterator<Item = &'static str> {
        MANUAL.split("\n## ").skip(1).map(str::trim_end)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Allow,
    Warn,
    Deny,
}

/// What to do with the findings of each lint.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    named: FxHashMap<Lint, Level>,
    others: Option<Level>,
}

impl Levels {
    pub fn set(&mut self, lint: Lint, level: Level) {
        self.named.insert(lint, level);
    }

    /// Sets the level of the lints that are on by default and have none of their own.
    pub fn set_others(&mut self, level: Level) {
        self.others = Some(level);
    }

    /// Sets the level of the lint with this name, or with `all` that of the others.
    pub fn set_named(&mut self, name: &str, level: Level) {
        match Lint::named(name) {
            Some(lint) => self.set(lint, level),
            None if name == "all" => self.set_others(level),
            None => {}
        }
    }

    pub fn of(&self, lint: Lint) -> Level {
        let others = self.others.filter(|_| lint.default_level() != Level::Allow);
        self.named.get(&lint).copied().or(others).unwrap_or(lint.default_level())
    }
}
