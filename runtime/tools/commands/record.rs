//! `record`: running a program with capture on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use apic_record::{KEEP_RESULTS_VARIABLE, TRACE_VARIABLE, trace_paths};
use indicatif::HumanBytes;

use crate::progress::{say, with_caveats};
use crate::show::counted;
use crate::{Api, Trace};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Where the trace goes. If the file exists, a numbered one beside it is used
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep the bytes of readbacks and presented frames, not only their hashes
    #[arg(long)]
    keep_results: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

pub(crate) fn run<A: Api>(options: &Options, api: &A::RecordOptions) -> Result<ExitCode> {
    let output = &options.output;
    let absolute =
        writable(output).with_context(|| format!("cannot write {}", output.display()))?;
    let exists = |path: &PathBuf| path.symlink_metadata().is_ok();
    // A gap in the numbers gets filled first, so look a little beyond it.
    let taken = trace_paths(output).take_while(exists).count();
    let earlier: Vec<_> = trace_paths(output).take(taken + 1024).filter(exists).collect();

    let (name, arguments) = options.program.split_first().context("no program was given")?;
    let mut program = Command::new(name);
    program.args(arguments).env(TRACE_VARIABLE, absolute);
    if options.keep_results {
        program.env(KEEP_RESULTS_VARIABLE, "1");
    }
    A::prepare(api, &mut program)?;
    let status =
        system::run(&mut program).with_context(|| format!("cannot run {}", name.display()))?;

    let mut calls = 0;
    for path in trace_paths(output).take_while(exists).filter(|path| !earlier.contains(path)) {
        match Trace::open_as_recorded(&path).map(with_caveats) {
            Ok(trace) => {
                calls += trace.call_count();
                let (count, size) = (counted(trace.call_count(), "call"), HumanBytes(trace.size()));
                say(format_args!("recorded {count} to {} ({size})", path.display()));
            }
            Err(error) => say(format_args!("warning: {error:#}")),
        }
    }
    if calls == 0 {
        say(format_args!(
            "error: nothing was recorded: {} made no call through a capture layer. \
             Check that it is set up for capture, and that it passes on {TRACE_VARIABLE} \
             to any program that it starts",
            name.display()
        ));
        return Ok(status.max(1).into());
    }
    Ok(status.into())
}

/// The absolute path, once it is clear that a file can be made there.
fn writable(output: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(output)?;
    ensure!(absolute.is_file() || !absolute.exists(), "it is not a regular file");
    tempfile::tempfile_in(absolute.parent().unwrap_or(&absolute))?;
    Ok(absolute)
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::ExitStatusExt;
    use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

    static CHILD: AtomicI32 = AtomicI32::new(0);

    /// Runs a program to its end, and gives its status as a shell would.
    pub(super) fn run(program: &mut std::process::Command) -> std::io::Result<u8> {
        let mut child = program.spawn()?;
        CHILD.store(child.id() as i32, Relaxed);
        crate::supervise::catch_signals(pass_on);
        let status = child.wait()?;
        CHILD.store(0, Relaxed);
        if status.signal().is_some() {
            crate::progress::say(format_args!("the program ended by {status}"));
        }
        Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
    }

    /// Stays alive to say where the trace went. Ctrl-C reaches the program by itself.
    extern "C" fn pass_on(signal: i32) {
        // SAFETY: These calls are safe in a signal handler, and touch no memory.
        unsafe {
            let is_foreground = (0..3).any(|fd| libc::tcgetpgrp(fd) == libc::getpgrp());
            let child = CHILD.load(Relaxed);
            if child > 0 && !(signal == libc::SIGINT && is_foreground) {
                libc::kill(child, signal);
            }
        }
    }
}

#[cfg(not(unix))]
mod system {
    /// Runs a program to its end, and gives its status.
    pub(super) fn run(program: &mut std::process::Command) -> std::io::Result<u8> {
        Ok(program.status()?.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
    }
}
