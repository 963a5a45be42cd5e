//! Expressions: the dispatch, calls, and the builtins.

use super::body::Body;
use super::code::{Code, Rank, list};
use super::moves;
use super::types::{is_dynamic, scalar_name};
use crate::model::{ClassId, Expr, ExprKind, FunctionId, FunctionKind, Type, TypeId};
use crate::rust::text::string_literal;

impl<'a> Body<'a> {
    /// Lowers `expr`, emitting first whatever must run before it.
    pub fn expr(&mut self, expr: &'a Expr) -> Code {
        if let Some(code) = self.literal(expr) {
            return code;
        }
        let symbols = &self.program.symbols;
        match &expr.kind {
            ExprKind::Local(local) => match self.locals.get(local) {
                Some(&var) => self.place(var),
                // The place of a `?` mentions it, before anything can say what it holds.
                None => self.fail("Unobserved", expr.ty, expr),
            },
            ExprKind::Param(index) => self.place(self.params[*index]),
            ExprKind::Global(id) => {
                self.place(self.around.state).member(symbols.global(*id)).settled(false)
            }
            ExprKind::Thread => Code::atom(self.cx()).member("thread"),
            ExprKind::Result => match self.around.result {
                Some(var) => self.place(var),
                None => self.fail("Unobserved", expr.ty, expr),
            },
            ExprKind::Unknown(id) => self.unknown(*id, expr),
            ExprKind::Define { value, .. } => self.expr(value),
            ExprKind::Unary { op, operand } => self.unary(*op, operand),
            ExprKind::Binary { op, left, right } => self.binary(*op, left, right, expr),
            ExprKind::Contains { item, container } => self.contains(item, container, expr),
            ExprKind::Deref(_)
            | ExprKind::Field { .. }
            | ExprKind::Payload { .. }
            | ExprKind::Index { .. } => self.read(expr, false),
            ExprKind::Slice { object, start, end } => {
                self.slice(object, start.as_deref(), end.as_deref(), expr)
            }
            ExprKind::Cast(value) => {
                let code = self.expr(value);
                self.convert(code, value.ty, expr.ty, expr.into())
            }
            ExprKind::Call { function, args } => self.call(*function, args, expr),
            ExprKind::Inlined { callee, body } => {
                let block = self.inlined(*callee, body, expr.ty);
                let var = self.fresh(&self.api[*callee].decl.name);
                let ty = &self.program.types[expr.ty].name;
                self.emit(format!("let {}: {ty} = {block};", self.pattern(var)));
                Code::constant(self.name(var))
            }
            ExprKind::Switch(switch) => self.switch_expression(switch, expr),
            ExprKind::Len(operand) => self.len(operand, expr.ty),
            _ => {
                let built = self.construct(expr);
                self.wrap(built, expr.ty)
            }
        }
    }

    /// Lowers `expr` to a value that its user may consume.
    pub fn value(&mut self, expr: &'a Expr) -> Code {
        let code = self.expr(expr);
        self.owned(code, expr.ty)
    }

    /// `code`, of type `from`, as a value for a place of type `to`.
    pub fn coerce(&mut self, code: Code, from: TypeId, to: TypeId) -> Code {
        let code = self.owned(code, from);
        if is_dynamic(self.api, from) || !is_dynamic(self.api, to) {
            return code;
        }
        let boxed = Code::call("rt::Any::new", &[self.type_literal(from), code.text]);
        self.wrap(boxed, to)
    }

    /// The description's spelling of `ty`, as a string literal.
    pub fn type_literal(&self, ty: TypeId) -> String {
        string_literal(&self.api.types.spelling(ty))
    }

