//! Queues: staged uploads, submission and presentation.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use wgpu::custom::*;

use super::super::*;
use super::surface::Frame;
use crate::glue::lock;
use crate::{calls, command, write};

thread_local! {
    /// wgpu validates a staged write and then asks for its memory, where the public API does both
    /// at once. The view waits here between the two. With no destructor, this outlasts the
    /// program's own thread-locals, which may upload as they are dropped.
    static VALIDATED: ManuallyDrop<Cell<Option<DispatchQueueWriteBuffer>>> =
        const { ManuallyDrop::new(Cell::new(None)) };
}

impl QueueInterface for Queue {
    queue_methods!();

    fn write_texture(
        &self,
        texture: wgpu::TexelCopyTextureInfo<'_>,
        data: &[u8],
        layout: wgpu::TexelCopyBufferLayout,
        size: wgpu::Extent3d,
    ) {
        let _turn = self.tag.take_turn();
        self.tag.record(command::QUEUE_WRITE_TEXTURE, |out| {
            write::texel_copy_texture_info(out, &texture);
            out.bytes_within(data, &mut glue::uploaded_rows(&texture, &layout, &size, data.len()));
            write::texel_copy_buffer_layout(out, &layout);
            write::extent3d(out, &size);
        });
        self.real.write_texture(real::texel_copy_texture_info(&texture), data, layout, size);
    }

    fn validate_write_buffer(
        &self,
        buffer: &DispatchBuffer,
        offset: u64,
        size: wgpu::BufferSize,
    ) -> Option<()> {
        let tag = calls::queue_write_buffer_with(*self.tag, buffer.id(), offset, size);
        let mut view = self.real.write_buffer_with(buffer.real(), offset, size)?;
        // What the program leaves unwritten would otherwise be whatever the memory last held.
        view.slice(..).fill(0);
        let view = QueueWriteBuffer::wrap(tag, glue::Locked::new(view));
        VALIDATED.with(|waiting| waiting.set(Some(view)));
        Some(())
    }

    fn create_staging_buffer(&self, _: wgpu::BufferSize) -> Option<DispatchQueueWriteBuffer> {
        VALIDATED.with(|waiting| waiting.take())
    }

    #[cfg(wgpu = "30")]
    fn write_staging_buffer(&self, _: &DispatchBuffer, _: u64, staged: &DispatchQueueWriteBuffer) {
        write_staged(staged);
    }

    #[cfg(not(wgpu = "30"))]
    fn write_staging_buffer(&self, _: &DispatchBuffer, _: u64, staged: DispatchQueueWriteBuffer) {
        write_staged(&staged);
    }

    #[cfg(wgpu = "30")]
    fn submit(&self, commands: &mut dyn Iterator<Item = DispatchCommandBuffer>) -> u64 {
        self.submit_all(commands).unwrap_or_default()
    }

    #[cfg(not(wgpu = "30"))]
    fn submit(&self, commands: &mut dyn Iterator<Item = DispatchCommandBuffer>) -> Option<u64> {
        self.submit_all(commands)
    }

    fn present(&self, frame: &DispatchSurfaceOutputDetail) {
        if let Some(texture) = Frame::take_to_present(frame, self) {
            let _turn = self.tag.enter();
            self.real.present(texture);
        }
    }

    #[cfg(not(wgpu = "30"))]
    fn present_with_damage(
        &self,
        frame: &DispatchSurfaceOutputDetail,
        damage: &[wgpu::wgt::Rect<u32>],
    ) {
        if let Some(texture) = Frame::take_to_present(frame, self) {
            let _turn = self.tag.enter();
            self.real.present_with_damage(texture, damage);
        }
    }
}

impl Queue {
    fn submit_all(&self, commands: &mut dyn Iterator<Item = DispatchCommandBuffer>) -> Option<u64> {
        // The iterator runs the program's code, whose calls belong before this one.
        let commands: Vec<_> = commands.collect();
        let wrappers = commands.iter().map(|commands| {
            commands.as_custom::<CommandBuffer>().unwrap_or_else(|| glue::foreign("CommandBuffer"))
        });
        let ids: Vec<_> = wrappers.clone().map(|wrapper| wrapper.tag.id()).collect();
        let _turn = self.tag.take_turn();
        calls::queue_submit(*self.tag, &ids);
        let index = self.real.submit(wrappers.map(|wrapper| wrapper.real.take()));
        lock(&self.real.submissions).add(index)
    }
}

fn write_staged(staged: &DispatchQueueWriteBuffer) {
    let staged: &QueueWriteBuffer = staged.as_custom().unwrap_or_else(|| glue::foreign("view"));
    // Declared first, so that it lasts while the view is dropped.
    let _turn = staged.tag.take_turn();
    let mut view = staged.real.take();
    // SAFETY: the view owns this memory until it is dropped, which is what uploads it.
    calls::queue_write_buffer_write(*staged.tag, unsafe { view.slice(..).as_raw_ptr().as_ref() });
}

impl QueueWriteBufferInterface for QueueWriteBuffer {
    fn len(&self) -> usize {
        self.real.lock().len()
    }

    unsafe fn write_slice(&mut self) -> wgpu::WriteOnly<'_, [u8]> {
        let bytes = self.real.lock().slice(..).as_raw_ptr();
        // SAFETY: the memory lives as long as the view, which this borrow keeps to itself.
        unsafe { wgpu::WriteOnly::new(bytes) }
    }
}
