//! The template context of the replayer: a table for each object type, and a function per command.

use serde::Serialize;

use super::converter::Wanted;
use super::library::*;
use super::public_call::PublicCall;
use super::read::{self, Reader, Reads};
use super::rust_types;

#[derive(Serialize)]
pub struct Replayer {
    /// Objects that arguments may borrow.
    shared_tables: Vec<Table>,
    /// Objects that a call changes while it borrows others.
    exclusive_tables: Vec<Table>,
    calls: Vec<Call>,
    /// Commands that leave replay nothing to do.
    ignored: Vec<u16>,
    /// Commands that this version of the library lacks.
    absent: Vec<(u16, String)>,
    /// Commands that are replayed only with `--trust`.
    trusted: Vec<(u16, String)>,
    readers: Vec<Reader>,
}

#[derive(Serialize)]
struct Table {
    name: String,
    kept: String,
}

#[derive(Serialize)]
struct Call {
    index: u16,
    name: String,
    qualified: String,
    has_receiver: bool,
    /// Those that the trace holds.
    params: Vec<Param>,
    needs_context: bool,
    /// Whether glue is shown the call first.
    is_watched: bool,
    action: Action,
    /// Whether the pre-flight check may ask for the command by name.
    is_glue: bool,
    /// The table that takes the result.
    creates: Option<String>,
}

#[derive(Serialize)]
struct Param {
    name: String,
    read: String,
    /// Whether glue gets a reference to it.
    is_lent: bool,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Action {
    Forget { table: String },
    Public(PublicCall),
    Glue,
}

pub fn replayer(library: &Library) -> Replayer {
    let tables = |shared: bool| {
        let objects = library.objects.iter().filter(|o| (o.sharing == Sharing::Shared) == shared);
        objects
            .map(|o| Table { name: o.snake.clone(), kept: rust_types::kept(o, Side::Replay) })
            .collect()
    };
    let named = |command: &Command| (command.index, command.qualified.clone());
    let (ignored, wanted): (Vec<_>, Vec<_>) = (library.commands.iter())
        .partition(|command| command.role == Role::Query || command.replayed == Replayed::Never);
    let (present, absent): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|c| c.is_present);
    let trusted = present.iter().copied().filter(|c| c.replayed == Replayed::IfTrusted);
    let mut readers = Wanted::default();
    Replayer {
        shared_tables: tables(true),
        exclusive_tables: tables(false),
        calls: present.iter().map(|command| call(command, &mut readers)).collect(),
        ignored: ignored.iter().map(|command| command.index).collect(),
        absent: absent.into_iter().map(named).collect(),
        trusted: trusted.map(named).collect(),
        readers: readers.converters(read::converter),
    }
}

fn call(command: &Command, readers: &mut Wanted) -> Call {
    let mut reads = Reads::new(readers);
    let is_callback = |param: &Member| matches!(param.shape, Shape::Callback { .. });
    let param = |param: &Member| {
        // An argument lives in a local, so it needs no place in the arena to be lent from.
        let marks = Marks { borrowed: false, ..param.marks };
        Param {
            name: param.local.clone(),
            read: reads.member(&Member { marks, ..param.clone() }),
            is_lent: matches!(param.shape, Shape::Named(_))
                || (matches!(param.shape, Shape::List(_)) && param.marks.iterator),
        }
    };
    let params = command.params.iter().filter(|it| !is_callback(it)).map(param).collect();
    let action = match &command.receiver {
        Some(object) if command.role == Role::Drop => Action::Forget { table: table(object) },
        Some(object) if !command.glue.replay => {
            let argument =
                |it: &Member| if is_callback(it) { reads.member(it) } else { argument(it) };
            let receiver = receiver_of(command, object);
            Action::Public(PublicCall::new(command, Side::Replay, receiver, argument))
        }
        _ => Action::Glue,
    };
    Call {
        index: command.index,
        name: command.snake.clone(),
        qualified: command.qualified.clone(),
        has_receiver: command.receiver.is_some(),
        params,
        needs_context: reads.uses_context,
        is_watched: command.is_watched,
        action,
        is_glue: command.glue.replay,
        creates: command.result_object().map(table),
    }
}

fn table(object: &Object) -> String {
    let tables = if object.sharing == Sharing::Shared { "objects" } else { "encoders" };
    format!("self.{tables}.{}", object.snake)
}

fn receiver_of(command: &Command, object: &Object) -> String {
    let table = table(object);
    match object.sharing {
        _ if command.consumes => format!("{table}.remove(receiver)?"),
        Sharing::Shared => format!("{table}.get(receiver)?"),
        Sharing::Exclusive if object.glue.replay => format!("{table}.get_mut(receiver)?.get()"),
        _ => format!("{table}.get_mut(receiver)?"),
    }
}

fn argument(param: &Member) -> String {
    let local = &param.local;
    match &param.shape {
        Shape::List(element) if param.marks.iterator => match **element {
            Shape::Handle(_) => format!("{local}.iter().copied()"),
            _ if param.marks.borrowed => format!("{local}.iter()"),
            _ => format!("{local}.into_iter()"),
        },
        _ if param.marks.borrowed && !param.marks.copied => format!("&{local}"),
        _ => local.clone(),
    }
}
