//! The checked API: arenas of declarations, interned types and typed bodies.
//!
//! Index an [`Api`] with any of its ids: `api[class_id]`, `api[type_id]`. Declarations are in
//! source order, with files sorted by path; generic instances and types are in order of creation.

pub mod annotation;
mod arena;
mod constant;
mod decl;
mod expr;
mod function;
mod mention;
mod stmt;
mod types;
mod walk;

use std::ops::{Index, IndexMut};

pub use annotation::{Annotation, Annotations, Known};
pub use arena::{Arena, Id};
pub use constant::Constant;
pub use decl::*;
pub use expr::*;
pub use function::*;
pub use mention::{Mention, Target};
pub use stmt::*;
pub use types::{Builtin, Type, TypeId, Types};
pub use walk::{Node, NodeMut};

use crate::source::SourceMap;

/// One description, with everything that it imports.
///
/// What comes from a named import is in the same arenas, under a name such as `shapes.Circle`.
#[derive(Clone, Debug, Default)]
pub struct Api {
    /// The root file's stem.
    pub name: String,
    /// The value of `api_index`.
    pub index: Option<u8>,
    /// Whether it was checked with `int` and `uint` as C's: other names for `s32` and `u32`.
    pub has_c_integers: bool,
    pub sources: SourceMap,
    pub types: Types,
    pub enums: Arena<Enum>,
    pub classes: Arena<Class>,
    pub unions: Arena<Union>,
    pub callbacks: Arena<Callback>,
    pub pseudonyms: Arena<Pseudonym>,
    pub aliases: Arena<Alias>,
    pub labels: Arena<Label>,
    pub defines: Arena<Define>,
    pub globals: Arena<Global>,
    /// Commands, subroutines (an entry for each generic instance) and externs.
    pub functions: Arena<Function>,
    pub generics: Arena<Generic>,
    /// The calls that the inlining pass has expanded. The resolver leaves this empty.
    pub call_sites: Arena<CallSite>,
}

impl Api {
    /// This API's commands, methods included, without those of named imports.
    pub fn commands(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions_of(FunctionKind::Command).filter(|(_, command)| !command.is_imported)
    }

    pub fn subroutines(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions_of(FunctionKind::Subroutine)
    }

    pub fn externs(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions_of(FunctionKind::Extern)
    }

    fn functions_of(&self, kind: FunctionKind) -> impl Iterator<Item = (FunctionId, &Function)> {
        self.functions.iter().filter(move |(_, function)| function.kind == kind)
    }

    /// A function's name, with its receiver's for a method: `Device.create_buffer`.
    pub fn qualified_name(&self, function: &Function) -> String {
        match function.receiver {
            Some(receiver) => format!("{}.{}", self.types.name(receiver), function.decl.name),
            None => function.decl.name.clone(),
        }
    }

    /// The end of a chain of pseudonyms, or `ty` itself.
    pub fn underlying(&self, ty: TypeId) -> TypeId {
        match self[ty] {
            Type::Pseudonym(id) => self[id].underlying,
            _ => ty,
        }
    }

    /// The structure of [`Api::underlying`]: never a pseudonym.
    pub fn shape(&self, ty: TypeId) -> Type {
        self[self.underlying(ty)]
    }

    /// The builtin that holds a value of `ty`, through pseudonyms and an enum's base.
    pub fn scalar(&self, ty: TypeId) -> Option<Builtin> {
        match self.shape(ty) {
            Type::Builtin(builtin) => Some(builtin),
            Type::Enum(id) => Some(self[id].base),
            _ => None,
        }
    }

    /// The handle that `ty` is, or is a pseudonym of.
    pub fn handle_type(&self, ty: TypeId) -> Option<TypeId> {
        let target = |&ty: &TypeId| match self[ty] {
            Type::Pseudonym(id) => Some(self[id].target),
            _ => None,
        };
        // A description with errors may have a cycle of pseudonyms.
        let mut chain = std::iter::successors(Some(ty), target).take(self.pseudonyms.len());
        chain.find(|&ty| matches!(self[ty], Type::Pseudonym(id) if self[id].is_handle()))
    }

    /// The declaration of a named type.
    pub fn type_decl(&self, ty: TypeId) -> Option<&Decl> {
        match self[ty] {
            Type::Enum(id) => Some(&self[id].decl),
            Type::Class(id) => Some(&self[id].decl),
            Type::Union(id) => Some(&self[id].decl),
            Type::Callback(id) => Some(&self[id].decl),
            Type::Pseudonym(id) => Some(&self[id].decl),
            _ => None,
        }
    }

    /// Whether `stmt` calls a subroutine that holds a fence.
    pub fn calls_fenced(&self, stmt: &Stmt) -> bool {
        matches!(&stmt.kind, StmtKind::Call(call)
            if Node::Expr(call).callee().is_some_and(|id| self[id].has_fence))
    }

    /// The calls that led to an inlined node, innermost first.
    pub fn call_chain(&self, from: Option<CallSiteId>) -> impl Iterator<Item = &CallSite> {
        let first = from.map(|id| &self[id]);
        std::iter::successors(first, |site| site.parent.map(|id| &self[id]))
    }
}

impl Index<TypeId> for Api {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id]
    }
}

macro_rules! index_arenas {
    ($($arena:ident: $item:ty, $id:ident;)*) => {$(
        pub type $id = Id<$item>;

        impl Index<$id> for Api {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$arena[id]
            }
        }

        impl IndexMut<$id> for Api {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$arena[id]
            }
        }
    )*};
}

index_arenas! {
    enums: Enum, EnumId;
    classes: Class, ClassId;
    unions: Union, UnionId;
    callbacks: Callback, CallbackId;
    pseudonyms: Pseudonym, PseudonymId;
    aliases: Alias, AliasId;
    labels: Label, LabelId;
    defines: Define, DefineId;
    globals: Global, GlobalId;
    functions: Function, FunctionId;
    generics: Generic, GenericId;
    call_sites: CallSite, CallSiteId;
}
