use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::Serialize;

use pretty::RcDoc;

use super::{Failure, Session};
use crate::analyze::uses::{Analysis, CommandReport, Report, SwitchReport, find_commands};
use crate::diagnostic::printable;

/// List what commands call, and the state that they read and write
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic uses apis/wgpu/wgpu.api Device.create_buffer")]
pub struct Args {
    /// The description's root file
    file: PathBuf,
    /// The commands to show; by default, all
    #[arg(value_name = "COMMAND")]
    commands: Vec<String>,
    /// Also show each case of the switches that those commands reach
    #[arg(long)]
    cases: bool,
    /// How to show them
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// A table for each command
    #[default]
    #[value(alias = "table")]
    Text,
    /// One object
    Json,
}

#[derive(Serialize)]
struct Listing {
    commands: Vec<CommandReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    switches: Option<Vec<SwitchReport>>,
}

impl Args {
    pub fn run(self, session: &Session) -> Result<(), Failure> {
        let api = session.load(&self.file)?;
        let commands =
            find_commands(api, &self.commands).map_err(|it| Failure::Usage(it.to_string()))?;
        let analysis = Analysis::new(api);
        let listing = Listing {
            commands: commands.iter().map(|&command| analysis.report(command)).collect(),
            switches: self.cases.then(|| analysis.switches(&commands)),
        };
        let mut out = BufWriter::new(io::stdout().lock());
        match self.format {
            Format::Text => write_tables(&listing, &mut out)?,
            Format::Json => {
                serde_json::to_writer_pretty(&mut out, &listing).map_err(io::Error::from)?;
                writeln!(out)?;
            }
        }
        Ok(out.flush()?)
    }
}

fn write_tables(listing: &Listing, out: &mut impl Write) -> io::Result<()> {
    for command in &listing.commands {
        write_table(&command.command, &command.uses, "", out)?;
    }
    for switch in listing.switches.iter().flatten() {
        let SwitchReport { function, file, line, value, cases } = switch;
        writeln!(out, "{}", printable(&format!("switch {value} in {function}, {file}:{line}")))?;
        cases
            .iter()
            .try_for_each(|case| write_table(&case.labels.join(", "), &case.uses, "  ", out))?;
    }
    Ok(())
}

fn write_table(title: &str, uses: &Report, indent: &str, out: &mut impl Write) -> io::Result<()> {
    const WIDEST_ROW: usize = 78;
    writeln!(out, "{indent}{}", printable(title))?;
    let rows = [
        ("subroutines", &uses.subroutines),
        ("externs", &uses.externs),
        ("types", &uses.types),
        ("reads", &uses.reads),
        ("writes", &uses.writes),
        ("fields read", &uses.fields_read),
        ("fields written", &uses.fields_written),
    ];
    for (heading, names) in rows.into_iter().filter(|(_, names)| !names.is_empty()) {
        let start = format!("{indent}  {heading:<16}");
        let names = RcDoc::<()>::intersperse(names.iter().map(RcDoc::text), RcDoc::softline());
        let row = RcDoc::text(&start).append(names.nest(start.len() as isize));
        writeln!(out, "{}", row.pretty(start.len() + WIDEST_ROW))?;
    }
    Ok(())
}
