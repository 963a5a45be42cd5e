//! The schema that a trace of an API starts with, and the recorder's table of commands.

mod literal;
#[path = "../../../runtime/tools/schema.rs"]
pub mod wire;

use rustc_hash::FxHashMap;

use super::Error;
use crate::model::{Annotations, Api, Builtin, Decl, Function, FunctionId, Type, TypeId};
use wire::Role;

/// The annotation that gives a command each role.
const ROLES: [(&str, Role); 11] = [
    ("drop", Role::Drop),
    ("present", Role::Present),
    ("readback", Role::Readback),
    ("poll", Role::Poll),
    ("push_group", Role::PushGroup),
    ("pop_group", Role::PopGroup),
    ("event", Role::Event),
    ("error", Role::Error),
    ("scope", Role::Scope),
    ("set", Role::Set),
    ("reset", Role::Reset),
];

/// How the calls of one API are recorded.
#[derive(Clone, Debug)]
pub struct Schema {
    /// What the trace holds.
    pub wire: wire::Schema,
    /// The model's commands in order of index, which is their order in the description.
    pub commands: Vec<FunctionId>,
}

impl Schema {
    /// Fails if a command takes a value that cannot be recorded.
    pub fn new(api: &Api) -> Result<Self, Error> {
        let mut builder = Builder { api, types: Vec::new(), known: FxHashMap::default() };
        let (mut ids, mut commands) = (Vec::new(), Vec::new());
        for (id, command) in api.commands() {
            if u16::try_from(ids.len()).is_err() {
                let message = "a trace can tell at most 65,536 commands apart";
                return Err(Error::unsupported(api, command.decl.name_span, message));
            }
            ids.push(id);
            commands.push(builder.command(command)?);
        }
        let wire = wire::Schema { api: api.name.clone(), types: builder.types, commands };
        Ok(Self { wire, commands: ids })
    }

    /// The index by which records name `command`.
    pub fn index(&self, command: FunctionId) -> Option<u16> {
        self.commands.binary_search(&command).ok().and_then(|index| index.try_into().ok())
    }

    /// The indices of the commands that play `role`.
    pub fn with_role(&self, role: Role) -> Vec<u16> {
        let indexed = (0..=u16::MAX).zip(&self.wire.commands);
        indexed.filter(|(_, command)| command.is(role)).map(|(index, _)| index).collect()
    }

    /// The text for `apic_record::Description::schema`.
    pub fn json(&self) -> String {
        // Only a map with keys other than strings could fail, and a schema has no map.
        serde_json::to_string(&self.wire).unwrap_or_default()
    }
}

/// Whether a command's first parameter is a handle marked `this`, which a record holds apart.
pub fn has_receiver(api: &Api, command: &Function) -> bool {
    let is_handle = |param: &crate::model::Param| handle_name(api, param.ty).is_some();
    command.receiver.is_some() && command.params.first().is_some_and(is_handle)
}

/// The name of the handle that `ty` is, or is a pseudonym of.
pub fn handle_name(api: &Api, mut ty: TypeId) -> Option<&str> {
    while let Type::Pseudonym(id) = api[ty] {
        if api[id].is_handle() {
            return Some(&api[id].decl.name);
        }
        ty = api[id].target;
    }
    None
}

/// Whether a slice of `element` is recorded as plain bytes.
pub fn is_byte(api: &Api, element: TypeId) -> bool {
    handle_name(api, element).is_none()
        && matches!(api.shape(element), Type::Builtin(Builtin::U8 | Builtin::Char | Builtin::Void))
}

/// The roles that a command's annotations give it.
pub(super) fn roles(annotations: &Annotations) -> Vec<Role> {
    // An error is one kind of event.
    let plays = |name| annotations.has(name) || (name == "event" && annotations.has("error"));
    ROLES.iter().filter(|(name, _)| plays(name)).map(|(_, role)| *role).collect()
}

/// How an enum or a builtin is recorded.
pub(super) fn scalar(api: &Api, ty: TypeId) -> Option<wire::Type> {
    Some(match api[ty] {
        Type::Enum(id) => {
            let name = api.types.name(ty).to_owned();
            let entries = api[id].entries.iter();
            let entries =
                entries.map(|e| wire::Entry(e.decl.name.clone(), e.value as u64)).collect();
            if api[id].is_bitfield {
                wire::Type::Flags { name, entries }
            } else {
                wire::Type::Enum { name, entries }
            }
        }
        Type::Builtin(Builtin::Void) => wire::Type::Void,
        Type::Builtin(Builtin::Bool) => wire::Type::Bool,
        Type::Builtin(Builtin::Char) => wire::Type::Uint(8),
        Type::Builtin(Builtin::String) => wire::Type::String,
        Type::Builtin(Builtin::F32) => wire::Type::F32,
        Type::Builtin(Builtin::F64) => wire::Type::F64,
        Type::Builtin(builtin) if let Some(bits) = builtin.integer_bits() => {
            if builtin.is_unsigned() {
                wire::Type::Uint(bits as u8)
            } else {
                wire::Type::Int(bits as u8)
            }
        }
        _ => return None,
    })
}

