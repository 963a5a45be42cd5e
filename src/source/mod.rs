//! Source text: spans, the map of loaded files, and the trait that loads them.

mod files;
mod map;
mod span;

pub use files::{Disk, Files, MemoryFiles, ReadError, Text, normalize, read_bounded};
pub use map::{Location, Position, SourceFile, SourceMap};
pub use span::{FileId, Span};
