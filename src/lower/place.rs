//! Reading and changing fields, payloads and elements.
//!
//! A place is a root and a path into its value. A root that is shared is reached through a closure,
//! so no borrow outlives its expression; and a closure that changes one touches nothing else.

use super::body::{Body, IT, Site};
use super::code::{Code, Form, Rank};
use crate::model::{AssignOp, BinaryOp, Constant, Container, Expr, ExprKind, Type, TypeId};

/// What a place lies in.
#[derive(Clone)]
enum Root {
    Variable,
    Reference(Code),
    Entry { map: Code, key: Code, key_ty: TypeId },
    Element { memory: Code, index: Code },
}

/// A place that is about to be changed.
#[derive(Clone)]
struct Target {
    root: Root,
    site: Site,
    /// The place, from the variable or from [`IT`].
    path: Code,
    may_fail: bool,
}

fn it() -> Code {
    Code::atom(IT.to_owned()).with_form(Form::Borrowed)
}

impl<'a> Body<'a> {
    /// Separates `expr` into its root and the steps from there, in order.
    fn split(&self, expr: &'a Expr) -> (&'a Expr, Vec<&'a Expr>) {
        let (mut root, mut steps) = (expr, Vec::new());
        loop {
            let object = match &root.kind {
                ExprKind::Field { object, .. }
                | ExprKind::Payload { object, .. }
                | ExprKind::Index { container: Container::Array, object, .. } => object,
                ExprKind::Deref(object)
                    if matches!(self.api.shape(object.ty), Type::Optional(_)) =>
                {
                    object
                }
                _ => break,
            };
            steps.push(root);
            root = object;
        }
        steps.reverse();
        (root, steps)
    }

    /// Lowers the operands of a root. With `is_early` they are evaluated at once.
    fn root(&mut self, root: &'a Expr, is_early: bool, inserts: bool) -> Root {
        let (object, index) = match &root.kind {
            ExprKind::Deref(object) => (&**object, None),
            ExprKind::Index { object, index, .. } => (&**object, Some(&**index)),
            _ => return Root::Variable,
        };
        let is_early = is_early || index.is_some_and(|index| self.has_effects(index));
        let shape = self.api.shape(object.ty);
        let holder = match (shape, &self.split(object).0.kind) {
            // Otherwise `M[a][b] = 1` would change the zero of a missing `M[a]`, and be lost.
            (Type::Map { .. }, ExprKind::Index { container: Container::Map, .. }) if inserts => {
                let outer = self.target(object, is_early);
                self.fetch(outer, object.ty)
            }
            _ => self.expr(object),
        };
        let holder = if is_early { self.settle(holder, object.ty, "object") } else { holder };
        let holder = self.peel(holder, object.ty);
        let index =
            index.map(|index| if is_early { self.settled(index) } else { self.expr(index) });
        match (shape, index) {
            (Type::Reference(_), _) => Root::Reference(holder),
            (Type::Map { key: key_ty, .. }, Some(key)) => Root::Entry { map: holder, key, key_ty },
            (_, index) => {
                let index = index.unwrap_or_else(|| self.zero(TypeId::U64)).dereferenced();
                Root::Element { memory: holder, index }
            }
        }
    }

    /// For an array's element, the checked index. With `is_early` it is evaluated at once.
    fn array_index(&mut self, step: &'a Expr, is_early: bool) -> Option<String> {
        let ExprKind::Index { object, index, .. } = &step.kind else { return None };
        let Type::Array { len, .. } = self.api.shape(object.ty) else { return None };
        if let Some(Constant::Int(known)) = self.api.constant(index)
            && (0..len.into()).contains(&known)
        {
            return Some(known.to_string());
        }
        let checked = Code::call("rt::index", &[self.value(index).typed(), len.to_string()]);
        let checked = self.attempt(checked, step);
        Some(if is_early { self.temporary(checked, TypeId::U64, "index") } else { checked }.text)
    }

