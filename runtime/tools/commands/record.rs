//! `record`: running a program with capture on.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use apic_record::format::{ABSENT, HIDDEN, LEFT_OUT, PROCESS, RUN};
use apic_record::{KEEP_RESULTS_VARIABLE, RUN_VARIABLE, TRACE_VARIABLE, trace_paths};
use indicatif::HumanBytes;

use crate::launch::{Launcher, code_of, signal_of, with_launcher};
use crate::progress::{say, with_caveats};
use crate::show::counted;
use crate::{Api, Exit, Trace};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Where the trace goes. If the file exists, a numbered one beside it is used
    #[arg(short, long, value_name = "FILE", default_value = "app.trace")]
    output: PathBuf,
    /// Keep the bytes of readbacks and presented frames, not only their hashes
    #[arg(long)]
    keep_results: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

pub(crate) fn run<A: Api>(options: &Options, api: &A::RecordOptions) -> Result<ExitCode> {
    with_launcher(|launcher| record::<A>(options, api, launcher)).map(ExitCode::from)
}

fn record<A: Api>(
    options: &Options,
    api: &A::RecordOptions,
    launcher: &mut Launcher,
) -> Result<u8> {
    let output = &options.output;
    let absolute =
        writable(output).with_context(|| format!("cannot write {}", output.display()))?;
    let run = Run::new(output);

    let (name, arguments) = options.program.split_first().context("no program was given")?;
    let mut program = Command::new(name);
    program.args(arguments).env(TRACE_VARIABLE, absolute).env(RUN_VARIABLE, &run.token);
    if options.keep_results {
        program.env(KEEP_RESULTS_VARIABLE, "1");
    }
    A::prepare(api, &mut program)?;
    let status =
        launcher.run(&mut program).with_context(|| format!("cannot run {}", name.display()))?;
    if signal_of(status).is_some() {
        say(format_args!("the program ended by {status}"));
    }
    let (status, has_survivors) = (code_of(status), launcher.has_survivors());

    let (mut calls, mut hidden, mut left_out) = (0, BTreeSet::new(), BTreeSet::new());
    for trace in run.conclude(launcher) {
        match trace.map(with_caveats) {
            Ok(trace) => {
                let path = trace.path();
                A::note_own(path);
                calls += trace.call_count();
                let lists = trace.notes().filter(|note| note.0 == HIDDEN);
                hidden.extend(lists.flat_map(|note| note.1.split(' ').map(str::to_owned)));
                trace.note(ABSENT).into_iter().for_each(warn_of_absent);
                left_out.extend(functions_left_out(&trace));
                let (count, size) = (counted(trace.call_count(), "call"), HumanBytes(trace.size()));
                say(format_args!("recorded {count} to {} ({size})", path.display()));
            }
            Err(error) => say(format_args!("warning: {error:#}")),
        }
    }
    left_out.iter().for_each(|functions| say(format_args!("note: {functions}")));
    if !hidden.is_empty() {
        let names = Vec::from_iter(hidden).join(", ");
        say(format_args!("these cannot be recorded, so the program was not shown them: {names}"));
    }
    if has_survivors {
        say(format_args!(
            "processes that the program started still run; their calls go to {} or beside it",
            output.display()
        ));
        launcher.outlast(status)?;
        run.conclude(launcher).for_each(drop);
    } else if calls == 0 && status != 0 {
        // Often a build that failed, of which the hint would only mislead.
        say(format_args!(
            "error: nothing was recorded: {} failed before any call reached the recorder",
            name.display()
        ));
    } else if calls == 0 {
        say(format_args!(
            "error: nothing was recorded: no call of {} reached the recorder. {}",
            name.display(),
            A::CAPTURE_HINT
        ));
        return Ok(1);
    }
    Ok(status)
}

/// A misspelt name in a description would otherwise only mean that calls are missing.
fn warn_of_absent(names: &str) {
    say(format_args!("warning: the library exports no function {}", listed(names.split(' '))));
}

/// Says which functions of the library the program may call unseen, if any.
pub(super) fn functions_left_out(trace: &Trace) -> Option<String> {
    let names = trace.notes().filter(|note| note.0 == LEFT_OUT).map(|note| note.1);
    let names = Some(listed(BTreeSet::from_iter(names))).filter(|names| !names.is_empty())?;
    Some(format!("the program may call functions that are not described, unrecorded: {names}"))
}

fn listed<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    const SHOWN: usize = 8;
    let names: Vec<_> = names.into_iter().map(|name| format!("`{name}`")).collect();
    let list = names[..names.len().min(SHOWN)].join(", ");
    if names.len() > SHOWN { format!("{list} and {} more", names.len() - SHOWN) } else { list }
}

/// The traces of one `record`, among those that others write under the same name.
struct Run<'a> {
    output: &'a Path,
    token: String,
    earlier: Vec<PathBuf>,
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

impl<'a> Run<'a> {
    fn new(output: &'a Path) -> Self {
        // A gap in the numbers gets filled first, so look a little beyond it.
        let taken = trace_paths(output).take_while(|it| exists(it)).count();
        let earlier = trace_paths(output).take(taken + 1024).filter(|it| exists(it)).collect();
        let token = format!("{:016x}", RandomState::new().hash_one(std::process::id()));
        Self { output, token, earlier }
    }

    /// Finishes the traces whose processes could not, and opens all.
    fn conclude(&self, launcher: &Launcher) -> impl Iterator<Item = Result<Trace>> {
        let paths: Vec<_> = trace_paths(self.output).take_while(|it| exists(it)).collect();
        let opened =
            paths.into_iter().filter(|it| !self.earlier.contains(it)).map(Trace::open_for_summary);
        let is_others = |trace: &Trace| trace.note(RUN).is_some_and(|token| token != self.token);
        opened.filter(move |trace| !trace.as_ref().is_ok_and(is_others)).map(|trace| {
            let trace = trace?;
            if trace.is_sealed() {
                return Ok(trace);
            }
            let status = trace.note(PROCESS).and_then(|id| launcher.status_of(id.parse().ok()?));
            let exit = status.and_then(|status| {
                signal_of(status).map(Exit::Signal).or(status.code().map(Exit::Status))
            });
            let path = trace.path().to_owned();
            drop(trace);
            if let Err(error) = crate::conclude(&path, exit) {
                say(format_args!("warning: {error:#}"));
            }
            Trace::open_as_recorded(path)
        })
    }
}

/// The absolute path, once it is clear that a file can be made there.
fn writable(output: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(output)?;
    ensure!(absolute.is_file() || !absolute.exists(), "it is not a regular file");
    tempfile::tempfile_in(absolute.parent().unwrap_or(&absolute))?;
    Ok(absolute)
}
