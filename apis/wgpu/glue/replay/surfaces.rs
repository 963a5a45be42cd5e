//! Windows, each replayed as a series of offscreen textures that behave as a window's do.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use apic_record::Readback;
use apic_tools::anyhow::{Context as _, Result};
use apic_tools::{ImageLayout, PixelFormat, Trace};
use wgpu::wgc::present::{ConfigureSurfaceError, SurfaceError};
use wgpu::{TextureFormat, TextureUsages};

use super::Scene;
use super::contents::plain_texture;
use crate::calls::by_glue;
use crate::shared;

#[derive(Default)]
pub struct Surface(Rc<RefCell<Window>>);

#[derive(Default)]
struct Window {
    /// The last one that was accepted.
    configuration: Option<(wgpu::Device, wgpu::SurfaceConfiguration)>,
    /// In wgpu 30, a window that is configured while a frame is out loses its configuration.
    is_unconfigured: bool,
    /// The frame that has been neither presented nor discarded.
    acquired: Option<wgpu::Texture>,
}

/// The frames that the program holds.
pub struct Frames {
    windows: HashMap<wgpu::Texture, Rc<RefCell<Window>>>,
    /// The recorder kept their pixels, and so let the program copy from them too.
    are_kept: bool,
}

impl Frames {
    pub fn of(trace: &Trace) -> Result<Self> {
        let mut are_kept = false;
        if trace.has_presents() {
            trace.each_call_of(&[by_glue::QUEUE_READ_FRAME], |_| {
                are_kept = true;
                Ok(())
            })?;
        }
        Ok(Self { windows: HashMap::new(), are_kept })
    }

    pub fn has_any(&self) -> bool {
        !self.windows.is_empty()
    }

    /// Lets the window of a dropped frame give another. Older traces hold no `discard` before that.
    pub fn forget(&mut self, texture: &wgpu::Texture) {
        if let Some(window) = self.windows.remove(texture) {
            window.borrow_mut().acquired.take_if(|acquired| acquired == texture);
        }
    }
}

/// Raises the error as wgpu words it.
fn raise(scene: &mut Scene<'_>, function: &str, error: impl std::fmt::Display) {
    let message =
        format_args!("Validation Error\n\nCaused by:\n  In Surface::{function}\n    {error}\n");
    scene.outputs.error(message);
}

pub fn instance_create_surface(_: &mut Scene<'_>, _: u64) -> Result<Surface> {
    Ok(Surface::default())
}

pub fn surface_configure(
    scene: &mut Scene<'_>,
    surface: u64,
    device: &wgpu::Device,
    config: &wgpu::SurfaceConfiguration,
) -> Result<()> {
    let mut window = scene.objects.surface.get(surface)?.0.borrow_mut();
    let (width, height, format) = (config.width, config.height, config.format);
    let max_texture_dimension_2d = device.limits().max_texture_dimension_2d;
    let is_foreign =
        |view: &&TextureFormat| view.remove_srgb_suffix() != format.remove_srgb_suffix();
    let error = if let Some(view) = config.view_formats.iter().find(is_foreign) {
        ConfigureSurfaceError::InvalidViewFormat(*view, format)
    } else if width.max(height) > max_texture_dimension_2d {
        ConfigureSurfaceError::TooLarge { width, height, max_texture_dimension_2d }
    } else if width == 0 || height == 0 {
        ConfigureSurfaceError::ZeroArea
    } else if cfg!(wgpu = "30") && window.acquired.take().is_some() {
        window.is_unconfigured = true;
        ConfigureSurfaceError::PreviousOutputExists
    } else {
        window.acquired.take().inspect(|acquired| acquired.destroy());
        (window.configuration, window.is_unconfigured) =
            (Some((device.clone(), config.clone())), false);
        return Ok(());
    };
    raise(scene, "configure", error);
    Ok(())
}

