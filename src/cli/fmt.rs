use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::replace::replace;
use super::session::{Format, descriptions};
use super::{Failure, Session, complain, is_closed_pipe};
use crate::diagnostic::{Diagnostic, printable};
use crate::load::encoding::encoding_error;
use crate::source::{FileId, ReadError, SourceMap, Text, read_bounded};
use crate::stack::side_by_side;

const STDIN: &str = "-";

/// Format descriptions
#[derive(clap::Args)]
#[command(visible_alias = "format", after_help = "Example:\n  apic fmt --check apis")]
pub struct Args {
    /// Files, and folders to search for .api files; `-` formats standard input to standard output
    #[arg(value_name = "PATH", default_value = STDIN)]
    paths: Vec<PathBuf>,
    /// Change nothing: list the files that are not formatted, and fail if there are any
    #[arg(long)]
    check: bool,
}

/// What became of one file.
enum Outcome {
    Done,
    NotFormatted,
    Broken { text: String, errors: Vec<Diagnostic> },
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let paths = self
            .paths
            .iter()
            .map(|path| descriptions(path))
            .collect::<Result<Vec<_>, _>>()?
            .concat();
        let format_all = |paths: &[PathBuf]| Vec::from_iter(paths.iter().map(|it| self.format(it)));
        let (front, back) = paths.split_at(paths.len() / 2);
        let (front, back) = side_by_side(|| format_all(front), || format_all(back));

        // One bad file has not kept the others from being formatted.
        let mut status = Ok(());
        for (path, outcome) in paths.iter().zip(front.into_iter().chain(back)) {
            let name = if path == STDIN { Path::new("<stdin>") } else { path };
            match outcome {
                Ok(Outcome::Done) => continue,
                Err(ReadError::Io(error)) if is_closed_pipe(&error) => continue,
                Err(error) => complain(&format!("{}: {error}", name.display())),
                // If nobody reads these, the status still tells.
                Ok(Outcome::NotFormatted) => {
                    _ = writeln!(io::stdout(), "{}", printable(&name.to_string_lossy()))
                }
                Ok(Outcome::Broken { text, errors }) => {
                    let mut sources = SourceMap::default();
                    sources.add(name.to_owned(), text);
                    _ = session.report(&sources, &errors, Format::Text);
                }
            }
            status = Err(Failure::Reported);
        }
        status
    }

    fn format(&self, path: &Path) -> Result<Outcome, ReadError> {
        let before = match path == STDIN {
            true => read_bounded(io::stdin(), 0)?,
            false => read_bounded(File::open(path)?, 1 << 16)?,
        };
        let Text { text, malformed } = Text::decode(&before);
        // Checking passes over a comment in another encoding, but rewriting would spoil it.
        let spoilt = text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed);
        let formatted = match encoding_error(FileId::ROOT, &text, spoilt) {
            Some(error) => Err(vec![error]),
            None => crate::format::format(&text),
        };
        let after = match formatted {
            Ok(formatted) => Text::encode_like(&before, &formatted),
            Err(errors) => return Ok(Outcome::Broken { text, errors }),
        };
        match (self.check, after == before) {
            (true, false) => return Ok(Outcome::NotFormatted),
            (false, _) if path == STDIN => io::stdout().write_all(&after)?,
            (false, false) => replace(path, &after)?,
            (_, true) => {}
        }
        Ok(Outcome::Done)
    }
}
