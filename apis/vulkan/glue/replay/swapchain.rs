//! Surfaces and swapchains without a window: plain images, which a present can read.

use apic_tools::anyhow::{Context, Result};
use apic_tools::c::Rebuilt;
use apic_tools::{ImageLayout, Outputs, PixelFormat};
use ash::vk::{self, Handle};

use super::{Gpu, Replay, behind, bytes, list};

/// No swapchain has more images.
const MAX_IMAGES: u32 = 64;

pub struct Swapchain {
    device: u64,
    info: vk::ImageCreateInfo<'static>,
    images: Vec<(vk::Image, vk::DeviceMemory)>,
}

impl Replay {
    /// # Safety
    /// The call must be one of those that `windows.api` gives to glue.
    pub(super) unsafe fn window(&mut self, call: &Rebuilt) -> Result<Vec<u8>> {
        let [owner, second, third, out] = call.words::<4>();
        // SAFETY: Each arm takes the arguments of the command that it names.
        unsafe {
            match call.name() {
                "vkDestroySwapchainKHR" => {
                    let images = self.swapchains.remove(&second).map(|it| it.images);
                    let device = &self.gpu(owner)?.device;
                    // A present's work may still use them, which a real swapchain waits for too.
                    device.device_wait_idle()?;
                    for (image, memory) in images.into_iter().flatten() {
                        device.destroy_image(image, None);
                        device.free_memory(memory, None);
                    }
                }
                "vkGetSwapchainImagesKHR" => {
                    self.list_images(call, second, behind(call, third)?, out)?
                }
                name => {
                    self.made_up += 1;
                    *behind::<u64>(call, out)? = self.made_up;
                    if name == "vkCreateSwapchainKHR" {
                        let info = image_info(behind::<vk::SwapchainCreateInfoKHR>(call, second)?);
                        let swapchain = Swapchain { device: owner, info, images: Vec::new() };
                        self.swapchains.insert(self.made_up, swapchain);
                    }
                }
            }
        }
        Ok(bytes(vk::Result::SUCCESS))
    }

    unsafe fn list_images(
        &mut self,
        call: &Rebuilt,
        id: u64,
        count: &mut u32,
        out: u64,
    ) -> Result<()> {
        let swapchain = self.swapchains.get_mut(&id).context(NO_SWAPCHAIN)?;
        let gpu = self.gpus.get(&swapchain.device).context(NO_SWAPCHAIN)?;
        let recorded = self.recorded.number(call.index).unwrap_or(0);
        *count = recorded.min(MAX_IMAGES.into()) as u32;
        for position in (0..*count as usize).filter(|_| out != 0) {
            // SAFETY: The device is alive, and `behind` checks the room.
            unsafe {
                if position == swapchain.images.len() {
                    let image = gpu.device.create_image(&swapchain.info, None)?;
                    let needs = gpu.device.get_image_memory_requirements(image);
                    let memory = gpu.allocate(needs, vk::MemoryPropertyFlags::empty())?;
                    gpu.device.bind_image_memory(image, memory, 0)?;
                    swapchain.images.push((image, memory));
                }
                *behind::<vk::Image>(call, out + 8 * position as u64)? =
                    swapchain.images[position].0;
            }
        }
        Ok(())
    }

    /// Later calls name the recorded image, so all that is left is to signal that it is ready.
    pub(super) unsafe fn acquire(&self, call: &Rebuilt, recorded: vk::Result) -> Result<Vec<u8>> {
        if ![vk::Result::SUCCESS, vk::Result::SUBOPTIMAL_KHR].contains(&recorded) {
            return Ok(bytes(recorded));
        }
        let [device, info, _, semaphore, fence] = call.words::<5>();
        let gpu = self.gpu(device)?;
        // SAFETY: These are the parameters of each.
        unsafe {
            let (semaphore, fence) = match call.name() {
                "vkAcquireNextImageKHR" => (Handle::from_raw(semaphore), Handle::from_raw(fence)),
                _ => behind::<vk::AcquireNextImageInfoKHR>(call, info)
                    .map(|it| (it.semaphore, it.fence))?,
            };
            let signalled = Vec::from_iter(Some(semaphore).filter(|it| !it.is_null()));
            let (queue, _) =
                *gpu.queues.first().context("the program has asked for no queue yet")?;
            let work = vk::SubmitInfo::default().signal_semaphores(&signalled);
            gpu.device.queue_submit(queue, &[work], fence)?;
        }
        Ok(bytes(recorded))
    }

    pub(super) unsafe fn present(&self, call: &Rebuilt, outputs: &mut Outputs) -> Result<Vec<u8>> {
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
                let swapchain = self.swapchains.get(&swapchain.as_raw()).context(NO_SWAPCHAIN)?;
                let (image, _) =
                    swapchain.images.get(index as usize).context("it has no such image")?;
                if let Some(layout) = layout(&swapchain.info) {
                    outputs.present(&gpu.read(queue, *image, layout)?, layout);
                }
            }
        }
        Ok(bytes(vk::Result::SUCCESS))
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
    unsafe fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let mut types = (0..).zip(self.memory.memory_types_as_slice());
        let fitting = types.find(|(at, it)| {
            needs.memory_type_bits >> at & 1 == 1 && it.property_flags.contains(flags)
        });
        let (index, _) = fitting.context("this device has no memory for a window's image")?;
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        // SAFETY: The device is alive.
        Ok(unsafe { self.device.allocate_memory(&info, None) }?)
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
