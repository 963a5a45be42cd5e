//! Finding the calls that some others depend on.

use std::ops::RangeInclusive;

use apic_record::state::Effect;
use foldhash::HashMap;
use rangemap::RangeSet;

use super::link::Link;
use super::needs::Needs;
use super::{Cut, Graph, Needed, Part, Selection};
use crate::mentions::Mention;

/// After this many rounds in which one scope brings in another, all are kept.
const MAX_ROUNDS: u32 = 8;

/// What a slice is for.
pub(crate) struct Goal {
    pub calls: RangeInclusive<usize>,
    /// The later call that submits the last of them, and the object in which it does.
    pub submission: Option<(usize, u64)>,
    pub cut: Cut,
}

impl Goal {
    pub fn of(calls: RangeInclusive<usize>) -> Self {
        Self { calls, submission: None, cut: Cut::default() }
    }

    fn last(&self) -> usize {
        self.submission.map_or(*self.calls.end(), |(index, _)| index)
    }
}

impl Graph {
    /// The calls of the goal and what they depend on, as far as they are `among` these, and the
    /// contents that its cut must give them, in the order of the trace.
    ///
    /// No trace says which call of a scope raised the error that it caught. So that the error stays
    /// in its place, such a scope is kept whole if any of it is or, if it ends later, stays open.
    pub fn slice(&self, goal: &Goal, among: Selection) -> (Selection, Vec<Needed>) {
        let mut forced = RangeSet::new();
        for round in 0.. {
            let (selection, needed) = self.slice_with(goal, &forced, among.clone());
            let mut counts = vec![0; if self.scopes.is_empty() { 0 } else { self.calls + 1 }];
            for at in 1..counts.len() {
                counts[at] = counts[at - 1] + u32::from(selection.kept[at - 1]);
            }
            let before = forced.clone();
            for scope in self.scopes.iter().filter(|scope| scope.start < self.calls) {
                if counts[scope.start] < counts[scope.end.min(self.calls)] || round >= MAX_ROUNDS {
                    let has_ended = scope.end <= goal.last().saturating_add(2).min(self.calls);
                    forced.insert(scope.start..if has_ended { scope.end } else { scope.start + 1 });
                }
            }
            if forced == before {
                return (selection, needed);
            }
        }
        (among, Vec::new())
    }

    /// One round of [`Self::slice`], in which the `forced` calls are kept too. If the goal has several
    /// calls, those that only drop an object or wait for it are no reason to keep that object.
    fn slice_with(
        &self,
        goal: &Goal,
        forced: &RangeSet<usize>,
        mut among: Selection,
    ) -> (Selection, Vec<Needed>) {
        let (wanted, mut crossing) = (&goal.calls, goal.cut.walk());
        let mut kept = vec![false; self.calls];
        let mut needs = Needs::default();
        let mut unneeded_outcomes = HashMap::<usize, Vec<Link>>::default();
        let is_single = wanted.start() == wanted.end();
        self.links.backward(|index, part, links| {
            crossing.reach(if part == Part::Outcome { usize::MAX } else { index }, &mut needs);
            let outcome =
                (!unneeded_outcomes.is_empty()).then(|| unneeded_outcomes.remove(&index)).flatten();
            let is_work = matches!(part, Part::Work | Part::Error);
            let is_wanted = wanted.contains(&index) && (is_single || is_work)
                || is_work && forced.contains(&index);
            if !among.kept[index] {
                return;
            }
            let carrier = goal.submission.filter(|it| it.0 == index).map(|it| it.1);
            let is_asked_for = kept[index] || is_wanted || carrier.is_some();
            if !is_asked_for && !links.iter().any(|link| needs.is_met_by(link)) {
                if part == Part::Outcome {
                    unneeded_outcomes.insert(index, links.to_vec());
                }
                return;
            }
            let succeeded = !self.failed.contains(&index);
            let may_shorten = !kept[index] && !is_wanted && succeeded;
            kept[index] = true;
            let mut left_out = Vec::new();
            for share in [outcome.as_deref().unwrap_or_default()].into_iter().chain(shares(links)) {
                if let Some(&Link::Does(id, Effect::OnBehalfOf)) = share.first()
                    && may_shorten
                    && carrier != Some(id)
                    && !share.iter().any(|link| needs.is_met_by(link))
                    && links.contains(&Link::Names(id, Mention::Lists))
                {
                    left_out.push(id);
                    continue;
                }
                for link in share.iter().rev() {
                    match *link {
                        Link::Follows(earlier) => kept[earlier] = true,
                        Link::Names(id, Mention::Lists) if left_out.contains(&id) => {}
                        _ => needs.take_in(link, is_wanted, succeeded),
                    }
                }
            }
            among.shortened.extend((!left_out.is_empty()).then_some(index));
            among.gone.extend(left_out);
        });
        let may_follow = |_, part| part != Part::Work;
        self.links.forward_over(may_follow, |index, part, links| {
            let follows = match part {
                Part::Follower => index <= *wanted.end() && !goal.cut.is_early_drop(index, links),
                Part::Poll => wanted.contains(&index),
                Part::Error => true,
                Part::Work | Part::Outcome => false,
            };
            kept[index] |= follows
                && among.kept[index]
                && links.iter().all(|link| match *link {
                    Link::Names(id, _) => needs.has_object(id),
                    Link::Follows(earlier) => kept[earlier],
                    Link::Does(..) => true,
                });
        });
        crossing.needed.reverse();
        (Selection { kept, ..among }, crossing.needed)
    }
}

/// The links that are there on behalf of each listed object, last first, and then the call's own.
fn shares(links: &[Link]) -> impl Iterator<Item = &[Link]> {
    links.chunk_by(|_, next| !matches!(next, Link::Does(_, Effect::OnBehalfOf))).rev()
}
