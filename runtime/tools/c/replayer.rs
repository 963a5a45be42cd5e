//! Making the recorded calls on the real library.

use std::ffi::CStr;

use anyhow::{Context, Result, bail, ensure};
use apic_record::Encoder;
use apic_record::c::{Command, Inputs, Interface, Library, Observed, Writer, load_bits};
use foldhash::HashMap;

use super::blocking::{repeat, was_done};
use super::compare::{Raw, compare, returns_pointer};
use super::events::Events;
use super::guarded::{Block, Blocks, Held, ROOM};
use super::lasting::Lasting;
use super::reader::{Reader, Request, Space};
use super::threads::Threads;
use super::{Glue, Rebuilt, images};
use crate::replay::Wanted;
use crate::schema::Type;
use crate::{Call, Exit, ImageLayout, Objects, Outputs, Replayer, Saved, Trace};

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

/// The memory and the objects of this process.
struct Process {
    interface: &'static Interface,
    events: Events,
    /// The library's handles with their kinds, and the addresses that it lent.
    objects: Objects<(Option<u16>, u64)>,
    /// The program's memory whose address matters, by that address here, and how much is in use.
    kept: HashMap<u64, (Block, usize)>,
    blocks: Blocks,
    lasting: Lasting,
    /// The address and size of what the trace holds for the current call.
    placed: Vec<(u64, u64)>,
    /// Whether the current call writes memory, and the id and handle that it is called on.
    writes: bool,
    receiver: (u64, u64),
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
        let process = Process {
            interface,
            events: Events::new(interface, trace)?,
            objects: Objects::default(),
            kept: HashMap::default(),
            blocks: Blocks::default(),
            lasting: Lasting::default(),
            placed: Vec::new(),
            writes: false,
            receiver: (0, 0),
        };
        let has_end = matches!(trace.exit(), Some(Exit::Status(_)));
        Ok(Self {
            library,
            is_trusted,
            glue,
            process,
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

impl Process {
    /// The call's arguments, and what its outcome needs to know of them.
    fn rebuild(&mut self, call: &Call, command: &Command) -> Result<(Vec<u8>, Inputs)> {
        let handle = self.objects.contains(call.receiver).then(|| self.objects.get(call.receiver));
        self.receiver = (call.receiver, handle.transpose()?.map_or(0, |object| object.1));
        self.writes = command.writes;
        self.blocks.is_synthetic = command.call.is_none();
        self.placed.clear();
        let mut reader = Reader::new(self.interface, self);
        let args = reader.call(command, call.receiver, &mut call.decoder())?;
        let pointers = if command.has_nested { reader.pointers } else { Vec::new() };
        Ok((args, Inputs { pointers, rooms: reader.rooms, ..Inputs::default() }))
    }

    /// Checks the lengths in a call against its data, and guards the ends of what it will write.
    fn check(&mut self, call: &Call, command: &Command, args: &[u8]) -> Result<Observed> {
        if !command.is_observed {
            return Ok(Observed::default());
        }
        let mut observer = self.events.observer();
        observer.thread = Some(call.thread.into());
        // SAFETY: It may read only what was placed, and `make` finishes it.
        let observed = unsafe { observer.begin(call.command, args, Some(self.placed.clone())) };
        if let Some((wanted, held)) = observed.overrun {
            bail!("its arguments claim {wanted} bytes of data where the trace holds {held}");
        }
        let is_sized = !observed.is_waiting() && observed.failure.is_none();
        for block in self.blocks.roomy.iter_mut().filter(|_| is_sized) {
            let address = block.address();
            match observed.writes.extent(address).max(observed.reads.extent(address)) {
                0 => {}
                size => block.cut(size)?,
            }
        }
        Ok(observed)
    }
}

impl Space for Process {
    fn handle(&mut self, kind: u16, id: u64) -> Result<u64> {
        let definition = &self.interface.kinds[usize::from(kind)];
        // Libraries check numbers such as file descriptors, so an invalid one will do.
        if !definition.is_pointer && !self.objects.contains(id) {
            return Ok(u64::MAX);
        }
        let &(found, handle) = self.objects.get(id)?;
        ensure!(found == Some(kind), "object {id} is not a `{}`", definition.name);
        Ok(definition.key(handle))
    }

    fn address(&mut self, id: u64) -> Result<u64> {
        if !self.objects.contains(id) {
            let block = Block::roomy()?;
            self.objects.insert(id, (None, block.address()))?;
            self.lasting.add(block.address(), Some(ROOM as u64));
            self.kept.insert(block.address(), (block, 0));
        }
        let &(kind, address) = self.objects.get(id)?;
        ensure!(kind.is_none(), "object {id} is not an address");
        Ok(address)
    }

    fn place(&mut self, bytes: &[u8], request: Request) -> Result<u64> {
        let address = match request.at {
            Some(at) if let Some((block, used)) = self.kept.get_mut(&at) => {
                *used = bytes.len();
                block.fill(bytes)?
            }
            Some(0) => bail!("it passes memory that the library did not lend in this replay"),
            Some(at) => {
                // SAFETY: The library lent this address, and the program wrote as much there. A
                // damaged trace can claim more, which harms only this process.
                unsafe { (at as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
                at
            }
            None if request.is_roomy || (request.is_writable && self.writes) => {
                self.blocks.roomy(bytes, request.is_retained)?
            }
            None => self.blocks.tight(bytes, request.is_retained)?,
        };
        self.placed.push((address, bytes.len() as u64));
        Ok(address)
    }

    fn earlier(&mut self, address: u64) -> &[u8] {
        let kept = self.kept.get_mut(&address);
        kept.and_then(|(block, used)| block.bytes().get(..*used)).unwrap_or_default()
    }

    fn callback(&mut self, callback: u16, can_hook: bool) -> (u64, u64) {
        self.events.hook(callback, can_hook, self.receiver)
    }
}
