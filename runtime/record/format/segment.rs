//! Segments: the checksummed pieces that a trace is a sequence of.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{content_hash, damaged, first_words};

/// The most that a compressed body may expand to, and the largest body but for a payload's.
pub const MAX_BODY: u64 = 64 << 20;

/// The size of a header without its kind's own fields.
pub const FIXED_HEADER: usize = 32;

/// LZ4 cannot expand data by more than this.
const MAX_RATIO: u64 = 255;

/// What a segment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub u8);

impl Kind {
    pub const SCHEMA: Self = Self(1);
    pub const BLOCK: Self = Self(2);
    pub const PAYLOAD: Self = Self(3);
    pub const NOTE: Self = Self(4);
    pub const LANE: Self = Self(5);
    pub const END: Self = Self(6);
    pub const PADDING: Self = Self(128);

    /// Whether a reader that does not know this kind may step over it.
    pub fn is_optional(self) -> bool {
        self.0 >= 128
    }
}

/// What stands before a segment's body.
#[derive(Clone, Debug)]
pub struct Header {
    pub kind: Kind,
    pub compressed: bool,
    pub stored_len: u64,
    pub raw_len: u64,
    /// Of the body as it is stored.
    pub checksum: u64,
    /// The kind's own fields, at most 255 bytes.
    pub fields: Vec<u8>,
}

impl Header {
    /// The size of the header in the file.
    pub fn size(&self) -> u64 {
        (FIXED_HEADER + self.fields.len()) as u64
    }

    /// The bytes of this header at `offset`, which its check covers too.
    pub fn encode(&self, offset: u64) -> Vec<u8> {
        let mut bytes = vec![0; 4];
        bytes.extend([self.kind.0, self.compressed.into(), self.fields.len() as u8, 0]);
        bytes.extend([self.stored_len, self.raw_len, self.checksum].map(u64::to_le_bytes).concat());
        bytes.extend(&self.fields);
        let check = xxh3_64_with_seed(&bytes[4..], offset) as u32;
        bytes[..4].copy_from_slice(&check.to_le_bytes());
        bytes
    }
}

/// A segment on its way to a file.
pub struct Packed<'a> {
    pub header: Header,
    pub body: Cow<'a, [u8]>,
}

impl<'a> Packed<'a> {
    /// A segment that stores `body` as it is.
    pub fn plain(kind: Kind, body: impl Into<Cow<'a, [u8]>>) -> Self {
        let body = body.into();
        let hash = content_hash(&body);
        Self::hashed(kind, body, hash)
    }

    /// Like [`Self::plain`], for a body whose hash is known.
    pub fn hashed(kind: Kind, body: Cow<'a, [u8]>, hash: u128) -> Self {
        let (len, checksum) = (body.len() as u64, hash as u64);
        let fields = Vec::new();
        let header =
            Header { kind, compressed: false, stored_len: len, raw_len: len, checksum, fields };
        Self { header, body }
    }

    /// A segment that stores `body` compressed, unless that gains nothing.
    pub fn compressed(kind: Kind, body: &'a [u8]) -> Self {
        let smaller = (body.len() as u64 <= MAX_BODY)
            .then(|| lz4_flex::block::compress(body))
            .filter(|smaller| smaller.len() < body.len());
        let Some(smaller) = smaller else { return Self::plain(kind, body) };
        let mut packed = Self::plain(kind, smaller);
        packed.header.compressed = true;
        packed.header.raw_len = body.len() as u64;
        packed
    }

    /// A note with this key and value.
    pub fn note(key: &str, value: &str) -> Self {
        Self::plain(Kind::NOTE, format!("{key}={value}").into_bytes())
    }
}

/// A whole segment in a file.
#[derive(Clone, Debug)]
pub struct Segment {
    pub offset: u64,
    pub header: Header,
}

impl Segment {
    /// Reads the header at `offset`. Gives `None` if the segment runs past `file_len`.
    pub fn read(mut file: &File, offset: u64, file_len: u64) -> io::Result<Option<Self>> {
        let mut buffer = [0; FIXED_HEADER + 255];
        let left = file_len.saturating_sub(offset);
        let bytes = &mut buffer[..left.min(FIXED_HEADER as u64 + 255) as usize];
        if bytes.len() < FIXED_HEADER {
            return Ok(None);
        }
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(bytes)?;
        let Some([lead, stored_len, raw_len, checksum]) = first_words(bytes) else {
            return Ok(None);
        };
        let [.., kind, codec, fields_len, reserved] = lead.to_le_bytes();
        let Some(bytes) = bytes.get(..FIXED_HEADER + usize::from(fields_len)) else {
            return Ok(None);
        };
        if xxh3_64_with_seed(&bytes[4..], offset) as u32 != lead as u32 {
            return Err(damaged(offset, "a header fails its checksum"));
        }
        let compressed = codec == 1;
        let possible = if compressed {
            raw_len <= MAX_BODY.min(stored_len.saturating_mul(MAX_RATIO)) && stored_len < raw_len
        } else {
            raw_len == stored_len && (raw_len <= MAX_BODY || Kind(kind) == Kind::PAYLOAD)
        };
        if !Kind(kind).is_optional() && (codec > 1 || reserved != 0 || !possible) {
            return Err(damaged(offset, "a segment has an unknown encoding or an impossible size"));
        }
        let fields = bytes[FIXED_HEADER..].to_vec();
        let header = Header { kind: Kind(kind), compressed, stored_len, raw_len, checksum, fields };
        Ok((stored_len <= left - header.size()).then_some(Self { offset, header }))
    }

    /// Where the body starts.
    pub fn body_offset(&self) -> u64 {
        self.offset + self.header.size()
    }

    /// Where the next segment starts.
    pub fn end(&self) -> u64 {
        self.body_offset() + self.header.stored_len
    }

    /// The body as it is stored, with no check.
    pub fn unchecked(&self, mut file: &File) -> io::Result<Vec<u8>> {
        let len = self.header.stored_len;
        let mut body = Vec::new();
        body.try_reserve_exact(usize::try_from(len).map_err(io::Error::other)?)?;
        file.seek(SeekFrom::Start(self.body_offset()))?;
        file.take(len).read_to_end(&mut body)?;
        Ok(body)
    }

    /// The body as it is stored.
    pub fn stored(&self, file: &File) -> io::Result<Vec<u8>> {
        let body = self.unchecked(file)?;
        if content_hash(&body) as u64 != self.header.checksum {
            return Err(damaged(self.offset, "a segment fails its checksum"));
        }
        Ok(body)
    }

    /// The body, decompressed.
    pub fn body(&self, file: &File) -> io::Result<Vec<u8>> {
        let stored = self.stored(file)?;
        if !self.header.compressed {
            return Ok(stored);
        }
        let len = self.header.raw_len.min(MAX_BODY) as usize;
        let body = lz4_flex::block::decompress(&stored, len).ok().filter(|body| body.len() == len);
        body.ok_or_else(|| damaged(self.offset, "a segment does not decompress"))
    }
}
