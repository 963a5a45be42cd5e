//! Requests about whole files: symbols, colours and formatting.

use lsp_types::{
    BaseSymbolInformation, CompletionItemKind, DocumentSymbol, DocumentSymbolResponse, Location,
    SemanticToken, SemanticTokens, SemanticTokensLegend, SymbolInformation, SymbolKind, TextEdit,
    WorkspaceSymbolResponse,
};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::capabilities::Kinds;
use super::completion::matches_typed;
use super::protocol::{Answer, parameter, utf16_length};
use super::workspace::{Description, Workspace};
use crate::browse::{self, Kind, Style};
use crate::model::{Overlay, Target};
use crate::source::{FileId, Span};

/// How many symbols of the workspace one query gives.
const MAX_SYMBOLS: usize = 500;

#[rustfmt::skip]
const TOKEN_TYPES: [&str; 14] = [
    "keyword", "comment", "string", "number", "decorator", "function", "struct", "enum", "type",
    "variable", "enumMember", "property", "parameter", "namespace",
];

const TOKEN_MODIFIERS: [&str; 4] = ["declaration", "readonly", "static", "defaultLibrary"];

// The bits that stand for those.
const DECLARATION: u32 = 1;
const READONLY: u32 = 2;
const STATIC: u32 = 4;
const DEFAULT_LIBRARY: u32 = 8;

pub fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend {
        token_types: TOKEN_TYPES.map(String::from).into(),
        token_modifiers: TOKEN_MODIFIERS.map(String::from).into(),
    }
}

/// How the protocol shows a kind of name.
pub struct Look {
    token: &'static str,
    modifiers: u32,
    symbol: SymbolKind,
    pub completion: CompletionItemKind,
}

impl Look {
    pub fn of(kind: Kind) -> Self {
        use {CompletionItemKind as Item, SymbolKind as Symbol};
        let (token, modifiers, symbol, completion) = match kind {
            Kind::Command | Kind::Subroutine | Kind::Extern => {
                ("function", 0, Symbol::Function, Item::Function)
            }
            Kind::Class | Kind::Union => ("struct", 0, Symbol::Struct, Item::Struct),
            Kind::Enum | Kind::Bitfield => ("enum", 0, Symbol::Enum, Item::Enum),
            Kind::Callback | Kind::Type => ("type", 0, Symbol::Class, Item::Class),
            Kind::Builtin => ("type", DEFAULT_LIBRARY, Symbol::Class, Item::Class),
            Kind::Global => ("variable", STATIC, Symbol::Variable, Item::Variable),
            Kind::Constant => ("variable", READONLY, Symbol::Constant, Item::Constant),
            Kind::Entry | Kind::Variant => ("enumMember", 0, Symbol::EnumMember, Item::EnumMember),
            Kind::Field => ("property", 0, Symbol::Field, Item::Field),
            Kind::Parameter => ("parameter", 0, Symbol::Variable, Item::Variable),
            Kind::Local => ("variable", 0, Symbol::Variable, Item::Variable),
            Kind::Import => ("namespace", 0, Symbol::Module, Item::Module),
        };
        Self { token, modifiers, symbol, completion }
    }
}

pub fn document_symbols(
    workspace: &mut Workspace,
    params: &Value,
) -> Answer<DocumentSymbolResponse> {
    let Some((holder, file)) = workspace.document(params)?.pop() else { return Ok(None) };
    let (client, targets) = (&workspace.client, browse::declarations(holder.api()));
    let tree = symbols(&holder, targets, file, None, client.document_symbol_kinds);
    if client.nests_symbols {
        return Ok(Some(tree.into()));
    }
    let uri = workspace.documents.uri(holder.identity(file));
    let flattened = tree.iter().flat_map(|owner| {
        let members = owner.children.iter().flatten().map(|it| (it, Some(owner.name.clone())));
        [(owner, None)].into_iter().chain(members)
    });
    let list = flattened.map(|(symbol, container)| {
        let location = Location { uri: uri.as_str().into(), range: symbol.range };
        located(symbol.name.clone(), symbol.kind, location, container)
    });
    Ok(Some(Vec::from_iter(list).into()))
}

