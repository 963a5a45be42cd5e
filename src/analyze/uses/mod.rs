//! What each function reaches, reads and writes.

mod aliases;

mod report;

use std::collections::BTreeSet;

use aliases::{Aliases, Origin, Origins, Owner, Store, owner, stored};

pub use report::{CaseReport, CommandReport, Report, SwitchReport, UnknownCommand, find_commands};

use super::graphs::{globals_read, type_parts};
use crate::model::{
    Api, AssignOp, ClassId, Expr, ExprKind, FunctionId, GlobalId, Node, Stmt, StmtKind, Type,
    TypeId,
};

/// What some code uses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Uses {
    /// Subroutines and externs.
    pub functions: BTreeSet<FunctionId>,
    pub types: BTreeSet<TypeId>,
    pub reads: BTreeSet<GlobalId>,
    /// The globals that it assigns, or through which it finds an object that it changes.
    pub writes: BTreeSet<GlobalId>,
    /// Fields, by position, of the classes that the state can hold.
    pub fields_read: BTreeSet<(ClassId, usize)>,
    pub fields_written: BTreeSet<(ClassId, usize)>,
}

impl Uses {
    fn add(&mut self, other: &Self) {
        self.types.extend(&other.types);
        self.reads.extend(&other.reads);
        self.writes.extend(&other.writes);
        self.fields_read.extend(&other.fields_read);
        self.fields_written.extend(&other.fields_written);
    }
}

fn globals(origins: Origins) -> impl Iterator<Item = GlobalId> {
    origins.into_iter().filter_map(|origin| match origin {
        Origin::Global(id) => Some(id),
        Origin::Param(_) => None,
    })
}

/// Adds to `types` all that they are built from.
fn close_types(api: &Api, types: &mut BTreeSet<TypeId>) {
    let mut pending: Vec<_> = types.iter().copied().collect();
    while let Some(ty) = pending.pop() {
        pending.extend(type_parts(api, ty).into_iter().filter(|&part| types.insert(part)));
    }
}

/// Answers questions about one API.
pub struct Analysis<'a> {
    api: &'a Api,
    aliases: Aliases<'a>,
    state_types: BTreeSet<TypeId>,
    /// What each function's own signature and body use.
    direct: Vec<Uses>,
}

impl<'a> Analysis<'a> {
    pub fn new(api: &'a Api) -> Self {
        let mut state_types = api.globals.values().map(|global| global.ty).collect();
        close_types(api, &mut state_types);
        let mut analysis =
            Self { api, aliases: Aliases::new(api), state_types, direct: Vec::new() };
        for (id, function) in api.functions.iter() {
            let types = function.params.iter().map(|param| param.ty).chain([function.result]);
            let mut uses = Uses { types: types.collect(), ..Uses::default() };
            analysis.scan(Some(id), Node::Block(&function.body), &mut uses);
            analysis.direct.push(uses);
        }
        analysis
    }

    /// All that running `function` can use.
    pub fn of(&self, function: FunctionId) -> Uses {
        self.close(self.direct[function.index()].clone())
    }

    /// All that running `node`, a part of `function`, can use.
    pub fn within(&self, function: FunctionId, node: Node<'a>) -> Uses {
        let mut uses = Uses::default();
        self.scan(Some(function), node, &mut uses);
        self.close(uses)
    }

    /// All that must be declared for `commands` to compile: what they use, themselves included, and
    /// what the initial values and defaults of that use in turn.
    pub fn needed_by(&self, commands: &[FunctionId]) -> Uses {
        let api = self.api;
        let mut uses =
            self.close(Uses { functions: commands.iter().copied().collect(), ..Uses::default() });
        let (mut done_globals, mut done_types) = (BTreeSet::new(), BTreeSet::new());
        loop {
            let globals = uses.reads.union(&uses.writes).copied();
            let globals: Vec<_> = globals.filter(|&id| done_globals.insert(id)).collect();
            let types: Vec<_> =
                uses.types.iter().copied().filter(|&ty| done_types.insert(ty)).collect();
            if globals.is_empty() && types.is_empty() {
                return uses;
            }
            uses.types.extend(globals.iter().map(|&id| api[id].ty));
            let fields = types.iter().flat_map(|&ty| match api[ty] {
                Type::Class(id) => &api[id].fields[..],
                _ => &[],
            });
            let values =
                globals.iter().map(|&id| &api[id].initial).chain(fields.map(|f| &f.default));
            values.flatten().for_each(|value| self.scan(None, Node::Expr(value), &mut uses));
            close_types(api, &mut uses.types);
        }
    }

