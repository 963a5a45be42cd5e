//! Memory that outlasts calls, in a replay: mappings, and what the program left with the library.
//!
//! A trace says what to write there, but only a call's body says how far that memory reaches.

use anyhow::{Context, Result};
use apic_record::c::{Observed, Regions};
use foldhash::HashMap;

#[derive(Default)]
pub(super) struct Lasting {
    /// By address, for all memory that has an id.
    places: HashMap<u64, Region>,
    /// By thread and address, what its last call wrote there.
    written: HashMap<u32, HashMap<u64, Vec<u8>>>,
}

struct Region {
    /// Its size, unless it is the library's.
    room: Option<u64>,
    /// Offsets and bytes that wait for a call to read them, oldest first.
    waiting: Vec<(u64, Vec<u8>)>,
}

impl Lasting {
    /// Takes in an address that has been given an id.
    pub fn add(&mut self, address: u64, room: Option<u64>) {
        let room = self.places.get(&address).map_or(room, |known| known.room);
        if address != 0 {
            self.places.insert(address, Region { room, waiting: Vec::new() });
        }
    }

    /// Takes bytes that the program wrote. Gives how far bodies may read from `address` on.
    pub fn write(&mut self, address: u64, offset: u64, bytes: &[u8]) -> Result<u64> {
        let place = self.places.get_mut(&address).context(NOT_LENT)?;
        let room = place.room.unwrap_or(u64::MAX);
        let end = offset.checked_add(bytes.len() as u64).filter(|end| *end <= room);
        let end = end.context("it writes beyond the memory that a replay gives a program")?;
        place.waiting.push((offset, bytes.to_vec()));
        if place.room.is_some() {
            place.store(address, end);
        }
        Ok(room)
    }

    /// Stores what a call is about to read.
    pub fn before(&mut self, observed: &Observed) {
        for root in observed.reads.roots() {
            let Some(place) = self.places.get_mut(&root) else { continue };
            place.store(root, observed.reads.extent(root));
        }
    }

    /// Copies what a call has written, since another thread's may come before it is compared.
    pub fn after(&mut self, thread: u32, writes: &Regions) {
        let written = self.written.entry(thread).or_default();
        written.clear();
        for root in writes.roots() {
            let Some(place) = self.places.get(&root) else { continue };
            let size = writes.extent(root).min(place.room.unwrap_or(u64::MAX)) as usize;
            // SAFETY: The memory is the replay's own, or a body says that the library wrote it.
            let copy = || unsafe { std::slice::from_raw_parts(root as *const u8, size) }.to_vec();
            written.entry(root).or_insert_with(copy);
        }
    }

    /// As many of these bytes as the thread's last call wrote.
    pub fn read(&self, thread: u32, address: u64, offset: u64, size: u64) -> &[u8] {
        let all = self.written.get(&thread).and_then(|written| written.get(&address));
        let rest = all.and_then(|all| all.get(offset as usize..)).unwrap_or_default();
        &rest[..rest.len().min(size as usize)]
    }
}

const NOT_LENT: &str = "the library did not lend that memory in this replay";

impl Region {
    fn store(&mut self, address: u64, end: u64) {
        self.waiting.retain_mut(|(offset, bytes)| {
            let size = bytes.len().min(end.saturating_sub(*offset) as usize);
            let target = address.wrapping_add(*offset) as *mut u8;
            // SAFETY: The memory is the replay's own, or a body says that the library reads it.
            unsafe { target.copy_from(bytes.as_ptr(), size) };
            bytes.drain(..size);
            *offset += size as u64;
            !bytes.is_empty()
        });
    }
}
