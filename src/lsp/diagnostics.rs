//! Keeps the editor's errors and lints up to date.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::documents::Documents;
use super::workspace::{Description, Workspace};
use crate::diagnostic::Diagnostic;
use crate::lint::{self, Lint};

/// How many diagnostics one file shows. Errors are chosen first.
const MAX_PER_FILE: usize = 1000;

/// What the editor has been told, by URI.
#[derive(Default)]
pub struct Published {
    shown: BTreeMap<String, Vec<Value>>,
    edited: BTreeSet<String>,
}

impl Published {
    /// Notes that a document was edited, so that it gets an answer even if that is the same.
    pub fn expect(&mut self, uri: &str) {
        self.edited.insert(uri.to_owned());
    }

    /// The parameters of a notification for each file whose diagnostics have changed.
    pub fn refresh(&mut self, workspace: &mut Workspace) -> Vec<Value> {
        let descriptions = workspace.open_descriptions();
        let documents = &workspace.documents;
        let analyses: Vec<_> = descriptions.iter().map(|it| &it.analysis).collect();
        let reports = lint::check_all(documents, &analyses, &workspace.levels);
        let found = descriptions
            .iter()
            .zip(&reports)
            .flat_map(|(holder, all)| all.iter().map(move |it| (holder, it)));
        let (errors, warnings): (Vec<_>, Vec<_>) = found.partition(|(_, it)| it.is_error());
        let mut now: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for (description, diagnostic) in errors.into_iter().chain(warnings) {
            let list =
                now.entry(documents.uri(description.identity(diagnostic.span.file))).or_default();
            if list.len() < MAX_PER_FILE {
                list.push(convert(diagnostic, description, documents));
            }
        }

        let before = std::mem::replace(&mut self.shown, now);
        let mut changed = std::mem::take(&mut self.edited);
        let all = before.keys().chain(self.shown.keys());
        changed.extend(all.filter(|&uri| before.get(uri) != self.shown.get(uri)).cloned());
        let notification = |uri: String| {
            let diagnostics = self.shown.get(&uri).map_or(&[][..], Vec::as_slice);
            let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
            if let Some(version) =
                documents.0.values().find(|it| it.uri == uri).and_then(|it| it.version)
            {
                params["version"] = version.into();
            }
            params
        };
        changed.into_iter().map(notification).collect()
    }
}

fn convert(diagnostic: &Diagnostic, description: &Description, documents: &Documents) -> Value {
    const ERROR: u8 = 1;
    const WARNING: u8 = 2;
    const UNNECESSARY: u8 = 1;
    let mut message = diagnostic.message.clone();
    message.extend(diagnostic.notes.iter().map(|note| format!("\nnote: {note}")));
    message.extend(diagnostic.help.iter().map(|help| format!("\nhelp: {help}")));
    let related = diagnostic.labels.iter().map(|label| {
        json!({ "location": description.location(documents, label.span), "message": label.message })
    });
    json!({
        "range": description.range(diagnostic.span),
        "severity": if diagnostic.is_error() { ERROR } else { WARNING },
        "code": diagnostic.code.0,
        "source": "apic",
        "message": message,
        "relatedInformation": Vec::from_iter(related),
        "tags": Vec::from_iter(Lint::of(diagnostic).is_some_and(Lint::finds_dead_code).then_some(UNNECESSARY)),
    })
}
