//! `state --object`: the calls that touch an object, and what each does to it.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Result, ensure};
use apic_record::state::{Effect, Json};
use serde_json::json;

use super::Format;
use super::filter::up_to;
use super::state::Options;
use crate::mentions::{Mention, Mentions};
use crate::progress::say;
use crate::replay::catch_panic;
use crate::schema::{Role, Schema};
use crate::show::{self, Shown, text::object_name};
use crate::{Api, Call, Found, Names, Object, Trace, labels};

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

/// The uses of the wanted objects, by the call that submitted them and the object's id. Where a
/// submission has no entry, the history names the submission itself.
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

/// The objects that get the wanted name from a call after the one that made them. Their history
/// starts before that call, so they are looked for first.
fn labelled_later(trace: &Trace, wanted: &str, last: u64) -> Result<BTreeMap<u64, Object>> {
    let mut found = BTreeMap::new();
    if !labels::labelling_commands(trace.schema()).contains(&true) {
        return Ok(found);
    }
    let (mut names, mut calls) = (Names::new(trace, 0), trace.calls());
    while let Some(call) = calls.next_call()?.filter(|call| call.index <= last) {
        names.observe_creation(&call)?;
        found.extend(newly_called(&names, wanted, trace.schema()));
        names.observe_drop(&call);
    }
    Ok(found)
}

/// The objects to which the call that `names` saw last gave the wanted name.
fn newly_called(names: &Names, wanted: &str, schema: &Schema) -> Vec<(u64, Object)> {
    let named = names.named().into_iter().filter_map(|(id, _)| Some((id, names.get(id)?.clone())));
    named.filter(|(id, object)| object.is_called(wanted, *id, schema)).collect()
}

type EncodedUses = foldhash::HashMap<(u64, u64), Vec<EncodedUse>>;

/// The calls that touch the objects of one name.
pub(super) struct History<'a> {
    trace: &'a Trace,
    wanted: &'a str,
    options: &'a Options,
    mentions: Mentions,
    /// In order of id. Submitted work can touch an object after it is dropped.
    objects: BTreeMap<u64, Object>,
    events: Vec<Json>,
    encoded: EncodedUses,
}

impl<'a> History<'a> {
    pub fn new<A: Api>(trace: &'a Trace, wanted: &'a str, options: &'a Options) -> Result<Self> {
        let last = options.at.unwrap_or(u64::MAX);
        Ok(Self {
            trace,
            wanted,
            options,
            mentions: Mentions::new(trace.schema()),
            objects: labelled_later(trace, wanted, last)?,
            events: Vec::new(),
            encoded: encoded_uses::<A>(trace, wanted, last)?,
        })
    }

    pub fn ids(&self) -> Vec<u64> {
        self.objects.keys().copied().collect()
    }

    pub fn observe(
        &mut self,
        call: &Call,
        created: &[u64],
        effects: &[(u64, Effect)],
        names: &mut Names,
        out: &mut impl Write,
    ) -> Result<()> {
        self.objects.extend(newly_called(names, self.wanted, call.schema()));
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
    pub fn finish(&self, state: &Json, names: &Names, out: &mut impl Write) -> Result<()> {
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
