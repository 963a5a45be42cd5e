//! Reporting, and the messages that several constructs share.

use rustc_hash::FxHashSet;

use super::Resolver;
use crate::diagnostic::{Code, Diagnostic, closest};
use crate::limits::REPEATED_BYTES;
use crate::model::{Decl, Expr, ExprKind, Mention, Target, TypeId};
use crate::source::Span;
use crate::syntax::{ast, is_name_char};

/// A suggestion compares the misspelt name with every other. Errors get no more suggestions once
/// this many comparisons have been made.
const MAX_NAMES_COMPARED: usize = 500_000;

/// What a repeated declaration or value counts for besides its text, however short that is.
pub const NODE_BYTES: usize = 64;

/// A word that an error kept from being declared, with the function that it is local to.
pub type LostName<'a> = (&'a str, Option<Span>);

/// The words in text that did not parse. Any of them may have been declared there.
pub fn lost_names<'a>(files: &[ast::File<'a>]) -> FxHashSet<LostName<'a>> {
    let mut lost = FxHashSet::default();
    for file in files.iter().filter(|file| !file.damaged.is_empty()) {
        let functions = file.items.iter().filter_map(|item| match item {
            ast::Item::Function(function) => Some(function.decl.span),
            _ => None,
        });
        let functions: Vec<_> = functions.collect();
        for &damage in &file.damaged {
            let next = functions.get(functions.partition_point(|span| span.end <= damage.start));
            let within = next.copied().filter(|function| function.contains(damage));
            let words = file.text[damage.range()].split(|character| !is_name_char(character));
            lost.extend(words.map(|word| (word, within)));
        }
    }
    lost
}

/// Stands for an expression whose error is already reported.
pub fn error_expr(span: Span) -> Expr {
    Expr::new(ExprKind::Error, TypeId::ERROR, span)
}

/// What a copy of a declaration counts for, in [`Resolver::may_repeat`].
pub fn weight(decl: &Decl) -> usize {
    decl.spans().map(|span| span.range().len()).sum::<usize>() + decl.docs.len() + NODE_BYTES
}

/// "1 argument", "2 arguments"
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl<'a> Resolver<'a> {
    pub(super) fn report(&mut self, mut diagnostic: Diagnostic) {
        if let Some(span) = self.frame.define_use {
            // The define is sound by itself, so the fault lies with this use.
            let inside = std::mem::replace(&mut diagnostic.span, span);
            let words = diagnostic.primary.replace("the define is used here".to_owned());
            diagnostic =
                diagnostic.label(inside, words.unwrap_or_else(|| "in the define".to_owned()));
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
            self.report(
                Diagnostic::error(Code::LIMIT, span, message).primary("the limit is passed here"),
            );
        } else {
            self.errors += 1;
        }
    }

    /// Whether the construct at `span` may repeat so much more text. Unbounded, repetition would
    /// take time and memory in the square of the input's size.
    pub(super) fn may_repeat(&mut self, bytes: usize, span: Span) -> bool {
        self.repeated_bytes += bytes;
        if self.repeated_bytes > REPEATED_BYTES {
            let mebibytes = REPEATED_BYTES >> 20;
            self.limit(
                span,
                format!(
                    "generics, inheritance and defines repeat more than {mebibytes} MiB of text"
                ),
            );
        }
        self.repeated_bytes <= REPEATED_BYTES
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
        candidates: impl for<'r> FnOnce(&'r Resolver<'a>) -> Vec<&'r str>,
    ) {
        let function = self.frame.function.map(|id| self.api[id].decl.span);
        let is_lost =
            [None, function].iter().any(|&scope| self.lost_names.contains(&(name, scope)));
        if is_lost || self.modules[self.frame.module].is_incomplete {
            self.errors += 1;
            return;
        }
        if error.help.is_some() || self.names_compared > MAX_NAMES_COMPARED {
            return self.report(error);
        }
        let candidates = candidates(self);
        let cost = candidates.len().max(self.members.len());
        let help = closest(name, candidates).map(|similar| format!("did you mean `{similar}`?"));
        self.names_compared += cost;
        self.report(error.maybe_help(help));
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
