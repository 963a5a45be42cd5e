//! Work on a queue is recorded in the order in which it happened.

use std::sync::{Mutex, mpsc};

use libtest_mimic::Trial;

use crate::folder::Folder;
use crate::ran::trials;
use crate::toy::SET;

pub fn all() -> Vec<Trial> {
    trials![threads_that_race_are_recorded_as_they_ran, a_callback_may_wait_for_another_thread]
}

fn threads_that_race_are_recorded_as_they_ran() {
    let queue = &Mutex::new(Vec::new());
    let folder = Folder::with(|library| {
        let recorder = library.recorder;
        std::thread::scope(|scope| {
            for thread in 0..4 {
                scope.spawn(move || {
                    for _ in 0..300 {
                        let _turn = recorder.take_turn(1);
                        recorder.call(SET, 1, |out| out.u64(thread));
                        std::thread::yield_now();
                        queue.lock().unwrap().push(thread);
                    }
                });
            }
        });
    });
    let mut recorded = Vec::new();
    let trace = folder.open("a.trace");
    trace
        .each_call_of(&[SET], |call| {
            recorded.push(call.decoder().u64()?);
            Ok(())
        })
        .unwrap();
    assert_eq!(recorded, *queue.lock().unwrap());
}

fn a_callback_may_wait_for_another_thread() {
    let folder = Folder::with(|library| {
        let (recorder, (done, wait)) = (library.recorder, mpsc::channel());
        let _outer = recorder.take_turn(1);
        std::thread::spawn(move || {
            let _turn = recorder.take_turn(1);
            done.send(()).unwrap();
        });
        apic_record::give_up_turn();
        wait.recv().unwrap();
        let _inner = recorder.take_turn(1);
    });
    assert_eq!(folder.open("a.trace").caveats(), [""; 0]);
}
