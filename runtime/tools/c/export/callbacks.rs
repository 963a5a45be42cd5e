//! An exported program's callbacks: the functions that it passes, and its waits for them.

use std::collections::VecDeque;
use std::fmt::Write;

use anyhow::{Context, Result};

use super::checks::{Checks, Place};
use super::header::{identifier, is_aggregate, is_pointer};
use super::{Program, Statement};
use crate::c::events::UNASKED;
use crate::{Call, Names};

impl Program<'_, '_> {
    pub(super) fn event(
        &mut self,
        mut statement: Statement,
        call: &Call,
        names: &mut Names,
    ) -> Result<()> {
        let interface = self.header.interface;
        let queue = self.requests.entry((call.command, call.receiver)).or_default();
        let request = queue.pop_front().context(UNASKED)?;
        let mut callbacks = interface.callbacks.iter();
        if callbacks
            .any(|it| it.repeats && it.event.is_some_and(|(event, _)| event == call.command))
        {
            queue.push_back(request.clone());
        }
        let from = &mut call.decoder();
        let (params, mut checks) = (
            statement.command.arguments(),
            Checks { program: self, call: &mut statement, record: call, names },
        );
        for param in params {
            // What a callback is given behind a pointer is gone once it has returned.
            let is_plain = !(is_aggregate(interface, param.ty) || is_pointer(interface, param.ty));
            checks.members(&[*param], &Place { path: request.clone(), varies: !is_plain }, from)?;
        }
        let lines = [format!("WAIT_FOR({request});")].into_iter().chain(statement.after);
        self.expect_answer(call);
        self.push(call, lines.collect::<Vec<_>>().join("\n"));
        Ok(())
    }

    /// The function to pass for a callback. One that is waited for gets a variable to fill.
    pub(super) fn callback(
        &mut self,
        call: &mut Statement,
        index: u16,
        userdata: Option<u32>,
    ) -> String {
        let interface = self.header.interface;
        let callback = &interface.callbacks[usize::from(index)];
        let event = callback.event.map(|(event, _)| (event, interface.command(event)));
        let Some(((event, command), offset)) = event.filter(|it| !it.1.is_inert).zip(userdata)
        else {
            return format!("({})(void *)ignore", identifier(callback.name));
        };
        let record = format!("struct {}", identifier(command.name()));
        let key = (event, if callback.has_receiver { call.receiver } else { 0 });
        // A trace does not say which request a repeating callback answers, so they share one.
        let shared = self.requests.get(&key).and_then(VecDeque::front).filter(|_| callback.repeats);
        let request = shared.cloned().unwrap_or_else(|| {
            let request = self.variable(None, command.name(), |name| format!("{record} {name}"));
            self.requests.entry(key).or_default().push_back(request.clone());
            request
        });
        call.userdata = Some((offset, format!("&{request}")));
        let handler = self.handlers.entry(index).or_insert_with(|| {
            let name = self.identifiers.claim(None, &format!("on {}", command.name()));
            let (mut fields, mut copies) = (String::new(), String::new());
            for (field, param) in command.arguments().iter().zip(callback.params) {
                let field_name = identifier(field.name);
                let _ = writeln!(fields, "    {};", self.header.declare(field.ty, &field_name));
                let _ = writeln!(copies, "    given_.{field_name} = {};", identifier(param.name));
            }
            let head = self.header.function(&name, callback.params, callback.result);
            let userdata = callback.params.iter().find(|it| it.is_inert).map_or("", |it| it.name);
            let result = callback.result.map(|ty| match callback.answer {
                Some(_) => format!("    return NEXT({}_answers);\n", identifier(command.name())),
                None => format!("    return ({}){{0}};\n", self.header.declare(ty, "")),
            });
            let definition = format!(
                "{record} {{\n    char unused_;\n{fields}}};\n\nstatic {head} {{\n    \
                 {record} given_ = {{0}};\n{copies}    \
                 arrive({}, &given_, sizeof given_);\n{}}}\n\n",
                identifier(userdata),
                result.unwrap_or_default()
            );
            (name, definition)
        });
        handler.0.clone()
    }
}
