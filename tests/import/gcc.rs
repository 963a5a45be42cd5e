//! Asks the C compiler about every size, offset and value of an imported description.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;

use apic::interface::layout::Layouts;
use apic::model::{Api, ClassId, Constant, Type};

use crate::shell::Shell;

const PRELUDE: &str = r#"
int puts(const char *);
#define APIC_CHECK(test) if (!(test)) puts(#test);
#define APIC_BITS(type, field, first, width) { \
  union { type value; unsigned char bytes[sizeof(type)]; } u = {.bytes = {0}}; \
  u.value.field = -1; \
  for (unsigned bit = 0; bit < 8 * sizeof u.bytes; bit++) \
    APIC_CHECK((u.bytes[bit / 8] >> bit % 8 & 1) == (bit >= first && bit < first + width)) \
}
"#;

struct Program<'a> {
    api: &'a Api,
    layouts: Layouts,
    /// The names in the preprocessed headers.
    words: BTreeSet<&'a str>,
    checks: Vec<String>,
}

/// Fails on any difference. Returns how many facts were compared.
pub fn agrees(shell: &Shell, description: &str, headers: &[&str], flags: &str) -> usize {
    let api = &apic::load(shell.path(description), &Default::default()).unwrap().api;
    let mut text: String = headers.iter().map(|it| format!("#include \"{it}\"\n")).collect();
    fs::write(shell.path("probe.c"), &text).unwrap();
    let expanded = shell.run(&format!("gcc {flags} -E -P probe.c"));
    let expanded = expanded.replace('{', " _ ");
    let words = expanded.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let tags = words.windows(2).filter(|pair| ["struct", "union", "enum"].contains(&pair[0]));
    let tags: Vec<_> = tags.collect();
    let spelled = |name: &str| match tags.iter().find(|pair| pair[1] == name) {
        Some(pair) => pair.join(" "),
        None => name.to_owned(),
    };
    let (layouts, words) = (Layouts::new(api), words.iter().copied().collect());
    let mut program = Program { api, layouts, words, checks: Vec::new() };

    let types = api.types.iter().filter_map(|(ty, _)| Some((api.type_decl(ty)?, ty)));
    for (decl, ty) in types.chain(api.aliases.values().map(|it| (&it.decl, it.target))) {
        // The name of an opaque struct stands for a pointer, and has no size in C.
        let is_number = api.scalar(ty).is_some_and(|it| it.is_number());
        let has_size = is_number || matches!(api.shape(ty), Type::Class(_) | Type::Array { .. });
        if has_size && program.words.contains(decl.name.as_str()) {
            let (name, size) = (spelled(&decl.name), program.layouts.of(ty).unwrap().size);
            program.check(format!("sizeof({name}) == {size}"));
            if let Type::Class(id) = api[ty] {
                program.fields(&name, id, "", 0);
            }
        }
    }
    let entries = api.enums.values().flat_map(|it| &it.entries);
    let defines = api.defines.values().map(|it| (&it.decl, api.constant(&it.value).unwrap()));
    for (decl, value) in entries.map(|it| (&it.decl, Constant::Int(it.value))).chain(defines) {
        let name = &decl.name;
        program.check(match value {
            Constant::Int(value) => {
                let sign = format!("__builtin_classify_type({name}) == 5 || (({name}) < 0)");
                let bits = format!("(unsigned long long)({name}) == {}ull", value as u64);
                format!("{bits} && ({sign} == {})", u8::from(value < 0))
            }
            Constant::Float(value) => format!("({name}) == (__typeof__({name})){value:?}"),
            Constant::String(value) => format!("!__builtin_strcmp({name}, {value:?})"),
            Constant::Bool(_) => panic!("C has no such constant"),
        });
    }
    write!(text, "{PRELUDE}int main(void) {{\n{}\n}}\n", program.checks.join("\n")).unwrap();
    fs::write(shell.path("probe.c"), text).unwrap();
    assert_eq!(shell.run(&format!("gcc -w {flags} probe.c -o probe; ./probe")), "");
    program.checks.len()
}

impl Program<'_> {
    fn check(&mut self, test: String) {
        self.checks.push(format!("APIC_CHECK({test})"));
    }

    /// The fields of the class that lies `start` bytes into `owner`, and is reached by `path`.
    fn fields(&mut self, owner: &str, id: ClassId, path: &str, start: u32) {
        let (api, (positions, _)) = (self.api, self.layouts.of_class(self.api, id).unwrap());
        for (field, position) in api[id].fields.iter().zip(positions) {
            let (own, offset) = (field.decl.name.as_str(), start + position.offset);
            // A name that is reserved in descriptions has gained a `_`.
            let name =
                [own, own.trim_end_matches('_')].into_iter().find(|it| self.words.contains(it));
            let name = name.map(|name| format!("{path}{name}"));
            match (&name, position.bits) {
                (Some(name), Some((low, width))) => {
                    let first = 8 * offset + low;
                    self.checks.push(format!("APIC_BITS({owner}, {name}, {first}, {width})"));
                }
                (Some(name), None) => {
                    self.check(format!("__builtin_offsetof({owner}, {name}) == {offset}"));
                    if let size @ 1.. = self.layouts.of(field.ty).unwrap().size {
                        self.check(format!("sizeof((({owner} *)0)->{name}) == {size}"));
                    }
                }
                (None, _) => assert!(own.starts_with("unnamed"), "{owner} has no {own}"),
            }
            if let Type::Class(inner) = api[field.ty]
                && !self.words.contains(api[inner].decl.name.as_str())
            {
                self.fields(owner, inner, &name.map_or(path.to_owned(), |it| it + "."), offset);
            }
        }
    }
}
