//! Exported programs build without warnings, run, and check their own results.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use apic::model::Known;
use apic_tools::schema::Type;
use apic_tools::{Blob, Value};
use libtest_mimic::Trial;

use crate::coverage::DESCRIPTION;
use crate::exported::Exported;
use crate::tool::{Recorded, example, program};
use crate::{MAJORS, trial, trials};

/// The programs that end well.
const PROGRAMS: &str = "abandoned accumulate bundle callbacks caught churn copies equality errors \
    experimental hidden ignored late_copy lifetimes mapping naga newest passes profiled random-1 \
    reused shaders staging thread_end threads timestamps twice unchecked uploads";

/// These read nothing back, or only timestamps.
const UNASSERTED: [&str; 3] = ["hidden", "ignored", "profiled"];

const NEED_TRUST: [&str; 3] = ["experimental", "newest", "unchecked"];

const HOSTILE_LABELS: [&str; 8] = [
    "\"); std::process::exit(7); (\"",
    "../../escaped",
    "fn",
    "hash",
    "9 lives\n\u{202e}\\",
    "顶点",
    "nul",
    "kept",
];

pub fn all() -> Vec<Trial> {
    let mut all =
        trials![egui_errors_show_again, folder_is_never_overwritten, unchecked_calls_need_trust];
    for major in MAJORS {
        all.push(trial(format!("export::{major}::programs_run"), move || programs_run(major)));
        all.push(trial(format!("export::{major}::defaults"), move || defaults_are_wgpus(major)));
    }
    all
}

fn programs_run(major: &'static str) {
    let (mut exported, mut passing) = (Exported::new(major), Vec::new());
    let mut add = |name: &str, recorded: &Recorded, options: &[&str]| {
        let main = exported.add(name, recorded, "app.trace", options);
        assert!(main.contains("(hash(") || UNASSERTED.contains(&name), "{main}");
        passing.push(name.to_owned());
        main
    };
    for name in PROGRAMS.split_whitespace() {
        let options = if NEED_TRUST.contains(&name) { &["--trust"][..] } else { &[] };
        let recorded = Recorded::of(&program(major, name));
        let main = add(&name.replace('-', "_"), &recorded, options);
        assert!(main.contains("fn part_2(") || recorded.open().call_count() < 2000, "{name}");
    }
    let long_passes =
        Recorded::of(&program(major, "passes")).repeating("RenderPass.set_viewport", 1200);
    assert!(add("long_passes", &long_passes, &[]).contains("Option<RenderPass<'static>>"));
    add("window", &Recorded::with(&["--keep-results"], &program(major, "window")), &[]);
    // The examples use wgpu 30, so this also exports for another version than the recorded one.
    let this_major = ["--wgpu", major];
    for name in wgpu_examples::HEADLESS.iter().map(|it| it.0).chain(["window"]) {
        let recorded = Recorded::with(&["--keep-results"], &example(name));
        let main = add(&format!("example_{name}"), &recorded, &this_major);
        assert!(!main.contains("forget_lifetime") && !main.contains("unsafe"), "{main}");
    }
    let mut labels = HOSTILE_LABELS.iter().cycle();
    let hostile =
        Recorded::of(&program(major, "copies")).edited("Device.create_buffer", |values| {
            let Value::Group(fields) = &mut values[0] else { panic!("no descriptor") };
            let label = Value::Blob(Blob::Inline(labels.next().unwrap().as_bytes()));
            fields[0] = Value::Optional(Some(label.into()));
        });
    add("hostile", &hostile, &["--best-effort", "--backend", "vulkan"]);

    let altered = Recorded::of(&example("compute")).edited("Buffer.write_mapped", |values| {
        values[1] = Value::Blob(Blob::Inline(&[9, 0, 0, 0]));
    });
    exported.add("altered", &altered, "app.trace", &this_major);
    for (name, setting) in [("fatal", "ENDING="), ("crash", "ENDING=abort")] {
        let recorded = Recorded::empty();
        let ran = recorded.record(&[], &[&["env", setting], &program(major, name)[..]].concat());
        assert_ne!(ran.code, Some(0));
        exported.add(name, &recorded, "app.trace", &[]);
    }

    exported.build();
    for name in passing {
        let ran = exported.run(&name).exits(0);
        let meets_errors = ["caught", "errors", "ignored"].contains(&&*name);
        assert_eq!(ran.stderr.contains("Validation Error"), meets_errors, "{name}: {}", ran.stderr);
    }
    exported.run("altered").exits(101).says("assertion `left == right` failed");
    exported.run("fatal").exits(101).says("In Queue::write_buffer").says("COPY_DST");
    exported.run("crash").exits(0);
    assert!(!exported.path("escaped.bin").exists());
}

