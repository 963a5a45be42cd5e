//! An object's identity in the trace.

use std::cell::Cell;
use std::ops::Deref;

use apic_record::{Affinity, Encoder, Recorder, Turn};

/// An object that calls can be recorded on, even by a callback that outlives it.
#[derive(Clone, Copy, Debug)]
pub struct Subject {
    pub recorder: Recorder,
    id: u64,
    /// The id of the device that it comes from, or 0.
    pub device: u64,
}

/// The trace's path and the device's id.
pub type DeviceKey = (&'static std::path::Path, u64);

impl Subject {
    /// The receiver of a command that has none.
    pub fn nothing(recorder: Recorder) -> Self {
        Self { recorder, id: 0, device: 0 }
    }

    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    #[inline]
    pub fn record(&self, command: u16, write: impl FnOnce(&mut Encoder)) {
        self.recorder.call(command, self.id, write);
    }

    /// Held during a call, so that the trace can say whether a crash was inside it.
    #[inline]
    pub fn enter(&self) -> Turn {
        self.recorder.enter()
    }

    /// Like [`Self::enter`], for a call whose order among those on the device's queue matters.
    #[inline]
    pub fn take_turn(&self) -> Turn {
        self.recorder.take_turn(self.device)
    }

    /// Tells its device from those of every recording.
    pub fn device_key(&self) -> DeviceKey {
        (self.recorder.path(), self.device)
    }

    /// The tag of an object that a call on this one is about to create.
    #[inline]
    pub fn child(&self, drop: u16) -> Tag {
        let subject = Self { id: self.recorder.new_id(), ..*self };
        Tag { subject, drop, affinity: Affinity::default() }
    }

    /// Marks the trace if the call that was just recorded held something that it could not keep.
    pub fn report_unknown(&self) {
        if let Some(name) = UNKNOWN.take() {
            self.recorder.mark_incomplete(&format!(
                "the program used a kind of {name} that this build of the capture crate cannot \
                 record; check that its default features are on"
            ));
        }
    }
}

/// A wrapper's identity. Dropping it records the object's drop.
#[derive(Debug)]
pub struct Tag {
    subject: Subject,
    drop: u16,
    affinity: Affinity,
}

impl Tag {
    /// Records a call that changes nothing but this object.
    #[inline]
    pub fn record_local(&self, command: u16, write: impl FnOnce(&mut Encoder)) {
        self.recorder.call_on(&self.affinity, command, self.id, write);
    }

    /// Makes this the device of all that descends from it.
    pub fn of_device(mut self) -> Self {
        self.subject.device = self.id;
        self
    }
}

impl Deref for Tag {
    type Target = Subject;

    #[inline]
    fn deref(&self) -> &Subject {
        &self.subject
    }
}

impl Drop for Tag {
    #[inline]
    fn drop(&mut self) {
        self.record(self.drop, |_| {});
    }
}

thread_local! {
    static UNKNOWN: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// Notes that a value of this type is being recorded as a stand-in.
pub fn met_unknown(type_name: &'static str) {
    UNKNOWN.set(Some(type_name));
}
