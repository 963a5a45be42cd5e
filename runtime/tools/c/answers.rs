//! What the program's callbacks returned, which a replay must know before the library asks.

use anyhow::Result;
use apic_record::c::Interface;
use foldhash::HashMap;

use crate::{Trace, Value};

/// By event, receiver and how many such events came before, the bits of each result but zero.
pub(super) type Answers = HashMap<(u16, u64, u64), u64>;

pub(super) fn answers(interface: &Interface, trace: &Trace) -> Result<Answers> {
    let pairs = interface.callbacks.iter().filter_map(|it| Some((it.answer?, it.event?.0)));
    let events: HashMap<_, _> = pairs.collect();
    let commands: Vec<_> = events.keys().chain(events.values()).copied().collect();
    let (mut answers, mut counts) = (Answers::default(), HashMap::<_, u64>::default());
    // By thread and command, the last event.
    let mut last = HashMap::default();
    trace.each_call_of(&commands, |call| {
        if let Some(event) = events.get(&call.command) {
            let bits = call.values()?.first().map_or(0, bits);
            answers.extend(last.get(&(call.thread, *event)).map(|key| (*key, bits)));
        } else if !call.is_outcome {
            let count = counts.entry((call.command, call.receiver)).or_default();
            last.insert((call.thread, call.command), (call.command, call.receiver, *count));
            *count += 1;
        }
        Ok(())
    })?;
    Ok(answers)
}

fn bits(value: &Value) -> u64 {
    match *value {
        Value::Bool(value) => value.into(),
        Value::Uint(value) => value,
        Value::Int(value) => value as u64,
        Value::F32(value) => value.to_bits().into(),
        Value::F64(value) => value.to_bits(),
        _ => 0,
    }
}
