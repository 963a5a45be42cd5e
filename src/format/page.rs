//! The output, line by line, and the padding that lines up its columns.

use rustc_hash::FxHashMap;
use unicode_width::UnicodeWidthStr;

/// A place in a line that lines up with the same place in its neighbours.
#[derive(Clone, Copy)]
pub enum Column {
    Name,
    Value,
    Comment,
}

/// The members of one list, which line up until a blank line parts them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Table(usize);

#[derive(Default)]
struct Line {
    start: usize,
    indent: usize,
    /// Its table, and how many blank lines came before.
    section: Option<(Table, usize)>,
    stops: [Option<Stop>; 3],
}

#[derive(Clone, Copy)]
struct Stop {
    offset: usize,
    padding: usize,
}

pub struct Page {
    text: String,
    line_end: &'static str,
    finished: Vec<Line>,
    line: Line,
    blank_lines: usize,
    tables: usize,
}

impl Page {
    /// An empty page with the line end that `source` has most of.
    pub fn like(source: &str) -> Self {
        let bytes = source.as_bytes();
        let count = |byte| memchr::memchr_iter(byte, bytes).count();
        let pairs = memchr::memmem::find_iter(bytes, "\r\n").count();
        let ends = [(count(b'\r') - pairs, "\r"), (pairs, "\r\n"), (count(b'\n') - pairs, "\n")];
        Self {
            text: String::with_capacity(source.len()),
            line_end: ends.into_iter().max_by_key(|end| end.0).map_or("\n", |end| end.1),
            finished: Vec::new(),
            line: Line::default(),
            blank_lines: 0,
            tables: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    /// The indentation of the line being written.
    pub fn indent(&self) -> usize {
        self.line.indent
    }

    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Adds a string or a comment, after whose line breaks nothing lines up.
    pub fn push_lines(&mut self, text: &str) {
        self.push(text);
        if let Some(last) = memchr::memrchr2(b'\n', b'\r', text.as_bytes()) {
            self.start_line(self.text.len() - text.len() + last + 1, self.line.indent);
        }
    }

    pub fn break_line(&mut self, indent: usize, leaves_blank: bool) {
        if !self.is_empty() {
            self.text.push_str(self.line_end);
            if leaves_blank {
                self.start_line(self.text.len(), 0);
                self.text.push_str(self.line_end);
                self.blank_lines += 1;
            }
        }
        self.start_line(self.text.len(), indent);
        self.text.extend(std::iter::repeat_n(' ', indent));
    }

    fn start_line(&mut self, start: usize, indent: usize) {
        let next = Line { start, indent, ..Line::default() };
        self.finished.push(std::mem::replace(&mut self.line, next));
    }

    pub fn new_table(&mut self) -> Table {
        self.tables += 1;
        Table(self.tables)
    }

    /// Makes the current line a row of `table`.
    pub fn join(&mut self, table: Table) {
        self.line.section = Some((table, self.blank_lines));
    }

    /// Puts what comes next in `column`, if this line is a row of `table`.
    pub fn align(&mut self, table: Table, column: Column) {
        if self.line.section.is_some_and(|(own, _)| own == table) {
            self.stop(column);
        }
    }

    pub fn line_number(&self) -> usize {
        self.finished.len()
    }

    /// Takes a line out of `column`, if what stands there has run on to the next.
    pub fn unalign_if_ended(&mut self, line: usize, column: Column) {
        if let Some(line) = self.finished.get_mut(line) {
            line.stops[column as usize] = None;
        }
    }

    /// Marks where the comment that ends this line starts.
    pub fn align_comment(&mut self) {
        self.stop(Column::Comment);
    }

    fn stop(&mut self, column: Column) {
        self.line.stops[column as usize] = Some(Stop { offset: self.text.len(), padding: 0 });
    }

    pub fn finish(mut self) -> String {
        self.break_line(0, false);
        self.pad_tables(Column::Name);
        self.pad_tables(Column::Value);
        self.pad_comments();
        let (mut padded, mut copied) = (String::with_capacity(self.text.len() * 9 / 8), 0);
        for stop in self.finished.iter().flat_map(|line| line.stops).flatten() {
            padded.push_str(&self.text[copied..stop.offset]);
            padded.extend(std::iter::repeat_n(' ', stop.padding));
            copied = stop.offset;
        }
        padded + &self.text[copied..]
    }

    fn pad_tables(&mut self, column: Column) {
        let mut widest = FxHashMap::default();
        for line in &self.finished {
            if let Some(width) = line.width(&self.text, column) {
                let widest = widest.entry(line.section).or_insert(0);
                *widest = width.max(*widest);
            }
        }
        for line in self.finished.iter_mut().filter(|line| line.has(column)) {
            line.pad(&self.text, column, widest[&line.section]);
        }
    }

    /// Comments line up on adjacent lines of one indentation.
    fn pad_comments(&mut self) {
        let column = Column::Comment;
        let is_run = |a: &Line, b: &Line| a.has(column) && b.has(column) && a.indent == b.indent;
        for run in self.finished.chunk_by_mut(is_run) {
            if let Some(widest) = run.iter().filter_map(|line| line.width(&self.text, column)).max()
            {
                run.iter_mut().for_each(|line| line.pad(&self.text, column, widest));
            }
        }
    }
}

impl Line {
    fn has(&self, column: Column) -> bool {
        self.stops[column as usize].is_some()
    }

    /// How wide the line is in front of `column`, with the padding of earlier columns.
    fn width(&self, text: &str, column: Column) -> Option<usize> {
        let before = &text[self.start..self.stops[column as usize]?.offset];
        let earlier = self.stops[..column as usize].iter().flatten().map(|stop| stop.padding);
        Some(if before.is_ascii() { before.len() } else { before.width() } + earlier.sum::<usize>())
    }

    fn pad(&mut self, text: &str, column: Column, to: usize) {
        if let Some((width, stop)) =
            self.width(text, column).zip(self.stops[column as usize].as_mut())
        {
            stop.padding = to - width;
        }
    }
}
