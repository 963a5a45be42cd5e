//! Choosing calls by frame, index, command and object.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};

use crate::schema::Schema;
use crate::show::{Parts, counted};
use crate::{Call, Names, Trace, Value};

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
fn parse_range(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let range = first.parse()?..=if last.is_empty() { u64::MAX } else { last.parse()? };
    ensure!(!range.is_empty(), "the range ends before it starts");
    Ok(range)
}

impl Filter {
    /// The first block that can hold a wanted call. Fails if the trace ends before the ranges start.
    pub fn first_block(&self, trace: &Trace) -> Result<usize> {
        let start = |range: &Option<RangeInclusive<u64>>| range.as_ref().map_or(0, |r| *r.start());
        let (frame, call) = (start(&self.frames), start(&self.calls));
        let (frames, calls) = (trace.frame_count(), trace.call_count());
        // Reading a damaged trace ends in an error that says more.
        if !matches!(trace.ending(), crate::Ending::Damaged(_)) {
            ensure!(
                frame <= frames,
                "there is no frame {frame}: the trace has {}",
                counted(frames, "frame")
            );
            ensure!(
                call < calls.max(1),
                "there is no call {call}: the trace has {}",
                counted(calls, "call")
            );
        }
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

    pub fn has_objects(&self) -> bool {
        !self.objects.is_empty()
    }

    /// Whether the record mentions a wanted object.
    pub fn mentions_object(&self, call: &Call, parts: &Parts, names: &mut Names) -> Result<bool> {
        if self.objects.is_empty() {
            return Ok(true);
        }
        let mut ids = vec![call.receiver];
        for (field, value) in parts.named.iter().chain(&parts.result) {
            value.walk(call.schema(), field.ty, &mut |_, value| {
                if let Value::Handle(id) = value {
                    ids.push(*id);
                }
            });
        }
        for id in ids.into_iter().filter(|id| *id != 0) {
            let label = names.label(id)?;
            let is_it = |wanted: &String| {
                let number = wanted.rsplit('#').next().and_then(|digits| digits.parse().ok());
                label.as_deref() == Some(wanted) || number == Some(id)
            };
            if self.objects.iter().any(is_it) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
