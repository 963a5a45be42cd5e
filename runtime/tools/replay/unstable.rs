//! Telling the readbacks that differ in every run from those that are wrong in the same way.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Finding, Kind, Listener, Stage, Step};
use crate::Call;

/// A second replay looks at this many mismatches, and at more only while all are unstable.
const AT_LEAST: usize = 10;

/// Listens to one replay and then, after [`Self::again`], to a second.
#[derive(Default)]
pub(crate) struct Mismatches {
    /// By call, the hashes of what it gave wrongly, in each of the two replays.
    hashes: BTreeMap<u64, [Vec<u64>; 2]>,
    is_second: bool,
    /// The calls that the second replay has yet to get past, the first last.
    ahead: Vec<u64>,
    stable: usize,
    /// The calls whose results were unstable, and how many such results they have in all.
    pub unstable: Vec<u64>,
    pub unstable_results: u64,
}

impl Mismatches {
    /// Gets ready for the second replay, and says whether there is any need for one.
    pub fn again(&mut self) -> bool {
        (self.is_second, self.ahead) = (true, self.hashes.keys().rev().copied().collect());
        !self.ahead.is_empty()
    }
}

impl Listener for Mismatches {
    fn before(&mut self, _: &Call, _: &mut Stage) -> Result<Step> {
        let is_settled = self.stable > 0 && self.stable + self.unstable.len() >= AT_LEAST;
        let is_over = self.is_second && (self.ahead.is_empty() || is_settled);
        Ok(if is_over { Step::Stop } else { Step::Make })
    }

    fn found(&mut self, finding: &Finding) -> Result<()> {
        if let Kind::Mismatch([_, hash]) = finding.kind {
            self.hashes.entry(finding.index).or_default()[usize::from(self.is_second)].push(hash);
        }
        Ok(())
    }

    fn after(&mut self, call: &Call, _: &mut Stage) -> Result<()> {
        if !self.ahead.is_empty()
            && (call.is_outcome || call.definition().outcome.is_none())
            && let Ok(at) = self.ahead.binary_search_by(|index| call.index.cmp(index))
        {
            let [first, second] = &self.hashes[&self.ahead.remove(at)];
            if first == second {
                self.stable += 1;
            } else {
                self.unstable.push(call.index);
                self.unstable_results += first.len() as u64;
            }
        }
        Ok(())
    }
}
