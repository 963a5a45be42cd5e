//! Follows imports: reads and parses each file once, and sorts the files into modules.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::encoding::{encoding_error, first_lost_character};
use super::parse::{Unparsed, parse_all};
use crate::diagnostic::{Code, Diagnostic};
use crate::limits::NAMED_IMPORTS;
use crate::model::{Mention, Target};
use crate::resolve::Module;
use crate::source::{FileId, Files, ReadError, SourceFile, SourceMap, Span, Text, normalize};
use crate::syntax::{Bump, ast};

/// What the syntax trees borrow from.
#[derive(Default)]
pub struct Arena {
    texts: typed_arena::Arena<Arc<SourceFile>>,
    nodes: typed_arena::Arena<Bump>,
}

#[derive(Default)]
pub struct Loaded<'a> {
    pub sources: SourceMap,
    /// In the order of `sources`.
    pub trees: Vec<ast::File<'a>>,
    /// Each after those that it imports, so the root's is last.
    pub modules: Vec<Module<'a>>,
    pub diagnostics: Vec<Diagnostic>,
    pub mentions: Vec<Mention>,
}

pub fn load<'a>(
    arena: &'a Arena,
    files: &dyn Files,
    root: &Path,
    search: &[PathBuf],
) -> Loaded<'a> {
    let mut loader = Loader::new(arena, files, search);
    let opened = files
        .identify(root)
        .map_err(ReadError::from)
        .and_then(|identity| loader.open(root, identity));
    if let Err(error) = opened {
        let id = loader.add(root.to_owned(), root.to_owned(), String::new().into());
        loader.loaded.diagnostics.push(unreadable(root, &error, Span::new(id, 0, 0)));
    }
    let mut next = 0;
    while next < loader.nodes.len() {
        if next == loader.loaded.trees.len() {
            loader.parse_opened();
        }
        loader.follow_imports(next);
        next += 1;
    }
    loader.module(FileId::ROOT, String::new());
    loader.loaded
}

/// The [identities](Files::identify) of the files that one file imports, if they can be found.
#[cfg(feature = "cli")]
pub fn direct(files: &dyn Files, identity: &Path, search: &[PathBuf]) -> Vec<PathBuf> {
    let arena = Arena::default();
    let mut loader = Loader::new(&arena, files, search);
    let Ok(id) = loader.open(identity, identity.to_owned()) else { return Vec::new() };
    loader.parse_opened();
    let found = loader.loaded.trees[id.index()].items.iter().filter_map(|item| match item {
        ast::Item::Import(import) => loader.find(id, Path::new(import.path.text)).ok(),
        _ => None,
    });
    found.map(|(_, identity)| identity).collect()
}

struct Loader<'a, 'f> {
    arena: &'a Arena,
    files: &'f dyn Files,
    search: &'f [PathBuf],
    loaded: Loaded<'a>,
    /// In the order of the source map.
    nodes: Vec<Node<'a>>,
    /// The last files of the source map, which have no tree yet.
    unparsed: Vec<Unparsed<'a>>,
    ids: FxHashMap<PathBuf, FileId>,
    /// The module that each root file has, or `None` while its imports are being followed.
    module_of: FxHashMap<FileId, Option<usize>>,
}

struct Node<'a> {
    identity: PathBuf,
    /// Each import, and its file unless that failed to load.
    imports: Vec<(&'a ast::Import<'a>, Option<FileId>)>,
    is_text: bool,
}

impl<'a, 'f> Loader<'a, 'f> {
    fn new(arena: &'a Arena, files: &'f dyn Files, search: &'f [PathBuf]) -> Self {
        Self {
            arena,
            files,
            search,
            loaded: Loaded::default(),
            nodes: Vec::new(),
            unparsed: Vec::new(),
            ids: FxHashMap::default(),
            module_of: FxHashMap::default(),
        }
    }

    fn open(&mut self, path: &Path, identity: PathBuf) -> Result<FileId, ReadError> {
        if let Some(&id) = self.ids.get(&identity) {
            return Ok(id);
        }
        let text = self.files.read(path)?;
        // Behind a symbolic link, `folder/..` is not where it seems to be.
        let short = normalize(path);
        let is_same = !path.components().any(|part| part.as_os_str() == "..")
            || self.files.identify(&short).is_ok_and(|own| own == identity);
        Ok(self.add(if is_same { short } else { path.to_owned() }, identity, text))
    }

    fn add(&mut self, path: PathBuf, identity: PathBuf, Text { text, malformed }: Text) -> FileId {
        let id = self.loaded.sources.add(path, text);
        let text = self.arena.texts.alloc(self.loaded.sources.share(id)).text();
        let error =
            encoding_error(id, text, malformed.then(|| first_lost_character(id, text)).flatten());
        let text = if error.is_some() { "" } else { text };
        self.nodes.push(Node {
            identity: identity.clone(),
            imports: Vec::new(),
            is_text: error.is_none(),
        });
        self.ids.insert(identity, id);
        self.loaded.diagnostics.extend(error);
        self.unparsed.push(Unparsed { id, text });
        id
    }

    fn parse_opened(&mut self) {
        for parsed in parse_all(&self.arena.nodes, &std::mem::take(&mut self.unparsed)) {
            self.loaded.trees.push(parsed.tree);
            self.loaded.diagnostics.extend(parsed.errors);
        }
    }

