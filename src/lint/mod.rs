//! Likely mistakes in a description that has no errors. `docs/lints.md` describes each.

mod annotations;
mod cases;
mod fields;
mod flow;
mod grouping;
mod levels;
mod narrowing;
mod pointers;
mod unused;
mod values;

use std::path::PathBuf;

pub use levels::{Level, Levels, Lint};
use rustc_hash::FxHashMap;

use crate::Analysis;
use crate::diagnostic::{self, Code, Diagnostic, Severity};
use crate::load::roots::IMPORT_BANNER;
use crate::model::{Annotations, Api, Decl, ExprKind, Known, Mention, Node, StmtKind, Target};
use crate::source::{Files, Span};
use crate::syntax;

/// The findings in `api`, in source order. It must have been loaded with its mentions.
pub fn check(api: &Api, mentions: &[Mention], levels: &Levels) -> Vec<Diagnostic> {
    let mut findings = crate::with_stack(|| {
        let mut findings = Vec::new();
        let dead = unused::declarations(api, mentions, &mut findings);
        fields::check(api, &dead, &mut findings);
        pointers::check(api, &mut findings);
        flow::check(api, &mut findings);
        for function in api.functions.values() {
            unused::locals(function, &mut findings);
        }
        if levels.of(Lint::LegacyGrouping) != Level::Allow {
            grouping::check(api, &mut findings);
        }
        let allowed = annotations::check(api, &mut findings);
        findings.retain(|finding| !allowed.covers(finding) && !is_spare_import(api, finding));
        findings
    });
    findings.retain_mut(|finding| {
        let level = Lint::of(finding).map_or(Level::Warn, |lint| levels.of(lint));
        finding.severity = if level == Level::Deny { Severity::Error } else { Severity::Warning };
        level != Level::Allow
    });
    diagnostic::sort(&mut findings);
    findings
}

/// The diagnostics and findings of several descriptions, which may share files.
///
/// What several of them report is kept once, and something is unused only if it is so in all that
/// include its file. A description with errors is not linted.
pub fn check_all(files: &dyn Files, all: &[&Analysis], levels: &Levels) -> Vec<Vec<Diagnostic>> {
    let own = |analysis: &&Analysis| {
        let mut diagnostics = analysis.diagnostics.clone();
        if !analysis.has_errors() {
            diagnostics.extend(check(&analysis.api, &analysis.mentions, levels));
            diagnostic::sort(&mut diagnostics);
        }
        diagnostics
    };
    let mut reports: Vec<_> = all.iter().map(own).collect();
    if all.len() < 2 {
        return reports;
    }
    let identities = |analysis: &&Analysis| {
        let paths = analysis.api.sources.paths();
        paths.map(|path| files.identity_or_path(path)).collect()
    };
    let identities: Vec<Vec<PathBuf>> = all.iter().map(identities).collect();
    let key = |root: usize, it: &Diagnostic| {
        (&identities[root][it.span.file.index()], it.span.start, it.code)
    };
    let (mut includers, mut reporters) = (FxHashMap::default(), FxHashMap::default());
    for (root, report) in reports.iter().enumerate() {
        identities[root].iter().for_each(|file| *includers.entry(file).or_insert(0) += 1);
        report.iter().for_each(|it| *reporters.entry(key(root, it)).or_insert(0) += 1);
    }
    for (root, report) in reports.iter_mut().enumerate() {
        report.retain(|diagnostic| {
            let key = key(root, diagnostic);
            let needs_all = Lint::of(diagnostic).is_some_and(Lint::depends_on_importers);
            reporters.remove(&key).is_some_and(|count| !needs_all || count >= includers[key.0])
        });
    }
    reports
}

impl Lint {
    fn at(self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::warning(Code(self.name()), span, message)
    }
}

/// A header declares more than one description uses.
fn is_spare_import(api: &Api, finding: &Diagnostic) -> bool {
    Lint::of(finding).is_some_and(Lint::depends_on_importers)
        && api.sources[finding.span.file].text().starts_with(IMPORT_BANNER)
}

fn is_marked_unused(decl: &Decl) -> bool {
    decl.annotations.has(Known::Unused)
}

/// Every declaration, members and parameters included. Inherited members repeat.
fn declarations(api: &Api) -> impl Iterator<Item = &Decl> {
    let targets = api.top_level().flat_map(|owner| api.members(owner).into_iter().chain([owner]));
    let callback_params = api.callbacks.values().flat_map(|callback| &callback.params);
    targets.filter_map(|target: Target| target.decl(api)).chain(callback_params.map(|it| &it.decl))
}

/// Visits every body, initial value, default and define, but no annotation of a declaration.
fn walk_code<'a>(api: &'a Api, visit: &mut impl FnMut(Node<'a>)) {
    let defaults = api.classes.values().flat_map(|class| &class.fields).flat_map(|it| &it.default);
    let values = (api.globals.values().flat_map(|global| &global.initial))
        .chain(defaults)
        .chain(api.functions.values().flat_map(|it| &it.params).flat_map(|it| &it.default))
        .chain(api.defines.values().map(|define| &define.value));
    values.for_each(|value| walk(Node::Expr(value), visit));
    api.functions.values().for_each(|function| walk(Node::Block(&function.body), visit));
}

/// Like [`Node::walk`], but with the arguments of the annotations on cases, which are uses too.
fn walk<'a>(root: Node<'a>, visit: &mut impl FnMut(Node<'a>)) {
    root.walk(&mut |node| {
        visit(node);
        let annotations = case_annotations(node).into_iter().flat_map(|(list, _)| list.iter());
        annotations.flat_map(|it| &it.args).for_each(|arg| walk(Node::Expr(arg), visit));
    });
}

/// The annotations and the span of each case, if `node` is a switch.
fn case_annotations(node: Node<'_>) -> Vec<(&Annotations, Span)> {
    match node {
        Node::Stmt(stmt) if let StmtKind::Switch(switch) = &stmt.kind => {
            switch.cases.iter().map(|case| (&case.annotations, case.span)).collect()
        }
        Node::Expr(expr) if let ExprKind::Switch(switch) = &expr.kind => {
            switch.cases.iter().map(|case| (&case.annotations, case.span)).collect()
        }
        _ => Vec::new(),
    }
}

/// The words of the generics that are never called, each with its generic's span. These are not
/// resolved, so a word counts as a use of all that has its spelling.
fn unresolved_words(api: &Api) -> impl Iterator<Item = (Span, &str)> {
    api.uncalled_generics().flat_map(|span| {
        let text = api.sources.text(span);
        let tokens = syntax::lex(span.file, text, &mut Vec::new()).tokens;
        let words = tokens.into_iter().filter(|token| token.kind.is_word());
        words.map(move |word| (span, &text[word.start as usize..word.end as usize]))
    })
}
