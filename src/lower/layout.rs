//! Indents generated code and breaks its long lines, much as rustfmt would.
//!
//! Running rustfmt instead would take far longer than all of generation, and lose the marks.

use std::ops::Range;

use pretty::RcDoc;

use super::source_map::split_mark;

const WIDEST_LINE: usize = 100;
const INDENT: &str = "    ";
/// Deeper than this, breaking a line gains no room.
const DEEPEST_BREAK: usize = 16;

/// Indents `text` by its brackets, from `depth` levels, and gives each line without a mark that of
/// the statement that it belongs to, or before any statement `mark`.
pub fn lay_out(text: &str, depth: usize, mark: &str) -> String {
    let mut page = Page { text: String::with_capacity(text.len() * 2), mark };
    let mut open = Vec::new();
    for line in text.lines() {
        let (code, mark) = split_mark(line);
        if code.starts_with(['}', ')', ']']) {
            page.mark = open.pop().unwrap_or(page.mark);
        }
        if !mark.is_empty() {
            page.mark = mark;
        }
        page.statement(code, depth + open.len());
        if code.ends_with(['{', '(', '[']) {
            open.push(page.mark);
        }
    }
    page.text
}

struct Page<'a> {
    text: String,
    /// What ends each line.
    mark: &'a str,
}

fn fits(code: &str, depth: usize) -> bool {
    depth * INDENT.len() + code.len() <= WIDEST_LINE
}

/// For an operator at the start of `code`, how readily a line is broken before it.
fn looseness(code: &str) -> Option<u8> {
    match code.as_bytes() {
        [b' ', b'|', b'|', b' ', ..] => Some(3),
        [b' ', b'&', b'&', b' ', ..] => Some(2),
        [b' ', b'=' | b'!' | b'<' | b'>', b'=', b' ', ..] | [b' ', b'<' | b'>', b' ', ..] => {
            Some(1)
        }
        [b' ', b'|' | b'^' | b'&', b' ', ..] => Some(0),
        _ => None,
    }
}

impl Page<'_> {
    fn line(&mut self, code: &str, depth: usize) {
        self.text.extend(std::iter::repeat_n(INDENT, depth));
        self.text.extend([code, self.mark, "\n"]);
    }

    /// After a broken condition the brace gets its own line, so that the block stands out.
    fn statement(&mut self, code: &str, depth: usize) {
        let has_condition = || {
            ["if ", "} else if ", "while ", "for ", "match "].iter().any(|it| code.starts_with(it))
        };
        match code.strip_suffix(" {") {
            Some(head) if !fits(code, depth) && has_condition() => {
                self.broken(head, depth);
                self.line("{", depth);
            }
            _ => self.broken(code, depth),
        }
    }

    fn broken(&mut self, code: &str, depth: usize) {
        if fits(code, depth) || code.starts_with("//") {
            return self.line(code, depth);
        }
        let width = WIDEST_LINE.saturating_sub(depth * INDENT.len());
        let text = document(code, depth).pretty(width).to_string();
        text.lines().for_each(|line| self.line(line, depth));
    }
}

/// `code` with the places at which it may break, if it starts a line at `depth`.
fn document(code: &str, depth: usize) -> RcDoc<'_> {
    if depth > DEEPEST_BREAK {
        return RcDoc::text(code);
    }
    let outline = Outline::of(code);
    let breaks = outline.breaks(depth);
    if let Some(&first) = breaks.first() {
        let ends = breaks[1..].iter().copied().chain([code.len()]);
        let rest = breaks.iter().zip(ends).map(|(&start, end)| {
            let (gap, part) = match code[start..end].strip_prefix(' ') {
                Some(part) => (RcDoc::line(), part),
                None => (RcDoc::line_(), &code[start..end]),
            };
            gap.append(document(part, depth + 1))
        });
        document(&code[..first], depth).append(indented(RcDoc::concat(rest))).group()
    } else if let Some(inside) = outline.longest_list() {
        list(code, inside, depth)
    } else {
        RcDoc::text(code)
    }
}

/// Each item `inside` a pair of brackets may get a line of its own.
fn list(code: &str, inside: Range<usize>, depth: usize) -> RcDoc<'_> {
    let (head, items) = (&code[..inside.start], code[inside.clone()].trim());
    let edge = if items.len() < inside.len() { RcDoc::line() } else { RcDoc::line_() };
    let commas = Outline::of(items).find(|rest| rest.starts_with(", "));
    let starts = [0].into_iter().chain(commas.iter().map(|comma| comma + ", ".len()));
    let ends = commas.iter().copied().chain([items.len()]);
    let items = Vec::from_iter(starts.zip(ends).map(|(start, end)| &items[start..end]));
    // A comma would make a tuple of what is only in parentheses, and is no part of an index.
    let follows_name =
        head[..head.len() - 1].ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == '>');
    let takes_comma =
        (items.len() > 1 || head.ends_with('{') || (head.ends_with('(') && follows_name))
            && items.last().is_some_and(|last| !last.starts_with(".."));
    let each = items.into_iter().map(|item| document(item, depth + 1));
    let items = RcDoc::intersperse(each, RcDoc::text(",").append(RcDoc::line()))
        .append(RcDoc::text(if takes_comma { "," } else { "" }).flat_alt(RcDoc::nil()));
    let tail = document(&code[inside.end..], depth);
    RcDoc::concat([RcDoc::text(head), indented(edge.clone().append(items)), edge, tail]).group()
}

