//! Memory that a program shares with a device, as bodies tell of it through `apis/device.api`.
//!
//! Both write there without a call. [`lists`] and [`shaders`] find which bytes a batch of work can
//! write, and [`queues`] whether the program knows that it has ended. Until then those bytes are
//! the device's, and [`memory`] takes any other change for the program's.

mod allocation;
mod lists;
mod memory;
mod queues;
mod shaders;
mod spirv;

use std::sync::Mutex;

use lists::{List, Source, Target};
use memory::Memory;
use queues::Queues;
use shaders::{BoundSet, Descriptor, Shaders};

use super::session::Session;
use crate::c::Interface;
use crate::format::DOUBT;
use crate::lock;
use crate::state::DeviceEvent as Event;

/// The most bytes that one record holds.
const PIECE: usize = 8 << 20;

const CONTESTED: &str = "shaders stored to mapped memory. If the program wrote to the same bound \
    range while they ran, the trace lacks those bytes";

/// What a queue has been given that is not known to have ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Plain,
    /// Some of it waits for something that the program has yet to do.
    Held,
    /// Some of it writes only parts of a mapped range. The program's own writes there are lost
    /// unless that work ends first.
    Contested,
}

pub(super) struct Device {
    /// The commands of the two records.
    written: Option<u16>,
    read: Option<u16>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    memory: Memory,
    queues: Queues,
    shaders: Shaders,
}

impl Device {
    pub fn new(interface: &Interface) -> Self {
        let written = interface.first(|it| it.records_written);
        let read = interface.first(|it| it.records_read);
        Self { written, read, state: Mutex::default() }
    }

    pub fn is_news(&self, semaphore: u64, value: u64) -> bool {
        lock(&self.state).queues.is_news(semaphore, value)
    }

    pub fn work(&self, queue: u64) -> Work {
        let State { memory, queues, .. } = &*lock(&self.state);
        match memory.is_contested(|batch| batch.queue == queue && !queues.has_ended(batch)) {
            _ if queues.is_held(queue) => Work::Held,
            true => Work::Contested,
            false => Work::Plain,
        }
    }
}

impl Session {
    #[inline]
    pub(super) fn tell(&'static self, events: &[Event]) {
        events.iter().for_each(|event| self.tell_one(*event));
    }

    #[inline(always)]
    pub(super) fn tell_one(&'static self, event: Event) {
        match event {
            Event::StartsList { list } => List::named(list).clear(),
            Event::IncludesList { list, other } => {
                let other = List::named(other).clone();
                List::named(list).append(other);
            }
            Event::WillWrite { list, resource, start, size, source } => {
                let source =
                    [Source::Steady, Source::Partly, Source::Varying][source.min(2) as usize];
                List::named(list).targets.push(Target::new(resource, start, size, source));
            }
            Event::WillCopy { list, resource, start, size, source, from } => {
                let source = Source::Copy(source, from);
                List::named(list).targets.push(Target::new(resource, start, size, source));
            }
            Event::WillMark { list, object, position } => List::named(list).mark(object, position),
            Event::BindsProgram { list, point, program } => {
                List::named(list).bound.programs.push((point, program));
            }
            Event::BindsSet { list, slot, set, offset } => {
                List::named(list).bound.sets.push(BoundSet { slot, set, offset });
            }
            Event::BindsDescriptor { list, slot, element, resource, start, size } => {
                let descriptor = Descriptor { resource, start, size, is_dynamic: false };
                List::named(list).bound.descriptors.push((slot, element, descriptor));
            }
            _ => self.change_state(event),
        }
    }

