//! Pointers that only bodies follow: what is known of one from where it stands, and which types
//! it may really point to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::Layouts;
use super::shapes::ShapeFacts;
use super::{TypeFacts, handle_name, is_byte, plain, pointee};
use crate::analyze::graphs::type_parts;
use crate::analyze::slice::Observers;
use crate::model::{Api, Expr, ExprKind, Function, FunctionId, Node, Stmt, StmtKind, Type, TypeId};

/// Whether a pointer's address is recorded, as an id, when no body follows the pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Address {
    #[default]
    Never,
    /// If the library handed it out.
    IfLent,
    Always,
}

/// Which part of a call's record a value is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Phase {
    #[default]
    Input,
    /// Before the call, in memory that the call will fill. Only what the program set up counts.
    Room,
    Output,
    /// After the call, in memory that the call only read. Only what leads to an output counts.
    Changes,
}

/// How the pointers at one place are recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub phase: Phase,
    /// In a link of a chain, the offset of the pointer to the next link.
    pub next: Option<u32>,
    pub address: Address,
    /// The address is recorded beside the contents, too.
    pub is_kept: bool,
    /// Of a value that is not in memory: its bytes are recorded as their hash.
    pub is_digest: bool,
}

impl Site {
    pub const OUTPUT: Self = Self {
        phase: Phase::Output,
        next: None,
        address: Address::Never,
        is_kept: false,
        is_digest: false,
    };

    pub fn is_output(self) -> bool {
        self.phase == Phase::Output
    }
}

pub(super) struct Observed<'a> {
    api: &'a Api,
    /// For each type, those to which bodies cast its pointers.
    casts: FxHashMap<TypeId, Vec<TypeId>>,
    /// The classes that the library may know by their address.
    resident: FxHashSet<TypeId>,
}

impl<'a> Observed<'a> {
    pub fn new(api: &'a Api, layouts: &Layouts, ids: &[FunctionId], observers: &Observers) -> Self {
        let mut pointers =
            Self { api, casts: FxHashMap::default(), resident: FxHashSet::default() };
        for id in observers.functions() {
            Node::Block(&observers.api[id].body).walk(&mut |node| pointers.note_cast(node));
        }
        for (&id, observer) in ids.iter().zip(&observers.commands) {
            let params = api[id].params.iter().zip(&observer.is_used);
            let params =
                params.filter(|it| !ShapeFacts::of(api, &it.0.decl, it.0.ty).is_declared());
            let params = params.map(|(param, is_used)| (param.ty, is_used));
            for (ty, is_used) in params.chain([(api[id].result, &false)]) {
                let Some((class, false)) = pointee(api, ty) else { continue };
                let is_data = layouts.of(class).is_some_and(|layout| layout.is_data);
                if pointers.is_class(class)
                    && !TypeFacts::of(api, class).is_transient
                    && !(is_data && *is_used)
                {
                    pointers.resident.insert(class);
                }
            }
        }
        pointers
    }

    fn note_cast(&mut self, node: Node<'_>) {
        let Node::Expr(expr @ Expr { kind: ExprKind::Cast(_), .. }) = node else { return };
        let element = |expr: &Expr| match self.api.shape(expr.ty) {
            Type::Pointer { to, .. } | Type::Slice(to) => Some(to),
            _ => None,
        };
        let Some(to) = element(expr) else { return };
        let mut source = expr;
        while let ExprKind::Cast(inner) = &source.kind {
            source = inner;
            let Some(from) = element(source).map(|from| plain(self.api, from)) else { continue };
            let known = self.casts.entry(from).or_default();
            if from != plain(self.api, to) && !known.contains(&to) {
                known.push(to);
            }
        }
    }

    fn is_class(&self, ty: TypeId) -> bool {
        matches!(self.api[ty], Type::Class(_))
    }

