//! Replaces calls of `@inline` subroutines and macros with their bodies.
//!
//! A subroutine that holds its command's fence is expanded too, so that the command can be split
//! there.

use std::mem;

use crate::diagnostic::{Code, Diagnostic, Problem};
use crate::model::{
    Api, Arena, Block, CallSite, CallSiteId, Expr, ExprKind, Function, FunctionId, FunctionKind,
    Local, LocalId, Node, NodeMut, Stmt, StmtKind, Unknown, UnknownId,
};
use crate::source::Span;

/// The most statements and expressions that expansion may add to one function.
pub const MAX_GROWTH: usize = 200_000;
/// The most that it may add to a whole description.
pub const MAX_TOTAL_GROWTH: usize = 2_000_000;
/// The most expansions inside one another.
pub const MAX_DEPTH: usize = 64;
/// How many of the calls that led to an error it points at.
const CALLS_SHOWN: usize = 8;

/// Expands every call that must be, in every function that is not itself inline.
pub fn expand(api: &mut Api) -> Result<(), Box<Problem>> {
    let mut call_sites = mem::take(&mut api.call_sites);
    let calls_inline = |node: Node<'_>| node.callee().is_some_and(|id| api[id].is_inline());
    let (mut expanded, mut room) = (Vec::new(), MAX_TOTAL_GROWTH);
    for (id, function) in api.functions.iter().filter(|(_, function)| !function.is_inline()) {
        let splits = function.kind == FunctionKind::Command;
        let has_work = (splits && fence_call(api, &function.body).is_some())
            || Node::Block(&function.body).any(&calls_inline);
        if has_work {
            let mut function = function.clone();
            let mut body = mem::take(&mut function.body);
            let allowed = room.min(MAX_GROWTH);
            let mut pass = Pass {
                api,
                function,
                call_sites: &mut call_sites,
                active: Vec::new(),
                room: allowed,
            };
            pass.body(&mut body, splits)?;
            room -= allowed - pass.room;
            expanded.push((id, Function { body, ..pass.function }));
        }
    }
    api.call_sites = call_sites;
    expanded.into_iter().for_each(|(id, function)| api[id] = function);
    Ok(())
}

/// The position of the first fence in `body`, if a call holds it.
fn fence_call(api: &Api, body: &Block) -> Option<usize> {
    let first = body.stmts.iter().position(|stmt| api.calls_fenced(stmt) || stmt.is_fence())?;
    api.calls_fenced(&body.stmts[first]).then_some(first)
}

struct Pass<'a> {
    api: &'a Api,
    /// The function being rewritten, which gains the locals of its callees.
    function: Function,
    call_sites: &'a mut Arena<CallSite>,
    /// The expansions under way, outermost first.
    active: Vec<CallSiteId>,
    room: usize,
}

