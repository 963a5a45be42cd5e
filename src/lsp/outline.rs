//! Requests about whole files: symbols, colours and formatting.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::completion::matches_typed;
use super::protocol::{Refusal, parameter, utf16_length};
use super::workspace::{Description, Workspace};
use crate::browse::{self, Kind, Style};
use crate::model::Target;
use crate::source::Span;

/// How many symbols of the workspace one query gives.
const MAX_SYMBOLS: usize = 500;

#[rustfmt::skip]
const TOKEN_TYPES: [&str; 14] = [
    "keyword", "comment", "string", "number", "decorator", "function", "struct", "enum", "type",
    "variable", "enumMember", "property", "parameter", "namespace",
];

pub fn legend() -> Value {
    json!({ "tokenTypes": TOKEN_TYPES, "tokenModifiers": ["declaration", "readonly", "static", "defaultLibrary"] })
}

/// How the protocol shows a kind of name.
pub struct Look {
    token: &'static str,
    /// Bits that stand for the legend's modifiers.
    modifiers: u32,
    symbol: u8,
    pub completion: u8,
}

impl Look {
    pub fn of(kind: Kind) -> Self {
        // The last two are the protocol's `SymbolKind` and `CompletionItemKind`.
        let (token, modifiers, symbol, completion) = match kind {
            Kind::Command | Kind::Subroutine | Kind::Extern => ("function", 0, 12, 3),
            Kind::Class | Kind::Union => ("struct", 0, 23, 22),
            Kind::Enum | Kind::Bitfield => ("enum", 0, 10, 13),
            Kind::Callback | Kind::Type => ("type", 0, 5, 7),
            Kind::Builtin => ("type", 8, 5, 7),
            Kind::Global => ("variable", 4, 13, 6),
            Kind::Constant => ("variable", 2, 14, 21),
            Kind::Entry | Kind::Variant => ("enumMember", 0, 22, 20),
            Kind::Field => ("property", 0, 8, 5),
            Kind::Parameter => ("parameter", 0, 13, 6),
            Kind::Local => ("variable", 0, 13, 6),
            Kind::Import => ("namespace", 0, 2, 9),
        };
        Self { token, modifiers, symbol, completion }
    }
}

pub fn document_symbols(workspace: &mut Workspace, params: &Value) -> Result<Value, Refusal> {
    let Some((holder, file)) = workspace.document(params)?.pop() else { return Ok(Value::Null) };
    let mut targets = browse::declarations(holder.api());
    targets.retain(|target| target.definition(holder.api()).is_some_and(|span| span.file == file));
    targets.dedup_by_key(|target| target.definition(holder.api()));
    Ok(targets.into_iter().filter_map(|target| symbol(&holder, target)).collect())
}

fn symbol(holder: &Description, target: Target) -> Option<Value> {
    let api = holder.api();
    let decl = target.decl(api)?;
    let is_listed =
        |&it: &Target| !browse::is_inherited(api, it) && !matches!(it, Target::Param(..));
    let children =
        api.members(target).into_iter().filter(is_listed).filter_map(|it| symbol(holder, it));
    Some(json!({
        "name": browse::title(api, target),
        "detail": browse::signature(api, target),
        "kind": Look::of(Kind::of(api, target)).symbol,
        "range": holder.range(decl.span),
        "selectionRange": holder.range(decl.name_span),
        "children": Vec::from_iter(children),
    }))
}

pub fn workspace_symbols(workspace: &mut Workspace, params: &Value) -> Result<Value, Refusal> {
    let query: &str = parameter(params, "/query")?;
    let mut files = Vec::from_iter(workspace.candidates().iter().cloned());
    files.extend(workspace.documents.0.keys().cloned());
    let holders = workspace.descriptions_of(&files);
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for holder in &holders {
        for target in browse::declarations(holder.api()) {
            let name = browse::title(holder.api(), target);
            let span = target.definition(holder.api()).filter(|_| matches_typed(&name, query));
            let span = span.filter(|span| seen.insert((holder.identity(span.file), span.start)));
            found.extend(span.map(|span| (name, holder, target, span)));
        }
    }
    found.sort_by_key(|(name, ..)| name.len());
    let symbols = found.into_iter().take(MAX_SYMBOLS).map(|(name, holder, target, span)| {
        let kind = Look::of(Kind::of(holder.api(), target)).symbol;
        json!({ "name": name, "kind": kind, "location": holder.location(&workspace.documents, span) })
    });
    Ok(symbols.collect())
}

pub fn semantic_tokens(workspace: &mut Workspace, params: &Value) -> Result<Value, Refusal> {
    let Some((holder, file)) = workspace.document(params)?.pop() else { return Ok(Value::Null) };
    let (api, mut data) = (holder.api(), Vec::new());
    let source = &api.sources[file];
    // The line and offset of the last token, from which the next is measured.
    let (mut line, mut offset) = (1, 0);
    for (span, style) in browse::highlight(api, holder.names(), file) {
        let (token, modifiers) = match style {
            Style::Keyword => ("keyword", 0),
            Style::Comment => ("comment", 0),
            Style::String => ("string", 0),
            Style::Number => ("number", 0),
            Style::Annotation => ("decorator", 0),
            Style::Name(target) => {
                let look = Look::of(Kind::of(api, target));
                (look.token, look.modifiers | u32::from(target.definition(api) == Some(span)))
            }
        };
        let token = TOKEN_TYPES.iter().position(|&it| it == token).unwrap_or(0) as u32;
        // A token may not span lines.
        for number in source.position(span.start).line..=source.position(span.end).line {
            let whole = source.line_range(number);
            let (start, end) =
                (whole.start.max(span.start as usize), whole.end.min(span.end as usize));
            if start < end {
                let gap = utf16_length(&source.text()[offset.max(whole.start)..start]);
                data.extend([
                    number - line,
                    gap,
                    utf16_length(&source.text()[start..end]),
                    token,
                    modifiers,
                ]);
                (line, offset) = (number, start);
            }
        }
    }
    Ok(json!({ "data": data }))
}

/// One edit, over the lines from the first that changes to the last. Broken text gets none.
pub fn format(workspace: &mut Workspace, params: &Value) -> Result<Value, Refusal> {
    let Some((holder, file)) = workspace.document(params)?.pop() else { return Ok(Value::Null) };
    let source = &holder.api().sources[file];
    let Ok(new) = crate::format::format(source.text()) else { return Ok(Value::Null) };
    fn common<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    }
    let old = source.text();
    let start = common(old.split_inclusive('\n').zip(new.split_inclusive('\n')));
    let tail = common(
        old[start..].split_inclusive('\n').rev().zip(new[start..].split_inclusive('\n').rev()),
    );
    let range = holder.range(Span::new(file, start as u32, (old.len() - tail) as u32));
    let edit = json!({ "range": range, "newText": new[start..new.len() - tail] });
    Ok((old != new).then_some(edit).into_iter().collect())
}
