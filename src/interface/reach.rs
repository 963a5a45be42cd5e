//! Which structs matter before the library fills them, and which change when it only reads them.

use super::shapes::{Length, ShapeFacts, links};
use super::{MemberFacts, TypeFacts, pointee};
use crate::graph::Graph;
use crate::model::{Api, ClassId, Type, TypeId};

/// Each list is by class.
pub(super) struct Reach {
    is_prepared: Vec<bool>,
    leads_to_output: Vec<bool>,
}

/// The class that `ty` is, or is an array of.
pub(super) fn class_in(api: &Api, mut ty: TypeId) -> Option<ClassId> {
    while let Type::Array { element, .. } = api.shape(ty) {
        ty = element;
    }
    if let Type::Class(id) = api.shape(ty) { Some(id) } else { None }
}

/// The class that a member holds, or that it is declared to point to.
fn class_behind(api: &Api, ty: TypeId, facts: &ShapeFacts) -> Option<ClassId> {
    match facts.pointer {
        None => class_in(api, ty),
        Some(it) if it.chain.is_some() || matches!(it.length, Length::Observed) => None,
        Some(_) => class_in(api, pointee(api, ty)?.0),
    }
}

impl Reach {
    pub fn new(api: &Api) -> Self {
        let (mut prepared, mut written) = (Vec::new(), Vec::new());
        let (mut holders, mut leaders) = (Vec::new(), Vec::new());
        for (id, class) in api.classes.iter().filter(|it| !TypeFacts::of(api, it.1.ty).is_union) {
            prepared.extend(links(api, &class.decl).map(|_| id.index()));
            for field in class.fields.iter().filter(|it| MemberFacts::of(&it.decl).is_recorded()) {
                let facts = ShapeFacts::of(api, &field.decl, field.ty);
                let is_chain = facts.pointer.is_some_and(|it| it.chain.is_some());
                prepared
                    .extend((facts.is_tag || is_chain || facts.is_written()).then(|| id.index()));
                written.extend(facts.is_written().then(|| id.index()));
                let edge = |inner: ClassId| (inner.index(), id.index());
                holders.extend(class_in(api, field.ty).map(edge));
                leaders.extend(class_behind(api, field.ty, &facts).map(edge));
            }
        }
        Self {
            is_prepared: Graph::new(api.classes.len(), holders).reachable(prepared),
            leads_to_output: Graph::new(api.classes.len(), leaders).reachable(written),
        }
    }

    /// Whether the program sets part of such a value up before the library fills it: a tag, a
    /// chain, or a pointer to more room.
    pub fn is_prepared(&self, api: &Api, ty: TypeId) -> bool {
        class_in(api, ty).is_some_and(|id| self.is_prepared[id.index()])
    }

    /// Whether the call writes through this member, or through a pointer that it leads to.
    pub fn leads_to_output(&self, api: &Api, ty: TypeId, facts: &ShapeFacts) -> bool {
        facts.is_written()
            || class_behind(api, ty, facts).is_some_and(|id| self.leads_to_output[id.index()])
    }
}
