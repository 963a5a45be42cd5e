//! Arranges statements into blocks and functions, and names their variables.

use std::ops::Range;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::layout::{self, STEP, WIDTH};
use super::program::{Declared, Kind, Statement};
use super::{Access, Expr, Mark, Program, Variable};
use crate::export::{Identifiers, comment_lines};

/// rustc's time and a debug build's stack frame grow faster than a function does. One of this many
/// statements ends with its frame, and one of four times as many ends at once.
const LONG_FUNCTION: usize = 250;

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield drop kept main";

pub(super) fn functions(program: Program, reserved: &[&str]) -> String {
    let Program { variables, mut statements, .. } = program;
    let lives = lives(&statements, variables.len());
    let parts = parts(&statements, &variables, &lives);
    let identifiers =
        || Identifiers::reserving(KEYWORDS.split_whitespace().chain(reserved.to_vec()));
    let mut printer = Printer {
        names: vec![String::new(); variables.len()],
        has_frames: statements.first().map(|it| it.frame) != statements.last().map(|it| it.frame),
        variables: &variables,
        lives,
        locals: identifiers(),
        field_names: identifiers(),
        fields: IndexMap::new(),
        kinds: HashMap::default(),
        frame: None,
        out: String::new(),
    };
    let count = parts.len();
    let bodies = parts.into_iter().enumerate();
    let mut bodies = bodies.map(|(at, part)| printer.body(&mut statements, part, at + 1 == count));
    if count == 1 {
        return function("main()", &bodies.next().unwrap_or_default());
    }
    let mut main = "    let kept = &mut Kept::default();\n".to_owned();
    let mut rest = String::new();
    for (number, body) in (1..).zip(bodies) {
        let parameter = if body.contains("kept.") { "kept" } else { "_" };
        main += &format!("    part_{number}(kept);\n");
        rest +=
            &format!("\n{}", function(&format!("part_{number}({parameter}: &mut Kept)"), &body));
    }
    let fields =
        printer.fields.iter().map(|((_, ty), name)| format!("    {name}: Option<{ty}>,\n"));
    format!(
        "{}\n/// The objects that outlive the part that makes them.\n\
         #[derive(Default)]\n#[allow(dead_code)]\nstruct Kept {{\n{}}}\n{rest}",
        function("main()", &main),
        fields.collect::<String>()
    )
}

fn function(signature: &str, body: &str) -> String {
    format!("fn {signature} {{{}{body}}}\n", if body.is_empty() { "" } else { "\n" })
}

/// The first and last statements that name a variable.
#[derive(Clone, Copy, Default)]
struct Life {
    first: usize,
    last: usize,
    /// Whether the last one moves or drops it.
    ends: bool,
}

fn lives(statements: &[Statement], count: usize) -> Vec<Life> {
    let mut lives = vec![Life::default(); count];
    for (at, statement) in statements.iter().enumerate() {
        for variable in &statement.defines {
            lives[variable.0] = Life { first: at, last: at, ends: false };
        }
        for &(Variable(variable), access) in &statement.mentions {
            (lives[variable].last, lives[variable].ends) = (at, access == Access::Moves);
        }
    }
    lives
}

/// The statements of each function.
fn parts(statements: &[Statement], variables: &[Declared], lives: &[Life]) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut borrowed_until) = (Vec::new(), 0, 0);
    let is_long = statements.len() > 4 * LONG_FUNCTION;
    for (at, statement) in statements.iter().enumerate().filter(|_| is_long) {
        let is_due = at - start >= 4 * LONG_FUNCTION
            || at - start >= LONG_FUNCTION && statement.frame != statements[at - 1].frame;
        if is_due && at > borrowed_until {
            parts.push(std::mem::replace(&mut start, at)..at);
        }
        for &Variable(made) in &statement.defines {
            if variables[made].item.marks.contains(&Mark::Borrowing) {
                borrowed_until = borrowed_until.max(lives[made].last);
            }
        }
    }
    parts.push(start..statements.len());
    parts
}

struct Printer<'p> {
    variables: &'p [Declared],
    lives: Vec<Life>,
    names: Vec<String>,
    locals: Identifiers,
    /// The fields of `Kept`, by the name and type of the variables that they hold in turn.
    fields: IndexMap<(String, &'p str), String>,
    field_names: Identifiers,
    /// For each label, the type of the first object that had it.
    kinds: HashMap<&'p str, &'p str>,
    has_frames: bool,
    frame: Option<u64>,
    out: String,
}

