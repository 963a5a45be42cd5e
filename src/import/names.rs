//! C's names, made fit for a description.

use logos::Logos;
use rustc_hash::FxHashSet;

use crate::model::Builtin;
use crate::syntax::{TokenKind, is_name_char};

/// What can name nothing at all.
const RESERVED: [&str; 12] = [
    "case", "const", "default", "else", "false", "for", "if", "in", "null", "return", "switch",
    "true",
];

const TYPE_BUILDERS: [&str; 4] = ["dense_map", "map", "optional", "ref"];

/// Whether a value, a function or a member can have this name.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c))
        && name.chars().all(is_name_char)
        && name != "_"
        && !RESERVED.contains(&name)
}

pub fn is_type_name(name: &str) -> bool {
    let is_keyword = name.is_ascii() && TokenKind::lexer(name).next() != Some(Ok(TokenKind::Ident));
    is_name(name)
        && !is_keyword
        && !TYPE_BUILDERS.contains(&name)
        && Builtin::ALL.iter().all(|builtin| builtin.name() != name)
}

/// The names in an expression.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_name_char(c)).filter(|word| is_name(word))
}

/// `text` without what would end a string or a comment.
pub fn plain_text(text: &str) -> String {
    text.replace(|c: char| c.is_control() || c == '"', " ")
}

/// The names in use in one scope.
#[derive(Default)]
pub struct Scope(FxHashSet<String>);

impl Scope {
    /// Returns whether the name was free.
    pub fn reserve(&mut self, name: &str) -> bool {
        self.0.insert(name.to_owned())
    }

    /// `wanted`, with as many `_` after it as make it valid and new.
    pub fn claim(&mut self, wanted: &str, is_valid: fn(&str) -> bool) -> String {
        let mut name = wanted.replace(|c| !is_name_char(c), "_");
        if !name.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) {
            name.insert(0, '_');
        }
        while !is_valid(&name) || !self.reserve(&name) {
            name.push('_');
        }
        name
    }
}
