//! Builds the [`Library`] from the model, refusing what the library could not hold.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::annotations::Annotated;
use super::library::*;
use super::stand_in;
use crate::generate::Error;
use crate::interface::wire::{self, Literal};
use crate::interface::{CommandFacts, MemberFacts, RustFacts, Schema, has_receiver, is_byte};
use crate::model::{Api, Builtin, Decl, Function, Type, TypeId};
use crate::rust::names::{Case, Names};

/// The variables that generated functions declare beside parameters and fields.
const TEMPORARIES: [&str; 11] =
    ["arena", "cx", "id", "input", "item", "out", "outputs", "real", "receiver", "tag", "value"];

/// How deeply the library's types may nest. It also ends a type that holds itself.
const DEEPEST: usize = 64;

pub fn library(api: &Api, schema: &Schema, major: u32) -> Result<Library, Error> {
    let mut builder = Builder {
        api,
        schema: &schema.wire,
        major,
        objects: IndexMap::new(),
        named: FxHashMap::default(),
        type_names: Names::default(),
        command_names: Names::reserving(["call", "new"]),
        depth: 0,
    };
    for (_, handle) in api.pseudonyms.iter().filter(|(_, pseudonym)| pseudonym.is_handle()) {
        let object = builder.object(builder.annotated(&handle.decl))?;
        builder.objects.insert(handle.ty, Rc::new(object));
    }
    let commands = (0..=u16::MAX).zip(&schema.commands);
    let commands = commands.map(|(index, &id)| builder.command(index, &api[id]));
    let commands: Vec<_> = commands.collect::<Result<_, _>>()?;
    for (&ty, object) in &builder.objects {
        let drops = commands.iter().filter(|c| c.role == Role::Drop && c.belongs_to(object));
        if let (Some(decl), false) = (api.type_decl(ty), drops.count() == 1) {
            return builder.annotated(decl).refuse("a handle needs exactly one `@drop` method");
        }
    }
    let objects = builder.objects.into_values().filter(|object| object.is_present).collect();
    Ok(Library { objects, commands })
}

struct Builder<'a> {
    api: &'a Api,
    schema: &'a wire::Schema,
    major: u32,
    objects: IndexMap<TypeId, Rc<Object>>,
    named: FxHashMap<TypeId, Rc<Named>>,
    type_names: Names,
    command_names: Names,
    depth: usize,
}

