//! Surfaces and swapchains without a window: plain images, which a present can read.

use apic_tools::anyhow::{Context, Result};
use apic_tools::c::Rebuilt;
use apic_tools::{ImageLayout, Outputs, PixelFormat};
use ash::vk::{self, Handle};
use foldhash::HashMap;

use super::devices::Gpu;
use super::{Hook, Replay, behind, items, link};
use crate::shared::library::list;

/// No swapchain has more images.
const MAX_IMAGES: u32 = 64;

#[derive(Default)]
pub struct Windows {
    swapchains: HashMap<u64, Swapchain>,
    /// How many surfaces and swapchains have been made up.
    made_up: u64,
}

#[derive(Default)]
struct Swapchain {
    device: u64,
    info: vk::ImageCreateInfo<'static>,
    images: Vec<vk::Image>,
    /// By index, the images that the program has made to stand for those.
    bound: HashMap<u32, vk::Image>,
    memory: Vec<vk::DeviceMemory>,
}

pub fn hook(name: &str) -> Option<Hook> {
    // SAFETY: Each hook takes the arguments of the command that it is for.
    Some(unsafe {
        match name {
            _ if name.starts_with("vkCreate") && name.contains("Surface") => {
                |replay, call, _| replay.make_up(call).map(|_| vk::Result::SUCCESS)
            }
            "vkCreateSwapchain" => |replay, call, _| {
                let [device, info] = call.words();
                let (info, handle) = (image_info(behind(call, info)?), replay.make_up(call)?);
                let swapchain = Swapchain { device, info, ..Default::default() };
                replay.windows.swapchains.insert(handle, swapchain);
                Ok(vk::Result::SUCCESS)
            },
            "vkDestroySwapchain" => |replay, call, _| {
                let [device, swapchain] = call.words();
                let swapchain = replay.windows.swapchains.remove(&swapchain).unwrap_or_default();
                let device = &replay.gpu(device)?.device;
                // A present's work may still use them, which a real swapchain waits for too.
                device.device_wait_idle()?;
                swapchain.images.iter().for_each(|image| device.destroy_image(*image, None));
                swapchain.memory.iter().for_each(|memory| device.free_memory(*memory, None));
                Ok(vk::Result::SUCCESS)
            },
            "vkGetSwapchainImages" => |replay, call, _| replay.list_images(call),
            "vkAcquireNextImage" => |replay, call, _| {
                let [device, _, _, semaphore, fence] = call.words();
                replay.idle_fences.remove(&fence);
                replay.gpu(device)?.signal(Handle::from_raw(semaphore), Handle::from_raw(fence))
            },
            "vkAcquireNextImage2" => |replay, call, _| {
                let [device, info] = call.words();
                let info = behind::<vk::AcquireNextImageInfoKHR>(call, info)?;
                replay.idle_fences.remove(&info.fence.as_raw());
                replay.gpu(device)?.signal(info.semaphore, info.fence)
            },
            "vkQueuePresent" => |replay, call, outputs| replay.present(call, outputs),
            _ => return None,
        }
    })
}

impl Replay {
    /// Gives a call that makes a surface or a swapchain a handle that no driver will see.
    unsafe fn make_up(&mut self, call: &Rebuilt) -> Result<u64> {
        self.windows.made_up += 1;
        // SAFETY: Each such command has the place for it last.
        *unsafe { behind(call, call.words::<4>()[3]) }? = self.windows.made_up;
        Ok(self.windows.made_up)
    }

    /// Gives as many images as the program had room for.
    unsafe fn list_images(&mut self, call: &Rebuilt) -> Result<vk::Result> {
        let [_, id, count, out] = call.words();
        let swapchain = self.windows.swapchains.get_mut(&id).context(NO_SWAPCHAIN)?;
        let gpu = self.gpus.get(&swapchain.device).context(NO_SWAPCHAIN)?;
        // SAFETY: The device is alive, and replay has made that much room.
        unsafe {
            let count = behind::<u32>(call, count)?;
            *count = MAX_IMAGES.min(*count);
            for (position, slot) in items(out as *const vk::Image, *count).iter_mut().enumerate() {
                if position == swapchain.images.len() {
                    let image = gpu.device.create_image(&swapchain.info, None)?;
                    gpu.device.bind_image_memory(image, swapchain.memory_for(gpu, image)?, 0)?;
                    swapchain.images.push(image);
                }
                *slot = swapchain.images[position];
            }
        }
        Ok(vk::Result::SUCCESS)
    }

