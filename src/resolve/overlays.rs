//! Overlays. Each is merged into a copy of its target's syntax before anything is declared, so the
//! rest of the resolver sees one whole declaration.

use rustc_hash::FxHashMap;

use super::Resolver;
use super::report::NODE_BYTES;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::Builtin;
use crate::source::Span;
use crate::syntax::Bump;
use crate::syntax::ast::{self, Added, Addition, Decl, Item, Overlay, Path};

/// For the name of each declaration or member, the overlays of it, and its name in each.
pub type Overlaid<'a> = FxHashMap<Span, Vec<(&'a Decl<'a>, Span)>>;

/// How an overlay names a declaration. Only a method has a receiver.
#[derive(PartialEq, Eq, Hash)]
struct Title<'a> {
    receiver: Option<&'a str>,
    name: &'a str,
}

struct Merger<'r, 'a> {
    resolver: &'r mut Resolver<'a>,
    arena: &'a Bump,
    /// The positions among the module's items that each title has.
    titles: FxHashMap<Title<'a>, Vec<usize>>,
}

impl<'a> Resolver<'a> {
    /// The module's items, each with all that overlays add to it.
    pub(super) fn overlaid_items(&mut self, arena: &'a Bump) -> Vec<&'a Item<'a>> {
        let files = self.modules[self.frame.module].files.iter();
        let mut items: Vec<_> =
            files.flat_map(|file| &self.files[file.index()].items).copied().collect();
        self.overlaid.clear();
        let overlays = Vec::from_iter(overlays(&items));
        if overlays.is_empty() {
            return items;
        }
        let mut merger = Merger { resolver: self, arena, titles: FxHashMap::default() };
        for (position, item) in items.iter().enumerate() {
            if let Some(title) = title(item) {
                merger.titles.entry(title).or_default().push(position);
            }
        }
        for overlay in overlays {
            for path in overlay.targets {
                if let Some(position) = merger.find(&items, path, overlay.added)
                    && merger.may_copy(items[position], overlay, path)
                {
                    items[position] = arena.alloc(merger.merge(*items[position], overlay, path));
                }
            }
        }
        items
    }

    /// The `Queue` of `extend Queue.submit` is a use of that type.
    pub(super) fn mention_receivers(&mut self, items: &[&'a Item<'a>]) {
        for name in overlays(items).flat_map(|it| it.targets).flat_map(|path| path.receiver) {
            if let Some(target) = self.find_type(None, name.text) {
                self.mention(name.span, target);
            }
        }
    }
}

