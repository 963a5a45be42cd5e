//! The frame debugger: `outline`, `inspect`, `pixel`, `profile`, `--save` and `--shader`.

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::tool::{Recorded, TOOL, command, program, run};

pub fn all() -> Vec<Trial> {
    let mut all = crate::trials![
        a_zero_scale_is_found,
        a_nan_is_found,
        a_slow_pass_is_found,
        an_upload_past_the_end_is_found,
        an_outline_is_in_the_order_of_running,
        draws_in_bundles_and_multi_draws_are_inspected,
        any_image_of_a_texture_is_saved,
        frames_come_back_as_they_were,
        a_history_names_the_draws,
        a_shader_is_replaced,
        late_errors_are_traced_to_their_calls,
    ];
    for major in crate::MAJORS {
        let name = format!("debugging::a_pixel_meets_every_outcome_on_{major}");
        all.push(crate::trial(name, move || a_pixel_meets_every_outcome(major)));
    }
    for (at, name) in ["questioned", "passes", "copies", "mapping", "random-1", "random-2"]
        .into_iter()
        .enumerate()
    {
        let test = move || looking_changes_nothing(crate::MAJORS[at % 2], name);
        all.push(crate::trial(format!("debugging::looking_changes_nothing_in_{name}"), test));
    }
    all
}

