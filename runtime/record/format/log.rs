//! Appending segments to a trace file.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::descriptor::Descriptor;
use super::segment::{Codec, Kind, Packed, Segment};
use super::{FIRST_SEGMENT, MAGIC, VERSION};
use crate::os;
pub use crate::os::create_private;

/// Bodies up to this size are copied behind their header, to save a system call.
const ONE_WRITE: usize = 16 << 10;

/// A trace file that is being written.
#[derive(Debug)]
pub struct Log {
    descriptor: Descriptor,
    end: u64,
}

impl Log {
    /// Starts a trace of this schema in an empty file.
    pub fn start(file: File, schema: &str) -> io::Result<Self> {
        Self::begin(Descriptor::own(file))?.with_schema(schema)
    }

    /// Like [`Self::start`], inside a program that may close any descriptor.
    pub(crate) fn start_guarded(file: File, path: PathBuf, schema: &str) -> io::Result<Self> {
        Self::begin(Descriptor::guarded(file, path)?)?.with_schema(schema)
    }

    /// Goes on with a trace from `end`, and drops what follows that.
    pub fn resume(file: File, end: u64) -> io::Result<Self> {
        file.set_len(end)?;
        Ok(Self { descriptor: Descriptor::own(file), end })
    }

    /// Puts one more segment before the end of a finished trace.
    pub fn add_to_finished(path: &std::path::Path, packed: &Packed) -> io::Result<()> {
        let file = File::options().read(true).write(true).open(path)?;
        let len = file.metadata()?.len();
        let last =
            Segment::read(&file, len.saturating_sub(super::segment::FIXED_HEADER as u64), len)?;
        let end = last.filter(|it| it.header.kind == Kind::END).ok_or(io::ErrorKind::NotFound)?;
        let mut log = Self::resume(file, end.offset)?;
        log.append(packed)?;
        log.finish()
    }

    /// Starts a trace whose first segment is still to come.
    pub(super) fn begin(descriptor: Descriptor) -> io::Result<Self> {
        let mut log = Self { descriptor, end: FIRST_SEGMENT };
        log.write_at(0, [MAGIC.as_slice(), &VERSION.to_le_bytes()].concat(), &[])?;
        Ok(log)
    }

    fn with_schema(mut self, schema: &str) -> io::Result<Self> {
        self.append(&Packed::compressed(Kind::SCHEMA, Codec::Zstd, schema.as_bytes()))?;
        Ok(self)
    }

    /// The file.
    pub fn file(&mut self) -> io::Result<&File> {
        self.descriptor.get()
    }

    /// Gives the program its descriptor back until the file is next written.
    pub(crate) fn release(&mut self) {
        self.descriptor.release();
    }

    /// The length of the file.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// Adds a segment. After an error, the file is as it was.
    pub fn append(&mut self, packed: &Packed) -> io::Result<Segment> {
        let segment = Segment { offset: self.end, header: packed.header.clone() };
        if let Err(error) = self.replace(self.end, packed) {
            // Readers ignore a torn last segment, so this may fail too.
            let _ = self.file().and_then(|file| file.set_len(segment.offset));
            return Err(error);
        }
        self.end = segment.end();
        Ok(segment)
    }

    /// Writes a segment over one of the same size.
    pub fn replace(&mut self, offset: u64, packed: &Packed) -> io::Result<()> {
        self.write_at(offset, packed.header.encode(offset), &packed.body)
    }

    /// Says that the trace is whole.
    pub fn finish(&mut self) -> io::Result<()> {
        self.append(&Packed::plain(Kind::END, Vec::new())).map(drop)
    }

    /// Writes `head` and then `body` at `offset`.
    pub(super) fn write_at(
        &mut self,
        offset: u64,
        mut head: Vec<u8>,
        body: &[u8],
    ) -> io::Result<()> {
        let mut file = self.file()?;
        let len = (head.len() + body.len()) as u64;
        os::check_size_limit(offset + len)?;
        os::check_room(file)?;
        file.seek(SeekFrom::Start(offset))?;
        if body.len() <= ONE_WRITE {
            head.extend_from_slice(body);
            return file.write_all(&head);
        }
        os::preallocate(file, offset, len);
        file.write_all(&head)?;
        file.write_all(body)
    }
}
