//! What bodies cannot tell the recorder of the device's work, or not quickly enough.

use apic_record::c::capture::Live;
use apic_record::state::DeviceEvent as Event;
use ash::vk::{self, Handle, ImageUsageFlags as Usage};

use super::layer::below;
use super::{Capture, Hook, behind};
use crate::shared::calls::{VkWaitSemaphores, VkWaitSemaphoresKhr};
use crate::shared::library::list;

pub fn before(name: &str) -> Option<Hook> {
    // SAFETY: Each hook takes the arguments of the command that it is for.
    Some(unsafe {
        match name {
            "vkCmdBindPipeline" => |_, call| {
                let [list, point, program] = call.words();
                call.tell(Event::BindsProgram { list, point, program });
            },
            "vkCmdBindDescriptorSets" => |_, call| {
                let [commands, point, _, first, count, sets, offset_count, offsets] = call.words();
                // Only layouts say which set an offset is for, so each counts for all.
                let offsets =
                    if offset_count == 0 { &[0] } else { list(offsets as _, offset_count) };
                for (slot, &set) in (point << 32 | first..).zip(list(sets as _, count)) {
                    for offset in offsets.iter().map(|it: &u32| u64::from(*it)) {
                        call.tell(Event::BindsSet { list: commands, slot, set, offset });
                    }
                }
            },
            "vkCmdCopyBuffer" => |_, call| {
                let [commands, source, resource, count, copies] = call.words();
                for &vk::BufferCopy { src_offset: from, dst_offset: start, size } in
                    list(copies as _, count)
                {
                    call.tell(Event::WillCopy {
                        list: commands,
                        resource,
                        start,
                        size,
                        source,
                        from,
                    });
                }
            },
            _ => return None,
        }
    })
}

pub fn after(name: &str) -> Option<Hook> {
    match name {
        "vkCreateImage" => Some(add_image),
        "vkGetSemaphoreCounterValue" => Some(record_as_wait),
        _ => None,
    }
}

/// Only the driver knows an image's size.
unsafe fn add_image(_: &Capture, call: &Live) {
    let [device, info, _, made] = call.words();
    // SAFETY: The driver has just taken these arguments, and made the image.
    unsafe {
        let (info, image) = (behind::<vk::ImageCreateInfo>(info), *behind::<vk::Image>(made));
        let is_whole = !info.flags.contains(vk::ImageCreateFlags::DISJOINT);
        let measure = |device: &ash::Device, _| device.get_image_memory_requirements(image).size;
        let size = is_whole.then(|| below(device, measure)).flatten().unwrap_or(u64::MAX);
        let is_drawn = info.usage.intersects(Usage::STORAGE | Usage::COLOR_ATTACHMENT);
        let layout = if info.tiling == vk::ImageTiling::LINEAR { is_drawn.into() } else { 2 };
        // That is its name in `memory.api`.
        call.tell(Event::MakesResource { resource: !image.as_raw(), size, layout });
    }
}

/// A replay must get as far as the program saw a semaphore to be, before it goes on.
unsafe fn record_as_wait(_: &Capture, call: &Live) {
    let [device, semaphore, value] = call.words();
    // SAFETY: The call has stored the value. A device has the wait that is named like its query.
    unsafe {
        let (semaphores, values) = ([Handle::from_raw(semaphore)], [*behind(value)]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        let words = [device, &raw const info as u64, u64::MAX];
        match call.name().ends_with("KHR") {
            _ if !call.is_news(semaphore, values[0]) => {}
            true => call.record_words::<VkWaitSemaphoresKhr>(&words),
            false => call.record_words::<VkWaitSemaphores>(&words),
        }
    }
}
