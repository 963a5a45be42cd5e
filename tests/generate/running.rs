//! Compiles generated models, all in one crate, and runs them.
//!
//! In `programs/NAME.api`, each command without parameters is run in order. What they print, and
//! the errors that end them, must be the file's `//=` comments, where `@` stands for the comment's
//! own line and `@-1` for the one above. A `programs/NAME.rs` drives its model by hand instead.

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use apic::generate::runtime::Runtime;
use apic::generate::{self, Host, Options, Output};
use apic::interface::Schema;
use apic::lower::Program;
use apic::model::Api;

use crate::load;
use crate::random;
use crate::support::{checked, descriptions};

const RANDOM_PROGRAMS: u64 = 8;

/// Runs the command in `$call`, and prints how it failed. Recursion would repeat one line.
const RUNNER: &str = r#"
macro_rules! attempt {
    ($call:expr) => {
        if let Err(error) = $call {
            let lines = error.places().iter().map(|place| place.rsplit(':').next().unwrap());
            let mut lines: Vec<_> = lines.collect();
            lines.dedup();
            println!("error: {} at {}", error.fault(), lines.join(" "));
        }
    };
}
"#;

#[derive(Default)]
struct Batch {
    output: Output,
    modules: String,
    main: String,
}

enum Use {
    Compile,
    Run,
    /// Run, and then print the state.
    RunAndShow,
    Drive(String),
}

impl Batch {
    fn add(&mut self, name: &str, api: Api, only: &[&str], how: Use) {
        let options =
            Options { only: only.iter().map(|&it| it.into()).collect(), ..Options::default() };
        let mut driver = String::new();
        let model = generate::run(api, &options, |job| {
            driver = match &how {
                Use::Compile => String::new(),
                Use::Run | Use::RunAndShow => run_commands(job.api, matches!(how, Use::RunAndShow)),
                Use::Drive(source) => source.replace("//!", "//"),
            };
            let schema =
                driver.contains(".apply(command").then(|| Schema::new(job.api)).transpose()?;
            generate::model::add(job, &format!("src/{name}"), schema.as_ref())
        });
        for (path, contents) in model.unwrap_or_else(|error| panic!("{name}: {error}")).files() {
            self.output.add(path, contents).unwrap();
        }
        writeln!(self.modules, "pub mod {name} {{\ninclude!(\"{name}/mod.rs\");\n{driver}}}")
            .unwrap();
        if !driver.is_empty() {
            writeln!(self.main, "println!(\"==> {name}\");\nbatch::{name}::drive().unwrap();")
                .unwrap();
        }
    }
}

fn run_commands(api: &Api, shows_state: bool) -> String {
    let program = Program::new(api);
    let mut driver = "pub fn drive() -> rt::Result {\n\
         let (mut state, cx) = (State::new()?, &mut rt::Context::default());\n\
         cx.printer = std::boxed::Box::new(|line| println!(\"{line}\"));\n\
         cx.limits.steps = 1_000_000;\n\
         cx.limits.bytes = 1 << 26;\n"
        .to_owned();
    for (id, _) in api.commands().filter(|(_, command)| command.params.is_empty()) {
        let externs = if program.signature(id).has_externs { "&mut (), " } else { "" };
        writeln!(driver, "attempt!(state.{}({externs}cx));", program.symbols.function(id)).unwrap();
    }
    driver
        + if shows_state {
            "println!(\"{}\", state.to_json());\nOk(())\n}\n"
        } else {
            "Ok(())\n}\n"
        }
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("models")
}

