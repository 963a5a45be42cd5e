//! `view`: its page in Chromium, and its server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use crate::browser::Browser;
use crate::tool::{Recorded, TOOL, command, example, program};
use crate::trials;

pub fn all() -> Vec<Trial> {
    trials![
        four_planted_bugs_are_found_by_clicks,
        an_edited_shader_changes_the_frame_and_not_the_trace,
        groups_outcomes_mips_and_layers_show,
        a_large_texture_comes_reduced_and_then_whole,
        a_failed_encoder_and_a_bad_index_show,
        the_address_restores_the_view,
        several_errors_and_threads_show,
        a_million_calls_in_large_frames_outlast_a_crash,
        the_server_answers_only_its_own_page,
        the_browser_gets_a_ticket_that_works_once,
    ]
}

struct Served {
    process: Child,
    url: String,
}

impl Served {
    fn of(recorded: &Recorded) -> Self {
        let mut command = command(&[TOOL, "view", "app.trace", "--no-open"]);
        Self::by(&mut command, recorded)
    }

    fn by(command: &mut Command, recorded: &Recorded) -> Self {
        command.current_dir(recorded.path("")).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url }
    }

    /// A browser, once the replay that looks for errors has ended.
    fn browse(&self) -> Browser {
        let page = Browser::at(&self.url);
        page.until("data.surveyed === null");
        page
    }

    /// The host, and the path with the token.
    fn parts(&self) -> (&str, &str) {
        let rest = self.url.strip_prefix("http://").unwrap();
        rest.split_at(rest.find('/').unwrap())
    }

    /// The whole response to a request line with some headers.
    fn send(&self, line: &str, headers: &str, body: &str) -> String {
        let mut stream = TcpStream::connect(self.parts().0).unwrap();
        let ending = format!("Connection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        stream.write_all(format!("{line} HTTP/1.1\r\n{headers}{ending}").as_bytes()).unwrap();
        let mut response = Vec::new();
        stream.read_to_end(&mut response).unwrap();
        String::from_utf8_lossy(&response).into_owned()
    }

    fn ask(&self, request: Json) -> String {
        let (host, path) = self.parts();
        self.send(&format!("POST {path}ask"), &format!("Host: {host}\r\n"), &request.to_string())
    }

    /// The processes that replay for it.
    fn children(&self) -> Vec<i32> {
        let child = |entry: std::fs::DirEntry| {
            let status = std::fs::read_to_string(entry.path().join("status")).ok()?;
            let is_child = status.contains(&format!("PPid:\t{}\n", self.process.id()));
            entry.file_name().to_str()?.parse().ok().filter(|_| is_child)
        };
        std::fs::read_dir("/proc").unwrap().filter_map(|entry| child(entry.ok()?)).collect()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The bytes of a pixel on the page's canvas.
fn painted(page: &Browser, canvas: &str, [x, y]: [u32; 2]) -> Json {
    let context = format!("document.querySelector({canvas:?}).getContext('2d')");
    page.until(&format!("[...{context}.getImageData({x}, {y}, 1, 1).data]"))
}

fn four_planted_bugs_are_found_by_clicks() {
    let recorded = Recorded::of(&program("31", "planted"));
    let served = Served::of(&recorded);
    let page = served.browse();

    page.click("#tabs a", "Errors").click(".row", "write_buffer");
    page.shows("#details .problem", "In Queue::write_buffer");
    page.shows("#details pre", "offset: 768");
    page.click("#details pre a", "objects#").shows("#details pre", "size: 768");
    page.shows("#details tr", "scene\treads");

    page.click("#tabs a", "Passes").click("#frames a[data-frame='1']", "");
    page.shows("#details h2", "Frame 1");
    assert!(page.shows(".slowest tbody tr", " ms").starts_with("blur"));

    page.click(".slowest a", "blur").shows(".pass.chosen", "blur");

    page.click(".pass:has(.marked)", "scene").click(".facts a", "not finite");
    page.shows("#readout", "NaN, NaN, NaN, 1");
    assert_eq!(painted(&page, "#stage canvas", [48, 48]), json!([255, 0, 255, 255]));
    page.click("#history tr:has(.odd)", "drawn").shows("#details h2", "draw_indexed");
    page.click(".tabs a", "Bindings").shows(".leaf", "light[0, 0, 0]");

    page.click(".tabs a", "Picture").press("ArrowUp").click(".needs a", "See its mesh");
    page.shows(".odd", "2 with no area");
    page.click(".tabs a", "Bindings").shows(".leaf", "scale0");
}

fn an_edited_shader_changes_the_frame_and_not_the_trace() {
    let recorded = Recorded::of(&program("30", "planted"));
    let before = std::fs::read(recorded.path("app.trace")).unwrap();
    let served = Served::of(&recorded);
    let page = served.browse();
    let replace = |old: &str, new: &str| {
        page.click("#editor", "");
        let start = format!("editor.value.indexOf({old:?})");
        page.run(&format!("editor.setSelectionRange({start}, {start} + {})", old.len()));
        page.write(new).click("#apply", "");
    };
    page.click("#tabs a", "Shaders").click(".row", "lighting");
    replace("normalize(object.light).z", "unknown");
    assert!(page.shows("#faults .problem", "Line 15").contains("unknown"));
    assert_eq!(page.texts(".gutter .wrong"), ["15"]);
    assert_eq!(painted(&page, ".result canvas", [48, 48]), json!([255, 0, 255, 255]));
    replace("unknown", "other");
    replace("@fragment", "@group(3) @binding(9) var<uniform> other: f32; @fragment");
    page.shows("#faults .problem", "does not fit");
    page.shows("#verdict", "the recorded shader");
    replace("* other", "* 0.25");
    page.shows("#verdict", "your edit");
    assert_eq!(painted(&page, ".result canvas", [48, 48]), json!([64, 64, 64, 255]));

    page.open(&page.url()).shows("#badges", "1 shader edited");
    page.click("#restore", "").shows("#verdict", "the recorded shader");
    assert_eq!(painted(&page, ".result canvas", [48, 48]), json!([255, 0, 255, 255]));
    assert!(before == std::fs::read(recorded.path("app.trace")).unwrap());
}

fn groups_outcomes_mips_and_layers_show() {
    let recorded = Recorded::of(&program("31", "questioned"));
    let served = Served::of(&recorded);
    let page = served.browse();
    page.click(".row", "rejected").press("ArrowLeft").shows(".row.chosen", "▸");
    page.press("ArrowDown").shows(".row.chosen", "multi_draw_indirect");
    page.click(".tabs a", "Mesh").click(".pages a", "Next draw").shows(".pages", "Draw 2 of 2");
    page.click(".tabs a", "Pipeline").shows("#details", "samples4");
    page.click(".tabs a", "Picture").click_at("#stage canvas", "", [0.1, 0.9]);
    let history = page.shows("#history table", "failed the stencil test");
    for outcome in ["clear", "culled", "discarded", "scissor", "failed the depth test", "drawn"] {
        assert!(history.contains(outcome), "{outcome} is not in {history}");
    }
    page.click("#history tr", "clear").shows("#details p", "at the start of tests");
    page.click(".images a", "depth").shows(".facts", "Depth24PlusStencil8");
    page.open(&(page.url() + "&aspect=stencil&pixel=1,1")).shows("#readout", "1, 1: 7");

    page.click("#tabs a", "Objects").press("/").write("layers").click(".row", "layers");
    page.click(".card a", "").shows(".facts", "64 × 64");
    for input in ["#mip", "#layer"] {
        page.click_at(input, "", [0.2, 0.5]).run("document.activeElement.select()");
        page.write("1").press("Enter").shows(".facts", "32 × 32");
    }
    page.until("!details.ariaBusy && stage.firstChild.style.width != ''");
    page.point_at("#stage canvas", "", [0.01, 0.01]);
    page.shows("#readout", "0, 0: ");
    assert_ne!(painted(&page, "#stage canvas", [0, 0]), json!([0, 0, 0, 255]));
    page.click("#range-1", "").run("document.activeElement.select()");
    page.write("1000000").press("Enter").click("#zoom-in", "");
    let zoom = page.shows(".percent", "00%");
    page.open(&page.url()).shows(".percent", &zoom);
    assert_eq!(painted(&page, "#stage canvas", [0, 0]), json!([0, 0, 0, 255]));
}

fn a_large_texture_comes_reduced_and_then_whole() {
    let recorded = Recorded::of(&program("30", "wide"));
    let served = Served::of(&recorded);
    let page = served.browse();
    page.shows(".pass:has(.marked)", "wide");
    page.run("location.hash = 'event=0.0.2'");
    page.shows("#details p", "no such event");
    page.click("#tabs a", "Shaders").shows(".row", "place, shade (colour)");
    page.click("#tabs a", "Passes");
    page.click(".row", "draw").click(".facts a", "1 not finite");
    page.shows("#readout", "1001, 301: inf");
    assert_eq!(page.until("document.querySelector('#stage canvas').width"), 2000);
    // The texture is shown small, so the mark is drawn larger than its texel.
    assert_eq!(painted(&page, "#stage canvas", [1002, 302]), json!([255, 0, 255, 255]));
    page.click("#zoom-in", "").run("stage.focus()");
    page.press("ArrowRight").shows("#readout", "1002, 301: 0.25");
    assert!(page.texts(".needs").is_empty());

    // The picture moves under a pointer that stays where it is.
    page.open(&(page.url().split('&').next().unwrap().to_owned() + "&zoom=4"));
    page.shows(".percent", "400%");
    page.point_at("#stage", "", [0.5, 0.5]);
    let column = "Number.parseInt(readout.textContent)";
    let before = page.until(column).as_u64().unwrap();
    page.run("stage.scrollBy(400, 0)");
    page.until(&format!("{column} === {}", before + 100));

    // Neither that texel nor the draw is lost in the reduced pictures.
    let at = json!({ "frame": 0, "step": 0, "item": 1 });
    let refusal = served.ask(json!({ "ask": { "query": { "ask": "locate", "call": 0 } } }));
    assert!(refusal.contains("nothing has run") && refusal.contains(r#""call":null"#), "{refusal}");
    let ask = |ask| served.ask(json!({ "ask": { "query": { "ask": ask, "at": at, "fit": 9 } } }));
    assert!(ask("picture").contains(r#""not_finite":1"#));
    assert_eq!(ask("coverage").split_once("\"Level\"").unwrap().1.matches('\x01').count(), 1);

    // The viewport is four times as wide as it is high, and so is its box.
    page.run("CanvasRenderingContext2D.prototype.strokeRect = (x, y, w, h) => { aspect = w / h }");
    page.click(".tabs a", "Mesh");
    assert_eq!(page.until("window.aspect"), 4);
}

fn a_failed_encoder_and_a_bad_index_show() {
    let recorded = Recorded::of(&program("30", "broken"));
    let served = Served::of(&recorded);
    let page = served.browse();
    page.shows("#details h3", "Caused by");
    page.click("#details h3 + ul a", "RenderPass.draw(").shows(".problem", "It causes an error");
    page.click("#tabs a", "Passes").click(".row", "draw_indexed").click(".tabs a", "Mesh");
    page.shows(".odd", "1 past the end of a vertex buffer");
    page.click(".row", "unbound").shows(".needs", "did not run");
    page.press("ArrowDown").shows(".needs", "needs group 0");
}

/// Checks the address and the keys, on either kind of page of the example `ui`.
pub fn navigates(page: &Browser) {
    let url = page.url();
    let url = url.split('#').next().unwrap();
    page.open(url).shows("#details h2", "Frame 0");
    page.click("#tabs a", "Calls").press("/").write("RenderPass::draw_indexed");
    page.shows("#found", "found");
    let row = page.shows(".row:not(.title)", "draw_indexed");
    let index: u64 = row.split_whitespace().next().unwrap().parse().unwrap();
    page.click_at(".row", "draw_indexed", [0.02, 0.5])
        .shows("#details h2", &format!("Call {index}"));
    page.click("#tabs a", "Shaders").shows(".row", "lines");
    assert!(page.url().contains(&format!("call={index}")));
    page.back().until("search.value == 'RenderPass::draw_indexed'");
    page.back().back().back().shows("#details h2", "Frame 0");
    assert_eq!(page.url(), url);

    // After a link, the keys go on from the chosen call. All of a line is a link.
    page.open(&format!("{url}#call={index}")).click("#details pre a", "#");
    page.shows("#details p", "RenderPass, made by");
    page.press("ArrowDown").shows("#details h2", &format!("Call {}", index + 1));
    page.back().click_at("#details li a", "begin_render_pass", [0.9, 0.5]);
    page.shows(".row.chosen", "begin_render_pass");
    page.press("ArrowLeft").open(&page.url()).shows(".row.chosen", "▸");
    assert!(!page.shows(".chosen + .row", "").contains("RenderPass."));

    page.press("]").shows("#details h2", "Frame 1");
    page.press("g").write("2").press("Enter").shows("#details h2", "Frame 2");
    page.click("#tabs a", "Objects").press("/").write("egui_vertex").click(".row", "egui_vertex");
    page.shows("#details", "size: 20480");
    page.shows("#details li", "RenderPass.set_vertex_buffer");
    for part in ["frame=abc", "call=-1", "object=1e9", "event=1.x", "source=9", "problem="] {
        page.run(&format!("location.hash = {part:?}"));
        page.shows("#details p", &format!("no such {}", part.split('=').next().unwrap()));
    }
}

fn the_address_restores_the_view() {
    let recorded = Recorded::of(&example("ui"));
    let served = Served::of(&recorded);
    navigates(&served.browse());
}

fn several_errors_and_threads_show() {
    let recorded = Recorded::of(&program("30", "errors"));
    let served = Served::of(&recorded);
    let page = served.browse();
    page.shows(".row.problem.chosen", "Queue.write_buffer");
    page.click("#tabs a", "Errors").press("ArrowDown").shows("#details h2", "Error 1 of");
    page.press("ArrowDown").shows("#details h2", "Error 2 of");
    page.click(".row", "no shader").shows("#details", "raised again on replay");

    let recorded = Recorded::of(&program("31", "threads"));
    let served = Served::of(&recorded);
    page.open(&format!("{}#search=create_sampler", served.url)).shows("#found", "400 found");
    page.press("ArrowDown").shows("#details p", "on thread");
}

fn a_million_calls_in_large_frames_outlast_a_crash() {
    // Each of three frames has 9,000 draws, and 325,000 calls that change nothing.
    let long = Recorded::of(&program("31", "planted")).repeating("RenderPass.draw_indexed", 3000);
    let long = long.repeating("RenderPass.set_pipeline", 325_000);
    let served = Served::of(&long);
    let page = Browser::at(&format!("{}#call=1000000", served.url));
    page.shows(".row.chosen", "1000000");
    assert!(page.texts(".row").len() < 40);
    page.click("#details pre a", "scene#").click(".pages a", "Later uses");
    page.shows(".pages a", "First uses");
    page.run("location.hash = 'call=1000000&search=dispatch_workgroups&skip=990000'");
    page.shows("#found", "3 more found");
    page.until("data.surveyed === null");

    page.press("1").shows("#progress", "Replaying");
    page.until("data.reached > 1000");
    for child in served.children() {
        // SAFETY: No memory is involved.
        unsafe { libc::kill(child, libc::SIGABRT) };
    }
    let said = page.shows("#list .problem", "the library crashed");
    let call = said.rsplit_once("Go to call ").unwrap().1.trim();
    assert!(said.contains(&format!("call {call} (")), "{said}");

    // Work on one frame can be left for another.
    page.press("[").until("data.reached > 1000");
    page.click("#frames a[data-frame='0']", "").shows(".pass", "scene");
    page.press("End").shows("#details h2", "dispatch_workgroups");
    assert!(page.texts(".row").len() < 40);
}

fn the_server_answers_only_its_own_page() {
    let recorded = Recorded::of(&program("30", "planted"));
    let (served, other) = (Served::of(&recorded), Served::of(&recorded));
    let (host, path) = served.parts();
    let port = host.strip_prefix("127.0.0.1:").unwrap();
    let status = |line: &str, headers: &str| served.send(line, headers, "")[9..12].to_owned();
    let (page, own) = (format!("GET {path}"), format!("Host: {host}\r\n"));
    assert_eq!(status(&page, &own), "200");
    assert_eq!(status(&page, &format!("Host: localhost:{port}\r\n")), "200");
    for headers in [
        format!("Host: elsewhere.example:{port}\r\n"),
        format!("{own}Host: elsewhere.example\r\n"),
        format!("{own}Origin: http://elsewhere.example\r\n"),
        format!("{own}Origin: http://{}\r\n", other.parts().0),
        format!("{own}Origin: null\r\n"),
        String::new(),
    ] {
        assert_eq!(status(&page, &headers), "403", "{headers}");
        assert_eq!(status(&format!("POST {path}ask"), &headers), "403", "{headers}");
    }
    for path in ["/", "//", "/app.trace", other.parts().1] {
        assert_eq!(status(&format!("GET {path}"), &own), "403", "{path}");
    }
    for name in ["app.trace", "../app.trace", "ask"] {
        assert_eq!(status(&format!("{page}{name}"), &own), "404", "{name}");
    }
    recorded
        .tool(&["view", "app.trace", "--no-open", "--port", port])
        .exits(1)
        .says("cannot listen");

    let ask = |query| served.ask(json!({ "ask": { "query": query } }));
    assert!(served.ask(json!([1])).contains("failure"));
    assert!(ask(json!({ "ask": "outline", "frame": 99 })).contains("there is no frame 99"));
    let far = served.ask(json!({ "calls": { "from": u64::MAX, "count": u64::MAX } }));
    assert!(far.contains(r#""items":[]"#), "{far}");

    // A replay from the start would not have reached the error in frame 2.
    ask(json!({ "ask": "outline", "frame": 2 }));
    let verdict = ask(json!({ "ask": "verdict", "to_end": false }));
    assert!(ask(json!({ "ask": "outline", "frame": 0 })).contains("scene"));
    let again = ask(json!({ "ask": "verdict", "to_end": false }));
    assert_eq!(verdict.split_once("\"text\"").unwrap().1, again.split_once("\"text\"").unwrap().1);
}

/// Other users can read a browser's command line, so the token must not be on it.
fn the_browser_gets_a_ticket_that_works_once() {
    let recorded = Recorded::of(&program("30", "wide"));
    let opener = recorded.path("xdg-open");
    std::fs::write(&opener, "#!/bin/sh\necho \"$@\" > \"$0.given\"\n").unwrap();
    std::fs::set_permissions(&opener, std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut view = command(&[TOOL, "view", "app.trace"]);
    let served = Served::by(view.env("PATH", recorded.path("")), &recorded);
    let start = Instant::now();
    let given = loop {
        match std::fs::read_to_string(recorded.path("xdg-open.given")) {
            Ok(given) if given.ends_with('\n') => break given,
            _ => std::thread::sleep(Duration::from_millis(20)),
        }
        assert!(start.elapsed().as_secs() < 120, "no browser was opened");
    };
    let (host, path) = served.parts();
    let ticket = given.trim().strip_prefix(&format!("http://{host}")).unwrap();
    assert_ne!(ticket, path);
    let get = |host: &str| served.send(&format!("GET {ticket}"), &format!("Host: {host}\r\n"), "");
    assert_eq!(&get("elsewhere.example")[9..12], "403");
    let first = get(host);
    assert!(first[9..].starts_with("303") && first.contains(&served.url), "{first}");
    let second = get(host);
    assert!(second[9..].starts_with("403") && !second.contains(path), "{second}");
}
