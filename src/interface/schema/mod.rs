//! The one builder of trace schemas.
//!
//! A Rust library passes values, which are recorded as they are. A C library passes memory, so for
//! one of those the same walk also lays each value out, in [`Tables`].

mod behaviour;
mod callbacks;
mod chains;
mod choices;
mod commands;
mod declared;
mod endings;
mod formulas;
mod literal;
mod members;
mod pointers;
mod renames;
mod types;
#[path = "../../../runtime/tools/schema/mod.rs"]
pub mod wire;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::layout::Layouts;
use super::observed::{Observed, Phase, Site};
use super::reach::Reach;
use super::tables::{self, Tables};
use super::{Result, refusal};
use crate::analyze::Followed;
use crate::analyze::slice::Observers;
use crate::model::{Api, CallbackId, ClassId, Decl, FunctionId, TypeId};
use wire::Role;

/// How the calls of one API are recorded.
#[derive(Clone, Debug)]
pub struct Schema {
    /// What the trace holds.
    pub wire: wire::Schema,
    /// The model's commands in order of index, which is their order in the description.
    pub commands: Vec<FunctionId>,
}

impl Schema {
    /// For a library whose commands take values. Fails if one of those cannot be recorded.
    pub fn new(api: &Api) -> Result<Self> {
        let ids: Vec<_> = api.commands().map(|(id, _)| id).collect();
        Ok(Builder::new(api, &ids, None).build()?.0)
    }

    /// For these commands of a C library, which are in order.
    pub fn in_memory(
        api: &Api,
        ids: &[FunctionId],
        observers: &Observers,
    ) -> Result<(Self, Tables)> {
        let layouts = Layouts::new(api);
        let observed = Observed::new(api, &layouts, ids, observers);
        let (reach, followed) = (Reach::new(api), Followed::new(api));
        let memory = Memory { layouts, observed, observers, reach, followed };
        Builder::new(api, ids, Some(&memory)).build()
    }

    /// The indices of the commands that play `role`.
    pub fn with_role(&self, role: Role) -> Vec<u16> {
        let indexed = (0..=u16::MAX).zip(&self.wire.commands);
        indexed.filter(|(_, command)| command.is(role)).map(|(index, _)| index).collect()
    }

    /// The text for `apic_record::Description::schema`.
    pub fn json(&self) -> String {
        // Only a map with keys other than strings could fail, and a schema has no map.
        serde_json::to_string(&self.wire).unwrap_or_default()
    }
}

/// What is known of a C library's memory.
struct Memory<'a> {
    layouts: Layouts,
    observed: Observed<'a>,
    observers: &'a Observers,
    reach: Reach,
    followed: Followed<'a>,
}

/// A type's positions in the table and in the schema.
#[derive(Clone, Copy)]
struct Entry {
    row: usize,
    wire: wire::TypeId,
}

struct Builder<'a> {
    api: &'a Api,
    ids: &'a [FunctionId],
    /// `None` if the library passes values.
    memory: Option<&'a Memory<'a>>,
    wire: wire::Schema,
    tables: Tables,
    known: FxHashMap<(TypeId, Site), Entry>,
    /// Types that have entries and wait to be described, which keeps deep types off the stack.
    pending: Vec<(TypeId, Site, Entry, &'a Decl)>,
    /// The schema's types that many pointers share.
    common: Vec<wire::TypeId>,
    /// By header, type of pointer and phase.
    chains: FxHashMap<(ClassId, TypeId, Phase), Entry>,
    /// The handles.
    kinds: IndexMap<TypeId, tables::Kind>,
    /// Those that can end otherwise than as the receiver of a drop.
    ended: IndexSet<TypeId>,
    /// The unions whose cases are being described, one inside another.
    selecting: IndexSet<ClassId>,
    callbacks: IndexSet<CallbackId>,
}

impl<'a> Builder<'a> {
    fn new(api: &'a Api, ids: &'a [FunctionId], memory: Option<&'a Memory<'a>>) -> Self {
        Self {
            api,
            ids,
            memory,
            wire: wire::Schema { api: api.name.clone(), ..Default::default() },
            tables: Tables::default(),
            known: FxHashMap::default(),
            pending: Vec::new(),
            common: Vec::new(),
            chains: FxHashMap::default(),
            kinds: IndexMap::new(),
            ended: IndexSet::new(),
            selecting: IndexSet::new(),
            callbacks: IndexSet::new(),
        }
    }

    fn build(mut self) -> Result<(Schema, Tables)> {
        self.commands()?;
        self.memory.map_or(Ok(()), |_| self.behaviour())?;
        self.describe_pending()?;
        while let Some(&id) = self.callbacks.get_index(self.tables.callbacks.len()) {
            self.callback(id)?;
            self.describe_pending()?;
        }
        if self.memory.is_some() {
            self.endings()?;
            self.describe_pending()?;
        }
        self.wire.renames = self.renames();
        self.tables.kinds = self.kinds.into_values().collect();
        Ok((Schema { wire: self.wire, commands: self.ids.to_vec() }, self.tables))
    }

    fn refuse<T>(&self, decl: &Decl, message: impl Into<String>) -> Result<T> {
        Err(refusal(self.api, decl.name_span, message))
    }

    fn add(&mut self, ty: wire::Type) -> wire::TypeId {
        self.wire.types.push(ty);
        wire::TypeId(self.wire.types.len() as u32 - 1)
    }

    /// Like [`Self::add`], for one of the few types that come up again and again.
    fn shared(&mut self, ty: wire::Type) -> wire::TypeId {
        let found = self.common.iter().copied().find(|id| self.wire.types[id.0 as usize] == ty);
        found.unwrap_or_else(|| {
            let id = self.add(ty);
            self.common.push(id);
            id
        })
    }
}