impl Pass<'_> {
    fn body(&mut self, body: &mut Block, splits: bool) -> Result<(), Box<Problem>> {
        let fence = fence_call(self.api, body).filter(|_| splits);
        for (position, stmt) in body.stmts.iter_mut().enumerate() {
            match &mut stmt.kind {
                StmtKind::Call(call) if fence == Some(position) => self.call(call, true)?,
                _ => self.node(NodeMut::Stmt(stmt))?,
            }
        }
        Ok(())
    }

    fn node(&mut self, node: NodeMut<'_>) -> Result<(), Box<Problem>> {
        match node {
            NodeMut::Expr(call)
                if let ExprKind::Call { function, .. } = call.kind
                    && self.api[function].is_inline() =>
            {
                self.call(call, false)
            }
            node => {
                let mut outcome = Ok(());
                node.for_each_child(|child| {
                    if outcome.is_ok() {
                        outcome = self.node(child);
                    }
                });
                outcome
            }
        }
    }

    fn call(&mut self, call: &mut Expr, splits: bool) -> Result<(), Box<Problem>> {
        let ExprKind::Call { function: id, args } = &mut call.kind else { return Ok(()) };
        let (id, mut args) = (*id, mem::take(args));
        args.iter_mut().try_for_each(|arg| self.node(NodeMut::Expr(arg)))?;
        self.check_nesting(id, call.span)?;

        let callee = &self.api[id];
        let site = CallSite { callee: id, span: call.span, parent: call.inlined_at };
        let mut renaming = Renaming {
            site: self.call_sites.push(site),
            params: self.function.locals.len(),
            locals: self.function.locals.len() + callee.params.len(),
            unknowns: self.function.unknowns.len(),
            nodes: 1,
        };
        let mut stmts = Vec::new();
        for (param, value) in callee.params.iter().zip(args) {
            let local =
                Local { name: param.decl.name.clone(), ty: param.ty, span: param.decl.name_span };
            let kind = StmtKind::Let { local: self.function.locals.push(local), value };
            stmts.push(Stmt { kind, span: call.span, inlined_at: call.inlined_at });
        }
        callee.locals.values().for_each(|local| _ = self.function.locals.push(local.clone()));
        for Unknown { place, span } in callee.unknowns.values() {
            let mut place = place.clone();
            renaming.apply(NodeMut::Expr(&mut place));
            self.function.unknowns.push(Unknown { place, span: *span });
        }
        let mut body = callee.body.clone();
        renaming.apply(NodeMut::Block(&mut body));
        self.room = self.room.checked_sub(renaming.nodes).ok_or_else(|| {
            let message = format!(
                "inlining makes `{}` too large: it may add {MAX_GROWTH} nodes to a function and \
                 {MAX_TOTAL_GROWTH} in all",
                self.function.decl.name
            );
            self.error(Code::LIMIT, call.span, message)
        })?;

        self.active.push(renaming.site);
        self.body(&mut body, splits)?;
        self.active.pop();
        stmts.append(&mut body.stmts);
        call.kind = ExprKind::Inlined { callee: id, body: Block { stmts, span: body.span } };
        Ok(())
    }

    fn check_nesting(&self, callee: FunctionId, span: Span) -> Result<(), Box<Problem>> {
        let name = &self.api[callee].decl.name;
        if self.active.iter().any(|&site| self.call_sites[site].callee == callee) {
            return Err(self.error(
                Code::CYCLE,
                span,
                format!("`{name}` cannot be inlined, because it calls itself"),
            ));
        }
        if self.active.len() == MAX_DEPTH {
            return Err(self.error(
                Code::LIMIT,
                span,
                format!("inlined calls nest more than {MAX_DEPTH} deep"),
            ));
        }
        Ok(())
    }

    fn error(&self, code: Code, span: Span, message: String) -> Box<Problem> {
        let calls =
            self.active.iter().rev().take(CALLS_SHOWN).map(|&site| self.call_sites[site].span);
        let error = Diagnostic::error(code, span, message).help("make one of them a plain `sub`");
        let diagnostic = calls.fold(error, |error, call| error.label(call, "inlined here"));
        Problem::new(diagnostic, &self.api.sources)
    }
}

/// Moves a copy of a callee's body into its caller's numbering.
struct Renaming {
    site: CallSiteId,
    /// The caller's first local that stands for a parameter, for a local, and its first new `?`.
    params: usize,
    locals: usize,
    unknowns: usize,
    nodes: usize,
}

impl Renaming {
    fn apply(&mut self, mut node: NodeMut<'_>) {
        self.nodes += 1;
        let shift = |local: &mut LocalId| *local = LocalId::from_index(self.locals + local.index());
        match &mut node {
            NodeMut::Block(_) => {}
            NodeMut::Stmt(stmt) => {
                stmt.inlined_at = Some(self.site);
                match &mut stmt.kind {
                    StmtKind::Let { local, .. }
                    | StmtKind::ForRange { local, .. }
                    | StmtKind::ForSlice { element: local, .. } => shift(local),
                    StmtKind::ForMap { index, key, value, .. } => {
                        [index, key, value].into_iter().for_each(shift);
                    }
                    _ => {}
                }
            }
            NodeMut::Expr(expr) => {
                expr.inlined_at = Some(self.site);
                match &mut expr.kind {
                    ExprKind::Local(local) => shift(local),
                    ExprKind::Param(index) => {
                        expr.kind = ExprKind::Local(LocalId::from_index(self.params + *index));
                    }
                    ExprKind::Unknown(id) => {
                        *id = UnknownId::from_index(self.unknowns + id.index())
                    }
                    _ => {}
                }
            }
        }
        node.for_each_child(|child| self.apply(child));
    }
}
