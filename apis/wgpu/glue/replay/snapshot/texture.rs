//! A texture's snapshot. What wgpu can upload is uploaded, and the rest is [drawn](super::drawing).

use std::ops::Range;

use apic_tools::anyhow::{Context as _, Result};
use apic_tools::data::Data;
use apic_tools::record;
use apic_tools::snapshot::Restoring;
use wgpu::{TextureAspect, TextureDimension, TextureFormat};

use super::super::contents::Image;
use super::drawing::Drawing;
use super::{MAX_UPLOAD, Reader, Target, is_zero};

pub enum Images {
    Uploaded(Vec<Upload>),
    Drawn(Drawing),
}

/// Some layers or slices of one mip level and aspect, one after the other.
pub struct Upload {
    pub first: Image,
    /// In texels, rounded up to whole blocks.
    pub size: wgpu::Extent3d,
    pub block_height: u32,
    pub is_depth_or_stencil: bool,
    pub bytes: Vec<u8>,
}

impl Images {
    /// `ranges` count images as the description does: by mip level, and within that by layer.
    pub fn read(reader: &Reader, texture: &wgpu::Texture, ranges: &[Range<u64>]) -> Result<Self> {
        let (format, dimension) = (texture.format(), texture.dimension());
        let is_solid = dimension == TextureDimension::D3;
        let layers = if is_solid { 1 } else { texture.depth_or_array_layers() };
        // An invalid texture may claim any size, so it must fail before its images are listed.
        reader.checked(|| Ok(texture.create_view(&Default::default())))?;
        let mut images = Vec::new();
        for mip in 0..texture.mip_level_count().min(32) {
            let is_needed = |layer: &u32| {
                let number = u64::from(mip) * u64::from(layers) + u64::from(layer % layers);
                ranges.iter().any(|range| range.contains(&number))
            };
            let count = texture.size().mip_level_size(mip, dimension).depth_or_array_layers;
            let image = |layer| Image { mip, layer, aspect: TextureAspect::All };
            images.extend((0..count).filter(is_needed).map(image));
        }
        let is_depth = format.has_depth_aspect() && format != TextureFormat::Depth16Unorm;
        if is_depth || texture.sample_count() > 1 {
            return Drawing::read(reader, texture, &images).map(Self::Drawn);
        }
        let planes = format.planes().map(|count| (0..count).filter_map(TextureAspect::from_plane));
        let mut uploads = Vec::new();
        for aspect in planes.map_or(vec![TextureAspect::All], Vec::from_iter) {
            for image in &images {
                Upload::read(reader, texture, Image { aspect, ..*image })?.add_to(&mut uploads);
            }
        }
        Ok(Self::Uploaded(uploads))
    }

    /// The usage that restoring takes.
    pub fn usage(&self) -> &'static str {
        match self {
            Self::Uploaded(_) => "COPY_DST",
            Self::Drawn(_) => "RENDER_ATTACHMENT",
        }
    }

    pub fn restore(&self, target: &Target, is_new: bool, out: &mut Restoring) -> Result<()> {
        match self {
            Self::Uploaded(uploads) => {
                let mut needed = uploads.iter().filter(|it| !is_new || !is_zero(&it.bytes));
                needed.try_for_each(|upload| upload.write(target.queue, target.id, out))
            }
            Self::Drawn(drawing) => drawing.restore(target, is_new, out),
        }
    }
}

impl Upload {
    fn read(reader: &Reader, texture: &wgpu::Texture, first: Image) -> Result<Self> {
        let format = texture.format();
        Ok(Self {
            first,
            size: first.size_in(texture)?.physical_size(format),
            block_height: format.block_dimensions().1,
            is_depth_or_stencil: format.is_depth_stencil_format(),
            bytes: reader.bytes(texture, first)?.context("its format cannot be copied")?,
        })
    }

    /// Joins the last upload if it is the next layer of that, and both or neither are empty.
    fn add_to(self, uploads: &mut Vec<Self>) {
        let next =
            |it: &Self| Image { layer: it.first.layer + it.size.depth_or_array_layers, ..it.first };
        match uploads.last_mut() {
            Some(last)
                if next(last) == self.first
                    && last.bytes.len() + self.bytes.len() <= MAX_UPLOAD
                    && is_zero(&last.bytes[..self.bytes.len()]) == is_zero(&self.bytes) =>
            {
                last.size.depth_or_array_layers += 1;
                last.bytes.extend(self.bytes);
            }
            _ => uploads.push(self),
        }
    }

    /// A single large image goes in bands, unless it is of depth or stencil, which go only whole.
    pub fn write(&self, queue: u64, texture: u64, out: &mut Restoring) -> Result<()> {
        let wgpu::Extent3d { width, height, depth_or_array_layers: layers } = self.size;
        let rows = (height / self.block_height) as usize;
        let row = self.bytes.len() / layers as usize / rows;
        let is_whole = layers > 1 || self.is_depth_or_stencil;
        let band = if is_whole { self.bytes.len() } else { (MAX_UPLOAD / row).max(1) * row };
        for (number, data) in self.bytes.chunks(band).enumerate() {
            let rows = (data.len() / layers as usize / row) as u32;
            let y = (number * band / row) as u32 * self.block_height;
            let height = rows * self.block_height;
            let args = record! {
                texture: record! {
                    texture: texture,
                    mip_level: self.first.mip,
                    origin: record! { y: y, z: self.first.layer },
                    aspect: Data::entry(format!("{:?}", self.first.aspect)),
                },
                data: data,
                data_layout: record! { bytes_per_row: row as u32, rows_per_image: rows },
                size: record! { width: width, height: height, depth_or_array_layers: layers },
            };
            out.call("Queue.write_texture", queue, args)?;
        }
        Ok(())
    }
}
