//! C's types and signatures in the terms of a description.

use clang::{CallingConvention, Entity, EntityKind, Type, TypeKind};

use super::translate::Translator;
use crate::import::declarations::{Item, Kind, Mark, Member, Signature, Ty};
use crate::import::names::{Scope, is_name, is_type_name};
use crate::import::unnamed_param;
use crate::limits::C_PARAMETERS;
use crate::model::{Builtin, Known};

impl<'tu> Translator<'tu> {
    /// A type that is not that of a member. One that C leaves unnamed is called `place`.
    pub(super) fn declared(&mut self, ty: Type<'tu>, place: &str) -> Ty {
        self.member_type(ty, None, place)
    }

    /// `member` is where the parameters of a function pointer have their names.
    pub(super) fn member_type(
        &mut self,
        ty: Type<'tu>,
        member: Option<Entity<'tu>>,
        place: &str,
    ) -> Ty {
        let canonical = ty.get_canonical_type();
        match ty.get_kind() {
            _ if is_argument_list(ty) => Ty::Foreign("va_list".to_owned()),
            TypeKind::Elaborated if let Some(named) = ty.get_elaborated_type() => {
                self.member_type(named, member, place)
            }
            TypeKind::Typedef if let Some(typedef) = ty.get_declaration() => {
                self.named(typedef, ty, place)
            }
            TypeKind::Record | TypeKind::Enum if let Some(tag) = tag_of(ty) => {
                self.tagged(tag, place)
            }
            TypeKind::Pointer if let Some(to) = ty.get_pointee_type() => {
                self.pointer(to, member, place)
            }
            TypeKind::ConstantArray | TypeKind::IncompleteArray
                if let Some(element) = ty.get_element_type() =>
            {
                self.member_type(element, member, place).array(ty.get_size().unwrap_or(0) as u64)
            }
            TypeKind::FunctionPrototype | TypeKind::FunctionNoPrototype => {
                let name = self.names.claim(place, is_type_name);
                let item = self.callback(name.clone(), ty, member);
                self.items.push(item);
                Ty::Named(name)
            }
            _ if let Some(builtin) = scalar(ty) => Ty::Builtin(builtin),
            _ if canonical != ty => self.member_type(canonical, member, place),
            _ => Ty::Foreign(ty.get_display_name()),
        }
    }

    /// The name of an opaque type or of a function's type stands for the pointer to that.
    fn pointer(&mut self, to: Type<'tu>, member: Option<Entity<'tu>>, place: &str) -> Ty {
        if let Some(opaque) = self.opaque_void(to) {
            return opaque;
        }
        let (target, is_const) = (self.member_type(to, member, place), is_const(to));
        if is_incomplete(to) || is_function(to) { target } else { target.pointer(is_const) }
    }

    /// The type that stands for a pointer to `ty`, if [`void_typedef`] finds one.
    pub(super) fn opaque_void(&mut self, ty: Type<'tu>) -> Option<Ty> {
        let typedef = void_typedef(ty)?;
        Some(self.request(self.type_names.get(&typedef)?.clone(), typedef))
    }

    fn named(&mut self, typedef: Entity<'tu>, ty: Type<'tu>, place: &str) -> Ty {
        let (typedef, canonical) = (typedef.get_canonical_entity(), ty.get_canonical_type());
        let own_name = typedef.get_name().unwrap_or_default();
        let Some(name) = self.type_names.get(&typedef).cloned() else {
            return self.declared(canonical, place);
        };
        let tag = tag_of(canonical).or_else(|| tag_of(canonical.get_pointee_type()?));
        match (tag, scalar(ty)) {
            (Some(tag), _) if self.type_names.get(&tag) == Some(&name) => self.request(name, tag),
            (_, Some(Builtin::U64)) if own_name == "size_t" => Ty::Builtin(Builtin::Size),
            _ if void_typedef(ty).is_some() => Ty::VOID,
            // These names say no more than the builtin does.
            (None, Some(builtin))
                if Ty::standard(&own_name).is_some()
                    || own_name.starts_with("__")
                    || name != own_name =>
            {
                Ty::Builtin(builtin)
            }
            _ => self.request(name, typedef),
        }
    }

    fn tagged(&mut self, tag: Entity<'tu>, place: &str) -> Ty {
        let own_name = tag.get_name().filter(|it| !it.contains(' '));
        let is_bare = own_name.is_none() && !self.type_names.contains_key(&tag);
        if let Some(base) = tag.get_enum_underlying_type().and_then(scalar).filter(|_| is_bare) {
            return Ty::Builtin(base);
        }
        let name = self.type_names.entry(tag);
        let name = name.or_insert_with(|| {
            self.names.claim(own_name.as_deref().unwrap_or(place), is_type_name)
        });
        let name = name.clone();
        self.request(name, tag)
    }

    /// One whose signature cannot be stated is still an address.
    pub(super) fn callback(
        &mut self,
        name: String,
        ty: Type<'tu>,
        owner: Option<Entity<'tu>>,
    ) -> Item {
        match self.signature(ty, owner, &name) {
            Ok(signature) => Item::new(name, Kind::Callback(signature)),
            Err(_) => Item::new(name, Kind::Alias(Ty::VOID.pointer(false))),
        }
    }

