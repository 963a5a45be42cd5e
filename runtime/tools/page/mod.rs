//! One page that shows a trace in a browser. `view` serves it, and `report` writes it as a file.

mod baked;
mod browse;
mod listing;
mod outline;
mod patches;
pub(crate) mod report;
mod rows;
mod server;
mod sources;
mod survey;
pub(crate) mod view;
mod worker;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::{Value as Json, json};

use crate::replay::Observer;
use crate::show::{counted, printable};
use crate::texels::Texels;
use crate::{Api, Replaying, Trace};
use outline::Outline;
use survey::Survey;

/// Answers the queries of a [`Debugger`]'s script.
pub type Engine<'t> = Box<dyn FnMut(Json) -> Result<(Json, Option<Texels>)> + 't>;

/// Asks a query whose answer a report is to hold. Gives `None` if it failed or there is no room.
pub type Keep<'k> = &'k mut dyn FnMut(Json) -> Option<Json>;

/// The views that an API adds to the page, and the replay that answers their queries.
pub struct Debugger<O: clap::Args> {
    /// Runs after the page's own scripts, and before it shows anything.
    pub script: &'static str,
    pub style: &'static str,
    /// Runs in a child process. The observer says when the user has left.
    pub start: for<'t> fn(&'t Trace, &Replaying<O>, Observer<'t>) -> Engine<'t>,
    /// Asks what the script will ask about these frames.
    pub bake: fn(RangeInclusive<u64>, Keep<'_>),
}

const SCRIPT: &str = concat!(
    include_str!("front/data.js"),
    include_str!("front/text.js"),
    include_str!("front/address.js"),
    include_str!("front/store.js"),
    include_str!("front/list.js"),
    include_str!("front/lists.js"),
    include_str!("front/details.js"),
    include_str!("front/strip.js"),
    include_str!("front/page.js"),
);

fn html<A: Api>(data: &Json) -> String {
    // With no `<`, no text from the trace can end the element that holds it.
    let data = data.to_string().replace('<', "\\u003c");
    let (script, style) = A::PAGE.map_or(("", ""), |it| (it.script, it.style));
    format!(
        include_str!("front/page.html"),
        style = [include_str!("front/page.css"), style].concat(),
        script = [SCRIPT, script].concat(),
        data = data,
    )
}

/// What the page says of the whole trace.
struct Overview {
    path: PathBuf,
    facts: Vec<String>,
    caveats: Vec<String>,
}

impl Overview {
    fn of(trace: &Trace) -> Self {
        let facts = [
            format!("{} trace", trace.schema().api),
            counted(trace.call_count(), "call"),
            counted(trace.frame_count(), "frame"),
            HumanBytes(trace.size()).to_string(),
        ];
        let adapters = trace.notes().filter(|note| note.0 == apic_record::ADAPTER).take(4);
        let facts = facts.into_iter().chain(adapters.map(|note| printable(note.1))).collect();
        Self { path: trace.path().to_owned(), facts, caveats: trace.caveats() }
    }

    /// `notices` are sentences about what the page lacks.
    fn json(&self, outline: &Outline, survey: &Survey, notices: &[Option<String>]) -> Json {
        let (problems, count) = outline.problems_with(&survey.problems);
        let later = count - problems.len() as u64;
        let later = left_out(later, "later problem", "`dump` lists every recorded error");
        let notices = notices.iter().flatten().chain(&later);
        let notices = outline.damage.iter().chain(&self.caveats).chain(notices);
        // The page is for passing on, so it names no folder of this machine.
        let path = self.path.display().to_string();
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        json!({
            "title": printable(&name),
            "facts": Vec::from_iter(self.facts.iter().chain(&survey.summary)),
            "notices": Vec::from_iter(notices.map(|it| printable(&it.replace(&path, &name)))),
            "problems": problems,
        })
    }
}

fn left_out(count: u64, noun: &str, hint: &str) -> Option<String> {
    (count > 0).then(|| format!("Left out: {}; {hint}.", counted(count, noun)))
}
