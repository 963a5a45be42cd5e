//! A language server. It checks each open file as a part of every description that imports it.

mod completion;
mod diagnostics;
mod documents;
mod navigation;
mod outline;
mod protocol;
mod receiver;
mod rename;
mod workspace;

use std::io;
use std::path::PathBuf;

use diagnostics::Published;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use protocol::{Refusal, path_of};
use serde_json::{Value, json};
use workspace::Workspace;

/// Serves one client on standard input and output. Imports are also looked for in `search`.
pub fn serve(search: Vec<PathBuf>) -> io::Result<()> {
    let (connection, threads) = Connection::stdio();
    let (id, params) = connection.initialize_start().map_err(io::Error::other)?;
    let about = json!({ "name": "apic", "version": env!("CARGO_PKG_VERSION") });
    let result = json!({ "capabilities": capabilities(), "serverInfo": about });
    connection.initialize_finish(id, result).map_err(io::Error::other)?;

    let mut server = Server {
        connection,
        workspace: Workspace::new(&params, search),
        published: Published::default(),
    };
    if params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true {
        server.watch_files()?;
    }
    let was_shut_down = server.run()?;
    drop(server);
    threads.join()?;
    if was_shut_down {
        Ok(())
    } else {
        Err(io::Error::other("the client left without shutting down"))
    }
}

fn capabilities() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
        "completionProvider": { "triggerCharacters": [".", "@"] },
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentHighlightProvider": true,
        "documentSymbolProvider": true,
        "hoverProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "semanticTokensProvider": { "legend": outline::legend(), "full": true },
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
        "workspaceSymbolProvider": true,
    })
}

struct Server {
    connection: Connection,
    workspace: Workspace,
    published: Published,
}

impl Server {
    /// Returns whether the client ended the session in the proper way.
    fn run(&mut self) -> io::Result<bool> {
        let mut is_stale = false;
        loop {
            // Edits that came during one check are all applied before the next.
            let waiting = self.connection.receiver.try_recv().ok();
            if !matches!(waiting, Some(Message::Notification(_))) && std::mem::take(&mut is_stale) {
                for params in self.published.refresh(&mut self.workspace) {
                    self.send(Notification::new("textDocument/publishDiagnostics".into(), params))?;
                }
            }
            match waiting.or_else(|| self.connection.receiver.recv().ok()) {
                Some(Message::Request(request)) if request.method == "shutdown" => {
                    self.send(Response::new_ok(request.id, ()))?;
                    return self.await_exit();
                }
                Some(Message::Request(request)) => {
                    let response = match self.answer(&request.method, &request.params) {
                        Ok(result) => Response::new_ok(request.id, result),
                        Err(Refusal { code, message }) => {
                            Response::new_err(request.id, code, message)
                        }
                    };
                    self.send(response)?;
                }
                Some(Message::Notification(note)) => {
                    is_stale |= self.heed(&note.method, &note.params).is_some()
                }
                Some(Message::Response(_)) => {}
                None => return Ok(false),
            }
        }
    }

    /// Refuses what is asked after `shutdown`, as the protocol says. `exit` ends the messages.
    fn await_exit(&self) -> io::Result<bool> {
        for message in &self.connection.receiver {
            if let Message::Request(Request { id, .. }) = message {
                let code = ErrorCode::InvalidRequest as i32;
                self.send(Response::new_err(id, code, "the server has shut down".into()))?;
            }
        }
        Ok(true)
    }

    fn answer(&mut self, method: &str, params: &Value) -> Result<Value, Refusal> {
        let answer = match method {
            "textDocument/completion" => completion::complete,
            "textDocument/definition" => navigation::definition,
            "textDocument/documentHighlight" => navigation::highlights,
            "textDocument/documentSymbol" => outline::document_symbols,
            "textDocument/formatting" => outline::format,
            "textDocument/hover" => navigation::hover,
            "textDocument/prepareRename" => rename::prepare,
            "textDocument/references" => navigation::references,
            "textDocument/rename" => rename::rename,
            "textDocument/semanticTokens/full" => outline::semantic_tokens,
            "workspace/symbol" => outline::workspace_symbols,
            _ => {
                return Err(Refusal::new(
                    ErrorCode::MethodNotFound,
                    format!("{method} is not supported"),
                ));
            }
        };
        answer(&mut self.workspace, params)
    }

    /// Gives `None` if the notification changes nothing.
    fn heed(&mut self, method: &str, params: &Value) -> Option<()> {
        let document = &params["textDocument"];
        match method {
            "textDocument/didOpen" | "textDocument/didChange" => {
                let changed = params["contentChanges"].as_array().and_then(|all| all.last());
                let (uri, text) =
                    (document["uri"].as_str()?, changed.unwrap_or(document)["text"].as_str()?);
                self.workspace.edit(uri, text, document["version"].as_i64());
                self.published.expect(uri);
            }
            "textDocument/didClose" => self.workspace.close(document["uri"].as_str()?),
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" => {
                self.workspace.forget_disk()
            }
            "workspace/didChangeWorkspaceFolders" => {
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

    fn watch_files(&self) -> io::Result<()> {
        let watch = json!({
            "id": "descriptions",
            "method": "workspace/didChangeWatchedFiles",
            "registerOptions": { "watchers": [{ "globPattern": "**/*.api" }] },
        });
        self.send(Request::new(
            0.into(),
            "client/registerCapability".into(),
            json!({ "registrations": [watch] }),
        ))
    }

    fn send(&self, message: impl Into<Message>) -> io::Result<()> {
        self.connection.sender.send(message.into()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}
