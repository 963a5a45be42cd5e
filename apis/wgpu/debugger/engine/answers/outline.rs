//! What a frame did, in order.

use apic_tools::schema::Schema;
use serde_json::{Value as Json, json};

use super::joined;
use crate::debugger::follow::*;
use crate::debugger::frame::Frame;
use crate::debugger::query::At;

pub fn called(schema: &Schema, origin: Origin) -> Json {
    json!({ "index": origin.index, "command": schema.commands[usize::from(origin.command)].name })
}

/// The fields that say which call a moment follows.
pub fn heading(frame: &Frame, schema: &Schema, at: At) -> Json {
    let step = &frame.steps[at.step];
    let item = step.pass().zip(at.item).map(|(pass, item)| &pass.items[item]);
    let origin = item.map_or(step.origin, |item| item.origin);
    let pass = step.pass().and_then(|pass| pass.label.as_deref());
    let mut heading =
        joined(called(schema, origin), json!({ "frame": frame.number, "pass": pass, "at": at }));
    if let Some(via) = item.and_then(|item| item.via) {
        heading["via"] = via.into();
    }
    heading
}

pub fn outline(frame: &Frame, schema: &Schema) -> Json {
    let (mut entries, mut depth) = (Vec::new(), 0usize);
    let mut add = |at: At, depth: usize, more: Json| {
        let mut entry = joined(heading(frame, schema, at), json!({ "depth": depth }));
        if !frame.steps[at.step].has_run {
            entry["refused_at"] = frame.steps[at.step].submitted.into();
        }
        entries.push(joined(entry, more));
    };
    for (position, step) in frame.steps.iter().enumerate() {
        let at = frame.at(position, None);
        match &step.command {
            Command::Note(note) => noted(note, &mut depth, |depth, more| add(at, depth, more)),
            Command::Build(_) | Command::Rays(_) => {
                noted(&Note::Other, &mut depth, |depth, more| add(at, depth, more));
            }
            Command::Transfer(transfer) => {
                let (from, to) = transfer.ends();
                let from = from.map(|it| format!("{} to ", it.resource.name)).unwrap_or_default();
                let text = format!("{from}{}", to.resource.name);
                add(at, depth, json!({ "kind": transfer_kind(transfer), "text": text }));
            }
            Command::Pass(pass) => {
                add(at, depth, describe_pass(pass));
                let mut depth = depth + 1;
                for (number, item) in pass.items.iter().enumerate().skip(1) {
                    let (at, inset) =
                        (frame.at(position, Some(number)), usize::from(item.via.is_some()));
                    match &item.does {
                        Does::Note(note) => {
                            noted(note, &mut depth, |it, more| add(at, it + inset, more))
                        }
                        Does::Work(work) => add(at, depth + inset, describe_work(pass, work)),
                    }
                }
            }
        }
    }
    entries.into()
}

pub fn transfer_kind(transfer: &Transfer) -> &'static str {
    match transfer {
        Transfer::Upload(..) => "upload",
        Transfer::ClearBuffer(..) | Transfer::ClearTexture(..) => "clear",
        _ => "copy",
    }
}

fn noted(note: &Note, depth: &mut usize, add: impl FnOnce(usize, Json)) {
    match note {
        Note::Group(label) => {
            add(*depth, json!({ "kind": "group", "label": label, "text": "" }));
            *depth += 1;
        }
        Note::GroupEnd => *depth = depth.saturating_sub(1),
        Note::Marker(label) => add(*depth, json!({ "kind": "marker", "label": label, "text": "" })),
        Note::Other => add(*depth, json!({ "kind": "other", "text": "" })),
    }
}

fn describe_pass(pass: &Pass) -> Json {
    let touches = pass.targets.iter().flat_map(Targets::touches);
    let (targets, names): (Vec<_>, Vec<_>) =
        touches.map(|(it, _)| (it.resource.name.json(), it.resource.name.to_string())).unzip();
    let text = if names.is_empty() { String::new() } else { format!("to {}", names.join(", ")) };
    let items = pass.items.len();
    json!({ "kind": "pass", "label": pass.label, "targets": targets, "items": items, "text": text })
}

fn describe_work(pass: &Pass, work: &Work) -> Json {
    let launch = match &work.launch {
        Launch::Direct(Arguments::Workgroups([x, y, z])) => format!("{x} by {y} by {z} workgroups"),
        Launch::Direct(Arguments::Draw { elements, base_vertex, instances }) => {
            let noun = if base_vertex.is_some() { "indices" } else { "vertices" };
            format!("{noun} {elements:?}, instances {instances:?}")
        }
        Launch::Indirect(it) => format!("arguments in {} at {}", it.buffer.name, it.offset),
    };
    json!({
        "kind": if pass.targets.is_some() { "draw" } else { "dispatch" },
        "pipeline": work.pipeline.name.json(),
        "text": format!("{}, {launch}", work.pipeline.name),
    })
}

pub fn uses(frame: &Frame, schema: &Schema, objects: &[u64]) -> Json {
    let mut entries = Vec::new();
    for (position, step) in frame.steps.iter().enumerate() {
        if !step.uses.iter().any(|used| objects.contains(&used.part.resource.name.id)) {
            continue;
        }
        let mut add = |item, touches: Vec<Touch>| {
            for object in objects {
                let of_it = || touches.iter().filter(|it| it.0.resource.name.id == *object);
                let verbs = [
                    (Access::Reads, "reads"),
                    (Access::Writes, "writes"),
                    (Access::Overwrites, "overwrites"),
                ];
                let does = verbs.iter().filter(|verb| of_it().any(|it| it.1 == verb.0));
                let does: Vec<_> = does.map(|verb| verb.1).collect();
                if !does.is_empty() {
                    let more =
                        json!({ "object": object, "does": does, "submitted": step.submitted });
                    entries.push(joined(heading(frame, schema, frame.at(position, item)), more));
                }
            }
        };
        let Some(pass) = step.pass() else {
            add(None, step.command.touches().0);
            continue;
        };
        add(None, pass.targets.iter().flat_map(Targets::touches).collect());
        for (number, work) in
            pass.items.iter().enumerate().filter_map(|(at, it)| Some((at, it.work()?)))
        {
            let drawn =
                pass.targets.iter().flat_map(|targets| targets.drawn_by(&work.pipeline.raster));
            add(Some(number), work.touches().into_iter().chain(drawn).collect());
        }
    }
    entries.into()
}