fn indented(lines: RcDoc<'_>) -> RcDoc<'_> {
    lines.nest(INDENT.len() as isize)
}

/// The part of one line that lies outside its brackets and strings.
struct Outline<'a> {
    code: &'a str,
    /// The offset of each space, dot and comma.
    joints: Vec<usize>,
    /// What lies inside each pair of brackets.
    lists: Vec<Range<usize>>,
}

impl<'a> Outline<'a> {
    fn of(code: &'a str) -> Self {
        let mut outline = Self { code, joints: Vec::new(), lists: Vec::new() };
        let (mut depth, mut angles, mut opened, mut previous) = (0, 0, 0, b' ');
        let mut bytes = code.bytes().enumerate();
        while let Some((at, byte)) = bytes.next() {
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => {}
                b'"' => {
                    while let Some((_, byte)) = bytes.next().filter(|(_, byte)| *byte != b'"') {
                        if byte == b'\\' {
                            bytes.next();
                        }
                    }
                }
                // Operators have spaces around them, and the brackets of type arguments do not.
                b'<' if !matches!(previous, b' ' | b'<') => angles += 1,
                b'>' if angles > 0 && previous != b'-' => angles -= 1,
                _ if angles > 0 => {}
                b'(' | b'[' | b'{' => {
                    opened = if depth == 0 { at + 1 } else { opened };
                    depth += 1;
                }
                b')' | b']' | b'}' if depth > 0 => {
                    depth -= 1;
                    outline.lists.extend((depth == 0).then_some(opened..at));
                }
                b' ' | b'.' | b',' if depth == 0 => outline.joints.push(at),
                _ => {}
            }
            previous = byte;
        }
        outline
    }

    /// The joints at which the rest of the line is `wanted`.
    fn find(&self, wanted: impl Fn(&str) -> bool) -> Vec<usize> {
        self.joints.iter().copied().filter(|&at| at > 0 && wanted(&self.code[at..])).collect()
    }

    /// Where to start new lines without opening a bracket.
    fn breaks(&self, depth: usize) -> Vec<usize> {
        let code = self.code;
        // The bars before an arrow are those of a pattern.
        let arrow = self.find(|rest| rest.starts_with(" => ")).pop().unwrap_or(0);
        let mut operators = self.find(|rest| looseness(rest).is_some());
        operators.retain(|&at| at > arrow);
        if let Some(loosest) = operators.iter().filter_map(|&at| looseness(&code[at..])).max() {
            operators.retain(|&at| looseness(&code[at..]) == Some(loosest));
            return operators;
        }
        // A call in a chain keeps its `.at(place)?` beside it if it can.
        let mut links = self.find(|rest| {
            rest.strip_prefix('.').is_some_and(|it| it.starts_with(char::is_alphabetic))
        });
        links.retain(|&at| code[..at].ends_with([')', '?']));
        let (mut places, calls): (Vec<_>, Vec<_>) =
            links.into_iter().partition(|&at| code[at..].starts_with(".at("));
        if calls.first().is_some_and(|&at| code[at..].contains('(')) {
            return calls;
        }
        places.retain(|&at| fits(&code[..at], depth) && at > 1);
        places.truncate(1);
        places
    }

    /// The list to open. A struct that is a lone argument stays beside its parenthesis.
    fn longest_list(&self) -> Option<Range<usize>> {
        let is_worth_it = |list: &&Range<usize>| {
            list.len() > INDENT.len() && !self.code[..list.start].ends_with(".at(")
        };
        let list = self.lists.iter().filter(is_worth_it).max_by_key(|list| list.len())?.clone();
        let inside = Outline::of(&self.code[list.clone()]);
        match (inside.joints.as_slice(), inside.lists.as_slice()) {
            ([_], [fields]) if inside.code.ends_with('}') => {
                Some(list.start + fields.start..list.start + fields.end)
            }
            _ => Some(list),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lays out `code` with 36 columns left, and without that margin.
    fn narrow(code: &str) -> Vec<String> {
        let laid_out = lay_out(code, DEEPEST_BREAK, "");
        laid_out.lines().map(|line| line[DEEPEST_BREAK * INDENT.len()..].to_owned()).collect()
    }

    #[test]
    fn conditions_and_chains_break_between_their_parts() {
        let condition = "if first_long_name < 1 && second(a && b) {\nx();\n}";
        assert_eq!(
            narrow(condition),
            ["if first_long_name < 1", "    && second(a && b)", "{", "    x();", "}"]
        );
        let chain = r#"a.get(0).at("x:1")?.name.text(cx).at("x:1")?;"#;
        assert_eq!(narrow(chain), [r#"a.get(0).at("x:1")?"#, r#"    .name.text(cx).at("x:1")?;"#]);
    }

    #[test]
    fn lists_keep_their_meaning() {
        let call = r#"call::<A, B>("a, (\" b", zero::<Map<K, V>>());"#;
        assert_eq!(
            narrow(call),
            ["call::<A, B>(", r#"    "a, (\" b","#, "    zero::<Map<K, V>>(),", ");"]
        );
        let grouped = "x = !(a_rather_long_name_in_parentheses);";
        assert_eq!(narrow(grouped), ["x = !(", "    a_rather_long_name_in_parentheses", ");"]);
        let class = "new(Name { first_field: 1000, ..rt::zero() })";
        assert_eq!(
            narrow(class),
            ["new(Name {", "    first_field: 1000,", "    ..rt::zero()", "})"]
        );
    }
}
