//! The files of a description, and the lines and columns in them.

use std::fmt;
use std::ops::{Index, Range};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::{FileId, Span};

/// Every file of a description, in load order. Clones share the text.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<Arc<SourceFile>>,
}

impl SourceMap {
    pub fn add(&mut self, path: PathBuf, text: String) -> FileId {
        let id = FileId(self.files.len() as u32);
        self.files.push(Arc::new(SourceFile { path, text, index: OnceLock::new() }));
        id
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (FileId, &SourceFile)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), &**file))
    }

    /// A handle on a file that does not borrow the map.
    pub fn share(&self, id: FileId) -> Arc<SourceFile> {
        self.files[id.index()].clone()
    }

    /// The path of every file that was read, as a build script needs for `rerun-if-changed`.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path())
    }

    /// The text that `span` covers.
    pub fn text(&self, span: Span) -> &str {
        self[span.file].text.get(span.range()).unwrap_or_default()
    }

    /// Where `span` starts.
    pub fn location(&self, span: Span) -> Location<'_> {
        let file = &self[span.file];
        let Position { line, column } = file.position(span.start);
        Location { path: &file.path, line, column }
    }
}

impl Index<FileId> for SourceMap {
    type Output = SourceFile;

    fn index(&self, id: FileId) -> &SourceFile {
        &self.files[id.index()]
    }
}

/// One file's decoded text. A line ends at LF, CRLF or a lone CR.
#[derive(Debug)]
pub struct SourceFile {
    path: PathBuf,
    text: String,
    index: OnceLock<LineIndex>,
}

impl SourceFile {
    /// The path by which the file was first reached: relative if the root's path was.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line of a byte offset, from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.index().line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: u32) -> Position {
        let index = self.index();
        let offset = (offset as usize).min(self.text.len());
        let line = self.line(offset as u32) as usize;
        let start = index.line_starts[line - 1] as usize;
        let column = index.chars_before(&self.text, offset) - index.chars_before(&self.text, start);
        Position { line: line as u32, column: column as u32 + 1 }
    }

    /// The bytes of a line, counted from 1, without its line end. Empty past the last line.
    pub fn line_range(&self, line: u32) -> Range<usize> {
        let starts = &self.index().line_starts;
        let start_of =
            |line: u32| starts.get(line as usize).map_or(self.text.len(), |&s| s as usize);
        let start = start_of(line.saturating_sub(1));
        start..start + self.text[start..start_of(line)].trim_end_matches(['\r', '\n']).len()
    }

    fn index(&self) -> &LineIndex {
        self.index.get_or_init(|| LineIndex::new(&self.text))
    }
}

#[derive(Debug)]
struct LineIndex {
    line_starts: Vec<u32>,
    /// The characters before each block, so that a column costs little on however long a line.
    chars_before_block: Vec<u32>,
}

impl LineIndex {
    const BLOCK: usize = 128;

    fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let mut line_starts = vec![0];
        for (at, &byte) in bytes.iter().enumerate() {
            if byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n')) {
                line_starts.push(at as u32 + 1);
            }
        }
        let mut chars_before_block = vec![0];
        let mut total = 0;
        for block in bytes.chunks(Self::BLOCK) {
            total += count_chars(block) as u32;
            chars_before_block.push(total);
        }
        Self { line_starts, chars_before_block }
    }

    fn chars_before(&self, text: &str, offset: usize) -> usize {
        let block = offset / Self::BLOCK;
        let rest = &text.as_bytes()[block * Self::BLOCK..offset];
        self.chars_before_block[block] as usize + count_chars(rest)
    }
}

fn count_chars(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

/// A line and a column, both from 1. The column counts characters, and a tab is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A [`Position`] in a named file, displayed as `path:line:column`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub path: &'a Path,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.path.display(), self.line, self.column)
    }
}