    /// Gives memory of its own to an image that the program binds to a swapchain's.
    pub(super) unsafe fn bind_to_swapchain(
        &mut self,
        info: &mut vk::BindImageMemoryInfo,
    ) -> Result<()> {
        // SAFETY: Replay has built the chain, and the image is alive.
        unsafe {
            let place = link::<vk::BindImageMemorySwapchainInfoKHR>(info.p_next);
            let Some(place) = place.map(|it| *it).filter(|it| !it.swapchain.is_null()) else {
                return Ok(());
            };
            let swapchain =
                self.windows.swapchains.get_mut(&place.swapchain.as_raw()).context(NO_SWAPCHAIN)?;
            let gpu = self.gpus.get(&swapchain.device).context(NO_SWAPCHAIN)?;
            (info.p_next, info.memory) = (std::ptr::null(), swapchain.memory_for(gpu, info.image)?);
            swapchain.bound.insert(place.image_index, info.image);
        }
        Ok(())
    }

    unsafe fn present(&self, call: &Rebuilt, outputs: &mut Outputs) -> Result<vk::Result> {
        let [queue, info] = call.words::<2>();
        let mut queues =
            self.gpus.values().flat_map(|gpu| gpu.queues.iter().map(move |it| (gpu, *it)));
        let (gpu, queue) =
            queues.find(|(_, it)| it.0.as_raw() == queue).context("its queue is unknown")?;
        // SAFETY: That is its parameter, whose lengths replay has checked.
        unsafe {
            let info = behind::<vk::PresentInfoKHR>(call, info)?;
            let awaited = list(info.p_wait_semaphores, info.wait_semaphore_count);
            let stages = vec![vk::PipelineStageFlags::ALL_COMMANDS; awaited.len()];
            let work =
                vk::SubmitInfo::default().wait_semaphores(awaited).wait_dst_stage_mask(&stages);
            gpu.device.queue_submit(queue.0, &[work], vk::Fence::null())?;
            let count = info.swapchain_count;
            let shown =
                list(info.p_swapchains, count).iter().zip(list(info.p_image_indices, count));
            for (swapchain, &index) in shown.take(usize::from(outputs.wants_frames())) {
                let swapchain =
                    self.windows.swapchains.get(&swapchain.as_raw()).context(NO_SWAPCHAIN)?;
                let image = swapchain.bound.get(&index).or(swapchain.images.get(index as usize));
                let image = image.context("it has no such image")?;
                if let Some(layout) = layout(&swapchain.info) {
                    outputs.present(&gpu.read(queue, *image, layout)?, layout);
                }
            }
        }
        Ok(vk::Result::SUCCESS)
    }
}

impl Swapchain {
    unsafe fn memory_for(&mut self, gpu: &Gpu, image: vk::Image) -> Result<vk::DeviceMemory> {
        // SAFETY: The image is alive, and the memory is freed with the swapchain.
        let memory = unsafe {
            let needs = gpu.device.get_image_memory_requirements(image);
            gpu.allocate(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?
        };
        self.memory.push(memory);
        Ok(memory)
    }
}

const NO_SWAPCHAIN: &str = "its swapchain was never created";

fn image_info(wanted: &vk::SwapchainCreateInfoKHR) -> vk::ImageCreateInfo<'static> {
    let mut flags = vk::ImageCreateFlags::empty();
    if wanted.flags.contains(vk::SwapchainCreateFlagsKHR::MUTABLE_FORMAT) {
        flags = vk::ImageCreateFlags::MUTABLE_FORMAT | vk::ImageCreateFlags::EXTENDED_USAGE;
    }
    vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(vk::ImageType::TYPE_2D)
        .format(wanted.image_format)
        .extent(wanted.image_extent.into())
        .mip_levels(1)
        .array_layers(wanted.image_array_layers)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(wanted.image_usage | vk::ImageUsageFlags::TRANSFER_SRC)
}

