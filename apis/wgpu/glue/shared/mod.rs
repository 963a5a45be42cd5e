//! Glue that capture and replay both use.

mod flags;
mod frames;
mod submissions;

use std::ops::Range;

pub use flags::FlagBits;
pub use frames::read_texture;
pub use submissions::Submissions;

/// The slice that the backend was given in three parts.
#[inline]
pub fn slice(
    buffer: &wgpu::Buffer,
    offset: u64,
    size: Option<impl Into<u64>>,
) -> wgpu::BufferSlice<'_> {
    match size {
        Some(size) => buffer.slice(offset..offset.saturating_add(size.into())),
        None => buffer.slice(offset..),
    }
}

/// The range that the backend was given as a start and a length. wgpu subtracts them again.
pub fn range(start: u32, len: u32) -> Range<u32> {
    start..start.wrapping_add(len)
}

/// How a trace and a replay name an adapter, so that the two can be compared.
pub fn describe(adapter: &wgpu::AdapterInfo) -> String {
    let driver = format!("{} {}", adapter.driver, adapter.driver_info);
    match driver.trim() {
        "" => format!("{} ({})", adapter.name, adapter.backend),
        driver => format!("{} ({}, {driver})", adapter.name, adapter.backend),
    }
}

/// A bundle encoder that can be stored, and given resources that it does not outlive.
#[derive(Debug)]
pub struct RenderBundleEncoder(wgpu::RenderBundleEncoder<'static>);

// SAFETY: the backend trait demands these. The program reaches this value only through its own
// `wgpu::RenderBundleEncoder`, which is neither, and replay runs on one thread.
unsafe impl Send for RenderBundleEncoder {}
// SAFETY: as for `Send`.
unsafe impl Sync for RenderBundleEncoder {}

impl RenderBundleEncoder {
    /// The encoder, with a lifetime that fits the resources of one call.
    #[inline]
    pub fn get(&mut self) -> &mut wgpu::RenderBundleEncoder<'_> {
        // SAFETY: the lifetime is a marker only. wgpu 30 keeps ids, which it checks at `finish`,
        // and wgpu 31 keeps references that it counts.
        unsafe { std::mem::transmute(&mut self.0) }
    }

    pub fn finish(self, desc: &wgpu::RenderBundleDescriptor<'_>) -> wgpu::RenderBundle {
        self.0.finish(desc)
    }
}

impl From<wgpu::RenderBundleEncoder<'static>> for RenderBundleEncoder {
    fn from(encoder: wgpu::RenderBundleEncoder<'static>) -> Self {
        Self(encoder)
    }
}
