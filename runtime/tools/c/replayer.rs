//! Making the recorded calls on the real library.

use anyhow::{Context, Result, bail, ensure};
use apic_record::Encoder;
use apic_record::c::{Command, Interface, Library, Observed, Writer};
use foldhash::HashMap;

use super::compare::{Raw, compare};
use super::events::Events;
use super::guarded::{Block, Blocks};
use super::reader::{Reader, Request, Space};
use super::{Glue, Rebuilt};
use crate::replay::Wanted;
use crate::schema::{Schema, Type};
use crate::{Call, ImageLayout, Objects, Outputs, Replayer, Saved};

pub(super) struct CReplayer<G> {
    library: &'static Library,
    is_trusted: bool,
    glue: G,
    process: Process,
    /// By the schema's type, the kind of handle that it is. An address is none.
    kinds: Vec<Option<u16>>,
    /// By call, what it gave back, until its outcome is read.
    returned: HashMap<u64, (Encoder, Option<ImageLayout>)>,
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
    /// The address and size of what the trace holds for the current call.
    placed: Vec<(u64, u64)>,
    /// Whether the current call writes memory, and the id and handle that it is called on.
    writes: bool,
    receiver: (u64, u64),
}

impl<G: Glue> CReplayer<G> {
    pub fn new(library: &'static Library, schema: &Schema, is_trusted: bool) -> Result<Self> {
        let interface = library.interface();
        let kind = |ty: &Type| {
            let Type::Handle(name) = ty else { return None };
            interface.kinds.iter().position(|kind| kind.name == name).map(|kind| kind as u16)
        };
        let (objects, kept, blocks, placed, writes, receiver) = Default::default();
        let events = Events::new(interface)?;
        Ok(Self {
            library,
            is_trusted,
            glue: G::default(),
            process: Process { interface, events, objects, kept, blocks, placed, writes, receiver },
            kinds: schema.types.iter().map(kind).collect(),
            returned: HashMap::default(),
        })
    }

    fn make(&mut self, call: &Call, command: &Command, outputs: &mut Outputs) -> Result<()> {
        let Self { library, is_trusted, .. } = *self;
        ensure!(
            is_trusted || !command.needs_trust,
            "it bypasses safety checks; pass --trust to make it"
        );
        if let Some(event) = command.awaits {
            self.process.events.settle((event, call.receiver), || self.glue.poll(library))?;
        }
        let (args, pointers) = self.process.rebuild(call, command)?;
        let mut observed = self.process.check(call.command, command, &args)?;

        let mut memory = Vec::new();
        if command.has_replay_glue {
            memory.extend(self.process.placed.iter().copied().chain(self.process.blocks.rooms()));
        }
        let mut rebuilt =
            Rebuilt { library, is_trusted, image: None, command: call.command, args, memory };
        let result = match command.has_replay_glue {
            true => self.glue.call(&mut rebuilt, outputs),
            false => rebuilt.forward(),
        };
        self.process.events.observer().finish(&mut observed, result.as_deref().unwrap_or_default());
        let mut result = result?;
        if command.has_outcome {
            let interface = self.process.interface;
            result.resize(command.result.map_or(0, |ty| interface.ty(ty).0 as usize), 0);
            let mut out = Encoder::keeping_results();
            let writer = Writer::new(interface, &mut out, Raw, &observed);
            writer.outcome(command, (&rebuilt.args, &result), &pointers);
            self.returned.insert(call.index, (out, rebuilt.image));
        }
        if command.drops {
            self.process.objects.forget(call.receiver);
        }
        self.glue.report(outputs);
        self.process.blocks.release(|at| observed.writes.extent(at).max(observed.reads.extent(at)))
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
            let Some((given, image)) = self.returned.remove(&call.index) else { return Ok(()) };
            return self.take(call, &given, image, outputs);
        }
        match command {
            Command { is_event: true, is_inert: true, .. } => {
                self.glue.recorded_event(call, outputs)
            }
            _ if !command.is_replayed() => Ok(()),
            Command { is_event: true, .. } => {
                let poll = || self.glue.poll(self.library);
                let given = self.process.events.next((call.command, call.receiver), poll)?;
                self.take(call, &given, None, outputs)
            }
            _ => self.make(call, command, outputs),
        }
    }

    fn reports_errors(&self) -> bool {
        G::REPORTS_ERRORS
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
    /// The call's arguments, and every pointer in them.
    fn rebuild(&mut self, call: &Call, command: &Command) -> Result<(Vec<u8>, Vec<u64>)> {
        let handle = self.objects.contains(call.receiver).then(|| self.objects.get(call.receiver));
        self.receiver = (call.receiver, handle.transpose()?.map_or(0, |object| object.1));
        self.writes = command.writes;
        self.placed.clear();
        let mut reader = Reader::new(self.interface, self);
        let args = reader.call(command, call.receiver, &mut call.decoder())?;
        Ok((args, if command.has_nested { reader.pointers } else { Vec::new() }))
    }

    /// Checks the lengths in a call against its data, and guards the ends of what it will write.
    fn check(&mut self, index: u16, command: &Command, args: &[u8]) -> Result<Observed> {
        if !command.is_observed {
            return Ok(Observed::default());
        }
        let mut observer = self.events.observer();
        // SAFETY: It may read only what was placed, and `make` finishes it.
        let observed = unsafe { observer.begin(index, args, Some(self.placed.clone())) };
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
        Ok(handle)
    }

    fn address(&mut self, id: u64) -> Result<u64> {
        if !self.objects.contains(id) {
            let block = Block::roomy()?;
            self.objects.insert(id, (None, block.address()))?;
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
            None if request.is_writable && self.writes => {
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
