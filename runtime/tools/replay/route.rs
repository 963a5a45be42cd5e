//! Which calls a replay makes, when it is to show the world just after one of them.

use anyhow::Result;
use apic_record::state::Effect;
use foldhash::{HashMap, HashSet};

use crate::mentions::{Mention, Mentions, retain_listed};
use crate::model::{NewModel, Run};
use crate::progress::say;
use crate::schema::{Role, Schema};
use crate::{Call, Trace};

/// The calls to make.
#[derive(Clone, Debug)]
pub(crate) struct Route {
    pub last: u64,
    /// What the last call is given, if not what was recorded.
    pub last_args: Option<Vec<u8>>,
    pub skipped: HashSet<u64>,
    /// The command buffer that holds the call which was asked for, if the last call submits it.
    pub carrier: Option<u64>,
}

impl Route {
    /// Every call up to this one.
    pub fn plainly_to(last: u64) -> Self {
        Self { last, last_args: None, skipped: HashSet::default(), carrier: None }
    }

    /// The calls after which call `at` has taken effect, and none that follow it have.
    ///
    /// A call on a pass or an encoder takes effect when that is submitted. The route then goes on
    /// to the submission, and leaves out what was encoded after the call.
    pub fn to(trace: &Trace, model: NewModel, at: u64) -> Result<Self> {
        let mut follower = Follower::new(trace.schema(), at);
        let (mut model, mut calls) = (Run::new(model)?, trace.calls());
        while let Some(call) = calls.next_call()? {
            // A body that fails states fewer effects, which at worst ends the route at `at`.
            let _ = model.step(&call);
            if call.index > at && follower.carriers.is_empty() {
                break;
            }
            if call.index >= at && follower.is_submitted_by(&call, model.effects())? {
                return Ok(follower.route);
            }
        }
        if follower.was_encoded {
            say(format_args!("warning: call {at} is never submitted, so it has no effect"));
        }
        Ok(Self::plainly_to(at))
    }
}

/// Follows one encoded call from its pass to its submission.
struct Follower {
    route: Route,
    mentions: Mentions,
    /// By command, whether its receiver is a pass or makes passes.
    may_encode: Vec<bool>,
    was_encoded: bool,
    /// The objects that hold the call, each with the depth of its debug groups that are left out.
    carriers: HashMap<u64, u32>,
    /// The passes that are left out.
    unmade: HashSet<u64>,
    /// The objects on which a call that is left out opened a span, such as a query.
    unopened: HashSet<u64>,
}

impl Follower {
    fn new(schema: &Schema, at: u64) -> Self {
        let scopes = schema.commands.iter().filter(|command| command.is(Role::Scope));
        let types =
            scopes.flat_map(|it| [it.receiver.as_ref().map(|f| f.ty), it.result_handle(schema)]);
        let types: HashSet<_> = types.flatten().collect();
        let receivers = schema.commands.iter().map(|command| command.receiver.as_ref());
        Self {
            route: Route::plainly_to(at),
            mentions: Mentions::new(schema),
            may_encode: receivers
                .map(|this| this.is_some_and(|it| types.contains(&it.ty)))
                .collect(),
            was_encoded: false,
            carriers: HashMap::default(),
            unmade: HashSet::default(),
            unopened: HashSet::default(),
        }
    }

    fn is_submitted_by(&mut self, call: &Call, effects: &[(u64, Effect)]) -> Result<bool> {
        let (mut made, mut given) = (Vec::new(), Vec::new());
        self.mentions.each(call, |id, mention| match mention {
            Mention::Receives => made.push(id),
            _ if id != call.receiver => given.push(id),
            _ => {}
        })?;
        let command = call.definition();
        let does = |effect| {
            self.may_encode[usize::from(call.command)] && effects.contains(&(call.receiver, effect))
        };
        let (encodes, hands_on) = (does(Effect::Writes), does(Effect::Reads));
        let takes_carrier = given.iter().any(|id| self.carriers.contains_key(id));
        let groups = self.carriers.get_mut(&call.receiver);
        let (carries, skips) = match groups {
            _ if call.index == self.route.last => (encodes || hands_on, false),
            _ if self.unmade.contains(&call.receiver) => (false, true),
            Some(groups) if encodes => {
                let closes_earlier_group = command.is(Role::PopGroup) && *groups == 0;
                *groups += u32::from(command.is(Role::PushGroup));
                *groups = groups.saturating_sub(command.is(Role::PopGroup).into());
                let closes_earlier_span = effects
                    .iter()
                    .any(|(id, effect)| *effect == Effect::Closes && !self.unopened.contains(id));
                (false, !closes_earlier_group && !closes_earlier_span)
            }
            Some(_) => (hands_on, false),
            None if takes_carrier && !encodes => {
                let mut is_past = false;
                let args = retain_listed(call, |id| {
                    let keeps = !is_past;
                    is_past |= self.carriers.contains_key(&id);
                    keeps
                })?;
                (self.route.last, self.route.last_args) = (call.index, Some(args));
                self.route.carrier = given.into_iter().find(|id| self.carriers.contains_key(id));
                return Ok(true);
            }
            None => (takes_carrier, false),
        };
        if skips {
            self.route.skipped.insert(call.index);
            self.unmade.extend(made);
            self.unopened.extend(effects.iter().filter(|it| it.1 == Effect::Opens).map(|it| it.0));
        } else if carries {
            self.was_encoded = true;
            let written = effects.iter().filter(|it| it.1 == Effect::Writes).map(|it| it.0);
            for id in written.chain(made) {
                self.carriers.entry(id).or_default();
            }
        }
        if command.is(Role::Drop) {
            self.carriers.remove(&call.receiver);
        }
        Ok(false)
    }
}
