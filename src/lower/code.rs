//! Fragments of Rust text that know when they need parentheses, a clone or a line break.

use super::moves::Use;

/// How tightly an expression binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// Anything that ends in braces, which could be taken for the block after a condition.
    Block,
    Or,
    And,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Cast,
    Prefix,
    Atom,
}

impl Rank {
    /// Whether few readers would know that an `operand` of this rank binds first.
    fn obscures(self, operand: Self) -> bool {
        match self {
            Self::Or => operand == Self::And,
            Self::Comparison => (Self::BitOr..=Self::Shift).contains(&operand),
            Self::BitOr | Self::BitXor | Self::BitAnd | Self::Shift => {
                self < operand && operand < Self::Cast
            }
            _ => false,
        }
    }
}

/// What the text denotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A value that its user may consume.
    Value,
    /// A variable or part of one, which must not be moved from.
    Place,
    /// A reference to the value.
    Borrowed,
}

/// A Rust expression.
#[derive(Clone, Debug)]
pub struct Code {
    pub text: String,
    pub rank: Rank,
    pub form: Form,
    /// Whether it may be evaluated late, even inside a closure: it has no effect, cannot fail, and
    /// reads nothing that a call could change.
    pub is_settled: bool,
    /// A shorter spelling, for where Rust can infer the type.
    pub inferred: Option<String>,
    /// What it wraps, if it is `Newtype(inner)`.
    pub inner: Option<Box<Code>>,
    /// Which use it is, if it is a whole variable.
    pub variable: Option<Use>,
    /// Whether it may end in `as T`, after which a `<` would open type arguments.
    pub ends_in_cast: bool,
}

impl Code {
    pub fn new(text: String, rank: Rank) -> Self {
        Self {
            text,
            rank,
            form: Form::Value,
            is_settled: false,
            inferred: None,
            inner: None,
            variable: None,
            ends_in_cast: rank == Rank::Cast,
        }
    }

    pub fn atom(text: String) -> Self {
        Self::new(text, Rank::Atom)
    }

    pub fn constant(text: String) -> Self {
        Self::atom(text).settled(true)
    }

    pub fn settled(self, is_settled: bool) -> Self {
        Self { is_settled, ..self }
    }

    pub fn with_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    pub fn or_inferred(self, text: String) -> Self {
        Self { inferred: Some(text), ..self }
    }

    /// The text for a position whose type is known.
    pub fn typed(self) -> String {
        self.inferred.unwrap_or(self.text)
    }

    /// The text for a position that needs at least `rank`.
    pub fn at_least(self, rank: Rank) -> String {
        if self.rank >= rank { self.text } else { format!("({})", self.text) }
    }

    /// `self.member`, a part of this value.
    pub fn member(self, member: &str) -> Self {
        let form = if self.form == Form::Value { Form::Value } else { Form::Place };
        let is_settled = self.is_settled;
        Self::atom(self.at_least(Rank::Atom) + "." + member).with_form(form).settled(is_settled)
    }

    /// `self.method(args)`.
    pub fn method(self, method: &str, args: &[String]) -> Self {
        Self::call(&[&self.at_least(Rank::Atom), ".", method].concat(), args)
    }

    /// `function(args)`.
    pub fn call(function: &str, args: &[String]) -> Self {
        Self::atom([function, "(", &list(args), ")"].concat())
    }

    /// `constructor(self)`.
    pub fn wrapped_in(self, constructor: &str) -> Self {
        let is_settled = self.is_settled;
        Self::call(constructor, &[self.typed()]).settled(is_settled)
    }

    /// The value itself, where this may be a reference to it.
    pub fn dereferenced(self) -> Self {
        if self.form != Form::Borrowed {
            return self;
        }
        let is_settled = self.is_settled;
        self.prefixed("*").with_form(Form::Place).settled(is_settled)
    }

    /// A reference to the value.
    pub fn borrowed(self) -> String {
        match (self.form, &self.inferred) {
            (Form::Borrowed, _) => self.text,
            (_, Some(text)) if self.rank >= Rank::Prefix => format!("&{text}"),
            _ => self.prefixed("&").text,
        }
    }

    pub fn prefixed(self, operator: &str) -> Self {
        let is_settled = self.is_settled;
        // `--x` draws a warning.
        let rank = if operator == "-" { Rank::Atom } else { Rank::Prefix };
        Self::new(format!("{operator}{}", self.at_least(rank)), Rank::Prefix).settled(is_settled)
    }

    /// `self as ty`.
    pub fn cast(self, ty: &str) -> Self {
        let is_settled = self.is_settled;
        let operand = self.dereferenced().at_least(Rank::Cast);
        Self::new(format!("{operand} as {ty}"), Rank::Cast).settled(is_settled)
    }

    /// `self operator right`, grouping to the left.
    pub fn infix(self, operator: &str, rank: Rank, right: Self) -> Self {
        let is_settled = self.is_settled && right.is_settled;
        let (left, mut right) = (self.dereferenced(), right.dereferenced());
        let opens_arguments = operator.starts_with('<') && left.ends_in_cast;
        let ends_in_cast = right.ends_in_cast;
        // Comparisons do not chain.
        let is_unchained = rank == Rank::Comparison && left.rank == rank;
        let left = if opens_arguments || is_unchained || rank.obscures(left.rank) {
            left.at_least(Rank::Prefix)
        } else {
            left.at_least(rank)
        };
        right.text = right.inferred.take().unwrap_or(right.text);
        let is_grouped = right.rank == rank || rank.obscures(right.rank);
        let right = right.at_least(if is_grouped { Rank::Prefix } else { rank });
        Self { ends_in_cast, is_settled, ..Self::new([&left, operator, &right].join(" "), rank) }
    }
}

/// What goes between a pair of brackets.
pub fn list(items: &[String]) -> String {
    if items.len() == 1 || !items.iter().any(|item| item.contains('\n')) {
        return items.join(", ");
    }
    format!("\n{},\n", items.join(",\n"))
}

/// `lines` between braces.
pub fn braced(lines: &[String]) -> String {
    if lines.is_empty() { "{}".to_owned() } else { ["{", &lines.join("\n"), "}"].join("\n") }
}
