//! Which statements, values and state the observations depend on.
//!
//! A walk over each body states rules, such as "if this statement stays, the value of that local
//! is needed", and [`Facts`] works out what follows from them. Each observation starts a chain.
//!
//! State is told apart by global, by field and by type of map, whatever the order of statements.
//!
//! Three facts are passed down the walk:
//! - `whole`: the current statement stays as it is.
//! - `used`: the current expression's value is needed.
//! - `outer`: what encloses this part stays. It must, if anything inside it does.

use super::facts::{Fact, Facts, Name};
use super::{is_memory, loaded};
use crate::analyze::Memory;
use crate::analyze::graphs::type_parts;
use crate::model::{
    Api, BinaryOp, Block, Container, Expr, ExprKind, FunctionId, FunctionKind, Node, Stmt,
    StmtKind, Type, TypeId,
};

const TRUE: Fact = Facts::TRUE;
const FALSE: Fact = Facts::FALSE;

pub fn find(api: &Api, commands: &[FunctionId]) -> Facts {
    let mut facts = Facts::new();
    let subroutines = api.subroutines().filter(|(_, it)| !it.is_inline()).map(|(id, _)| id);
    for function in commands.iter().copied().chain(subroutines) {
        Walk::new(api, &mut facts, function).function();
    }
    // Any function will do for a default, which mentions no local.
    let Some(&function) = commands.first() else { return facts };
    let mut walk = Walk { observes: FALSE, ..Walk::new(api, &mut facts, function) };
    for (id, class) in api.classes.iter() {
        for (index, field) in class.fields.iter().enumerate() {
            let Some(default) = &field.default else { continue };
            let needed = walk.facts.named(Name::Field(id, index));
            walk.expr(default, needed, FALSE);
        }
    }
    facts
}

struct Walk<'a> {
    api: &'a Api,
    facts: &'a mut Facts,
    function: FunctionId,
    memory: Memory<'a>,
    /// By local, whether it was declared as a slice of the application's memory.
    is_application: Vec<bool>,
    /// False where an expression only names a place.
    observes: Fact,
    /// Follows from an observation, or a change to needed state, in the current statement.
    matters: Fact,
    /// Holds if ending the command here would skip something that matters.
    guards: Fact,
    /// Whether the innermost function or expanded call runs, and whether its result is used.
    runs: Fact,
    result: Fact,
    /// Whether the innermost loop stays.
    loops: Fact,
}

impl<'a> Walk<'a> {
    fn new(api: &'a Api, facts: &'a mut Facts, function: FunctionId) -> Self {
        Self {
            api,
            facts,
            function,
            memory: Memory::new(api, &api[function]),
            is_application: vec![false; api[function].locals.len()],
            observes: TRUE,
            matters: FALSE,
            guards: FALSE,
            runs: FALSE,
            result: FALSE,
            loops: FALSE,
        }
    }

    fn function(&mut self) {
        let (id, function) = (self.function, &self.api[self.function]);
        if function.kind == FunctionKind::Subroutine {
            self.matters = self.facts.named(Name::Matters(id));
            self.result = self.facts.named(Name::Result(id));
            self.runs = self.facts.named(Name::Runs(id));
            self.guards = self.runs;
            return self.block(&function.body, FALSE);
        }
        for stmt in &function.body.stmts {
            let earlier = self.guards;
            self.matters = self.facts.fresh();
            self.guards = self.matters;
            self.facts.implies(self.matters, earlier);
            self.stmt(stmt, FALSE);
        }
    }

    fn needs(&mut self, cause: Fact, name: Name) {
        let fact = self.facts.named(name);
        self.facts.implies(cause, fact);
    }

    fn follows(&mut self, name: Name, then: Fact) {
        let fact = self.facts.named(name);
        self.facts.implies(fact, then);
    }

    /// `outer` follows if anything in the block stays.
    fn block(&mut self, block: &Block, outer: Fact) {
        block.stmts.iter().for_each(|stmt| self.stmt(stmt, outer));
    }

