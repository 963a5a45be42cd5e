//! The debugger's answers that a report holds.

use std::io::Write;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use serde_json::{Value as Json, json};

use super::worker::{Answer, Worker};
use crate::Api;
use crate::progress::{say, spinner};

/// Nothing more is asked once the answers take this much of the file.
const MAX_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct Baked {
    /// Each has its `query`, and a `failure` or else `json` and any texels' `shape`.
    pub answers: Vec<Json>,
    /// Each is a [patch](super::patches), with its `bytes` compressed and in base 64.
    pub images: Vec<Json>,
    /// Says why not everything was asked.
    pub notice: Option<String>,
    bytes: usize,
}

impl Baked {
    pub fn of<A: Api>(frames: RangeInclusive<u64>, timeout: Duration) -> Result<Self> {
        let mut baked = Self::default();
        let Some(debugger) = A::PAGE else { return Ok(baked) };
        let (mut worker, progress) = (Worker::start::<A>(timeout)?, spinner());
        progress.set_message("looking at the frames");
        (debugger.bake)(frames, &mut |query| {
            progress.tick();
            baked.notice.is_none().then(|| baked.ask(&mut worker, query))?
        });
        baked.notice.as_ref().inspect(|notice| say(format_args!("warning: {notice}")));
        Ok(baked)
    }

    fn ask(&mut self, worker: &mut Worker, query: Json) -> Option<Json> {
        let (entry, json) = match worker.bake(query.clone()) {
            Ok(Answer { json, mut shape, texels }) => {
                let patch = shape.as_object_mut().and_then(|shape| shape.remove("patch"));
                patch
                    .into_iter()
                    .filter(Json::is_object)
                    .for_each(|it| self.add_image(it, &texels));
                (json!({ "query": query, "json": json, "shape": shape }), Some(json))
            }
            Err(failure) => {
                if !worker.is_alive() {
                    self.notice = Some(format!("Some frames lack details: {}", failure.message));
                }
                (json!({ "query": query, "failure": failure }), None)
            }
        };
        self.bytes += entry.to_string().len();
        self.answers.push(entry);
        if self.bytes > MAX_BYTES {
            let size = MAX_BYTES >> 20;
            self.notice =
                Some(format!("Details stop at {size} MiB. Choose fewer frames for more."));
        }
        json
    }

    fn add_image(&mut self, mut patch: Json, bytes: &[u8]) {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
        // Writing to memory does not fail.
        let packed = encoder.write_all(bytes).and_then(|()| encoder.finish());
        let text = BASE64_STANDARD.encode(packed.unwrap_or_default());
        self.bytes += text.len();
        patch["bytes"] = text.into();
        self.images.push(patch);
    }
}
