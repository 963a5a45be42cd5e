//! Segments: the checksummed pieces that a trace is a sequence of.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{content_hash, damaged, first_words, planes};

/// The most that a compressed body may expand to, and the largest body but for a payload's.
pub const MAX_BODY: u64 = 64 << 20;

/// The size of a header without its kind's own fields.
pub const FIXED_HEADER: usize = 32;

/// How a body is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Plain = 0,
    Lz4 = 1,
    /// Slower than LZ4, but it finds a repeat from further back, such as that of a whole frame.
    Zstd = 2,
    /// Zstandard over [planes](super::planes), which suits pictures.
    Planes = 3,
}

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
    pub codec: Codec,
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
        bytes.extend([self.kind.0, self.codec as u8, self.fields.len() as u8, 0]);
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
        let (len, checksum) = (body.len() as u64, content_hash(&body) as u64);
        let (codec, fields) = (Codec::Plain, Vec::new());
        let header = Header { kind, codec, stored_len: len, raw_len: len, checksum, fields };
        Self { header, body }
    }

    /// A segment that stores `body` compressed, unless that gains nothing.
    pub fn compressed(kind: Kind, codec: Codec, body: &'a [u8]) -> Self {
        // Level 2 is as quick on pictures and models, and takes a tenth more off them.
        let level = if kind == Kind::BLOCK { 1 } else { 2 };
        let smaller = match codec {
            _ if body.len() as u64 > MAX_BODY => None,
            Codec::Plain => None,
            Codec::Lz4 => Some(lz4_flex::block::compress(body)),
            Codec::Zstd => zrip_encode::compress(body, level).ok(),
            Codec::Planes => zrip_encode::compress(&planes::split(body), level).ok(),
        };
        let Some(smaller) = smaller.filter(|smaller| smaller.len() < body.len()) else {
            return Self::plain(kind, body);
        };
        let mut packed = Self::plain(kind, smaller);
        packed.header.codec = codec;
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
        let codecs = [Codec::Plain, Codec::Lz4, Codec::Zstd, Codec::Planes];
        let codec = codecs.get(usize::from(codec)).copied();
        let is_possible = match codec {
            None => false,
            Some(Codec::Plain) => {
                raw_len == stored_len && (raw_len <= MAX_BODY || Kind(kind) == Kind::PAYLOAD)
            }
            Some(_) => raw_len <= MAX_BODY && stored_len < raw_len,
        };
        if !Kind(kind).is_optional() && (reserved != 0 || !is_possible) {
            return Err(damaged(offset, "a segment has an unknown encoding or an impossible size"));
        }
        let (codec, fields) = (codec.unwrap_or(Codec::Plain), bytes[FIXED_HEADER..].to_vec());
        let header = Header { kind: Kind(kind), codec, stored_len, raw_len, checksum, fields };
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

    /// The body as it is stored.
    pub fn stored(&self, file: &File) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        self.append_stored(file, &mut body).map(|()| body)
    }

    /// The body, decompressed.
    #[cfg(feature = "read")]
    pub fn body(&self, file: &File) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        self.append_body(file, &mut body).map(|()| body)
    }

    /// Adds the body to `out`, decompressed.
    #[cfg(feature = "read")]
    pub fn append_body(&self, file: &File, out: &mut Vec<u8>) -> io::Result<()> {
        let start = out.len();
        if self.header.codec == Codec::Plain {
            return self.append_stored(file, out);
        }
        let (stored, len) = (self.stored(file)?, self.header.raw_len.min(MAX_BODY) as usize);
        out.resize(start + len, 0);
        let written = match self.header.codec {
            Codec::Zstd => zrip_decode::decompress_to_slice(&stored, &mut out[start..]).ok(),
            Codec::Planes => {
                let mut split = vec![0; len];
                let written = zrip_decode::decompress_to_slice(&stored, &mut split).ok();
                planes::join(&split, &mut out[start..]);
                written
            }
            _ => lz4_flex::block::decompress_into(&stored, &mut out[start..]).ok(),
        };
        if written != Some(len) {
            return Err(damaged(self.offset, "a segment does not decompress"));
        }
        Ok(())
    }

    fn append_stored(&self, mut file: &File, out: &mut Vec<u8>) -> io::Result<()> {
        let (start, len) = (out.len(), self.header.stored_len);
        out.try_reserve_exact(usize::try_from(len).map_err(io::Error::other)?)?;
        file.seek(SeekFrom::Start(self.body_offset()))?;
        file.take(len).read_to_end(out)?;
        if content_hash(&out[start..]) as u64 != self.header.checksum {
            return Err(damaged(self.offset, "a segment fails its checksum"));
        }
        Ok(())
    }
}
