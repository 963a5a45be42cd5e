//! Making the recorded calls on the real library.

use std::ffi::CStr;

use anyhow::{Context, Result, ensure};
use apic_record::Encoder;
use apic_record::c::{Command, Inputs, Library, Observed, Writer, load_bits};
use foldhash::HashMap;

use super::blocking::{repeat, was_done};
use super::compare::{Raw, compare, returns_pointer};
use super::guarded::Held;
use super::process::Process;
use super::reader::Space;
use super::threads::Threads;
use super::{Glue, Rebuilt, images};
use crate::replay::Wanted;
use crate::schema::Type;
use crate::{Call, Exit, ImageLayout, Outputs, Replayer, Saved, Trace};

pub(super) struct CReplayer<G> {
    library: &'static Library,
    is_trusted: bool,
    glue: G,
    process: Process,
    threads: Threads,
    /// How many calls are still to come, if the trace has all that a program made until its end.
    remaining: Option<u64>,
    /// By the schema's type, the kind of handle that it is. An address is none.
    kinds: Vec<Option<u16>>,
    /// By call, what it gave back, until its outcome is read.
    returned: HashMap<u64, (Encoder, Option<ImageLayout>)>,
    /// By call, those that block, until their outcomes are read.
    delayed: HashMap<u64, (Ready, Held)>,
    /// The index of the latest call.
    latest: u64,
}

/// A call whose arguments are in memory, and whose body has run up to its fence.
struct Ready {
    rebuilt: Rebuilt,
    inputs: Inputs,
    observed: Observed,
    receiver: u64,
    thread: u32,
}

impl<G: Glue> CReplayer<G> {
    pub fn new(
        library: &'static Library,
        trace: &Trace,
        glue: G,
        is_trusted: bool,
    ) -> Result<Self> {
        let (interface, schema) = (library.interface(), trace.schema());
        let kind = |ty: &Type| {
            let Type::Handle(name) = ty else { return None };
            interface.kinds.iter().position(|kind| kind.name == name).map(|kind| kind as u16)
        };
        let has_end = matches!(trace.exit(), Some(Exit::Status(_)));
        Ok(Self {
            library,
            is_trusted,
            glue,
            process: Process::new(interface, trace)?,
            threads: Threads::default(),
            remaining: has_end.then(|| trace.call_count()),
            kinds: schema.types.iter().map(kind).collect(),
            returned: HashMap::default(),
            delayed: HashMap::default(),
            latest: 0,
        })
    }

    fn prepare(&mut self, call: &Call, command: &Command) -> Result<Ready> {
        let Self { library, is_trusted, .. } = *self;
        ensure!(
            is_trusted || !command.needs_trust,
            "it bypasses safety checks; pass --trust to make it"
        );
        if let Some(event) = command.awaits {
            self.process.events.settle((event, call.receiver), || self.glue.poll(library))?;
        }
        let (args, inputs) = self.process.rebuild(call, command)?;
        let observed = self.process.check(call, command, &args)?;
        self.process.lasting.before(&observed);
        let is_bound = library.interface().is_thread_bound;
        let worker = if is_bound { self.threads.worker(call.thread)? } else { None };

        let mut memory = Vec::new();
        if command.has_replay_glue {
            memory.extend(self.process.placed.iter().copied().chain(self.process.blocks.rooms()));
        }
        let rebuilt = Rebuilt {
            library,
            is_trusted,
            image: None,
            command: call.command,
            args,
            memory,
            index: call.index,
            worker,
        };
        Ok(Ready { rebuilt, inputs, observed, receiver: call.receiver, thread: call.thread })
    }

    /// With `until_done`, the call is repeated until the condition of its `@blocks` holds.
    fn make(&mut self, ready: Ready, until_done: bool, outputs: &mut Outputs) -> Result<()> {
        let Ready { mut rebuilt, inputs, mut observed, receiver, thread } = ready;
        let command = self.process.interface.command(rebuilt.command);
        let mut once = || match command.has_replay_glue {
            true => self.glue.call(&mut rebuilt, outputs),
            false => rebuilt.forward(),
        };
        let result = if until_done { repeat(command, once) } else { once() };
        if observed.is_waiting() {
            let result = result.as_deref().unwrap_or_default();
            self.process.events.observer().finish(&mut observed, result);
        }
        let mut result = result?;
        self.process.lasting.after(thread, &observed.writes);
        self.take_loaded(rebuilt.command, &rebuilt.args, &result);
        if command.has_outcome {
            let interface = self.process.interface;
            result.resize(command.result.map_or(0, |ty| interface.ty(ty).0 as usize), 0);
            let mut out = Encoder::keeping_results();
            let writer = Writer::new(interface, &mut out, Raw, &observed);
            writer.outcome(command, (&rebuilt.args, &result), &inputs);
            self.returned.insert(
                rebuilt.index,
                (out, rebuilt.image.or(observed.image.and_then(images::layout))),
            );
        }
        if command.drops {
            self.process.objects.forget(receiver);
        }
        self.glue.report(outputs);
        self.process.blocks.release(|at| observed.writes.extent(at).max(observed.reads.extent(at)))
    }

