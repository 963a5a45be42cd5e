//! What bodies cannot tell the recorder of the device's work, or not quickly enough.

use apic_record::c::capture::Live;
use apic_record::state::DeviceEvent as Event;
use ash::vk::{self, Handle, ImageUsageFlags as Usage};

use super::layer::{below, next};
use super::{Capture, Hook, behind};
use crate::shared::calls::{VkGetFenceStatus, VkWaitSemaphores, VkWaitSemaphoresKhr};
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
        "vkWaitForFences" => Some(record_signalled_fences),
        "vkWaitSemaphores" => Some(record_reached_values),
        "vkGetSemaphoreCounterValue" => Some(|_, call| {
            let [device, semaphore, value] = call.words();
            // SAFETY: The call has just stored the value.
            unsafe { record_wait(call, [device, semaphore, *behind(value)]) }
        }),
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

/// A wait for any one of several does not say which, and a replay must wait for the same.
unsafe fn record_signalled_fences(_: &Capture, call: &Live) {
    let [device, count, fences, for_all] = call.words();
    // SAFETY: The driver has just taken these arguments.
    unsafe {
        for &fence in list(fences as *const u64, count).iter().filter(|_| for_all == 0 && count > 1)
        {
            if below(device, |next, _| next.get_fence_status(Handle::from_raw(fence)))
                == Some(Ok(true))
            {
                call.record_words::<VkGetFenceStatus>(&[device, fence]);
            }
        }
    }
}

/// The same for semaphores.
unsafe fn record_reached_values(_: &Capture, call: &Live) {
    type Query = Option<unsafe extern "system" fn(u64, u64, &mut u64) -> vk::Result>;
    let [device, info] = call.words();
    let name = if is_extension(call) {
        c"vkGetSemaphoreCounterValueKHR"
    } else {
        c"vkGetSemaphoreCounterValue"
    };
    // SAFETY: The driver has just taken these arguments, and that is the query's signature.
    unsafe {
        let info = behind::<vk::SemaphoreWaitInfo>(info);
        let is_for_any = !info.flags.is_empty() && info.semaphore_count > 1;
        let Some(query) = is_for_any.then(|| next(device)?.function::<Query>(name)).flatten()
        else {
            return;
        };
        for &semaphore in list(info.p_semaphores.cast(), info.semaphore_count) {
            let mut value = 0;
            if query(device, semaphore, &mut value) == vk::Result::SUCCESS {
                record_wait(call, [device, semaphore, value]);
            }
        }
    }
}

/// A device has the functions of timelines under the names that the program uses.
fn is_extension(call: &Live) -> bool {
    call.name().ends_with("KHR")
}

/// A replay must get as far as the program saw a semaphore to be, before it goes on.
unsafe fn record_wait(call: &Live, [device, semaphore, value]: [u64; 3]) {
    let (semaphores, values) = ([Handle::from_raw(semaphore)], [value]);
    let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
    let words = [device, &raw const info as u64, u64::MAX];
    // SAFETY: Both take these.
    unsafe {
        match is_extension(call) {
            _ if !call.is_news(semaphore, value) => {}
            true => call.record_words::<VkWaitSemaphoresKhr>(&words),
            false => call.record_words::<VkWaitSemaphores>(&words),
        }
    }
}
