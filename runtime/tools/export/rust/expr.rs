//! The few kinds of Rust expression that an exported program is made of.

use super::Variable;

/// An expression whose lines have not been broken yet.
#[derive(Clone, Debug)]
pub enum Expr {
    /// Text that is never broken.
    Atom(String),
    /// It gets its name once the whole program is known.
    Variable(Variable, Access),
    /// A function, a macro or a variant with its arguments. A tuple has an empty name.
    Call(String, Vec<Self>),
    /// `[a, b]`, after a prefix such as `vec!`.
    Array(&'static str, Vec<Self>),
    /// A path, fields, and what follows `..`.
    Struct(String, Vec<(String, Self)>, Option<Box<Self>>),
    Method(Box<Self>, String, Vec<Self>),
    /// An expression between a prefix and a suffix.
    Around(&'static str, Box<Self>, String),
    /// Flags, joined by `|`.
    Or(Vec<String>),
    Unsafe(Box<Self>),
    Assign(Box<Self>, Box<Self>),
}

/// What an expression needs of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Shares,
    Mutates,
    Moves,
}

impl Expr {
    pub fn atom(text: impl ToString) -> Self {
        Self::Atom(text.to_string())
    }

    pub fn string(text: &str) -> Self {
        Self::Atom(format!("{text:?}"))
    }

    pub fn call(name: impl Into<String>, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::Call(name.into(), arguments.into_iter().collect())
    }

    pub fn fields<'n>(path: &str, fields: impl IntoIterator<Item = (&'n str, Self)>) -> Self {
        let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value));
        Self::Struct(path.to_owned(), fields.collect(), None)
    }

    /// A struct that takes its other fields from `base`.
    pub fn or(self, base: Self) -> Self {
        match self {
            Self::Struct(path, fields, _) => Self::Struct(path, fields, Some(base.into())),
            whole => whole,
        }
    }

    pub fn default_value() -> Self {
        Self::call("Default::default", [])
    }

    pub fn method(self, name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::Method(self.into(), name.to_owned(), arguments.into_iter().collect())
    }

    pub fn borrowed(self) -> Self {
        Self::Around("&", self.into(), String::new())
    }

    pub fn unwrapped(self) -> Self {
        self.method("unwrap", [])
    }

    pub fn some(self) -> Self {
        Self::call("Some", [self])
    }

    /// Shows `visit` this expression, and then each one inside what it has become.
    pub(super) fn visit(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        let mut enter = |inner: &mut Self| inner.visit(visit);
        match self {
            Self::Atom(_) | Self::Variable(..) | Self::Or(_) => {}
            Self::Call(_, items) | Self::Array(_, items) => items.iter_mut().for_each(enter),
            Self::Struct(_, fields, base) => fields
                .iter_mut()
                .map(|field| &mut field.1)
                .chain(base.as_deref_mut())
                .for_each(enter),
            Self::Method(receiver, _, items) => {
                [&mut **receiver].into_iter().chain(items).for_each(enter);
            }
            Self::Around(_, inner, _) | Self::Unsafe(inner) => enter(inner),
            Self::Assign(place, value) => [&mut **place, value].into_iter().for_each(enter),
        }
    }
}

/// On one line.
impl std::fmt::Display for Expr {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Atom(text) => f.write_str(text),
            Self::Variable(variable, _) => write!(f, "{variable:?}"),
            Self::Call(name, items) => write!(f, "{name}({})", joined(items)),
            Self::Array(prefix, items) => write!(f, "{prefix}[{}]", joined(items)),
            Self::Struct(path, fields, None) if fields.is_empty() => write!(f, "{path} {{}}"),
            Self::Struct(path, fields, base) => {
                let fields = fields.iter().map(|(name, value)| format!("{name}: {value}"));
                let base = base.iter().map(|base| format!("..{base}"));
                write!(f, "{path} {{ {} }}", joined(fields.chain(base)))
            }
            Self::Method(receiver, name, items) => {
                write!(f, "{receiver}.{name}({})", joined(items))
            }
            Self::Around(prefix, inner, suffix) => write!(f, "{prefix}{inner}{suffix}"),
            Self::Or(flags) => f.write_str(&flags.join(" | ")),
            Self::Unsafe(inner) => write!(f, "unsafe {{ {inner} }}"),
            Self::Assign(place, value) => write!(f, "{place} = {value}"),
        }
    }
}

pub(super) fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
