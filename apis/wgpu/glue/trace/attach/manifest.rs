//! What `attach` adds to the workspace's `Cargo.toml`, and how that is taken out again.
//!
//! Each change only inserts text, so deleting that text gives the user's bytes back.

use std::ops::Range;
use std::path::{Component, Path};

use apic_tools::anyhow::{Context, Result};
use toml_edit::{Document, DocumentMut, Item, Key};

use super::FOLDER;

/// What starts the key of each patch.
const KEY: &str = "wgpu-attached";

/// The names of crates.io under `[patch]`. Of a manifest that has both, cargo reads only the first.
const REGISTRY: [&str; 2] = ["https://github.com/rust-lang/crates.io-index", "crates-io"];

/// Text to put into a manifest, and the byte before which it goes.
pub struct Insertion {
    pub at: usize,
    pub text: String,
}

impl Insertion {
    fn new(manifest: &str, at: usize, text: &str) -> Self {
        Self { at, text: with_line_ends_of(manifest, text) }
    }

    /// A new first entry for the array or inline table at `span`.
    fn first_in(manifest: &str, span: Range<usize>, is_empty: bool, entry: &str) -> Self {
        Self::new(manifest, span.start + 1, &format!("{entry}{}", if is_empty { "" } else { ", " }))
    }
}

/// Keeps a pattern such as `members = ["*"]` from taking [`FOLDER`] for a package, if there is one.
pub fn exclusion(manifest: &str) -> Result<Option<Insertion>> {
    let document = Document::parse(manifest).context("cannot read Cargo.toml")?;
    let insertion = || {
        let workspace = document.get("workspace")?;
        let members = workspace.get("members")?.as_array()?;
        members.iter().filter_map(|member| member.as_str()).find(|it| starts_with_wildcard(it))?;
        let entry = format!("\"{}\"", excluded_path());
        if let Some(list) = workspace.get("exclude").and_then(Item::as_array) {
            return Some(Insertion::first_in(manifest, list.span()?, list.is_empty(), &entry));
        }
        let before_key = match workspace {
            _ if workspace.as_table_like()?.is_dotted() => "\nworkspace.",
            Item::Value(_) => ", ",
            _ => "\n",
        };
        let text = format!("{before_key}exclude = [{entry}]");
        Some(Insertion::new(manifest, members.span()?.end, &text))
    };
    Ok(insertion())
}

/// Puts the package in the subfolder `package` of [`FOLDER`] in place of one major version of wgpu.
pub fn patch(manifest: &str, major: &str, package: &str) -> Result<Insertion> {
    let document = Document::parse(manifest).context("cannot read Cargo.toml")?;
    let patches = document.get("patch");
    let existing = REGISTRY.into_iter().find_map(|name| Some((name, patches?.get(name)?)));
    let registry = Key::new(existing.map_or("crates-io", |(name, _)| name));
    let (key, path) = (format!("{KEY}-{major}"), format!("{FOLDER}/{package}"));

    // TOML lets no `[header]` add to a table that is written in braces.
    let parents = [(existing.map(|it| it.1), key.clone()), (patches, format!("{registry}.{key}"))];
    for (parent, key) in parents {
        if let Some(table) = parent.and_then(Item::as_inline_table).filter(|it| !it.is_dotted())
            && let Some(span) = table.span()
        {
            let entry = format!("{key} = {{ package = \"wgpu\", path = \"{path}\" }}");
            return Ok(Insertion::first_in(manifest, span, table.is_empty(), &entry));
        }
    }
    let (gap, comment) = (if manifest.ends_with('\n') { "\n" } else { "\n\n" }, comment());
    let text = format!(
        "{gap}{comment}\n[patch.{registry}.{key}]\npackage = \"wgpu\"\npath = \"{path}\"\n"
    );
    Ok(Insertion::new(manifest, manifest.len(), &text))
}

fn comment() -> String {
    format!("# `{0} attach` added this, and `{0} detach` removes it.", crate::NAME)
}

