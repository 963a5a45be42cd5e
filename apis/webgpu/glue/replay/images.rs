//! Which buffers hold an image that can be saved as a frame.

use std::collections::HashMap;

use apic_tools::ImageLayout;
use apic_tools::anyhow::Result;
use apic_tools::c::Rebuilt;

use super::read::pixel_format;
use crate::shared::calls::{self, Call};
use crate::shared::observer::*;

/// By buffer.
#[derive(Default)]
pub struct Images(HashMap<u64, ImageLayout>);

impl Images {
    /// Follows a command that fills a buffer.
    pub fn note(&mut self, rebuilt: &Rebuilt, call: &Call) -> Result<()> {
        match call {
            Call::WgpuCommandEncoderCopyTextureToBuffer(it) => {
                let WgpuTexelCopyTextureInfo { texture, .. } = rebuilt.load(it.source)?;
                let WgpuTexelCopyBufferInfo { layout, buffer } = rebuilt.load(it.destination)?;
                let WgpuExtent3D { width, height, .. } = rebuilt.load(it.copy_size)?;
                // SAFETY: The call is about to pass this texture to the library.
                let format = unsafe { calls::wgpu_texture_get_format(rebuilt.library, texture) }?;
                let (offset, row_pitch) = (layout.offset, layout.bytes_per_row);
                let image = |format| ImageLayout {
                    offset,
                    width,
                    height,
                    row_pitch,
                    format,
                    is_bottom_up: false,
                };
                self.forget(buffer);
                self.0.extend(pixel_format(format).map(|it| (buffer.0.address(), image(it))));
            }
            Call::WgpuCommandEncoderResolveQuerySet(it) => {
                self.fill(it.destination, it.destination_offset, 8 * u64::from(it.query_count));
            }
            Call::WgpuCommandEncoderCopyBufferToBuffer(it) => {
                self.fill(it.destination, it.destination_offset, it.size);
            }
            _ => {}
        }
        Ok(())
    }

    fn fill(&mut self, buffer: WgpuBuffer, start: u64, size: u64) {
        if self.from(buffer, start).is_some_and(|image| image.offset < size) {
            self.forget(buffer);
        }
    }

    /// The image in a buffer from `offset` on.
    pub fn from(&self, buffer: WgpuBuffer, offset: u64) -> Option<ImageLayout> {
        let image = *self.0.get(&buffer.0.address())?;
        Some(ImageLayout { offset: image.offset.checked_sub(offset)?, ..image })
    }

    pub fn forget(&mut self, buffer: WgpuBuffer) {
        self.0.remove(&buffer.0.address());
    }
}
