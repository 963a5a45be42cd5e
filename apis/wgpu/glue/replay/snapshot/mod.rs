//! Snapshots for `trim`: reading buffers and textures, and the ordinary calls that refill them.

mod buffer;
mod depth24;
mod drawing;
mod texture;

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use apic_tools::anyhow::{Context as _, Result, ensure};
use apic_tools::data::Data;
use apic_tools::snapshot::{Restoring, Snapshot};
use apic_tools::{Call, Trace, message, record};

use super::contents::{Reader, Real, allow_reading_buffer, allow_reading_texture};
use super::{Replayer, context};
use crate::read;

/// One call restores at most this many bytes, so that they can be compressed and staged.
const MAX_UPLOAD: usize = 16 << 20;

/// The objects of which snapshots will be taken.
#[derive(Default)]
pub struct Subjects {
    objects: HashMap<u64, Option<Subject>>,
    /// An object may gain a usage only if that cannot hide one of the program's errors.
    may_add_usage: bool,
}

struct Subject {
    /// It outlives the program's handle, as views and bind groups may still use it.
    real: Real,
    device: u64,
    creation: Data,
}

/// The ids that the restoring calls name, and how the object was made.
struct Target {
    id: u64,
    device: u64,
    queue: u64,
    creation: Data,
}

enum Contents {
    Buffer(buffer::Bytes),
    Texture(texture::Images),
}

struct Stored {
    target: Target,
    contents: Contents,
    /// What the object must be made with, and was not.
    added_usage: Option<&'static str>,
}

impl Subjects {
    pub fn of(trace: &Trace, ids: &[u64]) -> Result<Self> {
        let mut may_add_usage = true;
        trace.each_call_of(trace.schema().command("Device.error").as_slice(), |error| {
            may_add_usage &= !message(error)?.to_lowercase().contains("usage");
            Ok(())
        })?;
        Ok(Self { objects: ids.iter().map(|id| (*id, None)).collect(), may_add_usage })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }
}

impl Replayer {
    /// If the call makes one of the subjects, makes it so that it can be read, and says so.
    pub(super) fn make_subject(&mut self, call: &Call<'_>) -> Result<bool> {
        let (input, subjects) = (&mut call.decoder(), &self.session.subjects);
        let device = || self.objects.device.get(call.receiver);
        let (id, real) = match call.definition().name.as_str() {
            "Device.create_buffer" => {
                let mut desc = read::buffer_descriptor(input, context!(self))?;
                let id = input.handle()?;
                if !subjects.objects.contains_key(&id) {
                    return Ok(false);
                } else if subjects.may_add_usage {
                    allow_reading_buffer(&mut desc);
                }
                let buffer = device()?.create_buffer(&desc);
                self.objects.buffer.insert(id, buffer.clone())?;
                (id, Real::Buffer(buffer))
            }
            "Device.create_texture" => {
                let mut desc = read::texture_descriptor(input, context!(self))?;
                let id = input.handle()?;
                if !subjects.objects.contains_key(&id) {
                    return Ok(false);
                } else if subjects.may_add_usage {
                    allow_reading_texture(&mut desc);
                }
                let texture = device()?.create_texture(&desc);
                self.objects.texture.insert(id, texture.clone())?;
                (id, Real::Texture(texture))
            }
            _ => return Ok(false),
        };
        let subject = Subject { real, device: call.receiver, creation: Data::of(call)? };
        self.session.subjects.objects.insert(id, Some(subject));
        Ok(true)
    }

    pub(super) fn take_snapshot(
        &mut self,
        id: u64,
        ranges: &[Range<u64>],
    ) -> Result<Box<dyn Snapshot>> {
        let subject = self.session.subjects.objects.remove(&id).flatten();
        let Subject { real, device, creation } = subject.context("it belongs to a window")?;
        let gpu = &self.objects.device.get(device).context("its device has been dropped")?.0;
        let queue = self.objects.queue.iter().find(|(_, queue)| Rc::ptr_eq(&queue.0, gpu));
        let (queue, _) = queue.context("its queue has been dropped")?;
        let target = Target { id, device, queue, creation };
        let reader = Reader::new(&gpu.device, &gpu.queue);
        let (contents, usage) = match real {
            Real::Buffer(buffer) => {
                let bytes = buffer::Bytes::read(&reader, &buffer, ranges)?;
                let usage = bytes.usage();
                (Contents::Buffer(bytes), usage)
            }
            Real::Texture(texture) => {
                ensure!(!target.has_usage("TRANSIENT_ATTACHMENT"), "it is transient");
                let images = texture::Images::read(&reader, &texture, ranges)?;
                let usage = images.usage();
                (Contents::Texture(images), usage)
            }
        };
        let added_usage = Some(usage).filter(|usage| !target.has_usage(usage));
        ensure!(
            added_usage.is_none() || self.session.subjects.may_add_usage,
            "giving it the usage {usage} could hide an error of the program's"
        );
        Ok(Box::new(Stored { target, contents, added_usage }))
    }
}

impl Target {
    fn usages(&self) -> &[apic_tools::data::Name] {
        if let Data::Flags(names) = self.creation.get("desc.usage") { names } else { &[] }
    }

    fn has_usage(&self, usage: &str) -> bool {
        self.usages().iter().any(|name| name == usage)
    }

    /// Makes an encoder, and submits what `encode` adds to it.
    fn encode(
        &self,
        out: &mut Restoring,
        encode: impl FnOnce(u64, &mut Restoring) -> Result<()>,
    ) -> Result<()> {
        let encoder = out.make("Device.create_command_encoder", self.device, Data::Null)?;
        encode(encoder, out)?;
        let commands = out.make("CommandEncoder.finish", encoder, Data::Null)?;
        out.call("CommandEncoder.drop", encoder, Data::Null)?;
        self.submit(Some(commands), out)?;
        out.call("CommandBuffer.drop", commands, Data::Null)
    }

    /// Submits this command buffer, if there is one, after the uploads so far.
    fn submit(&self, commands: Option<u64>, out: &mut Restoring) -> Result<()> {
        out.call("Queue.submit", self.queue, record! { command_buffers: Data::list(commands) })
    }
}

impl Snapshot for Stored {
    fn helpers(&self) -> Vec<u64> {
        vec![self.target.device, self.target.queue]
    }

    fn creation(&self) -> Option<Data> {
        let usages = [self.target.usages(), &[self.added_usage?.into()]].concat();
        let creation = &self.target.creation;
        Some(creation.with("desc", creation.get("desc").with("usage", Data::Flags(usages))))
    }

    fn restore(&self, is_new: bool, out: &mut Restoring) -> Result<()> {
        match &self.contents {
            Contents::Buffer(bytes) => bytes.restore(&self.target, is_new, out),
            Contents::Texture(images) => images.restore(&self.target, is_new, out),
        }
    }
}

/// A new object holds zeros, so those need not be stored for it.
fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| *byte == 0)
}
