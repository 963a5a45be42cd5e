//! A bare client of `apic lsp`, shared with the benchmark.

use std::io::{BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

pub struct Client {
    pub server: Child,
    output: BufReader<ChildStdout>,
    version: i32,
    /// The server's capabilities.
    pub offered: Value,
}

pub fn uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'#');
    format!("file://{}", utf8_percent_encode(path.to_str().unwrap(), ESCAPED))
}

impl Client {
    /// `params` are those of `initialize`.
    pub fn start(params: Value) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_apic"));
        let mut server =
            command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, output, version: 0, offered: Value::Null };
        client.offered = client.request("initialize", params).unwrap()["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params).into());
    }

    /// Sends text that need not be a message.
    pub fn send_text(&mut self, text: &str) {
        let input = self.server.stdin.as_mut().unwrap();
        write!(input, "Content-Length: {}\r\n\r\n{text}", text.len()).unwrap();
    }

    /// The result, or the message of a refusal.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.send(Request::new(1.into(), method.into(), params).into());
        let mut response = self.next(|message| message["id"] == 1 && message["method"].is_null());
        match response["error"]["message"].as_str() {
            Some(message) => Err(message.to_owned()),
            None => Ok(response["result"].take()),
        }
    }

    /// Opens a file with this text, and gives its diagnostics.
    pub fn open(&mut self, path: &Path, text: &str) -> Vec<Value> {
        self.version += 1;
        let document =
            json!({ "uri": uri(path), "languageId": "api", "version": self.version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        self.diagnostics(path, self.version.into())
    }

    /// Replaces the text of an open file, and gives its diagnostics.
    pub fn change(&mut self, path: &Path, text: &str) -> Vec<Value> {
        self.version += 1;
        let document = json!({ "uri": uri(path), "version": self.version });
        let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", params);
        self.diagnostics(path, self.version.into())
    }

    /// The next diagnostics for a file. One that is not open has a null version.
    pub fn diagnostics(&mut self, path: &Path, version: Value) -> Vec<Value> {
        let uri = uri(path);
        let mut message =
            self.next(|it| it["params"]["uri"] == uri && it["params"]["version"] == version);
        std::mem::take(message["params"]["diagnostics"].as_array_mut().unwrap())
    }

    fn send(&mut self, message: Message) {
        message.write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn next(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let read =
            || serde_json::to_value(Message::read(&mut self.output).unwrap().unwrap()).unwrap();
        std::iter::repeat_with(read).find(is_wanted).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.request("shutdown", Value::Null).unwrap();
            // A straggler must not end the session with an error.
            self.notify("$/cancelRequest", json!({ "id": 1 }));
            assert!(self.request("workspace/symbol", json!({ "query": "" })).is_err());
            self.notify("exit", Value::Null);
            assert!(self.server.wait().unwrap().success());
        }
    }
}
