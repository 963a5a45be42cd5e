//! `export`: a trace as a C program that makes the same calls and checks their results.

mod behaviour;
mod callbacks;
mod checks;
mod declared;
mod header;
mod makefile;
mod values;

use std::collections::{BTreeMap, VecDeque};
use std::fmt::Write;

use anyhow::{Context, Result, ensure};
use apic_record::Decoder;
use apic_record::c::{Command, Interface, Member, Shape};
use behaviour::Behaviour;
use checks::{Checks, Place};
use foldhash::HashMap;
use header::{Header, KEYWORDS};
pub(super) use makefile::write_makefile;
use values::group;

use super::blocking::was_done;
use super::reader::positions;
use crate::export::{self, Identifiers, Project};
use crate::trace::Overlaps;
use crate::{Call, Names, Trace, Varying};

/// Compound literals live until their function ends, so a function makes only this many calls.
const CALLS_PER_FUNCTION: usize = 200;

/// How many different polls a loop that waits is taken to make.
const MAX_POLLS: usize = 8;

/// Starts the name of every variable, so that no label can clash with what a header declares.
const PREFIX: &str = "the_";

/// What `support.h` declares.
const SUPPORT: &str = "arrive chain check depart finish hash ignore is_same kept \
    link_at load main on_thread put \
    result room share shared spare";

/// What the API and the user add to a trace.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a> {
    /// The text of `glue.h`.
    pub glue: Option<&'a str>,
    pub loaded_suffixes: &'static [&'static str],
    pub is_trusted: bool,
}

pub(super) fn write(
    interface: &'static Interface,
    trace: &Trace,
    setup: Setup,
    varying: Varying,
    project: &mut Project,
) -> Result<()> {
    let (header, glue) = (Header::new(interface, trace.schema()), setup.glue);
    let words = [KEYWORDS, SUPPORT].into_iter().flat_map(str::split_whitespace);
    let identifiers = Identifiers::reserving(words.chain(header.names()));
    let mut program = Program {
        header,
        project,
        varying,
        setup,
        identifiers,
        objects: Default::default(),
        variables: Default::default(),
        handlers: Default::default(),
        requests: Default::default(),
        statements: Default::default(),
        open: Default::default(),
        behaviour: Behaviour::default(),
        polls: glue.map(|_| Vec::new()),
    };
    export::walk(trace, |call, names| program.add(call, names))?;

    let (main, header) = (program.text(glue.is_some()), program.header.text());
    project.write("main.c", main)?;
    project.write("api.h", header)?;
    project.write("support.h", include_str!("support.h"))?;
    project.write("support.c", include_str!("support.c"))?;
    glue.map_or(Ok(()), |glue| project.write("glue.h", glue))
}

struct Program<'a, 't> {
    header: Header<'a>,
    project: &'a mut Project,
    varying: Varying<'t>,
    setup: Setup<'a>,
    identifiers: Identifiers,
    /// The variable of each live object and address.
    objects: HashMap<u64, String>,
    /// The declaration of each variable, by name.
    variables: BTreeMap<String, String>,
    /// For each callback that is used, its function's name and definition.
    handlers: BTreeMap<u16, (String, String)>,
    /// By event and receiver, the variables that callbacks have yet to fill.
    requests: HashMap<(u16, u64), VecDeque<String>>,
    /// Each with its frame and, if that matters, its thread.
    statements: Vec<((u64, u32), String)>,
    behaviour: Behaviour,
    /// By index, the calls that wait for their outcomes, and their positions in `statements`.
    open: HashMap<u64, (usize, Statement)>,
    /// The polls since the last other call. Only with glue does waiting poll by itself.
    polls: Option<Vec<String>>,
}

/// One call, with what surrounds it.
struct Statement {
    command: &'static Command,
    receiver: u64,
    /// What its data files are named after.
    hint: String,
    before: Vec<String>,
    locals: Vec<Local>,
    args: Vec<String>,
    after: Vec<String>,
    /// For each pointer in the arguments, its variable if the call may write through it.
    pointers: Vec<String>,
    is_retained: bool,
    overlaps: Overlaps,
    /// What the last callback needs at this offset among its siblings.
    userdata: Option<(u32, String)>,
}

