//! Queue families: which of this device's stands for each recorded one.

use apic_tools::anyhow::{Context, Result};
use apic_tools::c::Rebuilt;
use ash::vk::{self, Handle, QueueFlags};
use foldhash::HashMap;

use super::{Hook, NO_DEVICE, Replay, behind, forward, items};

/// By recorded family, this device's and how many queues of that were made.
#[derive(Default)]
pub struct Families(HashMap<u32, (u32, u32)>);

/// By command pool and by command buffer, its device and its recorded family. Only devices that
/// number their families in another way have entries.
#[derive(Default)]
pub struct Pools {
    pools: HashMap<u64, (u64, u32)>,
    buffers: HashMap<u64, (u64, u32)>,
}

impl Families {
    /// Rewrites a device's list of queues.
    ///
    /// # Safety
    /// Replay must have built `info`.
    pub unsafe fn fit(
        info: &mut vk::DeviceCreateInfo,
        recorded: &[vk::QueueFamilyProperties],
        here: &[vk::QueueFamilyProperties],
    ) -> Result<Self> {
        // SAFETY: The caller vouches for it.
        let queues = unsafe { items(info.p_queue_create_infos, info.queue_create_info_count) };
        let (mut chosen, mut kept) = (Vec::new(), Vec::<vk::DeviceQueueCreateInfo>::new());
        for queue in &*queues {
            let index = queue.queue_family_index;
            let needs =
                recorded.get(index as usize).context("it names no recorded queue family")?;
            let (family, most) = choose(index, abilities(needs), here).with_context(|| {
                format!("this device has no queue family for {:?}", abilities(needs))
            })?;
            let count = queue.queue_count.min(most);
            let fitted = vk::DeviceQueueCreateInfo {
                queue_family_index: family,
                queue_count: count,
                ..*queue
            };
            match kept
                .iter_mut()
                .find(|it| (it.queue_family_index, it.flags) == (family, queue.flags))
            {
                Some(earlier) if earlier.queue_count < count => *earlier = fitted,
                Some(_) => {}
                None => kept.push(fitted),
            }
            chosen.push((index, (family, count)));
        }
        queues[..kept.len()].copy_from_slice(&kept);
        info.queue_create_info_count = kept.len() as u32;
        Ok(Self(chosen.into_iter().collect()))
    }

    /// Values such as `VK_QUEUE_FAMILY_IGNORED` stay as they are.
    fn family(&self, recorded: u32) -> u32 {
        self.0.get(&recorded).map_or(recorded, |it| it.0)
    }

    fn queue(&self, family: u32, index: u32) -> (u32, u32) {
        self.0
            .get(&family)
            .map_or((family, index), |&(family, count)| (family, index % count.max(1)))
    }

    fn is_unchanged(&self) -> bool {
        self.0.iter().all(|(recorded, here)| *recorded == here.0)
    }

    /// Rewrites the list of the families that share a buffer or an image.
    ///
    /// # Safety
    /// Replay must have built the list.
    pub unsafe fn share(&self, mode: &mut vk::SharingMode, count: &mut u32, list: *const u32) {
        if *mode == vk::SharingMode::CONCURRENT {
            // SAFETY: The caller vouches for it.
            let list = unsafe { items(list, *count) };
            let used = list.iter().filter_map(|recorded| Some(self.0.get(recorded)?.0));
            let used = std::collections::BTreeSet::from_iter(used);
            list.iter_mut().zip(&used).for_each(|(slot, family)| *slot = *family);
            *count = used.len() as u32;
            if used.len() < 2 {
                *mode = vk::SharingMode::EXCLUSIVE;
            }
        }
    }

    /// Rewrites a barrier's two families. Says whether it acquires from what is now its own family,
    /// in which case the barrier that released has changed the layout already.
    fn transfer(&self, own: u32, from: &mut u32, to: &mut u32) -> bool {
        let acquires = *from != *to && *to == own;
        (*from, *to) = (self.family(*from), self.family(*to));
        acquires && *from == *to
    }
}

/// A family that draws or computes can copy too, whether it says so or not.
fn abilities(family: &vk::QueueFamilyProperties) -> QueueFlags {
    let flags = family.queue_flags & (QueueFlags::GRAPHICS | QueueFlags::COMPUTE);
    if flags.is_empty() {
        family.queue_flags & QueueFlags::TRANSFER
    } else {
        flags | QueueFlags::TRANSFER
    }
}

/// The family with the same number if it can do the work, or else the one that can do least else.
fn choose(index: u32, needs: QueueFlags, here: &[vk::QueueFamilyProperties]) -> Option<(u32, u32)> {
    let able = (0..).zip(here).filter(|(_, it)| abilities(it).contains(needs));
    let best = able.min_by_key(|(at, it)| (*at != index, abilities(it).as_raw().count_ones()))?;
    Some((best.0, best.1.queue_count))
}

