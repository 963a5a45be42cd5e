//! Callbacks, and the events that record their calls.

use super::Builder;
use super::members::Source;
use crate::interface::observed::Site;
use crate::interface::{CommandFacts, MemberFacts, Result, TypeFacts};
use crate::interface::{handle_name, pointee, tables};
use crate::model::{Api, CallbackId, Function, FunctionId, Param, Type, TypeId};

/// Whether an event starts with the handle that its callback was set up on.
pub(super) fn has_extra_receiver(api: &Api, event: &Function, callback: CallbackId) -> bool {
    !starts_with(&api[callback].params, &event.params)
}

fn starts_with(all: &[Param], start: &[Param]) -> bool {
    start.len() <= all.len() && start.iter().zip(all).all(|(a, b)| a.ty == b.ty)
}

impl Builder<'_> {
    pub(super) fn callback(&mut self, id: CallbackId) -> Result<()> {
        let (api, callback, site) = (self.api, &self.api[id], Site::default());
        let params: Vec<_> = callback.params.iter().map(|it| Source::param(it, site)).collect();
        let params = self.members(&params, &callback.decl)?.rows;
        let result = (callback.result != TypeId::VOID)
            .then(|| self.entry(callback.result, site, &callback.decl));
        let result = result.transpose()?.map(|entry| entry.row);
        let reports = |&it: &FunctionId| CommandFacts::of(api, &api[it].decl).reports == Some(id);
        let command = self.ids.iter().position(reports);
        let event = command.map(|command| self.event(id, command, &params)).transpose()?;
        let is_number = api.scalar(callback.result).is_some();
        let answered = command.filter(|_| is_number && handle_name(api, callback.result).is_none());
        let answer =
            answered.map(|at| self.answer(&api[self.ids[at]], callback.result)).transpose()?;
        self.tables.callbacks.push(tables::Callback {
            id,
            name: callback.decl.name.clone(),
            params,
            result,
            event,
            answer,
            has_receiver: command.is_some_and(|at| has_extra_receiver(api, &api[self.ids[at]], id)),
            repeats: TypeFacts::of(api, callback.ty).repeats,
        });
        Ok(())
    }

    fn event(
        &self,
        id: CallbackId,
        command: usize,
        params: &[tables::Member],
    ) -> Result<tables::Event> {
        let (api, callback, event) = (self.api, &self.api[id], &self.api[self.ids[command]]);
        let is_object = |it: &Param| {
            handle_name(api, it.ty).is_some() && matches!(api.shape(it.ty), Type::Pointer { .. })
        };
        if has_extra_receiver(api, event, id)
            && !(is_object(&event.params[0]) && starts_with(&callback.params, &event.params[1..]))
        {
            let message = "an event takes its callback's first parameters, \
                           after at most one handle of a pointer type";
            return self.refuse(&event.decl, message);
        }
        let userdata = callback.params.iter().position(|it| MemberFacts::of(&it.decl).is_userdata);
        match userdata.filter(|&at| pointee(api, callback.params[at].ty).is_some()) {
            Some(at) => Ok(tables::Event { command, userdata: params[at].offset }),
            None => self
                .refuse(&callback.decl, "a callback that is reported needs a `@userdata` pointer"),
        }
    }
}
