//! Reading a buffer or a texture that the program did not.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use apic_record::c::{Library, with_pointer};
use apic_tools::anyhow::{Context, Result, ensure};
use apic_tools::{ImageLayout, PixelFormat, Saved};

use super::call;
use super::devices::{Message, reports};
use crate::model::rt::{Pointer, Value};
use crate::model::*;

/// What the rows of a copy to a buffer must be a multiple of.
const ROW_ALIGNMENT: u32 = 256;

pub fn pixel_format(format: WgpuTextureFormat) -> Option<PixelFormat> {
    let name = format!("{format:?}");
    let name = name.trim_matches('"').strip_prefix("WGPUTextureFormat_")?;
    Some(match name.trim_end_matches("Srgb").trim_end_matches("Unorm").trim_end_matches("Uint") {
        "R8" | "Stencil8" => PixelFormat::R8,
        "RG8" => PixelFormat::Rg8,
        "RGBA8" => PixelFormat::Rgba8,
        "BGRA8" => PixelFormat::Bgra8,
        "R16" | "Depth16" => PixelFormat::R16,
        "RG16" => PixelFormat::Rg16,
        "RGBA16" => PixelFormat::Rgba16,
        "R16Float" => PixelFormat::R16Float,
        "RG16Float" => PixelFormat::Rg16Float,
        "RGBA16Float" => PixelFormat::Rgba16Float,
        "R32Float" | "Depth32Float" => PixelFormat::R32Float,
        "RG32Float" => PixelFormat::Rg32Float,
        "RGBA32Float" => PixelFormat::Rgba32Float,
        "RGB10A2" => PixelFormat::Rgb10a2,
        _ => return None,
    })
}

pub struct Reader<'a> {
    library: &'a Library,
    /// It is alive.
    device: u64,
}

impl<'a> Reader<'a> {
    /// # Safety
    /// The device must outlive the reader.
    pub unsafe fn new(library: &'a Library, device: u64) -> Self {
        Self { library, device }
    }

    /// # Safety
    /// The function must take just this live handle, and give an `R`.
    unsafe fn get<R: Value>(&self, name: &str, handle: u64) -> Result<R> {
        // SAFETY: The caller vouches for that.
        unsafe { call(self.library, name, (handle,)) }
    }

    /// # Safety
    /// It must be a live buffer of the reader's device.
    pub unsafe fn buffer(&self, buffer: u64) -> Result<Saved> {
        // SAFETY: The signatures are the description's, and the handles are alive.
        unsafe {
            let usage: WgpuBufferUsage = self.get("wgpuBufferGetUsage", buffer)?;
            // Copies and mappings go in whole words.
            let size = self.get::<u64>("wgpuBufferGetSize", buffer)? & !3;
            let bytes = match usage.0 & WgpuBufferUsage::WGPU_BUFFER_USAGE_MAP_READ.0 {
                0 => self.staged(size, |encoder, staging| {
                    let copy = (encoder, buffer, 0_u64, staging, 0_u64, size);
                    call(self.library, "wgpuCommandEncoderCopyBufferToBuffer", copy)
                })?,
                _ => {
                    // The program may have left it mapped. If not, this raises an error of no interest.
                    self.get::<()>("wgpuBufferUnmap", buffer)?;
                    reports().errors.clear();
                    self.submit(|_| Ok(()))?;
                    self.mapped(buffer, size)?
                }
            };
            Ok(Saved { bytes, ..Saved::default() })
        }
    }

    /// The first layer of the largest mip level.
    ///
    /// # Safety
    /// It must be a live texture of the reader's device.
    pub unsafe fn texture(&self, texture: u64) -> Result<Saved> {
        // SAFETY: The signatures are the description's, the handles are alive, and the structs
        // outlast the call.
        unsafe {
            let native = self.get("wgpuTextureGetFormat", texture)?;
            let format =
                pixel_format(native).with_context(|| format!("no image is made of {native:?}"))?;
            ensure!(
                self.get::<u32>("wgpuTextureGetSampleCount", texture)? == 1,
                "it is multisampled"
            );
            let (width, height): (u32, u32) = (
                self.get("wgpuTextureGetWidth", texture)?,
                self.get("wgpuTextureGetHeight", texture)?,
            );
            let row_pitch =
                width.saturating_mul(format.size() as u32).next_multiple_of(ROW_ALIGNMENT);
            let bytes =
                self.staged(u64::from(row_pitch) * u64::from(height), |encoder, staging| {
                    let source = WgpuTexelCopyTextureInfo {
                        texture: WgpuTexture(Pointer::new(texture)),
                        ..Default::default()
                    };
                    let layout = WgpuTexelCopyBufferLayout {
                        offset: 0,
                        bytes_per_row: row_pitch,
                        rows_per_image: height,
                    };
                    let target = WgpuTexelCopyBufferInfo {
                        layout,
                        buffer: WgpuBuffer(Pointer::new(staging)),
                    };
                    let size = WgpuExtent3D { width, height, depth_or_array_layers: 1 };
                    with_pointer(&source, |source| {
                        with_pointer(&target, |target| {
                            with_pointer(&size, |size| {
                                call(
                                    self.library,
                                    "wgpuCommandEncoderCopyTextureToBuffer",
                                    (encoder, source, target, size),
                                )
                            })
                        })
                    })
                })?;
            Ok(Saved {
                texels: None,
                bytes,
                image: Some(ImageLayout {
                    offset: 0,
                    width,
                    height,
                    row_pitch,
                    format,
                    is_bottom_up: false,
                }),
            })
        }
    }

