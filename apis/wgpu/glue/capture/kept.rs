//! Real objects, each with what the layer must remember to stand in for it.

use std::collections::BTreeSet;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard};

pub use apic_record::lock;

use super::{DeviceKey, LayoutCache};
use crate::shared::Submissions;

/// An object that the backend shares but the public API changes or uses up.
///
/// The program's own handle is never shared while that happens, so the lock is never contended.
#[derive(Debug)]
pub struct Locked<T>(Mutex<Option<T>>);

impl<T> Locked<T> {
    pub fn new(real: T) -> Self {
        Self(Mutex::new(Some(real)))
    }

    pub fn lock(&self) -> impl DerefMut<Target = T> {
        Present(lock(&self.0))
    }

    pub fn take(&self) -> T {
        lock(&self.0).take().unwrap_or_else(|| used_up())
    }
}

struct Present<'a, T>(MutexGuard<'a, Option<T>>);

impl<T> Deref for Present<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().unwrap_or_else(|| used_up())
    }
}

impl<T> DerefMut for Present<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().unwrap_or_else(|| used_up())
    }
}

fn used_up() -> ! {
    unreachable!("the call that uses an object up also takes the program's handle to it")
}

/// The devices that have been destroyed or lost. Any thread's poll may free their buffers.
pub static GONE_DEVICES: Mutex<BTreeSet<DeviceKey>> = Mutex::new(BTreeSet::new());

#[derive(Debug)]
pub struct Device {
    /// wgpu 31 hands the queue out again, and handles are equal only if they share a wrapper.
    #[cfg(not(wgpu = "30"))]
    pub queue: wgpu::custom::DispatchQueue,
    pub _layouts: LayoutCache,
    pub real: wgpu::Device,
    /// Other values for the same device. See [`Self::maker_of`].
    #[cfg(not(wgpu = "30"))]
    pub aliases: Vec<std::sync::OnceLock<Option<wgpu::Device>>>,
    /// Set only when results are kept, to ask whether a window's frames can be copied.
    pub adapter: Option<wgpu::Adapter>,
    /// The open error scopes of all threads, by the number that the program's guard holds.
    pub scopes: Mutex<Vec<(u32, Scope)>>,
    pub submissions: Arc<Mutex<Submissions>>,
}

impl Device {
    /// The value through which to create a buffer.
    ///
    /// Dropping a buffer of wgpu 31 scans all others made through the same `Device` value. The
    /// program's own device already does that once, so the real buffers are spread over many.
    #[cfg(not(wgpu = "30"))]
    pub fn maker_of(&self, buffer: u64) -> &wgpu::Device {
        let alias = &self.aliases[buffer as usize % self.aliases.len()];
        let alias = alias.get_or_init(|| self.real.as_core().map(wgpu::Device::from_core));
        alias.as_ref().unwrap_or(&self.real)
    }

    #[cfg(wgpu = "30")]
    pub fn maker_of(&self, _: u64) -> &wgpu::Device {
        &self.real
    }
}

#[derive(Debug)]
pub struct Scope(pub wgpu::ErrorScopeGuard);

// SAFETY: the program's own guard is not `Send`, and only that guard pops this one, so it is
// used and dropped on the thread that made it.
unsafe impl Send for Scope {}

#[derive(Debug)]
pub struct Queue {
    pub real: wgpu::Queue,
    pub submissions: Arc<Mutex<Submissions>>,
}

pub type QueueWriteBuffer = Locked<wgpu::QueueWriteBufferView>;

#[derive(Debug)]
pub struct Buffer {
    pub real: wgpu::Buffer,
    /// Whether the last request to map it was for reading. The backend is not told this later.
    pub is_for_reading: AtomicBool,
    /// The real buffer again, for its views to watch. It is locked while one is opened, as two
    /// threads could otherwise be seen to overlap.
    #[cfg(wgpu = "30")]
    pub opener: std::sync::OnceLock<Arc<Mutex<wgpu::Buffer>>>,
}

#[derive(Debug)]
pub struct Texture {
    pub real: wgpu::Texture,
    /// For a frame that was given `COPY_SRC` only to be read back, its device.
    pub readable_by: Option<wgpu::Device>,
}

impl Texture {
    /// A texture without the added usage, so that copying from it fails as it would unrecorded.
    pub fn as_configured(&self) -> Option<wgpu::Texture> {
        Some(self.readable_by.as_ref()?.create_texture(&wgpu::TextureDescriptor {
            label: Some("<Surface Texture>"),
            size: self.real.size(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: self.real.format(),
            usage: self.configured_usage(),
            view_formats: &[],
            #[cfg(not(wgpu = "30"))]
            texture_binding_view_dimension: None,
        }))
    }

    pub fn configured_usage(&self) -> wgpu::TextureUsages {
        let mut usage = self.real.usage();
        if self.readable_by.is_some() {
            usage -= wgpu::TextureUsages::COPY_SRC;
        }
        usage
    }
}

impl From<wgpu::Texture> for Texture {
    fn from(real: wgpu::Texture) -> Self {
        Self { real, readable_by: None }
    }
}

#[derive(Debug)]
pub struct Surface {
    pub real: wgpu::Surface<'static>,
    /// Set while its frames are read back.
    pub copying: Mutex<Option<FrameCopying>>,
}

#[derive(Clone, Debug)]
pub struct FrameCopying {
    pub device: wgpu::Device,
    /// Whether the program did not ask for `COPY_SRC` itself.
    pub is_added: bool,
}

macro_rules! deref_to_real {
    ($($kept:ty => $real:ty),*) => {$(
        impl Deref for $kept {
            type Target = $real;

            #[inline]
            fn deref(&self) -> &$real {
                &self.real
            }
        }
    )*};
}

deref_to_real!(
    Device => wgpu::Device,
    Queue => wgpu::Queue,
    Buffer => wgpu::Buffer,
    Texture => wgpu::Texture,
    Surface => wgpu::Surface<'static>
);
