//! Rust identifiers for a description's names.
//!
//! Identifiers are always ASCII. Rust accepts more, but normalises it and warns about look-alikes
//! with lints that an included module cannot switch off.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use rustc_hash::FxHashMap;

/// One of Rust's naming conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// `fields_and_functions`
    Snake,
    /// `TypesAndVariants`
    Pascal,
    /// `CONSTANTS`
    Shouty,
}

impl Case {
    /// A valid identifier for `name` in this case. Different names may give the same one; draw
    /// from a [`Names`] where that matters.
    pub fn identifier(self, name: &str) -> String {
        let ascii = || deunicode::deunicode_with_tofu_cow(name, "x");
        // Most names are already right, and converting them is slow.
        let consists_of = |is_letter: fn(&u8) -> bool| {
            name.as_bytes().split(|&byte| byte == b'_').all(|word| {
                !word.is_empty() && word.iter().all(|it| is_letter(it) || it.is_ascii_digit())
            })
        };
        let mut identifier = match self {
            Self::Snake if consists_of(u8::is_ascii_lowercase) => name.to_owned(),
            Self::Shouty if consists_of(u8::is_ascii_uppercase) => name.to_owned(),
            Self::Snake => ascii().to_snake_case(),
            Self::Pascal => ascii().to_upper_camel_case(),
            Self::Shouty => ascii().to_shouty_snake_case(),
        };
        if identifier.is_empty() {
            return self.identifier("unnamed");
        }
        if identifier.starts_with(|first: char| first.is_ascii_digit()) {
            identifier.insert(0, '_');
        }
        if is_keyword(&identifier) {
            identifier.push('_');
        }
        identifier
    }
}

/// The identifiers in use in one Rust namespace.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// For each identifier, the last number tried after it, which keeps many clashes linear.
    used: FxHashMap<String, u32>,
}

impl Names {
    /// A namespace in which the generator's own `identifiers` are already taken.
    pub fn reserving<'a>(identifiers: impl IntoIterator<Item = &'a str>) -> Self {
        Self { used: identifiers.into_iter().map(|name| (name.to_owned(), 1)).collect() }
    }

    /// An identifier for `name` that this namespace has not handed out before.
    pub fn claim(&mut self, case: Case, name: &str) -> String {
        let base = case.identifier(name);
        let mut identifier = base.clone();
        if let Some(mut number) = self.used.get(&base).copied() {
            let separator = if case == Case::Pascal { "" } else { "_" };
            while self.used.contains_key(&identifier) {
                number += 1;
                identifier = format!("{}{separator}{number}", base.trim_end_matches('_'));
            }
            self.used.insert(base, number);
        }
        self.used.insert(identifier.clone(), 1);
        identifier
    }

    /// Frees `identifier`, whose scope has ended.
    pub fn release(&mut self, identifier: &str) {
        self.used.remove(identifier);
    }
}

/// A cargo package name for an API: lower-case ASCII words joined by `-`.
pub fn package(name: &str) -> String {
    let snake = Case::Snake.identifier(name);
    let words = snake.trim_matches('_').replace('_', "-");
    if snake.starts_with('_') { format!("api-{words}") } else { words }
}

/// Whether `word` is reserved in any edition of Rust.
#[rustfmt::skip]
fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "Self" | "abstract" | "as" | "async" | "await" | "become" | "box" | "break" | "const"
            | "continue" | "crate" | "do" | "dyn" | "else" | "enum" | "extern" | "false" | "final"
            | "fn" | "for" | "gen" | "if" | "impl" | "in" | "let" | "loop" | "macro" | "match"
            | "mod" | "move" | "mut" | "override" | "priv" | "pub" | "ref" | "return" | "self"
            | "static" | "struct" | "super" | "trait" | "true" | "try" | "type" | "typeof"
            | "unsafe" | "unsized" | "use" | "virtual" | "where" | "while" | "yield"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn awkward_names_become_identifiers() {
        let snake = ["type", "self", "Größe", "_", "_2d", "$Thread", "vkCreateBuffer"];
        assert_eq!(
            snake.map(|name| Case::Snake.identifier(name)),
            ["type_", "self_", "grosse", "unnamed", "_2d", "thread", "vk_create_buffer"]
        );
        assert_eq!(Case::Pascal.identifier("self"), "Self_");
        assert_eq!(package("3D Größe"), "api-3d-grosse");
    }

    #[test]
    fn clashes_are_numbered() {
        let mut names = Names::reserving(["Vec", "a_b_2"]);
        assert_eq!(names.claim(Case::Pascal, "vec"), "Vec2");
        let claimed = ["aB", "a_b", "AB_", "A_B", "fn", "Fn"].map(|n| names.claim(Case::Snake, n));
        assert_eq!(claimed, ["a_b", "a_b_3", "ab", "a_b_4", "fn_", "fn_2"]);
    }
}
