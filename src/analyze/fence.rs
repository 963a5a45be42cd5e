//! Places each command's fence, the moment of the real call, and checks the order around it.

use super::Memory;
use super::order::{Cause, Order, StmtOrder};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::graph::Graph;
use crate::model::{Api, Function, FunctionId, FunctionKind, Stmt, StmtKind};
use crate::source::Span;

const RULE: &str = "the fence is the real call: memory is read before it, and written after it";

/// Gives every command, and every subroutine that needs one, a fence. `diagnostics` holds the
/// errors so far: a body that has one is incomplete, so nothing more is said about it.
pub fn place_fences(api: &mut Api, diagnostics: &mut Vec<Diagnostic>) {
    let mut broken: Vec<_> =
        diagnostics.iter().filter(|found| found.is_error()).map(|error| error.span).collect();
    broken.sort();
    let is_broken = |span: Span| {
        let next = broken.partition_point(|it| (it.file, it.start) < (span.file, span.start));
        broken.get(next).is_some_and(|&error| span.contains(error))
    };

    let (own_orders, mut problems): (Vec<_>, Vec<_>) =
        api.functions.values().map(|function| examine(api, function)).unzip();
    let calls = own_orders.iter().enumerate().flat_map(|(caller, stmts)| {
        stmts.iter().flat_map(|stmt| &stmt.calls).map(move |(callee, _)| (caller, callee.index()))
    });
    let graph = Graph::new(own_orders.len(), calls);
    let commands =
        api.functions.iter().filter(|(_, function)| function.kind == FunctionKind::Command);
    let is_reached = graph.reachable(commands.map(|(id, _)| id.index()));

    // Callees come first, and those that call one another share one order.
    let components = graph.components();
    let mut ids: Vec<_> = api.functions.ids().filter(|id| is_reached[id.index()]).collect();
    ids.sort_by_key(|id| components[id.index()]);
    let mut placer = Placer {
        api,
        orders: vec![Order::default(); own_orders.len()],
        explicit: vec![None; own_orders.len()],
    };
    for group in ids.chunk_by(|a, b| components[a.index()] == components[b.index()]) {
        let stmts = group.iter().flat_map(|id| &own_orders[id.index()]);
        let order = stmts.fold(Order::default(), |order, stmt| order.or(placer.order(stmt)));
        group.iter().for_each(|id| placer.orders[id.index()] = order);
        for &id in group {
            let (stmts, problems) = (&own_orders[id.index()], &mut problems[id.index()]);
            let mut calls = stmts.iter().flat_map(|stmt| &stmt.calls);
            let recursion =
                calls.find(|(callee, _)| components[callee.index()] == components[id.index()]);
            problems.extend(placer.place(id, stmts, recursion.map(|&(_, call)| call)));
            if !placer.api[id].decl.spans().any(is_broken) {
                diagnostics.extend(
                    problems.drain(..).map(|problem| with_instantiation(problem, &placer.api[id])),
                );
            }
        }
    }
}

/// The order that each top-level statement asks for, and the misuses of `@internal` in the body.
fn examine(api: &Api, function: &Function) -> (Vec<StmtOrder>, Vec<Diagnostic>) {
    let (memory, mut problems) = (Memory::new(api, function), Vec::new());
    memory.check(&mut problems);
    let is_command = function.kind == FunctionKind::Command;
    let order = |stmt| StmtOrder::of(api, &memory, is_command, stmt);
    (function.body.stmts.iter().map(order).collect(), problems)
}

struct Placer<'a> {
    api: &'a mut Api,
    /// For each function, with all that it calls.
    orders: Vec<Order>,
    /// For each function, the `fence` statement in it or in a subroutine that it calls.
    explicit: Vec<Option<Span>>,
}

