//! Pipelines, with all that it takes to make them again in another way.

use std::num::NonZero;
use std::rc::Rc;

use apic_tools::Call;
use apic_tools::anyhow::{Result, bail};
use wgpu::naga::{self, ShaderStage};

use super::catalog::{Catalog, name};
use super::{Access, Name, Parsed, Stage, Variable};
use crate::glue::Context;
use crate::glue::contents::Reader;
use crate::read;

pub struct GroupLayout {
    pub real: wgpu::BindGroupLayout,
    pub entries: Vec<wgpu::BindGroupLayoutEntry>,
}

/// The most that a shader may do with a binding of this type.
pub fn allowed_by(ty: wgpu::BindingType) -> Access {
    use wgpu::{BindingType, BufferBindingType::Storage, StorageTextureAccess::ReadOnly};
    match ty {
        BindingType::Buffer { ty: Storage { read_only: false }, .. } => Access::Writes,
        BindingType::StorageTexture { access, .. } if access != ReadOnly => Access::Writes,
        _ => Access::Reads,
    }
}

pub struct Layout {
    pub real: wgpu::PipelineLayout,
    pub groups: Vec<Option<Rc<GroupLayout>>>,
    pub immediate_size: u32,
}

#[derive(Clone)]
pub struct VertexLayout {
    pub stride: u64,
    pub step: wgpu::VertexStepMode,
    pub attributes: Vec<wgpu::VertexAttribute>,
}

impl VertexLayout {
    /// How far into an element its attributes reach.
    pub fn element_size(&self) -> u64 {
        self.attributes.iter().map(|it| it.offset + it.format.size()).max().unwrap_or(0)
    }
}

/// What only a render pipeline has.
#[derive(Clone, Default)]
pub struct Raster {
    pub buffers: Vec<Option<VertexLayout>>,
    pub primitive: wgpu::PrimitiveState,
    pub depth_stencil: Option<wgpu::DepthStencilState>,
    pub multisample: wgpu::MultisampleState,
    pub targets: Vec<Option<wgpu::ColorTargetState>>,
    pub multiview: Option<NonZero<u32>>,
}

#[derive(Clone)]
pub enum RealPipeline {
    Render(wgpu::RenderPipeline),
    Compute(wgpu::ComputePipeline),
}

#[derive(Clone)]
pub struct Pipeline {
    pub name: Name,
    pub gpu: Rc<Reader>,
    pub real: RealPipeline,
    /// Missing if wgpu derives it from the shaders.
    pub layout: Option<Rc<Layout>>,
    pub stages: Vec<Stage>,
    pub raster: Raster,
}

impl Pipeline {
    pub fn stage(&self, kind: ShaderStage) -> Option<&Stage> {
        self.stages.iter().find(|stage| stage.kind == kind)
    }

    pub fn uses(&self, module: u64) -> bool {
        self.stages.iter().any(|stage| stage.shader.name.id == module)
    }

    /// Each stage's variables, with those in use first.
    pub fn variables(&self) -> Result<Vec<Variable<'_>>> {
        let mut variables = Vec::new();
        for stage in &self.stages {
            let (Parsed { module, info }, position) = stage.entry_point()?;
            let uses = info.get_entry_point(position);
            let globals = module.global_variables.iter();
            variables.extend(globals.map(|(it, global)| Variable {
                module,
                global,
                usage: uses[it],
            }));
        }
        variables.sort_by_key(|variable| variable.usage.is_empty());
        Ok(variables)
    }

    pub fn immediates(&self) -> Result<Option<Variable<'_>>> {
        let mut used = self.variables()?.into_iter().filter(|variable| !variable.usage.is_empty());
        Ok(used.find(|variable| variable.global.space == naga::AddressSpace::Immediate))
    }

    pub fn layout_entry(&self, group: u32, binding: u32) -> Option<&wgpu::BindGroupLayoutEntry> {
        let group = self.layout.as_ref()?.groups.get(group as usize)?.as_ref()?;
        group.entries.iter().find(|entry| entry.binding == binding)
    }

    /// What the shaders do with each group and binding that they use.
    pub fn used(&self) -> Result<Vec<([u32; 2], Access)>> {
        let used = self.variables()?.into_iter().filter(|variable| !variable.usage.is_empty());
        let access = |variable: Variable<'_>| {
            let at = variable.global.binding.as_ref()?;
            let access = if variable.is_written() { Access::Writes } else { Access::Reads };
            Some(([at.group, at.binding], access))
        };
        Ok(used.filter_map(access).collect())
    }

    /// What the layout lets them do, which takes no parsing.
    pub fn allowed(&self) -> Result<Vec<([u32; 2], Access)>> {
        let Some(layout) = &self.layout else { return self.used() };
        let groups = (0..).zip(&layout.groups).filter_map(|(at, it)| Some((at, it.as_ref()?)));
        let entries = groups.flat_map(|(at, group)| group.entries.iter().map(move |it| (at, it)));
        Ok(entries.map(|(group, entry)| ([group, entry.binding], allowed_by(entry.ty))).collect())
    }

    /// Makes [`Self::real`] anew from the other fields.
    pub fn rebuild(&mut self) -> Result<()> {
        let constants: Vec<Vec<_>> = (self.stages.iter())
            .map(|stage| stage.constants.iter().map(|(name, value)| (&**name, *value)).collect())
            .collect();
        let stage = |kind| {
            let (stage, constants) =
                self.stages.iter().zip(&constants).find(|it| it.0.kind == kind)?;
            let zero_initialize_workgroup_memory = stage.zeroes_workgroup_memory;
            let options =
                wgpu::PipelineCompilationOptions { constants, zero_initialize_workgroup_memory };
            Some((&stage.shader.real, stage.entry.as_deref(), options))
        };
        let (device, label) = (&self.gpu.device, self.name.label.as_deref());
        let layout = self.layout.as_ref().map(|layout| &layout.real);
        let Raster { buffers, primitive, depth_stencil, multisample, targets, multiview } =
            &self.raster;
        let (primitive, depth_stencil, multisample) =
            (*primitive, depth_stencil.clone(), *multisample);
        let fragment = stage(ShaderStage::Fragment).map(|(module, entry_point, options)| {
            wgpu::FragmentState { module, entry_point, compilation_options: options, targets }
        });
        let first = [ShaderStage::Compute, ShaderStage::Vertex, ShaderStage::Mesh];
        let Some((kind, (module, entry_point, compilation_options))) =
            first.into_iter().find_map(|kind| Some((kind, stage(kind)?)))
        else {
            bail!("{} has no first stage", self.name);
        };
        self.real = match kind {
            ShaderStage::Compute => {
                let desc = wgpu::ComputePipelineDescriptor {
                    label,
                    layout,
                    module,
                    entry_point,
                    compilation_options,
                    cache: None,
                };
                RealPipeline::Compute(device.create_compute_pipeline(&desc))
            }
            ShaderStage::Vertex => {
                let buffers = buffers.iter().map(|buffer| {
                    buffer.as_ref().map(|it| wgpu::VertexBufferLayout {
                        array_stride: it.stride,
                        step_mode: it.step,
                        attributes: &it.attributes,
                    })
                });
                let buffers = &buffers.collect::<Vec<_>>();
                let vertex =
                    wgpu::VertexState { module, entry_point, compilation_options, buffers };
                let desc = wgpu::RenderPipelineDescriptor {
                    label,
                    layout,
                    vertex,
                    primitive,
                    depth_stencil,
                    multisample,
                    fragment,
                    multiview_mask: *multiview,
                    cache: None,
                };
                RealPipeline::Render(device.create_render_pipeline(&desc))
            }
            _ => {
                let mesh = wgpu::MeshState { module, entry_point, compilation_options };
                let task = stage(ShaderStage::Task).map(|(module, entry_point, options)| {
                    wgpu::TaskState { module, entry_point, compilation_options: options }
                });
                let desc = wgpu::MeshPipelineDescriptor {
                    label,
                    layout,
                    task,
                    mesh,
                    primitive,
                    depth_stencil,
                    multisample,
                    fragment,
                    multiview: *multiview,
                    cache: None,
                };
                RealPipeline::Render(device.create_mesh_pipeline(&desc))
            }
        };
        Ok(())
    }
}

