//! Renames a declaration everywhere, or refuses if the result could mean something else.

use std::collections::HashMap;
use std::path::Path;

use lsp_types::{PrepareRenameResult, TextEdit, Uri, WorkspaceEdit};
use serde_json::Value;

use super::documents::{Document, Documents};
use super::navigation::Found;
use super::protocol::{Answer, Refusal, parameter};
use super::workspace::{Description, Workspace};
use crate::browse;
use crate::model::Target;
use crate::source::{FileId, Span};
use crate::syntax::{self, TokenKind};

pub fn prepare(workspace: &mut Workspace, params: &Value) -> Answer<PrepareRenameResult> {
    let Found { holder, name } = renamable(workspace, params)?;
    Ok(Some(holder.range(name.span).into()))
}

fn renamable(workspace: &mut Workspace, params: &Value) -> Result<Found, Refusal> {
    let is_declared =
        |it: &Found| it.definition().is_some() && !matches!(it.name.target, Target::File(_));
    let found = Found::at_cursor(workspace, params)?.filter(is_declared);
    found.ok_or_else(|| {
        Refusal::failed(
            "only a declaration, a member, a parameter or a local can be renamed, not a built-in, \
         an import or a type parameter",
        )
    })
}

pub fn rename(workspace: &mut Workspace, params: &Value) -> Answer<WorkspaceEdit> {
    let new: &str = parameter(params, "/newName")?;
    match syntax::lex(FileId::ROOT, new, &mut Vec::new()).tokens[..] {
        [only] if only.kind.is_word() && (only.end - only.start) as usize == new.len() => {}
        _ => return Err(Refusal::failed(format!("`{new}` is not a name"))),
    }
    // Edits to a file that has changed on disk would land in the wrong places.
    workspace.forget_disk();
    let found = renamable(workspace, params)?;
    let old = browse::name(found.holder.api(), found.name.target);
    let mut occurrences = found.occurrences(workspace);
    // A method's receiver may also be written `this`.
    occurrences.retain(|it| old == "this" || it.holder.api().sources.text(it.name.span) != "this");

    let renamed = applied(&workspace.documents, &occurrences, new);
    for (before, definition) in found.scope(workspace) {
        if let Some(span) = unresolved(&before, definition, old) {
            let place = before.api().sources.location(span);
            return Err(Refusal::failed(format!(
                "cannot tell what `{old}` means at {place}, which has an error or is in a \
                 generic that is never called"
            )));
        }
        let after = Description::new(&renamed, before.identity(FileId::ROOT), &workspace.options);
        if let Some(problem) = new_problem(&before, &after) {
            return Err(Refusal::failed(format!("after renaming `{old}` to `{new}`, {problem}")));
        }
    }

    let mut changes: HashMap<Uri, Vec<TextEdit>> = HashMap::new();
    for Found { holder, name } in &occurrences {
        let place = holder.location(&workspace.documents, name.span);
        let edit = TextEdit { range: place.range, new_text: new.to_owned() };
        changes.entry(place.uri).or_default().push(edit);
    }
    Ok(Some(WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() }))
}

/// The documents as they would be. `occurrences` are in order.
fn applied(documents: &Documents, occurrences: &[Found], new: &str) -> Documents {
    fn file(found: &Found) -> &Path {
        found.holder.identity(found.name.span.file)
    }
    let mut documents = documents.clone();
    for names in occurrences.chunk_by(|a, b| file(a) == file(b)) {
        let old = names[0].holder.api().sources[names[0].name.span.file].text();
        let (mut text, mut copied) = (String::new(), 0);
        for span in names.iter().map(|it| it.name.span.range()) {
            text.extend([&old[copied..span.start], new]);
            copied = span.end;
        }
        text += &old[copied..];
        documents.0.insert(
            file(&names[0]).to_owned(),
            Document { uri: String::new(), text, version: None },
        );
    }
    documents
}

/// A word that is spelt `old` and that the resolver did not get to, so that it may be a use.
fn unresolved(description: &Description, definition: Span, old: &str) -> Option<Span> {
    let (api, names) = (description.api(), description.names());
    let unchecked: Vec<_> = api.uncalled_generics().collect();
    let within = match names.at(definition)?.target {
        Target::Param(function, _) | Target::Local(function, _) => Some(&api[function].decl),
        _ => None,
    };
    let has_errors = description.analysis.has_errors();
    let is_suspect = |span: Span| {
        within.is_none_or(|function| function.contains(span))
            && (has_errors || unchecked.iter().any(|generic| generic.contains(span)))
    };
    api.sources.iter().filter(|(_, file)| file.text().contains(old)).find_map(|(id, file)| {
        let tokens = syntax::lex(id, file.text(), &mut Vec::new()).tokens;
        let words = tokens
            .windows(2)
            .filter(|pair| pair[0].kind != TokenKind::At && pair[1].kind == TokenKind::Ident);
        let mut spans = words.map(|pair| Span::new(id, pair[1].start, pair[1].end));
        spans.find(|&span| {
            api.sources.text(span) == old && names.at(span).is_none() && is_suspect(span)
        })
    })
}

/// What the renaming broke: a new error or clash, or a name that now stands for something else.
fn new_problem(before: &Description, after: &Description) -> Option<String> {
    let (old, new) = (&before.analysis, &after.analysis);
    if new.diagnostics.len() > old.diagnostics.len() || (new.has_errors() && !old.has_errors()) {
        let is_new = |message: &&String| old.diagnostics.iter().all(|it| it.message != **message);
        let message = new.diagnostics.iter().map(|it| &it.message).find(is_new);
        return Some(message.map_or("there would be more errors", String::as_str).to_owned());
    }
    let is_same =
        old.mentions.iter().map(|it| it.target).eq(new.mentions.iter().map(|it| it.target));
    (!is_same && !old.has_errors()).then(|| "another name would change its meaning".to_owned())
}
