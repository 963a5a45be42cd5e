//! Noticing a wait that can never end, as in a trace of a deadlock or one that `reduce` has cut.

use apic_tools::anyhow::ensure;
use ash::vk;

use super::{Hook, behind, forward, items};

pub fn hook(name: &str) -> Option<Hook> {
    // SAFETY: Each hook takes the arguments of the command that it is for.
    Some(unsafe {
        match name {
            "vkCreateFence" => |replay, call, _| {
                let ([_, info, _, made], result) = (call.words(), forward(call)?);
                replay.idle_fences.remove(behind::<u64>(call, made)?);
                if behind::<vk::FenceCreateInfo>(call, info)?.flags.is_empty() {
                    replay.idle_fences.insert(*behind(call, made)?);
                }
                Ok(result)
            },
            "vkResetFences" => |replay, call, _| {
                let [_, count, fences] = call.words();
                replay.idle_fences.extend(&*items(fences as *const u64, count));
                forward(call)
            },
            "vkQueueSubmit" | "vkQueueSubmit2" | "vkQueueBindSparse" => |replay, call, _| {
                replay.idle_fences.remove(&call.words::<4>()[3]);
                forward(call)
            },
            "vkWaitForFences" => |replay, call, _| {
                let [_, count, fences, for_all] = call.words();
                let fences = items(fences as *const u64, count).iter();
                let idle =
                    fences.filter(|fence| replay.idle_fences.contains(*fence)).count() as u64;
                let can_end = idle == 0 || (for_all == 0 && idle < count);
                ensure!(can_end, "vkWaitForFences waits for a fence that no earlier call signals");
                forward(call)
            },
            _ => return None,
        }
    })
}
