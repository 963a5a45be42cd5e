//! Records programs on a real device and replays them. Without a device these tests fail.
//!
//! The binary is also the program that gets recorded: `program MAJOR NAME` runs one of `programs/`,
//! and `example NAME` one of the examples.

#![allow(clippy::duplicate_mod, clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod attaching;
#[path = "../support/browser.rs"]
mod browser;
#[path = "../support/chromium.rs"]
mod chromium;
mod coverage;
mod crashes;
mod debugging;
mod elsewhere;
mod export;
mod exported;
mod greedy;
mod harmless;
mod inspecting;
#[path = "../support/manual.rs"]
mod manual;
mod misleading;
mod origins;
#[path = "../support/ran.rs"]
mod ran;
mod report;
mod round_trip;
mod shrinking;
mod snapshots;
mod standalone;
mod tool;
mod tutorials;
mod verdicts;
mod viewing;

#[path = "."]
mod on_30 {
    use {capture_30 as capture, wgpu_30 as wgpu};
    macro_rules! by_major {
        ($old:expr, $new:expr) => {
            $old
        };
    }
    macro_rules! since_31 {
        ($($code:tt)*) => {};
    }
    pub mod programs;
}

#[path = "."]
mod on_31 {
    use {capture_31 as capture, wgpu_31 as wgpu};
    macro_rules! by_major {
        ($old:expr, $new:expr) => {
            $new
        };
    }
    macro_rules! since_31 {
        ($($code:tt)*) => { $($code)* };
    }
    pub mod programs;
}

use libtest_mimic::Arguments;
use ran::{trial, trials};

const MAJORS: [&str; 2] = ["30", "31"];

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["program", "30", name] => on_30::programs::run(name),
        ["program", "31", name] => on_31::programs::run(name),
        ["example", name] => wgpu_examples::run(name).unwrap(),
        _ => {
            let areas = [
                attaching::all,
                coverage::all,
                crashes::all,
                debugging::all,
                elsewhere::all,
                export::all,
                greedy::all,
                harmless::all,
                misleading::all,
                origins::all,
                inspecting::all,
                report::all,
                round_trip::all,
                shrinking::all,
                snapshots::all,
                standalone::all,
                tutorials::all,
                verdicts::all,
                viewing::all,
            ];
            libtest_mimic::run(
                &Arguments::from_args(),
                areas.iter().flat_map(|all| all()).collect(),
            )
            .exit()
        }
    }
}
