//! A child process that replays for the page, so that no crash or hang costs the page.
//!
//! Requests go to its stdin, a line of JSON each. A reply on its stdout is a marked line of JSON,
//! and then the bytes that the line announces.

use std::cell::OnceCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{self, ChildStdin, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::patches::Patches;
use super::survey::{self, Event, Plan};
use crate::schema::Schema;
use crate::supervise::{Child, Place};
use crate::texels::Texels;
use crate::{Api, Call, Replaying};

/// Sets a reply apart from what the library prints.
const MARK: &[u8] = b"\x01apic reply ";

/// How often the parent looks at the child's progress.
const GLANCE: Duration = Duration::from_millis(25);

#[derive(Serialize, Deserialize)]
enum Request {
    Survey(Plan),
    Ask(Json),
    /// Like `Ask`, but the texels come as a [patch](super::patches). The shape then has the number
    /// of its `image`, and the `patch` unless that image has come before.
    Bake(Json),
    /// Stops the replay for the latest query at its next call. A later query goes on from there.
    Leave,
}

#[derive(Serialize, Deserialize)]
enum Reply {
    Seen(Event),
    Answer { json: Json, shape: Json, size: u64 },
    Error(String),
}

pub(super) struct Answer {
    pub json: Json,
    /// Describes the texels, or is null.
    pub shape: Json,
    /// A little-endian word for each channel of each texel.
    pub texels: Vec<u8>,
}

#[derive(Serialize)]
pub(super) struct Failure {
    pub message: String,
    /// The recorded call at which the replay ended, if it did.
    pub call: Option<u64>,
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self { message: format!("{error:#}"), call: None }
    }
}

/// What to do about work that is under way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wish {
    Wait,
    Leave,
    Kill,
}

/// Hears of the call that the replay has reached, if it has moved.
type Watcher<'w> = &'w mut dyn FnMut(Option<u64>) -> Wish;

pub(super) struct Worker {
    child: Child,
    process: process::Child,
    requests: ChildStdin,
    replies: Receiver<(Reply, Vec<u8>)>,
    schema: Schema,
    timeout: Duration,
}

impl Worker {
    /// Runs this command again as a child, which calls [`serve`].
    pub fn start<A: Api>(timeout: Duration) -> Result<Self> {
        let schema = Schema::parse(A::SCHEMA.as_bytes())?;
        let mut child = Child::new().and_then(Child::quiet).context("cannot start the replay")?;
        let spawned = child.command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = spawned.context("cannot start the replay")?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (requests, stdout) = pipes.context("the replay has no pipes")?;
        let (sender, replies) = channel();
        std::thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::new(stdout);
            while read_reply(&mut stdout).is_some_and(|reply| sender.send(reply).is_ok()) {}
        })?;
        Ok(Self { child, process, requests, replies, schema, timeout })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    /// Gives the replay's summary.
    pub fn survey(
        mut self,
        plan: Plan,
        seen: &mut dyn FnMut(Event),
        watcher: Watcher<'_>,
    ) -> Result<String, Failure> {
        let answer = self.request(&Request::Survey(plan), seen, watcher)?;
        Ok(answer.json.as_str().unwrap_or_default().to_owned())
    }

    pub fn ask(&mut self, query: Json, watcher: Watcher<'_>) -> Result<Answer, Failure> {
        self.request(&Request::Ask(query), &mut drop, watcher)
    }

    /// See [`Request::Bake`].
    pub fn bake(&mut self, query: Json) -> Result<Answer, Failure> {
        self.request(&Request::Bake(query), &mut drop, &mut |_| Wish::Wait)
    }

    fn request(
        &mut self,
        request: &Request,
        seen: &mut dyn FnMut(Event),
        watcher: Watcher<'_>,
    ) -> Result<Answer, Failure> {
        let before = self.child.place.call(&self.schema);
        let (mut last, mut moved_at) = (before.clone(), Instant::now());
        self.send(request);
        loop {
            let reply = self.replies.recv_timeout(GLANCE);
            let now = self.child.place.call(&self.schema);
            // A query that makes no recorded call cannot have failed in one.
            let reached = now.clone().filter(|_| now != before);
            let call = reached.as_ref().map(|it| it.0);
            if now != last {
                (last, moved_at) = (now, Instant::now());
            }
            let what = match reply {
                Ok((Reply::Answer { json, shape, .. }, texels)) => {
                    return Ok(Answer { json, shape, texels });
                }
                Ok((Reply::Error(message), _)) => {
                    // A query may be refused after its replay has gone well, and that ends nothing.
                    let call = call.filter(|_| matches!(request, Request::Survey(_)));
                    return Err(Failure { message, call });
                }
                Ok((Reply::Seen(event), _)) => {
                    seen(event);
                    watcher(call);
                    continue;
                }
                Err(RecvTimeoutError::Disconnected) => {
                    self.child.ending(self.process.wait().ok(), self.timeout)
                }
                Err(_) if moved_at.elapsed() > self.timeout => {
                    self.child.ending(None, self.timeout)
                }
                Err(_) => match watcher(call) {
                    Wish::Kill => "stopped at your request".to_owned(),
                    wish => {
                        if wish == Wish::Leave {
                            self.send(&Request::Leave);
                        }
                        continue;
                    }
                },
            };
            self.kill();
            let place = reached.map(|(index, command)| format!("call {index} ({command}): "));
            return Err(Failure { message: place.unwrap_or_default() + &what, call });
        }
    }

    fn send(&mut self, request: &Request) {
        // If the child has gone, the end of its replies says so.
        let _ = self.requests.write_all(format!("{}\n", json!(request)).as_bytes());
    }

    fn kill(&mut self) {
        // It may have ended already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
    }
}

