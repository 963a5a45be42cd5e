//! What commands use, `--only`, and source maps.

use apic::analyze::uses::{Analysis, Report, find_commands};
use apic::generate::{Options, Output, generate};
use apic::lower::SourceMap;

use crate::support::checked;

const SOURCE: &str = "
enum Mode { A = 0  B = 1  C = 2 }
class Item { u32 size  u32 uses }
class Unrelated {}
map!(u32, ref!Item) Items
u32 Count = Start
u32 Start = 1
u32 Other
extern void log()
sub ref!Item find(u32 id) { return Items[id] }
sub void grow(ref!Item item) { item.size += 1  if item.size < 9 { grow(item) } }
@inline sub void count() { Count = 0 }
cmd void touch(u32 id, Mode mode) {
  item := find(id)
  switch mode {
    case A, B: grow(item)
    default: { log() count() }
  }
}
cmd u32 peek(u32 id) { return find(id).uses }
cmd void other(Unrelated u) { Other = 1 }
";

fn names(report: &Report) -> [String; 7] {
    let Report { subroutines, externs, types, reads, writes, fields_read, fields_written } = report;
    [subroutines, externs, types, reads, writes, fields_read, fields_written].map(|it| it.join(" "))
}

#[test]
fn uses_follow_calls_and_aliases() {
    let api = checked(SOURCE);
    let (analysis, commands) = (Analysis::new(&api), find_commands(&api, &[]).unwrap());
    let [touch, peek, other] = [0, 1, 2].map(|at| names(&analysis.report(commands[at]).uses));
    let size = "Item.size";
    assert_eq!(touch, ["count find grow", "log", "Item Mode", "Items", "Count Items", size, size]);
    assert_eq!(peek, ["find", "", "Item", "Items", "", "Item.uses", ""]);
    assert_eq!(other, ["", "", "Unrelated", "", "Other", "", ""]);

    let switches = analysis.switches(&commands);
    let [shared, default] = &switches[0].cases[..] else { panic!("{switches:?}") };
    assert_eq!(
        (shared.labels.join(" "), default.labels.join(" ")),
        ("A B".into(), "default".into())
    );
    assert_eq!(names(&shared.uses), ["grow", "", "Item", "Items", "Items", size, size]);
    assert_eq!(names(&default.uses), ["count", "log", "", "", "Count", "", ""]);
}

#[test]
fn a_misspelt_command_gets_a_suggestion() {
    let error = find_commands(&checked(SOURCE), &["peak".into()]).unwrap_err();
    assert_eq!(error.to_string(), r#"there is no command called "peak"; did you mean "peek"?"#);
}

fn text<'a>(output: &'a Output, name: &str) -> &'a str {
    str::from_utf8(output.get(&format!("src/model/{name}")).unwrap()).unwrap()
}

#[test]
fn only_keeps_what_a_command_needs() {
    let options = Options { only: vec!["touch".into()], ..Options::default() };
    let output = generate(checked(SOURCE), &options).unwrap();
    let all = ["types.rs", "state.rs", "commands.rs", "subroutines.rs"]
        .map(|it| text(&output, it))
        .concat();
    for kept in ["fn touch", "fn grow", "struct Item", "\"Count\"", "\"Start\""] {
        assert!(all.contains(kept), "{kept}");
    }
    for dropped in ["peek", "Unrelated", "Other", "fn count"] {
        assert!(!all.contains(dropped), "{dropped}");
    }
}

#[test]
fn the_source_map_keeps_the_chain_of_inlined_calls() {
    let output = generate(checked(SOURCE), &Options::default()).unwrap();
    let locate = |file: &str, code: &str| {
        let line = text(&output, file).lines().position(|line| line.contains(code)).unwrap();
        let map: SourceMap = serde_json::from_str(text(&output, &format!("{file}.map"))).unwrap();
        map.locate(line as u32 + 1).join(" ")
    };
    assert_eq!(locate("commands.rs", "self.count = 0"), "test.api:12 test.api:17");
    assert_eq!(locate("commands.rs", "let item"), "test.api:14");
    assert_eq!(locate("commands.rs", "impl State"), "");
    assert_eq!(locate("types.rs", "pub uses"), "test.api:3");
}
