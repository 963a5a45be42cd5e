//! Spelling a recorded call as a call to the library.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::{Access, Arguments, Expr, Item, Mark, Program, Spelling, Typed, Variable};
use crate::export::Project;
use crate::schema::Role;
use crate::{Names, Value};

/// Lets glue spell a value of the named type. If it gives `None`, the [`Spelling`] is followed.
pub type Idiom = fn(&mut Writer, &str, Typed) -> Result<Option<Expr>>;

/// Adds calls to a program.
pub struct Writer<'p> {
    pub program: Program,
    pub project: &'p mut Project,
    pub spelling: &'static Spelling,
    /// Whether to keep what switches off the library's checks.
    pub trusts: bool,
    /// The cargo features of the library that the program needs.
    pub features: BTreeSet<&'static str>,
    pub(super) idiom: Idiom,
    /// What the object that the current call makes is named after.
    pub label: Option<Rc<str>>,
    /// What the current call's files are named after.
    pub(super) subject: Rc<str>,
}

impl<'p> Writer<'p> {
    pub fn new(project: &'p mut Project, spelling: &'static Spelling, idiom: Idiom) -> Self {
        Self {
            program: Default::default(),
            project,
            spelling,
            trusts: false,
            features: Default::default(),
            idiom,
            label: None,
            subject: Default::default(),
        }
    }

    /// Moves on to a call. Fails if it cannot be exported.
    pub fn begin(&mut self, args: &Arguments, names: &mut Names) -> Result<()> {
        let command = args.call.definition();
        let marks = self.item(&command.name)?.marks;
        if marks.contains(&Mark::Absent) && !marks.contains(&Mark::Inert) {
            return Err(self.absent(&command.name));
        }
        ensure!(
            self.trusts || !marks.contains(&Mark::Trusted),
            "it switches off the library's checks; pass --trust if you trust the trace"
        );
        let made = command.result.as_ref().map(|_| args.get("result")?.number()).transpose()?;
        self.label = made.map(|id| names.label(id)).transpose()?.flatten();
        let mut given = None;
        for (field, typed) in args.all() {
            typed.value.walk(args.call.schema(), field.ty, &mut |_, value| {
                if let (None, Value::Handle(id)) = (&given, value) {
                    given = self.program.label(*id);
                }
            });
        }
        let subject =
            self.label.clone().or(given).or_else(|| self.program.label(args.call.receiver));
        self.subject =
            subject.unwrap_or_else(|| self.item(&command.name).map_or("", |it| it.native).into());
        self.program.frame = args.call.frame;
        Ok(())
    }

    /// Adds the statement for a call that needs no glue.
    pub fn regular(&mut self, args: &Arguments) -> Result<()> {
        let command = args.call.definition();
        match self.item(&command.name)?.marks {
            _ if command.is(Role::Drop) => self.program.release(args.call.receiver),
            marks if marks.contains(&Mark::Inert) => {}
            marks if marks.iter().any(|mark| matches!(mark, Mark::Glue(_))) => {
                bail!("it is marked `@glue`, and the glue for export does not know it");
            }
            _ => {
                let expr = self.invocation(args)?;
                self.statement(args, expr)?;
            }
        }
        Ok(())
    }

    /// Adds `expr`, which gives the call's result if it has one.
    pub fn statement(&mut self, args: &Arguments, expr: Expr) -> Result<()> {
        let made =
            args.call.definition().result.as_ref().map(|_| self.declare(args)).transpose()?;
        self.program.define(made.as_slice(), expr);
        Ok(())
    }

    /// A variable for the call's result.
    pub fn declare(&mut self, args: &Arguments) -> Result<Variable> {
        let result = args.get("result")?;
        let item = self.item(result.definition().name().unwrap_or_default())?;
        // A `FileLock` without a label, made by the `File` `log`, is `log_lock`.
        let inherited = || {
            let receiver =
                args.call.schema()[args.call.definition().receiver.as_ref()?.ty].name()?;
            let rest = item.name.strip_prefix(receiver)?;
            Some(format!("{} {rest}", self.program.label(args.call.receiver)?).into())
        };
        let label = self.label.clone().or_else(inherited);
        Ok(self.program.declare(Some(result.number()?), label, item))
    }

    /// `receiver.method(arguments)`.
    pub fn invocation(&mut self, args: &Arguments) -> Result<Expr> {
        let command = args.call.definition();
        let item = self.item(&command.name)?;
        let params = || args.all().take(command.params.len());
        let is_part = |name: &str| item.of(name).contains(&Mark::Part);
        let parts = params().filter(|(field, _)| is_part(&field.name));
        let parts = parts.map(|(_, part)| match *part.items().next().unwrap_or(part).value {
            Value::Uint(number) => Some(number),
            _ => None,
        });
        let parts: Vec<_> = parts.collect();
        let mut arguments = Vec::new();
        for (field, typed) in params().filter(|(field, _)| !is_part(&field.name)) {
            let marks = item.of(&field.name);
            arguments.push(match (&parts[..], typed.value) {
                (&[Some(len)], &Value::Uint(start)) if marks.contains(&Mark::Range) => {
                    Expr::Atom(format!("{start}..{}", start.saturating_add(len)))
                }
                (_, Value::Optional(None)) => Expr::atom("None"),
                (&[Some(start), len], _) if marks.contains(&Mark::Slice) => {
                    let id = typed.items().next().unwrap_or(typed).number()?;
                    let end = len.map(|len| start.saturating_add(len).to_string());
                    let start = Some(start).filter(|&start| start > 0).map(|it| it.to_string());
                    let range = [start, end].map(Option::unwrap_or_default).join("..");
                    self.program.object(id, Access::Shares)?.method("slice", [Expr::Atom(range)])
                }
                _ => self.value(typed, marks)?,
            });
        }
        let access = match item.marks {
            marks if marks.contains(&Mark::Moves) => Access::Moves,
            marks if marks.contains(&Mark::Mutates) => Access::Mutates,
            _ => Access::Shares,
        };
        let expr = self.program.object(args.call.receiver, access)?.method(item.native, arguments);
        Ok(if item.marks.contains(&Mark::Unsafe) { Expr::Unsafe(expr.into()) } else { expr })
    }

    /// One parameter of a call, as the library takes it.
    pub fn argument(&mut self, args: &Arguments, name: &str) -> Result<Expr> {
        self.value(args.get(name)?, self.item(&args.call.definition().name)?.of(name))
    }

    /// The type or command with this name.
    pub fn item(&self, name: &str) -> Result<&'static Item> {
        self.spelling.item(name).with_context(|| self.absent(name))
    }

    /// The error for something that this version of the library lacks.
    pub fn absent(&self, what: &str) -> anyhow::Error {
        let Spelling { library, major, .. } = self.spelling;
        anyhow!("{library} {major} does not have {what}; export for the version that recorded it")
    }
}
