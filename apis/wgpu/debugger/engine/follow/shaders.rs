//! Shader modules, and what their entry points use.

use std::cell::OnceCell;
use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result, anyhow};
use wgpu::naga::valid::{Capabilities, GlobalUse, ModuleInfo, ValidationFlags, Validator};
use wgpu::naga::{self, ShaderStage};

use super::Name;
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
    pub(super) info: ModuleInfo,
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

    /// Makes a module that the program did not.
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
