//! What is known of buffers, textures and the objects that bind them. wgpu does not tell.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::rc::{Rc, Weak};

use serde_json::{Value as Json, json};

use crate::debugger::frame::Kept;
use crate::glue::contents::Reader;
pub use crate::glue::contents::Real;

#[derive(Clone, Debug)]
pub struct Name {
    pub id: u64,
    pub ty: &'static str,
    pub label: Option<String>,
}

impl Name {
    pub fn json(&self) -> Json {
        json!({ "id": self.id, "type": self.ty, "label": self.label })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&apic_tools::console::object_name(self.id, self.ty, self.label.as_deref()))
    }
}

/// A buffer or a texture.
pub struct Resource {
    pub name: Name,
    pub gpu: Rc<Reader>,
    pub real: Real,
    pub view_formats: Vec<wgpu::TextureFormat>,
    /// Whether the program may copy from it. The debugger always may.
    pub is_source: bool,
    /// By mip and layer, the last of the kept frames that changed it.
    pub changed: RefCell<HashMap<[u32; 2], u64>>,
    /// By mip and layer, its present contents, where a frame holds on to those.
    pub kept: RefCell<HashMap<[u32; 2], Weak<Kept>>>,
    /// By mip and layer of an attachment, whether wgpu means to clear it.
    pub memory: RefCell<HashMap<[u32; 2], super::Memory>>,
}

/// A buffer, or one layer of one mip level. The slices of a 3D texture are one layer.
#[derive(Clone)]
pub struct Part {
    pub resource: Rc<Resource>,
    pub mip: u32,
    pub layer: u32,
}

pub type PartId = (u64, u32, u32);

impl Part {
    pub fn id(&self) -> PartId {
        (self.resource.name.id, self.mip, self.layer)
    }
}

/// Some parts of a resource. The ranges may reach past its end.
#[derive(Clone)]
pub struct Parts {
    pub resource: Rc<Resource>,
    pub mips: Range<u32>,
    pub layers: Range<u32>,
}

impl Parts {
    pub fn all(resource: &Rc<Resource>) -> Self {
        Self { resource: resource.clone(), mips: 0..u32::MAX, layers: 0..u32::MAX }
    }

    pub fn each(&self) -> impl Iterator<Item = Part> {
        let (mips, layers) = match self.resource.real.texture() {
            Some(texture) if texture.dimension() == wgpu::TextureDimension::D3 => {
                (texture.mip_level_count(), 0..1)
            }
            Some(texture) => {
                let end = self.layers.end.min(texture.depth_or_array_layers());
                (texture.mip_level_count(), self.layers.start..end)
            }
            None => (1, 0..1),
        };
        (self.mips.start..self.mips.end.min(mips)).flat_map(move |mip| {
            layers.clone().map(move |layer| Part { resource: self.resource.clone(), mip, layer })
        })
    }

    pub fn has(&self, part: &Part) -> bool {
        self.resource.name.id == part.resource.name.id && self.each().any(|it| it.id() == part.id())
    }
}

/// `count` from `first` on, or all of the rest.
pub fn span(first: u32, count: Option<u32>) -> Range<u32> {
    first..first.saturating_add(count.unwrap_or(u32::MAX))
}

pub struct View {
    pub name: Name,
    pub parts: Parts,
    pub desc: wgpu::TextureViewDescriptor<'static>,
}

/// An external texture, which has no contents but those of its planes.
pub struct External {
    pub name: Name,
    pub desc: wgpu::ExternalTextureDescriptor<'static>,
    pub planes: Vec<Rc<View>>,
}

/// Some of a buffer.
#[derive(Clone)]
pub struct Slice {
    pub buffer: Rc<Resource>,
    pub offset: u64,
    pub size: Option<wgpu::BufferSize>,
}

impl Slice {
    pub fn range(&self) -> Range<u64> {
        let end = self.buffer.real.buffer().map_or(0, wgpu::Buffer::size);
        self.offset..self.size.map_or(end, |size| self.offset.saturating_add(size.get()))
    }
}

pub struct Sampler {
    pub name: Name,
    pub real: wgpu::Sampler,
    pub settings: Json,
}

pub struct Group {
    pub name: Name,
    /// Missing if wgpu derived it from a shader.
    pub layout: Option<Rc<super::GroupLayout>>,
    /// In order of binding.
    pub entries: Vec<Entry>,
}

impl Group {
    /// What a shader could write through it.
    pub fn writable(&self) -> impl Iterator<Item = Parts> {
        let may_write = |entry: &&Entry| {
            let mut entries = self.layout.iter().flat_map(|layout| &layout.entries);
            let declared = entries.find(|it| it.binding == entry.binding);
            declared.is_none_or(|it| super::allowed_by(it.ty) == Access::Writes)
        };
        let is_storage = |parts: &Parts| match &parts.resource.real {
            Real::Buffer(it) => it.usage().contains(wgpu::BufferUsages::STORAGE),
            Real::Texture(it) => it.usage().contains(wgpu::TextureUsages::STORAGE_BINDING),
        };
        self.entries.iter().filter(may_write).flat_map(|it| it.bound.parts()).filter(is_storage)
    }
}

pub struct Entry {
    pub binding: u32,
    pub is_array: bool,
    pub bound: Bound,
}

/// What one binding holds. Unless it is an array, each list has one element.
pub enum Bound {
    Buffers(Vec<Slice>),
    Views(Vec<Rc<View>>),
    Samplers(Vec<Rc<Sampler>>),
    Structures(Vec<wgpu::Tlas>),
    External(Rc<External>),
}

impl Bound {
    pub fn structures(&self) -> &[wgpu::Tlas] {
        if let Self::Structures(all) = self { all } else { &[] }
    }

    pub fn parts(&self) -> Vec<Parts> {
        match self {
            Self::Buffers(slices) => slices.iter().map(|slice| Parts::all(&slice.buffer)).collect(),
            Self::Views(views) => views.iter().map(|view| view.parts.clone()).collect(),
            Self::External(it) => it.planes.iter().map(|plane| plane.parts.clone()).collect(),
            _ => Vec::new(),
        }
    }
}

/// What a command does to a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Reads,
    /// What it does not write stays.
    Writes,
    Overwrites,
}
