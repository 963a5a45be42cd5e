//! Finding which memory a call reads and writes, by running the parts of its body that say so.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

use hashbrown::HashMap;

use super::{Bodies, Interface, Rest};
use crate::state::{self, Context, DeviceEvent, Fault, Memory, Region};

/// Memory that a body touched through one pointer.
pub(super) struct Seen {
    pub root: u64,
    /// In bytes from the root.
    pub start: u64,
    pub end: u64,
    pub element: TypeId,
    /// The body only looked at it after the call, so the record need not hold it.
    pub is_optional: bool,
    pub is_recorded: Cell<bool>,
}

/// What a body touched on one side of the real call, in order of address.
#[derive(Default)]
pub struct Regions(pub(super) Vec<Seen>);

impl Regions {
    /// Everything that was reached through a pointer to `root`.
    pub(super) fn at(&self, root: u64) -> &[Seen] {
        let rest = &self.0[self.0.partition_point(|seen| seen.root < root)..];
        &rest[..rest.partition_point(|seen| seen.root == root)]
    }

    /// The pointers through which anything was touched, some of them several times.
    pub fn roots(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|seen| seen.root)
    }

    /// How many bytes from `root` on were touched.
    pub fn extent(&self, root: u64) -> u64 {
        self.at(root).iter().map(|seen| seen.end).max().unwrap_or(0)
    }

    /// Whether there is nothing but an empty C string.
    pub(super) fn is_blank(&self) -> bool {
        self.0.iter().all(|seen| seen.end <= 1)
    }

    /// Whether `address` points into, or just past, what was touched.
    pub(super) fn surround(&self, address: u64) -> bool {
        self.0.iter().any(|seen| address.wrapping_sub(seen.root) <= seen.end)
    }

    fn add(&mut self, region: Region, is_optional: bool) {
        let Region { root, element, .. } = region;
        let start = region.address - root;
        let end = start + region.size;
        match self.0.last_mut() {
            Some(last)
                if (last.root, last.element, last.is_optional) == (root, element, is_optional)
                    && (last.start..=last.end).contains(&start) =>
            {
                last.end = last.end.max(end);
            }
            _ => {
                let is_recorded = Cell::new(false);
                self.0.push(Seen { root, start, end, element, is_optional, is_recorded });
            }
        }
    }

    fn sort(&mut self) {
        self.0.sort_unstable_by_key(|seen| (seen.root, seen.start));
    }
}

/// What is known of one call.
#[derive(Default)]
pub struct Observed {
    pub reads: Regions,
    pub writes: Regions,
    /// Why the body ended early.
    pub failure: Option<state::Error>,
    /// How many bytes the body wanted of a block, and how many that has.
    pub overrun: Option<(u64, u64)>,
    /// The pointers through which the body read nothing, to say that they are addresses.
    pub(super) touched: Vec<u64>,
    /// The width, height, stride and format of the image that the call writes.
    pub image: Option<[u64; 4]>,
    /// What the part of the body that ran last has told.
    pub device: Vec<DeviceEvent>,
    rest: Option<Rest>,
}

impl Observed {
    /// Whether part of the body waits for the real call, so that `writes` is not known yet.
    pub fn is_waiting(&self) -> bool {
        self.rest.is_some()
    }
}

#[derive(Default)]
struct Log {
    observed: Observed,
    is_after: bool,
    /// By address, how much else may be read, of memory that outlasts calls.
    lasting: HashMap<u64, u64>,
    /// If present, the addresses and sizes of the only blocks that may be read, in order.
    blocks: Option<Vec<(u64, u64)>>,
}

/// The process's own memory. It notes every access, and leaves writing to the library.
struct Live(Rc<RefCell<Log>>);

impl Live {
    fn copy(region: Region, bytes: &mut [u8]) {
        // SAFETY: The description says that the library reads or has written these bytes. In a
        // replay, `read` has checked them against the trace.
        unsafe { bytes.as_mut_ptr().copy_from(region.address as *const u8, bytes.len()) }
    }
}

impl Memory for Live {
    fn load(&mut self, region: Region, bytes: &mut [u8]) -> state::Result {
        self.read(region).map(|()| Self::copy(region, bytes))
    }