fn read_reply(pipe: &mut impl BufRead) -> Option<(Reply, Vec<u8>)> {
    let mut line = Vec::new();
    while !line.starts_with(MARK) {
        line.clear();
        pipe.read_until(b'\n', &mut line).ok().filter(|size| *size > 0)?;
    }
    let reply = serde_json::from_slice(&line[MARK.len()..]);
    let reply = reply.unwrap_or_else(|it| Reply::Error(format!("the answer is unreadable: {it}")));
    let size = if let Reply::Answer { size, .. } = reply { size } else { 0 };
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize).ok()?;
    pipe.take(size).read_to_end(&mut bytes).ok().filter(|read| *read as u64 == size)?;
    Some((reply, bytes))
}

/// The child's side. It ends when the parent does, whatever the library is doing.
pub(super) fn serve<A: Api>(
    place: &Place,
    file: &Path,
    api: &Replaying<A::ReplayOptions>,
) -> Result<()> {
    static HAS_LEFT: AtomicBool = AtomicBool::new(false);
    let (sender, requests) = channel();
    std::thread::Builder::new().spawn(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            let request = serde_json::from_str(&line);
            HAS_LEFT.store(matches!(request, Ok(Request::Leave)), Relaxed);
            let _ = sender.send(request);
        }
        // SAFETY: No memory is involved. The library's exit handlers might wait for a hung call.
        unsafe { libc::_exit(0) }
    })?;
    let observer = |call: &Call| {
        place.set_call(call);
        !HAS_LEFT.load(Relaxed)
    };
    let opened = OnceCell::new();
    let trace = || {
        let trace = opened.get_or_init(|| A::open(file));
        trace.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))
    };
    let (mut engine, mut patches) = (None, Patches::default());
    for request in requests {
        let is_baked = matches!(request, Ok(Request::Bake(_)));
        let answer = match request {
            Ok(Request::Leave) => continue,
            Ok(Request::Survey(plan)) => trace().and_then(|trace| {
                let send = |event| write_reply(&Reply::Seen(event), &[]);
                Ok((survey::run::<A>(trace, api, plan, place, send)?.into(), None))
            }),
            Ok(Request::Ask(query) | Request::Bake(query)) => trace().and_then(|trace| {
                let start = A::PAGE.context("this API has no debugger")?.start;
                engine.get_or_insert_with(|| start(trace, api, &observer))(query)
            }),
            Err(error) => Err(error.into()),
        };
        match answer {
            Ok((json, texels)) => {
                let (mut shape, mut bytes) = texels.as_ref().map(pack).unwrap_or_default();
                if let Some(texels) = texels.filter(|_| is_baked) {
                    let (image, new) =
                        patches.add(bytes, texels.width as usize * texels.channels * 4);
                    let (patch, changed) = new.unzip();
                    (shape["image"], shape["patch"]) = (image.into(), json!(patch));
                    bytes = changed.unwrap_or_default();
                }
                write_reply(&Reply::Answer { json, shape, size: bytes.len() as u64 }, &bytes)?;
            }
            Err(error) => write_reply(&Reply::Error(format!("{error:#}")), &[])?,
        }
    }
    Ok(())
}

fn write_reply(reply: &Reply, bytes: &[u8]) -> Result<()> {
    let json = serde_json::to_vec(reply)?;
    let line = [b"\n".as_slice(), MARK, json.as_slice(), b"\n"].concat();
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(&line)?;
    stdout.write_all(bytes)?;
    Ok(stdout.flush()?)
}

fn pack(texels: &Texels) -> (Json, Vec<u8>) {
    let shape = json!({
        "width": texels.width,
        "height": texels.height,
        "channels": texels.channels,
        "number": format!("{:?}", texels.number),
        "meaning": format!("{:?}", texels.meaning),
    });
    (shape, Vec::from_iter(texels.words.iter().map(|word| word.to_le_bytes())).into_flattened())
}
