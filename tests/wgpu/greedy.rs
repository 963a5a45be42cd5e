//! A trace is judged by what it uses, not by what its program asked for.

use apic_tools::{Blob, Value};
use libtest_mimic::Trial;

use crate::tool::{Recorded, program};
use crate::{MAJORS, trials};

pub fn all() -> Vec<Trial> {
    trials![
        what_is_only_asked_for_is_left_out,
        a_feature_that_is_used_is_named_with_its_call,
        a_limit_that_is_used_is_named_with_its_call,
        an_unsafe_feature_is_left_out_without_trust,
        a_portable_recording_replays_on_a_lesser_adapter,
    ]
}

fn what_is_only_asked_for_is_left_out() {
    for major in MAJORS {
        let recorded = Recorded::of(&program(major, "greedy-nothing"));
        for on in MAJORS {
            recorded.replays(&["--wgpu", on]);
            let ran = recorded.replays(&["--wgpu", on, "--backend", "gl"]);
            assert_eq!(ran.stderr.matches("left out").count(), 1, "{}", ran.stderr);
            ran.says("PIPELINE_STATISTICS_QUERY").says("limits that are lower (");
        }
    }
}

fn a_feature_that_is_used_is_named_with_its_call() {
    for major in MAJORS {
        let recorded = Recorded::of(&program(major, "greedy-feature"));
        let needs = "(Device.create_query_set): it needs the feature PIPELINE_STATISTICS_QUERY";
        recorded.replay(&["--backend", "gl"]).exits(1).says(needs).says("record --portable");
        recorded.replay(&["--backend", "gl", "--best-effort"]).exits(1).says("1 readback matched");
    }
}

fn a_limit_that_is_used_is_named_with_its_call() {
    // As if a greater adapter had recorded it.
    let doubled = |value: &mut Value| {
        let Value::Group(fields) = value else { panic!("{value:?} is no class") };
        fields.iter_mut().take(3).for_each(|field| {
            if let Value::Uint(number @ 2..) = field {
                *number *= 2;
            }
        });
    };
    let field = |position: usize| {
        move |values: &mut Vec<Value>| match &mut values[0] {
            Value::Group(desc) => doubled(&mut desc[position]),
            other => panic!("{other:?} is no descriptor"),
        }
    };
    // The second has an error of its own in that call, for which the limit's must not pass.
    for name in ["greedy-limit", "greedy-mistake"] {
        let recorded = Recorded::of(&program("30", name))
            .edited("Adapter.request_device", field(2))
            .edited("Device.create_texture", field(1));
        let ran = recorded.replay(&[]).exits(1).says("(Device.create_texture): it needs more than");
        assert!(ran.stderr.lines().last().unwrap().contains("max_texture_dimension_3d"), "{ran:?}");
    }
}

fn an_unsafe_feature_is_left_out_without_trust() {
    let recorded = Recorded::of(&program("30", "greedy-rays"));
    let needs = "(Device.create_shader_module): it needs the feature EXPERIMENTAL_RAY_QUERY";
    recorded.replay(&["--backend", "vulkan"]).exits(1).says(needs);
    let unused = recorded.edited("Device.create_shader_module", |values| {
        let Value::Group(desc) = &mut values[0] else { panic!("it has no descriptor") };
        let Value::Variant(_, source) = &mut desc[1] else { panic!("it has no source") };
        **source = Value::Blob(Blob::Inline(b""));
    });
    let ran = unused.repeating("Buffer.read_mapped", 0).replay(&["--backend", "vulkan"]);
    ran.exits(0).says("EXPERIMENTAL_RAY_QUERY");
}

fn a_portable_recording_replays_on_a_lesser_adapter() {
    for major in MAJORS {
        let recorded = Recorded::empty();
        let ran = recorded.record(&["--portable"], &program(major, "greedy-feature")).exits(0);
        let ran = ran.says("default limits: true").says("TIMESTAMP_QUERY");
        assert!(!ran.stdout.contains("PIPELINE_STATISTICS_QUERY"), "{}", ran.stdout);
        MAJORS.iter().for_each(|on| drop(recorded.replays(&["--wgpu", on, "--backend", "gl"])));
    }
}
