//! The template context of the capture layer: a wrapper for each object, and its methods.

use serde::Serialize;

use super::converter::Wanted;
use super::expr::Operand;
use super::library::*;
use super::public_call::PublicCall;
use super::rust_types::{self, Handles, TypeWriter};
use super::unwrap::{self, Unwrapper};
use super::write::{self, Writer};

#[derive(Serialize)]
pub struct Layer {
    wrappers: Vec<Wrapper>,
    /// The functions through which glue records.
    calls: Vec<Call>,
    constants: Vec<(String, u16)>,
    writers: Vec<Writer>,
    unwrappers: Vec<Unwrapper>,
}

#[derive(Serialize)]
struct Wrapper {
    name: String,
    snake: String,
    docs: String,
    native: String,
    has_lifetime: bool,
    backend_handle: String,
    /// The type in which it keeps the library's object.
    kept: String,
    is_shared: bool,
    is_locked: bool,
    /// Whether the backend returns it. The first object of all is made from the public API.
    is_dispatched: bool,
    /// A pass, whose backend trait demands `Drop`.
    is_pass: bool,
    /// Whether glue writes the trait's `impl`, and takes the generated methods from a macro.
    has_glue: bool,
    drop: String,
    methods: Vec<Method>,
}

#[derive(Serialize)]
struct Method {
    name: String,
    is_unsafe: bool,
    /// The backend ties the items of several iterators to one lifetime.
    has_lifetime: bool,
    takes_mut: bool,
    is_ordered: bool,
    params: Vec<Param>,
    result: Option<String>,
    record: Option<Record>,
    needs_arena: bool,
    call: PublicCall,
    /// The wrapper of the object that it creates.
    creates: Option<String>,
    glue_returns: Option<String>,
}

#[derive(Serialize)]
struct Param {
    name: String,
    ty: String,
    /// It must be drained, since both the trace and the real call need its items.
    is_iterator: bool,
    /// Whether it is a handle, perhaps an optional one, whose wrapper is found once for both.
    has_wrapper: bool,
    is_optional: bool,
}

impl Param {
    fn new(param: &Member, ty: String) -> Self {
        let (is_optional, held) = match &param.shape {
            Shape::Optional(held) => (true, &**held),
            shape => (false, shape),
        };
        Self {
            name: param.local.clone(),
            ty,
            is_iterator: param.marks.iterator,
            has_wrapper: matches!(held, Shape::Handle(_)) && !param.marks.public,
            is_optional,
        }
    }
}

#[derive(Serialize)]
struct Record {
    constant: String,
    /// Whether it needs ordering only among its receiver's calls.
    is_local: bool,
    /// The calls that write its arguments.
    writes: Vec<String>,
    has_result: bool,
    may_meet_unknown: bool,
}

#[derive(Serialize)]
struct Call {
    name: String,
    qualified: String,
    params: Vec<Param>,
    record: Record,
    creates: Option<String>,
}

#[derive(Default)]
struct Builder {
    writers: Wanted,
    unwrappers: Wanted,
    constants: Vec<(String, u16)>,
}

pub fn layer(library: &Library) -> Layer {
    let mut builder = Builder::default();
    let present: Vec<_> = library.commands.iter().filter(|command| command.is_present).collect();
    let wrappers = library.objects.iter().map(|object| builder.wrapper(object, &present)).collect();
    let by_glue = present.iter().filter(|command| match command.role {
        Role::Method => command.glue.capture,
        role => role == Role::Synthetic,
    });
    let calls = by_glue.map(|command| builder.call(command)).collect();
    builder.constants.sort_by_key(|&(_, index)| index);
    Layer {
        wrappers,
        calls,
        constants: builder.constants,
        writers: builder.writers.converters(write::converter),
        unwrappers: builder.unwrappers.converters(unwrap::converter),
    }
}

impl Builder {
    fn wrapper(&mut self, object: &Object, commands: &[&Command]) -> Wrapper {
        let own = || commands.iter().filter(|command| command.belongs_to(object));
        let methods = || own().filter(|command| matches!(command.role, Role::Method | Role::Query));
        let drop = own().find(|command| command.role == Role::Drop);
        Wrapper {
            name: object.name.clone(),
            snake: object.snake.clone(),
            docs: object.docs.clone(),
            native: object.native.clone(),
            has_lifetime: object.has_lifetime,
            backend_handle: rust_types::backend_handle(object),
            kept: rust_types::kept(object, Side::Capture),
            is_shared: object.sharing == Sharing::Shared,
            is_locked: object.sharing == Sharing::Locked,
            is_dispatched: commands.iter().any(|command| {
                command.receiver.is_some()
                    && command.result_object().is_some_and(|result| result.name == object.name)
            }),
            is_pass: object.sharing == Sharing::Exclusive && !object.glue.capture,
            has_glue: object.glue.capture || methods().any(|command| command.glue.capture),
            drop: drop.map(|command| self.constant(command)).unwrap_or_default(),
            methods: methods()
                .filter(|c| !c.glue.capture)
                .map(|c| self.method(c, object))
                .collect(),
        }
    }

