//! The tables of commands and callbacks, and the schema that goes with them.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::dispatch::has_work;
use super::exports::{Export, Exports};
use super::layout::{Layouts, Passed};
use super::pointers::{Pointers, Site, pointee};
use super::types::{Members, Types, list};
use crate::analyze::slice::Observer;
use crate::analyze::uses::type_parts;
use crate::generate::Error;
use crate::generate::model::Part;
use crate::generate::schema::{self, handle_name, is_byte, wire};
use crate::generate::text::string_literal;
use crate::model::{
    Api, CallbackId, Decl, Expr, ExprKind, Function, FunctionId, Node, Param, Stmt, StmtKind, Type,
    TypeId,
};
use wire::Role;

/// What the interposer exports for its own use.
const RESERVED: [&str; 2] = ["dlsym", "pthread_create"];

/// What the templates get. Rows are Rust expressions.
#[derive(Default, Serialize)]
pub(super) struct Tables {
    #[serde(skip)]
    pub schema: String,
    libraries: Vec<String>,
    is_harmless: bool,
    presents: Vec<usize>,
    readbacks: Vec<usize>,
    types: Vec<String>,
    /// The fields of each row that differ from `Command::EMPTY`.
    commands: Vec<Vec<String>>,
    callbacks: Vec<Vec<String>>,
    kinds: Vec<String>,
    observed: Vec<String>,
    passed: Vec<Passed>,
    exports: Vec<Export>,
}

struct Builder<'a> {
    api: &'a Api,
    ids: &'a [FunctionId],
    types: Types<'a>,
    exports: Exports<'a>,
    tables: Tables,
    wire: Vec<wire::Command>,
    /// The handles that some command drops, and those that some command retains.
    dropped: FxHashSet<&'a str>,
    counted: FxHashSet<&'a str>,
}

pub(super) fn tables<'a>(
    api: &'a Api,
    observer: Part<'a>,
    ids: &'a [FunctionId],
    observers: &'a [Observer],
) -> Result<Tables, Error> {
    let (program, selection) = observer;
    let layouts = Layouts::new(api);
    let bodies = selection.functions.iter().map(|&id| Node::Block(&program.api[id].body));
    let pointers = Pointers::new(api, &layouts, bodies, ids.iter().copied().zip(observers));
    let marked = |annotation| {
        let commands = ids.iter().map(|&id| &api[id]);
        commands
            .filter(|it| it.decl.annotations.has(annotation))
            .filter_map(|it| receiver(api, it))
            .collect()
    };
    let mut builder = Builder {
        api,
        ids,
        types: Types::new(api, observer, &layouts, pointers),
        exports: Exports::new(api, &program.symbols),
        tables: Tables::default(),
        wire: Vec::new(),
        dropped: marked("drop"),
        counted: marked("retain"),
    };
    builder.commands(observers)?;
    builder.types.finish()?;
    while let Some(&id) = builder.types.callbacks.get_index(builder.tables.callbacks.len()) {
        builder.callback(id)?;
        builder.types.finish()?;
    }
    Ok(builder.finish())
}

/// The type of handle that a command takes first.
pub(super) fn receiver<'a>(api: &'a Api, command: &Function) -> Option<&'a str> {
    let first = command.params.first().filter(|it| !it.decl.annotations.has("inert"))?;
    // What a callback is given is new, unless it is the object that the callback was set up on.
    let is_given = reported(api, command).is_some_and(|id| !has_extra_receiver(api, command, id));
    handle_name(api, first.ty).filter(|_| !is_given)
}

/// The callback whose calls an event records.
fn reported(api: &Api, command: &Function) -> Option<CallbackId> {
    match command.decl.annotations.get("reports")?.args.first()?.kind {
        ExprKind::Type(ty) if let Type::Callback(id) = api[ty] => Some(id),
        _ => None,
    }
}

fn starts_with(all: &[Param], start: &[Param]) -> bool {
    start.len() <= all.len() && start.iter().zip(all).all(|(a, b)| a.ty == b.ty)
}

fn has_extra_receiver(api: &Api, event: &Function, callback: CallbackId) -> bool {
    !starts_with(&api[callback].params, &event.params)
}

impl<'a> Builder<'a> {
    fn refuse<T>(&self, decl: &Decl, message: impl Into<String>) -> Result<T, Error> {
        Err(Error::unsupported(self.api, decl.name_span, message.into()))
    }

