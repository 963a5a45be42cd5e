//! The state of a draw or a dispatch.

use std::ops::Range;

use apic_tools::anyhow::Result;
use apic_tools::schema::Schema;
use apic_tools::texels::{Number, float_json};
use serde_json::{Value as Json, json};
use wgpu::naga;

use super::outline::heading;
use super::picture::{Subject, describe_texture};
use super::values::{Values, unsigned};
use super::{joined, spelled};
use crate::debugger::follow::*;
use crate::debugger::frame::{Bench, Variant};
use crate::debugger::query::At;

/// A part of a buffer.
type Bytes<'r> = (&'r Resource, Range<u64>);

pub fn inspect(bench: &mut Bench, schema: &Schema, at: At, limit: usize) -> Result<Json> {
    let frame = bench.frame.clone();
    let ((pass, item, work), step) = (frame.encoded(at)?, frame.step(at)?);
    let built = bench.pipelines.get(&work.pipeline, Variant::Recorded)?;
    let pipeline = &built.pipeline;
    let mut state = heading(&frame, schema, at);
    if step.has_run {
        bench.seek_inputs(at.step, item)?;
    } else {
        let call = step.submitted;
        let why = format!("wgpu refused call {call}, so this did not run, and read no buffer");
        state["warning"] = why.into();
    }
    state["pipeline"] = describe_pipeline(pipeline, pass.targets.is_some());
    if let Some(targets) = &pass.targets {
        state = joined(state, describe_drawing(targets, work)?);
    }
    if let Launch::Indirect(Indirect { buffer, offset, .. }) = &work.launch {
        state["indirect"] = json!({ "buffer": buffer.name.json(), "offset": offset });
    }
    if step.has_run || matches!(work.launch, Launch::Direct(_)) {
        state["arguments"] = arguments(bench, work)?.iter().map(describe_arguments).collect();
    }
    let variables = pipeline.variables().unwrap_or_else(|error| {
        state["warning"] = error.to_string().into();
        Vec::new()
    });
    if let Ok(Some(variable)) = pipeline.immediates() {
        let bytes = built.immediates(work).unwrap_or_default();
        let value = Values::new(variable.module, limit).decode(variable.global.ty, &bytes);
        state["immediates"] = json!({ "name": variable.global.name, "value": value });
    }
    let (mut bindings, mut unset) = (Vec::new(), Vec::new());
    for (index, _, numbers) in &built.groups {
        let Some((group, offsets)) = work.bound.groups.get(index) else {
            unset.extend((!numbers.is_empty()).then_some(*index));
            continue;
        };
        let mut offsets = offsets.iter();
        for entry in group.entries.iter().filter(|entry| numbers.contains(&entry.binding)) {
            let ty = pipeline.layout_entry(*index, entry.binding).map(|entry| entry.ty);
            let is_dynamic =
                matches!(ty, Some(wgpu::BindingType::Buffer { has_dynamic_offset: true, .. }));
            let offset =
                is_dynamic.then(|| offsets.next()).flatten().map_or(0, |it| u64::from(*it));
            let variable = variables.iter().find(|variable| variable.is_at(*index, entry.binding));
            bindings.push(Binding { index: *index, group, entry, offset, variable, limit });
        }
    }
    let mut described: Vec<_> = bindings.iter().map(Binding::describe).collect();
    if !unset.is_empty() {
        state["unset_groups"] = json!(unset);
    }
    fill(bench, &bindings, &mut described, "value", |_| step.has_run)?;
    if step.has_run && bindings.iter().any(Binding::is_written) {
        bench.seek(at.step, item + 1)?;
        fill(bench, &bindings, &mut described, "after", Binding::is_written)?;
    }
    state["bindings"] = described.into();
    Ok(state)
}

struct Binding<'b> {
    index: u32,
    group: &'b Group,
    entry: &'b Entry,
    /// Its dynamic offset.
    offset: u64,
    variable: Option<&'b Variable<'b>>,
    limit: usize,
}