    /// The other types that a pointer to `ty` is followed as. Nearly any pointer is cast to
    /// `void*` somewhere, so casts are not followed through that.
    pub fn views(&self, ty: TypeId) -> Vec<TypeId> {
        let (mut views, mut seen) = (vec![ty], FxHashSet::from_iter([ty, TypeId::VOID]));
        let mut done = 0;
        while let Some(&from) = views.get(done) {
            let casts = self.casts.get(&plain(self.api, from)).into_iter().flatten();
            views.extend(casts.filter(|to| seen.insert(plain(self.api, **to))));
            done += 1;
        }
        views.split_off(1)
    }

    /// A parameter, which the body may use at all and after the real call.
    pub fn parameter(&self, ty: TypeId, is_used: bool, is_output: bool) -> Site {
        let Some((to, is_const)) = pointee(self.api, ty) else { return Site::default() };
        let is_kept = self.resident.contains(&to);
        let is_opaque = to == TypeId::VOID || self.is_class(to);
        let address = match (is_used, is_const) {
            _ if is_kept => Address::Always,
            (false, true) if !is_opaque => Address::IfLent,
            (false, _) => Address::Always,
            (true, false) if to == TypeId::VOID && !is_output => Address::Always,
            (true, _) => Address::Never,
        };
        Site { address, is_kept, ..Site::default() }
    }

    /// A result.
    pub fn result(&self, ty: TypeId) -> Site {
        Site { address: Address::IfLent, ..self.inner(ty, Phase::Output) }
    }

    /// A field or an element.
    pub fn inner(&self, ty: TypeId, phase: Phase) -> Site {
        let plain = Site { phase, ..Site::default() };
        let Some((to, is_const)) = pointee(self.api, ty) else { return plain };
        let is_opaque = to == TypeId::VOID || self.is_class(to);
        match (is_const, plain.is_output()) {
            _ if TypeFacts::of(self.api, to).is_partial => plain,
            (true, _) if to != TypeId::VOID => plain,
            (false, true) => Site { address: Address::IfLent, is_kept: true, ..plain },
            (false, false) if is_opaque => Site { address: Address::Always, ..plain },
            _ => Site { address: Address::IfLent, ..plain },
        }
    }
}

/// Whether a parameter leads, through a struct, to a writable buffer of plain data.
pub(super) fn holds_buffer(api: &Api, ty: TypeId) -> bool {
    let start = pointee(api, ty).map_or(ty, |(to, _)| to);
    let (mut pending, mut seen) = (vec![start], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        if pointee(api, ty).is_some_and(|(to, is_const)| !is_const && api.scalar(to).is_some()) {
            return true;
        }
        let is_opaque = handle_name(api, ty).is_some() || matches!(api[ty], Type::Callback(_));
        let parts = match api[ty] {
            Type::Class(id) => {
                let fields = api[id].fields.iter();
                let observed =
                    fields.filter(|it| !ShapeFacts::of(api, &it.decl, it.ty).is_declared());
                observed.map(|field| field.ty).collect()
            }
            _ => type_parts(api, ty),
        };
        pending.extend(parts.into_iter().filter(|it| !is_opaque && seen.insert(*it)));
    }
    false
}

/// Whether the part of a body after its fence does more with bytes than `write` them.
pub(super) fn uses_written_bytes(api: &Api, command: &Function) -> bool {
    fn visit(api: &Api, node: Node<'_>) -> bool {
        let mut found = match node {
            Node::Stmt(Stmt { kind: StmtKind::Write(_), .. }) => return false,
            Node::Expr(Expr { kind: ExprKind::Index { .. }, ty, .. }) => is_byte(api, *ty),
            Node::Expr(expr) => {
                matches!(api.shape(expr.ty), Type::Slice(element) if is_byte(api, element))
            }
            _ => false,
        };
        node.for_each_child(|child| found = found || visit(api, child));
        found
    }
    let mut after = command.body.stmts.iter().skip_while(|stmt| !stmt.is_fence());
    after.any(|stmt| visit(api, Node::Stmt(stmt)))
}
