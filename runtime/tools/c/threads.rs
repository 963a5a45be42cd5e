//! Making each recorded thread's calls on a thread of its own, one call at a time.

use std::rc::Rc;
use std::sync::mpsc::{Receiver, Sender, channel};

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;

const MAX_THREADS: usize = 4096;

/// What a program's main thread usually has.
const STACK: usize = 8 << 20;

type Job = Box<dyn FnOnce() -> Option<Vec<u8>> + Send>;

pub(super) struct Worker {
    jobs: Sender<Job>,
    results: Receiver<Option<Vec<u8>>>,
}

impl Worker {
    fn start() -> Result<Self> {
        let ((jobs, inbox), (outbox, results)) = (channel::<Job>(), channel());
        let work = move || inbox.iter().try_for_each(|job| outbox.send(job()));
        std::thread::Builder::new()
            .stack_size(STACK)
            .spawn(work)
            .context("cannot start a thread")?;
        Ok(Self { jobs, results })
    }

    pub fn run(&self, job: Job) -> Result<Option<Vec<u8>>> {
        let result = self.jobs.send(job).ok().and_then(|()| self.results.recv().ok());
        result.context("the library ended its thread")
    }
}

/// By recorded thread. The first needs no worker, since the replay's own thread stands for it.
#[derive(Default)]
pub(super) struct Threads(HashMap<u32, Option<Rc<Worker>>>);

impl Threads {
    pub fn worker(&mut self, thread: u32) -> Result<Option<Rc<Worker>>> {
        if !self.0.contains_key(&thread) {
            ensure!(self.0.len() < MAX_THREADS, "a replay has at most {MAX_THREADS} threads");
            let worker = (!self.0.is_empty()).then(Worker::start).transpose()?;
            self.0.insert(thread, worker.map(Rc::new));
        }
        Ok(self.0[&thread].clone())
    }
}
