//! From the records of a trace to calls of the model.

use indexmap::IndexMap;
use serde::Serialize;
use tera::Context;

use super::Selection;
use crate::generate::Error;
use crate::interface::{MemberFacts, Schema, handle_name, has_receiver, is_byte};
use crate::lower::{Program, scalar_name};
use crate::model::{
    Api, Builtin, Decl, Expr, ExprKind, Function, FunctionId, Node, StmtKind, Type, TypeId,
};
use crate::rust::names::{Case, Names};

/// An arm of `State::apply`.
#[derive(Serialize)]
struct Call<'a> {
    index: usize,
    method: &'a str,
    /// Variables, each with the code that reads it.
    reads: Vec<(String, String)>,
    args: Vec<String>,
}

/// A function that reads one class or union.
#[derive(Serialize)]
struct Reader<'a> {
    name: String,
    ty: &'a str,
    is_union: bool,
    /// False for a class of which nothing is recorded.
    reads_args: bool,
    /// Fields or variants, each with the code that reads it.
    members: Vec<(&'a str, String)>,
}

/// How much of a parameter its command looks at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Nothing,
    Length,
    Everything,
}

struct Bridge<'a> {
    program: &'a Program<'a>,
    /// The name of the reader for each class and union met so far.
    readers: IndexMap<TypeId, String>,
    names: Names,
}

pub(super) fn fill(
    program: &Program<'_>,
    schema: &Schema,
    selection: &Selection,
    context: &mut Context,
) -> Result<(), Error> {
    let mut bridge = Bridge { program, readers: IndexMap::new(), names: Names::default() };
    let has_work = |id: &FunctionId| {
        let mut stmts = program.api[*id].body.stmts.iter();
        stmts.any(|stmt| !matches!(stmt.kind, StmtKind::Fence { .. }))
    };
    let commands = schema.commands.iter().enumerate();
    let commands =
        commands.filter(|(_, id)| has_work(id) && selection.functions.binary_search(id).is_ok());
    let calls =
        commands.map(|(index, &id)| bridge.call(index, id)).collect::<Result<Vec<_>, _>>()?;
    let mut readers = Vec::new();
    while let Some((&ty, name)) = bridge.readers.get_index(readers.len()) {
        readers.push(bridge.reader(ty, name.clone())?);
    }
    context.insert("calls", &calls);
    context.insert("readers", &readers);
    Ok(())
}

fn needs(command: &Function) -> Vec<Need> {
    fn visit(node: Node<'_>, needs: &mut [Need]) {
        let (index, need) = match node {
            Node::Expr(Expr { kind: ExprKind::Param(index), .. }) => (*index, Need::Everything),
            Node::Expr(Expr { kind: ExprKind::Len(of), .. })
                if let ExprKind::Param(index) = of.kind =>
            {
                (index, Need::Length)
            }
            _ => return node.for_each_child(|child| visit(child, needs)),
        };
        needs[index] = needs[index].max(need);
    }
    let mut needs = vec![Need::Nothing; command.params.len()];
    visit(Node::Block(&command.body), &mut needs);
    needs
}

impl<'a> Bridge<'a> {
    fn call(&mut self, index: usize, id: FunctionId) -> Result<Call<'a>, Error> {
        let (program, command) = (self.program, &self.program.api[id]);
        let (signature, needs) = (program.signature(id), needs(command));
        // Reading stops after the last value that the body uses.
        let last = needs.iter().rposition(|need| *need > Need::Nothing);
        let last = if signature.result.is_some() { Some(needs.len()) } else { last };

