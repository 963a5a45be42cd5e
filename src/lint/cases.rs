//! Switch expressions that have no arm for an entry or a variant.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Lint;
use super::narrowing::{Facts, constant};
use super::values::Values;
use crate::diagnostic::Diagnostic;
use crate::model::{Api, Expr, Switch, Type, TypeId};

/// How many of the missing entries a message names.
const MAX_NAMED: usize = 4;

/// For each type that was switched over, its distinct values in order, each with a name.
#[derive(Default)]
pub struct Cases<'a>(FxHashMap<TypeId, Vec<(i128, &'a str)>>);

impl<'a> Cases<'a> {
    /// `facts` are those that hold if no arm is chosen.
    pub fn missing(
        &mut self,
        api: &'a Api,
        switch: &Switch<Expr>,
        facts: &Facts,
    ) -> Option<Diagnostic> {
        let members =
            self.0.entry(switch.value.ty).or_insert_with(|| members(api, switch.value.ty));
        let covered: FxHashSet<_> =
            switch.labels().map(|it| constant(api, it)).collect::<Option<_>>()?;
        let possible =
            facts.values(api, &switch.value).unwrap_or(Values::from(0..=members.len() as i128));

        // A switch costs no more than its labels, however many entries the enum has.
        let from = |value| members.partition_point(|member| member.0 < value);
        let runs =
            possible.ranges().iter().map(|&(first, last)| &members[from(first)..from(last + 1)]);
        let is_counted =
            |&&value: &&i128| possible.contains(value) && from(value) < from(value + 1);
        let count =
            runs.clone().map(<[_]>::len).sum::<usize>() - covered.iter().filter(is_counted).count();
        let missing = runs.flatten().filter(|member| !covered.contains(&member.0));
        let named: Vec<_> = missing.take(MAX_NAMED).map(|member| member.1).collect();
        let more = match count - named.len() {
            _ if named.is_empty() => return None,
            0 => String::new(),
            others => format!(" and {others} more"),
        };
        let message = format!("this switch has no case for `{}`{more}", named.join("`, `"));
        let finding = Lint::MissingCase.at(switch.value.span, message);
        Some(
            finding
                .primary("a value without a case ends the command with an error")
                .help("add the cases, or a `default`"),
        )
    }
}

fn members(api: &Api, ty: TypeId) -> Vec<(i128, &str)> {
    let mut members: Vec<_> = match api.shape(ty) {
        Type::Enum(id) if !api[id].is_bitfield => {
            api[id].entries.iter().map(|it| (it.value, &*it.decl.name)).collect()
        }
        Type::Union(id) => (0..).zip(api[id].variants.iter().map(|it| &*it.decl.name)).collect(),
        _ => Vec::new(),
    };
    members.sort_by_key(|member| member.0);
    members.dedup_by_key(|member| member.0);
    members
}
