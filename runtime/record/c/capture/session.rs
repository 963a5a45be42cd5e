//! Recording the calls of one process.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, OnceLock};

use super::behaviour::note_library;
use super::device::Device;
use super::endings::{Families, Released};
use super::late::Late;
use super::objects::Objects;
use super::tasks::Tasks;
use super::{Glue, Interposer, Live, children};
use crate::c::abi::settle_padding;
use crate::c::{
    Callback, CallbackSite, Command, Hooks, Interface, Library, Listener, Observed, Observer,
    Shape, Type,
};
use crate::c::{Handle, Inputs, Part, Writer, load_bits, store_bits};
use crate::format::DOUBT;
use crate::lock;
use crate::{Affinity, Builder, Encoder, Recorder};

pub(super) struct Session {
    interface: &'static Interface,
    pub library: &'static Library,
    pub recorder: Recorder,
    pub objects: Objects,
    families: Families,
    observer: Mutex<Observer>,
    hooks: Hooks,
    tasks: Tasks,
    pub late: Late,
    pub device: Device,
    pub glue: Box<dyn Glue>,
    /// Shared by all calls, which keeps them in order and cheap while one thread makes them.
    affinity: Affinity,
    /// In the child of a fork, its own session.
    pub successor: OnceLock<Option<Box<Session>>>,
}

/// A call that has been recorded and has not returned.
pub(super) struct Pending {
    command: u16,
    receiver: u64,
    /// Leaked if an exception passes, since only the observer's lock makes dropping it safe.
    observed: ManuallyDrop<Observed>,
    inputs: Inputs,
    released: Vec<Released>,
    /// Stand-ins for the program's structs whose callbacks were hooked.
    _copies: Vec<Vec<u64>>,
}

impl Session {
    pub fn start(interposer: &'static Interposer) -> Option<Self> {
        let (library, interface) = (interposer.library, interposer.library.interface());
        let recorder =
            Builder::from_variables(&interface.description, children::variable)?.start_or_warn()?;
        let files = note_library(recorder, library);
        lock(&interposer.left_out).start(interface, recorder, files.clone());
        // C libraries take whole textures and models, which would be most of the trace.
        recorder.favour_size();
        let failed = |error| recorder.mark_incomplete(&format!("the state cannot start: {error}"));
        Some(Self {
            interface,
            library,
            recorder,
            objects: Objects::new(interface, recorder),
            families: Families::default(),
            observer: Mutex::new(Observer::new(interface).map_err(failed).ok()?),
            hooks: Hooks::new(interface),
            tasks: Tasks::new(interface, files),
            late: Late::new(interface),
            device: Device::new(interface),
            glue: (interposer.glue)(),
            affinity: Affinity::default(),
            successor: OnceLock::new(),
        })
    }

    /// Records a call that needs nothing but its arguments written.
    #[inline(always)]
    pub fn plain(&self, index: u16, receiver: u64, write: impl FnOnce(&mut Encoder)) {
        self.watch_for_tasks(index);
        self.recorder.call_from_memory(&self.affinity, index, receiver, write);
    }

    #[inline(always)]
    fn watch_for_tasks(&self, index: u16) {
        #[cold]
        fn mark(recorder: Recorder, name: &str) {
            let reason = format!("the library calls `{name}` on a thread that the program started");
            recorder.mark_incomplete(&format!("{reason}, which replay would do twice"));
        }
        if self.tasks.is_calling() {
            mark(self.recorder, self.interface.command(index).name());
        }
    }

    /// The kind and value of the handle that a command is called on.
    fn receiver(&self, command: &Command, args: &[u8]) -> Option<(u16, u64)> {
        match *self.interface.ty(command.params.first().filter(|_| command.has_receiver)?.ty) {
            Type(size, Shape::Handle(kind)) => {
                Some((kind, self.interface.kinds[usize::from(kind)].key(load_bits(args, size))))
            }
            _ => None,
        }
    }

    /// Records a call that is about to be made, and hooks the callbacks in its arguments.
    pub fn before(&'static self, mut index: u16, args: &mut [u8]) -> Pending {
        self.watch_for_tasks(index);
        let (mut receiver, mut orphans) = (0, Vec::new());
        let command = self.interface.command(index);
        if let Some((kind, value)) = self.receiver(command, args) {
            receiver = self.objects.id(kind, value);
            if command.retains {
                self.objects.retain(kind, value);
            } else if command.drops && !self.objects.release(kind, value) {
                index = command.shared_drop.unwrap_or(index);
            } else if command.drops {
                orphans = self.end_family(Handle { kind, value, id: receiver });
            }
        }
        let command = self.interface.command(index);
        if command.has_capture_glue {
            self.glue.before(&Live { session: self, command: index, args });
        }
        let mut pending = self.record(index, receiver, args);
        pending.released = orphans;
        pending.released.append(&mut self.families.release(&self.objects, &pending.inputs.handles));
        pending
    }

