//! What `--target c` makes of descriptions, without building it.

use apic::generate::{Error, Options, Output, Target, generate};
use apic::source::MemoryFiles;

use crate::shell::assert_has;
use crate::support::descriptions;

fn loading() -> apic::Options {
    apic::Options { has_c_integers: true, ..Default::default() }
}

pub fn compile(text: &str) -> Result<Output, Error> {
    let files = MemoryFiles::default().with("test.api", text);
    let checked = apic::analyze_files(&files, "test.api".as_ref(), &loading()).into_checked();
    generate(checked.unwrap().api, &Options { target: Target::C, ..Options::default() })
}

/// The code that runs while a program is recorded.
fn observer(text: &str) -> String {
    let output = compile(text).unwrap();
    let files =
        output.files().filter(|(path, _)| path.contains("/observer/") && path.ends_with(".rs"));
    files.map(|(_, code)| str::from_utf8(code).unwrap()).collect()
}

#[test]
fn recording_runs_only_what_observations_depend_on() {
    let code = observer(
        "class Image { u32 width  u32 generation }
         map!(u32, ref!Image) Images
         u32 Uploads
         extern u32 expensive()
         sub void count() { Uploads += expensive() }
         cmd void create(u32 id, u32 width) { Images[id] = new!Image(width, expensive()) }
         cmd void touch(u32 id) { Images[id].generation += 1 }
         cmd void upload(u32 id, u8* row) {
           count()
           if id == 77 { abort }
           read(row[0:Images[id].width])
           if id == 88 { abort }
         }",
    );
    ["fn create(", "pub images", "77"].iter().for_each(|needed| assert_has(&code, needed));
    for needless in ["fn touch(", "fn count(", "uploads", "expensive", "88"] {
        assert!(!code.contains(needless), "{needless} is in:\n{code}");
    }
}

#[test]
fn an_observation_outlives_the_statement_around_it() {
    let code = observer(
        "string Name  u8[] Copy
         cmd void set(char* name, u8* data, bool wanted) {
           Name = as!string(name)
           if wanted && data[0] > 0 { Copy = clone(data[0:99]) }
         }",
    );
    ["name.to_text(", "wanted && data.get(0", "data.slice(0, 99)"]
        .iter()
        .for_each(|it| assert_has(&code, it));
    assert!(!code.contains("self.name") && !code.contains("duplicate"), "{code}");
}

#[test]
fn the_externs_that_recording_needs_are_listed() {
    let output = compile(
        "extern u32 length()  extern u32 colour()  extern void log(u32 value)  u32 Colour
         cmd void put(u8* data) { log(1)  Colour = colour()  read(data[0:length()]) }",
    );
    let warnings = output.unwrap().warnings().concat();
    assert_eq!(warnings.lines().skip(1).collect::<Vec<_>>(), ["  length"]);
}

#[test]
fn what_c_cannot_pass_is_refused_with_advice() {
    let many: Vec<_> = (0..25).map(|number| format!("u8 p{number}")).collect();
    for (text, expected) in [
        ("cmd void f(u8[] data) {}", "use a pointer and a count"),
        ("class C { string name }  cmd void f(C* c) {}", "use a `const char*`"),
        ("cmd ref!u8 f() { return null }", "C has nothing like a `ref!u8`"),
        ("@handle type f32 H  cmd void f(H h) {}", "must be a pointer or an integer"),
        ("cmd void dlsym() {}", "already exports a `dlsym`"),
        (&format!("cmd void f({}) {{}}", many.join(", ")), "at most 24 parameters"),
        (
            "callback void C(u8 a)  cmd void f(C c) {}  @synthetic @reports(C) cmd void e(u8 a) {}",
            "needs a `@userdata` pointer",
        ),
    ] {
        assert_has(&compile(text).unwrap_err().to_string(), expected);
    }
}

#[test]
fn every_description_gives_a_project_or_a_located_error() {
    let options = Options { target: Target::C, ..Options::default() };
    let paths =
        ["tests/cases/accept", "tests/generate/programs"].into_iter().flat_map(descriptions);
    let mut projects = 0;
    for path in paths {
        // Some need an `int` of 64 bits.
        let Ok(checked) = apic::load(&path, &loading()) else { continue };
        match generate(checked.api, &options) {
            Ok(_) => projects += 1,
            Err(Error::Description(_)) => {}
            Err(error) => panic!("{}: {error}", path.display()),
        }
    }
    assert!(projects > 50, "only {projects} projects");
}

#[test]
fn int_has_32_bits_while_the_description_is_checked() {
    let files = MemoryFiles::default().with("test.api", "int Large = 5000000000");
    let analyze = |options| apic::analyze_files(&files, "test.api".as_ref(), &options);
    assert_has(&analyze(loading()).to_string(), "E0302");
    let wide = analyze(Default::default()).into_checked().unwrap().api;
    let refusal = generate(wide, &Options { target: Target::C, ..Options::default() });
    assert_has(&refusal.unwrap_err().to_string(), "has_c_integers");
}
