use std::process::Command;

use serde_json::{Value, json};

use crate::client::{Client, uri};
use crate::project::{Project, repository};

const ROOT: &str =
    "import \"parts/state.api\"\nimport \"parts/commands.api\"\nimport shapes \"shapes.api\"\n";
const SHAPES: &str = "class Circle { f32 radius }\n";
const STATE: &str = "enum Mode { Off = 0 Dim = 1 }
class Base {
  /// How **bright** it is.
  u32 level
}
class Lamp : Base { Mode mode  ref!Lamp next }
map!(u32, ref!Lamp) Lamps
sub T same!T(T value) { return value }
";
const COMMANDS: &str = "cmd void dim(u32 id, Mode wanted, const Lamp* given) {
  lamp := Lamps[same!u32(id)]
  /* 😀é */ lamp.level = given[0].level
  if same!bool(true) { inner := 1  _ = inner }
}
";

struct Session {
    client: Client,
    project: Project,
    text: String,
}

impl Session {
    /// Has `parts/commands.api` open.
    fn new() -> Self {
        let project = Project::new(&[
            ("lamp.api", ROOT),
            ("shapes.api", SHAPES),
            ("parts/state.api", STATE),
            ("parts/commands.api", COMMANDS),
        ]);
        let capabilities = crate::capabilities::all();
        let mut client = Client::start(
            json!({ "rootUri": uri(&project.path("")), "capabilities": capabilities }),
        );
        assert_eq!(client.open(&project.path("parts/commands.api"), COMMANDS), [] as [Value; 0]);
        Self { client, project, text: COMMANDS.to_owned() }
    }

    fn type_in(&mut self, text: &str) -> Vec<Value> {
        text.clone_into(&mut self.text);
        self.client.change(&self.project.path("parts/commands.api"), text)
    }

    /// Asks about the place after the first `before` in the open file.
    fn ask(&mut self, method: &str, before: &str, mut params: Value) -> Result<Value, String> {
        let head = &self.text[..self.text.find(before).unwrap() + before.len()];
        let character = head.rsplit('\n').next().unwrap().encode_utf16().count();
        params["position"] = json!({ "line": head.matches('\n').count(), "character": character });
        params["textDocument"] = json!({ "uri": uri(&self.project.path("parts/commands.api")) });
        self.client.request(&format!("textDocument/{method}"), params)
    }

    fn rename(&mut self, before: &str, name: &str) -> Result<Vec<String>, String> {
        let edit = self.ask("rename", before, json!({ "newName": name }))?;
        let files = edit["changes"].as_object().unwrap().iter();
        Ok(files
            .flat_map(|(uri, edits)| {
                list(edits).map(move |it| place(&json!({ "uri": uri, "range": it["range"] })))
            })
            .collect())
    }

