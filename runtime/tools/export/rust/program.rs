//! The statements of a program, gathered call by call.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;

use super::{Access, Expr, Item, Mark, arrange};

/// Holds one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(pub(super) usize);

pub(super) struct Declared {
    pub label: Option<Rc<str>>,
    pub item: &'static Item,
    /// Its Rust type.
    pub ty: String,
    is_moved: bool,
}

pub(super) struct Statement {
    pub frame: u64,
    pub defines: Vec<Variable>,
    pub mentions: Vec<(Variable, Access)>,
    pub expr: Expr,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Plain,
    /// It is left out if nothing uses what it defines.
    Optional,
    Drop,
    /// The expression is the text of a comment.
    Comment,
}

/// A program under construction.
#[derive(Default)]
pub struct Program {
    pub(super) variables: Vec<Declared>,
    pub(super) statements: Vec<Statement>,
    /// The frame that new statements belong to.
    pub(super) frame: u64,
    by_id: HashMap<u64, Variable>,
}

impl Program {
    /// A variable for the object with this id, or for one that the trace does not name.
    pub fn declare(
        &mut self,
        id: Option<u64>,
        label: Option<Rc<str>>,
        item: &'static Item,
    ) -> Variable {
        let variable = Variable(self.variables.len());
        let has_lifetime = item.marks.contains(&Mark::Scoped);
        let ty = format!("{}{}", item.native, if has_lifetime { "<'static>" } else { "" });
        self.variables.push(Declared { label, item, ty, is_moved: false });
        self.by_id.extend(id.map(|id| (id, variable)));
        variable
    }

    /// Says that a variable holds an `Option` of its object.
    pub fn make_optional(&mut self, variable: Variable) {
        let ty = &mut self.variables[variable.0].ty;
        *ty = format!("Option<{ty}>");
    }

    /// The variable that holds this object.
    pub fn object(&mut self, id: u64, access: Access) -> Result<Expr> {
        let variable = *self.by_id.get(&id).with_context(|| format!("no call made object {id}"))?;
        let is_moved = &mut self.variables[variable.0].is_moved;
        ensure!(!*is_moved, "an earlier call used up object {id}");
        *is_moved = access == Access::Moves;
        Ok(Expr::Variable(variable, access))
    }

    /// The label of an object that has a variable.
    pub fn label(&self, id: u64) -> Option<Rc<str>> {
        self.variables[self.by_id.get(&id)?.0].label.clone()
    }

    /// Adds `expr;`.
    pub fn run(&mut self, expr: Expr) {
        self.push(Kind::Plain, Vec::new(), expr);
    }

    /// Adds `let variables = expr;`.
    pub fn define(&mut self, variables: &[Variable], expr: Expr) {
        self.push(Kind::Plain, variables.to_vec(), expr);
    }

    /// Like [`Self::define`], but only if a later statement needs one of the variables.
    pub fn offer(&mut self, variables: &[Variable], expr: Expr) {
        self.push(Kind::Optional, variables.to_vec(), expr);
    }

    /// Adds a comment, whose text may be a stranger's.
    pub fn comment(&mut self, text: &str) {
        self.push(Kind::Comment, Vec::new(), Expr::atom(text));
    }

    /// Drops an object here, unless it has no variable, is used up, or is needed later after all.
    pub fn release(&mut self, id: u64) {
        if let Some(&variable) = self.by_id.get(&id).filter(|it| !self.variables[it.0].is_moved) {
            let expr = Expr::call("drop", [Expr::Variable(variable, Access::Moves)]);
            self.push(Kind::Drop, Vec::new(), expr);
        }
    }

    /// The names of the functions that the program calls.
    pub fn callees(&mut self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for statement in &mut self.statements {
            statement.expr.visit(&mut |expr| match expr {
                Expr::Call(name, _) if !names.contains(name) => _ = names.insert(name.clone()),
                _ => {}
            });
        }
        names
    }

    /// Leaves out what nothing needs. With `ends_well`, that includes the drops that `main` makes
    /// by returning.
    pub fn prune(&mut self, ends_well: bool) {
        let mut is_needed = vec![false; self.variables.len()];
        let mut is_offered = is_needed.clone();
        for statement in self.statements.iter().filter(|it| it.kind == Kind::Optional) {
            statement.defines.iter().for_each(|variable| is_offered[variable.0] = true);
        }
        let (mut kept, mut is_dropped) = (Vec::new(), is_needed.clone());
        for statement in std::mem::take(&mut self.statements).into_iter().rev() {
            let is_wanted = match (statement.kind, &statement.mentions[..]) {
                (Kind::Drop, &[(Variable(at), _)]) => {
                    let ends_scope = self.variables[at].item.marks.contains(&Mark::Scoped);
                    let is_implied = ends_well && kept.is_empty() && !ends_scope;
                    !(std::mem::replace(&mut is_dropped[at], true)
                        || is_needed[at]
                        || is_offered[at]
                        || is_implied)
                }
                // The last call of a program that crashed is the one that matters.
                (Kind::Optional, _) => {
                    statement.defines.iter().any(|it| is_needed[it.0])
                        || !ends_well && kept.is_empty()
                }
                _ => true,
            };
            if is_wanted {
                statement.mentions.iter().for_each(|(variable, _)| is_needed[variable.0] = true);
                kept.push(statement);
            }
        }
        kept.reverse();
        self.statements = kept;
    }

    /// The text of `main`, and of whatever it is split into. No variable takes a `reserved` name.
    pub fn into_text(self, reserved: &[&str]) -> String {
        arrange::functions(self, reserved)
    }

    fn push(&mut self, kind: Kind, defines: Vec<Variable>, mut expr: Expr) {
        // `let b = a.finish(); submit([b])` reads better as `submit([a.finish()])`.
        while let Some(last) = self.statements.last()
            && let (&[made], Expr::Method(_, _, arguments)) = (&last.defines[..], &last.expr)
            && (last.kind, kind, arguments.len()) == (Kind::Plain, Kind::Plain, 0)
            && mentions(&mut expr).contains(&(made, Access::Moves))
        {
            expr.visit(&mut |inner| {
                if matches!(inner, Expr::Variable(variable, _) if *variable == made) {
                    inner.clone_from(&last.expr);
                }
            });
            self.statements.pop();
        }
        let mentions = mentions(&mut expr);
        self.statements.push(Statement { frame: self.frame, defines, mentions, expr, kind });
    }
}

fn mentions(expr: &mut Expr) -> Vec<(Variable, Access)> {
    let mut found = Vec::new();
    expr.visit(&mut |inner| {
        if let Expr::Variable(variable, access) = *inner {
            found.push((variable, access));
        }
    });
    found
}
