//! The child's side: replaying a candidate as far as its fault.

use std::path::Path;

use anyhow::{Context, Result};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::replay::{Finding, Kind, Listener, Raised, Replay};
use crate::supervise::Place;
use crate::{Api, NewModel, Replaying, Trace};

/// Names the trace that a child of `reduce` replays.
pub(super) const CANDIDATE_VARIABLE: &str = "APIC_CANDIDATE";

/// Names a file with the child's [`Task`].
pub(super) const TASK_VARIABLE: &str = "APIC_TASK";

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    /// Stop at the first fault, passing over the readbacks that have these recorded hashes.
    Find { unstable: Vec<u64> },
    /// Tell of every mismatch.
    Survey,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Verdict {
    Clean,
    Found {
        message: String,
        hashes: Option<[u64; 2]>,
        trouble: u64,
    },
    /// No call could be made, as when the machine has no device.
    Unable(String),
}

struct Probe<'p> {
    place: &'p Place,
    trace: &'p Trace,
    model: NewModel,
    matching: Option<&'p str>,
    /// Missing in a survey.
    unstable: Option<HashSet<u64>>,
    raised: Raised,
    earlier: u64,
}

impl Probe<'_> {
    /// Ends the process if this is the fault.
    fn consider(&mut self, index: u64, message: String, hashes: Option<[u64; 2]>) -> Result<()> {
        let Some(unstable) = &self.unstable else {
            return self.place.send(&Verdict::Found { message, hashes, trouble: 0 });
        };
        if hashes.is_some_and(|[recorded, _]| unstable.contains(&recorded)) {
            return Ok(());
        }
        if self.matching.is_none_or(|text| message.contains(text)) {
            let errors = self.raised.compare(self.trace, self.model, index + 1)?;
            let trouble = self.earlier + errors.new + errors.missing;
            self.end(&Verdict::Found { message, hashes, trouble });
        }
        self.earlier += 1;
        Ok(())
    }

    fn end(&self, verdict: &Verdict) -> ! {
        std::process::exit(self.place.send(verdict).is_err().into())
    }
}

impl Listener for Probe<'_> {
    fn found(&mut self, finding: &Finding) -> Result<()> {
        let Finding { index, ref message, .. } = *finding;
        match finding.kind {
            Kind::Mismatch(hashes) => {
                self.consider(index, "readback mismatch".into(), Some(hashes))
            }
            Kind::Error => {
                self.raised.add(finding);
                self.consider(index, message.clone(), None)
            }
            Kind::Loss => self.consider(index, message.clone(), None),
            Kind::New | Kind::Missing => Ok(()),
        }
    }
}

/// Replays a candidate and ends the process.
pub(super) fn replay<A: Api>(
    candidate: &Path,
    matching: Option<&str>,
    api: &Replaying<A::ReplayOptions>,
) -> Result<()> {
    #[cfg(unix)]
    // SAFETY: The limit is valid for reading. Hundreds of crashes must not each leave a core file.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    let task = std::env::var_os(TASK_VARIABLE).zip(Place::own()?);
    let (task, place) = task.with_context(|| format!("unset {CANDIDATE_VARIABLE}"))?;
    let unstable = match serde_json::from_slice(&std::fs::read(task)?)? {
        Task::Find { unstable } => Some(unstable.into_iter().collect()),
        Task::Survey => None,
    };
    let (trace, mut place) = (&A::open(candidate)?, &place);
    let (model, raised) = (A::model, Raised::default());
    let mut probe = Probe { place, trace, model, matching, unstable, raised, earlier: 0 };
    let mut replay = Replay::new(trace, A::model);
    replay.listen(&mut place);
    replay.listen(&mut probe);
    if let Err(error) = replay.run(|| A::replayer(api, trace)) {
        let Some((index, _)) = place.call(trace.schema()) else {
            probe.end(&Verdict::Unable(format!("{error:#}")));
        };
        probe.consider(index, error.root_cause().to_string(), None)?;
    }
    probe.end(&Verdict::Clean)
}
