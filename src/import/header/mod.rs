//! The front end for C headers, which libclang parses.

mod constants;
mod translate;
mod types;

use std::path::Path;

use clang::diagnostic::Severity;
use clang::source::File;
use clang::token::TokenKind;
use clang::{Clang, Entity, EntityKind, Index, TranslationUnit, Unsaved};
use rustc_hash::FxHashSet;

use super::declarations::Item;
use super::{Chooser, Error, Source};

/// The program that clang is given. It lies in the current folder, where a relative path starts.
const PROGRAM: &str = "apic-import.c";

struct Parser<'a> {
    index: &'a Index<'a>,
    /// The lines that include the headers.
    includes: String,
    args: &'a [String],
}

pub fn read(source: &Source<'_>, chooser: Chooser<'_>) -> Result<Vec<Item>, Error> {
    let includes = source.files.iter().map(|path| include(path)).collect::<Result<_, _>>()?;
    let clang = Clang::new().map_err(Error::NoClang)?;
    let index = Index::new(&clang, false, false);
    let parser = Parser { index: &index, includes, args: source.clang_args };
    let unit = parser.parse("", &[])?;
    let diagnostics = unit.get_diagnostics();
    let errors = diagnostics.iter().filter(|it| it.get_severity() >= Severity::Error);
    let errors: Vec<_> = errors.map(ToString::to_string).collect();
    if !errors.is_empty() {
        return Err(Error::Header(errors.join("\n")));
    }

    let entities = unit.get_entity().get_children();
    let own = own_files(&entities);
    let is_chosen = |entity: Entity<'_>, name: &str| {
        chooser(name, file_of(entity).is_some_and(|file| own.contains(&file.get_id())))
    };
    let mut translator = translate::Translator::new(&entities);
    let mut items = constants::macros(&parser, &entities, &is_chosen)?;
    // A macro often repeats the name of an entry, so that `#ifdef` can test for it.
    items.retain(|item| translator.names.reserve(&item.name));
    items.extend(translator.items(&entities, &is_chosen));
    Ok(items)
}

fn include(path: &Path) -> Result<String, Error> {
    match path.to_str().filter(|it| !it.contains(['"', '\n', '\r'])) {
        Some(path) => Ok(format!("#include \"{path}\"\n")),
        None => {
            let reason = "C cannot include a file of this name".to_owned();
            Err(Error::Unreadable { path: path.to_owned(), reason })
        }
    }
}

impl<'a> Parser<'a> {
    /// Parses the headers, followed by `code`.
    fn parse(&self, code: &str, args: &[&str]) -> Result<TranslationUnit<'a>, Error> {
        let args: Vec<_> =
            self.args.iter().map(String::as_str).chain(args.iter().copied()).collect();
        let mut parser = self.index.parser(PROGRAM);
        parser.arguments(&args).unsaved(&[Unsaved::new(PROGRAM, self.includes.clone() + code)]);
        parser.detailed_preprocessing_record(true).skip_function_bodies(true);
        parser.parse().map_err(|error| Error::Header(format!("{error}; check its arguments")))
    }
}

fn file_of(entity: Entity<'_>) -> Option<File<'_>> {
    entity.get_location()?.get_expansion_location().file
}

/// The named headers and their parts, which they include in quotes from their folder or below it.
fn own_files(entities: &[Entity<'_>]) -> FxHashSet<FileId> {
    let (mut own, mut parts) = (FxHashSet::default(), Vec::new());
    for &entity in entities.iter().filter(|it| it.get_kind() == EntityKind::InclusionDirective) {
        let Some((outer, inner)) = file_of(entity).zip(entity.get_file()) else { continue };
        let tokens = entity.get_range().map(|range| range.tokenize()).unwrap_or_default();
        let is_quoted = tokens.get(2).is_some_and(|it| it.get_kind() == TokenKind::Literal);
        let outer_path = outer.get_path();
        if outer_path == Path::new(PROGRAM) {
            own.insert(inner.get_id());
        } else if is_quoted
            && outer_path.parent().is_some_and(|it| inner.get_path().starts_with(it))
        {
            parts.push((outer.get_id(), inner.get_id()));
        }
    }
    while let Some(&(_, inner)) =
        parts.iter().find(|(outer, inner)| own.contains(outer) && !own.contains(inner))
    {
        own.insert(inner);
    }
    own
}

/// How clang tells files apart, whatever path leads to them.
type FileId = (u64, u64, u64);

/// Tells whether an entity, which has this name, is wanted.
type IsChosen<'a> = &'a dyn Fn(Entity<'_>, &str) -> bool;
