//! Windows, and the frames that are presented to them.

use std::sync::Mutex;

use wgpu::custom::*;
use wgpu::{CurrentSurfaceTexture as Current, SurfaceStatus, TextureUsages};

use super::super::*;
use crate::calls;
use crate::glue::{FrameCopying, Subject, lock};

type Acquired = (Option<DispatchTexture>, SurfaceStatus, DispatchSurfaceOutputDetail);

impl SurfaceInterface for Surface {
    surface_methods!();

    fn configure(&self, device: &DispatchDevice, config: &wgpu::SurfaceConfiguration) {
        let device = device.wrapper();
        calls::surface_configure(*self.tag, device.id(), config);
        let mut config = config.clone();
        let copying = device.real.adapter.as_ref().and_then(|adapter| {
            if !self.real.get_capabilities(adapter).usages.contains(TextureUsages::COPY_SRC) {
                self.tag
                    .recorder
                    .mark_incomplete("this window's frames cannot be read, so none is kept");
                return None;
            }
            let is_added = !config.usage.contains(TextureUsages::COPY_SRC);
            config.usage |= TextureUsages::COPY_SRC;
            Some(FrameCopying { device: device.real().clone(), is_added })
        });
        *lock(&self.real.copying) = copying;
        self.real.configure(device.real(), &config);
    }

    #[cfg(wgpu = "30")]
    fn get_current_texture(&self) -> Acquired {
        self.acquire()
    }

    #[cfg(not(wgpu = "30"))]
    fn get_current_texture(&self, _: Option<wgpu::TextureDescriptor<'static>>) -> Acquired {
        self.acquire()
    }
}

impl Surface {
    fn acquire(&self) -> Acquired {
        let tag = calls::surface_get_current_texture(*self.tag);
        let (real, status) = match self.real.get_current_texture() {
            Current::Success(real) => (Some(real), SurfaceStatus::Good),
            Current::Suboptimal(real) => (Some(real), SurfaceStatus::Suboptimal),
            Current::Timeout => (None, SurfaceStatus::Timeout),
            Current::Occluded => (None, SurfaceStatus::Occluded),
            Current::Outdated => (None, SurfaceStatus::Outdated),
            Current::Lost => (None, SurfaceStatus::Lost),
            Current::Validation => (None, SurfaceStatus::Validation),
        };
        let (subject, copying) = (*tag, lock(&self.real.copying).clone());
        let readable_by = copying.as_ref().filter(|it| it.is_added).map(|it| it.device.clone());
        let texture = (real.as_ref()).map(|real| {
            Texture::wrap(tag, glue::Texture { real: real.texture.clone(), readable_by })
        });
        let frame = Frame { texture: subject, real: Mutex::new(real), copying };
        (texture, status, DispatchSurfaceOutputDetail::custom(frame))
    }
}

impl TextureInterface for Texture {
    texture_methods!();

    #[cfg(not(wgpu = "30"))]
    fn usage(&self) -> TextureUsages {
        self.real.configured_usage()
    }
}

/// A window's texture, from when it is acquired until it is presented or discarded.
#[derive(Debug)]
pub struct Frame {
    texture: Subject,
    real: Mutex<Option<wgpu::SurfaceTexture>>,
    copying: Option<FrameCopying>,
}

impl Frame {
    /// Records the presentation, and gives up the real texture for it.
    pub fn take_to_present(
        frame: &DispatchSurfaceOutputDetail,
        queue: &Queue,
    ) -> Option<wgpu::SurfaceTexture> {
        let frame: &Self = frame.as_custom().unwrap_or_else(|| glue::foreign("SurfaceTexture"));
        let real = frame.take()?;
        if let Some(copying) = frame.copying.as_ref().filter(|_| queue.tag.recorder.is_recording())
        {
            match shared::read_texture(&copying.device, queue.real(), &real.texture) {
                Some(pixels) => calls::queue_read_frame(*queue.tag, frame.texture.id(), &pixels),
                None => queue.tag.recorder.mark_incomplete("a presented frame could not be read"),
            }
        }
        queue.tag.recorder.attach_time();
        calls::queue_present(*queue.tag, frame.texture.id());
        Some(real)
    }

    fn take(&self) -> Option<wgpu::SurfaceTexture> {
        lock(&self.real).take()
    }

    fn discard(&self) {
        if let Some(_real) = self.take() {
            calls::texture_discard(self.texture);
        }
    }
}

// Dropping the real texture discards or releases it, by the same rule that chose the method.
impl SurfaceOutputDetailInterface for Frame {
    fn texture_discard(&self) {
        self.discard();
    }

    fn texture_release(&self) {
        self.discard();
    }
}
