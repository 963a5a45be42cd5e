//! Reading a trace of one API as the calls of another, through a declared [`Mapping`].
//!
//! Calls keep their indices and objects their ids, so both tools name them alike. A call that needs
//! no counterpart leaves a placeholder. One that needs two takes the next placeholder's place.

use std::collections::VecDeque;

use anyhow::{Context, Result, bail};
use apic_record::format::attachment::Attachment;

use crate::data::{Data, Name, NewCall, Reader, Rules, Writer, is_same};
use crate::schema::{Command, Schema};
use crate::trace::NewBlocks;
use crate::{Ending, Trace, record};

/// How many calls may be held back for the outcome of an earlier one.
const MAX_HELD: usize = 1 << 18;

/// How one API's calls become another's. `S` is what its functions remember between calls.
///
/// Commands, fields and entries with equal names need no entry. Whatever says something and finds
/// no counterpart is an error.
pub struct Mapping<S: 'static> {
    /// The name of the API that the trace recorded.
    pub api: &'static str,
    /// Takes the prefix off the name of one of its types, commands or entries.
    pub plain_name: fn(&str) -> &str,
    /// Undoes its conventions. It sees each value of a named type, after the value's parts.
    pub simplify: fn(&str, Data) -> Data,
    /// The types of object that have another name.
    pub objects: &'static [(&'static str, &'static str)],
    /// Patterns of plain names, with spaces between, and their rule. The first match holds.
    /// A pattern may hold one `*`.
    pub commands: &'static [(&'static str, Rule<S>)],
    pub values: Rules,
    /// Patterns of the members that may be left unused.
    pub unused: &'static str,
    /// The command that stands for a call which needs no counterpart. It takes that one's `name`.
    pub placeholder: &'static str,
    /// Notes to add to the trace.
    pub notes: &'static [(&'static str, &'static str)],
}

/// What becomes of the calls of a command.
pub enum Rule<S> {
    /// The method of this name, on the same object.
    Method(&'static str),
    /// Nothing, as it does not change what the others do.
    PassOver,
    By(fn(&mut S, &Recorded, &mut Translation) -> Result<()>),
}

/// A recorded call, together with its outcome.
pub struct Recorded {
    pub receiver: u64,
    pub args: Data,
    /// False for the call inside which the program ended.
    pub has_returned: bool,
    index: u64,
    thread: u32,
    command: u16,
    origin: Vec<Attachment>,
}

/// The calls that have been made of a trace's so far.
pub struct Translation<'s> {
    writer: Writer<'s>,
    blocks: NewBlocks,
    unused: &'static str,
    schema: &'s Schema,
    /// These are of the recorded call whose turn it is.
    thread: u32,
    origin: Vec<Attachment>,
    next_id: u64,
    waiting: VecDeque<NewCall>,
}

impl<S: Default> Mapping<S> {
    /// Gives the trace as calls in `schema` if it recorded this mapping's API, and else unchanged.
    pub fn apply(&self, trace: Trace, schema: &str) -> Result<Trace> {
        if trace.schema().api != self.api {
            return Ok(trace);
        }
        let parsed = Schema::parse(schema.as_bytes())?;
        let blocks = self.translate(&trace, &parsed).with_context(|| {
            let (path, from, to) = (trace.path().display(), self.api, &parsed.api);
            format!("{path} cannot be read as {to} calls, though {from}-trace may open it")
        })?;
        Ok(trace.with_calls(parsed, schema, blocks, self.notes))
    }