    fn stmt(&mut self, stmt: &Stmt, outer: Fact) {
        let whole = self.facts.named(Name::whole(stmt));
        self.facts.implies(whole, outer);
        let is_external = |slice| self.is_observable(slice);
        let mut operands_need = outer;
        let outer_loop = self.loops;
        match &stmt.kind {
            StmtKind::Assign { target, value, .. } => {
                return self.assign(target, value, whole, outer);
            }
            StmtKind::Return(Some(value)) => {
                self.facts.implies(self.runs, whole);
                return self.slot(value, whole, self.result, outer);
            }
            StmtKind::Return(None) => self.facts.implies(self.runs, whole),
            StmtKind::Let { local, value } => {
                self.is_application[local.index()] = self.is_application(value);
                self.follows(Name::Local(self.function, *local), whole);
            }
            StmtKind::Break | StmtKind::Continue => self.facts.implies(self.loops, whole),
            StmtKind::Abort | StmtKind::Assert(_) => {
                self.needs(TRUE, Name::Aborts(self.function));
                self.facts.implies(self.guards, whole);
            }
            StmtKind::Fence { .. } => self.facts.implies(self.guards, whole),
            StmtKind::Read(slice) | StmtKind::Write(slice) if is_external(slice) => {
                self.changes(TRUE, whole)
            }
            StmtKind::Copy { target, source, .. } => {
                let cause = match is_external(target) || is_external(source) {
                    true => TRUE,
                    false => self.facts.named(Name::Elements),
                };
                self.changes(cause, whole);
            }
            StmtKind::Delete { map, .. } | StmtKind::Clear(map) => {
                let contents = self.facts.named(Name::Contents(self.api.underlying(map.ty)));
                self.changes(contents, whole);
            }
            StmtKind::ForSlice { slice, .. } => {
                self.load(slice, whole, whole);
                self.loops = whole;
            }
            StmtKind::ForMap { map, .. } => {
                self.contents(map, whole);
                self.loops = whole;
            }
            StmtKind::ForRange { .. } => self.loops = whole,
            // What these observe, they observe repeatedly or only sometimes.
            StmtKind::While { .. } => (self.loops, operands_need) = (whole, whole),
            StmtKind::Switch(switch) => {
                self.parts(switch.value.ty, false, whole);
                operands_need = whole;
            }
            _ => {}
        }
        Node::Stmt(stmt).for_each_child(|child| match child {
            Node::Expr(expr) => self.expr(expr, whole, operands_need),
            Node::Block(block) => self.block(block, whole),
            Node::Stmt(_) => {}
        });
        self.loops = outer_loop;
    }

    /// Given `cause`, `then` holds and the current function matters.
    fn changes(&mut self, cause: Fact, then: Fact) {
        self.facts.implies(cause, then);
        self.facts.implies(cause, self.matters);
    }

    fn assign(&mut self, target: &Expr, value: &Expr, whole: Fact, outer: Fact) {
        let (root, field) = root(self.api, target);
        let field = field.map_or(TRUE, |name| self.facts.named(name));
        let (name, field) = match &root.kind {
            ExprKind::Local(local) => {
                let local = self.facts.named(Name::Local(self.function, *local));
                self.facts.both_imply(local, field, whole);
                (None, FALSE)
            }
            ExprKind::Global(id) => (Some(Name::Global(*id)), field),
            // Assigning to part of an entry also inserts it.
            ExprKind::Index { container: Container::Map, object, .. } => {
                (Some(Name::Contents(self.api.underlying(object.ty))), TRUE)
            }
            _ if let Some(memory) = loaded(self.api, root) => {
                return self.store(target, memory, value, whole, outer);
            }
            ExprKind::Deref(object) => {
                (Some(Name::Contents(self.api.underlying(object.ty))), field)
            }
            _ => (None, FALSE),
        };
        if let Some(name) = name {
            let (state, changed) = (self.facts.named(name), self.facts.fresh());
            self.facts.both_imply(state, field, changed);
            self.changes(changed, whole);
        }
        self.expr(target, whole, outer);
        self.expr(value, whole, outer);
    }

    /// A store to the application's memory needs no value, since the library makes it.
    fn store(&mut self, target: &Expr, memory: &Expr, value: &Expr, whole: Fact, outer: Fact) {
        if !self.is_application(memory) {
            let elements = self.facts.named(Name::Elements);
            self.changes(elements, whole);
            self.parts(value.ty, false, whole);
        }
        let (root, _) = root(self.api, target);
        let evaluated = self.facts.named(Name::evaluated(root));
        self.facts.implies(whole, evaluated);
        self.facts.implies(evaluated, outer);
        if self.is_observable(memory) {
            self.changes(TRUE, evaluated);
        }
        self.children(root, evaluated, outer);
        self.place(target, whole);
        self.expr(value, whole, outer);
    }

    /// Needs what it takes to find a place.
    fn place(&mut self, place: &Expr, used: Fact) {
        let observes = std::mem::replace(&mut self.observes, FALSE);
        self.expr(place, used, FALSE);
        self.observes = observes;
    }

