//! Which buffers and textures a command reads and writes.

use std::collections::HashSet;
use std::rc::Rc;

use super::commands::*;
use super::{Access, Parts, Slice, View, span};

/// Some parts of a resource, and what a command does to them.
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
            Self::ClearBuffer(to, ..) | Self::Queries(_, (to, _)) => (None, Parts::all(to)),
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
    /// Whether any of its draws or dispatches has one of these structures bound.
    pub fn binds_any(&self, structures: &[wgpu::Tlas]) -> bool {
        let groups =
            self.items.iter().filter_map(Item::work).flat_map(|it| it.bound.groups.values());
        let entries = groups.flat_map(|(group, _)| &group.entries);
        entries.flat_map(|entry| entry.bound.structures()).any(|it| structures.contains(it))
    }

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
            Self::Rays(all) => (all.iter().map(|it| (it.clone(), Access::Writes)).collect(), true),
            Self::Note(_) | Self::Build(_) => (Vec::new(), false),
        }
    }
}