    fn method(&mut self, command: &Command, object: &Object) -> Method {
        let is_tied = command.params.iter().filter(|param| param.marks.iterator).count() > 1;
        let param = |param: &Member| {
            let tied = is_tied && param.marks.iterator;
            let types = if tied { TypeWriter::tied } else { TypeWriter::elided }(Handles::Backend);
            Param::new(param, types.shape(&param.shape, param.marks))
        };
        let receiver = match object.sharing {
            Sharing::Locked if command.consumes => "self.real.take()",
            Sharing::Locked => "self.real.lock()",
            Sharing::Exclusive if object.glue.capture => "self.real.get()",
            _ => "self.real",
        };
        let created = command.result_object();
        let owned = Marks { storage: Storage::Owned, ..Marks::default() };
        Method {
            name: command.name.clone(),
            is_unsafe: command.backend_is_unsafe,
            has_lifetime: is_tied,
            is_ordered: command.is_ordered,
            takes_mut: command.takes_mut,
            params: command.params.iter().map(param).collect(),
            result: match (&command.result, created) {
                (Shape::Void, _) => None,
                (_, Some(object)) if object.glue_returns => {
                    Some(format!("glue::New{}", object.name))
                }
                (_, Some(object)) => Some(rust_types::backend_handle(object)),
                (shape, None) => Some(TypeWriter::elided(Handles::Public).shape(shape, owned)),
            },
            record: (command.role == Role::Method).then(|| self.record(command, Handles::Backend)),
            needs_arena: command.params.iter().any(|param| param.facts().needs_arena),
            call: self.forward(command, receiver),
            creates: created.map(|object| object.name.clone()),
            glue_returns: created.filter(|o| o.glue_returns).map(|object| object.snake.clone()),
        }
    }

    fn forward(&mut self, command: &Command, receiver: &str) -> PublicCall {
        PublicCall::new(command, Side::Capture, receiver.to_owned(), |param| {
            let at = Operand::place(&param.local);
            match (param.facts().has_handles, &param.shape) {
                (_, &Shape::Callback { arity, .. }) => {
                    // A callback may wait for another thread's call.
                    let args = Vec::from_iter((0..arity).map(|at| format!("arg{at}"))).join(", ");
                    format!("move |{args}| {{ apic_record::give_up_turn(); {}({args}) }}", at.text)
                }
                (false, _) if param.marks.copied => format!("{}.clone()", param.local),
                (false, Shape::List(_)) if param.marks.iterator => {
                    format!("{}.into_iter()", at.text)
                }
                (false, _) => at.text,
                (true, shape) => {
                    let real = unwrap::value(shape, param.marks, &at, &mut self.unwrappers).text;
                    let is_lent = param.marks.borrowed && !param.marks.copied;
                    if is_lent { format!("&{real}") } else { real }
                }
            }
        })
    }

    fn call(&mut self, command: &Command) -> Call {
        let recorded = command.params.iter().filter(|p| !matches!(p.shape, Shape::Callback { .. }));
        let params = recorded.map(|param| {
            let marks = Marks { iterator: false, ..param.marks };
            Param::new(param, TypeWriter::elided(Handles::Ids).shape(&param.shape, marks))
        });
        let params = params.collect();
        // Glue forwards the call itself, and needs the converters for that.
        for param in command.params.iter().filter(|param| param.facts().has_handles) {
            unwrap::value(&param.shape, param.marks, &Operand::place(""), &mut self.unwrappers);
        }
        Call {
            name: command.snake.clone(),
            qualified: command.qualified.clone(),
            params,
            record: self.record(command, Handles::Ids),
            creates: command.result_object().map(|object| object.name.clone()),
        }
    }

    fn record(&mut self, command: &Command, handles: Handles) -> Record {
        let write = |param: &Member| {
            write::member(param, &Operand::place(&param.local), handles, &mut self.writers)
        };
        let writes = command.params.iter().flat_map(write).collect();
        let in_pass = command.receiver.as_ref().is_some_and(|r| r.sharing == Sharing::Exclusive);
        Record {
            constant: self.constant(command),
            is_local: in_pass && handles == Handles::Backend && command.result_object().is_none(),
            writes,
            has_result: command.result_object().is_some(),
            may_meet_unknown: command.params.iter().any(|param| param.facts().has_open_union),
        }
    }

    fn constant(&mut self, command: &Command) -> String {
        let name = command.snake.to_uppercase();
        self.constants.push((name.clone(), command.index));
        name
    }
}
