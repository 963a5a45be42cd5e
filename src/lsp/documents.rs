//! The files as the editor has them: its open documents, and the disk for the rest.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::protocol::{path_of, uri_of};
use crate::limits;
use crate::source::{Disk, Files, ReadError, Text, normalize};

#[derive(Clone)]
pub struct Document {
    /// As the editor spells it.
    pub uri: String,
    pub text: String,
    pub version: Option<i32>,
}

/// Open documents by identity.
#[derive(Clone, Default)]
pub struct Documents(pub BTreeMap<PathBuf, Document>);

impl Documents {
    pub fn identity(&self, uri: &str) -> PathBuf {
        let open = self.0.iter().find(|(_, document)| document.uri == uri);
        open.map_or_else(|| identity(&path_of(uri)), |(identity, _)| identity.clone())
    }

    pub fn uri(&self, identity: &Path) -> String {
        self.0.get(identity).map_or_else(|| uri_of(identity), |document| document.uri.clone())
    }
}

/// The identity that a file has, or will have once it is saved.
fn identity(path: &Path) -> PathBuf {
    let saved = |path: &Path| Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(|| saved(path)).unwrap_or_else(|| normalize(path))
}

impl Files for Documents {
    fn identify(&self, path: &Path) -> io::Result<PathBuf> {
        let unsaved =
            |error| Some(identity(path)).filter(|it| self.0.contains_key(it)).ok_or(error);
        Disk.identify(path).or_else(unsaved)
    }

    fn read(&self, path: &Path) -> Result<Text, ReadError> {
        match self.0.get(path).or_else(|| self.0.get(&identity(path))) {
            Some(document) if document.text.len() as u64 > limits::FILE_BYTES => {
                Err(ReadError::TooLarge)
            }
            Some(document) => Ok(document.text.clone().into()),
            // Reading a pipe or a terminal could wait for ever, or take the editor's messages.
            None if !path.metadata()?.is_file() => {
                Err(io::Error::other("it is not a regular file").into())
            }
            None => Disk.read(path),
        }
    }
}
