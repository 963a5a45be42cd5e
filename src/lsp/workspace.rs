//! Which descriptions each file belongs to, and their analyses, kept until a file changes.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use lsp_types::{Location, Position, Range};
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::capabilities::Client;
use super::documents::{Document, Documents};
use super::protocol::{Refusal, offset_of, parameter, path_of, range_of};
use crate::browse::Names;
use crate::lint::{Level, Levels};
use crate::load::imports;
use crate::load::roots::{self, Imports};
use crate::model::Api;
use crate::source::{FileId, Files, Span};
use crate::{Analysis, Options};

/// How many files and folders of each workspace folder are looked at for descriptions.
const MAX_WALKED: usize = 50_000;

/// How many of the folders above an open file are looked in for its root.
const MAX_ANCESTORS: usize = 4;

/// One root file with all that it imports.
pub struct Description {
    pub analysis: Analysis,
    /// In the order of the source map.
    pub identities: Vec<PathBuf>,
    names: OnceCell<Names>,
}

impl Description {
    pub fn new(documents: &Documents, root: &Path, options: &Options) -> Self {
        let analysis = crate::analyze_files(documents, root, options);
        let paths = analysis.api.sources.paths();
        let identities = paths.map(|path| documents.identity_or_path(path)).collect();
        Self { analysis, identities, names: OnceCell::new() }
    }

    pub fn api(&self) -> &Api {
        &self.analysis.api
    }

    pub fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::new(self.api(), &self.analysis.mentions))
    }

    pub fn file(&self, identity: &Path) -> Option<FileId> {
        let mut files = self.api().sources.iter().zip(&self.identities);
        files.find(|(_, own)| own.as_os_str() == identity.as_os_str()).map(|((id, _), _)| id)
    }

    pub fn identity(&self, file: FileId) -> &Path {
        &self.identities[file.index()]
    }

    pub fn range(&self, span: Span) -> Range {
        range_of(&self.api().sources[span.file], span)
    }

    pub fn location(&self, documents: &Documents, span: Span) -> Location {
        Location { uri: documents.uri(self.identity(span.file)).into(), range: self.range(span) }
    }
}

pub struct Workspace {
    pub client: Client,
    pub documents: Documents,
    pub options: Options,
    pub levels: Levels,
    folders: Vec<PathBuf>,
    /// The files on disk that may be roots.
    candidates: Option<BTreeSet<PathBuf>>,
    imports: FxHashMap<PathBuf, Vec<PathBuf>>,
    descriptions: FxHashMap<PathBuf, Rc<Description>>,
}

impl Workspace {
    /// Takes the folders and the settings from the parameters of `initialize`.
    pub fn new(params: &Value, mut search: Vec<PathBuf>) -> Self {
        fn items(list: &Value) -> impl Iterator<Item = &Value> {
            list.as_array().into_iter().flatten()
        }
        let uris = items(&params["workspaceFolders"])
            .map(|folder| &folder["uri"])
            .chain([&params["rootUri"]]);
        let mut folders: Vec<_> = uris.filter_map(Value::as_str).map(path_of).collect();
        folders.dedup();
        let settings = &params["initializationOptions"];
        let base = folders.first().cloned().unwrap_or_default();
        search.extend(items(&settings["search"]).filter_map(Value::as_str).map(|it| base.join(it)));
        let mut levels = Levels::default();
        for (key, level) in [("allow", Level::Allow), ("warn", Level::Warn), ("deny", Level::Deny)]
        {
            for name in items(&settings[key]).filter_map(Value::as_str) {
                levels.set_named(name, level);
            }
        }
        Self {
            client: Client::new(params),
            documents: Documents::default(),
            options: Options { search, mentions: true, ..Options::default() },
            levels,
            folders,
            candidates: None,
            imports: FxHashMap::default(),
            descriptions: FxHashMap::default(),
        }
    }

    pub fn edit(&mut self, uri: &str, text: &str, version: Option<i32>) {
        let identity = self.documents.identity(uri);
        self.imports.remove(&identity);
        self.descriptions.retain(|_, description| description.file(&identity).is_none());
        let document = Document { uri: uri.to_owned(), text: text.to_owned(), version };
        if self.documents.0.insert(identity, document).is_none() {
            self.forget_disk();
        }
    }

    pub fn close(&mut self, uri: &str) {
        self.documents.0.remove(&self.documents.identity(uri));
        self.forget_disk();
    }

    pub fn change_folders(&mut self, added: Vec<PathBuf>, removed: &[PathBuf]) {
        self.folders.retain(|folder| !removed.contains(folder));
        self.folders.extend(added);
        self.forget_disk();
    }

    /// Drops all that was read, since any file may have come, gone or changed.
    pub fn forget_disk(&mut self) {
        self.candidates = None;
        self.imports.clear();
        self.descriptions.clear();
    }

    /// The descriptions that hold one of `files`, which are identities.
    pub fn descriptions_of(&mut self, files: &[PathBuf]) -> Vec<Rc<Description>> {
        let candidates = self.candidates().clone();
        let Self { documents, options, imports, descriptions, .. } = self;
        let known = candidates.into_iter().chain(documents.0.keys().chain(files).cloned());
        let graph = Imports::new(known, |file| {
            let read = || imports::direct(documents, file, &options.search);
            imports.entry(file.to_owned()).or_insert_with(read).clone()
        });
        let describe = |root: &Path| {
            let analyze = || Rc::new(Description::new(documents, root, options));
            descriptions.entry(root.to_owned()).or_insert_with(analyze).clone()
        };
        graph.roots_of(files.iter().map(PathBuf::as_path)).into_iter().map(describe).collect()
    }

    pub fn open_descriptions(&mut self) -> Vec<Rc<Description>> {
        self.descriptions_of(&Vec::from_iter(self.documents.0.keys().cloned()))
    }

    /// The request's document, in each description that holds it.
    pub fn document(&mut self, params: &Value) -> Result<Vec<(Rc<Description>, FileId)>, Refusal> {
        let identity = self.documents.identity(parameter(params, "/textDocument/uri")?);
        let holders = self.descriptions_of(std::slice::from_ref(&identity)).into_iter();
        Ok(holders.filter_map(|holder| holder.file(&identity).map(|file| (holder, file))).collect())
    }

    /// The request's position as an empty span, in each description that holds it.
    pub fn cursor(&mut self, params: &Value) -> Result<Vec<(Rc<Description>, Span)>, Refusal> {
        let position: Position = parameter(params, "/position")?;
        let place = |(holder, file): (Rc<Description>, FileId)| {
            let offset = offset_of(&holder.api().sources[file], position);
            (holder, Span::new(file, offset, offset))
        };
        Ok(self.document(params)?.into_iter().map(place).collect())
    }

    pub fn candidates(&mut self) -> &BTreeSet<PathBuf> {
        self.candidates.get_or_insert_with(|| {
            let walked =
                self.folders.iter().flat_map(|folder| roots::walk(folder).take(MAX_WALKED));
            let above = self
                .documents
                .0
                .keys()
                .flat_map(|file| file.ancestors().skip(1).take(MAX_ANCESTORS));
            let listed = BTreeSet::from_iter(above).into_iter().flat_map(Path::read_dir).flatten();
            let paths = walked
                .flatten()
                .map(walkdir::DirEntry::into_path)
                .chain(listed.flatten().map(|it| it.path()));
            paths
                .filter(|path| roots::is_description(path))
                .flat_map(|path| path.canonicalize())
                .collect()
        })
    }
}
