//! Windows, each replayed as a series of offscreen textures.

use std::cell::RefCell;

use apic_record::Readback;
use apic_tools::anyhow::{Context as _, Result};
use apic_tools::{ImageLayout, Layout, PixelFormat};
use wgpu::TextureFormat;

use super::Scene;
use crate::shared;

#[derive(Default)]
pub struct Surface(RefCell<Option<(wgpu::Device, wgpu::SurfaceConfiguration)>>);

pub fn instance_create_surface(_: &mut Scene<'_>, _: u64) -> Result<Surface> {
    Ok(Surface::default())
}

pub fn surface_configure(
    scene: &mut Scene<'_>,
    surface: u64,
    device: &wgpu::Device,
    config: &wgpu::SurfaceConfiguration,
) -> Result<()> {
    // A window refuses an empty size and keeps the configuration that it had.
    if config.width == 0 || config.height == 0 {
        scene.outputs.error("a surface cannot be configured with a width or height of zero");
    } else {
        scene.objects.surface.get(surface)?.0.replace(Some((device.clone(), config.clone())));
    }
    Ok(())
}

pub fn surface_get_current_texture(scene: &mut Scene<'_>, surface: u64) -> Result<wgpu::Texture> {
    Ok(scene.objects.surface.get(surface)?.next_texture(wgpu::TextureUsages::empty())?.1)
}

impl Surface {
    /// A texture for the next frame, which has this usage too, and its device.
    pub(super) fn next_texture(
        &self,
        usage: wgpu::TextureUsages,
    ) -> Result<(wgpu::Device, wgpu::Texture)> {
        let configured = self.0.borrow();
        let (device, config) = configured.as_ref().context("the surface is not configured")?;
        let (label, size, usage) =
            ("<Surface Texture>", [config.width, config.height], config.usage | usage);
        Ok((
            device.clone(),
            flat_texture(device, label, size, config.format, usage, &config.view_formats),
        ))
    }
}

/// A texture of one image, which can be read back.
pub fn flat_texture(
    device: &wgpu::Device,
    label: &str,
    [width, height]: [u32; 2],
    format: TextureFormat,
    usage: wgpu::TextureUsages,
    view_formats: &[TextureFormat],
) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::COPY_SRC,
        view_formats,
        #[cfg(not(wgpu = "30"))]
        texture_binding_view_dimension: None,
    })
}

pub fn queue_read_frame(
    scene: &mut Scene<'_>,
    queue: u64,
    texture: &wgpu::Texture,
    recorded: Readback<'_>,
) -> Result<()> {
    let (pixels, image) = read_frame(scene, queue, texture)?;
    scene.outputs.frame_readback(recorded, &pixels, Layout { image, ..Layout::default() });
    Ok(())
}

pub fn queue_present(scene: &mut Scene<'_>, queue: u64, texture: &wgpu::Texture) -> Result<()> {
    if scene.outputs.wants_frames() {
        let (pixels, image) = read_frame(scene, queue, texture)?;
        let unknown = || format!("a frame in {:?} cannot be saved as a PNG", texture.format());
        scene.outputs.present(&pixels, image.with_context(unknown)?);
    }
    Ok(())
}

fn read_frame(
    scene: &Scene<'_>,
    queue: u64,
    texture: &wgpu::Texture,
) -> Result<(Vec<u8>, Option<ImageLayout>)> {
    let gpu = &scene.objects.queue.get(queue)?.0;
    let pixels = shared::read_texture(&gpu.device, &gpu.queue, texture);
    let pixels = pixels.context("the frame cannot be read back")?;
    Ok((pixels, image_layout(texture.format(), texture.size(), &Default::default())))
}

/// How a copy of this size lays out its first image, for the formats that can be shown.
pub fn image_layout(
    format: TextureFormat,
    size: wgpu::Extent3d,
    layout: &wgpu::TexelCopyBufferLayout,
) -> Option<ImageLayout> {
    let tight = size.width.checked_mul(format.block_copy_size(None)?)?;
    Some(ImageLayout {
        offset: layout.offset,
        width: size.width,
        height: size.height,
        row_pitch: layout.bytes_per_row.unwrap_or(tight),
        format: match format.remove_srgb_suffix() {
            TextureFormat::Rgba8Unorm | TextureFormat::Rgba8Uint => PixelFormat::Rgba8,
            TextureFormat::Bgra8Unorm => PixelFormat::Bgra8,
            TextureFormat::R8Unorm | TextureFormat::R8Uint => PixelFormat::R8,
            TextureFormat::Rg8Unorm | TextureFormat::Rg8Uint => PixelFormat::Rg8,
            TextureFormat::R16Unorm | TextureFormat::Depth16Unorm => PixelFormat::R16,
            TextureFormat::Rg16Unorm => PixelFormat::Rg16,
            TextureFormat::Rgba16Unorm => PixelFormat::Rgba16,
            TextureFormat::Rgb10a2Unorm => PixelFormat::Rgb10a2,
            TextureFormat::R16Float => PixelFormat::R16Float,
            TextureFormat::Rg16Float => PixelFormat::Rg16Float,
            TextureFormat::Rg32Float => PixelFormat::Rg32Float,
            TextureFormat::Rgba16Float => PixelFormat::Rgba16Float,
            TextureFormat::Rgba32Float => PixelFormat::Rgba32Float,
            TextureFormat::R32Float | TextureFormat::Depth32Float => PixelFormat::R32Float,
            _ => return None,
        },
    })
}
