//! Code that reads the library's values from a trace.

use serde::Serialize;

use super::converter::{Converter, Wanted};
use super::expr::Expr;
use super::library::{Kind, Marks, Member, Named, Primitive, Replayed, Shape, Sharing, Storage};
use super::rust_types::{self, Handles, TypeWriter};

pub type Reader = Converter<Step, Reading>;

#[derive(Serialize)]
pub struct Reading {
    ty: String,
    /// Whether the value refers to the trace's bytes or to the context.
    borrows: bool,
    takes_context: bool,
    uses_context: bool,
    /// For flags, the bits that have names, as a literal.
    named_bits: Option<String>,
}

/// What is done with the bytes of one member.
#[derive(Serialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Step {
    Read {
        value: String,
    },
    /// They are stepped over by these statements.
    Skip {
        statements: String,
    },
    /// The library lacks the field, so these reads must give these values, those of its default.
    Expect {
        reads: Vec<(&'static str, String)>,
    },
}

pub fn converter(named: &Named, wanted: &mut Wanted) -> Reader {
    let mut reads = Reads::new(wanted);
    let own = Reading {
        ty: TypeWriter::tied(Handles::Public).named(named),
        borrows: rust_types::borrows(named),
        takes_context: takes_context(named),
        uses_context: false,
        named_bits: match &named.kind {
            Kind::Flags(all) => {
                Some(format!("{:#x}", all.iter().fold(0, |bits, it| bits | it.value)))
            }
            _ => None,
        },
    };
    let mut reader = Converter::new(named, own, |member, _| match &member.stand_in {
        Some(stand_in) if let Some(skip) = &stand_in.skip => {
            Step::Skip { statements: skip.clone() }
        }
        Some(stand_in) if !member.is_present => {
            let reads = stand_in.default.iter().map(|Primitive(method, it)| (*method, it.clone()));
            Step::Expect { reads: reads.collect() }
        }
        _ => Step::Read { value: reads.member(member) },
    });
    let needs_trust = |it: &Member| it.is_present && it.replayed == Replayed::IfTrusted;
    reader.own.uses_context = reads.uses_context
        || matches!(&named.kind, Kind::Union { variants, .. } if variants.iter().any(needs_trust));
    reader
}

/// Plain enums and flags are the only types sure to need neither objects nor memory.
fn takes_context(named: &Named) -> bool {
    !matches!(named.kind, Kind::Enum(_) | Kind::Flags(_))
}

/// Makes the expressions of one function, which read from `input`.
pub struct Reads<'a> {
    wanted: &'a mut Wanted,
    /// Whether any of them needs `cx`, for objects, memory or the user's trust.
    pub uses_context: bool,
}

enum Read {
    Value(String),
    Result(Expr),
}

impl Read {
    fn fallible(text: String) -> Self {
        Self::Result(text.into())
    }

    fn value(self) -> String {
        match self {
            Self::Value(text) => text,
            Self::Result(expr) => expr.text + "?",
        }
    }

    fn closure(self) -> String {
        match self {
            Self::Value(text) => format!("|input| anyhow::Ok({text})"),
            Self::Result(expr) => expr.closure("input"),
        }
    }

    fn stored(self, storage: Storage) -> Self {
        if storage == Storage::Borrowed { self } else { Self::Value(self.value() + ".into()") }
    }
}

impl<'a> Reads<'a> {
    pub fn new(wanted: &'a mut Wanted) -> Self {
        Self { wanted, uses_context: false }
    }

    pub fn member(&mut self, member: &Member) -> String {
        let read = self.read(&member.shape, member.marks).value();
        match member.replayed {
            Replayed::IfTrusted => format!("{}.if_trusted({read})", self.context()),
            _ => read,
        }
    }

    fn context(&mut self) -> &'static str {
        self.uses_context = true;
        "cx"
    }

    fn read(&mut self, shape: &Shape, marks: Marks) -> Read {
        let plain = |method| Read::fallible(format!("input.{method}()"));
        match shape {
            Shape::Void => Read::Value("()".into()),
            Shape::Scalar(name) if marks.nonzero => {
                Read::fallible(format!("NonZero::new(input.{name}()?).ok_or_else(zero)"))
            }
            Shape::Scalar(name) => plain(*name),
            Shape::Text => plain("string").stored(marks.storage),
            Shape::Bytes => plain("bytes").stored(marks.storage),
            Shape::Readback => plain("readback"),
            // Only glue takes an object that a call may change or use up, and looks it up itself.
            Shape::Handle(object) if object.sharing != Sharing::Shared => plain("handle"),
            Shape::Handle(object) => {
                let table = format!("{}.objects.{}", self.context(), object.snake);
                Read::fallible(format!("{table}.get(input.handle()?)"))
            }
            Shape::Named(_) if marks.borrowed => {
                let owned = self.read(shape, Marks::default()).value();
                Read::Value(format!("{}.keep({owned})", self.context()))
            }
            Shape::Named(named) => {
                let module = if let Kind::Glue = named.kind {
                    "glue::read"
                } else {
                    self.wanted.add(named);
                    "read"
                };
                let arguments = match takes_context(named) {
                    true => format!("input, {}", self.context()),
                    false => "input".to_owned(),
                };
                Read::Result(Expr::call(format!("{module}::{}", named.snake), arguments))
            }
            Shape::Opaque(_) => Read::Value("Default::default()".into()),
            Shape::Callback { arity, .. } => {
                Read::Value(format!("|{}| {{}}", vec!["_"; *arity].join(", ")))
            }
            Shape::Optional(inner) => {
                Read::fallible(format!("input.option({})", self.read(inner, marks).closure()))
            }
            Shape::Array(element, _) => {
                Read::fallible(format!("array(input, {})", self.read(element, marks).closure()))
            }
            Shape::List(element) => {
                let each = self.read(element, Marks::default()).closure();
                let owned = Read::fallible(format!("input.list({each})"));
                match marks.storage {
                    Storage::Borrowed if !marks.iterator => {
                        Read::fallible(format!("{}.list(input, {each})", self.context()))
                    }
                    Storage::Cow => owned.stored(Storage::Cow),
                    _ => owned,
                }
            }
        }
    }
}
