//! What replay knows of the bytes in buffers: which are pixels, and which are timestamps.

use std::collections::HashMap;

use apic_tools::anyhow::Result;
use apic_tools::c::Rebuilt;
use apic_tools::{ImageLayout, Layout};

use super::read::pixel_format;
use super::{argument, call};
use crate::model::rt::Pointer;
use crate::model::*;

/// By buffer, in offsets from its start.
#[derive(Default)]
pub struct Contents(HashMap<u64, Layout>);

impl Contents {
    /// Follows a command that fills a buffer.
    pub fn note(&mut self, rebuilt: &Rebuilt) -> Result<()> {
        let library = rebuilt.library;
        match rebuilt.name() {
            "wgpuCommandEncoderCopyTextureToBuffer" => {
                let (_, source, target, size): (u64, Pointer<_>, Pointer<_>, Pointer<_>) =
                    rebuilt.args();
                let source: WgpuTexelCopyTextureInfo = argument(source)?;
                let WgpuTexelCopyBufferInfo { layout, buffer } = argument(target)?;
                let WgpuExtent3D { width, height, .. } = argument(size)?;
                let format =
                    pixel_format(call(library, "wgpuTextureGetFormat", (source.texture,))?);
                let (offset, row_pitch) = (layout.offset, layout.bytes_per_row);
                self.0.entry(buffer.0.address()).or_default().image =
                    format.map(|format| ImageLayout { offset, width, height, row_pitch, format });
            }
            "wgpuCommandEncoderResolveQuerySet" => {
                let (_, queries, _, count, buffer, offset): (u64, u64, u32, u32, u64, u64) =
                    rebuilt.args();
                let kind: WgpuQueryType = call(library, "wgpuQuerySetGetType", (queries,))?;
                let range = offset..offset.saturating_add(8 * u64::from(count));
                self.fill(
                    buffer,
                    range.clone(),
                    (kind == WgpuQueryType::WGPU_QUERY_TYPE_TIMESTAMP).then_some(range),
                );
            }
            "wgpuCommandEncoderCopyBufferToBuffer" => {
                let (_, source, from, target, to, size): (u64, u64, u64, u64, u64, u64) =
                    rebuilt.args();
                let moved = |at: u64| to.saturating_add(at.min(size));
                let varies = self.layout(source, from).varies.into_iter();
                self.fill(
                    target,
                    to..moved(size),
                    varies.map(|range| moved(range.start)..moved(range.end)),
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn fill(
        &mut self,
        buffer: u64,
        range: std::ops::Range<u64>,
        varies: impl IntoIterator<Item = std::ops::Range<u64>>,
    ) {
        let layout = self.0.entry(buffer).or_default();
        layout.image = layout.image.filter(|image| !range.contains(&image.offset));
        layout.varies.retain(|old| old.start < range.start || old.end > range.end);
        layout.varies.extend(varies.into_iter().filter(|range| !range.is_empty()));
    }

    /// What is known of a buffer from `offset` on.
    pub fn layout(&self, buffer: u64, offset: u64) -> Layout {
        let Some(Layout { image, varies }) = self.0.get(&buffer) else { return Layout::default() };
        Layout {
            image: image
                .and_then(|it| Some(ImageLayout { offset: it.offset.checked_sub(offset)?, ..it })),
            varies: varies
                .iter()
                .map(|it| it.start.saturating_sub(offset)..it.end.saturating_sub(offset))
                .collect(),
        }
    }

    pub fn forget(&mut self, buffer: u64) {
        self.0.remove(&buffer);
    }
}