    fn follow_imports(&mut self, index: usize) {
        let items = self.loaded.trees[index].items.iter();
        let imports: Vec<_> = items
            .filter_map(
                |&item| if let ast::Item::Import(import) = item { Some(import) } else { None },
            )
            .collect();
        for import in imports {
            let ast::Name { text, span } = *import.path;
            let file = match self
                .find(span.file, Path::new(text))
                .and_then(|(path, identity)| self.open(&path, identity))
            {
                Ok(file) => Some(file),
                Err(error) => {
                    let error = self.import_error(import.path, &error);
                    self.loaded.diagnostics.push(error);
                    None
                }
            };
            self.loaded
                .mentions
                .extend(file.map(|file| Mention { span, target: Target::File(file) }));
            self.nodes[index].imports.push((import, file));
        }
    }

    /// The path and identity of the first place that has the imported file.
    fn find(&self, importer: FileId, relative: &Path) -> Result<(PathBuf, PathBuf), ReadError> {
        let beside = |file: &Path| file.with_file_name("").join(relative);
        let identified =
            |path: PathBuf| self.files.identify(&path).map(|identity| (path, identity));
        let error = match identified(beside(self.loaded.sources[importer].path())) {
            Ok(found) => return Ok(found),
            Err(error) => error,
        };
        // Generated files may lie in a tree that mirrors the one that imports them.
        let absent = normalize(&beside(&self.nodes[importer.index()].identity));
        let roots = self.search.iter().filter_map(|root| self.files.identify(root).ok());
        let within: Vec<_> = roots.filter_map(|root| absent.strip_prefix(root).ok()).collect();
        let searched = self.search.iter().flat_map(|root| {
            [relative].into_iter().chain(within.iter().copied()).map(|path| root.join(path))
        });
        [absent.clone()]
            .into_iter()
            .chain(searched)
            .find_map(|path| identified(path).ok())
            .ok_or(error.into())
    }

    fn import_error(&self, path: &ast::Name<'_>, error: &ReadError) -> Diagnostic {
        let diagnostic = unreadable(Path::new(path.text), error, path.span);
        if !matches!(error, ReadError::Io(error) if error.kind() == io::ErrorKind::NotFound) {
            return diagnostic;
        }
        let tried = normalize(
            &self.loaded.sources[path.span.file].path().with_file_name("").join(path.text),
        );
        let help = if path.text.contains('\\') {
            "separate folders with `/`"
        } else {
            "a path is relative to the importing file, or to a folder given with `--search`"
        };
        diagnostic.primary(format!("looked for `{}`", tried.display())).help(help)
    }

    /// Gathers the files that `root` merges, after the modules that they import by name.
    fn module(&mut self, root: FileId, prefix: String) -> usize {
        self.module_of.insert(root, None);
        let mut module = Module { prefix, root, files: vec![root], ..Module::default() };
        let mut merged = FxHashSet::from_iter([root]);
        let mut names: FxHashMap<&str, (Option<FileId>, Span)> = FxHashMap::default();
        let mut next = 0;
        while let Some(&file) = module.files.get(next) {
            next += 1;
            let tree = &self.loaded.trees[file.index()];
            let mut damaged = tree.damaged.iter().map(|span| &tree.text[span.range()]);
            let lost_import =
                damaged.any(|text| text.starts_with("import") || text.contains(".api\""));
            module.is_incomplete |= lost_import || !self.nodes[file.index()].is_text;
            for (import, target) in self.nodes[file.index()].imports.clone() {
                let Some(name) = import.name else {
                    module.is_incomplete |= target.is_none();
                    module.files.extend(target.filter(|&target| merged.insert(target)));
                    continue;
                };
                let (earlier, first) = *names.entry(name.text).or_insert((target, name.span));
                if earlier != target {
                    let error = Diagnostic::error(
                        Code::NAMED_IMPORT,
                        name.span,
                        format!("`{}` names two different files", name.text),
                    );
                    self.loaded.diagnostics.push(error.label(first, "first here"));
                    continue;
                }
                module
                    .imports
                    .insert(name.text, target.and_then(|target| self.named_module(name, target)));
            }
        }
        module.files.sort_by_key(|file| self.nodes[file.index()].identity.as_os_str());
        self.loaded.modules.push(module);
        self.module_of.insert(root, Some(self.loaded.modules.len() - 1));
        self.loaded.modules.len() - 1
    }

    fn named_module(&mut self, name: &ast::Name<'_>, root: FileId) -> Option<usize> {
        let error = match self.module_of.get(&root) {
            Some(Some(module)) => return Some(*module),
            Some(None) => Diagnostic::error(
                Code::NAMED_IMPORT,
                name.span,
                format!("the import `{}` leads back to this file", name.text),
            )
            .note("a named import is a separate API, which must be complete first")
            .help("without a name, an import merges the files, and cycles are harmless"),
            None if self.module_of.len() > NAMED_IMPORTS => Diagnostic::error(
                Code::LIMIT,
                name.span,
                format!("more than {NAMED_IMPORTS} files are imported by name"),
            ),
            None => {
                let index = self.module(root, format!("{}.", name.text));
                // Two importers may give one name to different files.
                let (module, earlier) = self.loaded.modules.split_last_mut()?;
                if earlier.iter().any(|other| other.prefix == module.prefix) {
                    module.prefix = format!("{}.{index}.", name.text);
                }
                return Some(index);
            }
        };
        self.loaded.diagnostics.push(error);
        None
    }
}

fn unreadable(path: &Path, error: &ReadError, span: Span) -> Diagnostic {
    let (code, reason) = match error {
        ReadError::TooLarge => (Code::LIMIT, error.to_string()),
        ReadError::Io(error) if error.kind() == io::ErrorKind::NotFound => {
            (Code::UNREADABLE, "there is no such file".to_owned())
        }
        ReadError::Io(error) => (Code::UNREADABLE, error.to_string()),
    };
    Diagnostic::error(code, span, format!("cannot read `{}`: {reason}", path.display()))
}
