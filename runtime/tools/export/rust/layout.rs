//! Breaks lines where rustfmt does, so that exporting needs no Rust toolchain.

use super::Expr;
use super::expr::joined;

/// The `rustfmt.toml` under which rustfmt leaves a program as it is.
pub const RUSTFMT_SETTINGS: &str = "max_width = 120\nuse_small_heuristics = \"Max\"\n";

pub(super) const WIDTH: usize = 120;
pub(super) const STEP: usize = 4;

/// Arguments and elements this short share their lines.
const SHORT_ITEM: usize = 10;

/// A last call of this many lines stays on its chain's first line.
const TALL_CALL: usize = 5;

/// The lines of a statement, without the first one's indentation.
pub(super) fn statement(expr: &Expr, indent: usize) -> String {
    Room::line(indent).before(1).lay(expr) + ";"
}

/// Where an expression goes.
#[derive(Clone, Copy)]
struct Room {
    indent: usize,
    /// The column that its first line starts in.
    start: usize,
    /// How many characters follow it on its last line.
    trailing: usize,
}

impl Room {
    fn line(indent: usize) -> Self {
        Self { indent, start: indent, trailing: 0 }
    }

    fn after(self, used: usize) -> Self {
        Self { start: self.start + used, ..self }
    }

    fn before(self, following: usize) -> Self {
        Self { trailing: self.trailing + following, ..self }
    }

    fn nested(self) -> Self {
        Self::line(self.indent + STEP)
    }

    fn width(self) -> usize {
        WIDTH.saturating_sub(self.start + self.trailing)
    }

    fn break_line(self) -> String {
        format!("\n{:1$}", "", self.indent)
    }

    fn holds(self, text: &str) -> bool {
        let mut widths = text.lines().map(|line| line.chars().count());
        widths.next().is_none_or(|first| first <= self.width()) && widths.all(|rest| rest <= WIDTH)
    }

    fn lay(self, expr: &Expr) -> String {
        let flat = expr.to_string();
        if self.holds(&flat) {
            return flat;
        }
        match expr {
            Expr::Atom(_) | Expr::Variable(..) => flat,
            Expr::Call(name, items) => self.list(name, ['(', ')'], items),
            Expr::Array(prefix, items) => self.list(prefix, ['[', ']'], items),
            Expr::Struct(path, fields, base) => self.fields(path, fields, base.as_deref()),
            Expr::Method(..) => self.chain(expr).0,
            Expr::Around(prefix, inner, suffix) => {
                let inner = self.after(prefix.len()).before(suffix.len()).lay(inner);
                format!("{prefix}{inner}{suffix}")
            }
            Expr::Or(flags) => flags.join(&(self.nested().break_line() + "| ")),
            Expr::Unsafe(inner) => self.block("unsafe {", [self.nested().lay(inner)], '}'),
            Expr::Assign(place, value) => self.assignment(&place.to_string(), value),
        }
    }

    fn block(self, open: &str, lines: impl IntoIterator<Item = String>, close: char) -> String {
        let between = self.nested().break_line();
        let lines: String = lines.into_iter().map(|line| between.clone() + &line).collect();
        format!("{open}{lines}{}{close}", self.break_line())
    }

    fn list(self, name: &str, [open, close]: [char; 2], items: &[Expr]) -> String {
        if items.is_empty() {
            return format!("{name}{open}{close}");
        }
        if let Some(only) = self.after(name.len() + 1).before(1).hugged(name, items) {
            return format!("{name}{open}{only}{close}");
        }
        let room = self.nested().before(1);
        let is_short = |item: &Expr| is_simple(item) && item.to_string().len() <= SHORT_ITEM;
        let shares_lines = items.iter().all(is_short);
        let mut lines = Vec::<String>::new();
        for item in items.iter().map(|item| room.lay(item) + ",") {
            match lines.last_mut() {
                Some(line) if shares_lines && line.len() + 1 + item.len() <= room.width() => {
                    line.extend([" ", &item]);
                }
                _ => lines.push(item),
            }
        }
        self.block(&format!("{name}{open}"), lines, close)
    }

