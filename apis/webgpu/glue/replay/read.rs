//! Reading a buffer or a texture that the program did not.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use apic_record::c::{Library, Missing, with_pointer};
use apic_tools::anyhow::{Context, Result, ensure};
use apic_tools::{ImageLayout, PixelFormat, Saved};

use super::devices::{Message, reports};
use crate::shared::calls;
use crate::shared::observer::rt::Pointer;
use crate::shared::observer::*;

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
    device: WgpuDevice,
}

impl<'a> Reader<'a> {
    /// # Safety
    /// The device must outlive the reader.
    pub unsafe fn new(library: &'a Library, device: WgpuDevice) -> Self {
        Self { library, device }
    }

    /// # Safety
    /// It must be a live buffer of the reader's device.
    pub unsafe fn buffer(&self, buffer: WgpuBuffer) -> Result<Saved> {
        // SAFETY: The handles are alive.
        unsafe {
            let usage = calls::wgpu_buffer_get_usage(self.library, buffer)?;
            // Copies and mappings go in whole words.
            let size = calls::wgpu_buffer_get_size(self.library, buffer)? & !3;
            let bytes = match usage.0 & WgpuBufferUsage::WGPU_BUFFER_USAGE_MAP_READ.0 {
                0 => self.staged(size, |encoder, staging| {
                    let copy = calls::wgpu_command_encoder_copy_buffer_to_buffer;
                    copy(self.library, encoder, buffer, 0, staging, 0, size)
                })?,
                _ => {
                    // The program may have left it mapped. If not, this raises an error of no interest.
                    calls::wgpu_buffer_unmap(self.library, buffer)?;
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
    pub unsafe fn texture(&self, texture: WgpuTexture) -> Result<Saved> {
        // SAFETY: The handles are alive, and the structs outlast the call.
        unsafe {
            let native = calls::wgpu_texture_get_format(self.library, texture)?;
            let format =
                pixel_format(native).with_context(|| format!("no image is made of {native:?}"))?;
            ensure!(
                calls::wgpu_texture_get_sample_count(self.library, texture)? == 1,
                "it is multisampled"
            );
            let (width, height) = (
                calls::wgpu_texture_get_width(self.library, texture)?,
                calls::wgpu_texture_get_height(self.library, texture)?,
            );
            let row_pitch =
                width.saturating_mul(format.size() as u32).next_multiple_of(ROW_ALIGNMENT);
            let bytes =
                self.staged(u64::from(row_pitch) * u64::from(height), |encoder, staging| {
                    let source = WgpuTexelCopyTextureInfo { texture, ..Default::default() };
                    let layout = WgpuTexelCopyBufferLayout {
                        offset: 0,
                        bytes_per_row: row_pitch,
                        rows_per_image: height,
                    };
                    let target = WgpuTexelCopyBufferInfo { layout, buffer: staging };
                    let size = WgpuExtent3D { width, height, depth_or_array_layers: 1 };
                    with_pointer(&source, |source| {
                        with_pointer(&target, |target| {
                            with_pointer(&size, |size| {
                                calls::wgpu_command_encoder_copy_texture_to_buffer(
                                    self.library,
                                    encoder,
                                    source,
                                    target,
                                    size,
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
    fn staged(
        &self,
        size: u64,
        copy: impl FnOnce(WgpuCommandEncoder, WgpuBuffer) -> Result<(), Missing>,
    ) -> Result<Vec<u8>> {
        // SAFETY: The buffer is made here, and released last.
        unsafe {
            let usage = WgpuBufferUsage::WGPU_BUFFER_USAGE_MAP_READ.0
                | WgpuBufferUsage::WGPU_BUFFER_USAGE_COPY_DST.0;
            let descriptor =
                WgpuBufferDescriptor { usage: WgpuBufferUsage(usage), size, ..Default::default() };
            let staging = with_pointer(&descriptor, |it| {
                calls::wgpu_device_create_buffer(self.library, self.device, it)
            })?;
            self.submit(|encoder| copy(encoder, staging))?;
            let bytes = self.mapped(staging, size)?;
            calls::wgpu_buffer_release(self.library, staging)?;
            Ok(bytes)
        }
    }

    fn submit(&self, encode: impl FnOnce(WgpuCommandEncoder) -> Result<(), Missing>) -> Result<()> {
        // SAFETY: Each handle is made here on the live device, and released after its last use.
        unsafe {
            let errors = || reports().errors.clone();
            let earlier = errors().len();
            let encoder =
                calls::wgpu_device_create_command_encoder(self.library, self.device, rt::zero())?;
            encode(encoder)?;
            let commands = calls::wgpu_command_encoder_finish(self.library, encoder, rt::zero())?;
            // Submitting after an error would abort.
            ensure!(errors().len() == earlier, "{}", errors().pop().unwrap_or_default().trim_end());
            let queue = calls::wgpu_device_get_queue(self.library, self.device)?;
            with_pointer(&commands, |commands| {
                calls::wgpu_queue_submit(self.library, queue, 1, commands)
            })?;
            calls::wgpu_queue_release(self.library, queue)?;
            calls::wgpu_command_buffer_release(self.library, commands)?;
            Ok(calls::wgpu_command_encoder_release(self.library, encoder)?)
        }
    }

    /// # Safety
    /// It must be a live buffer of the reader's device.
    unsafe fn mapped(&self, buffer: WgpuBuffer, size: u64) -> Result<Vec<u8>> {
        // SAFETY: The callback has the right signature, and the library has mapped the bytes
        // that are read.
        unsafe {
            static STATUS: AtomicU32 = AtomicU32::new(0);
            extern "C" fn on_mapped(status: u32, _: Message, _: usize, _: usize) {
                STATUS.store(status, SeqCst);
            }
            let callback = Pointer::new(on_mapped as *const () as u64);
            let info = WgpuBufferMapCallbackInfo { callback, ..Default::default() };
            let mode = WgpuMapMode::WGPU_MAP_MODE_READ;
            calls::wgpu_buffer_map_async(self.library, buffer, mode, 0, size, info)?;
            calls::wgpu_device_poll(self.library, self.device, 1, rt::zero())?;
            let is_mapped =
                STATUS.swap(0, SeqCst) == WgpuMapAsyncStatus::WGPU_MAP_ASYNC_STATUS_SUCCESS.0;
            ensure!(is_mapped, "its contents cannot be mapped");
            let data = calls::wgpu_buffer_get_const_mapped_range(self.library, buffer, 0, size)?;
            let bytes =
                std::slice::from_raw_parts(data.address() as *const u8, size as usize).to_vec();
            calls::wgpu_buffer_unmap(self.library, buffer)?;
            Ok(bytes)
        }
    }
}
