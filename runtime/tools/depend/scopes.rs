//! Which calls may have raised an error that is reported only when a scope ends.

use std::ops::Range;

use apic_record::state::Effect;
use foldhash::HashMap;

use crate::Call;
use crate::schema::Role;

#[derive(Default)]
pub(super) struct Scopes {
    /// The thread and first call of each open scope, innermost last.
    open: Vec<(u32, usize)>,
    /// By thread, the first call of the scope that its latest call ended.
    ended: HashMap<u32, usize>,
}

impl Scopes {
    /// Takes each record in turn. For the report of a caught error, gives the calls of its scope.
    pub fn observe(&mut self, call: &Call, effects: &[(u64, Effect)]) -> Option<Range<usize>> {
        let index = call.index as usize;
        let may_report = !call.is_outcome && !self.ended.is_empty();
        let ended = may_report.then(|| self.ended.remove(&call.thread)).flatten();
        for (_, effect) in effects {
            if *effect == Effect::Catches {
                self.open.push((call.thread, index));
            } else if *effect == Effect::StopsCatching {
                let own = self.open.iter().rposition(|(thread, _)| *thread == call.thread);
                self.ended.extend(own.map(|at| self.open.remove(at)));
            }
        }
        ended
            .filter(|first| *first < index && call.definition().is(Role::Error))
            .map(|it| it..index)
    }

    /// Whether an error may yet be reported for a call up to `last`.
    pub fn may_blame(&self, last: u64) -> bool {
        let oldest = self.open.first().map(|(_, first)| first);
        oldest.into_iter().chain(self.ended.values()).any(|first| *first as u64 <= last)
    }
}
