//! Annotations that are nearly a known one, and those that silence lints.

use rustc_hash::FxHashMap;

use super::{Lint, case_annotations, declarations, walk_code};
use crate::diagnostic::{Diagnostic, closest};
use crate::model::{Annotation, Annotations, Api, Known};
use crate::source::Span;

/// For each lint, the text in which it is silenced: in order, and with no span inside another.
#[derive(Default)]
pub struct Allowed(FxHashMap<Lint, Vec<Span>>);

impl Allowed {
    pub fn covers(&self, finding: &Diagnostic) -> bool {
        let Some(spans) = Lint::of(finding).and_then(|lint| self.0.get(&lint)) else {
            return false;
        };
        let at = finding.span;
        let after = spans.partition_point(|span| (span.file, span.start) <= (at.file, at.start));
        spans[..after].last().is_some_and(|span| span.contains(at))
    }
}

pub fn check(api: &Api, findings: &mut Vec<Diagnostic>) -> Allowed {
    let mut lists: Vec<(&Annotations, Vec<Span>)> =
        declarations(api).map(|it| (&it.annotations, it.spans().collect())).collect();
    walk_code(api, &mut |node| {
        lists.extend(case_annotations(node).into_iter().map(|(list, span)| (list, vec![span])));
    });

    let (mut allowed, mut meant) = (Allowed::default(), FxHashMap::default());
    for (annotations, spans) in lists {
        let mut allow = |lint| allowed.0.entry(lint).or_default().extend(&spans);
        for annotation in annotations.iter() {
            match annotation.known {
                Some(Known::IgnoreUnreachables) => allow(Lint::UnreachableCode),
                Some(Known::Allow) => {
                    for position in 0..annotation.args.len() {
                        match annotation.string(position).and_then(Lint::named) {
                            Some(lint) => allow(lint),
                            None => findings.push(unknown_lint(annotation, position)),
                        }
                    }
                }
                Some(_) => {}
                None => {
                    let name = annotation.name.as_str();
                    if let Some(known) = meant.entry(name).or_insert_with(|| near_miss(name)) {
                        let finding = Lint::MisspeltAnnotation
                            .at(annotation.span, format!("`@{name}` has no effect"));
                        findings.push(
                            finding
                                .primary("apic does not know it")
                                .help(format!("did you mean `@{known}`?")),
                        );
                    }
                }
            }
        }
    }
    for spans in allowed.0.values_mut() {
        spans.sort();
        spans.dedup_by(|inner, outer| outer.contains(*inner));
    }
    allowed
}

/// Any name is valid, so this is stricter than the suggestions for names that are surely wrong.
fn near_miss(name: &str) -> Option<&'static str> {
    let known = closest(name, Known::ALL.iter().map(|known| known.definition().name))?;
    let slips = match known.len() {
        0..=4 => 0,
        5..=8 => 1,
        _ => 2,
    };
    let sorted = |name: &str| {
        let mut letters = name.to_lowercase().into_bytes();
        letters.sort_unstable();
        letters
    };
    let is_near =
        strsim::osa_distance(&name.to_lowercase(), known) <= slips || sorted(name) == sorted(known);
    is_near.then_some(known)
}

fn unknown_lint(annotation: &Annotation, position: usize) -> Diagnostic {
    let names = Lint::ALL.iter().map(|lint| lint.name());
    let help = match annotation.string(position).and_then(|name| closest(name, names)) {
        Some(name) => format!("did you mean \"{name}\"?"),
        None => "`@allow` takes names in quotes, and `apic lint --help` lists them".to_owned(),
    };
    Lint::MisspeltAnnotation.at(annotation.args[position].span, "there is no such lint").help(help)
}
