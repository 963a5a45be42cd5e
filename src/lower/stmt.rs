//! Statements.

use super::body::{Body, Exit, Site};
use super::code::{Code, Rank, braced, list};
use crate::model::{Block, Expr, ExprKind, LocalId, Stmt, StmtKind, TypeId};

/// The text of a statement that has blocks.
pub struct Branching {
    pub text: String,
    /// Whether every way through it leaves the enclosing block.
    pub diverges: bool,
}

/// The two parts of a loop that depend on its body.
struct Round {
    /// What stands between `for` and `in`.
    pattern: String,
    body: String,
}

impl<'a> Body<'a> {
    /// Emits `stmts`, and says whether every way through them leaves the enclosing block.
    pub fn statements(&mut self, stmts: &'a [Stmt]) -> bool {
        let mut diverges = false;
        for stmt in stmts {
            self.expect_reachable(!diverges);
            diverges |= self.statement(stmt);
        }
        diverges
    }

    /// Emits the `stmts` that end a function or an expanded call, with its result of type `ty`.
    pub fn statements_to_end(&mut self, stmts: &'a [Stmt], ty: TypeId) {
        let (stmts, last) = match stmts {
            [rest @ .., last @ Stmt { kind: StmtKind::Return(value), .. }] => {
                (rest, Some((last, value)))
            }
            _ => (stmts, None),
        };
        let diverges = self.statements(stmts);
        let value = match last {
            Some((last, value)) => {
                self.expect_reachable(!diverges);
                self.enter_statement(last);
                value.as_ref().map(|value| self.value(value).typed())
            }
            None if diverges => return,
            None => (ty != TypeId::VOID).then(|| self.zero(ty).typed()),
        };
        match (&self.exit, value) {
            (Exit::Function, value) => {
                self.emit(format!("Ok({})", value.as_deref().unwrap_or("()")))
            }
            (_, Some(value)) => self.emit(value),
            (_, None) => {}
        }
    }

    /// Code that the description itself makes unreachable is for its lints to report, not rustc's.
    pub fn expect_reachable(&mut self, is_reachable: bool) {
        if !is_reachable {
            self.allowed.extend(["unreachable_code", "unused_mut", "unused_variables"]);
        }
    }

    pub fn enter_statement(&mut self, stmt: &Stmt) {
        self.site = Site { span: stmt.span, inlined_at: stmt.inlined_at };
        self.moves.start_statement();
    }

    fn statement(&mut self, stmt: &'a Stmt) -> bool {
        self.enter_statement(stmt);
        let (text, diverges) = match &stmt.kind {
            StmtKind::Let { local, value } => (self.declaration(*local, value), false),
            StmtKind::Assign { target, op, value } => {
                self.assign(target, *op, value);
                return false;
            }
            StmtKind::Call(Expr { kind: ExprKind::Inlined { callee, body }, .. }) => {
                (self.inlined(*callee, body, TypeId::VOID), false)
            }
            StmtKind::If { condition, then, otherwise } => {
                let condition = self.value(condition);
                let Branching { text, diverges } = self.branch(condition, then, otherwise.as_ref());
                (text, diverges)
            }
            StmtKind::Switch(switch) => return self.switch_statement(switch),
            StmtKind::ForRange { local, start, end, body } => {
                (self.for_range(*local, start, end, body), false)
            }
            StmtKind::ForSlice { element, slice, body } => {
                (self.for_slice(*element, slice, body), false)
            }
            StmtKind::ForMap { index, key, value, map, body } => {
                (self.for_map([*index, *key, *value], map, body), false)
            }
            StmtKind::While { condition, body } => (self.while_loop(condition, body), false),
            StmtKind::Break => ("break;".to_owned(), true),
            StmtKind::Continue => ("continue;".to_owned(), true),
            StmtKind::Return(value) => (self.leave(value.as_ref()), true),
            StmtKind::Fence { .. } => return false,
            _ => (self.action(stmt).text + ";", false),
        };
        self.emit(text);
        diverges
    }

    pub fn declaration(&mut self, local: LocalId, value: &'a Expr) -> String {
        if let ExprKind::Inlined { callee, body } = &value.kind {
            let block = self.inlined(*callee, body, value.ty);
            return format!(
                "let {}: {} = {block};",
                self.declare(local),
                self.program.types[value.ty].name
            );
        }
        let ty = self.function.map_or(value.ty, |(_, function)| function.locals[local].ty);
        let code = self.expr(value);
        let code = self.coerce(code, value.ty, ty);
        format!("let {} = {};", self.declare(local), code.text)
    }

    fn leave(&mut self, value: Option<&'a Expr>) -> String {
        let value = value.map(|value| self.value(value).typed());
        if let Exit::Block(label) | Exit::FirstHalf(label) = &self.exit {
            self.left.insert(label.clone());
        }
        match (&self.exit, value) {
            (Exit::Function, value) => format!("return Ok({});", value.as_deref().unwrap_or("()")),
            (Exit::Block(label), Some(value)) => format!("break '{label} {value};"),
            (Exit::Block(label), None) => format!("break '{label};"),
            (Exit::FirstHalf(label), _) => format!("break '{label} None;"),
        }
    }

