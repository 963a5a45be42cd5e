//! `state`: the model after a call, and the history of an object.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use apic_record::state::{Effect, Json};
use serde_json::json;

use super::Format;
use super::filter::{check_call, up_to};
use crate::mentions::{Mention, Mentions};
use crate::model::Run;
use crate::progress::{bar, bar_beside_output, say, tick, with_caveats};
use crate::replay::catch_panic;
use crate::schema::Role;
use crate::show::{self, Shown, counted, text::object_name};
use crate::{Api, Call, Found, Names, Object, Trace};

/// How many failures of the model are told in full.
const MAX_FAILURES: u64 = 3;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The trace
    file: PathBuf,
    /// Show the state just after this call [default: the last]
    #[arg(long, value_name = "CALL")]
    at: Option<u64>,
    /// Show one object, given by label, by id or as dumps name it, with its history
    #[arg(long, value_name = "OBJECT")]
    object: Option<String>,
    /// `json` prints one object
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Show long text whole, and fields that are null
    #[arg(long)]
    full: bool,
}

pub(crate) fn run<A: Api>(options: &Options) -> Result<()> {
    let trace = with_caveats(A::open(&options.file)?);
    options.at.map(|at| check_call(&trace, at)).transpose()?;
    let last = options.at.unwrap_or(u64::MAX);
    let out = &mut BufWriter::new(io::stdout().lock());
    let mut history = options.object.as_deref().map(|wanted| History::new(&trace, wanted, options));
    if let Some(history) = &mut history {
        history.encoded = encoded_uses::<A>(&trace, history.wanted, last)?;
    }
    let new_bar = if history.is_some() { bar_beside_output } else { bar };
    let progress = new_bar("running", last.min(trace.call_count()));
    let (mut model, mut names) = (Run::new(A::model)?, Names::new(&trace, 0));
    let (mut calls, mut failures, mut awaits_outcome) = (trace.calls(), 0, false);
    while let Some(call) = calls.next_call()? {
        if call.index == last {
            awaits_outcome = !call.is_outcome && call.definition().outcome.is_some();
        } else if call.index > last && !awaits_outcome {
            break;
        }
        tick(&progress, call.index);
        if let Err(error) = model.step(&call) {
            failures += 1;
            if failures <= MAX_FAILURES {
                progress
                    .suspend(|| say(format_args!("warning: the body of {call} fails: {error}")));
            }
        }
        let created: Vec<_> = names.observe_creation(&call)?.iter().map(|(id, _)| *id).collect();
        if let Some(history) = &mut history {
            history.observe(&call, &created, model.effects(), &mut names, out)?;
        }
        names.observe_drop(&call);
    }
    drop(progress);
    if failures > MAX_FAILURES {
        say(format_args!("warning: the bodies of {} fail in all", counted(failures, "call")));
    }
    let state = match &history {
        Some(history) => model.json_of(&Vec::from_iter(history.objects.keys().copied())),
        None => model.json(),
    };
    match (history, options.format) {
        (Some(history), _) => history.finish(&state, &names, out)?,
        (None, Format::Json) => writeln!(out, "{}", show::json::line(&state))?,
        (None, Format::Text) => {
            let text = show::state::globals(&state, options.full, |id| names.name(id));
            if text.is_empty() {
                say("the state is empty here; choose an earlier call with --at");
            }
            out.write_all(text.as_bytes())?;
        }
    }
    Ok(out.flush()?)
}

/// What a pass, a draw or a copy did to an object, once it was submitted.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct EncodedUse {
    pub index: u64,
    /// The frame in which it ran.
    pub frame: u64,
    pub command: String,
    pub object: u64,
    pub does: Vec<String>,
    /// The label of its pass.
    pub pass: Option<String>,
    pub submitted: u64,
}

/// By submission and object. A submission that has none is named itself.
fn encoded_uses<A: Api>(trace: &Trace, wanted: &str, last: u64) -> Result<EncodedUses> {
    let mut uses = EncodedUses::default();
    let objects: Vec<_> =
        Found::all(trace, A::SAVED_TYPES, wanted)?.iter().map(|it| it.id).collect();
    if objects.is_empty() {
        return Ok(uses);
    }
    let found = catch_panic(|| A::encoded_uses(trace, &objects, last));
    match found.and_then(|found| found.map_err(|error| format!("{error:#}"))) {
        Ok(found) => found.into_iter().filter(|it| it.index != it.submitted).for_each(|it| {
            uses.entry((it.submitted, it.object)).or_default().push(it);
        }),
        Err(why) => say(format_args!("warning: submissions are named in place of draws: {why}")),
    }
    Ok(uses)
}

type EncodedUses = foldhash::HashMap<(u64, u64), Vec<EncodedUse>>;

/// The calls that touch the objects of one name.
struct History<'a> {
    trace: &'a Trace,
    wanted: &'a str,
    options: &'a Options,
    mentions: Mentions,
    /// In order of id. Submitted work can touch an object after it is dropped.
    objects: std::collections::BTreeMap<u64, Object>,
    events: Vec<Json>,
    encoded: EncodedUses,
}

