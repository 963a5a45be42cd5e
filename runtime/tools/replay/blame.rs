//! Finding the encoded call behind an error that the library raises only later.
//!
//! A second replay stops at the error, and encodes ever fewer of the encoder's calls again. The
//! last call without which the error goes away is its cause.

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::{Finding, Kind, Listener, Stage, Step};
use crate::mentions::{Mention, Mentions, retain_listed};
use crate::schema::{Command, Role, Schema};
use crate::{Call, Trace};

/// How many errors are traced.
const MAX_TRACED: usize = 10;

/// Hears of errors in one replay, and after [`Self::again`] finds their causes in another.
pub(crate) struct Blame<'t> {
    trace: &'t Trace,
    /// The commands that finish an encoder and that submit what it made.
    late: &'t [&'t str],
    errors: Vec<Finding>,
    /// By the call that raised an error, the encoders that may have caused it.
    suspects: HashMap<u64, Vec<Encoder>>,
    /// The objects that their calls name, which must outlive their recorded drops.
    needed: HashSet<u64>,
    /// Each error's call, and its cause.
    pub causes: Vec<(u64, u64)>,
}

#[derive(Clone, Default)]
struct Encoder {
    /// The call that made it, those on it and its passes, and the one that finished it.
    calls: Vec<u64>,
    /// The command buffer that it finished as, and the command that drops that.
    product: (u64, u16),
}

impl<'t> Blame<'t> {
    pub fn new(trace: &'t Trace, late: &'t [&'t str]) -> Self {
        let (errors, suspects, needed, causes) = Default::default();
        Self { trace, late, errors, suspects, needed, causes }
    }

    /// Gets ready for the second replay, and says whether there is need of one.
    pub fn again(&mut self) -> Result<bool> {
        let Some(last) = self.errors.last().map(|error| error.index) else { return Ok(false) };
        let schema = self.trace.schema();
        let (mentions, mut calls) = (Mentions::new(schema), self.trace.calls());
        // Any object may turn out to be an encoder. Passes lead to theirs.
        let (mut made, mut owners) =
            (HashMap::<u64, (Encoder, Vec<u64>)>::default(), HashMap::default());
        let encodes = encoding_commands(schema, self.late);
        while let Some(call) = calls.next_call()?.filter(|call| call.index <= last) {
            let (command, mut new, mut given) = (call.definition(), None, Vec::new());
            mentions.each(&call, |id, mention| match mention {
                Mention::Receives => new = Some(id),
                _ => given.extend((id != call.receiver).then_some(id)),
            })?;
            let owner = owners.get(&call.receiver).copied().unwrap_or(call.receiver);
            let is_late = self.late.contains(&command.name.as_str());
            if command.is(Role::Drop) && owners.remove(&call.receiver).is_none() {
                made.remove(&call.receiver);
            } else if !encodes[usize::from(call.command)] {
                let start =
                    || (Encoder { calls: vec![call.index], ..Encoder::default() }, Vec::new());
                made.extend(new.map(|id| (id, start())));
            } else if let Some((encoder, named)) = made.get_mut(&owner) {
                encoder.calls.push(call.index);
                named.extend(&given);
                if command.is(Role::Scope) {
                    owners.extend(new.map(|pass| (pass, owner)));
                } else if let Some(id) = new.filter(|_| is_late) {
                    let ty = command.result_handle(schema);
                    let drops = |it: &Command| {
                        it.is(Role::Drop) && it.receiver.as_ref().map(|this| this.ty) == ty
                    };
                    let drop = schema.commands.iter().position(drops).unwrap_or_default();
                    encoder.product = (id, drop as u16);
                    let finished = made.remove(&owner);
                    made.extend(finished.map(|finished| (id, finished)));
                }
            }
            if is_late && self.errors.iter().any(|error| error.index == call.index) {
                for (encoder, named) in new.iter().chain(&given).filter_map(|id| made.get(id)) {
                    self.needed.extend(named);
                    self.suspects.entry(call.index).or_default().push(encoder.clone());
                }
            }
        }
        Ok(!self.suspects.is_empty())
    }

    /// Whether the error comes back if the encoder has only its first `count` calls, and those that
    /// close what they open.
    fn recurs(
        &self,
        late: &Call,
        encoder: &Encoder,
        count: usize,
        stage: &mut Stage,
    ) -> Result<bool> {
        let (Some(&first), Some(&finish)) = (encoder.calls.first(), encoder.calls.last()) else {
            return Ok(false);
        };
        let mut drop = late.with_args(&[]);
        (drop.receiver, drop.command) = encoder.product;
        stage.add(&drop)?;
        let mut calls = self.trace.calls_in(self.trace.block_of_call(first)..usize::MAX);
        // By encoder or pass: the groups that are open, and those within them that were left out.
        let (mut groups, mut raised) = (HashMap::<u64, [u32; 2]>::default(), Vec::new());
        let mentions = Mentions::new(self.trace.schema());
        while let Some(call) = calls.next_call()?.filter(|call| call.index <= finish) {
            let Ok(position) = encoder.calls.binary_search(&call.index) else { continue };
            let (command, is_kept) = (call.definition(), position < count || call.index == finish);
            let is_made = match groups.get_mut(&call.receiver) {
                Some(depths) if command.is(Role::PushGroup) => {
                    depths[usize::from(!is_kept)] += 1;
                    is_kept
                }
                Some(depths) if command.is(Role::PopGroup) => {
                    let open = depths.iter().rposition(|depth| *depth > 0);
                    open.inspect(|at| depths[*at] -= 1);
                    is_kept || open == Some(0)
                }
                Some(_) => is_kept || command.is(Role::Drop),
                None => is_kept,
            };
            if is_made {
                raised.extend(stage.add(&call)?);
                mentions.each(&call, |id, mention| {
                    groups.extend((mention == Mention::Receives).then_some((id, [0; 2])));
                })?;
            }
        }
        if late.index != finish && raised.is_empty() {
            let args = retain_listed(late, |id| id == encoder.product.0)?;
            raised = stage.add(&late.with_args(&args))?;
        }
        // An object that was destroyed before a submission is now so before the encoder finishes,
        // which changes the start of the message.
        let cause =
            |message: &str| message.trim().lines().last().map(|line| line.trim().to_owned());
        let wanted = self.errors.iter().find(|error| error.index == late.index);
        Ok(raised.iter().any(|it| wanted.is_some_and(|wanted| cause(it) == cause(&wanted.message))))
    }
}

/// By command, whether its receiver is an encoder that one of `late` finishes, or a pass of that.
fn encoding_commands(schema: &Schema, late: &[&str]) -> Vec<bool> {
    let receiver = |command: &Command| command.receiver.as_ref().map(|this| this.ty);
    let commands = || schema.commands.iter();
    let finishes =
        commands().filter(|it| late.contains(&&*it.name) && it.result_handle(schema).is_some());
    let mut types: Vec<_> = finishes.map(receiver).collect();
    let scopes = commands().filter(|it| it.is(Role::Scope) && types.contains(&receiver(it)));
    types.extend(scopes.map(|it| it.result_handle(schema)).collect::<Vec<_>>());
    commands().map(|command| types.contains(&receiver(command))).collect()
}

impl Listener for Blame<'_> {
    fn found(&mut self, finding: &Finding) -> Result<()> {
        if finding.kind == Kind::Error
            && self.suspects.is_empty()
            && self.errors.len() < MAX_TRACED
            && self.late.contains(&finding.command.as_str())
            && !self.errors.iter().any(|it| it.message == finding.message)
        {
            self.errors.push(finding.clone());
        }
        Ok(())
    }

