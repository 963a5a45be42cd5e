//! Seeded random input: arbitrary text, and real descriptions with a few tokens changed.

use std::fs;

use apic::source::FileId;
use apic::syntax::{self, TokenKind};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::invariants;
use crate::support::{analyze, descriptions};

fn holds_for<S: Strategy<Value = String>>(cases: u32, texts: S) {
    let rng_seed = RngSeed::Fixed(3);
    let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&texts, |text| {
        invariants::check(&text);
        Ok(())
    });
    outcome.unwrap();
}

/// A token, with the text between it and the one before.
#[derive(Clone, Debug)]
struct Piece {
    gap: String,
    kind: TokenKind,
    text: String,
}

fn samples() -> Vec<Vec<Piece>> {
    let folders = ["tests/cases/accept", "tests/cases/reject", "tests/front/rules"];
    let pieces = |path| {
        let source = fs::read_to_string(path).unwrap();
        let mut end = 0;
        let tokens = syntax::lex(FileId::ROOT, &source, &mut Vec::new()).tokens;
        let pieces = tokens.iter().map(|token| {
            let gap = source[end..token.start as usize].to_owned();
            end = token.end as usize;
            Piece { gap, kind: token.kind, text: source[token.start as usize..end].to_owned() }
        });
        pieces.collect()
    };
    folders.into_iter().flat_map(descriptions).map(pieces).collect()
}

fn joined(pieces: &[Piece]) -> String {
    pieces.iter().flat_map(|piece| [&*piece.gap, &*piece.text]).collect()
}

#[test]
fn any_characters() {
    holds_for(500, "(\\PC|[\"`/*{}()@$.0-9a-e\r\n\t\x0B\x1B\u{85}\u{2028}]){0,60}");
}

#[test]
fn any_tokens() {
    let tokens = prop::collection::vec(select(samples().concat()), 0..40);
    holds_for(1000, tokens.prop_map(|pieces| joined(&pieces)));
}

#[test]
fn descriptions_with_tokens_moved() {
    let edits = prop::collection::vec(any::<(Index, Index, bool)>(), 1..4);
    let edited = (select(samples()), edits).prop_map(|(mut pieces, edits)| {
        for (from, to, is_kept) in edits {
            let (from, to) = (from.index(pieces.len()), to.index(pieces.len()));
            let piece = if is_kept { pieces[from].clone() } else { pieces.remove(from) };
            pieces.insert(to, piece);
        }
        joined(&pieces)
    });
    holds_for(1500, edited);
}

/// These still parse, so they reach deep into the resolver.
#[test]
fn descriptions_with_names_exchanged() {
    let edits = prop::collection::vec(any::<(Index, Index)>(), 1..6);
    let edited = (select(samples()), edits).prop_map(|(mut pieces, edits)| {
        let names: Vec<_> =
            (0..pieces.len()).filter(|&at| pieces[at].kind == TokenKind::Ident).collect();
        for (from, to) in edits.into_iter().filter(|_| !names.is_empty()) {
            pieces[*to.get(&names)].text = pieces[*from.get(&names)].text.clone();
        }
        joined(&pieces)
    });
    holds_for(2500, edited);
}

#[test]
fn one_missing_brace_is_one_error() {
    let text = fs::read_to_string("tests/front/rules/dialect_2017.api").unwrap();
    for (at, _) in text.match_indices(['{', '}']) {
        let analysis = analyze(&[&text[..at], " ", &text[at + 1..]].concat());
        assert_eq!(analysis.diagnostics.len(), 1, "{analysis}");
    }
}