impl Binding<'_> {
    fn is_written(&self) -> bool {
        self.variable.is_some_and(Variable::is_written)
            && matches!(self.entry.bound, Bound::Buffers(_))
    }

    /// A list for an array, and otherwise its one element.
    fn gather(&self, mut elements: impl Iterator<Item = Json>) -> Json {
        match self.entry.is_array {
            true => elements.take(self.limit).collect(),
            false => elements.next().unwrap_or_default(),
        }
    }

    fn range(&self, slice: &Slice) -> Range<u64> {
        slice.range().start + self.offset..slice.range().end + self.offset
    }

    fn describe(&self) -> Json {
        let mut json = json!({
            "group": self.index,
            "binding": self.entry.binding,
            "name": self.variable.and_then(|variable| variable.global.name.as_deref()),
            "is_used": self.variable.is_some_and(|variable| !variable.usage.is_empty()),
            "bind_group": self.group.name.json(),
        });
        let value = match &self.entry.bound {
            Bound::Buffers(slices) => {
                json["buffer"] = self.gather(slices.iter().map(|slice| slice.buffer.name.json()));
                json["offset"] = self.gather(slices.iter().map(|it| self.range(it).start.into()));
                let size = |slice| self.range(slice).end - self.range(slice).start;
                json["size"] = self.gather(slices.iter().map(|slice| size(slice).into()));
                Json::Null
            }
            Bound::Views(views) => self.gather(views.iter().map(|view| describe_view(view))),
            Bound::Samplers(samplers) => self.gather(
                samplers
                    .iter()
                    .map(|it| joined(json!({ "sampler": it.name.json() }), it.settings.clone())),
            ),
            Bound::Structures(_) => "an acceleration structure".into(),
            Bound::External(_) => "an external texture".into(),
        };
        json["value"] = value;
        json
    }

    /// The type of each buffer's value, and the bytes that hold it.
    fn wanted(&self) -> Option<(Values<'_>, naga::Handle<naga::Type>, Vec<Bytes<'_>>)> {
        let (Bound::Buffers(slices), Some(Variable { module, global, .. })) =
            (&self.entry.bound, self.variable)
        else {
            return None;
        };
        let ty = match module.types[global.ty].inner {
            naga::TypeInner::BindingArray { base, .. } => base,
            _ => global.ty,
        };
        let values = Values::new(module, self.limit);
        let ranges = slices.iter().take(self.limit.max(1)).map(|slice| {
            let Range { start, end } = self.range(slice);
            (&*slice.buffer, start..end.min(start.saturating_add(values.extent(ty))))
        });
        let ranges = ranges.collect();
        Some((values, ty, ranges))
    }
}