impl Recorded {
    /// The objects that a command prints as JSON. The trace is its first argument.
    #[track_caller]
    pub fn json(&self, line: &str) -> Vec<Value> {
        let mut words: Vec<_> = line.split(' ').chain(["--format", "json"]).collect();
        words.insert(1, "app.trace");
        let stdout = self.tool(&words).exits(0).stdout;
        stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The indices of a frame's entries of one kind.
    pub fn entries(&self, frame: u64, kind: &str) -> Vec<u64> {
        let outline = self.json(&format!("outline --frames {frame}"));
        outline
            .iter()
            .filter(|it| it["kind"] == kind)
            .map(|it| it["index"].as_u64().unwrap())
            .collect()
    }

    /// What one session answers.
    pub fn answers(&self, nearby: &str, queries: &[Value]) -> Vec<Value> {
        let lines: String = queries.iter().map(|query| format!("{query}\n")).collect();
        std::fs::write(self.path("queries"), lines).unwrap();
        let mut ask = command(&[TOOL, "ask", "app.trace", "--nearby", nearby]);
        ask.current_dir(self.path("")).stdin(std::fs::File::open(self.path("queries")).unwrap());
        run(&mut ask).exits(0).stdout.lines().map(|it| serde_json::from_str(it).unwrap()).collect()
    }

    /// The header and the words of a NumPy file.
    fn npy(&self, name: &str) -> (String, Vec<u32>) {
        let bytes = std::fs::read(self.path(name)).unwrap();
        let (header, data) = bytes[10..].split_at(bytes[8].into());
        (String::from_utf8_lossy(header).into(), bytemuck::pod_collect_to_vec(data))
    }
}

pub fn column(rows: &[Value], key: &str) -> Value {
    rows.iter().map(|row| row[key].clone()).collect()
}

fn a_zero_scale_is_found() {
    let recorded = Recorded::with(&["--stacks"], &program("30", "planted"));
    let draws = recorded.entries(1, "draw");
    let [whole, flat] =
        [0, 1].map(|at| recorded.json(&format!("inspect --at {}", draws[at])).remove(0));
    let counts = |flat| {
        json!({
            "vertices": 6, "outside_view": 0, "not_finite": 0, "triangles": 2, "zero_area": flat
        })
    };
    assert_eq!(
        [&whole["draws"][0]["counts"], &flat["draws"][0]["counts"]],
        [&counts(0), &counts(2)]
    );
    let vertex = &whole["draws"][0]["vertices"][1];
    assert_eq!(vertex["inputs"], json!({ "corner": [1.0, -1.0] }));
    assert_eq!(vertex["position"], json!([0.75, -0.75, 0.5, 1.0]));
    let binding = &flat["bindings"][0];
    let place = ["group", "binding", "name", "offset"].map(|key| binding[key].clone());
    assert_eq!(json!(place), json!([0, 0, "object", 256]));
    let object = json!({
        "colour": [0.0, 1.0, 0.0, 1.0], "light": [0.0, 0.0, 1.0], "scale": 0.0, "place": [-0.5, 0.5]
    });
    assert_eq!(binding["value"], object);
    let text = recorded.tool(&["inspect", "app.trace", "--at", &draws[1].to_string()]).exits(0);
    text.says("scale: 0.0").says("2 triangles, of which 2 with no area").says("planted.rs:");
    recorded
        .tool(&["inspect", "app.trace", "--at", &(draws[1] - 1).to_string()])
        .exits(1)
        .says("neither");
}

fn a_nan_is_found() {
    let recorded = Recorded::of(&program("31", "planted"));
    let draws = recorded.entries(1, "draw");
    let last = draws[2].to_string();
    let save = |file| recorded.replay(&["--at", &last, "--save", "hdr", "-o", file]).exits(0);
    save("hdr.npy").says("64 by 64: least 0, greatest 4, 768 not finite (the first at 40,40)");
    let (header, words) = recorded.npy("hdr.npy");
    assert!(header.contains("'<f4'") && header.contains("(64, 64, 4)"), "{header}");
    assert_eq!(words[(20 * 64 + 10) * 4..][..4], [4.0, 2.0, 0.5, 1.0].map(f32::to_bits));
    assert!(f32::from_bits(words[(40 * 64 + 40) * 4]).is_nan());
    save("hdr.png");
    assert_eq!(recorded.png("hdr.png").1[(40 * 64 + 40) * 4..][..4], [255, 0, 255, 255]);
    save("hdr.exr");
    // The file ends with the last row's alpha, blue, green and red, which have only been cleared.
    let exr = std::fs::read(recorded.path("hdr.exr")).unwrap();
    let row: Vec<f32> = bytemuck::pod_collect_to_vec(&exr[exr.len() - 64 * 16..]);
    assert_eq!(
        (&exr[..4], [0, 64, 128, 192].map(|at| row[at])),
        (&b"v/1\x01"[..], [1.0, 1.0, 0.0, 1.0])
    );

    let history = recorded.json(&format!("pixel hdr 40,40 --at {last}"));
    assert_eq!(column(&history, "outcome"), json!(["clear", "drawn", "drawn"]));
    let values = json!([[1.0, 0.0, 1.0, 1.0], [4.0, 2.0, 0.5, 1.0], ["NaN", "NaN", "NaN", 1.0]]);
    assert_eq!((column(&history, "value"), &history[2]["index"]), (values, &json!(draws[2])));
    let state = recorded.json(&format!("inspect --at {last}")).remove(0);
    assert_eq!(state["bindings"][0]["value"]["light"], json!([0.0, 0.0, 0.0]));
    assert_eq!(recorded.json(&format!("pixel hdr 40,40 --at {}", draws[1])).len(), 2);
    recorded.tool(&["pixel", "app.trace", "hdr", "64,0", "--at", &last]).exits(1).says("64 by 64");
}

/// The slow pass does 20,000 times the work of the others, so this does not depend on the machine.
fn a_slow_pass_is_found() {
    let recorded = Recorded::of(&program("30", "planted"));
    let passes = recorded.json("profile --frames 1 -o times.json");
    assert_eq!(column(&passes, "label"), json!(["scene", "particles", "blur", "exposure"]));
    assert_eq!(column(&passes, "index"), json!(recorded.entries(1, "pass")));
    let slowest = passes.iter().max_by_key(|pass| pass["gpu_ns"].as_u64().unwrap()).unwrap();
    assert_eq!((&slowest["label"], &slowest["frame"]), (&json!("blur"), &json!(1)));
    let file: Value =
        serde_json::from_slice(&std::fs::read(recorded.path("times.json")).unwrap()).unwrap();
    let names = column(&file["traceEvents"].as_array().unwrap()[..5], "name");
    assert_eq!(names, json!(["frame 1", "scene", "particles", "blur", "exposure"]));
    recorded.tool(&["profile", "app.trace", "--frames", "1"]).exits(0).says("in 4 passes; ");
}

fn an_upload_past_the_end_is_found() {
    let recorded = Recorded::of(&program("30", "planted"));
    let calls = recorded.calls();
    let upload = calls.iter().find(|call| call["args"]["offset"] == 768).unwrap();
    let place = format!("error raised at call {} (Queue.write_buffer)", upload["index"]);
    recorded.replay(&[]).exits(0).says(&place).says("of size 768").says("planted.rs:");
    let dump =
        recorded.tool(&["dump", "app.trace", "--frames", "2", "--command", "write_buffer,error"]);
    dump.exits(0).says("buffer: objects#").says("// from ");
}

fn an_outline_is_in_the_order_of_running() {
    let outline = Recorded::of(&program("30", "questioned")).json("outline --frames 1");
    let shown = |it: &Value| {
        let method = it["command"].as_str().unwrap().split_once('.').unwrap().1;
        format!("{} {method} {}", it["depth"], it["pass"].as_str().unwrap_or("-"))
    };
    let expected = [
        "0 write_texture -",
        "0 begin_compute_pass plan",
        "1 dispatch_workgroups plan",
        "0 begin_render_pass tests",
        "1 push_debug_group tests",
        "2 draw tests",
        "2 draw tests",
        "2 draw tests",
        "2 draw tests",
        "1 multi_draw_indirect tests",
        "1 draw tests",
        "1 execute_bundles tests",
        "2 draw tests",
        "0 copy_texture_to_texture -",
        "0 copy_texture_to_buffer -",
        "0 copy_buffer_to_buffer -",
    ];
    assert_eq!(outline.iter().map(shown).collect::<Vec<_>>(), expected);
    assert!(outline[1]["index"].as_u64() > outline[3]["index"].as_u64());
}

fn a_pixel_meets_every_outcome(major: &str) {
    let recorded = Recorded::of(&program(major, "questioned"));
    let end = *recorded.entries(1, "copy").last().unwrap();
    let history = recorded.json(&format!("pixel canvas 1,2 --at {end}"));
    let outcomes = json!([
        "upload", "stored", "clear", "stencil", "culling", "discard", "scissor", "drawn", "depth",
        "drawn", "resolve"
    ]);
    assert_eq!(column(&history, "outcome"), outcomes);
    let red = |event: &Value| (event["value"][0].as_f64().unwrap() * 255.0).round() as u8;
    assert_eq!(
        history.iter().map(red).collect::<Vec<_>>(),
        [255, 0, 0, 0, 0, 0, 0, 102, 102, 153, 153]
    );
    assert!((history[8]["depth"].as_f64().unwrap() - 0.25).abs() < 1e-6, "{}", history[8]);
    let samples = recorded.json(&format!("pixel samples 1,2 --at {end}"));
    assert_eq!(samples.last().unwrap()["outcome"], "not_stored");
    let stencil = recorded.json(&format!("pixel depth 1,2 --aspect stencil --at {end}"));
    assert_eq!(stencil[0]["value"], json!([7]));
    let copied = recorded.json(&format!("pixel last 1,2 --at {end}"));
    assert_eq!((column(&copied, "outcome"), red(&copied[0])), (json!(["copy"]), 153));
    let state = recorded.json(&format!("inspect --at {}", history[4]["index"])).remove(0);
    assert_eq!(state["draws"][0]["vertices"][1]["position"], json!([-1.0, 3.0, 0.25, 1.0]));
}

fn draws_in_bundles_and_multi_draws_are_inspected() {
    let recorded = Recorded::of(&program("30", "questioned"));
    let inspect = |call: u64| recorded.json(&format!("inspect --at {call}")).remove(0);
    let multi = inspect(recorded.entries(0, "draw")[4]);
    let arguments = json!([
        { "vertex_count": 3, "first_vertex": 6, "instance_count": 1, "first_instance": 0 },
        { "vertex_count": 3, "first_vertex": 0, "instance_count": 2, "first_instance": 0 },
    ]);
    assert_eq!(multi["arguments"], arguments);
    assert_eq!(multi["draws"][0]["vertices"][0]["position"], json!([-1.0, -1.0, 0.75, 1.0]));
    assert_eq!(multi["draws"][1]["counts"]["outside_view"], 4);
    let basis = json!([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]]);
    assert_eq!(multi["bindings"][0]["value"]["basis"], basis);
    let bundled = inspect(recorded.entries(2, "other")[0]);
    assert_eq!((&bundled["frame"], &bundled["scissor"]["width"]), (&json!(2), &json!(48)));
    assert_eq!(bundled["draws"][0]["vertices"][0]["instance"], 2);
    assert_eq!(inspect(bundled["index"].as_u64().unwrap())["frame"], 0);
    let planned = &inspect(recorded.entries(0, "dispatch")[0])["bindings"][0];
    assert_eq!(planned["value"], json!([[0, 0, 0, 0], [0, 0, 0, 0]]));
    assert_eq!(planned["after"], json!([[3, 1, 6, 0], [3, 2, 0, 0]]));
}

