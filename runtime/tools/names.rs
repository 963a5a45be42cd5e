//! The types and labels of a trace's live objects.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use anyhow::Result;
use apic_record::Blob;
use foldhash::{HashMap, HashSet};

use crate::mentions::{handles, inputs};
use crate::schema::{Command, Field, Role, Schema, Type, TypeId};
use crate::show::{quoted, text::object_name};
use crate::{Call, Trace, Value, labels};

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

/// Follows objects from creation to drop, so memory grows only with those alive.
pub struct Names<'t> {
    trace: &'t Trace,
    live: HashMap<u64, Object>,
    /// By call index, the labels of objects that an outcome will bring.
    waiting: HashMap<u64, Rc<str>>,
    /// By command, whether it can hand out objects and whether it drops its receiver.
    effects: Vec<(bool, bool)>,
    /// By command, whether it can label objects that exist already.
    labels: Vec<bool>,
    /// What the last call created, and what it labelled.
    created: Vec<(u64, TypeId)>,
    labelled: Vec<(u64, TypeId)>,
    /// Blocks before this one were skipped, and are read only to find a label.
    first_block: usize,
    searched: HashSet<usize>,
}

impl<'t> Names<'t> {
    /// For a reader that will show every call from `first_block` on to [`Self::observe`].
    pub fn new(trace: &'t Trace, first_block: usize) -> Self {
        let holds = trace.schema().types_holding(|ty| matches!(ty, Type::Handle(_)));
        let effect = |command: &Command| {
            let mut outputs =
                command.fields(false).skip(inputs(command, false)).chain(command.fields(true));
            (outputs.any(|field| holds[field.ty.0 as usize]), command.is(Role::Drop))
        };
        let effects = trace.schema().commands.iter().map(effect).collect();
        Self {
            trace,
            live: HashMap::default(),
            waiting: HashMap::default(),
            effects,
            labels: labels::labelling_commands(trace.schema()),
            created: Vec::new(),
            labelled: Vec::new(),
            first_block,
            searched: HashSet::default(),
        }
    }

    /// Notes what a call creates and drops.
    #[inline]
    pub fn observe(&mut self, call: &Call) -> Result<()> {
        self.observe_creation(call)?;
        self.observe_drop(call);
        Ok(())
    }

    /// The first half of [`Self::observe`], for a reader that names the call's objects in between.
    ///
    /// Gives the new objects: those in a result, an outcome or an event that were not alive.
    #[inline]
    pub fn observe_creation(&mut self, call: &Call) -> Result<&[(u64, TypeId)]> {
        self.created.clear();
        if self.effects[usize::from(call.command)].0 {
            self.create(call)?;
        }
        self.labelled.clear();
        if self.labels[usize::from(call.command)] && !call.is_outcome {
            self.relabel(call)?;
        }
        Ok(&self.created)
    }

    /// The objects to which the call that was last observed gave a name: its new ones, and those
    /// that it labelled.
    pub fn named(&self) -> Vec<(u64, TypeId)> {
        [&self.created[..], &self.labelled].concat()
    }

    fn relabel(&mut self, call: &Call) -> Result<()> {
        let values = call.values()?;
        for (id, text) in labels::given(call.schema(), call.definition(), (call.receiver, &values))
        {
            if let Some(object) = self.live.get_mut(&id) {
                object.label = text.map(|text| shortened(call, text)).transpose()?;
                self.labelled.push((id, object.ty));
            }
        }
        Ok(())
    }

    /// The second half of [`Self::observe`].
    #[inline]
    pub fn observe_drop(&mut self, call: &Call) -> Option<TypeId> {
        let drops = self.effects[usize::from(call.command)].1 && !call.is_outcome;
        drops.then(|| self.live.remove(&call.receiver)).flatten().map(|object| object.ty)
    }

    fn create(&mut self, call: &Call) -> Result<()> {
        let (command, values) = (call.definition(), call.values()?);
        let mut label = if call.is_outcome {
            self.waiting.remove(&call.index)
        } else {
            find_label(call, &command.params, &values)?
        };
        let outputs = command.fields(call.is_outcome).zip(&values);
        for (field, value) in outputs.skip(inputs(command, call.is_outcome)) {
            handles(call.schema(), field.ty, value, &mut |id, ty| {
                // A getter returns an object that exists already.
                if let Entry::Vacant(entry) = self.live.entry(id) {
                    entry.insert(Object { ty, label: label.take() });
                    self.created.push((id, ty));
                }
            });
        }
        if !call.is_outcome && command.outcome.is_some() {
            if self.waiting.len() == MAX_WAITING {
                self.waiting.clear();
            }
            self.waiting.extend(label.map(|label| (call.index, label)));
        }
        Ok(())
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

    /// A live object whose creation was observed.
    pub fn get(&self, id: u64) -> Option<&Object> {
        self.live.get(&id)
    }

    /// The name that dumps give such an object.
    pub fn name(&self, id: u64) -> Option<String> {
        let Object { ty, label } = self.get(id)?;
        Some(object_name(id, self.trace.schema()[*ty].name()?, label.as_deref()))
    }

    /// The objects that have been created and not dropped, in no order.
    pub fn live(&self) -> impl Iterator<Item = (u64, &Object)> {
        self.live.iter().map(|(id, object)| (*id, object))
    }
}

impl Object {
    /// Whether a user means this object by `wanted`: its label, its id, or its label or type and
    /// its id.
    pub(crate) fn is_called(&self, wanted: &str, id: u64, schema: &Schema) -> bool {
        let (name, number) = wanted.rsplit_once('#').unwrap_or(("", wanted));
        let label = self.label.as_deref();
        let has_name = || {
            [Some(""), label, schema[self.ty].name()].contains(&Some(name))
                || label.is_some_and(|label| quoted(label) == name)
        };
        label == Some(wanted) || (number.parse() == Ok(id) && has_name())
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
        while !matches!(schema[ty], Type::Class { .. } | Type::List(_))
            && let Some((_, inner, held)) = value.members(&schema[ty]).next()
        {
            (ty, value) = (inner, held);
        }
        let fields = if let Type::Class { fields, .. } = &schema[ty] { &fields[..] } else { &[] };
        fields.iter().zip(value.children())
    });
    let mut candidates = params.iter().zip(values).chain(in_descriptors);
    let Some((field, value)) =
        candidates.find(|(field, _)| field.name == "label" && field.labels.is_none())
    else {
        return Ok(None);
    };
    labels::first_text(schema, field, value).map(|text| shortened(call, text)).transpose()
}

fn shortened<'a>(call: &Call<'a>, text: Blob<'a>) -> Result<Rc<str>> {
    let text: String = String::from_utf8_lossy(call.load(text)?).chars().take(MAX_LABEL).collect();
    Ok(text.into())
}
