//! The parts of bodies that recording needs.
//!
//! While a program runs, only the statements that an observation of its memory depends on are
//! executed, with those that keep the state that they read. [`Observers`] has an API whose bodies
//! hold nothing else.

mod facts;
mod needs;
mod prune;

use super::graphs::{called_from, globals_read, leading_to};
use crate::analyze::is_live_effect;
use crate::graph::Graph;
use crate::model::{
    Api, Builtin, Container, Expr, ExprKind, Function, FunctionId, FunctionKind, Node, Stmt,
    StmtKind, Type, TypeId,
};

/// What recording does for one command.
#[derive(Clone, Debug, Default)]
pub struct Observer {
    /// Whether any of its body is left.
    pub has_work: bool,
    /// Whether what is left runs wholly before the real call, and uses no state.
    pub is_stateless: bool,
    /// Whether it touches memory after the real call.
    pub writes: bool,
    /// For each parameter, whether what is left mentions it.
    pub is_used: Vec<bool>,
    /// For each parameter, whether the part after the real call does, directly or through locals.
    pub is_used_after: Vec<bool>,
}

/// What recording does for some commands.
pub struct Observers {
    /// The description, with its bodies cut down.
    pub api: Api,
    pub commands: Vec<Observer>,
    /// The commands that have any of their body left.
    pub working: Vec<FunctionId>,
}

impl Observers {
    /// The inline calls of `api` must have been expanded.
    pub fn new(api: &Api, ids: &[FunctionId]) -> Self {
        let mut api = api.clone();
        let commands = cut_down(&mut api, ids);
        let working = ids.iter().zip(&commands).filter(|(_, observer)| observer.has_work);
        Self { working: working.map(|(id, _)| *id).collect(), api, commands }
    }

    /// The functions that may run while a program is recorded.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        let runs = called_from(&self.api, self.working.iter().copied());
        self.api.functions.ids().filter(move |id| runs[id.index()])
    }
}

/// Cuts each body down to what recording needs.
///
/// A body that needs nothing from the real call is moved wholly in front of it, so the sizes of
/// its outputs are known in advance.
fn cut_down(api: &mut Api, commands: &[FunctionId]) -> Vec<Observer> {
    let facts = needs::find(api, commands);
    let mut functions = std::mem::take(&mut api.functions);
    functions.values_mut().for_each(|function| prune::function(api, &facts, function));
    api.functions = functions;

    let (waits, touches) = (Reach::new(api, waits_for_call), Reach::new(api, touches_memory));
    let stateful = Reach::new(api, uses_state);
    let describe = |&id: &FunctionId| {
        let command = &api[id];
        let stmts = &command.body.stmts;
        let after = &stmts[stmts.iter().position(Stmt::is_fence).unwrap_or(stmts.len())..];
        let (writes, is_used_after) = (touches.within(api, after), params_used(command, after));
        // Memory that only the state points to may be gone by the end of the call.
        let mut used = command.params.iter().zip(&is_used_after).filter(|(_, is_used)| **is_used);
        let is_late = writes && used.all(|(param, _)| !leads_to_memory(api, param.ty));
        let must_wait = is_late || waits.within(api, after);
        let observer = Observer {
            is_stateless: !must_wait && !stateful.within(api, stmts),
            has_work: stmts.iter().any(|stmt| !matches!(stmt.kind, StmtKind::Fence { .. })),
            writes,
            is_used: params_used(command, stmts),
            is_used_after,
        };
        if !must_wait {
            prune::move_fence_to_end(&mut api[id].body);
        }
        observer
    };
    commands.iter().map(describe).collect()
}

/// Whether a body does more than make the call and return its result.
pub fn has_work(command: &Function) -> bool {
    command.body.stmts.iter().any(|stmt| match &stmt.kind {
        StmtKind::Fence { .. } => false,
        StmtKind::Return(Some(value)) => {
            !matches!(value.kind, ExprKind::Unknown(_) | ExprKind::Result)
        }
        _ => true,
    })
}

/// The pointer or slice from which `expr` itself takes elements, if it does.
fn loaded<'a>(api: &Api, expr: &'a Expr) -> Option<&'a Expr> {
    let source = match &expr.kind {
        ExprKind::Index { container: Container::Slice | Container::Pointer, object, .. } => object,
        ExprKind::Deref(source) | ExprKind::Clone(source) => source,
        ExprKind::Contains { container, .. } => container,
        ExprKind::Cast(source) if api.scalar(expr.ty) == Some(Builtin::String) => source,
        _ => return None,
    };
    is_memory(api, source.ty).then_some(source)
}

