//! Writes the declarations of a C header or of Vulkan's registry as a description.
//!
//! Each of the two front ends gives the same [`declarations`], and all that follows is shared.

mod compare;
mod declarations;
mod header;
mod names;
mod overlay;
mod print;
mod prune;
mod registry;

use std::path::{Path, PathBuf};

use declarations::{Item, Kind, Measured};
use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::interface::layout::Layouts;
use crate::load::roots::IMPORT_BANNER;
use crate::model::Api;
use crate::source::MemoryFiles;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "reading a header needs libclang\n\
         Install it, on Debian with `apt-get install libclang-dev`, or name its folder in \
         LIBCLANG_PATH.\n{0}"
    )]
    NoClang(String),
    /// Clang's messages, one a line.
    #[error("clang cannot parse the header:\n{0}")]
    Header(String),
    #[error("cannot read {path:?}: {reason}")]
    Unreadable { path: PathBuf, reason: String },
    #[error("a registry is imported alone, and takes no arguments for clang")]
    MixedSources,
    #[error("the declarations make no valid description:\n{0}")]
    Invalid(String),
}

/// What to read.
pub struct Source<'a> {
    /// Headers in the order in which a program includes them, or one `.xml` registry.
    pub files: &'a [PathBuf],
    pub clang_args: &'a [String],
}

/// Tells whether a declaration is wanted, from its name and whether the named files themselves
/// hold it.
pub type Chooser<'a> = &'a dyn Fn(&str, bool) -> bool;

/// The chosen declarations, and all that they need.
pub struct Imported {
    sources: String,
    items: Vec<Item>,
}

/// Something that the language cannot state.
pub struct Omission<'a> {
    pub name: &'a str,
    pub reason: &'a str,
    /// Whether it is a function of the library's, so that a call of it marks the trace.
    pub is_function: bool,
}

impl Imported {
    pub fn read(source: &Source<'_>, chooser: Chooser<'_>) -> Result<Self, Error> {
        let is_registry = |path: &PathBuf| path.extension().is_some_and(|it| it == "xml");
        let mut items = match source.files {
            files if !files.iter().any(is_registry) => header::read(source, chooser)?,
            [path] if source.clang_args.is_empty() => registry::read(path, chooser)?,
            _ => return Err(Error::MixedSources),
        };
        prune::keep_needed(&mut items);
        prune::contain_losses(&mut items);
        // Folders would make the output differ between machines.
        let names = source.files.iter().map(|it| it.file_name().unwrap_or_default().display());
        let sources = names.map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
        let mut imported = Self { sources, items };
        imported.leave_out_irregular_layouts()?;
        Ok(imported)
    }

    /// Whether `text` is a description that importing wrote.
    pub fn is_output(text: &[u8]) -> bool {
        text.starts_with(IMPORT_BANNER.as_bytes())
    }

    /// The formatted description.
    pub fn description(&self) -> Result<String, Error> {
        self.checked()?;
        crate::format::format(&self.text()).map_err(|errors| Error::Invalid(format!("{errors:?}")))
    }

    /// An overlay that imports the description from `path`, and lists the pointers that are open.
    pub fn first_overlay(&self, path: &str) -> String {
        overlay::first(&self.items, path)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let entries = self.items.iter().flat_map(|item| match &item.kind {
            Kind::Enum(it) => &it.entries[..],
            _ => &[],
        });
        self.items
            .iter()
            .map(|item| &item.name)
            .chain(entries.map(|it| &it.name))
            .map(String::as_str)
    }

    pub fn has_functions(&self) -> bool {
        self.items.iter().any(|it| matches!(it.kind, Kind::Function(_) | Kind::Undescribed(_)))
    }

    pub fn omissions(&self) -> impl Iterator<Item = Omission<'_>> {
        self.items.iter().filter_map(|Item { name, kind, .. }| match kind {
            Kind::Undescribed(reason) => Some(Omission { name, reason, is_function: true }),
            Kind::LeftOut(reason) => Some(Omission { name, reason, is_function: false }),
            _ => None,
        })
    }

    fn text(&self) -> String {
        print::Description { sources: &self.sources, items: &self.items }.to_string()
    }

    fn checked(&self) -> Result<Api, Error> {
        let checked = analyze(self.text()).into_checked();
        checked.map(|it| it.api).map_err(|analysis| Error::Invalid(analysis.to_string()))
    }

    /// Holds the layouts that apic works out against the C compiler's.
    fn leave_out_irregular_layouts(&mut self) -> Result<(), Error> {
        let is_measured = |it: &Item| matches!(&it.kind, Kind::Record(it) if it.measured.is_some());
        if !self.items.iter().any(is_measured) {
            return Ok(());
        }
        let api = self.checked()?;
        let layouts = Layouts::new(&api);
        let worked_out = api.classes.iter().filter_map(|(id, class)| {
            let (positions, layout) = layouts.of_class(&api, id)?;
            let starts = positions.iter().map(compare::first_bit).collect();
            Some((class.decl.name.as_str(), Measured { size: layout.size.into(), starts }))
        });
        let worked_out: FxHashMap<_, _> = worked_out.collect();
        for item in &mut self.items {
            if let Kind::Record(record) = &item.kind
                && record.measured.as_ref() != worked_out.get(item.name.as_str())
            {
                item.kind = Kind::LeftOut("it is packed or aligned in a special way".to_owned());
            }
        }
        prune::contain_losses(&mut self.items);
        Ok(())
    }
}

/// Each signature, layout and value of `api` that differs from the source's.
///
/// `api` must have been checked with [`has_c_integers`](crate::Options::has_c_integers).
pub fn differences(api: &Api, source: &Source<'_>) -> Result<Vec<Diagnostic>, Error> {
    let names = compare::declared_names(api);
    let imported = Imported::read(source, &|name, _| names.contains(name))?;
    Ok(compare::differences(api, &imported.checked()?, &imported))
}

fn analyze(text: String) -> crate::Analysis {
    let path = Path::new("imported.api");
    crate::analyze_files(&MemoryFiles::default().with(path, text), path, &Default::default())
}

/// The name of a parameter that has none in C.
fn unnamed_param(position: usize) -> String {
    format!("arg{}", position + 1)
}
