//! Reading the program's data once, a piece at a time.

use std::ops::Range;

/// The program's bytes, of which only some ranges may be read. The rest counts as zeros.
pub(crate) struct Source<'a> {
    bytes: &'a [u8],
    position: usize,
    /// The range that `position` is in or before, and those after it.
    range: Option<Range<usize>>,
    later: &'a mut dyn Iterator<Item = Range<usize>>,
}

impl<'a> Source<'a> {
    pub fn new(bytes: &'a [u8], ranges: &'a mut dyn Iterator<Item = Range<usize>>) -> Self {
        Self { bytes, position: 0, range: ranges.next(), later: ranges }
    }

    /// How many bytes have not been read.
    pub fn left(&self) -> usize {
        self.bytes.len() - self.position
    }

    /// Steps over the next `len` bytes if they are outside every range, and says whether it did.
    pub fn skip_gap(&mut self, len: usize) -> bool {
        let is_gap = len <= self.left()
            && self.range.as_ref().is_none_or(|range| range.start >= self.position + len);
        self.position += if is_gap { len } else { 0 };
        is_gap
    }

    /// Adds the next `len` bytes to `out`, or all that are left.
    pub fn read(&mut self, len: usize, out: &mut Vec<u8>) {
        let end = self.position + len.min(self.left());
        let final_len = out.len() + end - self.position;
        while let Some(range) = self.range.clone().filter(|range| range.start < end) {
            let start = range.start.max(self.position);
            self.position = range.end.clamp(start, end);
            out.resize(final_len - (end - start), 0);
            out.extend_from_slice(&self.bytes[start..self.position]);
            if range.end > end {
                break;
            }
            self.range = self.later.next();
        }
        out.resize(final_len, 0);
        self.position = end;
    }
}
