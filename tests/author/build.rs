use std::process::Command;

use crate::project::{Project, Ran};

/// Set when this test has started itself again, to stand in for a build script.
const AS_SCRIPT: &str = "APIC_TEST_AS_BUILD_SCRIPT";

#[test]
fn a_build_script_names_its_inputs_and_shows_errors() {
    if std::env::var_os(AS_SCRIPT).is_some() {
        apic::Build::new("a.api").search("far").templates("own").out_dir("model").run();
        return apic::Build::new("a.api").search("far").template("list.tera").run();
    }
    let project = Project::new(&[
        ("a.api", "import \"b.api\"\ndefine TWICE 1\ndefine TWICE 1"),
        ("far/b.api", "u32 Level"),
        ("own/model/lib.rs.tera", "own"),
        ("list.tera", "{% include 'part.tera' %}"),
        ("part.tera", "{{ model.globals[0].name }}"),
    ]);
    let run = || {
        let mut script = Command::new(std::env::current_exe().unwrap());
        script
            .args(["a_build_script_names_its_inputs", "--nocapture", "--quiet"])
            .current_dir(project.path(""));
        Ran::from(script.env(AS_SCRIPT, "1").env("OUT_DIR", project.path("out")).output().unwrap())
    };
    let told = run().exits(0).stdout;
    for input in ["a.api", "far/b.api", "own", "list.tera", "part.tera"] {
        assert!(told.contains(&format!("cargo::rerun-if-changed={input}\n")), "{told}");
    }
    assert!(
        told.contains("cargo::warning=a.api:3:8: `TWICE` is declared more than once"),
        "{told}"
    );
    assert_eq!([project.read("out/model/src/lib.rs"), project.read("out/list")], ["own", "Level"]);

    project.write("far/b.api", "u33 Level");
    run().exits(1).complains("far/b.api:1:1").complains("│ u33 Level");
}
