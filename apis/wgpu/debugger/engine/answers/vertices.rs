//! A draw's vertices, going into its vertex shader and coming out.

use std::ops::Range;

use apic_tools::anyhow::{Context as _, Result, ensure};
use apic_tools::texels::Number;
use serde_json::{Map, Value as Json, json};
use wgpu::naga::{self, ShaderStage};
use wgpu::{PrimitiveTopology, VertexStepMode};

use super::inspect::{arguments, describe_arguments};
use super::values::{attribute, unsigned};
use crate::debugger::follow::*;
use crate::debugger::frame::{Bench, Tap, Variant};
use crate::debugger::query::At;

/// The sides of the targets that take positions. There are few, since each needs a pipeline.
const SIDES: [u32; 3] = [64, 512, 2048];

/// The most vertices that are examined for one call, over all of its draws and instances.
const MOST_VERTICES: u64 = 1 << 26;

#[derive(Default, serde::Serialize)]
struct Counts {
    vertices: u64,
    outside_view: u64,
    not_finite: u64,
    triangles: u64,
    /// Triangles with no area.
    zero_area: u64,
    /// Vertices whose index is past the end of a vertex buffer. They are not examined.
    #[serde(skip_serializing_if = "is_zero")]
    past_buffer: u64,
    /// Vertices whose index is so far from the least that no target has room for both. They are not
    /// examined either.
    #[serde(skip_serializing_if = "is_zero")]
    too_far: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

pub fn vertices(bench: &mut Bench, at: At, limit: usize) -> Result<Json> {
    let frame = bench.frame.clone();
    let (_, item, work) = frame.work(at)?;
    let built = bench.pipelines.get(&work.pipeline, Variant::Recorded)?;
    let stage = built.pipeline.stage(ShaderStage::Vertex).context("it has no vertex shader")?;
    let inputs = inputs(stage)?;
    let asks_draw =
        inputs.iter().any(|it| *it.0 == naga::Binding::BuiltIn(naga::BuiltIn::DrawIndex));
    bench.seek_inputs(at.step, item)?;
    let (mut draws, mut total) = (Vec::new(), 0u64);
    for (number, arguments) in (0..).zip(arguments(bench, work)?) {
        let Arguments::Draw { elements, base_vertex, instances } = &arguments else { continue };
        total = total.saturating_add(elements.len() as u64 * instances.len().max(1) as u64);
        ensure!(total <= MOST_VERTICES, "it has more than {MOST_VERTICES} vertices");
        let mut mesh = Mesh {
            work,
            indices: indices(bench, work, elements.clone(), *base_vertex)?,
            held: held_vertices(work),
            counts: Counts::default(),
            listed: Vec::new(),
            limit,
        };
        mesh.examine(bench, instances.clone(), if asks_draw { number } else { 0 })?;
        bench.spoil_stores(at.step);
        bench.seek_inputs(at.step, item)?;
        draws.push(json!({
            "arguments": describe_arguments(&arguments),
            "counts": mesh.counts,
            "vertices": mesh.describe(bench, &inputs)?,
        }));
    }
    Ok(draws.into())
}

/// What the shader takes, with the names.
fn inputs(stage: &Stage) -> Result<Vec<(&naga::Binding, Option<&str>)>> {
    let (Parsed { module, .. }, position) = stage.entry_point()?;
    let mut inputs = Vec::new();
    for argument in &module.entry_points[position].function.arguments {
        inputs.extend(argument.binding.as_ref().map(|binding| (binding, argument.name.as_deref())));
        if let naga::TypeInner::Struct { members, .. } = &module.types[argument.ty].inner {
            inputs.extend(
                members.iter().filter_map(|it| Some((it.binding.as_ref()?, it.name.as_deref()))),
            );
        }
    }
    Ok(inputs)
}

/// The vertex of each element. `None` restarts a strip.
fn indices(
    bench: &mut Bench,
    work: &Work,
    elements: Range<u32>,
    base: Option<i32>,
) -> Result<Vec<Option<u32>>> {
    let Some((base, (slice, format))) = base.zip(work.bound.indices.as_ref()) else {
        return Ok(elements.map(Some).collect());
    };
    let size = if *format == wgpu::IndexFormat::Uint16 { 2 } else { 4 };
    let [start, end] = [elements.start, elements.end].map(|it| slice.offset + u64::from(it) * size);
    ensure!(
        elements.is_empty() || end <= slice.range().end,
        "its indices reach past their buffer's end"
    );
    let restart = work.pipeline.raster.primitive.topology.is_strip().then(|| (1 << (size * 8)) - 1);
    let bytes = bench.read(&[(&slice.buffer, start..end)])?.concat();
    let vertex =
        |index: u64| (Some(index) != restart).then(|| (index as u32).wrapping_add_signed(base));
    Ok(bytes.chunks(size as usize).map(unsigned).map(vertex).collect())
}

/// How many vertices a draw's buffers have.
fn held_vertices(work: &Work) -> u64 {
    let buffers = work.vertex_buffers().filter(|it| it.1.step == VertexStepMode::Vertex);
    let counts = buffers.filter_map(|(_, layout, slice)| {
        let Range { start, end } = slice.range();
        match end.saturating_sub(start).checked_sub(layout.element_size()) {
            Some(rest) => rest.checked_div(layout.stride).map(|others| others + 1),
            None => Some(0),
        }
    });
    counts.min().unwrap_or(u64::MAX)
}

struct Mesh<'w> {
    work: &'w Work,
    indices: Vec<Option<u32>>,
    held: u64,
    counts: Counts,
    /// The instance, the vertex and the position if that was examined.
    listed: Vec<(u32, u32, Option<[u32; 4]>)>,
    limit: usize,
}

