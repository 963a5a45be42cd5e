//! The recorded pipelines, and altered ones that show a single thing about a draw.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result};
use wgpu::naga::ShaderStage;
use wgpu::{CompareFunction, TextureFormat};

use super::tap::{Tap, tapped};
use super::wrapper::unclipped;
use crate::debugger::follow::*;
use crate::glue::contents::Reader;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Recorded,
    /// The next five write nothing, and each adds a test. This one passes wherever a primitive
    /// lies, even before the near plane or beyond the far one.
    Unclipped,
    /// Also clips at those planes.
    Covering,
    /// Also culls.
    Facing,
    /// Also runs the fragment shader, which may discard.
    Shaded,
    /// Also tests stencil.
    Stencilled,
    /// Writes 1 wherever a primitive lies that is not culled.
    Mask,
    /// Writes each vertex's position to a target of words.
    Tap(Tap),
}

impl Variant {
    pub const MASK_FORMAT: TextureFormat = TextureFormat::R8Uint;
    pub const TAP_FORMAT: TextureFormat = TextureFormat::Rgba32Uint;

    /// Whether it stops short of the recorded fragment shader.
    fn is_unshaded(self) -> bool {
        matches!(self, Self::Unclipped | Self::Covering | Self::Facing)
    }
}

/// A pipeline, with what binding for it takes.
pub struct Built {
    pub pipeline: Pipeline,
    /// Each group's index, layout and bindings.
    pub groups: Vec<(u32, wgpu::BindGroupLayout, Vec<u32>)>,
    immediate_size: u32,
}

#[derive(Default)]
pub struct Pipelines {
    built: RefCell<HashMap<(u64, Variant), Rc<Built>>>,
    /// By the id of a module, the WGSL that stands in for it.
    swaps: RefCell<HashMap<u64, String>>,
}

impl Pipelines {
    pub fn has_swaps(&self) -> bool {
        !self.swaps.borrow().is_empty()
    }

    /// Lets go of what was built for a replay that has ended.
    pub fn forget(&self) {
        self.built.borrow_mut().clear();
    }

    /// Has each module use a text, or with none its recorded source. Gives what undoes that.
    pub fn swap(&self, sources: Vec<(u64, Option<String>)>) -> Vec<(u64, Option<String>)> {
        let swap = |(module, source)| {
            self.built.borrow_mut().retain(|_, built| !built.pipeline.uses(module));
            let mut swaps = self.swaps.borrow_mut();
            match source {
                Some(source) => (module, swaps.insert(module, source)),
                None => (module, swaps.remove(&module)),
            }
        };
        sources.into_iter().map(swap).collect()
    }

    pub fn get(&self, recorded: &Pipeline, variant: Variant) -> Result<Rc<Built>> {
        let key = (recorded.name.id, variant);
        if let Some(built) = self.built.borrow().get(&key) {
            return Ok(built.clone());
        }
        let built = Rc::new(recorded.gpu.checked(|| Built::new(self.alter(recorded, variant)?))?);
        self.built.borrow_mut().insert(key, built.clone());
        Ok(built)
    }

