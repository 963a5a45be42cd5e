//! For `state --object`: the passes and draws behind what a submission does to an object.

use apic_tools::anyhow::Result;
use apic_tools::{EncodedUse, Replaying, Trace};

use super::{Debugger, Query};
use crate::glue::ReplayOptions;

/// Replays on no GPU, as far as the frame of call `last`. A refused submission has no uses.
pub fn encoded_uses(trace: &Trace, objects: &[u64], last: u64) -> Result<Vec<EncodedUse>> {
    let options = Replaying { api: ReplayOptions::without_gpu(), best_effort: true };
    let reached = std::cell::Cell::new(0);
    let observer = |call: &apic_tools::Call<'_>| {
        reached.set(call.index);
        true
    };
    let (mut debugger, mut uses) = (Debugger::new(trace, &options, &observer, 0), Vec::new());
    for frame in (0..=trace.frame_count()).take_while(|_| reached.get() <= last) {
        let answer = debugger.ask(Query::Uses { frame, objects: objects.to_vec() })?;
        uses.extend(serde_json::from_value::<Vec<EncodedUse>>(answer)?);
    }
    Ok(uses)
}
