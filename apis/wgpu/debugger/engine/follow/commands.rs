//! Encoded commands, in a form that can be run again, whole or one draw at a time.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZero;
use std::ops::Range;
use std::rc::Rc;

use super::{Access, Group, Parts, Pipeline, Resource, Slice, View, span};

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
    Buffers { from: (Rc<Resource>, u64), to: (Rc<Resource>, u64), size: Option<u64> },
    BufferToTexture(Rows, TexelPlace, wgpu::Extent3d),
    TextureToBuffer(TexelPlace, Rows, wgpu::Extent3d),
    Textures(TexelPlace, TexelPlace, wgpu::Extent3d),
    Upload((Vec<u8>, wgpu::TexelCopyBufferLayout), TexelPlace, wgpu::Extent3d),
    ClearBuffer(Rc<Resource>, u64, Option<u64>),
    ClearTexture(Rc<Resource>, wgpu::ImageSubresourceRange),
    Queries(wgpu::QuerySet, Range<u32>, (Rc<Resource>, u64)),
}

pub type Touch = (Parts, Access);

impl TexelPlace {
    pub fn parts(&self, size: &wgpu::Extent3d) -> Parts {
        let layers = span(self.origin.z, Some(size.depth_or_array_layers));
        Parts { resource: self.texture.clone(), mips: span(self.mip, Some(1)), layers }
    }
}

impl Transfer {
    /// What it reads, if anything, and what it writes.
    pub fn ends(&self) -> (Option<Parts>, Parts) {
        match self {
            Self::Buffers { from, to, .. } => (Some(Parts::all(&from.0)), Parts::all(&to.0)),
            Self::BufferToTexture(from, to, size) => (Some(Parts::all(&from.0)), to.parts(size)),
            Self::TextureToBuffer(from, to, size) => (Some(from.parts(size)), Parts::all(&to.0)),
            Self::Textures(from, to, size) => (Some(from.parts(size)), to.parts(size)),
            Self::Upload(_, to, size) => (None, to.parts(size)),
            Self::ClearBuffer(to, ..) | Self::Queries(_, _, (to, _)) => (None, Parts::all(to)),
            Self::ClearTexture(texture, range) => {
                let mips = span(range.base_mip_level, range.mip_level_count);
                let layers = span(range.base_array_layer, range.array_layer_count);
                (None, Parts { resource: texture.clone(), mips, layers })
            }
        }
    }

    pub fn touches(&self) -> Vec<Touch> {
        let (from, to) = self.ends();
        from.map(|from| (from, Access::Reads)).into_iter().chain([(to, Access::Writes)]).collect()
    }
}

pub fn clears<V>(ops: &wgpu::Operations<V>) -> bool {
    !matches!(ops.load, wgpu::LoadOp::Load)
}

impl Depth {
    /// Whether the pass does something to each aspect that the format has.
    fn is_every_aspect(
        &self,
        depth: fn(&wgpu::Operations<f32>) -> bool,
        stencil: fn(&wgpu::Operations<u32>) -> bool,
    ) -> bool {
        self.view.parts.resource.real.texture().map(wgpu::Texture::format).is_some_and(|format| {
            self.depth.as_ref().map_or(!format.has_depth_aspect(), depth)
                && self.stencil.as_ref().map_or(!format.has_stencil_aspect(), stencil)
        })
    }
}

impl Targets {
    pub fn touches(&self) -> Vec<Touch> {
        let written = |is_whole: bool| match is_whole && self.multiview.is_none() {
            true => Access::Overwrites,
            false => Access::Writes,
        };
        let mut touches = Vec::new();
        for Colour { view, slice, resolve, ops } in self.colours.iter().flatten() {
            touches.push((view.parts.clone(), written(clears(ops) && slice.is_none())));
            touches.extend(resolve.iter().map(|view| (view.parts.clone(), written(true))));
        }
        if let Some(attachment @ Depth { view, depth, stencil }) = &self.depth {
            let is_whole = attachment.is_every_aspect(clears, clears);
            let is_read_only = depth.is_none() && stencil.is_none();
            let access = if is_read_only { Access::Reads } else { written(is_whole) };
            touches.push((view.parts.clone(), access));
        }
        touches
    }

    /// The attachments that a draw with this state may change.
    pub fn drawn_by(&self, raster: &super::Raster) -> Vec<Touch> {
        let colours = self.colours.iter().zip(&raster.targets).filter_map(|(colour, state)| {
            state.as_ref().filter(|state| !state.write_mask.is_empty()).and(colour.as_ref())
        });
        let writes = raster.depth_stencil.as_ref().is_some_and(|it| {
            !it.is_depth_read_only() || !it.is_stencil_read_only(raster.primitive.cull_mode)
        });
        let depth = self.depth.iter().filter(|_| writes).map(|depth| &depth.view);
        colours
            .map(|it| &it.view)
            .chain(depth)
            .map(|it| (it.parts.clone(), Access::Writes))
            .collect()
    }

