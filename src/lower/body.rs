//! The state of lowering one function: its variables, and the statements written so far.

use std::collections::BTreeSet;
use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use super::code::{Code, Form, Rank, braced};
use super::layout::lay_out;
use super::moves::Moves;
use super::source_map::marked;
use crate::model::{
    Api, CallSiteId, Expr, ExprKind, Function, FunctionId, LocalId, Node, TypeId, UnknownId,
};
use crate::rust::names::{Case, Names};
use crate::rust::text::string_literal;
use crate::source::Span;

/// Surrounds the number of a variable where it is declared. Whether the declaration needs `mut` or
/// a leading `_` is known only once the whole function is lowered.
const DECLARATION: char = '\u{2}';

/// The parameter of every closure that looks into a reference, a map or an element.
pub const IT: &str = "it";

/// A position in [`Body::variables`].
#[derive(Clone, Copy, Debug)]
pub struct Var(usize);

struct Variable {
    name: String,
    is_used: bool,
    is_changed: bool,
}

/// The variables that a function, or its part after the fence, gets beside its own parameters.
#[derive(Clone, Copy)]
pub struct Surroundings {
    pub state: Var,
    pub externs: Var,
    pub cx: Var,
    /// What the real call returned.
    pub result: Option<Var>,
}

/// How a `return` leaves.
#[derive(Clone)]
pub enum Exit {
    Function,
    /// From an expanded call.
    Block(String),
    /// From an expanded call, before its fence: there is no rest to run.
    FirstHalf(String),
}

/// A node's place in the description.
#[derive(Clone, Copy)]
pub struct Site {
    pub span: Span,
    /// The call that was expanded to bring the node here, if any.
    pub inlined_at: Option<CallSiteId>,
}

impl From<&Expr> for Site {
    fn from(expr: &Expr) -> Self {
        Self { span: expr.span, inlined_at: expr.inlined_at }
    }
}

pub struct Body<'a> {
    pub api: &'a Api,
    pub program: &'a Program<'a>,
    /// `None` for an initial value.
    pub function: Option<(FunctionId, &'a Function)>,
    pub around: Surroundings,
    pub exit: Exit,
    pub params: Vec<Var>,
    /// The locals that have been declared.
    pub locals: FxHashMap<LocalId, Var>,
    /// The `?`s whose places are being lowered.
    pub observing: Vec<UnknownId>,
    /// The rustc lints that the description's own logic would set off.
    pub allowed: BTreeSet<&'static str>,
    /// How many `?` operators have been written.
    pub failures: usize,
    /// The statement being lowered.
    pub site: Site,
    /// The labels that a `break` has named.
    pub left: FxHashSet<String>,
    pub moves: Moves,
    lines: Vec<String>,
    variables: Vec<Variable>,
    names: Names,
    /// The names that the open scopes have claimed.
    claimed: Vec<String>,
}

impl<'a> Body<'a> {
    pub fn new(program: &'a Program<'a>, state: &str, span: Span) -> Self {
        let mut body = Self {
            api: program.api,
            program,
            function: None,
            around: Surroundings { state: Var(0), externs: Var(0), cx: Var(0), result: None },
            exit: Exit::Function,
            params: Vec::new(),
            locals: FxHashMap::default(),
            observing: Vec::new(),
            allowed: BTreeSet::new(),
            failures: 0,
            site: Site { span, inlined_at: None },
            left: FxHashSet::default(),
            moves: Moves::default(),
            lines: Vec::new(),
            variables: Vec::new(),
            names: Names::reserving(["state", "externs", "cx", "result", IT]),
            claimed: Vec::new(),
        };
        body.around = body.surroundings(state, false);
        body
    }

    pub fn surroundings(&mut self, state: &str, has_result: bool) -> Surroundings {
        let [state, externs, cx] = [state, "externs", "cx"].map(|name| self.variable(name.into()));
        Surroundings {
            state,
            externs,
            cx,
            result: has_result.then(|| self.variable("result".into())),
        }
    }

