//! From generated lines back to the description's.
//!
//! While code is assembled, a line may end in marks that name where it came from. They pass through
//! the templates as text, and [`SourceMap::extract`] takes them out of the finished file.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::model::{Api, CallSiteId};
use crate::rust::text::one_line;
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
        let line = self.api.sources[span.file].line(span.start);
        [&self.files[span.file.index()], ":", &line.to_string()].concat()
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
        let mut mark = String::new();
        for place in self.chain(span, inlined_at) {
            mark.reserve(place.len() + 1);
            mark.push(MARK);
            mark.push_str(&place);
        }
        mark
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

/// A line's code, and the marks after it.
pub(super) fn split_mark(line: &str) -> (&str, &str) {
    line.split_at(memchr::memchr(MARK as u8, line.as_bytes()).unwrap_or(line.len()))
}

/// The origins of the lines of one generated file. It is kept beside it, as JSON in `FILE.rs.map`.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceMap {
    files: Vec<String>,
    runs: Vec<Run>,
}

/// A first and last generated line, and their places, innermost first: each a position in
/// [`SourceMap::files`] and a line.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Run(u32, u32, Vec<(usize, u32)>);

impl SourceMap {
    /// Separates rendered `text` into the file's contents and its map.
    pub fn extract(text: &str) -> (String, Self) {
        let (mut code, mut runs) = (String::with_capacity(text.len()), Vec::<Run>::new());
        let (mut files, mut previous) = (IndexSet::<_, FxBuildHasher>::default(), "");
        for (number, line) in (1..).zip(text.lines()) {
            let (line, mark) = split_mark(line);
            code.extend([line, "\n"]);
            match runs.last_mut() {
                _ if mark.is_empty() => {}
                Some(run) if mark == previous => run.1 = number,
                _ => {
                    let places = mark.split(MARK).filter_map(|place| {
                        let (file, line) = place.rsplit_once(':')?;
                        Some((files.insert_full(file).0, line.parse().ok()?))
                    });
                    runs.push(Run(number, number, places.collect()));
                }
            }
            previous = mark;
        }
        (code, Self { files: files.into_iter().map(String::from).collect(), runs })
    }

    /// The contents of the `.map` file.
    pub fn to_json(&self) -> String {
        // Numbers and strings always serialise.
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }

    /// Each `file.api:line` that generated `line` comes from: its own, then the calls that were
    /// expanded to bring it here. Empty for a line that the generator made up.
    pub fn locate(&self, line: u32) -> Vec<String> {
        let run = self.runs.get(self.runs.partition_point(|run| run.1 < line));
        let places = run.filter(|run| run.0 <= line).into_iter().flat_map(|run| &run.2);
        places
            .filter_map(|&(file, line)| Some(format!("{}:{line}", self.files.get(file)?)))
            .collect()
    }
}
