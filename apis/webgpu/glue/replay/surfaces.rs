//! Windows, each replayed as a series of offscreen textures that behave as a window's do.

use std::collections::HashMap;

use apic_record::c::{Library, Pack, with_pointer};
use apic_tools::anyhow::{Result, ensure};
use apic_tools::c::Rebuilt;
use apic_tools::{Outputs, Saved};

use super::call;
use super::read::Reader;
use crate::model::rt::Pointer;
use crate::model::*;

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
    current: Option<u64>,
}

/// Its device is kept alive, as a real surface does.
struct Configuration {
    wanted: WgpuSurfaceConfiguration,
    view_formats: Vec<u32>,
}

impl Surfaces {
    pub fn create(&mut self) -> Vec<u8> {
        self.made += 1;
        (self.made,).pack()
    }

    /// Stands in for a call on a surface. A texture that it makes goes to `devices`.
    pub fn call(
        &mut self,
        rebuilt: &Rebuilt,
        devices: &mut HashMap<u64, u64>,
        outputs: &mut Outputs,
    ) -> Result<Vec<u8>> {
        let (library, (handle, pointer)): (_, (u64, Pointer<()>)) =
            (rebuilt.library, rebuilt.args());
        let surface = self.all.entry(handle).or_default();
        match rebuilt.name() {
            "wgpuSurfaceConfigure" => {
                // The library aborts here.
                ensure!(
                    surface.current.is_none(),
                    "a surface's texture must be presented or released before it is configured again"
                );
                let wanted: WgpuSurfaceConfiguration = rebuilt.load(pointer.cast())?;
                let format =
                    |at| rebuilt.load(Pointer::new(wanted.view_formats.address() + 4 * at));
                let view_formats =
                    (0..wanted.view_format_count).map(format).collect::<Result<_>>()?;
                // SAFETY: Replay has checked that this is a live device, or null, which is refused.
                unsafe { call::<()>(library, "wgpuDeviceAddRef", (wanted.device,)) }?;
                surface.configuration = Some(Configuration { wanted, view_formats });
            }
            "wgpuSurfaceGetCurrentTexture" => {
                let mut frame = WgpuSurfaceTexture::default();
                if let Some(configuration) = &surface.configuration {
                    let texture = configuration.texture(library, COPY_SRC)?;
                    surface.current = Some(texture);
                    devices.insert(texture, configuration.wanted.device.0.address());
                    frame.texture.0 = Pointer::new(texture);
                }
                // SAFETY: It holds null or a texture that the library has just made.
                unsafe { rebuilt.store(pointer.cast(), &frame) }?;
            }
            "wgpuSurfacePresent" => {
                if let Some((texture, it)) =
                    surface.current.take().zip(surface.configuration.as_ref())
                {
                    // SAFETY: The configuration keeps the device alive, and `forget` would have
                    // taken a texture that was released.
                    unsafe {
                        if outputs.wants_frames() {
                            let reader = Reader::new(library, it.wanted.device.0.address());
                            let Saved { bytes, image, .. } = reader.texture(texture)?;
                            image.into_iter().for_each(|image| outputs.present(&bytes, image));
                        }
                        if !self.saves {
                            call::<()>(library, "wgpuTextureDestroy", (texture,))?;
                        }
                    }
                }
            }
            "wgpuSurfaceUnconfigure" => _ = self.all.remove(&handle),
            "wgpuSurfaceRelease" if rebuilt.drops() => _ = self.all.remove(&handle),
            _ => {}
        }
        Ok((WgpuStatus::WGPU_STATUS_SUCCESS,).pack())
    }

    /// The program has released this texture for good.
    pub fn forget(&mut self, texture: u64) {
        self.all.values_mut().for_each(|surface| _ = surface.current.take_if(|it| *it == texture));
    }

    /// Makes a copy from a texture. Replay can copy from every frame, so one that the program could
    /// not copy from is swapped for a texture that the library refuses in the same way.
    pub fn copy(&self, rebuilt: &Rebuilt) -> Result<Vec<u8>> {
        let (_, pointer): (u64, Pointer<WgpuTexelCopyTextureInfo>) = rebuilt.args();
        let mut source = rebuilt.load(pointer)?;
        let surface = self.all.values().find(|it| it.current == Some(source.texture.0.address()));
        let configuration = surface.and_then(|surface| surface.configuration.as_ref());
        let Some(refusing) = configuration.filter(|it| it.wanted.usage.0 & COPY_SRC == 0) else {
            return rebuilt.forward();
        };
        source.texture.0 = Pointer::new(refusing.texture(rebuilt.library, 0)?);
        // SAFETY: The library has just made the texture, and it is released once, after the call.
        unsafe {
            rebuilt.store(pointer, &source)?;
            let result = rebuilt.forward();
            call::<()>(rebuilt.library, "wgpuTextureRelease", (source.texture,)).and(result)
        }
    }
}

impl Configuration {
    /// A texture for a frame, which has this usage too.
    fn texture(&self, library: &Library, usage: u64) -> Result<u64> {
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
            call(library, "wgpuDeviceCreateTexture", (device, pointer))
        })
    }
}
