//! A `?` that is stored in branches, as in `v := ?  if c { a[0] = v } else { b[0] = v }`.
//!
//! Its value is needed where it stands, so the conditions are evaluated there as well, to choose
//! the place. That is right only for conditions that the statements in between cannot change.

use rustc_hash::FxHashSet;

use super::Resolver;
use super::unknowns::{Pending, Unknowns};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{
    Annotations, BinaryOp, Block, Case, Container, Expr, ExprKind, FunctionId, LocalId, Node, Stmt,
    StmtKind, Switch, TypeId, UnaryOp,
};
use crate::source::Span;

impl Resolver<'_> {
    pub(super) fn follow_branches(&mut self, function: FunctionId, unknowns: &mut Unknowns) {
        for pending in unknowns.found.iter_mut().filter(|it| it.is_stored_in_branch) {
            // Each store repeats the conditions around it.
            let bytes = self.api[function].body.span.range().len() * pending.stores.len();
            if !self.may_repeat(bytes, pending.span) {
                return;
            }
            match choose_place(&self.api[function].body, pending) {
                Ok(Some(place)) => pending.place = Some(place),
                Err(obstacle) if pending.stores.len() > 1 => {
                    let message = "cannot tell which of its stores observes this `?`";
                    let error = Diagnostic::error(Code::UNOBSERVED, pending.span, message)
                        .label(obstacle, "this is not known yet where the `?` stands");
                    self.report(error.help("give each branch a `?` of its own"));
                }
                // If the only store happens at all, its target has the value.
                _ => {}
            }
        }
    }
}

/// The place of the `?`, or `None` if its first store will do. An error is what prevents a choice.
fn choose_place(body: &Block, pending: &Pending) -> Result<Option<Expr>, Span> {
    let mut search = Search {
        pending,
        unsettled: FxHashSet::default(),
        has_state_changed: false,
        conditions: Vec::new(),
        cases: Vec::new(),
    };
    let mut following: &[Stmt] = &[];
    Node::Block(body).walk(&mut |node| match node {
        Node::Block(block) => {
            if let Some(at) = block.stmts.iter().position(|it| it.span.contains(pending.span)) {
                following = &block.stmts[at..];
            }
        }
        Node::Stmt(Stmt { kind: StmtKind::Assign { target, .. }, .. }) => {
            search.unsettled.extend(local_of(target));
        }
        _ => {}
    });
    let Some(first) = &pending.place else { return Ok(None) };
    // A store that always happens needs no choice, unless a branch can leave before it.
    let (mut always, mut may_leave) = (None, false);
    for stmt in following {
        always = search.target_of(stmt);
        if always.is_some() {
            break;
        }
        may_leave |= Node::Stmt(stmt).any(&|node| {
            use StmtKind::{Abort, Break, Continue, Return};
            matches!(node, Node::Stmt(Stmt { kind: Abort | Break | Continue | Return(_), .. }))
        });
    }
    if always.as_ref().is_some_and(|it| !may_leave || matches!(it.kind, ExprKind::Result)) {
        return Ok(always);
    }
    search.block(following)?;
    let value = Expr::new(ExprKind::Bool(true), TypeId::BOOL, first.span);
    let default = always.unwrap_or(Expr::new(ExprKind::Null, first.ty, first.span));
    let switch = Switch { value, cases: search.cases, default: Some(default) };
    Ok(Some(Expr::new(ExprKind::Switch(Box::new(switch)), first.ty, first.span)))
}

struct Search<'a> {
    pending: &'a Pending,
    /// The locals whose values cannot be known where the `?` stands.
    unsettled: FxHashSet<LocalId>,
    /// Whether a statement since the `?` may have changed globals or memory.
    has_state_changed: bool,
    /// What holds in the current branch, or why that cannot be known.
    conditions: Vec<Result<Expr, Span>>,
    cases: Vec<Case<Expr>>,
}

