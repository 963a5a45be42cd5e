//! Storing only what is new in the program's data.
//!
//! The recorder keeps no copy of that data, only a hash of each chunk of the latest parts.

use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use xxhash_rust::xxh3::xxh3_64;

use super::session::{Session, lock};
use crate::Recent;
use crate::encode::PayloadSink;
use crate::format::content_hash;
use crate::format::payload::{CHUNK, Chunks, MAX_PATCHES, PART, PayloadInfo, Recipe};
use crate::format::segment::{Codec, Kind, Packed};
use crate::source::Source;

/// Below this size, the system calls for a segment cost far more than copying into a lane.
/// Such a payload gets its own segment only when it comes a second time.
const ALWAYS_APART: usize = 16 << 10;

/// The chunks by which a part finds earlier ones that are like it. No stride hits them all.
const PROBES: [usize; 8] = [0, 5, 14, 37, 102, 251, 602, 1009];

/// Large data is compressed only if a piece of this size from either half of it shrinks.
const SAMPLE: usize = 48 << 10;

/// These keep the hash of a list of numbers apart from that of data with the same bytes.
const JOINED: u128 = 1;
const CHUNKED: u128 = 2;

/// What is remembered of recent payloads.
#[derive(Default)]
pub(super) struct Known {
    /// Their numbers, by hash.
    stored: Recent<u128, u64, 50_000>,
    seen_once: Recent<u64, (), 14_000>,
    /// The numbers of call stacks, by the hash of their addresses.
    pub stacks: Recent<u128, u64, 50_000>,
    /// By the position and hash of a probed chunk. The budget is in bytes of hashes.
    bases: Recent<(usize, u64), Arc<Base>, { 8 << 20 }>,
}

/// A stored part, which a later one may patch.
struct Base {
    number: u64,
    hashes: Vec<u64>,
    /// How many patches lie under it.
    depth: usize,
}

impl Known {
    /// The stored part that differs least from this one, if a patch to it is worth while.
    fn closest(&mut self, hashes: &[u64]) -> Option<(Arc<Base>, Chunks)> {
        let mut bases: Vec<_> = probes(hashes).filter_map(|probe| self.bases.get(probe)).collect();
        bases.dedup_by_key(|base| base.number);
        let patches = bases.into_iter().map(|base| {
            let differs = |&position: &usize| base.hashes.get(position) != Some(&hashes[position]);
            let changed: Chunks = (0..hashes.len()).filter(differs).collect();
            (base, changed)
        });
        patches.min_by_key(|(_, changed)| changed.count()).filter(|(base, changed)| {
            changed.count() <= hashes.len() / 2 && base.depth < MAX_PATCHES
        })
    }

    fn add_base(&mut self, base: Base) {
        let weight = size_of_val(&*base.hashes) / probes(&base.hashes).count().max(1) + 64;
        let base = Arc::new(base);
        probes(&base.hashes).for_each(|probe| self.bases.insert(probe, base.clone(), weight));
    }
}

fn probes(hashes: &[u64]) -> impl Iterator<Item = (usize, u64)> {
    PROBES.into_iter().map_while(|position| Some((position, *hashes.get(position)?)))
}

fn may_shrink(bytes: &[u8]) -> bool {
    let shrinks =
        |start: usize| lz4_flex::block::compress(&bytes[start..][..SAMPLE]).len() < SAMPLE;
    bytes.len() < 8 * SAMPLE || [bytes.len() / 4, bytes.len() / 4 * 3].into_iter().any(shrinks)
}

/// Judges by a piece from the middle. Planes must win clearly, as they are slower to read.
fn smallest_codec(bytes: &[u8]) -> Codec {
    let middle = &bytes[bytes.len() / 8 * 4..];
    let sample = &middle[..middle.len().min((bytes.len() / 32).max(4096))];
    let size = |codec| Packed::compressed(Kind::PAYLOAD, codec, sample).body.len();
    if size(Codec::Planes) * 10 < size(Codec::Zstd) * 9 { Codec::Planes } else { Codec::Zstd }
}

