//! A description's text as Rust literals and comments, in which it can only ever be text.

/// `text` as a Rust string literal.
pub fn string_literal(text: &str) -> String {
    let is_plain = text.bytes().all(|it| matches!(it, b' '..=b'~') && !matches!(it, b'"' | b'\\'));
    if is_plain { ["\"", text, "\""].concat() } else { format!("{text:?}") }
}

/// `text` on one line, fit for a `//` or `#` comment: without line breaks, controls, or the marks
/// of text direction that rustc refuses.
pub fn one_line(text: &str) -> String {
    let is_gap = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// `text` as `///` lines, each indented by `indent` spaces and ended by a newline.
///
/// Inline code is kept. Indentation, fences, links and HTML are defused, so rustdoc finds no
/// doctest and nothing to warn about.
pub fn doc_comment(text: &str, indent: usize) -> String {
    let mut comment = String::new();
    for line in text.trim().lines().map(one_line) {
        comment.extend(std::iter::repeat_n(' ', indent));
        comment.push_str(if line.is_empty() { "///" } else { "/// " });
        let keeps_code = !line.contains("``") && line.matches('`').count() % 2 == 0;
        let mut in_code = false;
        for c in line.chars() {
            if c == '`' && keeps_code {
                in_code = !in_code;
            } else if !in_code && matches!(c, '`' | '~' | '[' | ']' | '<' | '\\') {
                comment.push('\\');
            }
            comment.push(c);
        }
        comment.push('\n');
    }
    comment
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docs_hold_no_code_blocks() {
        let docs = "Uses `a[0]`.\n\n    panic!()\n```\n> ~~~\n-\t\tx[1] <b>\r\u{202e}y";
        let expected = [
            "  /// Uses `a[0]`.",
            "  ///",
            "  /// panic!()",
            r"  /// \`\`\`",
            r"  /// > \~\~\~",
            r"  /// - x\[1\] \<b> y",
        ];
        assert_eq!(doc_comment(docs, 2).lines().collect::<Vec<_>>(), expected);
        assert_eq!(doc_comment(" \n", 0), "");
    }

    #[test]
    fn literals_escape_everything_special() {
        assert_eq!(string_literal("C:\\\"\n\u{202e}é"), r#""C:\\\"\n\u{202e}é""#);
    }
}
