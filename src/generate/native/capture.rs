//! The template context of the capture layer: a wrapper for each object, and its methods.

use serde::Serialize;

use super::arguments::public_call;
use super::binding::*;
use super::spell::{self, Converter, Handles, Operand, Speller};
use super::wanted::Wanted;
use super::{unwrap, write};

#[derive(Serialize)]
pub struct Layer {
    wrappers: Vec<Wrapper>,
    /// The functions through which glue records.
    calls: Vec<Call>,
    constants: Vec<(String, u16)>,
    writers: Vec<Converter>,
    unwrappers: Vec<Converter>,
}

#[derive(Serialize)]
struct Wrapper {
    name: String,
    snake: String,
    docs: String,
    native: String,
    has_lifetime: bool,
    backend_handle: String,
    /// The type of its `real` field.
    kept: String,
    /// The type that `wrap` takes.
    given: String,
    is_shared: bool,
    is_locked: bool,
    /// Whether the backend returns it. The first object of all is made from the public API.
    is_dispatched: bool,
    /// A pass, whose backend trait demands `Drop`.
    is_pass: bool,
    /// Whether glue writes the trait's `impl`, and takes the generated methods from a macro.
    has_glue: bool,
    glue_returns: bool,
    drop: String,
    methods: Vec<Method>,
}

#[derive(Serialize)]
struct Method {
    name: String,
    is_unsafe: bool,
    generics: &'static str,
    receiver: &'static str,
    params: Vec<String>,
    result: Option<String>,
    /// Iterators that must be drained, since both the trace and the real call need their items.
    collected: Vec<String>,
    /// Statements that find each handle's wrapper once, for both the trace and the real call.
    lookups: Vec<String>,
    record: Option<Record>,
    needs_arena: bool,
    call: String,
    call_is_unsafe: bool,
    /// The wrapper of the object that it creates.
    creates: Option<String>,
    glue_returns: Option<String>,
}

#[derive(Serialize)]
struct Record {
    constant: String,
    /// Whether it needs ordering only among its receiver's calls.
    is_local: bool,
    steps: Vec<String>,
    may_meet_unknown: bool,
}

#[derive(Serialize)]
struct Call {
    name: String,
    qualified: String,
    docs: String,
    params: Vec<String>,
    record: Record,
    creates: Option<String>,
}

#[derive(Default)]
struct Builder {
    writers: Wanted,
    unwrappers: Wanted,
    constants: Vec<(String, u16)>,
}