pub fn hook(name: &str) -> Option<Hook> {
    // SAFETY: Each hook takes the arguments of the command that it is for.
    Some(unsafe {
        match name {
            "vkGetDeviceQueue" => |replay, call, _| {
                let [device, family, index, out] = call.words();
                let (family, index) =
                    replay.gpu(device)?.families.queue(family as u32, index as u32);
                call.set_words(&[device, family.into(), index.into(), out]);
                replay.get_queue(call, family, out)
            },
            "vkGetDeviceQueue2" => |replay, call, _| {
                let [device, info, out] = call.words();
                let info = behind::<vk::DeviceQueueInfo2>(call, info)?;
                (info.queue_family_index, info.queue_index) =
                    replay.gpu(device)?.families.queue(info.queue_family_index, info.queue_index);
                replay.get_queue(call, info.queue_family_index, out)
            },
            "vkCreateCommandPool" => |replay, call, _| {
                let [device, info, _, out] = call.words();
                let family =
                    &mut behind::<vk::CommandPoolCreateInfo>(call, info)?.queue_family_index;
                let (recorded, families) = (*family, &replay.gpu(device)?.families);
                *family = families.family(recorded);
                let (result, is_unchanged) = (forward(call)?, families.is_unchanged());
                if !is_unchanged {
                    replay.pools.pools.insert(*behind(call, out)?, (device, recorded));
                }
                Ok(result)
            },
            "vkAllocateCommandBuffers" => |replay, call, _| {
                let ([_, info, out], result) = (call.words(), forward(call)?);
                let info = behind::<vk::CommandBufferAllocateInfo>(call, info)?;
                if let Some(&owner) = replay.pools.pools.get(&info.command_pool.as_raw()) {
                    let made = items(out as *const u64, info.command_buffer_count).iter();
                    replay.pools.buffers.extend(made.map(|commands| (*commands, owner)));
                }
                Ok(result)
            },
            "vkCmdPipelineBarrier" => |replay, call, _| {
                let [_, _, _, _, _, _, lists @ ..] = call.words::<10>();
                replay.barriers(call, lists)
            },
            "vkCmdWaitEvents" => |replay, call, _| {
                let [_, _, _, _, _, _, _, lists @ ..] = call.words::<11>();
                replay.barriers(call, lists)
            },
            "vkCmdPipelineBarrier2" => |it, call, _| it.dependencies(call, call.words::<2>()[1], 1),
            "vkCmdSetEvent2" => |it, call, _| it.dependencies(call, call.words::<3>()[2], 1),
            "vkCmdWaitEvents2" => |replay, call, _| {
                let [_, count, _, infos] = call.words();
                replay.dependencies(call, infos, count)
            },
            _ => return None,
        }
    })
}

/// Rewrites the barriers of either generation, which have the same names for these fields.
macro_rules! transfer {
    ($families:expr, $own:expr, $buffers:expr, $images:expr) => {
        for it in $buffers {
            $families.transfer(
                $own,
                &mut it.src_queue_family_index,
                &mut it.dst_queue_family_index,
            );
        }
        for it in $images {
            if $families.transfer(
                $own,
                &mut it.src_queue_family_index,
                &mut it.dst_queue_family_index,
            ) {
                it.old_layout = it.new_layout;
            }
        }
    };
}

impl Replay {
    unsafe fn get_queue(&mut self, call: &Rebuilt, family: u32, out: u64) -> Result<vk::Result> {
        let result = forward(call)?;
        // SAFETY: The call has just stored it.
        let queue = (*unsafe { behind(call, out) }?, family);
        let queues = &mut self.gpus.get_mut(&call.words::<1>()[0]).context(NO_DEVICE)?.queues;
        queues.extend((!queues.contains(&queue)).then_some(queue));
        Ok(result)
    }

    /// The families of a command buffer's device, and the recorded one of its own.
    fn owner(&self, call: &Rebuilt) -> Option<(&Families, u32)> {
        let (device, own) = self.pools.buffers.get(&call.words::<1>()[0])?;
        Some((&self.gpus.get(device)?.families, *own))
    }

    /// `lists` has the count and the address of the buffers' barriers, and then of the images'.
    unsafe fn barriers(&self, call: &Rebuilt, lists: [u64; 4]) -> Result<vk::Result> {
        if let Some((families, own)) = self.owner(call) {
            // SAFETY: Those are their declared lengths.
            let (buffers, images) = unsafe {
                let buffers = items(lists[1] as *const vk::BufferMemoryBarrier, lists[0]);
                (buffers, items(lists[3] as *const vk::ImageMemoryBarrier, lists[2]))
            };
            transfer!(families, own, buffers, images);
        }
        forward(call)
    }

    unsafe fn dependencies(&self, call: &Rebuilt, infos: u64, count: u64) -> Result<vk::Result> {
        if let Some((families, own)) = self.owner(call) {
            // SAFETY: Those are their declared lengths.
            unsafe {
                for info in items(infos as *const vk::DependencyInfo, count) {
                    let buffers =
                        items(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count);
                    let images =
                        items(info.p_image_memory_barriers, info.image_memory_barrier_count);
                    transfer!(families, own, buffers, images);
                }
            }
        }
        forward(call)
    }
}
