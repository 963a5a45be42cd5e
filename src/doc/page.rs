//! What the page of one declaration says. Fields whose names end in `html` are markup.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::links::Links;
use super::markup::{self, Markup};
use crate::analyze::uses::{Analysis, Uses};
use crate::browse::{self, Kind};
use crate::model::{Api, ClassId, Decl, FunctionId, GlobalId, Target, Type, TypeId};
use crate::source::Span;

#[derive(Serialize)]
pub struct Page {
    kind: String,
    title: String,
    /// For a method.
    receiver_html: Option<String>,
    name: String,
    place: String,
    header_html: String,
    docs_html: String,
    members_title: &'static str,
    members: Vec<Member>,
    methods: Vec<Row>,
    /// What a command does to the state.
    effects: Option<[Group; 2]>,
    related: Vec<Group>,
    /// Empty if the header is all of it.
    source_html: String,
    overlays: Vec<Overlay>,
}

#[derive(Serialize)]
struct Overlay {
    place: String,
    source_html: String,
}

/// A line of a listing.
#[derive(Serialize)]
pub struct Row {
    link_html: String,
    summary_html: String,
    /// What stands in for a missing summary.
    outline: String,
}

#[derive(Serialize)]
struct Member {
    anchor: String,
    name: String,
    type_html: Option<String>,
    value: Option<String>,
    annotations_html: Vec<String>,
    inherited_html: Option<String>,
    docs_html: String,
}

#[derive(Serialize)]
struct Group {
    title: &'static str,
    links_html: Vec<String>,
}

pub struct Pages<'a> {
    api: &'a Api,
    links: &'a Links<'a>,
    markup: &'a Markup<'a>,
    uses: FxHashMap<FunctionId, Uses>,
    /// For a declaration, those that stand in each relation to it, in order of title.
    related: FxHashMap<Target, BTreeMap<Relation, Vec<Target>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relation {
    Method,
    Returns,
    Writes,
    Reads,
    Mentions,
}

impl<'a> Pages<'a> {
    pub fn new(
        api: &'a Api,
        targets: &[Target],
        links: &'a Links<'a>,
        markup: &'a Markup<'a>,
    ) -> Self {
        let analysis = Analysis::new(api);
        let mut pages =
            Self { api, links, markup, uses: FxHashMap::default(), related: FxHashMap::default() };
        for &from in targets {
            let mut related = FxHashSet::default();
            let mut relate = |relation, to| {
                let to = links.page_of(to);
                // A mention goes without saying once there is a closer relation.
                if to != from && (related.insert(to) || relation != Relation::Mentions) {
                    pages.related.entry(to).or_default().entry(relation).or_default().push(from);
                }
            };
            if let Target::Function(id) = from {
                let function = &api[id];
                function
                    .receiver
                    .into_iter()
                    .for_each(|ty| relate(Relation::Method, Target::Type(ty)));
                if Kind::of(api, from) == Kind::Command {
                    let uses = analysis.of(id);
                    let result = if let Type::Optional(inner) = api[function.result] {
                        inner
                    } else {
                        function.result
                    };
                    relate(Relation::Returns, Target::Type(result));
                    uses.writes.iter().for_each(|&it| relate(Relation::Writes, Target::Global(it)));
                    uses.reads.iter().for_each(|&it| relate(Relation::Reads, Target::Global(it)));
                    pages.uses.insert(id, uses);
                }
            }
            let spans = from.decl(api).into_iter().flat_map(Decl::spans);
            for name in spans.flat_map(|span| markup.names.within(span)) {
                // Those that share an overlay do not use one another.
                let mut overlays = name.target.decl(api).into_iter().flat_map(|it| &it.overlays);
                if overlays.all(|overlay| overlay.name_span != name.span) {
                    relate(Relation::Mentions, name.target);
                }
            }
        }
        pages
    }

    pub fn row(&self, target: Target) -> Row {
        let docs = target.decl(self.api).map_or("", |decl| &decl.docs);
        Row {
            outline: if docs.is_empty() { self.outline(target) } else { String::new() },
            link_html: self.link(target),
            summary_html: self.markup.docs(target, markup::first_paragraph(docs)),
        }
    }

    /// The parameters and result, the first members, or the type or value.
    fn outline(&self, target: Target) -> String {
        const MAX_NAMED: usize = 8;
        let api = self.api;
        let is_method = matches!(target, Target::Function(id) if api[id].receiver.is_some());
        let members = api.members(target).into_iter().skip(is_method.into()).take(MAX_NAMED + 1);
        let names = members
            .enumerate()
            .map(|(at, it)| if at < MAX_NAMED { browse::name(api, it) } else { "…" });
        let names = names.collect::<Vec<_>>().join(", ");
        match target {
            Target::Function(id) if api[id].result == TypeId::VOID => format!("({names})"),
            Target::Function(id) => format!("({names}) → {}", api.types.spelling(api[id].result)),
            Target::Type(ty) if let Type::Pseudonym(id) = api[ty] => {
                api.types.spelling(api[id].target)
            }
            Target::Alias(id) => api.types.spelling(api[id].target),
            Target::Global(id) => api.types.spelling(api[id].ty),
            _ => browse::value_of(api, target).unwrap_or(names),
        }
    }

