//! Encoded commands, in a form that can be run again, whole or one draw at a time.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::Range;
use std::rc::Rc;

use super::{Group, Parts, Pipeline, Resource, Slice, View};

/// A recorded call.
#[derive(Clone, Copy)]
pub struct Origin {
    pub index: u64,
    pub command: u16,
    pub receiver: u64,
}

/// What one call on an encoder or a queue has the GPU do.
pub enum Command {
    Pass(Pass),
    Transfer(Transfer),
    Note(Note),
    /// Builds these acceleration structures. They cannot be copied, so it is not run again.
    Build(Vec<wgpu::Tlas>),
    /// A ray-tracing pass, which may write these. It is not run again either.
    Rays(Vec<Parts>),
}

/// A command that is listed, and not run again.
#[derive(Clone)]
pub enum Note {
    Group(String),
    GroupEnd,
    Marker(String),
    Other,
}

pub struct Pass {
    pub id: u64,
    pub label: Option<String>,
    /// Missing from a compute pass.
    pub targets: Option<Targets>,
    /// The first stands for the pass's start.
    pub items: Vec<Item>,
    /// The call that ended it.
    pub end: Origin,
}

#[derive(Clone)]
pub struct Item {
    pub origin: Origin,
    /// The call that ran its bundle.
    pub via: Option<u64>,
    pub does: Does,
}

#[derive(Clone)]
pub enum Does {
    Work(Work),
    Note(Note),
}

impl Item {
    pub fn work(&self) -> Option<&Work> {
        if let Does::Work(work) = &self.does { Some(work) } else { None }
    }
}

#[derive(Clone, Default)]
pub struct Targets {
    pub colours: Vec<Option<Colour>>,
    pub depth: Option<Depth>,
    pub multiview: Option<NonZero<u32>>,
}

#[derive(Clone)]
pub struct Colour {
    pub view: Rc<View>,
    pub slice: Option<u32>,
    pub resolve: Option<Rc<View>>,
    pub ops: wgpu::Operations<wgpu::Color>,
}

#[derive(Clone)]
pub struct Depth {
    pub view: Rc<View>,
    pub depth: Option<wgpu::Operations<f32>>,
    pub stencil: Option<wgpu::Operations<u32>>,
}

/// A draw or a dispatch.
#[derive(Clone)]
pub struct Work {
    pub pipeline: Rc<Pipeline>,
    pub bound: Rc<Bindings>,
    pub fixed: Fixed,
    pub launch: Launch,
}

/// The state that a bundle has of its own.
#[derive(Clone, Default)]
pub struct Bindings {
    /// With their dynamic offsets.
    pub groups: BTreeMap<u32, (Rc<Group>, Vec<u32>)>,
    pub vertices: BTreeMap<u32, Slice>,
    pub indices: Option<(Slice, wgpu::IndexFormat)>,
    pub immediates: Vec<u8>,
}

/// The state that a bundle takes from its pass.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Fixed {
    pub viewport: Option<[f32; 6]>,
    pub scissor: Option<[u32; 4]>,
    pub stencil_reference: u32,
    pub blend_constant: Option<wgpu::Color>,
}

#[derive(Clone)]
pub enum Launch {
    Direct(Arguments),
    Indirect(Indirect),
}

#[derive(Clone)]
pub enum Arguments {
    /// With a base vertex, `elements` are positions in the index buffer.
    Draw { elements: Range<u32>, base_vertex: Option<i32>, instances: Range<u32> },
    /// Of a dispatch or a mesh shader.
    Workgroups([u32; 3]),
}

#[derive(Clone)]
pub struct Indirect {
    pub kind: IndirectKind,
    pub buffer: Rc<Resource>,
    pub offset: u64,
    /// How many draws there are, or at most if a buffer has the count.
    pub count: u32,
    pub counter: Option<(Rc<Resource>, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IndirectKind {
    Draw,
    Indexed,
    Workgroups,
}

/// One end of a copy.
#[derive(Clone)]
pub struct TexelPlace {
    pub texture: Rc<Resource>,
    pub mip: u32,
    pub origin: wgpu::Origin3d,
    pub aspect: wgpu::TextureAspect,
}

pub type Rows = (Rc<Resource>, wgpu::TexelCopyBufferLayout);

pub enum Transfer {
    Buffers {
        from: (Rc<Resource>, u64),
        to: (Rc<Resource>, u64),
        size: Option<u64>,
    },
    BufferToTexture(Rows, TexelPlace, wgpu::Extent3d),
    TextureToBuffer(TexelPlace, Rows, wgpu::Extent3d),
    Textures(TexelPlace, TexelPlace, wgpu::Extent3d),
    Upload((Vec<u8>, wgpu::TexelCopyBufferLayout), TexelPlace, wgpu::Extent3d),
    ClearBuffer(Rc<Resource>, u64, Option<u64>),
    ClearTexture(Rc<Resource>, wgpu::ImageSubresourceRange),
    /// The first buffer is the debugger's own, and holds what the queries were resolved to.
    Queries(wgpu::Buffer, (Rc<Resource>, u64)),
}
