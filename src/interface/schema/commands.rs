//! Commands: what their records hold before and after the real call.

use super::Builder;
use super::callbacks::has_extra_receiver;
use super::formulas::Scope;
use super::members::{Members, Source};
use super::wire::{self, Role};
use crate::analyze::slice::{Observer, has_work};
use crate::interface::layout::Position;
use crate::interface::observed::{Phase, Site, holds_buffer, uses_written_bytes};
use crate::interface::shapes::ShapeFacts;
use crate::interface::tables::{self, Flags, Step};
use crate::interface::{CommandFacts, MemberFacts, Result};
use crate::interface::{handle_name, has_receiver, pointee};
use crate::model::{Decl, Function, FunctionId, Param, TypeId};

/// A command, in the tables and in the schema.
pub(super) type Described = (tables::Command, wire::Command);

/// What a C function writes through its parameters.
#[derive(Default)]
struct Outputs<'a> {
    members: Members<'a>,
    has_nested: bool,
}

impl<'a> Builder<'a> {
    pub(super) fn commands(&mut self) -> Result<()> {
        let api = self.api;
        for (index, &id) in self.ids.iter().enumerate() {
            let facts = CommandFacts::of(api, &api[id].decl);
            self.tables.is_harmless |= facts.is_harmless;
            self.tables.is_layer |= facts.is_layer;
            self.tables.libraries.extend(facts.libraries.iter().map(|name| name.to_string()));
            let described = self.command(index, id, &facts)?;
            self.push(described, &api[id].decl)?;
            if let Some(kind) = self.receiver_kind(&api[id]) {
                self.kinds[kind].is_dropped |= self.wire.commands[index].is(Role::Drop);
                self.kinds[kind].is_counted |= facts.retains;
            }
        }
        for (index, &id) in self.ids.iter().enumerate() {
            let is_counted =
                self.receiver_kind(&api[id]).is_some_and(|at| self.kinds[at].is_counted);
            if is_counted && self.wire.commands[index].is(Role::Drop) {
                self.shared_drop(index, &api[id])?;
            }
        }
        Ok(())
    }

    pub(super) fn push(&mut self, (row, wire): Described, cause: &Decl) -> Result<()> {
        if self.wire.commands.len() == usize::from(u16::MAX) {
            return self.refuse(cause, "a trace can tell at most 65,535 commands apart");
        }
        self.tables.commands.push(row);
        self.wire.commands.push(wire);
        Ok(())
    }