    fn commands(&mut self, observers: &[Observer]) -> Result<(), Error> {
        let (mut symbols, mut shared) = (FxHashSet::from_iter(RESERVED), Vec::new());
        for (index, (&id, observer)) in self.ids.iter().zip(observers).enumerate() {
            let (command, decl) = (&self.api[id], &self.api[id].decl);
            if !symbols.insert(&decl.name) {
                return self
                    .refuse(decl, format!("the interposer already exports a `{}`", decl.name));
            }
            let (mut row, wire) = self.command(index, id, observer)?;
            if wire.is(Role::Drop)
                && receiver(self.api, command).is_some_and(|it| self.counted.contains(it))
            {
                row.push(format!("shared_drop: Some({})", self.ids.len() + shared.len()));
                shared.push(self.shared_drop(command, &wire)?);
            }
            self.tables.commands.push(row);
            self.wire.push(wire);
            if self.wire.len() + shared.len() > usize::from(u16::MAX) {
                return self.refuse(decl, "a trace can tell at most 65,535 commands apart");
            }
            self.tables.is_harmless |= decl.annotations.has("harmless");
            let libraries = decl.annotations.iter().filter(|it| it.name == "library");
            self.tables
                .libraries
                .extend(libraries.filter_map(|it| it.string(0)).map(string_literal));
        }
        for (row, wire) in shared {
            self.tables.commands.push(row);
            self.wire.push(wire);
        }
        Ok(())
    }

    /// A drop that leaves other references ends nothing, so it is recorded under another name.
    fn shared_drop(
        &mut self,
        command: &'a Function,
        drop: &wire::Command,
    ) -> Result<(Vec<String>, wire::Command), Error> {
        let this = &command.params[0];
        let members =
            self.types.members(&[(&this.decl, this.ty, Site::default())], &command.decl)?;
        let name = format!("{}.shared", drop.name);
        let row = vec![
            format!("symbol: c{}", string_literal(&name)),
            format!("params: &{}", list(&members.rows, 2)),
            format!("size: {}", members.size),
            "has_receiver: true".to_owned(),
            "is_inert: true".to_owned(),
        ];
        Ok((row, wire::Command { name, receiver: drop.receiver.clone(), ..Default::default() }))
    }