    fn observe(&mut self, region: Region, bytes: &mut [u8]) -> state::Result {
        if !self.0.borrow().is_after {
            // Part of an element is stored to, so the rest of it has to be an input.
            return self.load(region, bytes);
        }
        self.write(region).map(|()| Self::copy(region, bytes))
    }

    fn store(&mut self, region: Region, _: &[u8]) -> state::Result {
        self.write(region)
    }

    fn read(&mut self, region: Region) -> state::Result {
        let Log { observed, is_after, lasting, blocks } = &mut *self.0.borrow_mut();
        if *is_after {
            observed.writes.add(region, true);
            return Ok(());
        }
        if let Some(blocks) = blocks {
            // Of those that start at one address, the last is the largest.
            let block = blocks[..blocks.partition_point(|block| block.0 <= region.root)].last();
            let held = block.filter(|block| block.0 == region.root).map_or(0, |block| block.1);
            let held = lasting.get(&region.root).map_or(held, |size| held.max(*size));
            let wanted = region.address - region.root + region.size;
            if wanted > held {
                observed.overrun = Some((wanted, held));
                return state::fail(Fault::UnknownMemory(region.address));
            }
        }
        observed.reads.add(region, false);
        Ok(())
    }

    fn touch(&mut self, root: u64) {
        self.0.borrow_mut().observed.touched.push(root);
    }

    fn write(&mut self, region: Region) -> state::Result {
        self.0.borrow_mut().observed.writes.add(region, false);
        Ok(())
    }
}

/// The state that observations depend on.
pub struct Observer {
    bodies: Box<dyn Bodies>,
    cx: Context<'static>,
    log: Rc<RefCell<Log>>,
    /// What `$Thread` is, if not the calling thread.
    pub thread: Option<u64>,
}

// SAFETY: Its counted references are shared only with the second halves of its own bodies, and
// those run or are dropped only in `finish`, which has the observer to itself.
unsafe impl Send for Observer {}

impl Observer {
    pub fn new(interface: &Interface) -> state::Result<Self> {
        let log = Rc::default();
        let cx = Context::new(Live(Rc::clone(&log)));
        Ok(Self { bodies: (interface.observer)()?, cx, log, thread: None })
    }

    /// Lets later bodies read this much at `address`, besides their own blocks.
    pub fn allow(&mut self, address: u64, size: u64) {
        self.log.borrow_mut().lasting.insert(address, size);
    }

    fn name_thread(&mut self) {
        // SAFETY: It only gives a number.
        self.cx.thread = self.thread.unwrap_or_else(|| unsafe { libc::pthread_self() } as u64);
    }

    /// Runs a body up to the real call. With `blocks`, it may read only those addresses and sizes.
    ///
    /// # Safety
    /// Without `blocks`, the arguments must be valid for the library. The result must be given to
    /// [`Self::finish`] or leaked if it [is waiting](Observed::is_waiting) and threads share
    /// `self`.
    pub unsafe fn begin(
        &mut self,
        command: u16,
        args: &[u8],
        mut blocks: Option<Vec<(u64, u64)>>,
    ) -> Observed {
        blocks.iter_mut().for_each(|blocks| blocks.sort_unstable());
        {
            let log = &mut *self.log.borrow_mut();
            (log.blocks, log.is_after) = (blocks, false);
        }
        self.name_thread();
        let began = self.bodies.begin(command, args, &mut self.cx);
        let mut observed = std::mem::take(&mut self.log.borrow_mut().observed);
        observed.image = self.cx.effects.image.take();
        observed.device = std::mem::take(&mut self.cx.effects.device);
        match began {
            Ok(rest) => observed.rest = rest,
            Err(error) => observed.failure = Some(error),
        }
        observed.reads.sort();
        observed.writes.sort();
        observed
    }

    /// Runs the rest of a body, after the real call.
    pub fn finish(&mut self, observed: &mut Observed, result: &[u8]) {
        let Some(rest) = observed.rest.take() else { return };
        {
            let log = &mut *self.log.borrow_mut();
            (log.observed, log.is_after) = (std::mem::take(observed), true);
        }
        self.name_thread();
        let finished = rest(self.bodies.as_mut(), result, &mut self.cx);
        *observed = std::mem::take(&mut self.log.borrow_mut().observed);
        observed.failure = finished.err();
        observed.image = self.cx.effects.image.take().or(observed.image);
        observed.device = std::mem::take(&mut self.cx.effects.device);
        observed.writes.sort();
    }
}