    /// Given `used`, the value is needed. `outer` follows if part of it must be evaluated anyway.
    fn expr(&mut self, expr: &Expr, used: Fact, outer: Fact) {
        let api = self.api;
        if let Some(memory) = loaded(api, expr) {
            let evaluated = self.own(expr, used, outer);
            self.load(memory, used, evaluated);
            return self.children(expr, evaluated, outer);
        }
        match &expr.kind {
            ExprKind::Local(local) => self.needs(used, Name::Local(self.function, *local)),
            ExprKind::Param(index) => self.needs(used, Name::Param(self.function, *index)),
            ExprKind::Global(id) => self.needs(used, Name::Global(*id)),
            ExprKind::Field { class, index, .. } => self.needs(used, Name::Field(*class, *index)),
            ExprKind::Unknown(id) if self.observes == TRUE => {
                self.place(&api[self.function].unknowns[*id].place, used);
            }
            ExprKind::Deref(object) | ExprKind::Len(object) => self.contents(object, used),
            ExprKind::Index { object, index: key, .. }
            | ExprKind::Contains { container: object, item: key } => {
                self.contents(object, used);
                self.parts(key.ty, false, used);
            }
            ExprKind::Binary { op: BinaryOp::Eq | BinaryOp::Ne, left, .. } => {
                self.parts(left.ty, false, used)
            }
            ExprKind::Message(value) => self.parts(value.ty, true, used),
            ExprKind::Cast(value) => match (api.shape(value.ty), api.shape(expr.ty)) {
                (Type::Slice(element), _) if !self.is_application(value) => {
                    self.needs(used, Name::Elements);
                    self.parts(element, false, used);
                }
                (Type::Class(_), Type::Class(_)) => self.parts(value.ty, false, used),
                _ => {}
            },
            ExprKind::Binary { op: BinaryOp::And | BinaryOp::Or, .. } | ExprKind::Switch(_) => {
                let evaluated = self.own(expr, used, outer);
                return self.children(expr, evaluated, evaluated);
            }
            ExprKind::Class { class, fields } => {
                for (index, value) in fields {
                    let field = self.facts.named(Name::Field(*class, *index));
                    self.slot(value, used, field, outer);
                }
                return;
            }
            ExprKind::Call { function, args } => {
                return self.call(expr, *function, args, used, outer);
            }
            ExprKind::Inlined { body, .. } => {
                let (evaluated, around) = (self.own(expr, used, outer), (self.runs, self.result));
                (self.runs, self.result) = (evaluated, used);
                self.block(body, evaluated);
                (self.runs, self.result) = around;
                return;
            }
            _ => {}
        }
        self.children(expr, used, outer);
    }

    fn children(&mut self, expr: &Expr, used: Fact, outer: Fact) {
        Node::Expr(expr).for_each_child(|child| {
            if let Node::Expr(child) = child {
                self.expr(child, used, outer);
            }
        });
    }

    /// The fact that `expr` is evaluated, for its value or for what it does.
    fn own(&mut self, expr: &Expr, used: Fact, outer: Fact) -> Fact {
        let evaluated = self.facts.named(Name::evaluated(expr));
        self.facts.implies(used, evaluated);
        self.facts.implies(evaluated, outer);
        evaluated
    }

    /// A value that can be left out of an expression that stays, unless it is `wanted` or observes.
    fn slot(&mut self, value: &Expr, stays: Fact, wanted: Fact, outer: Fact) {
        let (filled, observes) = (self.facts.named(Name::filled(value)), self.facts.fresh());
        self.facts.both_imply(stays, wanted, filled);
        self.facts.both_imply(stays, observes, filled);
        self.facts.implies(observes, outer);
        self.expr(value, filled, observes);
    }

    fn call(&mut self, expr: &Expr, id: FunctionId, args: &[Expr], used: Fact, outer: Fact) {
        let (callee, evaluated) = (&self.api[id], self.own(expr, used, outer));
        if callee.kind == FunctionKind::Extern {
            // One that gives nothing back matters only if it may observe what it is given.
            let is_external =
                |arg: &Expr| is_memory(self.api, arg.ty) && !self.memory.is_internal(arg);
            let observes = callee.result == TypeId::VOID && args.iter().any(is_external);
            if observes || crate::analyze::is_live_effect(callee) {
                self.changes(self.observes, evaluated);
            }
            for arg in args {
                self.parts(arg.ty, true, evaluated);
                self.slot(arg, evaluated, TRUE, outer);
            }
            return;
        }
        let [matters, aborts] =
            [Name::Matters(id), Name::Aborts(id)].map(|it| self.facts.named(it));
        self.changes(matters, evaluated);
        self.facts.both_imply(aborts, self.guards, evaluated);
        self.needs(aborts, Name::Aborts(self.function));
        self.needs(evaluated, Name::Runs(id));
        self.needs(used, Name::Result(id));
        for (index, arg) in args.iter().enumerate() {
            let param = self.facts.named(Name::Param(id, index));
            self.slot(arg, evaluated, param, outer);
        }
    }

