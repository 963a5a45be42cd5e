//! `replay --shader`: making some objects from other source code.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;

use super::{Listener, Stage, Step};
use crate::mentions::{Mention, Mentions};
use crate::{Api, Call, Found, Trace, Value};

/// An object, and the file that has its new source.
#[derive(Clone, Debug)]
pub(crate) struct Swap(String, PathBuf);

impl Swap {
    pub fn parse(text: &str) -> Result<Self> {
        let (object, file) =
            text.rsplit_once('=').context("give an object and a file, as in sky=sky.wgsl")?;
        Ok(Self(object.to_owned(), file.into()))
    }
}

pub(crate) struct Swaps {
    /// By object, the file and its text.
    sources: HashMap<u64, (PathBuf, String)>,
    mentions: Mentions,
    with_source: for<'a> fn(&Call<'a>, &'a str) -> Result<Vec<Value<'a>>>,
}

impl Swaps {
    /// Every shader of a name is replaced, as a program may make one anew.
    pub fn new<A: Api>(trace: &Trace, swaps: &[Swap]) -> Result<Self> {
        let mut sources = HashMap::default();
        for Swap(name, file) in swaps {
            ensure!(!A::SHADER_TYPES.is_empty(), "{} cannot replace shaders", A::NAME);
            let text = std::fs::read_to_string(file)
                .with_context(|| format!("cannot read {}", file.display()))?;
            let found = Found::all(trace, A::SHADER_TYPES, name)?;
            ensure!(!found.is_empty(), "no {} is called `{name}`", A::SHADER_TYPES.join(" or "));
            sources.extend(found.iter().map(|it| (it.id, (file.clone(), text.clone()))));
        }
        Ok(Self { sources, mentions: Mentions::new(trace.schema()), with_source: A::with_source })
    }
}

impl Listener for Swaps {
    fn before(&mut self, call: &Call, stage: &mut Stage) -> Result<Step> {
        let mut swapped = None;
        if !self.sources.is_empty() {
            self.mentions.each(call, |id, mention| {
                swapped =
                    swapped.or(self.sources.get(&id).filter(|_| mention == Mention::Receives));
            })?;
        }
        let Some((file, text)) = swapped else { return Ok(Step::Make) };
        let args = Value::encode_all(&(self.with_source)(call, text)?);
        match stage.add(&call.with_args(args.as_bytes()))?.first() {
            Some(error) => bail!("cannot use {}: {}", file.display(), error.trim_end()),
            None => Ok(Step::Skip),
        }
    }
}
