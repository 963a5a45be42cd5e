//! 24-bit depth, which can only be read and written as floats.
//!
//! A driver may round so that a value which is read and written again has moved by a step.

use std::cmp::Ordering;

use apic_tools::anyhow::{Context as _, Result};
use wgpu::util::DeviceExt;
use wgpu::{TextureFormat, TextureUsages};

use super::super::contents::{Image, plain_texture};
use super::Reader;

/// Half of what lies between two depths. A whole step could pass the value that is sought.
const NUDGE: f32 = 1.0 / (1 << 25) as f32;

/// Enough to move a value by two steps.
const ROUNDS: usize = 4;

const SHADER: &str = "
    @group(0) @binding(0) var values: texture_2d<u32>;
    @fragment fn write(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
        return bitcast<f32>(textureLoad(values, vec2u(at.xy), 0).x);
    }";

/// Finds the values which, once written, are read as some that were read before.
pub struct Rounding<'r> {
    reader: &'r Reader,
    format: TextureFormat,
    pipeline: wgpu::RenderPipeline,
}

impl<'r> Rounding<'r> {
    /// Gives none for a format that has no such depth.
    pub fn of(reader: &'r Reader, format: TextureFormat) -> Result<Option<Self>> {
        if ![TextureFormat::Depth24Plus, TextureFormat::Depth24PlusStencil8].contains(&format) {
            return Ok(None);
        }
        let pipeline = reader.checked(|| Ok(reader.covering_pipeline(SHADER.into(), format)))?;
        Ok(Some(Self { reader, format, pipeline }))
    }

    /// Replaces the first word of each texel, its depth as it was read, with the one to write.
    pub fn undo(&self, size: wgpu::Extent3d, texels: &mut [[u32; 4]]) -> Result<()> {
        let wanted = Vec::from_iter(texels.iter().map(|texel| texel[0]));
        for _ in 0..ROUNDS {
            let given = self.reader.checked(|| self.write_and_read(size, texels))?;
            if given.iter().map(|texel| &texel[0]).eq(&wanted) {
                break;
            }
            for ((texel, given), wanted) in texels.iter_mut().zip(given).zip(&wanted) {
                // These floats are not negative, so their bits are in their order.
                let depth = f32::from_bits(texel[0]);
                texel[0] = match given[0].cmp(wanted) {
                    Ordering::Less => (depth + NUDGE).max(depth.next_up()).to_bits(),
                    Ordering::Equal => texel[0],
                    Ordering::Greater => (depth - NUDGE).min(depth.next_down()).to_bits(),
                };
            }
        }
        Ok(())
    }

    fn write_and_read(&self, size: wgpu::Extent3d, texels: &[[u32; 4]]) -> Result<Vec<[u32; 4]>> {
        let Reader { device, queue, .. } = self.reader;
        let bytes = Vec::from_iter(texels.iter().flat_map(|texel| texel[0].to_le_bytes()));
        let desc = plain_texture(size, TextureFormat::R32Uint, TextureUsages::TEXTURE_BINDING);
        let values = device.create_texture_with_data(queue, &desc, Default::default(), &bytes);
        let values = values.create_view(&Default::default());
        let resource = wgpu::BindingResource::TextureView(&values);
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[wgpu::BindGroupEntry { binding: 0, resource }],
        });
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let target = device.create_texture(&plain_texture(size, self.format, usage));
        let attachment = wgpu::RenderPassDepthStencilAttachment {
            view: &target.create_view(&Default::default()),
            depth_ops: Some(Default::default()),
            stencil_ops: self.format.has_stencil_aspect().then(Default::default),
        };
        self.reader.submit(|encoder| {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                depth_stencil_attachment: Some(attachment),
                ..Default::default()
            });
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.draw(0..3, 0..1);
        });
        let sample = self.reader.texels(&target, Image::default(), None)?.pop();
        Ok(sample.context("it has no samples")?.padded().collect())
    }
}
