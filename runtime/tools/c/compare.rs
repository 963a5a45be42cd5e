//! Comparing what a call gave back in a replay with what it gave the program.
//!
//! Both are encoded alike, except that the replay's has the library's own handles in place of ids.

use anyhow::Result;
use apic_record::c::{Ids, Origin};
use apic_record::{Blob, Decoder, Readback};

use crate::schema::{Field, Type, TypeId};
use crate::show::quoted;
use crate::{Call, ImageLayout, Outputs, Value};

/// Leaves handles and addresses as they are.
pub(super) struct Raw;

impl Ids for Raw {
    fn handle(&mut self, _: u16, value: u64, _: Origin) -> u64 {
        value
    }

    fn lend(&mut self, address: u64) -> u64 {
        address
    }

    fn memory(&mut self, address: u64, _: bool) -> Option<u64> {
        Some(address)
    }
}

/// How many characters of a text that differs are shown.
const SHOWN: usize = 80;

/// Reports the differences to `outputs`. Gives each recorded id with its type and its new value.
pub(super) fn compare(
    recorded: &Call,
    replayed: &[u8],
    image: Option<ImageLayout>,
    outputs: &mut Outputs,
) -> Result<Vec<(u64, TypeId, u64)>> {
    let fields = recorded.definition().fields(recorded.is_outcome);
    let decoder = &mut Decoder::new(replayed, &());
    let new = Value::decode_fields(recorded.schema(), fields.clone(), decoder)?;
    let mut comparison = Comparison {
        call: recorded,
        outputs,
        image,
        path: Default::default(),
        handles: Default::default(),
        verdict: None,
    };
    for ((field, old), new) in fields.zip(recorded.values()?).zip(new) {
        comparison.member(Some(field), field.ty, (&old, &new), false)?;
    }
    if let Some(verdict) = comparison.verdict {
        comparison.outputs.compared(verdict);
    }
    Ok(comparison.handles)
}

/// Whether an outcome's result is a pointer other than null, of which a replay could check more.
pub(super) fn returns_pointer(outcome: &Call) -> Result<bool> {
    let varies = outcome.definition().result.as_ref().is_none_or(|result| result.varies);
    Ok(!varies
        && match outcome.values()?.first() {
            Some(Value::Variant(_, pointer)) => !is_null(pointer),
            pointer => pointer.is_some_and(|pointer| !is_null(pointer)),
        })
}

/// The class in which the schema holds an address together with its contents.
const KEPT: &str = "Kept";

enum Step<'a> {
    Field(&'a str),
    At(usize),
}

struct Comparison<'c, 'a> {
    call: &'c Call<'a>,
    outputs: &'c mut Outputs,
    image: Option<ImageLayout>,
    path: Vec<Step<'a>>,
    handles: Vec<(u64, TypeId, u64)>,
    /// Once anything was compared, the first difference.
    verdict: Option<Result<(), String>>,
}

