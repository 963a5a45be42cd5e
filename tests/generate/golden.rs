//! Each `golden/NAME.api` generates what `golden/NAME.txt` holds.

use apic::generate::{Options, Target, generate};

use crate::load;
use crate::support::{compare, golden};

#[test]
fn generated_code_is_unchanged() {
    golden("tests/generate/golden", "txt", |path| {
        let output = generate(load(path), &Options::default()).unwrap();
        let own = output.files().filter(|(name, _)| !name.starts_with("apic-record/"));
        own.map(|(name, text)| format!("==> {name}\n{}", str::from_utf8(text).unwrap())).collect()
    });
}

#[test]
fn generated_wgpu_code_is_unchanged() {
    golden("tests/generate/golden/wgpu", "txt", |path| {
        let options = Options { target: Target::Wgpu, ..Options::default() };
        let output = generate(load(path), &options).unwrap();
        let sides =
            output.files().filter(|(name, _)| name.contains("-30/") && !name.ends_with(".json"));
        sides.map(|(name, text)| format!("==> {name}\n{}", str::from_utf8(text).unwrap())).collect()
    });
}

#[test]
fn the_capture_crates_hold_what_their_description_generates() {
    let settings = [("wgpu", "30,31"), ("glue", "../../../apis/wgpu/glue")];
    let parameters = settings.into_iter().collect();
    let options = Options { target: Target::Wgpu, parameters, ..Options::default() };
    let output = generate(load("apis/wgpu/wgpu.api"), &options).unwrap();
    let mut compared = 0;
    for (name, text) in output.files() {
        if let Some((package, file)) = name.split_once("/src/")
            && package.starts_with("capture-")
            && !file.contains('/')
        {
            let path = format!("crates/wgpu-{package}/generated/{file}");
            compare(path.as_ref(), str::from_utf8(text).unwrap()).unwrap();
            compared += 1;
        }
    }
    let kept = ["30", "31"].map(|major| format!("crates/wgpu-capture-{major}/generated"));
    assert_eq!(kept.iter().flat_map(|it| std::fs::read_dir(it).unwrap()).count(), compared);
}
