//! Shaders and pipelines, with all that it takes to make them again in another way.

use std::cell::OnceCell;
use std::num::NonZero;
use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result, anyhow, bail};
use wgpu::naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use wgpu::naga::{self, ShaderStage};

use super::{Access, Name};
use crate::glue::contents::Reader;

pub struct Shader {
    pub name: Name,
    pub real: wgpu::ShaderModule,
    source: Source,
    parsed: OnceCell<Result<Parsed, String>>,
}

pub enum Source {
    /// Parsing waits until it is needed.
    Wgsl(String),
    Other(Result<Box<naga::Module>, String>),
}

pub struct Parsed {
    pub module: naga::Module,
    info: ModuleInfo,
}

impl Source {
    pub fn of(source: &wgpu::ShaderSource<'_>) -> Self {
        let module = match source {
            wgpu::ShaderSource::Wgsl(text) => return Self::Wgsl(text.to_string()),
            #[cfg(feature = "spirv")]
            wgpu::ShaderSource::SpirV(words) => {
                let options = naga::front::spv::Options {
                    adjust_coordinate_space: false,
                    ..Default::default()
                };
                let parsed =
                    naga::front::spv::Frontend::new(words.iter().copied(), &options).parse();
                parsed.map_err(|error| error.to_string())
            }
            #[cfg(feature = "glsl")]
            wgpu::ShaderSource::Glsl { shader, stage, defines } => {
                let defines = defines.iter().map(|it| (it.0.to_owned(), it.1.to_owned())).collect();
                let options = naga::front::glsl::Options { stage: *stage, defines };
                let parsed = naga::front::glsl::Frontend::default().parse(&options, shader);
                parsed.map_err(|error| error.to_string())
            }
            wgpu::ShaderSource::Naga(module) => Ok(module.clone().into_owned()),
            _ => return Self::opaque(),
        };
        Self::Other(module.map(Box::new))
    }

    pub fn opaque() -> Self {
        Self::Other(Err("it goes straight to the driver".into()))
    }
}

/// Checks a module for any device.
pub fn validator() -> Validator {
    Validator::new(ValidationFlags::all(), Capabilities::all())
}

impl Shader {
    pub fn new(name: Name, real: wgpu::ShaderModule, source: Source) -> Self {
        Self { name, real, source, parsed: OnceCell::new() }
    }

    /// One of the debugger's own.
    pub fn compile(gpu: &Reader, name: Name, source: wgpu::ShaderSource<'_>) -> Rc<Self> {
        let kept = Source::of(&source);
        let desc = wgpu::ShaderModuleDescriptor { label: name.label.as_deref(), source };
        let real = gpu.device.create_shader_module(desc);
        Rc::new(Self::new(name, real, kept))
    }

    fn parsed(&self) -> Result<&Parsed> {
        let parsed = self.parsed.get_or_init(|| {
            let module = match &self.source {
                Source::Wgsl(text) => {
                    naga::front::wgsl::parse_str(text).map_err(|it| it.to_string())
                }
                Source::Other(module) => module.clone().map(|module| *module),
            }?;
            let info = validator().validate(&module).map_err(|error| error.to_string())?;
            Ok(Parsed { module, info })
        });
        parsed.as_ref().map_err(|why| anyhow!("the shader {} cannot be read: {why}", self.name))
    }
}

#[derive(Clone)]
pub struct Stage {
    pub kind: ShaderStage,
    pub shader: Rc<Shader>,
    pub entry: Option<String>,
    pub constants: Vec<(String, f64)>,
    pub zeroes_workgroup_memory: bool,
}

/// A variable through which a shader gets a binding or its immediates.
pub struct Variable<'s> {
    pub module: &'s naga::Module,
    pub global: &'s naga::GlobalVariable,
    /// Empty if the entry point does not use it.
    pub usage: GlobalUse,
}

impl Variable<'_> {
    pub fn is_at(&self, group: u32, binding: u32) -> bool {
        self.global.binding.as_ref().is_some_and(|it| (it.group, it.binding) == (group, binding))
    }

    pub fn is_written(&self) -> bool {
        self.usage.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)
    }
}

impl Stage {
    /// The module, and the position of this stage's entry point in it.
    pub fn entry_point(&self) -> Result<(&Parsed, usize)> {
        let parsed = self.shader.parsed()?;
        let is_meant = |it: &naga::EntryPoint| {
            it.stage == self.kind && self.entry.as_ref().is_none_or(|name| *name == it.name)
        };
        let position = parsed.module.entry_points.iter().position(is_meant);
        let lacks = || format!("the shader {} lacks its {:?} stage", self.shader.name, self.kind);
        Ok((parsed, position.with_context(lacks)?))
    }
}

pub struct GroupLayout {
    pub real: wgpu::BindGroupLayout,
    pub entries: Vec<wgpu::BindGroupLayoutEntry>,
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
        use wgpu::{BindingType, BufferBindingType::Storage, StorageTextureAccess::ReadOnly};
        let Some(layout) = &self.layout else { return self.used() };
        let access = |ty| match ty {
            BindingType::Buffer { ty: Storage { read_only: false }, .. } => Access::Writes,
            BindingType::StorageTexture { access, .. } if access != ReadOnly => Access::Writes,
            _ => Access::Reads,
        };
        let groups = (0..).zip(&layout.groups).filter_map(|(at, it)| Some((at, it.as_ref()?)));
        let entries = groups.flat_map(|(at, group)| group.entries.iter().map(move |it| (at, it)));
        Ok(entries.map(|(group, entry)| ([group, entry.binding], access(entry.ty))).collect())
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
