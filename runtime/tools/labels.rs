//! Labels that a call gives to objects that exist already.

use apic_record::Blob;

use crate::Value;
use crate::mentions::handles;
use crate::schema::{Command, Field, Schema, Type};

/// By command, whether its arguments can hold such a label.
pub(crate) fn labelling_commands(schema: &Schema) -> Vec<bool> {
    let labels = |fields: &[Field]| fields.iter().any(|field| field.labels.is_some());
    let holds = schema.types_holding(|ty| labels(ty.fields()));
    let can_label = |command: &Command| {
        labels(&command.params) || command.params.iter().any(|it| holds[it.ty.0 as usize])
    };
    schema.commands.iter().map(can_label).collect()
}

/// Each object that a call's arguments label, with the text, or with none to take its label away.
pub(crate) fn given<'a>(
    schema: &Schema,
    command: &Command,
    (receiver, values): (u64, &[Value<'a>]),
) -> Vec<(u64, Option<Blob<'a>>)> {
    let (receiver, mut found) = (Value::Handle(receiver), Vec::new());
    let this = command.receiver.iter().map(|field| (field, &receiver));
    among(schema, &this.chain(command.params.iter().zip(values)).collect::<Vec<_>>(), &mut found);
    for (param, value) in command.params.iter().zip(values) {
        value.walk(schema, param.ty, &mut |ty, value| {
            if let Type::Class { fields, .. } = ty {
                among(schema, &fields.iter().zip(value.children()).collect::<Vec<_>>(), &mut found);
            }
        });
    }
    found
}

fn among<'a>(
    schema: &Schema,
    siblings: &[(&Field, &Value<'a>)],
    found: &mut Vec<(u64, Option<Blob<'a>>)>,
) {
    for (field, label) in siblings {
        let is_labelled = |it: &&(&Field, &Value)| Some(&it.0.name) == field.labels.as_ref();
        if let Some((object, value)) = siblings.iter().find(is_labelled) {
            let text = first_text(schema, field, label);
            handles(schema, object.ty, value, &mut |id, _| found.push((id, text)));
        }
    }
}

/// C wraps its strings in a class, so this takes the first text inside, unless it is empty.
pub(crate) fn first_text<'a>(
    schema: &Schema,
    field: &Field,
    value: &Value<'a>,
) -> Option<Blob<'a>> {
    let mut text = None;
    value.walk(schema, field.ty, &mut |_, value| {
        if let Value::Blob(blob) = value {
            text.get_or_insert(*blob);
        }
    });
    text.filter(|text| text.size() > 0)
}
