use std::io::{self, Write};

use super::{Failure, Session};
use crate::diagnostic::Code;
use crate::lint::Lint;

/// Explain an error, a warning or a lint, with an example and its fix
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic explain E0501")]
pub struct Args {
    /// The code from a message; without one, lists them all
    code: Option<String>,
}

impl Args {
    pub fn run(self, _: &Session) -> Result<(), Failure> {
        let mut out = io::stdout().lock();
        let Some(code) = self.code else {
            let sections = Code::explanations().chain(Lint::explanations());
            let mut titles = sections.filter_map(|section| section.lines().next());
            return Ok(titles.try_for_each(|title| writeln!(out, "{title}"))?);
        };
        let unknown =
            || Failure::Usage(format!("there is no code `{code}`; `apic explain` lists them all"));
        let mut indent = "";
        let section = Code::explanation(&code).or_else(|| Lint::named(&code)?.explanation());
        for line in section.ok_or_else(unknown)?.lines() {
            if line.starts_with("```") {
                indent = if indent.is_empty() { "    " } else { "" };
            } else {
                writeln!(out, "{}", format!("{indent}{line}").trim_end())?;
            }
        }
        Ok(())
    }
}
