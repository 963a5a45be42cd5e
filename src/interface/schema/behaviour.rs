//! What a C library does beyond one call's data: loaders, contexts, and memory that outlasts calls.

use super::Builder;
use super::wire::{self, Role};
use crate::analyze::graphs::leading_to;
use crate::analyze::is_live_effect;
use crate::interface::observed::Site;
use crate::interface::tables::{self, Flags};
use crate::interface::{Result, pointee};
use crate::model::{Decl, ExprKind, Function, FunctionId, Known, Type, TypeId};

impl<'a> Builder<'a> {
    /// Adds these facts to the described commands, and appends the records that they call for.
    pub(super) fn behaviour(&mut self) -> Result<()> {
        let (api, ids) = (self.api, self.ids);
        let is_declared = |known| api.commands().any(|(_, it)| it.decl.annotations.has(known));
        self.tables.is_thread_bound = is_declared(Known::ThreadBound);
        let (has_all_effects, states_effects) = (is_declared(Known::AllEffects), self.effects());
        for (index, &id) in ids.iter().enumerate() {
            self.undescribed(index, &api[id])?;
            self.loader(index, &api[id])?;
            self.result_pointer(index, id);
            self.context(index, &api[id])?;
            self.shared_memory(index, &api[id])?;
            if !has_all_effects && !states_effects[id.index()] {
                self.wire.commands[index].roles.push(Role::Opaque);
            }
        }
        if self.tables.is_thread_bound {
            self.wire.commands.iter_mut().for_each(|command| command.roles.push(Role::Ambient));
        }
        self.scopes()?;
        let Some(&first) = ids.first() else { return Ok(()) };
        [false, true].into_iter().try_for_each(|is_read| self.late_record(is_read, &api[first]))
    }

    /// By function, whether it can reach one of the externs of `effects.api`.
    fn effects(&self) -> Vec<bool> {
        let externs = self.api.functions.iter().filter(|(_, it)| {
            it.decl.annotations.has(Known::Effect)
                && !is_live_effect(it)
                && !ABOUT_RESULTS.contains(&&*it.decl.name)
        });
        leading_to(self.api, externs.map(|(id, _)| id))
    }

    fn undescribed(&mut self, index: usize, command: &Function) -> Result<()> {
        let Some(mark) = command.decl.annotations.get(Known::Undescribed) else { return Ok(()) };
        if !command.params.is_empty() || command.result != TypeId::VOID {
            let message = "an `@undescribed` command has no parameters and returns `void`";
            return self.refuse(&command.decl, message);
        }
        let row = &mut self.tables.commands[index];
        (row.undescribed, row.flags.is_inert) = (mark.string(0).map(str::to_owned), true);
        Ok(())
    }

    fn result_pointer(&mut self, index: usize, id: FunctionId) {
        let (command, Some(memory)) = (&self.api[id], self.memory) else { return };
        let row = &mut self.tables.commands[index];
        row.flags.returns_address =
            row.loader.is_some() || command.decl.annotations.has(Known::Address);
        // What recording runs of a body has no result unless an observation depends on that.
        row.flags.has_unfollowed_result = !row.flags.returns_address
            && memory.followed.needs_body(&command.decl, command.result)
            && memory.observers.api[id].result == TypeId::VOID;
    }

    fn loader(&mut self, index: usize, command: &Function) -> Result<()> {
        let api = self.api;
        let is_text =
            |at: &usize| pointee(api, command.params[*at].ty) == Some((TypeId::CHAR, true));
        let is_function = matches!(api.shape(command.result), Type::Callback(_));
        let texts: Vec<_> = (0..command.params.len()).filter(is_text).collect();
        self.tables.commands[index].loader = match marked(command, Known::Loader) {
            None => texts.first().copied().filter(|_| is_function && texts.len() == 1),
            Some(at) if is_text(&at) && (is_function || pointee(api, command.result).is_some()) => {
                Some(at)
            }
            Some(at) => {
                let message = "`@loader` marks the text that a command takes to return a function";
                return self.refuse(&command.params[at].decl, message);
            }
        };
        Ok(())
    }

    fn context(&mut self, index: usize, command: &Function) -> Result<()> {
        let (current, shares) =
            (marked(command, Known::Current), marked(command, Known::ShareGroup));
        let handle = |at: usize| self.api.handle_type(command.params[at].ty);
        if let Some(at) = current.filter(|&at| handle(at).is_none()) {
            return self.refuse(&command.params[at].decl, "only a handle can be `@current`");
        }
        let result = self.api.handle_type(command.result);
        if let Some(at) = shares.filter(|&at| result.is_none() || handle(at) != result) {
            let message = "`@share_group` marks a handle of the type that the command returns";
            return self.refuse(&command.params[at].decl, message);
        }
        self.tables.is_thread_bound |= current.is_some();
        let row = &mut self.tables.commands[index];
        (row.current, row.shares) = (current, shares);
        Ok(())
    }

