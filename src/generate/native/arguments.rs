//! The call to the public API, which capture and replay both make.

use super::binding::{Command, Join, Member, Shape};

/// `receiver.method(arguments)`, given an expression for each parameter.
pub fn public_call(
    command: &Command,
    receiver: &str,
    mut argument: impl FnMut(&Member) -> String,
) -> String {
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
    let arguments = arguments.collect::<Vec<_>>().join(", ");
    let mut call = format!("{receiver}.{}({arguments})", command.public_name);
    // A pass borrows its encoder, which the wrapper and the replayer's tables cannot express.
    if command.result_object().is_some_and(|o| o.has_lifetime && !o.glue.capture) {
        call += ".forget_lifetime()";
    }
    if command.call_is_unsafe { format!("unsafe {{ {call} }}") } else { call }
}
