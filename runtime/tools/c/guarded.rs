//! Memory for rebuilt arguments, in which running past the end of a buffer is a crash.

use std::collections::VecDeque;
use std::io;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use memmap2::{MmapOptions, MmapRaw, RemapOptions};

/// The room of a buffer whose size only the call decides. Just the pages in use take memory.
pub(super) const ROOM: usize = 1 << 30;

/// No system's pages are larger.
const PAGE: usize = 64 << 10;

/// Libraries may use an argument for some time after the call, so memory is reused late: after
/// this many blocks of its size, or this many bytes of them.
const LATE_BLOCKS: usize = 512;
const LATE_BYTES: usize = 64 << 20;

/// The same for blocks that a call may write to, each of which reserves far more.
const LATE_OUTPUT_BLOCKS: usize = 16;

/// How much of a room stays after its call, beyond what the call is known to have used.
const LATE_SLACK: usize = 16 << 20;

const CANARY: u8 = 0xA5;

/// Writable pages, followed by some that cannot be touched.
pub(super) struct Block {
    map: MmapRaw,
    size: usize,
    /// Where the canary starts, if the block was cut down to less than whole pages.
    limit: Option<usize>,
    /// It holds all of a call's arguments that overlap.
    pub is_shared: bool,
}

impl Block {
    fn new(size: usize) -> Result<Self> {
        let map = MmapOptions::new().len(size + PAGE).no_reserve_swap().map_anon();
        let map = map.context(NO_MEMORY)?.into();
        let mut block = Self { map, size: size + PAGE, limit: None, is_shared: false };
        block.guard_from(size).context(NO_MEMORY)?;
        Ok(block)
    }

    /// Zeros, with room for whatever a call writes.
    pub fn roomy() -> Result<Self> {
        Self::new(ROOM)
    }

    fn guard_from(&mut self, size: usize) -> io::Result<()> {
        // SAFETY: The pages lie inside the mapping, and no reference points into it.
        let status = unsafe {
            libc::mprotect(
                self.map.as_mut_ptr().add(size).cast(),
                self.size - size,
                libc::PROT_NONE,
            )
        };
        self.size = size;
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: These pages can be written, and the library is not running.
        unsafe { std::slice::from_raw_parts_mut(self.map.as_mut_ptr(), self.size) }
    }

    pub fn address(&self) -> u64 {
        self.map.as_ptr() as u64
    }

    /// Stores `bytes` at the start.
    pub fn fill(&mut self, bytes: &[u8]) -> Result<u64> {
        self.bytes().get_mut(..bytes.len()).context(TOO_LARGE)?.copy_from_slice(bytes);
        Ok(self.address())
    }

    /// Cuts a roomy block down to `size` bytes, once it is known that the call needs no more.
    pub fn cut(&mut self, size: u64) -> Result<()> {
        ensure!(size <= self.size as u64, TOO_LARGE);
        let size = size as usize;
        self.shrink(size)?;
        self.bytes()[size..].fill(CANARY);
        self.limit = Some(size);
        Ok(())
    }

    /// Gives back the address space after the page in which `size` bytes end.
    fn shrink(&mut self, size: usize) -> io::Result<()> {
        // SAFETY: It only asks for a number.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let size = size.next_multiple_of(page).min(self.size);
        // SAFETY: The mapping shrinks where it is, and no reference points into it.
        unsafe { self.map.remap(size + PAGE, RemapOptions::new()) }?;
        self.size = size + PAGE;
        self.guard_from(size)
    }

    fn check(&mut self) -> Result<()> {
        let Some(limit) = self.limit else { return Ok(()) };
        let is_intact = self.bytes()[limit..].iter().all(|byte| *byte == CANARY);
        ensure!(is_intact, "the library wrote past the end of a buffer of {limit} bytes");
        Ok(())
    }
}

const NO_MEMORY: &str = "there is no memory for its arguments";
const TOO_LARGE: &str = "it has a writable buffer of over 1 GiB";