enum Local {
    Array { name: String, ty: u32, len: usize, items: Vec<String> },
    Pointer { name: String, ty: u32, value: String },
}

impl Statement {
    /// Where the pointer that is read next lies in the block of those that overlap, if it does.
    fn shared_offset(&self, from: &Decoder) -> Option<u64> {
        self.overlaps.offset(from).filter(|_| !self.is_retained)
    }

    /// A pointer to that offset, which leads to a copy of these bytes.
    fn share(&mut self, offset: u64, bytes: Option<(String, usize)>) -> String {
        let start = "shared = room(NULL, 0);".to_owned();
        if !self.before.contains(&start) {
            self.before.push(start);
        }
        let (bytes, size) = bytes.unwrap_or(("NULL".to_owned(), 0));
        format!("share({offset}, {bytes}, {size})")
    }

    fn fill_userdata(&mut self, members: &[Member], values: &mut [String]) {
        let is_here =
            |(offset, _): &mut (u32, String)| members.iter().any(|it| it.userdata == Some(*offset));
        if let Some((offset, request)) = self.userdata.take_if(is_here)
            && let Some(position) = members.iter().position(|member| member.offset == offset)
        {
            values[position] = request;
        }
    }
}

impl Program<'_, '_> {
    fn add(&mut self, call: &Call, names: &mut Names) -> Result<()> {
        let command = self.header.interface.command(call.command);
        if call.is_outcome {
            let Some((position, statement)) = self.open.remove(&call.index) else { return Ok(()) };
            if !command.blocks {
                self.statements[position].1 = self.outcome(statement, call, names)?;
            } else if was_done(self.header.interface, call)? {
                let text = self.outcome(statement, call, names)?;
                self.push(call, text);
            } else {
                self.release_locals(&statement);
            }
        } else if command.reads_late || command.writes_late {
            let text = self.late(call, command)?;
            self.push(call, text);
        } else if command.is_inert && command.drops {
            self.forget(call.receiver);
        } else if !command.is_replayed() {
            self.take_answer(call)?;
        } else {
            ensure!(
                self.setup.is_trusted || !command.needs_trust,
                "it bypasses safety checks; pass --trust to export it"
            );
            let label = if call.receiver == 0 { None } else { names.label(call.receiver)? };
            let (receiver, hint) =
                (call.receiver, label.map_or(command.name().to_owned(), |it| it.to_string()));
            let mut statement = Statement {
                command,
                receiver,
                hint,
                before: Default::default(),
                locals: Default::default(),
                args: Default::default(),
                after: Default::default(),
                pointers: Default::default(),
                is_retained: Default::default(),
                overlaps: call.overlaps(),
                userdata: Default::default(),
            };
            if command.is_event {
                return self.event(statement, call, names);
            }
            self.arguments(&mut statement, call)?;
            let text = self.render(&statement);
            if self.is_repeated_poll(call, command, &text) {
                self.release_locals(&statement);
                return Ok(());
            }
            self.note_loaded_name(call, command)?;
            let position = self.statements.len();
            // One that blocks is written where it returned.
            if !command.blocks {
                self.push(call, text);
            }
            if command.has_outcome {
                self.open.insert(call.index, (position, statement));
            } else {
                self.release_locals(&statement);
            }
        }
        Ok(())
    }

    fn forget(&mut self, id: u64) {
        // Another thread may be in a call that takes the name, so it waits for a quiet moment.
        if let Some(name) = self.objects.remove(&id).filter(|_| self.open.is_empty()) {
            self.identifiers.release(&name);
        }
    }

    /// A program that spins makes thousands of polls, of which one says as much.
    fn is_repeated_poll(&mut self, call: &Call, command: &Command, text: &str) -> bool {
        let Some(polls) = &mut self.polls else { return false };
        if !command.is_poll || !call.definition().fields(true).all(|field| field.varies) {
            polls.clear();
        } else if polls.iter().any(|poll| poll == text) {
            return true;
        } else if polls.len() < MAX_POLLS {
            polls.push(text.to_owned());
        }
        false
    }

