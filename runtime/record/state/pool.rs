//! The storage of internal slices whose elements have a layout.

use super::error::check_bounds;
use super::shared::Shared;
use super::{Fault, Result};

/// Shared bytes, which slices of any type may view.
#[derive(Clone, PartialEq)]
pub(super) struct Bytes(Shared<Buffer>);

struct Buffer {
    /// The bytes up to the last one written. The rest are zero and take no room, because
    /// descriptions make a slice for every allocation on the GPU and touch few of them.
    written: Vec<u8>,
    size: u64,
    address: Option<u64>,
}

impl Bytes {
    /// `written`, followed by zeros up to `size`.
    pub fn new(written: Vec<u8>, size: u64) -> Self {
        Self(Shared::new(Buffer { written, size, address: None }))
    }

    pub fn size(&self) -> u64 {
        self.0.with(|buffer| buffer.size)
    }

    pub fn is_unique(&self) -> bool {
        self.0.is_unique()
    }

    /// The address under which a context last pinned these bytes.
    pub fn address(&self) -> Option<u64> {
        self.0.with(|buffer| buffer.address)
    }

    pub fn set_address(&self, address: u64) {
        self.0.update(|buffer| buffer.address = Some(address));
    }

    #[inline]
    pub fn load(&self, offset: u64, bytes: &mut [u8]) -> Result {
        self.0.with(|buffer| {
            check_bounds(offset, offset.saturating_add(bytes.len() as u64), buffer.size)?;
            let written = usize::try_from(offset).ok().and_then(|at| buffer.written.get(at..));
            let written = written.unwrap_or_default();
            let (known, zeros) = bytes.split_at_mut(written.len().min(bytes.len()));
            known.copy_from_slice(&written[..known.len()]);
            zeros.fill(0);
            Ok(())
        })
    }

    pub fn store(&self, offset: u64, bytes: &[u8]) -> Result {
        self.0.update(|Buffer { written, size, .. }| {
            let end = offset.saturating_add(bytes.len() as u64);
            check_bounds(offset, end, *size)?;
            let end = usize::try_from(end).map_err(|_| Fault::Allocation)?;
            if end > written.len() {
                written.try_reserve(end - written.len()).map_err(|_| Fault::Allocation)?;
                written.resize(end, 0);
            }
            written[end - bytes.len()..end].copy_from_slice(bytes);
            Ok(())
        })
    }
}
