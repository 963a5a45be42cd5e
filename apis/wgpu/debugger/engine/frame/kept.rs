//! Holding on to what a buffer or a texture has now, at no cost until that changes.

use std::cell::OnceCell;
use std::rc::Rc;

use wgpu::{BufferUsages, TextureDimension, TextureUsages};

use crate::debugger::follow::{Part, Real};
use crate::glue::contents::plain_texture;

/// A part's contents at one time. They are in the replay's own object until there is a copy.
pub struct Kept {
    pub copy: OnceCell<Real>,
}

impl Kept {
    /// The present contents.
    pub fn of(part: &Part) -> Rc<Self> {
        let mut all = part.resource.kept.borrow_mut();
        let known = all.entry([part.mip, part.layer]).or_default();
        known.upgrade().unwrap_or_else(|| {
            let kept = Rc::new(Self { copy: OnceCell::new() });
            *known = Rc::downgrade(&kept);
            kept
        })
    }

    /// Copies the present contents of a part that is about to change, if anything holds on to them.
    pub fn rescue(part: &Part) {
        let resource = &part.resource;
        let known = resource.kept.borrow_mut().remove(&[part.mip, part.layer]);
        if let Some(kept) = known.and_then(|known| known.upgrade()) {
            // A destroyed or mapped object cannot be copied, and work that uses one does not run.
            let _ = resource.gpu.checked(|| {
                let copy = resource.gpu.submit(|encoder| part.copy_out(encoder, &resource.real));
                Ok(kept.copy.set(copy))
            });
        }
    }
}

impl Part {
    fn size(&self, texture: &wgpu::Texture) -> wgpu::Extent3d {
        let size = texture.size().mip_level_size(self.mip, texture.dimension());
        let is_solid = texture.dimension() == TextureDimension::D3;
        let depth_or_array_layers = if is_solid { size.depth_or_array_layers } else { 1 };
        wgpu::Extent3d { depth_or_array_layers, ..size.physical_size(texture.format()) }
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> u64 {
        match &self.resource.real {
            Real::Buffer(buffer) => buffer.size(),
            Real::Texture(texture) => {
                let sample = texture.format().theoretical_memory_footprint(self.size(texture));
                sample * u64::from(texture.sample_count())
            }
        }
    }

    /// Copies this part of `whole` to a new object that holds nothing else.
    pub fn copy_out(&self, encoder: &mut wgpu::CommandEncoder, whole: &Real) -> Real {
        let gpu = &self.resource.gpu;
        let copy = match whole {
            Real::Buffer(buffer) => Real::Buffer(
                gpu.new_buffer(buffer.size(), BufferUsages::COPY_SRC | BufferUsages::COPY_DST),
            ),
            Real::Texture(texture) => {
                let mut usage = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
                usage.set(TextureUsages::RENDER_ATTACHMENT, texture.sample_count() > 1);
                Real::Texture(gpu.device.create_texture(&wgpu::TextureDescriptor {
                    sample_count: texture.sample_count(),
                    dimension: texture.dimension(),
                    ..plain_texture(self.size(texture), texture.format(), usage)
                }))
            }
        };
        self.copy(encoder, (whole, true), (&copy, false));
        copy
    }

    /// Each end is an object, and whether that is the whole resource and not this part alone.
    pub fn copy(&self, encoder: &mut wgpu::CommandEncoder, from: (&Real, bool), to: (&Real, bool)) {
        let place = |texture, is_whole: bool| wgpu::TexelCopyTextureInfo {
            texture,
            mip_level: if is_whole { self.mip } else { 0 },
            origin: wgpu::Origin3d { x: 0, y: 0, z: if is_whole { self.layer } else { 0 } },
            aspect: wgpu::TextureAspect::All,
        };
        match (from.0, to.0, &self.resource.real) {
            // Nothing can have written the bytes that four does not divide.
            (Real::Buffer(source), Real::Buffer(target), _) => {
                encoder.copy_buffer_to_buffer(source, 0, target, 0, source.size() / 4 * 4);
            }
            (Real::Texture(source), Real::Texture(target), Real::Texture(real)) => {
                let (source, target) = (place(source, from.1), place(target, to.1));
                encoder.copy_texture_to_texture(source, target, self.size(real));
            }
            _ => {}
        }
    }
}
