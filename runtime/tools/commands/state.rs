//! `state`: the model after a call, and the history of an object.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::Format;
use super::filter::check_call;
use super::history::History;
use crate::model::Run;
use crate::progress::{bar, bar_beside_output, say, tick, with_caveats};
use crate::show::{self, counted};
use crate::{Api, Names};

/// How many failures of the model are told in full.
const MAX_FAILURES: u64 = 3;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// Show the state just after this call [default: the last]
    #[arg(long, value_name = "CALL")]
    pub at: Option<u64>,
    /// Show one object, given by label, by id or as dumps name it, with its history
    #[arg(long, value_name = "OBJECT")]
    object: Option<String>,
    /// `json` prints one object
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Show long text whole, and fields that are null
    #[arg(long)]
    pub full: bool,
}

pub(crate) fn run<A: Api>(options: &Options) -> Result<()> {
    let trace = with_caveats(A::open(&options.file)?);
    options.at.map(|at| check_call(&trace, at)).transpose()?;
    let last = options.at.unwrap_or(u64::MAX);
    let out = &mut BufWriter::new(io::stdout().lock());
    let history = options.object.as_deref().map(|it| History::new::<A>(&trace, it, options));
    let mut history = history.transpose()?;
    let new_bar = if history.is_some() { bar_beside_output } else { bar };
    let progress = new_bar("running", last.min(trace.call_count()));
    let (mut model, mut names) = (Run::new(A::model)?, Names::new(&trace, 0));
    let (mut calls, mut failures, mut awaits_outcome) = (trace.calls(), 0, false);
    while let Some(call) = calls.next_call()? {
        if call.index == last {
            awaits_outcome = !call.is_outcome && call.definition().outcome.is_some();
        } else if call.index > last && !awaits_outcome {
            break;
        }
        tick(&progress, call.index);
        if let Err(error) = model.step(&call) {
            failures += 1;
            if failures <= MAX_FAILURES {
                progress
                    .suspend(|| say(format_args!("warning: the body of {call} fails: {error}")));
            }
        }
        let created: Vec<_> = names.observe_creation(&call)?.iter().map(|(id, _)| *id).collect();
        if let Some(history) = &mut history {
            history.observe(&call, &created, model.effects(), &mut names, out)?;
        }
        names.observe_drop(&call);
    }
    drop(progress);
    if failures > MAX_FAILURES {
        say(format_args!("warning: the bodies of {} fail in all", counted(failures, "call")));
    }
    let state = match &history {
        Some(history) => model.json_of(&history.ids()),
        None => model.json(),
    };
    match (history, options.format) {
        (Some(history), _) => history.finish(&state, &names, out)?,
        (None, Format::Json) => writeln!(out, "{}", show::json::line(&state))?,
        (None, Format::Text) => {
            let text = show::state::globals(&state, options.full, |id| names.name(id));
            if text.is_empty() {
                say("the state is empty here; choose an earlier call with --at");
            }
            out.write_all(text.as_bytes())?;
        }
    }
    Ok(out.flush()?)
}
