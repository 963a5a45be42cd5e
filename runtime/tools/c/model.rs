//! Running the state model over a trace. Handles are their ids, and addresses are made up.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use apic_record::c::{Bodies, Interface, Rest};
use apic_record::format::attachment::SHARED_SIZE;
use apic_record::state::{self, Context, Fault, Json, Memory, Region};
use foldhash::HashMap;

use super::reader::{Reader, Request, Space};
use crate::{Call, Model};

/// How many calls may wait for their outcomes at once. Older ones are taken never to return.
const MAX_OPEN: usize = 1024;

/// Addresses with ids lie from here up, and all others below.
const KEPT: u64 = 1 << 62;

pub(super) struct TraceModel {
    interface: &'static Interface,
    bodies: Box<dyn Bodies>,
    /// The memory of the call that is running.
    current: Rc<RefCell<Recorded>>,
    is_attached: bool,
    open: Vec<Open>,
}

/// A call that waits for its outcome.
struct Open {
    index: u64,
    args: Vec<u8>,
    pointers: Vec<u64>,
    blocks: HashMap<u64, Vec<u8>>,
    rest: Rest,
}

/// The blocks that one call's pointers lead to.
#[derive(Default)]
struct Recorded {
    blocks: HashMap<u64, Vec<u8>>,
    /// No address is given twice, so a pointer that the state kept leads nowhere later.
    next: u64,
    /// Where the call's pointers that overlap lie.
    shared: Option<u64>,
}

impl TraceModel {
    pub fn new(interface: &'static Interface, bodies: Box<dyn Bodies>) -> Self {
        Self { interface, bodies, current: Rc::default(), is_attached: false, open: Vec::new() }
    }

    fn begin(&mut self, call: &Call, cx: &mut Context<'static>) -> state::Result {
        let (args, pointers) = {
            let current = &mut *self.current.borrow_mut();
            current.blocks.clear();
            current.shared = None;
            let mut reader = Reader::new(self.interface, current);
            let command = self.interface.command(call.command);
            let args = reader.call(command, call);
            (args.map_err(unreadable)?, reader.pointers)
        };
        let Some(rest) = self.bodies.begin(call.command, &args, cx)? else { return Ok(()) };
        if call.definition().outcome.is_none() {
            return rest(self.bodies.as_mut(), &[], cx);
        }
        if self.open.len() == MAX_OPEN {
            self.open.remove(0);
        }
        let blocks = std::mem::take(&mut self.current.borrow_mut().blocks);
        self.open.push(Open { index: call.index, args, pointers, blocks, rest });
        Ok(())
    }

    fn finish(&mut self, call: &Call, cx: &mut Context<'static>) -> state::Result {
        let Some(position) = self.open.iter().rposition(|open| open.index == call.index) else {
            return Ok(());
        };
        let Open { mut args, pointers, blocks, rest, .. } = self.open.remove(position);
        let result = {
            let current = &mut *self.current.borrow_mut();
            current.blocks = blocks;
            let mut reader = Reader::new(self.interface, current);
            reader.pointers = pointers;
            reader.outcome(self.interface.command(call.command), &mut args, &mut call.decoder())
        };
        rest(self.bodies.as_mut(), &result.map_err(unreadable)?, cx)
    }
}

fn unreadable(error: anyhow::Error) -> Fault {
    Fault::Other(error.to_string())
}

impl Model for TraceModel {
    fn run(&mut self, call: &Call, cx: &mut Context<'static>) -> state::Result {
        if !std::mem::replace(&mut self.is_attached, true) {
            cx.memory = Box::new(Attached(Rc::clone(&self.current)));
        }
        cx.begin();
        let command = self.interface.command(call.command);
        if command.reads_late || command.writes_late {
            return Ok(());
        }
        if call.is_outcome { self.finish(call, cx) } else { self.begin(call, cx) }
    }

    fn json(&self, keys: Option<&[u64]>) -> Json {
        self.bodies.json(keys)
    }
}

impl Space for Recorded {
    fn handle(&mut self, _: u16, id: u64) -> Result<u64> {
        Ok(id)
    }

    fn address(&mut self, id: u64) -> Result<u64> {
        Ok(KEPT | (id % (1 << 40)) << 16)
    }

    fn place(&mut self, bytes: &[u8], request: Request) -> Result<u64> {
        let mut reserve = |size| {
            let start = self.next + 4096;
            self.next = (self.next + size) % KEPT;
            start
        };
        let address = match request {
            Request { at: Some(at), .. } => at,
            Request { shared: Some(offset), .. } => {
                *self.shared.get_or_insert_with(|| reserve(SHARED_SIZE)) + offset
            }
            _ => reserve(4096),
        };
        let block = self.blocks.entry(address).or_default();
        block.splice(..bytes.len().min(block.len()), bytes.iter().copied());
        Ok(address)
    }

    fn earlier(&mut self, address: u64) -> &[u8] {
        self.blocks.get(&address).map_or(&[], Vec::as_slice)
    }

    fn callback(&mut self, _: u16, _: bool) -> (u64, u64) {
        (1, 0)
    }
}

struct Attached(Rc<RefCell<Recorded>>);

impl Memory for Attached {
    fn load(&mut self, region: Region, bytes: &mut [u8]) -> state::Result {
        let mut recorded = self.0.borrow_mut();
        let rest = recorded.earlier(region.root).get((region.address - region.root) as usize..);
        let known = rest.and_then(|rest| rest.get(..bytes.len()));
        bytes.copy_from_slice(known.ok_or(Fault::UnknownMemory(region.address))?);
        Ok(())
    }

    /// The outcome holds what the library really left there.
    fn store(&mut self, _: Region, _: &[u8]) -> state::Result {
        Ok(())
    }
}
