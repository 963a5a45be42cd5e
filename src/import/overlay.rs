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

/// Words in the name of a pointer that tell which way its data goes.
const INPUTS: [&str; 4] = ["in", "input", "source", "src"];
const OUTPUTS: [&str; 6] = ["dest", "destination", "dst", "out", "output", "result"];

/// Words in the name of a function that tell whether it takes data or gives some.
const TAKERS: [&str; 10] =
    ["add", "append", "bind", "push", "put", "send", "set", "update", "upload", "write"];
const GIVERS: [&str; 9] =
    ["enumerate", "fetch", "fill", "gen", "get", "query", "read", "receive", "recv"];

/// The text of an overlay on the file `imported`.
pub fn first(items: &[Item], imported: &str) -> String {
    let index = Index::new(items);
    let [mut handles, mut records, mut functions] = [const { String::new() }; 3];
    for item in items {
        let guesses = item.members().iter().enumerate().filter_map(|(position, member)| {
            Some(in_a_row(&guess(&index, item, position)?) + &member.name)
        });
        let (name, guesses) = (&item.name, guesses.collect::<Vec<_>>());
        let (section, line) = match item.kind {
            _ if item.has(Known::Unsure) => (&mut handles, format!("@handle extend {name}")),
            _ if guesses.is_empty() => continue,
            Kind::Record(_) => {
                (&mut records, format!("extend {name} {{ {} }}", guesses.join("  ")))
            }
            Kind::Function(_) => (&mut functions, format!("extend {name}({})", guesses.join(", "))),
            _ => continue,
        };
        *section += &format!("// {line}\n");
    }
    let sections = [handles, records, functions];
    let lists = sections.iter().filter(|it| !it.is_empty()).map(|it| format!("\n{it}"));
    match lists.collect::<String>() {
        lists if lists.is_empty() => format!("import \"{imported}\"\n"),
        lists => format!("import \"{imported}\"\n\n{INTRODUCTION}{lists}"),
    }
}

/// `None` if nothing is open about the member.
fn guess<'a>(index: &Index<'a>, owner: &'a Item, position: usize) -> Option<Vec<Mark>> {
    let members = owner.members();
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
        // C lets a function leave out `const`, so a buffer without it may still be an input.
        _ if is_bytes || length.is_some() => direction_by_name(&owner.name, &member.name),
        _ => Known::Out,
    };
    let has_callback = members.iter().any(|it| matches!(kind(&it.ty), Some(Kind::Callback(_))));
    Some(match length {
        _ if is_untyped && is_written && has_callback => vec![Known::Userdata.into()],
        Some(length) if is_written => vec![direction.into(), Mark::new(Known::Length, [length])],
        Some(length) => vec![Mark::new(Known::Length, [length])],
        None if is_untyped || (is_bytes && direction != Known::In) => vec![Known::Address.into()],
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

/// Where the names do not tell, `@inout` loses nothing.
fn direction_by_name(owner: &str, member: &str) -> Known {
    match (has_word(owner, &TAKERS), has_word(owner, &GIVERS)) {
        _ if has_word(member, &OUTPUTS) => Known::Out,
        _ if has_word(member, &INPUTS) => Known::In,
        (true, false) => Known::In,
        (false, true) => Known::Out,
        _ => Known::Inout,
    }
}

fn is_count(name: &str) -> bool {
    has_word(name, &COUNTS)
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.to_snake_case().split('_').any(|word| words.contains(&word))
}