    /// Fails with the reason why the language cannot state it.
    pub(super) fn signature(
        &mut self,
        ty: Type<'tu>,
        owner: Option<Entity<'tu>>,
        name: &str,
    ) -> Result<Signature, &'static str> {
        let types = ty.get_argument_types().unwrap_or_default();
        let result = match ty.get_result_type() {
            _ if ty.get_canonical_type().get_kind() != TypeKind::FunctionPrototype => {
                Err("its parameters are not declared")
            }
            _ if ty.is_variadic() => Err("it takes a variable number of arguments"),
            _ if types.iter().any(|it| is_argument_list(*it)) => Err("it takes a `va_list`"),
            _ if types.len() > C_PARAMETERS => Err("it has too many parameters"),
            _ if types.iter().any(|it| is_incomplete(*it)) => Err("it takes an undefined struct"),
            Some(result) if is_incomplete(result) => Err("it returns an undefined struct"),
            Some(result) if ty.get_calling_convention() == Some(CallingConvention::Cdecl) => {
                Ok(result)
            }
            _ => Err("it has a calling convention of its own"),
        }?;
        // The parameters of a function pointer that it returns come first.
        let mut declared = owner.map(|it| it.get_children()).unwrap_or_default();
        declared.retain(|it| it.get_kind() == EntityKind::ParmDecl);
        let declared =
            declared.len().checked_sub(types.len()).map_or(&[][..], |at| &declared[at..]);
        let mut names = Scope::default();
        let params = types.into_iter().enumerate().map(|(position, ty)| {
            let declared = declared.get(position).copied();
            let own_name =
                declared.and_then(|it| it.get_name()).unwrap_or_else(|| unnamed_param(position));
            let ty = declared.and_then(|it| it.get_type()).unwrap_or(ty);
            self.param(names.claim(&own_name, is_name), ty, declared, name)
        });
        let params = params.collect();
        Ok(Signature { params, result: self.declared(result, &format!("{name}_result")) })
    }

    /// An array is passed as a pointer. Its bound is no promise, since C ignores it.
    fn param(
        &mut self,
        name: String,
        ty: Type<'tu>,
        declared: Option<Entity<'tu>>,
        owner: &str,
    ) -> Member {
        let (place, canonical) = (format!("{owner}_{name}"), ty.get_canonical_type());
        let is_array = matches!(
            canonical.get_kind(),
            TypeKind::ConstantArray | TypeKind::IncompleteArray | TypeKind::VariableArray
        );
        let Some(element) =
            ty.get_element_type().or(canonical.get_element_type()).filter(|_| is_array)
        else {
            return Member::new(name, self.member_type(ty, declared, &place));
        };
        let is_const = is_const(ty) || is_const(element);
        let mut member =
            Member::new(name, self.member_type(element, declared, &place).pointer(is_const));
        if let Some(len) = canonical.get_size() {
            member.hints.extend((!is_const).then(|| Known::Inout.into()));
            member.hints.push(Mark::new(Known::Length, [len]));
        }
        member
    }
}

/// The builtin that a number or `void` is, through typedefs.
pub fn scalar(ty: Type<'_>) -> Option<Builtin> {
    use Builtin::{S8, S16, S32, S64, U8, U16, U32, U64};
    let ty = ty.get_canonical_type();
    let by_size =
        |all: [Builtin; 4]| all.get(ty.get_sizeof().ok()?.checked_ilog2()? as usize).copied();
    match ty.get_kind() {
        TypeKind::Void => Some(Builtin::Void),
        TypeKind::Bool => Some(Builtin::Bool),
        TypeKind::CharS | TypeKind::CharU => Some(Builtin::Char),
        TypeKind::Float => Some(Builtin::F32),
        TypeKind::Double => Some(Builtin::F64),
        _ if ty.is_signed_integer() => by_size([S8, S16, S32, S64]),
        _ if ty.is_unsigned_integer() => by_size([U8, U16, U32, U64]),
        _ => None,
    }
}

/// The first declaration of the struct, union or enum that `ty` names without a typedef.
pub fn tag_of(ty: Type<'_>) -> Option<Entity<'_>> {
    let ty = ty.get_elaborated_type().unwrap_or(ty);
    let is_tag = matches!(ty.get_kind(), TypeKind::Record | TypeKind::Enum);
    ty.get_declaration().filter(|_| is_tag).map(|it| it.get_canonical_entity())
}

/// Whether it is a struct whose contents the program cannot see.
pub fn is_incomplete(ty: Type<'_>) -> bool {
    let ty = ty.get_canonical_type();
    ty.get_kind() == TypeKind::Record && tag_of(ty).is_some_and(|it| it.get_definition().is_none())
}

/// The declaration of a name for `void` that hides an object, as `typedef void CURL` does. A name
/// like `GLvoid` hides nothing.
pub fn void_typedef(ty: Type<'_>) -> Option<Entity<'_>> {
    let ty = ty.get_elaborated_type().unwrap_or(ty);
    let typedef = ty.get_declaration().filter(|_| scalar(ty) == Some(Builtin::Void))?;
    let is_spelt_void = typedef.get_name()?.to_lowercase().contains("void");
    (!is_spelt_void).then(|| typedef.get_canonical_entity())
}

pub fn is_function(ty: Type<'_>) -> bool {
    let kind = ty.get_canonical_type().get_kind();
    matches!(kind, TypeKind::FunctionPrototype | TypeKind::FunctionNoPrototype)
}

fn is_const(ty: Type<'_>) -> bool {
    ty.get_canonical_type().is_const_qualified()
}

/// A `va_list` is such a struct on ARM, and an array of one on x86.
fn is_argument_list(ty: Type<'_>) -> bool {
    let ty = ty.get_canonical_type();
    let inner = ty.get_element_type().or(ty.get_pointee_type()).unwrap_or(ty);
    let name = tag_of(inner).and_then(|it| it.get_name());
    matches!(name.as_deref(), Some("__va_list_tag" | "__va_list"))
}