impl Printer<'_> {
    fn body(&mut self, statements: &mut [Statement], part: Range<usize>, is_last: bool) -> String {
        // Each variable of this function, and whether the function changes it.
        let mut locals = IndexMap::<Variable, bool>::new();
        for statement in &statements[part.clone()] {
            for &(variable, access) in &statement.mentions {
                *locals.entry(variable).or_default() |= access == Access::Mutates;
            }
            locals.extend(statement.defines.iter().map(|&variable| (variable, false)));
        }
        let binding = |name: &str, variable| match locals.get(&variable) {
            Some(true) => format!("mut {name}"),
            _ => name.to_owned(),
        };
        for &variable in locals.keys() {
            if self.lives[variable.0].first < part.start {
                let taken = self.field(variable).method("take", []).unwrapped();
                let place = format!("let {}", binding(&self.names[variable.0], variable));
                self.statement(&Expr::Assign(Expr::Atom(place).into(), taken.into()), 0);
            }
        }
        let mut block_ends = Vec::new();
        for at in part.clone() {
            self.mark_frame(statements[at].frame, block_ends.len());
            if block_ends.pop_if(|end| *end == at).is_some() {
                self.line("}", block_ends.len());
            } else if statements[at].kind == Kind::Comment {
                let width = WIDTH - STEP * (block_ends.len() + 2);
                for line in comment_lines(&statements[at].expr.to_string(), width) {
                    self.line(&format!("// {line}"), block_ends.len());
                }
            } else {
                let limit = block_ends.last().copied().unwrap_or(part.end);
                let block_end = self.block_end(statements, at).filter(|end| *end < limit);
                if let Some(end) = block_end {
                    self.line("{", block_ends.len());
                    block_ends.push(end);
                }
                let statement = &mut statements[at];
                let mut expr = self.named(statement, block_end.is_some());
                let mut bindings = Vec::new();
                for &variable in &statement.defines {
                    let Life { last, .. } = self.lives[variable.0];
                    let is_used =
                        locals[&variable] || block_end.is_none() && (last > at || !is_last);
                    bindings.push(binding(self.claim(variable, is_used), variable));
                }
                if !bindings.is_empty() {
                    let place = Expr::Atom(format!("let {}", layout::pattern(&bindings)));
                    expr = Expr::Assign(place.into(), expr.into());
                }
                self.statement(&expr, block_ends.len());
            }
            for &(Variable(variable), access) in &statements[at].mentions {
                if access == Access::Moves {
                    self.locals.release(self.names[variable].trim_start_matches('_'));
                }
            }
        }
        for &variable in locals.keys().filter(|_| !is_last) {
            let Life { last, ends, .. } = self.lives[variable.0];
            if !ends || last >= part.end {
                let value = Expr::atom(&self.names[variable.0]).some();
                let store = Expr::Assign(self.field(variable).into(), value.into());
                self.statement(&store, 0);
            }
        }
        std::mem::take(&mut self.out)
    }

    /// Where the block of a scoped object that is defined `at` ends, if a block can hold it.
    fn block_end(&self, statements: &[Statement], at: usize) -> Option<usize> {
        let (scoped, maker) = (self.scoped(&statements[at])?, statements[at].mentions.first()?.0);
        let end =
            Some(self.lives[scoped.0].last).filter(|&end| statements[end].kind == Kind::Drop)?;
        let stays_inside =
            |made: &Variable| self.lives[made.0].ends && self.lives[made.0].last < end;
        let fits = |inner: &Statement| {
            inner.defines.iter().all(stays_inside) && inner.mentions.iter().all(|it| it.0 != maker)
        };
        (end - at <= 4 * LONG_FUNCTION && statements[at + 1..end].iter().all(fits)).then_some(end)
    }

    fn scoped(&self, statement: &Statement) -> Option<Variable> {
        let made = statement.defines.first().copied();
        made.filter(|made| self.variables[made.0].item.marks.contains(&Mark::Scoped))
    }

    /// The statement's expression, with names for its variables.
    fn named(&self, statement: &mut Statement, has_block: bool) -> Expr {
        let mut expr = std::mem::replace(&mut statement.expr, Expr::Atom(String::new()));
        expr.visit(&mut |inner| {
            if let Expr::Variable(variable, _) = *inner {
                *inner = Expr::atom(&self.names[variable.0]);
            }
        });
        match self.scoped(statement) {
            Some(_) if !has_block => expr.method("forget_lifetime", []),
            _ => expr,
        }
    }

    fn claim(&mut self, variable: Variable, is_used: bool) -> &str {
        let Declared { label, item, .. } = &self.variables[variable.0];
        // Objects of several types often share a label.
        let label =
            label.as_deref().map(|label| match *self.kinds.entry(label).or_insert(item.name) {
                first if first == item.name => label.to_owned(),
                _ => format!("{label} {}", item.name),
            });
        let name = self.locals.claim(label.as_deref(), item.name);
        self.names[variable.0] = if is_used { name } else { format!("_{name}") };
        &self.names[variable.0]
    }

    fn field(&mut self, variable: Variable) -> Expr {
        let (name, ty) = (&self.names[variable.0], &*self.variables[variable.0].ty);
        let field = self.fields.entry((name.clone(), ty));
        Expr::Atom(format!(
            "kept.{}",
            field.or_insert_with(|| self.field_names.claim(Some(name), ty))
        ))
    }

    fn mark_frame(&mut self, frame: u64, depth: usize) {
        if self.has_frames && self.frame.replace(frame) != Some(frame) {
            self.out += if self.out.is_empty() { "" } else { "\n" };
            self.line(&format!("// Frame {frame}"), depth);
        }
    }

    fn statement(&mut self, expr: &Expr, depth: usize) {
        self.line(&layout::statement(expr, STEP * (depth + 1)), depth);
    }

    fn line(&mut self, text: &str, depth: usize) {
        self.out += &format!("{:1$}{text}\n", "", STEP * (depth + 1));
    }
}
