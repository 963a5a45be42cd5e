//! Writing values. [`crate::Decoder`] mirrors each method.

use std::ops::Range;

use crate::format::attachment::Attachment;
use crate::format::payload::MAX_EXPANSION;
use crate::format::shift::ID_BYTES;
use crate::format::{content_hash, put_varint};
use crate::source::Source;

/// Strings and bytes shorter than this stay in their record, as a lookup would cost more.
const SHARE_FROM: usize = 1024;

/// Where large payloads go, so that equal ones are stored once.
pub(crate) trait PayloadSink: Sync {
    /// Gives the number of the payload, or else leaves the bytes in `scratch` for the record.
    /// At most `room` of them may take less than their size in the file.
    fn store(&self, source: Source, room: u64, scratch: &mut Vec<u8>) -> Option<u64>;
}

/// Writes the arguments of one call, in the order that the schema gives them.
///
/// A class is its fields in order and an array is its elements. Enums and flags are unsigned
/// integers. Callbacks and `void` take no bytes.
#[derive(Default)]
pub struct Encoder {
    pub(crate) args: Vec<u8>,
    /// The attachments, eight bytes each, and the total size of their data.
    pub(crate) payloads: Vec<u8>,
    payloads_size: u64,
    scratch: Vec<u8>,
    sink: Option<&'static dyn PayloadSink>,
    keep_results: bool,
}

macro_rules! integers {
    ($($unsigned:ident $signed:ident)*) => {$(
        /// Writes an unsigned integer.
        #[inline]
        pub fn $unsigned(&mut self, value: $unsigned) {
            put_varint(&mut self.args, value.into());
        }

        /// Writes a signed integer.
        #[inline]
        pub fn $signed(&mut self, value: $signed) {
            let value = i64::from(value);
            self.u64(((value << 1) ^ (value >> 63)) as u64);
        }
    )*};
}

impl Encoder {
    pub(crate) fn with_sink(sink: &'static dyn PayloadSink, keep_results: bool) -> Self {
        Self { sink: Some(sink), keep_results, ..Self::default() }
    }

    /// Attaches something that is no argument to the next record.
    pub(crate) fn attach(&mut self, attachment: Attachment) {
        self.payloads.extend_from_slice(&attachment.to_word().to_le_bytes());
        self.payloads_size = 0;
    }

    /// An encoder whose readbacks hold their bytes.
    pub fn keeping_results() -> Self {
        Self { keep_results: true, ..Self::default() }
    }

    /// What has been written so far.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.args
    }

    /// Starts again, keeping the allocation.
    #[inline]
    pub fn clear(&mut self) {
        self.args.clear();
        self.payloads.clear();
    }

    integers!(u8 i8 u16 i16 u32 i32 u64 i64);

    /// Writes a bool.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.args.push(value.into());
    }

    /// Writes a float's bits.
    #[inline]
    pub fn f32(&mut self, value: f32) {
        self.args.extend_from_slice(&value.to_le_bytes());
    }

    /// Writes a float's bits.
    #[inline]
    pub fn f64(&mut self, value: f64) {
        self.args.extend_from_slice(&value.to_le_bytes());
    }

    /// Writes an object's id, or 0 for null.
    #[inline]
    pub fn handle(&mut self, id: u64) {
        if (1 << 7..1 << 21).contains(&id) {
            let bytes: [u8; ID_BYTES] = [id as u8 | 0x80, (id >> 7) as u8 | 0x80, (id >> 14) as u8];
            self.args.extend_from_slice(&bytes);
        } else {
            self.u64(id);
        }
    }

    /// Writes which variant a union holds, by position. Its payload comes next.
    #[inline]
    pub fn variant(&mut self, position: u32) {
        self.u32(position);
    }

    /// Writes the length of a list or map. Its elements, or keys and values, come next.
    #[inline]
    pub fn count(&mut self, count: usize) {
        self.u64(count as u64);
    }

    /// Writes null, or how many elements were observed behind a pointer. They come next.
    #[inline]
    pub fn pointer(&mut self, count: Option<usize>) {
        self.u64(count.map_or(0, |count| count as u64 + 1));
    }

    /// Writes an optional value, given as `Option<T>` or `&Option<T>`.
    #[inline]
    pub fn option<T>(
        &mut self,
        value: impl IntoIterator<Item = T>,
        write: impl FnOnce(&mut Self, T),
    ) {
        let value = value.into_iter().next();
        self.bool(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// Writes a list, or a map as a list of pairs.
    #[inline]
    pub fn list<I>(&mut self, items: I, mut write: impl FnMut(&mut Self, I::Item))
    where
        I: IntoIterator<IntoIter: ExactSizeIterator>,
    {
        let items = items.into_iter();
        self.count(items.len());
        items.for_each(|item| write(self, item));
    }

    /// Writes text. C strings that may not be UTF-8 can be written with [`Self::bytes`].
    #[inline]
    pub fn string(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Writes bytes. Each is read once, since mapped memory can be slow to read.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        if bytes.len() < SHARE_FROM {
            self.u64((bytes.len() as u64) << 1);
            self.args.extend_from_slice(bytes);
        } else {
            self.bytes_within(bytes, &mut std::iter::once(0..bytes.len()));
        }
    }

    /// Like [`Self::bytes`], with zeros in place of all that lies outside `ranges`, which ascend.
    pub fn bytes_within(&mut self, bytes: &[u8], ranges: &mut dyn Iterator<Item = Range<usize>>) {
        let (mut source, len) = (Source::new(bytes, ranges), bytes.len() as u64);
        let Some(sink) = self.sink.filter(|_| bytes.len() >= SHARE_FROM) else {
            self.u64(len << 1);
            return source.read(bytes.len(), &mut self.args);
        };
        let earlier = if self.payloads.is_empty() { 0 } else { self.payloads_size };
        if let Some(number) =
            sink.store(source, MAX_EXPANSION.saturating_sub(earlier), &mut self.scratch)
        {
            self.payload(self.payloads.len() / 8, len);
            self.payloads.extend_from_slice(&number.to_le_bytes());
            self.payloads_size = earlier + len;
        } else {
            self.u64((self.scratch.len() as u64) << 1);
            self.args.extend_from_slice(&self.scratch);
        }
    }

    /// Writes the length and hash of bytes that the library produced, and the bytes themselves
    /// if the recorder keeps results.
    pub fn readback(&mut self, bytes: &[u8]) {
        // A recorded program may be changing them, and the hash must be that of the kept bytes.
        let copy = (self.keep_results && self.sink.is_some()).then(|| bytes.to_vec());
        let bytes = copy.as_deref().unwrap_or(bytes);
        self.readback_digest(bytes.len() as u64, content_hash(bytes) as u64);
        self.option(self.keep_results.then_some(bytes), Self::bytes);
    }

    /// Writes the start of a readback. Its optional bytes come next.
    pub fn readback_digest(&mut self, len: u64, hash: u64) {
        self.u64(len);
        self.args.extend_from_slice(&hash.to_le_bytes());
    }

    /// Writes bytes that are already stored as this one of the call's payloads.
    pub fn payload(&mut self, position: usize, len: u64) {
        self.u64(len << 1 | 1);
        self.count(position);
    }
}
