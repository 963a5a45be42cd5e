//! Facts about what must run, and the rules by which one follows from others.

use std::ptr;

use rustc_hash::FxHashMap;

use crate::model::{ClassId, Expr, FunctionId, GlobalId, LocalId, Stmt, TypeId};

/// A fact that can be asked for by name. Statements and expressions are known by their addresses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    /// The statement stays as it is.
    Whole(usize),
    /// The expression is evaluated, even if nothing uses its value.
    Evaluated(usize),
    /// An argument, a returned value or a field's value stays.
    Filled(usize),
    /// The value of one of these is needed.
    Local(FunctionId, LocalId),
    Param(FunctionId, usize),
    Result(FunctionId),
    Global(GlobalId),
    Field(ClassId, usize),
    /// What the maps or references of this type hold.
    Contents(TypeId),
    /// The elements of the model's own slices, which casts let any type share.
    Elements,
    /// Every part of this type's values and, if true, all that they refer to.
    Parts(TypeId, bool),
    /// The function is called.
    Runs(FunctionId),
    /// The function observes memory, or changes state that is needed.
    Matters(FunctionId),
    /// The function can end its command.
    Aborts(FunctionId),
}

impl Name {
    pub fn whole(stmt: &Stmt) -> Self {
        Self::Whole(ptr::from_ref(stmt).addr())
    }

    pub fn evaluated(expr: &Expr) -> Self {
        Self::Evaluated(ptr::from_ref(expr).addr())
    }

    pub fn filled(expr: &Expr) -> Self {
        Self::Filled(ptr::from_ref(expr).addr())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Fact(u32);

/// A rule that waits for the fact in whose list it is.
#[derive(Clone, Copy)]
struct Rule {
    other: Fact,
    then: Fact,
    next: Option<u32>,
}

/// Conclusions are drawn as rules arrive, so each rule is looked at no more than twice.
pub struct Facts {
    names: FxHashMap<Name, Fact>,
    holds: Vec<bool>,
    /// By fact, the last rule that waits for it.
    waiting: Vec<Option<u32>>,
    rules: Vec<Rule>,
}

impl Facts {
    pub const TRUE: Fact = Fact(0);
    pub const FALSE: Fact = Fact(1);

    pub fn new() -> Self {
        Self {
            names: Default::default(),
            holds: vec![true, false],
            waiting: vec![None; 2],
            rules: Default::default(),
        }
    }

    pub fn fresh(&mut self) -> Fact {
        self.holds.push(false);
        self.waiting.push(None);
        Fact(self.holds.len() as u32 - 1)
    }

    pub fn named(&mut self, name: Name) -> Fact {
        self.find(name).unwrap_or_else(|| {
            let fact = self.fresh();
            self.names.insert(name, fact);
            fact
        })
    }

    pub fn find(&self, name: Name) -> Option<Fact> {
        self.names.get(&name).copied()
    }

    pub fn holds(&self, name: Name) -> bool {
        self.find(name).is_some_and(|fact| self.holds[fact.0 as usize])
    }

    pub fn implies(&mut self, cause: Fact, then: Fact) {
        self.both_imply(cause, Self::TRUE, then);
    }

    pub fn both_imply(&mut self, first: Fact, second: Fact, then: Fact) {
        let (mut rule, mut ready) = (Some((first, second, then)), Vec::new());
        while let Some((first, second, then)) = rule.take().or_else(|| ready.pop()) {
            let (cause, other) =
                if self.holds[first.0 as usize] { (second, first) } else { (first, second) };
            if self.holds[then.0 as usize] || cause == Self::FALSE || then == Self::FALSE {
                continue;
            }
            if !self.holds[cause.0 as usize] {
                let next = self.waiting[cause.0 as usize].replace(self.rules.len() as u32);
                self.rules.push(Rule { other, then, next });
                continue;
            }
            self.holds[then.0 as usize] = true;
            let mut next = self.waiting[then.0 as usize].take();
            while let Some(rule) = next.map(|position| self.rules[position as usize]) {
                ready.push((rule.other, Self::TRUE, rule.then));
                next = rule.next;
            }
        }
    }
}
