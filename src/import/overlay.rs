//! The first overlay: every pointer that is still open, with a guess at what it is.

use heck::ToSnakeCase;

use super::declarations::{Index, Item, Kind, Mark, Member, Ty};
use super::print::in_a_row;
use crate::model::annotation::OF_POINTERS;
use crate::model::{Builtin, Known};

const INTRODUCTION: &str = "\
// Each line below guesses at pointers whose length or direction the declarations leave open.
// Check it against the library's manual, and remove its `//`. Until then, a call that passes
// such a pointer marks the trace as incomplete.
";

/// Words in the name of a number that counts something.
const COUNTS: [&str; 9] = ["bytes", "cb", "cnt", "count", "len", "length", "n", "num", "size"];

/// The text of an overlay on the file `imported`.
pub fn first(items: &[Item], imported: &str) -> String {
    let index = Index::new(items);
    let mut sections = [String::new(), String::new(), String::new()];
    for item in items {
        let members = item.members();
        let guesses = members.iter().enumerate().filter_map(|(position, member)| {
            Some(in_a_row(&guess(&index, members, position)?) + &member.name)
        });
        let (name, guesses) = (&item.name, guesses.collect::<Vec<_>>());
        let (section, line) = match item.kind {
            _ if item.has(Known::Unsure) => (0, format!("@handle extend {name}")),
            _ if guesses.is_empty() => continue,
            Kind::Record(_) => (1, format!("extend {name} {{ {} }}", guesses.join("  "))),
            Kind::Function(_) => (2, format!("extend {name}({})", guesses.join(", "))),
            _ => continue,
        };
        sections[section] += &format!("// {line}\n");
    }
    let lists = sections.iter().filter(|it| !it.is_empty()).map(|it| format!("\n{it}"));
    match lists.collect::<String>() {
        lists if lists.is_empty() => format!("import \"{imported}\"\n"),
        lists => format!("import \"{imported}\"\n\n{INTRODUCTION}{lists}"),
    }
}

/// `None` if nothing is open about the member.
fn guess<'a>(index: &Index<'a>, members: &'a [Member], position: usize) -> Option<Vec<Mark>> {
    let member = &members[position];
    let Ty::Pointer { to, is_const } = index.resolve(&member.ty) else { return None };
    if member.marks.iter().any(|mark| OF_POINTERS.contains(&mark.known)) {
        return None;
    }
    if !member.hints.is_empty() {
        return Some(member.hints.clone());
    }
    let kind = |ty| index.item(index.resolve(ty)).map(|item| &item.kind);
    let to = index.resolve(to);
    let is_untyped = *to == Ty::VOID;
    let is_bytes = matches!(to, Ty::Builtin(Builtin::Void | Builtin::Char | Builtin::U8));
    let is_written = !is_const;
    // A number that the call changes is more often a count itself than a list.
    let length = (!(is_written && is_count(&member.name)))
        .then(|| length(index, members, position, is_bytes))
        .flatten();
    let direction = match kind(to) {
        _ if !is_written => Known::In,
        Some(Kind::Record(_)) => Known::Inout,
        _ if is_count(&member.name) => Known::Inout,
        _ => Known::Out,
    };
    let has_callback = members.iter().any(|it| matches!(kind(&it.ty), Some(Kind::Callback(_))));
    Some(match length {
        _ if is_untyped && is_written && has_callback => vec![Known::Userdata.into()],
        Some(length) if is_written => vec![direction.into(), Mark::new(Known::Length, [length])],
        Some(length) => vec![Mark::new(Known::Length, [length])],
        None if is_untyped || (is_bytes && is_written) => vec![Known::Address.into()],
        None => vec![direction.into()],
    })
}

/// The neighbour that seems to count a pointer's elements.
fn length<'a>(
    index: &Index<'a>,
    members: &'a [Member],
    position: usize,
    is_bytes: bool,
) -> Option<String> {
    let is_integer = |ty| matches!(index.resolve(ty), Ty::Builtin(it) if it.is_integer());
    let count = |neighbour: &'a Member, is_likely: bool| match index.resolve(&neighbour.ty) {
        Ty::Builtin(Builtin::Size) => Some(neighbour.name.clone()),
        _ if !is_count(&neighbour.name) && !is_likely => None,
        Ty::Pointer { to, .. } if is_bytes && !is_likely && is_integer(to) => {
            Some(format!("{}[0]", neighbour.name))
        }
        ty => is_integer(ty).then(|| neighbour.name.clone()),
    };
    let after = members.get(position + 1).and_then(|next| {
        let is_unnamed = next.name == super::unnamed_param(position + 1);
        count(next, is_bytes && is_unnamed)
    });
    let before = position.checked_sub(1).and_then(|previous| count(&members[previous], false));
    if is_bytes { after.or(before) } else { before.or(after) }
}

fn is_count(name: &str) -> bool {
    name.to_snake_case().split('_').any(|word| COUNTS.contains(&word))
}