    fn command(
        &mut self,
        index: usize,
        id: FunctionId,
        observer: &Observer,
    ) -> Result<(Vec<String>, wire::Command), Error> {
        let (api, command) = (self.api, &self.api[id]);
        let has = |name| command.decl.annotations.has(name);
        let is_output = |at: usize| {
            observer.writes
                && observer.is_used_after[at]
                && pointee(api, command.params[at].ty).is_some_and(|it| !it.1)
        };
        let site =
            |at: usize, ty| self.types.pointers.parameter(ty, observer.is_used[at], is_output(at));
        let params =
            command.params.iter().enumerate().map(|(at, it)| (&it.decl, it.ty, site(at, it.ty)));
        let Members { rows, mut fields, offsets, size } =
            self.types.members(&params.collect::<Vec<_>>(), &command.decl)?;
        let receiver = receiver(api, command).map(|_| fields.remove(0));

        let mut row = vec![format!("symbol: c{}", string_literal(&command.decl.name))];
        if !rows.is_empty() {
            row.extend([format!("params: &{}", list(&rows, 2)), format!("size: {size}")]);
        }
        let mut result = None;
        if command.result != TypeId::VOID {
            let site = match has("transient") {
                true => Site { is_output: true, ..Site::default() },
                false => self.types.pointers.result(command.result),
            };
            let entry = self.types.entry(command.result, site, &command.decl)?;
            row.push(format!("result: Some({})", entry.row));
            let varies = has("varies") || self.types.varies(command.result);
            result = Some(wire::Field { varies, ..wire::Field::new("result", entry.wire) });
        }
        let (mut outputs, mut written) = (Vec::new(), Vec::new());
        for (at, param) in command.params.iter().enumerate().filter(|(at, _)| is_output(*at)) {
            let site = Site { is_output: true, ..Site::default() };
            let (output, field) = self.types.member(&param.decl, param.ty, site, offsets[at])?;
            outputs.push(output);
            written.extend(field);
        }
        row.extend((!outputs.is_empty()).then(|| format!("outputs: &{}", list(&outputs, 2))));
        let mut used_after = command.params.iter().zip(&observer.is_used_after).filter(|it| *it.1);
        let has_nested =
            observer.writes && used_after.any(|(param, _)| self.holds_buffer(param.ty));
        written.extend(has_nested.then(|| self.nested_field()));
        // With no result to stand for, the mark is about what the call writes.
        written.iter_mut().for_each(|field| field.varies |= has("varies") && result.is_none());

        row.extend(self.awaited(command)?.map(|event| format!("awaits: Some({event})")));
        let roles = schema::roles(&command.decl.annotations);
        let has_outcome = result.is_some() || observer.writes;
        let glue = |side| {
            command
                .decl
                .annotations
                .get("glue")
                .is_some_and(|it| it.string(0).is_none_or(|it| it == side))
        };
        let is_event = roles.contains(&Role::Event) || has("reports");
        if !has("synthetic") {
            let has_chores = glue("capture") || has("retain") || has("drop") || has("ordered");
            let may_be_plain = !(observer.has_work || has_outcome || has_chores);
            let caller = self.exports.add(&mut self.types, (index, id), may_be_plain)?;
            row.insert(1, format!("call: Some({caller})"));
        }
        let flags = [
            ("has_receiver", receiver.is_some()),
            ("has_outcome", has_outcome),
            ("has_nested", has_nested),
            ("keeps_bytes", observer.writes && uses_written_bytes(api, command)),
            ("is_observed", observer.has_work),
            ("is_stateless", observer.has_work && observer.is_stateless),
            ("writes", observer.writes),
            ("is_getter", result.is_some() && !api.globals.is_empty() && !has_work(command)),
            ("is_event", is_event),
            ("is_error", has("error")),
            ("is_poll", has("poll")),
            (
                "is_inert",
                has("inert")
                    || has("retain")
                    || (has("synthetic") && !has("reports") && !glue("replay")),
            ),
            ("is_ordered", has("ordered")),
            ("needs_trust", has("trusted")),
            ("has_capture_glue", glue("capture")),
            ("has_replay_glue", glue("replay")),
            ("retains", has("retain")),
            ("drops", has("drop")),
        ];
        row.extend(flags.iter().filter(|flag| flag.1).map(|(name, _)| format!("{name}: true")));
        let (name, outcome) = (command.decl.name.clone(), has_outcome.then_some(written));
        Ok((row, wire::Command { name, receiver, params: fields, result, outcome, roles }))
    }

    /// Whether a parameter leads, through a struct, to a writable buffer of plain data.
    fn holds_buffer(&self, ty: TypeId) -> bool {
        let start = pointee(self.api, ty).map_or(ty, |(to, _)| to);
        let (mut pending, mut seen) = (vec![start], FxHashSet::default());
        while let Some(ty) = pending.pop() {
            if pointee(self.api, ty)
                .is_some_and(|(to, is_const)| !is_const && self.api.scalar(to).is_some())
            {
                return true;
            }
            let is_opaque =
                handle_name(self.api, ty).is_some() || matches!(self.api[ty], Type::Callback(_));
            pending.extend(
                type_parts(self.api, ty).into_iter().filter(|it| !is_opaque && seen.insert(*it)),
            );
        }
        false
    }

    fn nested_field(&mut self) -> wire::Field {
        let positions = wire::Type::List(self.types.shared(wire::Type::Uint(32)));
        let [pointers, data] = [("pointers", positions), ("data", wire::Type::Readback)]
            .map(|(name, ty)| wire::Field::new(name, self.types.shared(ty)));
        // Pointers that were equal in the program are not in a replay.
        let fields = vec![wire::Field { varies: true, ..pointers }, data];
        let written = self.types.shared(wire::Type::Class { name: "Written".to_owned(), fields });
        wire::Field::new("(nested)", self.types.shared(wire::Type::List(written)))
    }

    fn awaited(&self, command: &Function) -> Result<Option<usize>, Error> {
        let Some(annotation) = command.decl.annotations.get("awaits") else { return Ok(None) };
        match annotation.args.first().map(|arg| &arg.kind) {
            Some(ExprKind::Function(id)) if reported(self.api, &self.api[*id]).is_some() => {
                Ok(self.ids.binary_search(id).ok())
            }
            _ => self.refuse(&command.decl, "`@awaits` takes a command that `@reports` a callback"),
        }
    }