fn to_bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl PayloadSink for Session {
    fn store(&self, mut source: Source, room: u64, scratch: &mut Vec<u8>) -> Option<u64> {
        scratch.clear();
        let stored = if source.left() <= PART {
            source.read(PART, scratch);
            if scratch.len() < ALWAYS_APART {
                return self.store_small(scratch);
            }
            self.store_part(scratch)
        } else {
            self.store_joined(source, room, scratch)
        };
        self.or_stop(stored)
    }
}

impl Session {
    /// Stores text as a payload, however short it is.
    pub(super) fn store_text(&self, text: &str) -> Option<u64> {
        let hash = content_hash(text.as_bytes());
        let known = lock(&self.known_payloads).stored.get(hash);
        known.or_else(|| self.or_stop(self.add_known(hash, Recipe::Whole, text.as_bytes())))
    }

    fn store_small(&self, bytes: &[u8]) -> Option<u64> {
        let hash = content_hash(bytes);
        {
            let mut known = lock(&self.known_payloads);
            if let Some(number) = known.stored.get(hash) {
                return Some(number);
            }
            if known.seen_once.get(hash as u64).is_none() {
                known.seen_once.insert(hash as u64, (), 1);
                return None;
            }
        }
        self.or_stop(self.add_known(hash, Recipe::Whole, bytes))
    }

    /// Past `room` bytes nothing is made smaller, since a reader would refuse to expand it.
    fn store_joined(&self, mut source: Source, room: u64, part: &mut Vec<u8>) -> io::Result<u64> {
        let (len, mut numbers, mut zeros) = (source.left() as u64, Vec::new(), None);
        while source.left() > 0 {
            let has_room = ((numbers.len() + 1) * PART) as u64 <= room;
            part.clear();
            numbers.push(if has_room && source.skip_gap(PART) {
                *zeros.insert(zeros.map_or_else(|| self.store_part(&vec![0; PART]), Ok)?)
            } else {
                source.read(PART, part);
                match has_room {
                    true => self.store_part(part)?,
                    false => self.add(Recipe::Whole, Packed::plain(Kind::PAYLOAD, &**part))?,
                }
            });
        }
        let hash = content_hash(&to_bytes(&numbers)) ^ JOINED;
        if let Some(number) = lock(&self.known_payloads).stored.get(hash) {
            return Ok(number);
        }
        self.add_known(hash, Recipe::Joined { len }, &to_bytes(&numbers))
    }

    fn store_part(&self, bytes: &[u8]) -> io::Result<u64> {
        let hashes: Vec<_> = bytes.chunks(CHUNK).map(xxh3_64).collect();
        let hash = content_hash(&to_bytes(&hashes)) ^ CHUNKED;
        let closest = {
            let mut known = lock(&self.known_payloads);
            if let Some(number) = known.stored.get(hash) {
                return Ok(number);
            }
            known.closest(&hashes)
        };
        let (number, depth) = match closest {
            Some((base, changed)) => {
                let chunks = changed.iter().filter_map(|at| bytes.chunks(CHUNK).nth(at));
                let body = chunks.collect::<Vec<_>>().concat();
                let recipe = Recipe::Patch { len: bytes.len() as u64, base: base.number, changed };
                (self.add_known(hash, recipe, &body)?, base.depth + 1)
            }
            None => (self.add_known(hash, Recipe::Whole, bytes)?, 0),
        };
        lock(&self.known_payloads).add_base(Base { number, hashes, depth });
        Ok(number)
    }

    fn add_known(&self, hash: u128, recipe: Recipe, body: &[u8]) -> io::Result<u64> {
        let codec = match self.favours_size.load(Relaxed) {
            true => smallest_codec(body),
            // The calling thread waits for this, and LZ4 is the quickest.
            false if may_shrink(body) => Codec::Lz4,
            false => Codec::Plain,
        };
        let number = self.add(recipe, Packed::compressed(Kind::PAYLOAD, codec, body))?;
        lock(&self.known_payloads).stored.insert(hash, number, 1);
        Ok(number)
    }

    fn add(&self, recipe: Recipe, packed: Packed) -> io::Result<u64> {
        let number = self.next_payload.fetch_add(1, Relaxed);
        self.append(&PayloadInfo { number, recipe }.label(packed))?;
        Ok(number)
    }
}
