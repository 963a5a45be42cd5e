//! Users' own templates: finds and reads them, and renders one in place of a target.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::output::files_under;
use super::{Error, Host, Options, Output, description, project, tags};
use crate::diagnostic::closest;
use crate::model::Api;
use crate::source::{Disk, Files, ReadError};

/// The text of templates, by name.
pub type Sources = BTreeMap<String, String>;

/// Renders `template` for `api`. Its text goes to a file of its name without `.tera`, unless that
/// text is blank and the template wrote files of its own.
///
/// What it includes or extends is found beside it, or among [`Options::templates`].
pub fn render_template(api: &Api, template: &Path, options: &Options) -> Result<Output, Error> {
    crate::with_stack(|| {
        let name = template.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut output = Output::made_by(&format!("{name} {} {:?}", api.name, options.parameters));
        let mut sources =
            options.templates.as_deref().map(read_folder).transpose()?.unwrap_or_default();
        let mut pending: Vec<(String, PathBuf)> = vec![(name.clone(), template.to_owned())];
        while let Some((name, path)) = pending.pop() {
            let text = read(&path)?;
            for other in
                tags::referenced(&text).filter(|&it| it != name && !sources.contains_key(it))
            {
                pending.push((other.to_owned(), template.with_file_name(other)));
            }
            output.depends_on(path);
            sources.insert(name, text);
        }

        let mut host = Host::from_sources(sources)?;
        host.share("model", description::model(api)?);
        let text = host.render(&name, &project::context(api, options), &mut output)?;
        if !text.trim().is_empty() || output.files().next().is_none() {
            output.add(name.strip_suffix(".tera").unwrap_or(&name), text)?;
        }
        Ok(output)
    })
}

/// The `.tera` files under `folder`. Each must replace one of `built_in`, or be of use to one that
/// does, so that a misplaced file is not silently ignored.
pub fn read_overrides(folder: &Path, built_in: &[&str]) -> Result<Sources, Error> {
    let sources = read_folder(folder)?;
    let referenced: Vec<_> = sources.values().flat_map(|text| tags::referenced(text)).collect();
    for (name, text) in &sources {
        let name = name.as_str();
        if !built_in.contains(&name) && !referenced.contains(&name) && !tags::has_components(text) {
            let misplaced = built_in.iter().copied().find(|it| it.ends_with(&format!("/{name}")));
            let meant = misplaced.or_else(|| closest(name, built_in.iter().copied()));
            return Err(Error::UnusedTemplate {
                path: folder.join(name),
                meant: meant.map(str::to_owned),
            });
        }
    }
    Ok(sources)
}

fn read_folder(folder: &Path) -> Result<Sources, Error> {
    let files = files_under(folder)?.into_iter().filter(|(name, _)| name.ends_with(".tera"));
    files.map(|(name, path)| Ok((name, read(&path)?))).collect()
}

/// The output does not depend on the encoding and line ends with which a template was saved.
fn read(path: &Path) -> Result<String, Error> {
    let text = match Disk.read(path) {
        Ok(text) if text.malformed => Err(io::Error::other("the file is not valid UTF-8")),
        Ok(text) => Ok(text.text.replace("\r\n", "\n")),
        Err(ReadError::Io(error)) => Err(error),
        Err(error) => Err(io::Error::other(error)),
    };
    text.map_err(Error::io(path))
}
