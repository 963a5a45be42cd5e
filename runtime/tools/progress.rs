//! Progress on a terminal, and messages on stderr.

use std::io::Write;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::show::printable;
use crate::{Ending, Trace};

/// A bar that shows only on a terminal, and goes away when it is dropped.
pub(crate) fn bar(verb: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta:>4}");
    let bar = ProgressBar::new(total).with_message(verb).with_finish(ProgressFinish::AndClear);
    bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// A bar for a command that prints as it goes. Lines on a terminal would run into it, and a program
/// at the end of a pipe may well print there too, so it shows only when the output goes to a file.
pub(crate) fn bar_beside_output(verb: &'static str, total: u64) -> ProgressBar {
    let is_to_file = std::path::Path::new("/dev/stdout").is_file();
    if is_to_file { bar(verb, total) } else { ProgressBar::hidden() }
}

/// Like a bar, for work of unknown length.
pub(crate) fn spinner() -> ProgressBar {
    ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear)
}

/// Moves a bar on, now and then.
#[inline]
pub(crate) fn tick(bar: &ProgressBar, position: u64) {
    if position.is_multiple_of(1024) {
        bar.set_position(position);
    }
}

/// Writes a line to stderr, which may be closed. The line may hold text from a trace.
pub fn say(message: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable(&message.to_string()));
}

/// Warns of whatever keeps the trace from being whole.
pub(crate) fn with_caveats(trace: Trace) -> Trace {
    trace.caveats().iter().for_each(|caveat| say(format_args!("warning: {caveat}")));
    damage(&trace).into_iter().for_each(|damage| say(format_args!("warning: {damage}")));
    trace
}

/// Says where the part of a damaged trace that can be read ends, and why.
pub(crate) fn damage(trace: &Trace) -> Option<String> {
    let Ending::Damaged(message) = trace.ending() else { return None };
    let (path, calls) = (trace.path().display(), trace.call_count());
    Some(format!("only the first {calls} calls of {path} can be read: {message}"))
}