/// Runs cargo on a generated project, whose dependencies the workspace has already fetched.
fn cargo(project: &Path, args: &[&str]) -> String {
    let lock = Path::new(env!("CARGO_MANIFEST_DIR")).join("Cargo.lock");
    fs::copy(lock, project.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(args).args(["--offline", "--quiet", "--config", "profile.dev.debug=false"]);
    let ran = cargo
        .current_dir(project)
        .env("CARGO_TARGET_DIR", folder().join("target"))
        .output()
        .unwrap();
    let complaints = String::from_utf8_lossy(&ran.stderr);
    assert!(ran.status.success() && complaints.is_empty(), "{complaints}");
    String::from_utf8(ran.stdout).unwrap()
}

/// What each model printed.
static TRANSCRIPTS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let mut batch = Batch::default();
    for path in descriptions("tests/generate/programs") {
        let how = fs::read_to_string(path.with_extension("rs")).map_or(Use::Run, Use::Drive);
        batch.add(stem(&path), load(&path), &[], how);
    }
    for path in
        descriptions("tests/cases/accept").into_iter().chain(descriptions("tests/generate/golden"))
    {
        batch.add(&format!("case_{}", stem(&path)), load(&path), &[], Use::Compile);
    }
    let values = load("tests/generate/programs/values.api");
    batch.add("only", values, &["initial_values", "slices_are_views"], Use::Compile);
    for seed in 0..RANDOM_PROGRAMS {
        let source = random::program(seed);
        batch.add(&format!("inlined_{seed}"), checked(&source), &[], Use::RunAndShow);
        batch.add(
            &format!("called_{seed}"),
            checked(&source.replace("@inline", "")),
            &[],
            Use::RunAndShow,
        );
    }

    let Batch { mut output, modules, main } = batch;
    Runtime::Record.add_to(&mut output, &Host::new(&["shared"], None).unwrap()).unwrap();
    let manifest = "[package]\nname = 'batch'\nedition = '2024'\n[workspace]\n[dependencies]\n\
                    apic-record = { path = 'apic-record', features = ['state'] }\n";
    output.add("Cargo.toml", manifest).unwrap();
    output.add("src/lib.rs", format!("{RUNNER}{modules}")).unwrap();
    output.add("src/main.rs", format!("fn main() {{\n{main}}}\n")).unwrap();
    output.write(&folder().join("batch")).unwrap();
    let printed = cargo(&folder().join("batch"), &["run"]);
    let parts = printed.split("==> ").filter_map(|part| part.split_once('\n'));
    parts.map(|(name, text)| (name.to_owned(), text.to_owned())).collect()
});

fn expected_transcript(source: &str) -> String {
    let mut transcript = String::new();
    for (number, line) in (1_i32..).zip(source.lines()) {
        let Some((_, expected)) = line.split_once("//= ") else { continue };
        let word = |word: &str| match word.strip_prefix('@') {
            Some(offset) => (number + offset.parse().unwrap_or(0)).to_string(),
            None => word.to_owned(),
        };
        writeln!(transcript, "{}", expected.split(' ').map(word).collect::<Vec<_>>().join(" "))
            .unwrap();
    }
    transcript
}

#[test]
fn programs_print_what_their_comments_say() {
    let mut differences = String::new();
    for path in descriptions("tests/generate/programs") {
        let expected = expected_transcript(&fs::read_to_string(&path).unwrap());
        assert!(
            !expected.is_empty() || path.with_extension("rs").exists(),
            "{path:?} checks nothing"
        );
        let diff = similar::TextDiff::from_lines(&expected, &TRANSCRIPTS[stem(&path)]);
        write!(differences, "{}", diff.unified_diff().header(stem(&path), "printed")).unwrap();
    }
    assert!(differences.is_empty(), "{differences}");
}

#[test]
fn inlining_changes_neither_state_nor_errors() {
    let mut errors = 0;
    for seed in 0..RANDOM_PROGRAMS {
        let inlined = &TRANSCRIPTS[&format!("inlined_{seed}")];
        assert_eq!(*inlined, TRANSCRIPTS[&format!("called_{seed}")], "{}", random::program(seed));
        assert!(!inlined.contains(r#""Log":0,"#), "program {seed} does nothing");
        errors += inlined.matches("error:").count() as u64;
    }
    let commands = RANDOM_PROGRAMS * random::COMMANDS;
    assert!(0 < errors && errors < commands / 2, "{errors} of {commands} commands fail");
}

/// The project lies inside this workspace's folder, and its doc comments hold code that panics.
#[test]
fn a_project_builds_and_documents_as_it_stands() {
    // Both projects build `apic-record` into one place, so they take turns.
    LazyLock::force(&TRANSCRIPTS);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/generate/programs/hygiene.api");
    let project = folder().join("project");
    generate::generate(load(&path), &Options::default()).unwrap().write(&project).unwrap();
    assert!(cargo(&project, &["test", "--doc"]).contains("running 0 tests"));
    cargo(&project, &["doc", "--no-deps"]);
}
