//! The table by which `export` spells recorded values and calls in one version of the library.

use std::collections::BTreeMap;

use serde::Serialize;

use super::library::*;

/// A type or a command.
#[derive(Default, Serialize)]
pub struct Item {
    native: String,
    marks: Vec<Mark>,
    members: Vec<(String, Vec<Mark>)>,
}

/// As in `runtime/tools/export/rust/spelling.rs`, which says what each means.
#[derive(Serialize)]
#[serde(tag = "name", content = "argument")]
#[rustfmt::skip]
enum Mark {
    Absent, Inert, Trusted, Glue(String), Feature(String),
    Default, DefaultsTo(u64), NonZero, Cow, Owned, Borrowed, Iterator, Callback(usize), Flattened,
    Into, File(String), Slice, Range, Part,
    Unsafe, Mutates, Moves, Scoped, Borrowing,
}

/// Every type and command, by its name in the schema.
pub fn items(library: &Library) -> BTreeMap<String, Item> {
    let mut table = Table::default();
    for object in &library.objects {
        let marks = chosen([
            (object.sharing != Sharing::Shared, Mark::Moves),
            (object.has_lifetime && !object.glue.capture, Mark::Scoped),
            (object.has_lifetime && object.glue.capture, Mark::Borrowing),
        ]);
        let item = Item { native: within_library(&object.native), marks, members: Vec::new() };
        table.0.insert(object.name.clone(), item);
    }
    for command in library.commands.iter().filter(|command| command.role != Role::Query) {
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
            (!command.is_present, Mark::Absent),
            (command.call_is_unsafe, Mark::Unsafe),
            (command.consumes, Mark::Moves),
            (is_exclusive && !command.consumes && !command.call_shares, Mark::Mutates),
        ]);
        marks.extend(replayed(command.replayed));
        marks.extend(command.glue.replay.then(|| Mark::Glue(command.snake.clone())));
        let members = self.members(&command.params, true);
        Item { native: command.public_name.clone(), marks, members }
    }

    fn members(&mut self, members: &[Member], are_params: bool) -> Vec<(String, Vec<Mark>)> {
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
        let mut marks = chosen([(named.has_default, Mark::Default)]);
        let members = match &named.kind {
            Kind::Class(members) | Kind::Union { variants: members, .. } => {
                self.members(members, false)
            }
            Kind::Enum(entries) | Kind::Flags(entries) => {
                let absent = entries.iter().filter(|entry| !entry.is_present);
                absent.map(|entry| (entry.name.clone(), vec![Mark::Absent])).collect()
            }
            Kind::Glue => {
                marks.push(Mark::Glue(named.name.clone()));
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

fn member_marks(member: &Member, is_param: bool) -> Vec<Mark> {
    let Marks { nonzero, storage, borrowed, copied, iterator, .. } = member.marks;
    let is_hint = member.stand_in.as_ref().is_some_and(|stand_in| stand_in.skip.is_some());
    let is_optional_object =
        matches!(&member.shape, Shape::Optional(inner) if matches!(**inner, Shape::Handle(_)));
    let mut marks = chosen([
        (!member.is_present, Mark::Absent),
        (!member.is_present && is_hint || matches!(member.shape, Shape::Opaque(_)), Mark::Inert),
        (nonzero, Mark::NonZero),
        (storage == Storage::Cow, Mark::Cow),
        (storage == Storage::Owned, Mark::Owned),
        (borrowed && !copied, Mark::Borrowed),
        (iterator, Mark::Iterator),
        (member.is_flattened, Mark::Flattened),
        (is_param && is_optional_object, Mark::Into),
    ]);
    marks.extend(replayed(member.replayed));
    marks.extend(member.joins.map(|join| match join {
        Join::Slice => Mark::Slice,
        Join::Range => Mark::Range,
        Join::Part => Mark::Part,
    }));
    marks.extend(member.feature.clone().map(Mark::Feature));
    marks.extend(member.file.clone().map(Mark::File));
    marks.extend(member.library_default.map(Mark::DefaultsTo));
    match &member.shape {
        Shape::Named(named) if matches!(named.kind, Kind::Glue) => {
            marks.push(Mark::Glue(named.name.clone()));
        }
        Shape::Callback { arity, .. } => marks.push(Mark::Callback(*arity)),
        _ => {}
    }
    marks
}

fn replayed(replayed: Replayed) -> Vec<Mark> {
    chosen([
        (replayed == Replayed::Never, Mark::Inert),
        (replayed == Replayed::IfTrusted, Mark::Trusted),
    ])
}

fn chosen<const N: usize>(marks: [(bool, Mark); N]) -> Vec<Mark> {
    marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect()
}

/// An exported program imports everything at the library's root.
fn within_library(path: &str) -> String {
    path.strip_prefix(&format!("{LIBRARY}::")).unwrap_or(path).to_owned()
}
