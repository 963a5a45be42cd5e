//! Programs that need a process of their own. Each records to the file that `APIC_TRACE` names.

use std::fs::File;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use apic_record::{Affinity, Recorder};

use crate::toy::{DESCRIPTION, LOAD, Library, SET};

pub fn run(name: &str, arguments: &[&str]) -> ExitCode {
    let number = |at: usize| arguments[at].parse::<u64>().unwrap();
    let start = || Recorder::from_env(&DESCRIPTION);
    match name {
        "idle" => {}
        "short" => {
            start().into_iter().for_each(short);
            return (number(0) as u8).into();
        }
        "twice" => [start(), start()].into_iter().flatten().for_each(short),
        "crash" => {
            short(start().unwrap());
            crash(number(0) as i32);
        }
        "count" => count(start().unwrap(), number(0), u64::MAX),
        #[cfg(unix)]
        "limited" => {
            let limit = libc::rlimit { rlim_cur: number(0), rlim_max: number(0) };
            // SAFETY: The limit is valid for reading.
            unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) };
            start().into_iter().for_each(|recorder| count(recorder, 2, 100_000));
            println!("ran to its end");
        }
        "exit" => {
            let recorder = start().unwrap();
            std::thread::spawn(move || count(recorder, 2, u64::MAX));
            while counters(Path::new("."))[1].load(Relaxed) < 20_000 {
                std::thread::yield_now();
            }
        }
        "ending" => crate::endings::run(arguments[0]),
        "through" => {
            let child = std::process::Command::new(crate::ran::this()).args(arguments).status();
            return u8::from(!child.unwrap().success()).into();
        }
        #[cfg(unix)]
        "fork" => fork(start().unwrap()),
        _ => panic!("no program is called {name}"),
    }
    ExitCode::SUCCESS
}

/// Makes three calls.
pub fn short(recorder: Recorder) {
    let mut library = Library::new(recorder);
    let cell = library.create("cell");
    library.load(cell, &[3; 20_000]);
    library.read(cell);
}

/// `SIGABRT` as a trace has it.
pub const ABORT: i32 = 6;

/// How the system words an abort, and an exit with 0.
pub const ABORTED: &str =
    if cfg!(windows) { "exit code: 0xc0000409" } else { "signal: 6 (SIGABRT)" };
pub const EXITED: &str = if cfg!(windows) { "exit code: 0" } else { "exit status: 0" };

/// Dies by the exception that a signal stands for.
#[cfg(windows)]
pub fn crash(signal: i32) {
    if signal == libc::SIGSEGV {
        // SAFETY: Nothing is mapped there, so the process ends.
        unsafe { std::ptr::dangling_mut::<u8>().write_volatile(0) };
    }
    std::process::abort();
}

/// Dies by a signal, and leaves no core file.
#[cfg(unix)]
pub fn crash(signal: i32) {
    // SAFETY: These calls touch no memory but the limit, which is valid for reading.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// How many calls each thread of `count` has begun, in a file that outlives it.
pub fn counters(folder: &Path) -> &'static [AtomicU64; 4] {
    let mut options = File::options();
    let file = options.read(true).write(true).create(true).open(folder.join("counters")).unwrap();
    file.set_len(32).unwrap();
    let map = Box::leak(Box::new(memmap2::MmapRaw::map_raw(&file).unwrap()));
    // SAFETY: The mapping is aligned, large enough, never unmapped, and only used through atomics.
    unsafe { &*map.as_ptr().cast() }
}

/// The data of the call with this number, if it has any: inline, repeated, or stored apart.
pub fn data_of(number: u64) -> Option<Vec<u8>> {
    let fresh = |len: usize| {
        let mut noise = vec![0; len];
        fastrand::Rng::with_seed(number).fill(&mut noise);
        noise
    };
    match number % 1000 {
        100 => Some(vec![9; 2000]),
        300 => Some(fresh(24_000)),
        at if at % 25 == 1 => Some(fresh(800)),
        _ => None,
    }
}

/// Each thread sets a cell of its own to 0, 1, 2 and so on, with an upload now and then.
fn count(recorder: Recorder, threads: u64, calls: u64) {
    let counters = counters(Path::new("."));
    std::thread::scope(|scope| {
        for (cell, counter) in (1..=threads).zip(counters) {
            scope.spawn(move || {
                let affinity = Affinity::default();
                for number in 0..calls {
                    match data_of(number) {
                        Some(data) => recorder.call(LOAD, cell, |out| out.bytes(&data)),
                        None => recorder.call_on(&affinity, SET, cell, |out| out.u64(number)),
                    }
                    counter.store(number + 1, Relaxed);
                }
            });
        }
    });
}

/// The child uses its parent's recorder and one of its own, and exits in the ordinary way.
#[cfg(unix)]
fn fork(recorder: Recorder) {
    short(recorder);
    // SAFETY: The process has one thread.
    if unsafe { libc::fork() } == 0 {
        assert!(recorder.is_inherited());
        short(recorder);
        short(Recorder::from_env(&DESCRIPTION).unwrap());
        std::process::exit(0);
    }
    let mut status = -1;
    // SAFETY: The status is valid for writing.
    unsafe { libc::wait(&mut status) };
    assert_eq!(status, 0);
    short(recorder);
}
