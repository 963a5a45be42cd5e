//! The code of each error and warning.

use std::fmt;

/// The stable name of a kind of problem, such as `E0101`. A code is never given a new meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(pub &'static str);

/// Each code's section starts with `## CODE: title`.
const MANUAL: &str = include_str!("../../docs/errors.md");

impl Code {
    /// The code's section of the manual, as Markdown that starts with `CODE: title`.
    pub fn explanation(code: &str) -> Option<&'static str> {
        let is_wanted = |section: &&str| {
            section.split(':').next().is_some_and(|own| own.eq_ignore_ascii_case(code))
        };
        Self::explanations().find(is_wanted)
    }

    pub fn explanations() -> impl Iterator<Item = &'static str> {
        MANUAL.split("\n## ").skip(1).map(str::trim_end)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

macro_rules! codes {
    ($($name:ident $code:literal,)*) => {
        impl Code {
            $(pub const $name: Self = Self($code);)*

            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

codes! {
    UNREADABLE "E0001",
    ENCODING "E0002",
    LIMIT "E0003",
    NAMED_IMPORT "E0004",

    SYNTAX "E0101",
    STRAY_CHARACTER "E0102",
    UNCLOSED "E0103",
    BAD_NUMBER "E0104",

    UNKNOWN_TYPE "E0201",
    UNKNOWN_NAME "E0202",
    UNKNOWN_MEMBER "E0203",
    DUPLICATE "E0204",
    AMBIGUOUS "E0205",
    CYCLE "E0206",
    TYPE_ARGUMENTS "E0207",
    MISPLACED_TYPE "E0208",
    BAD_BASE "E0209",
    NOT_CONSTANT "E0210",
    BAD_DECLARATION "E0211",
    BAD_ANNOTATION "E0212",

    MISMATCH "E0301",
    OUT_OF_RANGE "E0302",
    BAD_OPERAND "E0303",
    BAD_CAST "E0304",
    NOT_CALLABLE "E0305",
    ARGUMENTS "E0306",
    NOT_A_VALUE "E0307",
    NEEDS_TYPE "E0308",
    UNOBSERVED "E0309",

    NOT_A_STATEMENT "E0401",
    NOT_ASSIGNABLE "E0402",
    BAD_RETURN "E0403",
    BAD_LOOP "E0404",
    BAD_SWITCH "E0405",

    AFTER_FENCE "E0501",
    STRADDLES_FENCE "E0502",
    MISPLACED_FENCE "E0503",
    NOT_INTERNAL "E0504",

    BAD_OVERLAY "E0601",

    HEADER_DIFFERS "E0701",

    REPEATED_NAME "W0001",
    CONST_STORE "W0002",
    SHIFT_OVERFLOW "W0003",
    EARLIER_FENCE "W0004",
    READ_AFTER_OUTCOME "W0005",
}
