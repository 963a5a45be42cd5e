//! The functions that the interposer exports, with the Rust types that C passes.

use indexmap::IndexMap;
use serde::Serialize;

use super::commands::receiver;
use super::layout::{Passed, abi_type};
use super::types::Types;
use crate::generate::Error;
use crate::generate::names::{Case, Names};
use crate::generate::schema::handle_name;
use crate::generate::text::string_literal;
use crate::lower::{Symbols, scalar_name};
use crate::model::{Api, Builtin, Decl, Function, FunctionId, Param, Type, TypeId};

/// The longest list of arguments that `apic_record::c` has a type for.
const MAX_PARAMS: usize = 24;

#[derive(Serialize)]
pub(super) struct Export {
    index: usize,
    symbol: String,
    name: String,
    /// Names and types.
    params: Vec<(String, String)>,
    result: Option<String>,
    plain: Option<Plain>,
}

/// The code that records a call of only numbers and handles, which is too common for tables.
#[derive(Serialize)]
struct Plain {
    receiver: String,
    writes: Vec<String>,
}

pub(super) struct Exports<'a> {
    api: &'a Api,
    symbols: &'a Symbols,
    pub list: Vec<Export>,
    pub passed: IndexMap<TypeId, Passed>,
}

impl<'a> Exports<'a> {
    pub fn new(api: &'a Api, symbols: &'a Symbols) -> Self {
        Self { api, symbols, list: Vec::new(), passed: IndexMap::new() }
    }

    /// The Rust types of some parameters, of all of them together, and of a result.
    pub fn signature(
        &mut self,
        decl: &Decl,
        params: &[Param],
        result: TypeId,
    ) -> Result<(Vec<String>, String, String), Error> {
        if params.len() > MAX_PARAMS {
            let message = format!("a C function may have at most {MAX_PARAMS} parameters");
            return Err(Error::unsupported(self.api, decl.name_span, message));
        }
        let mut spell = |ty| abi_type(self.api, self.symbols, ty, &mut self.passed);
        let types: Vec<_> = params.iter().map(|param| spell(param.ty)).collect();
        let generics =
            if types.is_empty() { String::new() } else { format!("<{}>", types.join(", ")) };
        let together = format!("c::Args{}{generics}", types.len());
        Ok((types, together, spell(result)))
    }

    /// Adds a command's export, and gives the function that calls the real one.
    pub fn add(
        &mut self,
        types: &mut Types<'a>,
        (index, id): (usize, FunctionId),
        may_be_plain: bool,
    ) -> Result<String, Error> {
        let command = &self.api[id];
        let (passed, together, result) =
            self.signature(&command.decl, &command.params, command.result)?;
        let caller = format!("caller::<{together}, {result}>");
        let mut names = Names::reserving(["arguments", "objects", "out"]);
        let names: Vec<_> =
            command.params.iter().map(|it| names.claim(Case::Snake, &it.decl.name)).collect();
        self.list.push(Export {
            index,
            symbol: string_literal(&command.decl.name),
            name: self.symbols.function(id).to_owned(),
            plain: may_be_plain.then(|| self.plain(types, command, &names)).flatten(),
            params: names.into_iter().zip(passed).collect(),
            result: (command.result != TypeId::VOID).then_some(result),
        });
        Ok(caller)
    }

    fn plain(&self, types: &mut Types<'a>, command: &Function, names: &[String]) -> Option<Plain> {
        let (api, mut plain) = (self.api, Plain { receiver: "0".to_owned(), writes: Vec::new() });
        for (position, (Param { decl, ty, .. }, name)) in
            command.params.iter().zip(names).enumerate()
        {
            if decl.annotations.has("inert") || decl.annotations.has("userdata") {
                return None;
            }
            let Some(handle) = handle_name(api, *ty) else {
                let is_named = matches!(api.shape(*ty), Type::Enum(_))
                    || api.labels.values().any(|it| it.ty == *ty);
                plain.writes.push(match api.scalar(*ty)? {
                    _ if is_named => format!("out.u64({name} as u64)"),
                    Builtin::Bool => format!("out.bool({name} != 0)"),
                    Builtin::Char => format!("out.u8({name} as u8)"),
                    number => format!("out.{}({name})", scalar_name(number)),
                });
                continue;
            };
            let is_signed = api.scalar(*ty).is_some_and(|it| !it.is_unsigned());
            let bits = if is_signed { ".cast_unsigned()" } else { "" };
            let id = format!("objects.id({}, {name}{bits} as u64)", types.kind(handle, *ty));
            match receiver(api, command) {
                Some(_) if position == 0 => plain.receiver = id,
                _ => plain.writes.push(format!("out.handle({id})")),
            }
        }
        Some(plain)
    }
}
