//! `diff`: finding where two traces part.

use std::mem::discriminant;
use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashMap;
use rangemap::RangeSet;

use super::announce;
use crate::progress::{bar, tick, with_caveats};
use crate::schema::{Command, Field, Role, Type, TypeId};
use crate::show::{Shown, counted};
use crate::{Api, Blob, Call, Names, Trace, Value, Varying};

/// How many bytes are shown from where two uploads or readbacks first differ.
const SHOWN_BYTES: usize = 16;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The first trace
    a: PathBuf,
    /// The second trace
    b: PathBuf,
    /// Stop after this many calls that differ
    #[arg(long, value_name = "N", default_value = "10")]
    limit: NonZeroU64,
}

/// Says whether the traces are the same.
pub(crate) fn run<A: Api>(options: &Options) -> Result<bool> {
    let open = |path| A::open(path).map(with_caveats);
    let traces = [open(&options.a)?, open(&options.b)?];
    let progress = bar("comparing", traces[0].call_count());
    let mut names = traces.each_ref().map(|trace| Names::new(trace, 0));
    let [mut calls_a, mut calls_b] = traces.each_ref().map(Trace::calls);
    let (mut pairs, mut compared, mut differing) = (Pairs::default(), 0, 0);
    let varying = traces.each_ref().map(|trace| Varying::new(trace, A::model));
    let mut readbacks = Readbacks { varying, not_compared: 0, needs_kept_bytes: false };
    while differing < options.limit.get() {
        let a = loop {
            match calls_a.next_call()? {
                Some(call) if depends_on_timing(call.definition()) => names[0].observe(&call)?,
                next => break next,
            }
        };
        let b = loop {
            match calls_b.next_call()? {
                Some(call) if depends_on_timing(call.definition()) => names[1].observe(&call)?,
                next => break next,
            }
        };
        for (call, names) in [a, b].iter().zip(&mut names) {
            call.map(|call| names.observe_creation(&call).map(drop)).transpose()?;
        }
        let aligned =
            a.zip(b).filter(|(a, b)| (a.command, a.is_outcome) == (b.command, b.is_outcome));
        let Some((a, b)) = aligned else {
            if a.is_none() && b.is_none() {
                break;
            }
            let lines = lines([a, b], &mut names)?;
            progress.suspend(|| announce(format_args!("the traces part here:{lines}")));
            return Ok(false);
        };
        tick(&progress, a.index);
        compared += u64::from(!a.is_outcome);
        if let Some(difference) = pairs.compare_calls([a, b], &mut names, &mut readbacks)? {
            let lines = lines([Some(a), Some(b)], &mut names)?;
            progress.suspend(|| announce(format_args!("{a} differs in {difference}{lines}")));
            differing += 1;
        }
        if names[0].observe_drop(&a).is_some() {
            pairs.forget(a.receiver);
        }
        names[1].observe_drop(&b);
    }
    drop(progress);
    if differing < options.limit.get()
        && let [Some(a), Some(b)] = traces.each_ref().map(Trace::exit)
        && a != b
    {
        announce(format_args!("the programs ended differently:\n- {a}\n+ {b}"));
        differing += 1;
    }
    let mut compared = counted(compared, "call");
    if readbacks.not_compared > 0 {
        let count = counted(readbacks.not_compared, "readback");
        let hint = if readbacks.needs_kept_bytes { " (that needs --keep-results)" } else { "" };
        compared += &format!("; {count} with varying bytes not compared{hint}");
    }
    match differing {
        0 => announce(format_args!("no difference in {compared}")),
        _ => announce(format_args!("{} in the first {compared}", counted(differing, "difference"))),
    }
    Ok(differing == 0)
}

/// How often a program polls, and at which poll a callback runs, differs from run to run.
fn depends_on_timing(command: &Command) -> bool {
    command.is(Role::Poll)
        || command.is(Role::Blocks)
        || (command.is(Role::Event) && !command.is(Role::Error) && !command.is(Role::Readback))
}

