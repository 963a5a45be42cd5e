//! Which calls end which handles.
//!
//! To the tools, a drop ends its receiver. A handle that ends in any other way therefore gets a
//! record of its own, such as `Buffer.ended`, after the call that ended it.

use super::Builder;
use super::members::Source;
use super::wire::{self, Role};
use crate::interface::observed::Site;
use crate::interface::shapes::ShapeFacts;
use crate::interface::tables::{self, Flags};
use crate::interface::{CommandFacts, Result, TypeFacts, handle_name, pointee};
use crate::model::{Function, Param, TypeId};

impl<'a> Builder<'a> {
    /// Whether a C function surely ends its receiver. Anything else that its own `@drop` stands
    /// for is marked in `rows`.
    pub(super) fn drops_receiver(
        &mut self,
        command: &'a Function,
        facts: &CommandFacts,
        rows: &mut [tables::Member],
    ) -> Result<bool> {
        let api = self.api;
        let is_handle = |it: &(usize, &Param)| handle_name(api, it.1.ty).is_some();
        let handles: Vec<_> = command.params.iter().enumerate().filter(is_handle).collect();
        match handles[..] {
            _ if !facts.is(Role::Drop) => {}
            [(0, _), ..] if command.receiver.is_some() => rows[0].drops = true,
            [(position, _)] => rows[position].drops = true,
            [] => return self.refuse(&command.decl, "`@drop` needs a handle to end"),
            _ => {
                let message =
                    "this takes several handles; move `@drop` to the parameter that it ends";
                return self.refuse(&command.decl, message);
            }
        }
        let is_sure = self.receiver(command).is_some() && facts.success.is_none() && rows[0].drops;
        if is_sure {
            rows[0].drops = false;
        }
        for (row, param) in rows.iter().zip(&command.params) {
            if row.drops {
                self.note_ending(param.ty, &ShapeFacts::of(api, &param.decl, param.ty));
            }
        }
        Ok(is_sure)
    }

    /// The handle that a member is, or is declared to point to.
    pub(super) fn handle_in(&self, ty: TypeId, facts: &ShapeFacts) -> Option<TypeId> {
        let pointed = facts.pointer.and(pointee(self.api, ty));
        let held = if let [(held, None)] = facts.holds[..] { Some(held) } else { None };
        self.api.handle_type(held.unwrap_or(pointed.map_or(ty, |(to, _)| to)))
    }

    pub(super) fn note_ending(&mut self, ty: TypeId, facts: &ShapeFacts) {
        self.ended.extend(self.handle_in(ty, facts));
    }

    /// Ties handles to their parents, and adds the records that end handles.
    pub(super) fn endings(&mut self) -> Result<()> {
        let api = self.api;
        let mut position = 0;
        while let Some((_, &tables::Kind { ty, .. })) = self.kinds.get_index(position) {
            if let Some(parent) = TypeFacts::of(api, ty).parent.and_then(|it| api.handle_type(it)) {
                let parent = self.kind(parent);
                self.kinds[parent].is_parent = true;
                self.kinds[position].parent = Some(parent);
                self.ended.insert(ty);
            }
            position += 1;
        }
        for ty in std::mem::take(&mut self.ended) {
            let Some(decl) = api.type_decl(ty) else { continue };
            let (kind, index) = (self.kind(ty), self.tables.commands.len());
            (self.kinds[kind].is_dropped, self.kinds[kind].ended) = (true, Some(index));
            let this = self.entry(ty, Site::default(), decl)?;
            let (name, flags) = (format!("{}.ended", decl.name), Flags { drops: true, ..inert() });
            let row = tables::Command {
                symbol: name.clone(),
                params: vec![tables::Member {
                    name: "this".into(),
                    ty: this.row,
                    ..Default::default()
                }],
                size: self.layout(ty, decl)?.size,
                flags,
                ..Default::default()
            };
            let receiver = Some(wire::Field::new("this", this.wire));
            let wire =
                wire::Command { name, receiver, roles: vec![Role::Drop], ..Default::default() };
            self.push((row, wire), decl)?;
        }
        Ok(())
    }

    /// A drop that leaves other references ends nothing, so it is recorded under another name.
    pub(super) fn shared_drop(&mut self, index: usize, command: &'a Function) -> Result<()> {
        let this = Source::param(&command.params[0], Site::default());
        let members = self.members(&[this], &command.decl)?;
        let drop = &self.wire.commands[index];
        let (name, receiver) = (format!("{}.shared", drop.name), drop.receiver.clone());
        let row = tables::Command {
            symbol: name.clone(),
            params: members.rows,
            size: members.size,
            flags: inert(),
            ..Default::default()
        };
        self.tables.commands[index].shared_drop = Some(self.tables.commands.len());
        self.push((row, wire::Command { name, receiver, ..Default::default() }), &command.decl)
    }
}

/// The flags of a record that is about a handle, and stands for no call.
fn inert() -> Flags {
    Flags { has_receiver: true, is_inert: true, ..Flags::default() }
}