    /// Whether the end of the pass throws any of them away.
    pub fn discards(&self) -> bool {
        let colours = self.colours.iter().flatten().map(|colour| Some(colour.ops.store));
        let depth = self
            .depth
            .iter()
            .flat_map(|it| [it.depth.map(|it| it.store), it.stencil.map(|it| it.store)]);
        colours.chain(depth).any(|store| store == Some(wgpu::StoreOp::Discard))
    }

    /// The attachments of which the end of the pass throws every aspect away.
    pub fn discarded(&self) -> impl Iterator<Item = &View> {
        fn drops<V>(ops: &wgpu::Operations<V>) -> bool {
            ops.store == wgpu::StoreOp::Discard
        }
        let colours = self.colours.iter().flatten().filter(|it| drops(&it.ops));
        let depth = self.depth.iter().filter(|it| it.is_every_aspect(drops, drops));
        colours.map(|it| &*it.view).chain(depth.map(|it| &*it.view))
    }

    /// The attachment that a user most likely wants to see.
    pub fn first(&self) -> Option<(&Rc<View>, Option<u32>)> {
        let colour = self.colours.iter().flatten().map(|it| (&it.view, it.slice)).next();
        colour.or(self.depth.as_ref().map(|depth| (&depth.view, None)))
    }
}

impl Work {
    /// What the shaders really use, or what they may if they cannot be read.
    pub fn touches(&self) -> Vec<Touch> {
        let uses = self.pipeline.used().or_else(|_| self.pipeline.allowed());
        let mut touches = self.bindings_touched(&uses.unwrap_or_default());
        touches.extend(self.buffers_read());
        touches
    }

    fn bindings_touched(&self, uses: &[([u32; 2], Access)]) -> Vec<Touch> {
        let touched = |&([group, binding], access): &([u32; 2], Access)| {
            let entries = &self.bound.groups.get(&group)?.0.entries;
            let at = entries.binary_search_by_key(&binding, |entry| entry.binding).ok()?;
            Some(entries[at].bound.parts().into_iter().map(move |parts| (parts, access)))
        };
        uses.iter().filter_map(touched).flatten().collect()
    }

    pub fn is_indexed(&self) -> bool {
        match &self.launch {
            Launch::Direct(Arguments::Draw { base_vertex, .. }) => base_vertex.is_some(),
            Launch::Direct(_) => false,
            Launch::Indirect(indirect) => indirect.kind == IndirectKind::Indexed,
        }
    }

    /// The vertex buffers that the pipeline has a layout for, with their slots.
    pub fn vertex_buffers(&self) -> impl Iterator<Item = (u32, &super::VertexLayout, &Slice)> {
        let layouts = (0..).zip(&self.pipeline.raster.buffers);
        layouts.filter_map(|(slot, it)| Some((slot, it.as_ref()?, self.bound.vertices.get(&slot)?)))
    }

    fn buffers_read(&self) -> impl Iterator<Item = Touch> {
        let mut buffers: Vec<_> = self.vertex_buffers().map(|it| &it.2.buffer).collect();
        buffers
            .extend(self.bound.indices.iter().filter(|_| self.is_indexed()).map(|it| &it.0.buffer));
        if let Launch::Indirect(Indirect { buffer, counter, .. }) = &self.launch {
            buffers.extend(counter.iter().map(|counter| &counter.0).chain([buffer]));
        }
        buffers.into_iter().map(|buffer| (Parts::all(buffer), Access::Reads))
    }
}

impl Pass {
    /// All that its shaders may use.
    pub fn work_touches(&self) -> Vec<Touch> {
        let (mut seen, mut touches) = (HashSet::new(), Vec::new());
        for work in self.items.iter().filter_map(Item::work) {
            let groups: Vec<_> =
                work.bound.groups.iter().map(|(at, it)| (*at, it.0.name.id)).collect();
            if seen.insert((work.pipeline.name.id, groups)) {
                touches.extend(work.bindings_touched(&work.pipeline.allowed().unwrap_or_default()));
            }
            touches.extend(work.buffers_read());
        }
        touches
    }
}

impl Command {
    /// All that it may use, and whether a shader may write any of that.
    pub fn touches(&self) -> (Vec<Touch>, bool) {
        match self {
            Self::Pass(pass) => {
                let mut touches = pass.work_touches();
                let has_stores = touches.iter().any(|touch| touch.1 != Access::Reads);
                touches.extend(pass.targets.iter().flat_map(Targets::touches));
                (touches, has_stores)
            }
            Self::Transfer(transfer) => (transfer.touches(), false),
            Self::Note(_) => (Vec::new(), false),
        }
    }
}
