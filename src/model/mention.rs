//! What each name in the source refers to.

use rustc_hash::FxHashSet;

use super::{AliasId, Api, ClassId, Decl, Type, TypeId, UnionId};
use super::{DefineId, EnumId, FunctionId, GenericId, GlobalId, LabelId, LocalId};
use crate::source::{FileId, Span};

/// A name in the source, and what it names. A declaration's own name is not a mention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    pub span: Span,
    pub target: Target,
}

/// Something that a name can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Type(TypeId),
    Alias(AliasId),
    Entry(EnumId, u32),
    Field(ClassId, u32),
    Variant(UnionId, u32),
    Label(LabelId),
    Define(DefineId),
    Global(GlobalId),
    Function(FunctionId),
    Generic(GenericId),
    Param(FunctionId, u32),
    Local(FunctionId, LocalId),
    /// A file, by its path in an `import` or by a named import's name.
    File(FileId),
}

impl Target {
    /// The declaration, which locals, files and builtin types lack.
    pub fn decl(self, api: &Api) -> Option<&Decl> {
        Some(match self {
            Self::Type(ty) => return api.type_decl(ty),
            Self::Alias(id) => &api[id].decl,
            Self::Entry(id, index) => &api[id].entries.get(index as usize)?.decl,
            Self::Field(id, index) => &api[id].fields.get(index as usize)?.decl,
            Self::Variant(id, index) => &api[id].variants.get(index as usize)?.decl,
            Self::Label(id) => &api[id].decl,
            Self::Define(id) => &api[id].decl,
            Self::Global(id) => &api[id].decl,
            Self::Function(id) => &api[id].decl,
            Self::Generic(id) => &api[id].decl,
            Self::Param(id, index) => &api[id].params.get(index as usize)?.decl,
            Self::Local(..) | Self::File(_) => return None,
        })
    }

    /// The name where it is declared. Generic instances and inheritors share it with the original.
    pub fn definition(self, api: &Api) -> Option<Span> {
        match self {
            Self::Local(function, local) => Some(api[function].locals[local].span),
            Self::File(file) => Some(Span::new(file, 0, 0)),
            _ => self.decl(api).map(|decl| decl.name_span),
        }
    }
}

impl Api {
    /// Everything declared at the top level, with each generic's instances.
    pub fn top_level(&self) -> impl Iterator<Item = Target> {
        let types = self.types.iter().filter(|&(ty, _)| self.type_decl(ty).is_some());
        (types.map(|(ty, _)| Target::Type(ty)))
            .chain(self.aliases.ids().map(Target::Alias))
            .chain(self.labels.ids().map(Target::Label))
            .chain(self.defines.ids().map(Target::Define))
            .chain(self.globals.ids().map(Target::Global))
            .chain(self.generics.ids().map(Target::Generic))
            .chain(self.functions.ids().map(Target::Function))
    }

    /// The text of each generic without an instance, in which no name is resolved.
    pub fn uncalled_generics(&self) -> impl Iterator<Item = Span> {
        let instances = self.functions.values().filter_map(|it| it.instance.as_ref());
        let called = FxHashSet::from_iter(instances.map(|it| it.generic));
        self.generics.iter().filter(move |(id, _)| !called.contains(id)).map(|(_, it)| it.decl.span)
    }

    /// A type's entries, fields or variants, inherited ones too, or a function's parameters.
    pub fn members(&self, owner: Target) -> Vec<Target> {
        let all =
            |count: usize, member: &dyn Fn(u32) -> Target| (0..count as u32).map(member).collect();
        match owner {
            Target::Type(ty) => match self[ty] {
                Type::Enum(id) => all(self[id].entries.len(), &|at| Target::Entry(id, at)),
                Type::Class(id) => all(self[id].fields.len(), &|at| Target::Field(id, at)),
                Type::Union(id) => all(self[id].variants.len(), &|at| Target::Variant(id, at)),
                _ => Vec::new(),
            },
            Target::Function(id) => all(self[id].params.len(), &|at| Target::Param(id, at)),
            _ => Vec::new(),
        }
    }
}
