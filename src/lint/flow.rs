//! Follows each body from its start, for code that cannot run and switches that miss a case.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lint;
use super::cases::Cases;
use super::narrowing::{Facts, Subject, constant};
use super::values::Values;
use crate::analyze::graphs::CallGraph;
use crate::diagnostic::Diagnostic;
use crate::model::{
    Api, AssignOp, BinaryOp, Block, Expr, ExprKind, Function, FunctionId, FunctionKind, Node, Stmt,
    StmtKind, Switch,
};
use crate::source::{FileId, Span};

pub fn check(api: &Api, findings: &mut Vec<Diagnostic>) {
    let mut flow = Flow {
        api,
        findings,
        cases: Cases::default(),
        always_aborts: FxHashSet::default(),
        reached: FxHashSet::default(),
        returns: false,
        breaks: false,
    };
    // Callees come first, so that a call knows whether it comes back.
    for id in CallGraph::new(api).components.into_iter().flat_map(|it| it.members) {
        flow.function(id, &api[id]);
    }
    // Code that one instance of a generic cannot reach, another may.
    let reached = flow.reached;
    findings.retain(|it| {
        Lint::of(it) != Some(Lint::UnreachableCode)
            || !reached.contains(&(it.span.file, it.span.start))
    });
}

struct Flow<'a> {
    api: &'a Api,
    findings: &'a mut Vec<Diagnostic>,
    cases: Cases<'a>,
    always_aborts: FxHashSet<FunctionId>,
    /// Where each statement and arm starts that can run.
    reached: FxHashSet<(FileId, u32)>,
    /// Whether a `return` of the current function can run.
    returns: bool,
    /// Whether a `break` of the innermost loop can run.
    breaks: bool,
}

/// What keeps some code from running.
#[derive(Clone, Copy)]
struct Cause {
    span: Span,
    /// The label that a finding puts there.
    why: &'static str,
}

impl Cause {
    fn new(span: Span, why: &'static str) -> Self {
        Self { span, why }
    }

    fn never_true(condition: &Expr) -> Self {
        Self::new(condition.span, "this is never true here")
    }

    fn never_goes_on(stmt: &Stmt) -> Self {
        Self::new(stmt.span, "this never goes on to what follows")
    }
}