/// The manual's example, whole, trimmed and reduced, and an error that needs all of egui's
/// pipeline.
fn egui_errors_show_again() {
    let (mut exported, long) = (Exported::new("30"), Recorded::empty());
    long.record(&[], &example("bug")).exits(101);
    assert!(long.open().call_count() >= 10_000);
    exported.add("whole", &long, "app.trace", &[]);
    long.tool(&["trim", "app.trace", "--frames", "389", "-o", "frame.trace"]).exits(0);
    assert!(exported.add("frame", &long, "frame.trace", &[]).contains("assert_eq!(hash("));
    long.tool(&["reduce", "app.trace", "-o", "tiny.trace"]).exits(0);
    let tiny = exported.add("tiny", &long, "tiny.trace", &[]);
    assert!(tiny.lines().count() < 150, "{tiny}");
    let ending = &tiny[tiny.find("    let thumbnail").unwrap()..tiny.find("\n}\n").unwrap()];
    assert!(include_str!("../../docs/debugging.md").contains(ending), "the manual lacks\n{ending}");

    let mut draws = 0;
    let overdrawn = Recorded::of(&example("ui")).edited("RenderPass.draw_indexed", |values| {
        draws += 1;
        if draws == 4 {
            values[0] = Value::Group(vec![Value::Uint(0), Value::Uint(3_000_000)]);
        }
    });
    overdrawn.tool(&["reduce", "app.trace", "-o", "tiny.trace"]).exits(0);
    exported.add("overdrawn", &overdrawn, "tiny.trace", &[]);

    exported.build();
    for name in ["whole", "tiny"] {
        exported.run(name).exits(101).says("Buffer with 'thumbnail' label has been destroyed");
    }
    exported.run("frame").exits(0);
    exported.run("overdrawn").exits(101).says("Index 3000000 extends beyond limit");
}

/// Export leaves out what equals the description's default, so that must be wgpu's.
fn defaults_are_wgpus(major: &str) {
    let api = apic::load(Path::new(DESCRIPTION), &Default::default()).unwrap().api;
    let marked = api.classes.iter().filter(|(_, class)| class.decl.annotations.has(Known::Default));
    let mut unseen: BTreeSet<_> = marked.map(|(_, class)| class).map(|it| &*it.decl.name).collect();
    let overridden = api.classes.iter().flat_map(|(_, class)| &class.fields).filter_map(|field| {
        Some((&*field.decl.name, field.decl.annotations.get(Known::NativeDefault)?.int(0)? as u64))
    });
    let overridden: Vec<_> = overridden.filter(|_| major != "30").collect();

    let trace = Recorded::of(&program(major, "defaults")).open();
    let (schema, mut calls) = (trace.schema(), trace.calls());
    while let Some(call) = calls.next_call().unwrap() {
        for (param, value) in call.definition().params.iter().zip(call.values().unwrap()) {
            value.walk(schema, param.ty, &mut |ty, value| {
                let Type::Class { name, fields } = ty else { return };
                let is_default = fields.iter().zip(value.children()).all(|(field, value)| {
                    match overridden.iter().find(|(name, _)| *name == field.name) {
                        Some((_, number)) => matches!(value, Value::Uint(found) if found == number),
                        // Its own class is checked apart, since a field may override its default.
                        None => field.name == "required_limits" || schema.is_default(field, value),
                    }
                });
                if is_default {
                    unseen.remove(&**name);
                }
            });
        }
    }
    let newer = if major == "30" { &["RayTracingPassDescriptor"][..] } else { &[] };
    assert_eq!(Vec::from_iter(unseen), newer);
}

fn folder_is_never_overwritten() {
    let recorded = Recorded::of(&example("compute"));
    let export = |folder| recorded.tool(&["export", "app.trace", "-o", folder]);
    fs::create_dir(recorded.path("empty")).unwrap();
    for folder in ["empty", "new/and/deep"] {
        export(folder).exits(0);
        let main = recorded.path(folder).join("src/main.rs");
        fs::write(&main, "mine").unwrap();
        export(folder).exits(1).says("not empty");
        assert_eq!(fs::read_to_string(main).unwrap(), "mine");
    }
    export(".").exits(1).says("not empty");
    export("app.trace").exits(1).says("not a folder");
    recorded.replays(&[]);
}

fn unchecked_calls_need_trust() {
    let recorded = Recorded::of(&program("30", "unchecked"));
    let refused = recorded.tool(&["export", "app.trace", "-o", "repro"]).exits(1);
    refused.says("Device.create_shader_module_passthrough").says("--trust");
    assert_eq!(fs::read_dir(recorded.path("")).unwrap().count(), 1, "something was left behind");
}
