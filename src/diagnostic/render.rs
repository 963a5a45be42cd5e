//! Diagnostics as text, drawn by ariadne, and as JSON.

use std::fmt;
use std::io::{self, Write};
use std::ops::Range;

use ariadne::{Color, Config, Fmt, Report, ReportKind, Source};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{Diagnostic, Severity};
use crate::source::{FileId, SourceMap, Span};

/// A longer line is named and not shown, so that many errors on it do not each repeat it.
const LONGEST_SHOWN_LINE: usize = 500;

/// A label this close to the primary one is drawn in the same excerpt.
const NEARBY_LINES: u32 = 6;

/// A file, and which excerpt of it. ariadne gives each a heading with its own location.
type Excerpt = (FileId, usize);

/// Shows the diagnostics of one source map.
pub struct Renderer<'a> {
    sources: &'a SourceMap,
    color: bool,
    shown: FxHashMap<FileId, Source>,
}

impl<'a> Renderer<'a> {
    pub fn new(sources: &'a SourceMap, color: bool) -> Self {
        Self { sources, color, shown: FxHashMap::default() }
    }

    /// All of `diagnostics` as text.
    pub fn render(&mut self, diagnostics: &[Diagnostic]) -> String {
        let mut text = Vec::new();
        // Writing to memory cannot fail.
        _ = diagnostics.iter().try_for_each(|diagnostic| self.write_text(diagnostic, &mut text));
        String::from_utf8_lossy(&text).into_owned()
    }

    /// The message, the source under it, and a blank line.
    pub fn write_text(&mut self, diagnostic: &Diagnostic, out: &mut dyn Write) -> io::Result<()> {
        let color = match diagnostic.severity {
            Severity::Error => Color::Red,
            Severity::Warning => Color::Yellow,
        };
        let heading = format!("{}[{}]", diagnostic.severity.name(), diagnostic.code);
        writeln!(
            out,
            "{}: {}",
            heading.fg(self.color.then_some(color)),
            printable(&diagnostic.message)
        )?;

        let primary = (diagnostic.span, diagnostic.primary.as_deref().unwrap_or("here"), color);
        let related =
            diagnostic.labels.iter().map(|label| (label.span, label.message.as_str(), Color::Blue));
        let labels: Vec<_> = std::iter::once(primary).chain(related).collect();
        if labels.iter().all(|&(span, ..)| self.can_show(span)) {
            self.write_excerpts(&labels, out)?;
        } else {
            for (position, (span, message, _)) in labels.into_iter().enumerate() {
                let location = printable(&self.sources.location(span).to_string());
                match position {
                    0 if diagnostic.primary.is_none() => writeln!(out, "  --> {location}")?,
                    _ => writeln!(out, "  --> {location}: {}", printable(message))?,
                }
            }
        }
        for note in &diagnostic.notes {
            writeln!(out, "  = note: {}", printable(note))?;
        }
        if let Some(help) = &diagnostic.help {
            writeln!(out, "  = help: {}", printable(help))?;
        }
        writeln!(out)
    }

    /// One JSON object on one line.
    pub fn write_json(&self, diagnostic: &Diagnostic, out: &mut dyn Write) -> io::Result<()> {
        let mut object = self.place(diagnostic.span, &diagnostic.message);
        object["severity"] = diagnostic.severity.name().into();
        object["code"] = diagnostic.code.0.into();
        object["label"] = diagnostic.primary.as_deref().into();
        object["related"] =
            diagnostic.labels.iter().map(|label| self.place(label.span, &label.message)).collect();
        object["notes"] = diagnostic.notes.as_slice().into();
        object["help"] = diagnostic.help.as_deref().into();
        writeln!(out, "{object}")
    }

    fn place(&self, span: Span, message: &str) -> Value {
        let start = self.sources.location(span);
        let end = self.sources[span.file].position(span.end);
        json!({
            "message": message,
            "file": start.path.to_string_lossy(),
            "line": start.line,
            "column": start.column,
            "end_line": end.line,
            "end_column": end.column,
        })
    }

    fn can_show(&self, span: Span) -> bool {
        let file = &self.sources[span.file];
        (1..=LONGEST_SHOWN_LINE).contains(&file.line_range(file.position(span.start).line).len())
    }

    /// The first label is the primary one.
    fn write_excerpts(
        &mut self,
        labels: &[(Span, &str, Color)],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let primary = labels[0].0;
        let primary_line = self.sources.location(primary).line;
        let mut placed = Vec::new();
        for (position, &(span, message, color)) in labels.iter().enumerate() {
            let line = self.sources.location(span).line;
            let is_near = span.file == primary.file && line.abs_diff(primary_line) <= NEARBY_LINES;
            let excerpt = if is_near { 0 } else { position };
            placed.push((excerpt, line, span.file, self.characters(span), message, color));
        }
        let config = Config::default().with_color(self.color);
        let mut report = Report::build(ReportKind::Error, ((primary.file, 0), placed[0].3.clone()))
            .with_config(config);
        placed.sort_by_key(|(excerpt, line, _, range, ..)| {
            (*excerpt, *line, std::cmp::Reverse(range.start + range.end))
        });
        for (order, (excerpt, _, file, range, message, color)) in placed.into_iter().enumerate() {
            let label = ariadne::Label::new(((file, excerpt), range)).with_order(order as i32);
            let label = label.with_message(printable(message));
            report.add_label(if self.color { label.with_color(color) } else { label });
        }
        let mut drawn = Vec::new();
        report.finish().write(&mut *self, &mut drawn)?;
        // The first line is ariadne's own form of the heading.
        for line in drawn.trim_ascii_end().split(|&byte| byte == b'\n').skip(1) {
            out.write_all(line.trim_ascii_end())?;
            out.write_all(b"\n")?;
        }
        Ok(())
    }

    /// The characters of the first line of `span`, as offsets into the text that ariadne has.
    fn characters(&mut self, span: Span) -> Range<usize> {
        let file = &self.sources[span.file];
        let shown = self
            .shown
            .entry(span.file)
            .or_insert_with(|| Source::from(printable_lines(file.text())));
        let start = file.position(span.start);
        let end =
            file.position(span.end.min(file.line_range(start.line).end as u32).max(span.start));
        let line = shown.line(start.line as usize - 1).map_or(0, |line| line.offset());
        line + start.column as usize - 1..line + end.column as usize - 1
    }
}

impl ariadne::Cache<Excerpt> for Renderer<'_> {
    type Storage = String;

    fn fetch(&mut self, (file, _): &Excerpt) -> Result<&Source, impl fmt::Debug> {
        self.shown.get(file).ok_or("the file has no label")
    }

    fn display<'e>(&self, (file, _): &'e Excerpt) -> Option<impl fmt::Display + 'e> {
        Some(printable(&self.sources[*file].path().to_string_lossy()))
    }
}

/// Replaces each character that a terminal would act on, or that would start or reorder a line.
pub fn printable(text: &str) -> String {
    text.chars().map(printable_char).collect()
}

fn printable_lines(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t' | b'\r' | b'\n')) {
        return text.to_owned();
    }
    text.chars()
        .map(|next| if matches!(next, '\t' | '\r' | '\n') { next } else { printable_char(next) })
        .collect()
}

fn printable_char(character: char) -> char {
    match character {
        '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}
