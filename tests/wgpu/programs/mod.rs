//! Programs to record, compiled once for each major version of wgpu.
//!
//! Each prints whatever it can observe, so that a run with capture can be compared with one without.

mod awkward;
mod careless;
mod carried;
mod coverage;
mod crashes;
mod defaults;
mod encoders;
mod errors;
mod experimental;
mod faults;
pub mod formats;
mod frames;
mod gpu;
mod greedy;
mod hazards;
mod hidden;
mod lifetimes;
mod memory;
mod misleading;
mod passes;
mod planted;
mod questioned;
mod random;
mod shaders;
mod timed;
mod window;

pub use coverage::flag_names;
use gpu::Gpu;
use wgpu::util::DeviceExt;
use wgpu::{Backends, BufferUsages, TextureFormat, TextureUsages};

use super::{capture, wgpu};

/// Runs the program called `name`.
pub fn run(name: &str) {
    let real = || Gpu::new(Backends::VULKAN);
    match name {
        "abandoned" => memory::abandoned(&real()),
        "accumulate" => frames::accumulate(&real()),
        "broken" => misleading::broken(&real()),
        "bundle" => frames::bundle(&real()),
        "callbacks" => lifetimes::callbacks(&real()),
        "carried" => carried::awkward(&real()),
        "caught" => errors::caught(&real()),
        "churn" => memory::churn(&real()),
        "clipping" => misleading::clipping(&real()),
        "copies" => encoders::copies(&real()),
        "crash" => crashes::run(&Gpu::new(Backends::NOOP)),
        "defaults" => defaults::run(),
        "discarding" => misleading::discarding(real(), false),
        "discarding-early" => misleading::discarding(real(), true),
        "dotted" => misleading::dotted(&real()),
        "equality" => lifetimes::equality(&real()),
        "errors" => errors::handled(&real()),
        "experimental" => experimental::run(&Gpu::new(Backends::NOOP)),
        "fatal" => errors::fatal(&real()),
        "hidden" => hidden::run(&real()),
        "ignored" => errors::ignored(&real()),
        "late_copy" => frames::late_copy(&real()),
        "layered" => misleading::layered(&real()),
        "layers" => carried::layers(&real()),
        "lifetimes" => lifetimes::outliving(&real()),
        "mapping" => memory::mapping(&real()),
        "misused" => carried::misused(&real()),
        "naga" => shaders::naga(&real()),
        "newest" => experimental::newest(&Gpu::new(Backends::NOOP)),
        "passes" => passes::run(&real()),
        "planted" => planted::run(&real()),
        "profiled" => frames::profiled(&real()),
        "questioned" => questioned::run(&real()),
        "rebuilt" => experimental::rebuilt(&Gpu::new(Backends::NOOP)),
        "refused" => questioned::refused(&real()),
        "repeating" => memory::repeating(&real()),
        "requeried" => misleading::requeried(&real()),
        "reused" => encoders::reused(&real()),
        "shaders" => shaders::sources(&real()),
        "staging" => memory::staging(&real()),
        "thread_end" => lifetimes::thread_end(&real()),
        "threads" => lifetimes::threads(&real()),
        "timed" => timed::run(&real()),
        "timestamps" => encoders::timestamps(&real()),
        "twice" => [real(), real()].iter().for_each(memory::staging),
        "unchecked" => shaders::unchecked(&real()),
        "uploads" => frames::uploads(&real()),
        "wide" => misleading::wide(&real()),
        "window" => window::run(),
        _ if let Some(name) = name.strip_prefix("greedy-") => greedy::run(name),
        _ if let Some(name) = name.strip_prefix("hazard-") => hazards::run(name),
        _ if let Some(seed) = name.strip_prefix("careless-") => {
            careless::run(&real(), seed.parse().unwrap())
        }
        _ if let Some(seed) = name.strip_prefix("random-") => {
            random::run(&real(), seed.parse().unwrap())
        }
        _ if let Some(seed) = name.strip_prefix("formats-") => formats::run(seed.parse().unwrap()),
        _ if let Some(seed) = name.strip_prefix("awkward-") => {
            awkward::run(&real(), seed.parse().unwrap())
        }
        _ if let Some(name) = name.strip_prefix("fault-") => faults::run(name),
        _ if let Some(name) = name.strip_prefix("window-") => faults::misuse_window(name),
        _ => panic!("no program is called {name}"),
    }
}
