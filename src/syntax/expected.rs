//! Says in plain words what the parser wanted and what it found.

use super::TokenKind;

const ONLY_SUMS: &str = "only `+=` and `-=` exist; write the operation out, as in `x = x * y`";

const OVERLAY_SHAPE: &str =
    "an overlay lists names without types, and a body follows `()`, as in `extend flush() { ... }`";

/// The tokens that could have come next, as LALRPOP names them.
#[derive(Clone, Copy)]
pub struct Expected<'a>(pub &'a [String]);

impl Expected<'_> {
    pub fn has(self, token: &str) -> bool {
        self.0.iter().any(|name| name.len() <= token.len() + 2 && name.trim_matches('"') == token)
    }

    /// After `.` or `@`, where even reserved words are names.
    fn wants_word(self) -> bool {
        self.has("const") && self.has("else")
    }

    /// Where a default or another name may follow, but no type.
    fn follows_overlaid_member(self) -> bool {
        self.has("=") && self.has("@") && self.has("extern") && !self.has("const") && !self.has(".")
    }

    pub fn wants_statement(self) -> bool {
        self.has("for") && !self.wants_word()
    }

    /// Whether the text so far is a whole statement, member or item.
    pub fn could_end_here(self) -> bool {
        self.has("}") || (self.has("@") && self.has("api_index") && self.has("DAMAGED"))
    }

    /// A phrase such as "an expression" or "`,` or `)`". What could merely continue the last
    /// expression or type is left out, since it is rarely what the author meant.
    pub fn describe(self) -> String {
        let construct = if self.wants_word() {
            Some("a name")
        } else if self.has("?") {
            Some("an expression")
        } else if self.wants_statement() {
            Some(if self.has("{") { "`{`" } else { "a statement" })
        } else if self.has("@") && self.has("const") && self.has("extern") && self.has("DAMAGED") {
            Some("a declaration")
        } else if self.has("case") {
            Some("`case`")
        } else if self.has("extern") {
            Some("a name")
        } else if self.has("IDENT") {
            Some(match (self.has("}"), self.has(")") && self.has("@")) {
                (true, _) => "a field",
                (_, true) => "a parameter",
                _ => "a type",
            })
        } else if self.has("NUMBER") {
            Some("a number")
        } else {
            None
        };
        let marks: &[&str] = match construct {
            Some("an expression") => &[],
            Some(_) => &["}", ")"],
            None if self.has("||") => &[",", ":", ")", "]", "{", "}"],
            None => &[":=", "=", ",", ":", "in", "(", ")", "]", "{", "}"],
        };
        let mut phrases: Vec<String> = construct.map(str::to_owned).into_iter().collect();
        if self.has("STRING") && !self.has("?") {
            phrases = vec!["a path in quotes".to_owned()];
        }
        phrases.extend(marks.iter().filter(|mark| self.has(mark)).map(|mark| format!("`{mark}`")));
        match phrases.as_slice() {
            [] if self.has("*") => "`*`".to_owned(),
            [] => "something else".to_owned(),
            [only] => only.clone(),
            [rest @ .., last] => format!("{} or {last}", rest.join(", ")),
        }
    }

    /// Advice for the mistakes that people bring from other languages.
    pub fn help(
        self,
        before: Option<TokenKind>,
        found: TokenKind,
        after: Option<TokenKind>,
    ) -> Option<&'static str> {
        use TokenKind::*;
        let in_body = self.wants_statement();
        Some(match (before, found, after) {
            (_, At, _) if in_body => "statements take no annotations",
            (_, Star, Some(Slash)) => {
                "block comments do not nest: the first `*/` ended the comment"
            }
            (
                Some(Star | Slash | Percent | And | Or | Caret | LessLess | GreaterGreater),
                Eq,
                _,
            ) if self.has("?") => ONLY_SUMS,
            (
                _,
                Star | Slash | Percent | And | Or | Caret | LessLess | GreaterGreater,
                Some(Eq),
            ) => ONLY_SUMS,
            (Some(Colon), Case | Default, _) => {
                "arms never fall through; to share one, list its labels, as in `case A, B:`"
            }
            (_, Star, Some(Ident)) if in_body => "what a pointer points to is `p[0]`",
            (_, Colon, Some(Colon)) | (Some(Colon), Colon, _) => "an enum's entry is `Enum.ENTRY`",
            (Some(Ident), CloseParen, _) if self.describe() == "a name" => {
                "a parameter is one type and a name, as in `u32 count`; for none, write `()`"
            }
            (Some(Ident | Const), _, _) if found.is_word() && self.describe() == "`*`" => {
                "only what a pointer points to can be `const`, as in `const u8* data`"
            }
            (Some(Ident), _, _) if self.follows_overlaid_member() => OVERLAY_SHAPE,
            (Some(OpenParen | Comma), Const, _) if self.has("extern") => OVERLAY_SHAPE,
            (Some(Ident), Eq, _) if self.has("?") => "a define has no `=`, as in `define SLOTS 8`",
            (Some(For), OpenParen, _) => "to count, write `for i in 0 .. n`",
            (Some(Ident), OpenParen, _) if self.could_end_here() && !in_body => {
                "a function starts with `cmd`, `sub` or `extern`, and stands outside any class"
            }
            (Some(Ident), OpenParen, _) if self.has("extern") => {
                "the result's type comes before the name, as in `cmd void flush()`"
            }
            (_, Plus, Some(Plus)) | (_, Minus, Some(Minus)) => "write `x += 1` or `x -= 1`",
            (_, Minus, Some(Greater)) | (Some(Minus), Greater, _) => {
                "`.` reaches a field through a pointer too"
            }
            (_, Eq, _) if self.has("==") && self.has("{") => "to compare, write `==`",
            (_, Question, _) if self.has("||") => {
                "to choose between values, use a `switch` expression"
            }
            (_, Less, _) if self.has("!") && !self.has("||") => {
                "type arguments follow a `!`, as in `map!(K, V)`"
            }
            (_, ColonEq, _) if self.has("+=") => {
                "`:=` declares a local; to store into this, write `=`"
            }
            (_, Plus | Minus | Star | Slash | EqEq | BangEq | AndAnd | OrOr | And | Or, _)
                if self.has("+=") =>
            {
                "a value is not a statement: give it a name with `:=`, or discard it with `_ =`"
            }
            (Some(Return), Case | Default | If | For | Else, _) => {
                "a `return` without a value stands only directly before `}`"
            }
            (_, Comma | CloseBrace | Ident, _) if self.0.len() == 1 && self.has("=") => {
                "every entry needs a value, as in `NAME = 1`"
            }
            (_, OpenBracket, _) if self.has("=") && self.has("@") && !in_body => {
                "dimensions belong to the type, as in `u8[4] name`"
            }
            (
                _,
                Case | Const | Default | Else | False | For | If | In | Null | Return | Switch
                | True,
                _,
            ) if self.has("extern") && !self.has("DAMAGED") => {
                "this word is reserved; choose another name"
            }
            _ if found.is_word() && self.has("case") && !in_body && !self.wants_word() => {
                "an arm is one statement or value; put braces around several statements"
            }
            _ => return None,
        })
    }
}

/// How a message names the token that was found.
pub fn describe_token(kind: TokenKind, text: &str) -> String {
    match kind {
        TokenKind::String => "a string".to_owned(),
        _ => format!("`{text}`"),
    }
}

/// What to write in place of another language's construct that starts with `word`.
pub fn own_construct(word: &str) -> Option<&'static str> {
    Some(match word {
        "struct" => "a `struct` is called `class` here",
        "typedef" => "write `type u32 Name`",
        "fn" | "func" | "function" | "def" => "a function starts with `cmd`, `sub` or `extern`",
        "include" | "use" => "write `import \"file.api\"`",
        "elif" | "elsif" => "write `else if`",
        "match" => "write `switch`",
        _ => return None,
    })
}
