use std::io::{self, Write};

use super::{Failure, Session};
use crate::diagnostic::Code;

/// Explain an error or a warning, with an example and its fix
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
            let mut titles = Code::explanations().filter_map(|section| section.lines().next());
            return Ok(titles.try_for_each(|title| writeln!(out, "{title}"))?);
        };
        let unknown =
            || Failure::Usage(format!("there is no code `{code}`; `apic explain` lists them all"));
        let mut indent = "";
        for line in Code::explanation(&code).ok_or_else(unknown)?.lines() {
            if line.starts_with("```") {
                indent = if indent.is_empty() { "    " } else { "" };
            } else {
                writeln!(out, "{}", format!("{indent}{line}").trim_end())?;
            }
        }
        Ok(())
    }
}
