//! Compiling a description from a cargo build script.

use std::error::Error;
use std::path::{Path, PathBuf};

use crate::generate::{self, Target};

/// Compiles a description from a `build.rs`, with no outside program.
///
/// Cargo reruns the script when the description, a file that it imports or a template changes.
/// Warnings are shown as cargo's own.
///
/// # A state model
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # std::fs::write("lamp.api", "u32 Level\ncmd void dim(u32 to) { Level = to }")?;
/// # unsafe { std::env::set_var("OUT_DIR", "out") };
/// apic::Build::new("lamp.api").run();
/// # assert!(std::fs::read_to_string("out/src/model/commands.rs")?.contains("pub fn dim"));
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// The output is laid out as `apic compile` lays it out, so the crate takes the model with
/// `mod lamp { include!(concat!(env!("OUT_DIR"), "/src/model/mod.rs")); }`. That code needs the
/// package `apic-record`, with its feature `state`.
///
/// # A template of your own
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::env::set_current_dir(&folder)?;
/// # unsafe { std::env::set_var("OUT_DIR", "out") };
/// std::fs::write("lamp.api", "cmd void on() {}\ncmd void off() {}")?;
/// let template = "const {{ parameters.name }}: usize = {{ model.commands | length }};";
/// std::fs::write("count.rs.tera", template)?;
///
/// apic::Build::new("lamp.api").template("count.rs.tera").set("name", "COMMANDS").run();
///
/// let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
/// assert_eq!(std::fs::read_to_string(out.join("count.rs"))?, "const COMMANDS: usize = 2;");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Build {
    root: PathBuf,
    template: Option<PathBuf>,
    folder: PathBuf,
    loading: crate::Options,
    generating: generate::Options,
}

impl Build {
    /// A build of the state model of the description whose root file is `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            template: None,
            folder: PathBuf::new(),
            loading: crate::Options::default(),
            generating: generate::Options::default(),
        }
    }

    /// Chooses what to generate, like `--target`.
    pub fn target(mut self, target: Target) -> Self {
        self.generating.target = target;
        self.loading.has_c_integers = target == Target::C;
        self
    }

    /// Renders a template of your own in place of a target, like `apic template`.
    pub fn template(mut self, path: impl Into<PathBuf>) -> Self {
        self.template = Some(path.into());
        self
    }

    /// Replaces built-in templates with those of the same names in `folder`, like `--templates`.
    pub fn templates(mut self, folder: impl Into<PathBuf>) -> Self {
        self.generating.templates = Some(folder.into());
        self
    }

    /// Passes a parameter, like `--set`.
    pub fn set(mut self, key: &str, value: &str) -> Self {
        self.generating.parameters.set(key, value);
        self
    }

    /// Also looks for imported files in `folder`, like `--search`.
    pub fn search(mut self, folder: impl Into<PathBuf>) -> Self {
        self.loading.search.push(folder.into());
        self
    }

    /// Keeps only these commands and what they need, like `--only`.
    pub fn only(mut self, commands: impl IntoIterator<Item: Into<String>>) -> Self {
        self.generating.only.extend(commands.into_iter().map(Into::into));
        self
    }

    /// Writes to `folder`, which if relative is inside `OUT_DIR`. Give each description its own.
    pub fn out_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = folder.into();
        self
    }

    /// Writes the output. On an error, prints it and ends the build script.
    pub fn run(self) {
        if let Err(error) = self.try_run() {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }

    /// Writes the output, and gives the folder that it is in.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// let root = folder.path().join("lamp.api");
    /// std::fs::write(&root, "u32 Level\ncmd void dim(u32 to) { Levle = to }")?;
    /// let error = apic::Build::new(root).out_dir(folder.path()).try_run().unwrap_err();
    /// assert!(error.to_string().contains("did you mean `Level`?"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn try_run(self) -> Result<PathBuf, Box<dyn Error + Send + Sync>> {
        let folder = match std::env::var_os("OUT_DIR") {
            Some(out_dir) => Path::new(&out_dir).join(&self.folder),
            None if self.folder.is_absolute() => self.folder.clone(),
            None => return Err("OUT_DIR is not set; run this from a build.rs".into()),
        };
        crate::with_stack(|| self.write(&folder))?;
        Ok(folder)
    }

    fn write(&self, folder: &Path) -> Result<(), Box<dyn Error + Send + Sync>> {
        let checked = crate::load(&self.root, &self.loading)
            .map_err(|errors| errors as Box<dyn Error + Send + Sync>)?;
        for warning in &checked.warnings {
            tell_cargo(
                "warning",
                format!("{}: {}", checked.api.sources.location(warning.span), warning.message),
            );
        }
        let mut inputs: Vec<_> = checked.api.sources.paths().map(PathBuf::from).collect();
        let output = match &self.template {
            Some(template) => generate::render_template(&checked.api, template, &self.generating)?,
            None => generate::generate(checked.api, &self.generating)?,
        };
        inputs.extend(output.inputs().iter().chain(&self.generating.templates).cloned());
        inputs.iter().for_each(|input| tell_cargo("rerun-if-changed", input.display()));
        let lines = output.warnings().iter().flat_map(|warning| warning.lines());
        lines.for_each(|line| tell_cargo("warning", line));
        output.write(folder)?;
        Ok(())
    }
}

/// A line break in `value` would start an instruction of its own.
fn tell_cargo(key: &str, value: impl std::fmt::Display) {
    println!("cargo::{key}={}", value.to_string().replace(['\n', '\r'], " "));
}
