//! From a name to what it stands for, and back: hover, definition and references.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use lsp_types::{
    Definition, DefinitionResponse, DocumentHighlight, Hover, Location, MarkupContent, MarkupKind,
};
use serde_json::Value;

use super::protocol::Answer;
use super::workspace::{Description, Workspace};
use crate::browse;
use crate::model::{Api, Known, Mention, Target};
use crate::source::Span;
use crate::syntax::{self, TokenKind};

/// A name, and the description in which it was resolved.
#[derive(Clone)]
pub struct Found {
    pub holder: Rc<Description>,
    pub name: Mention,
}

impl Found {
    /// The name at the request's position.
    pub fn at_cursor(workspace: &mut Workspace, params: &Value) -> Answer<Self> {
        let mut places = workspace.cursor(params)?.into_iter();
        Ok(places
            .find_map(|(holder, cursor)| Some(Self { name: holder.names().at(cursor)?, holder })))
    }

    pub fn definition(&self) -> Option<Span> {
        self.name.target.definition(self.holder.api())
    }

    /// The descriptions in which the same declaration can be mentioned, each with its span there.
    pub fn scope(&self, workspace: &mut Workspace) -> Vec<(Rc<Description>, Span)> {
        let Some(definition) = self.definition() else { return Vec::new() };
        let home = self.holder.identity(definition.file);
        let holders = workspace.descriptions_of(&[home.to_owned()]).into_iter();
        holders
            .filter_map(|it| it.file(home).map(|file| (it, Span { file, ..definition })))
            .collect()
    }

    /// Every name for the same declaration, that one included, once each and by file.
    pub fn occurrences(&self, workspace: &mut Workspace) -> Vec<Self> {
        let mut all: BTreeMap<(PathBuf, u32), Self> = BTreeMap::new();
        for (holder, definition) in self.scope(workspace) {
            let names = holder.names().all().iter();
            for &name in names.filter(|it| it.target.definition(holder.api()) == Some(definition)) {
                let place = (holder.identity(name.span.file).to_owned(), name.span.start);
                all.entry(place).or_insert_with(|| Self { holder: holder.clone(), name });
            }
        }
        all.into_values().collect()
    }
}

pub fn hover(workspace: &mut Workspace, params: &Value) -> Answer<Hover> {
    if let Some((holder, cursor)) = workspace.cursor(params)?.pop()
        && let Some((known, span)) = annotation_at(holder.api(), cursor)
    {
        let definition = known.definition();
        let contents = explained(workspace, &definition.signature(), &definition.documentation());
        return Ok(Some(Hover { contents: contents.into(), range: Some(holder.range(span)) }));
    }
    let Some(Found { holder, name }) = Found::at_cursor(workspace, params)? else {
        return Ok(None);
    };
    let docs = name.target.decl(holder.api()).map_or("", |decl| &decl.docs);
    let contents = explained(workspace, &summary(holder.api(), name.target), docs).into();
    Ok(Some(Hover { contents, range: Some(holder.range(name.span)) }))
}

/// The known annotation whose `@` or name is at the cursor, and the span of those two.
fn annotation_at(api: &Api, cursor: Span) -> Option<(Known, Span)> {
    let text = api.sources[cursor.file].text();
    let tokens = syntax::lex(cursor.file, text, &mut Vec::new()).tokens;
    let [at, name] = tokens.array_windows().find(|[at, name]| {
        at.kind == TokenKind::At && (at.start..=name.end).contains(&cursor.start)
    })?;
    let known = Known::named(&text[name.start as usize..name.end as usize])?;
    Some((known, Span::new(cursor.file, at.start, name.end)))
}

/// Code and its documentation, in the format that the client prefers.
fn explained(workspace: &Workspace, code: &str, docs: &str) -> MarkupContent {
    let kind = workspace.client.hover_format.clone();
    let text = if kind == MarkupKind::Markdown {
        let longest_run = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        format!("{fence}api\n{code}\n{fence}\n\n{docs}")
    } else {
        format!("{code}\n\n{docs}")
    };
    MarkupContent { kind, value: text.trim_end().to_owned() }
}

/// The declaration, with its annotations and its first members.
fn summary(api: &Api, target: Target) -> String {
    const MAX_MEMBERS: usize = 16;
    let decl = target.decl(api);
    let annotations = decl
        .iter()
        .filter(|_| !matches!(target, Target::Generic(_)))
        .flat_map(|it| it.annotations.iter());
    let mut code: String =
        annotations.map(|it| format!("{}\n", api.sources.text(it.span))).collect();
    code += &browse::signature(api, target);
    let members = api.members(target);
    if matches!(target, Target::Type(_)) && !members.is_empty() {
        let (shown, others) = members.split_at(members.len().min(MAX_MEMBERS));
        code += " {\n";
        for &member in shown {
            code += &match (member, browse::value_of(api, member)) {
                (Target::Entry(..), Some(value)) => {
                    format!("  {} = {value}\n", browse::name(api, member))
                }
                _ => format!("  {}\n", browse::signature(api, member)),
            };
        }
        code.extend((!others.is_empty()).then(|| format!("  // and {} more\n", others.len())));
        code += "}";
    }
    code
}

pub fn definition(workspace: &mut Workspace, params: &Value) -> Answer<DefinitionResponse> {
    let Some(found) = Found::at_cursor(workspace, params)? else { return Ok(None) };
    let location = found.definition().map(|span| found.holder.location(&workspace.documents, span));
    Ok(location.map(|it| Definition::Location(it).into()))
}

pub fn references(workspace: &mut Workspace, params: &Value) -> Answer<Vec<Location>> {
    let Some(found) = Found::at_cursor(workspace, params)? else { return Ok(None) };
    let with_declaration = params["context"]["includeDeclaration"] != false;
    let all = found.occurrences(workspace).into_iter();
    let wanted = all.filter(|it| with_declaration || it.definition() != Some(it.name.span));
    Ok(Some(wanted.map(|it| it.holder.location(&workspace.documents, it.name.span)).collect()))
}

pub fn highlights(workspace: &mut Workspace, params: &Value) -> Answer<Vec<DocumentHighlight>> {
    let Some(found) = Found::at_cursor(workspace, params)? else { return Ok(None) };
    let file = found.holder.identity(found.name.span.file);
    let all = found.occurrences(workspace).into_iter();
    let here = all.filter(|it| it.holder.identity(it.name.span.file) == file);
    let ranges = here.map(|it| it.holder.range(it.name.span));
    Ok(Some(ranges.map(|range| DocumentHighlight { range, kind: None }).collect()))
}