fn is_memory(api: &Api, ty: TypeId) -> bool {
    matches!(api.shape(ty), Type::Pointer { .. } | Type::Slice(_))
}

fn leads_to_memory(api: &Api, ty: TypeId) -> bool {
    api.scalar(ty).is_none() && !matches!(api[ty], Type::Pseudonym(id) if api[id].is_handle())
}

/// Whether it is an extern that glue implements, and so may do anything.
fn is_foreign(function: &Function) -> bool {
    function.kind == FunctionKind::Extern && !is_live_effect(function)
}

/// Whether a node could behave differently before the real call.
fn waits_for_call(api: &Api, node: Node<'_>) -> bool {
    match node {
        Node::Expr(Expr { kind: ExprKind::Unknown(_) | ExprKind::Result, .. }) => true,
        Node::Expr(Expr { kind: ExprKind::Call { function, .. }, .. }) => {
            is_foreign(&api[*function])
        }
        Node::Expr(expr) => loaded(api, expr).is_some(),
        Node::Stmt(Stmt { kind, .. }) => {
            matches!(kind, StmtKind::ForSlice { .. } | StmtKind::Copy { is_fenced: false, .. })
        }
        Node::Block(_) => false,
    }
}

fn uses_state(api: &Api, node: Node<'_>) -> bool {
    let Node::Expr(expr) = node else { return false };
    match expr.kind {
        ExprKind::Global(_) => true,
        ExprKind::Call { function, .. } => is_foreign(&api[function]),
        ExprKind::Class { .. } => !globals_read(api, expr).is_empty(),
        _ => false,
    }
}

fn touches_memory(api: &Api, node: Node<'_>) -> bool {
    match node {
        Node::Expr(expr) => loaded(api, expr).is_some(),
        Node::Stmt(Stmt { kind, .. }) => matches!(
            kind,
            StmtKind::Read(_)
                | StmtKind::Write(_)
                | StmtKind::Copy { .. }
                | StmtKind::ForSlice { .. }
        ),
        Node::Block(_) => false,
    }
}

/// Finds nodes of one sort, through any depth of calls.
struct Reach {
    test: fn(&Api, Node<'_>) -> bool,
    /// By function.
    reaches: Vec<bool>,
}

impl Reach {
    fn new(api: &Api, test: fn(&Api, Node<'_>) -> bool) -> Self {
        let holds = |function: &Function| Node::Block(&function.body).any(&|it| test(api, it));
        let holders = api.subroutines().filter(|(_, it)| holds(it)).map(|(id, _)| id);
        Self { test, reaches: leading_to(api, holders) }
    }

    fn within(&self, api: &Api, stmts: &[Stmt]) -> bool {
        let is_found = |node: Node<'_>| {
            (self.test)(api, node) || node.callee().is_some_and(|id| self.reaches[id.index()])
        };
        stmts.iter().any(|stmt| Node::Stmt(stmt).any(&is_found))
    }
}

/// For each parameter, whether `stmts` mention it or a local that was given a value from it.
fn params_used(function: &Function, stmts: &[Stmt]) -> Vec<bool> {
    let params = function.params.len();
    let mentions = |node: Node<'_>, found: &mut dyn FnMut(usize)| {
        node.walk(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Param(index), .. }) => found(*index),
            Node::Expr(Expr { kind: ExprKind::Local(id), .. }) => found(params + id.index()),
            _ => {}
        });
    };
    let (mut roots, mut flows) = (Vec::new(), Vec::new());
    stmts.iter().for_each(|stmt| mentions(Node::Stmt(stmt), &mut |name| roots.push(name)));
    Node::Block(&function.body).walk(&mut |node| {
        if let Node::Stmt(Stmt { kind, .. }) = node
            && let StmtKind::Let { local, value }
            | StmtKind::Assign {
                target: Expr { kind: ExprKind::Local(local), .. }, value, ..
            } = kind
        {
            mentions(Node::Expr(value), &mut |name| flows.push((params + local.index(), name)));
        }
    });
    let mut used = Graph::new(params + function.locals.len(), flows).reachable(roots);
    used.truncate(params);
    used
}