    /// The labels that are offered at the end of a new statement.
    fn complete(&mut self, statement: &str) -> Vec<String> {
        self.type_in(&COMMANDS.replace("\n}\n", &format!("\n  {statement}\n}}\n")));
        let offered = self.ask("completion", &format!("}}\n  {statement}"), json!({})).unwrap();
        list(&offered["items"]).map(|item| item["label"].as_str().unwrap().to_owned()).collect()
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// `file:line:start-end`, counted from 0.
fn place(location: &Value) -> String {
    let (file, range) =
        (location["uri"].as_str().unwrap().rsplit('/').next().unwrap(), &location["range"]);
    format!(
        "{file}:{}:{}-{}",
        range["start"]["line"], range["start"]["character"], range["end"]["character"]
    )
}

fn codes(diagnostics: &[Value]) -> Vec<&str> {
    diagnostics.iter().map(|it| it["code"].as_str().unwrap()).collect()
}

#[test]
fn diagnostics_follow_unsaved_and_broken_text() {
    let mut session = Session::new();
    let found =
        session.type_in(&COMMANDS.replace("lamp.level", "lamp.levle").replace(":= 1", ":= *"));
    assert_eq!(codes(&found), ["E0203", "E0101"]);
    assert_eq!(found[0]["range"]["start"], json!({ "line": 2, "character": 17 }));
    assert!(found[0]["message"].as_str().unwrap().contains("did you mean `level`?"));
    assert_eq!(
        session.ask("definition", "Lam", json!({})).map(|it| place(&it)).unwrap(),
        "state.api:5:6-10"
    );

    assert_eq!(codes(&session.type_in(&COMMANDS.replace("_ = inner", ""))), ["unused-local"]);

    // An edit here breaks a file that is not open, and undoing it mends that file.
    let state = session.project.path("parts/state.api");
    session.type_in(&format!("{COMMANDS}class Lamp {{}}"));
    assert_eq!(codes(&session.client.diagnostics(&state, Value::Null))[0], "E0204");
    assert!(session.type_in(COMMANDS).is_empty());
    assert!(session.client.diagnostics(&state, Value::Null).is_empty());
}

#[test]
fn a_root_is_found_without_a_workspace_and_settings_apply() {
    let project = Project::new(&[
        ("a.api", "import \"in/b.api\"\nimport \"far.api\"\nu32 Level"),
        ("lib/far.api", "u32 Far"),
    ]);
    project.write("in/other.txt", "");
    let options = json!({ "search": [project.path("lib")], "deny": ["unused-local"] });
    let mut client = Client::start(
        json!({ "rootUri": null, "capabilities": {}, "initializationOptions": options }),
    );
    let found = client.open(&project.path("in/b.api"), "cmd void f() { sum := Level + Far }");
    assert_eq!((codes(&found), &found[0]["severity"]), (vec!["unused-local"], &json!(1)));
}

#[test]
fn hover_definition_and_references() {
    let mut session = Session::new();
    let mut hover =
        |before| session.ask("hover", before, json!({})).unwrap()["contents"]["value"].clone();
    assert_eq!(hover("lamp.le"), "```api\nu32 level\n```\n\nHow **bright** it is.");
    assert_eq!(hover("*/ la"), "```api\nref!Lamp lamp\n```");
    assert_eq!(hover("Mo"), "```api\nenum Mode : u32 {\n  Off = 0\n  Dim = 1\n}\n```");
    assert_eq!(hover("[sa"), "```api\nsub T same!T(T value)\n```");
    assert_eq!(hover("/* "), Value::Null);

    assert_eq!(
        place(&session.ask("definition", "lamp.level", json!({})).unwrap()),
        "state.api:3:6-11"
    );
    let mut references = |with: bool| {
        let found = session.ask(
            "references",
            "lamp.",
            json!({ "context": { "includeDeclaration": with } }),
        );
        Vec::from_iter(list(&found.unwrap()).map(place))
    };
    assert_eq!(references(false), ["commands.api:2:17-22", "commands.api:2:34-39"]);
    assert_eq!(references(true).len(), 3);
}

#[test]
fn rename_reaches_every_root_that_shares_a_file() {
    let mut session = Session::new();
    session.project.write("other.api", "import \"parts/state.api\"\ncmd void f() { clear(Lamps) }");
    let mut places = session.rename(":= La", "Lights").unwrap();
    places.sort();
    assert_eq!(places, ["commands.api:1:10-15", "other.api:1:21-26", "state.api:6:20-25"]);
    assert_eq!(session.rename("[sa", "identity").unwrap().len(), 3);
    assert_eq!(session.rename("u32 i", "label").unwrap().len(), 2);
}

#[test]
fn a_rename_that_could_break_something_is_refused() {
    let mut session = Session::new();
    for (before, name, reason) in [
        ("u32 i", "two words", "is not a name"),
        ("u32 i", "if", "after renaming"),
        ("u32 i", "Lamps", "ambiguous"),
        ("lamp.", "mode", "already"),
        ("(u3", "word", "can be renamed"),
    ] {
        let refusal = session.rename(before, name).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
    for unchecked in ["sub void spare!T() { clear(Lamps) }", "cmd void broken() { clear(Lamps, * }"]
    {
        session.type_in(&format!("{COMMANDS}{unchecked}"));
        assert!(
            session
                .rename(":= La", "Lights")
                .unwrap_err()
                .contains("cannot tell what `Lamps` means")
        );
    }
}

#[test]
fn completion_in_unfinished_statements() {
    let mut session = Session::new();
    for receiver in [
        "lamp",
        "if Lamps[id + 1].next",
        "x := given[0]",
        "_ = as!const Lamp*(given)[0]",
        "f(given",
    ] {
        assert_eq!(
            session.complete(&format!("{receiver}.")),
            ["level", "mode", "next"],
            "{receiver}"
        );
    }
    assert_eq!(session.complete("lamp.ne"), ["next"]);
    assert_eq!(session.complete("_ = Mode."), ["Off", "Dim"]);
    assert_eq!(session.complete("_ = shapes."), ["Circle"]);
    for expecting in ["if lamp.mode == ", "switch wanted { case ", "_ = Lamp(mode: "] {
        assert_eq!(session.complete(expecting)[..2], ["Off", "Dim"], "{expecting}");
    }
    assert_eq!(session.complete("_ = new!Lamp(")[..3], ["level", "mode", "next"]);
    assert_eq!(session.complete("_ = lam"), ["lamp", "Lamps", "Lamp"]);
    assert!(!session.complete("_ = ").contains(&"inner".to_owned()));
    assert_eq!(session.complete("switch id { @unus"), ["unused"]);
    assert!(session.complete("// lamp.").is_empty());
}

#[test]
fn symbols_tokens_and_formatting() {
    let mut session = Session::new();
    session.type_in("/* a\r\n😀 */ class Extra { u32 é }\r\n\r\n@unused  u32 Count\r\n");
    let symbols = session.ask("documentSymbol", "", json!({})).unwrap();
    assert_eq!(
        [&symbols[0]["name"], &symbols[0]["children"][0]["name"], &symbols[1]["name"]],
        ["Extra", "é", "Count"]
    );
    let found = session.client.request("workspace/symbol", json!({ "query": "lmp" })).unwrap();
    assert_eq!(
        Vec::from_iter(list(&found).map(|it| place(&it["location"]))),
        ["state.api:5:6-10", "state.api:6:20-25"]
    );

    let tokens = session.ask("semanticTokens/full", "", json!({})).unwrap();
    let expected = [
        [0, 0, 4, 1, 0],
        [1, 0, 5, 1, 0],
        [0, 6, 5, 0, 0],
        [0, 6, 5, 6, 1],
        [0, 8, 3, 8, 8],
        [0, 4, 1, 11, 1],
        [2, 0, 1, 4, 0],
    ];
    assert_eq!(tokens["data"].as_array().unwrap()[..35], *expected.as_flattened());

    session.type_in("u32 Tidy\r\n\r\n// é\r\n@unused  u32 Count\r\n// Tidy too.\r\n");
    let range =
        json!({ "start": { "line": 3, "character": 0 }, "end": { "line": 4, "character": 0 } });
    assert_eq!(
        session.ask("formatting", "", json!({})).unwrap(),
        json!([{ "range": range, "newText": "@unused u32 Count\r\n" }])
    );
    session.type_in("class  {");
    assert_eq!(session.ask("formatting", "", json!({})).unwrap(), Value::Null);
}

#[test]
fn every_request_is_answered_on_text_cut_anywhere() {
    let mut session = Session::new();
    let whole =
        std::fs::read_to_string(repository("tests/author/format/bodies.api")).unwrap() + COMMANDS;
    for (cut, _) in whole.char_indices().step_by(7) {
        let rest = whole.ceil_char_boundary(cut + cut % 5 * 3);
        session.type_in(&[&whole[..cut], &whole[rest..]].concat());
        for method in [
            "completion",
            "hover",
            "references",
            "documentSymbol",
            "semanticTokens/full",
            "formatting",
        ] {
            session.ask(method, &whole[..cut], json!({})).unwrap();
        }
        _ = session.rename(&whole[..cut], "renamed");
    }
    let position = json!({ "line": u32::MAX, "character": u32::MAX });
    let far = json!({ "textDocument": { "uri": "untitled:é" }, "position": position });
    assert_eq!(session.client.request("textDocument/hover", far), Ok(Value::Null));
    assert!(session.client.request("textDocument/hover", json!([])).is_err());
    assert!(session.client.request("no/such", Value::Null).is_err());
}

#[test]
fn neovim_gets_diagnostics_a_definition_and_a_rename() {
    let project = Project::new(&[
        ("lamp.api", "import \"parts/state.api\"\nimport \"parts/commands.api\"\n"),
        ("parts/state.api", "/* 😀 état */ u32 Größe\n"),
        ("parts/commands.api", "cmd void set(u32 é) { /* 😀 */ Größe = é + Größee }\n"),
    ]);
    let apic = std::path::Path::new(env!("CARGO_BIN_EXE_apic")).with_file_name("");
    let mut nvim = Command::new("nvim");
    nvim.args(["--headless", "-n", "-i", "NONE", "-u"]).arg(repository("editors/neovim/apic.lua"));
    nvim.arg("-S").arg(repository("tests/author/neovim.lua")).current_dir(project.path(""));
    nvim.env("PATH", format!("{}:{}", apic.display(), std::env::var("PATH").unwrap()));
    let output = nvim
        .envs(
            ["XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"]
                .map(|name| (name, project.path(".nvim"))),
        )
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "E0202 Größee\nstate.api Größe\n");
    assert_eq!(project.read("parts/state.api"), "/* 😀 état */ u32 Maß\n");
    assert_eq!(
        project.read("parts/commands.api"),
        "cmd void set(u32 é) { /* 😀 */ Maß = é + Maß }\n"
    );
}

#[test]
fn an_annotation_is_explained_on_hover_and_in_completion() {
    let mut session = Session::new();
    session.type_in("@glue cmd void f() {}");
    let hover = session.ask("hover", "@gl", json!({})).unwrap()["contents"].to_string();
    let offered = session.ask("completion", "@glue", json!({})).unwrap()["items"][0].to_string();
    for text in [hover, offered] {
        assert!(text.contains("@glue(side?)") && text.contains("It stands on a command"), "{text}");
    }
}
