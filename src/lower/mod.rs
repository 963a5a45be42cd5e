//! Turns bodies into Rust over the types of `apic_record::state`, which generated code calls `rt`.
//!
//! [`inline::expand`] rewrites the model first. A [`Program`] then names everything and lowers one
//! function at a time, straight to text.

mod body;
mod cast;
mod code;
mod expanded;
mod expr;
mod fence;
mod function;
pub mod inline;
mod layout;
mod literal;
mod moves;
mod operator;
mod place;
mod source_map;
mod stmt;
mod switch;
mod symbols;
mod types;
mod unknown;

pub use fence::Timing;
pub use function::{Method, Signature};
pub use layout::lay_out;
pub use source_map::{Places, SourceMap};
pub use symbols::Symbols;
pub use types::{RustType, RustTypes, scalar_name};

use crate::analyze::graphs::CallGraph;
use crate::model::Api;

/// An API whose calls have been expanded, with the decisions that all of its functions share.
pub struct Program<'a> {
    pub api: &'a Api,
    pub symbols: Symbols,
    pub types: RustTypes,
    pub calls: CallGraph,
    pub places: Places<'a>,
}

impl<'a> Program<'a> {
    /// `api` must have been through [`inline::expand`].
    pub fn new(api: &'a Api) -> Self {
        let symbols = Symbols::new(api);
        let types = RustTypes::new(api, &symbols);
        Self { api, symbols, types, calls: CallGraph::new(api), places: Places::new(api) }
    }
}