    /// Records a call that the program has not made. One that has a result is recorded with 0.
    ///
    /// # Safety
    /// The words must be valid arguments of the command.
    pub unsafe fn record_words(&'static self, index: u16, words: &[u64]) {
        let mut args = self.interface.frame(index, words);
        let pending = self.before(index, &mut args);
        self.after(pending, &args, &mut [0; 8]);
    }

    /// Lets go of the children of a receiver that is being dropped.
    fn end_family(&self, handle: Handle) -> Vec<Released> {
        let kind = &self.interface.kinds[usize::from(handle.kind)];
        if kind.parent.is_some() {
            self.families.forget(handle.id);
        }
        self.families
            .release(&self.objects, kind.is_parent.then_some((handle, Part::Emptied)).as_slice())
    }

    /// Records the ends of the handles that a call has ended, if it has succeeded.
    fn settle(&self, released: &[Released], has_succeeded: bool) {
        if !has_succeeded {
            return self.families.restore(&self.objects, released);
        }
        let endings = released.iter().filter_map(|it| it.ending(self.interface));
        endings.for_each(|(command, id)| self.plain(command, id, |_| {}));
    }

    fn record(&'static self, index: u16, receiver: u64, args: &mut [u8]) -> Pending {
        let command = self.interface.command(index);
        let mut observed = self.observe(index, command, args);
        self.tell(&std::mem::take(&mut observed.device));
        let description = &self.interface.description;
        if description.presents.contains(&index) || description.readbacks.contains(&index) {
            self.recorder.attach_time();
        }
        let mut written = Default::default();
        self.recorder.call_from_memory(&self.affinity, index, receiver, |out| {
            written =
                Writer::new(self.interface, out, &self.objects, &observed).call(command, args);
        });
        let (inputs, loss): (Inputs, _) = written;
        if inputs.has_doubtful_overlap {
            let doubt = "is given pointers that may lead into one buffer, which replay keeps apart";
            self.recorder.note(DOUBT, &format!("`{}` {doubt}", command.name()));
        }
        self.report(command, &mut observed, loss);
        let _copies = self.hook(command, receiver, args, &inputs.callbacks);
        let observed = ManuallyDrop::new(observed);
        Pending { command: index, receiver, observed, inputs, released: Vec::new(), _copies }
    }

    fn observe(&self, index: u16, command: &Command, args: &[u8]) -> Observed {
        thread_local! {
            static OWN: RefCell<Option<Observer>> = const { RefCell::new(None) };
        }
        let begin = |observer: &mut Observer| {
            // SAFETY: These arguments are passing between program and library; see also `Pending`.
            self.recorder.reading(index, || unsafe { observer.begin(index, args, None) })
        };
        let alone = |own: &RefCell<Option<Observer>>| {
            let own = &mut *own.try_borrow_mut().ok()?;
            if own.is_none() {
                *own = Observer::new(self.interface).ok();
            }
            own.as_mut().map(begin)
        };
        match command {
            Command { is_observed: false, .. } => Observed::default(),
            Command { is_stateless: true, .. } if let Ok(Some(it)) = OWN.try_with(alone) => it,
            _ => {
                let observer = &mut lock(&self.observer);
                let observed = begin(observer);
                self.record_late_inputs(command, args, &observed);
                observed
            }
        }
    }

    /// Records how a call ended.
    pub fn after(&'static self, mut pending: Pending, args: &[u8], result: &mut [u8]) {
        let command = self.interface.command(pending.command);
        if command.has_capture_glue {
            self.glue.amend(&Live { session: self, command: pending.command, args }, result);
        }
        let mut record_late_outputs = None;
        if pending.observed.is_waiting() || (command.writes && !command.is_stateless) {
            let observer = &mut lock(&self.observer);
            observer.finish(&mut pending.observed, result);
            let (call, inputs) = ((command, args, &*result), &pending.inputs);
            record_late_outputs = Some(self.take_late_outputs(call, &pending.observed, inputs));
        }
        let (mut observed, mut loss) = (ManuallyDrop::into_inner(pending.observed), None);
        if command.has_outcome {
            let mut made = Vec::new();
            self.recorder.outcome(pending.command, pending.receiver, |out| {
                let writer = Writer::new(self.interface, out, &self.objects, &observed);
                (made, loss) = writer.outcome(command, (args, result), &pending.inputs);
            });
            self.families.adopt(self.interface, &made, &pending.inputs.handles);
        }
        record_late_outputs.into_iter().for_each(|record| record());
        self.tell(&observed.device);
        // SAFETY: The call has only just returned.
        let has_succeeded = unsafe { command.has_succeeded(args, result) };
        self.settle(&pending.released, has_succeeded);
        self.report(command, &mut observed, loss);
        self.stand_in(pending.command, args, result);
        if has_succeeded {
            self.follow_contexts(command, args, result);
        }
        if command.has_capture_glue {
            self.glue.after(&Live { session: self, command: pending.command, args }, result);
        }
    }

