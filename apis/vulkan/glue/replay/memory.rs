//! Device memory: choosing its type, making room for what needs more here, and mapped bytes.

use std::ops::Range;

use apic_tools::anyhow::{Context, Result, ensure};
use apic_tools::c::Rebuilt;
use ash::vk::{self, Handle, MemoryPropertyFlags as Flags};
use foldhash::HashMap;

use super::devices::Gpu;
use super::{Hook, NO_DEVICE, Replay, behind, forward, items, link};
use crate::shared::library::{clear, memory_flags};

#[derive(Default)]
pub struct Memory {
    allocations: HashMap<u64, Allocation>,
    /// Only those of devices that are not the recorded ones.
    resources: HashMap<Name, Resource>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Buffer(vk::Buffer),
    Image(vk::Image),
}

struct Resource {
    /// How many of its bytes the program may use through a mapping, if that is not its whole size.
    size: Option<u64>,
    /// Its size is the driver's own business, so it may not fit where the program put it.
    is_opaque: bool,
    /// The memory in which the program put it, if it has an allocation of its own here.
    left: Option<u64>,
}

struct Allocation {
    block: Block,
    /// Those of its recorded type.
    flags: Flags,
    /// What does not fit in it on this device, with the bytes that the program can map of each.
    moved: HashMap<Name, (Range<u64>, Block)>,
}

struct Block {
    device: u64,
    memory: vk::DeviceMemory,
    size: u64,
    type_index: u32,
    /// It is mapped when it is first written or compared.
    address: Option<*mut u8>,
}

pub fn hook(name: &str) -> Option<Hook> {
    // SAFETY: Each hook takes the arguments of the command that it is for.
    Some(unsafe {
        match name {
            "vkAllocateMemory" => |replay, call, _| replay.allocate(call),
            "vkFreeMemory" => |replay, call, _| {
                let [device, memory] = call.words();
                let moved = replay.memory.allocations.remove(&memory).map(|it| it.moved);
                for (_, (_, block)) in moved.into_iter().flatten() {
                    replay.gpu(device)?.device.free_memory(block.memory, None);
                }
                forward(call)
            },
            "writeMemory" => {
                |it, call, _| it.transfer(call, |data, mapped| mapped.copy_from_slice(data))
            }
            "readMemory" => {
                |it, call, _| it.transfer(call, |data, mapped| data.copy_from_slice(mapped))
            }
            "vkCreateBuffer" => |replay, call, _| {
                let info = behind::<vk::BufferCreateInfo>(call, call.words::<2>()[1])?;
                let sharing = (
                    &mut info.sharing_mode,
                    &mut info.queue_family_index_count,
                    info.p_queue_family_indices,
                );
                let buffer = Resource { size: Some(info.size), is_opaque: false, left: None };
                replay.create(call, sharing, |made| Name::Buffer(Handle::from_raw(made)), buffer)
            },
            "vkCreateImage" => |replay, call, _| {
                let info = behind::<vk::ImageCreateInfo>(call, call.words::<2>()[1])?;
                if let Some(shown) = link::<vk::ImageSwapchainCreateInfoKHR>(info.p_next) {
                    (*shown).swapchain = Default::default();
                    info.usage |= vk::ImageUsageFlags::TRANSFER_SRC;
                }
                let is_opaque = info.tiling != vk::ImageTiling::LINEAR
                    && !info.flags.contains(vk::ImageCreateFlags::ALIAS);
                let sharing = (
                    &mut info.sharing_mode,
                    &mut info.queue_family_index_count,
                    info.p_queue_family_indices,
                );
                let image = Resource { size: is_opaque.then_some(0), is_opaque, left: None };
                replay.create(call, sharing, |made| Name::Image(Handle::from_raw(made)), image)
            },
            "vkDestroyBuffer" => {
                |it, call, _| it.destroy(call, Name::Buffer(Handle::from_raw(call.words::<2>()[1])))
            }
            "vkDestroyImage" => {
                |it, call, _| it.destroy(call, Name::Image(Handle::from_raw(call.words::<2>()[1])))
            }
            "vkBindBufferMemory" => {
                |it, call, _| it.bind(call, |raw| Name::Buffer(Handle::from_raw(raw)))
            }
            "vkBindImageMemory" => {
                |it, call, _| it.bind(call, |raw| Name::Image(Handle::from_raw(raw)))
            }
            "vkBindBufferMemory2" => |replay, call, _| {
                let [_, count, infos] = call.words();
                for it in items(infos as *const vk::BindBufferMemoryInfo, count) {
                    replay.place(Name::Buffer(it.buffer), &mut it.memory, &mut it.memory_offset)?;
                }
                forward(call)
            },
            "vkBindImageMemory2" => |replay, call, _| {
                let [_, count, infos] = call.words();
                // The planes of a disjoint image stay where they are.
                let is_whole = |it: &&mut vk::BindImageMemoryInfo| {
                    link::<vk::BindImagePlaneMemoryInfo>(it.p_next).is_none()
                };
                for it in items(infos as *const vk::BindImageMemoryInfo, count)
                    .iter_mut()
                    .filter(is_whole)
                {
                    replay.bind_to_swapchain(it)?;
                    replay.place(Name::Image(it.image), &mut it.memory, &mut it.memory_offset)?;
                }
                forward(call)
            },
            _ => return None,
        }
    })
}

