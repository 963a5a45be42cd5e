//! A language server. It checks each open file as a part of every description that imports it.
//!
//! Answers have the protocol's types. Of a request only the parameters that matter are read, so one
//! that lacks some other is still answered.

mod capabilities;
mod completion;
mod diagnostics;
mod documents;
mod formatting;
mod look;
mod navigation;
mod protocol;
mod receiver;
mod rename;
mod symbols;
mod transport;
mod workspace;

use std::io;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use diagnostics::Published;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use lsp_types::{self as lsp, LspNotificationMethod as Told, LspRequestMethod as Asked};
use protocol::{parameter, path_of};
use serde_json::Value;
use transport::send;
use workspace::Workspace;

type Messages = Receiver<io::Result<Message>>;

/// Serves one client on standard input and output. Imports are also looked for in `search`.
pub fn serve(search: Vec<PathBuf>) -> io::Result<()> {
    let messages = transport::listen()?;
    let left = || io::Error::other("the client left without shutting down");
    let (code, why) = (ErrorCode::ServerNotInitialized, "the server is not initialized");
    let Request { id, params, .. } =
        refuse_until(&messages, Some(Asked::Initialize), code, why)?.ok_or_else(left)?;
    let workspace = Workspace::new(&params, search);
    let about =
        lsp::ServerInfo { name: "apic".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
    let capabilities = workspace.client.offer();
    send(Response::new_ok(id, lsp::InitializeResult { capabilities, server_info: Some(about) }))?;

    let mut server = Server { workspace, published: Published::default() };
    let shutdown = server.run(&messages)?.ok_or_else(left)?;
    send(Response::new_ok(shutdown, ()))?;
    refuse_until(&messages, None, ErrorCode::InvalidRequest, "the server has shut down")?;
    Ok(())
}

/// Refuses every request up to the `wanted` one. Gives `None` if the client leaves first.
fn refuse_until(
    messages: &Messages,
    wanted: Option<Asked<'_>>,
    code: ErrorCode,
    why: &str,
) -> io::Result<Option<Request>> {
    let wanted = wanted.map(|method| method.as_str());
    for message in messages {
        match message? {
            Message::Request(request) if Some(&*request.method) == wanted => {
                return Ok(Some(request));
            }
            Message::Request(request) => {
                send(Response::new_err(request.id, code as i32, why.into()))?;
            }
            Message::Notification(note) if note.method == Told::Exit.as_str() => break,
            _ => {}
        }
    }
    Ok(None)
}

struct Server {
    workspace: Workspace,
    published: Published,
}

impl Server {
    /// Gives the id of the request to shut down, or `None` if the client leaves without one.
    fn run(&mut self, messages: &Messages) -> io::Result<Option<RequestId>> {
        let mut is_stale = false;
        loop {
            // Edits that came during one check are all applied before the next.
            let waiting = messages.try_recv().ok().transpose()?;
            if !matches!(waiting, Some(Message::Notification(_))) && std::mem::take(&mut is_stale) {
                for params in self.published.refresh(&mut self.workspace) {
                    let method = Told::TextDocumentPublishDiagnostics;
                    send(Notification::new(method.to_string(), params))?;
                }
            }
            match waiting.map(Ok).or_else(|| messages.recv().ok()).transpose()? {
                Some(Message::Request(request)) if request.method == Asked::Shutdown.as_str() => {
                    return Ok(Some(request.id));
                }
                Some(Message::Request(request)) => send(self.answer(request))?,
                Some(Message::Notification(note)) => match Told::from(&*note.method) {
                    Told::Exit => return Ok(None),
                    Told::Initialized if self.workspace.client.watches_files => watch_files()?,
                    method => is_stale |= self.heed(method, &note.params).is_some(),
                },
                Some(Message::Response(_)) => {}
                None => return Ok(None),
            }
        }
    }

    fn answer(&mut self, request: Request) -> Response {
        let request = &request;
        match Asked::from(&*request.method) {
            Asked::TextDocumentCompletion => {
                self.respond::<lsp::CompletionRequest>(request, completion::complete)
            }
            Asked::TextDocumentDefinition => {
                self.respond::<lsp::DefinitionRequest>(request, navigation::definition)
            }
            Asked::TextDocumentDocumentHighlight => {
                self.respond::<lsp::DocumentHighlightRequest>(request, navigation::highlights)
            }
            Asked::TextDocumentDocumentSymbol => {
                self.respond::<lsp::DocumentSymbolRequest>(request, symbols::document_symbols)
            }
            Asked::TextDocumentFormatting => {
                self.respond::<lsp::DocumentFormattingRequest>(request, formatting::format)
            }
            Asked::TextDocumentHover => {
                self.respond::<lsp::HoverRequest>(request, navigation::hover)
            }
            Asked::TextDocumentPrepareRename => {
                self.respond::<lsp::PrepareRenameRequest>(request, rename::prepare)
            }
            Asked::TextDocumentReferences => {
                self.respond::<lsp::ReferencesRequest>(request, navigation::references)
            }
            Asked::TextDocumentRename => {
                self.respond::<lsp::RenameRequest>(request, rename::rename)
            }
            Asked::TextDocumentSemanticTokensFull => {
                self.respond::<lsp::SemanticTokensRequest>(request, look::semantic_tokens)
            }
            Asked::WorkspaceSymbol => {
                self.respond::<lsp::WorkspaceSymbolRequest>(request, symbols::workspace_symbols)
            }
            method => {
                let message = format!("{method} is not supported");
                Response::new_err(request.id.clone(), ErrorCode::MethodNotFound as i32, message)
            }
        }
    }

    fn respond<R: lsp::Request>(
        &mut self,
        request: &Request,
        answer: fn(&mut Workspace, &Value) -> Result<R::Result, protocol::Refusal>,
    ) -> Response {
        match answer(&mut self.workspace, &request.params) {
            Ok(result) => Response::new_ok(request.id.clone(), result),
            Err(refusal) => Response::new_err(request.id.clone(), refusal.code, refusal.message),
        }
    }

    /// Applies a notification. Gives `None` if it changes nothing.
    fn heed(&mut self, method: Told<'_>, params: &Value) -> Option<()> {
        let document = &params["textDocument"];
        match method {
            Told::TextDocumentDidOpen | Told::TextDocumentDidChange => {
                let changed = params["contentChanges"].as_array().and_then(|all| all.last());
                let (uri, text) =
                    (document["uri"].as_str()?, changed.unwrap_or(document)["text"].as_str()?);
                self.workspace.edit(uri, text, parameter(document, "/version").ok());
                self.published.expect(uri);
            }
            Told::TextDocumentDidClose => self.workspace.close(document["uri"].as_str()?),
            Told::TextDocumentDidSave | Told::WorkspaceDidChangeWatchedFiles => {
                self.workspace.forget_disk()
            }
            Told::WorkspaceDidChangeWorkspaceFolders => {
                let folders = |key: &str| {
                    let all = params["event"][key].as_array().into_iter().flatten();
                    all.filter_map(|folder| folder["uri"].as_str()).map(path_of).collect::<Vec<_>>()
                };
                self.workspace.change_folders(folders("added"), &folders("removed"));
            }
            _ => return None,
        }
        Some(())
    }
}

fn watch_files() -> io::Result<()> {
    let glob_pattern = lsp::GlobPattern::Pattern("**/*.api".into());
    let watchers = vec![lsp::FileSystemWatcher { glob_pattern, kind: None }];
    let options = lsp::DidChangeWatchedFilesRegistrationOptions { watchers };
    let registrations = vec![lsp::Registration {
        id: "descriptions".into(),
        method: Told::WorkspaceDidChangeWatchedFiles.to_string(),
        register_options: Some(serde_json::to_value(options)?),
    }];
    let method = Asked::ClientRegisterCapability.to_string();
    send(Request::new(0.into(), method, lsp::RegistrationParams { registrations }))
}
