//! Mapped memory: what the program reads from it, and what it leaves in it.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
#[cfg(wgpu = "30")]
use std::sync::{Arc, Mutex, Weak};

use wgpu::custom::*;

use super::super::*;
use crate::calls;
use crate::glue::Subject;

impl BufferInterface for Buffer {
    buffer_methods!();

    fn map_async(&self, mode: wgpu::MapMode, range: Range<u64>, callback: BufferMapCallback) {
        let buffer = *self.tag;
        let _turn = buffer.take_turn();
        calls::buffer_map_async(buffer, mode, range.clone());
        self.real.is_for_reading.store(mode == wgpu::MapMode::Read, Relaxed);
        self.real.map_async(mode, range, move |result| {
            calls::buffer_map_finished(buffer, result.is_ok());
            apic_record::give_up_turn();
            callback(result);
        });
    }

    fn get_mapped_range(
        &self,
        range: Range<u64>,
    ) -> Result<DispatchBufferMappedRange, wgpu::MapRangeError> {
        let (offset, is_for_reading) = (range.start, self.real.is_for_reading.load(Relaxed));
        Ok(DispatchBufferMappedRange::custom(View {
            memory: Memory::open(&self.real, range)?,
            buffer: *self.tag,
            offset,
            is_unread: is_for_reading.into(),
            is_written: false,
        }))
    }
}

/// Part of a mapping. The program's own buffer keeps its views from aliasing or being unmapped.
#[derive(Debug)]
struct Memory {
    bytes: NonNull<[u8]>,
    #[cfg(wgpu = "30")]
    source: (Weak<Mutex<wgpu::Buffer>>, Range<u64>),
    #[cfg(not(wgpu = "30"))]
    _real: Result<wgpu::BufferView, wgpu::BufferViewMut>,
}

// SAFETY: this is a view of mapped memory like wgpu's own, which is `Send` and `Sync`.
unsafe impl Send for Memory {}
// SAFETY: as for `Send`.
unsafe impl Sync for Memory {}

impl Memory {
    /// wgpu 30 lets a program read and write either kind of mapping, and does not say which it will
    /// do. A real view that allows both would refuse overlapping reads, so it is closed at once,
    /// which leaves the memory mapped.
    #[cfg(wgpu = "30")]
    fn open(buffer: &glue::Buffer, range: Range<u64>) -> Result<Self, wgpu::MapRangeError> {
        let opener = buffer.opener.get_or_init(|| Arc::new(buffer.real.clone().into()));
        let bytes = glue::lock(opener).get_mapped_range_mut(range.clone())?.slice(..).as_raw_ptr();
        Ok(Self { bytes, source: (Arc::downgrade(opener), range) })
    }

    /// Shows `read` the bytes, unless they are gone.
    ///
    /// wgpu 30 frees the memory of a buffer that is dropped or destroyed, whatever views are open.
    /// Destroying it or its device takes a turn, so neither can begin while the bytes are read.
    #[cfg(wgpu = "30")]
    fn if_mapped(&self, subject: Subject, read: impl FnOnce(&[u8])) {
        let _turn = subject.take_turn();
        let (buffer, range) = &self.source;
        let Some(buffer) = buffer.upgrade() else { return };
        if !glue::lock(&glue::GONE_DEVICES).contains(&subject.device_key())
            && glue::lock(&buffer).get_mapped_range_mut(range.clone()).is_ok()
        {
            // SAFETY: it is mapped, and the program cannot unmap it until this view is gone.
            read(unsafe { self.bytes.as_ref() });
        }
    }

    #[cfg(not(wgpu = "30"))]
    fn if_mapped(&self, _: Subject, read: impl FnOnce(&[u8])) {
        // SAFETY: the real view keeps the memory mapped.
        read(unsafe { self.bytes.as_ref() });
    }

    #[cfg(not(wgpu = "30"))]
    fn open(buffer: &glue::Buffer, range: Range<u64>) -> Result<Self, wgpu::MapRangeError> {
        if buffer.is_for_reading.load(Relaxed) {
            let view = buffer.get_mapped_range(range)?;
            Ok(Self { bytes: NonNull::from(&*view), _real: Ok(view) })
        } else {
            let mut view = buffer.get_mapped_range_mut(range)?;
            Ok(Self { bytes: view.slice(..).as_raw_ptr(), _real: Err(view) })
        }
    }
}

#[derive(Debug)]
struct View {
    memory: Memory,
    buffer: Subject,
    offset: u64,
    /// Whether it holds results that the trace does not have yet.
    is_unread: AtomicBool,
    is_written: bool,
}

impl BufferMappedRangeInterface for View {
    #[cfg(wgpu = "30")]
    fn len(&self) -> usize {
        self.memory.bytes.len()
    }

    unsafe fn read_slice(&self) -> &[u8] {
        let Self { buffer, offset, .. } = *self;
        if self.is_unread.load(Relaxed) && self.is_unread.swap(false, Relaxed) {
            buffer.recorder.attach_time();
            self.memory.if_mapped(buffer, |bytes| calls::buffer_read_mapped(buffer, offset, bytes));
        }
        // SAFETY: the memory is mapped, and wgpu calls this only on a view that nothing writes to.
        unsafe { self.memory.bytes.as_ref() }
    }

    unsafe fn write_slice(&mut self) -> wgpu::WriteOnly<'_, [u8]> {
        self.is_written = true;
        // SAFETY: the memory is mapped, and wgpu calls this only on a view that has it to itself.
        unsafe { wgpu::WriteOnly::new(self.memory.bytes) }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        let Self { buffer, offset, .. } = *self;
        if self.is_written && buffer.recorder.is_recording() {
            self.memory
                .if_mapped(buffer, |bytes| calls::buffer_write_mapped(buffer, offset, bytes));
        }
    }
}