fn layout(info: &vk::ImageCreateInfo) -> Option<ImageLayout> {
    let format = match info.format {
        vk::Format::B8G8R8A8_UNORM | vk::Format::B8G8R8A8_SRGB => PixelFormat::Bgra8,
        vk::Format::R8G8B8A8_UNORM | vk::Format::R8G8B8A8_SRGB => PixelFormat::Rgba8,
        vk::Format::A2B10G10R10_UNORM_PACK32 => PixelFormat::Rgb10a2,
        vk::Format::R16G16B16A16_SFLOAT => PixelFormat::Rgba16Float,
        _ => return None,
    };
    let vk::Extent3D { width, height, .. } = info.extent;
    let row_pitch = width.checked_mul(format.size() as u32)?;
    Some(ImageLayout { offset: 0, width, height, row_pitch, format, is_bottom_up: false })
}

impl Gpu {
    /// Later calls name the recorded image, so to acquire one is only to signal that it is ready.
    unsafe fn signal(&self, semaphore: vk::Semaphore, fence: vk::Fence) -> Result<vk::Result> {
        let signalled = Vec::from_iter(Some(semaphore).filter(|it| !it.is_null()));
        let (queue, _) = *self.queues.first().context("the program has asked for no queue yet")?;
        let work = vk::SubmitInfo::default().signal_semaphores(&signalled);
        // SAFETY: The caller vouches for both.
        unsafe { self.device.queue_submit(queue, &[work], fence) }?;
        Ok(vk::Result::SUCCESS)
    }

    /// The pixels of an image that is being presented.
    unsafe fn read(
        &self,
        (queue, family): (vk::Queue, u32),
        image: vk::Image,
        layout: ImageLayout,
    ) -> Result<Vec<u8>> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};
        let (device, size) = (&self.device, u64::from(layout.row_pitch) * u64::from(layout.height));
        // SAFETY: Each object is made here, and destroyed once the queue is done with it.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size).usage(Usage::TRANSFER_DST);
            let buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let memory = self.allocate(needs, Memory::HOST_VISIBLE | Memory::HOST_COHERENT)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            let pool = device.create_command_pool(&info, None)?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?;
            self.encode_copy(commands[0], image, buffer, layout)?;
            let done = device.create_fence(&Default::default(), None)?;
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                done,
            )?;
            device.wait_for_fences(&[done], true, u64::MAX)?;
            let start = device.map_memory(memory, 0, size, Default::default())?;
            let pixels = std::slice::from_raw_parts(start.cast::<u8>(), size as usize).to_vec();
            device.destroy_fence(done, None);
            device.destroy_command_pool(pool, None);
            device.destroy_buffer(buffer, None);
            device.free_memory(memory, None);
            Ok(pixels)
        }
    }

    unsafe fn encode_copy(
        &self,
        commands: vk::CommandBuffer,
        image: vk::Image,
        buffer: vk::Buffer,
        ImageLayout { width, height, .. }: ImageLayout,
    ) -> Result<()> {
        use vk::{AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
        let colour = vk::ImageAspectFlags::COLOR;
        let whole =
            vk::ImageSubresourceRange::default().aspect_mask(colour).level_count(1).layer_count(1);
        let first = vk::ImageSubresourceLayers::default().aspect_mask(colour).layer_count(1);
        let region = vk::BufferImageCopy::default()
            .image_subresource(first)
            .image_extent(vk::Extent3D { width, height, depth: 1 });
        // SAFETY: The command buffer is new, and a presented image has that layout.
        unsafe {
            let change = |from, to| {
                let (written, read) = (Access::MEMORY_WRITE, Access::MEMORY_READ);
                let memory =
                    vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(read);
                let barrier = vk::ImageMemoryBarrier::default()
                    .src_access_mask(written)
                    .dst_access_mask(read)
                    .old_layout(from)
                    .new_layout(to)
                    .image(image)
                    .subresource_range(whole);
                let (before, after) = (Stage::ALL_COMMANDS, Stage::ALL_COMMANDS | Stage::HOST);
                let flags = Default::default();
                self.device.cmd_pipeline_barrier(
                    commands,
                    before,
                    after,
                    flags,
                    &[memory],
                    &[],
                    &[barrier],
                );
            };
            let source = Layout::TRANSFER_SRC_OPTIMAL;
            self.device.begin_command_buffer(commands, &Default::default())?;
            change(Layout::PRESENT_SRC_KHR, source);
            self.device.cmd_copy_image_to_buffer(commands, image, source, buffer, &[region]);
            change(source, Layout::PRESENT_SRC_KHR);
            Ok(self.device.end_command_buffer(commands)?)
        }
    }
}