impl<'a> Builder<'a> {
    fn annotated(&self, decl: &'a Decl) -> Annotated<'a> {
        Annotated { api: self.api, decl, rust: RustFacts::of(decl), major: self.major }
    }

    fn object(&mut self, handle: Annotated<'a>) -> Result<Object, Error> {
        Ok(Object {
            name: handle.decl.name.clone(),
            snake: self.type_names.claim(Case::Snake, &handle.decl.name),
            docs: handle.decl.docs.clone(),
            native: handle.native(),
            has_lifetime: handle.rust.lifetimes.is_some_and(|count| count > 0),
            sharing: handle.rust.sharing,
            glue: Glue::of(handle.decl),
            glue_returns: handle.rust.has_glue_new,
            is_present: handle.is_present()?,
        })
    }

    fn command(&mut self, index: u16, function: &'a Function) -> Result<Command, Error> {
        let command = self.annotated(&function.decl);
        let mut params = function.params.iter();
        let receiver = has_receiver(self.api, function).then(|| params.next()).flatten();
        let receiver = receiver.and_then(|param| self.objects.get(&param.ty)).cloned();
        let mut locals = Names::reserving(TEMPORARIES);
        let params = params.map(|param| self.member(&param.decl, param.ty, None, &mut locals));
        let params: Vec<_> = params.collect::<Result<_, _>>()?;
        let result = self.shape(function.result, command)?;
        let facts = CommandFacts::of(self.api, &function.decl);
        let role = match () {
            () if facts.is(wire::Role::Drop) => Role::Drop,
            () if facts.is_synthetic => Role::Synthetic,
            () if command.rust.is_query => Role::Query,
            () => Role::Method,
        };
        let (glue, replayed) = (facts.glue, Replayed::new(facts.is_inert, facts.needs_trust));
        if receiver.is_none() && role != Role::Synthetic {
            return command.refuse("a command must be a method of a handle, or `@synthetic`");
        }
        if role != Role::Query && !matches!(result, Shape::Void | Shape::Handle(_)) {
            return command.refuse("only a `@query` can return anything but a handle");
        }
        let joined = |join| params.iter().filter(|param| param.joins == Some(join)).count();
        if !matches!(
            (joined(Join::Slice), joined(Join::Range), joined(Join::Part)),
            (0, 0, 0) | (1, 0, 2) | (0, 1, 1)
        ) {
            return command.refuse("a `@slice` takes two `@part` parameters, and a `@range` one");
        }
        let qualified = self.api.qualified_name(function);
        let is_exclusive = receiver.as_ref().is_some_and(|r| r.sharing == Sharing::Exclusive);
        Ok(Command {
            name: function.decl.name.clone(),
            public_name: command.rust.public_name.unwrap_or(&function.decl.name).to_owned(),
            snake: self.command_names.claim(Case::Snake, &qualified),
            qualified,
            index,
            is_present: command.is_present()? && receiver.as_ref().is_none_or(|r| r.is_present),
            receiver,
            params,
            result,
            role,
            glue,
            // With no glue, a synthetic command has nothing to call.
            replayed: if role == Role::Synthetic && !glue.replay {
                Replayed::Never
            } else {
                replayed
            },
            is_ordered: facts.is_ordered,
            is_watched: command.rust.is_watched,
            takes_mut: is_exclusive || command.rust.sharing == Sharing::Exclusive,
            consumes: command.rust.consumes,
            call_shares: command.rust.call_shares,
            backend_is_unsafe: command.rust.backend_is_unsafe,
            call_is_unsafe: command.rust.call_is_unsafe,
        })
    }

    /// `field` is the schema's record of a class's field, the only kind of member with a default.
    fn member(
        &mut self,
        decl: &'a Decl,
        ty: TypeId,
        field: Option<&wire::Field>,
        locals: &mut Names,
    ) -> Result<Member, Error> {
        let (member, facts) = (self.annotated(decl), MemberFacts::of(decl));
        if facts.is_inert {
            return member
                .refuse("wgpu's values are all recorded; for `@inert`, write `@informative`");
        }
        let shape = self.shape(ty, member)?;
        let is_present = member.is_present()? && !facts.is_synthetic;
        let replayed = Replayed::new(facts.is_informative, facts.needs_trust);
        let mut stand_in = None;
        if let Some(field) = field.filter(|_| !is_present || replayed == Replayed::Never) {
            let ignorable = is_present || member.rust.is_hint || facts.is_synthetic;
            let skip = ignorable.then(|| stand_in::skip(self.schema, field.ty));
            let (Some(default), false) =
                (stand_in::encode_default(self.schema, field), skip == Some(None))
            else {
                return member.refuse("this field's type is too elaborate for replay to leave out");
            };
            stand_in = Some(StandIn { default, skip: skip.flatten() });
        }
        let is_flattened = member.rust.is_flattened;
        if is_flattened && !matches!(&shape, Shape::Named(n) if matches!(n.kind, Kind::Class(_))) {
            return member.refuse("`@flatten` belongs on a variant that holds a class");
        }
        Ok(Member {
            name: decl.name.clone(),
            local: locals.claim(Case::Snake, &decl.name),
            shape,
            marks: member.marks(),
            is_present,
            feature: member.feature(),
            is_flattened,
            replayed,
            joins: member.rust.joins,
            file: member.rust.file.map(str::to_owned),
            library_default: member.rust.native_default,
            stand_in,
        })
    }

    /// `user` is the declaration that has this type.
    fn shape(&mut self, ty: TypeId, user: Annotated<'a>) -> Result<Shape, Error> {
        if self.depth == DEEPEST {
            return user.refuse("this type holds itself, or nests too deeply");
        }
        self.depth += 1;
        let shape = self.unbounded_shape(ty, user);
        self.depth -= 1;
        shape
    }

    fn unbounded_shape(&mut self, ty: TypeId, user: Annotated<'a>) -> Result<Shape, Error> {
        let api = self.api;
        if let Some(object) = self.objects.get(&ty) {
            return Ok(Shape::Handle(object.clone()));
        }
        if let Some(declared) = api.type_decl(ty).map(|decl| self.annotated(decl)) {
            return match api[ty] {
                _ if declared.rust.is_opaque => Ok(Shape::Opaque(declared.native())),
                Type::Callback(id) => {
                    Ok(Shape::Callback { native: declared.native(), arity: api[id].params.len() })
                }
                Type::Pseudonym(id) if !Glue::of(declared.decl).any() => {
                    self.shape(api[id].target, user)
                }
                _ => Ok(Shape::Named(self.named(ty, declared)?)),
            };
        }
        Ok(match api[ty] {
            Type::Builtin(Builtin::Void) => Shape::Void,
            Type::Builtin(Builtin::String) => Shape::Text,
            Type::Builtin(builtin) if let Some(name) = scalar_name(builtin) => Shape::Scalar(name),
            Type::Slice(element)
                if is_byte(api, element) && MemberFacts::of(user.decl).is_digest =>
            {
                Shape::Readback
            }
            Type::Slice(element) if is_byte(api, element) => Shape::Bytes,
            Type::Slice(element) => Shape::List(self.shape(element, user)?.into()),
            Type::Array { element, len } => Shape::Array(self.shape(element, user)?.into(), len),
            Type::Optional(inner) => Shape::Optional(self.shape(inner, user)?.into()),
            _ => {
                let spelling = api.types.spelling(ty);
                return user.refuse(format!("`{spelling}` has no counterpart in {LIBRARY}'s API"));
            }
        })
    }

    fn named(&mut self, ty: TypeId, declared: Annotated<'a>) -> Result<Rc<Named>, Error> {
        if let Some(named) = self.named.get(&ty) {
            return Ok(named.clone());
        }
        let kind = self.kind(ty, declared)?;
        let mut facts = match &kind {
            Kind::Class(members) | Kind::Union { variants: members, .. } => {
                members.iter().map(Member::facts).fold(Facts::default(), Facts::or)
            }
            _ => Facts::default(),
        };
        facts.has_open_union |= declared.rust.is_open;
        facts.needs_feature |= declared.rust.feature.is_some();
        facts.lifetimes = declared.rust.lifetimes.unwrap_or(facts.lifetimes);
        let argument = declared.rust.type_argument.map(|name| self.type_called(name, declared));
        let named = Rc::new(Named {
            name: declared.decl.name.clone(),
            snake: self.type_names.claim(Case::Snake, &declared.decl.name),
            native: if declared.rust.is_tuple { None } else { Some(declared.native()) },
            argument: argument.transpose()?,
            feature: declared.feature(),
            has_default: declared.rust.has_default,
            kind,
            facts,
        });
        self.named.insert(ty, named.clone());
        Ok(named)
    }

    fn kind(&mut self, ty: TypeId, declared: Annotated<'a>) -> Result<Kind, Error> {
        let (api, schema) = (self.api, self.schema);
        let recorded = stand_in::find(schema, &declared.decl.name);
        let mut locals = Names::reserving(TEMPORARIES);
        Ok(match api[ty] {
            _ if Glue::of(declared.decl).any() => Kind::Glue,
            Type::Enum(id) => {
                let entries = api[id].entries.iter().map(|entry| {
                    let is_present = self.annotated(&entry.decl).is_present()?;
                    Ok(Entry {
                        name: entry.decl.name.clone(),
                        value: entry.value as u64,
                        is_present,
                    })
                });
                let entries = entries.collect::<Result<_, Error>>()?;
                if api[id].base.range().is_some_and(|range| *range.start() < 0) {
                    return declared.refuse("a recorded enum needs an unsigned base");
                }
                (if api[id].is_bitfield { Kind::Flags } else { Kind::Enum })(entries)
            }
            Type::Class(id) => {
                let fields = api[id].fields.iter().enumerate().map(|(position, field)| {
                    let recorded = recorded.and_then(|(_, fields)| fields.get(position));
                    self.member(&field.decl, field.ty, recorded, &mut locals)
                });
                Kind::Class(fields.collect::<Result<_, _>>()?)
            }
            Type::Union(id) => {
                let variants = api[id].variants.iter();
                let variants = variants.map(|v| self.member(&v.decl, v.ty, None, &mut locals));
                let variants = variants.collect::<Result<_, _>>()?;
                let open = recorded.filter(|_| declared.rust.is_open);
                let unknown = open.and_then(|(ty, _)| stand_in::encode(schema, ty, &Literal::Zero));
                Kind::Union { variants, unknown }
            }
            _ => Kind::Glue,
        })
    }

    fn type_called(&mut self, name: &str, user: Annotated<'a>) -> Result<Shape, Error> {
        match self.api.types.iter().find(|&(ty, _)| self.api.types.name(ty) == name) {
            Some((ty, _)) => self.shape(ty, user),
            None => user.refuse(format!("`@native` names `{name}`, which is not a type")),
        }
    }
}

fn scalar_name(builtin: Builtin) -> Option<&'static str> {
    Some(match builtin {
        Builtin::S8 => "i8",
        Builtin::S16 => "i16",
        Builtin::S32 => "i32",
        Builtin::S64 => "i64",
        Builtin::Bool | Builtin::F32 | Builtin::F64 => builtin.name(),
        _ if builtin.is_sized_integer() => builtin.name(),
        _ => return None,
    })
}
