//! Through which globals a function finds the objects that it changes.
//!
//! `buffer := Buffers[id]  buffer.size = 1` writes `Buffers`, and so does passing `buffer` to a
//! subroutine that changes it. The order of statements is ignored, and a new object belongs to no
//! global.

use std::collections::BTreeSet;

use crate::analyze::graphs::CallGraph;
use crate::model::{
    Api, Container, Expr, ExprKind, FunctionId, GlobalId, LocalId, Node, Stmt, StmtKind, Type,
};

/// Where a function got a value from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Global(GlobalId),
    Param(usize),
}

pub(super) type Origins = BTreeSet<Origin>;

#[derive(Clone, Default, PartialEq)]
struct Summary {
    locals: Vec<Origins>,
    returned: Origins,
    changed: Origins,
}

pub(super) struct Aliases<'a> {
    api: &'a Api,
    summaries: Vec<Summary>,
}

/// What a statement stores into.
pub(super) struct Store<'e> {
    pub target: &'e Expr,
    /// Whether it changes what a map or a slice holds, and not the variable that holds that.
    pub is_contents: bool,
}

/// The value that a place is a part of.
pub(super) struct Owner<'e> {
    pub object: &'e Expr,
    /// Whether other values may hold the same part.
    pub is_shared: bool,
}

pub(super) fn stored(stmt: &Stmt) -> Option<Store<'_>> {
    match &stmt.kind {
        StmtKind::Assign { target, .. } => Some(Store { target, is_contents: false }),
        StmtKind::Copy { target, .. }
        | StmtKind::Delete { map: target, .. }
        | StmtKind::Clear(target) => Some(Store { target, is_contents: true }),
        _ => None,
    }
}

pub(super) fn owner<'e>(api: &Api, place: &'e Expr) -> Option<Owner<'e>> {
    let (object, is_shared) = match &place.kind {
        ExprKind::Field { object, .. } | ExprKind::Payload { object, .. } => (object, false),
        ExprKind::Deref(object) => (object, !matches!(api.shape(object.ty), Type::Optional(_))),
        ExprKind::Index { container, object, .. } => (object, *container != Container::Array),
        ExprKind::Slice { object, .. } => (object, true),
        _ => return None,
    };
    Some(Owner { object, is_shared })
}

impl<'a> Aliases<'a> {
    pub fn new(api: &'a Api) -> Self {
        let blank = |count| Summary { locals: vec![Origins::new(); count], ..Summary::default() };
        let summaries =
            api.functions.values().map(|function| blank(function.locals.len())).collect();
        let mut aliases = Self { api, summaries };
        for component in CallGraph::new(api).components {
            while component.members.iter().filter(|&&id| aliases.refine(id)).count() > 0 {}
        }
        aliases
    }

    /// One pass over a body. Says whether it learnt anything.
    fn refine(&mut self, id: FunctionId) -> bool {
        let before = self.summaries[id.index()].clone();
        Node::Block(&self.api[id].body).walk(&mut |node| {
            let changed = self.changed_by(id, node);
            self.summaries[id.index()].changed.extend(changed);
            let Node::Stmt(stmt) = node else { return };
            let (locals, value): (&[LocalId], _) = match &stmt.kind {
                StmtKind::Let { local, value }
                | StmtKind::ForSlice { element: local, slice: value, .. } => (&[*local], value),
                StmtKind::ForMap { key, value, map, .. } => (&[*key, *value], map),
                StmtKind::Assign { target, value, .. } => match self.variable_of(target).kind {
                    ExprKind::Local(local) => (&[local], value),
                    _ => return,
                },
                StmtKind::Return(Some(value)) => (&[], value),
                _ => return,
            };
            let origins = self.origins(id, value);
            let summary = &mut self.summaries[id.index()];
            locals.iter().for_each(|local| summary.locals[local.index()].extend(&origins));
            if locals.is_empty() {
                summary.returned.extend(origins);
            }
        });
        before != self.summaries[id.index()]
    }

    /// The value that holds `place` directly, with no sharing in between.
    fn variable_of<'e>(&self, mut place: &'e Expr) -> &'e Expr {
        while let Some(Owner { object, is_shared: false }) = owner(self.api, place) {
            place = object;
        }
        place
    }

    /// What `node` itself changes, as part of `function`.
    pub fn changed_by(&self, function: FunctionId, node: Node<'_>) -> Origins {
        match node {
            Node::Stmt(stmt) => match stored(stmt) {
                Some(Store { target, is_contents: true }) => self.origins(function, target),
                Some(Store { target, is_contents: false }) => {
                    let variable = self.variable_of(target);
                    match (&variable.kind, owner(self.api, variable)) {
                        (ExprKind::Global(id), _) => [Origin::Global(*id)].into(),
                        (_, Some(shared)) => self.origins(function, shared.object),
                        _ => Origins::new(),
                    }
                }
                None => Origins::new(),
            },
            Node::Expr(Expr { kind: ExprKind::Call { function: callee, args }, .. }) => {
                self.in_caller(function, &self.summaries[callee.index()].changed, args)
            }
            _ => Origins::new(),
        }
    }

    /// Where what `expr` shares with others came from.
    pub fn origins(&self, function: FunctionId, expr: &Expr) -> Origins {
        if self.api.scalar(expr.ty).is_some()
            || matches!(self.api.shape(expr.ty), Type::Pointer { .. })
        {
            return Origins::new();
        }
        let of = |expr| self.origins(function, expr);
        match &expr.kind {
            ExprKind::Global(id) => [Origin::Global(*id)].into(),
            ExprKind::Param(index) => [Origin::Param(*index)].into(),
            ExprKind::Local(local) => {
                self.summaries[function.index()].locals[local.index()].clone()
            }
            ExprKind::Call { function: callee, args } => {
                self.in_caller(function, &self.summaries[callee.index()].returned, args)
            }
            ExprKind::Cast(value) | ExprKind::Union { payload: Some(value), .. } => of(value),
            ExprKind::Define { value, .. } => of(value),
            ExprKind::Class { fields, .. } => {
                fields.iter().flat_map(|(_, value)| of(value)).collect()
            }
            ExprKind::Array(elements) => elements.iter().flat_map(of).collect(),
            ExprKind::Switch(switch) => switch.arms().flat_map(of).collect(),
            _ => owner(self.api, expr).map(|owner| of(owner.object)).unwrap_or_default(),
        }
    }

    fn in_caller(&self, caller: FunctionId, origins: &Origins, args: &[Expr]) -> Origins {
        let translate = |origin: &Origin| match *origin {
            Origin::Global(_) => [*origin].into(),
            Origin::Param(index) => self.origins(caller, &args[index]),
        };
        origins.iter().flat_map(translate).collect()
    }
}
