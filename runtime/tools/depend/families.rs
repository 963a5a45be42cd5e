//! Objects that may share what they hold, as a statement does with the database that made it.

use foldhash::HashMap;

use super::link::Link;
use crate::Call;
use crate::mentions::Mention;

/// Where no effect is stated, what a call hands out is taken to be one with what the call used.
#[derive(Default)]
pub(super) struct Families {
    /// Leads from an object towards the one that stands for its family.
    toward_head: HashMap<u64, u64>,
    /// By index, the objects used by each call that has yet to return.
    open: HashMap<u64, Vec<u64>>,
}

impl Families {
    /// The object that stands for this one's family.
    pub fn head(&mut self, id: u64) -> u64 {
        let mut head = id;
        while let Some(&next) = self.toward_head.get(&head) {
            head = next;
        }
        let mut member = id;
        while let Some(next) = self.toward_head.get_mut(&member) {
            member = std::mem::replace(next, head);
        }
        head
    }

    /// Joins the families that a record ties together, and gives the heads that they had.
    pub fn observe(&mut self, call: &Call, links: &[Link]) -> Vec<u64> {
        let mut used = self.open.remove(&call.index).unwrap_or_default();
        let mut received = Vec::new();
        for link in links {
            match *link {
                Link::Names(id, Mention::Receives) => received.push(id),
                Link::Names(id, _) => used.push(id),
                _ => {}
            }
        }
        let mut heads = Vec::new();
        if !used.is_empty() && !received.is_empty() {
            heads.extend(used.iter().chain(&received).map(|&id| self.head(id)));
            let others = heads.iter().filter(|head| **head != heads[0]);
            self.toward_head.extend(others.map(|&head| (head, heads[0])));
        }
        if !call.is_outcome && call.definition().outcome.is_some() {
            self.open.insert(call.index, used);
        }
        heads
    }
}
