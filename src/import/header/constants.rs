//! The values of macros. Clang works each one out, as the initial value of a variable.

use clang::diagnostic::Severity;
use clang::{Entity, EntityKind, EvaluationResult, TypeKind};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{IsChosen, Parser};
use crate::import::Error;
use crate::import::declarations::{Item, Kind, Value};
use crate::import::names::is_name;

/// More macros than any constant is built from.
const MOST_EXPANDED: usize = 4096;

/// The chosen macros that stand for a number or a text.
pub fn macros(
    parser: &Parser<'_>,
    entities: &[Entity<'_>],
    is_chosen: IsChosen<'_>,
) -> Result<Vec<Item>, Error> {
    let definitions = entities.iter().filter(|it| it.get_kind() == EntityKind::MacroDefinition);
    let definitions: IndexMap<_, _> =
        definitions.filter_map(|it| Some((it.get_name()?, *it))).collect();
    let candidates = definitions.iter().filter(|&(name, &entity)| {
        !entity.is_function_like_macro()
            && is_name(name)
            && is_chosen(entity, name)
            && is_contained(name, &definitions)
    });
    let candidates: Vec<_> = candidates.collect();
    let probes = candidates.iter().enumerate().map(|(at, (name, _))| {
        format!(
            "static __auto_type apic_value_{at} = {name};\n\
             static __auto_type apic_address_{at} = (long long)({name});\n\
             static __auto_type apic_size_{at} = sizeof({name});\n"
        )
    });
    // A value that tells the time would make two imports differ.
    let args = ["-ferror-limit=0", "-Wno-everything", "-Wno-fatal-errors", "-Werror=date-time"];
    let unit = parser.parse(&probes.collect::<String>(), &args)?;
    let diagnostics = unit.get_diagnostics();
    let errors = diagnostics.iter().filter(|it| it.get_severity() >= Severity::Error);
    let failed: FxHashSet<_> =
        errors.map(|it| it.get_location().get_expansion_location().line).collect();
    let variables = unit.get_entity().get_children().into_iter().filter_map(|it| {
        let is_probe = it.get_kind() == EntityKind::VarDecl
            && !failed.contains(&it.get_location()?.get_expansion_location().line);
        Some((is_probe.then(|| it.get_name())??, it))
    });
    let variables: FxHashMap<_, _> = variables.collect();
    let items = candidates.iter().enumerate().filter_map(|(at, &(name, &definition))| {
        let probe = |what| variables.get(&format!("apic_{what}_{at}")).copied();
        let is_hex = body(definition).iter().any(|token| token.starts_with("0x"));
        let (variable, size) = (probe("value")?, integer(probe("size")?)?);
        let kind = match variable.evaluate() {
            Some(EvaluationResult::String(text)) => string(text.as_bytes(), size),
            _ if variable.get_type()?.get_canonical_type().get_kind() == TypeKind::Pointer => {
                Kind::Constant(Value::Int { value: integer(probe("address")?)?, is_hex })
            }
            _ => number(variable, is_hex)?,
        };
        Some(Item { is_chosen: true, ..Item::new(name, kind) })
    });
    Ok(items.collect())
}

/// The value of a variable that is a constant number.
pub fn number(variable: Entity<'_>, is_hex: bool) -> Option<Kind> {
    Some(match variable.evaluate()? {
        _ if variable.get_type()?.get_sizeof().ok()? > 8 => {
            Kind::LeftOut("its value has more than 64 bits".to_owned())
        }
        EvaluationResult::Float(value) if value.is_finite() => Kind::Constant(Value::Float(value)),
        EvaluationResult::Float(_) => Kind::LeftOut("its value is not finite".to_owned()),
        _ => Kind::Constant(Value::Int { value: integer(variable)?, is_hex }),
    })
}

pub fn integer(variable: Entity<'_>) -> Option<i128> {
    match variable.evaluate()? {
        EvaluationResult::SignedInteger(value) => Some(value.into()),
        EvaluationResult::UnsignedInteger(value) => Some(value.into()),
        _ => None,
    }
}

/// `size` counts the closing NUL, and tells whether another one has cut `bytes` short.
fn string(bytes: &[u8], size: i128) -> Kind {
    let is_plain = |text: &&str| {
        let has_both_quotes = text.contains('"') && text.contains('`');
        size == text.len() as i128 + 1 && !has_both_quotes && !text.contains(char::is_control)
    };
    match str::from_utf8(bytes).ok().filter(is_plain) {
        Some(text) => Kind::Constant(Value::Text(text.to_owned())),
        None => Kind::LeftOut("its text needs escapes".to_owned()),
    }
}

/// The tokens after a macro's name.
fn body(definition: Entity<'_>) -> Vec<String> {
    let tokens = definition.get_range().map(|range| range.tokenize()).unwrap_or_default();
    tokens.iter().skip(1).map(|token| token.get_spelling()).collect()
}

/// Whether a macro, with all that it uses, has nothing that would derail the lines after its probe.
fn is_contained(name: &str, definitions: &IndexMap<String, Entity<'_>>) -> bool {
    let (mut pending, mut seen) = (vec![name.to_owned()], FxHashSet::default());
    while let Some(name) = pending.pop() {
        let Some(&definition) = definitions.get(&name).filter(|_| seen.insert(name)) else {
            continue;
        };
        let tokens = body(definition);
        let count = |sign: &str| tokens.iter().filter(|token| *token == sign).count();
        let is_balanced = count("(") == count(")") && count("[") == count("]");
        let has_statement = ["{", "}", ";", "_Pragma"].iter().any(|sign| count(sign) > 0);
        if !is_balanced || has_statement || seen.len() > MOST_EXPANDED {
            return false;
        }
        pending.extend(tokens);
    }
    true
}
