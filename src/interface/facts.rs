//! What annotations say of commands, members and types, whatever the target.

use super::shapes::integer;
use super::wire::Role;
use crate::model::{Api, CallbackId, Decl, Expr, ExprKind, FunctionId, Known, Type, TypeId};

/// The annotation that gives a command each role.
const ROLES: [(Known, Role); 12] = [
    (Known::Drop, Role::Drop),
    (Known::Present, Role::Present),
    (Known::Readback, Role::Readback),
    (Known::Poll, Role::Poll),
    (Known::Blocks, Role::Blocks),
    (Known::PushGroup, Role::PushGroup),
    (Known::PopGroup, Role::PopGroup),
    (Known::Event, Role::Event),
    (Known::Error, Role::Error),
    (Known::Scope, Role::Scope),
    (Known::Set, Role::Set),
    (Known::Reset, Role::Reset),
];

/// The sides on which hand-written code takes part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sides {
    pub capture: bool,
    pub replay: bool,
}

impl Sides {
    pub fn of(decl: &Decl) -> Self {
        let glue = decl.annotations.get(Known::Glue);
        let covers = |side| glue.is_some_and(|glue| glue.string(0).is_none_or(|it| it == side));
        Self { capture: covers("capture"), replay: covers("replay") }
    }

    pub fn any(self) -> bool {
        self.capture || self.replay
    }
}

/// What is declared of a command. `docs/annotations.md` explains each fact.
#[derive(Clone, Debug)]
pub struct CommandFacts<'a> {
    pub roles: Vec<Role>,
    pub glue: Sides,
    pub is_synthetic: bool,
    pub is_inert: bool,
    pub is_ordered: bool,
    /// For one that blocks, what holds afterwards if what it waits for has happened.
    pub done: Option<&'a Expr>,
    pub needs_trust: bool,
    pub varies: bool,
    pub retains: bool,
    pub has_transient_result: bool,
    /// The callback whose calls it records.
    pub reports: Option<CallbackId>,
    /// The event that must have happened first.
    pub awaits: Option<FunctionId>,
    /// What holds after a call that has succeeded.
    pub success: Option<&'a Expr>,
    /// These three are about the whole API.
    pub libraries: Vec<&'a str>,
    pub is_harmless: bool,
    pub is_layer: bool,
}

impl<'a> CommandFacts<'a> {
    pub fn of(api: &Api, decl: &'a Decl) -> Self {
        let annotations = &decl.annotations;
        let has = |known| annotations.has(known);
        // An error is one kind of event.
        let plays = |known| has(known) || (known == Known::Event && has(Known::Error));
        let argument = |known| Some(&annotations.get(known)?.args.first()?.kind);
        Self {
            roles: ROLES.iter().filter(|it| plays(it.0)).map(|it| it.1).collect(),
            glue: Sides::of(decl),
            is_synthetic: has(Known::Synthetic),
            is_inert: has(Known::Inert),
            is_ordered: has(Known::Ordered),
            done: annotations.get(Known::Blocks).and_then(|it| it.args.first()),
            needs_trust: has(Known::Trusted),
            varies: has(Known::Varies),
            retains: has(Known::Retain),
            has_transient_result: has(Known::TransientResult),
            reports: match argument(Known::Reports) {
                Some(&ExprKind::Type(ty)) if let Type::Callback(id) = api[ty] => Some(id),
                _ => None,
            },
            awaits: match argument(Known::Awaits) {
                Some(&ExprKind::Function(id)) => Some(id),
                _ => None,
            },
            success: annotations.get(Known::Success).and_then(|it| it.args.first()),
            libraries: annotations.all(Known::Library).filter_map(|it| it.string(0)).collect(),
            is_harmless: has(Known::Harmless),
            is_layer: has(Known::Layer),
        }
    }

    pub fn is(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }
}

/// What is declared of a parameter, a field or a variant.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemberFacts {
    pub is_synthetic: bool,
    pub is_inert: bool,
    pub is_informative: bool,
    pub is_userdata: bool,
    pub is_retained: bool,
    pub is_ignorable: bool,
    pub is_slot: bool,
    pub is_digest: bool,
    pub needs_trust: bool,
    pub varies: bool,
}

impl MemberFacts {
    pub fn of(decl: &Decl) -> Self {
        let has = |known| decl.annotations.has(known);
        Self {
            is_synthetic: has(Known::Synthetic),
            is_inert: has(Known::Inert),
            is_informative: has(Known::Informative),
            is_userdata: has(Known::Userdata),
            is_retained: has(Known::Retained),
            is_ignorable: has(Known::Ignorable),
            is_slot: has(Known::Slot),
            is_digest: has(Known::Digest),
            needs_trust: has(Known::Trusted),
            varies: has(Known::Varies),
        }
    }

    pub fn is_recorded(&self) -> bool {
        !(self.is_inert || self.is_userdata)
    }
}

/// What is declared of a type. One that has no declaration has no facts.
#[derive(Clone, Copy, Debug, Default)]
pub struct TypeFacts {
    pub varies: bool,
    pub is_transient: bool,
    pub is_partial: bool,
    pub is_union: bool,
    /// Such a link is left out of its chain.
    pub is_inert: bool,
    /// Of a handle: the one that it ends with, and the value that means "none".
    pub parent: Option<TypeId>,
    pub null: Option<i128>,
    /// The library may call such a callback more than once.
    pub repeats: bool,
}

impl TypeFacts {
    pub fn of(api: &Api, ty: TypeId) -> Self {
        let get = |known| api.type_decl(ty)?.annotations.get(known);
        let has = |known| get(known).is_some();
        Self {
            varies: has(Known::Varies),
            is_transient: has(Known::Transient),
            is_partial: has(Known::Partial),
            is_union: has(Known::Union),
            is_inert: has(Known::Inert),
            parent: get(Known::Parent).and_then(|it| it.ty(0)),
            null: get(Known::Null).and_then(|it| integer(api, it.args.first()?)),
            repeats: has(Known::Repeats),
        }
    }
}
