//! Which functions call which, and which types and globals depend on which.

use crate::graph::Graph;
use crate::model::{
    Api, Expr, ExprKind, Function, FunctionId, FunctionKind, GlobalId, Id, Node, Type, TypeId,
};

/// Items that all reach one another.
pub struct Component<T> {
    pub members: Vec<Id<T>>,
    /// False for a lone item that does not reach itself.
    pub is_cycle: bool,
}

/// The strongly connected components of `count` items, each after those that it `needs`.
pub fn components<T>(count: usize, needs: impl Fn(Id<T>) -> Vec<Id<T>>) -> Vec<Component<T>> {
    let edges = |from| needs(Id::from_index(from)).into_iter().map(move |to| (from, to.index()));
    let graph = Graph::new(count, (0..count).flat_map(edges));
    let mut components = Vec::new();
    for (item, number) in graph.components().into_iter().enumerate() {
        let blank = || Component { members: Vec::new(), is_cycle: false };
        components.resize_with(components.len().max(number + 1), blank);
        let component = &mut components[number];
        component.is_cycle = !component.members.is_empty() || edges(item).any(|(_, to)| to == item);
        component.members.push(Id::from_index(item));
    }
    components
}

/// The types that `ty` is declared or built with.
pub fn type_parts(api: &Api, ty: TypeId) -> Vec<TypeId> {
    match api[ty] {
        Type::Class(id) => api[id].fields.iter().map(|field| field.ty).collect(),
        Type::Union(id) => api[id].variants.iter().map(|variant| variant.ty).collect(),
        Type::Callback(id) => api[id].params.iter().map(|p| p.ty).chain([api[id].result]).collect(),
        Type::Pseudonym(id) => vec![api[id].target],
        Type::Pointer { to: part, .. }
        | Type::Slice(part)
        | Type::Array { element: part, .. }
        | Type::Reference(part)
        | Type::Optional(part) => vec![part],
        Type::Map { key, value, .. } => vec![key, value],
        Type::Builtin(_) | Type::Enum(_) | Type::Error => Vec::new(),
    }
}

/// The globals that an initial value reads, itself or through the defaults of classes it builds.
pub fn globals_read(api: &Api, value: &Expr) -> Vec<GlobalId> {
    let (mut globals, mut classes, mut pending) = (Vec::new(), Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        Node::Expr(value).walk(&mut |node| match node {
            Node::Expr(Expr { kind: ExprKind::Global(id), .. }) => globals.push(*id),
            Node::Expr(Expr { kind: ExprKind::Class { class, .. }, .. })
                if !classes.contains(class) =>
            {
                classes.push(*class);
                pending
                    .extend(api[*class].fields.iter().filter_map(|field| field.default.as_ref()));
            }
            _ => {}
        });
    }
    globals
}

/// Each call in any body, as the indices of the caller and the callee.
fn calls(api: &Api) -> Vec<(usize, usize)> {
    let mut calls = Vec::new();
    for (caller, function) in api.functions.iter() {
        Node::Block(&function.body).walk(&mut |node| {
            calls.extend(node.callee().map(|callee| (caller.index(), callee.index())));
        });
    }
    calls
}

/// By function, whether it is one of `callers`, or is called by one through any depth of calls.
pub fn called_from(api: &Api, callers: impl IntoIterator<Item = FunctionId>) -> Vec<bool> {
    Graph::new(api.functions.len(), calls(api)).reachable(callers.into_iter().map(Id::index))
}

/// By function, whether it is one of `callees`, or calls one through any depth of calls.
pub fn leading_to(api: &Api, callees: impl IntoIterator<Item = FunctionId>) -> Vec<bool> {
    let reversed = calls(api).into_iter().map(|(caller, callee)| (callee, caller));
    Graph::new(api.functions.len(), reversed).reachable(callees.into_iter().map(Id::index))
}

/// Which functions call which.
pub struct CallGraph {
    /// Callees come before their callers.
    pub(crate) components: Vec<Component<Function>>,
    component_of: Vec<usize>,
    reaches_extern: Vec<bool>,
}

impl CallGraph {
    pub fn new(api: &Api) -> Self {
        let mut callees = vec![Vec::<FunctionId>::new(); api.functions.len()];
        calls(api).into_iter().for_each(|(from, to)| callees[from].push(Id::from_index(to)));
        let components = components(callees.len(), |id| callees[id.index()].clone());
        let (mut component_of, mut reaches_extern) =
            (vec![0; callees.len()], vec![false; callees.len()]);
        for (number, Component { members, .. }) in components.iter().enumerate() {
            let mut called = members.iter().flat_map(|id| &callees[id.index()]);
            let reaches = called
                .any(|&id| api[id].kind == FunctionKind::Extern || reaches_extern[id.index()]);
            for id in members {
                (component_of[id.index()], reaches_extern[id.index()]) = (number, reaches);
            }
        }
        Self { components, component_of, reaches_extern }
    }

    /// Whether `function` calls an extern, however indirectly.
    pub fn reaches_extern(&self, function: FunctionId) -> bool {
        self.reaches_extern[function.index()]
    }

    /// Whether a call from `caller` to `callee` can lead back to `caller`.
    pub fn is_recursive(&self, caller: FunctionId, callee: FunctionId) -> bool {
        self.component_of[caller.index()] == self.component_of[callee.index()]
    }
}