impl Gpu {
    /// The type among `allowed` that is most like one with these flags.
    /// If it must be mapped, it is coherent.
    fn memory_type(&self, flags: Flags, allowed: u32, favourite: u32) -> Result<u32> {
        let is_mapped = flags.contains(Flags::HOST_VISIBLE);
        let needs =
            if is_mapped { Flags::HOST_VISIBLE | Flags::HOST_COHERENT } else { Flags::empty() };
        let types = (0..).zip(self.heaps.properties.memory_types_as_slice());
        let able =
            types.filter(|(at, it)| allowed >> at & 1 == 1 && it.property_flags.contains(needs));
        // Small heaps often have the types that are both local and mappable.
        let distance = |(at, it): &(u32, &vk::MemoryType)| {
            let heap = self
                .heaps
                .properties
                .memory_heaps
                .get(it.heap_index as usize)
                .map_or(0, |it| it.size);
            let is_small = !self.is_same && heap < 1 << 30;
            (
                is_small,
                (it.property_flags ^ (flags | needs)).as_raw().count_ones(),
                *at != favourite,
            )
        };
        let best = able.min_by_key(distance).map(|(index, _)| index);
        best.with_context(|| format!("this device has no memory for it that is {needs:?}"))
    }

    /// # Safety
    /// The caller must free the memory before the device ends.
    pub unsafe fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: Flags,
    ) -> Result<vk::DeviceMemory> {
        let index = self.memory_type(flags, needs.memory_type_bits, 0)?;
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        // SAFETY: The device is alive.
        Ok(unsafe { self.device.allocate_memory(&info, None) }?)
    }
}

impl Replay {
    unsafe fn allocate(&mut self, call: &Rebuilt) -> Result<vk::Result> {
        let [device, info, _, out] = call.words();
        let gpu = self.gpu(device)?;
        // SAFETY: These are its parameters.
        unsafe {
            let info = behind::<vk::MemoryAllocateInfo>(call, info)?;
            let (size, recorded) = (info.allocation_size, info.memory_type_index);
            let flags = memory_flags(&gpu.recorded_memory, recorded);
            info.memory_type_index = gpu.memory_type(flags, u32::MAX, recorded)?;
            // Such memory must have just the size that this driver wants.
            if let Some(only) =
                link::<vk::MemoryDedicatedAllocateInfo>(info.p_next).filter(|_| !gpu.is_same)
            {
                ((*only).image, (*only).buffer) = Default::default();
            }
            forward(call)?.result().with_context(|| format!("this device refuses {size} bytes"))?;
            let memory = *behind(call, out)?;
            if flags.contains(Flags::HOST_VISIBLE) {
                clear(&gpu.device, &gpu.heaps, memory, size);
            }
            let block =
                Block { device, memory, size, type_index: info.memory_type_index, address: None };
            let allocation = Allocation { block, flags, moved: HashMap::default() };
            self.memory.allocations.insert(memory.as_raw(), allocation);
        }
        Ok(vk::Result::SUCCESS)
    }

    unsafe fn create(
        &mut self,
        call: &Rebuilt,
        (mode, count, families): (&mut vk::SharingMode, &mut u32, *const u32),
        name: impl Fn(u64) -> Name,
        resource: Resource,
    ) -> Result<vk::Result> {
        let [device, _, _, out] = call.words();
        let gpu = self.gpu(device)?;
        // SAFETY: Both commands take these.
        unsafe {
            gpu.families.share(mode, count, families);
            let result = forward(call)?;
            if !gpu.is_same {
                self.memory.resources.insert(name(*behind(call, out)?), resource);
            }
            Ok(result)
        }
    }

    unsafe fn destroy(&mut self, call: &Rebuilt, name: Name) -> Result<vk::Result> {
        let result = forward(call)?;
        if let Some(left) = self.memory.resources.remove(&name).and_then(|it| it.left)
            && let Some(allocation) = self.memory.allocations.get_mut(&left)
            && let Some((_, block)) = allocation.moved.remove(&name)
        {
            // SAFETY: Its only resource is gone.
            unsafe { self.gpu(block.device)?.device.free_memory(block.memory, None) };
        }
        Ok(result)
    }