impl<'a> Comparison<'_, 'a> {
    fn member(
        &mut self,
        field: Option<&'a Field>,
        ty: TypeId,
        values: (&Value<'a>, &Value),
        varies: bool,
    ) -> Result<()> {
        let name = field.map(|field| &*field.name).filter(|name| !name.is_empty());
        self.path.extend(name.map(Step::Field));
        self.value(ty, values, varies || field.is_some_and(|field| field.varies))?;
        self.path.truncate(self.path.len() - usize::from(name.is_some()));
        Ok(())
    }

    fn value(&mut self, id: TypeId, (old, new): (&Value<'a>, &Value), varies: bool) -> Result<()> {
        let ty = &self.call.schema()[id];
        match (old, new) {
            (&Value::Handle(old), &Value::Handle(new)) => {
                self.handles.extend((old != 0).then_some((old, id, new)));
                if !varies && (old == 0) != (new == 0) {
                    self.differ(presence(old != 0), presence(new != 0));
                }
            }
            (Value::Variant(a, x), Value::Variant(b, y)) if a != b => {
                // Whether a pointer that nobody follows lies in an argument is a matter of chance.
                if !varies && (is_null(x) || is_null(y)) {
                    self.differ(presence(!is_null(x)), presence(!is_null(y)));
                } else if !varies && !is_bare(x) && !is_bare(y) {
                    self.differ("one kind of data", "another");
                }
            }
            (Value::Optional(_) | Value::Pointer(_), _) if is_null(old) != is_null(new) => {
                if !varies {
                    self.differ(presence(!is_null(old)), presence(!is_null(new)));
                }
            }
            (
                Value::Group(_)
                | Value::List(_)
                | Value::Variant(..)
                | Value::Optional(_)
                | Value::Pointer(_),
                _,
            ) => {
                let counts = [old, new].map(|value| value.children().len());
                let members = old.members(ty).zip(new.children());
                for (index, ((field, member, old), new)) in members.enumerate() {
                    let outer = self.path.len();
                    // How a pointer is recorded is nothing that its user wrote.
                    let is_wrapper = matches!(ty, Type::Union { .. }) || ty.name() == Some(KEPT);
                    if is_wrapper {
                        self.value(
                            member,
                            (old, new),
                            varies || field.is_some_and(|it| it.varies),
                        )?;
                        continue;
                    }
                    self.path.extend((field.is_none() && counts[0] > 1).then_some(Step::At(index)));
                    self.member(field, member, (old, new), varies)?;
                    self.path.truncate(outer);
                }
                if !varies && counts[0] != counts[1] {
                    self.differ(format!("{} long", counts[0]), format!("{} long", counts[1]));
                }
            }
            _ if varies => {}
            (&Value::Readback { len, hash, kept }, Value::Readback { kept: Some(new), .. }) => {
                let bytes = kept.map(|kept| self.call.load(kept)).transpose()?;
                if len + new.size() > 0 {
                    self.outputs.readback(Readback { len, hash, bytes }, inline(new), self.image);
                }
            }
            (&Value::Blob(old), Value::Blob(new)) => self.text(self.call.load(old)?, inline(new)),
            _ => match (scalar(ty, old), scalar(ty, new)) {
                (old, new) if old == new => _ = self.verdict.get_or_insert(Ok(())),
                (old, new) => self.differ(old, new),
            },
        }
        Ok(())
    }

    fn text(&mut self, old: &[u8], new: &[u8]) {
        if old == new {
            self.verdict.get_or_insert(Ok(()));
            return;
        }
        let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let start = same.saturating_sub(SHOWN / 2);
        let [old, new] = [old, new].map(|text| {
            let shown = &text[start..text.len().min(start + SHOWN)];
            format!(
                "{}{}",
                if start > 0 { "..." } else { "" },
                quoted(&String::from_utf8_lossy(shown))
            )
        });
        self.differ(old, new);
    }

    fn differ(&mut self, old: impl std::fmt::Display, new: impl std::fmt::Display) {
        if !matches!(self.verdict, Some(Err(_))) {
            let step = |step: &Step| match step {
                Step::Field(name) => format!(".{name}"),
                Step::At(index) => format!("[{index}]"),
            };
            let path: String = self.path.iter().map(step).collect();
            let path = path.trim_start_matches('.');
            self.verdict = Some(Err(format!("`{path}` was {old} when recorded, and is now {new}")));
        }
    }
}

fn presence(is_present: bool) -> &'static str {
    if is_present { "not null" } else { "null" }
}

fn is_null(value: &Value) -> bool {
    matches!(value, Value::Optional(None) | Value::Pointer(None))
}

/// Whether it is an address without contents.
fn is_bare(value: &Value) -> bool {
    matches!(value, Value::Handle(_))
}

fn inline<'v>(blob: &Blob<'v>) -> &'v [u8] {
    if let Blob::Inline(bytes) = blob { bytes } else { &[] }
}

/// Text that is equal for equal values. Every NaN is the same one.
fn scalar(ty: &Type, value: &Value) -> String {
    match *value {
        Value::Bool(value) => value.to_string(),
        Value::Uint(value) => {
            ty.entry_name(value).map_or(ty.number(value).to_string(), str::to_owned)
        }
        Value::Int(value) => value.to_string(),
        Value::F32(value) => format!("{value:?}"),
        Value::F64(value) => format!("{value:?}"),
        _ => String::new(),
    }
}