/// The manifest without the texts that were `inserted`, and without any other entry of `attach`.
pub fn restore(manifest: &str, inserted: &[String]) -> String {
    let rest = inserted.iter().rev().fold(manifest.to_owned(), |it, text| without(&it, text));
    let rest = without_tables(&rest).unwrap_or(rest);
    // An edit inside an insertion, or just after it, may need what is left of it.
    let rest = if Document::parse(&rest).is_ok() { &rest } else { manifest };
    without_entries(rest).unwrap_or_else(|| rest.to_owned())
}

/// Deletes `text`, unless that would take the end of one of the user's lines.
fn without(manifest: &str, text: &str) -> String {
    let Some((before, after)) = manifest.split_once(text) else { return manifest.to_owned() };
    let ends_last_line = text.lines().take(2).all(str::is_empty) && after.is_empty();
    match !text.ends_with('\n') || before.ends_with('\n') || ends_last_line {
        true => format!("{before}{after}"),
        false => manifest.to_owned(),
    }
}

/// Deletes the lines of each patch that has a `[header]`, and keeps the user's lines among them.
fn without_tables(manifest: &str) -> Option<String> {
    let document = Document::parse(manifest).ok()?;
    let registries = document.get("patch")?.as_table()?.iter().filter_map(|(_, it)| it.as_table());
    let patches = registries.flatten().filter(|(key, _)| key.starts_with(KEY));
    let tables = patches.filter_map(|(_, patch)| patch.as_table().filter(|it| !it.is_dotted()));
    let spans = tables.flat_map(|table| {
        [
            table.span(),
            table.get("package").and_then(Item::span),
            table.get("path").and_then(Item::span),
        ]
    });
    let line_of = |span: Range<usize>| manifest[..span.start].matches('\n').count();
    let ours = Vec::from_iter(spans.flatten().map(line_of));

    let mut kept: Vec<&str> = Vec::new();
    for (number, line) in manifest.split_inclusive('\n').enumerate() {
        if ours.contains(&number) || line.trim() == comment() {
            kept.pop_if(|above| above.trim().is_empty());
        } else {
            kept.push(line);
        }
    }
    Some(kept.concat())
}

pub fn has_entries(manifest: &str) -> bool {
    without_entries(manifest).is_some()
}

/// Finds the entries by their names, for when they have been reformatted. `None` if there are none.
fn without_entries(manifest: &str) -> Option<String> {
    let mut document: DocumentMut = manifest.parse().ok()?;
    let before = document.to_string();
    let patches = document.get_mut("patch").and_then(Item::as_table_like_mut);
    for (_, registry) in patches.into_iter().flat_map(|patches| patches.iter_mut()) {
        let Some(registry) = registry.as_table_like_mut() else { continue };
        let keys = registry.iter().map(|(key, _)| key.to_owned());
        let ours: Vec<_> = keys.filter(|key| key.starts_with(KEY)).collect();
        ours.iter().for_each(|key| drop(registry.remove(key)));
    }
    if let Some(workspace) = document.get_mut("workspace").and_then(Item::as_table_like_mut)
        && let Some(list) = workspace.get_mut("exclude").and_then(Item::as_array_mut)
    {
        list.retain(|path| path.as_str() != Some(&excluded_path()));
    }
    let after = document.to_string();
    (after != before).then(|| with_line_ends_of(manifest, &after))
}

/// The `./` tells this entry from one that the user wrote.
fn excluded_path() -> String {
    format!("./{FOLDER}")
}

fn starts_with_wildcard(pattern: &str) -> bool {
    let first = Path::new(pattern).components().find(|part| *part != Component::CurDir);
    first.is_some_and(|part| part.as_os_str().to_string_lossy().contains(['*', '?', '[']))
}

fn with_line_ends_of(manifest: &str, text: &str) -> String {
    let end = if manifest.contains("\r\n") { "\r\n" } else { "\n" };
    text.replace("\r\n", "\n").replace('\n', end)
}
