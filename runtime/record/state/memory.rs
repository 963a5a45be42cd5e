//! The application's memory, as a body sees it.

use std::any::TypeId;
use std::collections::HashMap;
use std::ops::Range;

use super::{Fault, Result};

/// A run of elements in application memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The value of the pointer through which the body reached the region.
    pub root: u64,
    /// Where the first element is.
    pub address: u64,
    /// The size of all elements together, in bytes.
    pub size: u64,
    /// The elements' type in the generated model, which tells where handles and pointers lie.
    pub element: TypeId,
}

/// What pointers point into: a live process, or the observations of a trace.
pub trait Memory {
    /// Fills `bytes` with the region's contents, which the body is about to use.
    fn load(&mut self, region: Region, bytes: &mut [u8]) -> Result;

    /// The body says that the call leaves `bytes` in the region.
    fn store(&mut self, region: Region, bytes: &[u8]) -> Result;

    /// Fills `bytes` with what the real call left in the region, for a `?`.
    fn observe(&mut self, region: Region, bytes: &mut [u8]) -> Result {
        self.load(region, bytes)
    }

    /// The `read` statement: the call reads the region.
    fn read(&mut self, _region: Region) -> Result {
        Ok(())
    }

    /// The `read` statement on no elements, which says only that `root` is an address.
    fn touch(&mut self, _root: u64) {}

    /// The `write` statement: the call writes the region.
    fn write(&mut self, _region: Region) -> Result {
        Ok(())
    }
}

impl<M: Memory + ?Sized> Memory for &mut M {
    fn load(&mut self, region: Region, bytes: &mut [u8]) -> Result {
        M::load(self, region, bytes)
    }

    fn store(&mut self, region: Region, bytes: &[u8]) -> Result {
        M::store(self, region, bytes)
    }

    fn observe(&mut self, region: Region, bytes: &mut [u8]) -> Result {
        M::observe(self, region, bytes)
    }

    fn read(&mut self, region: Region) -> Result {
        M::read(self, region)
    }

    fn touch(&mut self, root: u64) {
        M::touch(self, root);
    }

    fn write(&mut self, region: Region) -> Result {
        M::write(self, region)
    }
}

const PAGE: usize = 256;

/// Memory that holds exactly the bytes stored in it, and fails to load any other.
#[derive(Default)]
pub struct SparseMemory {
    pages: HashMap<u64, Box<Page>>,
}

struct Page {
    bytes: [u8; PAGE],
    known: [bool; PAGE],
}

/// Cuts `length` bytes at `address` into pieces: a page's number, a range in it, and the same
/// range counted from `address`.
fn pieces(address: u64, length: usize) -> impl Iterator<Item = (u64, Range<usize>, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = address.wrapping_add(done as u64);
        let offset = (at % PAGE as u64) as usize;
        let size = (length - done).min(PAGE - offset);
        done += size;
        (size > 0).then(|| (at / PAGE as u64, offset..offset + size, done - size..done))
    })
}

impl Memory for SparseMemory {
    fn load(&mut self, region: Region, bytes: &mut [u8]) -> Result {
        for (number, inside, outside) in pieces(region.address, bytes.len()) {
            let page =
                self.pages.get(&number).filter(|p| !p.known[inside.clone()].contains(&false));
            let page = page.ok_or(Fault::UnknownMemory(region.address))?;
            bytes[outside].copy_from_slice(&page.bytes[inside]);
        }
        Ok(())
    }

    fn store(&mut self, region: Region, bytes: &[u8]) -> Result {
        for (number, inside, outside) in pieces(region.address, bytes.len()) {
            let blank = || Box::new(Page { bytes: [0; PAGE], known: [false; PAGE] });
            let page = self.pages.entry(number).or_insert_with(blank);
            page.known[inside.clone()].fill(true);
            page.bytes[inside].copy_from_slice(&bytes[outside]);
        }
        Ok(())
    }
}
