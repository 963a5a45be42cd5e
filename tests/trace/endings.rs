//! A trace says how its program ended, and the recorder leaves that program as it was.

use std::fs::File;
use std::io::Write;
#[cfg(unix)]
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use apic_record::Recorder;
use apic_tools::{Ending, Exit, Trace, conclude};
use libtest_mimic::Trial;

use crate::folder::Folder;
use crate::programs::{counters, crash, short};
use crate::ran::trials;
use crate::toy::{DESCRIPTION, LOAD};

pub fn all() -> Vec<Trial> {
    trials![
        #[cfg(unix)]
        exit_handlers_and_destructors_are_recorded,
        an_exit_without_handlers_is_a_clean_end,
        a_panic_leaves_its_message,
        a_panic_leaves_its_message_after_the_hook_is_replaced,
        an_exit_from_the_middle_is_a_clean_end,
        a_crash_is_noted_with_the_threads_inside_a_call,
        #[cfg(unix)]
        the_program_keeps_its_own_files,
        #[cfg(unix)]
        old_recordings_keep_no_descriptor,
        a_running_trace_reads_as_unfinished,
    ]
}

static AT_EXIT: OnceLock<Recorder> = OnceLock::new();

extern "C" fn late_calls() {
    AT_EXIT.get().copied().into_iter().for_each(short);
}

#[cfg(unix)]
#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = late_calls;

/// Runs one of the programs of these tests.
pub fn run(name: &str) {
    let start = || Recorder::from_env(&DESCRIPTION).unwrap();
    match name {
        "handlers" => {
            // SAFETY: The handler is a function.
            unsafe { libc::atexit(late_calls) };
            AT_EXIT.set(start()).unwrap();
            std::process::exit(7);
        }
        "quick" => {
            short(start());
            apic_record::end_process(3);
            // SAFETY: It only ends the process.
            unsafe { libc::_exit(3) };
        }
        "rehooked" => {
            start().settle_in();
            // More often than hooks may be added.
            (0..20).for_each(|_| std::panic::set_hook(Box::new(|_| println!("own hook"))));
            panic!("too hot");
        }
        "panic" | "caught" => {
            let recorder = start();
            recorder.settle_in();
            short(recorder);
            let caught = std::panic::catch_unwind(|| panic!("too\nhot"));
            if let (Err(panic), "panic") = (caught, name) {
                std::panic::resume_unwind(panic);
            }
        }
        "inside" | "outside" => {
            let recorder = start();
            let turn = recorder.enter();
            short(recorder);
            let _turn = (name == "inside").then_some(turn);
            crash(libc::SIGSEGV);
        }
        "exit" => {
            short(start());
            std::process::exit(7);
        }
        #[cfg(unix)]
        "closing" => close_everything(start),
        "many" => {
            let open = || std::fs::read_dir("/proc/self/fd").unwrap().count();
            let before = open();
            let recorders: Vec<_> = (0..50).map(|_| start()).inspect(|it| short(*it)).collect();
            assert_eq!(open(), before + 1);
            short(recorders[0]);
        }
        _ => panic!("no program is called {name}"),
    }
}

/// Does as a daemon does, and then puts a file of its own at every number.
#[cfg(unix)]
fn close_everything(start: impl FnOnce() -> Recorder) {
    let lowest = File::create("mine").unwrap().as_raw_fd();
    let recorder = start();
    let mut mine = File::create("mine").unwrap();
    assert_eq!(mine.as_raw_fd(), lowest);
    mine.write_all(b"my data\n").unwrap();
    let numbers = lowest + 1..1000;
    // SAFETY: Nothing but the recorder owns those descriptors.
    numbers.clone().for_each(|number| _ = unsafe { libc::dup2(lowest, number) });
    recorder.call(LOAD, 1, |out| out.bytes(&[5; 70_000]));
    recorder.finish();
    // SAFETY: It only asks.
    assert!(numbers.into_iter().all(|number| unsafe { libc::fcntl(number, libc::F_GETFD) } == 0));
}

fn ended(name: &str) -> (Folder, Trace) {
    let folder = Folder::new();
    folder.run(&format!("program ending {name}"));
    let trace = folder.open("a.trace");
    (folder, trace)
}

#[cfg(unix)]
fn exit_handlers_and_destructors_are_recorded() {
    let (_, trace) = ended("handlers");
    assert_eq!((trace.call_count(), trace.exit()), (6, Some(Exit::Status(7))));
    assert_eq!(trace.caveats(), [""; 0]);
}