    fn alter(&self, recorded: &Pipeline, variant: Variant) -> Result<Pipeline> {
        let (mut pipeline, gpu) = (recorded.clone(), &recorded.gpu);
        let mut is_altered = variant != Variant::Recorded;
        for stage in &mut pipeline.stages {
            if let Some(source) = self.swaps.borrow().get(&stage.shader.name.id) {
                let source = wgpu::ShaderSource::Wgsl(source.into());
                stage.shader = Shader::compile(gpu, stage.shader.name.clone(), source);
                is_altered = true;
            }
        }
        let Pipeline { stages, raster, .. } = &mut pipeline;
        let fragment = match variant {
            Variant::Recorded => None,
            Variant::Unclipped
            | Variant::Covering
            | Variant::Facing
            | Variant::Shaded
            | Variant::Stencilled => {
                if variant == Variant::Unclipped {
                    rewrite_vertex_shader(gpu, stages, unclipped)?;
                }
                write_nothing(raster, variant);
                variant.is_unshaded().then_some("@fragment fn main() {}")
            }
            Variant::Mask => Some("@fragment fn main() -> @location(0) vec4u { return vec4u(1); }"),
            Variant::Tap(tap) => {
                rewrite_vertex_shader(gpu, stages, |stage| tapped(stage, tap))?;
                let topology = wgpu::PrimitiveTopology::PointList;
                raster.primitive = wgpu::PrimitiveState { topology, ..Default::default() };
                Some(
                    "@fragment fn main(@location(0) @interpolate(flat) words: vec4u)
                        -> @location(0) vec4u { return words; }",
                )
            }
        };
        if matches!(variant, Variant::Mask | Variant::Tap(_)) {
            let (buffers, primitive) = (std::mem::take(&mut raster.buffers), raster.primitive);
            let is_mask = variant == Variant::Mask;
            let format = if is_mask { Variant::MASK_FORMAT } else { Variant::TAP_FORMAT };
            let targets = vec![Some(format.into())];
            *raster = Raster { buffers, primitive, targets, ..Raster::default() };
        }
        if let Some(source) = fragment {
            let name = Name { id: 0, ty: "ShaderModule", label: None };
            stages.retain(|stage| stage.kind != ShaderStage::Fragment);
            stages.push(Stage {
                kind: ShaderStage::Fragment,
                shader: Shader::compile(gpu, name, wgpu::ShaderSource::Wgsl(source.into())),
                entry: None,
                constants: Vec::new(),
                zeroes_workgroup_memory: true,
            });
        }
        if is_altered {
            pipeline.rebuild()?;
        }
        Ok(pipeline)
    }
}

fn rewrite_vertex_shader(
    gpu: &Reader,
    stages: &mut [Stage],
    rewrite: impl FnOnce(&Stage) -> Result<wgpu::ShaderSource<'static>>,
) -> Result<()> {
    let stage = stages.iter_mut().find(|stage| stage.kind == ShaderStage::Vertex);
    let stage = stage.context("it has no vertex shader")?;
    stage.shader = Shader::compile(gpu, stage.shader.name.clone(), rewrite(stage)?);
    Ok(())
}

fn write_nothing(raster: &mut Raster, variant: Variant) {
    for target in raster.targets.iter_mut().flatten() {
        target.write_mask = wgpu::ColorWrites::empty();
    }
    if variant.is_unshaded() {
        raster.targets.iter_mut().flatten().for_each(|target| target.blend = None);
        raster.multisample =
            wgpu::MultisampleState { count: raster.multisample.count, ..Default::default() };
    }
    if matches!(variant, Variant::Unclipped | Variant::Covering) {
        raster.primitive.cull_mode = None;
    }
    if let Some(state) = &mut raster.depth_stencil {
        state.depth_write_enabled = state.depth_write_enabled.map(|_| false);
        state.depth_compare = state.depth_compare.map(|_| CompareFunction::Always);
        state.stencil.write_mask = 0;
        if variant != Variant::Stencilled {
            state.stencil = Default::default();
        }
    }
}

impl Built {
    fn new(pipeline: Pipeline) -> Result<Self> {
        let mut bindings = BTreeMap::<u32, Vec<u32>>::new();
        let (groups, immediate_size) = match &pipeline.layout {
            Some(layout) => {
                let groups = (0..).zip(&layout.groups).filter_map(|(index, group)| {
                    let GroupLayout { real, entries } = group.as_deref()?;
                    Some((index, real.clone(), entries.iter().map(|it| it.binding).collect()))
                });
                (groups.collect(), layout.immediate_size)
            }
            None => {
                for ([group, binding], _) in pipeline.used()? {
                    bindings.entry(group).or_default().push(binding);
                }
                let layout = |index| match &pipeline.real {
                    RealPipeline::Render(real) => real.get_bind_group_layout(index),
                    RealPipeline::Compute(real) => real.get_bind_group_layout(index),
                };
                let groups = bindings.into_iter().map(|(index, it)| (index, layout(index), it));
                let size = |it: &Variable<'_>| {
                    it.module.types[it.global.ty].inner.size(it.module.to_ctx())
                };
                (groups.collect(), pipeline.immediates()?.as_ref().map_or(0, size))
            }
        };
        Ok(Self { pipeline, groups, immediate_size })
    }

    pub fn immediates(&self, work: &Work) -> Option<Vec<u8>> {
        let mut data = work.bound.immediates.clone();
        data.resize(self.immediate_size as usize, 0);
        Some(data).filter(|data| !data.is_empty())
    }
}