    /// The bytes that `copy`, given an encoder and a buffer, leaves in that buffer.
    fn staged(&self, size: u64, copy: impl FnOnce(u64, u64) -> Result<()>) -> Result<Vec<u8>> {
        // SAFETY: The buffer is made here, and released last.
        unsafe {
            let usage = WgpuBufferUsage::WGPU_BUFFER_USAGE_MAP_READ.0
                | WgpuBufferUsage::WGPU_BUFFER_USAGE_COPY_DST.0;
            let descriptor =
                WgpuBufferDescriptor { usage: WgpuBufferUsage(usage), size, ..Default::default() };
            let staging = with_pointer(&descriptor, |it| {
                call(self.library, "wgpuDeviceCreateBuffer", (self.device, it))
            })?;
            self.submit(|encoder| copy(encoder, staging))?;
            let bytes = self.mapped(staging, size)?;
            self.get("wgpuBufferRelease", staging).map(|()| bytes)
        }
    }

    fn submit(&self, encode: impl FnOnce(u64) -> Result<()>) -> Result<()> {
        // SAFETY: Each handle is made here on the live device, and released after its last use.
        unsafe {
            let errors = || reports().errors.clone();
            let earlier = errors().len();
            let encoder: u64 =
                call(self.library, "wgpuDeviceCreateCommandEncoder", (self.device, 0_u64))?;
            encode(encoder)?;
            let commands: u64 = call(self.library, "wgpuCommandEncoderFinish", (encoder, 0_u64))?;
            // Submitting after an error would abort.
            ensure!(errors().len() == earlier, "{}", errors().pop().unwrap_or_default().trim_end());
            let queue: u64 = self.get("wgpuDeviceGetQueue", self.device)?;
            with_pointer(&commands, |commands| {
                call::<()>(self.library, "wgpuQueueSubmit", (queue, 1_u64, commands))
            })?;
            self.get::<()>("wgpuQueueRelease", queue)?;
            self.get::<()>("wgpuCommandBufferRelease", commands)?;
            self.get("wgpuCommandEncoderRelease", encoder)
        }
    }

    /// # Safety
    /// It must be a live buffer of the reader's device.
    unsafe fn mapped(&self, buffer: u64, size: u64) -> Result<Vec<u8>> {
        // SAFETY: The callback has the right signature, and the library has mapped the bytes
        // that are read.
        unsafe {
            static STATUS: AtomicU32 = AtomicU32::new(0);
            extern "C" fn on_mapped(status: u32, _: Message, _: usize, _: usize) {
                STATUS.store(status, SeqCst);
            }
            let callback = Pointer::new(on_mapped as *const () as u64);
            let info = WgpuBufferMapCallbackInfo { callback, ..Default::default() };
            let request = (buffer, WgpuMapMode::WGPU_MAP_MODE_READ, 0_u64, size, info);
            call::<WgpuFuture>(self.library, "wgpuBufferMapAsync", request)?;
            call::<u32>(self.library, "wgpuDevicePoll", (self.device, 1_u32, 0_u64))?;
            let is_mapped =
                STATUS.swap(0, SeqCst) == WgpuMapAsyncStatus::WGPU_MAP_ASYNC_STATUS_SUCCESS.0;
            ensure!(is_mapped, "its contents cannot be mapped");
            let address: u64 =
                call(self.library, "wgpuBufferGetConstMappedRange", (buffer, 0_u64, size))?;
            let bytes = std::slice::from_raw_parts(address as *const u8, size as usize).to_vec();
            self.get("wgpuBufferUnmap", buffer).map(|()| bytes)
        }
    }
}
