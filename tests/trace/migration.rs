//! Traces that another version of the description recorded.

use apic_record::{Description, Recorder};
use apic_tools::Trace;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::folder::Folder;
use crate::ran::trials;
use crate::toy::{CREATE, SCHEMA, SHOW};

pub fn all() -> Vec<Trial> {
    trials![
        a_trace_replays_after_a_command_and_a_defaulted_field_are_gained,
        fields_and_flags_are_matched_by_name,
        declared_renames_are_followed,
        a_new_parameter_takes_its_default,
        what_cannot_be_carried_over_is_named,
    ]
}

const STYLE: usize = 7;
const LOOK: usize = 10;

fn edited(edit: impl FnOnce(&mut Value)) -> String {
    let mut schema = serde_json::from_str(SCHEMA).unwrap();
    edit(&mut schema);
    schema.to_string()
}

fn look(schema: &mut Value) -> &mut Vec<Value> {
    schema["types"][LOOK]["class"]["fields"].as_array_mut().unwrap()
}

fn a_trace_replays_after_a_command_and_a_defaulted_field_are_gained() {
    // Without `Cell.set`, every later command has a lower number.
    let schema = edited(|schema| {
        schema["commands"].as_array_mut().unwrap().remove(1);
        look(schema).truncate(1);
    });
    let (folder, [load, read, show]) = (Folder::new(), [2, 3, SHOW - 1]);
    let description = Description { schema: schema.leak(), presents: &[], readbacks: &[3] };
    let recorder =
        Recorder::builder(Box::leak(description.into()), folder.path("a.trace")).start().unwrap();
    recorder.call(CREATE, 0, |out| {
        out.string("cell");
        out.handle(1);
    });
    recorder.call(load, 1, |out| out.bytes(&[1; 20_000]));
    recorder.call(show, 1, |out| out.u64(2));
    recorder.call(read, 1, |out| out.readback(&20_000_u64.to_le_bytes()));
    recorder.finish();

    folder.run("replay a.trace").exits(0).says("4 calls: 1 readback matched");
    folder.run("trim a.trace --frames 0 -o b.trace").exits(0);
    assert_eq!(folder.dump("a.trace")[2], "Cell.show(cell#1, look: {style: WIDE})");
    assert_eq!(folder.dump("b.trace")[2], "Cell.show(cell#1, look: {style: WIDE, scale: 1.0})");
    folder.run("diff a.trace b.trace").exits(0);
}

/// The arguments of `Cell.show` as a tool with this schema reads them.
fn shown(schema: &str) -> Result<Vec<u8>, String> {
    let folder = Folder::with(|library| library.show(1, 2, 0.0, Some("x")));
    let read = || {
        let trace = Trace::open(folder.path("a.trace"), schema)?;
        apic_tools::anyhow::Ok(trace.calls().next_call()?.unwrap().args.to_vec())
    };
    read().map_err(|error| format!("{error:#}"))
}

fn fields_and_flags_are_matched_by_name() {
    let schema = edited(|schema| {
        look(schema).remove(1);
        look(schema).reverse();
        schema["types"][STYLE]["flags"]["entries"] = json!([["WIDE", 64], ["THIN", 2]]);
    });
    assert_eq!(shown(&schema).unwrap(), [1, 2, b'x', 64]);
}

fn declared_renames_are_followed() {
    let schema = edited(|schema| {
        let cell = schema["types"].as_array().unwrap().iter().position(|it| it["handle"] == "Cell");
        schema["types"][cell.unwrap()]["handle"] = "Box".into();
        schema["commands"][usize::from(SHOW)]["name"] = "Box.draw".into();
        schema["commands"][usize::from(SHOW)]["params"][0]["name"] = "how".into();
        schema["types"][STYLE]["flags"]["entries"] = json!([["BROAD", 64]]);
        // The old name is given to a new field, which must not get the old value too.
        look(schema)[0]["name"] = "manner".into();
        look(schema).truncate(1);
        look(schema).push(json!({"name": "style", "type": STYLE, "default": {"bits": 5}}));
        schema["renames"] = json!([
            {"among": "types", "from": "Cell", "to": "Box"},
            {"among": "commands", "from": "Cell.show", "to": "Box.draw"},
            {"among": {"params": "Box.draw"}, "from": "look", "to": "how"},
            {"among": {"members": "Look"}, "from": "style", "to": "manner"},
            {"among": {"members": "Style"}, "from": "WIDE", "to": "BROAD"},
        ]);
    });
    assert_eq!(shown(&schema).unwrap(), [64, 5]);
}

fn a_new_parameter_takes_its_default() {
    let schema = edited(|schema| {
        let params = schema["commands"][usize::from(SHOW)]["params"].as_array_mut().unwrap();
        params.insert(0, json!({"name": "first", "type": STYLE, "default": {"bits": 9}}));
    });
    assert_eq!(shown(&schema).unwrap(), [&[9], &*shown(SCHEMA).unwrap()].concat());
}

fn what_cannot_be_carried_over_is_named() {
    let fails = |edit: fn(&mut Value), message: &str| {
        let error = shown(&edited(edit)).unwrap_err();
        assert!(error.contains(message), "{error}");
    };
    fails(|it| look(it).push(json!({"name": "depth", "type": 1})), "`depth`: the trace lacks it");
    fails(|it| look(it)[1]["type"] = 2.into(), "`look`: `scale`: its type has changed");
    fails(|it| it["types"][STYLE]["flags"]["entries"] = json!([]), "`WIDE` no longer exists");
    fails(|it| it["commands"][9]["name"] = "Cell.hide".into(), "call 0 (Cell.show) does not fit");
    fails(|it| it["api"] = "other".into(), "is a trace of `toy`, not of `other`; use toy-trace");
}
