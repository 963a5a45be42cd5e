//! The calls that a report lists, with the objects and shader sources that they mention.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::HashSet;

use super::rows::{Object, Rows};
use super::sources::Sources;
use crate::mentions::Mention;
use crate::progress::{bar, tick};
use crate::{Call, Names, Trace};

/// How many times the trace is read to find the objects that other objects were made from.
const MAX_READINGS: usize = 6;

/// Past this, no more calls are listed for the sake of their objects.
const MAX_ROWS: usize = 60_000;

pub(super) struct Listing {
    pub rows: Rows,
    pub objects: BTreeMap<u64, Object>,
    pub sources: Sources,
    /// The objects that rows mention and no row makes, and the calls whose outcomes make some.
    wanted_objects: HashSet<u64>,
    wanted_calls: HashSet<u64>,
}

impl Listing {
    /// Lists the `chosen` calls, those that bring a source, and those that make what these mention.
    /// The trace can be read up to call `count`.
    pub fn of(trace: &Trace, chosen: &BTreeSet<u64>, count: u64) -> Result<Self> {
        let (objects, sources, wanted_objects, wanted_calls) = Default::default();
        let rows = Rows::new(trace.schema());
        let mut listing = Self { rows, objects, sources, wanted_objects, wanted_calls };
        listing.read(trace, Some(chosen), count)?;
        for _ in 1..MAX_READINGS {
            let before = (listing.rows.rows.len(), listing.wanted_calls.len());
            if listing.wanted_objects.is_empty() {
                break;
            }
            listing.rows.forget_groups();
            listing.read(trace, None, count)?;
            if before == (listing.rows.rows.len(), listing.wanted_calls.len()) {
                break;
            }
        }
        Ok(listing)
    }

    fn read(&mut self, trace: &Trace, chosen: Option<&BTreeSet<u64>>, count: u64) -> Result<()> {
        let progress = bar("listing", count);
        let mut names = Names::new(trace, 0);
        let mut calls = trace.calls();
        let mut is_read = count == 0;
        loop {
            let call = match calls.next_call() {
                Ok(Some(call)) => call,
                // The page tells of damage after the last call that can be read.
                Err(error) if !is_read => return Err(error),
                _ => return Ok(()),
            };
            tick(&progress, call.index);
            is_read |= call.index + 1 == count;
            let created = names.observe_creation(&call)?;
            let is_needed = self.rows.rows.len() < MAX_ROWS
                && created.iter().any(|(id, _)| self.wanted_objects.contains(id));
            let is_listed = if call.is_outcome {
                self.wanted_calls.extend(is_needed.then_some(call.index));
                self.rows.awaits(call.index)
            } else {
                let is_wanted = is_needed
                    || chosen.is_some_and(|chosen| chosen.contains(&call.index))
                    || !self.wanted_calls.is_empty() && self.wanted_calls.contains(&call.index);
                match is_wanted {
                    true if self.rows.rows.contains_key(&call.index) => false,
                    true => self.sources.add(&call, true)?,
                    false => chosen.is_some() && self.sources.add(&call, false)?,
                }
            };
            if is_listed {
                self.add(&call, &mut names)?;
            }
            names.observe_drop(&call);
        }
    }

    fn add(&mut self, call: &Call, names: &mut Names) -> Result<()> {
        self.rows.add(call, names)?;
        self.rows.mentions.each(call, |id, mention| {
            if self.objects.contains_key(&id) {
                return;
            }
            match (mention == Mention::Receives).then(|| Object::new(id, call, names)).flatten() {
                Some(object) => {
                    self.objects.insert(id, object);
                    self.wanted_objects.remove(&id);
                }
                None => _ = self.wanted_objects.insert(id),
            }
        })
    }
}
