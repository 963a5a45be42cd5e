//! Numbers for submissions, since wgpu's own index cannot be turned into one or made from one.

use std::collections::VecDeque;

/// Far more submissions than a GPU has in flight, so that a forgotten one has long finished.
const REMEMBERED: usize = 1024;

/// A device's latest submissions, numbered from 1.
#[derive(Debug, Default)]
pub struct Submissions {
    latest: VecDeque<wgpu::SubmissionIndex>,
    pub count: u64,
}

impl Submissions {
    /// Gives the submission its number. wgpu 31 has no index for one that failed.
    pub fn add(&mut self, index: impl Into<Option<wgpu::SubmissionIndex>>) -> Option<u64> {
        let index = index.into()?;
        if self.latest.len() == REMEMBERED {
            self.latest.pop_front();
        }
        self.latest.push_back(index);
        self.count += 1;
        Some(self.count)
    }

    /// The submission that has `later` others after it, or else the oldest one remembered.
    pub fn followed_by(&self, later: u64) -> Option<wgpu::SubmissionIndex> {
        let position = (self.latest.len() as u64).saturating_sub(later.saturating_add(1));
        self.latest.get(position as usize).cloned()
    }
}
