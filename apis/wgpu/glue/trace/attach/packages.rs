//! The packages that stand in for wgpu.
//!
//! The capture layer needs wgpu, so wgpu cannot depend on it. A third package therefore takes
//! wgpu's name and exports all of it. It defines the functions that a copy of wgpu calls, and the
//! linker joins the two.

use std::fs;
use std::path::Path;

use apic_tools::anyhow::{Context, Result, ensure};
use include_dir::Dir;
use toml_edit::{Array, DocumentMut, Item, Table, value};
use walkdir::WalkDir;

use super::cargo::Wgpu;
use crate::sources::{RECORDER, RECORDER_TABLES};

/// The name of the package that holds the copy of wgpu.
pub const COPY: &str = "wgpu-unrecorded";

/// A project may also depend on the capture crate, and a lock file cannot hold two packages by path
/// with one name and version.
const OWN_VERSION: &str = "0.0.0";

const CONSTRUCTOR: &str = "pub fn new(desc: InstanceDescriptor) -> Self {";

/// The folder of the front, the package that takes wgpu's name.
pub fn front(wgpu: &Wgpu) -> String {
    format!("attached-{}", wgpu.major())
}

pub fn write_recorder(folder: &Path) -> Result<()> {
    let tables = RECORDER_TABLES.find("[features]").map_or("", |at| &RECORDER_TABLES[at..]);
    let mut manifest: DocumentMut = tables.parse()?;
    describe(&mut manifest, "apic-record", OWN_VERSION);
    extract(&RECORDER, &folder.join("apic-record/src"))?;
    write(&folder.join("apic-record/Cargo.toml"), manifest.to_string())
}

/// Writes the three packages for one version: the copy, the capture layer, and the front.
pub fn write_for(wgpu: &Wgpu, layer: &Dir, folder: &Path) -> Result<()> {
    let (copy, capture) = (format!("wgpu-{}", wgpu.version), format!("capture-{}", wgpu.major()));
    write_copy(wgpu, &folder.join(&copy))?;
    let use_copy = |dependency: &mut Item| {
        dependency["package"] = value(COPY);
        dependency["path"] = value(format!("../{copy}"));
        dependency["default-features"] = value(false);
    };

    extract(layer, &folder.join(&capture))?;
    let mut forwarded = Vec::new();
    edit_manifest(&folder.join(&capture), |manifest| {
        describe(manifest, &format!("wgpu-{capture}"), OWN_VERSION);
        use_copy(&mut manifest["dependencies"]["wgpu"]);
        let targets = manifest["target"].as_table_mut().into_iter().flat_map(Table::iter_mut);
        targets.for_each(|(_, target)| use_copy(&mut target["dependencies"]["wgpu"]));
        let features = manifest["features"].as_table().into_iter().flatten();
        forwarded.extend(features.map(|(name, _)| name.to_owned()).filter(|it| it != "default"));
    })?;

    let mut manifest = DocumentMut::new();
    describe(&mut manifest, "wgpu", &wgpu.version);
    manifest["dependencies"] = toml_edit::table();
    use_copy(&mut manifest["dependencies"]["real"]);
    let dependency = &mut manifest["dependencies"]["capture"];
    dependency["package"] = value(format!("wgpu-{capture}"));
    dependency["path"] = value(format!("../{capture}"));
    dependency["default-features"] = value(false);
    manifest["features"] = toml_edit::table();
    for feature in &wgpu.features {
        let packages = ["real"].into_iter().chain(forwarded.contains(feature).then_some("capture"));
        let enabled = packages.map(|package| format!("{package}/{feature}"));
        manifest["features"][feature] = value(Array::from_iter(enabled));
    }
    let front = folder.join(front(wgpu));
    write(&front.join("Cargo.toml"), manifest.to_string())?;
    write(&front.join("src/lib.rs"), for_major(include_str!("front.rs"), wgpu))
}

fn write_copy(wgpu: &Wgpu, folder: &Path) -> Result<()> {
    for entry in WalkDir::new(&wgpu.folder) {
        let entry = entry?;
        if entry.file_type().is_file() {
            // Not `fs::copy`, which would keep files read-only where cargo's sources are.
            write(&folder.join(entry.path().strip_prefix(&wgpu.folder)?), fs::read(entry.path())?)?;
        }
    }
    edit_manifest(folder, |manifest| {
        manifest["package"]["name"] = value(COPY);
        manifest["lib"]["name"] = value("wgpu");
        silence(manifest);
    })?;

    let path = folder.join("src/api/instance.rs");
    let source = fs::read_to_string(&path).unwrap_or_default();
    ensure!(
        source.matches(CONSTRUCTOR).count() == 1,
        "wgpu {} does not make its instances in the way that this tool knows",
        wgpu.version
    );
    // On the same line, so that wgpu's panics name the lines that they did.
    let source = source.replace(CONSTRUCTOR, &CONSTRUCTOR.replace("pub fn new", "fn unrecorded"));
    write(&path, source + &for_major(include_str!("hooks.rs"), wgpu))
}

/// A program may link several major versions, so each has its own names for the linker.
fn for_major(source: &str, wgpu: &Wgpu) -> String {
    source.replace("MAJOR", wgpu.major())
}

fn describe(manifest: &mut DocumentMut, name: &str, version: &str) {
    manifest["package"] = toml_edit::table();
    let fields = [("name", name), ("version", version), ("edition", "2024")];
    for (key, text) in fields.into_iter().chain([("rust-version", "1.95")]) {
        manifest["package"][key] = value(text);
    }
    silence(manifest);
}

/// Cargo shows the warnings of a package that it reaches by path, as if they were the user's.
fn silence(manifest: &mut DocumentMut) {
    manifest["lints"] = toml_edit::table();
    manifest["lints"]["rust"]["warnings"] = value("allow");
}

fn edit_manifest(package: &Path, edit: impl FnOnce(&mut DocumentMut)) -> Result<()> {
    let path = package.join("Cargo.toml");
    let mut manifest = fs::read_to_string(&path)?.parse()?;
    edit(&mut manifest);
    write(&path, manifest.to_string())
}

fn extract(files: &Dir, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).and_then(|()| files.extract(folder)).with_context(|| failed(folder))
}

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let written =
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(path, contents));
    written.with_context(|| failed(path))
}

fn failed(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
