//! Loads and renders Tera templates.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use include_dir::{Dir, include_dir};
use tera::{Context, Kwargs, State, Tera, TeraResult};

use super::names::Case;
use super::output::files_under;
use super::runtime::embedded_files;
use super::{Error, Output, text};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// A set of templates, each named by its path under `templates/`, as in `model/types.rs.tera`.
///
/// Beside Tera's own filters, templates have `snake`, `pascal` and `shouty` (identifiers),
/// `literal` (a Rust string), `one_line`, `doc(indent=N)` (`///` lines), and
/// `{% filter file(path=P) %}`, which sends what it encloses to a file of its own.
pub struct Host {
    tera: Tera,
    files: Receiver<(String, String)>,
}

impl Host {
    /// Loads the built-in templates in `folders`. Each `.tera` file under `overrides` replaces the
    /// built-in one of its name, or adds to them.
    pub fn new(folders: &[&str], overrides: Option<&Path>) -> Result<Self, Error> {
        let mut sources = BTreeMap::new();
        for folder in folders.iter().filter_map(|folder| BUILT_IN.get_dir(folder)) {
            for (name, contents) in embedded_files(folder) {
                sources.insert(name, String::from_utf8_lossy(contents));
            }
        }
        let overrides = overrides.map(files_under).transpose()?.unwrap_or_default();
        for (name, path) in overrides.into_iter().filter(|(name, _)| name.ends_with(".tera")) {
            sources.insert(name, fs::read_to_string(&path).map_err(Error::io(&path))?.into());
        }

        let (sender, files) = mpsc::channel();
        let mut tera = Tera::new();
        register_filters(&mut tera);
        tera.register_filter("file", move |body: &str, args: Kwargs, _: &State| {
            let file = (args.must_get::<&str>("path")?.to_owned(), body.to_owned());
            sender.send(file).map(|()| "").map_err(tera::Error::message)
        });
        tera.add_raw_templates(sources)?;
        Ok(Self { tera, files })
    }

    /// Adds a template that is not built in.
    pub fn add(&mut self, name: &str, source: &str) -> Result<(), Error> {
        Ok(self.tera.add_raw_template(name, source)?)
    }

    /// Renders `template` and returns its text. Its `file` sections go to `output`.
    pub fn render(
        &self,
        template: &str,
        context: &Context,
        output: &mut Output,
    ) -> Result<String, Error> {
        let rendered = self.tera.render(template, context);
        let files: Vec<_> = self.files.try_iter().collect();
        let rendered = rendered?;
        files.into_iter().try_for_each(|(path, contents)| output.add(&path, contents))?;
        Ok(rendered)
    }

    /// Renders `template` to the file `path` of `output`.
    pub fn emit(
        &self,
        template: &str,
        path: &str,
        context: &Context,
        output: &mut Output,
    ) -> Result<(), Error> {
        let rendered = self.render(template, context, output)?;
        output.add(path, rendered)
    }
}

fn register_filters(tera: &mut Tera) {
    for (name, case) in [("snake", Case::Snake), ("pascal", Case::Pascal), ("shouty", Case::Shouty)]
    {
        tera.register_filter(name, move |name: &str, _: Kwargs, _: &State| case.identifier(name));
    }
    tera.register_filter("literal", |text: &str, _: Kwargs, _: &State| text::string_literal(text));
    tera.register_filter("one_line", |text: &str, _: Kwargs, _: &State| text::one_line(text));
    tera.register_filter("doc", |text: &str, args: Kwargs, _: &State| -> TeraResult<String> {
        Ok(text::doc_comment(text, args.get::<u8>("indent")?.unwrap_or(0).into()))
    });
}
