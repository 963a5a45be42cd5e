//! Which objects a call names.

use anyhow::Result;

use crate::schema::{Command, Field, Role, Schema, Type, TypeId};
use crate::{Call, Value};

/// How a call names an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mention {
    Uses,
    /// As one of a list of objects, without which the call would still make sense.
    Lists,
    /// The library hands it out here, as a result, through a pointer or in an event.
    Receives,
}

/// Finds the objects in calls, without decoding those that can have none.
pub(crate) struct Mentions {
    /// By command, for its call and for its outcome.
    has_handles: Vec<[bool; 2]>,
}

impl Mentions {
    pub fn new(schema: &Schema) -> Self {
        let holds = schema.types_holding(|ty| matches!(ty, Type::Handle(_)));
        let of_command = |command: &Command| {
            [false, true].map(|side| command.fields(side).any(|field| holds[field.ty.0 as usize]))
        };
        Self { has_handles: schema.commands.iter().map(of_command).collect() }
    }

    /// Shows `visit` each object, the receiver first.
    #[inline]
    pub fn each(&self, call: &Call, mut visit: impl FnMut(u64, Mention)) -> Result<()> {
        if call.receiver != 0 && !call.is_outcome {
            visit(call.receiver, Mention::Uses);
        }
        if !self.has_handles[usize::from(call.command)][usize::from(call.is_outcome)] {
            return Ok(());
        }
        let (schema, command) = (call.schema(), call.definition());
        let inputs = inputs(command, call.is_outcome);
        for (at, (field, value)) in command.fields(call.is_outcome).zip(&call.values()?).enumerate()
        {
            let mention = match () {
                () if at >= inputs => Mention::Receives,
                () if is_object_list(schema, field) => Mention::Lists,
                () => Mention::Uses,
            };
            handles(schema, field.ty, value, &mut |id, _| visit(id, mention));
        }
        Ok(())
    }
}

/// How many of a record's fields come from the program. The library hands out those that follow.
pub(crate) fn inputs(command: &Command, of_outcome: bool) -> usize {
    if of_outcome || command.is(Role::Event) { 0 } else { command.params.len() }
}

/// Shows `visit` the id and type of each object in a value.
pub(crate) fn handles(
    schema: &Schema,
    ty: TypeId,
    value: &Value,
    visit: &mut impl FnMut(u64, TypeId),
) {
    match *value {
        Value::Handle(id @ 1..) => visit(id, ty),
        _ if value.children().is_empty() => {}
        _ => value
            .members(&schema[ty])
            .for_each(|(_, ty, member)| handles(schema, ty, member, visit)),
    }
}

fn is_object_list(schema: &Schema, field: &Field) -> bool {
    matches!(schema[field.ty], Type::List(item) if matches!(schema[item], Type::Handle(_)))
}

/// The call's arguments with only those [listed](Mention::Lists) objects that `keeps` accepts.
pub(crate) fn retain_listed(call: &Call, mut keeps: impl FnMut(u64) -> bool) -> Result<Vec<u8>> {
    let mut values = call.values()?;
    for (field, value) in call.definition().fields(call.is_outcome).zip(&mut values) {
        if let Value::List(items) = value
            && is_object_list(call.schema(), field)
        {
            items.retain(|item| !matches!(*item, Value::Handle(id) if !keeps(id)));
        }
    }
    Ok(Value::encode_all(&values).as_bytes().to_vec())
}
