//! How a replay went, in numbers and in one line.

use std::fmt;

use super::{Crash, Finding};
use crate::show::counted;

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub calls: u64,
    /// Readbacks that were equal, or within the tolerance.
    pub matched: u64,
    /// How many of those needed the tolerance.
    pub tolerated: u64,
    pub mismatched: u64,
    pub first_mismatch: Option<Finding>,
    /// How many of the mismatches gave other bytes again in a second replay.
    pub unstable: u64,
    /// How many of the matched and mismatched were values that a call gave back, not bytes.
    pub results: u64,
    /// How many of the matched readbacks differed in bytes that vary, which were left out.
    pub partly_compared: u64,
    /// Readbacks that hold only varying bytes, or some and of which the trace has only a hash.
    pub not_compared: u64,
    /// Whether some of those could be compared in part, had the trace kept their bytes.
    pub needs_kept_bytes: bool,
    /// Returned pointers whose data the trace does not hold.
    pub unfollowed_results: u64,
    /// Presented frames whose pixels the trace does not hold.
    pub frames_not_compared: u64,
    /// How many errors the library raised, and how many the trace holds.
    pub errors: u64,
    pub recorded_errors: u64,
    /// Raised where the program met none, and recorded where the replay raised none.
    pub new_errors: u64,
    pub missing_errors: u64,
    /// Raised in a scope that the trace does not see end, so that it cannot say.
    pub unchecked_errors: u64,
    /// The library aborted the program for an error, and the same call has raised one again.
    pub has_fatal_error: bool,
    /// Whether a device was lost in the recorded run, and in the replay.
    pub lost: [bool; 2],
    pub loss_differs: bool,
    /// The recorded program crashed inside a call, and the replay did not.
    pub missing_crash: Option<Crash>,
    pub frames_saved: u64,
}

impl Report {
    /// Whether the run came back, as far as the trace tells. With `best_effort`, a readback that
    /// is different on every run is no objection, and nor is an end that may have been a kill.
    pub fn is_faithful(&self, best_effort: bool) -> bool {
        self.mismatched == if best_effort { self.unstable } else { 0 }
            && self.new_errors + self.missing_errors == 0
            && !self.loss_differs
            && self.missing_crash.is_none_or(|crash| best_effort && crash == Crash::Possible)
    }

    fn comparisons(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let compared = match (self.matched + self.mismatched - self.results, self.results) {
            (readbacks, 0) => counted(readbacks, "readback"),
            (0, results) => counted(results, "result"),
            (readbacks, results) => {
                format!("{} and {}", counted(results, "result"), counted(readbacks, "readback"))
            }
        };
        match &self.first_mismatch {
            Some(Finding { index, command, .. }) => {
                let is_mixed = (1..self.matched + self.mismatched).contains(&self.results);
                let (count, among) = (self.mismatched, if is_mixed { "among" } else { "of" });
                write!(
                    f,
                    "mismatch in {count} {among} {compared}, first at call {index} ({command})"
                )?;
            }
            None if self.matched == 0 && self.not_compared > 0 => write!(f, "nothing compared")?,
            None if self.matched == 0 => write!(f, "no readbacks to compare")?,
            None => write!(f, "{compared} matched")?,
        }
        counts(f, &[(self.unstable, "unstable"), (self.tolerated, "within the tolerance")])?;
        counts(f, &[(self.partly_compared, "apart from varying bytes")])?;
        if self.not_compared > 0 {
            let hint = if self.needs_kept_bytes { " (that needs --keep-results)" } else { "" };
            write!(f, "; {} with varying bytes not compared{hint}", self.not_compared)?;
        }
        if self.unfollowed_results > 0 {
            let count = counted(self.unfollowed_results, "returned pointer");
            write!(f, "; the data behind {count} not compared")?;
        }
        if self.frames_not_compared > 0 {
            write!(f, "; {} not compared", counted(self.frames_not_compared, "frame"))?;
        }
        Ok(())
    }
}

fn counts(f: &mut fmt::Formatter<'_>, counts: &[(u64, &str)]) -> fmt::Result {
    let mut counts = counts.iter().filter(|(count, _)| *count > 0);
    counts.try_for_each(|(count, what)| write!(f, ", {count} {what}"))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "replayed {}: ", counted(self.calls, "call"))?;
        self.comparisons(f)?;
        if self.errors + self.recorded_errors > 0 {
            let raised = counted(self.errors, "error");
            write!(f, "; {raised} raised, {} recorded", self.recorded_errors)?;
            let unchecked = (self.unchecked_errors, "in a scope that never ends");
            counts(f, &[(self.new_errors, "new"), (self.missing_errors, "missing"), unchecked])?;
        }
        if self.has_fatal_error {
            write!(f, "; the error for which the library aborted the program recurred")?;
        }
        match self.lost {
            [true, true] if self.loss_differs => write!(f, "; a device was lost in another way")?,
            [true, true] => write!(f, "; a device was lost, as recorded")?,
            [true, false] => write!(f, "; the recorded loss of a device did not recur")?,
            [false, true] if self.loss_differs => write!(f, "; a device was lost, unlike before")?,
            [false, _] => {}
        }
        match self.missing_crash {
            Some(Crash::Certain) => write!(f, "; the recorded crash did not recur")?,
            Some(Crash::Possible) => write!(f, "; if the library crashed, that did not recur")?,
            Some(Crash::AtError) => {
                write!(f, "; the recorded program died in a call that raises an error")?
            }
            None => {}
        }
        if self.frames_saved > 0 {
            write!(f, "; {} saved", counted(self.frames_saved, "image"))?;
        }
        Ok(())
    }
}