    fn branch(
        &mut self,
        condition: Code,
        then: &'a Block,
        otherwise: Option<&'a Block>,
    ) -> Branching {
        let (then, then_diverges) = self.scope(|this| this.statements(&then.stmts));
        let text = format!("if {} {}", condition.text, braced(&then));
        let Some(otherwise) = otherwise else { return Branching { text, diverges: false } };
        let (lines, diverges) = self.scope(|this| this.statements(&otherwise.stmts));
        let is_chain = matches!(otherwise.stmts[..], [Stmt { kind: StmtKind::If { .. }, .. }]);
        let rest = if is_chain && lines.len() == 1 { lines.concat() } else { braced(&lines) };
        // An empty block would put two statements' marks on one line.
        let text = text.strip_suffix("{}").map(|head| format!("{head}{{\n}}")).unwrap_or(text);
        Branching { text: [text, rest].join(" else "), diverges: then_diverges && diverges }
    }

    /// A loop's body, which counts a step and then runs `start`.
    fn round(&mut self, body: &'a Block, start: impl FnOnce(&mut Self) -> String) -> Round {
        self.moves.loops += 1;
        let (lines, pattern) = self.scope(|this| {
            let step = Code::atom(this.cx()).method("step", &[]);
            let step = this.attempt(step, this.site);
            this.emit(step.text + ";");
            let pattern = start(this);
            this.statements(&body.stmts);
            pattern
        });
        self.moves.loops -= 1;
        Round { pattern, body: braced(&lines) }
    }

    fn for_range(
        &mut self,
        local: LocalId,
        start: &'a Expr,
        end: &'a Expr,
        body: &'a Block,
    ) -> String {
        let (first, last) = self.pair(start, end);
        let [first, last] =
            [first, last].map(|bound| self.peel_scalar(bound, start.ty).dereferenced());
        let first = if last.inferred.is_none() && first.rank == Rank::Atom {
            first.typed()
        } else {
            first.at_least(Rank::BitOr)
        };
        let mut range = format!("{first}..{}", last.at_least(Rank::BitOr));
        let wrapped = self.wrap_scalar(Code::atom("it".into()), start.ty).text;
        if wrapped != "it" {
            range = format!("({range}).map(|it| {wrapped})");
        }
        let Round { pattern, body } = self.round(body, |this| this.declare(local));
        format!("for {pattern} in {range} {body}")
    }

    fn for_slice(&mut self, element: LocalId, slice: &'a Expr, body: &'a Block) -> String {
        let elements = self.expr(slice);
        let elements = self.temporary(elements, slice.ty, "elements");
        let elements = self.peel(elements, slice.ty);
        let Round { pattern: index, body } = self.round(body, |this| {
            let index = this.fresh_name("index");
            let value = elements.clone().method("get", &[index.clone(), this.cx()]);
            let (value, pattern) = (this.attempt(value, slice), this.declare(element));
            this.emit(format!("let {pattern} = {};", value.text));
            index
        });
        format!("for {index} in 0..{}.len() {body}", elements.text)
    }

    fn for_map(&mut self, locals: [LocalId; 3], map: &'a Expr, body: &'a Block) -> String {
        let entries = self.bare(map).method("entries", &[]).text;
        let counts = self.local_name(locals[0]) != "_";
        let Round { pattern, body } = self.round(body, |this| {
            let [index, key, value] = locals.map(|local| this.declare(local));
            if counts {
                format!("({index}, ({key}, {value}))")
            } else {
                format!("({key}, {value})")
            }
        });
        if counts {
            format!("for {pattern} in (0_i32..).zip({entries}) {body}")
        } else {
            format!("for {pattern} in {entries} {body}")
        }
    }

    fn while_loop(&mut self, condition: &'a Expr, body: &'a Block) -> String {
        self.moves.loops += 1;
        let condition = self.enclosed(|this| this.value(condition)).text;
        self.moves.loops -= 1;
        if condition == "true" {
            self.allowed.insert("while_true");
        }
        format!("while {condition} {}", self.round(body, |_| String::new()).body)
    }

    /// A statement that is one call.
    fn action(&mut self, stmt: &'a Stmt) -> Code {
        let call = match &stmt.kind {
            StmtKind::Call(call) => return self.expr(call),
            StmtKind::Clear(map) => return self.bare(map).method("clear", &[]),
            StmtKind::Delete { map, key } => {
                let (entries, key) = self.pair(map, key);
                return self.peel(entries, map.ty).method("remove", &[key.borrowed()]);
            }
            StmtKind::Print(values) => {
                let json = |value| format!("rt::JsonWriter::value({})", Code::borrowed(value));
                let values: Vec<_> = values
                    .iter()
                    .map(|value| Code { inferred: None, ..self.settled(value) })
                    .map(json)
                    .collect();
                return Code::atom(self.cx()).method("print", &[format!("&[{}]", list(&values))]);
            }
            StmtKind::Assert(condition) => Code::call("rt::check", &[self.value(condition).text]),
            StmtKind::Read(slice) => self.bare(slice).method("read", &[self.cx()]),
            StmtKind::Write(slice) => self.bare(slice).method("write", &[self.cx()]),
            StmtKind::Copy { target, source, .. } => {
                let (to, from) = self.pair(target, source);
                let from = self.peel(from, source.ty).borrowed();
                self.peel(to, target.ty).method("copy_from", &[from, self.cx()])
            }
            _ => Code::call("rt::abort", &[]),
        };
        self.attempt(call, self.site)
    }
}