    fn before(&mut self, call: &Call, _: &mut Stage) -> Result<Step> {
        Ok(match self.errors.last() {
            _ if self.suspects.is_empty() => Step::Make,
            Some(last) if call.index > last.index => Step::Stop,
            _ if self.needed.contains(&call.receiver) && call.definition().is(Role::Drop) => {
                Step::Skip
            }
            _ => Step::Make,
        })
    }

    fn after(&mut self, call: &Call, stage: &mut Stage) -> Result<()> {
        if self.suspects.is_empty() {
            return Ok(());
        }
        for encoder in self.suspects.get(&call.index).into_iter().flatten() {
            // With `innocent` calls the error stays away, and with `guilty` ones it comes.
            let (mut innocent, mut guilty) = (1, encoder.calls.len());
            let is_found = !self.recurs(call, encoder, innocent, stage)?
                && self.recurs(call, encoder, guilty, stage)?;
            while is_found && guilty - innocent > 1 {
                let count = innocent.midpoint(guilty);
                match self.recurs(call, encoder, count, stage)? {
                    true => guilty = count,
                    false => innocent = count,
                }
            }
            if encoder.calls.last() == Some(&call.index) {
                // The trace goes on to submit it.
                self.recurs(call, encoder, usize::MAX, stage)?;
            }
            if is_found {
                let cause = encoder.calls[guilty - 1];
                let is_new = !self.causes.iter().any(|known| known.1 == cause);
                self.causes.extend(is_new.then_some((call.index, cause)));
                break;
            }
        }
        Ok(())
    }
}
