//! Declarations that no command or global leads to, and locals that are never read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lint, is_marked_unused, unresolved_words, walk};
use crate::diagnostic::Diagnostic;
use crate::graph::Graph;
use crate::model::{
    Api, Decl, Expr, ExprKind, Function, FunctionKind, Known, Mention, Node, StmtKind, Target, Type,
};
use crate::source::Span;

/// Reports the unused top-level declarations, and returns their spans.
pub fn declarations(
    api: &Api,
    mentions: &[Mention],
    findings: &mut Vec<Diagnostic>,
) -> FxHashSet<Span> {
    let is_instance = |target| matches!(target, Target::Function(id) if api[id].instance.is_some());
    let items = api.top_level().filter(|&target| !is_instance(target));
    let mut items: Vec<_> = items.filter_map(|target| Some((target.decl(api)?, target))).collect();
    items.sort_by_key(|(decl, _)| decl.span);
    let around = |span: Span| {
        let after = items.partition_point(|(decl, _)| {
            (decl.span.file, decl.span.start) <= (span.file, span.start)
        });
        after.checked_sub(1).filter(|&item| items[item].0.span.contains(span))
    };
    let owner = |target| match target {
        Target::Entry(id, _) => around(api[id].decl.name_span),
        Target::Param(..) | Target::Local(..) | Target::File(_) => None,
        _ => around(target.definition(api)?),
    };

    let (mut edges, mut roots, mut defines) = (Vec::new(), Vec::new(), FxHashMap::default());
    for mention in mentions {
        if let Some(to) = owner(mention.target) {
            match around(mention.span) {
                Some(from) => edges.push((from, to)),
                None => roots.push(to),
            }
        }
    }
    let mut users = FxHashMap::<_, Vec<_>>::default();
    for (generic, word) in unresolved_words(api) {
        users.entry(word).or_default().extend(around(generic));
    }
    for (item, &(_, target)) in items.iter().enumerate().filter(|_| !users.is_empty()) {
        let entries = api.members(target).into_iter().filter(|it| matches!(it, Target::Entry(..)));
        let names = entries.chain([target]).filter_map(|it| it.decl(api));
        let generics = names.filter_map(|decl| users.get(decl.name.as_str())).flatten();
        edges.extend(generics.map(|&generic| (generic, item)));
    }
    let is_mentioned =
        FxHashSet::from_iter(edges.iter().filter(|(from, to)| from != to).map(|edge| edge.1));
    for (item, &(decl, target)) in items.iter().enumerate() {
        // What a named import declares has the import's name in front, and is another API's.
        let is_kept = is_marked_unused(decl)
            || decl.annotations.has(Known::Serialize)
            || decl.annotations.has(Known::Link)
            || decl.name.contains('.');
        if is_kept || lint_for(api, target).is_none() {
            roots.extend([item].into_iter().chain(around(decl.span)));
        }
        // A use of a repeated define mentions only one of them.
        if let (Target::Define(_), Some(earlier)) = (target, defines.insert(&decl.name, item)) {
            edges.extend([(earlier, item), (item, earlier)]);
        }
    }

    let is_used = Graph::new(items.len(), edges).reachable(roots);
    let mut dead = FxHashSet::default();
    for (item, &(decl, target)) in items.iter().enumerate().filter(|(item, _)| !is_used[*item]) {
        dead.insert(decl.span);
        findings.extend(
            lint_for(api, target)
                .map(|(lint, noun)| finding(lint, noun, decl, is_mentioned.contains(&item))),
        );
    }
    dead
}

/// The lint that reports `target` if it is unused, and what its message calls it.
fn lint_for(api: &Api, target: Target) -> Option<(Lint, &'static str)> {
    Some(match target {
        Target::Type(ty) => match api[ty] {
            Type::Class(_) => (Lint::UnusedType, "class"),
            Type::Enum(_) => (Lint::UnusedType, "enum"),
            _ => (Lint::UnusedType, "type"),
        },
        Target::Alias(_) => (Lint::UnusedType, "alias"),
        Target::Define(_) => (Lint::UnusedDefine, "define"),
        Target::Generic(_) => (Lint::UnusedSubroutine, "subroutine"),
        Target::Function(id) => match api[id].kind {
            FunctionKind::Subroutine => (Lint::UnusedSubroutine, "subroutine"),
            FunctionKind::Extern => (Lint::UnusedExtern, "extern"),
            FunctionKind::Command => return None,
        },
        _ => return None,
    })
}

fn finding(lint: Lint, noun: &str, decl: &Decl, is_mentioned: bool) -> Diagnostic {
    lint.at(decl.name_span, format!("the {noun} `{}` is never used", decl.name))
        .primary(if is_mentioned {
            "only unused declarations mention it"
        } else {
            "nothing mentions it"
        })
        .help("remove it, or mark it `@unused`")
}

pub fn locals(function: &Function, findings: &mut Vec<Diagnostic>) {
    let (mut declared, mut reads) = (Vec::new(), vec![0; function.locals.len()]);
    walk(Node::Block(&function.body), &mut |node| match node {
        Node::Stmt(stmt) => match &stmt.kind {
            StmtKind::Let { local, .. } => declared.push(*local),
            // The target is visited next, and is no read.
            StmtKind::Assign { target: Expr { kind: ExprKind::Local(local), .. }, .. } => {
                reads[local.index()] -= 1;
            }
            _ => {}
        },
        Node::Expr(Expr { kind: ExprKind::Local(local), .. }) => reads[local.index()] += 1,
        _ => {}
    });
    let unread = declared.into_iter().filter(|local| reads[local.index()] == 0);
    for local in unread.map(|id| &function.locals[id]).filter(|it| !it.name.starts_with('_')) {
        let finding =
            Lint::UnusedLocal.at(local.span, format!("the local `{}` is never used", local.name));
        findings.push(
            finding.primary("nothing reads it").help("remove it, or start its name with `_`"),
        );
    }
}
