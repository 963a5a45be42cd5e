//! Recording leaves a program as it was, loses nothing, and keeps nothing that was not uploaded.

use apic_tools::{Exit, Value};
use libtest_mimic::Trial;

use crate::round_trip::unchanged_by_capture;
use crate::tool::{Recorded, command, program, run};
use crate::{MAJORS, trial, trials};

/// What no trace may hold.
pub const SECRET: &[u8; 16] = b"-NEVER-UPLOADED-";

pub fn all() -> Vec<Trial> {
    let tests: [(_, fn(&str)); 8] = [
        ("random_calls_give_the_same_output", random_calls_give_the_same_output),
        ("threads_that_race_replay_as_they_ran", threads_that_race_replay_as_they_ran),
        ("no_thread_is_made_to_wait_for_good", no_thread_is_made_to_wait_for_good),
        ("only_a_textures_rows_are_kept", only_a_textures_rows_are_kept),
        ("unwritten_staging_memory_is_zero", unwritten_staging_memory_is_zero),
        ("unknown_flags_raise_the_same_error", unknown_flags_raise_the_same_error),
        ("a_lost_device_is_recorded", a_lost_device_is_recorded),
        ("a_panic_is_in_the_trace", a_panic_is_in_the_trace),
    ];
    let on_each = tests.into_iter().flat_map(|(name, test)| {
        MAJORS.map(|major| trial(format!("harmless::{major}::{name}"), move || test(major)))
    });
    on_each
        .chain(trials![
            a_view_is_not_read_while_it_is_destroyed,
            a_mapping_takes_the_room_of_its_changes,
            instances_keep_no_file
        ])
        .collect()
}

fn random_calls_give_the_same_output(major: &str) {
    let mut all_output = String::new();
    for seed in 0..8 {
        let name = format!("careless-{seed}");
        let (line, recorded) = (program(major, &name), Recorded::empty());
        let (plain, captured) = (run(&mut command(&line)), recorded.record(&[], &line));
        for (plain, captured) in plain.stdout.lines().zip(captured.stdout.lines()) {
            assert_eq!(plain, captured, "seed {seed}");
        }
        assert_eq!((plain.code, plain.stdout.len()), (captured.code, captured.stdout.len()));
        all_output += &plain.stdout;
    }
    for seen in ["uncaptured: ", "panic: ", "scope: Some", "view: Ok", "mapped: Err", "pixels"] {
        assert!(all_output.contains(seen), "no seed gave {seen:?}");
    }
}

fn threads_that_race_replay_as_they_ran(major: &str) {
    Recorded::of(&program(major, "hazard-race")).replays(&[]).says("60 readbacks matched");
}

fn no_thread_is_made_to_wait_for_good(major: &str) {
    // The recorder would give up waiting in the end, and mark the trace.
    let recorded = unchanged_by_capture(&program(major, "hazard-waiting_callbacks"), 0);
    recorded.replay(&[]).exits(0).says("1 readback matched");
}

/// wgpu 31 refuses to destroy a buffer that has a view.
fn a_view_is_not_read_while_it_is_destroyed() {
    unchanged_by_capture(&program("30", "hazard-view_and_destroy"), 0).replays(&[]);
}

#[track_caller]
fn assert_has_no_secret(recorded: &Recorded) {
    let trace = recorded.open();
    let mut calls = trace.calls();
    while let Some(call) = calls.next_call().unwrap() {
        for value in call.values().unwrap() {
            if let Value::Blob(blob) = value {
                let has_secret = call.load(blob).unwrap().windows(8).any(|it| it == &SECRET[..8]);
                assert!(!has_secret, "{call}");
            }
        }
    }
}

fn only_a_textures_rows_are_kept(major: &str) {
    let recorded = unchanged_by_capture(&program(major, "hazard-atlas"), 0);
    recorded.replay(&[]).exits(0).says("2 readbacks matched").says("2 errors");
    assert_has_no_secret(&recorded);
    assert!(recorded.open().size() < 32 << 10, "{}", recorded.open().size());
}

fn unwritten_staging_memory_is_zero(major: &str) {
    let recorded = Recorded::of(&program(major, "hazard-unfilled"));
    recorded.replays(&[]);
    let trace = recorded.open();
    let write = trace.schema().command("QueueWriteBuffer.write").unwrap();
    let mut staged = Vec::new();
    trace
        .each_call_of(&[write], |call| {
            staged = call.decoder().bytes()?.to_vec();
            Ok(())
        })
        .unwrap();
    assert_eq!(staged, [&[1][..], &[0; 1023]].concat());
    assert_has_no_secret(&recorded);
}

fn unknown_flags_raise_the_same_error(major: &str) {
    let recorded = unchanged_by_capture(&program(major, "hazard-unknown_flags"), 101);
    recorded.replay(&[]).exits(0).says("(Device.create_buffer)").says("0x40000000");
}

fn a_lost_device_is_recorded(major: &str) {
    let recorded = unchanged_by_capture(&program(major, "hazard-lost"), 0);
    let lost = recorded.calls().into_iter().find(|call| call["command"] == "Device.lost");
    assert_eq!(lost.unwrap()["args"]["reason"], "Destroyed");
    recorded.replay(&[]).exits(0);
}

fn a_panic_is_in_the_trace(major: &str) {
    let recorded = unchanged_by_capture(&program(major, "hazard-empty_slice"), 101);
    let Some(Exit::Panic(panics)) = recorded.open().exit() else { panic!("it has no panic") };
    assert!(panics[0].message.contains("out of range"), "{panics:?}");
    assert!(!panics[0].location.starts_with('/'), "{panics:?}");
}

fn a_mapping_takes_the_room_of_its_changes() {
    let recorded = Recorded::of(&program("30", "hazard-remap"));
    assert!(recorded.open().size() < 17 << 20, "{}", recorded.open().size());
    recorded.replays(&[]);
}

fn instances_keep_no_file() {
    let recorded = Recorded::empty();
    let mut program = command(&program("30", "hazard-instances"));
    run(program.env("APIC_TRACE", recorded.path("app.trace"))).exits(0).says("0 more files");
    recorded.tool(&["verify", "app.1099.trace"]).exits(0);
}