    /// Follows `steps` from `code`. `indices` has those that were evaluated beforehand.
    fn follow(
        &mut self,
        mut code: Code,
        steps: &[&'a Expr],
        indices: Vec<Option<String>>,
        changes: bool,
    ) -> Code {
        let symbols = &self.program.symbols;
        let mut indices = indices.into_iter();
        for &step in steps {
            let index = indices.next().unwrap_or_else(|| self.array_index(step, false));
            let (object, accessor) = match &step.kind {
                ExprKind::Field { object, class, index } => {
                    let field = symbols.member(self.api[*class].ty, *index);
                    code = self.peel(code, object.ty).member(field);
                    continue;
                }
                ExprKind::Index { object, .. } => {
                    let array = self.peel(code, object.ty).at_least(Rank::Atom);
                    let element = format!("{array}[{}]", index.unwrap_or_default());
                    code = Code::atom(element).with_form(Form::Place);
                    continue;
                }
                ExprKind::Payload { object, union, index } => {
                    let accessors = symbols.accessors(self.api[*union].ty, *index);
                    (object, accessors[usize::from(changes)].as_str())
                }
                ExprKind::Deref(object) => (object, if changes { "some_mut" } else { "some" }),
                _ => continue,
            };
            code = self.attempt(self.peel(code, object.ty).method(accessor, &[]), step);
            code = code.with_form(Form::Borrowed);
        }
        code
    }

    /// The value of a field, payload or element. With `observes`, memory is read as a `?` does.
    pub fn read(&mut self, expr: &'a Expr, observes: bool) -> Code {
        let (root_expr, steps) = self.split(expr);
        let is_early = steps.iter().any(|step| match &step.kind {
            ExprKind::Index { index, .. } => self.has_effects(index),
            _ => false,
        });
        let root = self.root(root_expr, is_early, false);
        let start = match &root {
            Root::Variable if is_early && !matches!(root_expr.kind, ExprKind::Global(_)) => {
                self.settled(root_expr)
            }
            Root::Variable => self.expr(root_expr),
            Root::Element { memory, index } => {
                let method = if observes { "observe" } else { "get" };
                let load = memory.clone().method(method, &[index.clone().typed(), self.cx()]);
                self.attempt(load, root_expr)
            }
            Root::Entry { map, key, .. } if steps.is_empty() => {
                return map.clone().method("get", &[key.clone().borrowed()]);
            }
            Root::Reference(_) | Root::Entry { .. } => it(),
        };
        let early = steps.iter().filter(|_| is_early);
        let indices = early.map(|step| self.array_index(step, true)).collect();
        let failures = self.failures;
        let path = self.follow(start, &steps, indices, false);
        if matches!(root, Root::Variable | Root::Element { .. }) {
            return path;
        }
        let (may_fail, value) = (self.failures > failures, self.owned(path, expr.ty).text);
        let value = if may_fail { format!("rt::ok({value})") } else { value };
        self.enter(root, "with", value, may_fail, root_expr.into())
    }

    /// Runs `work`, which mentions [`IT`], on the value of `root`.
    fn enter(
        &mut self,
        root: Root,
        method: &str,
        work: String,
        may_fail: bool,
        site: Site,
    ) -> Code {
        let closure = || format!("|{IT}| {work}");
        let call = match root {
            Root::Variable => return Code::atom(work),
            Root::Reference(cell) => self.attempt(cell.method(method, &[closure()]), site),
            Root::Entry { map, key, .. } => map.method(method, &[key.borrowed(), closure()]),
            Root::Element { memory, index } => {
                let call = memory.method(method, &[index.typed(), closure(), self.cx()]);
                self.attempt(call, site)
            }
        };
        if may_fail { Code::atom(call.text + "?") } else { call }
    }

    fn target(&mut self, expr: &'a Expr, is_early: bool) -> Target {
        let (root_expr, steps) = self.split(expr);
        let root = self.root(root_expr, is_early || self.has_effects(expr), true);
        let start = match (&root, &root_expr.kind) {
            (Root::Variable, ExprKind::Global(_)) => self.expr(root_expr),
            (Root::Variable, ExprKind::Param(index)) => self.place_mut(self.params[*index]),
            (Root::Variable, ExprKind::Local(local)) => self.place_mut(self.locals[local]),
            // Part of a value that nothing else can see.
            (Root::Variable, _) => {
                let (value, var) = (self.value(root_expr), self.fresh("value"));
                self.emit(format!("let {} = {};", self.pattern(var), value.text));
                self.place_mut(var)
            }
            _ => it(),
        };
        let indices = steps.iter().map(|step| self.array_index(step, true)).collect();
        let failures = self.failures;
        let path = self.follow(start, &steps, indices, true);
        let may_fail = self.failures > failures && !matches!(root, Root::Variable);
        Target { root, site: root_expr.into(), path, may_fail }
    }

    /// The present value of `target`, with its map entry inserted.
    fn fetch(&mut self, target: Target, ty: TypeId) -> Code {
        let value = self.owned(target.path, ty);
        if matches!(target.root, Root::Variable) {
            return value.settled(false);
        }
        let value = if target.may_fail { format!("rt::ok({})", value.text) } else { value.text };
        self.enter(target.root, "update", value, target.may_fail, target.site)
    }

    pub fn assign(&mut self, place: &'a Expr, op: AssignOp, value: &'a Expr) {
        if matches!(place.kind, ExprKind::Ignore) {
            let value = self.expr(value);
            return self.emit(format!("_ = {};", value.text));
        }
        let op = match op {
            AssignOp::Set => None,
            AssignOp::Add => Some(BinaryOp::Add),
            AssignOp::Sub => Some(BinaryOp::Sub),
        };
        // Joining strings needs the context, and a call may change the old value.
        let reads_first = op.is_some()
            && (self.has_effects(value) || self.api.underlying(place.ty) == TypeId::STRING);
        let target = self.target(place, reads_first || self.has_effects(value));
        let is_whole = target.path.text == IT && !matches!(target.root, Root::Reference(_));
        let (is_direct, name) = (matches!(target.root, Root::Variable), self.describe(place));

        let new = match op {
            Some(op) if !reads_first => {
                let operand = if is_direct { self.expr(value) } else { self.settled(value) };
                let new = self.arithmetic(
                    op,
                    (target.path.clone(), place.ty),
                    (operand, value),
                    self.site,
                );
                return self.store(target, new);
            }
            Some(op) => {
                let old = self.fetch(target.clone(), place.ty);
                let old = self.settle(old, place.ty, "old");
                let operand = self.settled(value);
                self.arithmetic(op, (old, place.ty), (operand, value), self.site)
            }
            // The place holds a call, so it is found once, for the `?` and for its store.
            None if let (Root::Element { memory, index }, ExprKind::Unknown(_)) =
                (&target.root, &value.kind)
                && is_whole
                && self.has_effects(place) =>
            {
                let load = memory.clone().method("observe", &[index.clone().typed(), self.cx()]);
                self.attempt(load, value)
            }
            None => {
                let mut code = self.expr(value);
                if self.has_effects(value) && !is_direct {
                    code = self.settle(code, value.ty, name);
                }
                self.coerce(code, value.ty, place.ty)
            }
        };
        let statement = match target.root {
            Root::Entry { map, key, key_ty } if is_whole => {
                map.method("insert", &[self.owned(key, key_ty).typed(), new.typed()])
            }
            Root::Element { memory, index } if is_whole => {
                let store = memory.method("set", &[index.typed(), new.typed(), self.cx()]);
                self.attempt(store, target.site)
            }
            _ => {
                let new = if is_direct { new } else { self.settle(new, place.ty, name) };
                return self.store(target, new);
            }
        };
        self.emit(statement.text + ";");
    }

    fn store(&mut self, target: Target, value: Code) {
        let mut work = format!("{} = {}", target.path.dereferenced().text, value.typed());
        if target.may_fail {
            work = format!("{{\n{work};\nrt::ok(())\n}}");
        }
        let statement = self.enter(target.root, "update", work, target.may_fail, target.site);
        self.emit(statement.text + ";");
    }
}