    /// Records are made under the lock, so that they are in the order of the changes.
    fn change_state(&'static self, event: Event) {
        let State { memory, queues, shaders } = &mut *lock(&self.device.state);
        match event {
            Event::Allocates { memory: name, size } => memory.allocate(name, size),
            Event::Frees { memory: name } => memory.free(name),
            Event::Maps { memory: name, address, start, size } => {
                memory.map(name, address, start, size)
            }
            Event::Unmaps { memory: name } => memory.unmap(name),
            Event::MakesResource { resource, size, layout } => memory.add(resource, size, layout),
            Event::PlacesResource { resource, memory: name, offset } => {
                memory.place(resource, name, offset)
            }
            Event::EndsResource { resource } => memory.end(resource),
            Event::LosesTrack { memory: name } => memory.lose_track(name),
            Event::AddsCode { program, address, size } if address != 0 && address % 4 == 0 => {
                // SAFETY: A body says that the library is reading this code.
                let code = unsafe { std::slice::from_raw_parts(address as _, size as usize / 4) };
                shaders.add_code(program, code);
            }
            Event::LinksProgram { program, other } => shaders.link(program, other),
            Event::EndsProgram { program } => shaders.end(program),
            Event::ClearsSet { set } => shaders.clear(set),
            Event::SetsDescriptor { set, element, resource, start, size, is_dynamic } => {
                shaders.set(
                    set,
                    element,
                    Descriptor { resource, start, size, is_dynamic: is_dynamic != 0 },
                );
            }
            Event::CopiesDescriptors { set, element, source, from, count } => {
                shaders.copy([set, element], [source, from], count);
            }
            Event::MakesQueue { queue, device } => queues.add_queue(queue, device),
            Event::MakesTimeline { semaphore, value } => queues.add_timeline(semaphore, value),
            Event::EndsSemaphore { semaphore } => queues.end_semaphore(semaphore),
            Event::ReleasesWork {} => self.record_changes(memory, queues),
            Event::Raises { semaphore, value } => {
                self.record_changes(memory, queues);
                queues.raise(semaphore, value);
            }
            Event::StartsBatch { queue } => queues.start_batch(queue),
            Event::BatchAwaits { queue, semaphore, value } => {
                queues.add_wait(queue, semaphore, value)
            }
            Event::BatchRuns { queue, list } => {
                let list = List::named(list);
                let (mut targets, marks) = (list.targets.clone(), list.last_marks());
                shaders.gather(&list.bound, &mut targets);
                queues.add_work(queue, targets, &marks);
            }
            Event::BatchSignals { queue, semaphore, value } => {
                queues.add_signal(queue, semaphore, value)
            }
            Event::BatchFences { queue, signalled } => queues.add_fence(queue, signalled),
            Event::SeesIdle { owner } => queues.see_idle(owner),
            Event::SeesFence { signalled } => queues.see_mark(signalled, queues::FENCE),
            Event::ClearsMark { object, position } => queues.clear_mark(object, position),
            Event::SeesMark { object, position } => queues.see_mark(object, position),
            Event::SeesValue { semaphore, value } => queues.see_value(semaphore, value),
            _ => {}
        }
        use Event::{BatchFences, BatchRuns, BatchSignals, Raises};
        use Event::{Maps, SeesFence, SeesIdle, SeesMark, SeesValue};
        let sees = matches!(
            event,
            SeesIdle { .. } | SeesFence { .. } | SeesMark { .. } | SeesValue { .. }
        );
        if sees
            || matches!(
                event,
                Raises { .. } | BatchRuns { .. } | BatchSignals { .. } | BatchFences { .. }
            )
        {
            queues.release().into_iter().for_each(|(targets, it)| memory.add_writer(targets, it));
        }
        if sees || matches!(event, Maps { .. }) {
            if memory.is_contested(|_| true) {
                self.recorder.note(DOUBT, CONTESTED);
            }
            memory
                .record_results(&self.recording(self.device.read), |batch| queues.has_ended(batch));
        }
    }

    fn record_changes(&'static self, memory: &mut Memory, queues: &Queues) {
        if memory.exposes_untracked() {
            self.recorder.mark_incomplete("the program maps memory whose uses cannot be followed");
        }
        memory.record_changes(&self.recording(self.device.written), |it| !queues.has_ended(it));
    }

    fn recording(&'static self, command: Option<u16>) -> impl Fn(u64, u64, &[u8]) {
        move |memory, start, bytes| {
            let Some(command) = command else {
                return self.recorder.mark_incomplete("no command `@records` mapped memory");
            };
            for (offset, piece) in (start..).step_by(PIECE).zip(bytes.chunks(PIECE)) {
                let words = [memory, offset, piece.len() as u64, piece.as_ptr() as u64];
                // SAFETY: The compiler has checked that it takes these, and recording only reads.
                unsafe { self.record_words(command, &words) }
            }
        }
    }
}
