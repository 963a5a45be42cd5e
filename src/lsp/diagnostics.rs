//! Keeps the editor's errors and lints up to date.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types::{self as lsp, DiagnosticSeverity, DiagnosticTag, PublishDiagnosticsParams};

use super::workspace::{Description, Workspace};
use crate::diagnostic::Diagnostic;
use crate::lint::{self, Lint};

/// How many diagnostics one file shows. Errors are chosen first.
const MAX_PER_FILE: usize = 1000;

/// What the editor has been told, by URI.
#[derive(Default)]
pub struct Published {
    shown: BTreeMap<String, Vec<lsp::Diagnostic>>,
    edited: BTreeSet<String>,
}

impl Published {
    /// Notes that a document was edited, so that it gets an answer even if that is the same.
    pub fn expect(&mut self, uri: &str) {
        self.edited.insert(uri.to_owned());
    }

    /// The parameters of a notification for each file whose diagnostics have changed.
    pub fn refresh(&mut self, workspace: &mut Workspace) -> Vec<PublishDiagnosticsParams> {
        let descriptions = workspace.open_descriptions();
        let documents = &workspace.documents;
        let analyses: Vec<_> = descriptions.iter().map(|it| &it.analysis).collect();
        let reports = lint::check_all(documents, &analyses, &workspace.levels);
        let found = descriptions
            .iter()
            .zip(&reports)
            .flat_map(|(holder, all)| all.iter().map(move |it| (holder, it)));
        let (errors, warnings): (Vec<_>, Vec<_>) = found.partition(|(_, it)| it.is_error());
        let mut now: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (description, diagnostic) in errors.into_iter().chain(warnings) {
            let list =
                now.entry(documents.uri(description.identity(diagnostic.span.file))).or_default();
            if list.len() < MAX_PER_FILE {
                list.push(convert(diagnostic, description, workspace));
            }
        }

        let before = std::mem::replace(&mut self.shown, now);
        let mut changed = std::mem::take(&mut self.edited);
        let all = before.keys().chain(self.shown.keys());
        changed.extend(all.filter(|&uri| before.get(uri) != self.shown.get(uri)).cloned());
        let notification = |uri: String| PublishDiagnosticsParams {
            diagnostics: self.shown.get(&uri).cloned().unwrap_or_default(),
            version: documents.0.values().find(|it| it.uri == uri).and_then(|it| it.version),
            uri: uri.into(),
        };
        changed.into_iter().map(notification).collect()
    }
}

fn convert(
    diagnostic: &Diagnostic,
    holder: &Description,
    workspace: &Workspace,
) -> lsp::Diagnostic {
    let client = &workspace.client;
    let mut message = diagnostic.message.clone();
    if !client.shows_related_places {
        message.extend(diagnostic.labels.iter().map(|label| {
            format!("\n{}: {}", holder.api().sources.location(label.span), label.message)
        }));
    }
    message.extend(diagnostic.notes.iter().map(|note| format!("\nnote: {note}")));
    message.extend(diagnostic.help.iter().map(|help| format!("\nhelp: {help}")));
    let related = diagnostic.labels.iter().map(|label| lsp::DiagnosticRelatedInformation {
        location: holder.location(&workspace.documents, label.span),
        message: label.message.clone(),
    });
    let is_dead_code = Lint::of(diagnostic).is_some_and(Lint::finds_dead_code);
    lsp::Diagnostic {
        range: holder.range(diagnostic.span),
        severity: Some(match diagnostic.is_error() {
            true => DiagnosticSeverity::Error,
            false => DiagnosticSeverity::Warning,
        }),
        code: Some(lsp::Code::String(diagnostic.code.to_string())),
        code_description: None,
        source: Some("apic".into()),
        message: lsp::Message::String(message),
        related_information: client.shows_related_places.then(|| related.collect()),
        tags: (is_dead_code && client.fades_dead_code).then(|| vec![DiagnosticTag::Unnecessary]),
        data: None,
    }
}
