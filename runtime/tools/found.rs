//! Finding the object that a user means.

use anyhow::{Context, Result, bail};

use crate::commands::filter::up_to;
use crate::show::{counted, text::object_name};
use crate::{Names, Trace};

/// How many objects of one name an error lists.
const MAX_LISTED: usize = 8;

#[derive(Clone, Debug)]
pub struct Found {
    pub id: u64,
    /// The receiver of the call that made it, such as a view's texture.
    pub maker: u64,
    /// As dumps give it.
    pub name: String,
}

impl Found {
    /// The object of one of these types that is called `wanted` and alive at call `at`, or else the
    /// one dropped last. An object gives way to the one that made it, if both have the name.
    pub fn named(trace: &Trace, types: &[&str], wanted: &str, at: Option<u64>) -> Result<Self> {
        let (mut alive, dropped) = Self::every(trace, types, wanted, at, false)?;
        if alive.len() > 1 {
            let names: Vec<_> = alive.iter().take(MAX_LISTED).map(|it| &*it.name).collect();
            let count = counted(alive.len() as u64, "object");
            bail!("{count} are called `{wanted}`; choose one, such as {}", names.join(" or "));
        }
        let none = || format!("no {} is called `{wanted}`{}", types.join(" or "), up_to(at));
        alive.pop().or(dropped).with_context(none)
    }

    /// Every object of these types that is ever called `wanted`.
    pub fn all(trace: &Trace, types: &[&str], wanted: &str) -> Result<Vec<Self>> {
        Ok(Self::every(trace, types, wanted, None, true)?.0)
    }

    fn every(
        trace: &Trace,
        types: &[&str],
        wanted: &str,
        at: Option<u64>,
        keeps_dropped: bool,
    ) -> Result<(Vec<Self>, Option<Self>)> {
        let (mut names, mut calls) = (Names::new(trace, 0), trace.calls());
        let (mut alive, mut dropped, last) = (Vec::<Self>::new(), None, at.unwrap_or(u64::MAX));
        while let Some(call) = calls.next_call()?.filter(|call| call.index <= last) {
            names.observe_creation(&call)?;
            for (id, ty) in names.named() {
                alive.retain(|it: &Self| it.id != id);
                let (ty, maker) = (trace.schema()[ty].name().unwrap_or_default(), call.receiver);
                if types.contains(&ty)
                    && names.get(id).is_some_and(|it| it.is_called(wanted, id, call.schema()))
                    && !alive.iter().any(|it| it.id == maker)
                {
                    let name = object_name(id, ty, names.label(id)?.as_deref());
                    alive.push(Self { id, maker, name });
                }
            }
            if names.observe_drop(&call).is_some() && !keeps_dropped {
                dropped = alive.extract_if(.., |it| it.id == call.receiver).next().or(dropped);
            }
        }
        Ok((alive, dropped))
    }
}
