//! Declarations that could never be laid out or given a first value.

use super::Resolver;
use crate::diagnostic::{Code, Diagnostic};
use crate::graph::Graph;
use crate::model::{Api, Expr, ExprKind, Node, Type, TypeId};
use crate::source::Span;

/// The nodes are the types, followed by the globals.
struct Dependencies<'a> {
    api: &'a Api,
    edges: Vec<Edge>,
}

struct Edge {
    from: usize,
    to: usize,
    /// Where the dependency is written.
    span: Span,
}

impl Resolver<'_> {
    pub(super) fn check_cycles(&mut self) {
        let mut dependencies = Dependencies { api: &self.api, edges: Vec::new() };
        dependencies.add_parts();
        let mut errors = dependencies.cycles(
            |name| format!("`{name}` contains itself"),
            "hold it by reference, with `ref!`, so that its size is finite",
        );
        if errors.is_empty() {
            dependencies.add_initial_values();
            errors = dependencies.cycles(
                |name| format!("the initial value of `{name}` depends on itself"),
                "leave one of the values out, and assign it in a command",
            );
        }
        errors.into_iter().for_each(|error| self.report(error));
    }
}

impl Dependencies<'_> {
    /// What each type holds by value.
    fn add_parts(&mut self) {
        let api = self.api;
        for (id, ty) in api.types.iter() {
            let mut add = |part: TypeId, span| {
                self.edges.push(Edge { from: id.index(), to: part.index(), span })
            };
            match ty {
                Type::Class(class) => {
                    api[class].fields.iter().for_each(|field| add(field.ty, field.decl.span))
                }
                Type::Union(union) => api[union]
                    .variants
                    .iter()
                    .for_each(|variant| add(variant.ty, variant.decl.span)),
                Type::Pseudonym(pseudonym) => add(api[pseudonym].target, api[pseudonym].decl.span),
                Type::Array { element: part, .. } | Type::Optional(part) => {
                    add(part, Span::default())
                }
                _ => {}
            }
        }
    }

    fn add_initial_values(&mut self) {
        let api = self.api;
        for class in api.classes.values() {
            for default in class.fields.iter().filter_map(|field| field.default.as_ref()) {
                self.add_value(class.ty.index(), default);
            }
        }
        for (id, global) in api.globals.iter() {
            let node = api.types.iter().len() + id.index();
            match &global.initial {
                Some(value) => self.add_value(node, value),
                None => self.edges.push(Edge {
                    from: node,
                    to: global.ty.index(),
                    span: global.decl.span,
                }),
            }
        }
    }

    fn add_value(&mut self, from: usize, value: &Expr) {
        Node::Expr(value).walk(&mut |node| {
            let Node::Expr(expr) = node else { return };
            let to = match &expr.kind {
                ExprKind::Global(id) => self.api.types.iter().len() + id.index(),
                ExprKind::Class { class, fields }
                    if fields.len() < self.api[*class].fields.len() =>
                {
                    self.api[*class].ty.index()
                }
                _ => return,
            };
            self.edges.push(Edge { from, to, span: expr.span });
        });
    }

    /// One error for each group of nodes that depend on one another. It stands at the first edge
    /// that starts at a declaration.
    fn cycles(&self, message: fn(&str) -> String, help: &str) -> Vec<Diagnostic> {
        let api = self.api;
        let type_count = api.types.iter().len();
        let graph = Graph::new(
            type_count + api.globals.len(),
            self.edges.iter().map(|edge| (edge.from, edge.to)),
        );
        let components = graph.components();
        let mut is_reported = vec![false; components.len()];
        let mut errors = Vec::new();
        let in_cycles = self.edges.iter().filter(|it| components[it.from] == components[it.to]);
        for &Edge { from, to, span } in in_cycles {
            let decl = match from.checked_sub(type_count) {
                Some(global) => Some(&api.globals[crate::model::Id::from_index(global)].decl),
                None => api.type_decl(TypeId::from_index(from)),
            };
            if let Some(decl) =
                decl.filter(|_| !std::mem::replace(&mut is_reported[components[to]], true))
            {
                errors.push(
                    Diagnostic::error(Code::CYCLE, span, message(&decl.name))
                        .primary("through this")
                        .help(help),
                );
            }
        }
        errors
    }
}