    fn shared_memory(&mut self, index: usize, command: &Function) -> Result<()> {
        let Some(mark) = command.decl.annotations.get(Known::Records) else { return Ok(()) };
        let (api, row) = (self.api, &self.tables.commands[index]);
        let fits = matches!(&command.params[..], [_, _, _, data] if pointee(api, data.ty).is_some())
            && row.params.iter().map(|param| param.offset).eq([0, 8, 16, 24])
            && row.flags.has_receiver
            && row.function.is_none();
        if !fits {
            let message = "`@records` marks a `@synthetic` command that takes a handle of 64 bits, \
                an offset and a size as `u64`, and a pointer to that many bytes";
            return self.refuse(&command.decl, message);
        }
        let (flags, is_read) =
            (&mut self.tables.commands[index].flags, mark.string(0) == Some("read"));
        (flags.records_read, flags.records_written) = (is_read, !is_read);
        Ok(())
    }

    fn scopes(&mut self) -> Result<()> {
        let api = self.api;
        for pseudonym in api.pseudonyms.values() {
            let (decl, ty) = (&pseudonym.decl, pseudonym.ty);
            let scope = [Known::LocalTo, Known::SharedBy].into_iter().find_map(|known| {
                let ExprKind::Type(context) = decl.annotations.get(known)?.args.first()?.kind
                else {
                    return None;
                };
                Some((api.handle_type(context)?, known == Known::SharedBy))
            });
            let Some((context, is_shared)) = scope else { continue };
            if !pseudonym.is_handle() || self.layout(ty, decl)?.size > 4 {
                return self.refuse(decl, "only a handle of up to 32 bits can belong to a context");
            }
            self.check_is_current(context, decl)?;
            let context = self.kind(context);
            let kind = self.kind(ty);
            self.kinds[kind].scope = Some(tables::Scope { context, is_shared });
        }
        Ok(())
    }

    fn check_is_current(&self, context: TypeId, user: &Decl) -> Result<()> {
        let made_current = |(_, command): (_, &Function)| {
            self.api.handle_type(command.params[marked(command, Known::Current)?].ty)
        };
        if self.api.commands().filter_map(made_current).any(|ty| ty == context) {
            return Ok(());
        }
        let name = self.api.types.spelling(context);
        self.refuse(user, format!("no command has a `@current` parameter of the type `{name}`"))
    }

    /// The record of what the program wrote to, or could read from, memory that outlasts a call.
    fn late_record(&mut self, is_read: bool, cause: &Function) -> Result<()> {
        let (name, data, role) = match is_read {
            true => ("Memory.read", wire::Type::Readback, Role::Sequel),
            false => ("Memory.written", wire::Type::Bytes, Role::Prelude),
        };
        let fields =
            [("memory", wire::Type::Handle("Memory".into())), ("offset", wire::Type::Uint(64))];
        let [memory, offset] = fields.map(|(name, ty)| wire::Field::new(name, self.shared(ty)));
        let params = vec![offset, wire::Field::new("data", self.shared(data))];
        let flags = Flags { reads_late: is_read, writes_late: !is_read, ..Flags::default() };
        let row = tables::Command { symbol: name.into(), flags, ..Default::default() };
        let (receiver, roles) = (Some(memory), vec![role, Role::Opaque]);
        let wire =
            wire::Command { name: name.into(), receiver, params, roles, ..Default::default() };
        self.push((row, wire), &cause.decl)
    }

    /// Adds the record of what a callback returned, and gives its index.
    pub(super) fn answer(&mut self, event: &'a Function, ty: TypeId) -> Result<usize> {
        let entry = self.entry(ty, Site::default(), &event.decl)?;
        let name = format!("{}.returned", event.decl.name);
        let member = tables::Member { name: "result".into(), ty: entry.row, ..Default::default() };
        let row = tables::Command {
            symbol: name.clone(),
            params: vec![member],
            size: self.layout(ty, &event.decl)?.size,
            flags: Flags { is_inert: true, ..Flags::default() },
            ..Default::default()
        };
        let (params, roles) = (vec![wire::Field::new("result", entry.wire)], vec![Role::Sequel]);
        self.push((row, wire::Command { name, params, roles, ..Default::default() }), &event.decl)?;
        Ok(self.tables.commands.len() - 1)
    }
}

/// The externs that say what a result holds, and nothing about dependencies.
const ABOUT_RESULTS: [&str; 5] =
    ["fills_varying", "fills_steady", "fills_from", "computes_from", "reads_back"];

/// The position of the parameter that has an annotation.
fn marked(command: &Function, known: Known) -> Option<usize> {
    command.params.iter().position(|param| param.decl.annotations.has(known))
}
