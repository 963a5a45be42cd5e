//! The run-time crates, embedded so that generated projects need no registry copy of them.

use include_dir::{Dir, DirEntry};
use tera::Context;

use super::{Error, Host, Output};

#[cfg(feature = "runtime")]
static RUNTIME: Option<Dir> = Some(include_dir::include_dir!("$CARGO_MANIFEST_DIR/runtime"));
#[cfg(not(feature = "runtime"))]
static RUNTIME: Option<Dir> = None;

/// A crate that generated code links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// `apic-record`: value encoding, the recorder and, with its feature `state`, the model.
    Record,
    /// `apic-tools`: the reader and the trace command line. It needs [`Runtime::Record`].
    Tools,
    /// `apic-embed`: the macro that puts an interposer inside its trace tool.
    Embed,
}

impl Runtime {
    /// The package's name, and its folder in a generated project.
    pub fn package(self) -> &'static str {
        match self {
            Self::Record => "apic-record",
            Self::Tools => "apic-tools",
            Self::Embed => "apic-embed",
        }
    }

    /// Adds the package to `output`, if the compiler has the feature `runtime`.
    pub fn add_to(self, output: &mut Output, host: &Host) -> Result<(), Error> {
        let Some(sources) = &RUNTIME else { return Ok(()) };
        let package = self.package();
        let folder = package.trim_start_matches("apic-");
        for (name, contents) in sources.get_dir(folder).map(embedded_files).unwrap_or_default() {
            output.add(&format!("{package}/src{}", &name[folder.len()..]), contents)?;
        }
        // `cargo package` drops `crates/`, so the tables come from a copy that a test keeps equal.
        let tables = sources.get_file(format!("dependencies/{package}.toml"));
        let tables = tables.and_then(|file| file.contents_utf8()).unwrap_or_default();
        let mut context = Context::new();
        context.insert("name", package);
        context.insert("version", env!("CARGO_PKG_VERSION"));
        context.insert("is_macro", &(self == Self::Embed));
        context.insert("tables", tables);
        host.emit("shared/runtime.toml.tera", &format!("{package}/Cargo.toml"), &context, output)
    }
}

/// The files under an embedded folder, each with its path from the embedded root.
pub(super) fn embedded_files(folder: &'static Dir) -> Vec<(String, &'static [u8])> {
    let files = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(folder) => embedded_files(folder),
        DirEntry::File(file) => vec![(file.path().to_string_lossy().into_owned(), file.contents())],
    };
    folder.entries().iter().flat_map(files).collect()
}
