//! The page that `report` writes, as headless Chromium shows it.

use std::fs;

use apic_tools::{Blob, Value};
use libtest_mimic::Trial;

use crate::browser::Browser;
use crate::tool::{Recorded, TOOL, command, example, program, run};
use crate::{chromium, trials};

pub fn all() -> Vec<Trial> {
    trials![
        page_has_frames_objects_shaders_and_search,
        errors_show_at_their_calls_and_labels_stay_text,
        an_error_in_other_words_is_listed_once_with_its_cause,
        no_device_costs_only_the_thumbnails,
        crash_opens_at_its_last_call,
        long_trace_says_what_is_left_out,
        chosen_frames_have_pictures_and_state,
        each_draws_picture_is_put_together_from_patches,
    ]
}

fn browse(recorded: &Recorded) -> Browser {
    Browser::at(&chromium::url(&recorded.path("app.html")))
}

const REPORT: [&str; 4] = ["report", "app.trace", "-o", "app.html"];

fn page_has_frames_objects_shaders_and_search() {
    let recorded = Recorded::of(&example("ui"));
    recorded.tool(&REPORT).exits(0).says("3 thumbnails and 0 problems");
    let page = browse(&recorded);
    page.shows("#facts li", "3 readbacks matched");
    assert_eq!(page.texts("#frames a:has(img) b"), ["0", "1", "2"]);
    let draws =
        recorded.calls().iter().filter(|it| it["command"] == "RenderPass.draw_indexed").count();
    page.press("/").write("draw_indexed 0..").shows("#found", "0 found");
    page.press("Escape").press("/").write("RenderPass::DRAW_INDEXED");
    page.shows("#found", &format!("{draws} found"));
    crate::viewing::navigates(&page);
    page.click("#tabs a", "Passes").shows("#list", "needs wgpu-trace view");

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
    let page = browse(&recorded);
    page.shows(".row.problem.chosen", "Queue.write_buffer");
    page.shows("#details .problem", "In Queue::write_buffer");
    page.click("#tabs a", "Errors").click(".row", "no shader").shows("#details", "raised again");
    page.click("#tabs a", "Objects").click(".row", LABEL).shows("#details h2", LABEL);
    assert!(page.texts("#planted").is_empty());
}

/// A trace of `webgpu.h` has its library's wording, which need not be the replay's.
fn an_error_in_other_words_is_listed_once_with_its_cause() {
    let recorded = Recorded::of(&program("30", "refused")).edited("Device.error", |values| {
        values[1] = Value::Blob(Blob::Inline(b"in other words"));
    });
    recorded.tool(&REPORT).exits(0).says("and 3 problems");
    let page = browse(&recorded);
    assert!(page.shows("#details .problem", "in other words").contains("On replay: Validation"));
    page.shows("#details h3 + ul", "width: 400");
}

fn no_device_costs_only_the_thumbnails() {
    let recorded = Recorded::of(&example("cubes"));
    let mut report = command(&[&[TOOL], &REPORT[..], &["--backend", "vulkan"]].concat());
    let no_driver = recorded.path("no-driver.json");
    report.env("VK_DRIVER_FILES", &no_driver).env("VK_ICD_FILENAMES", &no_driver);
    run(report.current_dir(recorded.path(""))).exits(0).says("warning: The replay ended early");
    let page = browse(&recorded);
    assert!(page.shows("#notices", "ended early").contains("found no adapter"));
    page.shows(".row", "Adapter.request_device");
}

fn crash_opens_at_its_last_call() {
    let recorded = Recorded::empty();
    recorded.record(&[], &[&["env", "ENDING=abort"], &program("30", "crash")[..]].concat());
    recorded.tool(&REPORT).exits(0);
    let page = browse(&recorded);
    page.shows("#notices", "app.trace was not finished");
    page.shows("#details", "label: \"100\"");
}

fn long_trace_says_what_is_left_out() {
    let long = Recorded::of(&example("ui")).repeating("RenderPass.set_viewport", 20_000);
    long.tool(&[&REPORT[..], &["--no-replay"]].concat()).exits(0).says("0 thumbnails");
    let page = browse(&long);
    page.shows("#notices", "Left out: ");
    page.press("/").write("Device.drop").shows(".row", "Frame 3");

    // Errors that lie close together take no more room than their surroundings need.
    let troubled = Recorded::of(&program("30", "errors")).repeating("Queue.write_buffer", 50_000);
    let said = troubled.tool(&[&REPORT[..], &["--no-replay"]].concat()).exits(0).stdout;
    let listed = said.split_once(" with ").and_then(|it| it.1.split_once(' ')).unwrap().0;
    assert!(listed.parse::<u32>().unwrap() >= 40_000, "{said}");

    // A frame alone comes with the calls that made its objects, and theirs.
    long.tool(&[&REPORT[..], &["--no-replay", "--frames", "2"]].concat()).exits(0);
    page.open(&chromium::url(&long.path("app.html"))).shows(".row.chosen", "Frame 2");
    page.press("End").shows(".gap", "left out");
    page.click("#tabs a", "Objects").press("/").write("layout");
    page.shows(".row", "egui_texture_bind_group_layout");
}

fn chosen_frames_have_pictures_and_state() {
    let recorded = Recorded::of(&program("31", "planted"));
    recorded.tool(&[&REPORT[..], &["--frames", "1"]].concat()).exits(0);
    let page = browse(&recorded);
    page.shows("#details h2", "Frame 1");
    page.shows(".pass .time", " ms");
    page.click(".pass", "scene").click_at("#stage canvas", "", [0.5, 0.5]);
    page.shows("#readout", ": 4, 2, 0.5, 1");
    page.shows("#history", "needs wgpu-trace view");
    page.press("Escape").press("ArrowDown").press("ArrowDown").shows("#details", "covers no pixel");
    page.click(".tabs a", "Bindings").shows(".leaf", "place[-0.5, 0.5]");
    page.click(".tabs a", "Mesh").shows(".odd", "2 with no area");
}

fn each_draws_picture_is_put_together_from_patches() {
    let recorded = Recorded::of(&program("30", "dotted"));
    recorded.tool(&[&REPORT[..], &["--frames", "0"]].concat()).exits(0);
    let page = browse(&recorded);
    // The frame has a picture, though the program reads none back.
    assert!(page.texts("#notices li").is_empty());
    assert_eq!(page.until("data.file.images.filter((it) => it.base !== null).length > 60"), true);
    for draws in [1, 30, 64, 65, 70] {
        page.run(&format!(
            r#"ask(pictureQuery({{ frame: 0, step: 0, item: {draws} }}), new AbortController().signal)
                .then(({{ texels }}) => {{
                    const green = texels.values.filter((_, at) => at % 4 === 1);
                    window.dots{draws} = [...green.keys()].filter((at) => green[at] === 1);
                }})"#
        ));
        let expected = Vec::from_iter((0..draws).map(|dot| dot * 41));
        assert_eq!(page.until(&format!("window.dots{draws}")), serde_json::json!(expected));
    }
}