fn an_exit_without_handlers_is_a_clean_end() {
    let size = |trace: Trace| {
        assert_eq!((trace.call_count(), trace.exit()), (3, Some(Exit::Status(3))));
        assert_eq!(*trace.ending(), Ending::Finished);
        trace.size()
    };
    let (folder, trace) = ended("quick");
    let before = size(trace);
    conclude(&folder.path("a.trace"), None).unwrap();
    assert!(size(folder.open("a.trace")) < before / 2);
}

/// How a program ended that `record` started through another, as `cargo run` does on Windows.
fn recorded_exit(name: &str) -> Option<Exit> {
    let folder = Folder::new();
    folder.run(&format!("record -o a.trace -- SELF program through program ending {name}"));
    let trace = folder.open("a.trace");
    assert_eq!((trace.call_count(), trace.ending()), (3, &Ending::Finished));
    assert!(trace.size() < 8 << 10, "it still has its lanes");
    trace.exit()
}

fn an_exit_from_the_middle_is_a_clean_end() {
    assert_eq!(recorded_exit("exit"), Some(Exit::Status(7)));
}

fn a_panic_leaves_its_message() {
    let Some(Exit::Panic(panics)) = recorded_exit("panic") else { panic!("it has no panic") };
    assert_eq!(panics[0].message, "too\nhot");
    assert!(panics[0].location.contains("endings.rs:") && !panics[0].location.starts_with('/'));
    assert_eq!(recorded_exit("caught"), Some(Exit::Status(0)));
}

fn a_panic_leaves_its_message_after_the_hook_is_replaced() {
    let folder = Folder::new();
    assert_eq!(folder.run("program ending rehooked").exits(101).stdout, "own hook\n");
    let Some(Exit::Panic(panics)) = folder.open("a.trace").exit() else { panic!("it has none") };
    assert_eq!(Vec::from_iter(panics.iter().map(|panic| &panic.message)), ["too hot"]);
}

fn a_crash_is_noted_with_the_threads_inside_a_call() {
    for (name, threads) in [("inside", &[1][..]), ("outside", &[])] {
        let (folder, before) = ended(name);
        assert_eq!(before.exit(), None);
        conclude(&folder.path("a.trace"), Some(Exit::Signal(libc::SIGSEGV))).unwrap();
        let after = folder.open("a.trace");
        assert_eq!(after.exit(), Some(Exit::Signal(libc::SIGSEGV)));
        for trace in [before, after] {
            assert_eq!((trace.call_count(), trace.ending()), (3, &Ending::Unfinished));
            assert_eq!(trace.threads_in_a_call().collect::<Vec<_>>(), threads);
        }
        folder.run("trim a.trace --call 1 -o b.trace").exits(0);
        assert_eq!(folder.open("b.trace").exit(), None);
    }
}

#[cfg(unix)]
fn the_program_keeps_its_own_files() {
    let folder = Folder::new();
    folder.run("program ending closing").exits(0);
    assert_eq!(folder.read("mine"), b"my data\n");
    folder.run("verify a.trace").exits(0).says("1 call can be read");
}

#[cfg(unix)]
fn old_recordings_keep_no_descriptor() {
    let folder = Folder::new();
    folder.run("program ending many").exits(0);
    assert_eq!(["a.trace", "a.49.trace"].map(|name| folder.open(name).call_count()), [6, 3]);
}

fn a_running_trace_reads_as_unfinished() {
    let folder = Folder::new();
    let counters = counters(&folder.path(""));
    let mut child = folder.command("program count 2").spawn().unwrap();
    while counters[0].load(Relaxed) == 0 {
        std::thread::yield_now();
    }
    let open = |_| {
        let trace = Trace::open_as_recorded(folder.path("a.trace"));
        std::thread::sleep(std::time::Duration::from_millis(2));
        trace
    };
    let traces: Vec<_> = (0..40).map(open).collect();
    let concluded = conclude(&folder.path("a.trace"), None);
    child.kill().unwrap();
    child.wait().unwrap();
    concluded.unwrap();
    assert_eq!(folder.open("a.trace").note("exit"), None);
    for trace in traces.into_iter().map(Result::unwrap) {
        assert!(
            trace.caveats().concat().contains("its program still runs"),
            "{:?}",
            trace.ending()
        );
        crate::crashes::calls_by_thread(&trace);
    }
}