    /// A list's only item, if it may start on the line of the opening bracket.
    fn hugged(self, name: &str, items: &[Expr]) -> Option<String> {
        let [only] = items else { return None };
        let is_name_short = name.len() < STEP;
        let (text, is_broken_chain) = match bare(only) {
            Expr::Method(..) if !is_name_short => {
                (self.lay(only), self.after(prefix_len(only)).chain(bare(only)).1)
            }
            Expr::Atom(_) | Expr::Or(_) if !is_name_short => return None,
            _ => (self.lay(only), false),
        };
        (self.holds(&text) && !is_broken_chain).then_some(text)
    }

    fn fields(self, path: &str, fields: &[(String, Expr)], base: Option<&Expr>) -> String {
        let room = self.nested().before(1);
        let field = |(name, value): &(String, Expr)| {
            let (beside, below) = (room.after(name.len() + 2), room.nested());
            match beside.lay(value) {
                text if beside.holds(&text) || is_text(value) => format!("{name}: {text},"),
                _ => format!("{name}:{}{},", below.break_line(), below.lay(value)),
            }
        };
        let base = base.map(|base| format!("..{}", room.after(2).lay(base)));
        self.block(&format!("{path} {{"), fields.iter().map(field).chain(base), '}')
    }

    fn assignment(self, place: &str, value: &Expr) -> String {
        let (room, next) = (self.after(place.len() + 3), self.nested().before(self.trailing));
        let (beside, below) = (room.lay(value), next.lay(value));
        let opens = |text: &str, bracket| text.lines().next().is_some_and(|l| l.ends_with(bracket));
        let is_better_below = !room.holds(&beside)
            || height(&beside) > 1 && height(&below) == 1
            || height(&beside) > height(&below) + 1
            || ['(', '{', '['].iter().any(|&open| opens(&beside, open) && !opens(&below, open));
        match is_better_below && next.holds(&below) {
            true => format!("{place} ={}{below}", next.break_line()),
            false => format!("{place} = {beside}"),
        }
    }

    /// A chain of method calls, and whether it is broken before a dot.
    fn chain(self, mut root: &Expr) -> (String, bool) {
        let mut links = Vec::new();
        while let Expr::Method(receiver, name, items) = root {
            links.push(Expr::Call(format!(".{name}"), items.clone()));
            root = receiver;
        }
        let mut text = self.lay(root);
        // A root that is no wider than the indentation keeps its first call.
        while self.start + text.len() <= self.indent + STEP
            && let Some(link) = links.pop()
        {
            text += &self.after(text.len()).lay(&link);
        }
        let Some((last, middle)) = links.split_first() else { return (text, false) };
        let below = if height(&text) > 1 { Self::line(self.indent) } else { self.nested() };
        let mut parts = vec![text];
        parts.extend(middle.iter().rev().map(|link| below.lay(link)));
        let (head, last_below) = (parts.concat(), below.before(self.trailing).lay(last));
        let room = self.after(head.len());
        if height(&head) == 1 {
            let beside = room.lay(last);
            if room.holds(&beside) && height(&beside) >= TALL_CALL
                || room.holds(&beside) && height(&beside) <= height(&last_below)
            {
                return (head + &beside, false);
            }
        }
        parts.push(last_below);
        (parts.join(&below.break_line()), true)
    }
}

/// `(a, b)`, or `a` alone.
pub(super) fn pattern(names: &[String]) -> String {
    if let [name] = names { name.clone() } else { format!("({})", joined(names)) }
}

fn height(text: &str) -> usize {
    text.lines().count()
}

fn bare(expr: &Expr) -> &Expr {
    if let Expr::Around(_, inner, _) = expr { bare(inner) } else { expr }
}

fn prefix_len(expr: &Expr) -> usize {
    if let Expr::Around(prefix, inner, _) = expr { prefix.len() + prefix_len(inner) } else { 0 }
}

fn is_text(expr: &Expr) -> bool {
    matches!(expr, Expr::Atom(text) if text.starts_with('"'))
}

/// Whether it is a literal or a plain name.
fn is_simple(expr: &Expr) -> bool {
    is_text(expr)
        || matches!(bare(expr), Expr::Atom(text) if !text.contains(':') && !text.contains(".."))
}
