//! `switch`, as a `match` where the labels allow it and as a chain of `if`s elsewhere.

use rustc_hash::FxHashSet;

use super::body::{Body, Site};
use super::code::{Code, Form, Rank, braced};
use super::source_map::marked;
use super::stmt::Branching;
use crate::model::{Block, Builtin, Constant, Expr, ExprKind, Switch, Type};

/// A lowered arm.
struct Arm {
    /// Statements, of which the last may be the arm's value.
    lines: Vec<String>,
    /// Whether it is one expression, which needs no braces in a `match`.
    is_bare: bool,
    diverges: bool,
}

impl<'a> Body<'a> {
    /// Whether every label can be a pattern.
    pub fn is_match<A>(&self, switch: &Switch<A>) -> bool {
        switch.labels().all(|label| self.label_value(label).is_some())
    }

    fn label_value(&self, label: &Expr) -> Option<i128> {
        match (&label.kind, self.api.constant(label)) {
            (ExprKind::Tag { index, .. }, _) => Some(*index as i128),
            (_, Some(Constant::Int(value))) => Some(value),
            (_, Some(Constant::Bool(value))) => Some(value.into()),
            _ => None,
        }
    }

    pub fn switch_expression(&mut self, switch: &'a Switch<Expr>, whole: &'a Expr) -> Code {
        self.choose(switch, |this, arm| match arm {
            Some(value) => this.value(value),
            None => this.fail("NoMatchingCase", whole.ty, whole),
        })
    }

    /// The value that `lower` makes of the matching arm, or of `None` if there is none.
    pub fn choose(
        &mut self,
        switch: &'a Switch<Expr>,
        lower: impl Fn(&mut Self, Option<&'a Expr>) -> Code,
    ) -> Code {
        let arm = |this: &mut Self, value: Option<&'a Expr>| {
            let (mut lines, value) = this.scope(|this| lower(this, value));
            let is_bare = lines.is_empty();
            lines.push(value.text);
            Arm { lines, is_bare, diverges: false }
        };
        Code::new(self.switch(switch, arm).text, Rank::Block)
    }

    /// Emits the statement, and says whether every way through it leaves the enclosing block.
    pub fn switch_statement(&mut self, switch: &'a Switch<Block>) -> bool {
        let arm = |this: &mut Self, block: Option<&'a Block>| {
            let (lines, diverges) =
                this.scope(|this| block.is_some_and(|it| this.statements(&it.stmts)));
            Arm { lines, is_bare: false, diverges }
        };
        let Branching { text, diverges } = self.switch(switch, arm);
        self.emit(text);
        diverges
    }

    /// `arm` lowers an arm, or with `None` what happens when none matches.
    fn switch<A>(
        &mut self,
        switch: &'a Switch<A>,
        arm: impl Fn(&mut Self, Option<&'a A>) -> Arm,
    ) -> Branching {
        if !self.is_match(switch) {
            return self.chain(switch, arm);
        }
        let ty = switch.value.ty;
        let value = self.bare(&switch.value).dereferenced().text;
        let (mut seen, mut lines, mut diverges) = (FxHashSet::default(), Vec::new(), true);
        let mut add = |this: &mut Self, pattern: String, body: Option<&'a A>, site: Site| {
            let body = arm(this, body);
            diverges &= body.diverges;
            let body = if body.is_bare { body.lines.concat() + "," } else { braced(&body.lines) };
            lines.push(marked(
                format!("{pattern} => {body}"),
                &this.program.places.mark(site.span, site.inlined_at),
            ));
        };
        for case in &switch.cases {
            // Entries may share a value, and rustc warns of a pattern that cannot be reached.
            let labels = case.labels.iter().filter(|label| seen.insert(self.label_value(label)));
            let patterns: Vec<_> = labels.map(|label| self.label_pattern(label)).collect();
            if !patterns.is_empty() {
                let gap = if patterns.concat().len() > 64 { "\n| " } else { " | " };
                let site = Site { span: case.span, ..self.site };
                add(self, patterns.join(gap), Some(&case.arm), site);
            }
        }
        let count = match (self.api.shape(ty), self.api.scalar(ty)) {
            (Type::Union(id), _) => self.api[id].variants.len(),
            (_, Some(Builtin::Bool)) => 2,
            (_, Some(Builtin::Char | Builtin::U8 | Builtin::S8)) => 1 << 8,
            (_, Some(Builtin::U16 | Builtin::S16)) => 1 << 16,
            _ => usize::MAX,
        };
        if seen.len() < count {
            add(self, "_".to_owned(), switch.default.as_ref(), self.site);
        }
        Branching { text: format!("match {value} {}", braced(&lines)), diverges }
    }

    fn label_pattern(&self, label: &Expr) -> String {
        let label = label.through_defines();
        if let ExprKind::Tag { union, index } = label.kind {
            let (symbols, ty) = (&self.program.symbols, self.api[union].ty);
            return format!("{}::{}(_)", symbols.declared(ty), symbols.member(ty, index));
        }
        let is_wrapped = self.program.types.newtypes(self.api, label.ty).next().is_some();
        let named = self.literal(label).filter(|_| !is_wrapped);
        let code = named.or_else(|| self.folded(label).map(|code| self.peel(code, label.ty)));
        code.map(Code::typed).unwrap_or_default()
    }

    fn chain<A>(
        &mut self,
        switch: &'a Switch<A>,
        arm: impl Fn(&mut Self, Option<&'a A>) -> Arm,
    ) -> Branching {
        let value = self.expr(&switch.value);
        let value = self.temporary(value, switch.value.ty, "subject").with_form(Form::Place);
        let (mut text, mut diverges) = (String::new(), true);
        for case in &switch.cases {
            let tests = case.labels.iter().map(|label| {
                self.enclosed(|this| {
                    let label = this.expr(label);
                    this.equate(value.clone(), "==", label)
                })
            });
            let Some(test) = tests.reduce(|a, b| a.infix("||", Rank::Or, b)) else { continue };
            let body = arm(self, Some(&case.arm));
            diverges &= body.diverges;
            text += &format!("if {} {} else ", test.text, braced(&body.lines));
        }
        let rest = arm(self, switch.default.as_ref());
        match text.strip_suffix(" else ") {
            Some(text) if rest.lines.is_empty() => {
                Branching { text: text.to_owned(), diverges: false }
            }
            _ => {
                Branching { text: text + &braced(&rest.lines), diverges: diverges && rest.diverges }
            }
        }
    }
}
