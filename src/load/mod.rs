//! From a root file to a checked API: reads, parses, resolves and places fences.

pub(crate) mod encoding;
pub(crate) mod imports;
mod parse;
#[cfg(feature = "cli")]
pub(crate) mod roots;

use std::fmt;
use std::path::{Path, PathBuf};

use crate::diagnostic::{self, Diagnostic, Renderer};
use crate::model::{Api, Mention};
use crate::source::{Disk, Files};
use crate::syntax::Bump;
use crate::{analyze, resolve};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Folders in which an import is looked for when it is not beside the importing file.
    pub search: Vec<PathBuf>,
    /// Whether to record what each name in the source refers to.
    pub mentions: bool,
    /// Whether `int` and `uint` have 32 bits, as the C target needs. Otherwise they have 64.
    pub has_c_integers: bool,
}

/// A description without errors. The files that were read are `api.sources.paths()`.
#[derive(Clone, Debug)]
pub struct Checked {
    pub api: Api,
    pub warnings: Vec<Diagnostic>,
    /// In source order. Empty unless [`Options::mentions`] is set.
    pub mentions: Vec<Mention>,
}

/// All that could be made of a description, errors or not.
#[derive(Clone)]
pub struct Analysis {
    /// With errors, parts of it are missing or have the type `ERROR`.
    pub api: Api,
    /// In source order.
    pub diagnostics: Vec<Diagnostic>,
    /// In source order. Empty unless [`Options::mentions`] is set.
    pub mentions: Vec<Mention>,
}

impl Analysis {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn into_checked(self) -> Result<Checked, Box<Self>> {
        if self.has_errors() {
            return Err(Box::new(self));
        }
        Ok(Checked { api: self.api, warnings: self.diagnostics, mentions: self.mentions })
    }
}

/// Shows the diagnostics, without colour.
impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Renderer::new(&self.api.sources, false).render(&self.diagnostics))
    }
}

/// The same as `Display`, so that `?` in a build script's `main` prints readable errors.
impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Analysis {}

/// Reads and checks the description whose root file is `path`.
pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Checked, Box<Analysis>> {
    analyze_files(&Disk, path.as_ref(), options).into_checked()
}

/// Like [`load`], but reads from `files` and gives a model even when there are errors.
pub fn analyze_files(files: &dyn Files, root: &Path, options: &Options) -> Analysis {
    crate::with_stack(|| {
        let arena = imports::Arena::default();
        let loaded = imports::load(&arena, files, root, &options.search);
        let (mut diagnostics, mut mentions) = (loaded.diagnostics, loaded.mentions);
        let name = root.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let has_c_integers = options.has_c_integers;
        let api = Api { name, has_c_integers, sources: loaded.sources, ..Api::default() };
        let wanted = options.mentions.then_some(&mut mentions);
        let (merged, trees) = (Bump::new(), &loaded.trees);
        let mut api =
            resolve::resolve(api, &merged, trees, &loaded.modules, &mut diagnostics, wanted);
        // The trees are half of the memory, which the last pass can then reuse.
        drop((loaded.trees, loaded.modules));
        drop(arena);
        analyze::check_annotations(&api, &mut diagnostics);
        analyze::place_fences(&mut api, &mut diagnostics);

        diagnostic::sort(&mut diagnostics);
        mentions.retain(|_| options.mentions);
        mentions.sort_by_key(|mention| mention.span);
        mentions.dedup();
        Analysis { api, diagnostics, mentions }
    })
}