/// The blocks of the current call, and those that wait to be used again.
#[derive(Default)]
pub(super) struct Blocks {
    /// Only glue sees the current call's arguments, so their memory can be used again at once.
    pub is_synthetic: bool,
    tight: Vec<Block>,
    pub roomy: Vec<Block>,
    retained: Vec<Block>,
    /// By size and by whether the library has never seen them, oldest first.
    spare: HashMap<(usize, bool), VecDeque<Block>>,
    old_rooms: VecDeque<Block>,
}

/// The blocks of a call that will be made later.
pub(super) struct Held(Vec<Block>, Vec<Block>);

impl Blocks {
    /// Takes the current call's blocks, so that other calls can be made first.
    pub fn hold(&mut self) -> Held {
        Held(std::mem::take(&mut self.tight), std::mem::take(&mut self.roomy))
    }

    /// Makes those the current call's blocks again.
    pub fn resume(&mut self, Held(tight, roomy): Held) {
        self.is_synthetic = false;
        self.tight.extend(tight);
        self.roomy.extend(roomy);
    }

    /// Stores `bytes` right before a guard page, and gives their address.
    pub fn tight(&mut self, bytes: &[u8], is_retained: bool) -> Result<u64> {
        let size = bytes.len().next_power_of_two().max(PAGE);
        let spare = self.spare.entry((size, self.is_synthetic)).or_default();
        let is_late = spare.len() > LATE_BLOCKS || spare.len() * size > LATE_BYTES;
        let old = spare.pop_front_if(|_| is_late || self.is_synthetic);
        let mut block = old.map_or_else(|| Block::new(size), Ok)?;
        let start = size - bytes.len();
        block.bytes()[start..].copy_from_slice(bytes);
        let address = block.address() + start as u64;
        if is_retained { &mut self.retained } else { &mut self.tight }.push(block);
        Ok(address)
    }

    /// Stores `bytes` with room after them, and gives their address.
    pub fn roomy(&mut self, bytes: &[u8], is_retained: bool) -> Result<u64> {
        let mut block = Block::roomy()?;
        let address = block.fill(bytes)?;
        if is_retained { &mut self.retained } else { &mut self.roomy }.push(block);
        Ok(address)
    }

    /// Stores `bytes` in the block of the call's arguments that overlap, and gives their address.
    pub fn shared(&mut self, offset: u64, bytes: &[u8]) -> Result<u64> {
        let block = match self.roomy.iter().position(|block| block.is_shared) {
            Some(position) => &mut self.roomy[position],
            None => self.roomy.push_mut(Block { is_shared: true, ..Block::roomy()? }),
        };
        let start = offset as usize;
        let target = block.bytes().get_mut(start..start + bytes.len()).context(TOO_LARGE)?;
        // Each argument has zeros for the bytes that the call does not read through it.
        target.iter_mut().zip(bytes).for_each(|(target, byte)| *target |= byte);
        Ok(block.address() + offset)
    }

    /// The address and size of each block that the current call may write to.
    pub fn rooms(&self) -> impl Iterator<Item = (u64, u64)> {
        self.roomy.iter().map(|block| (block.address(), block.limit.unwrap_or(block.size) as u64))
    }

    /// Ends a call, which used `extent` bytes of the block at an address. It fails if the library
    /// wrote where it must not.
    pub fn release(&mut self, extent: impl Fn(u64) -> u64) -> Result<()> {
        for block in self.tight.drain(..) {
            self.spare.entry((block.size, self.is_synthetic)).or_default().push_back(block);
        }
        self.roomy.iter_mut().try_for_each(Block::check)?;
        for block in self.roomy.iter_mut().filter(|it| it.limit.is_none() && !it.is_shared) {
            block.shrink(extent(block.address()).min(ROOM as u64) as usize + LATE_SLACK)?;
        }
        self.old_rooms.extend(self.roomy.drain(..));
        self.old_rooms.drain(..self.old_rooms.len().saturating_sub(LATE_OUTPUT_BLOCKS));
        Ok(())
    }
}