    fn callback(&mut self, id: CallbackId) -> Result<(), Error> {
        let (api, callback) = (self.api, &self.api[id]);
        let params: Vec<_> =
            callback.params.iter().map(|it| (&it.decl, it.ty, Site::default())).collect();
        let members = self.types.members(&params, &callback.decl)?;
        let result = (callback.result != TypeId::VOID)
            .then(|| self.types.entry(callback.result, Site::default(), &callback.decl));
        let (mut event, mut has_receiver) = ("None".to_owned(), false);
        if let Some(index) = self.ids.iter().position(|&it| reported(api, &api[it]) == Some(id)) {
            let command = &api[self.ids[index]];
            has_receiver = has_extra_receiver(api, command, id);
            let is_object = |it: &Param| {
                handle_name(api, it.ty).is_some()
                    && matches!(api.shape(it.ty), Type::Pointer { .. })
            };
            if has_receiver
                && !(is_object(&command.params[0])
                    && starts_with(&callback.params, &command.params[1..]))
            {
                let message = "an event takes its callback's first parameters, after at most one handle of a pointer type";
                return self.refuse(&command.decl, message);
            }
            let userdata =
                callback.params.iter().position(|it| it.decl.annotations.has("userdata"));
            let Some(userdata) =
                userdata.filter(|&at| pointee(api, callback.params[at].ty).is_some())
            else {
                return self.refuse(
                    &callback.decl,
                    "a callback that is reported needs a `@userdata` pointer",
                );
            };
            let (_, together, result) =
                self.exports.signature(&callback.decl, &callback.params, callback.result)?;
            event = format!(
                "Some(({index}, <{together}>::trampoline::<{result}, {}>))",
                members.offsets[userdata]
            );
        }
        self.tables.callbacks.push(vec![
            format!("name: {}", string_literal(&callback.decl.name)),
            format!("params: &{}", list(&members.rows, 2)),
            format!("result: {:?}", result.transpose()?.map(|entry| entry.row)),
            format!("event: {event}"),
            format!("has_receiver: {has_receiver}"),
            format!("repeats: {}", callback.decl.annotations.has("repeats")),
        ]);
        Ok(())
    }

    fn finish(self) -> Tables {
        let with_role = |role| (0..self.wire.len()).filter(|&at| self.wire[at].is(role)).collect();
        let (presents, readbacks) = (with_role(Role::Present), with_role(Role::Readback));
        let kinds = self.types.kinds.iter().map(|(name, is_pointer)| {
            let (is_dropped, is_counted) = (self.dropped.contains(name), self.counted.contains(name));
            let name = string_literal(name);
            format!("name: {name}, is_pointer: {is_pointer}, is_dropped: {is_dropped}, is_counted: {is_counted}")
        });
        let schema = wire::Schema {
            api: self.api.name.clone(),
            types: self.types.wire,
            commands: self.wire,
        };
        Tables {
            schema: serde_json::to_string(&schema).unwrap_or_default(),
            presents,
            readbacks,
            kinds: kinds.collect(),
            observed: self.types.observed.into_iter().map(str::to_owned).collect(),
            types: self.types.rows,
            passed: self.exports.passed.into_values().collect(),
            exports: self.exports.list,
            ..self.tables
        }
    }
}

/// Whether the part of a body after its fence does more with bytes than `write` them.
fn uses_written_bytes(api: &Api, command: &Function) -> bool {
    fn visit(api: &Api, node: Node<'_>) -> bool {
        let mut found = match node {
            Node::Stmt(Stmt { kind: StmtKind::Write(_), .. }) => return false,
            Node::Expr(Expr { kind: ExprKind::Index { .. }, ty, .. }) => is_byte(api, *ty),
            Node::Expr(expr) => {
                matches!(api.shape(expr.ty), Type::Slice(element) if is_byte(api, element))
            }
            _ => false,
        };
        node.for_each_child(|child| found = found || visit(api, child));
        found
    }
    command
        .body
        .stmts
        .iter()
        .skip_while(|stmt| !stmt.is_fence())
        .any(|stmt| visit(api, Node::Stmt(stmt)))
}
