//! A trace says when its frames ended, and where in the program a call was made.

use std::time::Duration;

use libtest_mimic::Trial;

use crate::tool::{Recorded, command, program, run};
use crate::{MAJORS, trials};

pub fn all() -> Vec<Trial> {
    trials![an_error_keeps_its_stack, more_stacks_can_be_kept, a_program_can_end_its_frames]
}

/// The command and the stack of each call that has one.
fn stacks(recorded: &Recorded) -> Vec<(String, String)> {
    let (trace, mut stacks) = (recorded.open(), Vec::new());
    let mut calls = trace.calls();
    while let Some(call) = calls.next_call().unwrap() {
        let stack = call.stack().unwrap();
        stacks.extend(stack.map(|stack| (call.definition().name.clone(), stack.to_owned())));
    }
    stacks
}

fn an_error_keeps_its_stack() {
    for major in MAJORS {
        let recorded = Recorded::empty();
        recorded.record(&[], &program(major, "fatal")).exits(101);
        let [(command, stack)] = &stacks(&recorded)[..] else { panic!("it has no one stack") };
        assert_eq!(command, "Device.error");
        assert!(stack.lines().next().unwrap().contains("fatal at errors.rs:"), "{stack}");
        assert!(!stack.contains(" at /") && !stack.contains("tests/"), "{stack}");
    }
}

fn more_stacks_can_be_kept() {
    let recorded = Recorded::with(&["--stacks"], &program("30", "passes"));
    recorded.replays(&[]);
    let stacks = stacks(&recorded);
    for wanted in ["Device.create_buffer", "CommandEncoder.begin_render_pass", "RenderPass.draw"] {
        let (_, stack) = stacks.iter().find(|(command, _)| command == wanted).unwrap();
        let first = stack.lines().next().unwrap();
        assert!(first.contains(" at passes.rs:") || first.contains(" at gpu.rs:"), "{stack}");
    }
    assert!(stacks.iter().all(|(command, _)| !command.contains(".set_")));
}

fn a_program_can_end_its_frames() {
    for major in MAJORS {
        run(&mut command(&program(major, "hazard-frames"))).exits(0);
        let recorded = Recorded::of(&program(major, "hazard-frames"));
        recorded.replays(&[]).says("6 readbacks matched");
        let (trace, mut ends) = (recorded.open(), Vec::new());
        let end = trace.schema().command("Queue.end_frame").unwrap();
        trace
            .each_call_of(&[end], |call| {
                ends.push(call.time().unwrap());
                Ok(())
            })
            .unwrap();
        assert_eq!((trace.frame_count(), ends.len()), (3, 3));
        assert!(ends[1] - ends[0] >= Duration::from_millis(30), "{ends:?}");
        recorded.tool(&["trim", "app.trace", "--frames", "2", "-o", "last.trace"]).exits(0);
        let profile = recorded.tool(&["profile", "last.trace"]).exits(0);
        assert!(!profile.stdout.contains("when recorded"), "{}", profile.stdout);
    }
}
