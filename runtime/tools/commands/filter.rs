//! Choosing calls by frame, index, command and object.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

use crate::mentions::Mentions;
use crate::progress::damage;
use crate::schema::Schema;
use crate::show::counted;
use crate::{Call, Names, Trace};

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub(super) struct Filter {
    /// Only these frames, counted from 0
    #[arg(long, alias = "frame", value_name = "A[-B]", value_parser = parse_range)]
    frames: Option<RangeInclusive<u64>>,
    /// Only these calls, counted from 0
    #[arg(long, alias = "call", value_name = "A[-B]", value_parser = parse_range)]
    calls: Option<RangeInclusive<u64>>,
    /// Only these commands: `RenderPass.draw`, every `draw`, or all of `RenderPass`
    #[arg(long = "command", value_name = "NAME", value_delimiter = ',')]
    commands: Vec<String>,
    /// Only calls that mention this object, given by label, by id or as dumps name it
    #[arg(long = "object", value_name = "OBJECT")]
    objects: Vec<String>,
}

/// Reads `A`, `A-B` or the open `A-`.
pub fn parse_range(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse()?..=if last.is_empty() { u64::MAX } else { last.parse()? };
    ensure!(!range.is_empty(), "the range ends before it starts");
    Ok(range)
}

/// Fails if the trace ends before this frame starts.
pub fn check_frame(trace: &Trace, frame: u64) -> Result<()> {
    let count = trace.frame_count();
    ensure!(frame <= count, absent(trace, "frame", frame, count));
    Ok(())
}

/// Fails if the trace ends before this call.
pub(super) fn check_call(trace: &Trace, call: u64) -> Result<()> {
    let count = trace.call_count();
    ensure!(call < count, absent(trace, "call", call, count));
    Ok(())
}

/// The error for a frame or a call that lies past the `count` which the trace has.
pub(super) fn absent(trace: &Trace, noun: &str, number: u64, count: u64) -> String {
    match damage(trace) {
        Some(damage) => format!("cannot reach {noun} {number}: {damage}"),
        None => format!("there is no {noun} {number}: the trace has {}", counted(count, noun)),
    }
}

/// The end of a message about something that was looked for only as far as `--at`.
pub(crate) fn up_to(at: Option<u64>) -> String {
    at.map(|at| format!(" up to call {at}")).unwrap_or_default()
}

impl Filter {
    /// The first block that can hold a wanted call. Fails if the trace ends before the ranges
    /// start.
    pub fn first_block(&self, trace: &Trace) -> Result<usize> {
        let start = |range: &Option<RangeInclusive<u64>>| range.as_ref().map_or(0, |r| *r.start());
        let (frame, call) = (start(&self.frames), start(&self.calls));
        check_frame(trace, frame)?;
        self.calls.as_ref().map(|_| check_call(trace, call)).transpose()?;
        Ok(trace.block_of_frame(frame).max(trace.block_of_call(call)))
    }

    #[inline]
    pub fn is_in_range(&self, call: &Call) -> bool {
        self.frames.as_ref().is_none_or(|frames| frames.contains(&call.frame))
            && self.calls.as_ref().is_none_or(|calls| calls.contains(&call.index))
    }

    /// Whether no later call can be in range.
    #[inline]
    pub fn is_past(&self, call: &Call) -> bool {
        self.frames.as_ref().is_some_and(|frames| call.frame > *frames.end())
            || self.calls.as_ref().is_some_and(|calls| call.index > *calls.end())
    }

    /// For each command, whether it is wanted.
    pub fn commands(&self, schema: &Schema) -> Result<Vec<bool>> {
        let mut wanted = vec![self.commands.is_empty(); schema.commands.len()];
        for name in &self.commands {
            let mut is_known = false;
            for (command, wanted) in schema.commands.iter().zip(&mut wanted) {
                if command.name == *name || command.name.split('.').any(|part| part == name) {
                    (*wanted, is_known) = (true, true);
                }
            }
            ensure!(is_known, "`{}` has no command or type named `{name}`", schema.api);
        }
        Ok(wanted)
    }

    /// Whether the record mentions a wanted object.
    pub fn mentions_object(
        &self,
        call: &Call,
        mentions: &Mentions,
        names: &mut Names,
    ) -> Result<bool> {
        if self.objects.is_empty() {
            return Ok(true);
        }
        let mut ids = Vec::new();
        mentions.each(call, |id, _| ids.push(id))?;
        for id in ids {
            // This finds an object that was made before the blocks being read.
            names.label(id)?;
            let is_meant = |wanted: &String| match names.get(id) {
                Some(object) => object.is_called(wanted, id, call.schema()),
                None => wanted.rsplit('#').next().and_then(|id| id.parse().ok()) == Some(id),
            };
            if self.objects.iter().any(is_meant) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