/// Each trace's call on a line of its own.
fn lines(calls: [Option<Call>; 2], names: &mut [Names; 2]) -> Result<String> {
    let mut lines = String::new();
    for ((call, names), sign) in calls.iter().zip(names).zip(["-", "+"]) {
        let text = match call {
            Some(call) => {
                format!("{:>7} {}", call.index, Shown { call, names, full: false }.text()?)
            }
            None => "(the trace ends)".to_owned(),
        };
        lines.extend(["\n", sign, " ", &text]);
    }
    Ok(lines)
}

/// Which object of one trace stands for which of the other, in both directions.
#[derive(Default)]
struct Pairs([HashMap<u64, u64>; 2]);

impl Pairs {
    /// Whether the ids stand for each other. Two that are both new from now on do.
    fn agree(&mut self, a: u64, b: u64) -> bool {
        if (a == 0) != (b == 0) {
            return false;
        }
        if let Some(partner) = self.0[0].get(&a) {
            return *partner == b;
        }
        let is_free = !self.0[1].contains_key(&b);
        if is_free {
            self.0[0].insert(a, b);
            self.0[1].insert(b, a);
        }
        is_free
    }

    fn forget(&mut self, a: u64) {
        if let Some(b) = self.0[0].remove(&a) {
            self.0[1].remove(&b);
        }
    }

    /// Describes the first argument that differs.
    fn compare_calls<'t>(
        &mut self,
        calls: [Call; 2],
        names: &mut [Names<'t>; 2],
        readbacks: &mut Readbacks<'t>,
    ) -> Result<Option<String>> {
        let [a, b] = calls;
        let command = a.definition();
        let receivers =
            command.receiver.iter().map(|this| (this, calls.map(|c| Value::Handle(c.receiver))));
        let values = a.values()?.into_iter().zip(b.values()?).map(<[_; 2]>::from);
        let mut comparison =
            Comparison { pairs: self, calls, names, readbacks, path: Vec::new(), first: None };
        for (field, values) in receivers.chain(command.fields(a.is_outcome).zip(values)) {
            comparison.member(Step::Field(field), field.ty, values.each_ref())?;
        }
        let overlap = || a.overlaps_unlike(&b).then(|| "how its pointers overlap".to_owned());
        Ok(comparison.first.or_else(overlap))
    }
}

struct Readbacks<'t> {
    varying: [Varying<'t>; 2],
    not_compared: u64,
    /// Whether some of those could be compared in part, had the traces kept their bytes.
    needs_kept_bytes: bool,
}

/// Where two runs of bytes differ.
struct Span {
    first: usize,
    details: String,
}

impl Span {
    fn between(a: &[u8], b: &[u8]) -> Option<Self> {
        if a == b {
            return None;
        }
        let mut differing = (0..a.len().max(b.len())).filter(|&at| a.get(at) != b.get(at));
        let first = differing.next()?;
        let (count, last) = differing.fold((1, first), |(count, _), at| (count + 1, at));
        let [a, b] =
            [a, b].map(|bytes| match &bytes[first..bytes.len().min(first + SHOWN_BYTES)] {
                [] => "the end".to_owned(),
                shown => hex::encode(shown),
            });
        let details = format!(
            "\n  different in {} from {first} to {last}, starting with {a} against {b}",
            counted(count, "byte")
        );
        Some(Self { first, details })
    }
}

enum Step<'a> {
    Field(&'a Field),
    Item(usize),
    Inside,
}

/// Walks the whole of two calls, since objects after a difference must still be paired.
struct Comparison<'c, 'a, 't> {
    pairs: &'c mut Pairs,
    calls: [Call<'a>; 2],
    names: &'c mut [Names<'t>; 2],
    readbacks: &'c mut Readbacks<'t>,
    path: Vec<Step<'a>>,
    first: Option<String>,
}

