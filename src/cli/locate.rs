use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use super::{Failure, Session};
use crate::diagnostic::printable;
use crate::lower::SourceMap;

/// Show which line of a description a generated line comes from
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic locate out/src/model/commands.rs:120")]
pub struct Args {
    /// A generated file and a line in it. A column after that is ignored
    #[arg(value_name = "FILE.rs:LINE", value_parser = position)]
    position: (PathBuf, u32),
}

fn position(text: &str) -> Result<(PathBuf, u32), &'static str> {
    fn number_off(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let last = number_off(text).ok_or("expected FILE.rs:LINE")?;
    let (file, line) = number_off(last.0).unwrap_or(last);
    Ok((file.into(), line))
}

impl Args {
    pub fn run(self, _: &Session) -> Result<(), Failure> {
        let (file, line) = self.position;
        let path = file.with_added_extension("map");
        let failure = |message: String| Failure::Error(message.into());
        let unreadable =
            |why: String| failure(format!("cannot read the source map {path:?}: {why}"));
        let text = fs::read_to_string(&path).map_err(|error| unreadable(error.to_string()))?;
        let map: SourceMap =
            serde_json::from_str(&text).map_err(|error| unreadable(error.to_string()))?;
        let places = map.locate(line);
        if places.is_empty() {
            return Err(failure(format!(
                "line {line} of {file:?} comes from no line of the description"
            )));
        }
        let places: Vec<_> = places.iter().map(|place| printable(place)).collect();
        Ok(writeln!(io::stdout(), "{}", places.join("\ninlined at "))?)
    }
}