impl Mesh<'_> {
    fn examine(&mut self, bench: &mut Bench, instances: Range<u32>, draw: u32) -> Result<()> {
        let used = || self.indices.iter().flatten().copied();
        let Some(first) = used().min() else { return Ok(()) };
        let end = u64::from(first.saturating_add(SIDES[2] * SIDES[2])).min(self.held);
        let Some(last) = used().filter(|it| u64::from(*it) < end).max() else {
            instances.for_each(|it| self.count(it, |_| None));
            return Ok(());
        };
        let per_instance = 4u32.pow((last - first + 1).next_power_of_two().ilog2().div_ceil(2));
        let needed = u64::from(per_instance) * instances.len() as u64;
        let side = SIDES.into_iter().find(|it| u64::from(it * it) >= needed).unwrap_or(SIDES[2]);
        let (tap, batch) = (Tap { side, per_instance, draw }, side * side / per_instance);
        for start in instances.clone().step_by(batch as usize) {
            let instances = start..instances.end.min(start.saturating_add(batch));
            let words =
                self.work.pipeline.gpu.render_words(Variant::TAP_FORMAT, [side; 2], |pass| {
                    bench.bind(pass, self.work, Variant::Tap(tap))?;
                    pass.draw(first..last + 1, instances.clone());
                    Ok(())
                })?;
            let positions = words.as_chunks().0;
            for it in instances {
                self.count(it, |vertex| (vertex <= last).then(|| positions[tap.texel(vertex, it)]));
            }
        }
        Ok(())
    }

    fn count(&mut self, instance: u32, bits: impl Fn(u32) -> Option<[u32; 4]>) {
        let primitive = self.work.pipeline.raster.primitive;
        let position = |vertex| Some(bits(vertex)?.map(|it| f64::from(f32::from_bits(it))));
        for &vertex in self.indices.iter().flatten() {
            self.counts.vertices += 1;
            match position(vertex) {
                None if u64::from(vertex) >= self.held => self.counts.past_buffer += 1,
                None => self.counts.too_far += 1,
                Some(all) if !all.iter().all(|it| it.is_finite()) => self.counts.not_finite += 1,
                Some([x, y, z, w]) => {
                    let has_depth = primitive.unclipped_depth || (0.0..=w).contains(&z);
                    self.counts.outside_view += u64::from(x.abs() > w || y.abs() > w || !has_depth);
                }
            }
            if self.listed.len() < self.limit {
                self.listed.push((instance, vertex, bits(vertex)));
            }
        }
        let step = match primitive.topology {
            PrimitiveTopology::TriangleList => 3,
            PrimitiveTopology::TriangleStrip => 1,
            _ => return,
        };
        for corners in self.indices.windows(3).step_by(step) {
            if let [Some(a), Some(b), Some(c)] = *corners {
                self.counts.triangles += 1;
                if let [Some(a), Some(b), Some(c)] = [a, b, c].map(position) {
                    self.counts.zero_area += u64::from(has_no_area([a, b, c]));
                }
            }
        }
    }

    fn describe(
        &self,
        bench: &mut Bench,
        inputs: &[(&naga::Binding, Option<&str>)],
    ) -> Result<Json> {
        let mut attributes = vec![Map::new(); self.listed.len()];
        for (_, layout, slice) in self.work.vertex_buffers() {
            let offset = |&(instance, vertex, bits): &(u32, u32, Option<_>)| {
                let element = if layout.step == VertexStepMode::Vertex { vertex } else { instance };
                bits.map(|_| slice.offset + u64::from(element) * layout.stride)
            };
            let offsets = || self.listed.iter().map(offset);
            let ends = offsets().flatten().min().zip(offsets().flatten().max());
            let Some((first, last)) = ends else { continue };
            let end = slice.range().end.min(last + layout.element_size());
            let bytes = bench.read(&[(&slice.buffer, first.min(end)..end)])?.concat();
            for (attributes, start) in attributes.iter_mut().zip(offsets()) {
                let Some(start) = start else { continue };
                for wgpu::VertexAttribute { format, offset, shader_location } in &layout.attributes
                {
                    let name = inputs.iter().find_map(|input| match input.0 {
                        naga::Binding::Location { location, .. } if location == shader_location => {
                            input.1
                        }
                        _ => None,
                    });
                    let bytes = bytes.get((start - first + offset) as usize..).unwrap_or_default();
                    let name =
                        name.map_or_else(|| format!("@location({shader_location})"), str::to_owned);
                    attributes.insert(name, attribute(*format, bytes));
                }
            }
        }
        let vertices =
            self.listed.iter().zip(attributes).map(|((instance, vertex, bits), inputs)| {
                let position = bits.map(|bits| bits.map(|word| Number::Float.json(word)));
                json!({
                    "instance": instance, "vertex": vertex, "inputs": inputs, "position": position
                })
            });
        Ok(vertices.collect())
    }
}

/// Whether the corners lie on one line of the screen. Nothing is divided by `w`, which may be zero.
fn has_no_area([a, b, c]: [[f64; 4]; 3]) -> bool {
    let from_a = |to: [f64; 4]| [to[0] - a[0], to[1] - a[1], to[3] - a[3]];
    let ([ux, uy, uw], [vx, vy, vw]) = (from_a(b), from_a(c));
    a[0] * (uy * vw - uw * vy) + a[1] * (uw * vx - ux * vw) + a[3] * (ux * vy - uy * vx) == 0.0
}