/// Puts the values of some bindings' buffers under `key`.
fn fill<'b>(
    bench: &mut Bench,
    bindings: &[Binding<'b>],
    described: &mut [Json],
    key: &str,
    is_wanted: impl Fn(&Binding<'b>) -> bool,
) -> Result<()> {
    let chosen = bindings.iter().zip(described).filter(|(binding, _)| is_wanted(binding));
    let chosen: Vec<_> = chosen.filter_map(|(it, json)| Some((it, json, it.wanted()?))).collect();
    let ranges: Vec<_> =
        chosen.iter().flat_map(|(_, _, wanted)| wanted.2.iter().cloned()).collect();
    let mut contents = bench.read(&ranges)?.into_iter();
    for (binding, json, (mut values, ty, ranges)) in chosen {
        let decoded: Vec<_> =
            contents.by_ref().take(ranges.len()).map(|it| values.decode(ty, &it)).collect();
        json[key] = binding.gather(decoded.into_iter());
        if values.is_cut {
            json["is_cut"] = true.into();
        }
    }
    Ok(())
}

/// The arguments of each draw or dispatch that a call makes, as the GPU saw them.
pub fn arguments(bench: &mut Bench, work: &Work) -> Result<Vec<Arguments>> {
    let Indirect { kind, buffer, offset, count, counter } = match &work.launch {
        Launch::Direct(arguments) => return Ok(vec![arguments.clone()]),
        Launch::Indirect(indirect) => indirect,
    };
    let mut count = u64::from(*count);
    if let Some((counter, at)) = counter {
        count = count.min(unsigned(&bench.read(&[(counter, *at..at + 4)])?.concat()));
    }
    let size = match kind {
        IndirectKind::Workgroups => 12,
        IndirectKind::Draw => 16,
        IndirectKind::Indexed => 20,
    };
    let bytes = bench.read(&[(buffer, *offset..offset + count * size)])?.concat();
    let arguments = bytes.chunks(size as usize).map(|bytes| {
        let word = |at: usize| unsigned(&bytes[at * 4..at * 4 + 4]) as u32;
        if *kind == IndirectKind::Workgroups {
            return Arguments::Workgroups([0, 1, 2].map(word));
        }
        let base_vertex = (*kind == IndirectKind::Indexed).then(|| word(3) as i32);
        let instances = span(word(3 + usize::from(base_vertex.is_some())), Some(word(1)));
        Arguments::Draw { elements: span(word(2), Some(word(0))), base_vertex, instances }
    });
    Ok(arguments.collect())
}

pub fn describe_arguments(arguments: &Arguments) -> Json {
    let (elements, base_vertex, instances) = match arguments {
        Arguments::Workgroups(counts) => return json!({ "workgroups": counts }),
        Arguments::Draw { elements, base_vertex, instances } => (elements, base_vertex, instances),
    };
    let (first, count) = (elements.start, elements.len());
    let elements = match base_vertex {
        Some(base) => json!({ "index_count": count, "first_index": first, "base_vertex": base }),
        None => json!({ "vertex_count": count, "first_vertex": first }),
    };
    joined(
        elements,
        json!({ "instance_count": instances.len(), "first_instance": instances.start }),
    )
}

fn describe_view(view: &View) -> Json {
    let place = json!({ "mip": view.desc.base_mip_level, "layer": view.desc.base_array_layer });
    joined(
        joined(json!({ "view": view.name.json() }), describe_texture(&view.parts.resource)),
        place,
    )
}

fn describe_pipeline(pipeline: &Pipeline, draws: bool) -> Json {
    let stage = |stage: &Stage| {
        let found = stage.entry_point().map(|(it, at)| it.module.entry_points[at].name.clone());
        let constants = stage.constants.iter().map(|it| (it.0.clone(), float_json(it.1)));
        json!({
            "stage": spelled(stage.kind),
            "module": stage.shader.name.json(),
            "entry_point": found.ok().or(stage.entry.clone()),
            "constants": constants.collect::<Json>(),
        })
    };
    let stages: Json = pipeline.stages.iter().map(stage).collect();
    let described = json!({ "object": pipeline.name.json(), "stages": stages });
    let Raster { primitive, depth_stencil, multisample, .. } = &pipeline.raster;
    let stencil = depth_stencil.as_ref().map(|it| &it.stencil).filter(|it| it.is_enabled());
    let bias = depth_stencil.as_ref().map(|it| it.bias).filter(|it| it.is_enabled());
    let raster = json!({
        "topology": spelled(primitive.topology),
        "front_face": spelled(primitive.front_face),
        "cull_mode": primitive.cull_mode.map(spelled),
        "polygon_mode": spelled(primitive.polygon_mode),
        "depth_compare": depth_stencil.as_ref().and_then(|it| it.depth_compare).map(spelled),
        "depth_write": depth_stencil.as_ref().and_then(|it| it.depth_write_enabled),
        "depth_bias": bias.map(spelled),
        "stencil": stencil.map(spelled),
        "samples": multisample.count,
        "alpha_to_coverage": multisample.alpha_to_coverage_enabled,
    });
    if draws { joined(described, raster) } else { described }
}

fn describe_drawing(targets: &Targets, work: &Work) -> Result<Json> {
    let mut attachments = Vec::new();
    for (slot, colour) in
        targets.colours.iter().enumerate().filter_map(|it| Some((it.0, it.1.as_ref()?)))
    {
        let state = work.pipeline.raster.targets.get(slot).and_then(Option::as_ref);
        let mask = state.map(|state| state.write_mask.iter_names());
        let more = json!({
            "slot": slot,
            "load": spelled(colour.ops.load),
            "store": spelled(colour.ops.store),
            "resolve": colour.resolve.as_deref().map(describe_view),
            "blend": state.and_then(|state| state.blend).map(spelled),
            "write_mask": mask.map(|names| names.map(|it| it.0).collect::<Vec<_>>()),
        });
        attachments.push(joined(describe_view(&colour.view), more));
    }
    if let Some(Depth { view, depth, stencil }) = &targets.depth {
        let (depth, stencil) = (depth.map(spelled), stencil.map(spelled));
        let more = json!({ "slot": "depth", "depth": depth, "stencil": stencil });
        attachments.push(joined(describe_view(view), more));
    }
    let first = targets.first().map(|(view, slice)| Subject::attached(view, slice)?.size());
    let [width, height] = first.transpose()?.unwrap_or_default();
    let Fixed { viewport, scissor, stencil_reference, blend_constant } = work.fixed;
    let viewport = viewport.unwrap_or([0.0, 0.0, width as f32, height as f32, 0.0, 1.0]);
    let names = ["x", "y", "width", "height", "min_depth", "max_depth"];
    let viewport = names.into_iter().zip(viewport.map(|it| Number::Float.json(it.to_bits())));
    let scissor = names.into_iter().zip(scissor.unwrap_or([0, 0, width, height]));
    let vertex_buffers = work.vertex_buffers().map(|(slot, layout, slice)| {
        json!({
            "slot": slot,
            "buffer": slice.buffer.name.json(),
            "offset": slice.offset,
            "stride": layout.stride,
            "step": spelled(layout.step),
        })
    });
    let indices =
        work.bound.indices.as_ref().filter(|_| work.is_indexed()).map(|(slice, format)| {
            let buffer = slice.buffer.name.json();
            json!({ "buffer": buffer, "offset": slice.offset, "format": spelled(format) })
        });
    Ok(json!({
        "attachments": attachments,
        "viewport": viewport.collect::<Json>(),
        "scissor": scissor.collect::<Json>(),
        "stencil_reference": stencil_reference,
        "blend_constant": blend_constant.map(|it| [it.r, it.g, it.b, it.a].map(float_json)),
        "vertex_buffers": vertex_buffers.collect::<Json>(),
        "index_buffer": indices,
    }))
}
