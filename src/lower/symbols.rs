//! The Rust name of everything that a description declares.

use rustc_hash::FxHashMap;

use crate::model::{Api, Decl, FunctionId, FunctionKind, GlobalId, LabelId, Type, TypeId};
use crate::rust::names::{Case, Names};

/// What generated code mentions without a path, and so no declared type may be called.
const TYPES: [&str; 13] = [
    "State", "Externs", "Option", "Some", "None", "Ok", "Err", "Result", "FnOnce", "Default",
    "Vec", "Decoder", "From",
];

/// The methods that the generator gives `State`, and those of its traits.
const METHODS: [&str; 7] = ["new", "apply", "to_json", "default", "zero", "clone", "eq"];

/// Names are drawn for the whole description, so that leaving a part out renames nothing.
pub struct Symbols {
    types: FxHashMap<TypeId, String>,
    /// The fields, entries or variants of each declared type.
    members: FxHashMap<TypeId, Vec<String>>,
    /// For each variant of a union, its accessors for reading and for changing.
    accessors: FxHashMap<TypeId, Vec<[String; 2]>>,
    globals: Vec<String>,
    labels: Vec<String>,
    functions: Vec<String>,
    first_halves: FxHashMap<FunctionId, String>,
}

fn claim_all<'a>(
    names: &mut Names,
    case: Case,
    decls: impl Iterator<Item = &'a Decl>,
) -> Vec<String> {
    decls.map(|decl| names.claim(case, &decl.name)).collect()
}

impl Symbols {
    pub fn new(api: &Api) -> Self {
        let mut items = Names::reserving(TYPES);
        let (mut types, mut members, mut accessors) =
            <(FxHashMap<_, _>, FxHashMap<_, _>, FxHashMap<_, _>)>::default();
        for (id, ty) in api.types.iter() {
            let Some(decl) = api.type_decl(id) else { continue };
            types.insert(id, items.claim(Case::Pascal, &decl.name));
            let names = &mut Names::default();
            let claimed = match ty {
                Type::Enum(id) => {
                    claim_all(names, Case::Shouty, api[id].entries.iter().map(|e| &e.decl))
                }
                Type::Class(id) => {
                    claim_all(names, Case::Snake, api[id].fields.iter().map(|f| &f.decl))
                }
                Type::Union(union) => {
                    let variants = api[union].variants.iter().map(|variant| &variant.decl);
                    let pair = |decl: &Decl| {
                        ["", "_mut"]
                            .map(|end| names.claim(Case::Snake, &format!("as_{}{end}", decl.name)))
                    };
                    accessors.insert(id, variants.clone().map(pair).collect());
                    claim_all(names, Case::Pascal, variants)
                }
                _ => continue,
            };
            members.insert(id, claimed);
        }
        // A constant shares its namespace with the constructors of tuple structs.
        let labels = claim_all(&mut items, Case::Shouty, api.labels.values().map(|l| &l.decl));
        let globals = api.globals.values().map(|global| &global.decl);
        let globals = claim_all(&mut Names::default(), Case::Snake, globals);

        // Commands choose first, since they are what users call.
        let (mut methods, mut externs) = (Names::reserving(METHODS), Names::default());
        let mut functions = vec![String::new(); api.functions.len()];
        for kind in [FunctionKind::Command, FunctionKind::Subroutine, FunctionKind::Extern] {
            let names = if kind == FunctionKind::Extern { &mut externs } else { &mut methods };
            for (id, function) in api.functions.iter().filter(|(_, f)| f.kind == kind) {
                functions[id.index()] = names.claim(Case::Snake, &api.qualified_name(function));
            }
        }
        let first_half = |id: FunctionId| format!("{}_before", functions[id.index()]);
        let first_halves = api
            .commands()
            .map(|(id, _)| (id, methods.claim(Case::Snake, &first_half(id))))
            .collect();
        Self { types, members, accessors, globals, labels, functions, first_halves }
    }

    /// The name of a declared type.
    pub fn declared(&self, ty: TypeId) -> &str {
        &self.types[&ty]
    }

    /// A class's field, an enum's entry or a union's variant.
    pub fn member(&self, owner: TypeId, index: usize) -> &str {
        &self.members[&owner][index]
    }

    /// The methods that read and that change a variant's payload.
    pub fn accessors(&self, union: TypeId, index: usize) -> &[String; 2] {
        &self.accessors[&union][index]
    }

    /// A field of `State`.
    pub fn global(&self, id: GlobalId) -> &str {
        &self.globals[id.index()]
    }

    pub fn label(&self, id: LabelId) -> &str {
        &self.labels[id.index()]
    }

    /// A method of `State`, or for an extern one of `Externs`.
    pub fn function(&self, id: FunctionId) -> &str {
        &self.functions[id.index()]
    }

    /// The method that runs a command up to its fence.
    pub fn first_half(&self, command: FunctionId) -> &str {
        &self.first_halves[&command]
    }
}
