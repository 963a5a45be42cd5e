//! Windows, each replayed as a series of offscreen textures that behave as a window's do.

use std::collections::HashMap;

use apic_record::c::{Library, Signature, with_pointer};
use apic_tools::anyhow::{Result, ensure};
use apic_tools::c::Rebuilt;
use apic_tools::{Outputs, Saved};

use super::read::Reader;
use crate::shared::calls::{self, Call};
use crate::shared::observer::rt::Pointer;
use crate::shared::observer::*;

const COPY_SRC: u64 = WgpuTextureUsage::WGPU_TEXTURE_USAGE_COPY_SRC.0;

/// By a number that stands in for the handle.
#[derive(Default)]
pub struct Surfaces {
    all: HashMap<u64, Surface>,
    made: u64,
    /// Whether a presented texture must stay readable.
    pub saves: bool,
}

#[derive(Default)]
struct Surface {
    configuration: Option<Configuration>,
    /// The frame that the program has acquired, and has neither presented nor released.
    current: Option<WgpuTexture>,
}

/// Its device is kept alive, as a real surface does.
struct Configuration {
    wanted: WgpuSurfaceConfiguration,
    /// As C lays them out.
    view_formats: Vec<u32>,
}

impl Surfaces {
    /// Stands in for a call that has to do with a surface, and gives its result. A texture that it
    /// makes goes to `devices`.
    pub fn call(
        &mut self,
        rebuilt: &Rebuilt,
        call: &Call,
        devices: &mut HashMap<u64, WgpuDevice>,
        outputs: &mut Outputs,
    ) -> Result<Option<Vec<u8>>> {
        match call {
            Call::WgpuInstanceCreateSurface(it) => {
                self.made += 1;
                return Ok(Some(it.returning(WgpuSurface(Pointer::new(self.made)))));
            }
            Call::WgpuSurfaceConfigure(it) => {
                self.surface(it.surface).configure(rebuilt, it.config)?
            }
            Call::WgpuSurfaceGetCurrentTexture(it) => {
                let (surface, mut frame) =
                    (self.surface(it.surface), WgpuSurfaceTexture::default());
                if let Some(configuration) = &surface.configuration {
                    frame.texture = configuration.texture(rebuilt.library, COPY_SRC)?;
                    surface.current = Some(frame.texture);
                    devices.insert(frame.texture.0.address(), configuration.wanted.device);
                }
                // SAFETY: It holds null or a texture that the library has just made.
                unsafe { rebuilt.store(it.surface_texture, &frame) }?;
            }
            Call::WgpuSurfacePresent(it) => {
                let saves = self.saves;
                self.surface(it.surface).present(rebuilt.library, saves, outputs)?;
                return Ok(Some(it.returning(WgpuStatus::WGPU_STATUS_SUCCESS)));
            }
            Call::WgpuSurfaceUnconfigure(it) => _ = self.all.remove(&it.surface.0.address()),
            Call::WgpuSurfaceRelease(it) => {
                if rebuilt.drops() {
                    self.all.remove(&it.surface.0.address());
                }
            }
            Call::WgpuCommandEncoderCopyTextureToBuffer(it) => {
                return self.copy(rebuilt, it.source).map(Some);
            }
            Call::WgpuCommandEncoderCopyTextureToTexture(it) => {
                return self.copy(rebuilt, it.source).map(Some);
            }
            _ => return Ok(None),
        }
        Ok(Some(Vec::new()))
    }

    fn surface(&mut self, handle: WgpuSurface) -> &mut Surface {
        self.all.entry(handle.0.address()).or_default()
    }

    /// The program has released this texture for good.
    pub fn forget(&mut self, texture: WgpuTexture) {
        self.all.values_mut().for_each(|surface| _ = surface.current.take_if(|it| *it == texture));
    }

    /// Makes a copy from a texture. Replay can copy from every frame, so one that the program could
    /// not copy from is swapped for a texture that the library refuses in the same way.
    fn copy(
        &self,
        rebuilt: &Rebuilt,
        pointer: Pointer<WgpuTexelCopyTextureInfo>,
    ) -> Result<Vec<u8>> {
        let mut source = rebuilt.load(pointer)?;
        let surface = self.all.values().find(|it| it.current == Some(source.texture));
        let configuration = surface.and_then(|surface| surface.configuration.as_ref());
        let Some(refusing) = configuration.filter(|it| it.wanted.usage.0 & COPY_SRC == 0) else {
            return rebuilt.forward();
        };
        source.texture = refusing.texture(rebuilt.library, 0)?;
        // SAFETY: The library has just made the texture, and it is released once, after the call.
        unsafe {
            rebuilt.store(pointer, &source)?;
            let result = rebuilt.forward();
            calls::wgpu_texture_release(rebuilt.library, source.texture)?;
            result
        }
    }
}

impl Surface {
    fn configure(
        &mut self,
        rebuilt: &Rebuilt,
        wanted: Pointer<WgpuSurfaceConfiguration>,
    ) -> Result<()> {
        // The library aborts here.
        ensure!(
            self.current.is_none(),
            "a surface's texture must be presented or released before it is configured again"
        );
        let wanted = rebuilt.load(wanted)?;
        let format = |at| rebuilt.load(Pointer::new(wanted.view_formats.address() + 4 * at));
        let view_formats = (0..wanted.view_format_count).map(format).collect::<Result<_>>()?;
        // SAFETY: Replay has checked that this is a live device, or null, which is refused.
        unsafe { calls::wgpu_device_add_ref(rebuilt.library, wanted.device) }?;
        self.configuration = Some(Configuration { wanted, view_formats });
        Ok(())
    }

    /// Ends the current frame. Its texture stays readable only if replay `saves` an object.
    fn present(&mut self, library: &Library, saves: bool, outputs: &mut Outputs) -> Result<()> {
        let Some((texture, it)) = self.current.take().zip(self.configuration.as_ref()) else {
            return Ok(());
        };
        // SAFETY: The configuration keeps the device alive, and `forget` would have taken a texture
        // that was released.
        unsafe {
            if outputs.wants_frames() {
                let Saved { bytes, image, .. } =
                    Reader::new(library, it.wanted.device).texture(texture)?;
                image.into_iter().for_each(|image| outputs.present(&bytes, image));
            }
            if !saves {
                calls::wgpu_texture_destroy(library, texture)?;
            }
        }
        Ok(())
    }
}

impl Configuration {
    /// A texture for a frame, which has this usage too.
    fn texture(&self, library: &Library, usage: u64) -> Result<WgpuTexture> {
        let WgpuSurfaceConfiguration { device, width, height, format, .. } = self.wanted;
        let descriptor = WgpuTextureDescriptor {
            usage: WgpuTextureUsage(self.wanted.usage.0 | usage),
            dimension: WgpuTextureDimension::WGPU_TEXTURE_DIMENSION_2D,
            size: WgpuExtent3D { width, height, depth_or_array_layers: 1 },
            format,
            mip_level_count: 1,
            sample_count: 1,
            view_format_count: self.view_formats.len() as u64,
            view_formats: Pointer::new(self.view_formats.as_ptr() as u64),
            ..Default::default()
        };
        // SAFETY: The device is kept alive, and the descriptor and its formats outlast the call.
        with_pointer(&descriptor, |pointer| unsafe {
            Ok(calls::wgpu_device_create_texture(library, device, pointer)?)
        })
    }
}