    fn variable(&mut self, name: String) -> Var {
        self.moves.declare();
        self.variables.push(Variable { name, is_used: false, is_changed: false });
        Var(self.variables.len() - 1)
    }

    /// A name that nothing in scope has.
    pub fn fresh_name(&mut self, name: &str) -> String {
        let name = self.names.claim(Case::Snake, name);
        self.claimed.push(name.clone());
        name
    }

    /// A new variable called something like `name`.
    pub fn fresh(&mut self, name: &str) -> Var {
        let name = if name == "_" { name.to_owned() } else { self.fresh_name(name) };
        self.variable(name)
    }

    /// The pattern that declares `var`.
    pub fn pattern(&self, var: Var) -> String {
        format!("{DECLARATION}{}{DECLARATION}", var.0)
    }

    /// The pattern that declares `local`, which is in scope from now on.
    pub fn declare(&mut self, local: LocalId) -> String {
        let var = self.fresh(self.local_name(local));
        self.locals.insert(local, var);
        self.pattern(var)
    }

    pub fn local_name(&self, local: LocalId) -> &'a str {
        self.function.map_or("_", |(_, function)| &function.locals[local].name)
    }

    /// Mentions `var`.
    pub fn name(&mut self, var: Var) -> String {
        self.place(var).text
    }

    /// `var` as a place. No call can change a local, so it is settled.
    pub fn place(&mut self, var: Var) -> Code {
        self.variables[var.0].is_used = true;
        let code = Code::constant(self.variables[var.0].name.clone()).with_form(Form::Place);
        Code { variable: Some(self.moves.mention(var.0)), ..code }
    }

    /// `var` as a place that is about to be changed.
    pub fn place_mut(&mut self, var: Var) -> Code {
        self.variables[var.0].is_changed = true;
        self.allowed.extend(["unused_assignments", "unused_variables"]);
        self.place(var)
    }

    pub fn is_used(&self, var: Var) -> bool {
        self.variables[var.0].is_used
    }

    pub fn cx(&mut self) -> String {
        self.name(self.around.cx)
    }

    /// Appends a statement, which the source map will tie to the current one.
    pub fn emit(&mut self, text: String) {
        self.lines
            .push(marked(text, &self.program.places.mark(self.site.span, self.site.inlined_at)));
    }

    /// Runs `lower` in a scope of its own, and returns the statements that it emitted.
    pub fn scope<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Vec<String>, T) {
        let (outer, claimed, site) = (mem::take(&mut self.lines), self.claimed.len(), self.site);
        let value = lower(self);
        self.claimed.drain(claimed..).for_each(|name| self.names.release(&name));
        self.site = site;
        (mem::replace(&mut self.lines, outer), value)
    }

    /// Lowers an expression that may not be evaluated at all, so that its statements stay with it.
    pub fn enclosed(&mut self, lower: impl FnOnce(&mut Self) -> Code) -> Code {
        let (mut lines, code) = self.scope(lower);
        if lines.is_empty() {
            return code;
        }
        lines.push(code.text);
        Code::new(braced(&lines), Rank::Block)
    }

    /// `code?`, adding the lines of `site` to its error.
    pub fn attempt(&mut self, code: Code, site: impl Into<Site>) -> Code {
        let (site, mut text) = (site.into(), code.at_least(Rank::Atom));
        // A define's value is shared between its uses, so it borrows the statement's expansions.
        for place in self.program.places.chain(site.span, site.inlined_at.or(self.site.inlined_at))
        {
            text = [&text, ".at(", &string_literal(&place), ")"].concat();
        }
        self.failures += 1;
        Code::atom(text + "?")
    }

    /// An expression of type `ty` that fails with the `rt::Fault` called `fault`.
    pub fn fail(&mut self, fault: &str, ty: TypeId, site: impl Into<Site>) -> Code {
        let call = format!("rt::fail::<{}>(rt::Fault::{fault})", self.program.types[ty].name);
        self.attempt(Code::atom(call), site)
    }

    /// `code` as a value of its own, cloned if it must be.
    pub fn owned(&self, code: Code, ty: TypeId) -> Code {
        let is_settled = code.is_settled;
        match code.form {
            Form::Value => code,
            _ if self.program.types[ty].is_copy => code.dereferenced().with_form(Form::Value),
            _ if let Some(variable) = code.variable => {
                Code::atom(variable.cloned(&code.text)).settled(is_settled)
            }
            _ => code.method("clone", &[]).settled(is_settled),
        }
    }

    /// Evaluates `code` now, into a temporary, unless it can safely wait.
    pub fn settle(&mut self, code: Code, ty: TypeId, name: &str) -> Code {
        if code.is_settled { code } else { self.temporary(code, ty, name) }
    }

    pub fn temporary(&mut self, code: Code, ty: TypeId, name: &str) -> Code {
        let (value, var) = (self.owned(code, ty), self.fresh(name));
        self.emit(format!("let {} = {};", self.pattern(var), value.text));
        Code::constant(self.name(var))
    }

    /// Lowers `expr` and evaluates it now.
    pub fn settled(&mut self, expr: &'a Expr) -> Code {
        let code = self.expr(expr);
        self.settle(code, expr.ty, self.describe(expr))
    }

    /// Lowers `exprs` so that they run from left to right, with every call already made.
    pub fn operands(&mut self, exprs: &[&'a Expr]) -> Vec<Code> {
        let early =
            exprs.iter().rposition(|expr| self.has_effects(expr)).map_or(0, |last| last + 1);
        let lower = |(at, expr): (usize, &&'a Expr)| {
            if at < early { self.settled(expr) } else { self.expr(expr) }
        };
        exprs.iter().enumerate().map(lower).collect()
    }

    /// Like [`Body::operands`], for the two operands of an operator. A call in the first may stay
    /// where it is, unless the second has effects.
    pub fn pair(&mut self, first: &'a Expr, second: &'a Expr) -> (Code, Code) {
        if self.has_effects(second) {
            (self.settled(first), self.settled(second))
        } else {
            (self.expr(first), self.expr(second))
        }
    }

    /// Whether lowering `expr` may emit statements, or running it may change the state.
    pub fn has_effects(&self, expr: &Expr) -> bool {
        Node::Expr(expr).any_expr(|expr| match &expr.kind {
            ExprKind::Call { .. } | ExprKind::Inlined { .. } => true,
            ExprKind::Switch(switch) => !self.is_match(switch),
            _ => false,
        })
    }

    /// A name for a temporary that holds `expr`.
    pub fn describe(&self, expr: &Expr) -> &'a str {
        match &expr.kind {
            ExprKind::Call { function, .. } => &self.api[*function].decl.name,
            ExprKind::Global(id) => &self.api[*id].decl.name,
            ExprKind::Field { class, index, .. }
                if self.api[*class].fields[*index].decl.name != "_" =>
            {
                &self.api[*class].fields[*index].decl.name
            }
            _ => "value",
        }
    }

    /// `text` as a file holds it, from `depth` levels in. Its first lines come from `origin`.
    pub fn finish(&self, text: &str, depth: usize, origin: &str) -> String {
        lay_out(&self.spelt_out(&self.moves.resolve(text)), depth, origin)
    }

    /// `text` with each pattern as the use of its variable has decided.
    pub fn spelt_out(&self, text: &str) -> String {
        let mut spelt = String::with_capacity(text.len());
        for (position, piece) in text.split(DECLARATION).enumerate() {
            let number = if position % 2 == 1 { piece.parse::<usize>().ok() } else { None };
            spelt.extend(match number.map(|number| &self.variables[number]) {
                None => ["", piece],
                Some(var) if var.is_changed => ["mut ", &var.name],
                Some(var) if var.is_used || var.name == "_" => ["", &var.name],
                Some(var) => ["_", &var.name],
            });
        }
        spelt
    }
}
