//! Waiting for work whose shaders store to mapped memory, before the program goes on.
//!
//! A shader may leave parts of its buffer alone, and the program may write there meanwhile. Nothing
//! would then tell whose bytes are whose.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use apic_record::c::capture::{Live, Work};
use ash::vk::{self, Handle};

use super::layer::below;
use super::{Capture, Hook, lock};
use crate::shared::calls::VkQueueWaitIdle;

/// In nanoseconds. Slow work may be waiting for the program, so each such wait shortens the next.
static PATIENCE: AtomicU64 = AtomicU64::new(PATIENCES[1]);
const PATIENCES: [u64; 2] = [20_000_000, 2_000_000_000];

/// The recorder's own fences, oldest first, each with its device and its queue.
static FENCES: Mutex<Vec<(vk::Device, u64, vk::Fence)>> = Mutex::new(Vec::new());

pub fn after(name: &str) -> Option<Hook> {
    match name {
        "vkQueueSubmit" | "vkQueueSubmit2" => Some(finish_stores::<true>),
        "vkSignalSemaphore" => Some(finish_stores::<false>),
        _ => None,
    }
}

unsafe fn finish_stores<const IS_SUBMISSION: bool>(_: &Capture, call: &Live) {
    let [own] = call.words();
    // SAFETY: The program has not returned from its call, so it leaves that queue alone.
    let finish = |device: &ash::Device, _| unsafe {
        let mut all = lock(&FENCES);
        if IS_SUBMISSION
            && call.work(own) != Work::Plain
            && let Ok(fence) = device.create_fence(&Default::default(), None)
            && device.queue_submit(Handle::from_raw(own), &[], fence).is_ok()
        {
            all.push((device.handle(), own, fence));
        }
        let is_spent = |&mut (owner, queue, fence): &mut _| {
            let is_needed = owner != device.handle() || call.work(queue) != Work::Plain;
            !is_needed && device.get_fence_status(fence) == Ok(true)
        };
        all.extract_if(.., is_spent).for_each(|it| device.destroy_fence(it.2, None));
        let is_due =
            |it: &&(_, u64, _)| it.0 == device.handle() && call.work(it.1) == Work::Contested;
        let latest: BTreeMap<_, _> = all.iter().filter(is_due).map(|it| (it.1, it.2)).collect();
        // Another thread must not destroy those meanwhile.
        let due = Vec::from_iter(all.extract_if(.., |it| latest.get(&it.1) == Some(&it.2)));
        drop(all);
        // No other thread may submit between a wait and its record. On this queue, none can.
        if due.iter().all(|it| it.1 == own) {
            apic_record::give_up_turn();
        }
        for entry @ (_, queue, fence) in due {
            let patience = PATIENCE.load(Relaxed);
            let has_ended = device.wait_for_fences(&[fence], true, patience).is_ok();
            let next = if has_ended { patience * 2 } else { patience / 10 };
            PATIENCE.store(next.clamp(PATIENCES[0], PATIENCES[1]), Relaxed);
            lock(&FENCES).push(entry);
            has_ended.then(|| call.record_words::<VkQueueWaitIdle>(&[queue]));
        }
    };
    // SAFETY: The driver has just taken this queue or device.
    unsafe { below(own, finish) };
}

/// # Safety
/// The device must be about to be destroyed.
pub unsafe fn forget(device: &ash::Device) {
    for (_, _, fence) in lock(&FENCES).extract_if(.., |it| it.0 == device.handle()) {
        // SAFETY: All of the program's work has ended, and nothing else comes before the fence.
        unsafe {
            let _ = device.wait_for_fences(&[fence], true, PATIENCES[1]);
            device.destroy_fence(fence, None);
        }
    }
}
