//! Pointer parameters of commands through which nothing is read or written.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Lint;
use crate::diagnostic::Diagnostic;
use crate::graph::Graph;
use crate::model::{
    Api, Decl, Expr, ExprKind, FunctionId, FunctionKind, Known, Node, StmtKind, Target, Type,
    TypeId,
};

/// Marks a command whose body does not decide what is recorded, or that is only a function type.
const NOT_FROM_BODY: &[Known] = &[Known::Synthetic, Known::Glue, Known::Inert, Known::Pfn];

/// Marks a parameter, or a pointer's pseudonym, that is meant to go unobserved.
const NOT_OBSERVED: &[Known] =
    &[Known::Unused, Known::Inert, Known::Userdata, Known::ReplayCustomValue];

fn has_any(decl: &Decl, annotations: &[Known]) -> bool {
    annotations.iter().any(|&known| decl.annotations.has(known))
}

pub fn check(api: &Api, findings: &mut Vec<Diagnostic>) {
    let mut flows = Flows { api, variables: IndexSet::from_iter([None]), edges: Vec::new() };
    for (id, function) in api.functions.iter() {
        flows.scan(id, Node::Block(&function.body));
    }
    let is_observed = Graph::new(flows.variables.len(), flows.edges).reachable([OBSERVED]);
    for (id, command) in api.commands().filter(|(_, it)| !has_any(&it.decl, NOT_FROM_BODY)) {
        for (position, param) in command.params.iter().enumerate() {
            let variable = flows.variables.get_index_of(&Some(Target::Param(id, position as u32)));
            if points_to_data(api, param.ty)
                && !has_any(&param.decl, NOT_OBSERVED)
                && !variable.is_some_and(|variable| is_observed[variable])
            {
                let message =
                    format!("`{}` never observes `{}`", command.decl.name, param.decl.name);
                let finding = Lint::UnobservedPointer.at(param.decl.name_span, message);
                findings.push(
                    finding
                        .primary("what it points to is neither recorded nor replayed")
                        .help("`read` or `write` a slice of it, or mark it `@unused`"),
                );
            }
        }
    }
}

/// A handle, a name for `void*` or a pointer to a type without contents stands for something that
/// only the library looks into.
fn points_to_data(api: &Api, ty: TypeId) -> bool {
    match api[ty] {
        Type::Pointer { to, .. } => match api.shape(to) {
            Type::Class(id) => !api[id].fields.is_empty(),
            _ => to == TypeId::VOID || api.underlying(to) != TypeId::VOID,
        },
        Type::Pseudonym(id) => {
            let is_opaque = matches!(api.shape(ty), Type::Pointer { to, .. } if to == TypeId::VOID);
            !api[id].is_handle()
                && !is_opaque
                && !has_any(&api[id].decl, NOT_OBSERVED)
                && points_to_data(api, api[id].target)
        }
        _ => false,
    }
}

/// The variable that stands for every use that this analysis does not follow.
const OBSERVED: usize = 0;

/// Which parameters and locals each parameter or local takes an address from.
struct Flows<'a> {
    api: &'a Api,
    variables: IndexSet<Option<Target>, FxBuildHasher>,
    edges: Vec<(usize, usize)>,
}

impl Flows<'_> {
    fn scan(&mut self, function: FunctionId, node: Node<'_>) {
        match node {
            Node::Expr(expr) => self.flow(function, expr, Some(OBSERVED)),
            Node::Stmt(stmt) if let StmtKind::Let { local, value } = &stmt.kind => {
                let local = self.variable(Target::Local(function, *local));
                self.flow(function, value, Some(local));
            }
            _ => node.for_each_child(|child| self.scan(function, child)),
        }
    }

    /// Follows the value of `expr` into the variable `to`, or to nowhere.
    fn flow(&mut self, function: FunctionId, expr: &Expr, to: Option<usize>) {
        let is_address = |ty| matches!(self.api.shape(ty), Type::Pointer { .. } | Type::Slice(_));
        let source = match &expr.kind {
            ExprKind::Param(position) => Target::Param(function, *position as u32),
            ExprKind::Local(local) => Target::Local(function, *local),
            ExprKind::Cast(value) if is_address(expr.ty) => return self.flow(function, value, to),
            ExprKind::Len(value) => return self.flow(function, value, None),
            ExprKind::Binary { op, left, right } if op.is_comparison() => {
                return [left, right].into_iter().for_each(|side| self.flow(function, side, None));
            }
            ExprKind::Slice { object, start, end } => {
                self.flow(function, object, to);
                return start.iter().chain(end).for_each(|it| self.scan(function, Node::Expr(it)));
            }
            ExprKind::Call { function: callee, args }
                if self.api[*callee].kind == FunctionKind::Subroutine =>
            {
                for (position, arg) in args.iter().enumerate() {
                    let param = self.variable(Target::Param(*callee, position as u32));
                    self.flow(function, arg, Some(param));
                }
                return;
            }
            _ => return Node::Expr(expr).for_each_child(|child| self.scan(function, child)),
        };
        if let Some(to) = to.filter(|_| is_address(expr.ty)) {
            let source = self.variable(source);
            self.edges.push((to, source));
        }
    }

    fn variable(&mut self, target: Target) -> usize {
        self.variables.insert_full(Some(target)).0
    }
}
