//! `dump`: listing calls.

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;
use serde_json::json;

use super::Format;
use super::filter::Filter;
use crate::mentions::Mentions;
use crate::progress::{bar_beside_output, say, tick, with_caveats};
use crate::schema::{Role, Schema};
use crate::show::text::Written;
use crate::show::{self, Parts, Shown};
use crate::{Api, Call, Names, Trace};

/// How much of the listing may be held back while an early call waits for its outcome.
const MAX_HELD_LINES: usize = 20_000;

/// Deeper nesting is not indented further.
const MAX_INDENT: usize = 16;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// `json` prints one object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show long text, data and lists whole, and fields that are null
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    filter: Filter,
}

pub(crate) fn run<A: Api>(options: &Options) -> Result<()> {
    let trace = with_caveats(A::open_to_show(&options.file)?);
    let mut listing =
        Listing { out: BufWriter::new(io::stdout().lock()), held: VecDeque::new(), written: 0 };
    let listed = list(&trace, options, &mut listing);
    // What was read before an error is still worth showing.
    listing.release(0)?;
    listing.out.flush()?;
    if listed.is_ok() && listing.written == 0 && trace.call_count() > 0 {
        say("warning: no call matches the filters");
    }
    listed
}

fn list(trace: &Trace, options: &Options, listing: &mut Listing) -> Result<()> {
    let filter = &options.filter;
    let (first_block, wanted) = (filter.first_block(trace)?, filter.commands(trace.schema())?);
    let progress = bar_beside_output("listing", trace.call_count());
    let mentions = Mentions::new(trace.schema());
    let mut names = Names::new(trace, first_block);
    let mut nesting = Nesting::new(trace.schema());
    let mut calls = trace.calls_in(first_block..usize::MAX);
    while let Some(call) = calls.next_call()? {
        if filter.is_past(&call) && listing.held.is_empty() {
            break;
        }
        tick(&progress, call.index);
        let created = names.observe_creation(&call)?.first().map(|(id, _)| *id);
        let depth = nesting.depth(&call, created);
        if filter.is_in_range(&call) && wanted[usize::from(call.command)] {
            let is_wanted = filter.mentions_object(&call, &mentions, &mut names)?;
            let shown = &mut Shown { call: &call, names: &mut names, full: options.full };
            if call.is_outcome {
                listing.add_outcome(shown, &Parts::of(&call)?, is_wanted, options.format)?;
            } else if is_wanted || call.definition().outcome.is_some() {
                let line = Line::new(shown, &Parts::of(&call)?, depth, is_wanted, options.format)?;
                listing.held.push_back(line);
            }
            listing.release(MAX_HELD_LINES)?;
        }
        names.observe_drop(&call);
    }
    Ok(())
}

/// How deep each object's calls are in passes and debug groups.
struct Nesting {
    depths: HashMap<u64, usize>,
    /// By command, the depth of a receiver that was created before the listing began.
    base: Vec<usize>,
}

impl Nesting {
    fn new(schema: &Schema) -> Self {
        let mut is_scope = vec![false; schema.types.len()];
        let scopes = schema.commands.iter().filter(|command| command.is(Role::Scope));
        for ty in scopes.filter_map(|command| command.result_handle(schema)) {
            is_scope[ty.0 as usize] = true;
        }
        let receivers = schema.commands.iter().map(|command| command.receiver.as_ref());
        let base =
            receivers.map(|this| this.is_some_and(|this| is_scope[this.ty.0 as usize]).into());
        Self { depths: HashMap::default(), base: base.collect() }
    }

    fn depth(&mut self, call: &Call, created: Option<u64>) -> usize {
        let base = self.base[usize::from(call.command)];
        let mut depth = self.depths.get(&call.receiver).copied().unwrap_or(base);
        for role in &call.definition().roles {
            match role {
                Role::Scope => self.depths.extend(created.map(|scope| (scope, depth + 1))),
                _ if call.is_outcome => {}
                Role::PushGroup => _ = self.depths.insert(call.receiver, depth + 1),
                Role::PopGroup => {
                    depth = depth.saturating_sub(1).max(base);
                    self.depths.insert(call.receiver, depth);
                }
                Role::Drop => _ = self.depths.remove(&call.receiver),
                _ => {}
            }
        }
        depth + usize::from(call.depth)
    }
}