    fn close(&self, mut uses: Uses) -> Uses {
        let mut pending: Vec<_> = uses.functions.iter().copied().collect();
        while let Some(id) = pending.pop() {
            let callee = &self.direct[id.index()];
            uses.add(callee);
            pending.extend(callee.functions.iter().filter(|&&id| uses.functions.insert(id)));
        }
        close_types(self.api, &mut uses.types);
        uses
    }

    fn scan(&self, function: Option<FunctionId>, node: Node<'a>, uses: &mut Uses) {
        if let Some(function) = function {
            uses.writes.extend(globals(self.aliases.changed_by(function, node)));
        }
        let mut place = None;
        match node {
            Node::Stmt(stmt) if let Some(Store { target, is_contents }) = stored(stmt) => {
                self.scan_store(function, stmt, target, is_contents, uses);
                place = Some(target);
            }
            Node::Expr(expr) => self.scan_expr(function, expr, uses),
            _ => {}
        }
        node.for_each_child(|child| match (child, place) {
            (Node::Expr(child), Some(place)) if std::ptr::eq(child, place) => {}
            _ => self.scan(function, child, uses),
        });
    }

    fn scan_expr(&self, function: Option<FunctionId>, expr: &'a Expr, uses: &mut Uses) {
        uses.types.insert(expr.ty);
        match (&expr.kind, function) {
            (ExprKind::Global(id), _) => _ = uses.reads.insert(*id),
            (ExprKind::Call { function, .. }, _) => _ = uses.functions.insert(*function),
            (ExprKind::Local(_), Some(id)) => {
                uses.reads.extend(globals(self.aliases.origins(id, expr)))
            }
            (ExprKind::Field { .. }, _) => uses.fields_read.extend(self.state_field(expr)),
            (ExprKind::Class { class, fields }, _) => {
                let all = self.api[*class].fields.iter().enumerate();
                let omitted =
                    all.filter(|(index, _)| fields.iter().all(|(given, _)| given != index));
                let defaults = omitted.filter_map(|(_, field)| field.default.as_ref());
                uses.reads.extend(defaults.flat_map(|value| globals_read(self.api, value)));
            }
            _ => {}
        }
    }

    /// The way to a store is no read, up to the first reference that it has to follow.
    fn scan_store(
        &self,
        function: Option<FunctionId>,
        stmt: &Stmt,
        target: &'a Expr,
        is_contents: bool,
        uses: &mut Uses,
    ) {
        if matches!(stmt.kind, StmtKind::Assign { op: AssignOp::Add | AssignOp::Sub, .. }) {
            self.scan(function, Node::Expr(target), uses);
        }
        let (mut place, mut is_state, mut field) = (target, is_contents, None);
        while let Some(Owner { object, is_shared }) = owner(self.api, place) {
            uses.types.insert(place.ty);
            field = field.or(self.state_field(place));
            is_state |= is_shared;
            Node::Expr(place).for_each_child(|child| match child {
                Node::Expr(child) if std::ptr::eq(child, object) => {}
                _ => self.scan(function, child, uses),
            });
            place = object;
            if matches!(self.api.shape(place.ty), Type::Reference(_) | Type::Pointer { .. }) {
                break;
            }
        }
        let is_global = matches!(place.kind, ExprKind::Global(_));
        let follows = !std::ptr::eq(place, target)
            && matches!(self.api.shape(place.ty), Type::Reference(_) | Type::Pointer { .. });
        if follows || !is_global {
            self.scan(function, Node::Expr(place), uses);
        }
        uses.types.insert(place.ty);
        uses.fields_written.extend(field.filter(|_| is_state || is_global));
    }

    fn state_field(&self, expr: &Expr) -> Option<(ClassId, usize)> {
        let ExprKind::Field { class, index, .. } = expr.kind else { return None };
        self.state_types.contains(&self.api[class].ty).then_some((class, index))
    }
}
