//! `stats`: a trace in numbers.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use apic_record::format::content_hash;
use foldhash::HashMap;
use indicatif::HumanBytes;
use serde::Serialize;

use super::Format;
use crate::progress::{bar, tick, with_caveats};
use crate::schema::{Command, Role, Type};
use crate::show::text::object_name;
use crate::show::{self, quoted};
use crate::{Api, Call, Names, Trace, Value};

/// How many leaked objects of each type are named.
const LEAKS_NAMED: usize = 3;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// `json` prints one object
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Default, Serialize)]
struct Stats<'t> {
    api: &'t str,
    notes: Vec<(&'t str, &'t str)>,
    /// How the program ended, if the trace knows.
    ended_by: Option<String>,
    file_bytes: u64,
    calls: u64,
    frames: u64,
    threads: u32,
    errors: u64,
    uploaded_bytes: u64,
    read_back_bytes: u64,
    redundant_state_changes: u64,
    commands: Vec<CommandStats<'t>>,
    objects: Vec<ObjectStats<'t>>,
}

#[derive(Default, Serialize)]
struct CommandStats<'t> {
    name: &'t str,
    calls: u64,
    uploaded_bytes: u64,
    redundant: u64,
}

#[derive(Default, Serialize)]
struct ObjectStats<'t> {
    r#type: &'t str,
    created: u64,
    peak: u64,
    /// Alive so far, and in the end never dropped.
    leaked: u64,
    first_leaked: Vec<String>,
}

pub(crate) fn run<A: Api>(options: &Options) -> Result<()> {
    let trace = with_caveats(A::open_to_show(&options.file)?);
    let stats = gather(&trace)?;
    let out = &mut io::stdout().lock();
    match options.format {
        Format::Text => print(&stats, out)?,
        Format::Json => writeln!(out, "{}", show::json::line(&serde_json::to_value(stats)?))?,
    }
    Ok(())
}