    fn load(&mut self, memory: &Expr, used: Fact, evaluated: Fact) {
        if self.is_observable(memory) {
            self.changes(self.observes, evaluated);
        }
        if !self.is_application(memory) {
            self.needs(used, Name::Elements);
        }
    }

    /// Whether recording depends on a body to learn of `memory`, as it does not where a pointer's
    /// annotations say all.
    fn is_observable(&self, memory: &Expr) -> bool {
        let mut pointer = memory;
        while let ExprKind::Slice { object, .. } | ExprKind::Cast(object) = &pointer.kind {
            pointer = object;
        }
        let decl = match pointer.kind {
            ExprKind::Param(at) if self.api[self.function].kind == FunctionKind::Command => {
                self.api[self.function].params.get(at).map(|param| &param.decl)
            }
            ExprKind::Field { class, index, .. } => Some(&self.api[class].fields[index].decl),
            _ => None,
        };
        !self.memory.is_internal(memory) && !decl.is_some_and(|it| it.annotations.measure_pointer())
    }

    /// Whether `memory` is surely not the model's own.
    fn is_application(&self, memory: &Expr) -> bool {
        match &memory.kind {
            _ if self.memory.is_internal(memory) => false,
            _ if matches!(self.api.shape(memory.ty), Type::Pointer { .. }) => true,
            ExprKind::Slice { object, .. } | ExprKind::Cast(object) => self.is_application(object),
            ExprKind::Local(local) => self.is_application[local.index()],
            _ => false,
        }
    }

    fn contents(&mut self, object: &Expr, used: Fact) {
        if matches!(self.api.shape(object.ty), Type::Map { .. } | Type::Reference(_)) {
            self.needs(used, Name::Contents(self.api.underlying(object.ty)));
        }
    }

    /// Needs every part of a value of `ty` and, if `is_deep`, all that it refers to.
    fn parts(&mut self, ty: TypeId, is_deep: bool, used: Fact) {
        let api = self.api;
        let mut pending = vec![(used, api.underlying(ty))];
        while let Some((cause, ty)) = pending.pop() {
            let (follows_parts, contents) = match api[ty] {
                Type::Builtin(_) | Type::Enum(_) | Type::Pointer { .. } | Type::Callback(_) => {
                    continue;
                }
                // An empty map equals null.
                Type::Map { .. } => (is_deep, Some(Name::Contents(ty))),
                Type::Reference(_) => (is_deep, is_deep.then_some(Name::Contents(ty))),
                Type::Slice(_) => (is_deep, is_deep.then_some(Name::Elements)),
                _ => (true, None),
            };
            let is_known = self.facts.find(Name::Parts(ty, is_deep)).is_some();
            let all = self.facts.named(Name::Parts(ty, is_deep));
            self.facts.implies(cause, all);
            if is_known {
                continue;
            }
            contents.into_iter().for_each(|contents| self.needs(all, contents));
            if let Type::Class(id) = api[ty] {
                (0..api[id].fields.len()).for_each(|index| self.needs(all, Name::Field(id, index)));
            }
            let parts = type_parts(api, ty).into_iter().filter(|_| follows_parts);
            pending.extend(parts.map(|part| (all, api.underlying(part))));
        }
    }
}

/// The variable, entry, element or object that holds `target`, and the innermost field on the way.
pub fn root<'e>(api: &Api, mut target: &'e Expr) -> (&'e Expr, Option<Name>) {
    let mut field = None;
    loop {
        target = match &target.kind {
            ExprKind::Field { object, class, index } => {
                field.get_or_insert(Name::Field(*class, *index));
                object
            }
            ExprKind::Payload { object, .. }
            | ExprKind::Index { container: Container::Array, object, .. } => object,
            ExprKind::Deref(object) if matches!(api.shape(object.ty), Type::Optional(_)) => object,
            _ => return (target, field),
        };
    }
}
