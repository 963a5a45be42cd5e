//! Calls that are marked `@blocks`, whose results depend on timing.

use std::time::Duration;

use anyhow::Result;
use apic_record::c::{Command, Interface, Shape};

use crate::Call;

/// How long replay waits before it asks again.
const PAUSE: Duration = Duration::from_micros(20);

/// Whether the call that has this outcome found its work done.
pub(super) fn was_done(interface: &Interface, outcome: &Call) -> Result<bool> {
    let (command, from) = (interface.command(outcome.command), &mut outcome.decoder());
    let result = match command.result.map(|ty| &interface.ty(ty).1) {
        Some(Shape::Signed) => from.i64()? as u64,
        Some(Shape::Bool | Shape::Unsigned | Shape::Enum { .. }) => from.u64()?,
        _ => return Ok(true),
    };
    Ok(is_done(command, &result.to_le_bytes()))
}

/// Makes a call until its work is done, and gives that result.
pub(super) fn repeat(
    command: &Command,
    mut make: impl FnMut() -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    loop {
        let result = make()?;
        if is_done(command, &result) {
            return Ok(result);
        }
        std::thread::sleep(PAUSE);
    }
}

/// The compiler lets the condition of such a command use nothing but its result.
fn is_done(command: &Command, result: &[u8]) -> bool {
    command.done.is_none_or(|condition| condition.value((&[], result), |_, _| &[]) != 0)
}
