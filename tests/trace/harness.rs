//! Tests the recorder, the trace file and the trace tools on a toy API.
//!
//! The binary is also the program that gets recorded, and with `TOY_TRACE` set, the tool.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]
// Tests are only for Unix if they use its calls or its shell, or need a trace that this process
// recorded to have lost its lanes. Their helpers stay.
#![cfg_attr(windows, allow(unused))]

mod commands;
mod crafted;
mod crashes;
mod damage;
mod endings;
mod folder;
mod forge;
mod migration;
mod programs;
#[path = "../support/ran.rs"]
mod ran;
mod recording;
mod replaying;
mod shrinking;
mod storing;
mod toy;
mod turns;
mod verdicts;

use std::process::ExitCode;

use libtest_mimic::Arguments;

const AS_TOOL: &str = "TOY_TRACE";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let ["program", name, rest @ ..] =
        &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..]
    {
        return programs::run(name, rest);
    }
    if std::env::var_os(AS_TOOL).is_some() {
        return apic_tools::main::<toy::Toy>();
    }
    let areas = [
        commands::all,
        crafted::all,
        crashes::all,
        damage::all,
        endings::all,
        migration::all,
        recording::all,
        replaying::all,
        shrinking::all,
        storing::all,
        turns::all,
        verdicts::all,
    ];
    libtest_mimic::run(&Arguments::from_args(), areas.iter().flat_map(|all| all()).collect())
        .exit_code()
}
