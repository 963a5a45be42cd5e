//! The functions that the interposer exports, with the Rust types that C passes.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::plain::Plain;
use crate::generate::Error;
use crate::interface::TypeFacts;
use crate::interface::layout::Layouts;
use crate::interface::tables::{self, Tables};
use crate::limits::C_PARAMETERS;
use crate::lower::{Symbols, scalar_name};
use crate::model::{Api, Builtin, ClassId, Decl, FunctionId, Param, Type, TypeId};
use crate::rust::names::{Case, Names};

/// What the interposer exports for its own use.
const RESERVED: &str = "dlopen dlmopen dlsym dlvsym dlerror pthread_create _exit _Exit execl \
    execle execlp execv execve execveat execvp execvpe fexecve popen posix_spawn posix_spawnp \
    system";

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
    plain: Option<Plain>,
}

/// Rust types.
#[derive(Serialize)]
struct Signature {
    params: Vec<String>,
    result: String,
}

/// A struct or a union that some function takes or returns by value.
#[derive(Serialize)]
struct Passed {
    name: String,
    is_union: bool,
    fields: Vec<String>,
}

impl Abi {
    pub fn new(api: &Api, symbols: &Symbols, tables: &Tables) -> Result<Self, Error> {
        let mut speller =
            Speller { api, symbols, layouts: Layouts::new(api), passed: IndexMap::new() };
        let (mut exports, mut exported) = (Vec::new(), FxHashSet::from_iter(RESERVED.split(' ')));
        for command in &tables.commands {
            if let Some(id) = command.function.filter(|_| !exported.insert(&command.symbol)) {
                let message = format!("the interposer already exports a `{}`", command.symbol);
                return Err(Error::unsupported(api, api[id].decl.name_span, message));
            }
            let export = |id| speller.export(id, tables, command);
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

struct Speller<'a> {
    api: &'a Api,
    symbols: &'a Symbols,
    layouts: Layouts,
    passed: IndexMap<TypeId, Passed>,
}

impl Speller<'_> {
    fn export(
        &mut self,
        id: FunctionId,
        tables: &Tables,
        row: &tables::Command,
    ) -> Result<Export, Error> {
        let command = &self.api[id];
        let mut names = Names::reserving(["arguments", "item", "objects", "out"]);
        let names = command.params.iter().map(|it| names.claim(Case::Snake, &it.decl.name));
        let names: Vec<_> = names.collect();
        Ok(Export {
            name: self.symbols.function(id).to_owned(),
            signature: self.signature(&command.decl, &command.params, command.result)?,
            plain: Plain::new(tables, row, &names),
            names,
        })
    }

    fn signature(
        &mut self,
        decl: &Decl,
        params: &[Param],
        result: TypeId,
    ) -> Result<Signature, Error> {
        if params.len() > C_PARAMETERS {
            let message = format!("a C function may have at most {C_PARAMETERS} parameters");
            return Err(Error::unsupported(self.api, decl.name_span, message));
        }
        let params = params.iter().map(|param| self.spell(param.ty)).collect();
        Ok(Signature { params, result: self.spell(result) })
    }

    /// Rust has no bit-fields, so bytes stand in for them.
    fn fields(&mut self, id: ClassId) -> Vec<String> {
        let (api, mut fields, mut end) = (self.api, Vec::new(), 0);
        let positions = self.layouts.of_class(api, id).unwrap_or_default().0;
        let is_union = TypeFacts::of(api, api[id].ty).is_union;
        for (field, position) in api[id].fields.iter().zip(positions) {
            let (spelling, offset) = (self.spell(field.ty), position.offset);
            let Some((shift, width)) = position.bits.filter(|_| !is_union) else {
                end = offset + self.layouts.of(field.ty).map_or(0, |layout| layout.size);
                fields.push(spelling);
                continue;
            };
            // An empty array aligns the whole struct, and what follows it.
            fields.insert(if offset >= end { fields.len() } else { 0 }, format!("[{spelling}; 0]"));
            let (start, last) = (end.max(offset), offset + (shift + width).div_ceil(8));
            fields.push(format!("[u8; {}]", last - start));
            end = last;
        }
        fields
    }

    /// The Rust type that C passes like `ty`, which has a layout.
    fn spell(&mut self, ty: TypeId) -> String {
        let (api, ty) = (self.api, self.api.underlying(ty));
        match (api[ty], api.scalar(ty)) {
            (Type::Class(id), _) => {
                let name = self.symbols.declared(ty).to_owned();
                if !self.passed.contains_key(&ty) {
                    let fields = self.fields(id);
                    let is_union = TypeFacts::of(api, ty).is_union && !fields.is_empty();
                    self.passed.insert(ty, Passed { name: name.clone(), is_union, fields });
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
