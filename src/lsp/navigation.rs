//! From a name to what it stands for, and back: hover, definition and references.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use serde_json::{Value, json};

use super::protocol::Refusal;
use super::workspace::{Description, Workspace};
use crate::browse;
use crate::model::{Api, Mention, Target};
use crate::source::Span;

/// A name, and the description in which it was resolved.
#[derive(Clone)]
pub struct Found {
    pub holder: Rc<Description>,
    pub name: Mention,
}

impl Found {
    /// The name at the request's position.
    pub fn at_cursor(workspace: &mut Workspace, params: &Value) -> Result<Option<Self>, Refusal> {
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

pub fn hover(workspace: &mut Workspace, params: &Value) -> Result<Value, Refusal> {
    let hover = |Found { holder, name }| {
        let contents = json!({ "kind": "markdown", "value": describe(holder.api(), name.target) });
        json!({ "contents": contents, "range": holder.range(name.span) })
    };
    Ok(Found::at_cursor(workspace, params)?.map(hover).into())
}

/// The declaration and its documentation, as Markdown.
fn describe(api: &Api, target: Target) -> String {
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
    let longest_run = code.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let docs = decl.map_or("", |decl| &decl.docs);
    format!("{fence}api\n{code}\n{fence}\n\n{docs}").trim_end().to_owned()
}

pub fn definition(workspace: &mut Workspace, params: &Value) -> Result<Value, Refusal> {
    let found = Found::at_cursor(workspace, params)?;
    Ok(found.and_then(|it| Some(it.holder.location(&workspace.documents, it.definition()?))).into())
}

pub fn references(workspace: &mut Workspace, params: &Value) -> Result<Value, Refusal> {
    let Some(found) = Found::at_cursor(workspace, params)? else { return Ok(Value::Null) };
    let with_declaration = params["context"]["includeDeclaration"] != false;
    let all = found.occurrences(workspace).into_iter();
    let wanted = all.filter(|it| with_declaration || it.definition() != Some(it.name.span));
    Ok(wanted.map(|it| it.holder.location(&workspace.documents, it.name.span)).collect())
}

pub fn highlights(workspace: &mut Workspace, params: &Value) -> Result<Value, Refusal> {
    let Some(found) = Found::at_cursor(workspace, params)? else { return Ok(Value::Null) };
    let file = found.holder.identity(found.name.span.file);
    let here = found
        .occurrences(workspace)
        .into_iter()
        .filter(|it| it.holder.identity(it.name.span.file) == file);
    Ok(here.map(|it| json!({ "range": it.holder.range(it.name.span) })).collect())
}
