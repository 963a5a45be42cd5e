//! Pointers to data that nothing says how to record: no annotation, and no body.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::graph::Graph;
use crate::model::{
    Api, Decl, Expr, ExprKind, Field, FunctionId, FunctionKind, Known, LocalId, Node, StmtKind,
    Type, TypeId,
};
use crate::source::Span;

/// Marks a pointer, or a pointer's pseudonym, that is meant to go unobserved.
const NOT_OBSERVED: &[Known] = &[
    Known::Address,
    Known::Inert,
    Known::Offset,
    Known::ReplayCustomValue,
    Known::Unused,
    Known::Userdata,
];

/// Something that can hold an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    /// Stands for every use that this analysis does not follow.
    Observed,
    Param(FunctionId, usize),
    Local(FunctionId, LocalId),
    /// By where it is declared, which the classes that inherit it share.
    Field(Span),
}

pub struct Followed<'a> {
    api: &'a Api,
    variables: IndexSet<Variable, FxBuildHasher>,
    /// Which variables each variable takes an address from.
    edges: Vec<(usize, usize)>,
    is_observed: Vec<bool>,
}

impl<'a> Followed<'a> {
    pub fn new(api: &'a Api) -> Self {
        let variables = IndexSet::from_iter([Variable::Observed]);
        let mut this = Self { api, variables, edges: Vec::new(), is_observed: Vec::new() };
        for (id, function) in api.functions.iter() {
            this.scan(id, Node::Block(&function.body));
        }
        let graph = Graph::new(this.variables.len(), std::mem::take(&mut this.edges));
        Self { is_observed: graph.reachable([0]), ..this }
    }

    pub fn misses_param(&self, id: FunctionId, position: usize) -> bool {
        let param = &self.api[id].params[position];
        self.needs_body(&param.decl, param.ty) && !self.follows(Variable::Param(id, position))
    }

    pub fn misses_field(&self, field: &Field) -> bool {
        self.needs_body(&field.decl, field.ty)
            && !self.follows(Variable::Field(field.decl.name_span))
    }

    /// Whether a member leads to data of which its annotations do not say all.
    pub fn needs_body(&self, decl: &Decl, ty: TypeId) -> bool {
        let (api, all) = (self.api, &decl.annotations);
        match api.shape(ty) {
            _ if is_marked(decl) => false,
            Type::Pointer { to, .. } if all.measure_pointer() => {
                let is_text = api.shape(to) == Type::Pointer { to: TypeId::CHAR, is_const: true };
                !(all.has(Known::Out) || all.has(Known::Chain) || is_text)
                    && points_to_data(api, to)
            }
            _ => points_to_data(api, ty),
        }
    }

    fn follows(&self, variable: Variable) -> bool {
        self.variables.get_index_of(&variable).is_some_and(|index| self.is_observed[index])
    }

    fn scan(&mut self, function: FunctionId, node: Node<'_>) {
        match node {
            Node::Expr(expr) => self.flow(function, expr, Some(Variable::Observed)),
            Node::Stmt(stmt) if let StmtKind::Let { local, value } = &stmt.kind => {
                self.flow(function, value, Some(Variable::Local(function, *local)));
            }
            _ => node.for_each_child(|child| self.scan(function, child)),
        }
    }

    /// Follows the value of `expr` into the variable `to`, or to nowhere.
    fn flow(&mut self, function: FunctionId, expr: &Expr, to: Option<Variable>) {
        let api = self.api;
        let is_address = matches!(
            api.shape(expr.ty),
            Type::Pointer { .. } | Type::Slice(_) | Type::Array { .. }
        );
        let source = match &expr.kind {
            ExprKind::Param(position) => Variable::Param(function, *position),
            ExprKind::Local(local) => Variable::Local(function, *local),
            ExprKind::Field { object, class, index } => {
                self.scan(function, Node::Expr(object));
                Variable::Field(api[*class].fields[*index].decl.name_span)
            }
            ExprKind::Cast(value) if is_address => return self.flow(function, value, to),
            ExprKind::Len(value) => return self.flow(function, value, None),
            ExprKind::Binary { op, left, right } if op.is_comparison() => {
                return [left, right].into_iter().for_each(|side| self.flow(function, side, None));
            }
            ExprKind::Slice { object, start, end } => {
                self.flow(function, object, to);
                return start.iter().chain(end).for_each(|it| self.scan(function, Node::Expr(it)));
            }
            ExprKind::Call { function: callee, args }
                if api[*callee].kind == FunctionKind::Subroutine =>
            {
                for (position, arg) in args.iter().enumerate() {
                    self.flow(function, arg, Some(Variable::Param(*callee, position)));
                }
                return;
            }
            _ => return Node::Expr(expr).for_each_child(|child| self.scan(function, child)),
        };
        if let Some(to) = to.filter(|_| is_address) {
            let [to, source] = [to, source].map(|it| self.variables.insert_full(it).0);
            self.edges.push((to, source));
        }
    }
}

fn is_marked(decl: &Decl) -> bool {
    NOT_OBSERVED.iter().any(|&known| decl.annotations.has(known))
}

/// A handle, a name for `void*` or a pointer to a type without contents stands for something that
/// only the library looks into.
fn points_to_data(api: &Api, ty: TypeId) -> bool {
    match api[ty] {
        Type::Pointer { to, .. } => match api.shape(to) {
            Type::Class(id) => !api[id].fields.is_empty(),
            _ => to == TypeId::VOID || api.underlying(to) != TypeId::VOID,
        },
        Type::Array { element, .. } => points_to_data(api, element),
        Type::Pseudonym(id) => {
            let is_unsure = |it: TypeId| match api[it] {
                Type::Pseudonym(id) => api[id].decl.annotations.has(Known::Unsure),
                _ => false,
            };
            // A name for another name leaves it to that one.
            let is_opaque = !is_unsure(ty)
                && matches!(api[api[id].target], Type::Pointer { to, .. } if to == TypeId::VOID);
            !api[id].is_handle()
                && !is_opaque
                && !is_marked(&api[id].decl)
                && points_to_data(api, api[id].target)
        }
        _ => false,
    }
}
