//! The table by which `export` spells recorded values and calls in one version of the library.
//!
//! Marks are named as in `runtime/tools/export/rust/spelling.rs`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::binding::*;
use crate::generate::text::string_literal;

/// A type or a command.
#[derive(Default, Serialize)]
pub struct Item {
    native: String,
    marks: Vec<String>,
    members: Vec<(String, Vec<String>)>,
}

/// Every type and command, by its name in the schema.
pub fn items(binding: &Binding) -> BTreeMap<String, Item> {
    let mut table = Table::default();
    for object in &binding.objects {
        let marks = chosen([
            (object.sharing != Sharing::Shared, "Moves"),
            (object.has_lifetime && !object.glue.capture, "Scoped"),
            (object.has_lifetime && object.glue.capture, "Borrowing"),
        ]);
        let item = Item { native: within_library(&object.native), marks, members: Vec::new() };
        table.0.insert(object.name.clone(), item);
    }
    for command in binding.commands.iter().filter(|command| command.role != Role::Query) {
        let item = table.command(command);
        table.0.insert(command.qualified.clone(), item);
    }
    table.0
}

#[derive(Default)]
struct Table(BTreeMap<String, Item>);

impl Table {
    fn command(&mut self, command: &Command) -> Item {
        let is_exclusive = command.receiver.as_ref().is_some_and(|r| r.sharing != Sharing::Shared);
        let mut marks = chosen([
            (!command.is_present, "Absent"),
            (command.call_is_unsafe, "Unsafe"),
            (command.consumes, "Moves"),
            (is_exclusive && !command.consumes && !command.call_shares, "Mutates"),
        ]);
        marks.extend(replayed(command.replayed));
        marks.extend(command.glue.replay.then(|| with_text("Glue", &command.snake)));
        let members = self.members(&command.params, true);
        Item { native: command.public_name.clone(), marks, members }
    }

    fn members(&mut self, members: &[Member], are_params: bool) -> Vec<(String, Vec<String>)> {
        members.iter().for_each(|member| self.add(&member.shape));
        let marked = members.iter().map(|it| (it.name.clone(), member_marks(it, are_params)));
        marked.filter(|(_, marks)| !marks.is_empty()).collect()
    }

    fn add(&mut self, shape: &Shape) {
        match shape {
            Shape::Optional(inner) | Shape::List(inner) | Shape::Array(inner, _) => self.add(inner),
            Shape::Named(named) if !self.0.contains_key(&named.name) => {
                let item = self.named(named);
                self.0.insert(named.name.clone(), item);
            }
            _ => {}
        }
    }

    fn named(&mut self, named: &Named) -> Item {
        let mut marks = chosen([(named.has_default, "Default")]);
        let members = match &named.kind {
            Kind::Class(members) | Kind::Union { variants: members, .. } => {
                self.members(members, false)
            }
            Kind::Enum(entries) | Kind::Flags(entries) => {
                let absent = entries.iter().filter(|entry| !entry.is_present);
                absent.map(|entry| (entry.name.clone(), vec!["Absent".into()])).collect()
            }
            Kind::Glue => {
                marks.push(with_text("Glue", &named.name));
                Vec::new()
            }
        };
        Item {
            native: named.native.as_deref().map(within_library).unwrap_or_default(),
            marks,
            members,
        }
    }
}

fn member_marks(member: &Member, is_param: bool) -> Vec<String> {
    let Marks { nonzero, storage, borrowed, copied, iterator, .. } = member.marks;
    let is_hint = member.stand_in.as_ref().is_some_and(|stand_in| stand_in.skip.is_some());
    let is_optional_object =
        matches!(&member.shape, Shape::Optional(inner) if matches!(**inner, Shape::Handle(_)));
    let mut marks = chosen([
        (!member.is_present, "Absent"),
        (!member.is_present && is_hint || matches!(member.shape, Shape::Opaque(_)), "Inert"),
        (nonzero, "NonZero"),
        (storage == Storage::Cow, "Cow"),
        (storage == Storage::Owned, "Owned"),
        (borrowed && !copied, "Borrowed"),
        (iterator, "Iterator"),
        (member.is_flattened, "Flattened"),
        (is_param && is_optional_object, "Into"),
    ]);
    marks.extend(replayed(member.replayed));
    marks.extend(member.joins.map(|join| format!("{join:?}")));
    marks.extend(member.feature.as_deref().map(|feature| with_text("Feature", feature)));
    marks.extend(member.file.as_deref().map(|extension| with_text("File", extension)));
    marks.extend(member.library_default.map(|number| format!("DefaultsTo({number})")));
    match &member.shape {
        Shape::Named(named) if matches!(named.kind, Kind::Glue) => {
            marks.push(with_text("Glue", &named.name));
        }
        Shape::Callback { arity, .. } => marks.push(format!("Callback({arity})")),
        _ => {}
    }
    marks
}

fn replayed(replayed: Replayed) -> Vec<String> {
    chosen([(replayed == Replayed::Never, "Inert"), (replayed == Replayed::IfTrusted, "Trusted")])
}

fn chosen<const N: usize>(marks: [(bool, &str); N]) -> Vec<String> {
    marks.into_iter().filter(|mark| mark.0).map(|mark| mark.1.to_owned()).collect()
}

fn with_text(mark: &str, text: &str) -> String {
    format!("{mark}({})", string_literal(text))
}

/// An exported program imports everything at the library's root.
fn within_library(path: &str) -> String {
    path.strip_prefix(&format!("{LIBRARY}::")).unwrap_or(path).to_owned()
}
