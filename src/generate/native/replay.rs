//! The template context of the replayer: a table for each object type, and a function for each command.

use serde::Serialize;

use super::arguments::public_call;
use super::binding::*;
use super::read;
use super::spell::{self, Converter};
use super::wanted::Wanted;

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
    readers: Vec<Converter>,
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
    params: Vec<&'static str>,
    arguments: Vec<&'static str>,
    needs_context: bool,
    /// Statements that read the arguments.
    reads: Vec<String>,
    watch: Option<String>,
    call: String,
    call_is_unsafe: bool,
    /// Whether glue decides what happens, and the pre-flight check may ask for the command by name.
    is_glue: bool,
    /// The table that takes the result.
    creates: Option<String>,
}

pub fn replayer(binding: &Binding) -> Replayer {
    let tables = |shared: bool| {
        let objects = binding.objects.iter().filter(|o| (o.sharing == Sharing::Shared) == shared);
        objects
            .map(|o| Table { name: o.snake.clone(), kept: spell::kept(o, Side::Replay) })
            .collect()
    };
    let named = |command: &Command| (command.index, command.qualified.clone());
    let (ignored, wanted): (Vec<_>, Vec<_>) = (binding.commands.iter())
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
    let is_callback = |param: &Member| matches!(param.shape, Shape::Callback { .. });
    let recorded = || command.params.iter().filter(|param| !is_callback(param));
    // An argument lives in a local, so it needs no place in the arena to be lent from.
    let mut read = |param: &Member| {
        let unborrowed =
            Member { marks: Marks { borrowed: false, ..param.marks }, ..param.clone() };
        read::member(&unborrowed, readers)
    };
    let mut reads: Vec<_> = recorded().map(|p| format!("let {} = {};", p.local, read(p))).collect();
    reads.extend(command.result_object().map(|_| "let id = input.handle()?;".to_owned()));

    let receiver = command.receiver.as_ref().map(|_| "receiver".to_owned());
    let to_glue = |function: String, id: Option<&str>| {
        let lent = recorded().map(|param| match param.shape {
            Shape::Named(_) => format!("&{}", param.local),
            Shape::List(_) if param.marks.iterator => format!("&{}", param.local),
            _ => param.local.clone(),
        });
        let scene = "&mut scene!(self, outputs)".to_owned();
        let all = [scene].into_iter().chain(receiver.clone()).chain(lent).chain(id.map(Into::into));
        format!("glue::{function}({})?", all.collect::<Vec<_>>().join(", "))
    };
    let created = command.result_object();
    let call = match &command.receiver {
        Some(object) if command.role == Role::Drop => format!("{}.forget(receiver)", table(object)),
        Some(object) if !command.glue.replay => {
            let call =
                public_call(command, &receiver_of(command, object), |param| match param.shape {
                    Shape::Callback { .. } => read(param),
                    _ => argument(param),
                });
            if created.is_some_and(|object| object.glue.replay) { call + ".into()" } else { call }
        }
        _ => to_glue(command.snake.clone(), None),
    };
    let inputs = [
        (receiver.is_some(), ("receiver: u64", "receiver")),
        (!reads.is_empty(), ("input: &mut Decoder<'_>", "input")),
        (command.is_watched || command.glue.replay, ("outputs: &mut Outputs", "outputs")),
    ];
    let (params, arguments) =
        inputs.into_iter().filter(|input| input.0).map(|input| input.1).unzip();
    Call {
        index: command.index,
        name: command.snake.clone(),
        qualified: command.qualified.clone(),
        params,
        arguments,
        needs_context: reads.iter().any(|code| read::mentions_context(code)),
        reads,
        watch: (command.is_watched)
            .then(|| to_glue(format!("watch::{}", command.snake), created.map(|_| "id"))),
        call,
        call_is_unsafe: command.call_is_unsafe && !command.glue.replay,
        is_glue: command.glue.replay,
        creates: created.map(table),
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