    fn translate(&self, trace: &Trace, schema: &Schema) -> Result<NewBlocks> {
        let commands = &trace.schema().commands;
        let plans = Vec::from_iter(commands.iter().map(|it| self.plan(trace.schema(), it, schema)));
        let (mut state, mut out) = (S::default(), self.start(trace, schema));
        let mut emit = |call: Recorded| {
            let (at, index) = (usize::from(call.command), call.index);
            let name = &*commands[at].name;
            (out.thread, out.origin) = (call.thread, call.origin.clone());
            out.follow(&plans[at], &call, &mut state)
                .with_context(|| format!("call {index} ({name})"))?;
            if out.blocks.call_count() <= index {
                let placeholder = || NewCall::new(self.placeholder, 0, record! { name: name });
                let call = out.waiting.pop_front().unwrap_or_else(placeholder);
                out.add(call)?;
            }
            anyhow::Ok(())
        };

        let reader = Reader { plain_name: self.plain_name, simplify: self.simplify };
        let (mut calls, mut held, mut seen) = (trace.calls(), VecDeque::<Recorded>::new(), 0);
        loop {
            let call = match calls.next_call() {
                Ok(Some(call)) => call,
                Ok(None) => break,
                // The new trace has the same ending, and so fails at the same place.
                Err(_) if is_damaged(trace) && seen == trace.call_count() => break,
                Err(error) => return Err(error),
            };
            let is_read = !matches!(plans[usize::from(call.command)].0, Some(Rule::PassOver));
            let mut members = if is_read { reader.members(&call)? } else { Vec::new() };
            if !call.is_outcome {
                let crate::Call { index, thread, command, receiver, .. } = call;
                let has_returned = !is_read || call.definition().outcome.is_none();
                let (args, origin) = (Data::record(members), call.origin());
                held.push_back(Recorded {
                    receiver,
                    args,
                    has_returned,
                    index,
                    thread,
                    command,
                    origin,
                });
                seen += 1;
            } else if let Ok(at) = held.binary_search_by_key(&call.index, |it| it.index) {
                // What a call wrote replaces what it was given.
                let given = held[at].args.members().iter().cloned();
                let kept = Vec::from_iter(given.filter(|a| members.iter().all(|b| a.name != b.0)));
                members.extend(kept.into_iter().map(|it| (it.name, it.data)));
                (held[at].args, held[at].has_returned) = (Data::record(members), true);
            }
            let is_full = held.len() > MAX_HELD;
            while let Some(call) = held.pop_front_if(|call| call.has_returned || is_full) {
                emit(call)?;
            }
        }
        held.into_iter().try_for_each(emit)?;
        Ok(out.blocks)
    }

    fn start<'s>(&self, trace: &Trace, schema: &'s Schema) -> Translation<'s> {
        Translation {
            writer: Writer::new(schema, self.values),
            blocks: NewBlocks::new(schema),
            unused: self.unused,
            schema,
            thread: 0,
            origin: Vec::new(),
            next_id: trace.id_limit(),
            waiting: VecDeque::new(),
        }
    }

    /// A command's rule, and its counterpart if it has one.
    fn plan(&self, recorded: &Schema, command: &Command, schema: &Schema) -> Plan<'_, S> {
        let name = (self.plain_name)(&command.name);
        let rule = self.commands.iter().find(|it| is_among(it.0, name)).map(|it| &it.1);
        let object = command.receiver.as_ref().and_then(|this| recorded[this.ty].name());
        let object = object.map_or("", self.plain_name);
        let method = match rule {
            Some(Rule::Method(method)) => method,
            _ => name.strip_prefix(object).unwrap_or(name),
        };
        let wanted = match self.objects.iter().find(|it| it.0 == object) {
            _ if object.is_empty() => method.to_owned(),
            renamed => format!("{}.{method}", renamed.map_or(object, |it| it.1)),
        };
        let counterpart = schema.commands.iter().find(|it| is_same(&it.name, &wanted));
        (rule, counterpart.map(|it| it.name.clone().into()))
    }
}

type Plan<'m, S> = (Option<&'m Rule<S>>, Option<Name>);

impl Translation<'_> {
    /// Adds a call. One that makes an object and has no `result` gets a new id for it.
    pub fn add(&mut self, mut call: NewCall) -> Result<()> {
        call.origin.clone_from(&self.origin);
        let mut encoded = self.writer.encode(&call)?;
        call.args.check_taken(&|name| is_among(self.unused, name))?;
        let command = &self.schema.commands[usize::from(encoded.command)];
        if command.result_handle(self.schema).is_some() && call.args.get("result").is_null() {
            call.args = call.args.with("result", self.new_id());
            encoded = self.writer.encode(&call)?;
        }
        self.blocks.push(&encoded, self.writer.id(call.receiver), self.thread)
    }

    /// Adds a call in place of the next placeholder, if one comes, so that no index moves.
    pub fn add_later(&mut self, call: NewCall) {
        self.waiting.push_back(call);
    }

    /// An id that no object has.
    pub fn new_id(&mut self) -> u64 {
        self.next_id = self.next_id.saturating_add(1);
        self.next_id
    }

    /// From here on, `id` means the object `original`.
    pub fn alias(&mut self, id: u64, original: u64) {
        self.writer.aliases.insert(id, original);
    }

    fn follow<S>(&mut self, plan: &Plan<S>, call: &Recorded, state: &mut S) -> Result<()> {
        match plan {
            (Some(Rule::PassOver), _) => {}
            (Some(Rule::By(translate)), _) => translate(state, call, self)?,
            (_, Some(command)) => {
                self.add(NewCall::new(command.clone(), call.receiver, call.args.clone()))?;
            }
            (_, None) => bail!("the command has no counterpart"),
        }
        Ok(())
    }
}

fn is_damaged(trace: &Trace) -> bool {
    matches!(trace.ending(), Ending::Damaged(_))
}

fn is_among(patterns: &str, name: &str) -> bool {
    patterns.split_whitespace().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => pattern == name,
    })
}
