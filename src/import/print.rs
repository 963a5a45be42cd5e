//! Declarations as the text of a description. The formatter then aligns it.

use std::fmt::{self, Display, Formatter};

use super::declarations::{Entry, Enum, Item, Kind, Mark, Member, Signature, Ty, Value};
use super::names::plain_text;
use crate::load::roots::IMPORT_BANNER;
use crate::model::{Builtin, Known};

const WIDTH: usize = 100;

/// Longer annotations stand above their member, so that they do not push its neighbours aside.
const INLINE_MARKS: usize = 40;

pub struct Description<'a> {
    pub sources: &'a str,
    pub items: &'a [Item],
}

impl Display for Description<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{IMPORT_BANNER} from {}.", plain_text(self.sources))?;
        writeln!(f, "// Do not edit it: an overlay adds what is missing here.")?;
        let mut previous = None;
        for item in self.items {
            let text = item.to_string();
            // One-line items of one kind stand together.
            let group = (text.lines().count() == 1).then(|| std::mem::discriminant(&item.kind));
            if group.is_none() || group != previous {
                writeln!(f)?;
            }
            writeln!(f, "{text}")?;
            previous = group;
        }
        Ok(())
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = &self.name;
        match &self.kind {
            Kind::LeftOut(reason) => {
                return write!(f, "// Left out: {}", plain_text(&format!("{name}: {reason}.")));
            }
            Kind::Undescribed(reason) => {
                let mark = Mark::text(Known::Undescribed, reason);
                return write!(f, "{mark}\ncmd void {name}() {{}}");
            }
            Kind::Constant(_) | Kind::Alias(_) | Kind::Pseudonym(_) => {
                f.write_str(&in_front(&self.marks))?;
            }
            _ => f.write_str(&above(&self.marks))?,
        }
        match &self.kind {
            Kind::Constant(value) => write!(f, "define {name} {value}"),
            Kind::Alias(target) => write!(f, "alias {target} {name}"),
            Kind::Pseudonym(target) => write!(f, "type {target} {name}"),
            Kind::Enum(it) => entries(f, name, it),
            Kind::Record(record) => {
                writeln!(f, "class {name} {{")?;
                record.fields.iter().try_for_each(|field| writeln!(f, "{field}"))?;
                f.write_str("}")
            }
            Kind::Callback(it) => signature(f, "callback", name, it, ""),
            Kind::Function(it) if it.result == Ty::VOID => signature(f, "cmd", name, it, " {}"),
            Kind::Function(it) => signature(f, "cmd", name, it, " { return ? }"),
            Kind::Undescribed(_) | Kind::LeftOut(_) => Ok(()),
        }
    }
}

fn entries(f: &mut Formatter<'_>, name: &str, it: &Enum) -> fmt::Result {
    write!(f, "{} {name}", if it.is_flags { "bitfield" } else { "enum" })?;
    if it.base != Builtin::U32 {
        write!(f, " : {}", it.base.name())?;
    }
    writeln!(f, " {{")?;
    for Entry { name, value } in &it.entries {
        match it.is_flags && *value > 0 {
            true => writeln!(f, "{name} = {value:#X}")?,
            false => writeln!(f, "{name} = {value}")?,
        }
    }
    f.write_str("}")
}

fn signature(
    f: &mut Formatter<'_>,
    keyword: &str,
    name: &str,
    it: &Signature,
    body: &str,
) -> fmt::Result {
    let params: Vec<_> = it.params.iter().map(Member::to_string).collect();
    let start = format!("{keyword} {} {name}(", it.result);
    let line = format!("{start}{}){body}", params.join(", "));
    match params.is_empty() || (line.len() <= WIDTH && !line.contains('\n')) {
        true => f.write_str(&line),
        false => write!(f, "{start}\n{},\n){body}", params.join(",\n")),
    }
}

impl Display for Member {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} {}", in_front(&self.marks), self.ty, self.name)
    }
}

/// Annotations, each with a space after it.
pub fn in_a_row(marks: &[Mark]) -> String {
    marks.iter().map(|mark| format!("{mark} ")).collect()
}

fn in_front(marks: &[Mark]) -> String {
    Some(in_a_row(marks)).filter(|row| row.len() <= INLINE_MARKS).unwrap_or_else(|| above(marks))
}

fn above(marks: &[Mark]) -> String {
    match in_a_row(marks) {
        row if row.is_empty() => row,
        row if row.len() < WIDTH => row + "\n",
        _ => marks.iter().map(|mark| format!("{mark}\n")).collect(),
    }
}

impl Display for Mark {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.known.definition().name)?;
        if self.args.is_empty() { Ok(()) } else { write!(f, "({})", self.args.join(", ")) }
    }
}

impl Display for Ty {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Builtin(builtin) => f.write_str(builtin.name()),
            Self::Named(name) | Self::Foreign(name) => f.write_str(name),
            Self::Pointer { to, is_const: false } => write!(f, "{to}*"),
            Self::Pointer { to, .. } if to.core() == &**to => write!(f, "const {to}*"),
            Self::Pointer { to, .. } => write!(f, "{to} const*"),
            Self::Array { element, len } => write!(f, "{element}[{len}]"),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            // Where no type is expected, a decimal number beyond 32 bits would be a float.
            Self::Int { value, .. } if value < i32::MIN.into() => write!(f, "as!s64({value})"),
            Self::Int { value, is_hex } if value > i32::MAX.into() || (is_hex && value >= 0) => {
                write!(f, "{value:#X}")
            }
            Self::Int { value, .. } => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(ref text) if text.contains('"') => write!(f, "`{text}`"),
            Self::Text(ref text) => write!(f, "\"{text}\""),
        }
    }
}