    fn link(&self, target: Target) -> String {
        self.markup.link(target, &browse::title(self.api, target))
    }

    pub fn page(&self, target: Target) -> Option<Page> {
        let (api, markup) = (self.api, self.markup);
        let (decl, kind, title) =
            (target.decl(api)?, Kind::of(api, target), browse::title(api, target));
        let header = browse::header(api, target)?;
        let function = if let Target::Function(id) = target { Some(id) } else { None };
        let uses = function.and_then(|id| self.uses.get(&id));
        let receiver =
            function.and_then(|id| api[id].receiver).map(|ty| self.link(Target::Type(ty)));
        let relations = self.related.get(&target).into_iter().flatten();
        let methods =
            relations.clone().filter(|(it, _)| **it == Relation::Method).flat_map(|it| it.1);
        let mut related = Vec::from_iter(uses.map(|uses| self.calls(uses)));
        related.extend(relations.filter_map(|(relation, all)| {
            let title = match relation {
                Relation::Method => return None,
                Relation::Returns => "Returned by",
                Relation::Writes => "Written by",
                Relation::Reads => "Read by",
                Relation::Mentions if matches!(kind, Kind::Subroutine | Kind::Extern) => {
                    "Called by"
                }
                Relation::Mentions => "Used by",
            };
            Some(Group { title, links_html: all.iter().map(|&it| self.link(it)).collect() })
        }));
        related.retain(|group| !group.links_html.is_empty());
        let mut members: Vec<_> =
            api.members(target).into_iter().filter_map(|it| self.member(it)).collect();
        // The header says all there is to say of parameters without documentation.
        if function.is_some() && members.iter().all(|it| it.docs_html.is_empty()) {
            members.clear();
        }
        Some(Page {
            kind: kind.noun(),
            receiver_html: receiver,
            name: decl.name.clone(),
            place: self.place(decl.name_span),
            header_html: markup.source(header),
            docs_html: markup.docs(target, &decl.docs),
            members_title: match kind {
                Kind::Class => "Fields",
                Kind::Enum | Kind::Bitfield => "Entries",
                Kind::Union => "Variants",
                _ => "Parameters",
            },
            members,
            methods: methods.map(|&it| self.row(it)).collect(),
            effects: uses.map(|uses| {
                [
                    self.state("Reads", &uses.reads, &uses.fields_read),
                    self.state("Writes", &uses.writes, &uses.fields_written),
                ]
            }),
            related,
            source_html: if header == decl.span { String::new() } else { markup.source(decl.span) },
            overlays: Vec::from_iter(decl.overlays.iter().map(|it| Overlay {
                place: self.place(it.name_span),
                source_html: markup.source(it.span),
            })),
            title,
        })
    }

    fn member(&self, member: Target) -> Option<Member> {
        let (api, markup) = (self.api, self.markup);
        let decl = member.decl(api)?;
        let origin = match member {
            Target::Entry(id, at) => {
                api[id].entries[at as usize].inherited_from.map(|it| api[it].ty)
            }
            Target::Field(id, at) => {
                api[id].fields[at as usize].inherited_from.map(|it| api[it].ty)
            }
            _ => None,
        };
        let ty = browse::type_of(api, member).filter(|_| !matches!(member, Target::Entry(..)));
        Some(Member {
            anchor: self.links.anchor(member),
            name: decl.name.clone(),
            type_html: ty.map(|ty| markup.ty(ty)),
            value: browse::value_of(api, member),
            annotations_html: decl.annotations.iter().map(|it| markup.source(it.span)).collect(),
            inherited_html: origin.map(|ty| markup.ty(ty)),
            docs_html: markup.docs(member, &decl.docs),
        })
    }

    fn state<'u>(
        &self,
        title: &'static str,
        globals: impl IntoIterator<Item = &'u GlobalId>,
        fields: impl IntoIterator<Item = &'u (ClassId, usize)>,
    ) -> Group {
        let globals = globals.into_iter().map(|&id| self.link(Target::Global(id)));
        let fields = fields.into_iter().map(|&(class, index)| {
            let name = format!(
                "{}.{}",
                self.api[class].decl.name, self.api[class].fields[index].decl.name
            );
            self.markup.link(Target::Field(class, index as u32), &name)
        });
        Group { title, links_html: globals.chain(fields).collect() }
    }

    fn calls(&self, uses: &Uses) -> Group {
        let callees = uses.functions.iter().map(|&id| self.links.page_of(Target::Function(id)));
        let by_title: BTreeMap<_, _> =
            callees.map(|it| (browse::title(self.api, it), it)).collect();
        Group {
            title: "Calls",
            links_html: by_title.into_values().map(|it| self.link(it)).collect(),
        }
    }

    /// The file and line, without the folders that the file shares with the root.
    fn place(&self, span: Span) -> String {
        let location = self.api.sources.location(span);
        let mut folders = self.api.sources.paths().take(1).flat_map(Path::ancestors).skip(1);
        let path = folders.find_map(|folder| location.path.strip_prefix(folder).ok());
        format!("{}:{}", path.unwrap_or(location.path).display(), location.line)
    }
}