fn any_image_of_a_texture_is_saved() {
    let recorded = Recorded::of(&program("30", "questioned"));
    let save =
        |line: &str| recorded.replay(&format!("--save {line}").split(' ').collect::<Vec<_>>());
    for line in ["layers --layer 1 --mip 1 -o a.bin", "last -o a.bin"] {
        save(line).exits(0).says("32 by 32");
        let bytes = std::fs::read(recorded.path("a.bin")).unwrap();
        assert_eq!((bytes.len(), &bytes[4..12]), (32 * 32 * 4, &[153, 0, 0, 255, 0, 0, 0, 0][..]));
    }
    save("depth --aspect stencil -o a.npy").exits(0).says("least 7, greatest 7, 0 not finite");
    assert_eq!(recorded.npy("a.npy").1, [7; 64 * 64]);
    for (line, greys) in [("depth -o a.png", [0, 255]), ("depth --range 0,2 -o a.png", [32, 128])] {
        save(line).exits(0);
        let pixels = recorded.png("a.png").1;
        assert_eq!([0, 56].map(|column| pixels[column * 4]), greys, "{line}");
    }
    // The pass discards its samples, but only as it ends.
    let draw = recorded.entries(1, "draw")[4];
    save(&format!("samples --at {draw} -o a.png")).exits(0);
    assert_eq!(recorded.png("a.png").1[..4], [102, 0, 0, 255]);
    save("samples -o a.png").exits(0).says("least 0, greatest 0");
    save("layers --layer 2").exits(1).says("it has no layer 2");
    save("layers --mip 40").exits(1).says("it has no mip level 40");
    save("layers --aspect depth").exits(1).says("does not have that aspect");
    save("layers -o a.jpg").exits(1).says("choose png, exr, npy or bin");
    assert!(!recorded.path("a.jpg").exists());
}