impl<'a> Merger<'_, 'a> {
    /// A type and a function may share a name, and then the brackets tell which is meant.
    fn find(&mut self, items: &[&Item<'a>], path: &Path<'a>, added: Added<'a>) -> Option<usize> {
        let name = path.name;
        let title = Title { receiver: path.receiver.map(|it| it.text), name: name.text };
        let Some(named) = self.titles.get(&title) else {
            self.unknown_target(path);
            return None;
        };
        let fits = |&position: &usize| match (added, items[position]) {
            (Added::Nothing, _) | (Added::Params(..), Item::Function(_)) => true,
            (Added::Members(_), Item::Enum { .. } | Item::Class { .. } | Item::Union { .. }) => {
                true
            }
            (Added::Base(_), Item::Enum { .. }) => true,
            (Added::Members(list), Item::Pseudonym { .. } | Item::Alias { .. }) => list.is_empty(),
            _ => false,
        };
        let place = |position: usize| decl(items[position]).map_or(name.span, |it| it.name.span);
        let mut fitting = named.iter().copied().filter(fits);
        let error = match (fitting.next(), fitting.next()) {
            (Some(only), None) => return Some(only),
            (Some(first), Some(second)) => {
                let message = format!("`{}` is ambiguous", name.text);
                Diagnostic::error(Code::AMBIGUOUS, name.span, message)
                    .label(place(first), "it is declared here")
                    .label(place(second), "and here")
                    .help("put `()` after the name of a function, and `{}` after that of a type")
            }
            (None, _) => {
                let (lacking, help) = match (added, items[named[0]]) {
                    (Added::Base(_), _) => ("entries", "only an enum inherits through an overlay"),
                    (Added::Params(..), _) => ("parameters or body", "members are listed in `{}`"),
                    (_, Item::Function(_)) => {
                        ("members", "parameters are listed in `()`, and a body follows those")
                    }
                    _ => ("members", "remove the braces"),
                };
                let message = format!("`{}` has no {lacking}", name.text);
                Diagnostic::error(Code::BAD_OVERLAY, name.span, message)
                    .label(place(named[0]), "declared here")
                    .help(help)
            }
        };
        self.resolver.report(error);
        None
    }

    fn unknown_target(&mut self, path: &Path<'a>) {
        let (receiver, name) = (path.receiver.map(|it| it.text), path.name.text);
        let written = receiver.map_or(name.to_owned(), |receiver| format!("{receiver}.{name}"));
        let message = format!("cannot find `{written}` to extend");
        let mut error =
            Diagnostic::error(Code::UNKNOWN_NAME, path.name.span, message).primary("not declared");
        let imports = &self.resolver.modules[self.resolver.frame.module].imports;
        if receiver.is_some_and(|receiver| imports.contains_key(receiver)) {
            error = error.help("a named import is a separate API; extend it in one of its files");
        }
        let titles = &self.titles;
        self.resolver.not_found(name, error, |_| {
            titles
                .keys()
                .filter(|title| title.receiver == receiver)
                .map(|title| title.name)
                .collect()
        });
    }

    /// Each target gets the whole overlay, and each overlay copies its target's list of members.
    fn may_copy(&mut self, item: &Item<'a>, overlay: &Overlay<'a>, path: &Path<'a>) -> bool {
        let names = overlay.targets.last().map_or(0, |last| last.name.span.end);
        let added =
            overlay.decl.span.range().len() - (names - overlay.decl.name.span.start) as usize;
        let own = decl(item).map_or(0, |it| it.span.range().len() + it.annotations.len());
        self.resolver.may_repeat(added + own + NODE_BYTES, path.name.span)
    }

    fn merge(&mut self, mut item: Item<'a>, overlay: &'a Overlay<'a>, path: &Path<'a>) -> Item<'a> {
        let (additions, body) = match overlay.added {
            Added::Nothing | Added::Base(_) => (&[][..], None),
            Added::Members(members) => (members, None),
            Added::Params(params, body) => (params, body),
        };
        let owner = path.name.text;
        let decl = match &mut item {
            Item::Class { decl, fields: members, .. } | Item::Union { decl, variants: members } => {
                *members = self.members(owner, members, additions);
                decl
            }
            Item::Enum { decl, entries, bases, .. } => {
                if let Added::Base(base) = overlay.added {
                    *bases = self.arena.alloc_slice_copy(&[*bases, &[base]].concat());
                }
                *entries = self.members(owner, entries, additions);
                decl
            }
            Item::Function(function) => {
                let params = self.members(owner, function.signature.params, additions);
                function.signature =
                    self.arena.alloc(ast::Signature { params, ..*function.signature });
                body.into_iter().for_each(|body| self.body(function, body));
                &mut function.decl
            }
            Item::Global(global) => {
                let mut copy = **global;
                self.annotate(&mut copy.decl, &overlay.decl, path.name.span);
                return Item::Global(self.arena.alloc(copy));
            }
            Item::Define { decl, .. } | Item::Pseudonym { decl, .. } | Item::Alias { decl, .. } => {
                decl
            }
            _ => return item,
        };
        self.annotate(decl, &overlay.decl, path.name.span);
        item
    }

    fn annotate(&mut self, decl: &mut Decl<'a>, added: &'a Decl<'a>, name: Span) {
        if !added.annotations.is_empty() {
            let all = [decl.annotations, added.annotations].concat();
            decl.annotations = self.arena.alloc_slice_copy(&all);
        }
        self.resolver.overlaid.entry(decl.name.span).or_default().push((added, name));
    }

    fn members<M: Member<'a>>(
        &mut self,
        owner: &str,
        members: &'a [&'a M],
        additions: &'a [&'a Addition<'a>],
    ) -> &'a [&'a M] {
        if additions.is_empty() {
            return members;
        }
        let names = members.iter().map(|&&(mut member)| member.parts().0.name.text);
        let positions: FxHashMap<_, _> = names.zip(0..).collect();
        let members = self.arena.alloc_slice_copy(members);
        for Addition { decl: added, value } in additions {
            let Some(&position) = positions.get(added.name.text) else {
                self.unknown_member(owner, added.name, &positions);
                continue;
            };
            let mut member: M = *members[position];
            let (decl, default) = member.parts();
            self.annotate(decl, added, added.name.span);
            match (value, default) {
                (None, _) => {}
                (Some(new), Slot::Default(default @ None)) => *default = Some(new),
                (Some(new), Slot::Default(&mut Some(old)) | Slot::Fixed(old)) => {
                    let message = format!("`{}` already has a value", added.name.text);
                    let error = Diagnostic::error(Code::BAD_OVERLAY, new.span, message);
                    self.resolver
                        .report(error.primary("a second one").label(old.span, "the first"));
                }
            }
            members[position] = self.arena.alloc(member);
        }
        members
    }

    fn unknown_member(
        &mut self,
        owner: &str,
        name: &ast::Name<'a>,
        own: &FxHashMap<&'a str, usize>,
    ) {
        let message = format!("`{owner}` declares no `{}`", name.text);
        let is_type = Builtin::ALL.iter().any(|builtin| builtin.name() == name.text)
            || self.titles.contains_key(&Title { receiver: None, name: name.text });
        let error = Diagnostic::error(Code::UNKNOWN_MEMBER, name.span, message)
            .note("an overlay adds no member, and an inherited one is extended in its own type")
            .maybe_help(is_type.then_some("an overlay lists names without their types"));
        self.resolver.not_found(name.text, error, |_| own.keys().copied().collect());
    }

    fn body(&mut self, function: &mut ast::Function<'a>, body: &'a ast::Block<'a>) {
        let name = function.decl.name;
        let error = |message| Diagnostic::error(Code::BAD_OVERLAY, body.span, message);
        let error = match function.body {
            Some(own) if function.decl.span.contains(own.span) && says_nothing(own) => {
                return function.body = Some(body);
            }
            Some(own) => error(format!("`{}` already has a body", name.text))
                .label(own.span, "the first")
                .note("an overlay's body takes the place only of `{}` or `{ return ? }`"),
            None => error(format!("`{}` is implemented elsewhere, and takes no body", name.text))
                .label(name.span, "declared here"),
        };
        self.resolver.report(error);
    }
}

