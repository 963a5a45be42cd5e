//! The history of one pixel.
//!
//! Occlusion queries, with the pixel as the scissor, tell whether a draw reaches it. Where nothing
//! of the draw passes, its tests are switched on one by one, until one of them stops it. A draw that
//! does not reach the pixel is tried once more, with nothing clipped by depth.

use std::collections::HashMap;

use apic_tools::anyhow::{Context as _, Result, ensure};
use apic_tools::replay::ImageChoice;
use apic_tools::schema::Schema;
use apic_tools::texels::Texels;
use serde_json::{Value as Json, json};
use wgpu::{StoreOp, TextureAspect};

use super::joined;
use super::outline::{called, heading, transfer_kind};
use super::picture::Subject;
use super::times::resolve;
use crate::debugger::follow::*;
use crate::debugger::frame::{Bench, Run, Variant};
use crate::debugger::query::At;
use crate::glue::contents::texels::Region;

/// In the order of the pipeline: each variant, and what it means if that is the first to fail.
const TESTS: [(Variant, &str); 3] =
    [(Variant::Facing, "culling"), (Variant::Shaded, "discard"), (Variant::Stencilled, "stencil")];

pub fn pixel(
    bench: &mut Bench,
    schema: &Schema,
    end: At,
    object: u64,
    choice: &ImageChoice,
    pixel @ [x, y]: [u32; 2],
) -> Result<Json> {
    let (frame, subject) = (bench.frame.clone(), Subject::chosen(bench, object, choice)?);
    let ([width, height], name) = (subject.size()?, &subject.part.resource.name);
    ensure!(x < width && y < height, "{name} has no pixel {x},{y}: it is {width} by {height}");
    frame.step(end)?;
    let mut history = History { bench, schema, subject: &subject, pixel, events: Vec::new() };
    for (position, step) in frame.steps[..=end.step].iter().enumerate() {
        let last_item = end.item.filter(|_| position == end.step);
        match &step.command {
            _ if !step.writes(&subject.part) => {}
            Command::Transfer(transfer) if history.is_covered_by(transfer) => {
                history.add_after(frame.at(position, None), transfer_kind(transfer))?;
            }
            Command::Pass(pass) => history.pass(position, pass, last_item)?,
            Command::Rays(_) => step.ensure_known()?,
            _ => {}
        }
    }
    Ok(history.events.into())
}

struct History<'h> {
    bench: &'h mut Bench,
    schema: &'h Schema,
    subject: &'h Subject,
    pixel: [u32; 2],
    events: Vec<Json>,
}

#[derive(PartialEq)]
enum Reach {
    Misses,
    Covers,
    /// It would cover the pixel, but for the near or the far plane.
    Clipped,
    /// It misses or is clipped. Which of those cannot be told, for this reason.
    Unknown(String),
}

/// Where a pass draws the subject, which is another texture if the pass resolves to the subject.
struct Attachment {
    drawn: Subject,
    is_cleared: bool,
    is_resolved: bool,
    is_discarded: bool,
}

