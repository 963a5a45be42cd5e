//! `view`: the page, served from the trace and from a live replay.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow};
use apic_record::lock;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::browse::{self, Catalog, Wanted};
use super::outline::Outline;
use super::server::{Server, Site};
use super::survey::{Plan, Survey};
use super::worker::{self, Answer, Failure, Wish, Worker};
use super::{Overview, html};
use crate::progress::{say, with_caveats};
use crate::supervise::{Place, parse_seconds};
use crate::{Api, Replaying};

const THUMBNAILS: u64 = 240;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// The port on the loopback address [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and do not open a browser
    #[arg(long)]
    no_open: bool,
    /// Give up the replay at a call that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
    timeout: Duration,
}

pub(crate) fn run<A: Api>(options: &Options, api: &Replaying<A::ReplayOptions>) -> Result<()> {
    if let Some(place) = Place::own()? {
        return worker::serve::<A>(&place, &options.file, api);
    }
    let trace = with_caveats(A::open_to_show(&options.file)?);
    let server = Server::bind(options.port.unwrap_or(0))?;
    let (outline, catalog) = (Outline::of(&trace)?, Catalog::of(&trace)?);
    let (jobs, queue) = channel();
    let view = Arc::new(View {
        tool: A::NAME,
        html: html::<A>,
        start: Worker::start::<A>,
        overview: Overview::of(&trace),
        outline,
        catalog,
        jobs,
        timeout: options.timeout,
        state: Mutex::default(),
        worker: Mutex::default(),
    });
    writeln!(std::io::stdout(), "{}", server.url())?;
    say("Press Ctrl-C to stop.");
    if !options.no_open
        && let Err(error) = open::that_detached(server.ticket_url())
    {
        say(format_args!("warning: cannot open a browser ({error}); open the address yourself"));
    }
    let (surveyed, served) = (view.clone(), view.clone());
    std::thread::Builder::new().spawn(move || surveyed.survey())?;
    std::thread::Builder::new().spawn(move || served.jobs.send(Job::End(server.run(&*served))))?;
    loop {
        match queue.recv()? {
            Job::Calls(wanted, reply) => {
                _ = reply.send(browse::calls(&trace, &view.outline, &wanted))
            }
            Job::End(error) => return Err(error),
        }
    }
}

/// Work for the main thread, which alone can read the trace.
enum Job {
    Calls(Wanted, Sender<Result<Json>>),
    End(anyhow::Error),
}

/// What the page asks.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Calls(Wanted),
    Objects(Wanted),
    /// How the replays are going. The page has this many thumbnails already.
    Status {
        thumbnails: usize,
    },
    /// A query for the API's debugger, which the page calls `id`.
    Ask {
        id: Option<String>,
        query: Json,
    },
    /// Has a query that changes the debugger asked again whenever that starts anew, or no longer.
    Keep {
        name: String,
        query: Option<Json>,
    },
    /// Gives up the query with this `id`. To `kill` also ends a hung call, and loses the replay.
    Leave {
        id: String,
        kill: bool,
    },
}

struct View {
    tool: &'static str,
    html: fn(&Json) -> String,
    start: fn(Duration) -> Result<Worker>,
    overview: Overview,
    outline: Outline,
    catalog: Catalog,
    jobs: Sender<Job>,
    timeout: Duration,
    state: Mutex<State>,
    /// The debugger, from its first query until it crashes.
    worker: Mutex<Option<Worker>>,
}

#[derive(Default)]
struct State {
    survey: Survey,
    /// The calls that the survey, and the replay for the current query, have reached.
    surveyed: u64,
    reached: Option<u64>,
    /// The query that was given up last.
    left: Option<(String, Wish)>,
    kept: BTreeMap<String, Json>,
}

