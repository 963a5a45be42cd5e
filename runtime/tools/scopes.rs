//! Which calls may have raised an error that is reported only when a scope ends.

use std::ops::Range;

use apic_record::state::Effect;
use foldhash::HashMap;

use crate::Call;
use crate::schema::Role;

#[derive(Default)]
pub(crate) struct Scopes {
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
                // In some libraries, a thread can end the scope of another.
                let own = self.open.iter().rposition(|(thread, _)| *thread == call.thread);
                let at = own.or(self.open.len().checked_sub(1));
                self.ended.extend(at.map(|at| (call.thread, self.open.remove(at).1)));
            }
        }
        ended
            .filter(|first| *first < index && call.definition().is(Role::Error))
            .map(|it| it..index)
    }

    /// The first call of the scope that this thread's latest call ended.
    pub fn ended_by(&self, thread: u32) -> Option<usize> {
        self.ended.get(&thread).copied()
    }

    /// Whether an error may yet be reported for a call up to `last`.
    pub fn may_blame(&self, last: u64) -> bool {
        let oldest = self.open.first().map(|(_, first)| first);
        oldest.into_iter().chain(self.ended.values()).any(|first| *first as u64 <= last)
    }

    /// The thread and first call of each scope that has not ended, the oldest first.
    pub fn into_open(self) -> Vec<(u32, usize)> {
        self.open
    }
}
