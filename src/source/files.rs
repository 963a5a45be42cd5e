//! Reading and decoding source files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use rustc_hash::FxHashMap;

use crate::limits;

/// Where source text comes from: the disk, or an editor's unsaved buffers.
pub trait Files: Sync {
    /// The one name shared by every path that leads to this file. Fails if there is no such file.
    fn identify(&self, path: &Path) -> io::Result<PathBuf>;

    fn read(&self, path: &Path) -> Result<Text, ReadError>;

    /// Like [`Files::identify`], but a missing file is known by `path` itself.
    fn identity_or_path(&self, path: &Path) -> PathBuf {
        self.identify(path).unwrap_or_else(|_| path.to_owned())
    }
}

/// A decoded file.
#[derive(Clone, Debug)]
pub struct Text {
    pub text: String,
    /// Whether bytes that are not valid in the file's encoding were replaced by U+FFFD.
    pub malformed: bool,
}

impl Text {
    /// Decodes UTF-8, or the encoding that a byte-order mark names.
    pub fn decode(bytes: &[u8]) -> Self {
        let (text, _, malformed) = UTF_8.decode(bytes);
        Self { text: text.into_owned(), malformed }
    }

    /// `text` with the encoding and the byte-order mark of `original`.
    pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
        let (encoding, mark) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
        let order = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
        let mut bytes = original[..mark].to_vec();
        if encoding == UTF_8 {
            bytes.extend(text.bytes());
        } else {
            bytes.extend(text.encode_utf16().flat_map(order));
        }
        bytes
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self { text, malformed: false }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is larger than the limit of {} MiB", limits::FILE_BYTES >> 20)]
    TooLarge,
}

/// The file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn identify(&self, path: &Path) -> io::Result<PathBuf> {
        // A pipe can be read although it has no canonical path.
        path.canonicalize().or_else(|_| path.metadata().map(|_| path.to_owned()))
    }

    fn read(&self, path: &Path) -> Result<Text, ReadError> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > limits::FILE_BYTES {
            return Err(ReadError::TooLarge);
        }
        Ok(Text::decode(&read_bounded(file, size)?))
    }
}

/// Reads all of `source`, which is expected to hold `size` bytes, up to the limit on a file's size.
pub fn read_bounded(source: impl Read, size: u64) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::with_capacity(size as usize + 1);
    if source.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > limits::FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    Ok(bytes)
}

/// Files held in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles {
    files: FxHashMap<PathBuf, String>,
}

impl MemoryFiles {
    pub fn with(mut self, path: impl AsRef<Path>, text: impl Into<String>) -> Self {
        self.files.insert(normalize(path.as_ref()), text.into());
        self
    }
}

impl Files for MemoryFiles {
    fn identify(&self, path: &Path) -> io::Result<PathBuf> {
        let path = normalize(path);
        if self.files.contains_key(&path) { Ok(path) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn read(&self, path: &Path) -> Result<Text, ReadError> {
        let text = self.files.get(&normalize(path));
        Ok(text.ok_or(io::Error::from(io::ErrorKind::NotFound))?.clone().into())
    }
}

/// Removes `.` and `name/..` from a path without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if clean.file_name().is_some() => _ = clean.pop(),
            _ => clean.push(component),
        }
    }
    clean
}
