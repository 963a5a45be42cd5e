//! [`Uses`] by name, as `apic uses` shows them.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::{Analysis, Uses};
use crate::diagnostic::closest;
use crate::model::{Api, ClassId, ExprKind, FunctionId, FunctionKind, Node, StmtKind, Switch};

/// A name that no command has.
#[derive(Debug, thiserror::Error)]
#[error("there is no command called {name:?}{}",
        .closest.as_ref().map(|it| format!("; did you mean {it:?}?")).unwrap_or_default())]
pub struct UnknownCommand {
    name: String,
    closest: Option<String>,
}

/// The commands with these qualified names, without repeats. With no names, every command.
pub fn find_commands(api: &Api, names: &[String]) -> Result<Vec<FunctionId>, UnknownCommand> {
    let all: IndexMap<_, _> = api.commands().map(|(id, it)| (api.qualified_name(it), id)).collect();
    if names.is_empty() {
        return Ok(all.into_values().collect());
    }
    let find = |name: &String| {
        let closest = || closest(name, all.keys().map(String::as_str)).map(str::to_owned);
        all.get(name)
            .copied()
            .ok_or_else(|| UnknownCommand { name: name.clone(), closest: closest() })
    };
    Ok(Vec::from_iter(names.iter().map(find).collect::<Result<IndexSet<_>, _>>()?))
}

/// Sorted names of what some code uses.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    pub subroutines: Vec<String>,
    pub externs: Vec<String>,
    /// Declared types only.
    pub types: Vec<String>,
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    /// As `Class.field`.
    pub fields_read: Vec<String>,
    pub fields_written: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct CommandReport {
    pub command: String,
    #[serde(flatten)]
    pub uses: Report,
}

#[derive(Debug, Serialize)]
pub struct SwitchReport {
    /// The command or subroutine that the switch stands in.
    pub function: String,
    pub file: String,
    pub line: u32,
    /// What it switches on, as written.
    pub value: String,
    pub cases: Vec<CaseReport>,
}

#[derive(Debug, Serialize)]
pub struct CaseReport {
    /// The labels that share this body, as written; `default` for the default.
    pub labels: Vec<String>,
    #[serde(flatten)]
    pub uses: Report,
}

fn sorted(names: impl Iterator<Item = impl Into<String>>) -> Vec<String> {
    let mut names: Vec<String> = names.map(Into::into).collect();
    names.sort_unstable();
    names
}

impl Report {
    fn new(api: &Api, uses: &Uses) -> Self {
        let functions = |kind| {
            let all = uses.functions.iter().map(|&id| &api[id]);
            sorted(all.filter(|function| function.kind == kind).map(|function| &function.decl.name))
        };
        let field = |&(class, index): &(ClassId, usize)| {
            format!("{}.{}", api[class].decl.name, api[class].fields[index].decl.name)
        };
        Self {
            subroutines: functions(FunctionKind::Subroutine),
            externs: functions(FunctionKind::Extern),
            types: sorted(uses.types.iter().filter_map(|&ty| api.type_decl(ty)).map(|it| &it.name)),
            reads: sorted(uses.reads.iter().map(|&id| &api[id].decl.name)),
            writes: sorted(uses.writes.iter().map(|&id| &api[id].decl.name)),
            fields_read: sorted(uses.fields_read.iter().map(field)),
            fields_written: sorted(uses.fields_written.iter().map(field)),
        }
    }
}

impl<'a> Analysis<'a> {
    /// What `command` uses.
    pub fn report(&self, command: FunctionId) -> CommandReport {
        let uses = Report::new(self.api, &self.of(command));
        CommandReport { command: self.api.qualified_name(&self.api[command]), uses }
    }

    /// What each case uses, for every switch in `commands` or in a subroutine that they reach.
    pub fn switches(&self, commands: &[FunctionId]) -> Vec<SwitchReport> {
        let roots = Uses { functions: commands.iter().copied().collect(), ..Uses::default() };
        let mut reports = Vec::new();
        for id in self.close(roots).functions {
            Node::Block(&self.api[id].body).walk(&mut |node| match node {
                Node::Stmt(stmt) if let StmtKind::Switch(switch) = &stmt.kind => {
                    reports.push(self.switch(id, switch, Node::Block));
                }
                Node::Expr(expr) if let ExprKind::Switch(switch) = &expr.kind => {
                    reports.push(self.switch(id, switch, Node::Expr));
                }
                _ => {}
            });
        }
        reports
    }

    fn switch<A>(
        &self,
        function: FunctionId,
        switch: &'a Switch<A>,
        node: fn(&'a A) -> Node<'a>,
    ) -> SwitchReport {
        let api = self.api;
        let written =
            |span| api.sources.text(span).split_whitespace().collect::<Vec<_>>().join(" ");
        let labelled = switch
            .cases
            .iter()
            .map(|case| (case.labels.iter().map(|label| written(label.span)).collect(), &case.arm));
        let default = switch.default.iter().map(|arm| (vec!["default".to_owned()], arm));
        let case = |(labels, arm)| CaseReport {
            labels,
            uses: Report::new(api, &self.within(function, node(arm))),
        };
        let location = api.sources.location(switch.value.span);
        SwitchReport {
            function: api.qualified_name(&api[function]),
            file: location.path.display().to_string(),
            line: location.line,
            value: written(switch.value.span),
            cases: labelled.chain(default).map(case).collect(),
        }
    }
}