/// Gives a texture even where a window gives an error, since the trace goes on to drop one.
pub fn surface_get_current_texture(scene: &mut Scene<'_>, surface: u64) -> Result<wgpu::Texture> {
    let surface = scene.objects.surface.get(surface)?;
    let (_, texture) = surface.next_texture(TextureUsages::empty())?;
    let mut window = surface.0.borrow_mut();
    if window.is_unconfigured {
        raise(scene, "get_current_texture_view", SurfaceError::NotConfigured);
    } else if window.acquired.is_some() {
        raise(scene, "get_current_texture_view", SurfaceError::AlreadyAcquired);
    } else {
        window.acquired = Some(texture.clone());
        scene.session.frames.windows.insert(texture.clone(), surface.0.clone());
    }
    Ok(texture)
}

pub fn texture_discard(scene: &mut Scene<'_>, texture: u64) -> Result<()> {
    let texture = scene.objects.texture.get(texture)?;
    release(scene, texture, "discard_texture");
    Ok(())
}

/// A frame cannot be used once its window has it back.
fn release(scene: &mut Scene<'_>, texture: &wgpu::Texture, function: &str) {
    // A frame that is to be saved has no window.
    let Some(window) = scene.session.frames.windows.remove(texture) else { return };
    let mut window = window.borrow_mut();
    match window.acquired.take() {
        Some(acquired) => acquired.destroy(),
        None if window.is_unconfigured => raise(scene, function, SurfaceError::NotConfigured),
        None => raise(scene, function, SurfaceError::NothingToPresent),
    }
}

/// Replay can copy from every frame. If the program could not copy from this one, has `copy` encode
/// the same copy from a texture that wgpu refuses in the same way.
pub fn refuse_copy(
    scene: &mut Scene<'_>,
    encoder: u64,
    source: &wgpu::TexelCopyTextureInfo<'_>,
    copy: impl FnOnce(&mut wgpu::CommandEncoder, wgpu::TexelCopyTextureInfo<'_>),
) -> Result<()> {
    let Frames { windows, are_kept } = &scene.session.frames;
    if let Some(window) = windows.get(source.texture).filter(|_| !are_kept)
        && let Some((device, config)) = &window.borrow().configuration
        && !config.usage.contains(TextureUsages::COPY_SRC)
    {
        let texture = &frame_texture(device, config, config.usage);
        let encoder = scene.encoders.command_encoder.get_mut(encoder)?;
        copy(encoder, wgpu::TexelCopyTextureInfo { texture, ..*source });
    }
    Ok(())
}

impl Surface {
    /// A texture for the next frame, which can be read and has this usage too, and its device.
    pub(super) fn next_texture(
        &self,
        usage: TextureUsages,
    ) -> Result<(wgpu::Device, wgpu::Texture)> {
        let window = self.0.borrow();
        let (device, config) =
            window.configuration.as_ref().context("the surface is not configured")?;
        let usage = config.usage | usage | TextureUsages::COPY_SRC;
        Ok((device.clone(), frame_texture(device, config, usage)))
    }
}

fn frame_texture(
    device: &wgpu::Device,
    config: &wgpu::SurfaceConfiguration,
    usage: TextureUsages,
) -> wgpu::Texture {
    let (width, height) = (config.width, config.height);
    let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some("<Surface Texture>"),
        view_formats: &config.view_formats,
        ..plain_texture(size, config.format, usage)
    })
}

pub fn queue_read_frame(
    scene: &mut Scene<'_>,
    queue: u64,
    texture: &wgpu::Texture,
    recorded: Readback<'_>,
) -> Result<()> {
    let (pixels, image) = read_frame(scene, queue, texture)?;
    scene.outputs.frame_readback(recorded, &pixels, image);
    Ok(())
}

pub fn queue_present(scene: &mut Scene<'_>, queue: u64, texture: &wgpu::Texture) -> Result<()> {
    if scene.outputs.wants_frames() {
        let (pixels, image) = read_frame(scene, queue, texture)?;
        let unknown = || format!("a frame in {:?} cannot be saved as a PNG", texture.format());
        scene.outputs.present(&pixels, image.with_context(unknown)?);
    }
    release(scene, texture, "present");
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
        is_bottom_up: false,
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