impl Flow<'_> {
    fn function(&mut self, id: FunctionId, function: &Function) {
        self.returns = false;
        // A function with a result must end in `return`, even after an `abort`.
        let (stmts, last) = match &function.body.stmts[..] {
            [rest @ .., last @ Stmt { kind: StmtKind::Return(Some(_)), .. }] => (rest, Some(last)),
            all => (all, None),
        };
        let end = match (self.stmts(stmts, Facts::default()), last, stmts.last()) {
            (Some(facts), Some(last), _) => self.stmt(last, facts),
            (None, Some(last), Some(before)) if matches!(before.kind, StmtKind::Return(_)) => {
                self.unreachable(last.span, Cause::never_goes_on(before));
                None
            }
            (end, ..) => end,
        };
        if end.is_none() && !self.returns && function.kind == FunctionKind::Subroutine {
            self.always_aborts.insert(id);
        }
    }

    fn stmts(&mut self, stmts: &[Stmt], mut facts: Facts) -> Option<Facts> {
        for (position, stmt) in stmts.iter().enumerate() {
            let Some(after) = self.stmt(stmt, facts) else {
                let is_written =
                    |it: &&Stmt| !matches!(it.kind, StmtKind::Fence { is_explicit: false });
                let rest = stmts[position + 1..].iter().filter(is_written).map(|it| it.span);
                if let Some(rest) = rest.reduce(Span::merge) {
                    self.unreachable(rest, Cause::never_goes_on(stmt));
                }
                return None;
            };
            facts = after;
        }
        Some(facts)
    }

    /// Runs `block` if there are `facts`, and otherwise blames `cause`.
    fn branch(&mut self, block: &Block, facts: Option<Facts>, cause: Cause) -> Option<Facts> {
        match (facts, &block.stmts[..]) {
            (Some(facts), stmts) => return self.stmts(stmts, facts),
            (None, [first, ..]) => {
                let all = block.stmts.iter().fold(first.span, |all, stmt| all.merge(stmt.span));
                self.unreachable(all, cause);
            }
            (None, []) => {}
        }
        None
    }

    fn unreachable(&mut self, span: Span, cause: Cause) {
        let finding = Lint::UnreachableCode.at(span, "this code never runs");
        self.findings.push(finding.primary("unreachable").label(cause.span, cause.why));
    }

    fn stmt(&mut self, stmt: &Stmt, mut facts: Facts) -> Option<Facts> {
        let api = self.api;
        if !matches!(stmt.kind, StmtKind::Fence { is_explicit: false }) {
            self.reached.insert((stmt.span.file, stmt.span.start));
        }
        if let StmtKind::ForRange { body, .. }
        | StmtKind::ForSlice { body, .. }
        | StmtKind::ForMap { body, .. }
        | StmtKind::While { body, .. } = &stmt.kind
        {
            return self.repeat(stmt, body, facts);
        }
        self.operands(stmt, &mut facts);
        match &stmt.kind {
            StmtKind::Let { local, value } => {
                facts.set(Subject::Local(*local), facts.values(api, value))
            }
            StmtKind::Assign { target, op, value } => {
                let values = facts.values(api, value).filter(|_| *op == AssignOp::Set);
                facts.forget_state();
                if let ExprKind::Local(local) = target.kind {
                    facts.set(Subject::Local(local), values);
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                let [yes, no] = facts.split(api, condition);
                let yes = self.branch(then, yes, Cause::never_true(condition));
                let no = match otherwise {
                    Some(block) => self.branch(
                        block,
                        no,
                        Cause::new(condition.span, "this is always true here"),
                    ),
                    None => no,
                };
                return Facts::join(yes, no);
            }
            StmtKind::Switch(switch) => {
                let mut end = None;
                let unmatched = self.switch(
                    switch,
                    facts,
                    |arm| arm.span,
                    |flow, arm, facts| {
                        end = Facts::join(end.take(), flow.stmts(&arm.stmts, facts));
                    },
                );
                return Facts::join(end, unmatched);
            }
            StmtKind::Assert(condition) => {
                return facts.split(api, condition).into_iter().next()?;
            }
            StmtKind::Call(Expr { kind: ExprKind::Call { function, .. }, .. })
                if self.always_aborts.contains(function) =>
            {
                return None;
            }
            StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Abort => {
                self.returns |= matches!(stmt.kind, StmtKind::Return(_));
                self.breaks |= matches!(stmt.kind, StmtKind::Break);
                return None;
            }
            _ => facts.forget_state(),
        }
        Some(facts)
    }

    /// Visits the expressions that `stmt` holds outside its blocks.
    fn operands(&mut self, stmt: &Stmt, facts: &mut Facts) {
        let mut operands = Vec::new();
        Node::Stmt(stmt).for_each_child(|child| {
            if let Node::Expr(expr) = child {
                operands.push(expr);
            }
        });
        if operands.iter().any(|&operand| Node::Expr(operand).has_call()) {
            facts.forget_state();
        }
        operands.into_iter().for_each(|operand| self.expr(operand, facts));
    }

    fn repeat(&mut self, stmt: &Stmt, body: &Block, mut facts: Facts) -> Option<Facts> {
        let api = self.api;
        // Only what no round changes still holds in the next.
        facts.forget_state();
        Node::Block(body).walk(&mut |node| {
            if let Node::Stmt(Stmt { kind: StmtKind::Assign { target, .. }, .. }) = node
                && let ExprKind::Local(local) = target.kind
            {
                facts.set(Subject::Local(local), None);
            }
        });
        self.operands(stmt, &mut facts);
        let (mut inside, mut after) = (Some(facts.clone()), Some(facts.clone()));
        let mut cause = Cause::new(stmt.span, "");
        match &stmt.kind {
            StmtKind::While { condition, .. } => {
                [inside, after] = facts.clone().split(api, condition);
                cause = Cause::never_true(condition);
            }
            StmtKind::ForRange { local, start, end, .. } => {
                let bounds = |expr| facts.values(api, expr)?.bounds();
                let counted = bounds(start)
                    .zip(bounds(end))
                    .map(|(start, end)| Values::from(start.0..=end.1 - 1));
                inside.take_if(|_| counted.as_ref().is_some_and(Values::is_empty));
                inside
                    .iter_mut()
                    .for_each(|facts| facts.set(Subject::Local(*local), counted.clone()));
                cause = Cause::new(start.span.merge(end.span), "this range is always empty here");
            }
            _ => {}
        }
        let outer = std::mem::take(&mut self.breaks);
        self.branch(body, inside, cause);
        if std::mem::replace(&mut self.breaks, outer) { Some(facts) } else { after }
    }

    /// Finds the switches in `expr`.
    fn expr(&mut self, expr: &Expr, facts: &Facts) {
        match &expr.kind {
            ExprKind::Switch(switch) => {
                self.expr(&switch.value, facts);
                let facts = facts.clone();
                let unmatched = self.switch(
                    switch,
                    facts,
                    |arm| arm.span,
                    |flow, arm, mut facts| {
                        if Node::Expr(arm).has_call() {
                            facts.forget_state();
                        }
                        flow.expr(arm, &facts);
                    },
                );
                self.findings
                    .extend(unmatched.and_then(|it| self.cases.missing(self.api, switch, &it)));
            }
            ExprKind::Binary { op: op @ (BinaryOp::And | BinaryOp::Or), left, right }
                if has_switch(right) =>
            {
                self.expr(left, facts);
                let [yes, no] = facts.clone().split(self.api, left);
                let mut facts = if *op == BinaryOp::And { yes } else { no };
                if Node::Expr(right).has_call() {
                    facts.iter_mut().for_each(Facts::forget_state);
                }
                facts.into_iter().for_each(|facts| self.expr(right, &facts));
            }
            ExprKind::Define { .. } => {}
            _ => Node::Expr(expr).for_each_child(|child| {
                if let Node::Expr(child) = child {
                    self.expr(child, facts);
                }
            }),
        }
    }

    /// Runs the arms that can be chosen, and returns the facts if none is.
    fn switch<Arm>(
        &mut self,
        switch: &Switch<Arm>,
        facts: Facts,
        span_of: fn(&Arm) -> Span,
        mut run: impl FnMut(&mut Self, &Arm, Facts),
    ) -> Option<Facts> {
        let (api, value) = (self.api, &switch.value);

        let possible = facts
            .values(api, value)
            .filter(|_| !switch.labels().any(|it| Node::Expr(it).has_call()));
        let mut taken = FxHashMap::default();
        for case in &switch.cases {
            let (mut inside, mut cause) =
                (Some(facts.clone()), Cause::new(value.span, "this never has such a value here"));
            let constants: Vec<_> =
                case.labels.iter().filter_map(|it| Some((constant(api, it)?, it.span))).collect();
            if let Some(possible) =
                possible.as_ref().filter(|_| constants.len() == case.labels.len())
            {
                let open = constants
                    .iter()
                    .filter(|(it, _)| possible.contains(*it) && !taken.contains_key(it));
                inside = facts
                    .clone()
                    .narrowed(value, Values::covering(open.map(|&(it, _)| (it, it)).collect()));
                if let Some(&earlier) = constants.iter().find_map(|(it, _)| taken.get(it)) {
                    cause = Cause::new(earlier, "this earlier label has the same value");
                }
            }
            constants.into_iter().for_each(|(it, span)| _ = taken.entry(it).or_insert(span));
            self.arm(case.span, inside, cause, |flow, facts| run(flow, &case.arm, facts));
        }
        let unmatched = match possible {
            Some(possible) => facts.narrowed(value, possible.without(taken.into_keys())),
            None => Some(facts),
        };
        let Some(default) = &switch.default else { return unmatched };
        let cause = Cause::new(value.span, "the cases take every value that this has here");
        self.arm(span_of(default), unmatched, cause, |flow, facts| run(flow, default, facts));
        None
    }

    fn arm(
        &mut self,
        span: Span,
        facts: Option<Facts>,
        cause: Cause,
        run: impl FnOnce(&mut Self, Facts),
    ) {
        let Some(facts) = facts else { return self.unreachable(span, cause) };
        self.reached.insert((span.file, span.start));
        run(self, facts);
    }
}

fn has_switch(expr: &Expr) -> bool {
    Node::Expr(expr).any_expr(|expr| matches!(expr.kind, ExprKind::Switch(_)))
}