fn gather(trace: &Trace) -> Result<Stats<'_>> {
    let schema = trace.schema();
    let of_command = |name| CommandStats { name, ..CommandStats::default() };
    let of_type = |name| ObjectStats { r#type: name, ..ObjectStats::default() };
    let mut stats = Stats {
        api: &schema.api,
        notes: trace.notes().collect(),
        ended_by: trace.exit().map(|exit| exit.to_string()),
        file_bytes: trace.size(),
        calls: trace.call_count(),
        frames: trace.frame_count(),
        commands: schema.commands.iter().map(|command| of_command(&command.name)).collect(),
        objects: schema.types.iter().map(|ty| of_type(ty.name().unwrap_or_default())).collect(),
        ..Stats::default()
    };
    let holds_data = schema.types_holding(|ty| matches!(ty, Type::Bytes | Type::Readback));
    let carries_data = |command: &Command| {
        command
            .fields(false)
            .chain(command.fields(true))
            .any(|field| holds_data[field.ty.0 as usize])
    };
    let carries_data: Vec<_> = schema.commands.iter().map(carries_data).collect();

    let progress = bar("counting", trace.call_count());
    let (mut names, mut settings) = (Names::new(trace, 0), Settings::default());
    let mut calls = trace.calls();
    while let Some(call) = calls.next_call()? {
        tick(&progress, call.index);
        for (_, ty) in names.observe_creation(&call)? {
            let objects = &mut stats.objects[ty.0 as usize];
            objects.created += 1;
            objects.leaked += 1;
            objects.peak = objects.peak.max(objects.leaked);
        }
        if let Some(ty) = names.observe_drop(&call) {
            stats.objects[ty.0 as usize].leaked -= 1;
        }
        if carries_data[usize::from(call.command)] {
            stats.count_data(&call)?;
        }
        if !call.is_outcome {
            let command = &mut stats.commands[usize::from(call.command)];
            command.calls += 1;
            command.redundant += u64::from(settings.is_redundant(&call)?);
            stats.errors += u64::from(call.definition().is(Role::Error));
            stats.threads = stats.threads.max(call.thread);
        }
    }

    let mut leaked: Vec<_> = names.live().collect();
    leaked.sort_unstable_by_key(|(id, _)| *id);
    for (id, object) in leaked {
        let objects = &mut stats.objects[object.ty.0 as usize];
        if objects.first_leaked.len() < LEAKS_NAMED {
            objects.first_leaked.push(object_name(id, objects.r#type, object.label.as_deref()));
        }
    }
    stats.redundant_state_changes = stats.commands.iter().map(|command| command.redundant).sum();
    stats.commands.retain(|command| command.calls > 0);
    stats.commands.sort_by_key(|command| Reverse(command.calls));
    stats.objects.retain(|objects| objects.created > 0);
    stats.objects.sort_by_key(|objects| Reverse(objects.created));
    Ok(stats)
}

impl Stats<'_> {
    fn count_data(&mut self, call: &Call) -> Result<()> {
        let command = &mut self.commands[usize::from(call.command)];
        let add = |total: &mut u64, len: u64| *total = total.saturating_add(len);
        for (field, value) in call.definition().fields(call.is_outcome).zip(call.values()?) {
            value.walk(call.schema(), field.ty, &mut |ty, value| match (ty, value) {
                (Type::Bytes, Value::Blob(blob)) if !call.is_outcome => {
                    add(&mut command.uploaded_bytes, blob.size());
                    add(&mut self.uploaded_bytes, blob.size());
                }
                (_, Value::Blob(blob)) if *ty == Type::Bytes => {
                    add(&mut self.read_back_bytes, blob.size())
                }
                (_, Value::Readback { len, .. }) => add(&mut self.read_back_bytes, *len),
                _ => {}
            });
        }
        Ok(())
    }
}

/// By receiver, then by command and slot, the hash of the arguments that were set last.
#[derive(Default)]
struct Settings(HashMap<u64, HashMap<(u16, u128), Option<u128>>>);

impl Settings {
    fn is_redundant(&mut self, call: &Call) -> Result<bool> {
        let command = call.definition();
        if command.is(Role::Drop) || command.is(Role::Reset) {
            self.0.remove(&call.receiver);
        }
        if !command.is(Role::Set) {
            return Ok(false);
        }
        let slot = slot_hash(call).with_context(|| call.to_string())?;
        // Equal arguments can refer to different payloads.
        let setting = (!call.has_payloads()).then(|| content_hash(call.args));
        let before = self.0.entry(call.receiver).or_default().insert((call.command, slot), setting);
        Ok(setting.is_some() && before == Some(setting))
    }
}

/// A hash of the arguments that pick which piece of state the call sets.
fn slot_hash(call: &Call) -> Result<u128> {
    let params = &call.definition().params;
    let count = params.iter().rposition(|param| param.slot).map_or(0, |last| last + 1);
    let (mut decoder, mut hash) = (call.decoder(), 0u128);
    for param in &params[..count] {
        let before = decoder.rest();
        match call.schema()[param.ty] {
            Type::Uint(_) => _ = decoder.u64()?,
            _ => _ = Value::decode_fields(call.schema(), [param], &mut decoder)?,
        }
        if param.slot {
            hash =
                hash.rotate_left(1) ^ content_hash(&before[..before.len() - decoder.rest().len()]);
        }
    }
    Ok(hash)
}

fn print(stats: &Stats, out: &mut impl Write) -> io::Result<()> {
    let mut row = |name: &str, value: &dyn std::fmt::Display| writeln!(out, "{name:<24} {value}");
    row("api", &stats.api)?;
    for (key, value) in &stats.notes {
        row("note", &quoted(&format!("{key}: {value}")))?;
    }
    if let Some(exit) = &stats.ended_by {
        row("ended by", &show::printable(&exit.split_whitespace().collect::<Vec<_>>().join(" ")))?;
    }
    row("file size", &HumanBytes(stats.file_bytes))?;
    row("calls", &stats.calls)?;
    row("frames", &stats.frames)?;
    row("threads", &stats.threads)?;
    row("errors", &stats.errors)?;
    row("bytes uploaded", &stats.uploaded_bytes)?;
    row("bytes read back", &stats.read_back_bytes)?;
    row("redundant state changes", &stats.redundant_state_changes)?;

    writeln!(out, "\n{:>11} {:>11} {:>11}  command", "calls", "redundant", "uploaded")?;
    for CommandStats { name, calls, uploaded_bytes, redundant } in &stats.commands {
        let uploaded = HumanBytes(*uploaded_bytes).to_string();
        writeln!(out, "{calls:>11} {redundant:>11} {uploaded:>11}  {name}")?;
    }
    writeln!(out, "\n{:>11} {:>11} {:>11}  object", "created", "peak", "leaked")?;
    for ObjectStats { r#type, created, peak, leaked, first_leaked } in &stats.objects {
        let more = if *leaked > first_leaked.len() as u64 { ", ..." } else { "" };
        let named = if *leaked > 0 {
            format!(" ({}{more})", first_leaked.join(", "))
        } else {
            String::new()
        };
        writeln!(out, "{created:>11} {peak:>11} {leaked:>11}  {type}{named}")?;
    }
    Ok(())
}
