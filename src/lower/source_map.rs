//! From generated lines back to the description's.
//!
//! While code is assembled, a line may end in marks that name where it came from. They pass through
//! the templates as text, and [`SourceMap::extract`] takes them out of the finished file.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::generate::text::one_line;
use crate::model::{Api, CallSiteId};
use crate::source::{FileId, Span, normalize};

/// Stands before each place. Literals and comments never hold a control character.
const MARK: char = '\u{1}';

/// Names a span as `file.api:line`, the same wherever the description is kept.
pub struct Places<'a> {
    api: &'a Api,
    files: Vec<String>,
}

impl<'a> Places<'a> {
    pub fn new(api: &'a Api) -> Self {
        let absolute =
            |path| normalize(&std::path::absolute(path).unwrap_or_else(|_| PathBuf::from(path)));
        let root = api.sources.iter().find(|(id, _)| *id == FileId::ROOT);
        let root = root.map(|(_, file)| absolute(file.path())).unwrap_or_default();
        let files = api.sources.paths().map(|path| relative(&absolute(path), &root)).collect();
        Self { api, files }
    }

    /// Where `span` starts.
    pub fn name(&self, span: Span) -> String {
        format!("{}:{}", self.files[span.file.index()], self.api.sources.location(span).line)
    }

    /// Where `span` is, and then each call that was expanded to bring it here.
    pub fn chain(
        &self,
        span: Span,
        inlined_at: Option<CallSiteId>,
    ) -> impl Iterator<Item = String> {
        let calls = self.api.call_chain(inlined_at).map(|call| call.span);
        std::iter::once(span).chain(calls).map(|span| self.name(span))
    }

    /// What to put at the end of a generated line that comes from `span`.
    pub fn mark(&self, span: Span, inlined_at: Option<CallSiteId>) -> String {
        self.chain(span, inlined_at).map(|place| format!("{MARK}{place}")).collect()
    }
}

/// `file` as seen from the folder of `root`. One that lies far away keeps only its name, since the
/// way there would describe this machine.
fn relative(file: &Path, root: &Path) -> String {
    let near = root.ancestors().skip(1).take(3).enumerate();
    let found =
        near.filter(|(_, folder)| folder.parent().is_some() || Some(*folder) == root.parent());
    let mut found = found.filter_map(|(up, folder)| Some((up, file.strip_prefix(folder).ok()?)));
    let (up, rest) = found.next().unwrap_or((0, file.file_name().map_or(file, Path::new)));
    let parts = std::iter::repeat_n(Component::ParentDir, up).chain(rest.components());
    one_line(&parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/"))
}

/// Puts `mark` at the end of the first line of `text`.
pub(super) fn marked(mut text: String, mark: &str) -> String {
    text.insert_str(text.find('\n').unwrap_or(text.len()), mark);
    text
}

/// Indents `text` by its brackets, from `depth` levels, and gives each line without a mark that of
/// the statement that it belongs to.
pub(super) fn lay_out(text: &str, depth: usize) -> String {
    let mut laid_out = String::with_capacity(text.len() * 2);
    let (mut open, mut current) = (Vec::new(), "");
    for line in text.lines() {
        let (code, mark) = line.split_at(line.find(MARK).unwrap_or(line.len()));
        let continues = code.starts_with("&& ") || code.starts_with("|| ");
        if code.starts_with(['}', ')', ']']) {
            current = open.pop().unwrap_or(current);
        }
        if !mark.is_empty() {
            current = mark;
        }
        laid_out.extend(std::iter::repeat_n("    ", depth + open.len() + usize::from(continues)));
        laid_out.extend([code, current, "\n"]);
        if code.ends_with(['{', '(', '[']) && !code.starts_with("//") {
            open.push(current);
        }
    }
    laid_out
}

/// The origins of the lines of one generated file. It is kept beside it, as JSON in `FILE.rs.map`.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceMap {
    /// The first and last generated line of each run, and its places, innermost first.
    runs: Vec<(u32, u32, Vec<String>)>,
}

impl SourceMap {
    /// Separates rendered `text` into the file's contents and its map.
    pub fn extract(text: &str) -> (String, Self) {
        let (mut code, mut map) = (String::with_capacity(text.len()), Self::default());
        let mut previous = None;
        for (number, line) in (1..).zip(text.lines()) {
            let (line, mark) = line.split_once(MARK).map_or((line, None), |(a, b)| (a, Some(b)));
            code.extend([line, "\n"]);
            match (mark, map.runs.last_mut()) {
                (Some(_), Some(run)) if mark == previous => run.1 = number,
                (Some(mark), _) => {
                    map.runs.push((number, number, mark.split(MARK).map(String::from).collect()));
                }
                (None, _) => {}
            }
            previous = mark;
        }
        (code, map)
    }

    /// The contents of the `.map` file.
    pub fn to_json(&self) -> String {
        // Numbers and strings always serialise.
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }

    /// Each `file.api:line` that generated `line` comes from: its own, then the calls that were
    /// expanded to bring it here. Empty for a line that the generator made up.
    pub fn locate(&self, line: u32) -> &[String] {
        let run = self.runs.get(self.runs.partition_point(|run| run.1 < line));
        run.filter(|run| run.0 <= line).map_or(&[], |run| &run.2)
    }
}