    fn arguments(&mut self, statement: &mut Statement, call: &Call) -> Result<()> {
        let (command, from) = (statement.command, &mut call.decoder());
        let awaited =
            command.awaits.and_then(|event| self.requests.remove(&(event, call.receiver)));
        for request in awaited.into_iter().flatten() {
            statement.before.push(format!("WAIT_FOR({request});"));
            self.identifiers.release(&request);
        }
        let mut args = Vec::new();
        if let Some(this) = command.params.first().filter(|_| command.has_receiver)
            && let Shape::Handle(kind) = self.header.interface.ty(this.ty).1
        {
            args.push(self.handle(kind, call.receiver)?);
        }
        for param in command.arguments() {
            args.push(self.argument(statement, param, from)?);
        }
        statement.fill_userdata(command.params, &mut args);
        statement.args = args;
        if command.drops {
            self.forget(call.receiver);
        }
        Ok(from.finish()?)
    }

    fn outcome(
        &mut self,
        mut statement: Statement,
        call: &Call,
        names: &mut Names,
    ) -> Result<String> {
        let (command, from) = (statement.command, &mut call.decoder());
        let mut varies = call.definition().fields(true).map(|field| field.varies);
        let mut place =
            |path: &str| Place { path: path.to_owned(), varies: varies.next().unwrap_or(false) };
        let (args, pointers) = (statement.args.clone(), statement.pointers.clone());
        let mut checks = Checks { program: self, call: &mut statement, record: call, names };
        command.result.map_or(Ok(()), |ty| checks.value(ty, &place("result"), from))?;
        for output in command.outputs.iter().filter(|output| !output.is_inert) {
            let position = command.params.iter().position(|param| param.offset == output.offset);
            checks.value(output.ty, &place(position.map_or("NULL", |at| &args[at])), from)?;
        }
        let nested = place("");
        for _ in 0..if command.has_nested { from.count()? } else { 0 } {
            let paths = positions(from)?.into_iter().map(|at| pointers.get(at).cloned());
            let paths = paths.collect::<Option<Vec<_>>>().filter(|paths| !paths.is_empty());
            checks.digest(&paths.context("it writes through no pointer")?, &nested, from)?;
        }
        self.take_loaded(&mut statement, call)?;
        self.release_locals(&statement);
        Ok(self.render(&statement))
    }

    fn release_locals(&mut self, statement: &Statement) {
        for Local::Array { name, .. } | Local::Pointer { name, .. } in &statement.locals {
            self.identifiers.release(name);
        }
    }

    /// A free variable of the type that `declare` gives it.
    fn variable(
        &mut self,
        label: Option<&str>,
        fallback: &str,
        declare: impl Fn(&str) -> String,
    ) -> String {
        loop {
            let name = self.identifiers.claim_with(PREFIX, label, fallback);
            if *self.variables.entry(name.clone()).or_insert_with(|| declare(&name))
                == declare(&name)
            {
                return name;
            }
        }
    }

    fn object(&mut self, id: u64, ty: u32, label: Option<&str>) -> String {
        if !self.objects.contains_key(&id) {
            let type_name = self.header.declare(ty, "");
            // A library's prefix, such as `Vk`, would only repeat itself.
            let words = heck::ToSnakeCase::to_snake_case(&*type_name);
            let fallback =
                words.split_once('_').filter(|(prefix, rest)| prefix.len() <= 4 && rest.len() > 3);
            let fallback = fallback.map_or(&*words, |(_, rest)| rest);
            let name = self.variable(label, fallback, |name| format!("{type_name} {name}"));
            self.objects.insert(id, name);
        }
        self.objects[&id].clone()
    }

    fn memory(&mut self, id: u64) -> String {
        if !self.objects.contains_key(&id) {
            let name = self.variable(None, "memory", |name| format!("void *{name}"));
            self.objects.insert(id, name);
        }
        self.objects[&id].clone()
    }

