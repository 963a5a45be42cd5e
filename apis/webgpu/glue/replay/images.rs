//! Which buffers hold an image that can be saved as a frame.

use std::collections::HashMap;

use apic_tools::ImageLayout;
use apic_tools::anyhow::Result;
use apic_tools::c::Rebuilt;

use super::call;
use super::read::pixel_format;
use crate::model::rt::Pointer;
use crate::model::*;

/// By buffer.
#[derive(Default)]
pub struct Images(HashMap<u64, ImageLayout>);

impl Images {
    /// Follows a command that fills a buffer.
    pub fn note(&mut self, rebuilt: &Rebuilt) -> Result<()> {
        match rebuilt.name() {
            "wgpuCommandEncoderCopyTextureToBuffer" => {
                let (_, source, target, size): (u64, Pointer<_>, Pointer<_>, Pointer<_>) =
                    rebuilt.args();
                let WgpuTexelCopyTextureInfo { texture, .. } = rebuilt.load(source)?;
                let WgpuTexelCopyBufferInfo { layout, buffer } = rebuilt.load(target)?;
                let WgpuExtent3D { width, height, .. } = rebuilt.load(size)?;
                // SAFETY: The call is about to pass this texture to the library.
                let format = unsafe { call(rebuilt.library, "wgpuTextureGetFormat", (texture,)) }?;
                let (offset, row_pitch) = (layout.offset, layout.bytes_per_row);
                let image = |format| ImageLayout {
                    offset,
                    width,
                    height,
                    row_pitch,
                    format,
                    is_bottom_up: false,
                };
                self.forget(buffer.0.address());
                self.0.extend(pixel_format(format).map(|it| (buffer.0.address(), image(it))));
            }
            "wgpuCommandEncoderResolveQuerySet" => {
                let (_, _, _, count, buffer, offset): (u64, u64, u32, u32, u64, u64) =
                    rebuilt.args();
                self.fill(buffer, offset, 8 * u64::from(count));
            }
            "wgpuCommandEncoderCopyBufferToBuffer" => {
                let (_, _, _, target, to, size): (u64, u64, u64, u64, u64, u64) = rebuilt.args();
                self.fill(target, to, size);
            }
            _ => {}
        }
        Ok(())
    }

    fn fill(&mut self, buffer: u64, start: u64, size: u64) {
        if self.from(buffer, start).is_some_and(|image| image.offset < size) {
            self.forget(buffer);
        }
    }

    /// The image in a buffer from `offset` on.
    pub fn from(&self, buffer: u64, offset: u64) -> Option<ImageLayout> {
        let image = *self.0.get(&buffer)?;
        Some(ImageLayout { offset: image.offset.checked_sub(offset)?, ..image })
    }

    pub fn forget(&mut self, buffer: u64) {
        self.0.remove(&buffer);
    }
}