fn a_history_names_the_draws() {
    let recorded = Recorded::of(&program("30", "planted"));
    let history = recorded.json("state --object hdr").remove(0)["history"].take();
    let mut writes = history.as_array().unwrap().clone();
    writes.retain(|it| it["frame"] == 1 && it["pass"] == "scene");
    let expected = [&recorded.entries(1, "pass")[..1], &recorded.entries(1, "draw")].concat();
    assert_eq!(column(&writes, "index"), json!(expected));
    assert_eq!(column(&writes[..2], "does"), json!([["overwrites"], ["writes"]]));
    assert!(!history.to_string().contains("Queue.submit"), "{history}");
}

fn a_shader_is_replaced() {
    let recorded = Recorded::of(&program("30", "questioned"));
    let module = recorded.json("dump --command create_shader_module")[0]["result"]["id"].clone();
    let green = include_str!("programs/questioned.wgsl").replace("instance];", "instance].grba;");
    std::fs::write(recorded.path("green.wgsl"), &green).unwrap();
    let swap = format!("{module}=green.wgsl");
    recorded.replay(&["--shader", &swap, "--png", "."]).exits(1).says("mismatch");
    let [old, new, difference] =
        ["old", "new", "difference"].map(|it| recorded.png(&format!("frame-00001-{it}.png")).1);
    assert_eq!([&old[..4], &new[..4]], [[153, 0, 0, 255], [0, 153, 0, 255]]);
    assert_eq!([difference[0], difference[56 * 4]], [255, 0]);
    std::fs::write(recorded.path("green.wgsl"), "\nfn (").unwrap();
    recorded.replay(&["--shader", &swap]).exits(1).says("cannot use green.wgsl").says(":2:");
    recorded.replay(&["--shader", "none=green.wgsl"]).exits(1).says("is called `none`");

    let outline = recorded.json("outline --frames 1");
    let pass = outline.iter().find(|it| it["label"] == "tests").unwrap();
    let canvas = &pass["targets"][1]["id"];
    let look = json!({ "ask": "pixel", "at": pass["at"], "object": canvas, "pixel": [0, 0] });
    let swap = |source: Option<&str>| json!({ "ask": "shader", "modules": [module], "source": source, "frame": 1 });
    let mut queries = [Some("\nfn ("), Some(&green)].map(swap).to_vec();
    // One has the wrong kind of result, and the other needs a longer buffer than the frame binds.
    let unfit = [
        green
            .replace("@location(0) vec4f {", "@location(0) vec4u {")
            .replace("paint.reds[placed.instance].grba", "vec4u(paint.reds[placed.instance])"),
        green.replace("array<vec4f, 3>", "array<vec4f, 30>").replace(".grba", ""),
    ];
    queries.extend(unfit.iter().map(|source| swap(Some(source))));
    queries.extend([look.clone(), swap(None), look]);
    let answers = recorded.answers("0", &queries);
    let red =
        |at: usize| answers[at]["answer"].as_array().unwrap().last().unwrap()["value"][0].as_f64();
    assert_eq!(answers[0]["answer"][0]["line"], 2);
    for (at, place) in [(2, "the pipeline"), (3, "the pass")] {
        let message = answers[at]["answer"][0]["message"].as_str().unwrap_or_default();
        assert!(message.contains(&format!("does not fit {place}")), "{answers:?}");
    }
    assert!(red(4) == Some(0.0) && red(6) > Some(0.59), "{answers:?}");
}

