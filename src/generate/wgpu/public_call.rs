//! The call to the public API, which capture and replay both make.

use serde::Serialize;

use super::library::{Command, Join, Member, Shape, Side};

#[derive(Serialize)]
pub struct PublicCall {
    receiver: String,
    method: String,
    arguments: Vec<String>,
    is_unsafe: bool,
    /// A pass borrows its encoder, which the wrapper and the replayer's tables cannot express.
    forgets_lifetime: bool,
    /// Whether the result is converted to the type in which glue keeps it.
    is_converted: bool,
}

impl PublicCall {
    /// `argument` gives an expression for each parameter.
    pub fn new(
        command: &Command,
        side: Side,
        receiver: String,
        mut argument: impl FnMut(&Member) -> String,
    ) -> Self {
        let parts = command.params.iter().filter(|param| param.joins == Some(Join::Part));
        let parts = parts.map(|param| param.local.as_str()).collect::<Vec<_>>().join(", ");
        let arguments = command.params.iter().filter_map(|param| {
            let value = argument(param);
            Some(match (param.joins, &param.shape) {
                (None, _) => value,
                (Some(Join::Part), _) => return None,
                (Some(Join::Range), _) => format!("shared::range({value}, {parts})"),
                (Some(Join::Slice), Shape::Optional(_)) => {
                    format!("{value}.map(|item| shared::slice(item, {parts}))")
                }
                (Some(Join::Slice), _) => format!("shared::slice({value}, {parts})"),
            })
        });
        let created = command.result_object();
        Self {
            receiver,
            method: command.public_name.clone(),
            arguments: arguments.collect(),
            is_unsafe: command.call_is_unsafe,
            forgets_lifetime: created.is_some_and(|it| it.has_lifetime && !it.glue.capture),
            is_converted: created.is_some_and(|it| it.glue.on(side)),
        }
    }
}