struct Line {
    index: u64,
    is_wanted: bool,
    awaits_outcome: bool,
    body: Body,
}

enum Body {
    Text { margin: String, written: Written, thread: u32, stack: String },
    Json(serde_json::Value),
}

impl Line {
    fn new<'a>(
        shown: &mut Shown<'_, 'a, '_>,
        parts: &Parts<'a>,
        depth: usize,
        is_wanted: bool,
        format: Format,
    ) -> Result<Self> {
        let Call { index, frame, thread, is_outcome, .. } = *shown.call;
        let command = shown.call.definition();
        let (stack, depth_shown) = (shown.call.stack()?, if shown.full { usize::MAX } else { 1 });
        let body = match format {
            Format::Text => Body::Text {
                margin: format!("{index:>7} f{frame:<4} {}", "  ".repeat(depth.min(MAX_INDENT))),
                written: shown.written(parts)?,
                thread,
                stack: stack
                    .into_iter()
                    .flat_map(str::lines)
                    .take(depth_shown)
                    .map(|it| format!("  // from {}", show::printable(it)))
                    .collect(),
            },
            Format::Json => {
                let mut object = json!({ "index": index, "frame": frame, "thread": thread });
                object["command"] = command.name.as_str().into();
                object[if is_outcome { "outputs" } else { "args" }] = shown.named_json(parts)?;
                object["result"] = shown.result_json(parts)?;
                if let Some(stack) = stack {
                    object["stack"] = stack.into();
                }
                Body::Json(object)
            }
        };
        Ok(Self {
            index,
            is_wanted,
            awaits_outcome: command.outcome.is_some() && !is_outcome,
            body,
        })
    }

    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        match &self.body {
            Body::Json(object) => writeln!(out, "{}", show::json::line(object)),
            Body::Text { margin, written, thread, stack } => {
                write!(out, "{margin}{written}{stack}")?;
                if self.awaits_outcome {
                    write!(out, "  // had not returned")?;
                }
                if *thread > 1 { writeln!(out, "  // thread {thread}") } else { writeln!(out) }
            }
        }
    }
}

/// Lines on their way out. A call and its outcome share one line, in the call's place.
struct Listing {
    out: BufWriter<io::StdoutLock<'static>>,
    held: VecDeque<Line>,
    written: u64,
}

impl Listing {
    fn add_outcome<'a>(
        &mut self,
        shown: &mut Shown<'_, 'a, '_>,
        parts: &Parts<'a>,
        is_wanted: bool,
        format: Format,
    ) -> Result<()> {
        let index = shown.call.index;
        let Some(line) = self.held.iter_mut().rfind(|line| line.index == index) else {
            self.held.push_back(Line::new(shown, parts, 0, is_wanted, format)?);
            return Ok(());
        };
        line.awaits_outcome = false;
        line.is_wanted |= is_wanted;
        match &mut line.body {
            Body::Json(object) => {
                object["result"] = shown.result_json(parts)?;
                object["outputs"] = shown.named_json(parts)?;
            }
            Body::Text { written, .. } => shown.complete(written, parts)?,
        }
        Ok(())
    }

    /// Writes the lines that are ready, and as many others as it takes to hold only `room`.
    fn release(&mut self, room: usize) -> io::Result<()> {
        let mut excess = self.held.len().saturating_sub(room);
        while let Some(line) = self.held.pop_front_if(|line| excess > 0 || !line.awaits_outcome) {
            excess = excess.saturating_sub(1);
            if line.is_wanted {
                line.write(&mut self.out)?;
                self.written += 1;
            }
        }
        Ok(())
    }
}