fn late_errors_are_traced_to_their_calls() {
    for major in crate::MAJORS {
        let recorded = Recorded::with(&["--stacks"], &program(major, "refused"));
        let (calls, mut ran) =
            (recorded.calls(), recorded.replay(&[]).exits(0).says("questioned.rs:"));
        for (key, value, command) in
            [("width", 400, "set_scissor_rect"), ("offset", 4, "clear_buffer")]
        {
            let cause = calls.iter().find(|call| call["args"][key] == value).unwrap();
            ran = ran.says(&format!("is caused by call {}: ", cause["index"])).says(command);
        }
        assert_eq!(ran.stderr.matches("is caused by").count(), 2, "{}", ran.stderr);
    }
}

/// Every query that suits each entry of a frame, from its last entry to its first.
fn every_query(outline: &[Value], frame: u64) -> Vec<Value> {
    let mut queries = Vec::new();
    for entry in outline.iter().rev().filter(|entry| entry["frame"] == frame) {
        let (at, kind) = (&entry["at"], entry["kind"].as_str().unwrap());
        let asks: &[_] = match kind {
            "draw" => &["inspect", "vertices", "picture", "coverage"],
            "dispatch" => &["inspect"],
            _ => &[],
        };
        queries.extend(asks.iter().map(|ask| json!({ "ask": ask, "at": at, "limit": 4 })));
        for target in entry["targets"].as_array().into_iter().flatten() {
            queries
                .push(json!({ "ask": "pixel", "at": at, "object": target["id"], "pixel": [1, 2] }));
        }
    }
    queries
}

fn looking_changes_nothing(major: &str, name: &str) {
    let recorded = Recorded::of(&program(major, name));
    let (outline, frames) = (recorded.json("outline"), recorded.open().frame_count());
    let times = |frame| json!({ "ask": "times", "frame": frame });
    let each = |frame| every_query(&outline, frame).into_iter().chain([times(frame)]);
    let verdict = json!({ "ask": "verdict", "to_end": true });
    let queries: Vec<_> = (0..frames).flat_map(each).chain([verdict]).collect();
    let answers = recorded.answers("2", &queries);
    for (query, answer) in queries.iter().zip(&answers) {
        assert!(answer.get("error").is_none(), "{query}: {answer}");
    }
    let verdict = &answers[queries.len() - 1]["answer"];
    assert!(verdict["is_faithful"] == true && verdict["matched"] != 0, "{verdict}");
}

/// Whether a frame is the latest, is at hand, or needs a new replay, its answers are the same.
fn frames_come_back_as_they_were() {
    let recorded = Recorded::of(&program("30", "accumulate"));
    let outline = recorded.json("outline");
    let (first, later) = (every_query(&outline, 1), every_query(&outline, 3));
    let queries = [&first[..], &later, &first].concat();
    for nearby in ["0", "2"] {
        let answers = recorded.answers(nearby, &queries);
        assert_eq!(answers[..first.len()], answers[first.len() + later.len()..]);
        assert_ne!(
            column(&answers[..first.len()], "texels"),
            column(&answers[first.len()..][..first.len()], "texels")
        );
    }
}