impl Search<'_> {
    /// The place to which `stmt` stores the `?`.
    fn target_of(&self, stmt: &Stmt) -> Option<Expr> {
        let stores = &self.pending.stores;
        match &stmt.kind {
            StmtKind::Assign { target, .. } if stores.contains(&target.span) => {
                Some(target.clone())
            }
            StmtKind::Return(Some(value)) if stores.contains(&stmt.span) => {
                Some(Expr::new(ExprKind::Result, value.ty, stmt.span))
            }
            _ => None,
        }
    }

    fn block(&mut self, stmts: &[Stmt]) -> Result<(), Span> {
        for stmt in stmts {
            if let Some(arm) = self.target_of(stmt) {
                self.has_state_changed = true;
                return self.add_case(arm);
            }
            match &stmt.kind {
                StmtKind::If { condition, then, otherwise } => {
                    let operand = Box::new(condition.clone());
                    let not = ExprKind::Unary { op: UnaryOp::Not, operand };
                    let not = Expr::new(not, TypeId::BOOL, condition.span);
                    let otherwise = otherwise.iter().map(|block| (not.clone(), block));
                    self.branches([(condition.clone(), then)].into_iter().chain(otherwise))?;
                }
                StmtKind::Switch(switch) => {
                    let arms = switch.arms().enumerate();
                    self.branches(arms.map(|(at, arm)| (takes_arm(switch, at), arm)))?;
                }
                // A loop.
                _ if self.pending.stores.iter().any(|&store| stmt.span.contains(store)) => {
                    return Err(stmt.span);
                }
                StmtKind::Let { local, value } => {
                    if !self.is_known(value) {
                        self.unsettled.insert(*local);
                    }
                    self.has_state_changed |= may_change_state(stmt);
                }
                _ => self.has_state_changed |= may_change_state(stmt),
            }
        }
        Ok(())
    }

    fn branches<'b>(&mut self, all: impl Iterator<Item = (Expr, &'b Block)>) -> Result<(), Span> {
        let (before, mut after) = (self.has_state_changed, false);
        for (condition, block) in all {
            self.has_state_changed = before;
            let span = condition.span;
            self.has_state_changed |= Node::Expr(&condition).has_call();
            self.conditions.push(self.is_known(&condition).then_some(condition).ok_or(span));
            self.block(&block.stmts)?;
            self.conditions.pop();
            after |= self.has_state_changed;
        }
        self.has_state_changed |= after;
        Ok(())
    }

    fn add_case(&mut self, arm: Expr) -> Result<(), Span> {
        let conditions: Vec<_> = self.conditions.iter().cloned().collect::<Result<_, _>>()?;
        let all = conditions.into_iter().reduce(|left, right| {
            let (span, left, right) = (right.span, Box::new(left), Box::new(right));
            Expr::new(ExprKind::Binary { op: BinaryOp::And, left, right }, TypeId::BOOL, span)
        });
        self.cases.extend(all.map(|all| case(vec![all], arm)));
        Ok(())
    }

    /// Whether `value` is the same where the `?` stands as it is here.
    fn is_known(&self, value: &Expr) -> bool {
        !Node::Expr(value).any_expr(|expr| match &expr.kind {
            ExprKind::Local(local) => self.unsettled.contains(local),
            ExprKind::Unknown(_) => expr.span == self.pending.span,
            ExprKind::Index { container: Container::Array, .. } => false,
            ExprKind::Global(_)
            | ExprKind::Deref(_)
            | ExprKind::Index { .. }
            | ExprKind::Contains { .. }
            | ExprKind::Len(_) => self.has_state_changed,
            kind => matches!(kind, ExprKind::Call { .. }),
        })
    }
}

/// The condition under which a switch takes the arm at `position`. The default comes last.
fn takes_arm(switch: &Switch<Block>, position: usize) -> Expr {
    let span = switch.value.span;
    let is = |at| Expr::new(ExprKind::Bool(at == position), TypeId::BOOL, span);
    let tried = switch.cases.iter().enumerate().take(position + 1);
    let cases = tried.map(|(at, it)| case(it.labels.clone(), is(at))).collect();
    let default = Some(is(switch.cases.len()));
    let switch = Switch { value: switch.value.clone(), cases, default };
    Expr::new(ExprKind::Switch(Box::new(switch)), TypeId::BOOL, span)
}

fn case(labels: Vec<Expr>, arm: Expr) -> Case<Expr> {
    Case { annotations: Annotations::default(), labels, span: arm.span, arm }
}

/// The local whose value a store to `target` changes.
fn local_of(target: &Expr) -> Option<LocalId> {
    match &target.kind {
        ExprKind::Local(local) => Some(*local),
        ExprKind::Field { object, .. }
        | ExprKind::Payload { object, .. }
        | ExprKind::Index { container: Container::Array, object, .. } => local_of(object),
        _ => None,
    }
}

fn may_change_state(stmt: &Stmt) -> bool {
    let only_reads = matches!(
        stmt.kind,
        StmtKind::Let { .. } | StmtKind::Read(_) | StmtKind::Assert(_) | StmtKind::Print(_)
    );
    !only_reads || Node::Stmt(stmt).has_call()
}
