//! The page that `report` writes, as headless Chromium shows it.

use std::fs;

use apic_tools::{Blob, Value};
use libtest_mimic::Trial;

use crate::tool::{Recorded, TOOL, command, example, program, run};
use crate::{chromium, trials};

pub fn all() -> Vec<Trial> {
    trials![
        page_has_frames_objects_shaders_and_search,
        errors_show_at_their_calls_and_labels_stay_text,
        no_device_costs_only_the_thumbnails,
        crash_opens_at_its_last_call,
        long_trace_says_what_is_left_out,
    ]
}

/// Loads the page, runs `steps` in it, and gives the texts that they passed to `note`.
fn browse(recorded: &Recorded, steps: &str) -> Vec<String> {
    let script = format!(
        "<script>const notes = []; const $ = (query) => document.querySelector(query);
        const note = (query) => notes.push([...document.querySelectorAll(query)].map((it) => it.innerText).join('|'));
        const click = (query, text = '') => {{
          [...document.querySelectorAll(query)].find((it) => it.innerText.includes(text)).click();
          dispatchEvent(new Event('hashchange'));
        }};
        const search = (text) => {{ $('#search').value = text; $('#search').dispatchEvent(new Event('input')); }};
        try {{ {steps} }} catch (error) {{ notes.push(error.stack); }}
        document.documentElement.textContent = JSON.stringify(notes);</script>"
    );
    let page = fs::read_to_string(recorded.path("app.html")).unwrap();
    fs::write(recorded.path("driven.html"), page + &script).unwrap();
    let dom = chromium::dom(&recorded.path("driven.html"), "");
    let json = &dom[dom.find('[').unwrap()..=dom.rfind(']').unwrap()];
    let json = json.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    serde_json::from_str(&json).unwrap_or_else(|error| panic!("{error}: {dom}"))
}

#[track_caller]
fn assert_hold(notes: &[String], expected: &[&str]) {
    let holds = notes.iter().zip(expected).all(|(note, text)| note.contains(text));
    assert!(holds && notes.len() == expected.len(), "{expected:#?} are not in {notes:#?}");
}

const REPORT: [&str; 4] = ["report", "app.trace", "-o", "app.html"];

fn page_has_frames_objects_shaders_and_search() {
    let recorded = Recorded::of(&example("ui"));
    recorded.tool(&REPORT).exits(0).says("3 thumbnails and 0 problems");
    let notes = browse(
        &recorded,
        "note('#frames a'); note('#facts li');
        search('draw_indexed 0..'); note('#found'); search('RenderPass DRAW_INDEXED'); note('#found');
        search('begin_render_pass'); click('.row', 'begin_render_pass'); search('');
        click('.chosen .fold'); note('.chosen, .chosen + .row');
        click('#tabs a', 'Objects'); search('egui_vertex'); click('.row'); note('#details');
        click('#tabs a', 'Shaders'); click('.row'); note('#details .source');",
    );
    let draws =
        recorded.calls().iter().filter(|it| it["command"] == "RenderPass.draw_indexed").count();
    let found = format!("{draws} found");
    let expected =
        ["0|1|2", "3 readbacks matched", "0 found", &found, "▸", "size: 20480", "fn vs_main("];
    assert_hold(&notes, &expected);
    assert!(!notes[4].contains("RenderPass.set_"), "the pass did not fold: {}", notes[4]);
    assert!(notes[5].contains("RenderPass.set_vertex_buffer"), "{}", notes[5]);

    let before = fs::read(recorded.path("app.trace")).unwrap();
    recorded.tool(&["report", "app.trace", "-o", "./app.trace"]).exits(1).says("it is the input");
    assert!(before == fs::read(recorded.path("app.trace")).unwrap());
}

fn errors_show_at_their_calls_and_labels_stay_text() {
    const LABEL: &str = "</script><!--<img id=planted src=x onerror=alert(1)>";
    let recorded =
        Recorded::of(&program("30", "errors")).edited("Device.create_buffer", |values| {
            let Value::Group(fields) = &mut values[0] else { panic!("no descriptor") };
            fields[0] = Value::Optional(Some(Value::Blob(Blob::Inline(LABEL.as_bytes())).into()));
        });
    recorded.tool(&REPORT).exits(0);
    let notes = browse(
        &recorded,
        "note('.row.problem.chosen'); note('#details .problem'); notes.push(`${$('#planted')}`);
        click('#tabs a', 'Errors'); click('.row', 'no shader'); note('#details');
        click('#tabs a', 'Objects'); note('.row');",
    );
    assert_hold(
        &notes,
        &["Queue.write_buffer", "In Queue::write_buffer", "null", "raised again", LABEL],
    );
}

fn no_device_costs_only_the_thumbnails() {
    let recorded = Recorded::of(&example("cubes"));
    let mut report = command(&[&[TOOL], &REPORT[..], &["--backend", "vulkan"]].concat());
    let no_driver = recorded.path("no-driver.json");
    report.env("VK_DRIVER_FILES", &no_driver).env("VK_ICD_FILENAMES", &no_driver);
    run(report.current_dir(recorded.path(""))).exits(0).says("warning: No thumbnails");
    let notes = browse(&recorded, "note('#notices'); note('.row');");
    assert_hold(&notes, &["No thumbnails: found no adapter", "Adapter.request_device"]);
}

fn crash_opens_at_its_last_call() {
    let recorded = Recorded::empty();
    recorded.record(&[], &[&["env", "ENDING=abort"], &program("30", "crash")[..]].concat());
    recorded.tool(&REPORT).exits(0);
    let notes = browse(&recorded, "note('#notices'); note('#details');");
    assert_hold(&notes, &["app.trace was not finished", "label: \"100\""]);
}

fn long_trace_says_what_is_left_out() {
    let long = Recorded::of(&example("ui")).repeating("RenderPass.set_viewport", 20_000);
    long.tool(&[&REPORT[..], &["--no-replay"]].concat()).exits(0).says("0 thumbnails");
    let notes = browse(
        &long,
        "note('#notices'); click('#tabs a', 'Calls'); search('Device.drop'); note('.row');",
    );
    assert_hold(&notes, &["Left out: ", "Frame 3"]);

    // A frame alone comes with the calls that made its objects, and theirs.
    long.tool(&[&REPORT[..], &["--no-replay", "--frames", "2"]].concat()).exits(0);
    let notes =
        browse(&long, "note('.gap'); click('#tabs a', 'Objects'); search('layout'); note('.row');");
    assert_hold(&notes, &["left out", "egui_texture_bind_group_layout"]);
}