/// A symbol for each declaration or overlay of `targets` that lies in `file`, and in `owner`.
fn symbols(
    holder: &Description,
    targets: Vec<Target>,
    file: FileId,
    owner: Option<Span>,
    kinds: Kinds,
) -> Vec<DocumentSymbol> {
    let api = holder.api();
    let mut places = Vec::new();
    for (target, decl) in targets.into_iter().filter_map(|it| Some((it, it.decl(api)?))) {
        let own = Overlay { span: decl.span, name_span: decl.name_span };
        places.extend([own].iter().chain(&decl.overlays).map(|&place| (place, target)));
    }
    places.retain(|(it, _)| it.span.file == file && owner.is_none_or(|all| all.contains(it.span)));
    places.sort_by_key(|(place, _)| place.name_span);
    places.dedup_by_key(|(place, _)| place.name_span);
    let symbol = |(place, target): (Overlay, Target)| {
        let mut members = api.members(target);
        members.retain(|&it| !browse::is_inherited(api, it) && !matches!(it, Target::Param(..)));
        #[expect(deprecated, reason = "the protocol keeps the field")]
        DocumentSymbol {
            name: browse::title(api, target),
            detail: Some(browse::signature(api, target)),
            kind: kinds.symbol(Look::of(Kind::of(api, target)).symbol),
            range: holder.range(place.span),
            selection_range: holder.range(place.name_span),
            children: Some(symbols(holder, members, file, Some(place.span), kinds)),
            tags: None,
            deprecated: None,
        }
    };
    places.into_iter().map(symbol).collect()
}

#[expect(deprecated, reason = "the protocol keeps the field")]
fn located(
    name: String,
    kind: SymbolKind,
    location: Location,
    container_name: Option<String>,
) -> SymbolInformation {
    let base_symbol_information = BaseSymbolInformation { name, kind, tags: None, container_name };
    SymbolInformation { base_symbol_information, location, deprecated: None }
}

pub fn workspace_symbols(
    workspace: &mut Workspace,
    params: &Value,
) -> Answer<WorkspaceSymbolResponse> {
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
        let kind = workspace.client.workspace_symbol_kinds.symbol(kind);
        located(name, kind, holder.location(&workspace.documents, span), None)
    });
    Ok(Some(Vec::from_iter(symbols).into()))
}

pub fn semantic_tokens(workspace: &mut Workspace, params: &Value) -> Answer<SemanticTokens> {
    let Some((holder, file)) = workspace.document(params)?.pop() else { return Ok(None) };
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
                let is_declared_here = target.definition(api) == Some(span);
                (look.token, look.modifiers | if is_declared_here { DECLARATION } else { 0 })
            }
        };
        let token = TOKEN_TYPES.iter().position(|&it| it == token).unwrap_or(0) as u32;
        // A token may not span lines.
        for number in source.position(span.start).line..=source.position(span.end).line {
            let whole = source.line_range(number);
            let (start, end) =
                (whole.start.max(span.start as usize), whole.end.min(span.end as usize));
            if start < end {
                data.push(SemanticToken {
                    delta_line: number - line,
                    delta_start: utf16_length(&source.text()[offset.max(whole.start)..start]),
                    length: utf16_length(&source.text()[start..end]),
                    token_type: token,
                    token_modifiers_bitset: modifiers,
                });
                (line, offset) = (number, start);
            }
        }
    }
    Ok(Some(SemanticTokens { result_id: None, data }))
}

/// One edit, over the lines from the first that changes to the last. Broken text gets none.
pub fn format(workspace: &mut Workspace, params: &Value) -> Answer<Vec<TextEdit>> {
    let Some((holder, file)) = workspace.document(params)?.pop() else { return Ok(None) };
    let source = &holder.api().sources[file];
    let Ok(new) = crate::format::format(source.text()) else { return Ok(None) };
    fn common<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> usize {
        pairs.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    }
    let old = source.text();
    let start = common(old.split_inclusive('\n').zip(new.split_inclusive('\n')));
    let tail = common(
        old[start..].split_inclusive('\n').rev().zip(new[start..].split_inclusive('\n').rev()),
    );
    let range = holder.range(Span::new(file, start as u32, (old.len() - tail) as u32));
    let edit = TextEdit { range, new_text: new[start..new.len() - tail].to_owned() };
    Ok(Some(Vec::from_iter((old != new).then_some(edit))))
}
