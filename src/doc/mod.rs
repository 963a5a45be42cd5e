//! A static HTML reference of an API: an index, and a page for each declaration.

mod links;
mod markup;
mod page;

use links::Links;
use markup::Markup;
use page::{Pages, Row};
use serde::Serialize;
use tera::Context;

use crate::browse::{self, Kind};
use crate::generate::{Error, Host, Output};
use crate::model::{Api, Mention, Target};

/// The sections of the index, in order.
const SECTIONS: &[(&str, &[Kind])] = &[
    ("Commands", &[Kind::Command]),
    ("Types", &[Kind::Type, Kind::Callback]),
    ("Classes", &[Kind::Class, Kind::Union]),
    ("Enums", &[Kind::Enum, Kind::Bitfield]),
    ("Constants", &[Kind::Constant]),
    ("State", &[Kind::Global]),
    ("Subroutines", &[Kind::Subroutine]),
    ("Externs", &[Kind::Extern]),
];

#[derive(Serialize)]
struct Section {
    title: &'static str,
    count: usize,
}

#[derive(Serialize)]
struct Listing {
    title: &'static str,
    rows: Vec<Row>,
}

/// The files of the reference. `api` must have been loaded with its mentions.
pub fn generate(api: &Api, mentions: &[Mention]) -> Result<Output, Error> {
    crate::with_stack(|| {
        let mut targets = browse::declarations(api);
        targets.sort_by_cached_key(|&target| browse::title(api, target).to_lowercase());
        let links = Links::new(api, &targets);
        let markup = Markup::new(api, mentions, &links);
        let pages = Pages::new(api, &targets, &links, &markup);

        let listing = |&(title, kinds): &(_, &[Kind])| {
            let members = targets.iter().filter(|&&target| kinds.contains(&Kind::of(api, target)));
            Listing { title, rows: members.map(|&target| pages.row(target)).collect() }
        };
        let listings: Vec<_> =
            SECTIONS.iter().map(listing).filter(|it| !it.rows.is_empty()).collect();
        let sections = listings.iter().map(|it| Section { title: it.title, count: it.rows.len() });

        let (host, mut output) = (Host::new(&["doc"], None)?, Output::made_by("doc"));
        let mut context = Context::new();
        context.insert("api", &api.name);
        context.insert("sections", &Vec::from_iter(sections));
        for &target in &targets {
            context.insert("page", &pages.page(target));
            host.emit(
                "doc/page.html.tera",
                &links.href(target).unwrap_or_default(),
                &context,
                &mut output,
            )?;
        }
        context.insert("listings", &listings);
        host.emit("doc/index.html.tera", "index.html", &context, &mut output)?;
        output.add("style.css", include_str!("style.css"))?;
        output.add("search.js", include_str!("search.js"))?;
        output.add("names.js", search_index(api, &targets, &links))?;
        Ok(output)
    })
}

/// A script, since a page that is opened from the disk may not fetch JSON.
fn search_index(api: &Api, targets: &[Target], links: &Links<'_>) -> String {
    let mut script = String::from("const NAMES = [\n");
    for &owner in targets {
        let members = api.members(owner).into_iter().filter(|it| !matches!(it, Target::Param(..)));
        let title = browse::title(api, owner);
        let members =
            members.map(|member| (format!("{title}.{}", browse::name(api, member)), member));
        for (name, target) in members.chain([(title.clone(), owner)]) {
            let summary = markup::summary(target.decl(api).map_or("", |decl| &decl.docs));
            let entry = [
                name,
                Kind::of(api, target).noun(),
                links.href(target).unwrap_or_default(),
                summary,
            ];
            script += &format!("{},\n", serde_json::json!(entry));
        }
    }
    script + "];\n"
}
