//! Uses a page in Chromium as a person would, with the mouse and the keys. An error in the page's
//! scripts fails the test. It needs `chromium.rs` beside it.

#![allow(dead_code, clippy::expect_used, clippy::panic, clippy::unwrap_used)]

use std::cell::{Cell, RefCell};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

/// How long a page may take to show something, on a busy machine.
const PATIENCE: Duration = Duration::from_secs(120);

/// Chromium takes DevTools messages on descriptor 3, and answers on 4.
const START: &str = r#"exec chromium --remote-debugging-pipe "$@" 3<&0 4>&1 </dev/null >/dev/null"#;

pub struct Browser {
    process: Child,
    replies: RefCell<BufReader<ChildStdout>>,
    session: Option<String>,
    sent: Cell<u64>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn at(url: &str) -> Self {
        let _profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", START, "sh"]).args(crate::chromium::arguments(_profile.path()));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap()).into();
        let mut browser = Self { process, replies, session: None, sent: 0.into(), _profile };
        let mut tab = browser.send("Target.createTarget", json!({ "url": "about:blank" }));
        tab["flatten"] = true.into();
        let session = &browser.send("Target.attachToTarget", tab)["sessionId"];
        browser.session = session.as_str().map(str::to_owned);
        browser.send("Runtime.enable", json!({}));
        let size = json!({ "width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false });
        browser.send("Emulation.setDeviceMetricsOverride", size);
        browser.send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        browser.open(url);
        browser
    }

    /// Gives null for a message that the browser refuses, as it may between two pages.
    fn send(&self, method: &str, params: Json) -> Json {
        let id = self.sent.replace(self.sent.get() + 1);
        let mut message = json!({ "id": id, "method": method, "params": params });
        if let Some(session) = &self.session {
            message["sessionId"] = session.as_str().into();
        }
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.borrow_mut().read_until(0, &mut bytes).unwrap();
            bytes.pop().expect("chromium must be installed; scripts/test does that");
            let mut reply: Json = serde_json::from_slice(&bytes).unwrap();
            assert!(reply["method"] != "Runtime.exceptionThrown", "{:#}", reply["params"]);
            if reply["id"] == id {
                return reply["result"].take();
            }
        }
    }

    /// Loads a page anew, even if only its fragment differs.
    pub fn open(&self, url: &str) -> &Self {
        for url in ["about:blank", url] {
            self.send("Page.navigate", json!({ "url": url }));
        }
        self.until("location.href != 'about:blank' && document.readyState == 'complete'");
        self
    }

    pub fn run(&self, script: &str) -> Json {
        let params = json!({ "expression": script, "returnByValue": true });
        self.send("Runtime.evaluate", params)["result"]["value"].take()
    }

    /// Waits until `script` gives something other than nothing or false.
    #[track_caller]
    pub fn until(&self, script: &str) -> Json {
        let start = Instant::now();
        loop {
            match self.run(script) {
                Json::Null | Json::Bool(false) => std::thread::sleep(Duration::from_millis(20)),
                value => return value,
            }
            let page = || self.run("`${location.hash}\n${document.body.innerText}`");
            assert!(start.elapsed() < PATIENCE, "never {script}\nin {}", page().as_str().unwrap());
        }
    }

    /// Waits for an element that has this text, and gives all of its text.
    #[track_caller]
    pub fn shows(&self, selector: &str, text: &str) -> String {
        let found = self.until(&format!("{}?.innerText", find(selector, text)));
        found.as_str().unwrap().to_owned()
    }

    /// The texts of all such elements, now.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({selector:?})].map((it) => it.innerText)");
        serde_json::from_value(self.run(&all)).unwrap()
    }

    #[track_caller]
    pub fn click(&self, selector: &str, text: &str) -> &Self {
        self.click_at(selector, text, [0.5, 0.5])
    }

    /// `part` is how far across and down the element the pointer is.
    #[track_caller]
    pub fn click_at(&self, selector: &str, text: &str, part: [f64; 2]) -> &Self {
        let [x, y] = self.point_at(selector, text, part);
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": 1 });
            self.send("Input.dispatchMouseEvent", event);
        }
        self
    }

    #[track_caller]
    pub fn point_at(&self, selector: &str, text: &str, [across, down]: [f64; 2]) -> [f64; 2] {
        let script = format!(
            "{{ const it = {}; it.scrollIntoView({{ block: 'nearest' }});
            const {{ x, y, width, height }} = it.getClientRects()[0];
            width > 0 && [x + width * {across}, y + height * {down}] }}",
            find(selector, text)
        );
        let [x, y]: [f64; 2] = serde_json::from_value(self.until(&script)).unwrap();
        self.send("Input.dispatchMouseEvent", json!({ "type": "mouseMoved", "x": x, "y": y }));
        [x, y]
    }

    /// `key` is a character, or a name such as `ArrowDown`.
    pub fn press(&self, key: &str) -> &Self {
        let (text, code) = match key {
            "Enter" => ("\r", 13),
            _ => (if key.len() == 1 { key } else { "" }, 0),
        };
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
            self.send("Input.dispatchKeyEvent", event);
        }
        self
    }

    /// Types in place of the selected text.
    pub fn write(&self, text: &str) -> &Self {
        self.send("Input.insertText", json!({ "text": text }));
        self
    }

    #[track_caller]
    pub fn back(&self) -> &Self {
        let before = self.url();
        self.run("history.back()");
        self.until(&format!("location.href != {before:?}"));
        self
    }

    pub fn url(&self) -> String {
        self.run("location.href").as_str().unwrap().to_owned()
    }
}

/// What is busy is about to be replaced.
fn find(selector: &str, text: &str) -> String {
    let has_text = format!("(it) => it.innerText.includes({text:?}) && !it.closest('[aria-busy]')");
    format!("[...document.querySelectorAll({selector:?})].find({has_text})")
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe does.
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
