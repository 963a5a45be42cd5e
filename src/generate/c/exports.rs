//! The functions that the interposer exports, with the Rust types that C passes.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::analyze::uses::type_parts;
use crate::generate::Error;
use crate::interface::tables::{self, Shape, Tables};
use crate::lower::{Symbols, scalar_name};
use crate::model::{Api, Builtin, Decl, FunctionId, Param, Type, TypeId};
use crate::rust::names::{Case, Names};

/// The longest list of arguments that `apic_record::c` has a type for.
const MAX_PARAMS: usize = 24;

/// What the interposer exports for its own use.
const RESERVED: [&str; 6] = ["dlopen", "dlsym", "dlerror", "pthread_create", "_exit", "_Exit"];

/// All that depends on the calling convention.
#[derive(Serialize)]
pub(super) struct Abi {
    /// By command, if the library has it.
    exports: Vec<Option<Export>>,
    callbacks: Vec<Signature>,
    passed: Vec<Passed>,
}

#[derive(Serialize)]
struct Export {
    name: String,
    /// Those of the parameters.
    names: Vec<String>,
    signature: Signature,
    /// Whether generated code writes its arguments. Such calls are too common for tables.
    is_plain: bool,
}

/// Rust types.
#[derive(Serialize)]
struct Signature {
    params: Vec<String>,
    result: String,
}

/// A struct that some function takes or returns by value.
#[derive(Serialize)]
struct Passed {
    name: String,
    fields: Vec<String>,
}

impl Abi {
    pub fn new(api: &Api, symbols: &Symbols, tables: &Tables) -> Result<Self, Error> {
        let mut speller = Speller { api, symbols, passed: IndexMap::new() };
        let (mut exports, mut exported) = (Vec::new(), FxHashSet::from_iter(RESERVED));
        for command in &tables.commands {
            if let Some(id) = command.function.filter(|_| !exported.insert(&command.symbol)) {
                let message = format!("the interposer already exports a `{}`", command.symbol);
                return Err(Error::unsupported(api, api[id].decl.name_span, message));
            }
            let export = |id| speller.export(id, is_plain(tables, command));
            exports.push(command.function.map(export).transpose()?);
        }
        let callbacks = tables.callbacks.iter().map(|row| {
            let callback = &api[row.id];
            speller.signature(&callback.decl, &callback.params, callback.result)
        });
        let callbacks = callbacks.collect::<Result<_, _>>()?;
        Ok(Self { exports, callbacks, passed: speller.passed.into_values().collect() })
    }
}

fn is_plain(tables: &Tables, command: &tables::Command) -> bool {
    use Shape::{Bool, Char, Enum, Float, Handle, Signed, Unsigned};
    let is_simple = |param: &tables::Member| {
        let shape = &tables.types[param.ty].shape;
        matches!(shape, Bool | Char | Unsigned | Signed | Float | Enum { .. } | Handle { .. })
    };
    command.is_plain() && command.params.iter().all(|param| !param.is_inert && is_simple(param))
}

struct Speller<'a> {
    api: &'a Api,
    symbols: &'a Symbols,
    passed: IndexMap<TypeId, Passed>,
}

impl Speller<'_> {
    fn export(&mut self, id: FunctionId, is_plain: bool) -> Result<Export, Error> {
        let command = &self.api[id];
        let mut names = Names::reserving(["arguments", "objects", "out"]);
        let names = command.params.iter().map(|it| names.claim(Case::Snake, &it.decl.name));
        Ok(Export {
            name: self.symbols.function(id).to_owned(),
            names: names.collect(),
            signature: self.signature(&command.decl, &command.params, command.result)?,
            is_plain,
        })
    }

    fn signature(
        &mut self,
        decl: &Decl,
        params: &[Param],
        result: TypeId,
    ) -> Result<Signature, Error> {
        if params.len() > MAX_PARAMS {
            let message = format!("a C function may have at most {MAX_PARAMS} parameters");
            return Err(Error::unsupported(self.api, decl.name_span, message));
        }
        let params = params.iter().map(|param| self.spell(param.ty)).collect();
        Ok(Signature { params, result: self.spell(result) })
    }

    /// The Rust type that C passes like `ty`, which has a layout.
    fn spell(&mut self, ty: TypeId) -> String {
        let (api, ty) = (self.api, self.api.underlying(ty));
        match (api[ty], api.scalar(ty)) {
            (Type::Class(_), _) => {
                let name = self.symbols.declared(ty).to_owned();
                if !self.passed.contains_key(&ty) {
                    let fields = type_parts(api, ty).into_iter().map(|it| self.spell(it)).collect();
                    self.passed.insert(ty, Passed { name: name.clone(), fields });
                }
                format!("passed::{name}")
            }
            (Type::Array { element, len }, _) => format!("[{}; {len}]", self.spell(element)),
            // A `bool` from C need not be 0 or 1.
            (_, Some(Builtin::Bool)) => "u8".to_owned(),
            // The callee may rely on the caller to extend its sign, which depends on the platform.
            (_, Some(Builtin::Char)) => "::std::ffi::c_char".to_owned(),
            (_, Some(builtin)) => scalar_name(builtin).to_owned(),
            _ => "usize".to_owned(),
        }
    }
}
