//! Code that `unreachable-code` reports must not run for any argument.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::lint::findings;

/// Bodies have the parameter `n`, the local `x` and the global `G`, all `u8`.
const VARIABLES: [&str; 3] = ["n", "x", "G"];

#[derive(Clone, Debug)]
enum Expr {
    Number(u8),
    Variable(usize),
    /// Changes `G`.
    Bump,
    Not(Box<Expr>),
    Binary(Box<Expr>, &'static str, Box<Expr>),
}

#[derive(Clone, Debug)]
enum Stmt {
    Assign(usize, Expr),
    Abort,
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    /// The first arm is for the labels 0 and 3, and the second for all else.
    Switch(Expr, Vec<Stmt>, Vec<Stmt>),
    Repeat(Expr, Vec<Stmt>),
}

fn binary(
    operand: impl Strategy<Value = Expr> + Clone,
    ops: &'static [&'static str],
) -> impl Strategy<Value = Expr> {
    (operand.clone(), select(ops), operand)
        .prop_map(|(a, op, b)| Expr::Binary(a.into(), op, b.into()))
}

fn body() -> impl Strategy<Value = Vec<Stmt>> {
    let leaf = prop_oneof![
        6 => select(&[0, 1, 3, 4, 254, 255][..]).prop_map(Expr::Number),
        9 => (0..3usize).prop_map(Expr::Variable),
        1 => Just(Expr::Bump),
    ];
    let number = prop_oneof![3 => leaf.clone(), 1 => binary(leaf, &["+", "-", "&"])].boxed();
    let test = binary(number.clone(), &["==", "!=", "<", "<=", ">", ">="]).prop_recursive(
        2,
        4,
        2,
        |test| {
            prop_oneof![
                binary(test.clone(), &["&&", "||"]),
                test.prop_map(|it| Expr::Not(it.into()))
            ]
        },
    );
    let assign = (1..3usize, number.clone()).prop_map(|(to, value)| Stmt::Assign(to, value));
    let simple = prop_oneof![6 => assign, 1 => Just(Stmt::Abort)];
    let stmt = simple.prop_recursive(3, 16, 3, move |stmt| {
        let block = prop::collection::vec(stmt, 0..3);
        prop_oneof![
            4 => (test.clone(), block.clone(), block.clone())
                .prop_map(|(c, a, b)| Stmt::If(c, a, b)),
            1 => (number.clone(), block.clone(), block.clone())
                .prop_map(|(v, a, b)| Stmt::Switch(v, a, b)),
            1 => (number.clone(), block).prop_map(|(count, body)| Stmt::Repeat(count, body)),
        ]
    });
    prop::collection::vec(stmt, 3..7)
}

impl Expr {
    fn text(&self) -> String {
        match self {
            Self::Number(value) => format!("as!u8({value})"),
            Self::Variable(index) => VARIABLES[*index].to_owned(),
            Self::Bump => "bump()".to_owned(),
            Self::Not(operand) => format!("(!{})", operand.text()),
            Self::Binary(left, op, right) => format!("({} {op} {})", left.text(), right.text()),
        }
    }

    fn run(&self, values: &mut [u8; 3]) -> u8 {
        match self {
            Self::Number(value) => *value,
            Self::Variable(index) => values[*index],
            Self::Bump => {
                values[2] = values[2].wrapping_add(1);
                values[2]
            }
            Self::Not(operand) => operand.run(values) ^ 1,
            Self::Binary(left, op, right) => match (left.run(values), *op) {
                (0, "&&") => 0,
                (1, "||") => 1,
                (left, op) => {
                    let right = right.run(values);
                    match op {
                        "+" => left.wrapping_add(right),
                        "-" => left.wrapping_sub(right),
                        "&" => left & right,
                        "&&" | "||" => right,
                        "!=" => (left != right).into(),
                        _ => op
                            .contains(['<', '=', '>'][(left.cmp(&right) as i8 + 1) as usize])
                            .into(),
                    }
                }
            },
        }
    }
}

/// Adds the lines of `block`, each with the statement that starts it.
fn write<'a>(block: &'a [Stmt], lines: &mut Vec<(String, Option<&'a Stmt>)>) {
    for stmt in block {
        let (head, parts) = match stmt {
            Stmt::Assign(to, value) => (format!("{} = {}", VARIABLES[*to], value.text()), vec![]),
            Stmt::Abort => ("abort".to_owned(), vec![]),
            Stmt::If(test, a, b) => {
                (format!("if {} {{", test.text()), vec![(a, "} else {"), (b, "}")])
            }
            Stmt::Switch(value, a, b) => (
                format!("switch {} {{\ncase 0, 3: {{", value.text()),
                vec![(a, "} default: {"), (b, "}}")],
            ),
            Stmt::Repeat(count, body) => {
                (format!("for _ in 0 .. {} & 3 {{", count.text()), vec![(body, "}")])
            }
        };
        let owners = [Some(stmt), parts.first().and_then(|(arm, _)| arm.first())];
        lines.extend(head.lines().map(str::to_owned).zip(owners));
        for (block, end) in parts {
            write(block, lines);
            lines.push((end.to_owned(), None));
        }
    }
}

/// Gives `None` after an `abort`.
fn run(block: &[Stmt], values: &mut [u8; 3], ran: &mut BTreeSet<*const Stmt>) -> Option<()> {
    block.iter().try_for_each(|stmt| {
        ran.insert(stmt);
        match stmt {
            Stmt::Assign(to, value) => {
                values[*to] = value.run(values);
                Some(())
            }
            Stmt::Abort => None,
            Stmt::If(test, a, b) => run(if test.run(values) == 1 { a } else { b }, values, ran),
            Stmt::Switch(value, a, b) => {
                run(if matches!(value.run(values), 0 | 3) { a } else { b }, values, ran)
            }
            Stmt::Repeat(count, body) => {
                (0..count.run(values) & 3).try_for_each(|_| run(body, values, ran))
            }
        }
    })
}

#[test]
fn reported_code_never_runs() {
    let config = Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Config::default()
    };
    let reported = std::cell::Cell::new(0);
    let outcome = TestRunner::new(config).run(&body(), |body| {
        let head = "u8 G sub u8 bump() { G += 1 return G } cmd void f(u8 n) { x := n";
        let mut lines = vec![(head.to_owned(), None)];
        write(&body, &mut lines);
        let text = lines.iter().map(|(line, _)| format!("{line}\n")).collect::<String>() + "}";
        let (samples, mut ran) = ((0..8).chain(250..=255), BTreeSet::new());
        for (n, global) in
            samples.clone().flat_map(|n| samples.clone().map(move |global| (n, global)))
        {
            run(&body, &mut [n, n, global], &mut ran);
        }
        for (line, _) in findings(&text).into_iter().filter(|it| it.1 == "unreachable-code") {
            reported.set(reported.get() + 1);
            prop_assert!(
                lines[line - 1].1.is_none_or(|stmt| !ran.contains(&(stmt as *const _))),
                "line {line} of\n{text}"
            );
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(reported.get() > 200, "{}", reported.get());
}
