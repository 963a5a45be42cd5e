//! Reporting, and the messages that several constructs share.

use rustc_hash::FxHashSet;

use super::Resolver;
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::model::{Expr, ExprKind, Mention, Target, TypeId};
use crate::source::Span;
use crate::syntax::{ast, is_name_char};

/// Each suggestion looks at every name, so only the first errors get one.
const MAX_SUGGESTIONS: u32 = 100;

pub fn damaged_words<'a>(files: &[ast::File<'a>]) -> FxHashSet<&'a str> {
    let texts =
        files.iter().flat_map(|file| file.damaged.iter().map(|span| &file.text[span.range()]));
    texts.flat_map(|text| text.split(|character| !is_name_char(character))).collect()
}

/// Stands for an expression whose error is already reported.
pub fn error_expr(span: Span) -> Expr {
    Expr::new(ExprKind::Error, TypeId::ERROR, span)
}

/// "1 argument", "2 arguments"
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Resolver<'_> {
    pub(super) fn report(&mut self, mut diagnostic: Diagnostic) {
        if let Some(span) = self.frame.define_use {
            diagnostic = diagnostic.label(span, "the define is used here");
        }
        self.errors += usize::from(diagnostic.is_error());
        let diagnostic = self.with_instantiation(diagnostic);
        self.diagnostics.push(diagnostic);
    }

    /// Reports an error and gives the expression that stands for it.
    pub(super) fn fail(&mut self, diagnostic: Diagnostic) -> Expr {
        let span = diagnostic.span;
        self.report(diagnostic);
        error_expr(span)
    }

    /// Reports a limit, the first time that it is passed.
    pub(super) fn limit(&mut self, span: Span, message: String) {
        if self.limits_reported.insert(message.clone()) {
            self.report(Diagnostic::error(Code::LIMIT, span, message));
        } else {
            self.errors += 1;
        }
    }

    pub(super) fn duplicate(&mut self, name: &ast::Name<'_>, what: &str, first: Span) {
        let error = Diagnostic::error(
            Code::DUPLICATE,
            name.span,
            format!("`{}` is already {what}", name.text),
        );
        self.report(error.primary("repeated here").label(first, "first here"));
    }

    pub(super) fn cycle(&mut self, name: &str, span: Span, verb: &str) {
        let error = Diagnostic::error(Code::CYCLE, span, format!("`{name}` {verb} itself"));
        self.report(error.primary("this closes the cycle"));
    }

    /// Reports a name that was not found, unless an earlier error may be what hides it.
    pub(super) fn not_found(
        &mut self,
        name: &str,
        error: Diagnostic,
        candidates: impl FnOnce(&Self) -> Vec<&str>,
    ) {
        if self.modules[self.frame.module].is_incomplete || self.damaged_words.contains(name) {
            self.errors += 1;
            return;
        }
        self.suggestions_made += 1;
        let similar =
            (self.suggestions_made <= MAX_SUGGESTIONS && error.help.is_none()).then(|| {
                closest(name, candidates(self)).map(|similar| format!("did you mean `{similar}`?"))
            });
        self.report(error.maybe_help(similar.flatten()));
    }

    /// Whether a syntax error kept some of the text in `span` out of the tree.
    pub(super) fn has_damage(&self, span: Span) -> bool {
        let damaged = &self.files[span.file.index()].damaged;
        damaged
            .get(damaged.partition_point(|damage| damage.start < span.start))
            .is_some_and(|&next| span.contains(next))
    }

    pub(super) fn mention(&mut self, span: Span, target: Target) {
        if let Some(mentions) = &mut self.mentions {
            mentions.push(Mention { span, target });
        }
    }

    /// A type as messages show it.
    pub(super) fn show(&self, ty: TypeId) -> String {
        format!("`{}`", self.api.types.spelling(ty))
    }

    pub(super) fn is_error(&self, ty: TypeId) -> bool {
        self.api.underlying(ty) == TypeId::ERROR
    }

    /// Reports that `operand` has a type that the construct cannot take.
    pub(super) fn bad_operand(&mut self, operand: &Expr, message: &str) -> Expr {
        if operand.ty == TypeId::ERROR {
            return error_expr(operand.span);
        }
        if operand.ty == TypeId::ANY && self.unknown_in(operand).is_some() {
            return self.not_yet_typed(operand);
        }
        let found = self.show(operand.ty);
        let underlying = self.api.underlying(operand.ty);
        let mut error =
            Diagnostic::error(Code::BAD_OPERAND, operand.span, format!("{message}, not {found}"));
        if underlying != operand.ty {
            error = error.note(format!(
                "{found} is a pseudonym of {}, which only `as!` converts",
                self.show(underlying)
            ));
        }
        self.fail(error.primary(format!("this is {found}")))
    }
}
