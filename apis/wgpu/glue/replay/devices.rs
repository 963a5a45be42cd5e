//! Devices and queues: what they are granted, the errors that they raise, and waiting for them.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use apic_record::lock;
use apic_tools::anyhow::{Context as _, Result};
use apic_tools::{Loss, Outputs};

use super::Scene;
use super::grant::grant;
use crate::shared::{self, Submissions};

/// Replay waits for the GPU once it is this many submissions ahead. A window or a callback may have
/// held the program back in the same way, and the trace does not show that.
const MOST_AHEAD: u64 = 16;

/// A device and its queue. The queue's handle keeps both, as frames are read through it.
pub struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    submissions: RefCell<Submissions>,
}

pub struct Device(pub Rc<Gpu>);

pub struct Queue(pub Rc<Gpu>);

impl Deref for Device {
    type Target = wgpu::Device;

    fn deref(&self) -> &wgpu::Device {
        &self.0.device
    }
}

impl Deref for Queue {
    type Target = wgpu::Queue;

    fn deref(&self) -> &wgpu::Queue {
        &self.0.queue
    }
}

impl Gpu {
    /// Waits for all submissions but the last `later`.
    fn wait(&self, later: u64) -> Result<()> {
        let submission_index = self.submissions.borrow().followed_by(later).filter(|_| later > 0);
        match self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None }) {
            // That submission failed, so wgpu has no such index. Wait for all that it has.
            Err(wgpu::PollError::WrongSubmissionIndex(..)) => self.wait(0),
            waited => Ok(waited.map(drop)?),
        }
    }
}

/// The errors and losses that wgpu has raised since the last call was reported.
#[derive(Clone, Default)]
pub struct Errors(Arc<(AtomicBool, Mutex<Vec<Raised>>)>);

enum Raised {
    Error(String),
    Loss(Loss),
}

impl Errors {
    /// Takes all that this device raises.
    fn listen_to(&self, device: &wgpu::Device) {
        let errors = self.clone();
        device.on_uncaptured_error(Arc::new(move |error| {
            errors.add(Raised::Error(error.to_string()))
        }));
        let errors = self.clone();
        device.set_device_lost_callback(move |reason, message| {
            errors.add(Raised::Loss(loss(reason, message)));
        });
    }

    fn add(&self, raised: Raised) {
        lock(&self.0.1).push(raised);
        self.0.0.store(true, Relaxed);
    }

    #[inline]
    pub fn report(&self, outputs: &mut Outputs) {
        if self.0.0.load(Relaxed) {
            self.0.0.store(false, Relaxed);
            for raised in lock(&self.0.1).drain(..) {
                match raised {
                    Raised::Error(message) => outputs.error(message),
                    Raised::Loss(loss) => outputs.lost(loss),
                }
            }
        }
    }
}

pub fn device_lost(
    scene: &mut Scene<'_>,
    _: u64,
    reason: &wgpu::DeviceLostReason,
    message: &str,
) -> Result<()> {
    scene.outputs.recorded_loss(loss(*reason, message.to_owned()));
    Ok(())
}

fn loss(reason: wgpu::DeviceLostReason, message: String) -> Loss {
    match reason {
        wgpu::DeviceLostReason::Destroyed => Loss::Destroyed,
        wgpu::DeviceLostReason::Unknown => Loss::Failed(message),
    }
}

pub fn adapter_request_device(
    scene: &mut Scene<'_>,
    adapter: u64,
    recorded: &wgpu::DeviceDescriptor<'_>,
) -> Result<Device> {
    let adapter = scene.session.adapters.closest(scene.objects.adapter.get(adapter)?)?;
    scene.outputs.adapter(shared::describe(&adapter.get_info()));
    let (mut desc, mut shortfall) = grant(&adapter, recorded, scene.options);
    shortfall.lacking.append(&mut scene.session.unknown_features);
    scene.outputs.left_out(shortfall);
    desc.required_features |= scene.session.extra_features & adapter.features();
    if adapter.get_info().backend == wgpu::Backend::Noop {
        // With this feature wgpu asks the adapter what each format can do, and the noop adapter
        // says nothing. Without it, wgpu goes by what WebGPU guarantees.
        desc.required_features.remove(wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES);
    }
    let request = adapter.request_device(&desc);
    let (device, queue) = pollster::block_on(request).context("the adapter gave no device")?;
    scene.session.errors.listen_to(&device);
    Ok(Device(Rc::new(Gpu { device, queue, submissions: RefCell::default() })))
}

pub fn device_queue(scene: &mut Scene<'_>, device: u64) -> Result<Queue> {
    Ok(Queue(scene.objects.device.get(device)?.0.clone()))
}

pub fn device_poll(scene: &mut Scene<'_>, device: u64, wait: bool, later: u64) -> Result<()> {
    let gpu = &scene.objects.device.get(device)?.0;
    if wait {
        return gpu.wait(later);
    }
    gpu.device.poll(wgpu::PollType::Poll)?;
    Ok(())
}

pub fn queue_submit(scene: &mut Scene<'_>, queue: u64, ids: &[u64]) -> Result<()> {
    let gpu = &scene.objects.queue.get(queue)?.0;
    let commands = ids.iter().map(|&id| scene.encoders.command_buffer.remove(id));
    let index = gpu.queue.submit(commands.collect::<Result<Vec<_>>>()?);
    ids.iter().for_each(|&id| scene.session.images.submit(id));
    let number = gpu.submissions.borrow_mut().add(index);
    if number.is_some_and(|number| number > MOST_AHEAD && number % MOST_AHEAD == 0) {
        gpu.wait(MOST_AHEAD)?;
    }
    Ok(())
}
