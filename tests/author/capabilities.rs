//! The language server with clients that can do little, and with messages that are not sound.

use serde_json::{Value, json};

use crate::client::{Client, uri};
use crate::project::Project;

const TEXT: &str = "/// A **lamp**.
class Lamp { u32 level }
cmd void dim(Lamp lamp) { spare := Lamp() }
";

/// The capabilities of a client that understands all that the server can send.
pub fn all() -> Value {
    let (markdown, kinds) = (json!(["markdown", "plaintext"]), json!({ "valueSet": [1] }));
    json!({ "textDocument": {
        "hover": { "contentFormat": markdown },
        "completion": {
            "completionItem": { "documentationFormat": markdown },
            "completionItemKind": kinds,
        },
        "documentSymbol": { "hierarchicalDocumentSymbolSupport": true, "symbolKind": kinds },
        "publishDiagnostics": { "relatedInformation": true, "tagSupport": { "valueSet": [1, 2] } },
        "rename": { "prepareSupport": true },
    } })
}

/// The parts of the server's answers that depend on what the client can do.
fn answers(capabilities: Value) -> Value {
    let project = Project::new(&[]);
    let path = project.path("lamp.api");
    let mut client = Client::start(json!({ "capabilities": capabilities }));
    let unused = client.open(&path, TEXT).pop().unwrap();
    let mut ask = |method: &str| {
        let position = json!({ "line": 2, "character": 17 });
        let params = json!({ "textDocument": { "uri": uri(&path) }, "position": position });
        client.request(&format!("textDocument/{method}"), params).unwrap()
    };
    let (hover, offered, symbols) = (ask("hover"), ask("completion"), ask("documentSymbol"));
    let repeated = client.change(&path, "class A {\n  u32 b\n  u32 b\n}").remove(0);
    json!({
        "hover": hover["contents"],
        "completion": [offered["items"][0]["kind"], offered["items"][0]["documentation"]["kind"]],
        "symbols": [symbols[0]["kind"], symbols[1]["name"], symbols[1]["containerName"]],
        "tags": unused["tags"],
        "related": repeated["relatedInformation"][0]["message"],
        "related in message": repeated["message"].as_str().unwrap().contains(":2:7: first here"),
        "rename": client.offered["renameProvider"],
    })
}

#[test]
fn a_client_gets_only_what_it_says_that_it_understands() {
    let plain = json!({
        "hover": { "kind": "plaintext", "value": "class Lamp {\n  u32 level\n}\n\nA **lamp**." },
        "completion": [7, "plaintext"],
        "symbols": [5, "level", "Lamp"],
        "tags": null,
        "related": null,
        "related in message": true,
        "rename": true,
    });
    assert_eq!(answers(json!({})), plain);
    assert_eq!(answers(json!({ "textDocument": { "hover": [], "rename": 3 } })), plain);
    let markdown = "```api\nclass Lamp {\n  u32 level\n}\n```\n\nA **lamp**.";
    let rich = json!({
        "hover": { "kind": "markdown", "value": markdown },
        "completion": [22, "markdown"],
        "symbols": [23, "dim", null],
        "tags": [1],
        "related": "first here",
        "related in message": false,
        "rename": { "prepareProvider": true },
    });
    assert_eq!(answers(all()), rich);
}

#[test]
fn half_of_a_utf16_pair_is_one_column() {
    let project = Project::new(&[]);
    let path = project.path("a.api");
    let mut client = Client::start(json!({ "capabilities": {} }));
    let cases = [(r"\ud83d", 1), (r"\uDE00\ud83d", 2), (r"\ud83d\ud83d\ude00", 3), (r"\\ud83d", 6)];
    for (version, (escapes, columns)) in cases.into_iter().enumerate() {
        let document = json!({ "uri": uri(&path), "version": version, "text": "/*HERE*/Nope x" });
        let open =
            json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } });
        client.send_text(&open.to_string().replace("HERE", escapes));
        let found = client.diagnostics(&path, version.into());
        assert_eq!(found[0]["range"]["start"]["character"], 4 + columns, "{escapes}");
    }
}

#[test]
fn text_that_is_no_message_is_refused_and_the_session_goes_on() {
    let project = Project::new(&[]);
    let bodies = [
        r#"{"id":1,"method":"workspace/symbol"}"#,
        r#"{"id":2,"method":"initialize","params":{}}"#,
        r#"{"id":"\"#,
        r#"{"id":3,"method":"shutdown"}"#,
        r#"{"method":"exit"}"#,
    ];
    let input = bodies.map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())).concat();
    let output = project.apic_reading(&["lsp"], &input).exits(0).stdout;
    for part in ["-32002", "serverInfo", "-32700", r#""id":3,"result":null"#] {
        assert!(output.contains(part), "no {part} in {output}");
    }
}