struct Builder<'a> {
    api: &'a Api,
    types: Vec<wire::Type>,
    /// By the model's type, and whether it stands under `@readback`.
    known: FxHashMap<(TypeId, bool), wire::TypeId>,
}

impl Builder<'_> {
    fn command(&mut self, command: &Function) -> Result<wire::Command, Error> {
        let annotations = &command.decl.annotations;
        let params = command.params.iter().map(|param| self.field(&param.decl, param.ty));
        let mut params = params.collect::<Result<Vec<_>, _>>()?;
        let receiver = has_receiver(self.api, command).then(|| params.remove(0));
        let mut result = None;
        if command.result != TypeId::VOID {
            let field = wire::Field::new("result", self.ty(command.result, false, &command.decl)?);
            result = Some(wire::Field { varies: annotations.has("varies"), ..field });
        }
        let roles = roles(annotations);
        let name = self.api.qualified_name(command);
        Ok(wire::Command { name, receiver, params, result, outcome: None, roles })
    }

    fn field(&mut self, decl: &Decl, ty: TypeId) -> Result<wire::Field, Error> {
        let ty = self.ty(ty, decl.annotations.has("readback"), decl)?;
        let (varies, slot) = (decl.annotations.has("varies"), decl.annotations.has("slot"));
        Ok(wire::Field { varies, slot, ..wire::Field::new(&decl.name, ty) })
    }

    /// `user` is the declaration to blame for a type that cannot be recorded.
    fn ty(&mut self, ty: TypeId, is_readback: bool, user: &Decl) -> Result<wire::TypeId, Error> {
        let handle = handle_name(self.api, ty);
        let ty = if handle.is_some() { ty } else { self.api.underlying(ty) };
        if let Some(&id) = self.known.get(&(ty, is_readback)) {
            return Ok(id);
        }
        // The slot is taken first, so that a recursive type finds itself.
        let position = self.types.len();
        let id = wire::TypeId(position as u32);
        self.types.push(wire::Type::Void);
        self.known.insert((ty, is_readback), id);
        self.types[position] = match handle {
            Some(name) => wire::Type::Handle(name.to_owned()),
            None => self.structure(ty, is_readback, user)?,
        };
        Ok(id)
    }

    fn structure(
        &mut self,
        ty: TypeId,
        is_readback: bool,
        user: &Decl,
    ) -> Result<wire::Type, Error> {
        let api = self.api;
        let name = api.types.name(ty).to_owned();
        let refuse = |message: String| Err(Error::unsupported(api, user.name_span, message));
        Ok(match api[ty] {
            Type::Optional(to) | Type::Reference(to) => {
                wire::Type::Optional(self.ty(to, is_readback, user)?)
            }
            Type::Slice(element) if is_byte(api, element) && is_readback => wire::Type::Readback,
            _ if is_readback => return refuse("`@readback` belongs on a `u8[]`".into()),
            Type::Slice(element) if is_byte(api, element) => wire::Type::Bytes,
            Type::Slice(element) => wire::Type::List(self.ty(element, false, user)?),
            Type::Array { element, len } => wire::Type::Array(self.ty(element, false, user)?, len),
            Type::Pointer { to, .. } => wire::Type::Pointer(self.ty(to, false, user)?),
            Type::Map { key, value, .. } => {
                wire::Type::Map(self.ty(key, false, user)?, self.ty(value, false, user)?)
            }
            Type::Callback(_) => wire::Type::Callback(name),
            Type::Class(id) => {
                let fields = api[id].fields.iter().map(|field| {
                    let default = field.default.as_ref().and_then(|value| literal::of(api, value));
                    Ok(wire::Field { default, ..self.field(&field.decl, field.ty)? })
                });
                wire::Type::Class { name, fields: fields.collect::<Result<_, Error>>()? }
            }
            Type::Union(id) => {
                let variants = api[id].variants.iter().map(|v| self.field(&v.decl, v.ty));
                wire::Type::Union { name, variants: variants.collect::<Result<_, _>>()? }
            }
            _ => match scalar(api, ty) {
                Some(scalar) => scalar,
                None => return refuse(format!("a value of type `{name}` cannot be recorded")),
            },
        })
    }
}
