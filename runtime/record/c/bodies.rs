//! Running a description's bodies on arguments that lie in memory as C lays them out.

use std::any::Any;

use crate::state::{Context, Fields, Json, Result, Value};

/// A generated `State`.
pub trait Bodies: Any {
    /// Runs a command up to its fence, and returns what remains to be run after the real call.
    fn begin(&mut self, command: u16, args: &[u8], cx: &mut Context<'_>) -> Result<Option<Rest>>;

    /// The globals or, with `keys`, only those entries of their maps.
    fn json(&self, keys: Option<&[u64]>) -> Json;
}

/// The second half of a body. It takes the state that began it and the bytes of the result.
pub type Rest = Box<dyn FnOnce(&mut dyn Any, &[u8], &mut Context<'_>) -> Result>;

/// Wraps the second half of a body.
pub fn rest<S: Any, R: Value, T>(
    finish: impl FnOnce(&mut S, R, &mut Context<'_>) -> Result<T> + 'static,
) -> Result<Option<Rest>> {
    Ok(Some(Box::new(|state, result, cx| match state.downcast_mut() {
        Some(state) => {
            // Other threads' commands may have used the context during the real call.
            cx.renew_limits();
            finish(state, Fields::default().read(result), cx).map(drop)
        }
        None => Ok(()),
    })))
}
