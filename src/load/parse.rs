//! Parses many files, on two threads if they are large enough to gain from it.

use std::sync::Mutex;

use crate::diagnostic::Diagnostic;
use crate::source::FileId;
use crate::stack::side_by_side;
use crate::syntax::{self, Bump, ast};

/// Less text than this is parsed in about the time that it takes to start a thread.
const WORTH_A_THREAD: usize = 64 << 10;

pub struct Unparsed<'a> {
    pub id: FileId,
    pub text: &'a str,
    /// Where its tree goes.
    pub nodes: &'a mut Bump,
}

pub struct Parsed<'a> {
    pub tree: ast::File<'a>,
    pub errors: Vec<Diagnostic>,
}

/// The results are in the order of their ids, whichever thread made each.
pub fn parse_all(files: Vec<Unparsed<'_>>) -> Vec<Parsed<'_>> {
    let bytes: usize = files.iter().map(|file| file.text.len()).sum();
    if files.len() == 1 || bytes < WORTH_A_THREAD {
        return files.into_iter().map(parse).collect();
    }
    let waiting = Mutex::new(files.into_iter());
    let work = || Vec::from_iter(std::iter::from_fn(|| waiting.lock().ok()?.next()).map(parse));
    let (mut all, others) = side_by_side(work, work);
    all.extend(others);
    all.sort_by_key(|parsed| parsed.tree.id.index());
    all
}

fn parse(Unparsed { id, text, nodes }: Unparsed<'_>) -> Parsed<'_> {
    let mut errors = Vec::new();
    let tree = syntax::parse(nodes, id, text, &mut errors);
    Parsed { tree, errors }
}
