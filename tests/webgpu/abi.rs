//! The description against the wheel's headers and library.

use std::collections::BTreeSet;
use std::fmt::Write;

use apic::model::{Api, Builtin, Known, Param, Type, TypeId};

use crate::wheel::{ROOT, shell};

fn description() -> Api {
    apic::load(format!("{ROOT}/apis/webgpu/webgpu.api"), &Default::default()).unwrap().api
}

/// A type in C, through the headers' own names.
fn spell(api: &Api, ty: TypeId) -> String {
    match api[ty] {
        Type::Pointer { to, is_const } => {
            format!("{}{} *", spell(api, to), if is_const { " const" } else { "" })
        }
        Type::Builtin(Builtin::Size) => "size_t".into(),
        Type::Builtin(Builtin::F32) => "float".into(),
        Type::Builtin(Builtin::F64) => "double".into(),
        Type::Builtin(it) if let Some(bits) = it.integer_bits() => {
            format!("{}int{bits}_t", if it.is_unsigned() { "u" } else { "" })
        }
        _ => api.types.name(ty).replace("WGPUStringLength", "size_t"),
    }
}

fn function(api: &Api, params: &[Param], result: TypeId) -> String {
    let params: Vec<_> = params.iter().map(|param| spell(api, param.ty)).collect();
    format!(
        "{} (*)({})",
        spell(api, result),
        if params.is_empty() { "void".into() } else { params.join(", ") }
    )
}

#[test]
fn a_c_compiler_agrees_with_every_layout_value_and_signature() {
    let (api, mut c) = (
        description(),
        "#include \"wgpu.h\"\n#define SAME(a, b) __builtin_types_compatible_p(a, b)\n".to_owned(),
    );
    let mut checks = Vec::new();
    for class in api.classes.values().filter(|class| class.decl.name.starts_with("WGPU")) {
        let name = &class.decl.name;
        let fields: String = class
            .fields
            .iter()
            .map(|it| format!("{} {};", spell(&api, it.ty), it.decl.name))
            .collect();
        writeln!(c, "struct Described{name} {{ {fields} }};").unwrap();
        checks.push(format!("sizeof({name}) == sizeof(struct Described{name})"));
        for field in &class.fields {
            let (ty, field) = (spell(&api, field.ty), &field.decl.name);
            checks.push(format!(
                "offsetof({name}, {field}) == offsetof(struct Described{name}, {field})"
            ));
            if (name.as_str(), field.as_str()) != ("WGPUNativeDisplayHandle", "data") {
                checks.push(format!("SAME(__typeof__((({name} *)0)->{field}), {ty})"));
            }
        }
    }
    // The layouts that apic worked out, from the rows `Type(SIZE, Struct { name: "NAME", members: ...`.
    let tables = include_str!(concat!(env!("OUT_DIR"), "/interposer/src/shared/tables.rs"));
    let rows = tables.split("pub static KINDS").next().unwrap().split("Type(");
    let structs: Vec<_> = rows.filter_map(|row| row.split_once(", Struct { name: \"")).collect();
    assert!(structs.len() > 100);
    for (size, row) in structs {
        let name = row.split('"').next().unwrap();
        checks.push(format!("sizeof({name}) == {size}"));
        for member in row.split("Member::new(\"").skip(1) {
            let parts: Vec<_> = member.split(['"', ',']).collect();
            checks.push(format!("offsetof({name}, {}) == {}", parts[0], parts[2]));
        }
    }
    for it in api.enums.values().filter(|it| it.decl.name.starts_with("WGPU")) {
        checks.push(format!("sizeof({}) * 8 == {}", it.decl.name, it.base.integer_bits().unwrap()));
        checks.extend(
            it.entries.iter().map(|entry| format!("{} == {}ull", entry.decl.name, entry.value)),
        );
    }
    checks.extend(api.labels.values().map(|it| format!("{} == {}ull", it.decl.name, it.value)));
    for it in api.callbacks.values() {
        checks.push(format!("SAME({}, {})", it.decl.name, function(&api, &it.params, it.result)));
    }
    for (_, it) in api.commands().filter(|(_, it)| !it.decl.annotations.has(Known::Synthetic)) {
        checks.push(format!(
            "SAME(__typeof__(&{}), {})",
            it.decl.name,
            function(&api, &it.params, it.result)
        ));
    }
    // Flags are `static const`, which C does not let a static assertion read.
    c += "#include <stdio.h>\nint main(void) {\n";
    checks.iter().for_each(|check| writeln!(c, "if (!({check})) puts({check:?});").unwrap());
    let shell = shell();
    std::fs::write(shell.path("check.c"), c + "puts(\"done\"); }").unwrap();
    assert_eq!(shell.run("cc -I\"$RESOURCES\" check.c -o check; ./check"), "done\n");
}

#[test]
fn the_headers_hold_nothing_that_is_not_described() {
    let api = description();
    let types = api.types.iter().filter_map(|(ty, _)| api.type_decl(ty));
    let entries = api.enums.values().flat_map(|it| &it.entries).map(|entry| &entry.decl);
    let described: BTreeSet<_> = types.chain(entries).map(|decl| decl.name.as_str()).collect();
    let headers = shell().run("cc -E -P \"$RESOURCES/wgpu.h\"");
    let words = headers.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_scaffolding = |word: &str| {
        word == "WGPUFlags"
            || word.starts_with("WGPUProc")
            || word.ends_with("Impl")
            || word.ends_with("_Force32")
    };
    let missing: BTreeSet<_> = words
        .filter(|word| {
            word.starts_with("WGPU") && !is_scaffolding(word) && !described.contains(word)
        })
        .collect();
    assert_eq!(missing, BTreeSet::new());
}

#[test]
fn the_interposer_exports_what_the_library_does() {
    let shell = shell();
    let list = "env LC_ALL=C nm -D --defined-only --format=just-symbols";
    let real = shell.run(&format!("{list} \"$LIBRARY\" | grep ^wgpu"));
    let ours = shell
        .try_run(&format!("webgpu-trace record -o t.trace -- sh -c '{list} $LD_PRELOAD'"))
        .stdout;
    assert_eq!(real.lines().count(), 228);
    assert_eq!(ours, format!("_Exit\n_exit\ndlerror\ndlopen\ndlsym\npthread_create\n{real}"));
}
