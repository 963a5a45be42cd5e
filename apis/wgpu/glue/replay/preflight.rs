//! Looks through a trace for what cannot be replayed here, before anything runs.

use std::collections::HashMap;

use apic_tools::Trace;
use apic_tools::anyhow::{Result, bail};

use super::{Adapter, Replayer, absent, context, grant};
use crate::calls::{ABSENT, TRUSTED, by_glue};
use crate::read;

/// Gives the indices of the requests for a device that both the program and replay go without.
pub fn check(replayer: &mut Replayer, trace: &Trace) -> Result<Vec<u64>> {
    let mut adapters = HashMap::<u64, Adapter>::new();
    // A request that this adapter would refuse matters only once a queue shows that it was granted.
    let mut requests = Vec::new();
    let devices =
        [by_glue::ADAPTER_IDENTIFIED, by_glue::ADAPTER_REQUEST_DEVICE, by_glue::DEVICE_QUEUE];
    let watched: Vec<_> =
        ABSENT.iter().chain(TRUSTED).map(|(command, _)| *command).chain(devices).collect();
    trace.each_call_of(&watched, |call| {
        let listed = |list: &[(u16, &'static str)]| {
            list.iter().find(|(command, _)| *command == call.command).map(|(_, name)| *name)
        };
        match call.command {
            by_glue::ADAPTER_IDENTIFIED => {
                let identity = read::adapter_identity(&mut call.decoder(), context!(replayer))?;
                adapters.entry(call.receiver).or_default().identify(identity);
            }
            by_glue::ADAPTER_REQUEST_DEVICE => {
                let input = &mut call.decoder();
                let desc = read::device_descriptor(input, context!(replayer))?;
                let recorded = adapters.entry(call.receiver).or_default();
                let adapter = replayer.session.adapters.closest(recorded)?;
                if let Err(error) = grant(&adapter, &desc, &replayer.options) {
                    requests.push((input.handle()?, call.index, error));
                }
            }
            by_glue::DEVICE_QUEUE => {
                if let Some(at) = requests.iter().position(|(device, ..)| *device == call.receiver)
                {
                    return Err(requests.swap_remove(at).2);
                }
            }
            _ if let Some(name) = listed(ABSENT) => return Err(absent(name)),
            _ if let Some(name) = listed(TRUSTED).filter(|_| !replayer.options.trust) => bail!(
                "call {} is {name}, which switches off wgpu's checks; pass --trust if you trust the trace",
                call.index,
            ),
            _ => {}
        }
        Ok(())
    })?;
    Ok(requests.into_iter().map(|(_, index, _)| index).collect())
}
