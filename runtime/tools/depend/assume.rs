//! What a call is taken to depend on when its description does not say.
//!
//! Such a call reads and writes the objects that it names, and their [families](Families). If it
//! names none, it may use any, as OpenGL's calls use whatever is bound.

use apic_record::state::Effect;

use super::families::Families;
use super::link::Link;
use crate::Call;
use crate::mentions::Mention;
use crate::schema::{Role, Schema};

// These stand for more than one object. No object has such an id.

/// Whatever a library keeps outside its objects.
const LIBRARY: u64 = 0;
/// The work of every call.
const EVERYTHING: u64 = u64::MAX;
/// With a family's head, the work on that family of the calls that state their effects.
const STATED: u64 = 1 << 62;
/// With a family's head, the work on that family of the calls that state no effects.
const UNSTATED: u64 = 1 << 63;

#[derive(Default)]
pub(super) struct Assumptions {
    /// Some commands state their effects, and others may have effects that they do not state.
    is_mixed: bool,
    has_families: bool,
    families: Families,
}

impl Assumptions {
    pub fn new(schema: &Schema, has_model: bool) -> Self {
        let mut own =
            schema.commands.iter().filter(|it| !it.is(Role::Prelude) && !it.is(Role::Sequel));
        let is_mixed = has_model && own.any(|command| command.is(Role::Opaque));
        Self { is_mixed, has_families: is_mixed || !has_model, families: Families::default() }
    }

    /// Adds the links of a call whose effects are unknown.
    pub fn the_worst(&mut self, call: &Call, links: &mut Vec<Link>) {
        let (command, mut objects) = (call.definition(), used(links));
        let makes_object = command.result_handle(call.schema()).is_some();
        let names_none = objects.is_empty() && !call.is_outcome && !makes_object;
        objects.extend(names_none.then_some(LIBRARY));
        if self.has_families {
            objects.extend(self.families.observe(call, links));
            let heads: Vec<_> = objects.iter().map(|&id| self.families.head(id)).collect();
            objects.extend(heads);
            objects.sort_unstable();
            objects.dedup();
        }
        for id in objects {
            links.extend(both(id));
            if self.is_mixed {
                links.extend(both(id | UNSTATED));
                links.push(Link::Does(id | STATED, Effect::Reads));
            }
        }
        links.push(Link::Does(LIBRARY, Effect::Reads));
        if self.is_mixed || command.is(Role::Opaque) {
            links.push(leaves_mark(EVERYTHING, call));
            if names_none || command.is(Role::Ambient) {
                links.push(Link::Does(EVERYTHING, Effect::Reads));
            }
        }
    }

    /// Ties a call that states its effects to the calls that do not.
    pub fn beside(&mut self, call: &Call, effects: &[(u64, Effect)], links: &mut Vec<Link>) {
        if !self.is_mixed {
            return;
        }
        let objects = used(links).into_iter().chain(effects.iter().map(|effect| effect.0));
        // The work on two families that it joins must be found from the new head.
        for head in self.families.observe(call, links) {
            links.extend(both(head | UNSTATED).into_iter().chain(both(head | STATED)));
        }
        for head in objects.map(|id| self.families.head(id)) {
            links.extend([
                Link::Does(head | UNSTATED, Effect::Reads),
                leaves_mark(head | STATED, call),
            ]);
        }
        links.extend([Link::Does(LIBRARY, Effect::Reads), leaves_mark(EVERYTHING, call)]);
    }
}

fn used(links: &[Link]) -> Vec<u64> {
    let used = |link: &Link| match *link {
        Link::Names(id, Mention::Uses | Mention::Lists) => Some(id),
        _ => None,
    };
    links.iter().filter_map(used).collect()
}

fn both(id: u64) -> [Link; 2] {
    [Link::Does(id, Effect::Reads), Link::Does(id, Effect::Writes)]
}

/// A write that later readers need, and that itself needs no earlier one.
fn leaves_mark(id: u64, call: &Call) -> Link {
    let start = call.index * 2 + u64::from(call.is_outcome);
    Link::Does(id, Effect::OverwritesRange { start, end: start + 1 })
}
