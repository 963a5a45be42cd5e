//! `apic breaking`: which changes to a description keep its traces readable.

use crate::project::{Project, repository};

const VALUES: &str = "@handle type u64 Lamp
enum Mode { Off = 0  On = 1  Lit = 1 }
bitfield Look { None = 0  Warm = 1 }
union Timer { void Never  u32 After }
class Setup { u32 level  Mode mode  Look look  optional!Timer timer  u8[4] tint  ref!Setup next }
cmd void dim(this Lamp lamp, u16 by, Setup[] setups) {}
";

const MEMORY: &str = "@handle type void* Lamp
class Setup { u32 level }
cmd void dim(Lamp lamp, const Setup* setup, const u32* steps) {
  _ = setup[0]
  read(steps[0:2])
}
cmd s32 level(Lamp lamp) { return ? }
";

/// The places that are listed after these replacements.
#[track_caller]
fn broken(old: &str, edits: &[(&str, &str)]) -> Vec<String> {
    let new = edits.iter().fold(old.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replace(from, to)
    });
    let project = Project::new(&[("old.api", old), ("new.api", &new)]);
    let ran = project.apic(&["breaking", "old.api", "new.api"]);
    assert_eq!((ran.status, &*ran.stderr), (i32::from(!ran.stdout.is_empty()), ""), "{new}");
    ran.stdout.lines().map(|line| line.split_once(": ").unwrap().0.to_owned()).collect()
}

#[test]
fn what_a_tool_can_carry_over_is_not_listed() {
    let changes: [&[_]; _] = [
        &[],
        &[("u16 by", "s64 by, bool fades = true, optional!f32 limit")],
        &[("u32 level  ", ""), ("u16 by, ", "")],
        &[("u32 level", "optional!u32 level  f32 gamma = 2.2")],
        &[("Off = 0  On = 1", "Off = 5  Blink = 6"), ("None = 0  Warm = 1", "Warm = 8")],
        &[("Setup", "Settings"), ("Mode", "State")],
        &[("u32 level", r#"@renamed_from("level") u32 percent"#)],
        &[("u16 by", r#"@renamed_from("step", "by") u16 amount"#)],
        &[("Off", r#"@renamed_from("Off") Dark"#)],
        &[("u32 After", r#"@renamed_from("After") u32 In"#)],
        &[
            ("Lamp", "Light"),
            ("@handle", r#"@handle @renamed_from("Lamp")"#),
            ("cmd void dim", r#"@renamed_from("dim") cmd void lower"#),
        ],
    ];
    for edits in changes {
        assert_eq!(broken(VALUES, edits), [""; 0], "{edits:?}");
    }
    let changes = [
        ("u32 level", "u32 level  u32 gamma = 2"),
        ("u32* steps", "u32* steps, const u32* more, bool fades = true"),
        ("cmd s32 level", r#"@renamed_from("level") cmd s64 brightness"#),
    ];
    assert_eq!(broken(MEMORY, &changes), [""; 0]);
}

#[test]
fn each_change_that_stops_a_trace_is_listed_once() {
    for (from, to, place) in [
        ("void dim", "void lower", "Lamp.dim"),
        ("Lamp", "Light", "Lamp.dim"),
        ("u16 by", "u16 by, bool fades", "Lamp.dim(fades)"),
        ("u16 by", "s16 by", "Lamp.dim(by)"),
        ("u32 level", "u32 percent", "Setup.percent"),
        ("u32 level", "f32 level", "Setup.level"),
        ("u32 level", r#"@renamed_from("level") u32 percent  u32 level"#, "Setup.level"),
        ("optional!Timer", "Timer", "Setup.timer"),
        ("u8[4]", "u8[3]", "Setup.tint"),
        ("Off = 0", "", "Mode.Off"),
        ("Warm", "Cold", "Look.Warm"),
        ("void Never", "", "Timer.Never"),
        ("u32 After", "u8 After", "Timer.After"),
    ] {
        assert_eq!(broken(VALUES, &[(from, to)]), [place], "{to}");
    }
    let endless = "type ref!Chain Chain  cmd void hang(Chain chain, u8 count) {}";
    assert_eq!(broken(endless, &[("u8 count", "bool count")]), ["hang(count)"]);
    for (from, to, place) in [
        ("u32 level", "u32 level  u32 gamma", "Setup.gamma"),
        ("s32 level(Lamp lamp) { return ? }", "void level(Lamp lamp) {}", "level"),
        ("(Lamp lamp) {", "(u32 first = 0, Lamp lamp) {", "level"),
    ] {
        assert_eq!(broken(MEMORY, &[(from, to)]), [place], "{to}");
    }
}

#[test]
fn a_change_says_what_happened_and_errors_are_shown() {
    let new = VALUES.replace("u16 by", "u8 by");
    let project = Project::new(&[("a.api", VALUES), ("b.api", &new), ("bad.api", "Nope x")]);
    let listed = project.apic(&["breaking", "a.api", "b.api", "--format", "json"]).exits(1).stdout;
    let change = "its type was `u16`, and is now `u8`, which some values do not fit";
    assert_eq!(listed, format!("{{\"place\":\"Lamp.dim(by)\",\"change\":\"{change}\"}}\n"));
    project.apic(&["breaking", "a.api", "bad.api"]).exits(1).complains("`Nope`");
    project.apic(&["breaking", "a.api", "b.api", "--target", "c"]).exits(1).complains("C has");
    project.apic(&["breaking", "a.api"]).exits(2);
}

#[test]
fn the_bundled_descriptions_do_not_break_themselves() {
    for root in ["apis/wgpu/wgpu.api", "apis/webgpu/webgpu.api"].map(repository) {
        let root = root.to_str().unwrap();
        Project::new(&[]).apic(&["breaking", root, root]).exits(0);
    }
}