    fn report(&self, command: &Command, observed: &mut Observed, loss: Option<String>) {
        if let Some(error) = observed.failure.take() {
            let place = error.places().first().unwrap_or(&"its start");
            let (name, fault) = (command.name(), error.fault());
            self.recorder
                .mark_incomplete(&format!("the body of `{name}` ended at {place}: {fault}"));
        }
        if let Some(loss) = loss {
            self.recorder.mark_incomplete(&format!("`{}` {loss}", command.name()));
        }
    }

    /// Replaces callbacks in the arguments, or in copies of the structs that they point to.
    fn hook(
        &'static self,
        command: &Command,
        receiver: u64,
        args: &mut [u8],
        sites: &[CallbackSite],
    ) -> Vec<Vec<u64>> {
        let mut copies = Vec::new();
        if sites.is_empty() {
            return copies;
        }
        let receiver = (receiver, load_bits(args, 8));
        let mut hooked = self.hook_within(args.as_ptr() as u64, args, sites, receiver);
        for member in command.params {
            let Some(to) = self.interface.pointee(member.ty) else { continue };
            let slot = &mut args[member.offset as usize..];
            let (start, size) = (load_bits(slot, 8), self.interface.ty(to).0 as usize);
            if sites.iter().any(|site| site.function.wrapping_sub(start) < size as u64) {
                let mut copy = vec![0_u64; size.div_ceil(8)];
                // SAFETY: A struct with a callback in it was just recorded from `start`, and the
                // copy has room for it.
                let bytes = unsafe {
                    copy.as_mut_ptr().cast::<u8>().copy_from(start as *const u8, size);
                    settle_padding(copy.as_mut_ptr().cast());
                    std::slice::from_raw_parts_mut(copy.as_mut_ptr().cast(), size)
                };
                hooked += self.hook_within(start, bytes, sites, receiver);
                store_bits(slot, 8, copy.as_ptr() as u64);
                copies.push(copy);
            }
        }
        if hooked < sites.len() {
            let reason = format!("`{}` passes a callback behind several pointers", command.name());
            self.recorder.mark_incomplete(&reason);
        }
        copies
    }

    /// Hooks the sites in `bytes`, which were recorded from `start`, and counts them.
    fn hook_within(
        &'static self,
        start: u64,
        bytes: &mut [u8],
        sites: &[CallbackSite],
        receiver: (u64, u64),
    ) -> usize {
        let mut count = 0;
        for site in sites {
            let [function, userdata] =
                [site.function, site.userdata].map(|at| at.wrapping_sub(start) as usize);
            if function >= bytes.len() {
                continue;
            }
            let original = (load_bits(&bytes[function..], 8), load_bits(&bytes[userdata..], 8));
            let hook = self.hooks.install(self, site.callback, receiver, original);
            store_bits(&mut bytes[function..], 8, hook.0);
            store_bits(&mut bytes[userdata..], 8, hook.1);
            count += 1;
        }
        count
    }

    /// Whether an event that reports errors has none to report: its body reads no message.
    fn is_blank_error(&self, index: u16, args: &[u8]) -> bool {
        self.interface.command(index).is_error && {
            let mut observer = lock(&self.observer);
            // SAFETY: The library passed these arguments, and the result is dropped under the lock.
            unsafe { observer.begin(index, args, None) }.reads.is_blank()
        }
    }
}

impl Listener for Session {
    fn is_listening(&self) -> bool {
        self.recorder.is_recording()
    }

    fn returned(&self, callback: &Callback, result: &[u8]) {
        let Some(index) = callback.answer else {
            let reason = format!("a `{}` returns something other than a number", callback.name);
            return self.recorder.mark_incomplete(&reason);
        };
        self.recorder.call_on(&self.affinity, index, 0, |out| {
            let observed = Observed::default();
            let writer = Writer::new(self.interface, out, &self.objects, &observed);
            writer.call(self.interface.command(index), result);
        });
    }

    fn called(&'static self, index: u16, receiver: u64, args: &mut [u8], _: &mut [u8]) {
        if self.is_blank_error(index, args) {
            return;
        }
        let command = self.interface.command(index);
        if command.has_capture_glue {
            self.glue.before(&Live { session: self, command: index, args });
        }
        let pending = self.record(index, receiver, args);
        self.after(pending, args, &mut []);
    }
}