    fn render(&self, statement: &Statement) -> String {
        let Statement { command, locals, args, before, after, .. } = statement;
        let call = group(&format!("{}(", self.function(command)), args, ")");
        let declare = |local: &Local| match local {
            Local::Pointer { name, ty, value } => {
                format!("{} = {value};", self.header.declare(*ty, name))
            }
            Local::Array { name, ty, len, items } => {
                let items =
                    if items.is_empty() { "{0}".to_owned() } else { group("{", items, "}") };
                format!(
                    "{} = {items};",
                    self.header.declare(*ty, &format!("{name}[{}]", len.max(&1)))
                )
            }
        };
        let mut lines: Vec<_> = locals.iter().map(declare).collect();
        let mut needs_block = !lines.is_empty();
        let mentions_result = |line: &String| {
            line.contains("= result") || line.contains("(result") || line.contains(")result")
        };
        let is_direct =
            |line: &String| line.ends_with(" = result;") || line.starts_with("CHECK(result == ");
        match (command.result, &after[..]) {
            (Some(_), [first, rest @ ..])
                if command.done.is_some()
                    && let Some(recorded) = first.strip_prefix("CHECK(result == ") =>
            {
                lines.push(format!("while ({call} != {}) {{}}", recorded.trim_end_matches(");")));
                lines.extend_from_slice(rest);
            }
            (Some(_), [first, rest @ ..]) if is_direct(first) => {
                let position =
                    if first.starts_with("CHECK(") { 6 } else { first.len() - "result;".len() };
                lines.push(
                    [&first[..position], &call, &first[position + "result".len()..]].concat(),
                );
                lines.extend_from_slice(rest);
            }
            (Some(ty), _) if after.iter().any(mentions_result) => {
                lines.push(format!("{} = {call};", self.header.declare(ty, "result")));
                lines.extend_from_slice(after);
                needs_block = true;
            }
            _ => lines.extend([call + ";"].into_iter().chain(after.iter().cloned())),
        }
        let mut text = lines.join("\n");
        if needs_block {
            text = format!("{{\n    {}\n}}", text.replace('\n', "\n    "));
        }
        before.iter().map(String::as_str).chain([&*text]).collect::<Vec<_>>().join("\n")
    }

    fn text(&mut self, has_glue: bool) -> String {
        let mut text = "// Makes the calls of a trace, and checks what they give back.\n#include \
             \"api.h\"\n#include \"support.h\"\n"
            .to_owned();
        text += if has_glue && self.setup.is_trusted { "#define TRUSTED\n" } else { "" };
        text += if has_glue { "#include \"glue.h\"\n\n" } else { "\n" };
        text += &self.answer_tables();
        text.extend(self.handlers.values().map(|(_, definition)| &**definition));
        text.extend(self.variables.values().map(|declaration| format!("static {declaration};\n")));
        let body = |statements: &[((u64, u32), String)]| {
            statements
                .iter()
                .map(|it| format!("    {}\n", it.1.replace('\n', "\n    ")))
                .collect::<String>()
        };
        let mut main = String::new();
        let is_alone = self.statements.iter().all(|((_, thread), _)| *thread == 0);
        if is_alone && self.statements.len() <= CALLS_PER_FUNCTION {
            main = body(&self.statements);
        } else {
            let frames = self.statements.chunk_by(|a, b| a.0 == b.0);
            for part in frames.flat_map(|frame| frame.chunks(CALLS_PER_FUNCTION)) {
                let (frame, thread) = part[0].0;
                let name = self.identifiers.claim(None, &format!("run frame {frame}"));
                let _ = write!(text, "\nstatic void {name}(void) {{\n{}}}\n", body(part));
                let _ = match thread {
                    0 => writeln!(main, "    {name}();"),
                    _ => writeln!(main, "    on_thread({thread}, {name});"),
                };
            }
        }
        text + "\nint main(void) {\n" + &main + "    return finish();\n}\n"
    }
}
