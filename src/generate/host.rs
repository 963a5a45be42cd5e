//! Loads and renders Tera templates.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use include_dir::{Dir, include_dir};
use tera::{Context, Kwargs, State, Tera, TeraResult, Value};

use super::custom::{Sources, read_overrides};
use super::runtime::embedded_files;
use super::{Error, Output, tags};
use crate::lower::lay_out;
use crate::rust::names::Case;
use crate::rust::text;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// A set of templates, each named by its path under `templates/`, as in `model/types.rs.tera`.
///
/// `docs/templates.md` lists the filters that they have beside Tera's own.
pub struct Host {
    tera: Tera,
    sources: Sources,
    /// What the `file` filter has been given in the current rendering.
    files: Arc<Mutex<Output>>,
}

impl Host {
    /// Loads the built-in templates in `folders`. Each `.tera` file under `overrides` replaces the
    /// built-in one of its name, or adds to them.
    pub fn new(folders: &[&str], overrides: Option<&Path>) -> Result<Self, Error> {
        let folders = folders.iter().filter_map(|folder| BUILT_IN.get_dir(folder));
        let text = |(name, contents)| (name, String::from_utf8_lossy(contents).into_owned());
        let mut sources: Sources = folders.flat_map(embedded_files).map(text).collect();
        if let Some(folder) = overrides {
            let built_in = embedded_files(&BUILT_IN);
            let names: Vec<_> = built_in.iter().map(|(name, _)| name.as_str()).collect();
            let mut overrides = read_overrides(folder, &names)?;
            // Those of another target may need templates that are not loaded.
            overrides
                .retain(|name, _| sources.contains_key(name) || !names.contains(&name.as_str()));
            sources.append(&mut overrides);
        }
        Self::from_sources(sources)
    }

    pub(super) fn from_sources(sources: Sources) -> Result<Self, Error> {
        let files = Arc::new(Mutex::new(Output::default()));
        let shared = Arc::clone(&files);
        let mut tera = Tera::new();
        tera.autoescape_on([".html", ".html.tera", ".htm", ".htm.tera", ".xml", ".xml.tera"]);
        register_filters(&mut tera);
        tera.register_filter("file", move |body: &str, args: Kwargs, _: &State| {
            let mut files = shared.lock().unwrap_or_else(PoisonError::into_inner);
            files.add(args.must_get("path")?, body).map(|()| "").map_err(tera::Error::message)
        });
        tera.add_raw_templates(&sources)?;
        Ok(Self { tera, sources, files })
    }

    /// Gives every template a variable.
    pub(super) fn share(&mut self, name: &'static str, value: Value) {
        self.tera.global_context().insert_value(name, value);
    }

    /// Adds a template that is not built in.
    pub fn add(&mut self, name: &str, source: &str) -> Result<(), Error> {
        self.sources.insert(name.to_owned(), source.to_owned());
        Ok(self.tera.add_raw_template(name, source)?)
    }

    /// Renders `template` and returns its text. Its `file` sections go to `output`.
    pub fn render(
        &self,
        template: &str,
        context: &Context,
        output: &mut Output,
    ) -> Result<String, Error> {
        let (rendered, files) = (self.tera.render(template, context), self.take_files());
        let rendered = rendered.map_err(|error| {
            let items = tags::items_at_failure(self.tera.clone(), &self.sources, template, context);
            self.take_files();
            Error::Render { error, items }
        })?;
        output.merge(files)?;
        Ok(rendered)
    }

    fn take_files(&self) -> Output {
        std::mem::take(&mut self.files.lock().unwrap_or_else(PoisonError::into_inner))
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
    tera.register_filter(
        "annotation",
        |item: &Value, args: Kwargs, _: &State| -> TeraResult<Value> {
            let name = args.must_get::<&str>("name")?;
            let all = item.get_from_path("annotations").and_then(Value::as_array);
            let mut all = all
                .ok_or_else(|| tera::Error::message("only a declaration has annotations"))?
                .iter();
            let is_wanted =
                |it: &&Value| it.get_from_path("name").and_then(Value::as_str) == Some(name);
            Ok(all.find(is_wanted).cloned().unwrap_or_else(Value::none))
        },
    );
    tera.register_filter("lay_out", |code: &str, args: Kwargs, _: &State| -> TeraResult<String> {
        Ok(lay_out(code, args.get::<u8>("depth")?.unwrap_or(0).into(), ""))
    });
    tera.register_filter("doc", |text: &str, args: Kwargs, _: &State| -> TeraResult<String> {
        Ok(text::doc_comment(text, args.get::<u8>("indent")?.unwrap_or(0).into()))
    });
}
