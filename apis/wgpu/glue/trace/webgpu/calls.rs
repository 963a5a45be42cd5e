//! The calls whose counterparts need something that an earlier call gave.

use std::collections::{HashMap, VecDeque};

use apic_tools::anyhow::{Context as _, Result};
use apic_tools::data::{Data, NewCall};
use apic_tools::record;
use apic_tools::translate::{Recorded, Translation};

use super::NO_U64;

#[derive(Default)]
pub struct State {
    /// By instance or adapter, the arguments of the requests that have had no answer.
    requests: HashMap<u64, VecDeque<Data>>,
    /// Errors and losses do not say whose they are, and are put down to this one.
    latest_device: u64,
    /// By device.
    queues: HashMap<u64, u64>,
    buffer_sizes: HashMap<u64, u64>,
    /// Each surface's device, and the frame that it has out.
    surfaces: HashMap<u64, (u64, Option<u64>)>,
}

/// An instance's options choose among this machine's backends, which replay does by itself.
pub fn create_instance(_: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    out.add(NewCall::new("create_instance", 0, only_result(call.args.get("result"))))
}

fn only_result(result: &Data) -> Data {
    record! { result: result }
}

/// Keeps a request until its answer comes, since wgpu's one call also needs the new object.
pub fn request(state: &mut State, call: &Recorded, _: &mut Translation) -> Result<()> {
    state.requests.entry(call.receiver).or_default().push_back(call.args.clone());
    Ok(())
}

impl State {
    /// The arguments of the request that this call answers, if it was granted.
    fn granted(&mut self, answer: &Recorded, object: &str) -> Option<Data> {
        let request = self.requests.get_mut(&answer.receiver)?.pop_front()?;
        let object = answer.args.get(object);
        (!object.is_null()).then(|| request.with("result", object))
    }

    fn queue_of(&mut self, device: u64, wanted: Option<u64>, out: &mut Translation) -> Result<u64> {
        if let Some(queue) = self.queues.get(&device) {
            return Ok(*queue);
        }
        let queue = wanted.unwrap_or_else(|| out.new_id());
        self.queues.insert(device, queue);
        out.add(NewCall::new("Device.queue", device, only_result(&queue.into())))?;
        Ok(queue)
    }
}

pub fn adapter_requested(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let Some(args) = state.granted(call, "adapter") else { return Ok(()) };
    out.add(NewCall::new("Instance.request_adapter", call.receiver, args))
}

pub fn enumerate_adapters(_: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let adapters = call.args.get("adapters").items().iter();
    adapters.filter(|it| matches!(it, Data::Object(_))).try_for_each(|adapter| {
        out.add(NewCall::new("Instance.enumerated_adapter", call.receiver, only_result(adapter)))
    })
}

pub fn identify(_: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let info = call.args.get("info");
    if !call.has_returned || call.args.get("result").name() != "Success" {
        return Ok(());
    }
    info.discard();
    out.add(NewCall::new("Adapter.identified", call.receiver, record! { identity: info }))
}

pub fn device_requested(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let Some(args) = state.granted(call, "device") else { return Ok(()) };
    state.latest_device = args.get("result").number();
    // The program's error callback came with the request. An export then goes on after an error.
    out.add_later(NewCall::new("Device.on_uncaptured_error", state.latest_device, Data::Null));
    out.add(NewCall::new("Adapter.request_device", call.receiver, args))
}

/// A wgpu device gives its queue once.
pub fn get_queue(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let id = Some(call.args.get("result").number()).filter(|id| *id != 0);
    let queue = state.queue_of(call.receiver, id, out)?;
    id.inspect(|id| out.alias(*id, queue));
    Ok(())
}

pub fn lost(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let (reason, message) = (call.args.get("reason"), call.args.get("message"));
    if !["Unknown", "Destroyed"].contains(&reason.name()) {
        return Ok(());
    }
    let args = record! { reason: reason, message: message };
    out.add(NewCall::new("Device.lost", state.latest_device, args))
}

pub fn error(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let (kind, message) = (call.args.get("type"), call.args.get("message"));
    if kind.name() == "NoError" {
        return Ok(());
    }
    let is_caught = !call.args.get("status").is_null();
    let device = if is_caught { call.receiver } else { state.latest_device };
    let args = record! { kind: kind, message: message, caught: is_caught };
    out.add(NewCall::new("Device.error", device, args))
}

pub fn create_buffer(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let [id, size] = ["result", "descriptor.size"].map(|path| call.args.get(path).number());
    state.buffer_sizes.insert(id, size);
    out.add(NewCall::new("Device.create_buffer", call.receiver, call.args.clone()))
}

pub fn release_buffer(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    state.buffer_sizes.remove(&call.receiver);
    out.add(NewCall::new("Buffer.drop", call.receiver, Data::Null))
}

pub fn map_async(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let start = call.args.get("offset").number();
    let end = match call.args.get("size").number() {
        NO_U64 => state.buffer_sizes.get(&call.receiver).map_or(start, |size| start.max(*size)),
        size => start.saturating_add(size),
    };
    let args = record! { mode: call.args.get("mode"), range: record! { start: start, end: end } };
    out.add(NewCall::new("Buffer.map_async", call.receiver, args))
}

pub fn read_range(_: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    if_success("Buffer.read_mapped", call, out)
}

pub fn write_range(_: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    if_success("Buffer.write_mapped", call, out)
}

fn if_success(command: &'static str, call: &Recorded, out: &mut Translation) -> Result<()> {
    match call.args.get("result").name() {
        "Success" => out.add(NewCall::new(command, call.receiver, call.args.clone())),
        _ => Ok(()),
    }
}

pub fn create_surface(_: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let args = only_result(call.args.get("result"));
    out.add(NewCall::new("Instance.create_surface", call.receiver, args))
}

pub fn configure(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let config = call.args.get("config");
    let device = config.get("device");
    state.surfaces.entry(call.receiver).or_default().0 = device.number();
    let args = record! { device: device, config: config };
    out.add(NewCall::new("Surface.configure", call.receiver, args))
}

pub fn get_current_texture(
    state: &mut State,
    call: &Recorded,
    out: &mut Translation,
) -> Result<()> {
    let texture = call.args.get("surfaceTexture.texture");
    if !call.has_returned || texture.is_null() {
        return Ok(());
    }
    state.surfaces.entry(call.receiver).or_default().1 = Some(texture.number());
    out.add(NewCall::new("Surface.get_current_texture", call.receiver, only_result(texture)))
}

pub fn present(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let (device, frame) = state.surfaces.entry(call.receiver).or_default();
    let (device, frame) = (*device, frame.take().context("the surface has no frame to present")?);
    let queue = state.queue_of(device, None, out)?;
    out.add(NewCall::new("Queue.present", queue, record! { texture: frame }))
}

/// A frame that is released before it is presented goes back to its surface.
pub fn release_texture(state: &mut State, call: &Recorded, out: &mut Translation) -> Result<()> {
    let mut frames = state.surfaces.values_mut().map(|(_, frame)| frame);
    if let Some(frame) = frames.find(|frame| **frame == Some(call.receiver)) {
        *frame = None;
        out.add(NewCall::new("Texture.discard", call.receiver, Data::Null))?;
    }
    out.add(NewCall::new("Texture.drop", call.receiver, Data::Null))
}
