//! The symbols of a file, and of the whole workspace.

use lsp_types::{
    BaseSymbolInformation, DocumentSymbol, DocumentSymbolResponse, Location, SymbolInformation,
    SymbolKind, WorkspaceSymbolResponse,
};
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::capabilities::Kinds;
use super::completion::matches_typed;
use super::look::Look;
use super::protocol::{Answer, parameter};
use super::workspace::{Description, Workspace};
use crate::browse::{self, Kind};
use crate::model::{Overlay, Target};
use crate::source::{FileId, Span};

/// How many symbols of the workspace one query gives.
const MAX_SYMBOLS: usize = 500;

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
