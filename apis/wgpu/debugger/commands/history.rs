//! What `state` and `trim` learn of submissions from a replay on no GPU.

use apic_tools::anyhow::Result;
use apic_tools::data::Data;
use apic_tools::{EncodedUse, Replaying, Trace};

use super::{Debugger, Query};
use crate::glue::ReplayOptions;

/// The passes and draws behind what submissions do to some objects, as far as the frame of call
/// `last`. A refused submission has none.
pub fn encoded_uses(trace: &Trace, objects: &[u64], last: u64) -> Result<Vec<EncodedUse>> {
    let options = without_gpu();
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

/// Why the calls up to `last` give the same results only with all of those before them, if so.
pub fn needs_every_call(trace: &Trace, last: u64) -> Result<Option<String>> {
    let (passes, mut discards) =
        (trace.schema().command("CommandEncoder.begin_render_pass"), false);
    trace.each_call_of(passes.as_slice(), |call| {
        discards = discards || call.index <= last && has_discard(&Data::of(call)?);
        Ok(())
    })?;
    if !discards {
        return Ok(None);
    }
    let frame = trace.with_call(last, |call| call.frame)?.unwrap_or(trace.frame_count());
    let options = without_gpu();
    let mut debugger = Debugger::new(trace, &options, &|_| true, 0);
    debugger.ask(Query::Outline { frame })?;
    Ok(debugger.ask(Query::Verdict { to_end: false })?["doubt"].as_str().map(str::to_owned))
}

fn has_discard(pass: &Data) -> bool {
    let desc = pass.get("desc");
    let colours = desc.get("color_attachments").items().iter().map(|it| it.get("ops"));
    let depth = ["depth_ops", "stencil_ops"].map(|it| desc.get("depth_stencil_attachment").get(it));
    colours.chain(depth).any(|ops| ops.get("store").name() == "Discard")
}

fn without_gpu() -> Replaying<ReplayOptions> {
    Replaying { api: ReplayOptions::without_gpu(), best_effort: true }
}