    /// Lowers values for places of the given types, from left to right.
    fn arguments(&mut self, args: &[(&'a Expr, TypeId)]) -> Vec<Code> {
        let codes = self.operands(&args.iter().map(|(arg, _)| *arg).collect::<Vec<_>>());
        codes
            .into_iter()
            .zip(args)
            .map(|(code, (arg, ty))| self.coerce(code, arg.ty, *ty))
            .collect()
    }

    fn call(&mut self, id: FunctionId, args: &'a [Expr], call: &'a Expr) -> Code {
        let (callee, program) = (&self.api[id], self.program);
        let args: Vec<_> = args.iter().zip(callee.params.iter().map(|param| param.ty)).collect();
        // An argument's own failure must not pass through the closure below, and name this call.
        let recurses =
            self.function.is_some_and(|(caller, _)| program.calls.is_recursive(caller, id));
        let mut texts = Vec::new();
        for (code, (_, ty)) in self.arguments(&args).into_iter().zip(&args) {
            texts.push(if recurses { self.settle(code, *ty, "argument") } else { code }.typed());
        }
        let (state, externs) = (self.around.state, self.around.externs);
        let (receiver, other) = match callee.kind {
            FunctionKind::Extern => (externs, Some(state)),
            _ => (state, program.calls.reaches_extern(id).then_some(externs)),
        };
        texts.extend(other.map(|var| self.name(var)));
        texts.push(self.cx());
        let mut code = self.place(receiver).method(program.symbols.function(id), &texts);
        if recurses {
            code = Code::call("cx.recurse", &[format!("|cx| {}", code.text)]);
        }
        self.attempt(code, call)
    }

    /// An expression that builds a value, without the newtypes around it.
    fn construct(&mut self, expr: &'a Expr) -> Code {
        let (api, program) = (self.api, self.program);
        let shape = api.underlying(expr.ty);
        match (&expr.kind, api[shape]) {
            (ExprKind::Class { class, fields }, _) => self.class(*class, fields),
            (ExprKind::Union { index, payload, .. }, _) => {
                let payload = payload.as_deref().map(|it| self.value(it));
                let variant = program.symbols.member(shape, *index);
                let path = format!("{}::{variant}", program.types[shape].name);
                payload.unwrap_or_else(|| Code::constant("()".into())).wrapped_in(&path)
            }
            (ExprKind::Array(elements), Type::Array { element, .. }) if !elements.is_empty() => {
                let elements: Vec<_> = elements.iter().map(|value| (value, element)).collect();
                let texts: Vec<_> = self.arguments(&elements).into_iter().map(|c| c.text).collect();
                let array = format!("[{}]", list(&texts));
                if program.types[shape].is_large {
                    return Code::call("rt::LargeArray::from", &[array]);
                }
                Code::atom(array)
            }
            (ExprKind::New(value), _) => Code::call("rt::Ref::new", &[self.value(value).text]),
            (ExprKind::Message(value), _) => {
                Code::call("rt::Any::new", &[self.type_literal(value.ty), self.value(value).text])
            }
            (ExprKind::Make(count), Type::Slice(element)) => {
                let slice = format!("rt::Slice::<{}>", program.types[element].name);
                let length = self.value(count).typed();
                if program.types.is_small(api, element, count) {
                    return Code::call(&format!("{slice}::zeroed"), &[length]);
                }
                let make = Code::call(&format!("{slice}::make"), &[length, self.cx()]);
                self.attempt(make, expr)
            }
            (ExprKind::Clone(slice), _) => {
                let copy = self.bare(slice).method("duplicate", &[self.cx()]);
                self.attempt(copy, expr)
            }
            // An empty array, or a node that the resolver never leaves where a value is due.
            _ => self.zero(shape),
        }
    }

    fn class(&mut self, id: ClassId, given: &'a [(usize, Expr)]) -> Code {
        let (class, program) = (&self.api[id], self.program);
        let mut fields: Vec<_> = given.iter().map(|(index, value)| (*index, value)).collect();
        // A default that needs the state is not part of the zero, so it is evaluated here.
        let mut is_known = program.types[class.ty].constant_defaults.clone();
        given.iter().for_each(|(index, _)| is_known[*index] = true);
        let missing = class.fields.iter().enumerate().filter(|(index, _)| !is_known[*index]);
        fields.extend(missing.filter_map(|(index, field)| Some((index, field.default.as_ref()?))));
        if fields.is_empty() {
            return self.zero(class.ty);
        }

        let args: Vec<_> =
            fields.iter().map(|(at, value)| (*value, class.fields[*at].ty)).collect();
        let values = self.arguments(&args);
        let is_settled = values.iter().all(|value| value.is_settled);
        let names = fields.iter().map(|(index, _)| program.symbols.member(class.ty, *index));
        let mut items: Vec<_> =
            names.zip(values).map(|(name, value)| moves::field(name, &value.typed())).collect();
        let is_partial = fields.len() < class.fields.len();
        items.extend(is_partial.then(|| "..rt::zero()".to_owned()));
        let inside = match list(&items) {
            lines if !lines.starts_with('\n') => format!(" {lines} "),
            lines if is_partial => format!("{}\n", lines.trim_end_matches(",\n")),
            lines => lines,
        };
        Code::new(format!("{} {{{inside}}}", program.types[class.ty].name), Rank::Block)
            .settled(is_settled)
    }

    fn slice(
        &mut self,
        object: &'a Expr,
        start: Option<&'a Expr>,
        end: Option<&'a Expr>,
        slice: &'a Expr,
    ) -> Code {
        let bounds: Vec<_> = start.into_iter().chain(end).collect();
        let is_early = bounds.iter().any(|bound| self.has_effects(bound));
        let code = if is_early { self.settled(object) } else { self.expr(object) };
        let bounds = self.operands(&bounds).into_iter();
        let mut bounds: Vec<_> = bounds.map(|bound| bound.dereferenced().typed()).collect();
        if start.is_none() {
            bounds.insert(0, "0".into());
        }
        let method = if end.is_some() { "slice" } else { "slice_from" };
        let sliced = self.attempt(self.peel(code, object.ty).method(method, &bounds), slice);
        self.wrap(sliced, slice.ty)
    }

    fn len(&mut self, operand: &'a Expr, ty: TypeId) -> Code {
        let length = self.bare(operand).method("len", &[]);
        let name = self.api.scalar(ty).map_or("u64", scalar_name);
        let is_array = matches!(self.api.shape(operand.ty), Type::Array { .. });
        let length = if name == "u64" && !is_array { length } else { length.cast(name) };
        self.wrap_scalar(length, ty)
    }

    fn contains(&mut self, item: &'a Expr, container: &'a Expr, test: &'a Expr) -> Code {
        let (wanted, all) = self.pair(item, container);
        // Rust evaluates the container first, and it may borrow the state that a call needs.
        let wanted =
            if self.has_effects(item) { self.settle(wanted, item.ty, "item") } else { wanted };
        if self.is_bitfield(container.ty) {
            return all.method("intersects", &[wanted.dereferenced().text]);
        }
        let shape = self.api.shape(container.ty);
        if !matches!(shape, Type::Map { .. } | Type::Slice(_)) {
            let (wanted, all) =
                (self.peel_scalar(wanted, item.ty), self.peel_scalar(all, container.ty));
            let common = all.infix("&", Rank::BitAnd, wanted);
            return common.infix("!=", Rank::Comparison, Code::constant("0".into()));
        }
        let all = self.peel(all, container.ty);
        if matches!(shape, Type::Map { .. }) {
            return all.method("contains", &[wanted.borrowed()]);
        }
        let search = all.method("contains", &[wanted.borrowed(), self.cx()]);
        self.attempt(search, test)
    }
}