        let mut names = Names::reserving(["args", "cx", "externs", "receiver", "result"]);
        let (mut reads, mut args) = (Vec::new(), Vec::new());
        for (position, (param, need)) in command.params.iter().zip(needs).enumerate() {
            if position == 0 && has_receiver(program.api, command) {
                args.push(self.handle("receiver", param.ty, &param.decl)?);
            } else if Some(position) <= last {
                let name = names.claim(Case::Snake, &param.decl.name);
                reads.push((name.clone(), self.read(param.ty, &param.decl, need)?));
                args.push(name);
            } else {
                args.push("rt::zero()".into());
            }
        }
        if let Some(ty) = signature.result {
            let decl = Decl { name_span: command.decl.name_span, ..Decl::default() };
            reads.push(("result".into(), self.read(ty, &decl, Need::Everything)?));
            args.push("result".into());
        }
        args.extend(signature.has_externs.then(|| "externs".into()));
        args.push("cx".into());
        Ok(Call { index, method: program.symbols.function(id), reads, args })
    }

    fn reader(&mut self, ty: TypeId, name: String) -> Result<Reader<'a>, Error> {
        let program = self.program;
        let parts: Vec<_> = match program.api[ty] {
            Type::Class(id) => program.api[id].fields.iter().map(|it| (it.ty, &it.decl)).collect(),
            Type::Union(id) => {
                program.api[id].variants.iter().map(|it| (it.ty, &it.decl)).collect()
            }
            _ => Vec::new(),
        };
        let is_union = matches!(program.api[ty], Type::Union(_));
        let reads_args = is_union || parts.iter().any(|&(part, _)| is_read(program.api, part));
        let member = |(index, (part, decl))| {
            Ok((program.symbols.member(ty, index), self.read(part, decl, Need::Everything)?))
        };
        let members: Vec<_> =
            parts.into_iter().enumerate().map(member).collect::<Result<_, Error>>()?;
        Ok(Reader { name, ty: &program.types[ty].name, is_union, reads_args, members })
    }

    /// Code that reads the value of `decl` from `args`.
    fn read(&mut self, ty: TypeId, decl: &Decl, need: Need) -> Result<String, Error> {
        let (api, types) = (self.program.api, &self.program.types);
        if handle_name(api, ty).is_some() {
            return self.handle("args.handle()?", ty, decl);
        }
        let mut part = |ty| self.read(ty, decl, Need::Everything);
        Ok(match api[ty] {
            Type::Pseudonym(id) if !types[ty].is_newtype => {
                self.read(api[id].target, decl, need)?
            }
            Type::Builtin(Builtin::Void) => "()".into(),
            Type::Builtin(Builtin::String) => "rt::Text::from(args.bytes()?)".into(),
            Type::Builtin(builtin) => format!("args.{}()?", scalar_name(builtin)),
            Type::Callback(_) => "rt::zero()".into(),
            Type::Enum(id) => {
                format!("{}(args.u64()? as {})", types[ty].name, scalar_name(api[id].base))
            }
            Type::Class(_) | Type::Union(_) => {
                let name = || self.names.claim(Case::Snake, &format!("read_{}", types[ty].name));
                format!("args.nested({})?", self.readers.entry(ty).or_insert_with(name))
            }
            Type::Slice(element) if is_byte(api, element) => match need {
                _ if MemberFacts::of(decl).is_digest => "rt::decode::readback(args)?".into(),
                Need::Everything => "rt::Slice::from_raw(args.bytes()?.to_vec())".into(),
                _ => "rt::Slice::unobserved(args.blob()?.size())".into(),
            },
            Type::Slice(element) => {
                format!(
                    "rt::Slice::from(args.list({})?)",
                    closure(api, &[element], &part(element)?)
                )
            }
            Type::Array { element, .. } => {
                format!("rt::decode::array(args, {})?", closure(api, &[element], &part(element)?))
            }
            Type::Optional(held) => {
                format!("args.option({})?", closure(api, &[held], &part(held)?))
            }
            Type::Reference(held) => {
                format!(
                    "args.option({})?.map_or_else(rt::zero, rt::Ref::new)",
                    closure(api, &[held], &part(held)?)
                )
            }
            Type::Map { key, value, .. } => {
                let pair = format!("({}, {})", part(key)?, part(value)?);
                format!("rt::Map::from(args.list({})?)", closure(api, &[key, value], &pair))
            }
            Type::Pointer { .. } | Type::Pseudonym(_) | Type::Error => {
                return Err(self.refuse(ty, decl));
            }
        })
    }

    /// The handle of type `ty` whose id `id` computes.
    fn handle(&self, id: &str, ty: TypeId, decl: &Decl) -> Result<String, Error> {
        let (api, types) = (self.program.api, &self.program.types);
        let inner = match api.shape(ty) {
            Type::Pointer { .. } => format!("rt::Pointer::new({id})"),
            Type::Builtin(it) if it.is_integer() && scalar_name(it) == "u64" => id.to_owned(),
            Type::Builtin(it) if it.is_integer() => format!("rt::decode::id({id})?"),
            _ => return Err(self.refuse(ty, decl)),
        };
        let newtypes: Vec<_> = types.newtypes(api, ty).collect();
        Ok(newtypes
            .iter()
            .rfold(inner, |inner, &newtype| format!("{}({inner})", types[newtype].name)))
    }

    fn refuse(&self, ty: TypeId, decl: &Decl) -> Error {
        let spelling = self.program.api.types.spelling(ty);
        let message = format!("this target cannot read a `{spelling}` back from a trace");
        Error::unsupported(self.program.api, decl.name_span, message)
    }
}

/// Whether reading a value of `ty` looks at the record.
fn is_read(api: &Api, ty: TypeId) -> bool {
    !matches!(api.shape(ty), Type::Builtin(Builtin::Void) | Type::Callback(_))
        || handle_name(api, ty).is_some()
}

/// A closure around `read`, which reads values of these types.
fn closure(api: &Api, types: &[TypeId], read: &str) -> String {
    let args = if types.iter().any(|&ty| is_read(api, ty)) { "args" } else { "_" };
    format!("|{args}| rt::ok({read})")
}
