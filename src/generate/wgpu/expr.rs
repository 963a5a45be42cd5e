//! Rust expressions, with what is needed to build others from them.

use super::library::{Member, Named};

/// An expression that is a value, or a reference to one.
#[derive(Clone)]
pub struct Operand {
    pub text: String,
    pub is_reference: bool,
}

impl Operand {
    pub fn place(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_reference: false }
    }

    pub fn behind(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_reference: true }
    }

    /// The field at `position` of the class or tuple that `value` refers to.
    pub fn field(owner: &Named, position: usize, field: &Member) -> Self {
        match owner.native {
            Some(_) => Self::place(format!("value.{}", field.name)),
            None => Self::place(format!("value.{position}")),
        }
    }

    pub fn copied(&self) -> String {
        if self.is_reference { format!("*{}", self.text) } else { self.text.clone() }
    }

    /// A reference that coerces to the one wanted. `is_pointer` says that the value is itself one.
    pub fn borrowed(&self, is_pointer: bool) -> String {
        if self.is_reference || is_pointer { self.text.clone() } else { format!("&{}", self.text) }
    }
}

/// Finished code.
pub struct Expr {
    pub text: String,
    /// The function's path and its arguments, if it is one plain call.
    call: Option<(String, String)>,
}

impl Expr {
    pub fn call(function: String, arguments: String) -> Self {
        Self { text: format!("{function}({arguments})"), call: Some((function, arguments)) }
    }

    /// `|params| self`, or the function itself where this only passes the parameters on to it.
    pub fn closure(self, params: &str) -> String {
        match self.call {
            Some((function, arguments)) if arguments == params => function,
            _ => format!("|{params}| {}", self.text),
        }
    }
}

impl From<String> for Expr {
    fn from(text: String) -> Self {
        Self { text, call: None }
    }
}