impl<'a> History<'a> {
    fn new(trace: &'a Trace, wanted: &'a str, options: &'a Options) -> Self {
        let (mentions, objects) = (Mentions::new(trace.schema()), Default::default());
        Self {
            trace,
            wanted,
            options,
            mentions,
            objects,
            events: Vec::new(),
            encoded: Default::default(),
        }
    }

    fn observe(
        &mut self,
        call: &Call,
        created: &[u64],
        effects: &[(u64, Effect)],
        names: &mut Names,
        out: &mut impl Write,
    ) -> Result<()> {
        let new =
            names.named().into_iter().filter_map(|(id, _)| Some((id, names.get(id)?.clone())));
        self.objects.extend(new.filter(|(id, it)| it.is_called(self.wanted, *id, call.schema())));
        if self.objects.is_empty() {
            return Ok(());
        }
        let mut found = Vec::<(u64, Vec<&str>)>::new();
        let mut note = |id, verb| match found.iter_mut().find(|(known, _)| *known == id) {
            Some((_, verbs)) if *verbs == ["uses"] => *verbs = vec![verb],
            Some((_, verbs)) if verb == "uses" || verbs.contains(&verb) => {}
            Some((_, verbs)) => verbs.push(verb),
            None if self.objects.contains_key(&id) => found.push((id, vec![verb])),
            None => {}
        };
        self.mentions.each(call, |id, mention| match mention {
            Mention::Receives if created.contains(&id) => note(id, "creates"),
            _ if id == call.receiver && call.definition().is(Role::Drop) => note(id, "drops"),
            _ => note(id, "uses"),
        })?;
        effects.iter().for_each(|(id, effect)| note(*id, verb(*effect)));
        for (id, verbs) in found {
            let Call { index, frame, .. } = *call;
            if let Some(uses) = self.encoded.remove(&(index, id)) {
                uses.into_iter().try_for_each(|it| self.add_encoded(it, out))?;
            } else if self.options.format == Format::Json {
                let command = &call.definition().name;
                self.events.push(json!({
                    "index": index, "frame": frame, "command": command, "object": id, "does": verbs
                }));
            } else {
                let what = format!("{} {}", verbs.join(", "), self.name(id));
                let text = Shown { call, names, full: self.options.full }.text()?;
                writeln!(out, "{index:>7} f{frame:<4} {what:<30} {text}")?;
            }
        }
        Ok(())
    }

    fn add_encoded(&mut self, used: EncodedUse, out: &mut impl Write) -> Result<()> {
        if self.options.format == Format::Json {
            self.events.push(json!(used));
            return Ok(());
        }
        let EncodedUse { index, frame, command, object, does, pass, submitted } = used;
        let what = format!("{} {}", does.join(", "), self.name(object));
        let pass = pass.map(|label| format!(" in {}", show::quoted(&label))).unwrap_or_default();
        Ok(writeln!(
            out,
            "{index:>7} f{frame:<4} {what:<30} {command}{pass}, submitted by {submitted}"
        )?)
    }

    fn type_name(&self, id: u64) -> &str {
        self.trace.schema()[self.objects[&id].ty].name().unwrap_or_default()
    }

    fn name(&self, id: u64) -> String {
        object_name(id, self.type_name(id), self.objects[&id].label.as_deref())
    }

    /// Adds what the state holds for each object that is still alive.
    fn finish(&self, state: &Json, names: &Names, out: &mut impl Write) -> Result<()> {
        let when = up_to(self.options.at);
        ensure!(!self.objects.is_empty(), "no object is called `{}`{when}", self.wanted);
        let entries = |id: u64| -> Json {
            let globals = state.as_object().into_iter().flatten();
            let entry = |(name, global): (&String, &Json)| {
                Some((name.clone(), json!({ id.to_string(): global.get(id.to_string())? })))
            };
            globals.filter_map(entry).collect()
        };
        let alive = |id: &u64| names.get(*id).is_some();
        if self.options.format == Format::Text {
            for id in self.objects.keys().copied().filter(alive) {
                let text =
                    show::state::globals(&entries(id), self.options.full, |id| names.name(id));
                write!(out, "\n{text}")?;
            }
            return Ok(());
        }
        let describe = |(id, object): (&u64, &Object)| {
            let (ty, label) = (self.type_name(*id), object.label.as_deref());
            let state = alive(id).then(|| entries(*id));
            json!({ "id": id, "type": ty, "label": label, "state": state })
        };
        let objects: Vec<_> = self.objects.iter().map(describe).collect();
        let all = json!({ "objects": objects, "history": self.events });
        Ok(writeln!(out, "{}", show::json::line(&all))?)
    }
}

fn verb(effect: Effect) -> &'static str {
    match effect {
        Effect::Reads | Effect::ReadsRange { .. } => "reads",
        Effect::Writes | Effect::OverwritesRange { .. } | Effect::OverwritesPart(_) => "writes",
        Effect::Overwrites => "overwrites",
        Effect::Invalidates => "invalidates",
        Effect::Opens => "opens",
        Effect::Within | Effect::OnBehalfOf | Effect::Catches | Effect::StopsCatching => "uses",
        Effect::Closes => "closes",
    }
}
