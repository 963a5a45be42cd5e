//! Putting a recorded call's arguments into the replaying process.

use anyhow::{Result, bail, ensure};
use apic_record::c::{Command, Inputs, Interface, Observed};
use foldhash::HashMap;

use super::events::Events;
use super::guarded::{Block, Blocks, ROOM};
use super::lasting::Lasting;
use super::reader::{Reader, Request, Space};
use crate::{Call, Objects, Trace};

/// The memory and the objects of this process.
pub(super) struct Process {
    pub interface: &'static Interface,
    pub events: Events,
    /// The library's handles with their kinds, and the addresses that it lent.
    pub objects: Objects<(Option<u16>, u64)>,
    /// The program's memory whose address matters, by that address here, and how much is in use.
    kept: HashMap<u64, (Block, usize)>,
    pub blocks: Blocks,
    pub lasting: Lasting,
    /// The address and size of what the trace holds for the current call.
    pub placed: Vec<(u64, u64)>,
    /// Whether the current call writes memory, and the id and handle that it is called on.
    writes: bool,
    receiver: (u64, u64),
}

impl Process {
    pub fn new(interface: &'static Interface, trace: &Trace) -> Result<Self> {
        Ok(Self {
            interface,
            events: Events::new(interface, trace)?,
            objects: Objects::default(),
            kept: HashMap::default(),
            blocks: Blocks::default(),
            lasting: Lasting::default(),
            placed: Vec::new(),
            writes: false,
            receiver: (0, 0),
        })
    }

    /// The call's arguments, and what its outcome needs to know of them.
    pub fn rebuild(&mut self, call: &Call, command: &Command) -> Result<(Vec<u8>, Inputs)> {
        let handle = self.objects.contains(call.receiver).then(|| self.objects.get(call.receiver));
        self.receiver = (call.receiver, handle.transpose()?.map_or(0, |object| object.1));
        self.writes = command.writes;
        self.blocks.is_synthetic = command.call.is_none();
        self.placed.clear();
        let mut reader = Reader::new(self.interface, self);
        let args = reader.call(command, call)?;
        let pointers = if command.has_nested { reader.pointers } else { Vec::new() };
        Ok((args, Inputs { pointers, rooms: reader.rooms, ..Inputs::default() }))
    }

    /// Checks the lengths in a call against its data, and guards the ends of what it will write.
    pub fn check(&mut self, call: &Call, command: &Command, args: &[u8]) -> Result<Observed> {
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
        for block in self.blocks.roomy.iter_mut().filter(|it| is_sized && !it.is_shared) {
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
            None if let Some(offset) = request.shared => self.blocks.shared(offset, bytes)?,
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
