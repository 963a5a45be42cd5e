//! Storing each large payload once.

use super::session::{Session, lock};
use crate::Recent;
use crate::encode::PayloadSink;
use crate::format::content_hash;
use crate::format::segment::{Kind, Packed};

/// Below this size, the system calls for a segment cost far more than copying into a lane.
/// Such a payload gets its own segment only when it comes a second time.
const ALWAYS_APART: usize = 16 << 10;

/// The hashes of recent payloads.
#[derive(Default)]
pub(super) struct Known {
    /// With their positions in the file.
    stored: Recent<u128, u64, 50_000>,
    seen_once: Recent<u64, (), 14_000>,
}

impl PayloadSink for Session {
    fn store(&self, bytes: &[u8]) -> Option<u64> {
        let hash = content_hash(bytes);
        {
            let mut known = lock(&self.known_payloads);
            if let Some(offset) = known.stored.get(hash) {
                return Some(offset);
            }
            if bytes.len() < ALWAYS_APART && known.seen_once.get(hash as u64).is_none() {
                known.seen_once.insert(hash as u64, (), 1);
                return None;
            }
        }
        let appended = self.append(&Packed::hashed(Kind::PAYLOAD, bytes.into(), hash));
        let offset = self.or_stop(appended)?.offset;
        lock(&self.known_payloads).stored.insert(hash, offset, 1);
        Some(offset)
    }
}
