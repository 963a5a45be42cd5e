//! Running a description's state model over a trace.

use anyhow::Result;
use apic_record::state::{self as rt, Effect, Json, Variation};

use crate::Call;
use crate::progress::say;

/// The state of an API. Generated code implements it on the model's `State`.
pub trait Model {
    /// Runs the body of a call's command. Outcomes come here too.
    fn run(&mut self, call: &Call, cx: &mut rt::Context<'static>) -> rt::Result;

    /// One object, keyed by the description's globals. With `keys`, their maps need have no others.
    fn json(&self, keys: Option<&[u64]>) -> Json;
}

/// The model of a description without bodies.
impl Model for () {
    fn run(&mut self, _: &Call, _: &mut rt::Context<'static>) -> rt::Result {
        Ok(())
    }

    fn json(&self, _: Option<&[u64]>) -> Json {
        Json::Object(Default::default())
    }
}

/// Makes a model in its first state, as [`Api::model`](crate::Api::model) does.
pub type NewModel = fn() -> Result<Box<dyn Model>>;

/// A model that is shown the calls of one trace, in order.
pub struct Run {
    model: Box<dyn Model>,
    cx: rt::Context<'static>,
}

impl Run {
    /// The state before the first call.
    pub fn new(new_model: NewModel) -> Result<Self> {
        let mut cx = rt::Context::default();
        cx.printer = Box::new(|line| say(line));
        Ok(Self { model: new_model()?, cx })
    }

    /// Runs one call. If its body fails, what it changed until then stays.
    #[inline]
    pub fn step(&mut self, call: &Call) -> rt::Result {
        self.cx.effects.clear();
        self.cx.thread = call.thread.into();
        self.model.run(call, &mut self.cx)
    }

    /// What the last call did to which objects.
    #[inline]
    pub fn effects(&self) -> &[(u64, Effect)] {
        self.cx.effects.as_slice()
    }

    /// What it did to bytes that differ from run to run.
    #[inline]
    pub fn variations(&self) -> &[(u64, Variation)] {
        self.cx.effects.variations()
    }

    /// The state, keyed by the description's globals.
    pub fn json(&self) -> Json {
        self.model.json(None)
    }

    /// Like [`Self::json`], for a reader who wants only what the globals hold for these objects.
    pub fn json_of(&self, objects: &[u64]) -> Json {
        self.model.json(Some(objects))
    }
}