impl View {
    fn survey(&self) {
        let plan = Plan { frames: 0..=u64::MAX, thumbnails: THUMBNAILS };
        let ending = (self.start)(self.timeout).map_err(Failure::from).and_then(|worker| {
            worker.survey(plan, &mut |event| lock(&self.state).survey.add(event), &mut |call| {
                lock(&self.state).surveyed = call.unwrap_or(0);
                Wish::Wait
            })
        });
        lock(&self.state).survey.end(ending);
    }

    fn status(&self, thumbnails: usize) -> Json {
        let State { survey, surveyed, reached, kept, .. } = &*lock(&self.state);
        let notices = [survey.notice(), self.catalog.sources.notice()];
        let has_ended = survey.summary.is_some() || survey.failure.is_some();
        json!({
            "overview": self.overview.json(&self.outline, survey, &notices),
            "thumbnails": survey.thumbnails.get(thumbnails..).unwrap_or_default(),
            "surveyed": (!has_ended).then_some(surveyed),
            "reached": reached,
            "kept": kept,
        })
    }

    fn ask(&self, id: Option<String>, query: Json) -> Result<Answer, Failure> {
        let mut watcher = |call| {
            let mut state = lock(&self.state);
            state.reached = call;
            state.left.take_if(|left| Some(&left.0) == id.as_ref()).map_or(Wish::Wait, |it| it.1)
        };
        let mut slot = lock(&self.worker);
        slot.take_if(|worker| !worker.is_alive());
        let worker = match &mut *slot {
            Some(worker) => worker,
            None => {
                let mut worker = (self.start)(self.timeout)?;
                let kept = lock(&self.state).kept.clone();
                for query in kept.into_values() {
                    worker.ask(query, &mut |_| Wish::Wait)?;
                }
                slot.insert(worker)
            }
        };
        let answer = worker.ask(query, &mut watcher);
        lock(&self.state).reached = None;
        answer
    }

    fn respond(&self, request: &[u8]) -> Result<Answer, Failure> {
        let json = match serde_json::from_slice(request).map_err(anyhow::Error::from)? {
            Request::Calls(wanted) => {
                let (reply, answer) = channel();
                let _ = self.jobs.send(Job::Calls(wanted, reply));
                answer.recv().map_err(|_| anyhow!("the server is stopping"))??
            }
            Request::Objects(wanted) => self.catalog.objects(&wanted),
            Request::Status { thumbnails } => self.status(thumbnails),
            Request::Ask { id, query } => return self.ask(id, query),
            Request::Keep { name, query } => {
                let kept = &mut lock(&self.state).kept;
                kept.remove(&name);
                kept.extend(query.map(|query| (name, query)));
                Json::Null
            }
            Request::Leave { id, kill } => {
                lock(&self.state).left = Some((id, if kill { Wish::Kill } else { Wish::Leave }));
                Json::Null
            }
        };
        Ok(Answer { json, shape: Json::Null, texels: Vec::new() })
    }
}

impl Site for View {
    fn page(&self) -> String {
        let mut data = self.status(0);
        data["tool"] = self.tool.into();
        data["callCount"] = self.outline.call_count().into();
        data["objectCount"] = self.catalog.objects.len().into();
        data["frames"] = json!(Vec::from_iter(self.outline.frames()));
        data["sources"] = json!(self.catalog.sources.list);
        (self.html)(&data)
    }

    /// The length of some JSON as a little-endian word, the JSON, and any texels, aligned.
    fn answer(&self, request: &[u8]) -> Vec<u8> {
        let (head, texels) = match self.respond(request) {
            Ok(Answer { json, shape, texels }) => {
                (Json::from_iter([("json", json), ("shape", shape)]), texels)
            }
            Err(failure) => (json!({ "failure": failure }), Vec::new()),
        };
        let mut head = head.to_string().into_bytes();
        head.resize(head.len().next_multiple_of(4), b' ');
        [(head.len() as u32).to_le_bytes().as_slice(), head.as_slice(), texels.as_slice()].concat()
    }
}