pub fn layer(binding: &Binding) -> Layer {
    let mut builder = Builder::default();
    let present: Vec<_> = binding.commands.iter().filter(|command| command.is_present).collect();
    let wrappers = binding.objects.iter().map(|object| builder.wrapper(object, &present)).collect();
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
        let given = spell::kept(object, Side::Capture);
        let is_locked = object.sharing == Sharing::Locked;
        let drop = own().find(|command| command.role == Role::Drop);
        Wrapper {
            name: object.name.clone(),
            snake: object.snake.clone(),
            docs: object.docs.clone(),
            native: object.native.clone(),
            has_lifetime: object.has_lifetime,
            backend_handle: spell::backend_handle(object),
            kept: if is_locked { format!("glue::Locked<{given}>") } else { given.clone() },
            given,
            is_shared: object.sharing == Sharing::Shared,
            is_locked,
            is_dispatched: commands.iter().any(|command| {
                command.receiver.is_some()
                    && command.result_object().is_some_and(|result| result.name == object.name)
            }),
            is_pass: object.sharing == Sharing::Exclusive && !object.glue.capture,
            has_glue: object.glue.capture || methods().any(|command| command.glue.capture),
            glue_returns: object.glue_returns,
            drop: drop.map(|command| self.constant(command)).unwrap_or_default(),
            methods: methods()
                .filter(|c| !c.glue.capture)
                .map(|c| self.method(c, object))
                .collect(),
        }
    }

    fn method(&mut self, command: &Command, object: &Object) -> Method {
        // The backend ties the items of several iterators to one lifetime.
        let iterators = || command.params.iter().filter(|param| param.marks.iterator);
        let is_tied = iterators().count() > 1;
        let param = |param: &Member| {
            let tied = is_tied && param.marks.iterator;
            let speller = if tied { Speller::tied } else { Speller::elided }(Handles::Backend);
            format!("{}: {}", param.local, speller.shape(&param.shape, param.marks))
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
            generics: if is_tied { "<'a>" } else { "" },
            receiver: if command.takes_mut { "&mut self" } else { "&self" },
            params: command.params.iter().map(param).collect(),
            result: match (&command.result, created) {
                (Shape::Void, _) => None,
                (_, Some(object)) if object.glue_returns => {
                    Some(format!("glue::New{}", object.name))
                }
                (_, Some(object)) => Some(spell::backend_handle(object)),
                (shape, None) => Some(Speller::elided(Handles::Public).shape(shape, owned)),
            },
            collected: iterators().map(|param| param.local.clone()).collect(),
            lookups: command.params.iter().filter_map(lookup).collect(),
            record: (command.role == Role::Method).then(|| self.record(command, Handles::Backend)),
            needs_arena: command.params.iter().any(|param| param.facts().needs_arena),
            call: self.forward(command, receiver),
            call_is_unsafe: command.call_is_unsafe,
            creates: created.map(|object| object.name.clone()),
            glue_returns: created.filter(|o| o.glue_returns).map(|object| object.snake.clone()),
        }
    }

    fn forward(&mut self, command: &Command, receiver: &str) -> String {
        let call = public_call(command, receiver, |param| {
            let at = Operand::place(&param.local);
            match (param.facts().has_handles, &param.shape) {
                (false, _) if param.marks.copied => format!("{}.clone()", param.local),
                (false, Shape::List(_)) if param.marks.iterator => {
                    format!("{}.into_iter()", at.text)
                }
                (false, _) => at.text,
                (true, shape) => {
                    let real = unwrap::value(shape, param.marks, &at, &mut self.unwrappers);
                    let is_lent = param.marks.borrowed && !param.marks.copied;
                    if is_lent { format!("&{real}") } else { real }
                }
            }
        });
        match command.result_object() {
            Some(object) if object.glue.capture => call + ".into()",
            _ => call,
        }
    }

    fn call(&mut self, command: &Command) -> Call {
        let recorded = command.params.iter().filter(|p| !matches!(p.shape, Shape::Callback { .. }));
        let params = recorded.map(|param| {
            let marks = Marks { iterator: false, ..param.marks };
            format!("{}: {}", param.local, Speller::elided(Handles::Ids).shape(&param.shape, marks))
        });
        let params = params.collect();
        // Glue forwards the call itself, and needs the converters for that.
        for param in command.params.iter().filter(|param| param.facts().has_handles) {
            unwrap::value(&param.shape, param.marks, &Operand::place(""), &mut self.unwrappers);
        }
        Call {
            name: command.snake.clone(),
            qualified: command.qualified.clone(),
            docs: command.docs.clone(),
            params,
            record: self.record(command, Handles::Ids),
            creates: command.result_object().map(|object| object.name.clone()),
        }
    }

    fn record(&mut self, command: &Command, handles: Handles) -> Record {
        let write = |param: &Member| {
            write::member(param, &Operand::place(&param.local), handles, &mut self.writers)
        };
        let mut steps: Vec<_> = command.params.iter().flat_map(write).collect();
        steps.extend(command.result_object().map(|_| "out.handle(tag.id());".to_owned()));
        let in_pass = command.receiver.as_ref().is_some_and(|r| r.sharing == Sharing::Exclusive);
        Record {
            constant: self.constant(command),
            is_local: in_pass && handles == Handles::Backend && command.result_object().is_none(),
            steps,
            may_meet_unknown: command.params.iter().any(|param| param.facts().has_open_union),
        }
    }

    fn constant(&mut self, command: &Command) -> String {
        let name = command.snake.to_uppercase();
        self.constants.push((name.clone(), command.index));
        name
    }
}

fn lookup(param: &Member) -> Option<String> {
    let local = &param.local;
    match &param.shape {
        _ if param.marks.public => None,
        Shape::Handle(_) => Some(format!("let {local} = {local}.wrapper();")),
        Shape::Optional(inner) if matches!(**inner, Shape::Handle(_)) => {
            Some(format!("let {local} = {local}.map(Dispatch::wrapper);"))
        }
        _ => None,
    }
}
