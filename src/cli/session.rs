//! The options that every command takes, and the loading and reporting that they share.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::{ColorChoice, ValueEnum};

use super::{Failure, is_closed_pipe};
use crate::diagnostic::{Diagnostic, Renderer};
use crate::generate::{Output, Target};
use crate::load::roots;
use crate::model::Api;
use crate::source::{Disk, SourceMap};
use crate::{Analysis, Options};

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct Session {
    /// Also look for imported files in DIR
    #[arg(short = 'I', long, value_name = "DIR", global = true)]
    pub search: Vec<PathBuf>,
    /// Pass a parameter to the target or template, such as wgpu=31
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = setting, global = true)]
    pub settings: Vec<(String, String)>,
    /// When to colour messages; `auto` follows the terminal and NO_COLOR
    #[arg(long, value_name = "WHEN", default_value_t, global = true)]
    color: ColorChoice,
}

/// How diagnostics are shown.
#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// With the source, on standard error
    #[default]
    Text,
    /// One object a line, on standard output
    Json,
}

impl Session {
    pub fn options(&self) -> Options {
        Options { search: self.search.clone(), ..Options::default() }
    }

    /// The options under which a description means what it does to `target`.
    pub fn options_for(&self, target: Target) -> Options {
        Options { has_c_integers: target == Target::C, ..self.options() }
    }

    /// The given files, and those in the given folders, without any that another of them imports.
    pub fn roots(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
        let mut files = Vec::new();
        for path in paths {
            files.extend(descriptions(path)?);
        }
        roots::remove_imported(&mut files, &self.search);
        Ok(files)
    }

    /// Checks a description and shows nothing.
    pub fn analyze(&self, path: &Path) -> &'static mut Analysis {
        analyze_with(path, &self.options())
    }

    /// Checks a description, shows its diagnostics, and fails if any is an error.
    pub fn load(&self, path: &Path) -> Result<&'static mut Api, Failure> {
        self.load_with(path, &self.options())
    }

    pub fn load_with(&self, path: &Path, options: &Options) -> Result<&'static mut Api, Failure> {
        let analysis = analyze_with(path, options);
        self.report(&analysis.api.sources, &analysis.diagnostics, Format::Text)?;
        Ok(&mut analysis.api)
    }

    /// Shows diagnostics, and fails if any is an error.
    pub fn report(
        &self,
        sources: &SourceMap,
        diagnostics: &[Diagnostic],
        format: Format,
    ) -> Result<(), Failure> {
        let written = match format {
            _ if diagnostics.is_empty() => Ok(()),
            Format::Text => self.write_text(sources, diagnostics),
            Format::Json => {
                let (renderer, mut out) =
                    (Renderer::new(sources, false), BufWriter::new(io::stdout().lock()));
                diagnostics
                    .iter()
                    .try_for_each(|diagnostic| renderer.write_json(diagnostic, &mut out))
                    .and_then(|()| out.flush())
            }
        };
        match written {
            Err(error) if !is_closed_pipe(&error) => Err(error.into()),
            _ if diagnostics.iter().any(Diagnostic::is_error) => Err(Failure::Reported),
            _ => Ok(()),
        }
    }

    fn write_text(&self, sources: &SourceMap, diagnostics: &[Diagnostic]) -> io::Result<()> {
        let color = match self.color {
            ColorChoice::Auto => {
                anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never
            }
            choice => choice == ColorChoice::Always,
        };
        let (mut renderer, mut out) =
            (Renderer::new(sources, color), BufWriter::new(io::stderr().lock()));
        diagnostics.iter().try_for_each(|diagnostic| renderer.write_text(diagnostic, &mut out))?;
        let mut errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        if let Some(first) = errors.next() {
            let count = match errors.count() {
                0 => "1 error".to_owned(),
                others => format!("{} errors", others + 1),
            };
            writeln!(
                out,
                "Found {count}. For an example and its fix, run `apic explain {}`.",
                first.code
            )?;
        }
        out.flush()
    }
}

/// The result is never freed, since the process is about to end.
pub fn analyze_with(path: &Path, options: &Options) -> &'static mut Analysis {
    Box::leak(Box::new(crate::analyze_files(&Disk, path, options)))
}

/// Brings `folder` up to date, and says which files had to be left behind.
pub fn write(output: &Output, folder: &Path) -> Result<(), Failure> {
    for warning in output.warnings() {
        writeln!(io::stderr(), "warning: {warning}")?;
    }
    for name in output.write(folder)?.abandoned {
        let path = folder.join(name);
        writeln!(
            io::stderr(),
            "warning: kept {path:?}, which was edited and is no longer generated"
        )?;
    }
    Ok(())
}

/// The descriptions under `path` if it is a folder, or else `path` itself.
pub fn descriptions(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = roots::walk(path).map(|entry| entry.map(walkdir::DirEntry::into_path));
    let mut files = entries.collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| roots::is_description(file) && file.is_file());
    if files.is_empty() {
        return Err(Failure::Error(format!("there is no .api file under {path:?}").into()));
    }
    Ok(files)
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
