//! wgpu's part of the trace command line.

mod attach;
mod commands;
mod webgpu;

use std::process::Command;

use apic_record::{PORTABLE_VARIABLE, STACKS_VARIABLE};
use apic_tools::anyhow::Result;
use apic_tools::export::Project;
use apic_tools::{Api, Call, EncodedUse, Model, Replayer, Replaying, Trace, Value, Varying, clap};

pub struct Wgpu;

#[derive(Debug, clap::Args)]
pub struct RecordOptions {
    /// Show the program only WebGPU's default limits and its widely available features, so that
    /// the trace replays on most machines
    #[arg(long)]
    portable: bool,
    /// Keep the call stack of every creation, pass, draw and dispatch, and not only of errors
    #[arg(long)]
    stacks: bool,
}

#[derive(Debug, clap::Args)]
pub struct ReplayOptions {
    /// The major version of wgpu to replay on [default: the recorded one]
    #[arg(long, value_name = "MAJOR", value_parser = find_major)]
    wgpu: Option<usize>,
    /// The backend to replay on [default: the recorded one, if it is here]
    #[arg(long, value_parser = ["vulkan", "gl", "metal", "dx12", "noop"])]
    pub backend: Option<String>,
    /// Also replay what switches off wgpu's checks. A crafted trace can then harm this machine
    #[arg(long)]
    pub trust: bool,
}

/// Starts a replay on one major version.
pub type Start = fn(&Replaying<ReplayOptions>, &Trace) -> Result<Box<dyn Replayer>>;

/// Says whether one major version has a feature.
pub type HasFeature = fn(&str) -> bool;

/// The [`Start`] of a replay crate.
macro_rules! start {
    ($replay:ident) => {
        |options, trace| $replay::start($crate::glue::options!($replay, options), trace)
    };
}

/// Each replay crate has an `Options` type of its own.
macro_rules! options {
    ($replay:ident, $options:ident) => {{
        let (backend, best_effort) = ($options.backend.clone(), $options.best_effort);
        $replay::Options { backend, trust: $options.trust, best_effort }
    }};
}
pub(crate) use {options, start};

impl Api for Wgpu {
    const NAME: &str = crate::NAME;
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    const SCHEMA: &str = crate::SCHEMA;
    const SAVED_TYPES: &[&str] = &["Buffer", "Texture", "TextureView"];
    const SHADER_TYPES: &[&str] = &["ShaderModule"];
    const LATE_ERRORS: &[&str] = &["CommandEncoder.finish", "Queue.submit"];
    const STORED_TYPES: &[&str] = &["Buffer", "Texture"];
    const CAPTURE_HINT: &str = "Run `attach` in its cargo project and build it again. If it starts \
        another program, it must pass on APIC_TRACE";
    const PAGE: Option<apic_tools::page::Debugger<ReplayOptions>> = Some(crate::debugger::PAGE);
    type RecordOptions = RecordOptions;
    type ReplayOptions = ReplayOptions;
    type Commands = commands::Commands;

    fn translate(trace: Trace) -> Result<Trace> {
        webgpu::MAPPING.apply(trace, Self::SCHEMA)
    }

    fn prepare(options: &RecordOptions, program: &mut Command) -> Result<()> {
        program.envs(options.portable.then_some((PORTABLE_VARIABLE, "1")));
        program.envs(options.stacks.then_some((STACKS_VARIABLE, "1")));
        Ok(())
    }

    fn model() -> Result<Box<dyn Model>> {
        Ok(Box::new(crate::model::State::new()?))
    }

    fn replayer(options: &Replaying<ReplayOptions>, trace: &Trace) -> Result<Box<dyn Replayer>> {
        crate::MAJORS[options.chosen(trace)].1(options, trace)
    }

    fn with_source<'a>(call: &Call<'a>, source: &'a str) -> Result<Vec<Value<'a>>> {
        crate::debugger::with_source(call, source)
    }

    fn encoded_uses(trace: &Trace, objects: &[u64], last: u64) -> Result<Vec<EncodedUse>> {
        crate::debugger::encoded_uses(trace, objects, last)
    }

    fn needs_every_call(trace: &Trace, last: u64) -> Result<Option<String>> {
        crate::debugger::needs_every_call(trace, last)
    }

    fn export(
        options: &Replaying<ReplayOptions>,
        trace: &Trace,
        project: &mut Project,
    ) -> Result<()> {
        let spelling = &crate::spelling::SPELLINGS[options.chosen(trace)];
        crate::export::run(spelling, options, trace, Varying::new(trace, Self::model), project)
    }
}

impl ReplayOptions {
    pub fn without_gpu() -> Self {
        Self { wgpu: None, backend: Some("noop".into()), trust: false }
    }

    /// The position of the major version to use, among those that this tool has.
    pub fn chosen(&self, trace: &Trace) -> usize {
        let recorded = trace.note("wgpu").and_then(|major| find_major(major).ok());
        self.wgpu.or(recorded).unwrap_or(crate::MAJORS.len() - 1)
    }
}

fn find_major(wanted: &str) -> Result<usize, String> {
    let majors: Vec<_> = crate::MAJORS.iter().map(|(major, ..)| major.to_string()).collect();
    let found = majors.iter().position(|major| major == wanted);
    found.ok_or_else(|| format!("this tool replays on wgpu {}", majors.join(" or ")))
}