impl Catalog {
    /// The pipeline that this call has made.
    pub(super) fn pipeline(
        &self,
        call: &Call<'_>,
        method: &str,
        cx: Context<'_>,
    ) -> Result<Pipeline> {
        let (input, mut stages, mut raster) = (&mut call.decoder(), Vec::new(), Raster::default());
        macro_rules! stage {
            ($kind:ident, $state:expr) => {
                stages.push(Stage {
                    kind: ShaderStage::$kind,
                    shader: self.shaders.of($state.module)?,
                    entry: $state.entry_point.map(str::to_owned),
                    constants: ($state.compilation_options.constants.iter())
                        .map(|(name, value)| (name.to_string(), *value))
                        .collect(),
                    zeroes_workgroup_memory: $state
                        .compilation_options
                        .zero_initialize_workgroup_memory,
                })
            };
        }
        macro_rules! rest {
            ($desc:ident) => {{
                if let Some(fragment) = &$desc.fragment {
                    stage!(Fragment, fragment);
                    raster.targets = fragment.targets.to_vec();
                }
                (raster.primitive, raster.multisample) = ($desc.primitive, $desc.multisample);
                raster.depth_stencil = $desc.depth_stencil;
                ($desc.label, $desc.layout)
            }};
        }
        let (label, layout) = match method {
            "create_compute_pipeline" => {
                let desc = read::compute_pipeline_descriptor(input, cx)?;
                stage!(Compute, desc);
                (desc.label, desc.layout)
            }
            "create_render_pipeline" => {
                let desc = read::render_pipeline_descriptor(input, cx)?;
                stage!(Vertex, desc.vertex);
                let layout = |it: &wgpu::VertexBufferLayout<'_>| VertexLayout {
                    stride: it.array_stride,
                    step: it.step_mode,
                    attributes: it.attributes.to_vec(),
                };
                raster.buffers =
                    desc.vertex.buffers.iter().map(|it| it.as_ref().map(layout)).collect();
                raster.multiview = desc.multiview_mask;
                rest!(desc)
            }
            _ => {
                let desc = read::mesh_pipeline_descriptor(input, cx)?;
                if let Some(task) = &desc.task {
                    stage!(Task, task);
                }
                stage!(Mesh, desc.mesh);
                raster.multiview = desc.multiview;
                rest!(desc)
            }
        };
        let id = input.handle()?;
        let (ty, real) = match cx.objects.compute_pipeline.get(id) {
            Ok(real) => ("ComputePipeline", RealPipeline::Compute(real.clone())),
            Err(_) => (
                "RenderPipeline",
                RealPipeline::Render(cx.objects.render_pipeline.get(id)?.clone()),
            ),
        };
        let (gpu, layout) = (self.gpu(call.receiver)?, layout.map(|it| self.layouts.of(it)));
        Ok(Pipeline {
            name: name(id, ty, label),
            gpu,
            real,
            layout: layout.transpose()?,
            stages,
            raster,
        })
    }
}