    unsafe fn bind(
        &mut self,
        call: &mut Rebuilt,
        name: impl Fn(u64) -> Name,
    ) -> Result<vk::Result> {
        let [device, resource, memory, mut offset] = call.words();
        let mut memory = Handle::from_raw(memory);
        // SAFETY: Both commands take these.
        unsafe {
            self.place(name(resource), &mut memory, &mut offset)?;
            call.set_words(&[device, resource, memory.as_raw(), offset]);
        }
        forward(call)
    }

    /// Gives a resource memory of its own, unless it is sure to fit where the program put it.
    unsafe fn place(
        &mut self,
        name: Name,
        memory: &mut vk::DeviceMemory,
        offset: &mut u64,
    ) -> Result<()> {
        let Memory { allocations, resources } = &mut self.memory;
        let Some((resource, allocation)) =
            resources.get_mut(&name).zip(allocations.get_mut(&memory.as_raw()))
        else {
            return Ok(());
        };
        let Block { device, size, type_index, .. } = allocation.block;
        let gpu = self.gpus.get(&device).context(NO_DEVICE)?;
        // SAFETY: The resource is alive, and the new memory is freed with it.
        unsafe {
            let needs = match name {
                Name::Buffer(buffer) => gpu.device.get_buffer_memory_requirements(buffer),
                Name::Image(image) => gpu.device.get_image_memory_requirements(image),
            };
            let fits = needs.memory_type_bits >> type_index & 1 == 1
                && offset.is_multiple_of(needs.alignment)
                && offset.saturating_add(needs.size) <= size;
            if fits && !resource.is_opaque {
                return Ok(());
            }
            let flags = if resource.is_opaque { Flags::DEVICE_LOCAL } else { allocation.flags };
            let own = gpu.allocate(needs, flags)?;
            let mut block =
                Block { device, memory: own, size: needs.size, type_index, address: None };
            let end = offset.saturating_add(resource.size.unwrap_or(needs.size)).min(size);
            let range = end.min(*offset)..end;
            if flags.contains(Flags::HOST_VISIBLE) {
                clear(&gpu.device, &gpu.heaps, own, needs.size);
                let earlier = allocation.block.bytes(gpu, range.clone())?;
                block.bytes(gpu, 0..earlier.len() as u64)?.copy_from_slice(earlier);
            }
            allocation.moved.insert(name, (range, block));
            (resource.left, *memory, *offset) = (Some(memory.as_raw()), own, 0);
        }
        Ok(())
    }

    /// Shows `copy` a call's data beside the mapped bytes that it stands for, wherever they lie.
    unsafe fn transfer(
        &mut self,
        call: &Rebuilt,
        copy: impl Fn(&mut [u8], &mut [u8]),
    ) -> Result<vk::Result> {
        let [memory, start, size, data] = call.words();
        let allocation =
            self.memory.allocations.get_mut(&memory).context("its memory was never allocated")?;
        ensure!(allocation.flags.contains(Flags::HOST_VISIBLE), "its memory cannot be mapped");
        let gpu = self.gpus.get(&allocation.block.device).context(NO_DEVICE)?;
        call.check_within(data, size)?;
        // SAFETY: That is the call's memory, and the blocks are alive.
        unsafe {
            let (data, end) = (items(data as *const u8, size), start.saturating_add(size));
            copy(data, allocation.block.bytes(gpu, start..end)?);
            for (range, block) in allocation.moved.values_mut() {
                let (first, last) = (range.start.max(start), range.end.min(end));
                if first < last {
                    let part = &mut data[(first - start) as usize..(last - start) as usize];
                    copy(part, block.bytes(gpu, first - range.start..last - range.start)?);
                }
            }
        }
        Ok(vk::Result::SUCCESS)
    }
}

impl Block {
    /// # Safety
    /// The memory must be alive, and of a type that can be mapped.
    unsafe fn bytes<'m>(&mut self, gpu: &Gpu, range: Range<u64>) -> Result<&'m mut [u8]> {
        ensure!(range.end <= self.size, "it reaches beyond the {} bytes of its memory", self.size);
        // SAFETY: The caller vouches for the memory, all of which is mapped.
        unsafe {
            let map = || gpu.device.map_memory(self.memory, 0, vk::WHOLE_SIZE, Default::default());
            let address = self.address.map_or_else(|| map().map(<*mut _>::cast), Ok)?;
            self.address = Some(address);
            Ok(items(address.add(range.start as usize), range.end - range.start))
        }
    }
}