    /// The handle that a record holds apart. C has no methods, so there any first handle is one.
    pub(super) fn receiver(&self, command: &'a Function) -> Option<&'a Param> {
        let (api, first) = (self.api, command.params.first()?);
        if self.memory.is_none() {
            return has_receiver(api, command).then_some(first);
        }
        // What a callback is given is new, unless it is the object that the callback was set up on.
        let reported = CommandFacts::of(api, &command.decl).reports;
        let is_given = reported.is_some_and(|id| !has_extra_receiver(api, command, id));
        let is_recorded = MemberFacts::of(&first.decl).is_recorded();
        (handle_name(api, first.ty).is_some() && is_recorded && !is_given).then_some(first)
    }

    fn receiver_kind(&mut self, command: &'a Function) -> Option<usize> {
        let ty = self.receiver(command)?.ty;
        Some(self.kind(ty))
    }

    fn command(&mut self, index: usize, id: FunctionId, facts: &CommandFacts) -> Result<Described> {
        let (api, command) = (self.api, &self.api[id]);
        let unobserved = Observer::default();
        let observer = self.memory.map_or(&unobserved, |it| &it.observers.commands[index]);
        let source = |(at, param): (usize, &'a Param)| {
            let site = self.memory.map(|memory| {
                let is_output = self.is_output(observer, at, param.ty);
                memory.observed.parameter(param.ty, observer.is_used[at], is_output)
            });
            let is_unfollowed = self.memory.is_some_and(|memory| {
                memory.followed.needs_body(&param.decl, param.ty)
                    && (memory.followed.misses_param(id, at) || !observer.is_used[at])
            });
            Source { is_unfollowed, ..Source::param(param, site.unwrap_or_default()) }
        };
        let sources: Vec<_> = command.params.iter().enumerate().map(source).collect();
        let Members { mut rows, mut fields, placed, size } =
            self.members(&sources, &command.decl)?;
        let receiver = self.receiver(command).map(|_| fields.remove(0));
        let mut roles = facts.roles.clone();
        if self.memory.is_some() {
            roles.retain(|role| *role != Role::Drop);
            if self.drops_receiver(command, facts, &mut rows)? {
                roles.insert(0, Role::Drop);
            }
        }
        let (result_row, result) = self.result(command, facts)?.unzip();
        let Outputs { members: mut outputs, has_nested } = self.outputs(observer, &placed)?;
        // With no result to stand for, the mark is about what the call writes.
        outputs.fields.iter_mut().for_each(|it| it.varies |= facts.varies && result.is_none());
        let scope = Scope { members: &placed, is_after: true };
        let success = facts.success.filter(|_| self.memory.is_some());
        let success = success.map(|condition| self.formula(condition, scope)).transpose()?;
        let done = facts.done.filter(|_| self.memory.is_some());
        let done = done.map(|condition| self.formula(condition, scope)).transpose()?;
        if done.iter().flatten().any(|step| matches!(step, Step::Member(_))) {
            let message = "the condition of `@blocks` can use only `result`";
            return self.refuse(&command.decl, message);
        }

        // Where the pointers are declared, what a body does with them changes nothing here.
        let is_declared = |it: &Param| ShapeFacts::of(api, &it.decl, it.ty).is_declared();
        let writes = !outputs.rows.is_empty()
            || has_nested
            || (observer.writes && !command.params.iter().any(is_declared));
        let has_outcome =
            self.memory.is_some() && (result.is_some() || writes || facts.is(Role::Blocks));
        let is_unreplayable = facts.is_synthetic && facts.reports.is_none() && !facts.glue.replay;
        let flags = Flags {
            has_receiver: receiver.is_some(),
            has_outcome,
            has_nested,
            keeps_bytes: (writes || observer.writes) && uses_written_bytes(api, command),
            is_observed: observer.has_work,
            is_stateless: observer.has_work && observer.is_stateless,
            writes: observer.writes,
            is_getter: result.is_some() && !api.globals.is_empty() && !has_work(command),
            is_event: facts.is(Role::Event) || facts.reports.is_some(),
            is_error: facts.is(Role::Error),
            is_poll: facts.is(Role::Poll),
            is_inert: facts.is_inert || facts.retains || is_unreplayable,
            is_ordered: facts.is_ordered,
            blocks: facts.is(Role::Blocks),
            needs_trust: facts.needs_trust,
            has_capture_glue: facts.glue.capture,
            has_replay_glue: facts.glue.replay,
            retains: facts.retains,
            drops: roles.contains(&Role::Drop),
            ..Flags::default()
        };
        let row = tables::Command {
            function: (!facts.is_synthetic).then_some(id),
            symbol: command.decl.name.clone(),
            params: rows,
            size,
            result: result_row,
            outputs: outputs.rows,
            success,
            done,
            awaits: facts.awaits.and_then(|event| self.ids.binary_search(&event).ok()),
            flags,
            ..Default::default()
        };
        let name = self.memory.map_or_else(|| api.qualified_name(command), |_| row.symbol.clone());
        let outcome = has_outcome.then_some(outputs.fields);
        Ok((row, wire::Command { name, receiver, params: fields, result, outcome, roles }))
    }

    fn result(
        &mut self,
        command: &'a Function,
        facts: &CommandFacts,
    ) -> Result<Option<(usize, wire::Field)>> {
        let site = match self.memory {
            _ if command.result == TypeId::VOID => return Ok(None),
            None => Site::default(),
            Some(_) if facts.has_transient_result => Site::OUTPUT,
            Some(memory) => memory.observed.result(command.result),
        };
        let entry = self.entry(command.result, site, &command.decl)?;
        let is_unset = self.has_unset_bytes(command.result, site);
        let varies = facts.varies || self.varies(command.result) || is_unset;
        Ok(Some((entry.row, wire::Field { varies, ..wire::Field::new("result", entry.wire) })))
    }

    /// Whether the body says that the call writes through this parameter.
    fn is_output(&self, observer: &Observer, position: usize, ty: TypeId) -> bool {
        observer.writes
            && observer.is_used_after[position]
            && pointee(self.api, ty).is_some_and(|(_, is_const)| !is_const)
    }

    fn outputs(
        &mut self,
        observer: &Observer,
        params: &[(Source<'a>, Position)],
    ) -> Result<Outputs<'a>> {
        let (api, mut outputs) = (self.api, Outputs::default());
        let Some(memory) = self.memory else { return Ok(outputs) };
        for (at, &(source, position)) in params.iter().enumerate() {
            let facts = ShapeFacts::of(api, source.decl, source.ty);
            let phase = match memory.reach.leads_to_output(api, source.ty, &facts) {
                true => Some(Phase::Changes),
                false if facts.is_declared() => None,
                false => self.is_output(observer, at, source.ty).then_some(Phase::Output),
            };
            if let Some(phase) = phase {
                let site = Site { phase, ..Site::default() };
                let output = Source { site, default: None, is_unfollowed: false, ..source };
                self.add_member(&mut outputs.members, (output, position), params)?;
            }
            outputs.has_nested |=
                observer.writes && observer.is_used_after[at] && holds_buffer(api, source.ty);
        }
        outputs
            .members
            .rows
            .iter_mut()
            .for_each(|it| (it.drops, it.drops_children) = (false, false));
        if outputs.has_nested {
            outputs.members.fields.push(self.nested_field());
        }
        Ok(outputs)
    }

    fn nested_field(&mut self) -> wire::Field {
        let positions = wire::Type::List(self.shared(wire::Type::Uint(32)));
        let [pointers, data] = [("pointers", positions), ("data", wire::Type::Readback)]
            .map(|(name, ty)| wire::Field::new(name, self.shared(ty)));
        // Pointers that were equal in the program are not in a replay.
        let fields = vec![wire::Field { varies: true, ..pointers }, data];
        let written = self.shared(wire::Type::Class { name: "Written".to_owned(), fields });
        wire::Field::new("(nested)", self.shared(wire::Type::List(written)))
    }
}
