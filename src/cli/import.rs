use std::fs;
use std::io::{self, Write};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use glob::Pattern;

use super::replace::replace;
use super::{Failure, Session};
use crate::diagnostic::printable;
use crate::import::{Imported, Source};

/// Write the declarations of C headers, or of Vulkan's vk.xml, as a description
#[derive(clap::Args)]
#[command(after_help = "Example:\n  apic import /usr/include/zlib.h -o zlib.api -- -DZLIB_CONST")]
pub struct Args {
    /// The headers, in the order in which a program includes them, or vk.xml
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Where to write the declarations
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Where to write a first overlay, if there is none yet [default: OUTPUT-overlay.api]
    #[arg(long, value_name = "FILE")]
    overlay: Option<PathBuf>,
    /// Take only what has such a name, from any included file, and what that needs
    #[arg(long, value_name = "PATTERN")]
    only: Vec<Pattern>,
    /// Leave out what has such a name, unless something needs it
    #[arg(long, value_name = "PATTERN")]
    skip: Vec<Pattern>,
    /// Arguments for clang, such as -I and -D
    #[arg(value_name = "CLANG_ARGS", last = true)]
    clang_args: Vec<String>,
}

impl Args {
    pub fn run(self, _: &Session) -> Result<(), Failure> {
        let matches = |patterns: &[Pattern], name: &str| patterns.iter().any(|it| it.matches(name));
        let chooser = |name: &str, is_own| {
            let is_asked = if self.only.is_empty() { is_own } else { matches(&self.only, name) };
            is_asked && !matches(&self.skip, name)
        };
        let source = Source { files: &self.files, clang_args: &self.clang_args };
        let imported = Imported::read(&source, &chooser)?;
        if let Some(unused) =
            self.only.iter().find(|it| !imported.names().any(|name| it.matches(name)))
        {
            return Err(Failure::Error(format!("nothing has a name like `{unused}`").into()));
        }
        let description = imported.description()?;
        if fs::read(&self.output).is_ok_and(|old| !old.is_empty() && !Imported::is_output(&old)) {
            let message = format!("importing did not write {:?}, so it is kept", self.output);
            return Err(Failure::Error(
                format!("{message}; remove it or name another file").into(),
            ));
        }
        let overlay = self.overlay.clone().unwrap_or_else(|| {
            let stem = self.output.file_stem().unwrap_or_default().display();
            self.output.with_file_name(format!("{stem}-overlay.api"))
        });
        let import = import_path(&overlay, &self.output)?;
        write(&self.output, &description)?;
        if overlay.symlink_metadata().is_err() {
            write(&overlay, &imported.first_overlay(&import))?;
            writeln!(io::stderr(), "wrote a first overlay to {overlay:?}")?;
        }
        Ok(tell_omissions(&imported)?)
    }
}

fn tell_omissions(imported: &Imported) -> io::Result<()> {
    let mut out = io::stderr().lock();
    for it in imported.omissions() {
        let (name, reason) = (printable(it.name), printable(it.reason));
        match it.is_function {
            true => {
                writeln!(out, "note: a call of `{name}` will make the trace incomplete: {reason}")?
            }
            false => writeln!(out, "note: left out `{name}`: {reason}")?,
        }
    }
    if !imported.has_functions() {
        let advice = "name the headers that declare them, or choose them with --only";
        writeln!(out, "warning: found no functions; {advice}")?;
    }
    Ok(())
}

/// How a file at `from` imports `target`.
fn import_path(from: &Path, target: &Path) -> Result<String, Failure> {
    let (from, target) = (std::path::absolute(from)?, std::path::absolute(target)?);
    if from == target {
        return Err(Failure::Usage("the overlay needs a file of its own".to_owned()));
    }
    let path = pathdiff::diff_paths(&target, from.with_file_name("")).unwrap_or(target);
    let path =
        path.to_str().filter(|it| !it.contains('"')).map(|it| it.replace(MAIN_SEPARATOR, "/"));
    path.ok_or_else(|| Failure::Usage("a description cannot import a file of that name".to_owned()))
}

/// Leaves the old file whole if it fails.
fn write(path: &Path, text: &str) -> Result<(), Failure> {
    let written = fs::create_dir_all(path.with_file_name(""));
    written
        .and_then(|()| replace(path, text.as_bytes()))
        .map_err(|error| Failure::Error(format!("cannot write {path:?}: {error}").into()))
}