/// A field, a variant, a parameter or an entry.
trait Member<'a>: Copy {
    fn parts(&mut self) -> (&mut Decl<'a>, Slot<'_, 'a>);
}

enum Slot<'m, 'a> {
    /// The default of a field or a parameter, which an overlay can supply.
    Default(&'m mut Option<&'a ast::Expr<'a>>),
    /// The value of an entry.
    Fixed(&'a ast::Expr<'a>),
}

impl<'a> Member<'a> for ast::Field<'a> {
    fn parts(&mut self) -> (&mut Decl<'a>, Slot<'_, 'a>) {
        (&mut self.decl, Slot::Default(&mut self.value))
    }
}

impl<'a> Member<'a> for ast::Param<'a> {
    fn parts(&mut self) -> (&mut Decl<'a>, Slot<'_, 'a>) {
        (&mut self.decl, Slot::Default(&mut self.value))
    }
}

impl<'a> Member<'a> for ast::Entry<'a> {
    fn parts(&mut self) -> (&mut Decl<'a>, Slot<'_, 'a>) {
        (&mut self.decl, Slot::Fixed(self.value))
    }
}

fn overlays<'a>(items: &[&'a Item<'a>]) -> impl Iterator<Item = &'a Overlay<'a>> {
    items.iter().filter_map(|item| if let Item::Overlay(it) = item { Some(it) } else { None })
}

/// The declaration of an item that can be extended.
fn decl<'i, 'a>(item: &'i Item<'a>) -> Option<&'i Decl<'a>> {
    match item {
        Item::Define { decl, .. }
        | Item::Pseudonym { decl, .. }
        | Item::Alias { decl, .. }
        | Item::Enum { decl, .. }
        | Item::Class { decl, .. }
        | Item::Union { decl, .. }
        | Item::Function(ast::Function { decl, .. })
        | Item::Global(ast::Field { decl, .. }) => Some(decl),
        _ => None,
    }
}

fn title<'a>(item: &Item<'a>) -> Option<Title<'a>> {
    let first = match item {
        Item::Function(function) => function.signature.params.first(),
        _ => None,
    };
    let receiver = first.filter(|it| it.is_this).and_then(|this| match this.ty.kind {
        ast::TypeKind::Pointer { to, .. } => to.as_name(),
        _ => this.ty.as_name(),
    });
    Some(Title { receiver: receiver.map(|name| name.text), name: decl(item)?.name.text })
}

/// Whether a body is `{}` or `{ return ? }`, which is all that a signature tells.
fn says_nothing(body: &ast::Block<'_>) -> bool {
    use ast::{ExprKind, Stmt, StmtKind};
    match body.stmts {
        [] => true,
        [Stmt { kind: StmtKind::Return(Some(value)), .. }] => {
            matches!(value.kind, ExprKind::Unknown)
        }
        _ => false,
    }
}
