//! The types and labels of a trace's live objects.

use std::rc::Rc;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use crate::schema::{Command, Field, Role, Schema, Type, TypeId};
use crate::{Call, Trace, Value};

/// How many characters of a label are kept.
const MAX_LABEL: usize = 256;

/// How many calls may hold a label for their outcome at once.
const MAX_WAITING: usize = 4096;

/// What is known of an object from the call that created it.
#[derive(Clone, Debug)]
pub struct Object {
    pub ty: TypeId,
    pub label: Option<Rc<str>>,
}

/// How a call changed the set of live objects.
#[derive(Clone, Copy, Debug, Default)]
pub struct Change {
    pub created: Option<(u64, TypeId)>,
    pub dropped: Option<TypeId>,
}

/// Follows objects from creation to drop, so memory grows only with those alive.
pub struct Names<'t> {
    trace: &'t Trace,
    live: HashMap<u64, Object>,
    /// By call index, the labels of objects that an outcome will bring.
    waiting: HashMap<u64, Rc<str>>,
    /// By command, the type of handle that it returns and whether it drops its receiver.
    effects: Vec<(Option<TypeId>, bool)>,
    /// Blocks before this one were skipped, and are read only to find a label.
    first_block: usize,
    searched: HashSet<usize>,
}

impl<'t> Names<'t> {
    /// For a reader that will show every call from `first_block` on to [`Self::observe`].
    pub fn new(trace: &'t Trace, first_block: usize) -> Self {
        let effect = |command| (result_handle(trace.schema(), command), command.is(Role::Drop));
        let effects = trace.schema().commands.iter().map(effect).collect();
        let (live, waiting, searched) = Default::default();
        Self { trace, live, waiting, effects, first_block, searched }
    }

    /// Notes what a call creates and drops.
    #[inline]
    pub fn observe(&mut self, call: &Call) -> Result<Change> {
        Ok(Change { created: self.observe_creation(call)?, dropped: self.observe_drop(call) })
    }

    /// The first half of [`Self::observe`], for a reader that names the call's objects in between.
    #[inline]
    pub fn observe_creation(&mut self, call: &Call) -> Result<Option<(u64, TypeId)>> {
        match self.effects[usize::from(call.command)].0 {
            Some(ty) => Ok(self.create(call, ty)?.map(|id| (id, ty))),
            None => Ok(None),
        }
    }

    /// The second half of [`Self::observe`].
    #[inline]
    pub fn observe_drop(&mut self, call: &Call) -> Option<TypeId> {
        let drops = self.effects[usize::from(call.command)].1 && !call.is_outcome;
        drops.then(|| self.live.remove(&call.receiver)).flatten().map(|object| object.ty)
    }

    fn create(&mut self, call: &Call, ty: TypeId) -> Result<Option<u64>> {
        let (command, values) = (call.definition(), call.values()?);
        let label = if call.is_outcome {
            self.waiting.remove(&call.index)
        } else {
            find_label(call, &command.params, &values)?
        };
        let Some(position) = command.result_position(call.is_outcome) else {
            if self.waiting.len() == MAX_WAITING {
                self.waiting.clear();
            }
            self.waiting.extend(label.map(|label| (call.index, label)));
            return Ok(None);
        };
        let Some(&Value::Handle(id @ 1..)) = values.get(position).map(inside) else {
            return Ok(None);
        };
        // A getter returns an object that exists already.
        let is_new = !self.live.contains_key(&id);
        self.live.entry(id).or_insert(Object { ty, label });
        Ok(is_new.then_some(id))
    }

    /// The label of a live object.
    pub fn label(&mut self, id: u64) -> Result<Option<Rc<str>>> {
        let mut skipped = self.trace.block_of_object(id)..self.first_block;
        while !self.live.contains_key(&id)
            && let Some(block) = skipped.find(|block| self.searched.insert(*block))
        {
            // An object that an outcome brings may have its label in the block before.
            let has_outcomes = self.trace.schema().commands.iter().any(|c| c.outcome.is_some());
            let mut calls =
                self.trace.calls_in(block.saturating_sub(has_outcomes.into())..block + 1);
            while let Some(call) = calls.next_call()? {
                self.observe(&call)?;
            }
        }
        Ok(self.live.get(&id).and_then(|object| object.label.clone()))
    }

    /// The objects that have been created and not dropped, in no order.
    pub fn live(&self) -> impl Iterator<Item = (u64, &Object)> {
        self.live.iter().map(|(id, object)| (*id, object))
    }
}

fn result_handle(schema: &Schema, command: &Command) -> Option<TypeId> {
    let ty = command.result.as_ref()?.ty;
    let ty = if let Type::Optional(inner) = schema[ty] { inner } else { ty };
    matches!(schema[ty], Type::Handle(_)).then_some(ty)
}

/// What an optional value or a pointer holds.
fn inside<'v, 'a>(value: &'v Value<'a>) -> &'v Value<'a> {
    match (value, value.children()) {
        (Value::Optional(_) | Value::Pointer(_), [inner]) => inside(inner),
        _ => value,
    }
}

/// The text of the parameter named `label`, or of that field of a parameter.
fn find_label<'a>(
    call: &Call<'a>,
    params: &[Field],
    values: &[Value<'a>],
) -> Result<Option<Rc<str>>> {
    let schema = call.schema();
    let in_descriptors = params.iter().zip(values).flat_map(|(param, mut value)| {
        let mut ty = param.ty;
        while let (Type::Optional(inner) | Type::Pointer(inner), [held]) =
            (&schema[ty], value.children())
        {
            (ty, value) = (*inner, held);
        }
        let fields = if let Type::Class { fields, .. } = &schema[ty] { &fields[..] } else { &[] };
        fields.iter().zip(value.children())
    });
    let mut candidates = params.iter().zip(values).chain(in_descriptors);
    let Some((field, value)) = candidates.find(|(field, _)| field.name == "label") else {
        return Ok(None);
    };
    // C wraps its strings in a class, so take the first text anywhere inside.
    let mut text = None;
    value.walk(schema, field.ty, &mut |_, value| {
        if let Value::Blob(blob) = value {
            text.get_or_insert(*blob);
        }
    });
    let Some(text) = text.filter(|text| text.size() > 0) else { return Ok(None) };
    let text: String = String::from_utf8_lossy(call.load(text)?).chars().take(MAX_LABEL).collect();
    Ok(Some(text.into()))
}
