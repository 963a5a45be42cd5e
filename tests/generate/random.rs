//! Seeded programs in which calls with side effects stand wherever a call can.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

pub const COMMANDS: u64 = 4;
const SUBROUTINES: u32 = 3;
/// The most calls of those in a command. They make only one each, or inlining would explode.
const CALLS: u32 = 2;

const STATE: &str = "\
class Cell { u32 n  u32[3] row }
u32 Log
u32 Total
Cell Plain
ref!Cell Shared = new!Cell()
map!(u32, Cell) Cells
@internal u32[] Words = make!u32(3)
@inline sub u32 note(u32 x) { Log = Log * 31 + x + 1  return x }
";

struct Writer {
    rng: TestRng,
    /// How many subroutines are declared so far; only those are called, so none recurses.
    callable: u32,
    calls_left: u32,
    locals: Vec<String>,
    declared: u32,
    is_subroutine: bool,
}

/// A description whose subroutines are all marked `@inline`.
pub fn program(seed: u64) -> String {
    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let locals = Vec::new();
    let mut writer =
        Writer { rng, callable: 0, calls_left: 0, locals, declared: 0, is_subroutine: true };
    let mut source = STATE.to_owned();
    for number in 0..SUBROUTINES {
        (writer.locals, writer.calls_left) = (vec!["a".into(), "b".into()], 1);
        let (body, result) = (writer.block(1, false), writer.number(1));
        source +=
            &format!("@inline sub u32 f{number}(u32 a, u32 b) {{\n{body}return {result}\n}}\n");
        writer.callable += 1;
    }
    (writer.locals, writer.is_subroutine) = (Vec::new(), false);
    for number in 0..COMMANDS {
        writer.calls_left = CALLS;
        source += &format!("cmd void c{number}() {{\n{}}}\n", writer.block(2, false));
    }
    source
}

impl Writer {
    fn below(&mut self, bound: u32) -> u32 {
        self.rng.next_u32() % bound
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn place(&mut self, depth: u32) -> String {
        let pattern = self.pick(&[
            "Total",
            "Plain.n",
            "Shared.n",
            "Plain.row[#]",
            "Shared.row[#]",
            "Cells[#].n",
            "Words[#]",
        ]);
        let index = format!("{} % 3", self.number(depth.saturating_sub(1)));
        pattern.replace('#', &index)
    }

    fn number(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            let local = self.below(self.locals.len() as u32 + 2) as usize;
            let other = format!("as!u32({})", self.pick(&["1", "2", "7", "Log", "Total"]));
            return self.locals.get(local).cloned().unwrap_or(other);
        };
        let (a, b) = (self.number(depth), self.number(depth));
        match self.below(20) {
            0 | 1 if self.callable > 0 && self.calls_left > 0 => {
                self.calls_left -= 1;
                format!("f{}({a}, {b})", self.below(self.callable))
            }
            0..=6 => format!("note({a})"),
            7..=9 => self.place(depth),
            10 => format!("switch {a} % 2 {{ case 0: {b} default: {} }}", self.number(depth)),
            11 => format!("switch {a} % 2 {{ case {b} % 2: Log default: Total }}"),
            12 => format!("({a} / ({b} % 16))"),
            _ => format!("({a} {} {b})", self.pick(&["+", "-", "*", "^", "|"])),
        }
    }

    fn condition(&mut self) -> String {
        let (a, b, c) = (self.number(1), self.number(1), self.number(1));
        format!("{a} % 3 < {b} % 4 {} {c} % 3 in Cells", self.pick(&["&&", "||", "&& !"]))
    }

    fn block(&mut self, depth: u32, in_loop: bool) -> String {
        let outer = self.locals.len();
        let block = (0..=depth).map(|_| self.statement(depth, in_loop) + "\n").collect();
        self.locals.truncate(outer);
        block
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> String {
        match self.below(10) {
            0 | 1 if depth > 0 => {
                let (condition, then) = (self.condition(), self.block(depth - 1, in_loop));
                format!("if {condition} {{\n{then}}} else {{\n{}}}", self.block(depth - 1, in_loop))
            }
            2 if depth > 0 => {
                let end = self.number(1);
                format!("for _ in 0 .. {end} % 4 {{\n{}}}", self.block(depth - 1, true))
            }
            3 | 4 if self.is_subroutine => {
                format!("if {} {{ return {} }}", self.condition(), self.number(1))
            }
            5 if in_loop => {
                format!("if {} {{ {} }}", self.condition(), self.pick(&["break", "continue"]))
            }
            5 | 6 => {
                let (name, value) = (format!("v{}", self.declared), self.number(2));
                self.declared += 1;
                self.locals.push(name.clone());
                format!("{name} := {value}")
            }
            _ => format!("{} {} {}", self.place(2), self.pick(&["=", "+=", "-="]), self.number(2)),
        }
    }
}
