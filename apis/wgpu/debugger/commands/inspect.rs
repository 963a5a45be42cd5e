//! `inspect`: the state of a draw or a dispatch.

use apic_tools::anyhow::{Result, ensure};
use apic_tools::console::{Format, counted, line};
use apic_tools::{Trace, clap};
use serde_json::{Value as Json, json};

use super::tree::{inline, write_tree};
use super::{Debugger, Input, Query, label, number, print, text};

/// How many elements of each array and vertices of each draw are shown: in text, and in JSON.
const USUAL_LIMITS: [usize; 2] = [8, 1024];

/// The counts of vertices that have no position to show.
const UNEXAMINED: [(&str, &str); 2] =
    [("past_buffer", "past the end of a vertex buffer"), ("too_far", "too far from the others")];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The draw or the dispatch, or the call that runs some bundles
    #[arg(long, value_name = "CALL")]
    at: u64,
    /// How many array elements and vertices to show [default: 8; in JSON, 1024]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// `json` prints one object for each draw call
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    input: Input,
}

impl Options {
    pub fn run(&self) -> Result<bool> {
        self.input.debug(0, |trace, debugger| {
            let frame = debugger.locate(self.at)?.frame;
            let mut works = debugger.list(Query::Outline { frame })?;
            works.retain(|entry| entry["kind"] == "draw" || entry["kind"] == "dispatch");
            // A bundle may run many times.
            let own = works.iter().find(|entry| entry["index"] == self.at);
            let works: Vec<_> =
                own.into_iter().chain(works.iter().filter(|it| it["via"] == self.at)).collect();
            ensure!(
                !works.is_empty(),
                "call {} is neither a draw nor a dispatch; `outline --frames {frame}` lists those",
                self.at
            );
            debugger.warn_of_mismatches()?;
            works.into_iter().try_for_each(|entry| self.show(trace, debugger, entry))
        })
    }

    fn show(&self, trace: &Trace, debugger: &mut Debugger<'_>, entry: &Json) -> Result<()> {
        let at = serde_json::from_value(entry["at"].clone())?;
        let limit = self.limit.unwrap_or(USUAL_LIMITS[usize::from(self.format == Format::Json)]);
        let mut state = debugger.ask(Query::Inspect { at, limit })?;
        state["stack"] = trace.stack_of(number(&entry["index"]))?.into();
        if entry["kind"] == "draw" && entry["refused_at"].is_null() {
            match debugger.ask(Query::Vertices { at, limit }) {
                Ok(draws) => state["draws"] = draws,
                Err(error) => state["no_vertices"] = json!(format!("{error:#}")),
            }
        }
        print(if self.format == Format::Json { line(&state) } else { describe(state) })
    }
}

fn describe(mut state: Json) -> String {
    let mut take = |key: &str| state.get_mut(key).map(Json::take).unwrap_or_default();
    let mut out = format!("call {} ({})", take("index"), text(&take("command")));
    out += &format!(" in frame {}", take("frame"));
    if let pass @ Json::String(_) = take("pass") {
        out += &format!(", pass {}", label(&pass));
    }
    out.push('\n');
    out.extend(text(&take("stack")).lines().map(|line| format!("  from {line}\n")));
    let (bindings, draws, _) = (take("bindings"), take("draws"), take("at"));
    if draws.is_array() {
        take("arguments");
    }
    state.as_object().into_iter().flatten().for_each(|(key, it)| write_tree(&mut out, 0, key, it));
    for binding in bindings.as_array().into_iter().flatten() {
        let (group, name) = (&binding["group"], text(&binding["name"]));
        let mut heading = format!("@group({group}) @binding({}) {name}", binding["binding"]);
        if let Some(buffer) = binding.get("buffer") {
            let (size, offset) = (inline(&binding["size"]), inline(&binding["offset"]));
            heading += &format!(" ({size} bytes of {} at {offset})", inline(buffer));
        }
        if binding["is_used"] == false {
            out += &format!("{heading}: not used\n");
            continue;
        }
        if binding["value"].is_null() {
            out += &format!("{heading}\n");
        }
        write_tree(&mut out, 0, &heading, &binding["value"]);
        write_tree(&mut out, 1, "(afterwards)", &binding["after"]);
        if binding["is_cut"] == true {
            out += "  (arrays are cut short; --limit shows more)\n";
        }
    }
    if draws.as_array().is_some_and(Vec::is_empty) {
        out += "no draws: the count is 0\n";
    }
    for (position, draw) in draws.as_array().into_iter().flatten().enumerate() {
        let count = |key: &str| number(&draw["counts"][key]);
        out += &format!("draw {position}: {}\n", inline(&draw["arguments"]));
        out += &format!(
            "  vertices: {}, of which {} outside the view and {} not finite\n",
            count("vertices"),
            count("outside_view"),
            count("not_finite"),
        );
        for (key, what) in UNEXAMINED.into_iter().filter(|it| count(it.0) > 0) {
            out += &format!("  {} with an index {what}\n", count(key));
        }
        if count("triangles") > 0 {
            let triangles = counted(count("triangles"), "triangle");
            out += &format!("  {triangles}, of which {} with no area\n", count("zero_area"));
        }
        for vertex in draw["vertices"].as_array().into_iter().flatten() {
            let (inputs, position) = (inline(&vertex["inputs"]), inline(&vertex["position"]));
            let values = match vertex["position"] {
                Json::Null => "not examined".to_owned(),
                _ => format!("{inputs} -> {position}"),
            };
            let (instance, vertex) = (&vertex["instance"], &vertex["vertex"]);
            out += &format!("  instance {instance}, vertex {vertex}: {values}\n");
        }
    }
    out
}