impl<'a> Comparison<'_, 'a, '_> {
    fn member(&mut self, step: Step<'a>, ty: TypeId, values: [&Value<'a>; 2]) -> Result<()> {
        if !matches!(step, Step::Field(field) if field.varies) {
            self.path.push(step);
            self.compare(ty, values)?;
            self.path.pop();
        }
        Ok(())
    }

    fn compare(&mut self, id: TypeId, values: [&Value<'a>; 2]) -> Result<()> {
        let ty = &self.calls[0].schema()[id];
        let mut span = None;
        let is_same = match values {
            [Value::Bool(a), Value::Bool(b)] => a == b,
            [Value::Uint(a), Value::Uint(b)] => a == b,
            [Value::Int(a), Value::Int(b)] => a == b,
            [Value::F32(a), Value::F32(b)] => a.to_bits() == b.to_bits(),
            [Value::F64(a), Value::F64(b)] => a.to_bits() == b.to_bits(),
            [Value::Handle(a), Value::Handle(b)] => self.pairs.agree(*a, *b),
            [
                &Value::Readback { len, hash, kept },
                &Value::Readback { len: len_b, hash: hash_b, kept: kept_b },
            ] => {
                len == len_b
                    && (hash == hash_b
                        || self.differ_only_where_varying(len, kept.zip(kept_b), &mut span)?)
            }
            [Value::Blob(a), Value::Blob(b)] => {
                span = Span::between(self.calls[0].load(*a)?, self.calls[1].load(*b)?);
                span.is_none()
            }
            [Value::Variant(a, _), Value::Variant(b, _)] if a != b => false,
            [Value::Pointer(a), Value::Pointer(b)] if a.is_some() != b.is_some() => false,
            [a, b] => {
                discriminant(a) == discriminant(b) && a.children().len() == b.children().len()
            }
        };
        if !is_same {
            return self.report(id, values, span);
        }
        for (at, ((field, id, a), (.., b))) in
            values[0].members(ty).zip(values[1].members(ty)).enumerate()
        {
            let step = match (field, ty) {
                (Some(field), _) => Step::Field(field),
                (_, Type::Optional(_)) => Step::Inside,
                (_, Type::Map(..)) => Step::Item(at / 2),
                _ => Step::Item(at),
            };
            self.member(step, id, [a, b])?;
        }
        Ok(())
    }

    /// For two readbacks of `len` bytes whose hashes differ.
    fn differ_only_where_varying(
        &mut self,
        len: u64,
        kept: Option<(Blob<'a>, Blob<'a>)>,
        span: &mut Option<Span>,
    ) -> Result<bool> {
        let mut varies = RangeSet::new();
        for (varying, call) in self.readbacks.varying.iter_mut().zip(self.calls) {
            varies.extend(varying.in_readback(call.index, call.is_outcome, len)?);
        }
        let has_steady_bytes = varies.gaps(&(0..len as usize)).next().is_some();
        let kept = kept.filter(|(a, b)| has_steady_bytes && a.size() == len && b.size() == len);
        let Some((a, b)) = kept else {
            self.readbacks.not_compared += u64::from(!varies.is_empty());
            self.readbacks.needs_kept_bytes |= has_steady_bytes && !varies.is_empty();
            return Ok(!varies.is_empty());
        };
        let (a, mut b) = (self.calls[0].load(a)?, self.calls[1].load(b)?.to_vec());
        varies.into_iter().for_each(|range| b[range.clone()].copy_from_slice(&a[range]));
        *span = Span::between(a, &b);
        Ok(span.is_none())
    }

    fn report(&mut self, ty: TypeId, values: [&Value<'a>; 2], span: Option<Span>) -> Result<()> {
        if self.first.is_some() {
            return Ok(());
        }
        let step = |step: &Step| match step {
            Step::Field(field) => format!(".{}", field.name),
            Step::Item(at) => format!("[{at}]"),
            Step::Inside => String::new(),
        };
        let path: String = self.path.iter().map(step).collect();
        let mut text = |side: usize| {
            let (call, names) = (&self.calls[side], &mut self.names[side]);
            Shown { call, names, full: false }.value_text(ty, values[side])
        };
        let path = path.trim_start_matches('.');
        let (from, details) =
            span.map(|it| (format!(", from byte {}", it.first), it.details)).unwrap_or_default();
        self.first = Some(format!("`{path}`{from}: {} against {}{details}", text(0)?, text(1)?));
        Ok(())
    }
}