    /// Takes the function that a loader has returned, in case the library exports none.
    fn take_loaded(&self, index: u16, args: &[u8], result: &[u8]) {
        let command = self.process.interface.command(index);
        let Some(position) = command.loader else { return };
        let name = load_bits(&args[command.params[position].offset as usize..], 8);
        let is_text = self.process.placed.iter().any(|placed| placed.0 == name);
        if let function @ 1.. = load_bits(result, 8)
            && is_text
        {
            // SAFETY: It was placed as text, and the library has just read it.
            let name = unsafe { CStr::from_ptr(name as *const _) };
            self.library.take_loaded(index, name, function as usize);
        }
    }

    /// Stores what the program wrote to memory that outlasts calls, or compares what it could read.
    fn late(&mut self, call: &Call, command: &Command, outputs: &mut Outputs) -> Result<()> {
        let (address, from) = (self.process.address(call.receiver)?, &mut call.decoder());
        let (offset, Process { lasting, events, .. }) = (from.u64()?, &mut self.process);
        if command.writes_late {
            let size = lasting.write(address, offset, from.bytes()?)?;
            events.observer().allow(address, size);
        } else {
            let recorded = from.readback()?;
            outputs.readback(
                recorded,
                lasting.read(call.thread, address, offset, recorded.len),
                None,
            );
        }
        Ok(())
    }

    /// Compares what the library gave with the record of it, and learns the new handles.
    fn take(
        &mut self,
        call: &Call,
        given: &Encoder,
        image: Option<ImageLayout>,
        outputs: &mut Outputs,
    ) -> Result<()> {
        for (id, ty, value) in compare(call, given.as_bytes(), image, outputs)? {
            if self.kinds[ty.0 as usize].is_none() {
                self.process.lasting.add(value, None);
            }
            self.process.objects.forget(id);
            self.process.objects.insert(id, (self.kinds[ty.0 as usize], value))?;
        }
        Ok(())
    }
}

impl<G: Glue> Replayer for CReplayer<G> {
    fn call(&mut self, call: &Call, outputs: &mut Outputs) -> Result<()> {
        let command = self.process.interface.command(call.command);
        if call.is_outcome {
            if command.blocks
                && let Some((ready, held)) = self.delayed.remove(&call.index)
            {
                self.process.blocks.resume(held);
                if !was_done(self.process.interface, call)? {
                    return self.process.blocks.release(|_| 0);
                }
                self.make(ready, true, outputs)?;
            }
            let Some((given, image)) = self.returned.remove(&call.index) else { return Ok(()) };
            if command.has_unfollowed_result && !command.has_capture_glue && returns_pointer(call)?
            {
                outputs.unfollowed_result();
            }
            return self.take(call, &given, image, outputs);
        }
        self.remaining = self.remaining.map(|count| count.saturating_sub(1));
        self.latest = call.index;
        match command {
            _ if command.reads_late || command.writes_late => self.late(call, command, outputs),
            Command { is_event: true, is_inert: true, .. } => {
                self.glue.recorded_event(call, outputs)
            }
            Command { is_inert: true, drops: true, .. } => {
                self.process.objects.forget(call.receiver);
                Ok(())
            }
            _ if !command.is_replayed() => Ok(()),
            Command { is_event: true, .. } => {
                let poll = || self.glue.poll(self.library);
                let given = self.process.events.next((call.command, call.receiver), poll)?;
                self.take(call, &given, None, outputs)
            }
            Command { blocks: true, .. } => {
                let ready = self.prepare(call, command)?;
                self.delayed.insert(call.index, (ready, self.process.blocks.hold()));
                Ok(())
            }
            _ => self.prepare(call, command).and_then(|ready| self.make(ready, false, outputs)),
        }
    }

    fn finish(&mut self, outputs: &mut Outputs) -> Result<()> {
        // The program may have died in this one. Others that never returned would only hang.
        if let Some((ready, held)) = self.delayed.remove(&self.latest)
            && self.remaining.is_none()
        {
            self.process.blocks.resume(held);
            self.make(ready, false, outputs)?;
        }
        let extra = self.process.events.extra().filter(|_| self.remaining == Some(0));
        extra.into_iter().for_each(|message| outputs.compared(Err(message)));
        Ok(())
    }

    fn reports_errors(&self) -> bool {
        G::REPORTS_ERRORS
    }

    fn aborts_at_errors(&self) -> bool {
        self.glue.aborts_at_errors()
    }

    fn will_save(&mut self, _: &Wanted) {
        self.glue.will_save();
    }

    fn save(&mut self, &Wanted { id, ref image, .. }: &Wanted) -> Result<Saved> {
        anyhow::ensure!(*image == Default::default(), "this tool saves only the first image");
        let &(kind, handle) = self.process.objects.get(id)?;
        let kind = kind.context("it is not one of the library's objects")?;
        let kind = self.process.interface.kinds[usize::from(kind)].name;
        // SAFETY: The library gave the handle as this type, and no call has dropped it.
        unsafe { self.glue.save(self.library, kind, handle) }
    }
}