impl Placer<'_> {
    fn order(&self, stmt: &StmtOrder) -> Order {
        stmt.calls.iter().fold(stmt.order, |order, &(callee, call)| {
            order.or(self.orders[callee.index()].through(call))
        })
    }

    fn place(
        &mut self,
        id: FunctionId,
        own_orders: &[StmtOrder],
        recursion: Option<Span>,
    ) -> Vec<Diagnostic> {
        let (function, order) = (&self.api[id], self.orders[id.index()]);
        let reads =
            order.pre.is_some() || (recursion.is_none() && self.reads_first(id, own_orders));
        if function.kind != FunctionKind::Command && !(reads && order.post.is_some()) {
            return Vec::new();
        }
        let explicit =
            function.body.stmts.iter().position(|stmt| matches!(stmt.kind, StmtKind::Fence { .. }));
        let mut called = own_orders.iter().flat_map(|stmt| &stmt.calls);
        self.explicit[id.index()] = explicit
            .map(|at| function.body.stmts[at].span)
            .or_else(|| called.find_map(|(callee, _)| self.explicit[callee.index()]));
        let problems = match (recursion, explicit) {
            (Some(call), _) => vec![recursive(function, call, order)],
            (None, Some(at)) => self.fences_before(function.body.stmts[at].span, &own_orders[..at]),
            (None, None) => self.imply(id, own_orders),
        };
        self.api[id].has_fence = true;
        problems
    }

    /// Whether a subroutine reads memory, unseen by the rules on order, before it needs the real
    /// call. Unless it holds the fence, that read would see what the call left.
    fn reads_first(&self, id: FunctionId, own_orders: &[StmtOrder]) -> bool {
        let Some(at) = own_orders.iter().position(|stmt| self.order(stmt).post.is_some()) else {
            return false;
        };
        own_orders[..at].iter().any(|stmt| self.order(stmt).has_quiet_read)
            || self.api.calls_fenced(&self.api[id].body.stmts[at])
    }

    /// An explicit fence switches off the checks on order, but it should still be the first.
    fn fences_before(&self, fence: Span, earlier: &[StmtOrder]) -> Vec<Diagnostic> {
        let calls = earlier
            .iter()
            .flat_map(|stmt| &stmt.calls)
            .filter(|(callee, _)| self.api[*callee].has_fence);
        let problem = |&(callee, call): &(FunctionId, Span)| {
            let message =
                format!("this fence comes after the one in `{}`", self.api[callee].decl.name);
            let problem = match self.explicit[callee.index()] {
                Some(first) => Diagnostic::error(Code::MISPLACED_FENCE, fence, message)
                    .label(first, "the first fence"),
                None => Diagnostic::warning(Code::EARLIER_FENCE, fence, message)
                    .note("a subroutine that both reads and writes has a fence"),
            };
            problem
                .primary("the real call has happened by now")
                .label(call, "it happens in this call")
        };
        calls.take(1).map(problem).collect()
    }

    /// Puts the fence at the first statement that needs the real call to have happened.
    fn imply(&mut self, id: FunctionId, own_orders: &[StmtOrder]) -> Vec<Diagnostic> {
        let orders: Vec<_> = own_orders.iter().map(|stmt| self.order(stmt)).collect();
        let first_post =
            orders.iter().enumerate().find_map(|(at, order)| Some((at, order.pre, order.post?)));
        let body = &self.api[id].body;
        let at = first_post.map_or(orders.len(), |(at, ..)| at);
        let end = Span::new(body.span.file, body.span.end.saturating_sub(1), body.span.end);
        let span_at = |at: usize| body.stmts.get(at).map_or(end, |stmt| stmt.span);
        let mut problems = Vec::new();
        if let Some((_, pre, post)) = first_post {
            let late = orders[at + 1..].iter().filter_map(|order| order.pre);
            problems.extend(late.map(|late| after_fence(late, post)));
            if let Some(pre) = pre.filter(|_| !self.can_hold_fence(&body.stmts[at])) {
                return vec![straddles(span_at(at), pre, post)];
            }
        }

        let early =
            orders[..at].iter().enumerate().find_map(|(at, order)| Some((at, order.outcome?)));
        if let Some((early, outcome)) = early {
            let late = orders[early..].iter().take(at + 1 - early).filter_map(|order| order.pre);
            problems.extend(late.map(|late| Diagnostic {
                severity: Severity::Warning,
                code: Code::READ_AFTER_OUTCOME,
                ..after_fence(late, outcome)
            }));
        }
        let at = early.map_or(at, |(early, _)| early);
        let fence = Stmt::new(StmtKind::Fence { is_explicit: false }, span_at(at));
        let is_held = orders.get(at).is_some_and(|order| order.pre.is_some())
            || body.stmts.get(at).is_some_and(|stmt| self.api.calls_fenced(stmt));
        let stmts = &mut self.api[id].body.stmts;
        if early.is_some() || !is_held {
            stmts.insert(at, fence);
        } else if let StmtKind::Copy { is_fenced, .. } = &mut stmts[at].kind {
            *is_fenced = true;
        }
        problems
    }

    fn can_hold_fence(&self, stmt: &Stmt) -> bool {
        matches!(stmt.kind, StmtKind::Copy { .. }) || self.api.calls_fenced(stmt)
    }
}

/// Points at a cause and, if it lies in a subroutine, at the call that leads there.
fn explain(diagnostic: Diagnostic, cause: Cause, consequence: &str) -> Diagnostic {
    match cause.call {
        None => diagnostic.label(cause.span, format!("this {}, {consequence}", cause.does)),
        Some(call) => diagnostic
            .label(call, format!("something in this call {}, {consequence}", cause.does))
            .label(cause.span, format!("this {}", cause.does)),
    }
}

fn after_fence(late: Cause, post: Cause) -> Diagnostic {
    let message = "this belongs before the fence, but it comes after";
    let error = Diagnostic::error(Code::AFTER_FENCE, late.call.unwrap_or(late.span), message);
    let error = match late.call {
        None => error.primary(format!("this {}", late.does)),
        Some(_) => error
            .primary(format!("something in this call {}", late.does))
            .label(late.span, format!("this {}", late.does)),
    };
    explain(error, post, "which puts the fence here").note(RULE).help(
        "move it up; or, to read what the real call wrote, place the fence yourself with `fence`",
    )
}

fn straddles(stmt: Span, pre: Cause, post: Cause) -> Diagnostic {
    let error = Diagnostic::error(
        Code::STRADDLES_FENCE,
        stmt,
        "the fence would have to go inside this statement",
    );
    let error = explain(
        error.primary("this belongs on both sides of the fence"),
        pre,
        "so it comes before the fence",
    );
    explain(error, post, "so it comes after the fence")
        .note(RULE)
        .help("split the statement in two, or place the fence yourself with `fence`")
}

fn recursive(function: &Function, call: Span, order: Order) -> Diagnostic {
    let message = format!("`{}` holds a fence, so it cannot be recursive", function.decl.name);
    let mut error = Diagnostic::error(Code::MISPLACED_FENCE, call, message)
        .primary("this would repeat the real call");
    for (cause, side) in [(order.pre, "before the fence"), (order.post, "after the fence")] {
        error = cause.into_iter().fold(error, |error, cause| explain(error, cause, side));
    }
    error.help("split it into one subroutine that reads and one that writes")
}

fn with_instantiation(problem: Diagnostic, function: &Function) -> Diagnostic {
    match &function.instance {
        Some(instance) => {
            problem.label(instance.call, format!("this call instantiates `{}`", function.decl.name))
        }
        None => problem,
    }
}
