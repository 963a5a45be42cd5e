//! Which slices and pointers are the model's own, and which are the application's.

use crate::diagnostic::{Code, Diagnostic};
use crate::graph::Graph;
use crate::model::{
    Api, Decl, Expr, ExprKind, Function, Known, LocalId, Node, StmtKind, Type, TypeId,
};

/// Answers, within one function, whether a value is internal memory.
pub struct Memory<'a> {
    api: &'a Api,
    function: &'a Function,
    /// For each local, whether some value that is given to it is not internal.
    is_external: Vec<bool>,
}

impl<'a> Memory<'a> {
    pub fn new(api: &'a Api, function: &'a Function) -> Self {
        let mut memory = Self { api, function, is_external: Vec::new() };
        if function.locals.is_empty() {
            return memory;
        }
        let (mut external, mut flows) = (Vec::new(), Vec::new());
        let mut give = |local: LocalId, value: &Expr| {
            let mut flow = |from: LocalId| {
                flows.push((from.index(), local.index()));
                true
            };
            if !memory.is_internal_if(value, &mut flow) {
                external.push(local.index());
            }
        };
        Node::Block(&function.body).walk(&mut |node| {
            let Node::Stmt(stmt) = node else { return };
            match &stmt.kind {
                StmtKind::Let { local, value }
                | StmtKind::Assign {
                    target: Expr { kind: ExprKind::Local(local), .. },
                    value,
                    ..
                }
                | StmtKind::ForSlice { element: local, slice: value, .. }
                | StmtKind::ForMap { value: local, map: value, .. } => give(*local, value),
                _ => {}
            }
        });
        memory.is_external = Graph::new(function.locals.len(), flows).reachable(external);
        memory
    }

    /// Whether `value` comes from `make`, `clone` or something marked `@internal`.
    pub fn is_internal(&self, value: &Expr) -> bool {
        self.is_internal_if(value, &mut |local| !self.is_external[local.index()])
    }

    fn is_internal_if(
        &self,
        value: &Expr,
        is_local_internal: &mut impl FnMut(LocalId) -> bool,
    ) -> bool {
        match &value.kind {
            ExprKind::Make(_) | ExprKind::Clone(_) | ExprKind::Null | ExprKind::Error => true,
            ExprKind::Local(local) => is_local_internal(*local),
            // A string is a value, so its characters are nobody else's.
            ExprKind::Cast(inner) if self.api.underlying(inner.ty) == TypeId::STRING => true,
            ExprKind::Cast(inner)
            | ExprKind::Deref(inner)
            | ExprKind::Slice { object: inner, .. }
            | ExprKind::Index { object: inner, .. } => {
                self.is_internal_if(inner, is_local_internal)
            }
            ExprKind::Define { value, .. } => self.is_internal_if(value, is_local_internal),
            ExprKind::Switch(switch) => {
                switch.arms().all(|arm| self.is_internal_if(arm, is_local_internal))
            }
            _ => self.declaration(value).is_some_and(is_marked),
        }
    }

    fn declaration(&self, value: &Expr) -> Option<&'a Decl> {
        Some(match value.kind {
            ExprKind::Global(id) => &self.api[id].decl,
            ExprKind::Param(index) => &self.function.params[index].decl,
            ExprKind::Field { class, index, .. } => &self.api[class].fields[index].decl,
            ExprKind::Payload { union, index, .. } => &self.api[union].variants[index].decl,
            ExprKind::Call { function, .. } => &self.api[function].decl,
            _ => return None,
        })
    }

    /// Reports application memory that is stored in, or passed to, something marked `@internal`.
    pub(super) fn check(&self, diagnostics: &mut Vec<Diagnostic>) {
        let mut check = |holder: &Decl, value: &Expr| {
            let is_memory =
                matches!(self.api.shape(value.ty), Type::Slice(_) | Type::Pointer { .. });
            if is_memory && is_marked(holder) && !self.is_internal(value) {
                let message = format!(
                    "`{}` is `@internal`, but this may be the application's memory",
                    holder.name
                );
                let error = Diagnostic::error(Code::NOT_INTERNAL, value.span, message)
                    .primary("not known to be internal");
                diagnostics.push(
                    error
                        .label(holder.span, "marked here")
                        .help("take a private copy with `clone(...)`"),
                );
            }
        };
        Node::Block(&self.function.body).walk(&mut |node| match node {
            Node::Stmt(stmt) => {
                if let StmtKind::Assign { target, value, .. } = &stmt.kind
                    && let Some(holder) = self.declaration(target)
                {
                    check(holder, value);
                }
            }
            Node::Expr(Expr { kind: ExprKind::Call { function, args }, .. }) => {
                self.api[*function]
                    .params
                    .iter()
                    .zip(args)
                    .for_each(|(param, arg)| check(&param.decl, arg));
            }
            _ => {}
        });
    }
}

fn is_marked(decl: &Decl) -> bool {
    decl.annotations.has(Known::Internal)
}
