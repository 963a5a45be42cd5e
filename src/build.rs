//! Compiling a description from a cargo build script.

use std::error::Error;
use std::path::PathBuf;

use crate::generate::{self, Target};

/// Compiles a description into `OUT_DIR`, from a `build.rs`.
///
/// The output is laid out as `apic compile` lays it out, so a crate takes what it wants with
/// `include!(concat!(env!("OUT_DIR"), "/PATH"))`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    root: PathBuf,
    loading: crate::Options,
    generating: generate::Options,
}

impl Build {
    /// A build of the state model of the description whose root file is `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), loading: Default::default(), generating: Default::default() }
    }

    /// Chooses what to generate, like `--target`.
    pub fn target(mut self, target: Target) -> Self {
        self.generating.target = target;
        self
    }

    /// Passes a parameter, like `--set`.
    pub fn set(mut self, key: &str, value: &str) -> Self {
        self.generating.parameters.set(key, value);
        self
    }

    /// Writes the output and tells cargo which files it came from. On an error, prints it and ends
    /// the build script.
    pub fn run(self) {
        if let Err(error) = crate::with_stack(|| self.write().map_err(|error| error.to_string())) {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }

    fn write(&self) -> Result<(), Box<dyn Error>> {
        let out_dir =
            std::env::var_os("OUT_DIR").ok_or("OUT_DIR is not set; run this from a build.rs")?;
        let api = crate::load(&self.root, &self.loading)?.api;
        let sources: Vec<_> = api.sources.paths().map(PathBuf::from).collect();
        let output = generate::generate(api, &self.generating)?;
        for input in sources.iter().chain(output.inputs()) {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        output.write(out_dir.as_ref())?;
        Ok(())
    }
}
