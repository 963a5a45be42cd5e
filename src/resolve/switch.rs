//! `switch`, as a statement and as an expression.

use rustc_hash::FxHashMap;

use super::Resolver;
use super::report::error_expr;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{Case, DefineId, Expr, ExprKind, LabelId, Switch, Type, TypeId};
use crate::source::Span;
use crate::syntax::ast;

/// What makes two labels the same. Entries with one value but two names may both be listed.
#[derive(PartialEq, Eq, Hash)]
enum LabelKey {
    Number(i128),
    Text(String),
    Member(usize),
    Label(LabelId),
    Define(DefineId),
}

impl<'a> Resolver<'a> {
    pub(super) fn switch<Syntax: Copy, Arm>(
        &mut self,
        syntax: &'a ast::Switch<'a, Syntax>,
        mut arm: impl FnMut(&mut Self, Syntax) -> Arm,
    ) -> Switch<Arm> {
        let value = self.value(syntax.value, None);
        let mut switch =
            Switch { cases: Vec::with_capacity(syntax.cases.len()), default: None, value };
        let mut seen = FxHashMap::default();
        let mut default = None;
        for case in syntax.cases {
            if let Some(default) = default.take() {
                let error = Diagnostic::error(
                    Code::BAD_SWITCH,
                    case.span,
                    "`default` must be the last arm",
                );
                self.report(
                    error.primary("this arm follows it").label(default, "`default` is here"),
                );
            }
            let annotations = self.case_annotations(case.annotations);
            if case.labels.is_empty() {
                default = Some(case.span);
                switch.default = Some(arm(self, case.arm));
                continue;
            }
            let labels: Vec<_> =
                case.labels.iter().map(|label| self.case_label(label, switch.value.ty)).collect();
            for label in &labels {
                let Some(key) = key(label) else { continue };
                // An annotation may make its arm conditional, and a later one the fallback.
                let first = match case.annotations {
                    [] => seen.insert(key, label.span),
                    _ => seen.get(&key).copied(),
                };
                if let Some(first) = first {
                    let text = self.api.sources.text(label.span).to_owned();
                    self.duplicate(
                        &ast::Name { text: &text, span: label.span },
                        "a label of this switch",
                        first,
                    );
                }
            }
            switch.cases.push(Case {
                annotations,
                labels,
                arm: arm(self, case.arm),
                span: case.span,
            });
        }
        switch
    }

    fn case_label(&mut self, syntax: &'a ast::Expr<'a>, ty: TypeId) -> Expr {
        let span = syntax.span;
        match (self.api.shape(ty), &syntax.kind) {
            // The label may be a variant's name, which means nothing without its union.
            (Type::Error, ast::ExprKind::Name(_)) => error_expr(span),
            (Type::Union(union), &ast::ExprKind::Name(text)) => {
                match self.find_member(self.api[union].ty, &ast::Name { text, span }) {
                    Some(index) => Expr::new(ExprKind::Tag { union, index }, ty, span),
                    None => error_expr(span),
                }
            }
            (Type::Union(_), _) => self.fail(Diagnostic::error(
                Code::BAD_SWITCH,
                span,
                "a switch over a union takes the names of its variants",
            )),
            _ => self.check(syntax, ty),
        }
    }

    pub(super) fn switch_expr(
        &mut self,
        syntax: &'a ast::Switch<'a, &'a ast::Expr<'a>>,
        expected: Option<TypeId>,
        span: Span,
    ) -> Expr {
        let mut first: Option<(TypeId, Span)> = None;
        let switch = self.switch(syntax, |resolver, arm| {
            let arm = resolver.value(arm, expected);
            let (ty, first_span) = *first.get_or_insert((arm.ty, arm.span));
            if arm.ty != ty && arm.ty != TypeId::ERROR && ty != TypeId::ERROR {
                let (wanted, found) = (resolver.show(ty), resolver.show(arm.ty));
                let error = Diagnostic::error(
                    Code::MISMATCH,
                    arm.span,
                    format!("the arms of this switch are {wanted} and {found}"),
                );
                let error = error
                    .primary(format!("this is {found}"))
                    .label(first_span, format!("this is {wanted}"));
                resolver.report(error.note(
                    "all arms must have one type, and an earlier arm does not set it for a \
                     later one",
                ));
            }
            arm
        });
        match first {
            Some((ty, _)) => Expr::new(ExprKind::Switch(Box::new(switch)), ty, span),
            None if self.has_damage(span) => error_expr(span),
            None => self.fail(Diagnostic::error(
                Code::BAD_SWITCH,
                span,
                "a switch that gives a value needs at least one arm",
            )),
        }
    }
}

fn key(label: &Expr) -> Option<LabelKey> {
    Some(match &label.kind {
        ExprKind::Bool(value) => LabelKey::Number((*value).into()),
        ExprKind::Int(value) => LabelKey::Number(*value),
        ExprKind::Float(value) => LabelKey::Number(value.to_bits().into()),
        ExprKind::String(text) => LabelKey::Text(text.clone()),
        ExprKind::Entry { index, .. } | ExprKind::Tag { index, .. } => LabelKey::Member(*index),
        ExprKind::Label(id) => LabelKey::Label(*id),
        ExprKind::Define { define, .. } => LabelKey::Define(*define),
        _ => return None,
    })
}
