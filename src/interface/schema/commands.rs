//! Commands: what their records hold before and after the real call.

use super::Builder;
use super::callbacks::has_extra_receiver;
use super::members::{Members, Source};
use super::wire::{self, Role};
use crate::analyze::slice::{Observer, has_work};
use crate::interface::observed::{Site, holds_buffer, uses_written_bytes};
use crate::interface::tables::{self, Flags};
use crate::interface::{CommandFacts, MemberFacts, Result};
use crate::interface::{handle_name, has_receiver, pointee};
use crate::model::{Function, FunctionId, Param, TypeId};

/// A command, in the tables and in the schema.
pub(super) type Described = (tables::Command, wire::Command);

/// What a C function writes through its parameters.
#[derive(Default)]
struct Outputs {
    rows: Vec<tables::Member>,
    fields: Vec<wire::Field>,
    has_nested: bool,
}

impl<'a> Builder<'a> {
    pub(super) fn commands(&mut self) -> Result<()> {
        let api = self.api;
        for (index, &id) in self.ids.iter().enumerate() {
            let facts = CommandFacts::of(api, &api[id].decl);
            self.tables.is_harmless |= facts.is_harmless;
            self.tables.libraries.extend(facts.libraries.iter().map(|name| name.to_string()));
            let described = self.command(index, id, &facts)?;
            self.push(described, &api[id])?;
            if let Some(kind) = self.receiver_kind(&api[id]) {
                self.kinds[kind].is_dropped |= facts.is(Role::Drop);
                self.kinds[kind].is_counted |= facts.retains;
            }
        }
        for (index, &id) in self.ids.iter().enumerate() {
            let is_counted =
                self.receiver_kind(&api[id]).is_some_and(|at| self.kinds[at].is_counted);
            if is_counted && self.wire.commands[index].is(Role::Drop) {
                self.tables.commands[index].shared_drop = Some(self.tables.commands.len());
                let described = self.shared_drop(index, &api[id])?;
                self.push(described, &api[id])?;
            }
        }
        Ok(())
    }

    pub(super) fn push(&mut self, (row, wire): Described, cause: &Function) -> Result<()> {
        if self.wire.commands.len() == usize::from(u16::MAX) {
            return self.refuse(&cause.decl, "a trace can tell at most 65,535 commands apart");
        }
        self.tables.commands.push(row);
        self.wire.commands.push(wire);
        Ok(())
    }

    /// The handle that a record holds apart. C has no methods, so there any first handle is one.
    fn receiver(&self, command: &'a Function) -> Option<&'a Param> {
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
        Some(self.kind(handle_name(self.api, ty)?, ty))
    }

    /// A drop that leaves other references ends nothing, so it is recorded under another name.
    fn shared_drop(&mut self, index: usize, command: &'a Function) -> Result<Described> {
        let this = Source::param(&command.params[0], Site::default());
        let Members { rows, size, .. } = self.members(&[this], &command.decl)?;
        let drop = &self.wire.commands[index];
        let (name, receiver) = (format!("{}.shared", drop.name), drop.receiver.clone());
        let flags = Flags { has_receiver: true, is_inert: true, ..Flags::default() };
        Ok((
            tables::Command {
                symbol: name.clone(),
                params: rows,
                size,
                flags,
                ..Default::default()
            },
            wire::Command { name, receiver, ..Default::default() },
        ))
    }

    fn command(&mut self, index: usize, id: FunctionId, facts: &CommandFacts) -> Result<Described> {
        let (api, command) = (self.api, &self.api[id]);
        let unobserved = Observer::default();
        let observer = self.memory.map_or(&unobserved, |it| &it.observers.commands[index]);
        let source = |(at, param): (usize, &'a Param)| {
            let site = self.memory.map(|memory| {
                let is_output = self.is_output(observer, at, param);
                memory.observed.parameter(param.ty, observer.is_used[at], is_output)
            });
            Source::param(param, site.unwrap_or_default())
        };
        let sources: Vec<_> = command.params.iter().enumerate().map(source).collect();
        let Members { rows, mut fields, size } = self.members(&sources, &command.decl)?;
        let receiver = self.receiver(command).map(|_| fields.remove(0));
        let (result_row, result) = self.result(command, facts)?.unzip();
        let mut outputs = self.outputs(command, observer, &rows)?;
        // With no result to stand for, the mark is about what the call writes.
        outputs.fields.iter_mut().for_each(|it| it.varies |= facts.varies && result.is_none());

        let has_outcome = self.memory.is_some() && (result.is_some() || observer.writes);
        let is_unreplayable = facts.is_synthetic && facts.reports.is_none() && !facts.glue.replay;
        let flags = Flags {
            has_receiver: receiver.is_some(),
            has_outcome,
            has_nested: outputs.has_nested,
            keeps_bytes: observer.writes && uses_written_bytes(api, command),
            is_observed: observer.has_work,
            is_stateless: observer.has_work && observer.is_stateless,
            writes: observer.writes,
            is_getter: result.is_some() && !api.globals.is_empty() && !has_work(command),
            is_event: facts.is(Role::Event) || facts.reports.is_some(),
            is_error: facts.is(Role::Error),
            is_poll: facts.is(Role::Poll),
            is_inert: facts.is_inert || facts.retains || is_unreplayable,
            is_ordered: facts.is_ordered,
            needs_trust: facts.needs_trust,
            has_capture_glue: facts.glue.capture,
            has_replay_glue: facts.glue.replay,
            retains: facts.retains,
            drops: facts.is(Role::Drop),
            ..Flags::default()
        };
        let row = tables::Command {
            function: (!facts.is_synthetic).then_some(id),
            symbol: command.decl.name.clone(),
            params: rows,
            size,
            result: result_row,
            outputs: outputs.rows,
            awaits: facts.awaits.and_then(|event| self.ids.binary_search(&event).ok()),
            flags,
            ..Default::default()
        };
        let name = self.memory.map_or_else(|| api.qualified_name(command), |_| row.symbol.clone());
        let (outcome, roles) = (has_outcome.then_some(outputs.fields), facts.roles.clone());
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
            Some(_) if facts.has_transient_result => Site { is_output: true, ..Site::default() },
            Some(memory) => memory.observed.result(command.result),
        };
        let entry = self.entry(command.result, site, &command.decl)?;
        let varies = facts.varies || self.varies(command.result);
        Ok(Some((entry.row, wire::Field { varies, ..wire::Field::new("result", entry.wire) })))
    }

    /// Whether the body says that the call writes through this parameter.
    fn is_output(&self, observer: &Observer, position: usize, param: &Param) -> bool {
        observer.writes
            && observer.is_used_after[position]
            && pointee(self.api, param.ty).is_some_and(|(_, is_const)| !is_const)
    }

    fn outputs(
        &mut self,
        command: &'a Function,
        observer: &Observer,
        rows: &[tables::Member],
    ) -> Result<Outputs> {
        let (mut outputs, site) = (Outputs::default(), Site { is_output: true, ..Site::default() });
        for (at, param) in command.params.iter().enumerate() {
            if self.is_output(observer, at, param) {
                let (row, field) = self.member(Source::param(param, site), rows[at].offset)?;
                outputs.rows.push(row);
                outputs.fields.extend(field);
            }
            outputs.has_nested |=
                observer.writes && observer.is_used_after[at] && holds_buffer(self.api, param.ty);
        }
        if outputs.has_nested {
            outputs.fields.push(self.nested_field());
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
