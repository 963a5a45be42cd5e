//! What any API needs to write a trace out as a program that stands alone.

mod identifiers;
mod project;
pub mod rust;

use anyhow::{Context, Result};
pub use identifiers::Identifiers;
pub use project::Project;

use crate::progress::{bar, tick};
use crate::show::printable;
use crate::{Call, Names, Trace};

/// Shows `visit` every call and outcome, with the labels of the objects that are alive at it.
pub fn walk(trace: &Trace, mut visit: impl FnMut(&Call, &mut Names) -> Result<()>) -> Result<()> {
    let progress = bar("exporting", trace.call_count());
    let (mut names, mut calls) = (Names::new(trace, 0), trace.calls());
    while let Some(call) = calls.next_call()? {
        tick(&progress, call.index);
        names.observe_creation(&call)?;
        visit(&call, &mut names).with_context(|| format!("cannot export {call}"))?;
        names.observe_drop(&call);
    }
    Ok(())
}

/// A stranger's text as the lines of a `//` comment, broken between words at `width` characters.
pub fn comment_lines(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for word in text.split_whitespace() {
        // In C, a backslash or its trigraph would join the next line to the comment.
        let word = printable(word).replace("??/", "?? /");
        let word = if word.ends_with('\\') { word + "." } else { word };
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < width => {
                line.extend([" ", &word]);
            }
            _ => lines.push(word),
        }
    }
    lines
}
