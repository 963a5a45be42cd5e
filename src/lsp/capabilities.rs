//! What the client says that it understands, and what the server offers it.

use lsp_types::{
    CompletionItemKind, CompletionOptions, DiagnosticTag, MarkupKind, PositionEncodingKind,
    RenameOptions, SemanticTokensOptions, ServerCapabilities, SymbolKind, TextDocumentSyncKind,
    TextDocumentSyncOptions, WorkspaceFoldersServerCapabilities, WorkspaceOptions,
};
use serde_json::Value;

use super::look;
use super::protocol::parameter;

pub struct Client {
    pub hover_format: MarkupKind,
    pub documentation_format: MarkupKind,
    pub completion_kinds: Kinds,
    pub document_symbol_kinds: Kinds,
    pub workspace_symbol_kinds: Kinds,
    pub nests_symbols: bool,
    pub shows_related_places: bool,
    pub fades_dead_code: bool,
    pub watches_files: bool,
    prepares_renames: bool,
}

/// The kinds of symbol or of completion that a client can be sent.
#[derive(Clone, Copy)]
pub enum Kinds {
    /// Those of the protocol's first version.
    Original,
    /// A client that lists its kinds promises to cope with any other.
    Any,
}

impl Kinds {
    pub fn symbol(self, kind: SymbolKind) -> SymbolKind {
        match (self, kind) {
            (Self::Original, SymbolKind::Struct) => SymbolKind::Class,
            (Self::Original, SymbolKind::EnumMember) => SymbolKind::Constant,
            (_, kind) => kind,
        }
    }

    pub fn completion(self, kind: CompletionItemKind) -> CompletionItemKind {
        use CompletionItemKind::{Class, Constant, EnumMember, Struct, Value};
        match (self, kind) {
            (Self::Original, Struct) => Class,
            (Self::Original, EnumMember | Constant) => Value,
            (_, kind) => kind,
        }
    }
}

impl Client {
    /// Takes the parameters of `initialize`. A capability that is malformed counts as missing.
    pub fn new(params: &Value) -> Self {
        let all = &params["capabilities"];
        let (document, workspace) = (&all["textDocument"], &all["workspace"]);
        let has = |part, pointer| parameter(part, pointer).unwrap_or(false);
        let kinds = |part: &Value, pointer| match part.pointer(pointer) {
            Some(Value::Array(_)) => Kinds::Any,
            _ => Kinds::Original,
        };
        // Formats are listed in order of preference.
        let format = |pointer| {
            let listed: Vec<MarkupKind> = parameter(document, pointer).unwrap_or_default();
            let known = listed.into_iter().find(|it| !matches!(it, MarkupKind::Custom(_)));
            known.unwrap_or(MarkupKind::PlainText)
        };
        let tags: Vec<DiagnosticTag> =
            parameter(document, "/publishDiagnostics/tagSupport/valueSet").unwrap_or_default();
        Self {
            hover_format: format("/hover/contentFormat"),
            documentation_format: format("/completion/completionItem/documentationFormat"),
            completion_kinds: kinds(document, "/completion/completionItemKind/valueSet"),
            document_symbol_kinds: kinds(document, "/documentSymbol/symbolKind/valueSet"),
            workspace_symbol_kinds: kinds(workspace, "/symbol/symbolKind/valueSet"),
            nests_symbols: has(document, "/documentSymbol/hierarchicalDocumentSymbolSupport"),
            shows_related_places: has(document, "/publishDiagnostics/relatedInformation"),
            fades_dead_code: tags.contains(&DiagnosticTag::Unnecessary),
            watches_files: has(workspace, "/didChangeWatchedFiles/dynamicRegistration"),
            prepares_renames: has(document, "/rename/prepareSupport"),
        }
    }

    pub fn offer(&self) -> ServerCapabilities {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::Full),
            save: Some(true.into()),
            ..Default::default()
        };
        let completion = CompletionOptions {
            trigger_characters: Some(vec![".".into(), "@".into()]),
            ..Default::default()
        };
        let rename = RenameOptions { prepare_provider: Some(true), ..Default::default() };
        let tokens = SemanticTokensOptions {
            legend: look::legend(),
            full: Some(true.into()),
            ..Default::default()
        };
        let folders = WorkspaceFoldersServerCapabilities {
            supported: Some(true),
            change_notifications: Some(true.into()),
        };
        ServerCapabilities {
            position_encoding: Some(PositionEncodingKind::UTF16),
            text_document_sync: Some(sync.into()),
            completion_provider: Some(completion),
            definition_provider: Some(true.into()),
            document_formatting_provider: Some(true.into()),
            document_highlight_provider: Some(true.into()),
            document_symbol_provider: Some(true.into()),
            hover_provider: Some(true.into()),
            references_provider: Some(true.into()),
            rename_provider: Some(if self.prepares_renames { rename.into() } else { true.into() }),
            semantic_tokens_provider: Some(tokens.into()),
            workspace: Some(WorkspaceOptions {
                workspace_folders: Some(folders),
                ..Default::default()
            }),
            workspace_symbol_provider: Some(true.into()),
            ..Default::default()
        }
    }
}