impl History<'_> {
    /// Follows a pass up to an item, or to its end.
    fn pass(&mut self, step: usize, pass: &Pass, last_item: Option<usize>) -> Result<()> {
        let items = &pass.items[..last_item.map_or(pass.items.len(), |last| last + 1)];
        let attached = pass.targets.as_ref().and_then(|it| Some((it, self.attachment(it)?)));
        let Some((targets, attachment)) = attached else { return self.stores(step, items) };
        self.draws(step, targets, items, &attachment)?;
        let outcome = match attachment {
            _ if last_item.is_some() => return Ok(()),
            Attachment { is_resolved: true, .. } => "resolve",
            Attachment { is_discarded: true, .. } => "not_stored",
            _ => return Ok(()),
        };
        self.add_after(self.bench.frame.at(step, None), outcome)?;
        if let Some(event) = self.events.last_mut() {
            *event = joined(event.take(), called(self.schema, pass.end));
        }
        Ok(())
    }

    fn is_covered_by(&self, transfer: &Transfer) -> bool {
        let has_aspect = |aspect| [TextureAspect::All, self.subject.image.aspect].contains(aspect);
        match transfer {
            Transfer::BufferToTexture(_, to, size)
            | Transfer::Textures(_, to, size)
            | Transfer::Upload(_, to, size) => {
                span(to.origin.x, Some(size.width)).contains(&self.pixel[0])
                    && span(to.origin.y, Some(size.height)).contains(&self.pixel[1])
                    && span(to.origin.z, Some(size.depth_or_array_layers))
                        .contains(&self.subject.image.layer)
                    && has_aspect(&to.aspect)
            }
            Transfer::ClearTexture(_, range) => has_aspect(&range.aspect),
            _ => false,
        }
    }

    fn attachment(&self, targets: &Targets) -> Option<Attachment> {
        let Subject { part, image } = self.subject;
        let plain = |is_cleared, store| Attachment {
            drawn: self.subject.clone(),
            is_cleared,
            is_resolved: false,
            is_discarded: store == StoreOp::Discard,
        };
        for Colour { view, slice, resolve, ops } in targets.colours.iter().flatten() {
            if view.parts.has(part) && slice.is_none_or(|slice| slice == image.layer) {
                return Some(plain(clears(ops), ops.store));
            } else if resolve.as_ref().is_some_and(|view| view.parts.has(part)) {
                let drawn = Subject::attached(view, *slice).ok()?;
                return Some(Attachment {
                    drawn,
                    is_resolved: true,
                    ..plain(clears(ops), ops.store)
                });
            }
        }
        let depth = targets.depth.as_ref().filter(|depth| depth.view.parts.has(part))?;
        match image.aspect {
            TextureAspect::StencilOnly => depth.stencil.map(|ops| plain(clears(&ops), ops.store)),
            _ => depth.depth.map(|ops| plain(clears(&ops), ops.store)),
        }
    }

    /// The pixel as the bench has it: `value`, and `samples` if it has several.
    fn read(&mut self, subject: &Subject) -> Result<Json> {
        let samples =
            subject.read(self.bench, Region { origin: self.pixel, size: [1; 2], step: 1 })?;
        let each: Vec<_> = samples.iter().map(|sample| sample.json(0)).collect();
        let mut value =
            json!({ "value": Texels::mean(samples).context("it has no sample")?.json(0) });
        if each.len() > 1 {
            value["samples"] = each.into();
        }
        Ok(value)
    }

    fn add(&mut self, at: At, outcome: &str, value: Json) {
        let heading = heading(&self.bench.frame, self.schema, at);
        self.events.push(joined(joined(heading, json!({ "outcome": outcome })), value));
    }

    fn add_after(&mut self, at: At, outcome: &str) -> Result<()> {
        self.bench.show(&self.subject.part, at)?;
        let value = self.read(self.subject)?;
        self.add(at, outcome, value);
        Ok(())
    }

    /// A shader may store anywhere, so only a change shows that it reached the pixel.
    fn stores(&mut self, step: usize, items: &[Item]) -> Result<()> {
        let may_write = |touch: &Touch| touch.1 != Access::Reads && touch.0.has(&self.subject.part);
        for (number, item) in items.iter().enumerate() {
            if item.work().is_some_and(|work| work.touches().iter().any(may_write)) {
                self.bench.seek(step, number)?;
                let before = self.read(self.subject)?;
                self.bench.seek(step, number + 1)?;
                let after = self.read(self.subject)?;
                if after != before {
                    self.add(self.bench.frame.at(step, Some(number)), "stored", after);
                }
            }
        }
        Ok(())
    }

    fn draws(
        &mut self,
        step: usize,
        targets: &Targets,
        items: &[Item],
        attachment: &Attachment,
    ) -> Result<()> {
        ensure!(targets.multiview.is_none(), "a pixel cannot be followed through a multiview pass");
        let frame = self.bench.frame.clone();
        let has_stores = frame.steps[step].has_stores;
        self.bench.seek(step, 1)?;
        if attachment.is_cleared {
            let value = self.read(&attachment.drawn)?;
            self.add(frame.at(step, Some(0)), "clear", value);
        }
        let works = items.iter().enumerate().filter_map(|(at, item)| Some((at, item.work()?)));
        let works: Vec<_> = works.collect();
        for (&(number, work), reach) in works.iter().zip(self.reaches(step, targets, &works)?) {
            if reach == Reach::Misses {
                continue;
            }
            // Without stores, what a draw does to other pixels cannot matter to this one.
            if has_stores {
                self.bench.seek(step, number)?;
            }
            let outcome = match &reach {
                Reach::Clipped => "clipped",
                Reach::Unknown(_) => "maybe_clipped",
                _ => self.outcome(step, targets, work)?,
            };
            if has_stores {
                self.bench.seek(step, number + 1)?;
            }
            let mut value = self.read(&attachment.drawn)?;
            if let Reach::Unknown(why) = reach {
                value["why"] = why.into();
            }
            if let Some(depth) = targets.depth.as_ref().filter(|_| outcome == "depth") {
                // The mean of samples that differ is a depth that none of them has.
                let mut held = self.read(&Subject::attached(&depth.view, None)?)?;
                let samples = held["samples"].as_array().into_iter().flatten();
                let each: Vec<_> = samples.map(|sample| sample[0].clone()).collect();
                let differ = each.iter().any(|depth| *depth != each[0]);
                value["depth"] = if differ { each.into() } else { held["value"][0].take() };
            }
            self.add(frame.at(step, Some(number)), outcome, value);
        }
        Ok(())
    }

    /// Whether each draw has a primitive at the pixel.
    fn reaches(
        &mut self,
        step: usize,
        targets: &Targets,
        works: &[(usize, &Work)],
    ) -> Result<Vec<Reach>> {
        let probes: Vec<_> = works.iter().map(|(_, work)| (*work, Variant::Covering)).collect();
        let covers = self.probe(step, targets, &probes)?;
        let (mut reaches, mut probes, mut probed) = (Vec::new(), Vec::new(), Vec::new());
        let mut can_unclip = HashMap::new();
        for (position, (&(_, work), covers)) in works.iter().zip(covers).enumerate() {
            reaches.push(if covers { Reach::Covers } else { Reach::Misses });
            let pipeline = &work.pipeline;
            if covers || pipeline.raster.primitive.unclipped_depth {
                continue;
            }
            // Of a pipeline that cannot be altered, only the pass's first such draw is listed.
            let build = || {
                let why = self.bench.pipelines.get(pipeline, Variant::Unclipped).err();
                let why = why.map(|why| format!("{} cannot be altered: {why:#}", pipeline.name));
                why.map(|why| reaches[position] = Reach::Unknown(why)).is_none()
            };
            if *can_unclip.entry(pipeline.name.id).or_insert_with(build) {
                probes.push((work, Variant::Unclipped));
                probed.push(position);
            }
        }
        if self.bench.frame.steps[step].has_stores {
            self.bench.seek(step, 1)?;
        }
        for (position, passes) in probed.into_iter().zip(self.probe(step, targets, &probes)?) {
            if passes {
                reaches[position] = Reach::Clipped;
            }
        }
        Ok(reaches)
    }

    /// Makes the draw, on this pixel alone.
    fn outcome(&mut self, step: usize, targets: &Targets, work: &Work) -> Result<&'static str> {
        let [x, y] = self.pixel;
        let has_pixel = |[left, top, width, height]: [u32; 4]| {
            span(left, Some(width)).contains(&x) && span(top, Some(height)).contains(&y)
        };
        if !work.fixed.scissor.is_none_or(has_pixel) {
            return Ok("scissor");
        }
        // A failed test may change stencil, so that is asked about before the draw is made.
        let stencil = work.pipeline.raster.depth_stencil.as_ref().map(|state| &state.stencil);
        let mut probes = vec![(work, Variant::Recorded)];
        if stencil.is_some_and(|stencil| stencil.is_enabled()) {
            probes.insert(0, (work, Variant::Stencilled));
        }
        let passed = self.probe(step, targets, &probes)?;
        if passed.last() == Some(&true) {
            return Ok("drawn");
        }
        for (variant, outcome) in TESTS {
            let passes = match variant {
                Variant::Stencilled => passed.len() == 1 || passed[0],
                _ => self.probe(step, targets, &[(work, variant)])?[0],
            };
            if !passes {
                return Ok(outcome);
            }
        }
        Ok("depth")
    }

    /// Whether any sample of the pixel passes, for each of these draws in turn.
    fn probe(
        &mut self,
        step: usize,
        targets: &Targets,
        draws: &[(&Work, Variant)],
    ) -> Result<Vec<bool>> {
        let (frame, mut passed) = (self.bench.frame.clone(), Vec::new());
        let gpu = &frame.steps[step].gpu;
        self.bench.spoil(step);
        for draws in draws.chunks(wgpu::QUERY_SET_MAX_QUERIES as usize) {
            let (ty, count) = (wgpu::QueryType::Occlusion, draws.len() as u32);
            let set =
                gpu.device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count });
            gpu.submit(|encoder| -> Result<()> {
                let run = Run { occlusion: Some(&set), ..Run::default() };
                let pass = &mut self.bench.begin(encoder, targets, false, run)?;
                for (query, (work, variant)) in (0..).zip(draws) {
                    pass.begin_occlusion_query(query);
                    self.bench.draw(pass, work, *variant, Some(self.pixel))?;
                    pass.end_occlusion_query();
                }
                Ok(())
            })?;
            passed.extend(resolve(gpu, &set, count)?.into_iter().map(|samples| samples > 0));
        }
        Ok(passed)
    }
}
