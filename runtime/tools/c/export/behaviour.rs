//! What an exported program does beyond one call: threads, loaded functions, lasting memory and
//! callbacks' results.

use std::fmt::Write;

use anyhow::Result;
use apic_record::c::{Command, Shape};
use foldhash::HashMap;

use super::header::identifier;
use super::{Program, Setup, Statement};
use crate::{Call, Value};

#[derive(Default)]
pub(super) struct Behaviour {
    /// The program's number for each recorded thread.
    threads: HashMap<u32, u32>,
    /// By index, the function that each running loader was asked for.
    asked: HashMap<u64, &'static str>,
    /// By name, the variable of each function that a loader gave.
    loaded: HashMap<&'static str, String>,
    /// By event, what its callback returned each time.
    answers: HashMap<u16, Vec<String>>,
    /// By thread and event, the position of the last of those.
    last_events: HashMap<(u32, u16), usize>,
}

impl Program<'_, '_> {
    pub(super) fn push(&mut self, call: &Call, text: String) {
        let (threads, mut thread) = (&mut self.behaviour.threads, 0);
        if self.header.interface.is_thread_bound {
            let next = threads.len() as u32;
            thread = *threads.entry(call.thread).or_insert(next);
        }
        self.statements.push(((call.frame, thread), text));
    }

    /// What the program wrote to memory that outlasts calls, or a check of what it could read.
    pub(super) fn late(&mut self, call: &Call, command: &Command) -> Result<String> {
        let (memory, from) = (self.memory(call.receiver), &mut call.decoder());
        let start = format!("(char *)kept(&{memory}, NULL, 0) + {}", from.u64()?);
        if command.reads_late {
            let (len, hash) = from.readback_digest()?;
            return Ok(format!("CHECK(hash({start}, {len}) == {hash:#018x});"));
        }
        let bytes = from.bytes()?;
        Ok(format!("put({start}, {}, {});", self.bytes("memory", bytes, false)?, bytes.len()))
    }

    /// What to call for a command.
    pub(super) fn function(&self, command: &Command) -> String {
        let (name, Setup { glue, loaded_suffixes, .. }) = (command.name(), self.setup);
        let has_macro = || glue.is_some_and(|glue| glue.contains(&format!("#define {name} ")));
        if loaded_suffixes.iter().any(|suffix| name.ends_with(suffix)) && !has_macro() {
            return format!("LOADED({name})");
        }
        self.behaviour.loaded.get(name).map_or(name, String::as_str).to_owned()
    }

    pub(super) fn note_loaded_name(&mut self, call: &Call, command: &Command) -> Result<()> {
        let Some(position) = command.loader else { return Ok(()) };
        let (interface, values) = (self.header.interface, call.values()?);
        let mut fields = call.definition().params.iter().zip(&values);
        let mut value = fields.find(|it| it.0.name == command.params[position].name).map(|it| it.1);
        while let Some(outer) = value.filter(|it| !matches!(it, Value::Blob(_))) {
            value = outer.children().first();
        }
        if let Some(&Value::Blob(name)) = value
            && let Some(loaded) = interface.find(call.load(name)?).map(|at| interface.command(at))
            && loaded.call.is_some()
        {
            self.behaviour.asked.insert(call.index, loaded.name());
        }
        Ok(())
    }

    /// Has later calls go through what a loader returned, as the library may export no function.
    pub(super) fn take_loaded(&mut self, statement: &mut Statement, outcome: &Call) -> Result<()> {
        let Some(name) = self.behaviour.asked.remove(&outcome.index) else { return Ok(()) };
        let is_null = |mut value: &Value| loop {
            match value {
                Value::Variant(_, inner) => value = inner,
                _ => break matches!(value, Value::Optional(None) | Value::Pointer(None)),
            }
        };
        if outcome.values()?.first().is_none_or(is_null) {
            return Ok(());
        }
        let variable = self.behaviour.loaded.get(name).cloned().unwrap_or_else(|| {
            self.variable(None, name, |variable| format!("__typeof__({name}) *{variable}"))
        });
        statement.after.push(format!("{variable} = (void *)result;"));
        self.behaviour.loaded.insert(name, variable);
        Ok(())
    }

    pub(super) fn expect_answer(&mut self, event: &Call) {
        let answers = self.behaviour.answers.entry(event.command).or_default();
        self.behaviour.last_events.insert((event.thread, event.command), answers.len());
        answers.push("0".to_owned());
    }

    pub(super) fn take_answer(&mut self, call: &Call) -> Result<()> {
        let interface = self.header.interface;
        let callback = interface.callbacks.iter().find(|it| it.answer == Some(call.command));
        if let Some(((event, _), ty)) = callback.and_then(|it| it.event.zip(it.result))
            && let Some(&position) = self.behaviour.last_events.get(&(call.thread, event))
            && let Some(mut number) = self.number(interface.ty(ty), &mut call.decoder())?
        {
            // A named constant is a variable, which cannot start a table.
            if let Shape::Enum { .. } = interface.ty(ty).1 {
                number = (call.decoder().u64()? as i64).to_string();
            }
            self.behaviour.answers.entry(event).or_default()[position] = number;
        }
        Ok(())
    }

    /// For each callback that is used and has a result, what it returns in turn.
    pub(super) fn answer_tables(&self) -> String {
        let (interface, mut text) = (self.header.interface, String::new());
        for callback in self.handlers.keys().map(|at| &interface.callbacks[usize::from(*at)]) {
            let answered =
                callback.event.zip(callback.result).filter(|_| callback.answer.is_some());
            let Some(((event, _), ty)) = answered else { continue };
            let mut answers = self.behaviour.answers.get(&event).cloned().unwrap_or_default();
            answers.truncate(answers.iter().rposition(|it| it != "0").map_or(0, |last| last + 1));
            answers.push("0".to_owned());
            let name = format!("{}_answers[]", identifier(interface.command(event).name()));
            let (table, items) = (self.header.declare(ty, &name), super::group("{", &answers, "}"));
            let _ = writeln!(text, "static const {table} = {items};\n");
        }
        text
    }
}
