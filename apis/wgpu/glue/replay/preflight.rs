//! Looks through a trace for what cannot be replayed here, before anything runs.

use std::collections::{BTreeSet, HashMap};

use apic_tools::Trace;
use apic_tools::anyhow::{Result, bail};
use apic_tools::export::rust::Arguments;

use super::grant::is_unknown;
use super::{Options, absent};
use crate::calls::{ABSENT, TRUSTED, by_glue};

/// What replay must know of the requests for devices beforehand.
pub struct Requests {
    /// The requests whose queue the trace never shows. The program may have got no device either.
    pub doubtful: Vec<u64>,
    /// The features that only another version of wgpu has.
    pub unknown_features: Vec<String>,
}

pub fn check(options: &Options, trace: &Trace) -> Result<Requests> {
    let (mut doubtful, mut unknown_features) = (HashMap::new(), BTreeSet::new());
    let devices = [by_glue::ADAPTER_REQUEST_DEVICE, by_glue::DEVICE_QUEUE];
    let watched: Vec<_> =
        ABSENT.iter().chain(TRUSTED).map(|(command, _)| *command).chain(devices).collect();
    trace.each_call_of(&watched, |call| {
        let listed = |list: &[(u16, &'static str)]| {
            list.iter().find(|(command, _)| *command == call.command).map(|(_, name)| *name)
        };
        match call.command {
            by_glue::ADAPTER_REQUEST_DEVICE => {
                let args = Arguments::of(call)?;
                doubtful.insert(args.get("result")?.number()?, call.index);
                for feature in args.get("desc")?.get("required_features")?.items() {
                    let name = feature.text()?;
                    unknown_features
                        .extend(is_unknown(name).then(|| name.escape_debug().to_string()));
                }
            }
            by_glue::DEVICE_QUEUE => _ = doubtful.remove(&call.receiver),
            _ if let Some(name) = listed(ABSENT) => {
                return Err(absent(name).context(call.to_string()));
            }
            _ if let Some(name) = listed(TRUSTED).filter(|_| !options.trust) => bail!(
                "call {} is {name}, which switches off wgpu's checks; pass --trust if you trust \
                 the trace",
                call.index,
            ),
            _ => {}
        }
        Ok(())
    })?;
    let unknown_features = unknown_features.into_iter().collect();
    Ok(Requests { doubtful: doubtful.into_values().collect(), unknown_features })
}
