//! What an overlay adds is seen by every tool as a part of the declaration.

use serde_json::{Value, json};

use crate::client::{Client, uri};
use crate::project::Project;

const DECLARED: &str = "type u64 Queue
class Size { u32 width }
class Tile : Size {}
/// From the header.
@first cmd s32 submit(this Queue queue, const u8* data, u32 count) { return ? }
cmd void resize(Tile tile) {}
";

const OVERLAY: &str = r#"import "declared.api"
u32 Bytes
sub void add(u32 more) { Bytes += more }
/// By hand.
@second extend Queue.submit(@bytes data, count = 4) {
  add(count)
  return ?
}
extend Size { @pixels width = 640 }
"#;

fn project() -> Project {
    Project::new(&[("declared.api", DECLARED), ("root.api", OVERLAY)])
}

#[test]
fn the_dump_has_one_whole_declaration() {
    let dump = project().apic(&["dump", "root.api"]).exits(0).stdout;
    let dump: Value = serde_json::from_str(&dump).unwrap();
    let names = |decl: &Value| {
        Value::from_iter(
            decl["annotations"].as_array().unwrap().iter().map(|it| it["name"].clone()),
        )
    };
    let submit = &dump["commands"][0];
    assert_eq!(names(submit), json!(["first", "second"]));
    assert_eq!(submit["docs"], "From the header.\n\nBy hand.");
    assert_eq!([&submit["span"]["line"], &submit["overlays"][0]["line"]], [5, 5]);
    assert_eq!(submit["overlays"][0]["file"], "root.api");
    assert_eq!(names(&submit["parameters"][1]), json!(["bytes"]));
    assert_eq!(submit["parameters"][2]["value"]["constant"], 4);
    let inherited = &dump["classes"][1]["fields"][0];
    assert_eq!(
        (names(inherited), &inherited["value"]["constant"]),
        (json!(["pixels"]), &json!(640))
    );
}

#[test]
fn pages_and_lints_follow_an_overlays_body() {
    let project = project();
    project.apic(&["lint", "root.api", "--deny", "unused-subroutine"]).exits(0);
    project.apic(&["doc", "root.api", "-o", "out"]).exits(0);
    let page = project.read("out/command.Queue.submit.html");
    for part in ["Extended at root.api:5", ">second<", "By hand.", "global.Bytes.html"] {
        assert!(page.contains(part), "no {part} in {page}");
    }
    assert!(project.read("out/subroutine.add.html").contains("command.Queue.submit.html"));
}

#[test]
fn the_editor_follows_names_between_the_files() {
    let project = project();
    let root = project.path("root.api");
    let mut client = Client::start(json!({ "rootUri": uri(&project.path("")) }));
    client.open(&root, OVERLAY);
    let ask = |client: &mut Client, method: &str, text: &str, before: &str| {
        client.change(&root, text);
        let head = &text[..text.find(before).unwrap() + before.len()];
        let column = head.rsplit('\n').next().unwrap().len();
        let position = json!({ "line": head.matches('\n').count(), "character": column });
        let document = json!({ "uri": uri(&root) });
        let params = json!({ "textDocument": document, "position": position, "newName": "other" });
        client.request(&format!("textDocument/{method}"), params).unwrap()
    };
    let each = |list: &Value, key: &str| {
        Value::from_iter(list.as_array().unwrap().iter().map(|it| it[key].clone()))
    };

    let found = ask(&mut client, "definition", OVERLAY, "@bytes da");
    assert!(found["uri"].as_str().unwrap().ends_with("/declared.api"));
    assert_eq!(found["range"]["start"], json!({ "line": 4, "character": 50 }));
    for (before, edits) in [("add(cou", 3), ("extend Que", 3), ("Queue.sub", 2), ("@pixels w", 2)] {
        let changes = ask(&mut client, "rename", OVERLAY, before)["changes"].take();
        let files = changes.as_object().unwrap().values();
        assert_eq!(files.map(|it| it.as_array().unwrap().len()).sum::<usize>(), edits, "{before}");
    }
    let symbols = ask(&mut client, "documentSymbol", OVERLAY, "");
    assert_eq!(each(&symbols, "name"), json!(["Bytes", "add", "Queue.submit", "Size", "width"]));
    for (typed, labels) in [
        ("extend res", json!(["resize"])),
        ("extend Size, Queue.", json!(["submit"])),
        ("extend Queue.submit(@bytes data, ", json!(["queue", "data", "count"])),
        ("extend Size { w", json!(["width"])),
    ] {
        let text = format!("import \"declared.api\"\n{typed}");
        let offered = ask(&mut client, "completion", &text, typed);
        assert_eq!(each(&offered["items"], "label"), labels, "{typed}");
    }
}
