//! A buffer's snapshot.

use std::ops::Range;

use apic_tools::anyhow::{Result, ensure};
use apic_tools::data::Data;
use apic_tools::record;
use apic_tools::snapshot::Restoring;
use wgpu::BufferUsages;

use super::{MAX_UPLOAD, Reader, Target, is_zero};

/// Shorter runs of zeros are not worth a call.
const PAGE: usize = 16 << 10;

pub struct Bytes {
    /// Each with its offset.
    parts: Vec<(u64, Vec<u8>)>,
    size: u64,
    usage: BufferUsages,
}

impl Bytes {
    pub fn read(reader: &Reader, buffer: &wgpu::Buffer, ranges: &[Range<u64>]) -> Result<Self> {
        let (size, mut parts) = (buffer.size(), Vec::new());
        for range in ranges.iter().filter(|range| range.start < size) {
            let start = range.start / wgpu::MAP_ALIGNMENT * wgpu::MAP_ALIGNMENT;
            let end = range.end.min(size).checked_next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
            let end = end.unwrap_or(u64::MAX);
            ensure!(end <= size, "its size is no multiple of four, so its end cannot be copied");
            for start in (start..end).step_by(MAX_UPLOAD) {
                let end = end.min(start.saturating_add(MAX_UPLOAD as u64));
                parts.push((start, reader.buffer(buffer, start..end)?));
            }
        }
        Ok(Self { parts, size, usage: buffer.usage() })
    }

    /// The usage that restoring takes. wgpu allows no upload to a buffer that is mapped to write.
    pub fn usage(&self) -> &'static str {
        if self.is_mapped_to_write() { "MAP_WRITE" } else { "COPY_DST" }
    }

    fn is_mapped_to_write(&self) -> bool {
        self.usage.contains(BufferUsages::MAP_WRITE)
    }

    pub fn restore(&self, target: &Target, is_new: bool, out: &mut Restoring) -> Result<()> {
        let mut runs = Vec::new();
        for (offset, bytes) in &self.parts {
            let is_needed = Vec::from_iter(bytes.chunks(PAGE).map(|it| !is_new || !is_zero(it)));
            let mut start = 0;
            for pages in is_needed.chunk_by(PartialEq::eq) {
                let end = bytes.len().min(start + pages.len() * PAGE);
                runs.extend(pages[0].then(|| (offset + start as u64, &bytes[start..end])));
                start = end;
            }
        }
        if runs.is_empty() {
            return Ok(());
        }
        if self.is_mapped_to_write() {
            return self.write_mapped(target, &runs, out);
        }
        for (offset, data) in runs {
            let args = record! { buffer: target.id, offset: offset, data: data };
            out.call("Queue.write_buffer", target.queue, args)?;
        }
        // The program may map it before it submits anything.
        if self.usage.contains(BufferUsages::MAP_READ) { target.submit(None, out) } else { Ok(()) }
    }

    fn write_mapped(
        &self,
        target: &Target,
        runs: &[(u64, &[u8])],
        out: &mut Restoring,
    ) -> Result<()> {
        let range = record! { end: self.size / 4 * 4 };
        let request = record! { mode: Data::entry("Write"), range: range };
        out.call("Buffer.map_async", target.id, request)?;
        out.call("Device.poll", target.device, record! { wait: true })?;
        out.call("Buffer.map_finished", target.id, record! { mapped: true })?;
        for &(offset, data) in runs {
            out.call("Buffer.write_mapped", target.id, record! { offset: offset, data: data })?;
        }
        out.call("Buffer.unmap", target.id, Data::Null)
    }
}
